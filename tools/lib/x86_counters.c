// SPDX-License-Identifier: MIT
/*
 * Which general counters can count an x86 event. On any other it counts nothing, or something
 * else. libpfm4 knows, but has no call that tells; these are the rules of the kernel's drivers.
 * Where related CPUs differ, an event gets the counters that serve on them all.
 */
#include "internal.h"

#if defined(__x86_64__) || defined(__i386__)
#include <pthread.h>

#include "x86_cpu.h"

#define ALL	0xff
#define NONE	0	/* it is left to the perf engine */

/* The first that matches decides. The last one matches every event. */
struct rule {
	uint16_t first, last;		/* event selects */
	uint8_t counters;
	uint8_t any_unit_mask;		/* if not 0, one of these bits must be set */
};

#define ONE(event, ...)		{ event, event, __VA_ARGS__ }
#define OTHERS(counters)	{ 0, 0xfff, counters, 0 }

/* On Intel, event 0 is for the fixed counters, and 0xb7 and 0xbb need a register of their own. */
static const struct rule core2[] = {
	ONE(0x00, NONE, 0), ONE(0x10, 0x1, 0), { 0x11, 0x13, 0x2, 0 }, ONE(0x14, 0x1, 0), ONE(0x18, 0x1, 0),
	ONE(0x19, 0x2, 0), ONE(0xa1, 0x1, 0), ONE(0xc9, 0x1, 0), ONE(0xcb, 0x1, 0), OTHERS(ALL),
};

static const struct rule nehalem_and_westmere[] = {
	ONE(0x00, NONE, 0), ONE(0xb7, NONE, 0), ONE(0xbb, NONE, 0),
	ONE(0x0b, NONE, 0x10), { 0x40, 0x43, 0x3, 0 }, ONE(0x48, 0x3, 0), ONE(0x4e, 0x3, 0),
	ONE(0x51, 0x3, 0), ONE(0x60, 0x1, 0), ONE(0x63, 0x3, 0), ONE(0xb3, 0x1, 0), OTHERS(ALL),
};

/* From Ice Lake on, many events are confined to the first four. */
static const struct rule later_intel[] = {
	ONE(0x00, NONE, 0), ONE(0xb7, NONE, 0), ONE(0xbb, NONE, 0),
	{ 0x2a, 0x2b, NONE, 0 }, ONE(0xcd, NONE, 0), ONE(0xc0, NONE, 0x01),
	ONE(0x2e, ALL, 0), ONE(0x3c, ALL, 0), ONE(0xc0, ALL, 0), { 0xc4, 0xc5, ALL, 0 },
	ONE(0x48, 0x4, 0), ONE(0x75, 0x4, 0x01), ONE(0xa3, 0x4, 0x0a), ONE(0xa4, 0x1, 0x1c),
	ONE(0xb1, 0x8, 0x01), ONE(0xce, 0x1, 0), OTHERS(0xf),
};

/* Each unit of the core has counters of its own. The northbridge's are not the core's. */
static const struct rule amd_15h[] = {
	{ 0x000, 0x01f, 0x08, 0 }, ONE(0x023, 0x07, 0), { 0x02d, 0x02e, 0x08, 0 }, ONE(0x031, NONE, 0),
	{ 0x043, 0x046, 0x07, 0 }, { 0x054, 0x055, 0x07, 0 }, { 0x020, 0x05f, 0x3f, 0 },
	ONE(0x08f, 0x01, 0), { 0x060, 0x09f, 0x07, 0 }, { 0x0c0, 0x0cf, 0x3f, 0 }, { 0x0d0, 0x0df, 0x07, 0 },
	{ 0x187, 0x188, 0x01, 0 }, { 0x160, 0x19f, 0x07, 0 }, { 0x1c0, 0x1cf, 0x38, 0 },
	{ 0x1d0, 0x1df, 0x07, 0 }, OTHERS(NONE),
};

#define ZEN_PAIRED_EVENT	0x003

static const struct rule zen[] = { ONE(ZEN_PAIRED_EVENT, 0x15, 0), OTHERS(ALL) };
static const struct rule unconstrained[] = { OTHERS(ALL) };

static const struct rule *rules;

static void choose_rules(void)
{
	struct x86_cpu cpu = x86_cpu_detect();

	if (cpu.vendor != X86_INTEL) {
		rules = cpu.family == 0x15 ? amd_15h : cpu.family >= 0x17 ? zen : unconstrained;
		return;
	}
	switch (cpu.family == 6 ? cpu.model : 0) {
	case 15: case 22: case 23: case 29:
	case 28: case 38: case 39: case 53: case 54:	/* the first Atoms */
		rules = core2;
		break;
	case 26: case 30: case 31: case 46:
	case 37: case 44: case 47:
		rules = nehalem_and_westmere;
		break;
	default:
		rules = later_intel;
	}
}

static const struct rule *rule_for(uint64_t code)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	unsigned int event = (code & 0xff) | (code >> 24 & 0xf00), unit_mask = code >> 8 & 0xff;
	const struct rule *rule;

	pthread_once(&once, choose_rules);
	for (rule = rules; ; rule++)
		if (event >= rule->first && event <= rule->last &&
		    (!rule->any_unit_mask || unit_mask & rule->any_unit_mask))
			return rule;
}

uint64_t perfmon_x86_allowed_counters(uint64_t code)
{
	return rule_for(code)->counters;
}

bool perfmon_x86_takes_pair(uint64_t code)
{
	return rule_for(code) == &zen[0];
}
#else
uint64_t perfmon_x86_allowed_counters(uint64_t code __attribute__((unused)))
{
	return 0;
}

bool perfmon_x86_takes_pair(uint64_t code __attribute__((unused)))
{
	return false;
}
#endif

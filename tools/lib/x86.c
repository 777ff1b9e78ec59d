// SPDX-License-Identifier: MIT
/*
 * Events on x86's direct engine. A raw code is perf_event's and libpfm4's, and is most of a
 * select register already. The codes of the common names come from the kernel's driver.
 */
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

#define SELECT_USER		BIT(16)
#define SELECT_KERNEL		BIT(17)
#define SELECT_ENABLE		BIT(22)
/* Event, unit mask, edge, invert and count mask; and on AMD the event's upper bits */
#define INTEL_CODE_BITS		0xff84ffffULL
#define AMD_CODE_BITS		(INTEL_CODE_BITS | 0xfULL << 32)

#define FIRST_FIXED		16	/* its PMD, and the PMC of them all */
#define FIXED_KERNEL		0x1
#define FIXED_USER		0x2
#define RDPMC_FIXED		BIT(30)

static struct {
	uint64_t counters;
	uint64_t codes[PERF_COUNT_HW_MAX];	/* 0 where the CPU has none */
} cpu;

static void learn_codes(void)
{
	static const char *const names[PERF_COUNT_HW_MAX] = {
		[PERF_COUNT_HW_CPU_CYCLES] = "cpu-cycles",
		[PERF_COUNT_HW_INSTRUCTIONS] = "instructions",
		[PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
		[PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "branch-instructions",
		[PERF_COUNT_HW_BRANCH_MISSES] = "branch-misses",
		[PERF_COUNT_HW_BUS_CYCLES] = "bus-cycles",
		[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stalled-cycles-frontend",
		[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stalled-cycles-backend",
		[PERF_COUNT_HW_REF_CPU_CYCLES] = "ref-cycles",
	};
	const char *pmu = perfmon_core_kinds()->name ?: "cpu";

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char file[64], terms[MAX_NAME + 1], label[MAX_NAME + 1];
		struct perfmon_event event = {};

		snprintf(file, sizeof(file), "events/%s", names[i]);
		if (perfmon_read_pmu_file(pmu, file, terms, sizeof(terms)) &&
		    !perfmon_parse_terms(pmu, terms, &event, label))
			cpu.codes[i] = event.config;
	}
}

static uint64_t fixed_counters(void)
{
	return __atomic_load_n(&cpu.counters, __ATOMIC_RELAXED) & -BIT(FIRST_FIXED);
}

/* 0 if the event has none. A thread moves between kinds of core, and takes its registers along. */
static uint64_t code_of(const struct perfmon_event *event)
{
	if (event->config1 || event->control & PERFMON_GENERIC_PRECISE(3) || event_core_kind(event))
		return 0;
	if (event_type(event) == PERFMON_GENERIC_HARDWARE && event->config < ARRAY_SIZE(cpu.codes))
		return cpu.codes[event->config];
	if (event_type(event) != PERFMON_GENERIC_RAW)
		return 0;
	return event->config & ~(fixed_counters() ? INTEL_CODE_BITS : AMD_CODE_BITS) ? 0 : event->config;
}

/* Event 0 is how the kernel and libpfm4 name a fixed counter. */
static uint64_t spare_counters(const struct model *model, const struct perfmon_event *event)
{
	(void)model;
	switch (code_of(event)) {
	case 0x00c0: case 0x0100:
		return fixed_counters() & BIT(FIRST_FIXED);
	case 0x003c: case 0x0200:
		return fixed_counters() & BIT(FIRST_FIXED + 1);
	case 0x0300:
		return fixed_counters() & BIT(FIRST_FIXED + 2);
	default:
		return 0;
	}
}

static uint64_t counters(const struct model *model, const struct perfmon_event *event)
{
	uint64_t code = code_of(event), present = __atomic_load_n(&cpu.counters, __ATOMIC_RELAXED);

	return spare_counters(model, event) | (code ? perfmon_x86_allowed_counters(code) & present : 0);
}

static bool takes_pair(const struct perfmon_event *event)
{
	return perfmon_x86_takes_pair(code_of(event));
}

static unsigned int program(const struct model *model, const struct perfmon_event *const *by_pmd,
			    struct perfmon_pmc *pmcs)
{
	unsigned int count = 0;
	uint64_t fixed = 0;

	(void)model;
	for (unsigned int pmd = 0; pmd < MAX_PMDS; pmd++) {
		bool user = by_pmd[pmd] && by_pmd[pmd]->levels & PERFMON_LEVEL_USER;
		bool kernel = by_pmd[pmd] && by_pmd[pmd]->levels & PERFMON_LEVEL_KERNEL;

		if (pmd >= FIRST_FIXED)
			fixed |= (user * FIXED_USER | kernel * FIXED_KERNEL) << 4 * (pmd - FIRST_FIXED);
		else if (by_pmd[pmd])
			pmcs[count++] = (struct perfmon_pmc){
				.num = pmd,
				.value = code_of(by_pmd[pmd]) | SELECT_ENABLE | user * SELECT_USER |
					 kernel * SELECT_KERNEL,
			};
	}
	if (fixed)
		pmcs[count++] = (struct perfmon_pmc){ .num = FIRST_FIXED, .value = fixed };
	return count;
}

static const struct model x86_model = {
	.name = "x86" PERFMON_DIRECT_SUFFIX,
	.counters = counters,
	.spare_counters = spare_counters,
	.takes_pair = takes_pair,
	.program = program,
};

/* NULL if the module does not offer it */
const struct model *perfmon_x86_model(struct perfmon *pm)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct perfmon_features features = {};

	strcpy(features.model, x86_model.name);
	if (perfmon_ioctl(pm, PERFMON_IOC_FEATURES, &features, 1))
		return NULL;
	__atomic_store_n(&cpu.counters, features.counters, __ATOMIC_RELAXED);
	pthread_once(&once, learn_codes);
	return &x86_model;
}

/* @pm has one set, and a slot for each event. */
void perfmon_x86_prepare_inline(struct perfmon *pm)
{
	for (const struct slot *slot = pm->slots; slot < pm->slots + pm->nr_slots && pm->model == &x86_model; slot++) {
		pm->head.places[slot->event].pmd = slot->pmd;
		pm->head.places[slot->event].counter =
			slot->pmd < FIRST_FIXED ? slot->pmd : RDPMC_FIXED | (slot->pmd - FIRST_FIXED);
	}
}

// SPDX-License-Identifier: MIT
/*
 * Events on the PMU of POWER8 and later. An event code is perf_event's and
 * libpfm4's. Codes that need more than a selector, a unit and the combine bits
 * (marked, threshold, L2 and L3 events) are left to the perf engine.
 *
 * The model's name tells the architecture level, not the chip: a partition may
 * run in an older CPU's compatibility mode, and codes changed between POWER10's
 * revisions. So the codes of the common names come from the kernel's driver.
 */
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

enum { MMCR0, MMCR1, MMCRA, MMCR2 };

#define MMCR0_FCS		0x40000000	/* freeze in supervisor state */
#define MMCR0_FCP		0x20000000	/* in problem state */
#define MMCR0_FC56		0x00000010	/* counters 5 and 6 */
#define MMCR0_FCH		0x00000001	/* in hypervisor state */
#define MMCR2_FCS(pmd)		BIT(72 - 9 * (pmd))
#define MMCR2_FCP(pmd)		BIT(71 - 9 * (pmd))
#define MMCR2_FCH(pmd)		BIT(66 - 9 * (pmd))

#define CODE_SELECTOR(code)	((code) & 0xff)
#define CODE_UNIT(code)		((code) >> 12 & 0xf)
#define CODE_COUNTER(code)	((code) >> 16 & 0xf)	/* 0: any of 1 to 4 */
#define CODE_PLAIN		0xff0ffULL		/* those three fields */

#define CYCLES			0x1e
#define INSTRUCTIONS		0x02
#define RUN_INSTRUCTIONS	0x500fa			/* all that counter 5 counts */
#define RUN_CYCLES		0x600f4			/* and counter 6 */
#define PROGRAMMABLE		(BIT(1) | BIT(2) | BIT(3) | BIT(4))

struct power_model {
	struct model model;
	unsigned int combine_bits;	/* they end at bit 11 of a code */
	unsigned int combine_top;	/* and at this bit of MMCR1, for counter 1 */
};

/* What the kernel's driver says about the chip */
static struct {
	unsigned int combine_bits;	/* 0 if the driver knows only the architected events */
	uint64_t codes[PERF_COUNT_HW_BRANCH_MISSES + 1];	/* 0 where it has none */
	bool has_run_events;		/* it tells RUN_CYCLES from cycles */
} chip;

static void learn_chip(void)
{
	static const char *const files[ARRAY_SIZE(chip.codes)] = {
		[PERF_COUNT_HW_CPU_CYCLES] = "events/cpu-cycles",
		[PERF_COUNT_HW_CACHE_REFERENCES] = "events/cache-references",
		[PERF_COUNT_HW_CACHE_MISSES] = "events/cache-misses",
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "events/branch-instructions",
		[PERF_COUNT_HW_BRANCH_MISSES] = "events/branch-misses",
	};
	char text[32];

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (files[i] && perfmon_read_pmu_file("cpu", files[i], text, sizeof(text)) &&
		    !strncmp(text, "event=", strlen("event=")))
			chip.codes[i] = strtoull(text + strlen("event="), NULL, 16);
	if (perfmon_read_pmu_file("cpu", "format/combine", text, sizeof(text)))
		chip.combine_bits = !strcmp(text, "config:11") ? 1 : !strcmp(text, "config:10-11") ? 2 : 0;
	chip.has_run_events = chip.codes[PERF_COUNT_HW_CPU_CYCLES] == CYCLES;

	/* Every known chip counts these two on any counter; the architecture, on 5 and 6. */
	chip.codes[PERF_COUNT_HW_CPU_CYCLES] = chip.combine_bits ? CYCLES : RUN_CYCLES;
	chip.codes[PERF_COUNT_HW_INSTRUCTIONS] = chip.combine_bits ? INSTRUCTIONS : RUN_INSTRUCTIONS;
}

static const struct power_model *power_of(const struct model *model)
{
	return (const struct power_model *)model;
}

/* 0 if the event has none */
static uint64_t code_of(const struct perfmon_event *event)
{
	if (event->config1 || event->control & PERFMON_GENERIC_PRECISE(3))
		return 0;
	if (event_type(event) == PERFMON_GENERIC_HARDWARE && event->config < ARRAY_SIZE(chip.codes))
		return chip.codes[event->config];
	return event_type(event) == PERFMON_GENERIC_RAW ? event->config : 0;
}

static uint64_t spare_counters(const struct model *model, const struct perfmon_event *event)
{
	uint64_t code = code_of(event);

	(void)model;
	if (code == INSTRUCTIONS || code == RUN_INSTRUCTIONS)
		return BIT(5);
	return code == CYCLES || code == RUN_CYCLES ? BIT(6) : 0;
}

static uint64_t counters(const struct model *model, const struct perfmon_event *event)
{
	const struct power_model *power = power_of(model);
	uint64_t code = code_of(event), combine = 0;

	/* In compatibility mode, the chip may lay these bits out otherwise than the model. */
	if (chip.combine_bits == power->combine_bits)
		combine = BIT(12) - BIT(12 - power->combine_bits);
	if (!code || code & ~(CODE_PLAIN | combine) || (CODE_UNIT(code) >= 6 && CODE_UNIT(code) <= 9))
		return 0;
	return spare_counters(model, event) |
	       (PROGRAMMABLE & (CODE_COUNTER(code) ? BIT(CODE_COUNTER(code)) : PROGRAMMABLE));
}

/* The module keeps counters 5 and 6 going while a CPU idles, which these two leave out. */
static bool threads_only(const struct model *model, const struct perfmon_event *event)
{
	(void)model;
	return chip.has_run_events &&
	       (code_of(event) == RUN_CYCLES || code_of(event) == RUN_INSTRUCTIONS);
}

static uint64_t mmcr1_bits(const struct power_model *power, uint64_t code, unsigned int pmd)
{
	uint64_t combine = (code & 0xfff) >> (12 - power->combine_bits);

	return CODE_UNIT(code) << (64 - 4 * pmd) | CODE_SELECTOR(code) << (32 - 8 * pmd) |
	       combine << (power->combine_top + 1 - power->combine_bits * pmd);
}

static unsigned int program(const struct model *model, const struct perfmon_event *const *by_pmd,
			    struct perfmon_pmc *pmcs)
{
	const struct power_model *power = power_of(model);
	uint64_t mmcr0 = MMCR0_FCS | MMCR0_FCP | MMCR0_FCH | MMCR0_FC56, mmcr1 = 0, mmcr2 = 0;

	/* On bare metal the kernel runs in hypervisor state. */
	for (unsigned int pmd = 1; pmd <= 6; pmd++) {
		if (!by_pmd[pmd])
			continue;
		if (by_pmd[pmd]->levels & PERFMON_LEVEL_USER)
			mmcr0 &= ~MMCR0_FCP;
		if (by_pmd[pmd]->levels & PERFMON_LEVEL_KERNEL)
			mmcr0 &= ~(MMCR0_FCS | MMCR0_FCH);
		if (BIT(pmd) & PROGRAMMABLE)
			mmcr1 |= mmcr1_bits(power, code_of(by_pmd[pmd]), pmd);
		else
			mmcr0 &= ~MMCR0_FC56;
	}
	/* MMCR0 admits the levels of all the events, and MMCR2 narrows that for each. */
	for (unsigned int pmd = 1; pmd <= 6; pmd++) {
		if (!by_pmd[pmd])
			continue;
		if (!(mmcr0 & MMCR0_FCP) && !(by_pmd[pmd]->levels & PERFMON_LEVEL_USER))
			mmcr2 |= MMCR2_FCP(pmd);
		if (!(mmcr0 & MMCR0_FCS) && !(by_pmd[pmd]->levels & PERFMON_LEVEL_KERNEL))
			mmcr2 |= MMCR2_FCS(pmd) | MMCR2_FCH(pmd);
	}
	pmcs[0] = (struct perfmon_pmc){ .num = MMCR0, .value = mmcr0 };
	pmcs[1] = (struct perfmon_pmc){ .num = MMCR1, .value = mmcr1 };
	pmcs[2] = (struct perfmon_pmc){ .num = MMCR2, .value = mmcr2 };
	return 3;
}

#define MODEL(text) {								\
	.name = text, .counters = counters, .spare_counters = spare_counters,	\
	.threads_only = threads_only, .program = program,			\
}

static const struct power_model models[] = {
	{ MODEL("power8"), 1, 35 },
	{ MODEL("power9"), 2, 39 },
	{ MODEL("power10"), 2, 39 },
};

const struct model *perfmon_power_model(const char *name)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		if (!strcasecmp(name, models[i].model.name)) {
			pthread_once(&once, learn_chip);
			return &models[i].model;
		}
	}
	return NULL;
}

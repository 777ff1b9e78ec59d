// SPDX-License-Identifier: MIT
/*
 * Events of Cell's PPU, on its four 32-bit counters. A raw code is the number of one of hardware
 * thread 0's signals, and the module takes that of whichever thread runs the program.
 */
#include <linux/perf_event.h>
#include <strings.h>

#include "internal.h"

enum { CONTROL, EVENT = 8, GROUP_CONTROL = 16, DEBUG_BUS_CONTROL, PM_CONTROL = 21 };

#define NR_COUNTERS		4
#define CONTROL_CYCLES		0x42c00000
#define CONTROL_WHILE_HIGH	0x01c00000	/* enabled, and counting each cycle */
#define CONTROL_AT_RISE		0x01400000
#define CONTROL_SECOND_WORD	0x80000000
/* Group 21 has word 0 of the debug bus, and group 22 word 1. */
#define BOTH_WORDS		0x10000000
#define BUS_CLOCKS		0x00555500
#define LEVEL(mode)		((mode) << 18)

#define NO_SIGNAL		-1

static int signal_of(const struct perfmon_event *event)
{
	uint64_t code = event->config;

	if (event->config1 || event->control & PERFMON_GENERIC_PRECISE(3))
		return NO_SIGNAL;
	if (event_type(event) == PERFMON_GENERIC_RAW)
		return (code >= 2100 && code <= 2112) || (code >= 2200 && code <= 2215) ? (int)code : NO_SIGNAL;
	if (event_type(event) != PERFMON_GENERIC_HARDWARE)
		return NO_SIGNAL;
	switch (code) {
	case PERF_COUNT_HW_CPU_CYCLES:
		return 0;
	case PERF_COUNT_HW_BRANCH_INSTRUCTIONS:
		return 2100;
	case PERF_COUNT_HW_BRANCH_MISSES:
		return 2101;
	case PERF_COUNT_HW_INSTRUCTIONS:
		return 2111;
	default:
		return NO_SIGNAL;
	}
}

static uint64_t counters(const struct model *model, const struct perfmon_event *event)
{
	(void)model;
	return signal_of(event) == NO_SIGNAL ? 0 : BIT(NR_COUNTERS) - 1;
}

static uint64_t spare_counters(const struct model *model, const struct perfmon_event *event)
{
	(void)model;
	(void)event;
	return 0;
}

/* As libpfm has it: these signals give a duration, and the others a pulse. */
static uint64_t control_for(int signal)
{
	bool lasts = signal == 2102 || signal == 2104 || signal == 2106 || signal >= 2200;

	if (!signal)
		return CONTROL_CYCLES;
	return (lasts ? CONTROL_WHILE_HIGH : CONTROL_AT_RISE) | signal % 100 << 26 |
	       (signal >= 2200 ? CONTROL_SECOND_WORD : 0);
}

static unsigned int program(const struct model *model, const struct perfmon_event *const *by_pmd,
			    struct perfmon_pmc *pmcs)
{
	static const uint32_t modes[] = {
		[0] = 2, [PERFMON_LEVEL_USER] = 2, [PERFMON_LEVEL_KERNEL] = 0, [BOTH_LEVELS] = 3,
	};
	unsigned int count = 0, levels = 0;

	(void)model;
	for (unsigned int pmd = 0; pmd < NR_COUNTERS; pmd++) {
		uint64_t signal;

		if (!by_pmd[pmd])
			continue;
		signal = signal_of(by_pmd[pmd]);
		levels = by_pmd[pmd]->levels;
		pmcs[count++] = (struct perfmon_pmc){ .num = CONTROL + pmd, .value = control_for(signal) };
		pmcs[count++] = (struct perfmon_pmc){
			.num = EVENT + pmd,
			.value = signal | (signal ? PERFMON_CELL_OWN_THREAD : 0) | (signal >= 2200 ? BIT(48) : 0),
		};
	}
	pmcs[count++] = (struct perfmon_pmc){ .num = GROUP_CONTROL, .value = BOTH_WORDS };
	pmcs[count++] = (struct perfmon_pmc){ .num = DEBUG_BUS_CONTROL, .value = BUS_CLOCKS };
	pmcs[count++] = (struct perfmon_pmc){ .num = PM_CONTROL, .value = LEVEL(modes[levels]) };
	return count;
}

const struct model *perfmon_cell_model(const char *name)
{
	static const struct model model = {
		.name = "cell",
		.counters = counters,
		.spare_counters = spare_counters,
		.program = program,
		.has_one_level = true,
	};

	return strcasecmp(name, model.name) ? NULL : &model;
}

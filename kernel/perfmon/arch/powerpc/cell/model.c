// SPDX-License-Identifier: GPL-2.0
/*
 * Cell's registers. The trace modes write outside the monitored thread, and are left out.
 */
#include "arch/powerpc/power.h"
#include "cell.h"

const struct cell_hw *perfmon_cell_hw __ro_after_init;

#define CONTROL_PMC(n) \
	{ .name = "pm" #n "_control", .writable = GENMASK_ULL(31, 22), .pmds = BIT_ULL(n) }
#define EVENT_PMC(n) {									\
	.name = "pm" #n "_event",							\
	.writable = CELL_EVENT_NUMBER | CELL_EVENT_SUB_UNIT | CELL_EVENT_WORD |		\
		    PERFMON_CELL_OWN_THREAD,						\
	.pmds = BIT_ULL(n),								\
}
#define COUNTER_PMD(n)	{ .name = "pm" #n, .flags = PERFMON_PMD_IS_COUNTER }

static const struct perfmon_pmc_desc pmcs[CELL_NR_PMCS] = {
	CONTROL_PMC(0), CONTROL_PMC(1), CONTROL_PMC(2), CONTROL_PMC(3),
	CONTROL_PMC(4), CONTROL_PMC(5), CONTROL_PMC(6), CONTROL_PMC(7),
	EVENT_PMC(0), EVENT_PMC(1), EVENT_PMC(2), EVENT_PMC(3),
	EVENT_PMC(4), EVENT_PMC(5), EVENT_PMC(6), EVENT_PMC(7),
	[CELL_GROUP_CONTROL] = { .name = "group_control", .writable = GENMASK_ULL(31, 28) },
	[CELL_DEBUG_BUS_CONTROL] = { .name = "debug_bus_control", .writable = GENMASK_ULL(31, 8) },
	[CELL_TRACE_ADDRESS] = { .name = "trace_address" },
	[CELL_EXT_TRACE_TIMER] = { .name = "ext_tr_timer" },
	/* The interrupt mask. libpfm writes 0 here, with which no overflow would ever be seen. */
	[CELL_STATUS] = { .name = "pm_status", .initial = GENMASK_ULL(31, 24) },
	[CELL_PM_CONTROL] = {
		.name = "pm_control",
		.initial = CBE_PM_ENABLE_PERF_MON | CBE_PM_FREEZE_ALL_CTRS |
			   CBE_PM_COUNT_MODE_SET(CBE_COUNT_PROBLEM_MODE),
		.writable = CELL_HALVES | CELL_LEVEL,
		.refused = CBE_PM_TRACE_MODE_SET(3) | CBE_PM_ENABLE_EXT_TRACE,
	},
	[CELL_INTERVAL] = { .name = "pm_interval" },
	/* To ignore a trigger would change the counts. */
	[CELL_START_STOP] = { .name = "pm_start_stop", .refused = U32_MAX },
};

static const struct perfmon_pmd_desc pmds[] = {
	COUNTER_PMD(0), COUNTER_PMD(1), COUNTER_PMD(2), COUNTER_PMD(3),
	COUNTER_PMD(4), COUNTER_PMD(5), COUNTER_PMD(6), COUNTER_PMD(7),
};

static u64 cell_counters(const struct perfmon_model *model, const struct perfmon_config *config)
{
	unsigned int num;
	u64 counters = 0;

	perfmon_for_each_reg(num, model->counter_pmds)
		if (config->pmcs[CELL_CONTROL + num] & CBE_PM_CTR_ENABLE)
			counters |= BIT_ULL(num);
	return counters;
}

static bool cell_counts_kernel(unsigned int num, u64 value)
{
	return num == CELL_PM_CONTROL && FIELD_GET(CELL_LEVEL, value) != CBE_COUNT_PROBLEM_MODE;
}

/* Only cycles and the PPU's signals belong to one hardware thread. */
static bool cell_counts_others(unsigned int num, u64 value)
{
	return num >= CELL_EVENT && num < CELL_EVENT + NR_CTRS && value & CELL_EVENT_NUMBER &&
	       !cell_second_thread_bit(cell_signal_of(value).group);
}

static struct perfmon_model model = {
	.name = "cell",
	.title = "Cell",
	.engine = &perfmon_cell_engine,
	.pmcs = pmcs,
	.pmds = pmds,
	.nr_pmcs = ARRAY_SIZE(pmcs),
	.nr_pmds = ARRAY_SIZE(pmds),
	.counter_width = 32,
	.counters = cell_counters,
	.counts_kernel = cell_counts_kernel,
	.counts_others = cell_counts_others,
};

struct perfmon_model *__init perfmon_cell_model(void)
{
	perfmon_cell_hw = perfmon_cell_find_hw();
	return perfmon_cell_hw ? &model : NULL;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The generic model: registers that describe a counter as perf_event describes
 * an event. It reaches the core PMU, software events and breakpoints on user
 * addresses, and nothing else that perf_event has.
 */
#include <linux/bitfield.h>
#include <linux/capability.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "engine/perf.h"

#define LEVELS		(PERFMON_GENERIC_USER | PERFMON_GENERIC_KERNEL)
#define PRECISE		PERFMON_GENERIC_PRECISE(3ULL)
#define BP_ACCESS	(PERFMON_GENERIC_BP_READ | PERFMON_GENERIC_BP_WRITE | \
			 PERFMON_GENERIC_BP_EXEC)
#define BP_LEN		PERFMON_GENERIC_BP_LEN(0xfULL)
#define CORE_PMU	PERFMON_GENERIC_PMU(0xffff)
#define CONTROL_BITS	(PERFMON_GENERIC_TYPE_MASK | LEVELS | PRECISE | BP_ACCESS | BP_LEN | CORE_PMU)

#define PMC(label, n, bits)	{ .name = label #n, .writable = (bits), .pmds = BIT_ULL(n) }
#define CONTROL(n)		PMC("CONTROL", n, CONTROL_BITS)
#define CONFIG(n)		PMC("CONFIG", n, U64_MAX)
#define CONFIG1(n)		PMC("CONFIG1_", n, U64_MAX)
#define COUNTER(n)		{ .name = "COUNTER" #n, .flags = PERFMON_PMD_IS_COUNTER }

static const struct perfmon_pmc_desc pmcs[] = {
	[PERFMON_GENERIC_CONTROL(0)] = CONTROL(0), CONFIG(0), CONFIG1(0),
	[PERFMON_GENERIC_CONTROL(1)] = CONTROL(1), CONFIG(1), CONFIG1(1),
	[PERFMON_GENERIC_CONTROL(2)] = CONTROL(2), CONFIG(2), CONFIG1(2),
	[PERFMON_GENERIC_CONTROL(3)] = CONTROL(3), CONFIG(3), CONFIG1(3),
	[PERFMON_GENERIC_CONTROL(4)] = CONTROL(4), CONFIG(4), CONFIG1(4),
	[PERFMON_GENERIC_CONTROL(5)] = CONTROL(5), CONFIG(5), CONFIG1(5),
	[PERFMON_GENERIC_CONTROL(6)] = CONTROL(6), CONFIG(6), CONFIG1(6),
	[PERFMON_GENERIC_CONTROL(7)] = CONTROL(7), CONFIG(7), CONFIG1(7),
};

static const struct perfmon_pmd_desc pmds[] = {
	COUNTER(0), COUNTER(1), COUNTER(2), COUNTER(3),
	COUNTER(4), COUNTER(5), COUNTER(6), COUNTER(7),
	[PERFMON_GENERIC_ADDRESS] = {
		.name = "ADDRESS",
		.flags = PERFMON_PMD_IS_ADDRESS | PERFMON_PMD_IS_DATA | PERFMON_PMD_IS_FROM_TRAP |
			 PERFMON_PMD_IS_READ_ONLY,
	},
};

static bool is_control(unsigned int num)
{
	return num % PERFMON_GENERIC_CONTROL(1) == 0;
}

static u64 generic_counters(const struct perfmon_model *model, const struct perfmon_config *config)
{
	u64 counters = 0;
	unsigned int n;

	for (n = 0; n < PERFMON_GENERIC_COUNTERS; n++)
		if (config->pmcs[PERFMON_GENERIC_CONTROL(n)] & PERFMON_GENERIC_TYPE_MASK)
			counters |= BIT_ULL(n);
	return counters;
}

static bool generic_counts_kernel(unsigned int num, u64 value)
{
	return is_control(num) && (value & PERFMON_GENERIC_KERNEL);
}

/* Only what one register can get wrong: the others may be written later. */
static int generic_check_pmc(const struct perfmon_dialect_rules *rules,
			     const struct perfmon_config *draft, unsigned int num,
			     struct perfmon_error *err)
{
	u64 control = draft->pmcs[num], type = control & PERFMON_GENERIC_TYPE_MASK, misplaced = 0;

	if (!is_control(num) || type == PERFMON_GENERIC_OFF)
		return 0;
	if (type > PERFMON_GENERIC_BREAKPOINT)
		return perfmon_refuse(err, PERFMON_E_BAD_VALUE, PERFMON_F_VALUE, control);
	if (!(control & LEVELS))
		return perfmon_refuse(err, PERFMON_E_NO_LEVEL, PERFMON_F_VALUE, control);

	if (type != PERFMON_GENERIC_BREAKPOINT)
		misplaced |= control & (BP_ACCESS | BP_LEN);
	if (type == PERFMON_GENERIC_BREAKPOINT || type == PERFMON_GENERIC_SOFTWARE)
		misplaced |= control & CORE_PMU;
	return misplaced ? perfmon_refuse(err, PERFMON_E_PMC_BITS, PERFMON_F_VALUE, misplaced) : 0;
}

static int no_such_event(const struct perfmon_event *event, struct perfmon_error *err)
{
	return perfmon_refuse(err, PERFMON_E_NO_EVENT, PERFMON_F_VALUE, event->config);
}

static int software_event(struct perfmon_event *event, struct perfmon_error *err)
{
	if (event->config > PERF_COUNT_SW_EMULATION_FAULTS)
		return no_such_event(event, err);

	/* These happen only in the kernel, so at user level they would read 0. */
	if (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	    event->config == PERF_COUNT_SW_CPU_MIGRATIONS)
		event->kernel = true;
	event->type = PERF_TYPE_SOFTWARE;
	return 0;
}

static int breakpoint_event(u64 control, struct perfmon_event *event, struct perfmon_error *err)
{
	u64 address = event->config, length = FIELD_GET(BP_LEN, control);
	bool exec = control & PERFMON_GENERIC_BP_EXEC;

	event->type = PERF_TYPE_BREAKPOINT;
	event->bp_type = (control & PERFMON_GENERIC_BP_READ ? HW_BREAKPOINT_R : 0) |
			 (control & PERFMON_GENERIC_BP_WRITE ? HW_BREAKPOINT_W : 0) |
			 (exec ? HW_BREAKPOINT_X : 0);
	/* An instruction has no length to choose; perf_event wants that of a long. */
	event->config1 = exec ? sizeof(long) : length;

	if (!event->bp_type || address >= TASK_SIZE_MAX ||
	    (exec ? event->bp_type != HW_BREAKPOINT_X :
		    !is_power_of_2(length) || !IS_ALIGNED(address, length)))
		return perfmon_refuse(err, PERFMON_E_BREAKPOINT, PERFMON_F_VALUE, address);

	/*
	 * Elsewhere the kernel single-steps over each hit. On POWER a breakpoint
	 * that goes away meanwhile kills the thread, or leaves a dangling pointer.
	 */
	return IS_ENABLED(CONFIG_X86) ? 0 : no_such_event(event, err);
}

/*
 * perf_event would grant such bits to anyone who may watch a CPU, or by its own
 * sysctl. But sys_group is given the CPUs that it claims, and not their siblings.
 */
static int raw_event(struct perfmon_event *event, struct perfmon_error *err)
{
	u64 beyond = perfmon_arch_bits_beyond_scope(event->config);

	event->type = PERF_TYPE_RAW;
	if (beyond && !perfmon_capable())
		return perfmon_refuse(err, PERFMON_E_PMC_BITS, PERFMON_F_VALUE, beyond);
	return 0;
}

static int generic_event(const struct perfmon_model *model, const struct perfmon_config *config,
			 unsigned int pmd, struct perfmon_event *event, struct perfmon_error *err)
{
	u64 control = config->pmcs[PERFMON_GENERIC_CONTROL(pmd)];

	event->config = config->pmcs[PERFMON_GENERIC_CONFIG(pmd)];
	event->config1 = config->pmcs[PERFMON_GENERIC_CONFIG1(pmd)];
	event->user = control & PERFMON_GENERIC_USER;
	event->kernel = control & PERFMON_GENERIC_KERNEL;
	event->precise = FIELD_GET(PRECISE, control);
	event->core_pmu = FIELD_GET(CORE_PMU, control);

	switch (control & PERFMON_GENERIC_TYPE_MASK) {
	case PERFMON_GENERIC_SOFTWARE:
		return software_event(event, err);
	case PERFMON_GENERIC_BREAKPOINT:
		return breakpoint_event(control, event, err);
	case PERFMON_GENERIC_RAW:
		return raw_event(event, err);
	case PERFMON_GENERIC_CACHE:
		event->type = PERF_TYPE_HW_CACHE;
		break;
	default:
		event->type = PERF_TYPE_HARDWARE;
		event->cycles = event->config == PERF_COUNT_HW_CPU_CYCLES;
	}
	/* To perf_event the upper half names a PMU, and that may be any PMU at all. */
	return upper_32_bits(event->config) ? no_such_event(event, err) : 0;
}

static struct perfmon_model generic = {
	.name = "generic",
	.title = "Generic",
	.engine = &perfmon_perf_engine,
	.pmcs = pmcs,
	.pmds = pmds,
	.nr_pmcs = ARRAY_SIZE(pmcs),
	.nr_pmds = ARRAY_SIZE(pmds),
	.counter_width = 64,
	.counters = generic_counters,
	.counts_kernel = generic_counts_kernel,
	.check_pmc = generic_check_pmc,
	.event = generic_event,
};

void perfmon_generic_register(void)
{
	perfmon_model_register(&generic);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * perfmon-bench [quick]: prints one line for each operation, with its cost through
 * perfmon, through perf_event, and at the least. "quick" leaves out the scaling.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

/* Cycles and instructions, twice, each on a counter of its own */
static const struct event hardware_events[NR_EVENTS] = {
	{ PERF_TYPE_RAW, 0x1001e, false },
	{ PERF_TYPE_RAW, 0x20002, false },
	{ PERF_TYPE_RAW, 0x3001e, false },
	{ PERF_TYPE_RAW, 0x40002, false },
};

static const struct event software_events[NR_EVENTS] = {
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, true },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, true },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, true },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, true },
};

/* The module serves the last two of those itself. These take a perf event each. */
const struct event fault_events[NR_EVENTS] = {
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, true },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, true },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, false },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, false },
};

const struct event *events = HAS_PMU ? hardware_events : software_events;

/* Neither side may pay for hooks that the other has left behind. */
static double alone(operation_fn *operation, const struct side *side)
{
	wait_for_hooks_to_go();
	return operation(side, (struct setup) {});
}

static void compare(const char *name, operation_fn *operation, double bare, double floor)
{
	double ours = alone(operation, &perfmon_side);

	report(name, ours - bare, alone(operation, &perf_side) - bare, floor);
}

int main(int argc, char **argv)
{
	double empty_ioctl, bare_switch;

	if (!time_is_exact() || sysconf(_SC_NPROCESSORS_ONLN) != 1) {
		fprintf(stderr, "perfmon-bench needs a guest with --icount and --smp 1\n");
		return 2;
	}
	/* Else perf_event throttles itself, finding an emulated interrupt slow. */
	must(write_file("/proc/sys/kernel/perf_cpu_time_max_percent", "0"));
	settle();
	wait_for_hooks_to_go();
	empty_ioctl = cost_of_empty_ioctl();
	bare_switch = cost_of_bare_switch();

	compare("read4", cost_of_read, 0, empty_ioctl);
	report("read4-vector", alone(cost_of_read, &vector_side), alone(cost_of_read, &perf_side),
	       empty_ioctl);
	if (HAS_PMU)
		report("read4-user", cost_of_self_read(), alone(cost_of_read, &perf_side), 0);
	compare("start-stop4", cost_of_start_stop, 0, 2 * empty_ioctl);
	compare("sample", cost_of_sample, 0, 0);
	compare("notify", cost_of_notify, 0, 0);
	compare("switch", cost_of_switch, bare_switch, 0);
	compare("setup4", cost_of_setup, 0, 0);
	if (!HAS_PMU) {
		events = fault_events;
		compare("read4-faults", cost_of_read, 0, empty_ioctl);
		compare("start-stop4-faults", cost_of_start_stop, 0, 2 * empty_ioctl);
		compare("switch-faults", cost_of_switch, bare_switch, 0);
		compare("setup4-faults", cost_of_setup, 0, 0);
		events = software_events;
	}

	if (argc < 2 || strcmp(argv[1], "quick"))
		run_scale();
	return 0;
}

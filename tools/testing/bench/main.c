// SPDX-License-Identifier: GPL-2.0
/*
 * perfmon-bench direct|perf [scale]: prints one line for each operation, with its cost through
 * that engine, through perf_event, and at the least.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

__u64 events[NR_EVENTS];
char event_names[NR_EVENTS * 20];
enum perfmon_engine_id engine;

static void choose_events(void)
{
	/* Cycles and instructions, twice, each on a counter of its own */
	static const __u64 power[NR_EVENTS] = { 0x1001e, 0x20002, 0x3001e, 0x40002 };
	/* Instructions, cycles, branches, and loads or accesses */
	static const __u64 intel[NR_EVENTS] = { 0xc0, 0x3c, 0xc4, 0x10b };
	static const __u64 amd[NR_EVENTS] = { 0xc0, 0x76, 0xc2, 0x40 };

	memcpy(events, IS_POWER ? power : strstr(read_file("/proc/cpuinfo"), "GenuineIntel") ? intel : amd,
	       sizeof(events));
	sprintf(event_names, "r%llx,r%llx,r%llx,r%llx", (long long)events[0], (long long)events[1],
		(long long)events[2], (long long)events[3]);
}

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

static void compare_all(void)
{
	double empty_ioctl, bare_switch, ours;

	wait_for_hooks_to_go();
	empty_ioctl = cost_of_empty_ioctl();
	bare_switch = cost_of_bare_switch();

	/* On POWER, perf_event has no read without a system call. */
	if (engine == PERFMON_ENGINE_DIRECT) {
		ours = cost_of_self_read();
		report("read4-user", ours, IS_POWER ? alone(cost_of_read, &perf_side) : cost_of_perf_self_read(), 0);
	}
	compare("read4", cost_of_read, 0, empty_ioctl);
	ours = alone(cost_of_read, &vector_side);
	if (meter == INSTRUCTIONS)
		report("read4-vector", ours, alone(cost_of_read, &perf_side), empty_ioctl);
	compare("start-stop4", cost_of_start_stop, 0, 2 * empty_ioctl);
	compare("sample", cost_of_sample, 0, 0);
	compare("notify", cost_of_notify, 0, 0);
	compare("switch", cost_of_switch, bare_switch, 0);
	compare("setup4", cost_of_setup, 0, 0);
}

int main(int argc, char **argv)
{
	if (argc < 2 || !time_is_exact() || sysconf(_SC_NPROCESSORS_ONLN) != 1) {
		fprintf(stderr, "Usage: perfmon-bench direct|perf [scale], in a guest with a PMU, %s\n",
			"--icount, --no-watchdog and --smp 1");
		return 2;
	}
	engine = strcmp(argv[1], "direct") ? PERFMON_ENGINE_PERF : PERFMON_ENGINE_DIRECT;
	choose_events();
	/* Else perf_event throttles itself, finding an emulated interrupt slow. */
	must(write_file("/proc/sys/kernel/perf_cpu_time_max_percent", "0"));
	settle();

	for (meter = INSTRUCTIONS; meter <= (IS_POWER ? INSTRUCTIONS : PMU_READS); meter++)
		compare_all();
	meter = INSTRUCTIONS;
	if (argc > 2)
		run_scale();
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* Counters of the perf engine that lose the PMU to others, and get it back */
#include "lib/perf.h"
#include "test.h"

PMU_FIXTURE(crowded, is_model("hardware"));

#define POWER_PMC5_INSTRUCTIONS 0x500fa

/* The module looks for a free counter every 10 ms, which is this much work, and a tick. */
#define PATROL	4

static int hogs[32], nr_hogs;

/* As the NMI watchdog holds one counter, so these hold them all. */
static void fill_counters(int cpu)
{
	__u64 config = core_pmu_type(cpu) << 32 | PERF_COUNT_HW_INSTRUCTIONS;
	int fd;

#ifdef __powerpc64__
	hogs[nr_hogs] = perf_open(PERF_TYPE_RAW, POWER_PMC5_INSTRUCTIONS, cpu);
	must(hogs[nr_hogs++]);
#endif
	do {
		fd = perf_open(PERF_TYPE_HARDWARE, config, cpu);
		must(fd);
		hogs[nr_hogs++] = fd;
	} while (perf_count(fd) >= 0);
}

static void free_counters(void)
{
	while (nr_hogs)
		must(close(hogs[--nr_hogs]));
}

TEST_F(crowded, load_is_refused)
{
	fill_counters(0);
	EXPECT_REFUSED(pm_load(counting(), SELF, 0), NO_COUNTER);
	EXPECT_IS(pm_error.reg, FIRST);
	EXPECT_REFUSED(pm_load(counting(.flags = PERFMON_CTX_SYSTEM_WIDE), 0, 0), NO_COUNTER);
}

TEST_F(crowded, stall_is_flagged_and_timed)
{
	int fd = counting();

	fill_counters(1);
	load_and_start(fd, SELF);
	work(10);
	EXPECT_IS(pm_reading(fd, 0, FIRST).flags, 0);
	pin(0, 1);
	work(20);
	EXPECT_IS(pm_reading(fd, 0, FIRST).flags, PERFMON_READ_STALLED);
	EXPECT_WORK(pm_value(fd, FIRST), 10);
	EXPECT_IS(pm_status(fd).stalled_pmds, REG(FIRST) | REG(SECOND));
	EXPECT_IS(pm_set_info(fd, 0).stalled_pmds, REG(FIRST) | REG(SECOND));
	EXPECT_WORK(pm_status(fd).uncounted_ns, 20);
}

TEST_F(crowded, comes_back_on_another_cpu)
{
	int fd = counting();

	fill_counters(1);
	load_and_start(fd, SELF);
	for (int round = 0; round < 3; round++) {
		pin(0, 1);
		work(10);
		pin(0, 0);
		work(5);
	}
	must(pm_stop(fd));
	EXPECT_WORK(pm_value(fd, FIRST), 15);
	EXPECT_WORK(pm_value(fd, SECOND), 15);
	EXPECT_IS(pm_reading(fd, 0, FIRST).flags, PERFMON_READ_STALLED);
	EXPECT_WORK(pm_stall_info(fd, 0, FIRST).stalled_ns, 30);
	EXPECT_WORK(pm_stall_info(fd, 0, FIRST).active_ns, 45);
	EXPECT_IS(pm_stall_info(fd, 0, THIRD).stalled_ns, 0);
}

/* No command and no context switch prompts the module to look. */
TEST_F(crowded, comes_back_while_the_thread_runs)
{
	int fd = counting();

	load_and_start(fd, SELF);
	work(10);
	fill_counters(0);
	work(20);
	free_counters();
	work(50);
	must(pm_stop(fd));
	EXPECT_RANGE(pm_value(fd, FIRST), fewest_events(60 - PATROL), most_events(61));
	EXPECT_RANGE(pm_stall_info(fd, 0, FIRST).stalled_ns, events(20), most_events(21 + 2 * PATROL));
}

TEST_F(crowded, samples_again)
{
	int fd = counting(.format = PERFMON_FORMAT_RING, .buffer_size = 1 << 16);

	sample_every(fd, 2);
	fill_counters(1);
	load_and_start(fd, SELF);
	work(5);
	pin(0, 1);
	work(10);
	pin(0, 0);
	work(16);
	must(pm_stop(fd));
	EXPECT_OVERFLOWS(pm_status(fd).samples, 21, 2);
	EXPECT_IS(pm_status(fd).lost, 0);
}

/* Events on a CPU keep the counters that they have, so only a later one goes without. */
TEST_F(crowded, comes_back_on_a_cpu)
{
	int fd = context(.flags = PERFMON_CTX_SYSTEM_WIDE);

	must(program(fd, 0, 1));
	load_and_start(fd, 0);
	fill_counters(0);
	must(program(fd, 0, 2));
	work(20);
	free_counters();
	work(50);
	must(pm_stop(fd));
	EXPECT_IS(pm_status(fd).stalled_pmds, REG(SECOND));
	EXPECT_RANGE(pm_value(fd, SECOND), fewest_events(50 - PATROL), most_events(51));
	EXPECT_IS(pm_stall_info(fd, 0, FIRST).stalled_ns, 0);
	EXPECT_RANGE(pm_stall_info(fd, 0, SECOND).stalled_ns, events(20), most_events(21 + PATROL));
}

static long work_and_exit(long cpu)
{
	pin(0, cpu);
	work(1);
	_exit(0);
}

/* The last slice is too short for a patrol, and some kernels close the events before we look. */
TEST_F(crowded, last_slice_is_judged_rightly)
{
	fill_counters(1);
	for (int cpu = 0; cpu < 2; cpu++) {
		struct worker other = worker_spawn();
		int fd = counting();

		worker_call(other, work, 0);
		load_and_start(fd, other.pid);
		worker_begin(other, work_and_exit, cpu);
		EXPECT_OK(reap(other.pid));
		EXPECT_IS(pm_reading(fd, 0, FIRST).flags, cpu ? PERFMON_READ_STALLED : 0);
		EXPECT_IS(pm_stall_info(fd, 0, FIRST).stalled_ns >= events(1), cpu);
		close(fd);
	}
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* Two kinds of core, each with a PMU of its own. CPU 0 is of one kind, and CPU 1 of the other. */
#include "generic.h"
#include "lib/perf.h"
#include "test.h"

#define RAW_INSTRUCTIONS	0xc0

PMU_FIXTURE(cores, is_model("hardware") && is_x86_pmu("hybrid"));

static __u64 only_on(int cpu)
{
	return PERFMON_GENERIC_PMU(core_pmu_type(cpu));
}

static void work_on(int cpu, long units)
{
	pin(0, cpu);
	work(units);
}

TEST_F(cores, thread_counts_on_both)
{
	int fd = counting();

	must(describe(fd, 0, THIRD, RAW, RAW_INSTRUCTIONS));
	load_and_start(fd, SELF);
	work_on(0, 3);
	work_on(1, 5);
	work_on(0, 7);
	must(pm_stop(fd));
	EXPECT_WORK(pm_value(fd, FIRST), 15);
	EXPECT_WORK(pm_value(fd, THIRD), 15);
	EXPECT_IS(pm_status(fd).stalled_pmds, 0);
	EXPECT_IS(pm_status(fd).uncounted_ns, 0);
}

/* No kind's share of a period is ever a whole one. */
TEST_F(cores, period_carries_over)
{
	int fd = counting(.format = PERFMON_FORMAT_RING, .buffer_size = 1 << 16);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	__u64 position = 0, samples = 0;

	must(write_pmd(fd, .num = FIRST, .value = -(events(5) / 2), .short_reset = period(3),
		       .smpl_pmds = REG(FIRST)));
	load_and_start(fd, SELF);
	for (int unit = 0; unit < 30; unit++)
		work_on(unit % 2, 1);
	must(pm_stop(fd));

	while ((sample = pm_ring_next(ring, &position))) {
		EXPECT_IS(sample->cpu, samples++ % 2);
		EXPECT_TRUE(is_oracle_ip(sample->ip));
		EXPECT_RANGE(sample->values[0], 0, x86_skid());
	}
	EXPECT_IS(samples, 10);
}

TEST_F(cores, event_of_one_kind_says_what_it_missed)
{
	int fd = context();

	for (int cpu = 0; cpu < 2; cpu++)
		must(describe(fd, 0, cpu, RAW | only_on(cpu), RAW_INSTRUCTIONS));
	load_and_start(fd, SELF);
	work_on(0, 10);
	work_on(1, 20);
	must(pm_stop(fd));
	EXPECT_WORK(pm_value(fd, 0), 10);
	EXPECT_WORK(pm_value(fd, 1), 20);
	EXPECT_IS(pm_status(fd).stalled_pmds, REG(0) | REG(1));
	EXPECT_WORK(pm_stall_info(fd, 0, 0).stalled_ns, 20);
	EXPECT_WORK(pm_stall_info(fd, 0, 1).stalled_ns, 10);
}

static long work_and_exit(long cpu)
{
	work_on(cpu, 1);
	_exit(0);
}

TEST_F(cores, last_slice_is_counted_or_flagged)
{
	struct worker other = worker_spawn();
	int fd = context();

	must(program(fd, 0, 1));
	must(describe(fd, 0, SECOND, HARDWARE | only_on(0), PERF_COUNT_HW_INSTRUCTIONS));
	load_and_start(fd, other.pid);
	worker_call(other, work, 2);
	worker_begin(other, work_and_exit, 1);
	EXPECT_OK(reap(other.pid));
	EXPECT_WORK(pm_value(fd, FIRST), 3);
	EXPECT_WORK(pm_value(fd, SECOND), 2);
	EXPECT_IS(pm_status(fd).stalled_pmds, REG(SECOND));
}

TEST_F(cores, each_cpu_takes_any_event)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		int fd = context(.flags = PERFMON_CTX_SYSTEM_WIDE);

		must(describe(fd, 0, 0, HARDWARE, PERF_COUNT_HW_CPU_CYCLES));
		must(describe(fd, 0, 1, RAW, RAW_INSTRUCTIONS));
		must(describe(fd, 0, 2, RAW | only_on(!cpu), RAW_INSTRUCTIONS));
		load_and_start(fd, cpu);
		work_on(cpu, 4);
		must(pm_stop(fd));
		EXPECT_WORK(pm_value(fd, 0), 4);
		EXPECT_IS(pm_reading(fd, 0, 0).flags, 0);
		EXPECT_WORK(pm_value(fd, 1), 4);
		EXPECT_IS(pm_value(fd, 2), 0);
		EXPECT_IS(pm_status(fd).stalled_pmds, REG(2));
		close(fd);
	}
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* Periods that adapt themselves to a frequency */
#include "spread.h"

#define HZ		1000
#define RUN_NS		(100 * MSEC)
#define HIGHEST		100000

PMU_FIXTURE(frequency, true);

static long work_for(long ns)
{
	__u64 end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		work(is_exact() ? FRESH_PAGES : 1);
	return 0;
}

/* The first period is far too short. Each sample has its own, so they add up to the count. */
static void check_scope(struct __test_metadata *_metadata, __u32 scope)
{
	int fd = sampling(.flags = scope);
	const struct perfmon_ring_header *ring = ring_of(pm_map(fd), !!scope);
	const struct perfmon_ring_sample *sample;
	struct hand *target = crew_spawn();
	__u64 first = is_exact() ? 1 : 30000, sum = 0;

	must(write_pmd(fd, .num = FIRST, .flags = PERFMON_PMD_ADAPT, .value = -first, .frequency = HZ));
	pin(target->tid, 1);
	load_and_start(fd, target->pid);
	hand_call(target, work_for, RUN_NS);
	must(pm_stop(fd));
	EXPECT_NEAR(pm_status(fd).samples, HZ * pm_status(fd).active_ns / (1000 * MSEC), 0.2);
	for (__u64 position = 0; (sample = pm_ring_next(ring, &position));)
		sum += sample->period;
	EXPECT_NEAR(sum, pm_value(fd, SECOND), 0.03);
}

TEST_F(frequency, on_a_thread)
{
	check_scope(_metadata, 0);
}

TEST_F(frequency, on_a_tree)
{
	check_scope(_metadata, PERFMON_CTX_TREE);
}

TEST_F(frequency, has_limits)
{
	int fd = sampling();

	EXPECT_OK(write_pmd(fd, .num = FIRST, .flags = PERFMON_PMD_ADAPT, .frequency = HIGHEST));
	EXPECT_REFUSED(write_pmd(fd, .num = FIRST, .flags = PERFMON_PMD_ADAPT), FREQUENCY);
	EXPECT_REFUSED(write_pmd(fd, .num = FIRST, .flags = PERFMON_PMD_ADAPT, .frequency = HIGHEST + 1),
		       FREQUENCY);
	EXPECT_BLAMED(FREQUENCY, 0, HIGHEST);
}

TEST_HARNESS_MAIN

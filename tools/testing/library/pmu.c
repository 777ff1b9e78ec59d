// SPDX-License-Identifier: GPL-2.0
/*
 * libperfmon sharing the counters, on the emulated Intel PMU with -icount. That
 * has four general counters, and the watchdog takes none of them.
 */
#include "hold.h"
#include "test.h"

/* Loads and stores, which only the first counter counts */
#define RIVALS		"instructions,r160,r460"
#define INSTRUCTIONS	80000000

static unsigned int percent_counted(const struct perfmon_count *count)
{
	return (100 * count->active_ns + count->total_ns / 2) / count->total_ns;
}

static unsigned int nr_sets(struct perfmon *pm)
{
	struct perfmon_status status = {};

	perfmon_ioctl(pm, PERFMON_IOC_STATUS, &status, 1);
	return status.nr_sets;
}

static pid_t sleeping_child(void)
{
	pid_t child = fork();

	if (!child) {
		raise(SIGSTOP);
		_exit(0);
	}
	waitpid(child, NULL, WUNTRACED);
	return child;
}

TEST(rivals_take_turns_on_a_thread_and_on_a_cpu)
{
	pin(0, 0);
	for (uint32_t cpu = 0; cpu <= PERFMON_OPEN_CPU; cpu += PERFMON_OPEN_CPU) {
		struct perfmon_count counts[3];
		struct perfmon *pm;

		EXPECT_EQ(NULL, perfmon_open(RIVALS, WITH(.flags = cpu)));
		EXPECT_SAYS("with PERFMON_OPEN_MULTIPLEX they take turns");
		pm = perfmon_open(RIVALS, WITH(.flags = cpu | PERFMON_OPEN_MULTIPLEX));
		ASSERT_OPEN(pm);
		perfmon_start(pm);
		spin(INSTRUCTIONS);
		perfmon_stop(pm);
		EXPECT_EQ(PERFMON_COUNT_SHARED, perfmon_read_counts(pm, counts, 3));
		EXPECT_EQ(0, counts[0].flags);
		EXPECT_BETWEEN(44, percent_counted(&counts[1]), 56);
		EXPECT_BETWEEN(44, percent_counted(&counts[2]), 56);
		perfmon_close(pm);
	}
}

/* The caller has a context of its own, with the very counter that the child's events need. */
TEST(a_sleeping_thread_gets_a_plan_that_fits)
{
	struct perfmon *own = perfmon_open("r160", WITH(.flags = PERFMON_OPEN_START)), *pm;
	pid_t child = sleeping_child();

	ASSERT_OPEN(own);
	EXPECT_EQ(NULL, perfmon_open(RIVALS, WITH(.target = child)));
	EXPECT_SAYS("do not fit");
	pm = perfmon_open("r160,branches", WITH(.target = child));
	ASSERT_OPEN(pm);
	perfmon_close(pm);
	perfmon_close(own);
	kill(child, SIGKILL);
}

TEST(sets_are_as_large_as_the_free_counters_allow)
{
	static const unsigned int sets_by_held[] = { 1, 2, 2, 4 };

	for (unsigned int held = 0; held < ARRAY_SIZE(sets_by_held); held++) {
		struct perfmon *pm;

		ASSERT_TRUE(hold_counters(held));
		pm = perfmon_open("rc4,r4c4,r10b,r20b", WITH(.flags = PERFMON_OPEN_MULTIPLEX));
		ASSERT_OPEN(pm);
		EXPECT_EQ(sets_by_held[held], nr_sets(pm));
		perfmon_close(pm);
		release_counters();
	}
}

/* Instructions have a fixed counter to go to. */
TEST(a_stalled_count_is_partial_and_scaled)
{
	struct perfmon_count counts[2], whole;
	struct perfmon *pm;

	pin(0, 0);
	pm = perfmon_open("instructions,branches", WITH(.flags = PERFMON_OPEN_START));
	ASSERT_OPEN(pm);
	spin(INSTRUCTIONS);
	ASSERT_OK(perfmon_read_counts(pm, counts, 2));
	whole = counts[1];
	ASSERT_TRUE(seize_counters(4));
	spin(INSTRUCTIONS);
	release_counters();
	spin(2 * INSTRUCTIONS);
	perfmon_stop(pm);

	EXPECT_EQ(PERFMON_COUNT_PARTIAL, perfmon_read_counts(pm, counts, 2));
	EXPECT_EQ(0, counts[0].flags);
	EXPECT_EQ(counts[0].total_ns, counts[0].active_ns);
	EXPECT_BETWEEN(68, percent_counted(&counts[1]), 77);
	EXPECT_BETWEEN(2.75 * whole.value, counts[1].value, 3.05 * whole.value);
	EXPECT_BETWEEN(3.85 * whole.value, counts[1].scaled, 4.15 * whole.value);
	perfmon_close(pm);
}

TEST_HARNESS_MAIN

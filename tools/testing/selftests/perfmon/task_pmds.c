// SPDX-License-Identifier: GPL-2.0
/* The counters that the module keeps by itself, on every model and for every scope */
#include "spread.h"

#define ROUNDS	20

PMU_FIXTURE_RESTORING(task_pmds, true, EXPECT_TRUE(eventually(cgroup_remove(CGROUP))));

static long fault_sleep_and_move(long unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		touch_pages(10);
		usleep(1000);
		pin(0, !(i % 2));
	}
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static long use_time(long ns)
{
	burn(ns);
	return 0;
}

static void check_scope(struct __test_metadata *_metadata, __u32 scope)
{
	int fd = counting(.flags = scope | PERFMON_CTX_TASK_PMDS), directory = cgroup_open(CGROUP);
	struct hand *target = crew_spawn();
	__u64 before;

	for (int num = PERFMON_PMD_CLOCK; num <= PERFMON_PMD_MAJOR_FAULTS; num++)
		must(write_pmd(fd, .num = num));
	cgroup_move(CGROUP, target->pid);
	load_and_start(fd, scope == PERFMON_CTX_CGROUP ? directory : target->pid);
	hand_call(target, fault_sleep_and_move, 0);
	require(eventually(process_state(target->pid) == 'S'));

	EXPECT_IS(pm_value(fd, PERFMON_PMD_FAULTS), 10 * ROUNDS);
	EXPECT_IS(pm_value(fd, PERFMON_PMD_MINOR_FAULTS), 10 * ROUNDS);
	EXPECT_IS(pm_value(fd, PERFMON_PMD_MAJOR_FAULTS), 0);
	EXPECT_IS(pm_value(fd, PERFMON_PMD_MIGRATIONS), ROUNDS);
	EXPECT_RANGE(pm_value(fd, PERFMON_PMD_SWITCHES), 2 * ROUNDS, 3 * ROUNDS);

	before = pm_value(fd, PERFMON_PMD_CLOCK);
	pin(target->tid, 1);
	hand_call(target, use_time, 40 * MSEC);
	usleep(50000);
	EXPECT_NEAR(pm_value(fd, PERFMON_PMD_CLOCK) - before, 40 * MSEC, 0.1);
}

TEST_F(task_pmds, of_a_thread)
{
	check_scope(_metadata, 0);
}

TEST_F(task_pmds, of_a_tree)
{
	check_scope(_metadata, PERFMON_CTX_TREE);
}

TEST_F(task_pmds, of_a_cgroup)
{
	check_scope(_metadata, PERFMON_CTX_CGROUP);
}

TEST_F(task_pmds, of_a_cpu)
{
	int fd = context(.flags = PERFMON_CTX_SYSTEM_WIDE | PERFMON_CTX_TASK_PMDS);
	struct hand *target = crew_spawn();

	for (int num = PERFMON_PMD_CLOCK; num <= PERFMON_PMD_FAULTS; num++)
		must(write_pmd(fd, .num = num));
	load_and_start(fd, 1);
	hand_call(target, fault_sleep_and_move, 0);
	must(pm_stop(fd));
	EXPECT_IS(pm_value(fd, PERFMON_PMD_FAULTS), 10 * ROUNDS / 2);
	EXPECT_RANGE(pm_value(fd, PERFMON_PMD_MIGRATIONS), ROUNDS / 2, ROUNDS);
	EXPECT_GE(pm_value(fd, PERFMON_PMD_SWITCHES), 2 * ROUNDS);
	EXPECT_GE(pm_value(fd, PERFMON_PMD_CLOCK), ROUNDS * MSEC);
}

TEST_F(task_pmds, are_absent_unless_asked_for)
{
	EXPECT_REFUSED(write_pmd(context(), .num = PERFMON_PMD_SWITCHES), NO_PMD);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* Several contexts on one thread or CPU */
#include "spread.h"

#define SHARE		PERFMON_CTX_SHARE
#define MAX_SHARERS	32

PMU_FIXTURE(share, true);

static int one_counter(__u32 flags)
{
	int fd = context(.flags = flags);

	must(program(fd, 0, 1));
	return fd;
}

TEST_F(share, a_second_context_is_refused_only_if_neither_asks)
{
	for (__u32 scope = 0; scope <= PERFMON_CTX_SYSTEM_WIDE; scope += PERFMON_CTX_SYSTEM_WIDE) {
		for (int asks = 0; asks < 4; asks++) {
			int first = one_counter(scope | (asks & 1 ? SHARE : 0));
			int second = one_counter(scope | (asks & 2 ? SHARE : 0));

			must(pm_load(first, scope ? 0 : SELF, 0));
			EXPECT_IS(pm_load(second, scope ? 0 : SELF, 0), asks ? 0 : -EBUSY);
			close(first);
			close(second);
		}
	}
}

TEST_F(share, has_a_limit)
{
	struct hand *target = crew_spawn();

	for (int i = 0; i < MAX_SHARERS; i++)
		EXPECT_OK(pm_load(context(.flags = SHARE), target->tid, 0));
	EXPECT_REFUSED(pm_load(context(.flags = SHARE), target->tid, 0), THREAD_BUSY);
	EXPECT_REFUSED(pm_load(context(.flags = SHARE | PERFMON_CTX_TREE), target->pid, 0), THREAD_BUSY);
}

/* On the direct engine, they take turns and say so. */
static void check_pair(struct __test_metadata *_metadata, __u32 first_scope, __u32 second_scope)
{
	int fds[] = { one_counter(first_scope | SHARE), one_counter(second_scope | SHARE) };
	long units = is_exact() ? 30000 : 15;
	struct hand *target = crew_spawn();

	pin(target->tid, 1);
	load_and_start(fds[0], target->tid);
	load_and_start(fds[1], target->tid);
	hand_call(target, work, units);
	if (is_direct())
		EXPECT_WORK(pm_value(fds[0], FIRST) + pm_value(fds[1], FIRST), units);
	for (int i = 0; i < 2; i++) {
		if (is_direct())
			EXPECT_NEAR(pm_value(fds[i], FIRST), events(units) / 2, 0.5);
		else
			EXPECT_WORK(pm_value(fds[i], FIRST), units);
		EXPECT_IS(!!pm_status(fds[i]).uncounted_ns, is_direct());
	}

	/* The one that is left has the thread to itself. */
	must(pm_unload(fds[0]));
	units = pm_value(fds[1], FIRST);
	hand_call(target, work, 3);
	EXPECT_WORK(pm_value(fds[1], FIRST) - units, 3);
}

TEST_F(share, two_on_a_thread)
{
	check_pair(_metadata, 0, 0);
}

TEST_F(share, a_tree_and_one_of_its_threads)
{
	check_pair(_metadata, PERFMON_CTX_TREE, 0);
}

TEST_F(share, two_trees)
{
	check_pair(_metadata, PERFMON_CTX_TREE, PERFMON_CTX_TREE);
}

TEST_F(share, trees_that_never_meet_take_nothing_from_each_other)
{
	struct hand *hands[4];
	int fds[4];

	for (int i = 0; i < 4; i++) {
		hands[i] = crew_spawn();
		fds[i] = sampling(.flags = PERFMON_CTX_TREE);
		sample_every(fds[i], 2);
		load_and_start(fds[i], hands[i]->pid);
	}
	for (int i = 0; i < 12; i++)
		work_on(hands[i % 4], 1, 1);
	for (int i = 0; i < 4; i++) {
		EXPECT_WORK(pm_value(fds[i], SECOND), 3);
		EXPECT_IS(pm_status(fds[i]).samples, 1);
		EXPECT_IS(pm_status(fds[i]).uncounted_ns, 0);
	}
}

TEST_HARNESS_MAIN

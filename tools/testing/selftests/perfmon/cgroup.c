// SPDX-License-Identifier: GPL-2.0
/* A cgroup as scope */
#include "spread.h"

#define INNER	CGROUP "/inner"

PMU_FIXTURE_RESTORING(cgroup, true, EXPECT_TRUE(eventually(cgroup_remove(INNER) && cgroup_remove(CGROUP))));

TEST_F(cgroup, has_the_threads_in_it_and_below_it)
{
	struct hand *member = crew_spawn(), *below = crew_spawn(), *stranger = crew_spawn(), *child;
	int fd = counting(.flags = PERFMON_CTX_CGROUP), directory = cgroup_open(CGROUP);

	cgroup_open(INNER);
	cgroup_move(CGROUP, member->pid);
	cgroup_move(INNER, below->pid);
	must(pm_load(fd, directory, 0));
	close(directory);
	child = hand_child(member);
	start_settled(fd);
	work_on(member, 0, 1);
	work_on(stranger, 0, 8);
	work_on(below, 1, 2);
	work_on(child, 1, 4);
	EXPECT_WORK(pm_value(fd, FIRST), 7);
}

static long work_in_and_out(long units)
{
	int inside = open(CGROUP "/cgroup.procs", O_WRONLY), outside = open(CGROUPS "/cgroup.procs", O_WRONLY);

	work(units);
	must(write(inside, "0", 1));
	work(units);
	must(write(outside, "0", 1));
	return work(units);
}

TEST_F(cgroup, follows_a_thread_that_moves_as_it_runs)
{
	int fd = counting(.flags = PERFMON_CTX_CGROUP);
	struct hand *mover = crew_spawn();

	load_and_start(fd, cgroup_open(CGROUP));
	pin(mover->tid, 1);
	hand_call(mover, work_in_and_out, 3);
	EXPECT_WORK(pm_value(fd, FIRST), 3);
}

TEST_F(cgroup, samples_only_members)
{
	struct hand *member = crew_spawn(), *stranger = crew_spawn();
	int fd = sampling(.flags = PERFMON_CTX_CGROUP);
	const void *map = pm_map(fd);

	sample_every(fd, 2);
	load_and_start(fd, cgroup_open(CGROUP));
	cgroup_move(CGROUP, member->pid);
	for (int i = 0; i < 7; i++) {
		work_on(member, 1, 1);
		work_on(stranger, 1, 1);
	}
	EXPECT_IS(pm_status(fd).samples, 3);
	EXPECT_IS(samples_of(ring_of(map, 1), member->tid), 3);
}

TEST_F(cgroup, may_be_removed_while_it_is_watched)
{
	int fd = counting(.flags = PERFMON_CTX_CGROUP);
	struct hand *member = crew_spawn();

	load_and_start(fd, cgroup_open(CGROUP));
	cgroup_move(CGROUP, member->pid);
	work_on(member, 1, 2);
	cgroup_move(CGROUPS, member->pid);
	EXPECT_TRUE(cgroup_remove(CGROUP));
	work_on(member, 1, 2);
	EXPECT_WORK(pm_value(fd, FIRST), 2);
}

/* The root has the kernel's threads too, which run on a CPU until its last moment. */
TEST_F(cgroup, a_cpu_may_go_and_come_back)
{
	static const char online[] = "/sys/devices/system/cpu/cpu1/online";
	int fd = counting(.flags = PERFMON_CTX_CGROUP);
	__u64 before;

	load_and_start(fd, cgroup_open(CGROUPS));
	must(write_file(online, "0"));
	EXPECT_OK(pm_stop(fd));
	must(write_file(online, "1"));
	before = pm_value(fd, FIRST);
	pin(0, 1);
	measure(fd, 3);
	EXPECT_WORK(pm_value(fd, FIRST) - before, 3);
}

TEST_F(cgroup, refuses_other_descriptors)
{
	int fd = counting(.flags = PERFMON_CTX_CGROUP);

	EXPECT_REFUSED(pm_load(fd, open("/tmp", O_RDONLY), 0), NO_CGROUP);
	EXPECT_REFUSED(pm_load(fd, 999, 0), NO_CGROUP);
	EXPECT_BLAMED(TARGET, NO_INDEX, 999);
	EXPECT_REFUSED(pm_load(fd, cgroup_open(CGROUP), PERFMON_LOAD_START_ON_EXEC), FLAG_CONFLICT);
}

TEST_HARNESS_MAIN

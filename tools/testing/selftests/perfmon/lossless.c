// SPDX-License-Identifier: GPL-2.0
/* Blocking on a ring: nothing goes uncounted, and a blocked thread can still be paused. */
#include "spread.h"

#define SMALL_RING	1024
#define PAGES		500

PMU_FIXTURE_RESTORING(lossless, true, EXPECT_TRUE(eventually(cgroup_remove(CGROUP))));

static int blocking(__u32 scope, unsigned int levels)
{
	int fd = context(.flags = scope | PERFMON_CTX_BLOCK, .format = PERFMON_FORMAT_RING,
			 .buffer_size = SMALL_RING);

	must(pmu_program(pmu, fd, (struct pmu_request){ pmu->event, 2, levels }));
	sample_every(fd, 1);
	return fd;
}

static void await_blocking(int fd, struct hand *hand)
{
	require(eventually(pm_status(fd).samples > 3 && process_state(hand->tid) != 'R'));
	require(!hand_is_done(hand));
}

static void read_until_done(int fd, struct hand *first, struct hand *second)
{
	const void *map = pm_map(fd);

	while (!hand_is_done(first) || !hand_is_done(second)) {
		for (unsigned int i = 0; i < (ring_of(map, 0)->nr_rings ?: 1); i++)
			must(consume_ring(fd, i, ring_of(map, i)->head));
		usleep(5000);
	}
}

TEST_F(lossless, members_wait_for_the_reader)
{
	struct hand *leader = crew_spawn(), *thread = hand_thread(leader);
	int fd = blocking(PERFMON_CTX_TREE, LEVEL_USER);

	must(pm_load(fd, leader->pid, 0));
	start_settled(fd);
	hand_begin(leader, work, 20);
	hand_begin(thread, work, 20);
	await_blocking(fd, leader);
	await_blocking(fd, thread);
	read_until_done(fd, leader, thread);
	EXPECT_WORK(pm_value(fd, SECOND), 40);
	EXPECT_OVERFLOWS(pm_status(fd).samples, 40, 1);
	EXPECT_IS(pm_status(fd).lost, 0);
}

static void check_pause(struct __test_metadata *_metadata, __u32 scope)
{
	struct hand *target = crew_spawn();
	int fd = blocking(scope, LEVEL_USER);

	cgroup_open(CGROUP);
	cgroup_move(CGROUP, target->pid);
	load_and_start(fd, target->pid);
	hand_begin(target, work, 20);
	await_blocking(fd, target);
	must(write_file(CGROUP "/cgroup.freeze", "1"));
	EXPECT_TRUE(eventually(!!strstr(read_file(CGROUP "/cgroup.events"), "frozen 1")));
	must(write_file(CGROUP "/cgroup.freeze", "0"));
	usleep(100000);
	EXPECT_FALSE(hand_is_done(target));
	read_until_done(fd, target, target);
	EXPECT_WORK(pm_value(fd, SECOND), 20);
	EXPECT_IS(pm_status(fd).lost, 0);
}

TEST_F(lossless, a_blocked_thread_can_be_paused)
{
	check_pause(_metadata, 0);
}

TEST_F(lossless, a_blocked_member_can_be_paused)
{
	check_pause(_metadata, PERFMON_CTX_TREE);
}

/* The way out of the wait is in the kernel, where it overflows again. */
TEST_F(lossless, a_blocked_thread_can_be_killed_at_any_period)
{
	for (__u32 scope = 0; scope <= PERFMON_CTX_TREE; scope += PERFMON_CTX_TREE) {
		int fd = blocking(scope, LEVEL_USER | LEVEL_KERNEL);
		struct hand *target = crew_spawn();

		must(write_pmd(fd, .num = FIRST, .value = -1, .short_reset = -1));
		load_and_start(fd, target->pid);
		hand_begin(target, work, 100);
		await_blocking(fd, target);
		crew_kill();
		EXPECT_TRUE(eventually(process_state(target->pid) == 'Z'));
	}
}

PMU_FIXTURE(in_kernel, is_model("generic"));

static long fault_in_one_call(long pages)
{
	size_t size = pages * getpagesize();
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	return read(open("/dev/zero", O_RDONLY), memory, size);
}

TEST_F(in_kernel, what_cannot_wait_is_counted_and_lost)
{
	for (__u32 scope = 0; scope <= PERFMON_CTX_TREE; scope += PERFMON_CTX_TREE) {
		int fd = blocking(scope, LEVEL_USER | LEVEL_KERNEL);
		struct hand *target = crew_spawn();
		struct perfmon_status status;

		load_and_start(fd, target->pid);
		hand_begin(target, fault_in_one_call, PAGES);
		await_blocking(fd, target);
		status = pm_status(fd);
		EXPECT_IS(pm_value(fd, SECOND), PAGES);
		EXPECT_IS(status.samples + status.lost, PAGES);
		close(fd);
		EXPECT_IS(hand_result(target), PAGES * getpagesize());
	}
}

TEST_HARNESS_MAIN

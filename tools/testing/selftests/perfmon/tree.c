// SPDX-License-Identifier: GPL-2.0
/* A tree as scope: who is a member, and what each is charged */
#include <linux/io_uring.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "spread.h"

#define TREE		PERFMON_CTX_TREE
#define CROWD		150

PMU_FIXTURE(tree, true);

TEST_F(tree, has_present_and_future_threads_and_no_other)
{
	struct hand *leader = crew_spawn(), *early = hand_thread(leader), *late;
	struct hand *stranger = crew_spawn(), *child;
	int fd = counting(.flags = TREE);

	must(pm_load(fd, leader->pid, 0));
	late = hand_thread(early);
	child = hand_child(leader);
	start_settled(fd);
	work_on(leader, 0, 1);
	work_on(stranger, 0, 2);
	work_on(early, 1, 2);
	work_on(child, 1, 2);
	work_on(late, 1, 1);
	work_on(late, 0, 3);
	EXPECT_WORK(pm_value(fd, FIRST), 7);
	must(pm_stop(fd));
	work_on(late, 1, 2);
	EXPECT_WORK(pm_value(fd, SECOND), 7);
	EXPECT_IS(pm_status(fd).threads, 3);
	EXPECT_IS(pm_status(fd).target, leader->pid);
}

TEST_F(tree, has_descendants_if_asked)
{
	struct hand *leader = crew_spawn(), *older = hand_child(leader), *child, *grandchild;
	int fd = counting(.flags = TREE);

	must(pm_load(fd, leader->pid, PERFMON_LOAD_CHILDREN));
	child = hand_child(leader);
	grandchild = hand_thread(hand_child(child));
	start_settled(fd);
	work_on(older, 0, 4);
	work_on(child, 1, 1);
	work_on(grandchild, 0, 2);
	EXPECT_WORK(pm_value(fd, FIRST), 3);
	EXPECT_IS(pm_status(fd).threads, 4);
}

TEST_F(tree, has_no_new_threads_if_asked)
{
	struct hand *leader = crew_spawn(), *early = hand_thread(leader), *late;
	int fd = counting(.flags = TREE);

	must(pm_load(fd, leader->pid, PERFMON_LOAD_PRESENT_ONLY));
	late = hand_thread(leader);
	start_settled(fd);
	work_on(early, 1, 2);
	work_on(late, 1, 4);
	EXPECT_WORK(pm_value(fd, FIRST), 2);
}

TEST_F(tree, tallies_outlive_their_threads)
{
	struct hand *leader = crew_spawn(), *thread, *child;
	struct perfmon_tally first, second, third;
	int fd = counting(.flags = TREE);

	must(pm_load(fd, leader->pid, PERFMON_LOAD_CHILDREN | PERFMON_LOAD_TALLY));
	thread = hand_thread(leader);
	child = hand_child(leader);
	start_settled(fd);
	work_on(leader, 0, 1);
	work_on(thread, 0, 1);
	work_on(child, 0, 3);
	work_on(thread, 1, 1);
	must(pm_stop(fd));

	hand_exit(thread);
	second = tally_of(fd, thread->tid);
	EXPECT_IS(tally_of(fd, thread->tid).flags, 0);
	first = tally_of(fd, leader->tid);
	must(pm_unload(fd));
	third = tally_of(fd, child->tid);

	EXPECT_WORK(first.counts[0].events, 1);
	EXPECT_WORK(second.counts[0].events, 2);
	EXPECT_WORK(third.counts[1].events, 3);
	EXPECT_IS(first.counts[0].events + second.counts[0].events + third.counts[0].events,
		  pm_value(fd, FIRST));
	EXPECT_IS(first.flags, PERFMON_TALLY_VALID);
	EXPECT_IS(second.flags, PERFMON_TALLY_VALID | PERFMON_TALLY_GONE);
	EXPECT_IS(second.pid, leader->pid);
	EXPECT_IS(second.process, first.process);
	EXPECT_NE(third.process, first.process);
}

TEST_F(tree, ends_with_its_last_member)
{
	struct hand *leader = crew_spawn(), *thread = hand_thread(leader);
	int fd = counting(.flags = TREE);

	must(pm_load(fd, leader->pid, 0));
	hand_exit(leader);
	EXPECT_FALSE(pm_poll(fd, 0));
	start_settled(fd);
	work_on(thread, 1, 2);
	must(pm_stop(fd));
	crew_kill();
	EXPECT_IS(pm_message(fd).type, PERFMON_MSG_END);
	EXPECT_IS(pm_status(fd).end, PERFMON_END_EXIT);
	EXPECT_WORK(pm_value(fd, FIRST), 2);
}

TEST_F(tree, counts_on_after_a_second_load)
{
	struct hand *leader = crew_spawn();
	int fd = counting(.flags = TREE);

	for (int cpu = 0; cpu < 2; cpu++) {
		load_and_start(fd, leader->pid);
		work_on(leader, cpu, 2);
		must(pm_unload(fd));
		work_on(leader, cpu, 1);
	}
	EXPECT_WORK(pm_value(fd, FIRST), 4);
}

static void *breed(void *left)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 * 1024);
	if (left)
		require(!pthread_create(&thread, &attr, breed, (char *)left - 1));
	for (;;)
		pause();
}

static long breed_threads(long count)
{
	return (long)breed((void *)count);
}

static __u64 threads_of(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return atoi(strstr(read_file(path), "Threads:") + strlen("Threads:"));
}

/* Each thread makes the next, so one that a load misses takes all later ones with it. */
TEST_F(tree, no_load_misses_a_thread_that_is_being_born)
{
	struct hand *leader = crew_spawn();
	int fds[8];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = context(.flags = TREE | PERFMON_CTX_SHARE);
	pin(leader->tid, 1);
	hand_begin(leader, breed_threads, CROWD - 1);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		while (threads_of(leader->pid) <= i * CROWD / 10)
			usleep(100);
		must(pm_load(fds[i], leader->pid, 0));
	}
	require(eventually(threads_of(leader->pid) == CROWD));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		EXPECT_TRUE(eventually(pm_status(fds[i]).threads == CROWD));
}

TEST_F(tree, threads_shorter_than_a_period_get_their_samples)
{
	struct hand *leader = crew_spawn(), *threads[13];
	int fd = sampling(.flags = TREE);
	const void *map = pm_map(fd);

	sample_every(fd, 4);
	must(pm_load(fd, leader->pid, 0));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = hand_thread(leader);
	start_settled(fd);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		work_on(threads[i], 1, 1);
	must(pm_stop(fd));
	EXPECT_IS(pm_status(fd).samples, 3);
	EXPECT_IS(ring_of(map, 1)->samples, 3);
	EXPECT_IS(samples_of(ring_of(map, 1), leader->tid), 0);
	EXPECT_WORK(pm_value(fd, SECOND), 13);
}

TEST_F(tree, each_cpu_has_a_ring)
{
	struct hand *leader = crew_spawn(), *thread = hand_thread(leader);
	int fd = sampling(.flags = TREE);
	const void *map = pm_map(fd);

	sample_every(fd, 2);
	must(pm_load(fd, leader->pid, 0));
	start_settled(fd);
	work_on(leader, 0, 3);
	work_on(thread, 1, 5);
	must(pm_stop(fd));

	EXPECT_IS(ring_of(map, 0)->nr_rings, sysconf(_SC_NPROCESSORS_CONF));
	EXPECT_IS(read_number(PERFMON_SYSFS "smpl_buffer_mem_cur"), pm_status(fd).map_size);
	EXPECT_IS(samples_of(ring_of(map, 0), leader->tid), 1);
	EXPECT_IS(samples_of(ring_of(map, 1), thread->tid), 2);
	EXPECT_OK(consume_ring(fd, 1, ring_of(map, 1)->head));
	EXPECT_IS(ring_of(map, 1)->tail, ring_of(map, 1)->head);
	EXPECT_IS(ring_of(map, 0)->tail, 0);
	EXPECT_REFUSED(consume_ring(fd, ring_of(map, 0)->nr_rings, 0), NO_RING);
}

TEST_F(tree, a_cpu_may_go_and_come_back)
{
	static const char online[] = "/sys/devices/system/cpu/cpu1/online";
	struct hand *leader = crew_spawn();
	int fd = counting(.flags = TREE);

	load_and_start(fd, leader->pid);
	work_on(leader, 1, 2);
	must(write_file(online, "0"));
	work_on(leader, 0, 1);
	must(write_file(online, "1"));
	work_on(leader, 1, 2);
	EXPECT_WORK(pm_value(fd, FIRST), 5);
}

static int create_with(struct perfmon_create create)
{
	pmu_name(pmu, &create);
	return pm_call(pm_open(), PERFMON_IOC_CREATE, &create, 1);
}

TEST_F(tree, refusals_name_the_cause)
{
	int fd = counting(.flags = TREE);
	struct perfmon_tally tally;

	EXPECT_REFUSED(create_with((struct perfmon_create){ .flags = TREE | PERFMON_CTX_CGROUP }),
		       FLAG_CONFLICT);
	EXPECT_REFUSED(create_with((struct perfmon_create){ .flags = TREE, .dialect = PERFMON_DIALECT_V28 }),
		       SCOPE);
	EXPECT_REFUSED(create_with((struct perfmon_create){ .flags = PERFMON_CTX_TASKS }), NOT_RING);
	EXPECT_REFUSED(pm_load(counting(), SELF, PERFMON_LOAD_CHILDREN), SCOPE);
	EXPECT_REFUSED(pm_load(fd, 9999999, 0), NO_THREAD);
	EXPECT_REFUSED(pm_load(fd, 2, 0), KERNEL_THREAD);
	must(pm_load(fd, SELF, 0));
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_TALLIES, &tally, 1), NOT_TALLIED);
	EXPECT_REFUSED(program(fd, 0, 1), LOADED);
}

static bool has_io_uring(void)
{
	return syscall(SYS_io_uring_setup, 0, NULL) < 0 && errno != ENOSYS;
}

PMU_FIXTURE(io_uring, has_io_uring());

/* The kernel's worker takes a page fault for each. */
static long have_pages_filled(long pages)
{
	size_t size = pages * getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct io_uring_params params = {};
	int fd = syscall(SYS_io_uring_setup, 1, &params);
	void *ring = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQ_RING);
	struct io_uring_sqe *request = mmap(NULL, sizeof(*request), PROT_READ | PROT_WRITE, MAP_SHARED,
					    fd, IORING_OFF_SQES);

	require(memory != MAP_FAILED && ring != MAP_FAILED && request != MAP_FAILED);
	madvise(memory, size, MADV_NOHUGEPAGE);
	*request = (struct io_uring_sqe){
		.opcode = IORING_OP_READ,
		.flags = IOSQE_ASYNC,
		.fd = open("/dev/zero", O_RDONLY),
		.addr = (unsigned long)memory,
		.len = size,
	};
	__atomic_store_n((__u32 *)(ring + params.sq_off.tail), 1, __ATOMIC_RELEASE);
	return syscall(SYS_io_uring_enter, fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0);
}

TEST_F(io_uring, workers_are_members)
{
	int fd = context(.flags = TREE | PERFMON_CTX_TASK_PMDS);
	struct hand *leader = crew_spawn();

	must(write_pmd(fd, .num = PERFMON_PMD_FAULTS));
	must(pm_load(fd, leader->pid, PERFMON_LOAD_START | PERFMON_LOAD_TALLY));
	must(hand_call(leader, have_pages_filled, 200));
	EXPECT_RANGE(pm_value(fd, PERFMON_PMD_FAULTS), 200, 240);
	EXPECT_RANGE(tally_of(fd, leader->tid).counts[0].events, 0, 30);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* Reading through the mapped page, against READ_PMDS */
#include <pthread.h>

#include "test.h"

static bool can_self_read(void)
{
	int fd = context();
	bool can = pm_features(fd).flags & PERFMON_FEATURE_SELF_READ;

	close(fd);
	return can;
}

static const volatile struct perfmon_self *map_self(int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, PERFMON_MMAP_SELF);

	require(page != MAP_FAILED);
	return page;
}

PMU_FIXTURE(snapshot, true);

static int snapshot(int fd)
{
	return pm_call(fd, PERFMON_IOC_SNAPSHOT, NULL, 0);
}

TEST_F(snapshot, holds_the_active_sets_plain_counts)
{
	const volatile struct perfmon_snapshot *page;
	struct worker other = worker_spawn();
	int fd = counting();

	EXPECT_REFUSED(snapshot(fd), NOT_MAPPED);
	page = &map_self(fd)->snapshot;
	must(pm_create_set(fd, 4, 0, 0));
	must(program(fd, 4, 1));
	must(write_pmd(fd, .num = THIRD));
	EXPECT_OK(snapshot(fd));
	EXPECT_IS(page->pmds, 0);

	pin(other.pid, 1);
	load_and_start(fd, other.pid);
	for (int round = 1; round <= 3; round++) {
		__u32 seq = page->seq;

		worker_call(other, work, 5);
		EXPECT_OK(snapshot(fd));
		EXPECT_IS(page->seq, seq + 2);
		EXPECT_IS(page->pmds, REG(FIRST) | REG(SECOND));
		EXPECT_WORK(page->values[SECOND], 5 * round);
	}

	must(pm_start_set(fd, 4));
	worker_call(other, work, 2);
	worker_exit(other);
	EXPECT_OK(snapshot(fd));
	EXPECT_IS(page->set, 4);
	EXPECT_IS(page->pmds, REG(FIRST));
	EXPECT_IS(page->values[FIRST], pm_reading(fd, 4, FIRST).value);
}

PMU_FIXTURE(no_self_read, !can_self_read());

TEST_F(no_self_read, page_sends_one_to_the_ioctl)
{
	int fd = counting();
	const volatile struct perfmon_self *page = map_self(fd);

	load_and_start(fd, SELF);
	work(3);
	EXPECT_IS(page->live, 0);
}

PMU_FIXTURE(self_read, can_self_read());

/* That of SECOND */
static __u64 hardware(void)
{
#ifdef __powerpc64__
	unsigned long value;

	asm volatile("mfspr %0, 772" : "=r" (value) : : "memory");
	return (__u32)value;
#else
	__s32 low;

	asm volatile("rdpmc" : "=a" (low) : "c" (SECOND) : "rdx", "memory");
	return low;
#endif
}

/* False if the ioctl is needed for this set */
static bool read_page(const volatile struct perfmon_self *page, __u16 set, __u64 *value)
{
	__u32 seq;
	bool live;

	do {
		seq = page->seq;
		live = page->set == set && page->live & REG(SECOND);
		*value = live ? page->base[SECOND] + hardware() : 0;
	} while (page->seq != seq);
	return live;
}

/* It must lie between two readings by ioctl. Returns whether the page served. */
static bool agrees(struct __test_metadata *_metadata, int fd,
		   const volatile struct perfmon_self *page, __u16 set)
{
	__u64 value, before = pm_reading(fd, set, SECOND).value;
	bool live = read_page(page, set, &value);
	__u64 after = pm_reading(fd, set, SECOND).value;

	if (live)
		EXPECT_RANGE(value - before, 0, after - before);
	return live;
}

TEST_F(self_read, counts_known_work)
{
	int fd = counting();
	const volatile struct perfmon_self *page = map_self(fd);
	__u64 before, after;

	load_and_start(fd, SELF);
	ASSERT_TRUE(read_page(page, 0, &before));
	work(10);
	ASSERT_TRUE(read_page(page, 0, &after));
	EXPECT_WORK(after - before, 10);
	EXPECT_IS(mprotect((void *)page, getpagesize(), PROT_READ | PROT_WRITE), -1);
}

/* Read without pause, so that the interrupt falls on every step of a read in turn. */
TEST_F(self_read, across_wraps)
{
	int fd = counting();
	const volatile struct perfmon_self *page = map_self(fd);

	load_and_start(fd, SELF);
	for (__u64 round = 1; round <= 60; round++) {
		__u64 edge = round << 31, value, previous = edge - MSEC / 2 - round;

		must(write_pmd(fd, .num = SECOND, .value = previous));
		spin(MSEC / 4);
		do {
			ASSERT_TRUE(read_page(page, 0, &value));
			ASSERT_LT(value - previous, 2 * MSEC);
			previous = value;
		} while (value < edge + 1000);
		EXPECT_TRUE(agrees(_metadata, fd, page, 0));
	}
}

TEST_F(self_read, across_context_switches_and_migration)
{
	struct worker other = worker_spawn();
	int fd = counting(), rival = counting();
	const volatile struct perfmon_self *page = map_self(fd);

	must(write_pmd(fd, .num = SECOND, .value = (1ULL << 40) - events(20)));
	load_and_start(rival, other.pid);
	load_and_start(fd, SELF);
	for (int round = 0; round < 40; round++) {
		__u64 before, after;

		ASSERT_TRUE(read_page(page, 0, &before));
		pin(0, round / 2 % 2);
		worker_call(other, work, 3);
		work(1);
		ASSERT_TRUE(read_page(page, 0, &after));
		EXPECT_WORK(after - before, 1);
		EXPECT_TRUE(agrees(_metadata, fd, page, 0));
	}
}

TEST_F(self_read, preempted_in_mid_read)
{
	int fd = counting();
	const volatile struct perfmon_self *page = map_self(fd);
	__u64 value, previous = 0;
	__u32 first_seq;

	load_and_start(counting(), hog_spawn(0).pid);
	load_and_start(fd, SELF);
	first_seq = page->seq;
	while (page->seq - first_seq < 10 && previous < events(50)) {
		ASSERT_TRUE(read_page(page, 0, &value));
		ASSERT_LT(value - previous, 2 * MSEC);
		previous = value;
		spin(SPIN_STEP);
	}
	EXPECT_NE(first_seq, page->seq);
	EXPECT_TRUE(agrees(_metadata, fd, page, 0));
}

TEST_F(self_read, across_set_switches)
{
	int fd = context(), served[2] = {};
	const volatile struct perfmon_self *page = map_self(fd);

	for (int set = 0; set < 2; set++) {
		must(pm_create_set(fd, set, PERFMON_SET_SWITCH_TIME, MSEC));
		must(program(fd, set, 2));
		must(write_pmd(fd, .num = SECOND, .set = set, .value = (__u64)set << 50));
	}
	load_and_start(fd, SELF);
	for (int round = 0; round < 2000; round++) {
		served[round % 2] += agrees(_metadata, fd, page, round % 2);
		spin(50000);
	}
	EXPECT_GT(pm_set_info(fd, 1).runs, 20);
	EXPECT_RANGE(served[0], 250, 750);
	EXPECT_RANGE(served[1], 250, 750);
}

TEST_F(self_read, never_wrong_while_not_counting)
{
	int fd = counting();
	const volatile struct perfmon_self *page = map_self(fd);

	must(pm_load(fd, SELF, 0));
	measure(fd, 2);
	agrees(_metadata, fd, page, 0);
	sample_every(fd, 1, .flags = PERFMON_PMD_NOTIFY);
	must(pm_start(fd));
	work(2);
	agrees(_metadata, fd, page, 0);
	must(pm_restart(fd));
	EXPECT_TRUE(agrees(_metadata, fd, page, 0));
	load_and_start(counting(.flags = PERFMON_CTX_SYSTEM_WIDE), 0);
	agrees(_metadata, fd, page, 0);
	must(pm_unload(fd));
	EXPECT_IS(page->live, 0);
}

static sigjmp_buf trapped;

static void escape(int signal, siginfo_t *info, void *context)
{
	siglongjmp(trapped, 1);
}

/* All that this thread can learn from the register: 0 if nothing */
static long peek(long unused)
{
	on_signal(SIGILL, escape);
	on_signal(SIGSEGV, escape);
	return sigsetjmp(trapped, 1) ? 0 : hardware();
}

static void *peek_in_thread(void *unused)
{
	return (void *)peek(0);
}

TEST_F(self_read, other_threads_see_nothing)
{
	struct worker other = worker_spawn();
	int fd = counting();
	pthread_t thread;
	void *seen;

	load_and_start(fd, SELF);
	work(2);
	EXPECT_NE(peek(0), 0);
	EXPECT_IS(worker_call(other, peek, 0), 0);
	require(!pthread_create(&thread, NULL, peek_in_thread, NULL));
	pthread_join(thread, &seen);
	EXPECT_EQ(NULL, seen);
	must(pm_unload(fd));
	EXPECT_IS(worker_call(other, peek, 0), 0);
}

TEST_HARNESS_MAIN

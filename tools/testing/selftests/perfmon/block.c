// SPDX-License-Identifier: GPL-2.0
/* Blocking mode: the monitored thread sleeps from overflow to restart. */
#include "test.h"

#define EVERY	4

PMU_FIXTURE(block, true);

static int blocking(void)
{
	int fd = counting(.flags = PERFMON_CTX_BLOCK);

	sample_every(fd, EVERY, .flags = PERFMON_PMD_NOTIFY);
	return fd;
}

static bool is_asleep(struct worker worker)
{
	return process_state(worker.pid) != 'R' && !worker_is_done(worker);
}

/* Set @worker going, and return once it has overflowed and gone to sleep. */
static void block(int fd, struct worker worker, long units)
{
	load_and_start(fd, worker.pid);
	worker_begin(worker, work, units);
	require(pm_message(fd).type == PERFMON_MSG_OVERFLOW);
	require(eventually(is_asleep(worker)));
}

/* Restart it until its work is done; returns how many times. */
static int see_through(int fd, struct worker worker, int signal)
{
	int restarts = 0;

	do {
		if (signal)
			must(kill(worker.pid, signal));
		/* QEMU counts the kernel too, so a period may end as the worker reports. */
		require(eventually(is_asleep(worker) || (!is_exact() && worker_is_done(worker))));
		must(pm_restart(fd));
		restarts++;
		require(eventually(pm_poll(fd, 20) || worker_is_done(worker)));
	} while (pm_poll(fd, 0) && pm_message(fd).type == PERFMON_MSG_OVERFLOW);
	worker_result(worker);
	return restarts;
}

TEST_F(block, no_event_goes_unsampled)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		struct worker other = worker_spawn();
		int fd = blocking();

		pin(other.pid, cpu);
		block(fd, other, 50);
		EXPECT_OVERFLOWS(see_through(fd, other, 0), 50, EVERY);
		EXPECT_WORK(pm_value(fd, SECOND), 50);
	}
}

TEST_F(block, at_a_full_linear_buffer)
{
	struct worker other = worker_spawn();
	int fd = counting(.flags = PERFMON_CTX_BLOCK, .format = PERFMON_FORMAT_V20,
			  .buffer_size = 1024);
	const struct perfmon_v20_header *header = pm_map(fd);
	__u64 capacity, restarts;

	sample_every(fd, 2, .flags = PERFMON_PMD_NOTIFY);
	capacity = pm_status(fd).capacity;
	block(fd, other, 101);
	restarts = see_through(fd, other, 0);
	EXPECT_OVERFLOWS(restarts * capacity + header->count, 101, 2);
	EXPECT_WORK(pm_value(fd, SECOND), 101);
}

static volatile long signals;

static void count_signal(int signal, siginfo_t *info, void *context)
{
	signals++;
}

static long signals_taken(long unused)
{
	return signals;
}

static long take_a_signal(long signal)
{
	raise(signal);
	signals = 0;
	return 0;
}

TEST_F(block, signals_neither_lose_nor_stall)
{
	struct worker other;
	int restarts, fd = blocking();

	on_signal(SIGRTMIN, count_signal);
	other = worker_spawn();
	/* The first return from a handler takes a page fault. */
	worker_call(other, take_a_signal, SIGRTMIN);
	block(fd, other, 42);
	restarts = see_through(fd, other, SIGRTMIN);
	EXPECT_OVERFLOWS(restarts, 42, EVERY);
	EXPECT_WORK(pm_value(fd, SECOND), 42);
	EXPECT_IS(worker_call(other, signals_taken, 0), restarts);
}

TEST_F(block, stop_and_continue_do_not_release)
{
	struct worker other = worker_spawn();
	int fd = blocking();

	block(fd, other, 10);
	must(kill(other.pid, SIGSTOP));
	usleep(20000);
	must(kill(other.pid, SIGCONT));
	EXPECT_IS(see_through(fd, other, 0), 2);
	EXPECT_WORK(pm_value(fd, SECOND), 10);
}

static void check_killable(struct __test_metadata *_metadata, int signal)
{
	struct worker other = worker_spawn();
	int fd = blocking();

	block(fd, other, 100);
	must(kill(other.pid, signal));
	EXPECT_IS(reap(other.pid), 128 + signal);
	EXPECT_IS(pm_message(fd).type, PERFMON_MSG_END);
	EXPECT_WORK(pm_value(fd, SECOND), EVERY);
}

TEST_F(block, stays_killable)
{
	check_killable(_metadata, SIGKILL);
	check_killable(_metadata, SIGTERM);
}

TEST_F(block, unload_releases)
{
	struct worker other = worker_spawn();
	int fd = blocking();

	block(fd, other, 20);
	EXPECT_OK(pm_unload(fd));
	EXPECT_TRUE(eventually(worker_is_done(other)));
}

TEST_F(block, close_releases)
{
	struct worker other = worker_spawn();
	int fd = blocking();

	block(fd, other, 20);
	close(fd);
	EXPECT_TRUE(eventually(worker_is_done(other)));
}

static void check_death_releases(struct __test_metadata *_metadata, int inherited)
{
	struct worker other = worker_spawn();
	pid_t monitor = fork_settled();

	if (!monitor) {
		block(inherited < 0 ? blocking() : inherited, other, 20);
		raise(SIGKILL);
	}
	EXPECT_IS(reap(monitor), 128 + SIGKILL);
	EXPECT_TRUE(eventually(worker_is_done(other)));
}

TEST_F(block, monitors_death_releases)
{
	check_death_releases(_metadata, -1);
}

TEST_F(block, monitors_death_releases_though_the_descriptor_lives)
{
	check_death_releases(_metadata, blocking());
}

TEST_F(block, without_it_the_thread_runs_on)
{
	struct worker other = worker_spawn();
	int fd = counting();

	sample_every(fd, EVERY, .flags = PERFMON_PMD_NOTIFY);
	load_and_start(fd, other.pid);
	worker_call(other, work, 20);
	EXPECT_WORK(pm_value(fd, SECOND), EVERY);
}

TEST_F(block, never_oneself)
{
	int fd = blocking();

	EXPECT_REFUSED(pm_load(fd, SELF, 0), BLOCK_SELF);
	EXPECT_REFUSED(pm_load(fd, gettid(), 0), BLOCK_SELF);
	EXPECT_IS(pm_error.field, PERFMON_F_TARGET);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* The perf engine's events that stay in the PMU for a thread that shares, and how they make way */
#include "lib/perf.h"
#include "test.h"

PMU_FIXTURE(floating, is_model("hardware"));

static int sharing(void)
{
	return counting(.flags = PERFMON_CTX_SHARE);
}

TEST_F(floating, count_nothing_of_the_threads_in_between)
{
	struct worker other = worker_spawn();
	int fd = sharing();

	load_and_start(fd, SELF);
	for (int round = 0; round < 20; round++) {
		worker_call(other, work, round % 3);
		work(1);
		pin(0, round / 4 % 2);
	}
	EXPECT_WORK(pm_value(fd, FIRST), 20);
	EXPECT_IS(pm_reading(fd, 0, FIRST).flags, 0);
}

TEST_F(floating, can_begin_to_sample_while_loaded)
{
	int fd = sharing();

	load_and_start(fd, SELF);
	work(3);
	sample_every(fd, 2);
	work(9);
	EXPECT_OVERFLOWS(pm_status(fd).overflows, 9, 2);
	EXPECT_WORK(pm_value(fd, SECOND), 12);
}

/* Returns how many pinned events of the caller's own have a counter. */
static long take_every_counter(long unused)
{
	long taken = 0;
	int fd;

	while (perf_count(fd = perf_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1)) >= 0)
		taken++;
	must(close(fd));
	return taken;
}

static long count_those_with_a_counter(long unused)
{
	long counting = 0;

	for (int fd = STDERR_FILENO + 1; fd < 32; fd++) {
		char link[32], file[32] = "";

		sprintf(link, "/proc/self/fd/%d", fd);
		counting += readlink(link, file, sizeof(file) - 1) > 0 && strstr(file, "perf_event") &&
			    perf_count(fd) >= 0;
	}
	return counting;
}

TEST_F(floating, make_way_for_a_thread_with_perf_events)
{
	struct worker other = worker_spawn();
	long taken = worker_call(other, take_every_counter, 0);
	int fd = sharing();

	EXPECT_GT(taken, 0);
	load_and_start(fd, SELF);
	for (int round = 0; round < 5; round++) {
		work(1);
		EXPECT_IS(worker_call(other, count_those_with_a_counter, 0), taken);
	}
	EXPECT_WORK(pm_value(fd, FIRST), 5);
}

TEST_F(floating, leave_a_cpu_that_their_thread_has_left)
{
	struct worker first = worker_spawn(), second = worker_spawn();
	long all = worker_call(first, take_every_counter, 0);

	worker_exit(first);
	load_and_start(sharing(), SELF);
	work(1);
	pin(0, 1);
	usleep(50000);
	EXPECT_IS(worker_call(second, take_every_counter, 0), all);
}

TEST_HARNESS_MAIN

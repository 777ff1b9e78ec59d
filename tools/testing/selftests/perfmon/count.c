// SPDX-License-Identifier: GPL-2.0
/* A thread counts its own work. */
#include <pthread.h>

#include "test.h"

PMU_FIXTURE(count, true);

TEST_F(count, known_work)
{
	int fd = counting();

	must(pm_load(fd, SELF, 0));
	measure(fd, 100);
	EXPECT_WORK(pm_value(fd, FIRST), 100);
	EXPECT_WORK(pm_value(fd, SECOND), 100);
	EXPECT_IS(pm_reading(fd, 0, FIRST).flags, 0);
}

TEST_F(count, only_between_start_and_stop)
{
	int fd = counting();

	work(3);
	must(pm_load(fd, SELF, 0));
	work(5);
	EXPECT_IS(pm_value(fd, FIRST), 0);
	measure(fd, 7);
	work(11);
	EXPECT_WORK(pm_value(fd, FIRST), 7);
}

TEST_F(count, read_while_running)
{
	int fd = counting();

	load_and_start(fd, SELF);
	for (int round = 1; round <= 10; round++) {
		work(3);
		EXPECT_WORK(pm_value(fd, FIRST), 3 * round);
	}
}

TEST_F(count, write_while_running)
{
	int fd = counting();

	load_and_start(fd, SELF);
	work(5);
	must(write_pmd(fd, .num = FIRST, .value = events(1000)));
	work(7);
	must(pm_stop(fd));
	EXPECT_WORK(pm_value(fd, FIRST) - events(1000), 7);
	EXPECT_IS(pm_reading(fd, 0, FIRST).last_reset, events(1000));
	EXPECT_WORK(pm_value(fd, SECOND), 12);
}

TEST_F(count, program_while_running)
{
	int fd = counting();

	load_and_start(fd, SELF);
	work(5);
	must(program(fd, 0, 3));
	work(7);
	must(pm_stop(fd));
	EXPECT_WORK(pm_value(fd, FIRST), 12);
	EXPECT_WORK(pm_value(fd, THIRD), 7);
}

TEST_F(count, carries_through_64_bits)
{
	static const int widths[] = { 31, 32, 47, 48, 63 };
	int fd = counting();

	must(pm_load(fd, SELF, 0));
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		__u64 start = (1ULL << widths[i]) - events(3);

		must(write_pmd(fd, .num = FIRST, .value = start, .flags = PERFMON_PMD_NOTIFY));
		measure(fd, 8);
		EXPECT_WORK(pm_value(fd, FIRST) - start, 8);
	}
	/* Only the wrap of all 64 bits is an overflow. */
	EXPECT_IS(pm_status(fd).overflows, 0);
	EXPECT_FALSE(pm_poll(fd, 0));
}

TEST_F(count, grows_over_1000_rounds)
{
	int fd = counting();

	must(pm_load(fd, SELF, 0));
	for (int round = 1; round <= 1000; round++) {
		measure(fd, 1);
		if (round % 100 == 0)
			EXPECT_WORK(pm_value(fd, FIRST), round);
	}
}

TEST_F(count, survives_unload_and_load)
{
	int fd = counting();

	for (int round = 1; round <= 5; round++) {
		load_and_start(fd, SELF);
		work(4);
		must(pm_unload(fd));
		work(9);
		EXPECT_WORK(pm_value(fd, FIRST), 4 * round);
	}
}

TEST_F(count, follows_across_switches_and_cpus)
{
	struct worker other = worker_spawn();
	int fd = counting();

	load_and_start(fd, SELF);
	for (int round = 0; round < 20; round++) {
		pin(0, round % 2);
		pin(other.pid, round % 2);
		work(3);
		worker_call(other, work, 2);
	}
	must(pm_stop(fd));
	EXPECT_WORK(pm_value(fd, FIRST), 60);
}

TEST_F(count, switch_does_not_undo_stop)
{
	struct worker other = worker_spawn();
	int fd = counting();

	must(pm_load(fd, SELF, 0));
	measure(fd, 5);
	for (int round = 0; round < 4; round++) {
		worker_call(other, work, 1);
		pin(0, round % 2);
		work(2);
	}
	EXPECT_WORK(pm_value(fd, FIRST), 5);
	measure(fd, 5);
	EXPECT_WORK(pm_value(fd, FIRST), 10);
}

#define THREADS	8
#define ROUNDS	(is_exact() ? 100 : 10)

struct counting_thread {
	pthread_t thread;
	pthread_barrier_t *barrier;
	int units;
	__u64 value;
};

static void *count_rounds(void *arg)
{
	struct counting_thread *me = arg;
	int fd = counting();

	pin(0, me->units % 2);
	settle();
	must(pm_load(fd, SELF, 0));
	for (int round = 0; round < ROUNDS; round++) {
		pthread_barrier_wait(me->barrier);
		measure(fd, me->units);
	}
	me->value = pm_value(fd, FIRST);
	pthread_barrier_wait(me->barrier);
	return NULL;
}

TEST_F(count, eight_threads_each_their_own)
{
	struct counting_thread threads[THREADS];
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++) {
		threads[i] = (struct counting_thread){ .barrier = &barrier, .units = i + 1 };
		require(!pthread_create(&threads[i].thread, NULL, count_rounds, &threads[i]));
	}
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i].thread, NULL);
		EXPECT_WORK(threads[i].value, ROUNDS * (i + 1));
	}
}

TEST_F(count, time_is_the_threads_own)
{
	struct worker other = worker_spawn();
	int fd = context();
	__u64 took;

	must(pmu_program(pmu, fd, (struct pmu_request){
		EVENT_TIME, 1, LEVEL_USER | LEVEL_KERNEL }));
	must(pm_load(fd, SELF, 0));
	took = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
	must(pm_start(fd));
	for (int round = 0; round < 4; round++) {
		burn(50 * MSEC);
		worker_call(other, work, 10);
		usleep(20000);
	}
	must(pm_stop(fd));
	took += clock_ns(CLOCK_THREAD_CPUTIME_ID);
	EXPECT_NEAR(pm_value(fd, FIRST), took, 0.02);
	EXPECT_NEAR(pm_status(fd).active_ns, took, 0.02);
}

PMU_FIXTURE(levels, pmu_has(pmu, EVENT_FAULTS));

/* Page faults at kernel level: read() fills pages that nobody has touched. */
static void fault_in_kernel(int zero, int pages)
{
	size_t size = pages * getpagesize();
	char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(area != MAP_FAILED);
	for (size_t offset = 0; offset < size; offset += getpagesize())
		require(read(zero, area + offset, 1) == 1);
	munmap(area, size);
}

TEST_F(levels, choose_what_counts)
{
	int zero = open("/dev/zero", O_RDONLY);

	for (unsigned int levels = 1; levels <= (LEVEL_USER | LEVEL_KERNEL); levels++) {
		int fd = context();

		must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_FAULTS, 1, levels }));
		load_and_start(fd, SELF);
		touch_pages(20);
		fault_in_kernel(zero, 7);
		must(pm_stop(fd));
		EXPECT_IS(pm_value(fd, FIRST),
			  (levels & LEVEL_USER ? 20 : 0) + (levels & LEVEL_KERNEL ? 7 : 0));
		close(fd);
	}
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* Who may use RDPMC, and what it shows. selfread.c has the reading itself. */
#include <pthread.h>

#include "x86.h"

#define SETTING		PERF_PMUS "cpu/rdpmc"
#define HYBRID_SETTING	PERF_PMUS "cpu_core/rdpmc"

static void set_for_all(int setting)
{
	must(write_file(access(SETTING, F_OK) ? HYBRID_SETTING : SETTING, "%d", setting));
}

PMU_FIXTURE_RESTORING(rdpmc, is_model("x86"), set_for_all(1));

static const volatile struct perfmon_self *map_self(int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, PERFMON_MMAP_SELF);

	require(page != MAP_FAILED);
	return page;
}

TEST_F(rdpmc, is_for_the_process_that_watches_itself_and_while_it_does)
{
	struct worker older = worker_spawn(), watched = worker_spawn();
	int fd = counting();

	EXPECT_IS(try_rdpmc(FIRST), FAULTED);
	load_and_start(fd, SELF);
	load_and_start(counting(), watched.pid);
	EXPECT_NE(FAULTED, try_rdpmc(FIRST));
	EXPECT_IS(worker_call(older, try_rdpmc, FIRST), FAULTED);
	EXPECT_IS(worker_call(watched, try_rdpmc, FIRST), FAULTED);
	EXPECT_IS(worker_call(worker_spawn(), try_rdpmc, FIRST), FAULTED);
	must(pm_unload(fd));
	EXPECT_IS(try_rdpmc(FIRST), FAULTED);
}

static void *unload(void *fd)
{
	must(pm_unload((long)fd));
	return NULL;
}

/* The thread might have been about to use it. */
TEST_F(rdpmc, outlasts_an_unload_by_another_thread)
{
	long fd = counting();
	pthread_t thread;

	load_and_start(fd, SELF);
	require(!pthread_create(&thread, NULL, unload, (void *)fd));
	pthread_join(thread, NULL);
	EXPECT_IS(try_rdpmc(FIRST), 0);
	EXPECT_IS(perf_instructions(-1), -EBUSY);
	must(close(fd));
	EXPECT_IS(try_rdpmc(FIRST), FAULTED);
	EXPECT_GE(perf_instructions(-1), 0);
}

/* Before it lets a thread use RDPMC, the kernel clears the counters that perf_event has used. */
TEST_F(rdpmc, counts_right_on_a_cpu_that_perf_has_used)
{
	for (int setting = 1; setting <= 2; setting++) {
		struct worker other = worker_spawn();
		int fd = counting();

		pin(other.pid, 1);
		worker_call(other, work, 0);
		pin(other.pid, 0);
		set_for_all(setting);
		let_perf_use(1);
		load_and_start(fd, SELF);
		pin(0, 1);
		work(3);
		pin(0, 0);
		EXPECT_WORK(pm_value(fd, FIRST), 3);
		EXPECT_WORK(pm_value(fd, SECOND), 3);
		EXPECT_IS(pm_reading(fd, 0, FIRST).flags, 0);
		must(close(fd));
	}
}

TEST_F(rdpmc, shows_nothing_of_what_a_cpu_counted_before)
{
	struct worker other = worker_spawn();
	int cpu = counting(.flags = PERFMON_CTX_SYSTEM_WIDE);
	long before;

	load_and_start(counting(), SELF);
	load_and_start(cpu, 0);
	before = try_rdpmc(FIRST);
	worker_call(other, work, 10);
	EXPECT_LT(labs(try_rdpmc(FIRST) - before), events(1) / 10);
	EXPECT_WORK(pm_value(cpu, FIRST), 10);
}

TEST_F(rdpmc, gives_way_to_the_ioctl)
{
	int fd = counting(), cpu = counting(.flags = PERFMON_CTX_SYSTEM_WIDE);
	const volatile struct perfmon_self *page = map_self(fd);

	for (int forbidden = 0; forbidden < 2; forbidden++) {
		if (forbidden)
			set_for_all(0);
		else
			load_and_start(cpu, 1);
		load_and_start(fd, SELF);
		work(2);
		EXPECT_IS(page->live, 0);
		EXPECT_IS(try_rdpmc(FIRST), FAULTED);
		EXPECT_WORK(pm_value(fd, FIRST), 2 * (forbidden + 1));
		must(pm_unload(fd));
		must(pm_unload(cpu));
	}
}

TEST_F(rdpmc, shows_an_old_program_the_low_bits_also_while_stopped)
{
	int fd = counting(.dialect = PERFMON_DIALECT_V28);
	__u64 mask = REG(pm_features(fd).counter_width) - 1;

	must(pm_load(fd, SELF, 0));
	must(write_pmd(fd, .num = SECOND, .value = (5ULL << 32) + 1000));
	work(1);
	EXPECT_IS(try_rdpmc(SECOND) & mask, 1000);
	for (int round = 1; round <= 4; round++) {
		measure(fd, 2);
		pin(0, round % 2);
		work(1);
		EXPECT_WORK((try_rdpmc(SECOND) & mask) - 1000, 2 * round);
		EXPECT_IS(try_rdpmc(SECOND) & mask, pm_value(fd, SECOND) & mask);
	}
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/* libperfmon with named events */
#include <fcntl.h>
#include <perfmon/pfmlib.h>
#include <sched.h>
#include <sys/resource.h>

#include "test.h"

#define NR_THREADS	8
#define NINE_EVENTS	"faults,faults,faults,faults,faults,faults,faults,faults,minor-faults"

static void fault_while_started(struct perfmon *pm, unsigned int pages)
{
	settle();
	perfmon_start(pm);
	touch_pages(pages);
	perfmon_stop(pm);
}

TEST(reading_takes_no_page_fault)
{
	struct perfmon *pm = perfmon_open("page-faults", NULL);
	uint64_t first, second;

	ASSERT_OPEN(pm);
	settle();
	perfmon_start(pm);
	perfmon_read(pm, &first, 1);
	ASSERT_OK(perfmon_read(pm, &second, 1));
	EXPECT_FAULTS(0, second);
	perfmon_close(pm);
}

TEST(counts_only_between_start_and_stop)
{
	struct perfmon *pm = perfmon_open("page-faults,major-faults,minor-faults", NULL);
	uint64_t counts[3];

	ASSERT_OPEN(pm);
	EXPECT_EQ(FD_CLOEXEC, fcntl(perfmon_fd(pm), F_GETFD));
	EXPECT_EQ(PERFMON_COUNT_NEVER_RAN, perfmon_read(pm, counts, 3));
	EXPECT_SAYS("never started");
	settle();
	for (int round = 0; round < 1000; round++) {
		perfmon_start(pm);
		touch_pages(2);
		perfmon_stop(pm);
		touch_pages(1);
	}
	ASSERT_OK(perfmon_read(pm, counts, 3));
	EXPECT_FAULTS(2000, counts[0]);
	EXPECT_EQ(0, counts[1]);
	EXPECT_FAULTS(2000, counts[2]);

	/* After a flagged read comes one more READ_PMDS, and then snapshots. */
	fault_while_started(pm, 7);
	ASSERT_OK(perfmon_read(pm, counts, 3));
	EXPECT_FAULTS(2007, counts[0]);
	EXPECT_EQ(0, counts[1]);
	EXPECT_EQ(counts[2], ((struct perfmon_inline *)pm)->self->snapshot.values[2]);

	EXPECT_EQ(-1, perfmon_read(pm, counts, 2));
	EXPECT_SAYS("3 events, but room for only 2");
	perfmon_close(pm);
}

struct tally {
	unsigned int pages;
	uint64_t counted;
};

static void *count_own_faults(void *data)
{
	struct perfmon *pm = perfmon_open("page-faults", NULL);
	struct tally *tally = data;

	if (!pm)
		return NULL;
	settle();
	for (int round = 0; round < 100; round++) {
		perfmon_start(pm);
		touch_pages(tally->pages);
		perfmon_stop(pm);
		sched_yield();
	}
	perfmon_read(pm, &tally->counted, 1);
	perfmon_close(pm);
	return NULL;
}

TEST(each_thread_gets_its_own_count)
{
	struct tally tallies[NR_THREADS] = {};
	pthread_t threads[NR_THREADS];

	for (int i = 0; i < NR_THREADS; i++) {
		tallies[i].pages = i + 1;
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, count_own_faults, &tallies[i]));
	}
	for (int i = 0; i < NR_THREADS; i++) {
		pthread_join(threads[i], NULL);
		EXPECT_FAULTS(100 * tallies[i].pages, tallies[i].counted);
	}
}

TEST(names_as_people_type_them)
{
	static const struct {
		const char *typed, *name;
		unsigned int levels;
	} cases[] = {
		{ "PAGE-FAULTS", "page-faults", PERFMON_LEVEL_USER },
		{ " \tPage_Faults : K\r\n", "page-faults", PERFMON_LEVEL_KERNEL },
		{ ",faults:uk,,", "page-faults", PERFMON_LEVEL_USER | PERFMON_LEVEL_KERNEL },
		{ "faults:k:u", "page-faults", PERFMON_LEVEL_USER | PERFMON_LEVEL_KERNEL },
		{ "faults:", "page-faults", PERFMON_LEVEL_USER },
		{ "faults:u=0", "page-faults", PERFMON_LEVEL_KERNEL },
		{ "perf::PAGE-FAULTS:k", "perf::PAGE-FAULTS", PERFMON_LEVEL_KERNEL },
		{ "perf_count_sw_page_faults", "perf_count_sw_page_faults", PERFMON_LEVEL_USER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct perfmon *pm = perfmon_open(cases[i].typed, NULL);

		ASSERT_OPEN(pm);
		ASSERT_EQ(1, perfmon_nr_events(pm));
		EXPECT_STREQ(cases[i].name, perfmon_event(pm, 0)->name);
		EXPECT_EQ(cases[i].levels, perfmon_event(pm, 0)->levels);
		EXPECT_EQ(2, perfmon_event(pm, 0)->config);
		EXPECT_EQ(NULL, perfmon_event(pm, 1));
		perfmon_close(pm);
	}
}

TEST(bad_names_are_explained)
{
	static const char *const cases[][2] = {
		{ NULL, "empty" },
		{ " , ", "empty" },
		{ "cylces", "unknown event 'cylces'; did you mean 'cycles'?" },
		{ "cs,page faults", "did you mean 'page-faults'?" },
		{ "instr", "did you mean 'instructions'?" },
		{ "L1-dcache-load-miss", "did you mean 'l1-dcache-load-misses'?" },
		{ "cycles instructions", "only commas go between events" },
		{ "zzzzzz", "'perfmon list'" },
		{ ":u", "unknown event" },
		{ "cycles:x", "takes :u, :k and :p, but not ':x'" },
		{ "cycles:h", "the only levels are :u and :k" },
		{ "cycles:pppp", ":ppp is the most precise" },
		{ "cycles:u=0:k=0", "at no level" },
		{ "cy\033cles", "the byte 0x1b" },
		{ "cpu_other/cycles/", "no kind of core called cpu_other" },
		{ "mem", "should look like" },
		{ "mem:-8", "should look like" },
		{ "mem:10000000000000000", "should look like" },
		{ "mem:1000:q", "should look like" },
		{ "mem:1000/3", "1, 2, 4 or 8" },
		{ "cs,mem:1001/8:w", "event 'mem:1001/8:w': a breakpoint needs a user address" },
		{ NINE_EVENTS, "do not fit the counters together; with PERFMON_OPEN_MULTIPLEX" },
	};
	char many[1024] = "";

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(NULL, perfmon_open(cases[i][0], NULL));
		EXPECT_SAYS(cases[i][1]);
	}
	memset(many, 'x', sizeof(many) - 1);
	EXPECT_EQ(NULL, perfmon_open(many, NULL));
	EXPECT_SAYS("too long a name");
	for (int i = 0; i < 257; i++)
		strcpy(many + 3 * i, "cs,");
	EXPECT_EQ(NULL, perfmon_open(many, NULL));
	EXPECT_SAYS("at most 256 events");
}

TEST(bad_options_are_explained)
{
	static const struct {
		struct perfmon_options options;
		const char *words;
	} cases[] = {
		{ {}, "use PERFMON_OPTIONS()" },
		{ PERFMON_OPTIONS(.flags = 0x8000000), "unknown bits 0x8000000" },
		{ PERFMON_OPTIONS(.engine = 7), "no engine 7" },
		{ PERFMON_OPTIONS(.period = -1), "below 2^63" },
		{ PERFMON_OPTIONS(.target = 9999999), "thread 9999999: there is no such thread" },
		{ PERFMON_OPTIONS(.flags = PERFMON_OPEN_CPU, .target = 999), "CPU 999: there is no" },
		{ PERFMON_OPTIONS(.flags = PERFMON_OPEN_CPU | PERFMON_OPEN_CHILDREN), "is one of" },
		{ PERFMON_OPTIONS(.flags = PERFMON_OPEN_CGROUP, .target = 1), "cgroup" },
		{ PERFMON_OPTIONS(.frequency = 100001), "at most 100000" },
		{ PERFMON_OPTIONS(.flags = PERFMON_OPEN_LOSSLESS), "cannot block on its own" },
		{ PERFMON_OPTIONS(.flags = PERFMON_OPEN_ADDRESS), "'task-clock' has no data address" },
		{ PERFMON_OPTIONS(.period = 1, .buffer_size = 8), "the buffer must have at least" },
	};
	struct {
		struct perfmon_options known;
		uint64_t newer;
	} grown = { .known.size = sizeof(grown) };
	struct perfmon *pm;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(NULL, perfmon_open("task-clock", &cases[i].options));
		EXPECT_SAYS(cases[i].words);
	}

	EXPECT_EQ(NULL, perfmon_open("alignment-faults", WITH(.engine = PERFMON_ENGINE_DIRECT)));
	EXPECT_SAYS("engine");

	pm = perfmon_open("task-clock", &grown.known);
	ASSERT_OPEN(pm);
	perfmon_close(pm);
	grown.newer = 1;
	EXPECT_EQ(NULL, perfmon_open("task-clock", &grown.known));
	EXPECT_SAYS("newer than this library");
}

TEST(links_with_libpfm4)
{
	ASSERT_EQ(PFM_SUCCESS, pfm_initialize());
	EXPECT_TRUE(machine_has("PERF_COUNT_SW_TASK_CLOCK", 0));
	EXPECT_GE(pfm_find_event("PERF_COUNT_SW_TASK_CLOCK"), 0);
	pfm_terminate();
	EXPECT_TRUE(machine_has("PERF_COUNT_SW_TASK_CLOCK", 0));
}

TEST(cycles_are_real_or_marked)
{
	bool has_pmu = machine_has("instructions", 0);
	struct perfmon *pm;
	uint64_t count;

	if (!has_pmu)
		EXPECT_SAYS("event 'instructions': this machine cannot count the event");
	pm = perfmon_open("cycles", WITH(.flags = PERFMON_OPEN_START));
	ASSERT_OPEN(pm);
	spin(1000000);
	EXPECT_EQ(has_pmu ? 0 : PERFMON_COUNT_CLOCK, perfmon_read(pm, &count, 1));
	EXPECT_GT(count, 0);
	perfmon_close(pm);
}

static unsigned int engine_of(struct perfmon *pm)
{
	struct perfmon_status status = {};

	perfmon_ioctl(pm, PERFMON_IOC_STATUS, &status, 1);
	return status.engine;
}

TEST(takes_the_direct_engine_where_it_can)
{
	static const struct {
		const char *events;
		unsigned int engine;
	} cases[] = {
		{ "instructions,cycles", PERFMON_ENGINE_DIRECT },
		{ "instructions:u,cycles:uk", PERFMON_ENGINE_DIRECT },
		{ "r2,r1e", PERFMON_ENGINE_DIRECT },
		{ "r30002,r1001e", PERFMON_ENGINE_DIRECT },
		{ "instructions,cycles,cs", PERFMON_ENGINE_PERF },
	};
	struct perfmon *pm, *holder;
	uint64_t counts[3];

	if (lacks_direct_engine())
		SKIP(return, "%s", perfmon_errmsg());
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		pm = perfmon_open(cases[i].events, WITH(.flags = PERFMON_OPEN_START));
		ASSERT_OPEN(pm);
		spin(40000000);
		ASSERT_OK(perfmon_read(pm, counts, 3));
		EXPECT_EQ(cases[i].engine, engine_of(pm));
		EXPECT_BETWEEN(40000000, counts[0], 40400000);
		EXPECT_GE(counts[1], 40000000);
		perfmon_close(pm);
	}

	holder = perfmon_open("cycles", WITH(.flags = PERFMON_OPEN_CPU, .engine = PERFMON_ENGINE_PERF));
	ASSERT_OPEN(holder);
	pm = perfmon_open("instructions", NULL);
	ASSERT_OPEN(pm);
	EXPECT_EQ(PERFMON_ENGINE_PERF, engine_of(pm));
	perfmon_close(pm);
	perfmon_close(holder);
}

TEST(a_displaced_count_is_flagged)
{
	struct perfmon *pm, *cpu;
	struct perfmon_count count;

	if (lacks_direct_engine())
		SKIP(return, "%s", perfmon_errmsg());
	pin(0, 0);
	pm = perfmon_open("cycles", WITH(.flags = PERFMON_OPEN_START));
	ASSERT_OPEN(pm);
	cpu = perfmon_open("cycles", WITH(.flags = PERFMON_OPEN_CPU | PERFMON_OPEN_START));
	ASSERT_OPEN(cpu);
	spin(20000000);
	perfmon_close(cpu);
	EXPECT_EQ(PERFMON_COUNT_PARTIAL, perfmon_read_counts(pm, &count, 1));
	EXPECT_SAYS("too low");
	perfmon_close(pm);
}

TEST(events_take_turns)
{
	struct perfmon_options options = PERFMON_OPTIONS(.flags = PERFMON_OPEN_MULTIPLEX);
	struct perfmon_count counts[9];
	struct perfmon *pm;

	options.turn_ns = 3600000 * MSEC;
	pm = perfmon_open(NINE_EVENTS, &options);
	ASSERT_OPEN(pm);
	settle();
	for (int set = 0; set < 2; set++) {
		ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_START, &(struct perfmon_start){ set }, 1));
		touch_pages(set ? 300 : 100);
		perfmon_stop(pm);
		EXPECT_EQ(PERFMON_COUNT_SHARED | (set ? 0 : PERFMON_COUNT_NEVER_RAN),
			  perfmon_read_counts(pm, counts, 9));
	}

	/* The second set has room for seven of the first's events. */
	EXPECT_EQ(0, counts[6].flags);
	EXPECT_FAULTS(400, counts[6].scaled);
	EXPECT_FAULTS(100, counts[7].value);
	EXPECT_FAULTS(300, counts[8].value);
	EXPECT_EQ(counts[7].total_ns, counts[7].active_ns + counts[8].active_ns);
	EXPECT_EQ(counts[8].value * counts[8].total_ns / counts[8].active_ns, counts[8].scaled);
	perfmon_close(pm);
}

struct seen {
	uint64_t samples[2], periods, shortest, longest, lost, strays;
	unsigned long first_address;
	int cpu;
};

static void see(const struct perfmon_sample *sample, void *data)
{
	struct seen *seen = data;

	if (!seen->periods)
		seen->first_address = sample->address;
	seen->samples[sample->event]++;
	seen->periods += sample->period;
	seen->lost += sample->lost;
	if (!seen->shortest || sample->period < seen->shortest)
		seen->shortest = sample->period;
	if (sample->period > seen->longest)
		seen->longest = sample->period;
	seen->strays += !is_oracle_ip(sample->ip) || sample->cpu != (unsigned int)seen->cpu ||
			sample->pid != (unsigned int)getpid();
}

TEST(samples_reach_the_callback)
{
	struct perfmon *pm = perfmon_open("faults,minor-faults", WITH(.period = 100));
	struct seen seen = {};
	uint64_t counts[2];

	ASSERT_OPEN(pm);
	pin(0, 0);
	fault_while_started(pm, 1010);
	ASSERT_OK(perfmon_read(pm, counts, 2));
	EXPECT_FAULTS(1010, counts[1]);
	EXPECT_EQ(20, perfmon_drain(pm, see, &seen));
	EXPECT_EQ(0, perfmon_drain(pm, see, &seen));
	EXPECT_EQ(10, seen.samples[0]);
	EXPECT_EQ(10, seen.samples[1]);
	EXPECT_EQ(0, seen.strays);
	ASSERT_OK(perfmon_read(pm, counts, 2));
	EXPECT_FAULTS(1010, counts[0]);
	perfmon_close(pm);
}

TEST(samples_carry_addresses)
{
	struct perfmon *pm = perfmon_open("faults", WITH(.flags = PERFMON_OPEN_ADDRESS));
	struct seen seen = {};

	ASSERT_OPEN(pm);
	fault_while_started(pm, FRESH_PAGES);
	perfmon_drain(pm, see, &seen);
	EXPECT_FAULTS(FRESH_PAGES, seen.samples[0]);
	EXPECT_EQ(fresh_page(0), seen.first_address);
	perfmon_close(pm);
}

TEST(random_periods_keep_their_mean)
{
	struct perfmon *pm = perfmon_open("faults", WITH(.flags = PERFMON_OPEN_RANDOM, .period = 64));
	struct seen seen = {};
	uint64_t count;

	ASSERT_OPEN(pm);
	fault_while_started(pm, 6400);
	perfmon_drain(pm, see, &seen);
	EXPECT_BETWEEN(95, seen.samples[0], 105);
	EXPECT_BETWEEN(56, seen.shortest, 62);
	EXPECT_BETWEEN(66, seen.longest, 72);
	ASSERT_OK(perfmon_read(pm, &count, 1));
	EXPECT_FAULTS(6400, count);
	perfmon_close(pm);
}

/* The buffer is not a multiple of anything, so records wrap round it at every offset. */
TEST(a_small_buffer_is_small_and_losses_add_up)
{
	struct perfmon *pm = perfmon_open("faults", WITH(.period = 1, .buffer_size = 1000));
	struct perfmon_status status = {};
	struct seen seen = {};
	uint64_t count;

	ASSERT_OPEN(pm);
	ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_STATUS, &status, 1));
	EXPECT_EQ(1000, status.buffer_size);
	EXPECT_EQ(getpagesize(), status.map_size);
	EXPECT_BETWEEN(12, status.capacity, 13);
	for (int pages = 30; pages > 0; pages--) {
		fault_while_started(pm, pages);
		ASSERT_LE(perfmon_drain(pm, see, &seen), 13);
	}
	EXPECT_GT(seen.lost, 0);
	EXPECT_FAULTS(465, seen.samples[0] + seen.lost);
	ASSERT_OK(perfmon_read(pm, &count, 1));
	EXPECT_EQ(seen.samples[0] + seen.lost, count);
	perfmon_close(pm);
}

TEST(lossless_sampling_of_a_child)
{
	struct perfmon_options options = PERFMON_OPTIONS(.period = 1, .buffer_size = 1000);
	struct seen seen = {};
	struct perfmon *pm;
	int status, alive;

	options.target = fork();
	if (!options.target) {
		pin(0, 0);
		settle();
		raise(SIGSTOP);
		touch_pages(500);
		_exit(0);
	}
	waitpid(options.target, &status, WUNTRACED);
	options.flags = PERFMON_OPEN_LOSSLESS | PERFMON_OPEN_START;
	pm = perfmon_open("faults", &options);
	kill(options.target, SIGCONT);
	ASSERT_OPEN(pm);
	do {
		alive = perfmon_wait(pm, -1);
		perfmon_drain(pm, see, &seen);
	} while (alive > 0);
	EXPECT_EQ(0, alive);
	EXPECT_EQ(0, perfmon_wait(pm, -1));
	EXPECT_FAULTS(500, seen.samples[0]);
	EXPECT_EQ(0, seen.lost);
	perfmon_close(pm);
	wait(&status);
}

TEST(the_same_events_work_on_each_cpu)
{
	struct perfmon_options options = PERFMON_OPTIONS(.flags = PERFMON_OPEN_CPU, .period = 100);
	struct perfmon *cpus[2];

	cpus[0] = perfmon_open("faults:u", &options);
	ASSERT_OPEN(cpus[0]);
	options.target = 1;
	cpus[1] = perfmon_open_like(cpus[0], &options);
	ASSERT_OPEN(cpus[1]);
	settle();
	for (int cpu = 0; cpu < 2; cpu++)
		ASSERT_OK(perfmon_start(cpus[cpu]));
	for (int cpu = 0; cpu < 2; cpu++) {
		pin(0, cpu);
		touch_pages(1000 * (cpu + 1));
	}
	for (int cpu = 0; cpu < 2; cpu++) {
		struct seen seen = { .cpu = cpu };

		EXPECT_EQ(10 * (cpu + 1), perfmon_drain(cpus[cpu], see, &seen));
		EXPECT_EQ(0, seen.strays);
		perfmon_close(cpus[cpu]);
	}
}

TEST(limits_and_rights_are_named)
{
	struct rlimit limit = { 256 * 1024, 256 * 1024 };
	struct perfmon_status status = {};
	struct perfmon *pm;

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &limit));
	ASSERT_EQ(0, setgid(900) || setuid(1000));
	EXPECT_EQ(NULL, perfmon_open("faults", WITH(.period = 1, .buffer_size = 512 * 1024)));
	EXPECT_SAYS("RLIMIT_MEMLOCK (ulimit -l), 262144 bytes");
	pm = perfmon_open("faults", WITH(.flags = PERFMON_OPEN_ANY_BUFFER, .period = 1,
					 .buffer_size = 512 * 1024));
	ASSERT_OPEN(pm);
	ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_STATUS, &status, 1));
	EXPECT_EQ(getpagesize(), status.buffer_size);
	perfmon_close(pm);
	for (int i = 0; i < 3; i++) {
		pm = perfmon_open("faults", WITH(.period = 1));
		ASSERT_OPEN(pm);
		perfmon_close(pm);
	}
	EXPECT_EQ(NULL, perfmon_open("cs,faults:k", NULL));
	EXPECT_SAYS("event 'page-faults': the kernel level needs CAP_PERFMON");
}

TEST_HARNESS_MAIN

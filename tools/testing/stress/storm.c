// SPDX-License-Identifier: GPL-2.0
/*
 * Every CPU asks for as many interrupts as it can. Each thread must still get
 * its work done, be told that it was throttled, and lose no event.
 */
#include "test.h"

#define INSTRUCTIONS	(35 * MSEC)	/* outlasts three throttles */
#define FAULTS		2000
#define CPUS		2
/* Guest time for each instruction of the work. A livelock has no such bound. */
#define MOST_SLOWDOWN	20
/* The simulated Itanium freezes at an overflow, and its timer takes this long to fire. */
#define SIMULATED_SKID	1500
/* User-level instructions around the work, from the start to the stop */
#define CALLS_OVERHEAD	1000
#define CALM_PERIOD	(MSEC / 2)	/* far below the interrupt rate */
#define OWN_RATE	PERFMON_SYSFS "max_interrupt_rate"
#define PERF_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"

enum source {
	OWN_EVENT,	/* that of pmu_work() */
	TIME,
};

static const char * const source_names[] = { "event", "time" };

struct storm {
	__u64 period;		/* 0: none */
	unsigned int sets;
	__u16 set_flags;
	__u32 flags;
	bool ring;
	enum source source;
};

struct outcome {
	struct perfmon_status status;
	__u64 counted;
	__u64 fewest_runs;
	__u64 elapsed_ns;
};

static struct storm storm;
static struct outcome *outcomes;

PMU_FIXTURE(storm, true);

static bool counts_faults(void)
{
	return storm.source == OWN_EVENT && pmu->event == EVENT_FAULTS;
}

/* Without --icount, no-ops run so fast that it takes more of them to outlast some timeouts. */
static __u64 instructions(void)
{
	return has_icount() || storm.period ? INSTRUCTIONS : 100 * INSTRUCTIONS;
}

static void add_set(int fd, __u16 set)
{
	struct pmu_request request = { storm.source == TIME ? EVENT_TIME : pmu->event, 1, 0, set };

	must(pm_create_set(fd, set, storm.set_flags, 1));
	must(pmu_program(pmu, fd, request));
	must(write_pmd(fd, .num = FIRST, .set = set, .value = -storm.period,
		       .short_reset = -storm.period, .switch_count = 1));
}

static long weather(long cpu)
{
	struct outcome *outcome = &outcomes[cpu];
	__u64 start;
	int fd;

	pin(0, cpu);
	if (!(storm.flags & PERFMON_CTX_SYSTEM_WIDE))
		become(UID_MEMBER, 0);
	fd = context(.flags = storm.flags, .format = storm.ring ? PERFMON_FORMAT_RING : 0,
		     .buffer_size = storm.ring ? 65536 : 0);
	for (unsigned int set = 0; set < storm.sets; set++)
		add_set(fd, set);
	must(pm_load(fd, SELF, 0));
	settle();

	start = clock_ns(CLOCK_MONOTONIC);
	must(pm_start(fd));
	if (counts_faults())
		touch_pages(FAULTS);
	spin(instructions());
	must(pm_stop(fd));
	outcome->elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start;

	outcome->status = pm_status(fd);
	outcome->counted = outcome->status.overflows * storm.period;
	outcome->fewest_runs = -1;
	for (unsigned int set = 0; set < storm.sets; set++) {
		__u64 runs = pm_set_info(fd, set).runs;

		outcome->counted += pm_reading(fd, set, FIRST).value + storm.period;
		if (runs < outcome->fewest_runs)
			outcome->fewest_runs = runs;
	}
	return close(fd);
}

static void judge(struct __test_metadata *_metadata, const struct outcome *outcome)
{
	const struct perfmon_status *status = &outcome->status;
	bool timed = storm.set_flags & PERFMON_SET_SWITCH_TIME;
	__u64 interrupts = status->overflows - status->skipped;
	__u64 frozen = is_model("montecito") ? interrupts * SIMULATED_SKID : 0;

	TH_LOG("%s: %llu ms, %llu counted, %llu skipped, %llu throttles, %llu runs",
	       source_names[storm.source], outcome->elapsed_ns / MSEC, outcome->counted,
	       status->skipped, status->throttles, outcome->fewest_runs);

	if (heeds_levels()) {
		EXPECT_RANGE(outcome->counted, instructions(), instructions() + CALLS_OVERHEAD);
	} else if (!counts_faults()) {
		EXPECT_RANGE(outcome->counted + frozen, INSTRUCTIONS * 0.99,
			     status->active_ns * 1.01 + frozen);
	} else if (storm.flags & PERFMON_CTX_SYSTEM_WIDE) {
		EXPECT_GE(outcome->counted, FAULTS);
	} else {
		EXPECT_IS(outcome->counted, FAULTS);
	}

	/* The clock runs for both CPUs' instructions. In parallel, only the time-out is a bound. */
	if (!counts_faults() && has_icount())
		EXPECT_RANGE(outcome->elapsed_ns, 0, MOST_SLOWDOWN * CPUS * INSTRUCTIONS);

	/* A page fault is the thread's own doing, and is never held back. */
	if (timed || (storm.period < CALM_PERIOD && !counts_faults()))
		EXPECT_GT(status->throttles, 0);
	if (storm.ring)
		EXPECT_IS(status->samples + status->lost, status->overflows);
	if (storm.set_flags)
		EXPECT_GT(outcome->fewest_runs, 1);
}

static void weather_everywhere(struct __test_metadata *_metadata)
{
	struct worker workers[CPUS];

	for (int cpu = 0; cpu < CPUS; cpu++)
		workers[cpu] = worker_spawn();
	for (int cpu = 0; cpu < CPUS; cpu++)
		worker_begin(workers[cpu], weather, cpu);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		EXPECT_OK(worker_result(workers[cpu]));
		EXPECT_OK(worker_exit(workers[cpu]));
		judge(_metadata, &outcomes[cpu]);
	}
}

static void run_storm(struct __test_metadata *_metadata, struct storm wanted)
{
	if (!time_is_exact() && !is_x86_hardware())
		SKIP(return, "needs a clock that counts instructions");
	outcomes = mmap(NULL, CPUS * sizeof(*outcomes), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(outcomes != MAP_FAILED);

	/* Instructions keep time already. */
	for (storm = wanted; storm.source <= (is_exact() ? TIME : OWN_EVENT); storm.source++)
		weather_everywhere(_metadata);
}

#define STORM(...) run_storm(_metadata, (struct storm){ __VA_ARGS__ })

TEST_F(storm, period_1)
{
	STORM(.period = 1, .sets = 1, .ring = true);
}

TEST_F(storm, period_1_system_wide)
{
	STORM(.period = 1, .sets = 1, .flags = PERFMON_CTX_SYSTEM_WIDE);
}

TEST_F(storm, each_overflow_renews_the_set)
{
	STORM(.period = 1, .sets = 1, .set_flags = PERFMON_SET_SWITCH_OVERFLOW);
}

TEST_F(storm, each_overflow_switches_sets)
{
	STORM(.period = 1, .sets = 2, .set_flags = PERFMON_SET_SWITCH_OVERFLOW);
}

TEST_F(storm, timeout_1ns)
{
	STORM(.sets = 2, .set_flags = PERFMON_SET_SWITCH_TIME);
}

TEST_F(storm, timeout_1ns_and_period_1)
{
	STORM(.period = 1, .sets = 2, .set_flags = PERFMON_SET_SWITCH_TIME, .ring = true);
}

static void restore_rates(void)
{
	must(write_file(OWN_RATE, "100000"));
	must(write_file(PERF_RATE, "100000"));
}

PMU_FIXTURE_RESTORING(slow_interrupts, !is_exact(), restore_rates());

/*
 * QEMU turns to the other CPU at each write to the PMU. While that one spins,
 * interrupts come back to back, yet are too few and too cheap for the limits.
 */
TEST_F(slow_interrupts, cpu_still_answers)
{
	int fd = context(.flags = PERFMON_CTX_SYSTEM_WIDE);
	__u64 longest = 0, end;

	must(write_file(OWN_RATE, "5000"));
	must(pmu_program(pmu, fd, (struct pmu_request){
		EVENT_TIME, 1, LEVEL_USER | LEVEL_KERNEL }));
	pin(0, 0);
	load_and_start(fd, 1);
	end = clock_ns(CLOCK_MONOTONIC) + 2000 * MSEC;
	for (int i = 0; clock_ns(CLOCK_MONOTONIC) < end; i++) {
		int period = 50 + i / 4 % 17 * 50;	/* about the way out of an interrupt */
		__u64 took = -clock_ns(CLOCK_MONOTONIC);

		must(write_pmd(fd, .num = FIRST, .value = -period, .short_reset = -period));
		took += clock_ns(CLOCK_MONOTONIC);
		if (took > longest)
			longest = took;
		if (i % 3 == 0)
			usleep(200);
	}
	TH_LOG("the longest call took %llu ms", longest / MSEC);
	EXPECT_LT(longest, 400 * MSEC);
}

/* A slow machine's kernel lowers its rate this far, and then stops an event at each interrupt. */
PMU_FIXTURE_RESTORING(least_perf_rate, is_model("hardware"), restore_rates());

/* A shorter period would run out before the handler returns, and need no interrupt. */
TEST_F(least_perf_rate, our_throttle_still_holds)
{
	must(write_file(PERF_RATE, "1"));
	must(write_file(OWN_RATE, "1000"));
	STORM(.period = 5000, .sets = 1, .ring = true);
	for (int cpu = 0; outcomes && cpu < CPUS; cpu++)
		EXPECT_GT(outcomes[cpu].status.skipped, outcomes[cpu].status.overflows / 2);
}

TEST_F(least_perf_rate, no_sample_is_skipped)
{
	must(write_file(PERF_RATE, "1"));
	STORM(.period = CALM_PERIOD, .sets = 1, .ring = true);
	for (int cpu = 0; outcomes && cpu < CPUS; cpu++)
		EXPECT_IS(outcomes[cpu].status.skipped, 0);
}

TEST_HARNESS_MAIN

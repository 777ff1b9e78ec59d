// SPDX-License-Identifier: GPL-2.0
/* What an overflow and a restart do to the registers */
#include "test.h"

PMU_FIXTURE(overflow, true);

TEST_F(overflow, masks_every_counter)
{
	int fd = counting();

	sample_every(fd, 5, .flags = PERFMON_PMD_NOTIFY);
	load_and_start(fd, SELF);
	work(4);
	EXPECT_IS(pm_status(fd).state, PERFMON_STATE_LOADED);
	EXPECT_WORK(pm_value(fd, FIRST) - period(5), 4);
	work(10);
	EXPECT_IS(pm_status(fd).state, PERFMON_STATE_MASKED);
	EXPECT_IS(pm_status(fd).overflows, 1);
	EXPECT_WORK(pm_value(fd, FIRST), 0);
	EXPECT_WORK(pm_value(fd, SECOND), 5);
}

TEST_F(overflow, long_reset_at_restart)
{
	int fd = counting();

	must(write_pmd(fd, .num = FIRST, .flags = PERFMON_PMD_NOTIFY, .value = period(2),
		       .long_reset = period(7), .short_reset = period(3)));
	must(pm_load(fd, SELF, 0));
	measure(fd, 4);
	EXPECT_IS(pm_reading(fd, 0, FIRST).last_reset, period(2));
	EXPECT_OK(pm_restart(fd));
	EXPECT_IS(pm_value(fd, FIRST), period(7));
	EXPECT_IS(pm_reading(fd, 0, FIRST).last_reset, period(7));
	measure(fd, 20);
	EXPECT_IS(pm_status(fd).overflows, 2);
	EXPECT_WORK(pm_value(fd, SECOND), 2 + 7);
}

TEST_F(overflow, short_reset_loses_no_event)
{
	int fd = counting();
	__u64 overflows, rest;

	must(write_pmd(fd, .num = FIRST, .value = period(3), .short_reset = period(3),
		       .long_reset = period(50)));
	must(pm_load(fd, SELF, 0));
	measure(fd, 100);
	overflows = pm_status(fd).overflows;
	rest = pm_value(fd, FIRST) - period(3);
	EXPECT_OVERFLOWS(overflows, 100, 3);
	EXPECT_NEAR(overflows * events(3) + rest, pm_value(fd, SECOND), is_exact() ? 0 : 0.001);
	EXPECT_IS(pm_reading(fd, 0, FIRST).last_reset, period(3));
	EXPECT_FALSE(pm_poll(fd, 0));
}

TEST_F(overflow, reset_to_zero_is_literal)
{
	int fd = counting();

	must(write_pmd(fd, .num = FIRST, .value = period(2)));
	must(pm_load(fd, SELF, 0));
	measure(fd, 12);
	EXPECT_IS(pm_status(fd).overflows, 1);
	EXPECT_WORK(pm_value(fd, FIRST) + events(2), 12);
}

TEST_F(overflow, reset_pmds_use_their_own_values)
{
	int fd = context();

	must(program(fd, 0, 3));
	must(write_pmd(fd, .num = SECOND, .short_reset = events(100), .long_reset = events(200),
		       .reset_pmds = REG(THIRD)));
	must(write_pmd(fd, .num = THIRD, .short_reset = events(300), .long_reset = events(400)));
	sample_every(fd, 4, .reset_pmds = REG(SECOND));
	must(pm_load(fd, SELF, 0));
	measure(fd, 6);
	EXPECT_WORK(pm_value(fd, SECOND) - events(100) + events(4), 6);

	sample_every(fd, 4, .reset_pmds = REG(SECOND), .flags = PERFMON_PMD_NOTIFY);
	measure(fd, 6);
	must(pm_restart(fd));
	EXPECT_IS(pm_value(fd, SECOND), events(200));
	EXPECT_IS(pm_reading(fd, 0, SECOND).last_reset, events(200));
	/* SECOND's own reset_pmds are for its own overflows. */
	EXPECT_WORK(pm_value(fd, THIRD), 10);
}

TEST_F(overflow, keep_flags_write_half_a_pmd)
{
	int fd = counting();

	sample_every(fd, 3);
	must(write_pmd(fd, .num = FIRST, .value = 99, .long_reset = 99,
		       .flags = PERFMON_PMD_KEEP_VALUES | PERFMON_PMD_NOTIFY));
	EXPECT_IS(pm_value(fd, FIRST), period(3));
	must(write_pmd(fd, .num = FIRST, .value = period(2), .long_reset = period(6),
		       .flags = PERFMON_PMD_KEEP_ACTIONS));
	must(pm_load(fd, SELF, 0));
	measure(fd, 5);
	EXPECT_WORK(pm_value(fd, SECOND), 2);
	EXPECT_OK(pm_restart(fd));
	EXPECT_IS(pm_value(fd, FIRST), period(6));
}

#define DRAWS		40
#define RANDOM_MASK	0xd

/* By how much each of a series of restarts lengthened the period */
static void draw(struct __test_metadata *_metadata, __u32 flags, __u32 seed, __u64 extra[DRAWS])
{
	int fd = counting();
	__u64 expected = 0;

	sample_every(fd, 2, .flags = PERFMON_PMD_NOTIFY | flags, .random_mask = RANDOM_MASK,
		     .random_seed = seed);
	EXPECT_IS(pm_value(fd, FIRST), period(2));
	must(pm_load(fd, SELF, 0));
	for (int i = 0; i < DRAWS; i++) {
		expected -= pm_value(fd, FIRST);
		measure(fd, is_exact() ? 3 + RANDOM_MASK : 3);
		must(pm_restart(fd));
		extra[i] = period(2) - pm_reading(fd, 0, FIRST).last_reset;
		EXPECT_IS(pm_value(fd, FIRST), period(2) - extra[i]);
		EXPECT_IS(extra[i] & ~RANDOM_MASK, 0);
	}
	EXPECT_NEAR(pm_value(fd, SECOND), expected, is_exact() ? 0 : 0.001);
	close(fd);
}

TEST_F(overflow, random_periods)
{
	__u64 first[DRAWS], second[DRAWS], any = 0, all = -1;

	draw(_metadata, PERFMON_PMD_RANDOM, 12345, first);
	for (int i = 0; i < DRAWS; i++) {
		any |= first[i];
		all &= first[i];
	}
	EXPECT_IS(any, RANDOM_MASK);
	EXPECT_IS(all, 0);

	draw(_metadata, PERFMON_PMD_RANDOM, 12345, second);
	EXPECT_EQ(0, memcmp(first, second, sizeof(first)));
	draw(_metadata, PERFMON_PMD_RANDOM, 0, first);
	draw(_metadata, PERFMON_PMD_RANDOM, 0, second);
	EXPECT_NE(0, memcmp(first, second, sizeof(first)));
}

TEST_F(overflow, random_mask_needs_its_flag)
{
	__u64 extra[DRAWS];

	draw(_metadata, 0, 12345, extra);
	for (int i = 0; i < DRAWS; i++)
		EXPECT_IS(extra[i], 0);
}

TEST_F(overflow, run_shorter_than_a_period_still_counts)
{
	int fd = counting(.format = PERFMON_FORMAT_RING, .buffer_size = 4096);
	struct perfmon_reading reading;

	sample_every(fd, 1000);
	must(pm_load(fd, SELF, 0));
	measure(fd, 10);
	reading = pm_reading(fd, 0, FIRST);
	EXPECT_IS(pm_status(fd).samples, 0);
	EXPECT_WORK(reading.value - reading.last_reset, 10);
}

/* A period of one nanosecond is far more interrupts than the module allows. */
TEST_F(overflow, storm_is_throttled_and_accounted)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 8192);
	struct perfmon_status status;

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_TIME, 2 }));
	must(write_pmd(fd, .num = FIRST, .value = -1, .short_reset = -1));
	load_and_start(fd, SELF);
	burn(10 * MSEC);
	must(pm_stop(fd));
	status = pm_status(fd);
	EXPECT_LT(status.active_ns, 500 * MSEC);
	/* The simulator freezes at the overflow, and is slow to interrupt. */
	if (!is_model("montecito")) {
		EXPECT_GT(status.throttles, 0);
		EXPECT_GT(status.skipped, 0);
	}
	EXPECT_IS(status.samples + status.lost, status.overflows);
	EXPECT_NEAR(status.overflows + pm_value(fd, FIRST) + 1, pm_value(fd, SECOND), 0.05);
}

/* Hardware events of the perf engine start one after another. */
PMU_FIXTURE(in_step, !is_model("hardware"));

TEST_F(in_step, two_at_once)
{
	int fd = counting();

	sample_every(fd, 3, .flags = PERFMON_PMD_NOTIFY);
	must(write_pmd(fd, .num = SECOND, .flags = PERFMON_PMD_NOTIFY, .value = period(3),
		       .long_reset = period(9)));
	must(pm_load(fd, SELF, 0));
	measure(fd, 5);
	EXPECT_IS(pm_message(fd).pmds, REG(FIRST) | REG(SECOND));
	EXPECT_FALSE(pm_poll(fd, 0));
	must(pm_restart(fd));
	EXPECT_IS(pm_value(fd, FIRST), period(3));
	EXPECT_IS(pm_value(fd, SECOND), period(9));
}

PMU_FIXTURE(address, pmu_has(pmu, EVENT_ADDRESSES));

static volatile int handled;
static __u64 address_seen;

static void read_address(int signal, siginfo_t *info, void *context)
{
	address_seen = pm_value(info->si_fd, pmu->address_pmd);
	handled++;
}

static void check_address(struct __test_metadata *_metadata, int fd, int overflows)
{
	unsigned long expected;

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_ADDRESSES, 1 }));
	sample_every(fd, 3, .flags = PERFMON_PMD_NOTIFY, .smpl_pmds = REG(pmu->address_pmd));
	on_signal(SIGIO, read_address);
	pm_signal_me(fd, SIGIO);
	load_and_start(fd, SELF);
	expected = fresh_page(3 * overflows - 1);
	work(3 * overflows + 5);
	ASSERT_TRUE(eventually(handled));
	EXPECT_IS(address_seen, expected);
	EXPECT_IS(pm_value(fd, pmu->address_pmd), expected);
}

TEST_F(address, kept_until_restart)
{
	check_address(_metadata, context(.dialect = PERFMON_DIALECT_V20), 1);
}

TEST_F(address, kept_until_restart_with_a_buffer)
{
	int fd = context(.dialect = PERFMON_DIALECT_V20, .format = PERFMON_FORMAT_V20,
			 .buffer_size = 2000);

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_ADDRESSES, 1 }));
	sample_every(fd, 3, .smpl_pmds = REG(pmu->address_pmd));
	check_address(_metadata, fd, pm_status(fd).capacity);
}

TEST_HARNESS_MAIN

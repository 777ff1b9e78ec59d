// SPDX-License-Identifier: GPL-2.0
/* Event sets */
#include "test.h"

#define ON_TIME		PERFMON_SET_SWITCH_TIME
#define ON_OVERFLOW	PERFMON_SET_SWITCH_OVERFLOW
#define NR_SETS		3

PMU_FIXTURE(sets, true);

static const __u16 ids[NR_SETS] = { 0, 7, 65535 };

/* They are made in falling order, to show that the ids decide the order of turns. */
static int with_sets(int fd, __u16 flags, __u64 timeout_ns)
{
	for (int i = NR_SETS - 1; i >= 0; i--) {
		must(pm_create_set(fd, ids[i], flags, timeout_ns));
		must(program(fd, ids[i], 2));
	}
	return fd;
}

static __u64 value_in(int fd, __u16 set)
{
	return pm_reading(fd, set, SECOND).value;
}

static void switch_after(int fd, __u16 set, int overflows, int units, __u32 flags)
{
	sample_every(fd, units, .set = set, .switch_count = overflows, .flags = flags);
}

TEST_F(sets, each_has_its_own_registers)
{
	int fd = with_sets(context(), 0, 0);
	struct perfmon_load load = { .target = SELF, .set = ids[1] };

	must(pm_call(fd, PERFMON_IOC_LOAD, &load, 1));
	measure(fd, 5);
	EXPECT_OK(pm_start_set(fd, ids[2]));
	work(3);
	EXPECT_OK(pm_start_set(fd, ids[1]));
	work(4);
	must(pm_stop(fd));

	EXPECT_IS(pm_status(fd).active_set, ids[1]);
	EXPECT_IS(pm_status(fd).nr_sets, NR_SETS);
	EXPECT_WORK(value_in(fd, ids[1]), 9);
	EXPECT_WORK(value_in(fd, ids[2]), 3);
	EXPECT_IS(pm_set_info(fd, ids[1]).runs, 2);
	EXPECT_IS(pm_set_info(fd, ids[2]).runs, 1);
}

TEST_F(sets, one_that_never_ran_says_so)
{
	int fd = with_sets(context(), 0, 0);

	must(pm_load(fd, SELF, 0));
	measure(fd, 5);
	EXPECT_IS(pm_reading(fd, ids[0], FIRST).flags, 0);
	EXPECT_IS(pm_reading(fd, ids[1], FIRST).flags, PERFMON_READ_NEVER_RAN);
	EXPECT_IS(pm_set_info(fd, ids[1]).runs, 0);
	EXPECT_IS(pm_set_info(fd, ids[1]).active_ns, 0);
}

TEST_F(sets, create_again_resets_all_but_the_pmds)
{
	int fd = with_sets(context(), 0, 0);
	struct perfmon_set_info info;

	must(write_pmd(fd, .num = SECOND));
	load_and_start(fd, SELF);
	work(5);
	must(pm_unload(fd));
	EXPECT_IS(pm_set_info(fd, 0).runs, 1);

	EXPECT_OK(pm_create_set(fd, 0, ON_TIME, 100000 * MSEC));
	info = pm_set_info(fd, 0);
	EXPECT_IS(info.flags, ON_TIME);
	EXPECT_IS(info.runs, 0);
	EXPECT_IS(info.active_ns, 0);
	load_and_start(fd, SELF);
	work(5);
	EXPECT_WORK(value_in(fd, 0), 5);
	EXPECT_TRUE(pm_reading(fd, 0, SECOND).flags & PERFMON_READ_NO_EVENT);
}

TEST_F(sets, delete)
{
	int fd = with_sets(context(), 0, 0);
	struct perfmon_load load = { .target = SELF, .set = ids[1] };

	must(pm_call(fd, PERFMON_IOC_LOAD, &load, 1));
	must(pm_unload(fd));
	EXPECT_OK(pm_delete_set(fd, ids[1]));
	EXPECT_IS(pm_status(fd).nr_sets, NR_SETS - 1);
	EXPECT_IS(pm_status(fd).active_set, 0);
	EXPECT_REFUSED(pm_delete_set(fd, ids[1]), NO_SET);
	EXPECT_REFUSED(program(fd, ids[1], 1), NO_SET);
	load_and_start(fd, SELF);
	EXPECT_REFUSED(pm_start_set(fd, ids[1]), NO_SET);
	work(5);
	EXPECT_WORK(value_in(fd, 0), 5);
}

TEST_F(sets, zero_cannot_be_deleted)
{
	struct perfmon_set_desc sets[] = { { .set = ids[1] }, { .set = 0 } };
	int fd = with_sets(context(), 0, 0);

	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_DELETE_SETS, sets, 2), SET_ZERO);
	EXPECT_BLAMED(SET, 1, 0);
	EXPECT_IS(pm_status(fd).nr_sets, NR_SETS);
}

TEST_F(sets, no_info_above_the_highest)
{
	struct perfmon_set_info info[] = { { .set = 0 }, { .set = 40000 } };

	EXPECT_REFUSED(pm_call(context(), PERFMON_IOC_SET_INFO, info, 2), NO_SET);
	EXPECT_BLAMED(SET, 1, 40000);
}

TEST_F(sets, bad_vector_creates_none)
{
	struct perfmon_set_desc sets[] = { { .set = 0 }, { .set = 4 }, { .set = 4 } };
	int fd = counting();

	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_CREATE_SETS, sets, 3), SET_TWICE);
	EXPECT_BLAMED(SET, 2, 4);
	sets[2] = (struct perfmon_set_desc){ .set = 5, .flags = ON_TIME };
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_CREATE_SETS, sets, 3), NO_TIMEOUT);
	EXPECT_BLAMED(TIMEOUT, 2, 0);
	EXPECT_IS(pm_status(fd).nr_sets, 1);
	EXPECT_IS(pm_reading(fd, 0, FIRST).flags & PERFMON_READ_NO_EVENT, 0);
}

TEST_F(sets, are_limited)
{
	int fd = context();
	__u32 limit = pm_features(fd).max_sets;
	struct perfmon_set_desc *sets = calloc(limit, sizeof(*sets));

	for (__u32 i = 0; i < limit; i++)
		sets[i].set = i + 1;
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_CREATE_SETS, sets, limit), TOO_MANY_SETS);
	EXPECT_IS(pm_error.value, limit);
	EXPECT_IS(pm_status(fd).nr_sets, 1);
	EXPECT_OK(pm_call(fd, PERFMON_IOC_CREATE_SETS, sets, limit - 1));
	EXPECT_IS(pm_status(fd).nr_sets, limit);
	free(sets);
}

/* Turns last 4, 8 and 12 units. */
static int start_turns(int fd, int target)
{
	with_sets(fd, ON_OVERFLOW, 0);
	for (int i = 0; i < NR_SETS; i++)
		switch_after(fd, ids[i], i + 1, 4, 0);
	load_and_start(fd, target);
	return fd;
}

/* After 57 units: seven turns, and 5 units of the eighth */
static void check_turns(struct __test_metadata *_metadata, int fd)
{
	must(pm_stop(fd));

	EXPECT_IS(pm_status(fd).active_set, ids[1]);
	EXPECT_IS(pm_reading(fd, ids[1], FIRST).switch_left, 1);
	EXPECT_WORK(value_in(fd, ids[0]), 12);
	EXPECT_WORK(value_in(fd, ids[2]), 24);
	EXPECT_WORK(value_in(fd, ids[1]) + events(12 + 24), 57);
	for (int i = 0; i < NR_SETS; i++)
		EXPECT_IS(pm_set_info(fd, ids[i]).runs, i < 2 ? 3 : 2);
}

TEST_F(sets, switch_on_overflow)
{
	int fd = start_turns(context(), SELF);

	work(57);
	check_turns(_metadata, fd);
}

TEST_F(sets, switch_on_overflow_in_another_thread)
{
	struct worker other = worker_spawn();
	int fd = start_turns(context(), other.pid);

	pin(other.pid, 1);
	worker_call(other, work, 57);
	check_turns(_metadata, fd);
}

TEST_F(sets, switch_on_overflow_system_wide)
{
	int fd = start_turns(context(.flags = PERFMON_CTX_SYSTEM_WIDE), 0);

	/* The perf engine leaves a CPU's switch to a kernel worker. */
	for (int turn = 0; turn < 7; turn++) {
		work(4 * (turn % NR_SETS + 1));
		ASSERT_TRUE(eventually(pm_status(fd).active_set == ids[(turn + 1) % NR_SETS]));
	}
	work(5);
	check_turns(_metadata, fd);
}

TEST_F(sets, switch_waits_for_the_restart)
{
	int fd = with_sets(context(), ON_OVERFLOW, 0);

	switch_after(fd, ids[0], 1, 2, 0);
	switch_after(fd, ids[1], 1, 3, PERFMON_PMD_NOTIFY);
	load_and_start(fd, SELF);
	work(10);
	EXPECT_IS(pm_message(fd).set, ids[1]);
	EXPECT_IS(pm_status(fd).active_set, ids[1]);
	must(pm_restart(fd));
	EXPECT_IS(pm_status(fd).active_set, ids[2]);
	work(6);
	EXPECT_WORK(value_in(fd, ids[1]), 3);
	EXPECT_WORK(value_in(fd, ids[2]), 6);
	EXPECT_WORK(pm_reading(fd, ids[1], FIRST).value - period(3), 0);
}

TEST_F(sets, samples_name_their_set)
{
	int fd = with_sets(context(.format = PERFMON_FORMAT_RING, .buffer_size = 4096),
			   ON_OVERFLOW, 0);
	const struct perfmon_ring_header *ring = pm_map(fd);
	__u64 position = 0;

	for (int i = 0; i < NR_SETS; i++)
		switch_after(fd, ids[i], 2, 2, 0);
	must(pm_load(fd, SELF, 0));
	measure(fd, 25);
	for (int i = 0; i < 12; i++) {
		const struct perfmon_ring_sample *sample = pm_ring_next(ring, &position);

		ASSERT_NE(NULL, sample);
		EXPECT_IS(sample->set, ids[i / 2 % NR_SETS]);
	}
}

TEST_F(sets, thread_timeout_is_cpu_time)
{
	int fd = with_sets(context(), ON_TIME, 100 * MSEC);

	load_and_start(fd, SELF);
	usleep(250000);
	must(pm_stop(fd));
	burn(120 * MSEC);
	EXPECT_IS(pm_status(fd).active_set, ids[0]);
	EXPECT_LT(pm_set_info(fd, ids[0]).active_ns, 100 * MSEC);

	/* What is left of the timeout is kept over each sleep. */
	must(pm_start(fd));
	for (int i = 0; i < 15; i++) {
		burn(10 * MSEC);
		usleep(10000);
	}
	must(pm_stop(fd));
	EXPECT_IS(pm_set_info(fd, ids[1]).runs, 1);
	EXPECT_GE(pm_set_info(fd, ids[0]).active_ns, 100 * MSEC);
}

TEST_F(sets, timeout_stands_still_while_masked)
{
	int fd = with_sets(context(), ON_TIME, 100 * MSEC);
	struct perfmon_set_info before, after;

	sample_every(fd, 1, .flags = PERFMON_PMD_NOTIFY);
	load_and_start(fd, SELF);
	work(2);
	before = pm_set_info(fd, 0);
	burn(120 * MSEC);
	after = pm_set_info(fd, 0);
	EXPECT_IS(pm_status(fd).active_set, 0);
	EXPECT_IS(after.active_ns, before.active_ns);
	EXPECT_IS(after.timeout_left_ns, 100 * MSEC - before.active_ns);
}

TEST_F(sets, cpu_timeout_runs_while_idle)
{
	int fd = with_sets(context(.flags = PERFMON_CTX_SYSTEM_WIDE), ON_TIME, 5 * MSEC);

	load_and_start(fd, 1);
	EXPECT_TRUE(eventually(pm_set_info(fd, ids[2]).runs >= 3));
	EXPECT_GE(pm_set_info(fd, ids[0]).active_ns, 3 * 5 * MSEC);
}

TEST_F(sets, shortest_timeout_is_lengthened)
{
	int fd = with_sets(context(), ON_TIME, 1);
	__u64 runs = 0;

	load_and_start(fd, SELF);
	burn(20 * MSEC);
	must(pm_stop(fd));
	for (int i = 0; i < NR_SETS; i++)
		runs += pm_set_info(fd, ids[i]).runs;
	EXPECT_RANGE(runs, 2, pm_status(fd).active_ns / 100000 + 1);
	EXPECT_GT(pm_status(fd).throttles, 0);
}

static void check_scaling(struct __test_metadata *_metadata, __u32 flags)
{
	int whole = counting(.flags = flags), fd = context(.flags = flags);
	long units = is_exact() ? 10000 : 100;
	__u64 total, sum = 0;

	if (!time_is_exact())
		SKIP(return, "a load is steady only if instructions drive the clock");
	outwait_chores();
	must(pm_load(whole, SELF, 0));
	measure(whole, units);
	must(pm_unload(whole));

	with_sets(fd, ON_TIME, pm_status(whole).active_ns / 17);
	must(pm_load(fd, SELF, 0));
	measure(fd, units);
	total = pm_status(fd).active_ns;
	for (int i = 0; i < NR_SETS; i++) {
		struct perfmon_set_info info = pm_set_info(fd, ids[i]);

		EXPECT_RANGE(info.runs, 5, 7);
		EXPECT_NEAR((double)value_in(fd, ids[i]) * total / info.active_ns,
			    pm_value(whole, SECOND), 0.02);
		sum += info.active_ns;
	}
	EXPECT_IS(sum, total);
}

TEST_F(sets, scaled_counts_within_2_percent)
{
	check_scaling(_metadata, 0);
}

TEST_F(sets, scaled_counts_within_2_percent_system_wide)
{
	check_scaling(_metadata, PERFMON_CTX_SYSTEM_WIDE);
}

PMU_FIXTURE(turns, is_model("generic"));

/*
 * On the perf engine a switch waits for process context. The periods sweep the
 * moment of the overflow across that wait.
 */
TEST_F(turns, overflow_just_before_a_switch_keeps_its_values)
{
	const __u64 turn_ns = 2 * MSEC;

	for (__u64 period_ns = turn_ns; period_ns < turn_ns + 40000; period_ns += 500) {
		int fd = context();

		for (int set = 0; set < 2; set++) {
			must(pm_create_set(fd, set, ON_TIME, turn_ns));
			must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_TIME, 1, .set = set }));
		}
		must(write_pmd(fd, .num = FIRST, .value = -period_ns, .long_reset = -period_ns,
			       .flags = PERFMON_PMD_NOTIFY));
		load_and_start(fd, SELF);
		do
			spin(turn_ns + turn_ns / 4);
		while (!pm_poll(fd, 0));

		EXPECT_IS(pm_status(fd).active_set, 0);
		EXPECT_GE((__s64)pm_value(fd, FIRST), 0);
		close(fd);
	}
}

TEST_HARNESS_MAIN

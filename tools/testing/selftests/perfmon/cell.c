// SPDX-License-Identifier: GPL-2.0
/* Cell, on its simulator. CPU 0 and CPU 1 are the two hardware threads of one chip. */
#include "test.h"

enum { EVENT = 8, GROUP_CONTROL = 16, STATUS = 20, PM_CONTROL, START_STOP = 23 };

#define USER_LEVEL	(2 << 18)
#define ALL_LEVELS	(3 << 18)
#define HALVES		(0xf << 21)
#define INSTRUCTIONS	2111
#define ERAT_MISS_TH1	2218
#define MFC_TLB_MISS	5400
#define LOOP		4000000
#define PARAMETERS	"/sys/module/perfmon/parameters/"

PMU_FIXTURE_RESTORING(cell, is_model("cell") && *read_file(PARAMETERS "sim_two_chips") == 'N',
		      must(write_file(PARAMETERS "sim_firmware_fails", "0")));

static int give_signal(int fd, __u16 num, __u64 signal)
{
	return pm_write_pmc(fd, 0, num, signal ? CELL_CONTROL((__u32)signal) : CELL_CYCLES) ?:
	       pm_write_pmc(fd, 0, EVENT + num, signal);
}

static int with_signal(__u64 signal, __u32 flags)
{
	int fd = context(.flags = flags);

	must(give_signal(fd, 0, signal));
	return fd;
}

TEST_F(cell, interrupt_mask_is_the_drivers)
{
	int fd = with_signal(0, 0);

	must(pm_write_pmc(fd, 0, STATUS, 0));
	must(write_pmd(fd, .num = 0, .value = -LOOP / 2, .flags = PERFMON_PMD_NOTIFY));
	load_and_start(fd, SELF);
	spin(LOOP);
	/* Found by any other means, the overflow would be far behind. */
	EXPECT_TRUE(pm_poll(fd, 0));
	EXPECT_RANGE(pm_value(fd, 0), 0, 100);
}

TEST_F(cell, counts_past_32_bits)
{
	int fd = with_signal(0, 0);

	load_and_start(fd, SELF);
	spin(4400000000);
	EXPECT_NEAR(pm_value(fd, 0), 4400000000, 0.002);
}

TEST_F(cell, eight_halves_count_past_16_bits)
{
	int fd = context();

	must(pm_write_pmc(fd, 0, PM_CONTROL, USER_LEVEL | HALVES));
	for (__u16 num = 0; num < 8; num++) {
		must(give_signal(fd, num, num % 3 ? 0 : INSTRUCTIONS));
		must(write_pmd(fd, .num = num, .value = (__u64)num << 40));
	}
	load_and_start(fd, SELF);
	spin(LOOP);
	must(pm_stop(fd));
	for (__u16 num = 0; num < 8; num++) {
		EXPECT_NEAR(pm_value(fd, num) - ((__u64)num << 40), LOOP, 0.05);
		EXPECT_IS(pm_reading(fd, 0, num).flags, 0);
	}
}

TEST_F(cell, time_on_the_other_hardware_thread_is_reported)
{
	int fd = with_signal(CELL_ERAT_MISS, 0);

	must(give_signal(fd, 1, ERAT_MISS_TH1));
	must(give_signal(fd, 2, CELL_ERAT_MISS | PERFMON_CELL_OWN_THREAD));
	load_and_start(fd, SELF);
	touch_pages(3);
	burn(10 * MSEC);
	pin(0, 1);
	touch_pages(5);
	burn(30 * MSEC);
	must(pm_stop(fd));

	EXPECT_IS(pm_value(fd, 0), 3);
	EXPECT_IS(pm_value(fd, 1), 5);
	EXPECT_IS(pm_value(fd, 2), 8);
	EXPECT_IS(pm_status(fd).stalled_pmds, REG(0) | REG(1));
	EXPECT_NEAR(pm_stall_info(fd, 0, 0).stalled_ns, 30 * MSEC, 0.2);
	EXPECT_NEAR(pm_stall_info(fd, 0, 1).stalled_ns, 10 * MSEC, 0.2);
}

static long touch(long pages)
{
	touch_pages(pages);
	return 0;
}

TEST_F(cell, only_a_cpus_context_sees_the_other_hardware_thread)
{
	struct worker other = worker_spawn();

	pin(other.pid, 1);
	for (int wide = 0; wide <= 1; wide++) {
		int fd = with_signal(ERAT_MISS_TH1, wide ? PERFMON_CTX_SYSTEM_WIDE : 0);

		must(give_signal(fd, 1, 0));
		load_and_start(fd, SELF);
		worker_begin(other, touch, 7);
		while (!worker_is_done(other))
			;
		worker_result(other);
		EXPECT_IS(pm_value(fd, 0), wide ? 7 : 0);
		close(fd);
	}
}

TEST_F(cell, two_cpus_take_turns_and_say_so)
{
	int fds[2];

	for (int cpu = 0; cpu < 2; cpu++) {
		fds[cpu] = with_signal(0, PERFMON_CTX_SYSTEM_WIDE);
		load_and_start(fds[cpu], cpu);
	}
	usleep(400000);
	for (int cpu = 0; cpu < 2; cpu++) {
		struct perfmon_stall_info times = pm_stall_info(fds[cpu], 0, 0);

		EXPECT_IS(pm_reading(fds[cpu], 0, 0).flags, PERFMON_READ_STALLED);
		EXPECT_NEAR(times.stalled_ns, times.active_ns / 2, 0.3);
	}
}

TEST_F(cell, signals_beyond_the_thread_need_the_right_to_a_cpu)
{
	int roots = with_signal(MFC_TLB_MISS, 0);

	become(UID_MEMBER, 0);
	EXPECT_OK(give_signal(context(), 0, INSTRUCTIONS));
	EXPECT_REFUSED(give_signal(context(), 0, MFC_TLB_MISS), CPU_ACCESS);
	EXPECT_REFUSED(pm_load(roots, SELF, 0), CPU_ACCESS);
	EXPECT_REFUSED(pm_write_pmc(context(), 0, PM_CONTROL, ALL_LEVELS), KERNEL_ACCESS);
}

/* Each of the first four would count what is not the event's, such as the other thread's signal. */
TEST_F(cell, registers_must_agree)
{
	static const struct { __u16 num; __u64 value; __u16 blamed; } writes[] = {
		{ 0, CELL_CONTROL(ERAT_MISS_TH1), 0 },
		{ EVENT, 0, 0 },
		{ GROUP_CONTROL, 1 << 30, GROUP_CONTROL },
		{ EVENT + 1, 2102, EVENT + 1 },
		{ 4, CELL_CYCLES, PM_CONTROL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(writes); i++) {
		int fd = with_signal(CELL_ERAT_MISS, 0);

		must(give_signal(fd, 1, CELL_ERAT_MISS));
		must(pm_write_pmc(fd, 0, writes[i].num, writes[i].value));
		EXPECT_REFUSED(pm_load(fd, SELF, 0), PMC_CONFLICT);
		EXPECT_IS(pm_error.value, writes[i].blamed);
	}
	EXPECT_REFUSED(pm_load(with_signal(9900, 0), SELF, 0), NO_EVENT);
}

/* The PlayStation's kernel would crash on these groups, or shift by a negative count. */
TEST_F(cell, only_real_signals_reach_the_firmware)
{
	static const __u32 signals[] = { 1, 1900, 9000, 10000, 30000, 70000, 700000, 0xffffffff, 4264, 4399 };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		int fd = with_signal(MFC_TLB_MISS, 0);

		must(pm_write_pmc(fd, 0, EVENT, signals[i]));
		EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);
	}
}

TEST_F(cell, tracing_is_refused_in_every_dialect)
{
	int fd = context(.dialect = PERFMON_DIALECT_V28);

	EXPECT_REFUSED(pm_write_pmc(fd, 0, PM_CONTROL, USER_LEVEL | 1 << 28), PMC_BITS);
	EXPECT_REFUSED(pm_write_pmc(fd, 0, PM_CONTROL, USER_LEVEL | 1 << 15), PMC_BITS);
	EXPECT_REFUSED(pm_write_pmc(fd, 0, START_STOP, 1 << 25), PMC_BITS);
}

TEST_F(cell, refusal_of_the_firmware_is_no_silent_zero)
{
	int fd = with_signal(CELL_ERAT_MISS, 0);

	must(write_file(PARAMETERS "sim_firmware_fails", "1"));
	load_and_start(fd, SELF);
	work(3);
	EXPECT_IS(pm_reading(fd, 0, 0).flags, PERFMON_READ_STALLED);
}

PMU_FIXTURE(ps3, is_model("cell") && *read_file(PARAMETERS "sim_ps3") == 'Y');

TEST_F(ps3, samples_by_a_timer)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 65536);

	must(give_signal(fd, 0, 0));
	must(write_pmd(fd, .num = 0, .value = -MSEC, .short_reset = -MSEC));
	load_and_start(fd, SELF);
	spin(100 * MSEC + MSEC / 2);
	EXPECT_IS(pm_status(fd).samples, 100);
}

TEST_F(ps3, refuses_halves_and_the_hypervisors_level)
{
	int fd = with_signal(0, 0);

	must(pm_write_pmc(fd, 0, PM_CONTROL, USER_LEVEL | HALVES));
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_INTERRUPT);
	must(pm_write_pmc(fd, 0, PM_CONTROL, ALL_LEVELS));
	EXPECT_REFUSED(pm_load(fd, SELF, 0), PMC_BITS);
}

TEST_HARNESS_MAIN

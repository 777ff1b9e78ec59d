// SPDX-License-Identifier: GPL-2.0
/* The PSR bits that gate the monitors, and who may change them */
#include "../../sim/montecito/user.h"
#include "itanium.h"

PMU_FIXTURE(psr, is_model("montecito"));

#define user_start()	montecito_execute(MONTECITO_SUM_PSR_UP, 0)
#define user_stop()	montecito_execute(MONTECITO_RUM_PSR_UP, 0)

static long user_read(long num)
{
	return montecito_execute(MONTECITO_MOV_FROM_PMD, num);
}

/* Only @units of this work are between the two instructions. */
static long measure_by_hand(long units)
{
	touch_pages(3);
	user_start();
	touch_pages(units);
	user_stop();
	touch_pages(5);
	return 0;
}

static bool is_stopped(int fd)
{
	return pm_status(fd).why & PERFMON_WHY_STOPPED;
}

TEST_F(psr, old_programs_start_and_stop_themselves)
{
	for (int dialect = PERFMON_DIALECT_V20; dialect <= PERFMON_DIALECT_V28; dialect++) {
		int fd = counting(.dialect = dialect);

		must(write_pmd(fd, .num = FIRST));
		must(pm_load(fd, SELF, 0));
		measure_by_hand(20);
		measure_by_hand(10);
		EXPECT_IS(pm_value(fd, FIRST), 30);
		EXPECT_IS(user_read(FIRST), 30);
		close(fd);
	}
}

TEST_F(psr, commands_and_instructions_share_the_bit)
{
	int fd = counting(.flags = PERFMON_CTX_USER_CONTROL);

	must(pm_load(fd, SELF, 0));
	EXPECT_TRUE(is_stopped(fd));
	user_start();
	EXPECT_FALSE(is_stopped(fd));
	work(7);
	must(pm_stop(fd));
	work(100);
	must(pm_start(fd));
	work(4);
	user_stop();
	work(100);
	EXPECT_TRUE(is_stopped(fd));
	EXPECT_IS(pm_value(fd, FIRST), 11);
}

TEST_F(psr, the_bit_follows_the_thread)
{
	int fd = counting(.flags = PERFMON_CTX_USER_CONTROL);

	must(pm_load(fd, SELF, 0));
	for (int round = 1; round <= 20; round++) {
		user_start();
		pin(0, round % 2);
		work(2);
		user_stop();
		usleep(1000);
		work(3);
	}
	EXPECT_IS(pm_value(fd, FIRST), 40);
}

TEST_F(psr, stop_while_masked_is_kept)
{
	int fd = counting(.flags = PERFMON_CTX_USER_CONTROL);

	sample_every(fd, 5, .flags = PERFMON_PMD_NOTIFY);
	must(pm_load(fd, SELF, 0));
	measure_by_hand(10);
	EXPECT_IS(pm_status(fd).state, PERFMON_STATE_MASKED);
	must(pm_restart(fd));
	work(3);
	EXPECT_IS(pm_value(fd, SECOND), 5);
}

TEST_F(psr, a_monitored_thread_has_no_say)
{
	struct worker worker = worker_spawn();
	int fd = counting(.dialect = PERFMON_DIALECT_V20);

	must(pm_load(fd, worker.pid, 0));
	worker_call(worker, measure_by_hand, 10);
	EXPECT_IS(pm_value(fd, FIRST), 0);
	must(pm_start(fd));
	worker_call(worker, measure_by_hand, 10);
	EXPECT_IS(pm_value(fd, FIRST), 3 + 10 + 5);
	EXPECT_IS(worker_call(worker, user_read, FIRST), 0);
	worker_exit(worker);
}

TEST_F(psr, unless_it_is_given_control)
{
	struct worker worker = worker_spawn();
	int fd = counting(.flags = PERFMON_CTX_USER_CONTROL);

	must(pm_load(fd, worker.pid, 0));
	worker_call(worker, measure_by_hand, 10);
	EXPECT_IS(pm_value(fd, FIRST), 10);

	/* and only until the context is unloaded */
	must(pm_unload(fd));
	fd = counting();
	load_and_start(fd, worker.pid);
	worker_call(worker, measure_by_hand, 10);
	EXPECT_IS(pm_value(fd, FIRST), 3 + 10 + 5);
	worker_exit(worker);
}

static long exec_and_measure(long arg)
{
	return execl("/proc/self/exe", "measure-by-hand", NULL);
}

TEST_F(psr, control_survives_exec)
{
	struct worker worker = worker_spawn();
	int fd = counting(.flags = PERFMON_CTX_USER_CONTROL);

	must(pm_load(fd, worker.pid, 0));
	worker_begin(worker, exec_and_measure, 0);
	EXPECT_IS(reap(worker.pid), 0);
	EXPECT_IS(pm_value(fd, FIRST), 10);
}

TEST_F(psr, no_reading_of_what_another_left)
{
	struct worker worker = worker_spawn();
	int fd = context(.flags = PERFMON_CTX_USER_CONTROL), others = counting();

	set_pmc(others, 40, USER);
	load_and_start(others, worker.pid);
	must(pm_load(fd, SELF, 0));
	worker_call(worker, work, 10);
	for (int num = 0; num < PERFMON_MAX_REGS; num++)
		EXPECT_IS(user_read(num), 0);
	worker_exit(worker);
}

TEST_F(psr, pm_is_cleared_for_a_thread)
{
	int fd = context();

	set_pmc(fd, 4, DATA_EAR_EVENTS | PM | USER);
	set_pmc(fd, 40, PM | USER);
	must(pm_load(fd, SELF, 0));
	measure(fd, 10);
	EXPECT_IS(pm_value(fd, 4), 10);
}

static long fault_in_kernel(long pages)
{
	volatile char *start = data_pages(pages);

	for (long i = 0; i < pages; i++)
		must(getresuid((uid_t *)&start[i * PAGE], (uid_t *)&start[4], (uid_t *)&start[8]));
	return 0;
}

/* The worker has slept since before the load, and its system calls need dcr.pp. */
TEST_F(psr, system_wide_reaches_other_threads_at_both_levels)
{
	struct worker worker = worker_spawn();
	int fd = context(.flags = PERFMON_CTX_SYSTEM_WIDE);

	pin(worker.pid, 1);
	worker_call(worker, work, 1);
	set_pmc(fd, 4, L2DTLB_MISSES | USER);
	set_pmc(fd, 5, L2DTLB_MISSES | KERNEL);
	load_and_start(fd, 1);
	worker_call(worker, work, 100);
	worker_call(worker, fault_in_kernel, 32);
	EXPECT_IS(pm_value(fd, 4), 100);
	EXPECT_IS(pm_value(fd, 5), 32);
	worker_exit(worker);
}

TEST_F(psr, counters_carry_past_47_bits)
{
	const __u64 start = (3ULL << 47) - 5;
	int fd = counting();

	must(write_pmd(fd, .num = FIRST, .value = start, .flags = PERFMON_PMD_NOTIFY));
	must(pm_load(fd, SELF, 0));
	measure(fd, 20);
	EXPECT_IS(pm_value(fd, FIRST), start + 20);
	EXPECT_IS(pm_value(fd, SECOND), 20);
	EXPECT_IS(pm_status(fd).overflows, 0);
}

TEST_F(psr, all_twelve_counters)
{
	int fd = context();

	for (int num = 4; num <= 15; num++) {
		set_pmc(fd, num, L2DTLB_MISSES | USER);
		must(write_pmd(fd, .num = num, .value = -num, .short_reset = 1000));
	}
	must(pm_load(fd, SELF, 0));
	measure(fd, 20);
	for (int num = 4; num <= 15; num++)
		EXPECT_IS(pm_value(fd, num), 1000 + 20 - num);
}

TEST_F(psr, proc_file)
{
	const char *start = "perfmon version           : 2.0\n"
			    "model                     : Montecito\n";
	__u64 interrupts = proc_number("CPU0  overflow intrs");
	int fd = counting(), system = counting(.flags = PERFMON_CTX_SYSTEM_WIDE);

	EXPECT_IS(strncmp(read_file("/proc/perfmon"), start, strlen(start)), 0);
	EXPECT_NE(strstr(read_file("/proc/perfmon"),
			 ": 4d-72-be-c0-06-64-41-43-82-b4-d3-fd-27-24-3c-97 default_format\n"), NULL);
	EXPECT_IS(proc_number("ovfl_mask"), (1ULL << 47) - 1);

	sample_every(fd, 2);
	must(pm_load(fd, SELF, 0));
	measure(fd, 20);
	EXPECT_IS(proc_number("CPU0  overflow intrs"), interrupts + 10);
	EXPECT_IS(proc_number("proc_sessions"), 1);
	EXPECT_IS(proc_number("sys_sessions"), 0);
	must(pm_unload(fd));
	must(pm_load(system, 1, 0));
	EXPECT_IS(proc_number("proc_sessions"), 0);
	EXPECT_IS(proc_number("sys_sessions"), 1);
}

TEST_F(psr, all_but_the_user_level_needs_privilege)
{
	const __u64 external = 0x10, both_threads = 1 << 26;
	const __u16 monitors[] = { 4, 15, 37, 39, 40, 42 };
	int fd;

	become(UID_MEMBER, 0);
	fd = context();
	for (unsigned int i = 0; i < ARRAY_SIZE(monitors); i++) {
		EXPECT_OK(pm_write_pmc(fd, 0, monitors[i], USER));
		for (int level = 0; level < 3; level++)
			EXPECT_REFUSED(pm_write_pmc(fd, 0, monitors[i], 1 << level), KERNEL_ACCESS);
	}
	EXPECT_REFUSED(pm_write_pmc(fd, 0, 4, CYCLES | USER | external), KERNEL_ACCESS);
	EXPECT_REFUSED(pm_write_pmc(fd, 0, 4, CYCLES | USER | both_threads), KERNEL_ACCESS);
	EXPECT_OK(pm_write_pmc(fd, 0, 33, 0x7));
}

int main(int argc, char **argv)
{
	if (strcmp(argv[0], "measure-by-hand"))
		return test_harness_run(argc, argv);
	settle();
	return measure_by_hand(10);
}

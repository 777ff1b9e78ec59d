// SPDX-License-Identifier: GPL-2.0
/* A loop of known length counts exactly, on a PMU that heeds the privilege levels. */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "test.h"

#define ROUNDS		1000000
/* From the return of START to the call of STOP, that included */
#define INSTRUCTIONS	(3 * ROUNDS + 3)
#define PERIOD		100003

static void run_known_loop(int fd)
{
#ifdef __x86_64__
	struct perfmon_call call = {};
	long result = SYS_ioctl, command = PERFMON_IOC_START, rounds = ROUNDS;

	asm volatile("syscall\n"
		     "1: nop; dec %[rounds]; jnz 1b\n"
		     "mov %[ioctl], %%eax; mov %[stop], %%esi; syscall"
		     : "+a" (result), "+S" (command), [rounds] "+r" (rounds)
		     : "D" (fd), "d" (&call), [ioctl] "i" (SYS_ioctl), [stop] "i" (PERFMON_IOC_STOP)
		     : "rcx", "r11", "cc", "memory");
	must(result);
#endif
}

static void count_event(int fd, int counter, enum perf_hw_id event)
{
	__u64 select = x86_select(event == PERF_COUNT_HW_CPU_CYCLES ? EVENT_TIME : EVENT_INSTRUCTIONS, LEVEL_USER);

	if (is_direct()) {
		/* Intel's branches are 0xc4, and AMD's 0xc2. */
		if (event == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
			select |= (x86_select(EVENT_TIME, 0) & 0xff) == 0x3c ? 0x4 : 0x2;
		must(pm_write_pmc(fd, 0, counter, select));
		return;
	}
	must(pm_write_pmc(fd, 0, PERFMON_GENERIC_CONFIG(counter), event));
	must(pm_write_pmc(fd, 0, PERFMON_GENERIC_CONTROL(counter),
			  PERFMON_GENERIC_HARDWARE | PERFMON_GENERIC_USER));
}

PMU_FIXTURE(exact, is_x86_hardware());

TEST_F(exact, counts_on_each_cpu)
{
	int fd = context();

	count_event(fd, FIRST, PERF_COUNT_HW_INSTRUCTIONS);
	count_event(fd, SECOND, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	count_event(fd, THIRD, PERF_COUNT_HW_CPU_CYCLES);
	must(pm_load(fd, SELF, 0));
	for (int run = 1; run <= 4; run++) {
		pin(0, run % 2);
		run_known_loop(fd);
		EXPECT_IS(pm_value(fd, FIRST), run * INSTRUCTIONS);
		EXPECT_IS(pm_value(fd, SECOND), run * ROUNDS);
		EXPECT_IS(pm_value(fd, THIRD), run * INSTRUCTIONS);
	}
}

TEST_F(exact, counts_beside_a_busy_neighbour)
{
	struct worker neighbour = hog_spawn(0);
	int fd = context();

	count_event(fd, FIRST, PERF_COUNT_HW_INSTRUCTIONS);
	must(pm_load(fd, SELF, 0));
	for (int run = 0; run < 20; run++)
		run_known_loop(fd);
	worker_kill(neighbour);
	EXPECT_IS(pm_value(fd, FIRST), 20 * INSTRUCTIONS);
}

TEST_F(exact, sampling_loses_no_instruction)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 1 << 16);

	count_event(fd, FIRST, PERF_COUNT_HW_INSTRUCTIONS);
	count_event(fd, SECOND, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	must(write_pmd(fd, .num = FIRST, .value = -PERIOD, .short_reset = -PERIOD));
	must(pm_load(fd, SELF, 0));
	run_known_loop(fd);
	EXPECT_IS(pm_status(fd).overflows, INSTRUCTIONS / PERIOD);
	EXPECT_IS(pm_value(fd, FIRST) + PERIOD, INSTRUCTIONS % PERIOD);
	EXPECT_IS(pm_value(fd, SECOND), ROUNDS);
}

TEST_HARNESS_MAIN

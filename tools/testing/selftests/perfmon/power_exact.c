// SPDX-License-Identifier: GPL-2.0
/* What needs our own emulation of POWER's PMU: the privilege filters, and the chips before POWER8 */
#include <sched.h>
#include <sys/syscall.h>

#include "test.h"

#define MMCR0		0
#define MMCR1		1
#define MMCR2		3
#define USER_ONLY	0x40000001
#define BOTH_LEVELS	0x00000001
#define LOOP		4000000
#define CALLS		1000
#define SIM		"/sys/module/perfmon_sim_power/parameters/"

static void loop_and_calls(int fd)
{
	load_and_start(fd, SELF);
	spin(LOOP);
	for (int call = 0; call < CALLS; call++)
		syscall(SYS_getppid);
	must(pm_unload(fd));
}

#define EXPECT_USER_LEVEL(count)	EXPECT_RANGE(count, LOOP, LOOP + 50 * CALLS)
#define EXPECT_KERNEL_LEVEL(count)	EXPECT_RANGE(count, 100 * CALLS, LOOP - 1)

PMU_FIXTURE(filters, !is_exact() && has_exact_pmu() && !has_x86_pmu());

TEST_F(filters, levels_add_up)
{
	__u64 counts[4];

	for (unsigned int levels = LEVEL_USER; levels <= (LEVEL_USER | LEVEL_KERNEL); levels++) {
		int fd = context();

		must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_INSTRUCTIONS, 1, levels }));
		loop_and_calls(fd);
		counts[levels] = pm_value(fd, FIRST);
	}
	EXPECT_USER_LEVEL(counts[LEVEL_USER]);
	EXPECT_KERNEL_LEVEL(counts[LEVEL_KERNEL]);
	EXPECT_NEAR(counts[LEVEL_USER | LEVEL_KERNEL], counts[LEVEL_USER] + counts[LEVEL_KERNEL], 0.05);
}

PMU_FIXTURE(mmcr2, is_model("power") && has_exact_pmu() && !is_platform("power7"));

TEST_F(mmcr2, gives_each_counter_its_own_levels)
{
	int fd = context();

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_INSTRUCTIONS, 2, LEVEL_USER | LEVEL_KERNEL }));
	/* The first freezes in the kernel, and the second at user level. */
	must(pm_write_pmc(fd, 0, MMCR2, REG(63) | REG(53)));
	loop_and_calls(fd);
	EXPECT_USER_LEVEL(pm_value(fd, FIRST));
	EXPECT_KERNEL_LEVEL(pm_value(fd, SECOND));
}

PMU_FIXTURE(ppc970, is_model("ppc970"));

TEST_F(ppc970, each_of_eight_counters_counts_and_interrupts)
{
	for (__u16 num = 1; num <= 8; num++) {
		int fd = context();

		must(pm_write_pmc(fd, 0, MMCR0, USER_ONLY | 0x09 << 8 | 0x09 << 1));
		must(pm_write_pmc(fd, 0, MMCR1, 0x09 * 0x8421084ULL));
		must(write_pmd(fd, .num = num, .value = -LOOP / 2, .flags = PERFMON_PMD_NOTIFY));
		loop_and_calls(fd);
		EXPECT_IS(pm_message(fd).pmds, REG(num));
		EXPECT_RANGE(pm_value(fd, num % 8 + 1), LOOP / 2, LOOP / 2 + 10);
		close(fd);
	}
}

PMU_FIXTURE(power5p, is_model("generic") && is_platform("power5+"));

static int with_instructions(__u64 mmcr0)
{
	int fd = pm_create(&(struct perfmon_create){});

	must(pm_write_pmc(fd, 0, MMCR0, mmcr0));
	must(pm_write_pmc(fd, 0, MMCR1, 0x12 << 24));
	must(write_pmd(fd, .num = 5));
	return fd;
}

TEST_F(power5p, free_counter_cannot_keep_to_one_level_and_says_so)
{
	int fd = with_instructions(USER_ONLY);

	loop_and_calls(fd);
	EXPECT_USER_LEVEL(pm_value(fd, 1));
	EXPECT_IS(pm_value(fd, 5), 0);
	EXPECT_IS(pm_reading(fd, 0, 5).flags, PERFMON_READ_STALLED);
}

TEST_F(power5p, free_counter_cannot_sample)
{
	int fd = with_instructions(BOTH_LEVELS);

	must(write_pmd(fd, .num = 6, .value = -LOOP, .flags = PERFMON_PMD_NOTIFY));
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_INTERRUPT);
}

TEST_F(power5p, free_counter_leaves_out_other_threads)
{
	struct worker other = worker_spawn();
	int fd = with_instructions(BOTH_LEVELS);

	load_and_start(fd, SELF);
	worker_call(other, (worker_fn *)(void *)spin, 10 * LOOP);
	spin(LOOP);
	EXPECT_RANGE(pm_value(fd, 5), LOOP, 2 * LOOP);
}

/* Nothing else interrupts here, and with the highest priority nothing switches. */
TEST_F(power5p, free_counter_goes_past_32_bits)
{
	int fd = with_instructions(BOTH_LEVELS);

	must(write_file("/proc/sys/kernel/sched_rt_runtime_us", "-1"));
	must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 99 }));
	must(pm_write_pmc(fd, 0, MMCR1, 0));
	load_and_start(fd, SELF);
	spin(4400000000);
	EXPECT_NEAR(pm_value(fd, 5), 4400000000, 0.02);
}

PMU_FIXTURE(power7, is_model("power") && is_platform("power7") && !access(SIM, F_OK));

/* The PMU is frozen behind the driver's back, so that the counter stays where it is put. */
static __u32 flags_after_stepping_back(__u64 events)
{
	int fd = context();

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_INSTRUCTIONS, 1, LEVEL_KERNEL }));
	must(write_pmd(fd, .num = FIRST, .value = LOOP));
	load_and_start(fd, SELF);
	must(write_file(SIM "mmcr0", "0x80000000"));
	must(write_file(SIM "pmc1", "%llu", (unsigned long long)(pm_value(fd, FIRST) - events)));
	require(pm_value(fd, FIRST) >= LOOP);
	must(pm_unload(fd));
	return pm_reading(fd, 0, FIRST).flags;
}

TEST_F(power7, rollback_is_neither_an_overflow_nor_a_loss)
{
	EXPECT_IS(flags_after_stepping_back(255), 0);
	EXPECT_IS(flags_after_stepping_back(256), PERFMON_READ_STALLED);
}

TEST_HARNESS_MAIN

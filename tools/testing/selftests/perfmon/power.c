// SPDX-License-Identifier: GPL-2.0
/* POWER on the direct engine */
#include "lib/perf.h"
#include "test.h"

#define INSTRUCTIONS	5
#define CYCLES		6
#define MMCR0		0
#define MMCR1		1
#define MMCRA		2
#define MMCR0_FC56	0x10
#define MMCR0_C56RUN	0x100
#define MMCR0_PMCCEXT	0x200
#define MMCRA_RANDOM	0x1
#define SDAR_MODE(mode)	((__u64)(mode) << 42)
#define BUSY_LINE	"PMC hardware busy"
#define SIM		"/sys/module/perfmon_sim_power/parameters/"

PMU_FIXTURE(power, is_model("power"));

static bool is_power10(void)
{
	return strstr(read_file(PERFMON_SYSFS "models"), "power10");
}

static int compare(const void *a, const void *b)
{
	return (*(const __u64 *)a > *(const __u64 *)b) - (*(const __u64 *)a < *(const __u64 *)b);
}

/* The median, since QEMU counts a stray interrupt too, and as cycles the other CPU's */
static void check_loop(struct __test_metadata *_metadata, __u64 instructions, int runs)
{
	const __u16 nums[] = { FIRST, INSTRUCTIONS, CYCLES };
	__u64 counts[ARRAY_SIZE(nums)][runs];
	int fd = counting();

	if (!time_is_exact() || tick_share() > 0.004)
		SKIP(return, "QEMU counts the kernel too, and this one's ticks take over 0.4%%");
	must(pm_load(fd, SELF, 0));
	for (int run = 0; run < runs; run++) {
		for (size_t i = 0; i < ARRAY_SIZE(nums); i++)
			must(write_pmd(fd, .num = nums[i]));
		must(pm_start(fd));
		spin(instructions);
		must(pm_stop(fd));
		for (size_t i = 0; i < ARRAY_SIZE(nums); i++)
			counts[i][run] = pm_value(fd, nums[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(nums); i++) {
		qsort(counts[i], runs, sizeof(__u64), compare);
		EXPECT_NEAR(counts[i][runs / 2], instructions, 0.005);
		TH_LOG("PMD%d: %+.3f%%", nums[i], 100.0 * counts[i][runs / 2] / instructions - 100);
	}
}

TEST_F(power, four_million_instructions)
{
	check_loop(_metadata, 4000000, 21);
}

TEST_F(power, past_32_bits)
{
	check_loop(_metadata, 4400000000, 1);
}

TEST_F(power, fixed_counters_overflow_and_freeze)
{
	struct perfmon_reg_info info = { .num = MMCR0 };

	for (int num = INSTRUCTIONS; num <= CYCLES; num++) {
		int fd = context();

		must(write_pmd(fd, .num = num, .value = period(2), .flags = PERFMON_PMD_NOTIFY));
		load_and_start(fd, SELF);
		work(3);
		ASSERT_TRUE(pm_poll(fd, 0));
		EXPECT_IS(pm_message(fd).pmds, REG(num));

		must(pm_call(fd, PERFMON_IOC_REG_INFO, &info, 1));
		must(pm_write_pmc(fd, 0, MMCR0, info.initial | MMCR0_FC56));
		must(pm_restart(fd));
		work(1);
		EXPECT_IS(pm_value(fd, num), 0);
		EXPECT_IS(pm_reading(fd, 0, num).flags, PERFMON_READ_NO_EVENT);
		close(fd);
	}
}

TEST_F(power, mmcr0_is_allow_listed)
{
	/* FCS, FCP, FC56 and FCH; then FC, PMXE, FCECE, PMC1CE and PMCjCE, which are forced */
	__u64 allowed = 0x60000011, forced = 0x8600c000 | (is_power10() ? MMCR0_PMCCEXT : 0);
	int fd = context();

	for (int bit = 0; bit < 64; bit++) {
		if ((allowed | forced) & REG(bit)) {
			EXPECT_OK(pm_write_pmc(fd, 0, MMCR0, REG(bit)));
			continue;
		}
		EXPECT_REFUSED(pm_write_pmc(fd, 0, MMCR0, REG(bit)), PMC_BITS);
		EXPECT_BLAMED(VALUE, 0, REG(bit));
	}
	for (int num = 1; num <= (is_platform("power7") ? 2 : 3); num++)
		EXPECT_REFUSED(pm_write_pmc(fd, 0, num, -1), PMC_BITS);
}

TEST_F(power, hypervisor_level_is_privileged)
{
	become(UID_MEMBER, 0);
	EXPECT_OK(pm_write_pmc(context(), 0, MMCR0, 0x40000001));
	EXPECT_REFUSED(pm_write_pmc(context(), 0, MMCR0, 0x40000000), KERNEL_ACCESS);
	EXPECT_REFUSED(pm_write_pmc(context(.dialect = PERFMON_DIALECT_V28), 0, MMCR0, 1),
		       KERNEL_ACCESS);
}

static int perf_instructions(void)
{
	return perf_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1);
}

TEST_F(power, takes_turns_with_perf)
{
	int fd = counting();

	for (int round = 1; round <= 2; round++) {
		int perf = perf_instructions();

		must(perf);
		EXPECT_REFUSED(pm_load(fd, SELF, 0), PMU_BUSY);
		work(5);
		EXPECT_WORK(perf_count(perf), 5);
		close(perf);

		load_and_start(fd, SELF);
		/* Twice: a refusal must leave perf_event's books in order. */
		EXPECT_IS(perf_instructions(), -EBUSY);
		EXPECT_IS(perf_instructions(), -EBUSY);
		work(7);
		must(pm_unload(fd));
		EXPECT_WORK(pm_value(fd, FIRST), 7 * round);
	}
}

static int open_log(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);

	must(lseek(log, 0, SEEK_END));
	return log;
}

static unsigned int busy_lines(int log)
{
	unsigned int lines = 0;
	char record[1024];
	ssize_t length;

	while ((length = read(log, record, sizeof(record))) > 0)
		lines += !!memmem(record, length, BUSY_LINE, strlen(BUSY_LINE));
	return lines;
}

TEST_F(power, refusing_perf_cannot_flood_the_log)
{
	int log = open_log();

	load_and_start(counting(), SELF);
	EXPECT_IS(perf_instructions(), -EBUSY);
	EXPECT_IS(perf_open(PERF_TYPE_RAW, 0x1001e, -1), -EBUSY);
	EXPECT_IS(perf_open(PERF_TYPE_HW_CACHE, 0, -1), -EBUSY);
	EXPECT_IS(busy_lines(log), 0);
}

TEST_F(power, being_refused_cannot_flood_the_log)
{
	int log = open_log(), perf = perf_instructions(), fd = counting();
	__u64 start = clock_ns(CLOCK_MONOTONIC), seconds;

	for (int try = 0; try < 100; try++)
		EXPECT_REFUSED(pm_load(fd, SELF, 0), PMU_BUSY);
	seconds = (clock_ns(CLOCK_MONOTONIC) - start) / (1000 * MSEC);
	EXPECT_RANGE(busy_lines(log), 1, 10 * (seconds + 2));

	close(perf);
	usleep(1100000);
	EXPECT_OK(pm_load(fd, SELF, 0));
}

TEST_F(power, targets_exit_gives_the_pmu_back)
{
	struct worker other = worker_spawn();

	load_and_start(counting(), other.pid);
	worker_exit(other);
	EXPECT_TRUE(eventually(perf_instructions() >= 0));
}

TEST_F(power, perf_engine_is_told_why_not)
{
	struct perfmon_create create = { .model = "generic" };
	int generic = pm_create(&create);

	must(pm_write_pmc(generic, 0, PERFMON_GENERIC_CONTROL(0),
			  PERFMON_GENERIC_HARDWARE | PERFMON_GENERIC_USER));
	load_and_start(counting(), worker_spawn().pid);
	EXPECT_REFUSED(pm_load(generic, SELF, 0), PMU_BUSY);
}

PMU_FIXTURE_RESTORING(registers, is_model("power") && !access(SIM, F_OK) && !is_platform("power7"),
		      must(write_file(SIM "deep_idle", "0")));

/* Any thread can read these two, and they may hold the kernel's addresses or another's. */
TEST_F(registers, sampled_addresses_are_not_left_behind)
{
	int fd = counting();

	load_and_start(fd, SELF);
	must(write_file(SIM "siar", "0xc000000000001000"));
	must(write_file(SIM "sdar", "0xc000000000002000"));
	must(pm_stop(fd));
	EXPECT_IS(read_number(SIM "siar"), 0);
	EXPECT_IS(read_number(SIM "sdar"), 0);
}

static __u64 mmcra_in_hardware(__u64 written)
{
	int fd = counting();
	__u64 value;

	must(pm_write_pmc(fd, 0, MMCRA, written));
	load_and_start(fd, SELF);
	value = read_number(SIM "mmcra") & (SDAR_MODE(3) | MMCRA_RANDOM);
	close(fd);
	return value;
}

TEST_F(registers, sdar_mode_suits_the_kind_of_sampling)
{
	if (strstr(read_file(PERFMON_SYSFS "models"), "power8")) {
		EXPECT_IS(mmcra_in_hardware(0), 0);
		return;
	}
	EXPECT_IS(mmcra_in_hardware(0), SDAR_MODE(2));
	for (int mode = 1; mode <= 3; mode++) {
		EXPECT_IS(mmcra_in_hardware(SDAR_MODE(mode)), SDAR_MODE(mode));
		EXPECT_IS(mmcra_in_hardware(SDAR_MODE(mode) | MMCRA_RANDOM), MMCRA_RANDOM);
	}
}

TEST_F(registers, fixed_counters_ignore_the_run_latch)
{
	int fd = counting();

	must(write_pmd(fd, .num = CYCLES));
	load_and_start(fd, SELF);
	EXPECT_IS(read_number(SIM "mmcr0") & MMCR0_C56RUN, MMCR0_C56RUN);
}

TEST_F(registers, lost_counter_is_flagged_and_does_not_overflow)
{
	const __u16 nums[] = { FIRST, SECOND, INSTRUCTIONS, CYCLES };

	for (size_t i = 0; i < ARRAY_SIZE(nums); i++) {
		int fd = counting();
		char path[sizeof(SIM) + 16];
		__u64 before;

		sprintf(path, SIM "pmc%d", nums[i]);
		must(write_pmd(fd, .num = nums[i], .value = period(100), .flags = PERFMON_PMD_NOTIFY));
		load_and_start(fd, SELF);
		work(10);
		before = pm_value(fd, nums[i]);
		must(write_file(path, "0"));
		EXPECT_RANGE(pm_value(fd, nums[i]) - before, 0, events(1));
		EXPECT_IS(pm_reading(fd, 0, nums[i]).flags, PERFMON_READ_STALLED);
		EXPECT_IS(pm_status(fd).overflows, 0);

		/* The rest of the period still ends in an interrupt. */
		work(100);
		EXPECT_TRUE(pm_poll(fd, 0));
		close(fd);
	}
}

TEST_F(registers, deep_idle_loses_nothing)
{
	const __u64 unused_unit = 0xfULL << 48, instructions_on_first = 0x02 << 24;
	int fd = context(.flags = PERFMON_CTX_SYSTEM_WIDE);
	__u64 idles = read_number(SIM "deep_idles");

	must(pm_write_pmc(fd, 0, MMCR1, unused_unit | instructions_on_first));
	must(write_pmd(fd, .num = 1));
	must(write_pmd(fd, .num = INSTRUCTIONS, .value = period(1000), .flags = PERFMON_PMD_NOTIFY));
	must(write_file(SIM "deep_idle", "1"));
	load_and_start(fd, 0);
	for (int round = 0; round < 4; round++) {
		work(50);
		usleep(30000);
	}
	EXPECT_IS(read_number(SIM "mmcr1"), unused_unit | instructions_on_first);
	must(pm_stop(fd));

	EXPECT_RANGE(read_number(SIM "deep_idles") - idles, 4, -1);
	EXPECT_RANGE(pm_value(fd, 1), fewest_events(200), events(220));
	EXPECT_RANGE(pm_value(fd, INSTRUCTIONS) - period(1000), fewest_events(200), events(220));
	EXPECT_IS(pm_status(fd).stalled_pmds, 0);
	EXPECT_IS(pm_status(fd).overflows, 0);
}

PMU_FIXTURE(power10, is_model("power") && !access(SIM, F_OK) && is_power10());

TEST_F(power10, user_level_stays_locked_out)
{
	int fd = counting();

	load_and_start(fd, SELF);
	EXPECT_IS(read_number(SIM "mmcr0") & MMCR0_PMCCEXT, MMCR0_PMCCEXT);
	must(pm_unload(fd));
	EXPECT_IS(read_number(SIM "mmcr0") & MMCR0_PMCCEXT, MMCR0_PMCCEXT);
}

TEST_F(power10, perfs_event_filter_does_not_apply)
{
	must(write_file(SIM "mmcr3", "0x100"));
	load_and_start(counting(), SELF);
	EXPECT_IS(read_number(SIM "mmcr3"), 0);
}

PMU_FIXTURE_RESTORING(parameter, is_model("power"), reload_module("load-perfmon"));

TEST_F(parameter, turns_the_direct_engine_off)
{
	struct perfmon_create create = {};

	reload_module("load-perfmon direct=0");
	EXPECT_STREQ("generic perf\n", read_file(PERFMON_SYSFS "models"));
	pmu_name(pmu, &create);
	EXPECT_REFUSED(pm_call(pm_open(), PERFMON_IOC_CREATE, &create, 1), NO_MODEL);
}

TEST_HARNESS_MAIN

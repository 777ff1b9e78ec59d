// SPDX-License-Identifier: GPL-2.0
/*
 * The registers of each member of the family, and the checks on writing them.
 * Nothing here relies on the simulator, so a real processor can run it too.
 */
#include <time.h>

#include "device.h"
#include "kselftest_harness.h"

#define REGS(low, high)	((-1ULL >> (63 - (high))) & (-1ULL << (low)))
#define ALL		(-1ULL)

struct expected_pmc {
	__u16 num;
	__u64 initial, writable, pmds;
};

static int create(enum perfmon_dialect dialect)
{
	return pm_create(&(struct perfmon_create){ .dialect = dialect });
}

static bool is_model(const char *name)
{
	return !strcmp(pm_features(pm_open()).model, name);
}

static bool has_hardware_threads(void)
{
	const char *simulated = "/sys/module/perfmon/parameters/sim_threads_on";

	if (!access(simulated, F_OK))
		return *read_file(simulated) == 'Y';
	return strpbrk(read_file("/sys/devices/system/cpu/cpu0/topology/core_cpus_list"), ",-");
}

static void check_model(struct __test_metadata *_metadata, struct perfmon_features expected,
			const struct expected_pmc *pmc)
{
	int fd = create(PERFMON_DIALECT_NATIVE);
	struct perfmon_features features = pm_features(fd);

	EXPECT_EQ(PERFMON_ENGINE_DIRECT, features.engine);
	EXPECT_EQ(PERFMON_FEATURE_DEBUG_REGS, features.flags);
	EXPECT_EQ(expected.counter_width, features.counter_width);
	EXPECT_EQ(expected.pmcs, features.pmcs);
	EXPECT_EQ(expected.pmds, features.pmds);
	EXPECT_EQ(expected.counters, features.counters);

	for (int num = 0; num < 4; num++)
		EXPECT_EQ(-EINVAL, pm_write_pmc(fd, 0, num, !num));
	for (; pmc->num; pmc++) {
		struct perfmon_reg_info info = { .num = pmc->num, .kind = PERFMON_REG_PMC };

		must(pm_call(fd, PERFMON_IOC_REG_INFO, &info, 1));
		EXPECT_EQ(pmc->initial, info.initial) TH_LOG("%s", info.name);
		EXPECT_EQ(pmc->writable, info.writable) TH_LOG("%s", info.name);
		EXPECT_EQ(pmc->pmds, info.pmds) TH_LOG("%s", info.name);
		EXPECT_EQ(0, pm_write_pmc(fd, 0, pmc->num, pmc->initial));
	}
}

/* Whichever of the three writes comes last is refused. */
static void check_channels(struct __test_metadata *_metadata, const struct perfmon_pmc pmcs[3])
{
	for (int last = 0; last < 3; last++) {
		int fd = create(PERFMON_DIALECT_V20);

		for (int i = 1; i <= 3; i++) {
			const struct perfmon_pmc *pmc = &pmcs[(last + i) % 3];

			EXPECT_EQ(i == 3 ? -EINVAL : 0, pm_write_pmc(fd, 0, pmc->num, pmc->value));
		}
		EXPECT_EQ(PERFMON_E_PMC_CONFLICT, pm_error.reason);
	}
}

#define ITANIUM_D_EAR	(REG(2) | REG(3) | REG(17))

TEST(itanium)
{
	const struct expected_pmc pmcs[] = {
		{ 4, 0, ALL, REG(4) },
		{ 7, 0, ALL, REG(7) },
		{ 8, 0xf00000003ffffff8, ALL, 0 },
		{ 9, 0xf00000003ffffff8, ALL, 0 },
		{ 10, 0, ALL, REGS(0, 1) },
		{ 11, 0x10000000, ALL, ITANIUM_D_EAR },
		{ 12, 0, ALL, REGS(8, 16) },
		{ 13, 0x0003ffff00000001, ALL, 0 },
		{}
	};

	if (!is_model("itanium"))
		SKIP(return, "this is not itanium");
	check_model(_metadata, (struct perfmon_features){
		.counter_width = 32,
		.pmcs = REGS(0, 13), .pmds = REGS(0, 17), .counters = REGS(4, 7),
	}, pmcs);
}

TEST(itanium2)
{
	const struct expected_pmc pmcs[] = {
		{ 4, 0x800000, 0xf7fff7f, REG(4) },
		{ 7, 0, 0xfffff7f, REG(7) },
		{ 8, 0xffffffff3fffffff, 0xffffffff3ffffffb, 0 },
		{ 9, 0xffffffff3ffffffc, 0xffffffff3ffffffb, 0 },
		{ 10, 0, 0xffff, REGS(0, 1) },
		{ 11, 0, 0x30f01cf, ITANIUM_D_EAR },
		{ 12, 0, 0xffff, REGS(8, 16) },
		{ 13, 0x2078fefefefe, 0x1e00018181818, 0 },
		{ 14, 0x0db60db60db60db6, 0x2492, 0 },
		{ 15, 0xfffffff0, 0xf, 0 },
		{}
	};

	if (!is_model("itanium2"))
		SKIP(return, "this is not itanium2");
	check_model(_metadata, (struct perfmon_features){
		.counter_width = 47,
		.pmcs = REGS(0, 15), .pmds = REGS(0, 17), .counters = REGS(4, 7),
	}, pmcs);
	check_channels(_metadata, (struct perfmon_pmc[]){
		{ .num = 13, .value = 0x78fefefefe },
		{ .num = 8, .value = 0xffffffff3ffffffe },
		{ .num = 14, .value = 0xdb4 },
	});
}

TEST(montecito)
{
	const __u64 trace = REGS(38, 39) | REGS(48, 63);
	const struct expected_pmc pmcs[] = {
		{ 4, 0x2000000, 0x7c7fff7f, REG(4) },
		{ 15, 0x2000000, 0x7c7fff7f, REG(15) },
		{ 32, 0x30f01ffffffffff, 0x30f01ffffffffff, 0 },
		{ 33, 0, 0x1ffffffffff, 0 },
		{ 34, 0xf01ffffffffff, 0xf01ffffffffff, 0 },
		{ 35, 0, 0x1ffffffffff, 0 },
		{ 36, 0xfffffff0, 0xf, 0 },
		{ 37, 0, 0x3fff, REGS(34, 35) },
		{ 38, 0xdb6, 0x2492, 0 },
		{ 39, 0, 0xffcf, trace },
		{ 40, 0x2000000, 0xf01cf, REGS(32, 33) | REG(36) },
		{ 41, 0x2078fefefefe, 0x1e00018181818, 0 },
		{ 42, 0, 0x7ff4f, trace },
		{}
	};

	if (!is_model("montecito"))
		SKIP(return, "this is not montecito");
	check_model(_metadata, (struct perfmon_features){
		.counter_width = 47, .pmcs = REGS(0, 15) | REGS(32, 42),
		.pmds = REGS(4, 15) | REGS(32, 36) | trace, .counters = REGS(4, 15),
	}, pmcs);
	check_channels(_metadata, (struct perfmon_pmc[]){
		{ .num = 41, .value = 0x78fefefefe },
		{ .num = 32, .value = 0xf01ffffffffff },
		{ .num = 38, .value = 0xda6 },
	});
}

TEST(hardware_threads)
{
	const __u64 cycles = 0x1208, ip_ear = 0x408;
	int fd = create(PERFMON_DIALECT_NATIVE);

	if (!is_model("montecito"))
		SKIP(return, "this is not montecito");
	if (!has_hardware_threads())
		SKIP(return, "hardware threads are off");
	EXPECT_EQ(0, pm_write_pmc(fd, 0, 9, cycles));
	EXPECT_EQ(-EOPNOTSUPP, pm_write_pmc(fd, 0, 10, cycles));
	EXPECT_EQ(-EOPNOTSUPP, pm_write_pmc(fd, 0, 15, cycles));
	EXPECT_EQ(-EINVAL, pm_write_pmc(fd, 0, 42, ip_ear));

	fd = create(PERFMON_DIALECT_V20);
	EXPECT_EQ(0, pm_write_pmc(fd, 0, 10, cycles));
	EXPECT_EQ(0, pm_write_pmc(fd, 0, 42, ip_ear));
}

/* These two events have the same codes throughout the family. */
TEST(interrupts)
{
	const __u64 cycles = 0x1208, instructions = 0x0808, period = 1000000, rounds = 100;
	const __u32 kinds[] = { 0, PERFMON_CTX_SYSTEM_WIDE };

	for (int kind = 0; kind < 2; kind++) {
		int fd = pm_create(&(struct perfmon_create){ .flags = kinds[kind] });

		must(pm_write_pmc(fd, 0, 4, instructions));
		must(pm_write_pmc(fd, 0, 5, cycles));
		must(pm_write_pmd(fd, (struct perfmon_pmd){
			.num = 5, .flags = PERFMON_PMD_NOTIFY,
			.value = -period, .long_reset = -period,
		}));
		must(pm_load(fd, PERFMON_TARGET_SELF, PERFMON_LOAD_START));
		for (__u64 round = 0; round < rounds; round++) {
			while (!pm_poll(fd, 0))
				for (int i = 0; i < 100000; i++)
					asm volatile("");
			EXPECT_EQ(REG(5), pm_message(fd).pmds);
			EXPECT_LT(pm_value(fd, 5), period);
			must(pm_restart(fd));
		}
		must(pm_stop(fd));
		/* An Itanium retires at most six instructions a cycle. */
		EXPECT_GT(pm_value(fd, 4), rounds * period / 100);
		EXPECT_LT(pm_value(fd, 4), 2 * rounds * period * 6);
		close(fd);
	}
}

static __u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void burn(__u64 ns)
{
	for (__u64 end = now_ns() + ns; now_ns() < end;)
		for (int i = 0; i < 2000; i++)
			asm volatile("");
}

/* A tick is longer than each of them. */
TEST(short_bursts_are_timed)
{
	int fd = create(PERFMON_DIALECT_NATIVE);

	must(pm_write_pmc(fd, 0, 4, 0x1208));
	must(pm_load(fd, PERFMON_TARGET_SELF, 0));
	for (int burst = 0; burst < 8; burst++) {
		__u64 before = pm_status(fd).active_ns;

		must(pm_start(fd));
		burn(1000000);
		must(pm_stop(fd));
		EXPECT_GT(pm_status(fd).active_ns - before, 900000);
		EXPECT_LT(pm_status(fd).active_ns - before, 1500000);
	}
}

/* It would hang. Each interrupt is pending before the last has returned. */
TEST(period_1_leaves_the_cpu_some_time)
{
	int fd = pm_create(&(struct perfmon_create){ .flags = PERFMON_CTX_SYSTEM_WIDE });

	must(pm_write_pmc(fd, 0, 4, 0x1209));
	must(pm_write_pmd(fd, (struct perfmon_pmd){ .num = 4, .value = -1000000, .short_reset = -1 }));
	must(pm_load(fd, PERFMON_TARGET_SELF, PERFMON_LOAD_START));
	burn(300000000);
	must(pm_stop(fd));
	EXPECT_GT(pm_status(fd).throttles, 0);
	EXPECT_GT(pm_status(fd).overflows, 1000);
}

TEST(last_event_before_an_overflow_interrupts)
{
	int fd = create(PERFMON_DIALECT_NATIVE);

	must(pm_write_pmc(fd, 0, 4, 0x1208));
	must(pm_write_pmd(fd, (struct perfmon_pmd){
		.num = 4, .flags = PERFMON_PMD_NOTIFY, .value = -1, .long_reset = -1,
	}));
	must(pm_load(fd, PERFMON_TARGET_SELF, PERFMON_LOAD_START));
	for (int round = 0; round < 10; round++) {
		burn(100000);
		ASSERT_TRUE(pm_poll(fd, 0));
		EXPECT_EQ(REG(4), pm_message(fd).pmds);
		EXPECT_LT(pm_value(fd, 4), 1000);
		must(pm_restart(fd));
	}
}

TEST_HARNESS_MAIN

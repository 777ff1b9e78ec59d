// SPDX-License-Identifier: GPL-2.0
/*
 * What the x86 models hand to perf, as the simulated PMU saw it. The variable
 * HOST_MODEL names the model that must be the default on this guest's CPU.
 */
#include <cpuid.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "../selftests/perfmon/test.h"
#include "lib/device.h"

#define SIM		"/sys/module/perfmon_sim_x86/parameters/"
#define USER		0x10000ULL
#define KERNEL		0x20000ULL
#define ANY_THREAD	0x200000ULL
#define ENABLE		0x400000ULL
#define MODIFIERS	0x5a840000ULL	/* edge, invert and a count mask */
#define FIXED		16
#define WORK		(200 * MSEC)

static const struct model {
	const char *name;
	__u64 pmcs, pmds;
	__u64 cycles, branches;
} models[] = {
	{ "intel-arch", 0x10003, 0x70003, 0x3c, 0xc4 },
	{ "core2", 0x10003, 0x70003, 0x3c, 0xc4 },
	{ "atom", 0x10003, 0x70003, 0x3c, 0xc4 },
	{ "nehalem", 0x9000f, 0x7000f, 0x3c, 0xc4 },
	{ "westmere", 0x8009000f, 0x7000f, 0x3c, 0xc4 },
	{ "amd-k8", 0xf, 0xf, 0x76, 0xc2 },
	{ "amd-10h", 0xf, 0xf, 0x76, 0xc2 },
	{ "amd-15h", 0x3f, 0x3f, 0x76, 0xc2 },
};

#define for_each_model(model) \
	for (const struct model *model = models; model < models + ARRAY_SIZE(models); model++)

static bool is_host(const char *name)
{
	return !strcmp(name, getenv("HOST_MODEL") ?: "");
}

static bool is_native(const char *name)
{
	return is_host(name) && strcmp(name, "intel-arch");
}

static bool host_is_intel(void)
{
	unsigned int vendor;

	__get_cpuid_max(0, &vendor);
	return vendor == signature_INTEL_ebx;
}

static int create(const char *model, __u32 flags)
{
	struct perfmon_create create = { .dialect = PERFMON_DIALECT_V28, .flags = flags };
	int fd;

	strcpy(create.model, model);
	fd = pm_create(&create);
	must(fd);
	return fd;
}

/* Load the context with this value in a PMC. Returns what perf was given, or the refusal. */
static const char *given_by(int fd, __u16 pmc, __u64 value)
{
	int err;

	must(write_file(SIM "events", "0"));
	err = pm_write_pmc(fd, 0, pmc, value) ?: pm_load(fd, SELF, 0);
	close(fd);
	if (!err)
		return read_file(SIM "events");
	return pm_error.reason == PERFMON_E_FOREIGN_EVENT ? "foreign" : strerrorname_np(-err);
}

static const char *given(const char *model, __u16 pmc, __u64 value)
{
	return given_by(create(model, 0), pmc, value);
}

#define EXPECT_GIVEN(text, format, ...) do {					\
	const char *__given = (text);						\
	char __wanted[128];							\
										\
	snprintf(__wanted, sizeof(__wanted), format, ##__VA_ARGS__);		\
	EXPECT_NE(NULL, strstr(__given, __wanted))				\
		TH_LOG("wanted \"%s\" in \"%s\"", __wanted, __given);		\
} while (0)

FIXTURE(x86) {};

FIXTURE_SETUP(x86)
{
	pin(0, 0);
}

FIXTURE_TEARDOWN_PARENT(x86)
{
	must(write_file(SIM "counters", "6"));
	must(write_file(SIM "efficiency_cpus", "0"));
}

TEST_F(x86, the_default_is_what_libpfm_detects)
{
	EXPECT_STREQ(getenv("HOST_MODEL") ?: "", pm_features(pm_open()).model);
}

TEST_F(x86, only_served_registers_are_offered)
{
	for_each_model(model) {
		struct perfmon_features features = pm_features(create(model->name, 0));

		EXPECT_IS(features.pmcs, model->pmcs);
		EXPECT_IS(features.pmds, model->pmds);
		EXPECT_IS(features.engine, PERFMON_ENGINE_PERF);
	}
}

TEST_F(x86, a_raw_code_reaches_only_its_own_cpu)
{
	for_each_model(model) {
		const char *seen = given(model->name, 1, ENABLE | USER | MODIFIERS | 0x0741);

		if (is_native(model->name))
			EXPECT_GIVEN(seen, "type=4 config=0x5a840741 config1=0x0 user=1 kernel=0");
		else
			EXPECT_STREQ("foreign", seen);
	}
}

TEST_F(x86, portable_events_are_translated)
{
	for_each_model(model) {
		__u64 select = ENABLE | KERNEL | model->branches;

		if (!is_native(model->name))
			EXPECT_GIVEN(given(model->name, 0, select),
				     "type=0 config=0x4 config1=0x0 user=0 kernel=1");
		EXPECT_GIVEN(given(model->name, 0, select | USER | MODIFIERS),
			     "type=4 config=0x5a8400%s config1=0x0 user=1 kernel=1",
			     host_is_intel() ? "c4" : "c2");
	}
}

TEST_F(x86, the_seven_architectural_events)
{
	static const __u64 codes[] = {
		[PERF_COUNT_HW_CPU_CYCLES] = 0x003c,
		[PERF_COUNT_HW_INSTRUCTIONS] = 0x00c0,
		[PERF_COUNT_HW_CACHE_REFERENCES] = 0x4f2e,
		[PERF_COUNT_HW_CACHE_MISSES] = 0x412e,
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = 0x00c4,
		[PERF_COUNT_HW_BRANCH_MISSES] = 0x00c5,
		[PERF_COUNT_HW_BUS_CYCLES] = 0x013c,
	};

	for (unsigned int id = 0; id < ARRAY_SIZE(codes); id++)
		EXPECT_GIVEN(given("intel-arch", 0, ENABLE | USER | codes[id]),
			     "type=0 config=0x%x ", id);
	/* AMD has no code for this one to carry the modifiers. */
	EXPECT_GIVEN(given("intel-arch", 0, ENABLE | USER | MODIFIERS | 0x412e), "%s",
		     host_is_intel() ? "config=0x5a84412e" : "foreign");
}

TEST_F(x86, fixed_counters)
{
	EXPECT_GIVEN(given("core2", FIXED, 0x00a), "type=0 config=0x1 config1=0x0 user=1 kernel=0");
	EXPECT_GIVEN(given("core2", FIXED, 0x090), "type=0 config=0x0 config1=0x0 user=0 kernel=1");
	EXPECT_GIVEN(given("core2", FIXED, 0xb00), "type=0 config=0x9 config1=0x0 user=1 kernel=1");
	EXPECT_STREQ("", given("core2", FIXED, 0x888));
}

TEST_F(x86, bits_that_do_not_pass)
{
	EXPECT_STREQ("", given("core2", 0, USER | 0x3c));
	EXPECT_STREQ("EINVAL", given("nehalem", 0, ENABLE | USER | ANY_THREAD | 0x3c));
	EXPECT_STREQ("EINVAL", given("nehalem", FIXED, 0x60));
	EXPECT_STREQ("EINVAL", given("nehalem", 17, 1));
	/* Pin control, which old kernels passed to the hardware */
	EXPECT_GIVEN(given("intel-arch", 0, ENABLE | USER | 0x8003c), "type=0 config=0x0 ");
}

TEST_F(x86, bits_of_one_model)
{
	int fd = create("westmere", 0);

	must(pm_write_pmc(fd, 0, 19, 0x1111));
	must(pm_write_pmc(fd, 0, 31, 0x2222));
	EXPECT_GIVEN(given_by(fd, 0, ENABLE | USER | 0x01bb), "%s",
		     is_host("westmere") ? "config=0x1bb config1=0x2222" : "foreign");
	EXPECT_GIVEN(given("amd-10h", 0, ENABLE | USER | 0x400000076), "%s",
		     is_host("amd-10h") ? "type=4 config=0x400000076" : "foreign");
	EXPECT_GIVEN(given("amd-15h", 5, ENABLE | USER | 0xc0 | 1ULL << 40), "host=0 guest=1");
	EXPECT_GIVEN(given("amd-15h", 5, ENABLE | USER | 0xc0 | 1ULL << 41), "host=1 guest=0");
}

TEST_F(x86, the_kernel_level_needs_privilege)
{
	become(UID_MEMBER, 0);
	for_each_model(model) {
		int fd = create(model->name, 0);

		EXPECT_REFUSED(pm_write_pmc(fd, 0, 0, ENABLE | KERNEL | model->cycles), KERNEL_ACCESS);
		EXPECT_OK(pm_write_pmc(fd, 0, 0, ENABLE | USER | model->cycles));
	}
	EXPECT_REFUSED(pm_write_pmc(create("core2", 0), 0, FIXED, 0x100), KERNEL_ACCESS);
}

/* Cycles on PMD0, and on PMD1 the simulator's one branch in eight cycles */
static int count_two(const struct model *model, __u32 flags)
{
	int fd = create(model->name, flags);

	must(pm_write_pmc(fd, 0, 0, ENABLE | USER | model->cycles));
	must(pm_write_pmc(fd, 0, 1, ENABLE | USER | model->branches));
	return fd;
}

TEST_F(x86, every_model_counts)
{
	for_each_model(model) {
		int fd = count_two(model, 0);

		load_and_start(fd, SELF);
		burn(WORK);
		must(pm_stop(fd));
		EXPECT_NEAR(pm_value(fd, 0), WORK, 0.1);
		EXPECT_NEAR(pm_value(fd, 1), WORK / 8, 0.1);
		EXPECT_IS(pm_reading(fd, 0, 0).flags, 0);
		close(fd);
	}
}

/* As the NMI watchdog does it: a pinned event of the CPU, which comes before any thread's */
static int hold_a_counter(int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .pinned = 1 };
	int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);

	must(fd);
	return fd;
}

TEST_F(x86, the_watchdog_holds_a_counter)
{
	int fd = count_two(models, 0), system_wide = count_two(models, PERFMON_CTX_SYSTEM_WIDE);
	int watchdog = hold_a_counter(0);

	must(write_file(SIM "counters", "2"));
	EXPECT_REFUSED(pm_load(system_wide, 0, PERFMON_LOAD_START), NO_COUNTER);
	EXPECT_REFUSED(pm_load(fd, SELF, PERFMON_LOAD_START), NO_COUNTER);
	close(watchdog);
	load_and_start(fd, SELF);
	burn(WORK);
	EXPECT_NEAR(pm_value(fd, 1), WORK / 8, 0.1);
}

TEST_F(x86, the_watchdog_takes_a_counter_later)
{
	int fd = count_two(models, 0);
	struct perfmon_status status;

	must(write_file(SIM "counters", "2"));
	hold_a_counter(1);
	load_and_start(fd, SELF);
	burn(WORK);
	pin(0, 1);
	burn(2 * WORK);

	status = pm_status(fd);
	ASSERT_EQ(1, __builtin_popcountll(status.stalled_pmds));
	EXPECT_NEAR(status.uncounted_ns, 2 * WORK, 0.2);
	EXPECT_IS(pm_reading(fd, 0, __builtin_ctzll(status.stalled_pmds)).flags,
		  PERFMON_READ_STALLED);
}

TEST_F(x86, time_on_an_efficiency_core_is_reported)
{
	int fd = count_two(models, 0);
	struct perfmon_reading reading;

	must(write_file(SIM "efficiency_cpus", "2"));
	EXPECT_REFUSED(pm_load(count_two(models, PERFMON_CTX_SYSTEM_WIDE), 1, 0), NO_EVENT);

	load_and_start(fd, SELF);
	burn(WORK);
	pin(0, 1);
	burn(2 * WORK);
	pin(0, 0);
	burn(WORK);
	must(pm_stop(fd));

	reading = pm_reading(fd, 0, 0);
	EXPECT_NEAR(reading.value, 2 * WORK, 0.2);
	EXPECT_IS(reading.flags, PERFMON_READ_STALLED);
	EXPECT_NEAR(pm_status(fd).uncounted_ns, 2 * WORK, 0.2);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/*
 * What the x86 models make the kernel's driver write to the emulated PMU. The variable
 * HOST_MODEL names the model that must be the module's default on this guest's CPU.
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "../selftests/perfmon/test.h"
#include "lib/device.h"
#include "x86_cpu.h"

#define USER		0x10000ULL
#define KERNEL		0x20000ULL
#define INTERRUPT	0x100000ULL
#define ANY_THREAD	0x200000ULL
#define ENABLE		0x400000ULL
#define MODIFIERS	0x5a840000ULL	/* edge, invert and a count mask */
#define GUEST_ONLY	(1ULL << 40)
#define HOST_ONLY	(1ULL << 41)
#define FIXED		16
#define WORK		10000000

#define CPUID_READ_MSR	0x40000f00	/* the emulator's; see Documentation/emulated-pmu.md */
#define INTEL_SELECT	0x186
#define INTEL_FIXED	0x38d
#define INTEL_OFFCORE1	0x1a7
#define AMD_SELECT	0xc0010000
#define ZEN_SELECT	0xc0010200
#define WATCHDOG	"/proc/sys/kernel/nmi_watchdog"

/* Results of programmed() that are no register's value */
#define NOTHING		0
#define FOREIGN		(-1000)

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
	return x86_cpu_detect().vendor == X86_INTEL;
}

static bool has_l3_cache(void)
{
	return !access("/sys/devices/system/cpu/cpu0/cache/index3", F_OK);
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

/* 0 if the PMU has no such register */
static __u64 read_msr(unsigned int msr)
{
	unsigned int low, exists, unused, high;

	__cpuid_count(CPUID_READ_MSR, msr, low, exists, unused, high);
	return exists ? (__u64)high << 32 | low : 0;
}

/* The first event selector that is enabled; else the levels of the fixed counters */
static __u64 active_control(void)
{
	for (unsigned int i = 0; i < 8; i++) {
		__u64 select = host_is_intel() ? read_msr(INTEL_SELECT + i) :
			       read_msr(ZEN_SELECT + 2 * i) ?: i < 4 ? read_msr(AMD_SELECT + i) : 0;

		if (select & ENABLE)
			return select & ~(ENABLE | INTERRUPT);
	}
	return read_msr(INTEL_FIXED) & 0x333;
}

/* Start the context with this value in a PMC. Returns active_control(), or the refusal. */
static __s64 programmed_by(int fd, __u16 pmc, __u64 value)
{
	int err = pm_write_pmc(fd, 0, pmc, value) ?: pm_load(fd, SELF, PERFMON_LOAD_START);

	if (err)
		return pm_error.reason == PERFMON_E_FOREIGN_EVENT ? FOREIGN : err;
	return active_control();
}

static __s64 programmed(const char *model, __u16 pmc, __u64 value)
{
	int fd = create(model, 0);
	__s64 result = programmed_by(fd, pmc, value);

	close(fd);
	return result;
}

/* For an event at user level on PMC0; the result leaves the level out too. */
static __s64 selected(const char *model, __u64 code)
{
	__s64 result = programmed(model, 0, ENABLE | USER | code);

	return result > 0 ? result ^ USER : result;
}

FIXTURE(x86) {};

FIXTURE_SETUP(x86)
{
	pin(0, 0);
	must(write_file(WATCHDOG, "0"));
}

FIXTURE_TEARDOWN_PARENT(x86)
{
	must(write_file(WATCHDOG, "1"));
}

TEST_F(x86, the_default_is_what_libpfm_detects)
{
	EXPECT_STREQ(getenv("HOST_MODEL") ?: "", pm_features(pm_open()).model);
}

/* The architectural model has as many as CPUID reported on the CPU that loaded the module. */
static bool is_number_of_general_counters(unsigned int number)
{
	unsigned int eax, ebx, ecx, edx;

	if (!host_is_intel())
		return number == 2;
	for (int cpu = 0; cpu < 2; cpu++) {
		pin(0, cpu);
		__cpuid(0xa, eax, ebx, ecx, edx);
		if (number == (eax >> 8 & 0xff))
			return true;
	}
	return false;
}

TEST_F(x86, only_served_registers_are_offered)
{
	for_each_model(model) {
		struct perfmon_features features = pm_features(create(model->name, 0));
		__u64 general = 0;

		if (!strcmp(model->name, "intel-arch")) {
			unsigned int number = __builtin_ctzll(~features.pmcs);

			EXPECT_TRUE(is_number_of_general_counters(number));
			general = (1ULL << number) - 1;
		}
		EXPECT_IS(features.pmcs, model->pmcs | general);
		EXPECT_IS(features.pmds, model->pmds | general);
		EXPECT_IS(features.engine, PERFMON_ENGINE_PERF);
	}
}

TEST_F(x86, a_raw_code_reaches_only_its_own_cpu)
{
	for_each_model(model)
		EXPECT_IS(selected(model->name, MODIFIERS | 0x0741),
			  is_native(model->name) ? MODIFIERS | 0x0741 : FOREIGN);
}

TEST_F(x86, portable_events_are_translated)
{
	__u64 branches = host_is_intel() ? 0xc4 : 0xc2;

	for_each_model(model) {
		__u64 select = ENABLE | KERNEL | model->branches;

		EXPECT_IS(programmed(model->name, 0, select), KERNEL | branches);
		EXPECT_IS(programmed(model->name, 0, select | USER | MODIFIERS),
			  KERNEL | USER | MODIFIERS | branches);
		/* On both vendors the next code is that of mispredicted branches. */
		EXPECT_IS(selected(model->name, model->branches + 1), branches + 1);
	}
}

/* Core 2 and Atom call these L2_RQSTS, and on AMD perf has no last-level event for them. */
TEST_F(x86, cache_events_keep_their_level)
{
	static const __u64 codes[] = { 0x4f2e, 0x412e, MODIFIERS | 0x412e };

	for (unsigned int i = 0; i < ARRAY_SIZE(codes); i++) {
		__u64 last_level = host_is_intel() ? codes[i] : FOREIGN;

		EXPECT_IS(selected("intel-arch", codes[i]), last_level);
		EXPECT_IS(selected("nehalem", codes[i]), has_l3_cache() ? last_level : FOREIGN);
		EXPECT_IS(selected("core2", codes[i]), FOREIGN);
		EXPECT_IS(selected("atom", codes[i]), FOREIGN);
	}
}

TEST_F(x86, reference_cycles_are_not_bus_cycles)
{
	/* From Alder Lake on the third fixed counter counts this code, and the kernel uses it. */
	if (!access("/sys/bus/event_source/devices/cpu_core", F_OK))
		EXPECT_IS(programmed("intel-arch", 0, ENABLE | USER | 0x013c), 0x200);
	else
		EXPECT_IS(selected("intel-arch", 0x013c), host_is_intel() ? 0x013c : -ENOENT);
	EXPECT_IS(selected("core2", 0x013c), FOREIGN);
}

TEST_F(x86, fixed_counters)
{
	bool intel = host_is_intel();

	EXPECT_IS(programmed("core2", FIXED, 0x00a), intel ? 0x002 : USER | 0xc0);
	EXPECT_IS(programmed("core2", FIXED, 0x090), intel ? 0x010 : KERNEL | 0x76);
	EXPECT_IS(programmed("core2", FIXED, 0xb00), intel ? 0x300 : -ENOENT);
	EXPECT_IS(programmed("core2", FIXED, 0x888), NOTHING);
}

TEST_F(x86, bits_that_do_not_pass)
{
	const __u64 pin_control = 0x80000;

	EXPECT_IS(programmed("core2", 0, USER | 0x3c), NOTHING);
	EXPECT_IS(selected("nehalem", ANY_THREAD | 0x3c), -EINVAL);
	EXPECT_IS(programmed("nehalem", FIXED, 0x60), -EINVAL);
	EXPECT_IS(programmed("nehalem", 17, 1), -EINVAL);
	EXPECT_IS(selected("westmere", pin_control | 0xc4), host_is_intel() ? 0xc4 : 0xc2);
}

TEST_F(x86, bits_of_one_model)
{
	int fd = create("westmere", 0);

	must(pm_write_pmc(fd, 0, 19, 0x1111));
	must(pm_write_pmc(fd, 0, 31, 0x2222));
	EXPECT_IS(programmed_by(fd, 0, ENABLE | USER | 0x01bb),
		  is_host("westmere") ? USER | 0x01bb : FOREIGN);
	if (is_host("westmere"))
		EXPECT_IS(read_msr(INTEL_OFFCORE1), 0x2222);
	close(fd);

	EXPECT_IS(selected("amd-10h", 0x400000076), is_host("amd-10h") ? 0x400000076 : FOREIGN);
	if (host_is_intel())
		return;
	EXPECT_IS(selected("amd-15h", GUEST_ONLY | 0xc2), GUEST_ONLY | 0xc2);
	/* The driver leaves the host-only bit out while no guest can run. */
	EXPECT_IS(selected("amd-15h", HOST_ONLY | 0xc2) & ~HOST_ONLY, 0xc2);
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

/* Cycles on PMD0, and branches on PMD1 */
static int count_two(const struct model *model, __u32 flags)
{
	int fd = create(model->name, flags);

	must(pm_write_pmc(fd, 0, 0, ENABLE | USER | model->cycles));
	must(pm_write_pmc(fd, 0, 1, ENABLE | USER | model->branches));
	return fd;
}

/* Without -icount a cycle is an instruction, and spin() has one branch in each step. */
TEST_F(x86, every_model_counts)
{
	for_each_model(model) {
		int fd = count_two(model, 0);

		load_and_start(fd, SELF);
		spin(WORK);
		must(pm_stop(fd));
		EXPECT_NEAR(pm_value(fd, 0), WORK, 0.001);
		EXPECT_NEAR(pm_value(fd, 1), WORK / SPIN_STEP, 0.01);
		EXPECT_IS(pm_reading(fd, 0, 0).flags, 0);
		close(fd);
	}
}

/* As the NMI watchdog does with one: pinned events of a CPU come before any thread's. */
static void hold_every_counter(int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .pinned = 1 };

	for (int i = 0; i < 12; i++)
		must(syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0));
}

TEST_F(x86, a_load_is_refused_if_no_counter_is_free)
{
	int fd = count_two(models, 0), system_wide = count_two(models, PERFMON_CTX_SYSTEM_WIDE);

	hold_every_counter(0);
	EXPECT_REFUSED(pm_load(system_wide, 0, PERFMON_LOAD_START), NO_COUNTER);
	EXPECT_REFUSED(pm_load(fd, SELF, PERFMON_LOAD_START), NO_COUNTER);
}

TEST_F(x86, a_counter_that_is_taken_later_is_flagged)
{
	int fd = count_two(models, 0);

	hold_every_counter(1);
	load_and_start(fd, SELF);
	spin(WORK);
	pin(0, 1);
	spin(2 * WORK);

	EXPECT_NEAR(pm_value(fd, 0), WORK, 0.001);
	EXPECT_IS(pm_reading(fd, 0, 0).flags, PERFMON_READ_STALLED);
	EXPECT_LT(0, pm_status(fd).uncounted_ns);
}

TEST_HARNESS_MAIN

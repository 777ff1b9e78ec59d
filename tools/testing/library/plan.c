// SPDX-License-Identifier: GPL-2.0
/*
 * What the library writes to POWER's registers. QEMU ignores most of the fields,
 * so the values here are worked out from the kernel's isa207-common.h.
 */
#include <inttypes.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "internal.h"
#undef ARRAY_SIZE
#include "test.h"

enum { MMCR0, MMCR1, MMCR2 };

#define DRIVER	"/sys/bus/event_source/devices/cpu/"

/* What the kernel's driver for a chip publishes in sysfs; NULL or 0 where it has no file */
struct chip {
	const char *combine;
	unsigned int cycles, branches, branch_misses, cache_misses;
};

static const struct chip power8 = { "config:11", 0x1e, 0x10068, 0x400f6, 0x3e054 };
static const struct chip power9 = { "config:10-11", 0x1e, 0x4d05e, 0x400f6, 0x2c04e };
static const struct chip power10_dd1 = { "config:10-11", 0x600f4, 0x4d05e, 0x400f6, 0x3e054 };
static const struct chip power10 = { "config:10-11", 0x600f4, 0x2f04a, 0x3e098, 0x400f0 };
static const struct chip unknown = { NULL, 0x600f4, 0, 0x400f6, 0x400f0 };

static void publish(const char *path, const char *format, ...)
{
	FILE *file = fopen(path, "w");
	va_list args;

	va_start(args, format);
	vfprintf(file, format, args);
	va_end(args);
	fclose(file);
}

/* The library reads these files once, so a process can have only one chip. */
static bool pretend_to_have(const struct chip *chip)
{
	if (unshare(CLONE_NEWNS) || mount(NULL, "/sys", NULL, MS_PRIVATE, NULL) ||
	    mount("none", "/sys/bus/event_source/devices", "tmpfs", 0, NULL) ||
	    mkdir(DRIVER, 0755) || mkdir(DRIVER "events", 0755) || mkdir(DRIVER "format", 0755))
		return false;
	if (chip->combine)
		publish(DRIVER "format/combine", "%s\n", chip->combine);
	if (chip->branches)
		publish(DRIVER "events/branch-instructions", "event=%#x\n", chip->branches);
	publish(DRIVER "events/cpu-cycles", "event=%#x\n", chip->cycles);
	publish(DRIVER "events/branch-misses", "event=%#x\n", chip->branch_misses);
	publish(DRIVER "events/cache-misses", "event=%#x\n", chip->cache_misses);
	return true;
}

/* NULL if the model cannot count them */
static struct perfmon *plan(const char *model, const char *events, bool system_wide)
{
	struct perfmon *pm = perfmon_alloc();

	pm->model = perfmon_power_model(model);
	pm->scope = system_wide ? SCOPE_CPU : SCOPE_THREAD;
	if (!perfmon_parse_events(pm, events)) {
		for (unsigned int i = 0; i < perfmon_nr_events(pm); i++)
			pm->events[i].public.levels = pm->events[i].asked_levels ?: PERFMON_LEVEL_USER;
		if (!perfmon_plan(pm))
			return pm;
	}
	perfmon_close(pm);
	return NULL;
}

/* An MMCR0 of NOT_DIRECT means that the events are left to the perf engine. */
#define NOT_DIRECT	(~0ULL)

static const struct plan_case {
	const struct chip *chip;
	const char *model, *events;
	uint64_t mmcrs[3];
	bool system_wide;
} cases[] = {
	{ &power9, "power9", "cycles,instructions", { 0x40000001, 0 } },
	{ &power9, "power9", "cycles:k", { 0x20000000, 0 } },
	{ &power9, "power9", "r1001e:uk,r40002:uk", { 0x10, 0x1e000002 } },
	{ &power9, "power9", "branches,cache-misses", { 0x40000011, 0x0c0d0000004e005e } },
	{ &power8, "power8", "branches,branch-misses", { 0x40000011, 0x680000f6 } },
	{ &power10_dd1, "power10", "cache-misses", { 0x40000011, 0x00e0000000005400 } },
	{ &power10, "power10", "branches,branch-misses,cache-misses",
	  { 0x40000011, 0x0fe00000004a98f0 } },
	{ &power10, "power10", "cycles,cycles", { 0x40000001, 0x1e000000 } },
	/* Compatibility mode */
	{ &power10, "power9", "branches", { 0x40000011, 0x0f000000004a0000 } },
	{ &power9, "power8", "branches", { 0x40000011, 0x000d00000000005e } },
	{ &power9, "power8", "r2c880", { NOT_DIRECT } },
	{ &unknown, "power9", "cycles,instructions,cache-misses", { 0x40000001, 0xf0 } },
	{ &unknown, "power9", "branches", { NOT_DIRECT } },
	/* The combine bits */
	{ &power8, "power8", "r2c880", { 0x40000011, 0x0c00000400800000 } },
	{ &power8, "power8", "r1c480", { NOT_DIRECT } },
	{ &power9, "power9", "r1c880", { 0x40000011, 0xc000008080000000 } },
	{ &power9, "power9", "r4c480", { 0x40000011, 0x000c000100000080 } },
	/* An event that can go anywhere gives way to one that cannot. */
	{ &power9, "power9", "rc080,r1001e", { 0x40000011, 0x0c0000001e800000 } },
	{ &power9, "power9", "r1001e:u,r2001e:k", { 0x10, 0x1e1e0000, 0x8220000000000000 } },
	{ &power9, "power9", "instructions:uk,cycles:u", { 0, 0, 0x41000 } },
	/* Before POWER10, this code leaves out a CPU's idle time. */
	{ &power9, "power9", "r600f4", { 0x40000001, 0 } },
	{ &power9, "power9", "r600f4", { NOT_DIRECT }, true },
	{ &power10, "power10", "r600f4", { 0x40000001, 0 }, true },
};

static bool holds(const struct plan_case *wanted)
{
	struct perfmon *pm = plan(wanted->model, wanted->events, wanted->system_wide);
	struct perfmon_pmc pmcs[MAX_SET_PMCS] = {};
	bool right;

	if (!pm)
		return wanted->mmcrs[MMCR0] == NOT_DIRECT && errno == ENOTSUP;
	right = pm->nr_sets == 1 && perfmon_plan_pmcs(pm, 0, pmcs) == 3;
	for (int mmcr = MMCR0; mmcr <= MMCR2; mmcr++) {
		if (pmcs[mmcr].value != wanted->mmcrs[mmcr]) {
			fprintf(stderr, "# MMCR%d is %#" PRIx64 "\n", mmcr, (uint64_t)pmcs[mmcr].value);
			right = false;
		}
	}
	perfmon_close(pm);
	return right;
}

TEST(codes_become_registers)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int status = -1;

		if (!fork())
			_exit(!pretend_to_have(cases[i].chip) || !holds(&cases[i]));
		wait(&status);
		EXPECT_EQ(0, status) TH_LOG("case %zu: %s as %s", i, cases[i].events, cases[i].model);
	}
}

TEST(hard_codes_are_left_to_the_perf_engine)
{
	static const char *const events[] = {
		"r401e0",	/* marked */
		"r16080",	/* L2 */
		"r34340401e0",	/* threshold */
		"r5001e",	/* not on counter 5 */
		"r0", "cycles:p", "ref-cycles", "page-faults",
	};

	ASSERT_TRUE(pretend_to_have(&power9));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		EXPECT_EQ(NULL, plan("power9", events[i], false));
		EXPECT_SAYS("needs the perf engine");
	}
}

TEST(rivals_for_a_counter_take_turns)
{
	unsigned int turns[4] = {};
	struct perfmon *pm;

	ASSERT_TRUE(pretend_to_have(&power9));
	pm = plan("power9", "cycles,instructions,branches,branch-misses", false);
	ASSERT_OPEN(pm);
	EXPECT_EQ(2, pm->nr_sets);
	for (unsigned int i = 0; i < pm->nr_slots; i++)
		turns[pm->slots[i].event]++;
	EXPECT_EQ(0, memcmp(turns, (unsigned int[]){ 2, 2, 1, 1 }, sizeof(turns)));
	perfmon_close(pm);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/*
 * What the library writes to POWER's registers. QEMU ignores most of the fields,
 * so the values here are worked out from the kernel's isa207-common.h.
 */
#include "internal.h"
#undef ARRAY_SIZE
#include "test.h"

enum { MMCR0, MMCR1, MMCR2 };

/* NULL if the model cannot count them */
static struct perfmon *plan(const char *model, const char *events)
{
	struct perfmon *pm = perfmon_alloc();

	pm->model = perfmon_power_model(model);
	if (!perfmon_parse_events(pm, events)) {
		for (unsigned int i = 0; i < perfmon_nr_events(pm); i++)
			pm->events[i].public.levels = pm->events[i].asked_levels ?: PERFMON_LEVEL_USER;
		if (!perfmon_plan(pm))
			return pm;
	}
	perfmon_close(pm);
	return NULL;
}

TEST(codes_become_registers)
{
	static const struct {
		const char *model, *events;
		uint64_t mmcrs[3];
	} cases[] = {
		{ "power9", "cycles,instructions", { 0x40000001, 0 } },
		{ "power9", "cycles:k", { 0x20000000, 0 } },
		{ "power9", "r1001e:uk,r40002:uk", { 0x10, 0x1e000002 } },
		{ "power9", "branches,cache-misses", { 0x40000011, 0x0c0d0000004e005e } },
		{ "power8", "branches,branch-misses", { 0x40000011, 0x680000f6 } },
		{ "power10", "cache-misses", { 0x40000011, 0x00e0000000005400 } },
		/* The combine bits */
		{ "power8", "r2c880", { 0x40000011, 0x0c00000400800000 } },
		{ "power9", "r1c880", { 0x40000011, 0xc000008080000000 } },
		{ "power9", "r4c480", { 0x40000011, 0x000c000100000080 } },
		/* An event that can go anywhere gives way to one that cannot. */
		{ "power9", "rc080,r1001e", { 0x40000011, 0x0c0000001e800000 } },
		{ "power9", "r1001e:u,r2001e:k", { 0x10, 0x1e1e0000, 0x8220000000000000 } },
		{ "power9", "instructions:uk,cycles:u", { 0, 0, 0x41000 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct perfmon *pm = plan(cases[i].model, cases[i].events);
		struct perfmon_pmc pmcs[MAX_SET_PMCS] = {};

		ASSERT_OPEN(pm);
		EXPECT_EQ(1, pm->nr_sets);
		ASSERT_EQ(3, perfmon_plan_pmcs(pm, 0, pmcs));
		for (int mmcr = MMCR0; mmcr <= MMCR2; mmcr++) {
			EXPECT_EQ(cases[i].mmcrs[mmcr], pmcs[mmcr].value)
				TH_LOG("%s: MMCR%d is %#llx", cases[i].events, mmcr, pmcs[mmcr].value);
		}
		perfmon_close(pm);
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

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		EXPECT_EQ(NULL, plan("power9", events[i]));
		EXPECT_SAYS("needs the perf engine");
	}
	EXPECT_EQ(NULL, plan("power8", "r1c480"));
}

TEST(rivals_for_a_counter_take_turns)
{
	struct perfmon *pm = plan("power9", "cycles,instructions,branches,branch-misses");
	unsigned int turns[4] = {};

	ASSERT_OPEN(pm);
	EXPECT_EQ(2, pm->nr_sets);
	for (unsigned int i = 0; i < pm->nr_slots; i++)
		turns[pm->slots[i].event]++;
	EXPECT_EQ(0, memcmp(turns, (unsigned int[]){ 2, 2, 1, 1 }, sizeof(turns)));
	perfmon_close(pm);
}

TEST_HARNESS_MAIN

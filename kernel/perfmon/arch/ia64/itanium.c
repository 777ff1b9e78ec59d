// SPDX-License-Identifier: GPL-2.0
/* Itanium (Merced) and Itanium 2 (McKinley, Madison), which have the same PMDs */
#include "table.h"

#define I_EAR	(BIT_ULL(0) | BIT_ULL(1))
#define D_EAR	(BIT_ULL(2) | BIT_ULL(3) | BIT_ULL(17))
#define BTB	GENMASK_ULL(16, 8)

static const struct perfmon_pmd_desc itanium_pmds[] = {
	ADDRESS_PMD(0, I_EAR), CAPTURE_PMD(1, I_EAR),
	DATA_PMD(2, D_EAR), CAPTURE_PMD(3, D_EAR), ADDRESS_PMD(17, D_EAR),
	COUNTER_PMD(4), COUNTER_PMD(5), COUNTER_PMD(6), COUNTER_PMD(7),
	CAPTURE_PMD(8, BTB), CAPTURE_PMD(9, BTB), CAPTURE_PMD(10, BTB), CAPTURE_PMD(11, BTB),
	CAPTURE_PMD(12, BTB), CAPTURE_PMD(13, BTB), CAPTURE_PMD(14, BTB), CAPTURE_PMD(15, BTB),
	CAPTURE_PMD(16, BTB),
};

static const struct perfmon_pmc_desc itanium_pmcs[NR_PMCS] = {
	COMMON_PMCS,
	COUNTER_PMC(4, 0, U64_MAX),
	COUNTER_PMC(5, 0, U64_MAX),
	COUNTER_PMC(6, 0, U64_MAX),
	COUNTER_PMC(7, 0, U64_MAX),
	FILTER_PMC(8, 0xf00000003ffffff8, U64_MAX),		/* opcode matchers */
	FILTER_PMC(9, 0xf00000003ffffff8, U64_MAX),
	MONITOR_PMC(10, 0, U64_MAX, 6, I_EAR),
	MONITOR_PMC(11, 0x10000000, U64_MAX, 6, D_EAR),
	MONITOR_PMC(12, 0, U64_MAX, 6, BTB),
	FILTER_PMC(13, 0x3ffff00000001, U64_MAX),		/* code range */
};

#define PMC11_PASS_TAGS	BIT_ULL(28)
#define PMC13_TAG_ALL	BIT_ULL(0)

static bool itanium_uses_ranges(const u64 *pmcs)
{
	return !(pmcs[11] & PMC11_PASS_TAGS) || !(pmcs[13] & PMC13_TAG_ALL);
}

struct perfmon_ia64_pmu perfmon_itanium = {
	.model = {
		.name		= "itanium",
		.title		= "Itanium",
		.pmcs		= itanium_pmcs,
		.pmds		= itanium_pmds,
		.nr_pmds	= ARRAY_SIZE(itanium_pmds),
		.counter_width	= 32,
	},
	.family		= 0x07,
	.uses_ranges	= itanium_uses_ranges,
};

#define COUNTER_FIELDS	0xfffff7fULL
#define PMC4_ENABLE_PMU	BIT_ULL(23)

static const struct perfmon_pmc_desc itanium2_pmcs[NR_PMCS] = {
	COMMON_PMCS,
	COUNTER_PMC(4, PMC4_ENABLE_PMU, COUNTER_FIELDS & ~PMC4_ENABLE_PMU),
	COUNTER_PMC(5, 0, COUNTER_FIELDS),
	COUNTER_PMC(6, 0, COUNTER_FIELDS),
	COUNTER_PMC(7, 0, COUNTER_FIELDS),
	FILTER_PMC(8, 0xffffffff3fffffff, 0xffffffff3ffffffb),	/* opcode matchers */
	FILTER_PMC(9, 0xffffffff3ffffffc, 0xffffffff3ffffffb),
	MONITOR_PMC(10, 0, 0xffff, 4, I_EAR),
	MONITOR_PMC(11, 0, 0x30f01cf, 6, D_EAR),
	MONITOR_PMC(12, 0, 0xffff, 6, BTB),
	FILTER_PMC(13, 0x2078fefefefe, 0x1e00018181818),	/* data range */
	FILTER_PMC(14, 0xdb60db60db60db6, 0x2492),		/* code range */
	FILTER_PMC(15, 0xfffffff0, 0xf),			/* opcode channels */
};

static const struct perfmon_ia64_channels itanium2_channels = {
	.opcode = 8, .code = 14, .data = 13, .ignore_code = BIT_ULL(0),
};

struct perfmon_ia64_pmu perfmon_itanium2 = {
	.model = {
		.name		= "itanium2",
		.title		= "Itanium 2",
		.pmcs		= itanium2_pmcs,
		.pmds		= itanium_pmds,
		.nr_pmds	= ARRAY_SIZE(itanium_pmds),
		.counter_width	= 47,
	},
	.family		= 0x1f,
	.channels	= &itanium2_channels,
	.uses_ranges	= perfmon_ia64_channels_use_ranges,
};

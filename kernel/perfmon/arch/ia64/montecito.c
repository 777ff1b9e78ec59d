// SPDX-License-Identifier: GPL-2.0
/* The dual-core Itanium 2: Montecito and Montvale */
#include <linux/bitfield.h>

#include "table.h"

#define D_EAR	(BIT_ULL(32) | BIT_ULL(33) | BIT_ULL(36))
#define I_EAR	(BIT_ULL(34) | BIT_ULL(35))
#define ETB	(BIT_ULL(38) | BIT_ULL(39) | GENMASK_ULL(63, 48))

#define PMC42_MODE	GENMASK_ULL(10, 8)
#define MODE_IP_EAR	4

#define COUNTER(n)	COUNTER_PMC(n, 0x2000000, 0x7c7fff7f)

static const struct perfmon_pmc_desc montecito_pmcs[NR_PMCS] = {
	COMMON_PMCS,
	COUNTER(4), COUNTER(5), COUNTER(6), COUNTER(7), COUNTER(8), COUNTER(9),
	COUNTER(10), COUNTER(11), COUNTER(12), COUNTER(13), COUNTER(14), COUNTER(15),
	FILTER_PMC(32, 0x30f01ffffffffff, 0x30f01ffffffffff),	/* opcode mask 0 */
	FILTER_PMC(33, 0, 0x1ffffffffff),			/* opcode match 0 */
	FILTER_PMC(34, 0xf01ffffffffff, 0xf01ffffffffff),	/* opcode mask 1 */
	FILTER_PMC(35, 0, 0x1ffffffffff),			/* opcode match 1 */
	FILTER_PMC(36, 0xfffffff0, 0xf),			/* opcode channels */
	MONITOR_PMC(37, 0, 0x3fff, 4, I_EAR),
	FILTER_PMC(38, 0xdb6, 0x2492),				/* code range */
	MONITOR_PMC(39, 0, 0xffcf, 6, ETB),
	MONITOR_PMC(40, 0x2000000, 0xf01cf, 6, D_EAR),
	FILTER_PMC(41, 0x2078fefefefe, 0x1e00018181818),	/* data range */
	MONITOR_PMC(42, 0, 0x7ff4f, 6, ETB),			/* IP-EAR */
};

static const struct perfmon_pmd_desc montecito_pmds[] = {
	COUNTER_PMD(4), COUNTER_PMD(5), COUNTER_PMD(6), COUNTER_PMD(7),
	COUNTER_PMD(8), COUNTER_PMD(9), COUNTER_PMD(10), COUNTER_PMD(11),
	COUNTER_PMD(12), COUNTER_PMD(13), COUNTER_PMD(14), COUNTER_PMD(15),
	DATA_PMD(32, D_EAR), CAPTURE_PMD(33, D_EAR), ADDRESS_PMD(36, D_EAR),
	ADDRESS_PMD(34, I_EAR), CAPTURE_PMD(35, I_EAR),
	CAPTURE_PMD(38, ETB), CAPTURE_PMD(39, ETB),
	CAPTURE_PMD(48, ETB), CAPTURE_PMD(49, ETB), CAPTURE_PMD(50, ETB), CAPTURE_PMD(51, ETB),
	CAPTURE_PMD(52, ETB), CAPTURE_PMD(53, ETB), CAPTURE_PMD(54, ETB), CAPTURE_PMD(55, ETB),
	CAPTURE_PMD(56, ETB), CAPTURE_PMD(57, ETB), CAPTURE_PMD(58, ETB), CAPTURE_PMD(59, ETB),
	CAPTURE_PMD(60, ETB), CAPTURE_PMD(61, ETB), CAPTURE_PMD(62, ETB), CAPTURE_PMD(63, ETB),
};

static const struct perfmon_ia64_channels montecito_channels = {
	.opcode = 32, .code = 38, .data = 41, .ignore_code = BIT_ULL(57),
};

/*
 * With hardware threads on, errata 120 and 121 rule out the IP-EAR and the
 * interrupts of counters 10 to 15. v2.0 let its programs try.
 */
static int montecito_check_pmc(const struct perfmon_dialect_rules *rules, const u64 *pmcs,
			       unsigned int num, struct perfmon_error *err)
{
	if (rules->ignores_errata || !ia64_hw_threads_on())
		return 0;
	if (num >= 10 && num <= 15 && pmcs[num] & PMC_LEVELS)
		return perfmon_refuse(err, PERFMON_E_NO_INTERRUPT, PERFMON_F_NUM, num);
	if (num == 42 && FIELD_GET(PMC42_MODE, pmcs[num]) == MODE_IP_EAR)
		return perfmon_refuse(err, PERFMON_E_PMC_BITS, PERFMON_F_VALUE,
				      pmcs[num] & PMC42_MODE);
	return 0;
}

struct perfmon_ia64_pmu perfmon_montecito = {
	.model = {
		.name		= "montecito",
		.title		= "Montecito",
		.pmcs		= montecito_pmcs,
		.pmds		= montecito_pmds,
		.nr_pmds	= ARRAY_SIZE(montecito_pmds),
		.counter_width	= 47,
	},
	.family		= 0x20,
	.channels	= &montecito_channels,
	.uses_ranges	= perfmon_ia64_channels_use_ranges,
	.check_pmc	= montecito_check_pmc,
};

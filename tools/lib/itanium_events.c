// SPDX-License-Identifier: MIT
/*
 * perf's events on Itanium, and the counters that each code may use. A code is laid out
 * as for the perf driver of the linux-ia64 tree: the event in bits 0 to 7, the unit mask in
 * 8 to 11 and the threshold in 12 to 14; on Montecito, both threads in 16 and the MESI
 * filter in 17 to 20. The numbers are those of libpfm 3's tables.
 */
#include <linux/perf_event.h>
#include <string.h>

#include "internal.h"

#define ANY_MESI	0x1e0000	/* with an empty filter, these events count nothing */

#define HARDWARE(id, ...)	{ PERFMON_GENERIC_HARDWARE, PERF_COUNT_HW_##id, { __VA_ARGS__ } }
#define READS(cache, result, ...) {						\
	PERFMON_GENERIC_CACHE,							\
	PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 |	\
	PERF_COUNT_HW_CACHE_RESULT_##result << 16,				\
	{ __VA_ARGS__ }								\
}

static const struct {
	enum perfmon_generic_type type;
	uint32_t config;
	uint32_t codes[MONTECITO + 1];		/* 0 where there is none */
} named[] = {
	HARDWARE(CPU_CYCLES, 0x12, 0x12, 0x12),
	HARDWARE(INSTRUCTIONS, 0x08, 0x08, 0x08),
	HARDWARE(CACHE_REFERENCES, 0x7b, 0xdb, 0xdb | ANY_MESI),
	HARDWARE(CACHE_MISSES, 0x7c, 0xdc, 0xdc | ANY_MESI),
	HARDWARE(BRANCH_INSTRUCTIONS, 0, 0x5b, 0x5b),
	HARDWARE(BRANCH_MISSES, 0, 0x25b, 0x25b),
	READS(L1D, ACCESS, 0x64, 0xc2, 0xc2),
	READS(L1D, MISS, 0x66, 0xc7, 0xc7),
	READS(L1I, ACCESS, 0x20, 0x40, 0x40),
	READS(L1I, MISS, 0x21, 0x41, 0x41 | ANY_MESI),
	READS(LL, ACCESS, 0x7b, 0xdb, 0xdb | ANY_MESI),
	READS(LL, MISS, 0x7c, 0xdc, 0xdc | ANY_MESI),
	READS(DTLB, ACCESS, 0x63, 0xc3, 0xc3),
	READS(DTLB, MISS, 0x61, 0xc1, 0xc1),
	READS(ITLB, MISS, 0x27, 0x347, 0x347),
};

/* 0 if it has none */
uint32_t perfmon_itanium_code(enum itanium_member member, const struct perfmon_event *event)
{
	static const uint32_t raw_bits[] = { 0x7f7f, 0x7fff, 0x1f7fff };

	if (event->config1 || event->control & PERFMON_GENERIC_PRECISE(3))
		return 0;
	if (event_type(event) == PERFMON_GENERIC_RAW)
		return event->config & ~(uint64_t)raw_bits[member] ? 0 : event->config;
	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		if (named[i].type == event_type(event) && named[i].config == event->config)
			return named[i].codes[member];
	return 0;
}

static bool is_among(uint32_t code, const char *events)
{
	return code & 0xff && strchr(events, code & 0xff);
}

/*
 * The caches' events come in sets, and counter 5 chooses the set for the L1D, as counter 4
 * does for the L2. We give such an event that counter alone, so two of them take turns.
 * Montecito's counters from 10 on are left out, for their errata.
 */
uint64_t perfmon_itanium_allowed_counters(enum itanium_member member, uint32_t code)
{
	static const char l1d[] = "\xc0\xc1\xc2\xc3\xc4\xc5\xc7\xca\xcd\xce\xcf\xd0\xd1\xd2";
	static const char mckinley_l2[] = "\xa0\xa1\xa2\xa3\xa8\xac\xb0\xb1\xb2\xb4\xb5\xb6\xb7\xb8\xb9"
					  "\xba\xbc\xbd\xbe\xbf";
	static const char montecito_l2[] = "\xbc\xe0\xe2\xe4\xe5\xe6\xe8\xe9\xea\xeb\xec\xed\xef\xf1\xf2\xf3";
	const uint64_t first_four = BIT(4) | BIT(5) | BIT(6) | BIT(7);

	if (member == MERCED)
		return is_among(code, "\x08\x2d\x30\x31\x56") ? BIT(4) | BIT(5) : first_four;
	if (is_among(code, l1d) || (member == MONTECITO && is_among(code, "\xd8")))
		return BIT(5);
	if (is_among(code, member == MCKINLEY ? mckinley_l2 : montecito_l2))
		return BIT(4);
	if (member == MCKINLEY)
		return first_four;
	/* Only counter 10 has the halted cycles. */
	return is_among(code, "\x18") ? 0 : first_four | BIT(8) | BIT(9);
}

// SPDX-License-Identifier: MIT
/*
 * Events on Itanium. Each member of the family has two models here. With the second, a
 * counter counts the captures of the D-EAR, which follows one missing load at a time and
 * notes its address and latency.
 */
#include <linux/perf_event.h>
#include <strings.h>

#include "internal.h"

#define PMC_KERNEL		0x1
#define PMC_USER		0x8
#define FIRST_COUNTER		4
#define LAST_COUNTER		9
#define CAPTURE_COUNTER		7	/* one alone, as there is one D-EAR */

#define CODE_EVENT		0xff
#define CODE_UNIT_MASK(code)	((code) >> 8 & 0xf)

#define EAR_TLB_MODE		0x80
#define EAR_ANY_TLB_MISS	0xe0000
#define MERCED_EAR_NO_RANGE	BIT(28)

#define NR_RANGE_PAIRS		4
#define RANGE_OFF		0x78fefefefeULL
#define RANGE_IGNORED(pair)	BIT(3 + 8 * (pair))
#define RANGE_ENABLED(pair)	BIT(45 + (pair))
#define DBR_MASK		(BIT(56) - 1)
#define DBR_ANY_LEVEL		(0xfULL << 56)

struct itanium {
	struct model model;
	enum itanium_member member;
};

/* By member */
static const uint8_t capture_events[] = { 0x67, 0xc8, 0xc8 };
static const uint8_t ear_pmcs[] = { 11, 11, 40 };
static const uint8_t range_pmcs[] = { 11, 13, 41 };

static enum itanium_member member_of(const struct model *model)
{
	return ((const struct itanium *)model)->member;
}

static uint64_t counters(const struct model *model, const struct perfmon_event *event)
{
	uint32_t code = perfmon_itanium_code(member_of(model), event);

	/* With the D-EAR off, its event would count nothing. */
	if (!code || (code & CODE_EVENT) == capture_events[member_of(model)])
		return 0;
	return perfmon_itanium_allowed_counters(member_of(model), code);
}

static uint64_t spare_counters(const struct model *model, const struct perfmon_event *event)
{
	return model->capture ? 0 : counters(model, event) & ~(BIT(4) | BIT(5));
}

static uint64_t levels_of(const struct perfmon_event *event)
{
	return (event->levels & PERFMON_LEVEL_USER ? PMC_USER : 0) |
	       (event->levels & PERFMON_LEVEL_KERNEL ? PMC_KERNEL : 0);
}

static struct perfmon_pmc counter_pmc(unsigned int pmd, uint64_t code, const struct perfmon_event *event)
{
	return (struct perfmon_pmc){
		.num = pmd,
		.value = (code & 0x7fff) << 8 | code >> 16 << 26 | levels_of(event),
	};
}

static unsigned int program(const struct model *model, const struct perfmon_event *const *by_pmd,
			    struct perfmon_pmc *pmcs)
{
	unsigned int count = 0;

	for (unsigned int pmd = FIRST_COUNTER; pmd <= LAST_COUNTER; pmd++)
		if (by_pmd[pmd])
			pmcs[count++] = counter_pmc(pmd, perfmon_itanium_code(member_of(model), by_pmd[pmd]),
						    by_pmd[pmd]);
	/* A vector may not be empty. */
	if (!count)
		pmcs[count++].num = FIRST_COUNTER;
	return count;
}

static bool is_read_miss(const struct perfmon_event *event, unsigned int cache)
{
	return event_type(event) == PERFMON_GENERIC_CACHE &&
	       event->config == (cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
}

/* The D-EAR's PMC for @event, or 0. In the raw code, unit mask n asks for 4 << n cycles or more. */
static uint64_t ear_for(enum itanium_member member, const struct perfmon_event *event)
{
	if (is_read_miss(event, PERF_COUNT_HW_CACHE_DTLB))
		return levels_of(event) | EAR_TLB_MODE | EAR_ANY_TLB_MISS;
	if (is_read_miss(event, PERF_COUNT_HW_CACHE_L1D))
		return levels_of(event);
	if (event_type(event) == PERFMON_GENERIC_RAW && (event->config & ~0xf00ULL) == capture_events[member])
		return levels_of(event) | CODE_UNIT_MASK(event->config) << 16;
	return 0;
}

static uint64_t capture_counters(const struct model *model, const struct perfmon_event *event)
{
	return ear_for(member_of(model), event) ? BIT(CAPTURE_COUNTER) : 0;
}

static unsigned int program_capture(const struct model *model, const struct perfmon_event *const *by_pmd,
				    struct perfmon_pmc *pmcs)
{
	const struct perfmon_event *event = by_pmd[CAPTURE_COUNTER];
	enum itanium_member member = member_of(model);

	pmcs[0] = counter_pmc(CAPTURE_COUNTER, capture_events[member], event);
	pmcs[1] = (struct perfmon_pmc){
		.num = ear_pmcs[member],
		.value = ear_for(member, event) | (member == MERCED ? MERCED_EAR_NO_RANGE : 0),
	};
	return 2;
}

/* The address, the latency, and the instruction. In TLB mode there is no latency. */
static void decode_merced(const __u64 *values, struct perfmon_sample *sample)
{
	if (values[2] & 1) {
		sample->address = values[0];
		sample->latency = values[1] & 0xfff;
	}
}

static void decode(const __u64 *values, struct perfmon_sample *sample)
{
	const uint64_t longest = 0x1fff, overflowed = BIT(13), status = BIT(14) | BIT(15);

	if (values[1] & status) {
		sample->address = values[0];
		sample->latency = values[1] & overflowed ? longest : values[1] & longest;
	}
}

/*
 * A pair of DBRs covers an aligned block. Fills them in for the range, widened to multiples
 * of @grain, and returns how many pairs that takes, or 0 if there are too few.
 */
static unsigned int cover(uint64_t start, uint64_t last, uint64_t grain, struct perfmon_pmc *dbrs)
{
	start &= -grain;
	last |= grain - 1;
	for (unsigned int pair = 0; pair < NR_RANGE_PAIRS; pair++) {
		uint64_t size = grain;

		while (size <= DBR_MASK && !(start & size) && 2 * size - 1 <= last - start)
			size *= 2;
		dbrs[2 * pair].value = start;
		dbrs[2 * pair + 1].value = (-size & DBR_MASK) | DBR_ANY_LEVEL;
		if (start + size - 1 == last)
			return pair + 1;
		start += size;
	}
	return 0;
}

static const struct perfmon_event *event_of_set(const struct perfmon *pm, unsigned int set)
{
	const struct slot *slot = pm->slots;

	while (slot->set != set)
		slot++;
	return &pm->events[slot->event].public;
}

/* The top byte of an address is always compared, so a range across several of those gets none. */
static int write_range(struct perfmon *pm, unsigned int set, const struct perfmon_options *options)
{
	enum itanium_member member = member_of(pm->model);
	struct perfmon_pmc range = { .num = range_pmcs[member], .set = set, .value = RANGE_OFF };
	struct perfmon_pmc dbrs[2 * NR_RANGE_PAIRS] = {};
	unsigned int pairs = 0;

	for (uint64_t grain = 1; !pairs && grain <= DBR_MASK + 1; grain *= 2)
		pairs = cover(options->range_start, options->range_end - 1, grain, dbrs);
	if (!pairs)
		return 0;
	for (unsigned int i = 0; i < 2 * pairs; i++) {
		dbrs[i].num = i;
		dbrs[i].set = set;
		range.value = (range.value & ~RANGE_IGNORED(i / 2)) | RANGE_ENABLED(i / 2);
	}
	if (member == MERCED)
		range.value = ear_for(member, event_of_set(pm, set));
	return perfmon_ioctl(pm, PERFMON_IOC_WRITE_DBRS, dbrs, 2 * pairs) ?:
	       perfmon_ioctl(pm, PERFMON_IOC_WRITE_PMCS, &range, 1);
}

static const struct capture captures[] = {
	[MERCED] = { BIT(2) | BIT(3) | BIT(17), decode_merced, write_range },
	[MCKINLEY] = { BIT(2) | BIT(3), decode, write_range },
	[MONTECITO] = { BIT(32) | BIT(33), decode, write_range },
};

#define CAPTURING(text, which) {							\
	{ .name = text, .counters = capture_counters, .spare_counters = spare_counters,	\
	  .program = program_capture, .capture = &captures[which] }, which		\
}
#define COUNTING(text, which) {								\
	{ .name = text, .counters = counters, .spare_counters = spare_counters,		\
	  .program = program, .capturing = &capturing[which].model }, which		\
}

static const struct itanium capturing[] = {
	CAPTURING("itanium", MERCED), CAPTURING("itanium2", MCKINLEY), CAPTURING("montecito", MONTECITO),
};

static const struct itanium models[] = {
	COUNTING("itanium", MERCED), COUNTING("itanium2", MCKINLEY), COUNTING("montecito", MONTECITO),
};

const struct model *perfmon_itanium_model(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (!strcasecmp(name, models[i].model.name))
			return &models[i].model;
	return NULL;
}

// SPDX-License-Identifier: MIT
/* Events on the generic model, which takes them as they are */
#include "internal.h"

#define ALL_COUNTERS		(BIT(PERFMON_GENERIC_COUNTERS) - 1)

static uint64_t counters(const struct model *model, const struct perfmon_event *event)
{
	(void)model;
	(void)event;
	return ALL_COUNTERS;
}

static uint64_t spare_counters(const struct model *model, const struct perfmon_event *event)
{
	(void)model;
	return event_type(event) == PERFMON_GENERIC_SOFTWARE ? ALL_COUNTERS : 0;
}

static unsigned int program(const struct model *model, const struct perfmon_event *const *by_pmd,
			    struct perfmon_pmc *pmcs)
{
	unsigned int count = 0;

	(void)model;
	for (int pmd = 0; pmd < PERFMON_GENERIC_COUNTERS; pmd++) {
		const struct perfmon_event *event = by_pmd[pmd];

		if (!event)
			continue;
		pmcs[count].num = PERFMON_GENERIC_CONTROL(pmd);
		pmcs[count++].value = event->control;
		pmcs[count].num = PERFMON_GENERIC_CONFIG(pmd);
		pmcs[count++].value = event->config;
		pmcs[count].num = PERFMON_GENERIC_CONFIG1(pmd);
		pmcs[count++].value = event->config1;
	}
	return count;
}

static void decode(const __u64 *values, struct perfmon_sample *sample)
{
	sample->address = values[0];
}

static const struct capture capture = { .pmds = BIT(PERFMON_GENERIC_ADDRESS), .decode = decode };

const struct model perfmon_generic_model = {
	.name = "generic",
	.counters = counters,
	.spare_counters = spare_counters,
	.program = program,
	.capture = &capture,
};

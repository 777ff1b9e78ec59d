// SPDX-License-Identifier: MIT
/* Between an event and perf_event's description of it */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include "event.h"

/* In the config of a hardware or cache event, the PMU's type starts at this bit. */
#define CONFIG_PMU_SHIFT	32

static const uint32_t perf_types[] = {
	[PERFMON_GENERIC_HARDWARE] = PERF_TYPE_HARDWARE,
	[PERFMON_GENERIC_SOFTWARE] = PERF_TYPE_SOFTWARE,
	[PERFMON_GENERIC_CACHE] = PERF_TYPE_HW_CACHE,
	[PERFMON_GENERIC_RAW] = PERF_TYPE_RAW,
	[PERFMON_GENERIC_BREAKPOINT] = PERF_TYPE_BREAKPOINT,
};

/* Sets the members that say what is counted, and leaves the others. */
void perfmon_event_to_attr(const struct perfmon_event *event, struct perf_event_attr *attr)
{
	uint64_t control = event->control, kind = event_core_kind(event);

	attr->type = perf_types[event_type(event)];
	attr->config = event->config;
	attr->config1 = event->config1;
	attr->sample_period = event->period;
	attr->precise_ip = control / PERFMON_GENERIC_PRECISE(1) & 3;
	attr->exclude_user = !(event->levels & PERFMON_LEVEL_USER);
	attr->exclude_kernel = !(event->levels & PERFMON_LEVEL_KERNEL);
	attr->exclude_hv = 1;

	if (attr->type == PERF_TYPE_BREAKPOINT) {
		attr->config = 0;
		attr->bp_addr = event->config;
		attr->bp_len = control / PERFMON_GENERIC_BP_LEN(1) & 0xf;
		attr->bp_type = (control & PERFMON_GENERIC_BP_READ ? HW_BREAKPOINT_R : 0) |
				(control & PERFMON_GENERIC_BP_WRITE ? HW_BREAKPOINT_W : 0) |
				(control & PERFMON_GENERIC_BP_EXEC ? HW_BREAKPOINT_X : 0);
	} else if (attr->type != PERF_TYPE_RAW) {
		attr->config |= kind << CONFIG_PMU_SHIFT;
	} else if (kind) {
		attr->type = kind;
	}
}

/* Takes the type and the code, but not the levels. Fails for a breakpoint or another PMU. */
bool perfmon_event_from_attr(struct perfmon_event *event, const struct perf_event_attr *attr)
{
	for (unsigned int type = PERFMON_GENERIC_HARDWARE; type <= PERFMON_GENERIC_RAW; type++) {
		if (perf_types[type] != attr->type)
			continue;
		event->control |= type;
		event->config = attr->config;
		event->config1 = attr->config1;
		return true;
	}
	return false;
}

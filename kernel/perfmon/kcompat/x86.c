// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing that changes CR4 is exported to us on every kernel, and a change behind the kernel's
 * back would not last. So we tell its PMU driver that an event has been mapped.
 */
#include <linux/device.h>

#include "perf_event.h"
#include "x86.h"

static struct pmu *core_pmu __ro_after_init;

/* The driver looks only for one flag in it, whose value is private and has changed. */
static struct perf_event readable_event = { .hw.flags = ~0 };

static int __init note_if_core_pmu(struct device *dev, void *unused)
{
	struct pmu *pmu = dev_get_drvdata(dev);

	/* Of two kinds of core, the first has this type. */
	if (pmu->type == PERF_TYPE_RAW && pmu->event_mapped && pmu->event_unmapped)
		core_pmu = pmu;
	return 0;
}

int __init perfmon_x86_find_pmu(void)
{
	return perfmon_walk_pmus(note_if_core_pmu, NULL) ?: core_pmu ? 0 : -ENODEV;
}

void perfmon_rdpmc_allow(struct mm_struct *mm)
{
	core_pmu->event_mapped(&readable_event, mm);
}

void perfmon_rdpmc_forbid(struct mm_struct *mm)
{
	core_pmu->event_unmapped(&readable_event, mm);
}

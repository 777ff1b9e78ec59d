// SPDX-License-Identifier: GPL-2.0
/*
 * Things that perf_event offers to programs, and not to modules.
 */
#include <linux/cred.h>
#include <linux/device.h>
#include <linux/user_namespace.h>

#include "perf_event.h"

/*
 * perf_event checks the caller's CAP_PERFMON for an event on a CPU, even for a
 * module that has granted access by rules of its own. So lend the caller that one
 * capability, in the initial user namespace. Its ids and security label stay.
 */
struct perf_event *perfmon_event_create_on_cpu(struct perf_event_attr *attr, int cpu,
					       perf_overflow_handler_t handler, void *context)
{
	struct cred *raised = prepare_creds();
	struct perf_event *event;
	const struct cred *own;

	if (!raised)
		return ERR_PTR(-ENOMEM);
	put_user_ns(raised->user_ns);
	raised->user_ns = get_user_ns(&init_user_ns);
	cap_clear(raised->cap_effective);
	cap_raise(raised->cap_effective, CAP_PERFMON);

	own = override_creds(raised);
	event = perf_event_create_kernel_counter(attr, cpu, NULL, handler, context);
	revert_creds(own);
	put_cred(raised);
	return event;
}

/*
 * Call @fn with each PMU's device, whose driver data is the PMU. Neither the list of
 * PMUs nor their bus is exported, but any event leads to that bus.
 */
int perfmon_walk_pmus(int (*fn)(struct device *dev, void *arg), void *arg)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *event;
	int ret = 0;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	if (event->pmu->dev)
		ret = bus_for_each_dev(event->pmu->dev->bus, NULL, arg, fn);
	perf_event_release_kernel(event);
	return ret;
}

#ifdef PERF_PMU_CAP_EXTENDED_HW_TYPE

struct found_types {
	u32 *types;
	unsigned int nr, most;
};

static int note_if_core_pmu(struct device *dev, void *arg)
{
	const struct pmu *pmu = dev_get_drvdata(dev);
	struct found_types *found = arg;

	if (!(pmu->capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE))
		return 0;
	if (found->nr == found->most)
		return -E2BIG;
	found->types[found->nr++] = pmu->type;
	return 0;
}

/*
 * Where each kind of core has a PMU of its own, store their types and return how
 * many there are. Elsewhere return 0.
 */
int perfmon_core_pmu_types(u32 *types, unsigned int most)
{
	struct found_types found = { .types = types, .most = most };

	return perfmon_walk_pmus(note_if_core_pmu, &found) ?: found.nr;
}

#else

/* This kernel knows only one kind of core. */
int perfmon_core_pmu_types(u32 *types, unsigned int most)
{
	return 0;
}

#endif

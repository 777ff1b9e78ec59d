// SPDX-License-Identifier: GPL-2.0
/*
 * An instance's pool of perf events: creating, sharing and freeing them, all of
 * which sleeps. Sets that give a counter the same event share one perf event.
 */
#include <linux/hw_breakpoint.h>
#include <linux/slab.h>

#include "perf_private.h"

static void describe(struct perf_event_attr *attr, const struct perfmon_event *spec)
{
	*attr = (struct perf_event_attr) {
		.type = spec->type,
		.size = sizeof(*attr),
		.config = spec->config,
		.config1 = spec->config1,
		.sample_period = PERFMON_PERF_IDLE_PERIOD,
		.disabled = 1,
		.pinned = 1,
		.exclude_user = !spec->user,
		.exclude_kernel = !spec->kernel,
		.exclude_hv = !spec->kernel,
		.exclude_host = spec->exclude_host,
		.exclude_guest = spec->exclude_guest,
		.precise_ip = spec->precise,
		/* Keeps PEBS from batching samples and from reloading by itself. */
		.wakeup_events = 1,
	};

	if (spec->type == PERF_TYPE_BREAKPOINT) {
		attr->config = 0;
		attr->bp_type = spec->bp_type;
		attr->bp_addr = spec->config;
		attr->bp_len = spec->config1;
	} else if (spec->core_pmu && spec->type == PERF_TYPE_RAW) {
		attr->type = spec->core_pmu;
	} else {
		/* perf_event calls this the extended hardware type. */
		attr->config |= spec->core_pmu << 32;
	}
}

/* 0 if some CPU of this machine can count the event, or else perf_event's error */
int perfmon_event_error(const struct perfmon_event *spec)
{
	struct perf_event_attr attr;
	struct perf_event *event;

	describe(&attr, spec);
	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	perf_event_release_kernel(event);
	return 0;
}

static struct perf_event *create_event(struct perfmon_instance *inst,
				       const struct perfmon_event *spec, bool enabled)
{
	struct perf_event_attr attr;
	struct task_struct *task;

	describe(&attr, spec);
	if (!inst) {
		attr.sample_period = 0;
		return perf_event_create_kernel_counter(&attr, -1, perfmon_carrier, NULL, NULL);
	}

	attr.sample_type = inst->model->trap_pmds ? PERF_SAMPLE_ADDR : 0;
	task = inst->whole ? NULL : inst->task;
	if (!perfmon_floats(inst)) {
		attr.disabled = !enabled;
	} else if (spec->type != PERF_TYPE_BREAKPOINT) {
		task = perfmon_carrier;
	} else {
		attr.disabled = 0;
		attr.bp_addr = task ? attr.bp_addr : PERFMON_BREAKPOINT_PARKED;
	}

	if (task)
		return perf_event_create_kernel_counter(&attr, -1, task, perfmon_perf_overflow, inst);
	return perfmon_event_create_on_cpu(&attr, inst->target_cpu, perfmon_perf_overflow, inst);
}

void perfmon_floater_destroy(struct perfmon_floater *floater)
{
	if (floater->event)
		perf_event_release_kernel(floater->event);
	if (floater->quota)
		perfmon_quota_return(floater->quota);
	*floater = (struct perfmon_floater) {};
}

/* Make the event and pay for it. With no @inst, it is one that only counts, for anybody. */
int perfmon_floater_create(struct perfmon_floater *floater, struct perfmon_instance *inst,
			   const struct perfmon_event *spec, bool enabled)
{
	struct perf_event *event = create_event(inst, spec, enabled);
	int ret;

	if (IS_ERR(event))
		return PTR_ERR(event);
	floater->event = event;
	if (PERFMON_EVENTS_ARE_CHARGED)
		ret = perfmon_event_charge(event) ? 0 : -ENOMEM;
	else
		ret = perfmon_quota_take(&floater->quota);
	if (ret)
		perfmon_floater_destroy(floater);
	return ret;
}

void perfmon_pool_put(struct perfmon_pooled *pooled)
{
	if (--pooled->users)
		return;
	list_del(&pooled->entry);
	if (pooled->common)
		perfmon_common_put(pooled->common);
	perfmon_floater_destroy(&pooled->own);
	kfree(pooled);
}

/*
 * Find or make the event for counter @num. It is enabled only if it is new and
 * @enabled says so. The errors are perf_event's, EMFILE if the pool is full, and
 * EDQUOT if the user has too many events.
 *
 * The kernel advances software events one after another. Two counters with an
 * event each would therefore not overflow together, and the second would miss
 * whatever masked the first. So counters share a software event too.
 */
struct perfmon_pooled *perfmon_pool_get(struct perfmon_instance *inst, unsigned int num,
					const struct perfmon_event *spec, bool enabled, bool common)
{
	struct list_head *pool = &perfmon_perf_state(inst)->pool;
	struct perfmon_pooled *pooled;
	unsigned int nr = 0;
	int ret;

	lockdep_assert_held(inst->mutex);

	list_for_each_entry(pooled, pool, entry) {
		if ((pooled->num == num || !perfmon_event_is_hardware(spec)) &&
		    !!pooled->common == common && !memcmp(&pooled->spec, spec, sizeof(*spec))) {
			pooled->users++;
			return pooled;
		}
		nr += pooled->spec.core_pmu == spec->core_pmu;
	}
	if (nr >= PERFMON_POOL_SIZE)
		return ERR_PTR(-EMFILE);

	pooled = kmalloc(sizeof(*pooled), GFP_KERNEL_ACCOUNT);
	if (!pooled)
		return ERR_PTR(-ENOMEM);
	*pooled = (struct perfmon_pooled) { .spec = *spec, .num = num, .users = 1 };
	if (common) {
		pooled->common = perfmon_common_get(spec, inst->whole ? cpumask_of(inst->target_cpu) :
									cpu_possible_mask);
		ret = PTR_ERR_OR_ZERO(pooled->common);
	} else {
		ret = perfmon_floater_create(&pooled->own, inst, spec, enabled);
	}
	if (ret) {
		kfree(pooled);
		return ERR_PTR(ret);
	}
	list_add(&pooled->entry, pool);
	return pooled;
}

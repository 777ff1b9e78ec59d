// SPDX-License-Identifier: GPL-2.0
/*
 * From a set's PMCs to the perf events that feed its counters. Only the active
 * set's events are enabled.
 *
 * Where each kind of core has a PMU of its own, a perf event counts on one kind
 * only. A counter then gets an event for each kind, and adds them up.
 */
#include <linux/slab.h>

#include "perf_private.h"

#define MAX_CORE_KINDS	8

/* The type of each kind's PMU. With one kind it is 0, which lets perf_event choose. */
static u32 core_kinds[MAX_CORE_KINDS] __ro_after_init;
unsigned int perfmon_nr_core_kinds __ro_after_init;

int __init perfmon_perf_init(void)
{
	int nr = perfmon_core_pmu_types(core_kinds, MAX_CORE_KINDS);

	perfmon_nr_core_kinds = max(nr, 1);
	perfmon_idle_init();
	return nr < 0 ? nr : perfmon_carrier_init();
}

void perfmon_perf_exit(void)
{
	perfmon_idle_exit();
	perfmon_carrier_exit();
}

static bool is_clock(const struct perfmon_event *spec)
{
	return spec->type == PERF_TYPE_SOFTWARE &&
	       (spec->config == PERF_COUNT_SW_CPU_CLOCK || spec->config == PERF_COUNT_SW_TASK_CLOCK);
}

static bool is_switch(const struct perfmon_event *spec)
{
	return spec->type == PERF_TYPE_SOFTWARE && spec->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static bool has_event(const struct perfmon_feeds *feeds, const struct perf_event *event)
{
	const struct perfmon_feed *feed;

	perfmon_for_each_feed(feed, feeds)
		if (feed->event == event)
			return true;
	return false;
}

static int add_feed(struct perfmon_instance *inst, struct perfmon_binding *binding,
		    unsigned int num, const struct perfmon_event *spec, bool active)
{
	bool common = perfmon_floats(inst) && perfmon_event_is_hardware(spec) && !spec->precise &&
		      !(binding->samplers >> num & 1);
	struct perfmon_pooled *pooled = perfmon_pool_get(inst, num, spec, active, common);
	struct perfmon_feeds *feeds = binding->private;
	struct perf_event *event;

	if (IS_ERR(pooled))
		return PTR_ERR(pooled);
	/* A thread's common events are chosen anew on each CPU. */
	event = common ? pooled->common->on_cpu[inst->target_cpu].event : pooled->own.event;
	*feeds->end = (struct perfmon_feed) {
		.event = event,
		.pooled = pooled,
		.num = num,
		.hardware = perfmon_event_is_hardware(spec),
		.follower = has_event(feeds, event),
	};
	feeds->end++;
	if (common || !perfmon_event_can_interrupt(event))
		binding->mute |= BIT_ULL(num);
	if (common)
		binding->common |= BIT_ULL(num);

	/* If the target is not running now, a lack of counters shows later, as a stall. */
	return active && perfmon_event_lost_counter(event) ? -ENOSPC : 0;
}

/*
 * It is enough that one kind of core has the event, even if the target is a CPU of
 * another kind. On the kinds that lack it, the counter stalls and says so.
 */
static int add_hardware_feeds(struct perfmon_instance *inst, struct perfmon_binding *binding,
			      unsigned int num, const struct perfmon_event *spec, bool active)
{
	struct perfmon_event on_kind = *spec;
	int refusal = -ENOENT;
	bool found = false;
	unsigned int i;

	for (i = 0; i < perfmon_nr_core_kinds; i++) {
		int ret;

		on_kind.core_pmu = core_kinds[i];
		if (spec->core_pmu && spec->core_pmu != (on_kind.core_pmu ?: PERF_TYPE_RAW))
			continue;
		ret = add_feed(inst, binding, num, &on_kind, active);
		/* A CPU gives this answer for any event of another kind's PMU. */
		if (ret == -ENOENT && !found && perfmon_is_system_wide(inst) &&
		    perfmon_nr_core_kinds > 1)
			ret = perfmon_event_error(&on_kind);

		if (!ret)
			found = true;
		else if (ret == -EINVAL || ret == -EOPNOTSUPP)
			refusal = ret;
		else if (ret != -ENOENT)
			return ret;
	}
	return found ? 0 : refusal;
}

static int explain(const struct perfmon_event *spec, int error, struct perfmon_error *err)
{
	switch (error) {
	case 0:
		return 0;
	case -ENOMEM:
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	case -ESRCH:
		return perfmon_fail(err, PERFMON_E_NO_THREAD);
	case -EBUSY:
		return perfmon_fail(err, PERFMON_E_PMU_BUSY);
	case -ENOSPC:
		return perfmon_fail(err, PERFMON_E_NO_COUNTER);
	case -EMFILE:
		return perfmon_refuse(err, PERFMON_E_TOO_MANY_EVENTS, PERFMON_F_NONE,
				      PERFMON_POOL_SIZE);
	case -EDQUOT:
		return perfmon_refuse(err, PERFMON_E_USER_EVENTS, PERFMON_F_NONE,
				      READ_ONCE(perfmon_max_user_events));
	case -ENOENT:
	case -ENODEV:
	case -EOPNOTSUPP:
		return perfmon_refuse(err, PERFMON_E_NO_EVENT, PERFMON_F_VALUE, spec->config);
	default:
		return perfmon_refuse(err, PERFMON_E_BAD_EVENT, PERFMON_F_VALUE, -error);
	}
}

static int bind_counter(struct perfmon_instance *inst, const struct perfmon_config *config,
			struct perfmon_binding *binding, unsigned int num, bool active,
			struct perfmon_error *err)
{
	struct perfmon_feeds *feeds = binding->private;
	struct perfmon_event spec = {};
	int ret;

	ret = inst->model->event(inst->model->plain, config, num, &spec, err);
	if (ret)
		return ret;

	/* The core sees a thread's switches and keeps the time anyway, and for less. */
	if (is_switch(&spec) && !perfmon_is_system_wide(inst)) {
		binding->switched |= BIT_ULL(num);
		return 0;
	}
	if (is_clock(&spec)) {
		binding->clocked |= BIT_ULL(num);
		return 0;
	}
	/* A CPU that is or has been offline has no breakpoint for a part, which then stalls. */
	if (spec.type == PERF_TYPE_BREAKPOINT && inst->whole) {
		feeds->hardware |= BIT_ULL(num);
		ret = add_feed(inst, binding, num, &spec, active);
		return ret == -ENODEV ? 0 : explain(&spec, ret, err);
	}
	if (!perfmon_event_is_hardware(&spec))
		return explain(&spec, add_feed(inst, binding, num, &spec, active), err);

	ret = add_hardware_feeds(inst, binding, num, &spec, active);
	/* Every PMU can count cycles, so this machine has none. */
	if (ret == -ENOENT && spec.cycles && !spec.core_pmu) {
		binding->clocked |= BIT_ULL(num);
		binding->stand_ins |= BIT_ULL(num);
		return 0;
	}
	feeds->hardware |= BIT_ULL(num);
	return explain(&spec, ret, err);
}

int perfmon_perf_bind(struct perfmon_instance *inst, const struct perfmon_config *config,
		      struct perfmon_binding *binding, bool active, struct perfmon_error *err)
{
	u64 counters = config->counters & ~PERFMON_TASK_PMDS;
	unsigned int most = hweight64(counters) * perfmon_nr_core_kinds, num;
	struct perfmon_feeds *feeds;
	int ret;

	feeds = kmalloc(struct_size(feeds, feed, most), GFP_KERNEL_ACCOUNT);
	if (!feeds)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	*feeds = (struct perfmon_feeds) { .end = feeds->feed };
	binding->private = feeds;

	if (!perfmon_floats(inst))
		perfmon_idle_evict_everywhere();
	perfmon_for_each_reg(num, counters) {
		ret = bind_counter(inst, config, binding, num, active, err);
		if (ret) {
			err->reg = num;
			perfmon_perf_unbind(inst, binding);
			return ret;
		}
	}
	return 0;
}

void perfmon_perf_unbind(struct perfmon_instance *inst, struct perfmon_binding *binding)
{
	struct perfmon_feeds *feeds = binding->private;
	struct perfmon_feed *feed;

	lockdep_assert_held(inst->mutex);

	if (!feeds)
		return;
	if (binding->common)
		perfmon_idle_evict_everywhere();
	perfmon_for_each_feed(feed, feeds)
		perfmon_pool_put(feed->pooled);
	kfree(feeds);
	binding->private = NULL;
}

/* Disabling comes first, to free the hardware. Enabling also revives a lost event. */
void perfmon_perf_exchange(const struct perfmon_binding *from, const struct perfmon_binding *to)
{
	const struct perfmon_feeds *old = from->private, *new = to->private;
	const struct perfmon_feed *feed;

	perfmon_for_each_feed(feed, old)
		if (!has_event(new, feed->event))
			perf_event_disable(feed->event);
	perfmon_for_each_feed(feed, new)
		if (!perfmon_event_is_enabled(feed->event))
			perf_event_enable(feed->event);
}

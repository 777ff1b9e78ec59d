// SPDX-License-Identifier: GPL-2.0
/*
 * The perf engine's events: creating, sharing and enabling them, all of which
 * sleeps. Sets that give a counter the same event share one perf event, and
 * only the active set's events are enabled.
 */
#include <linux/cred.h>
#include <linux/hw_breakpoint.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "perf_pool.h"

#define MAX_EVENTS	256

struct perfmon_pooled {
	struct list_head entry;
	struct perfmon_event spec;
	struct perf_event *event;
	void **ballast;		/* see charge_event(); the first piece points to the second */
	unsigned int num;
	unsigned int users;
};

static bool is_clock(const struct perfmon_event *spec)
{
	return spec->type == PERF_TYPE_SOFTWARE &&
	       (spec->config == PERF_COUNT_SW_CPU_CLOCK || spec->config == PERF_COUNT_SW_TASK_CLOCK);
}

static bool is_switch(const struct perfmon_event *spec)
{
	return spec->type == PERF_TYPE_SOFTWARE && spec->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static bool is_hardware(const struct perfmon_event *spec)
{
	return spec->type != PERF_TYPE_SOFTWARE && spec->type != PERF_TYPE_BREAKPOINT;
}

/* perf_event wants CAP_PERFMON for a whole CPU, where sys_group has satisfied us. */
static struct perf_event *create_on_cpu(struct perfmon_context *ctx, struct perf_event_attr *attr)
{
	struct cred *raised = prepare_kernel_cred(&init_task);
	struct perf_event *event;
	const struct cred *own;

	if (!raised)
		return ERR_PTR(-ENOMEM);
	own = override_creds(raised);
	event = perf_event_create_kernel_counter(attr, ctx->target_cpu, NULL,
						 perfmon_perf_overflow, ctx);
	revert_creds(own);
	put_cred(raised);
	return event;
}

static struct perf_event *create_event(struct perfmon_context *ctx,
				       const struct perfmon_event *spec, bool enabled)
{
	struct perf_event_attr attr = {
		.type = spec->type,
		.size = sizeof(attr),
		.sample_period = PERFMON_PERF_IDLE_PERIOD,
		.sample_type = ctx->model->address_pmds ? PERF_SAMPLE_ADDR : 0,
		.disabled = !enabled,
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
		attr.bp_type = spec->bp_type;
		attr.bp_addr = spec->config;
		attr.bp_len = spec->config1;
	} else {
		attr.config = spec->config;
		attr.config1 = spec->config1;
	}
	if (!ctx->task)
		return create_on_cpu(ctx, &attr);
	return perf_event_create_kernel_counter(&attr, -1, ctx->task, perfmon_perf_overflow, ctx);
}

static int explain(const struct perfmon_event *spec, long error, struct perfmon_error *err)
{
	switch (error) {
	case -ENOMEM:
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	case -ESRCH:
		return perfmon_fail(err, PERFMON_E_NO_THREAD);
	case -EBUSY:
		return perfmon_fail(err, PERFMON_E_PMU_BUSY);
	case -ENOSPC:
		return perfmon_fail(err, PERFMON_E_NO_COUNTER);
	case -ENOENT:
	case -ENODEV:
	case -EOPNOTSUPP:
		return perfmon_refuse(err, PERFMON_E_NO_EVENT, PERFMON_F_VALUE, spec->config);
	default:
		return perfmon_refuse(err, PERFMON_E_BAD_EVENT, PERFMON_F_VALUE, -error);
	}
}

/*
 * perf_event charges its memory to nobody. If the kernel cannot make up for that,
 * the user pays for ballast of the same size, in two pieces lest kmalloc() round up.
 */
static bool charge_event(struct perfmon_pooled *pooled)
{
	size_t size = sizeof(*pooled->event), first = rounddown_pow_of_two(size);

	if (kmem_cache_charge(pooled->event, GFP_KERNEL))
		return true;
	pooled->ballast = kmalloc(first, GFP_KERNEL_ACCOUNT);
	if (!pooled->ballast)
		return false;
	*pooled->ballast = kmalloc(size - first, GFP_KERNEL_ACCOUNT);
	return *pooled->ballast;
}

static void put_pooled(struct perfmon_pooled *pooled)
{
	if (--pooled->users)
		return;
	list_del(&pooled->entry);
	perf_event_release_kernel(pooled->event);
	if (pooled->ballast)
		kfree(*pooled->ballast);
	kfree(pooled->ballast);
	kfree(pooled);
}

/*
 * Leaves *@result NULL if the machine has no PMU and the clock can stand in.
 *
 * The kernel advances its own events one after another, so twins would not
 * overflow together, and the later would miss what masked the earlier. Counters
 * therefore share such an event.
 */
static int get_pooled(struct perfmon_context *ctx, unsigned int num,
		      const struct perfmon_event *spec, bool enabled,
		      struct perfmon_pooled **result, struct perfmon_error *err)
{
	struct perfmon_pooled *pooled;
	struct perf_event *event;
	unsigned int nr = 0;

	list_for_each_entry(pooled, &ctx->engine_list, entry) {
		if ((pooled->num == num || !is_hardware(spec)) &&
		    !memcmp(&pooled->spec, spec, sizeof(*spec))) {
			pooled->users++;
			*result = pooled;
			return 0;
		}
		nr++;
	}
	if (nr >= MAX_EVENTS)
		return perfmon_refuse(err, PERFMON_E_TOO_MANY_EVENTS, PERFMON_F_NONE, MAX_EVENTS);

	pooled = kmalloc(sizeof(*pooled), GFP_KERNEL_ACCOUNT);
	if (!pooled)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	event = create_event(ctx, spec, enabled);
	if (IS_ERR(event)) {
		kfree(pooled);
		if (PTR_ERR(event) == -ENOENT && spec->cycles)
			return 0;
		return explain(spec, PTR_ERR(event), err);
	}

	*pooled = (struct perfmon_pooled) { .spec = *spec, .event = event, .num = num, .users = 1 };
	list_add(&pooled->entry, &ctx->engine_list);
	if (!charge_event(pooled)) {
		put_pooled(pooled);
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	}
	*result = pooled;
	return 0;
}

static bool uses(const struct perfmon_perf_binding *binding, const struct perf_event *event)
{
	const struct perfmon_perf_counter *counter;

	perfmon_for_each_counter(counter, binding)
		if (counter->event == event)
			return true;
	return false;
}

static int bind_counter(struct perfmon_context *ctx, struct perfmon_config *config,
			unsigned int num, bool active, struct perfmon_error *err)
{
	struct perfmon_perf_binding *binding = config->engine_data;
	struct perfmon_pooled *pooled = NULL;
	struct perfmon_event spec = {};
	int ret;

	ret = ctx->model->event(ctx->model, config, num, &spec, err);
	if (ret)
		return ret;

	/* The core sees a thread's switches and keeps the time anyway, and for less. */
	if (is_switch(&spec) && ctx->task) {
		config->switched |= BIT_ULL(num);
		return 0;
	}
	ret = is_clock(&spec) ? 0 : get_pooled(ctx, num, &spec, active, &pooled, err);
	if (ret)
		return ret;
	if (!pooled) {
		config->clocked |= BIT_ULL(num);
		if (spec.cycles)
			config->stand_ins |= BIT_ULL(num);
		return 0;
	}

	binding->hardware |= is_hardware(&spec);
	binding->counters[binding->nr] = (struct perfmon_perf_counter) {
		.event = pooled->event,
		.pooled = pooled,
		.num = num,
		.hardware = is_hardware(&spec),
		.follower = uses(binding, pooled->event),
	};
	binding->nr++;
	if (pooled->event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT)
		config->mute |= BIT_ULL(num);

	/* A pinned event that found no counter. If the target sleeps, this shows later. */
	if (active && READ_ONCE(pooled->event->state) == PERF_EVENT_STATE_ERROR)
		return perfmon_fail(err, PERFMON_E_NO_COUNTER);
	return 0;
}

/* Give back the room of the counters that the core serves, if memory allows. */
static void trim_binding(struct perfmon_config *config)
{
	struct perfmon_perf_binding *binding = config->engine_data, *trimmed;

	if (binding->nr == hweight64(config->counters))
		return;
	trimmed = kmemdup(binding, struct_size(binding, counters, binding->nr), GFP_KERNEL_ACCOUNT);
	if (!trimmed)
		return;
	config->engine_data = trimmed;
	kfree(binding);
}

int perfmon_perf_bind(struct perfmon_context *ctx, struct perfmon_config *config, bool active,
		      struct perfmon_error *err)
{
	struct perfmon_perf_binding *binding;
	unsigned int num;
	int ret;

	lockdep_assert_held(&ctx->mutex);

	binding = kzalloc(struct_size(binding, counters, hweight64(config->counters)),
			  GFP_KERNEL_ACCOUNT);
	if (!binding)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	config->engine_data = binding;
	config->clocked = 0;
	config->switched = 0;
	config->stand_ins = 0;
	config->mute = 0;

	perfmon_for_each_reg(num, config->counters) {
		ret = bind_counter(ctx, config, num, active, err);
		if (ret) {
			err->reg = num;
			perfmon_perf_unbind(ctx, config);
			return ret;
		}
	}
	trim_binding(config);
	return 0;
}

void perfmon_perf_unbind(struct perfmon_context *ctx, struct perfmon_config *config)
{
	struct perfmon_perf_binding *binding = config->engine_data;
	struct perfmon_perf_counter *counter;

	lockdep_assert_held(&ctx->mutex);

	if (!binding)
		return;
	perfmon_for_each_counter(counter, binding)
		put_pooled(counter->pooled);
	kfree(binding);
	config->engine_data = NULL;
}

/* Disabling comes first, to free the hardware. Enabling also revives a stalled event. */
void perfmon_perf_exchange(struct perfmon_config *from, struct perfmon_config *to)
{
	const struct perfmon_perf_binding *old = from->engine_data, *new = to->engine_data;
	const struct perfmon_perf_counter *counter;

	perfmon_for_each_counter(counter, old)
		if (!uses(new, counter->event))
			perf_event_disable(counter->event);
	perfmon_for_each_counter(counter, new)
		if (READ_ONCE(counter->event->state) < PERF_EVENT_STATE_INACTIVE)
			perf_event_enable(counter->event);
}

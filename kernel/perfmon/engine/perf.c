// SPDX-License-Identifier: GPL-2.0
/*
 * The perf engine, under the gate. perf_event's exported calls all sleep, and
 * are dear, so nothing here uses them. The active set's events count all the
 * time, and perf_event follows the thread; a start or a stop is a snapshot.
 *
 * The gate keeps perf_event from scheduling the events meanwhile: it is taken
 * in the context switch before they are scheduled in.
 */
#include "../defer.h"
#include "../hold.h"
#include "../kcompat/sample.h"
#include "perf_pool.h"

/* What perf_event leaves in hw.interrupts when it has throttled an event */
#define PERF_THROTTLED	(~0ULL)
/* The value at which one of POWER's counters interrupts */
#define POWER_OVERFLOW	0x80000000LL

static struct perfmon_perf_binding *active_binding(const struct perfmon_context *ctx)
{
	return ctx->set->config->engine_data;
}

/*
 * Whether the event is in this CPU's PMU. A thread leaves our hook a moment
 * before perf_event takes its events out, and only then is their count whole.
 */
static bool is_in_pmu(struct perf_event *event)
{
	int here = smp_processor_id();

	return smp_cond_load_acquire(&event->oncpu, VAL < 0 || VAL == here) == here &&
	       event->state == PERF_EVENT_STATE_ACTIVE;
}

static __always_inline u64 raw_count(const struct perfmon_perf_counter *counter)
{
	struct perf_event *event = counter->event;

	if (counter->hardware && is_in_pmu(event))
		event->pmu->read(event);
	return local64_read(&event->count);
}

static u64 as_period(u64 value)
{
	return min(-value - 1, PERFMON_PERF_IDLE_PERIOD - 1) + 1;
}

/* Events from the raw count as it stands to the counter's overflow */
static s64 events_left(const struct perf_event *event, const struct perfmon_pmd_state *pmd)
{
	s64 left = as_period(pmd->value) - (local64_read(&event->count) - pmd->seen);

	return max_t(s64, left, 1);
}

static bool is_far(s64 left)
{
	return left > PERFMON_PERF_IDLE_PERIOD / 2;
}

/*
 * POWER's start() loads the counter without updating prev_count, so its next
 * read would be off by up to 2^31. Other drivers overwrite what we put there.
 */
static void restart_event(struct perfmon_context *ctx, struct perf_event *event, unsigned int num)
{
	struct perfmon_pmd_state *pmd = &ctx->set->pmds[num];
	struct hw_perf_event *hw = &event->hw;
	s64 left;

	event->pmu->stop(event, PERF_EF_UPDATE);
	hw->interrupts = 0;	/* or, if it was throttled, the tick would start it twice */
	perfmon_pmd_advance(ctx, pmd, num, local64_read(&event->count));
	left = ctx->throttled_until ? PERFMON_PERF_IDLE_PERIOD : as_period(pmd->value);

	local64_set(&hw->period_left, left);
	local64_set(&hw->prev_count, max(POWER_OVERFLOW - left, 0LL));
	event->pmu->start(event, PERF_EF_RELOAD);
}

/*
 * A driver reloads from sample_period before it calls us, so with a steady
 * period there is nothing to do. A period of 1 would turn a branch event into
 * Intel's branch trace store.
 *
 * Where perf_event allows one sample a tick, it throttles at every interrupt,
 * before we are asked. The event would then count nothing until the next tick.
 */
static noinline void arm_hardware(struct perfmon_context *ctx, struct perf_event *event,
				  unsigned int num)
{
	const struct perfmon_pmd_state *pmd = &ctx->set->pmds[num];
	struct hw_perf_event *hw = &event->hw;
	s64 left = events_left(event, pmd), armed = local64_read(&hw->period_left);
	bool halted = hw->interrupts == PERF_THROTTLED && is_in_pmu(event);

	hw->sample_period = ctx->throttled_until ? PERFMON_PERF_IDLE_PERIOD :
						   max(as_period(pmd->short_reset), 2ULL);
	if (!halted && (ctx->throttled_until || left == armed || (is_far(left) && is_far(armed))))
		return;

	if (!halted && (!is_in_pmu(event) || (hw->state & PERF_HES_STOPPED)))
		local64_set(&hw->period_left, left);
	else if (in_nmi() || (ctx->trap && ctx->trap->in_perf))
		perfmon_defer(ctx, PERFMON_DEFER_SERVE);
	else
		restart_event(ctx, event, num);
}

/* Software events and breakpoints count period_left up to 0, and then call us once. */
static __always_inline void arm(struct perfmon_context *ctx,
				const struct perfmon_perf_counter *counter,
				const struct perfmon_pmd_state *pmd)
{
	local64_t *period_left = &counter->event->hw.period_left;
	s64 left;

	if (counter->hardware) {
		arm_hardware(ctx, counter->event, counter->num);
		return;
	}
	left = events_left(counter->event, pmd);
	if (!counter->follower || left < -local64_read(period_left))
		local64_set(period_left, -left);
}

static void perf_start(struct perfmon_context *ctx)
{
	const struct perfmon_perf_binding *binding = active_binding(ctx);
	const struct perfmon_perf_counter *counter;

	ctx->observed = binding->hardware;
	perfmon_for_each_counter(counter, binding) {
		struct perfmon_pmd_state *pmd = &ctx->set->pmds[counter->num];

		pmd->seen = raw_count(counter);
		arm(ctx, counter, pmd);
	}
}

static void perf_sync(struct perfmon_context *ctx)
{
	const struct perfmon_perf_binding *binding = active_binding(ctx);
	struct perfmon_pmd_state *pmds = ctx->set->pmds;
	const struct perfmon_perf_counter *counter;

	perfmon_for_each_counter(counter, binding)
		perfmon_pmd_advance(ctx, &pmds[counter->num], counter->num, raw_count(counter));
}

/* Each event may still interrupt once, to no effect. */
static void perf_stop(struct perfmon_context *ctx)
{
	const struct perfmon_perf_binding *binding = active_binding(ctx);
	const struct perfmon_perf_counter *counter;

	perf_sync(ctx);
	ctx->observed = false;
	if (binding->hardware)
		perfmon_for_each_counter(counter, binding)
			counter->event->hw.sample_period = PERFMON_PERF_IDLE_PERIOD;
}

static void perf_pause(struct perfmon_context *ctx)
{
	u64 address_pmds = ctx->model->address_pmds;

	perf_sync(ctx);
	if (ctx->wrapped && address_pmds)
		ctx->set->pmds[__ffs64(address_pmds)].value = ctx->trap ? ctx->trap->address : 0;
}

static void perf_resume(struct perfmon_context *ctx)
{
	const struct perfmon_perf_binding *binding = active_binding(ctx);
	const struct perfmon_perf_counter *counter;

	perfmon_for_each_counter(counter, binding)
		arm(ctx, counter, &ctx->set->pmds[counter->num]);
}

/*
 * While the target runs, each of its events should be in the PMU. One is not if
 * others hold every counter, or if this kind of core does not have it.
 */
static void perf_observe(struct perfmon_context *ctx)
{
	const struct perfmon_perf_binding *binding = active_binding(ctx);
	const struct perfmon_perf_counter *counter;
	u64 stalled = 0;

	if (ctx->holds)
		return;
	perfmon_for_each_counter(counter, binding) {
		enum perf_event_state state = READ_ONCE(counter->event->state);

		if (state != PERF_EVENT_STATE_ACTIVE && state != PERF_EVENT_STATE_EXIT)
			stalled |= BIT_ULL(counter->num);
	}
	if (stalled) {
		ctx->set->stalled |= stalled;
		ctx->stats.uncounted_ns += perfmon_account(ctx);
	}
}

void perfmon_perf_overflow(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	u32 type = event->attr.type;
	struct perfmon_trap trap = {
		.ip = instruction_pointer(regs),
		.address = perfmon_sample_address(data),
		.user = user_mode(regs),
		/* The others cannot storm: each one is the thread's own doing. */
		.limited = type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_BREAKPOINT,
		.in_perf = true,
	};
	unsigned long flags;

	/* perf_event's throttle would stop the count. Ours stands in for it. */
	if (event->hw.interrupts != PERF_THROTTLED)
		event->hw.interrupts = 0;
	/* If we interrupted the gate's holder, let it run until it arms the event again. */
	if (trap.limited)
		event->hw.sample_period = PERFMON_PERF_IDLE_PERIOD;

	local_irq_save(flags);
	perfmon_trap(event->overflow_handler_context, &trap);
	local_irq_restore(flags);
}

static int perf_reserve(struct perfmon_context *ctx, struct perfmon_error *err)
{
	INIT_LIST_HEAD(&ctx->engine_list);
	ctx->engine_holds = ~PERFMON_HOLD_AWAY;
	ctx->live = (struct perfmon_live_ops) { perf_sync, perf_pause, perf_resume };
	return 0;
}

static void perf_release(struct perfmon_context *ctx)
{
}

const struct perfmon_engine perfmon_perf_engine = {
	.name = "perf",
	.id = PERFMON_ENGINE_PERF,
	.reserve = perf_reserve,
	.release = perf_release,
	.bind = perfmon_perf_bind,
	.unbind = perfmon_perf_unbind,
	.exchange = perfmon_perf_exchange,
	.start = perf_start,
	.stop = perf_stop,
	.observe = perf_observe,
};

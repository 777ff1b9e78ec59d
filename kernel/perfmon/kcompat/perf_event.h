/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The insides of a perf event. perf_event's exported calls all sleep, and cost
 * thousands of instructions, so they cannot serve a context switch or an NMI.
 * These do what perf_event's core does between itself and a PMU's driver.
 *
 * Unless a comment says otherwise, the caller has interrupts off, and the
 * event's target runs on this CPU or on none.
 */
#ifndef PERFMON_KCOMPAT_PERF_EVENT_H
#define PERFMON_KCOMPAT_PERF_EVENT_H

#include <linux/perf_event.h>
#include <linux/slab.h>

/* What perf_event leaves in hw.interrupts when it has throttled an event */
#define PERFMON_EVENT_THROTTLED		(~0ULL)

/* May sleep. */
struct perf_event *perfmon_event_create_on_cpu(struct perf_event_attr *attr, int cpu,
					       perf_overflow_handler_t handler, void *context);
int perfmon_walk_pmus(int (*fn)(struct device *dev, void *arg), void *arg);
int perfmon_core_pmu_types(u32 *types, unsigned int most);

/* perf_event charges an event's memory to nobody. From Linux 6.12 on, we can. */
#ifdef HAVE_KMEM_CACHE_CHARGE
#define PERFMON_EVENTS_ARE_CHARGED	true
#define perfmon_event_charge(event)	kmem_cache_charge(event, GFP_KERNEL)
#else
#define PERFMON_EVENTS_ARE_CHARGED	false

static inline bool perfmon_event_charge(struct perf_event *event)
{
	return false;
}
#endif

static inline bool perfmon_event_can_interrupt(const struct perf_event *event)
{
	return !(event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
}

/* The data address of a sample, or 0. Older kernels always fill it in; newer ones say if. */
static inline u64 perfmon_event_sample_address(const struct perf_sample_data *data)
{
#ifdef HAVE_PERF_SAMPLE_FLAGS
	if (!(data->sample_flags & PERF_SAMPLE_ADDR))
		return 0;
#endif
	return data->addr;
}

/* These three may be called anywhere, and tell how things stood a moment ago. */
static inline bool perfmon_event_is_enabled(const struct perf_event *event)
{
	return READ_ONCE(event->state) >= PERF_EVENT_STATE_INACTIVE;
}

/* A pinned event that finds no counter stays out until it is enabled again. */
static inline bool perfmon_event_lost_counter(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR;
}

static inline bool perfmon_event_has_exited(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_EXIT;
}

/*
 * Whether the event is in this CPU's PMU. A thread passes the sched_switch
 * tracepoint a moment before perf_event takes its events out, and only then is
 * their count whole. So this waits while another CPU still has the event.
 */
static inline bool perfmon_event_is_in_pmu(struct perf_event *event)
{
	int here = smp_processor_id();

	return smp_cond_load_acquire(&event->oncpu, VAL < 0 || VAL == here) == here &&
	       event->state == PERF_EVENT_STATE_ACTIVE;
}

/* A hardware event's count is as of its last refresh, or of its leaving the PMU. */
static inline u64 perfmon_event_count(const struct perf_event *event)
{
	return local64_read(&event->count);
}

static inline void perfmon_event_refresh(struct perf_event *event)
{
	if (perfmon_event_is_in_pmu(event))
		event->pmu->read(event);
}

/*
 * Some kernels close a thread's events before its exit tracepoint, and a closed
 * event no longer shows what state it was in. Its times do. The first stands
 * still unless the event is in a PMU, and the second unless it is out for lack
 * of a counter.
 */
struct perfmon_event_times {
	u64 running;
	u64 disabled;
};

static inline struct perfmon_event_times perfmon_event_times(const struct perf_event *event)
{
	return (struct perfmon_event_times) {
		.running = event->total_time_running,
		.disabled = event->tstamp - event->total_time_enabled,
	};
}

/* Whether the event counts on this CPU, or did from @since until its thread's exit */
static inline bool perfmon_event_has_counter(const struct perf_event *event,
					     const struct perfmon_event_times *since)
{
	struct perfmon_event_times now;

	if (likely(!perfmon_event_has_exited(event)))
		return event->state == PERF_EVENT_STATE_ACTIVE;
	now = perfmon_event_times(event);
	return now.running != since->running && now.disabled == since->disabled;
}

/* A driver takes this period at an overflow, before it calls the handler. */
static inline void perfmon_event_set_next_period(struct perf_event *event, u64 period)
{
	event->hw.sample_period = period;
}

/* Events until the next overflow. Software events and breakpoints keep it negated. */
static inline s64 perfmon_event_period_left(const struct perf_event *event)
{
	return local64_read(&event->hw.period_left);
}

/* For a hardware event, this takes effect only when its driver next starts it. */
static inline void perfmon_event_set_period_left(struct perf_event *event, s64 left)
{
	local64_set(&event->hw.period_left, left);
}

static inline bool perfmon_event_is_stopped(const struct perf_event *event)
{
	return event->hw.state & PERF_HES_STOPPED;
}

static inline bool perfmon_event_is_throttled(const struct perf_event *event)
{
	return event->hw.interrupts == PERFMON_EVENT_THROTTLED;
}

/* Clear the count of interrupts by which perf_event decides to throttle the event. */
static inline void perfmon_event_forget_interrupts(struct perf_event *event)
{
	event->hw.interrupts = 0;
}

/* How deeply perf_pmu_disable(), which is not exported, has nested on this CPU */
static inline int *perfmon_pmu_disable_count(struct pmu *pmu)
{
#ifdef HAVE_PMU_CONTEXT_DISABLE_COUNT
	return &(*this_cpu_ptr(pmu->cpu_pmu_context))->pmu_disable_count;
#else
	return this_cpu_ptr(pmu->pmu_disable_count);
#endif
}

/* Between these two the PMU is disabled, so that a driver programs it once for many changes. */
static inline void perfmon_event_begin_changes(struct perf_event *event)
{
	if (!(*perfmon_pmu_disable_count(event->pmu))++)
		event->pmu->pmu_disable(event->pmu);
}

static inline void perfmon_event_end_changes(struct perf_event *event)
{
	if (!--*perfmon_pmu_disable_count(event->pmu))
		event->pmu->pmu_enable(event->pmu);
}

/*
 * Stop an event that is in the PMU, and bring its count up to date. The whole PMU
 * stays disabled until perfmon_event_start(): drivers expect that around these
 * calls, and Intel's writes its fixed counters' and PEBS controls only at the enable.
 */
static inline void perfmon_event_stop(struct perf_event *event)
{
	perfmon_event_begin_changes(event);
	event->pmu->stop(event, PERF_EF_UPDATE);
	/* If it was throttled, the next tick would start it a second time. */
	perfmon_event_forget_interrupts(event);
}

/*
 * POWER's start() loads the counter with 2^31 less the period, but leaves
 * prev_count as it was, so its next read would be off by up to 2^31. Other
 * drivers overwrite what we put there.
 */
static inline void perfmon_event_start(struct perf_event *event, s64 left)
{
	perfmon_event_set_period_left(event, left);
	local64_set(&event->hw.prev_count, max(0x80000000LL - left, 0LL));
	event->pmu->start(event, PERF_EF_RELOAD);
	perfmon_event_end_changes(event);
}

/* For an overflow handler */
static inline void *perfmon_event_handler_context(const struct perf_event *event)
{
	return event->overflow_handler_context;
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting an event into this CPU's PMU and taking it out, as perf_event's core does
 * at a context switch. It offers nobody else a way to do that without sleeping.
 *
 * The event must be disabled, and belong to a thread that never runs, so that the
 * core leaves it alone. The caller has interrupts off, and is not an NMI.
 */
#ifndef PERFMON_KCOMPAT_PERF_PLACE_H
#define PERFMON_KCOMPAT_PERF_PLACE_H

#include <linux/hw_breakpoint.h>

#include "perf_event.h"

/* Whether this CPU is of the kind of core that the event is for */
static inline bool perfmon_event_suits_this_cpu(struct perf_event *event)
{
	struct pmu *pmu = event->pmu;

#ifdef HAVE_PMU_FILTER
	return !pmu->filter || !pmu->filter(pmu, smp_processor_id());
#else
	return !pmu->filter_match || pmu->filter_match(event);
#endif
}

/* Whether perf_event may want counters for @task. The caller is an RCU reader. */
static inline bool perfmon_task_has_events(struct task_struct *task)
{
#ifdef HAVE_SINGLE_PERF_CONTEXT
	struct perf_event_context *context = rcu_dereference_raw(task->perf_event_ctxp);
#else
	struct perf_event_context *context = rcu_dereference_raw(task->perf_event_ctxp[perf_hw_context]);
#endif

	return context && READ_ONCE(context->nr_events);
}

/* Returns whether it found a counter. If so, perfmon_event_mark_placed() follows the changes. */
static inline bool perfmon_event_place(struct perf_event *event)
{
	struct pmu *pmu = event->pmu;
	bool added;

	perfmon_event_forget_interrupts(event);
	pmu->start_txn(pmu, PERF_PMU_TXN_ADD);
	/* Software events want this lock to keep their table alive, which the event does too. */
	spin_acquire(&event->ctx->lock.dep_map, 0, 1, _THIS_IP_);
	added = !pmu->add(event, PERF_EF_START);
	spin_release(&event->ctx->lock.dep_map, _THIS_IP_);
	if (added && !pmu->commit_txn(pmu))
		return true;

	if (added)
		pmu->del(event, 0);
	pmu->cancel_txn(pmu);
	return false;
}

static inline void perfmon_event_mark_placed(struct perf_event *event)
{
	WRITE_ONCE(event->oncpu, smp_processor_id());
	WRITE_ONCE(event->state, PERF_EVENT_STATE_ACTIVE);
}

static inline void perfmon_event_unplace(struct perf_event *event)
{
	WRITE_ONCE(event->state, PERF_EVENT_STATE_OFF);
	WRITE_ONCE(event->oncpu, -1);
	event->pmu->del(event, 0);
}

/*
 * Move a breakpoint that is bound to this CPU. Such a one cannot be placed by us:
 * its debug register is reserved on the CPU only if it belongs to no thread.
 */
static inline void perfmon_breakpoint_move(struct perf_event *event, unsigned long address)
{
#ifdef CONFIG_HAVE_HW_BREAKPOINT
	if (event->state != PERF_EVENT_STATE_ACTIVE)
		return;
	event->pmu->del(event, 0);
	event->attr.bp_addr = address;
	counter_arch_bp(event)->address = address;
	event->pmu->add(event, PERF_EF_START);
#endif
}

#endif

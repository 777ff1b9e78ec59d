// SPDX-License-Identifier: GPL-2.0
/*
 * What cannot be done under the gate is done later: by an irq_work, by a
 * worker, or by the monitored thread on its way back to user level.
 */
#include <linux/freezer.h>
#include <linux/jiffies.h>
#include <linux/sched/signal.h>

#include "defer.h"
#include "notify.h"
#include "switch.h"
#include "throttle.h"

/* The freezer of cgroup v2 wakes only interruptible sleepers. */
#define BLOCKED_STATE	(TASK_INTERRUPTIBLE | TASK_FREEZABLE)
#define FREEZE_POLL_MS	100

void perfmon_defer(struct perfmon_instance *inst, enum perfmon_deferred what)
{
	perfmon_assert_gate(inst);

	set_bit(what, &inst->deferred);
	irq_work_queue(&inst->irq_work);
}

/* A thread does the work before it runs on, so none of its own events slip by. */
void perfmon_defer_to_target(struct perfmon_instance *inst)
{
	if (!inst->scope_ops->queue_on_thread) {
		perfmon_defer(inst, PERFMON_DEFER_WORK);
		return;
	}

	inst->scope_ops->queue_on_thread(inst);
	/* The return from an NMI runs no task work; that from an irq_work does. */
	if (in_nmi())
		irq_work_queue(&inst->irq_work);
}

void perfmon_defer_revival(struct perfmon_instance *inst)
{
	WRITE_ONCE(inst->revival_due, true);
	perfmon_defer_to_target(inst);
}

static void run_irq_work(struct irq_work *work)
{
	struct perfmon_instance *inst = container_of(work, struct perfmon_instance, irq_work);
	unsigned long todo = xchg(&inst->deferred, 0), flags;

	if (todo & (BIT(PERFMON_DEFER_SERVE) | BIT(PERFMON_DEFER_TRAP))) {
		local_irq_save(flags);
		if (todo & BIT(PERFMON_DEFER_TRAP))
			perfmon_serve_interrupt(inst, false);
		else
			perfmon_serve_trap(inst, NULL);
		local_irq_restore(flags);
	}
	if (todo & BIT(PERFMON_DEFER_WORK))
		queue_work(system_highpri_wq, &inst->work);
	if (todo & BIT(PERFMON_DEFER_TELL_WHOLE))
		perfmon_notify_for_whole(inst->whole);
	if (todo & BIT(PERFMON_DEFER_WAKE))
		perfmon_notify_later(inst);
}

void perfmon_catch_up(struct perfmon_instance *inst)
{
	if (!READ_ONCE(inst->switch_due) && !READ_ONCE(inst->revival_due))
		return;

	/* Detaching clears both, so whichever is still set belongs to a load that lasts. */
	mutex_lock(inst->mutex);
	if (READ_ONCE(inst->switch_due))
		perfmon_switch_if_due(inst);
	if (READ_ONCE(inst->revival_due)) {
		WRITE_ONCE(inst->revival_due, false);
		inst->engine->revive(inst);
	}
	mutex_unlock(inst->mutex);
}

void perfmon_before_user_level(struct perfmon_instance *inst)
{
	perfmon_notify_before_user_level(inst);
	perfmon_catch_up(inst);
}

static bool is_released(const struct perfmon_instance *inst, const bool *watched)
{
	return !READ_ONCE(*watched) || !READ_ONCE(inst->blocking) || !READ_ONCE(inst->must_block);
}

/* Whether a signal for @task, or a freezer, ends its wait for the reader */
bool perfmon_wait_is_cut_short(const struct perfmon_instance *inst, struct task_struct *task)
{
	return (inst->rules->signal_ends_blocking && signal_pending(task)) ||
	       fatal_signal_pending(task) || perfmon_task_must_freeze(task) || freezing(task);
}

bool perfmon_wait_for_reader(struct perfmon_instance *inst, const bool *watched)
{
	/* Otherwise it waits for a throttle to end. */
	if (!READ_ONCE(inst->must_block)) {
		schedule_timeout_killable(msecs_to_jiffies(PERFMON_THROTTLE_MS) + 1);
		return !fatal_signal_pending(current);
	}

	if (!wait_event_state(inst->blocked, is_released(inst, watched), BLOCKED_STATE))
		return true;
	if (perfmon_wait_is_cut_short(inst, current))
		return false;

	/* A signal's handler would run unmeasured. Sleep through it, and look up now and then. */
	wait_event_killable_timeout(inst->blocked, is_released(inst, watched),
				    msecs_to_jiffies(FREEZE_POLL_MS));
	return true;
}

/* After the gate, for whoever may have cleared must_block or blocking */
void perfmon_unblock(struct perfmon_instance *inst)
{
	if (inst->flags & PERFMON_CTX_BLOCK)
		wake_up(&inst->blocked);
}

void perfmon_defer_init(struct perfmon_instance *inst)
{
	init_irq_work(&inst->irq_work, run_irq_work);
	spin_lock_init(&inst->signal_lock);
	init_waitqueue_head(&inst->blocked);
}

/* The instance is unloaded for good. Each of these can only queue the next. */
void perfmon_defer_flush(struct perfmon_instance *inst)
{
	hrtimer_cancel(&inst->timer);
	irq_work_sync(&inst->irq_work);
	cancel_work_sync(&inst->work);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * What cannot be done under the gate is done later: by an irq_work, by a
 * worker, or by the monitored thread on its way back to user level.
 */
#include <linux/jiffies.h>

#include "defer.h"
#include "notify.h"
#include "switch.h"
#include "throttle.h"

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

	if (todo & BIT(PERFMON_DEFER_SERVE)) {
		local_irq_save(flags);
		perfmon_serve_trap(inst, NULL);
		local_irq_restore(flags);
	}
	if (todo & BIT(PERFMON_DEFER_WORK))
		queue_work(system_highpri_wq, &inst->work);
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

/* The instance may since have been unloaded, or loaded onto another thread. */
static bool blocks_current(struct perfmon_instance *inst)
{
	return READ_ONCE(inst->blocking) && READ_ONCE(inst->task) == current;
}

/* A signal that woke the thread would let it run unmeasured, so natively only a fatal one does. */
static unsigned int blocked_state(const struct perfmon_instance *inst)
{
	if (inst->rules->signal_ends_blocking)
		return TASK_INTERRUPTIBLE | TASK_FREEZABLE;
	return TASK_KILLABLE | TASK_FREEZABLE | TASK_NOLOAD;
}

void perfmon_before_user_level(struct perfmon_instance *inst)
{
	if (READ_ONCE(inst->signal_due)) {
		WRITE_ONCE(inst->signal_due, false);
		perfmon_messages_signal(&inst->output->messages);
	}
	perfmon_catch_up(inst);

	if (blocks_current(inst) && READ_ONCE(inst->throttled_until)) {
		schedule_timeout_killable(msecs_to_jiffies(PERFMON_THROTTLE_MS) + 1);
		local_irq_disable();
		perfmon_serve_trap(inst, NULL);
		local_irq_enable();
	}

	wait_event_state(inst->blocked, !blocks_current(inst) || !READ_ONCE(inst->must_block),
			 blocked_state(inst));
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
	init_waitqueue_head(&inst->blocked);
}

/* The instance is unloaded for good. Each of these can only queue the next. */
void perfmon_defer_flush(struct perfmon_instance *inst)
{
	hrtimer_cancel(&inst->timer);
	irq_work_sync(&inst->irq_work);
	cancel_work_sync(&inst->work);
}

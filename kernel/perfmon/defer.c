// SPDX-License-Identifier: GPL-2.0
/*
 * What cannot be done under the gate is done later: by an irq_work, by a
 * worker, or by the monitored thread on its way back to user level.
 */
#include <linux/jiffies.h>

#include "defer.h"
#include "gate.h"
#include "load.h"
#include "set.h"
#include "target.h"
#include "timer.h"

#define BLOCKED_STATE	(TASK_KILLABLE | TASK_FREEZABLE | TASK_NOLOAD)

void perfmon_defer(struct perfmon_context *ctx, enum perfmon_deferred what)
{
	perfmon_assert_gate(ctx);

	set_bit(what, &ctx->deferred);
	irq_work_queue(&ctx->irq_work);
}

/* A thread does this before it runs on, so none of its own events slip by. */
void perfmon_defer_to_target(struct perfmon_context *ctx)
{
	if (perfmon_is_system_wide(ctx)) {
		perfmon_defer(ctx, PERFMON_DEFER_WORK);
		return;
	}

	perfmon_thread_queue_work(ctx);
	/* The return from an NMI runs no task work; that from an irq_work does. */
	if (in_nmi())
		irq_work_queue(&ctx->irq_work);
}

static void run_irq_work(struct irq_work *work)
{
	struct perfmon_context *ctx = container_of(work, struct perfmon_context, irq_work);
	unsigned long todo = xchg(&ctx->deferred, 0), flags;

	if (todo & BIT(PERFMON_DEFER_SERVE)) {
		local_irq_save(flags);
		perfmon_trap(ctx, NULL);
		local_irq_restore(flags);
	}
	if (todo & BIT(PERFMON_DEFER_WORK))
		queue_work(system_highpri_wq, &ctx->work);
	if (todo & BIT(PERFMON_DEFER_WAKE))
		perfmon_notify_deliver(ctx);
}

static void catch_up(struct perfmon_context *ctx)
{
	mutex_lock(&ctx->mutex);
	perfmon_release_if_detached(ctx);
	perfmon_set_switch_if_due(ctx);
	mutex_unlock(&ctx->mutex);
}

static void run_work(struct work_struct *work)
{
	catch_up(container_of(work, struct perfmon_context, work));
}

/* The context may since have been unloaded, or loaded onto another thread. */
static bool blocks_current(struct perfmon_context *ctx)
{
	return READ_ONCE(ctx->blocking) && READ_ONCE(ctx->task) == current;
}

/*
 * Only a fatal signal ends these sleeps. Any other would let the thread run
 * its handler unmeasured, so it waits too.
 */
void perfmon_defer_thread_work(struct perfmon_context *ctx)
{
	if (READ_ONCE(ctx->switch_due))
		catch_up(ctx);

	if (blocks_current(ctx) && READ_ONCE(ctx->throttled_until)) {
		schedule_timeout_killable(msecs_to_jiffies(PERFMON_THROTTLE_WINDOW_MS) + 1);
		local_irq_disable();
		perfmon_trap(ctx, NULL);
		local_irq_enable();
	}

	wait_event_state(ctx->blocked, !blocks_current(ctx) || !READ_ONCE(ctx->must_block),
			 BLOCKED_STATE);
}

/* After the gate, for whoever may have cleared must_block or blocking */
void perfmon_unblock(struct perfmon_context *ctx)
{
	if (ctx->flags & PERFMON_CTX_BLOCK)
		wake_up(&ctx->blocked);
}

void perfmon_defer_init(struct perfmon_context *ctx)
{
	init_irq_work(&ctx->irq_work, run_irq_work);
	INIT_WORK(&ctx->work, run_work);
	init_waitqueue_head(&ctx->blocked);
}

/* The context is unloaded for good. Each of these can only queue the next. */
void perfmon_defer_flush(struct perfmon_context *ctx)
{
	hrtimer_cancel(&ctx->timer);
	irq_work_sync(&ctx->irq_work);
	cancel_work_sync(&ctx->work);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Telling the owner. The message is queued under the gate; the wake-up and the
 * signal follow as soon as that is safe.
 */
#include <linux/hardirq.h>

#include "defer.h"
#include "kcompat/exec.h"
#include "live.h"
#include "notify.h"

/*
 * A signal that is raised while a process is in exec stays pending, and then
 * kills the new program, which has no handler. Counters that watch only the user
 * level overflow there too: by skid, or because they count time.
 *
 * After an overflow in the kernel, the thread may go on to another CPU before the
 * irq_work runs. So a thread of the owner's process does not return to user level,
 * where it could begin an exec, until the signal is out. If it is in one already,
 * only the thread sends the signal. By then the exec has failed, or it has closed the
 * descriptor and no signal goes out. An exec that ends the load sends none either.
 */
static enum perfmon_signal arrange_signal(struct perfmon_instance *inst, enum perfmon_msg_type type)
{
	if (!inst->in_own_process || (inst->trap && inst->trap->user && in_nmi()) ||
	    !READ_ONCE(inst->output->messages.fasync))
		return PERFMON_SIGNAL_DUE;
	if (type == PERFMON_MSG_END)
		return inst->end == PERFMON_END_EXEC ? PERFMON_SIGNAL_NONE : PERFMON_SIGNAL_DUE;
	if (inst->scope_ops->queue_on_thread(inst) && perfmon_task_is_calling_exec(inst->task))
		return PERFMON_SIGNAL_AFTER_EXEC;
	return PERFMON_SIGNAL_DUE;
}

void perfmon_notify(struct perfmon_instance *inst, enum perfmon_msg_type type, u64 pmds)
{
	const struct perfmon_site *site = &inst->sample.site;
	bool is_overflow = type == PERFMON_MSG_OVERFLOW;
	struct perfmon_output *output = inst->output;
	struct perfmon_message message = {
		.ip = is_overflow ? site->ip : 0,
		.pmds = pmds,
		.pid = is_overflow || inst->task ? site->pid : 0,
		.tid = is_overflow || inst->task ? site->tid : 0,
		.cpu = smp_processor_id(),
		.type = type,
		.end = inst->end,
	};

	perfmon_assert_gate(inst);

	if (inst->whole) {
		perfmon_defer(inst, PERFMON_DEFER_TELL_WHOLE);
		return;
	}
	message.set = inst->live->id;
	if (type != PERFMON_MSG_END)
		output->notifications++;
	if (type == PERFMON_MSG_END || !(inst->flags & PERFMON_CTX_NO_MSG))
		perfmon_messages_post(&output->messages, &message);

	/* Where it is safe, spare the second interrupt that an irq_work costs. */
	if (inst->trap && inst->trap->user && !in_nmi() && !IS_ENABLED(CONFIG_PREEMPT_RT)) {
		inst->wake_after_trap = true;
		return;
	}
	WRITE_ONCE(inst->signal, arrange_signal(inst, type));
	perfmon_defer(inst, PERFMON_DEFER_WAKE);
}

/* The queue takes one writer at a time, so parts and members post under the whole's gate. */
void perfmon_notify_for_whole(struct perfmon_instance *whole)
{
	unsigned long flags;

	local_irq_save(flags);
	perfmon_gate_enter(whole, -1);
	if (whole->attached)
		perfmon_notify(whole, PERFMON_MSG_WATERMARK, 0);
	perfmon_serve_and_leave(whole);
	local_irq_restore(flags);
}

void perfmon_notify_now(struct perfmon_instance *inst)
{
	perfmon_messages_wake(&inst->output->messages);
	perfmon_messages_signal(&inst->output->messages);
}

/* The lock makes the thread wait while the irq_work sends, on whichever CPU. */
static void send_signal(struct perfmon_instance *inst, bool exec_is_over)
{
	enum perfmon_signal signal;
	unsigned long flags;

	spin_lock_irqsave(&inst->signal_lock, flags);
	signal = READ_ONCE(inst->signal);
	if (signal == PERFMON_SIGNAL_DUE || (signal == PERFMON_SIGNAL_AFTER_EXEC && exec_is_over)) {
		WRITE_ONCE(inst->signal, PERFMON_SIGNAL_NONE);
		perfmon_messages_signal(&inst->output->messages);
	}
	spin_unlock_irqrestore(&inst->signal_lock, flags);
}

/* The current thread has gone into an exec between its NMI and our irq_work. */
static void leave_signal_to_thread(struct perfmon_instance *inst)
{
	if (!perfmon_gate_try(inst, smp_processor_id()))
		return;
	if (inst->signal == PERFMON_SIGNAL_DUE && inst->scope_ops->queue_on_thread(inst))
		WRITE_ONCE(inst->signal, PERFMON_SIGNAL_AFTER_EXEC);
	perfmon_serve_and_leave(inst);
}

void perfmon_notify_later(struct perfmon_instance *inst)
{
	perfmon_messages_wake(&inst->output->messages);
	if (READ_ONCE(inst->in_own_process) && READ_ONCE(inst->task) == current &&
	    perfmon_task_is_calling_exec(current))
		leave_signal_to_thread(inst);
	send_signal(inst, false);
}

void perfmon_notify_before_user_level(struct perfmon_instance *inst)
{
	if (READ_ONCE(inst->in_own_process))
		send_signal(inst, true);
}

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
	if (inst->trap && inst->trap->user && !in_nmi() && !IS_ENABLED(CONFIG_PREEMPT_RT))
		inst->wake_after_trap = true;
	else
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

/*
 * A signal that is raised while a process is in exec stays pending, and then
 * kills the new program, which has no handler. Counters that watch only the user
 * level overflow there too: by skid, or because they count time.
 *
 * So the thread sends that signal itself, on its way back to user level. By then
 * the exec has failed, or it has closed the descriptor and no signal goes out.
 * An exec that ends the load sends none either.
 */
static bool withhold_signal(struct perfmon_instance *inst)
{
	if (!inst->attached)
		return inst->end == PERFMON_END_EXEC;
	if (!perfmon_task_is_calling_exec(inst->task))
		return false;
	WRITE_ONCE(inst->signal_due, true);
	return inst->scope_ops->queue_on_thread(inst);
}

/* If the thread has moved on to another CPU since the overflow, we cannot look at it. */
static bool signal_must_wait(struct perfmon_instance *inst)
{
	bool entered = false, wait = false;
	unsigned long flags;
	int cpu;

	local_irq_save(flags);
	do {
		cpu = READ_ONCE(inst->cpu);
		if (cpu >= 0 && cpu != smp_processor_id())
			break;
		entered = perfmon_gate_try(inst, cpu);
		cpu_relax();
	} while (!entered);

	if (entered) {
		wait = inst->in_own_process && withhold_signal(inst);
		perfmon_serve_and_leave(inst);
	}
	local_irq_restore(flags);
	return wait;
}

void perfmon_notify_later(struct perfmon_instance *inst)
{
	struct perfmon_messages *messages = &inst->output->messages;

	perfmon_messages_wake(messages);
	if (!READ_ONCE(inst->in_own_process) || !signal_must_wait(inst))
		perfmon_messages_signal(messages);
}

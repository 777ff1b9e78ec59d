// SPDX-License-Identifier: GPL-2.0
/*
 * What follows when a counter wraps: a sample, then either a short reset, or
 * masking, a message and a long reset at the restart.
 *
 * Wraps are found by arithmetic wherever counts are added up. An interrupt is
 * only a prompt to look, so a late, lost or spurious one does no harm.
 */
#include <linux/math64.h>
#include <linux/ptrace.h>
#include <asm/irq_regs.h>

#include "defer.h"
#include "hold.h"
#include "kcompat/exec.h"
#include "keys.h"
#include "ledger.h"
#include "notify.h"
#include "output/callers.h"
#include "period.h"
#include "switch.h"
#include "throttle.h"
#include "trace.h"

/* How often the holder of the gate serves what came up meanwhile, before it throttles */
#define MOST_ROUNDS		2

static __always_inline u64 reload(struct perfmon_instance *inst, struct perfmon_live_set *live,
				  unsigned long num, u64 value)
{
	struct perfmon_pmd_state *pmd = &live->pmds[num];

	if (unlikely(live->set->elaborate >> num & 1))
		value = perfmon_next_period(inst, num, value);
	pmd->last_reset = value;
	pmd->value = value;
	return value;
}

/* Whole periods among @events are overflows that got no interrupt. Returns the rest. */
static noinline u64 skip_periods(struct perfmon_instance *inst, unsigned int num, u64 events,
				 u64 period)
{
	u64 skipped = period ? div64_u64_rem(events, period, &events) : 0;

	if (inst->live->ledger)
		inst->live->ledger->entries[num].banked += skipped * period;
	inst->stats.overflows += skipped;
	inst->stats.skipped += skipped;
	perfmon_buffer_lose(&inst->output->buffer, skipped);
	return events;
}

/* A counter that wrapped keeps the events that came after, so the count stays exact. */
static __always_inline void short_reset(struct perfmon_instance *inst, u64 wrapped, u64 companions)
{
	struct perfmon_live_set *live = inst->live;
	unsigned long num;

	perfmon_for_each_reg(num, wrapped) {
		u64 excess = live->pmds[num].value;
		u64 period = -reload(inst, live, num, live->set->pmds[num].short_reset);

		if (unlikely(excess >= period))
			excess = skip_periods(inst, num, excess, period);
		live->pmds[num].value += excess;
	}
	if (unlikely(companions))
		perfmon_for_each_reg(num, companions & ~wrapped)
			reload(inst, live, num, live->set->pmds[num].short_reset);
}

void perfmon_pay_resets(struct perfmon_instance *inst)
{
	struct perfmon_live_set *live = inst->live;
	unsigned int num;

	perfmon_for_each_reg(num, inst->owed_resets)
		reload(inst, live, num, live->set->pmds[num].long_reset);
	inst->wrapped &= ~inst->owed_resets;
	inst->owed_resets = 0;
}

/* Where @task entered the kernel. During an exec, that may be a privileged program's address. */
static unsigned long entry_point(struct task_struct *task)
{
	unsigned long ip;

	if (!task->mm || task->flags & PF_KTHREAD || perfmon_task_is_changing_program(task))
		return 0;
	ip = instruction_pointer(task_pt_regs(task));
	return ip < TASK_SIZE_MAX ? ip : 0;
}

static __always_inline void locate(struct perfmon_instance *inst)
{
	struct perfmon_site *site = &inst->sample.site;
	const struct perfmon_trap *trap = inst->trap;

	if (likely(trap && trap->user && trap->ip < TASK_SIZE_MAX)) {
		site->ip = trap->ip;
		site->flags = 0;
	} else if (trap && inst->show_kernel) {
		site->ip = trap->ip;
		site->flags = PERFMON_SAMPLE_KERNEL;
	} else {
		site->ip = entry_point(inst->task ?: current);
		site->flags = PERFMON_SAMPLE_INEXACT;
	}
}

static noinline void describe(struct perfmon_instance *inst)
{
	struct task_struct *task = inst->task ?: current;
	const struct perfmon_live_set *live = inst->live;
	u64 data_pmds = live->set->used & inst->model->data_pmds;

	if (inst->whole || !inst->task) {
		inst->sample.site.pid = task_tgid_nr_ns(task, inst->pid_ns);
		inst->sample.site.tid = task_pid_nr_ns(task, inst->pid_ns);
	}
	if (inst->keys)
		perfmon_keys_find(inst, task, data_pmds ? live->pmds[__ffs64(data_pmds)].value : 0);
}

/*
 * A data address belongs to one overflow: the one that trapped. Any other counter
 * that is found wrapped, now or later under the same trap, has none.
 */
static noinline void take_address(struct perfmon_instance *inst, u64 wrapped)
{
	struct perfmon_pmd_state *pmd = &inst->live->pmds[__ffs64(inst->model->trap_pmds)];
	struct perfmon_trap *trap = inst->trap;

	inst->addressed = trap && trap->address ? inst->engine->trapped(inst, trap) & wrapped : 0;
	pmd->value = inst->addressed ? trap->address : 0;
	if (trap)
		trap->address = 0;
}

/* The sample of counter @num is to have the values of @pmds. */
static noinline void choose_values(struct perfmon_instance *inst, unsigned int num, u64 pmds)
{
	inst->sample.nr_values = hweight64(pmds);
	inst->sample.blank = perfmon_live_secrets(inst, inst->live, pmds) |
			     (inst->addressed >> num & 1 ? 0 : inst->model->trap_pmds);
}

static void mask(struct perfmon_instance *inst, u64 wrapped, bool notify)
{
	perfmon_hold(inst, PERFMON_HOLD_MASKED);
	inst->notified = notify;
	if (!notify)
		return;

	if (inst->rules->reports_notifying_pmds_only)
		wrapped &= inst->live->set->notify;
	perfmon_notify(inst, PERFMON_MSG_OVERFLOW, wrapped);
	if (inst->blocking) {
		WRITE_ONCE(inst->must_block, true);
		perfmon_defer_to_target(inst);
	}
}

/*
 * A thread that must miss no sample waits for the ring's reader. It can do that only
 * on its way to user level, and what it does in the kernel until then still counts.
 * After an interrupt at user level, it has nothing of its own to do there.
 */
static noinline void wait_for_reader(struct perfmon_instance *inst, u64 wrapped)
{
	const struct perfmon_trap *trap = inst->trap;

	/* Records of other kinds fill a ring too, and then no counter has wrapped. */
	if (!inst->must_block)
		perfmon_notify(inst, wrapped ? PERFMON_MSG_OVERFLOW : PERFMON_MSG_WATERMARK, wrapped);
	WRITE_ONCE(inst->must_block, true);
	/* Giving up the wait causes events too, so the thread would never get to its signal. */
	if (inst->task && perfmon_wait_is_cut_short(inst, inst->task))
		return;
	perfmon_defer_to_target(inst);
	if (trap && trap->user && trap->limited)
		perfmon_hold(inst, PERFMON_HOLD_WAITING);
}

/* The ring has changed, and not by a sample. */
void perfmon_mind_ring(struct perfmon_instance *inst)
{
	struct perfmon_buffer *buffer = &inst->output->buffer;
	unsigned int state = buffer->format->state(buffer);

	if (state & PERFMON_BUFFER_NEEDS_READER)
		perfmon_notify(inst, PERFMON_MSG_WATERMARK, 0);
	if (!(state & PERFMON_BUFFER_NEARLY_FULL))
		WRITE_ONCE(inst->must_block, false);
	else if (inst->blocking && !inst->must_block)
		wait_for_reader(inst, 0);
}

/*
 * Act on the buffer's @state. Returns true if the instance now waits for RESTART,
 * which brings the long resets in place of the short ones.
 */
static noinline bool mind_buffer(struct perfmon_instance *inst, unsigned int state, u64 wrapped)
{
	struct perfmon_buffer *buffer = &inst->output->buffer;
	bool notify = wrapped & inst->live->set->notify;

	if (state & PERFMON_BUFFER_NEEDS_READER)
		perfmon_notify(inst, PERFMON_MSG_WATERMARK, 0);

	if (state & PERFMON_BUFFER_NEEDS_RESTART) {
		buffer->format->filled(buffer);
	} else if (!(state & PERFMON_BUFFER_ABSENT) ||
		   (!notify && (!inst->rules->masks_without_notify || inst->turn_over))) {
		return false;
	}
	mask(inst, wrapped, notify);
	return true;
}

static __always_inline void handle_overflow(struct perfmon_instance *inst)
{
	struct perfmon_live_set *live = inst->live;
	const struct perfmon_set *set = live->set;
	u64 wrapped = inst->wrapped, companions = 0;
	unsigned int state = 0;
	unsigned long num;

	inst->wrapped = 0;
	live->overflowed = wrapped;
	locate(inst);
	if (unlikely(set->used & inst->model->trap_pmds))
		take_address(inst, wrapped);
	if (unlikely(inst->describes_samples))
		describe(inst);

	perfmon_for_each_reg(num, wrapped) {
		struct perfmon_buffer *buffer = &inst->output->buffer;
		const struct perfmon_pmd_rules *rules = &set->pmds[num];

		inst->stats.overflows++;
		companions |= rules->reset_pmds;
		inst->sample.num = num;
		if (unlikely(rules->smpl_pmds))
			choose_values(inst, num, rules->smpl_pmds);
		if (unlikely(live->pmds[num].switch_left))
			perfmon_count_towards_switch(inst, num);
		state |= buffer->format->write(buffer, &inst->sample);
	}
	trace_perfmon_overflow(inst, wrapped);

	if (unlikely(state) && mind_buffer(inst, state, wrapped)) {
		inst->owed_resets = wrapped | companions;
		return;
	}
	short_reset(inst, wrapped, companions);
	if (unlikely(state & PERFMON_BUFFER_NEARLY_FULL) && inst->blocking)
		wait_for_reader(inst, wrapped);
}

static noinline void mind_deadlines(struct perfmon_instance *inst)
{
	if (inst->throttled_until && inst->since >= inst->throttled_until)
		inst->throttled_until = 0;
	if (!inst->throttled_until && perfmon_turn_is_ending(inst) && !perfmon_turn_left(inst->live))
		perfmon_switch_sets(inst);
}

/* Act on whatever the counters and the clock now say. */
static __always_inline void serve(struct perfmon_instance *inst, const struct perfmon_trap *trap)
{
	u64 spent_at = trap && trap->limited ? perfmon_charge_interrupt() : 0;

	perfmon_assert_gate(inst);

	if (unlikely(inst->holds & PERFMON_HOLD_UNLOADED))
		return;

	perfmon_pause(inst);
	if (likely(inst->wrapped && !(inst->holds & PERFMON_HOLD_MASKED)))
		handle_overflow(inst);
	if (unlikely(inst->timed))
		mind_deadlines(inst);

	/* A masked instance cannot storm: each interrupt takes a restart. */
	if (unlikely(spent_at) && !(inst->holds & PERFMON_HOLD_MASKED))
		perfmon_renew_budget(inst, spent_at);
	perfmon_resume(inst);
}

void perfmon_serve(struct perfmon_instance *inst)
{
	serve(inst, inst->trap);
}

static bool has_overflow(const struct perfmon_instance *inst)
{
	return inst->wrapped && !(inst->holds & (PERFMON_HOLD_MASKED | PERFMON_HOLD_UNLOADED));
}

/* Serve until nothing is left, leave the gate, and do the wake-up that a trap has put off. */
void perfmon_serve_until_left(struct perfmon_instance *inst)
{
	struct perfmon_trap *trap = inst->trap;
	unsigned int rounds = 0;
	bool wake = false;

	for (;;) {
		while (perfmon_gate_take_pending(inst) || (has_overflow(inst) && rounds <= MOST_ROUNDS)) {
			/*
			 * They come faster than they are served. A throttle stops interrupts
			 * and set switches. Serving can itself wrap a clock, so such an
			 * overflow is left for the throttle's end.
			 */
			if (++rounds > MOST_ROUNDS)
				perfmon_throttle(inst);
			perfmon_serve(inst);
		}
		wake |= inst->wake_after_trap;
		inst->wake_after_trap = false;
		inst->trap = NULL;
		if (perfmon_gate_try_leave(inst))
			break;
		inst->trap = trap;
	}
	if (wake)
		perfmon_notify_now(inst);
}

/*
 * A sample that may not show the kernel names the place where the thread entered it. An NMI
 * can come before that is on record. An ordinary interrupt cannot, so leave the sample to one.
 */
static noinline bool put_off_if_early(struct perfmon_instance *inst, const struct perfmon_trap *trap)
{
	if (inst->show_kernel || inst->holds & PERFMON_HOLD_UNLOADED || !perfmon_may_be_entering(trap->regs))
		return false;
	perfmon_defer(inst, PERFMON_DEFER_TRAP);
	perfmon_serve_and_leave(inst);
	return true;
}

void perfmon_serve_trap(struct perfmon_instance *inst, struct perfmon_trap *trap)
{
	if (!perfmon_gate_enter_or_post(inst))
		return;
	if (unlikely(trap && !trap->user) && put_off_if_early(inst, trap))
		return;
	inst->trap = trap;
	serve(inst, trap);

	inst->trap = NULL;
	if (likely(!inst->wrapped && !inst->wake_after_trap && perfmon_gate_try_leave(inst)))
		return;
	inst->trap = trap;
	perfmon_serve_until_left(inst);
}

/* From one of our own interrupts, which stands in for the PMU's */
void perfmon_serve_interrupt(struct perfmon_instance *inst, bool from_timer)
{
	struct pt_regs *regs = get_irq_regs();
	struct perfmon_trap trap = {
		.regs = regs,
		.ip = regs ? instruction_pointer(regs) : 0,
		.user = regs && user_mode(regs),
		.limited = true,
		.from_timer = from_timer,
	};

	perfmon_serve_trap(inst, &trap);
}

void perfmon_unmask(struct perfmon_instance *inst)
{
	perfmon_pay_resets(inst);
	WRITE_ONCE(inst->must_block, false);
	inst->timed |= !!inst->live->binding.clocked;
	trace_perfmon_restart(inst);
	if (likely(!inst->switch_due && !inst->turn_over)) {
		perfmon_unhold(inst, PERFMON_HOLD_MASKED);
		return;
	}
	perfmon_change_holds(inst, (inst->holds & ~PERFMON_HOLD_MASKED) | PERFMON_HOLD_TURN_OVER);
	perfmon_switch_sets(inst);
}

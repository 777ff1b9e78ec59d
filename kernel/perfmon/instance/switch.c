// SPDX-License-Identifier: GPL-2.0
/*
 * Taking turns: how one set hands over to the next.
 */
#include "defer.h"
#include "hold.h"
#include "ledger.h"
#include "switch.h"
#include "throttle.h"
#include "trace.h"

/* A shorter turn would be mostly the switch itself. */
#define MIN_TURN_NS		(100 * NSEC_PER_USEC)
#define TURN_TO_SWITCH_RATIO	4

struct change {
	perfmon_gated_fn commit;
	void *arg;
};

void perfmon_renew_turn(struct perfmon_instance *inst)
{
	struct perfmon_live_set *live = inst->live;
	u64 turn = READ_ONCE(inst->shortest_turn_ns), wanted = live->set->timeout_ns;

	if (live->set->flags & PERFMON_SET_SWITCH_TIME) {
		turn = clamp_t(u64, wanted, max_t(u64, turn, MIN_TURN_NS), S64_MAX);
		if (turn > wanted)
			inst->stats.throttles++;
	}
	live->deadline_ns = live->active_ns + turn;
}

/* Counter @num has overflowed. If that ends the set's turn, perfmon_serve() does the rest. */
void perfmon_count_towards_switch(struct perfmon_instance *inst, unsigned int num)
{
	struct perfmon_live_set *live = inst->live;

	if (!(live->set->flags & PERFMON_SET_SWITCH_OVERFLOW) || --live->pmds[num].switch_left)
		return;

	if (!perfmon_minds_time(inst))
		perfmon_account(inst);
	inst->turn_over = true;
	inst->timed = true;

	/*
	 * A turn has a minimum length so that switching cannot starve the thread. A
	 * page fault or breakpoint needs none: the thread has to run to cause one.
	 */
	if (inst->holds || (inst->trap && !inst->trap->limited))
		live->deadline_ns = live->active_ns;
	else if (perfmon_turn_left(live))
		inst->stats.throttles++;
}

/* Make @live the active set. Counting is held. */
void perfmon_begin_turn(struct perfmon_instance *inst, struct perfmon_live_set *live)
{
	unsigned int num;

	perfmon_assert_gate(inst);

	perfmon_pay_resets(inst);
	if (inst->tally)
		perfmon_ledger_settle(inst);
	inst->live->wrapped = inst->wrapped;
	inst->wrapped = live->wrapped;
	live->wrapped = 0;
	WRITE_ONCE(inst->live, live);
	inst->sample.set = live->set;
	inst->sample.pmds = live->pmds;
	WRITE_ONCE(inst->switch_due, false);
	inst->turn_over = false;
	inst->timed = true;

	live->runs++;
	perfmon_renew_turn(inst);
	perfmon_for_each_reg(num, live->set->used)
		live->pmds[num].switch_left = live->set->pmds[num].switch_count;
}

static int hand_over(struct perfmon_instance *inst, void *next)
{
	/* The thread may have exited while the engine slept. */
	if (perfmon_is_loaded(inst)) {
		trace_perfmon_set_switch(inst, next);
		perfmon_begin_turn(inst, next);
		perfmon_unhold(inst, PERFMON_HOLD_TURN_OVER);
	}
	return 0;
}

/*
 * The active set's turn is over. The switch may have to wait, for a restart or
 * for somewhere to sleep. A set whose time is up counts on meanwhile. One that
 * has overflowed must not, or it could mask again and again and never leave.
 */
void perfmon_switch_sets(struct perfmon_instance *inst)
{
	struct perfmon_live_set *next = inst->live->next;
	u32 holds = inst->holds;

	WRITE_ONCE(inst->switch_due, true);
	if (holds & PERFMON_HOLD_MASKED)
		return;
	if (inst->engine->exchange && next != inst->live) {
		if (inst->turn_over)
			perfmon_hold(inst, PERFMON_HOLD_TURN_OVER);
		perfmon_defer_to_target(inst);
		return;
	}

	perfmon_hold(inst, PERFMON_HOLD_CHANGING);
	hand_over(inst, next);
	perfmon_change_holds(inst, holds & ~PERFMON_HOLD_TURN_OVER);
}

static int begin_change(struct perfmon_instance *inst, void *unused)
{
	perfmon_hold(inst, PERFMON_HOLD_CHANGING);
	return 0;
}

static int finish_change(struct perfmon_instance *inst, void *arg)
{
	struct change *change = arg;

	perfmon_hold(inst, PERFMON_HOLD_CHANGING);
	change->commit(inst, change->arg);
	inst->timed = true;
	perfmon_unhold(inst, PERFMON_HOLD_CHANGING);
	return 0;
}

/*
 * Call @commit under the gate with counting held, to make @to the active binding.
 * An engine that must sleep to exchange bindings does so just before; the active
 * set of such an engine changes only under the mutex.
 */
void perfmon_change_binding(struct perfmon_instance *inst, const struct perfmon_binding *to,
			    perfmon_gated_fn commit, void *arg)
{
	struct change change = { commit, arg };

	lockdep_assert_held(inst->mutex);

	if (inst->engine->exchange && to != &inst->live->binding) {
		if (!(READ_ONCE(inst->holds) & PERFMON_HOLD_CHANGING))
			perfmon_call_gated(inst, begin_change, NULL);
		inst->engine->exchange(&inst->live->binding, to);
	}
	perfmon_call_gated(inst, finish_change, &change);
}

void perfmon_switch_to(struct perfmon_instance *inst, struct perfmon_live_set *live)
{
	perfmon_change_binding(inst, &live->binding, hand_over, live);
}

/*
 * A masked set keeps its turn, and its values, until the restart. Stopping the
 * counters can itself find the overflow that masks it, so decide only after that.
 */
static int begin_due_switch(struct perfmon_instance *inst, void *unused)
{
	if (!inst->switch_due)
		return -EALREADY;
	perfmon_hold(inst, PERFMON_HOLD_CHANGING);
	if (inst->wrapped)
		perfmon_serve(inst);
	if (!(inst->holds & PERFMON_HOLD_MASKED))
		return 0;
	perfmon_unhold(inst, PERFMON_HOLD_CHANGING);
	return -EBUSY;
}

/*
 * A thread does this on its way to user level, and would never get there if
 * each turn were over first. So a turn lasts several times as long as a switch.
 */
void perfmon_switch_if_due(struct perfmon_instance *inst)
{
	u64 began = perfmon_now(), turn;

	lockdep_assert_held(inst->mutex);

	if (!inst->engine->exchange || perfmon_call_gated(inst, begin_due_switch, NULL))
		return;
	perfmon_switch_to(inst, inst->live->next);

	turn = inst->task == current ? TURN_TO_SWITCH_RATIO * (perfmon_now() - began) : 0;
	WRITE_ONCE(inst->shortest_turn_ns, clamp_t(s64, turn, MIN_TURN_NS, PERFMON_THROTTLE_NS));
}

// SPDX-License-Identifier: GPL-2.0
/*
 * An instance's life. Each load attaches it to a target, which scope/ does, then
 * reserves the engine, binds the sets and activates.
 *
 * A load ends in two steps, because a thread's exit gives us nowhere to sleep.
 * Detaching makes the counts final, and unloading gives back what the load took.
 */
#include <linux/pid_namespace.h>

#include "defer.h"
#include "hold.h"
#include "keys.h"
#include "notify.h"
#include "switch.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

atomic_t perfmon_loaded_threads, perfmon_loaded_cpus;

void perfmon_instance_init(struct perfmon_instance *inst, struct mutex *mutex,
			   struct perfmon_output *output, struct perfmon_owner *owner)
{
	inst->mutex = mutex;
	inst->owner = owner;
	inst->output = output;
	inst->holds = PERFMON_HOLDS_IDLE;
	inst->engine_holds = U32_MAX;
	xa_init_flags(&inst->sets, XA_FLAGS_ACCOUNT);
	perfmon_gate_init(inst);
	perfmon_timer_init(inst);
	perfmon_defer_init(inst);
}

void perfmon_instance_create(struct perfmon_instance *inst, const struct perfmon_model *model,
			     const struct perfmon_dialect_rules *rules, u32 flags)
{
	inst->model = model;
	inst->engine = model->engine;
	inst->rules = rules;
	inst->flags = flags;
	inst->describes_samples = perfmon_is_spread(inst) || perfmon_is_system_wide(inst) ||
				  (flags & PERFMON_CTX_MAPPINGS);
	inst->pid_ns = get_pid_ns(task_active_pid_ns(current));
}

void perfmon_instance_uncreate(struct perfmon_instance *inst)
{
	if (inst->pid_ns)
		put_pid_ns(inst->pid_ns);
	inst->pid_ns = NULL;
}

/*
 * It is unloaded for good. A late trap or a thread's queued work may still look
 * at it, but goes no further than its holds.
 */
void perfmon_instance_destroy(struct perfmon_instance *inst)
{
	if (inst->keys)
		perfmon_keys_withdraw(inst);
	if (inst->engine_keeps)
		inst->engine->discard(inst);
	perfmon_defer_flush(inst);
	perfmon_instance_uncreate(inst);
}

int perfmon_instance_reserve(struct perfmon_instance *inst, struct perfmon_error *err)
{
	int ret;

	lockdep_assert_held(inst->mutex);

	memset(inst->engine_state, 0, sizeof(inst->engine_state));
	ret = inst->engine->reserve(inst, err);
	inst->bound = !ret;
	return ret;
}

static void count_load(const struct perfmon_instance *inst, int change)
{
	if (!inst->whole)
		atomic_add(change, perfmon_is_system_wide(inst) ? &perfmon_loaded_cpus :
								  &perfmon_loaded_threads);
}

static int activate(struct perfmon_instance *inst, void *arg)
{
	const struct perfmon_activation *how = arg;

	if (!inst->attached)
		return -ESRCH;

	inst->end = PERFMON_END_NONE;
	inst->show_kernel = how->show_kernel;
	WRITE_ONCE(inst->blocking, inst->flags & PERFMON_CTX_BLOCK);
	inst->output->buffer.reader_called = false;
	perfmon_begin_turn(inst, how->first);
	if (inst->engine->set_loaded)
		inst->engine->set_loaded(inst, true);

	count_load(inst, 1);
	trace_perfmon_load(inst);
	perfmon_unhold(inst, PERFMON_HOLD_UNLOADED);
	if (how->flags & PERFMON_LOAD_START)
		perfmon_start_or_stop(inst, true);
	inst->start_on_exec = how->flags & PERFMON_LOAD_START_ON_EXEC;
	return 0;
}

/* Fails if the target has gone away since it was attached. */
int perfmon_instance_activate(struct perfmon_instance *inst, struct perfmon_activation *how)
{
	return perfmon_call_gated(inst, activate, how);
}

static void deactivate(struct perfmon_instance *inst, enum perfmon_end end)
{
	bool quiet = inst->rules->no_end_for_self && inst->self_monitoring;

	/* The last events may have overflowed a counter; that is still a sample. */
	WRITE_ONCE(inst->blocking, false);
	perfmon_hold(inst, PERFMON_HOLD_CHANGING);
	if (inst->wrapped)
		perfmon_serve(inst);
	if (inst->engine->set_loaded)
		inst->engine->set_loaded(inst, false);

	inst->end = end;
	count_load(inst, -1);
	trace_perfmon_unload(inst);
	if (end != PERFMON_END_UNLOAD && !quiet)
		perfmon_notify(inst, PERFMON_MSG_END, 0);
}

void perfmon_instance_detach(struct perfmon_instance *inst, enum perfmon_end end)
{
	perfmon_assert_gate(inst);

	if (!inst->attached)
		return;
	if (perfmon_is_loaded(inst))
		deactivate(inst, end);

	inst->throttled_until = 0;
	perfmon_change_holds(inst, PERFMON_HOLDS_IDLE);
	inst->wrapped = 0;
	inst->owed_resets = 0;
	inst->observed = false;
	inst->start_on_exec = false;
	inst->turn_over = false;
	inst->shortest_turn_ns = 0;
	WRITE_ONCE(inst->switch_due, false);
	WRITE_ONCE(inst->revival_due, false);
	WRITE_ONCE(inst->must_block, false);
	if (READ_ONCE(inst->signal) == PERFMON_SIGNAL_AFTER_EXEC)
		WRITE_ONCE(inst->signal, PERFMON_SIGNAL_NONE);

	inst->scope_ops->vacate(inst);
	inst->faulter = NULL;
	WRITE_ONCE(inst->cpu, -1);
	WRITE_ONCE(inst->attached, false);

	/* The scope's worker finishes the job. */
	if (end != PERFMON_END_UNLOAD)
		perfmon_defer(inst, PERFMON_DEFER_WORK);
}

static int detach_for_unload(struct perfmon_instance *inst, void *unused)
{
	perfmon_instance_detach(inst, PERFMON_END_UNLOAD);
	return 0;
}

void perfmon_instance_unload(struct perfmon_instance *inst)
{
	struct perfmon_live_set *live;

	lockdep_assert_held(inst->mutex);

	/* Even if it is detached already, this waits for whoever did that. */
	perfmon_call_gated(inst, detach_for_unload, NULL);
	perfmon_unblock(inst);
	if (!inst->bound)
		return;

	perfmon_for_each_live_set(live, inst->live) {
		perfmon_live_unbind(inst, &live->binding);
		live->wrapped = 0;
	}
	inst->engine->release(inst);
	inst->engine_holds = U32_MAX;
	inst->bound = false;
}

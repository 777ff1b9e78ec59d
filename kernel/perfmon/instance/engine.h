/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an instance asks of the engine that makes it count.
 */
#ifndef PERFMON_INSTANCE_ENGINE_H
#define PERFMON_INSTANCE_ENGINE_H

#include "base/error.h"
#include "base/set.h"

struct perfmon_instance;
struct perfmon_trap;
struct task_struct;

/**
 * struct perfmon_binding - what an engine has made of one config
 * @clocked: counters that the core is to advance with time
 * @switched: counters that the core is to advance at each of the thread's context switches
 * @samplers: for an engine with depart(), on entry: the counters that are meant to overflow
 * @stand_ins: those of @clocked that were asked to count cycles
 * @mute: counters that cannot interrupt
 * @common: those of @mute that could, if they were bound anew as @samplers
 * @private: the engine's, from its bind() to its unbind()
 */
struct perfmon_binding {
	u64 clocked;
	u64 switched;
	u64 samplers;
	u64 stand_ins;
	u64 mute;
	u64 common;
	void *private;
};

/**
 * struct perfmon_engine - what makes a model's registers count
 * @name: for fdinfo
 * @id: for users
 * @exclusive: only one instance at a time can count on a CPU
 * @floating: optional. The variant of this engine that parts run on, and threads
 *	that share.
 *
 * @reserve: a load begins, and inst->task or inst->target_cpu names the target.
 *	The engine's state is zeroed. It may take holds out of inst->engine_holds.
 * @release: the load is over, and every binding has been undone
 * @discard: called as the context goes, if @release has left something in inst->engine_keeps
 * @bind: optional. Get ready to count with @config, less the task PMDs.
 *	@active: this is the first set that will count.
 * @unbind: optional. Undo that, if it was done.
 * @exchange: optional. Move the counting from one binding to another. An engine
 *	that has this can switch sets only where it may sleep.
 * @revive: optional. Called soon after the engine's perfmon_defer_revival().
 *
 * @start: count on from the active set's values
 * @stop: bring the values up to date, and leave them alone from now on
 * @sync: bring the values up to date
 * @pause: likewise, but the core will change values, and then call @resume or @stop
 * @resume: count on. It may also come straight after @start.
 * @observe: called if inst->observed, before each command and as the thread leaves
 *	its CPU. The engine looks for what has changed behind the core's back.
 * @arrive: optional. Called if inst->observed, as the thread comes back to a CPU.
 * @depart: optional. The instance has stopped, and is leaving this CPU.
 * @before_switch: optional, for the direct engine. The instance counts on this CPU, and @next is
 *	about to run there. Interrupts are off, but the gate is not held.
 * @patience: optional. For how many nanoseconds the counters may go without a @pause, or U64_MAX.
 *	It is for those that cannot interrupt. U64_MAX must hold until the binding changes.
 * @trapped: for models with a PERFMON_PMD_IS_FROM_TRAP: the counters that caused @trap
 * @set_started: optional. START or STOP is about to take effect.
 * @set_loaded: optional. The load is complete, or is about to end.
 *
 * The first group of calls may sleep, and comes under the context's mutex. The
 * second comes under the gate, so the target runs on this CPU or on none. From
 * @start to @resume, and @trapped, they may come in an NMI.
 */
struct perfmon_engine {
	const char *name;
	enum perfmon_engine_id id;
	bool exclusive;
	const struct perfmon_engine *floating;

	int (*reserve)(struct perfmon_instance *inst, struct perfmon_error *err);
	void (*release)(struct perfmon_instance *inst);
	void (*discard)(struct perfmon_instance *inst);
	int (*bind)(struct perfmon_instance *inst, const struct perfmon_config *config,
		    struct perfmon_binding *binding, bool active, struct perfmon_error *err);
	void (*unbind)(struct perfmon_instance *inst, struct perfmon_binding *binding);
	void (*exchange)(const struct perfmon_binding *from, const struct perfmon_binding *to);
	void (*revive)(struct perfmon_instance *inst);

	void (*start)(struct perfmon_instance *inst);
	void (*stop)(struct perfmon_instance *inst);
	void (*sync)(struct perfmon_instance *inst);
	void (*pause)(struct perfmon_instance *inst);
	void (*resume)(struct perfmon_instance *inst);
	void (*observe)(struct perfmon_instance *inst);
	void (*arrive)(struct perfmon_instance *inst);
	void (*depart)(struct perfmon_instance *inst);
	void (*before_switch)(struct perfmon_instance *inst, struct task_struct *next);
	u64 (*patience)(const struct perfmon_instance *inst);
	u64 (*trapped)(struct perfmon_instance *inst, const struct perfmon_trap *trap);
	void (*set_started)(struct perfmon_instance *inst, bool started);
	void (*set_loaded)(struct perfmon_instance *inst, bool loaded);
};

/* An instance has this much room for its engine's state. */
#define PERFMON_ENGINE_STATE_WORDS	20

#define perfmon_engine_state(inst, type) ({					\
	BUILD_BUG_ON(sizeof(type) > sizeof((inst)->engine_state));		\
	(type *)(inst)->engine_state;						\
})

#define perfmon_engine_state_owner(state) \
	container_of((void *)(state), struct perfmon_instance, engine_state)

#endif

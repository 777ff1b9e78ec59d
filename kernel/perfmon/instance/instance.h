/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An instance is a context's counting state in one place: on a thread, or on one
 * CPU. It has the lock (gate.h), the reasons not to count (hold.h), and the values
 * of each set (live.h). Documentation/architecture.md has a diagram of its states.
 *
 * A tree or a cgroup has one instance on each CPU, called a part, which counts only
 * while a member runs there. The context's own instance is then the whole. It never
 * counts: it holds the sums, sends the messages, and says whether the parts are started.
 */
#ifndef PERFMON_INSTANCE_INSTANCE_H
#define PERFMON_INSTANCE_INSTANCE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kref.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "engine.h"
#include "kcompat/clock.h"
#include "kcompat/task.h"
#include "output/output.h"

struct perfmon_claim;
struct perfmon_keys;
struct perfmon_live_set;
struct perfmon_scope;

/* The holds that users see are their PERFMON_WHY_* bits. */
#define PERFMON_HOLD_UNLOADED	PERFMON_WHY_UNLOADED
#define PERFMON_HOLD_STOPPED	PERFMON_WHY_STOPPED
#define PERFMON_HOLD_MASKED	PERFMON_WHY_MASKED
#define PERFMON_HOLD_DISPLACED	PERFMON_WHY_DISPLACED
#define PERFMON_HOLD_AWAY	0x10000	/* the thread is not on a CPU */
#define PERFMON_HOLD_CHANGING	0x20000	/* between two configs */
#define PERFMON_HOLD_TURN_OVER	0x40000	/* the next set is on its way */
#define PERFMON_HOLD_WAITING	0x80000	/* the thread waits for the reader, in our code */
/* While only these hold it, events go by that the user wanted counted. */
#define PERFMON_HOLDS_UNCOUNTED	(PERFMON_HOLD_DISPLACED | PERFMON_HOLD_TURN_OVER)
#define PERFMON_HOLDS_IDLE	(PERFMON_HOLD_UNLOADED | PERFMON_HOLD_STOPPED | PERFMON_HOLD_AWAY)

/**
 * struct perfmon_trap - an interrupt or exception that may mean an overflow
 * @regs: the registers that it interrupted, or NULL
 * @ip: where it struck
 * @address: the data address of its event, or 0
 * @source: the engine's name for that event
 * @user: it struck at user level, so this CPU holds no kernel lock
 * @limited: it could come in a storm, and so counts against the interrupt rate
 * @from_timer: it is our own timer, which always leaves the thread time to run
 */
struct perfmon_trap {
	struct pt_regs *regs;
	unsigned long ip;
	u64 address;
	const void *source;
	bool user;
	bool limited;
	bool from_timer;
};

/**
 * struct perfmon_scope_ops - what an instance asks of the scope that has placed it
 * @queue_on_thread: have inst->task call perfmon_before_user_level(). Returns
 *	false if it is exiting. Perhaps in an NMI. NULL if threads are not claimed.
 * @vacate: the instance has stopped for good, and is about to leave inst->cpu
 *
 * Both are called under the gate.
 */
struct perfmon_scope_ops {
	bool (*queue_on_thread)(struct perfmon_instance *inst);
	void (*vacate)(struct perfmon_instance *inst);
};

/* The owner's SIGIO, between a message and its sending */
enum perfmon_signal {
	PERFMON_SIGNAL_NONE,
	PERFMON_SIGNAL_DUE,
	PERFMON_SIGNAL_AFTER_EXEC,
} __packed;

struct perfmon_stats {
	u64 overflows;
	u64 skipped;
	u64 throttles;
	u64 active_ns;
	u64 uncounted_ns;
	u64 lost_records;
};

/* The context's memory. Work that is queued on a thread may outlast the file. */
struct perfmon_owner {
	struct kref kref;
	void (*free)(struct kref *kref);
};

struct perfmon_instance {
	atomic_t gate;
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	struct lockdep_map dep_map;
#endif

	/* Under the gate */
	int cpu;			/* where it is resident, or -1 */
	u32 holds;
	struct perfmon_instance *next_resident;	/* on that CPU; only it touches this */
	struct perfmon_claim *claim;	/* the scope's, by which it is resident */
	struct task_struct *task;	/* its thread, the member that a part counts, or NULL */
	u64 *tally;			/* that member's totals, or NULL; see ledger.h */
	struct task_struct *faulter;	/* for the task PMDs: whose page faults count, or NULL */
	struct perfmon_faults faults_seen;
	struct perfmon_live_set *live;	/* the active set */
	struct perfmon_trap *trap;	/* being served, or NULL */
	u64 wrapped;			/* counters whose overflow is still to handle */
	u64 owed_resets;		/* PMDs that the restart reloads */
	u64 addressed;			/* counters whose overflow has a data address */
	u64 since;			/* time is accounted up to here */
	u64 timer_wanted;		/* in perfmon_now() time; 0 if not armed */
	u64 timer_due;			/* the same, but no sooner than is safe */
	u64 throttled_until;		/* 0 if not throttled */
	u64 shortest_turn_ns;		/* see perfmon_switch_if_due() */
	struct perfmon_sample sample;	/* the latest. A thread's ids are always there. */
	enum perfmon_end end;
	bool attached;			/* it has a target, which has not gone away */
	bool observed;			/* the engine wants observe() and arrive() */
	bool timed;			/* there is a deadline, or the timer is armed */
	bool turn_over;			/* an overflow has ended the active set's turn */
	bool switch_due;		/* this and the next wait for process context */
	bool revival_due;
	enum perfmon_signal signal;	/* its sender clears it, under signal_lock alone */
	bool start_on_exec;
	bool blocking;			/* PERFMON_CTX_BLOCK, until the monitor dies */
	bool must_block;		/* threads wait before they return to user level */
	bool notified;			/* of the overflow that masked it */
	bool show_kernel;		/* kernel addresses may go out */
	bool wake_after_trap;
	struct perfmon_stats stats;
	u64 engine_state[PERFMON_ENGINE_STATE_WORDS];

	/* The context's, and fixed from CREATE on */
	struct mutex *mutex;
	struct perfmon_output *output;
	const struct perfmon_model *model;
	const struct perfmon_dialect_rules *rules;
	struct pid_namespace *pid_ns;
	u32 flags;			/* PERFMON_CTX_* */
	bool describes_samples;		/* each one needs its ids looked up, or its keys */
	struct perfmon_scope *scope;
	struct perfmon_owner *owner;
	struct perfmon_instance *whole;	/* NULL unless this is a part */
	struct perfmon_keys *keys;	/* with PERFMON_CTX_MAPPINGS; see keys.h */

	/* Under the mutex, and fixed while attached */
	const struct perfmon_scope_ops *scope_ops;
	const struct perfmon_engine *engine;
	void *engine_keeps;		/* from one load to the next */
	struct xarray sets;		/* of struct perfmon_live_set, by id */
	int target_cpu;
	u32 engine_holds;		/* the holds that stop the engine */
	bool self_monitoring;		/* the thread is the one that loaded it */
	bool in_own_process;		/* the thread is of the process that loaded it */
	bool bound;			/* the engine has been reserved */

	spinlock_t signal_lock;		/* held while the signal is sent */
	wait_queue_head_t blocked;
	struct hrtimer timer;
	struct irq_work irq_work;
	unsigned long deferred;		/* what irq_work is to do */
	struct work_struct work;
};

/**
 * struct perfmon_activation - how a load begins to count
 * @first: the first active set
 * @flags: PERFMON_LOAD_*
 * @show_kernel: kernel addresses may go out
 */
struct perfmon_activation {
	struct perfmon_live_set *first;
	u32 flags;
	bool show_kernel;
};

/* How many instances are loaded onto threads, and onto CPUs */
extern atomic_t perfmon_loaded_threads, perfmon_loaded_cpus;

void perfmon_instance_init(struct perfmon_instance *inst, struct mutex *mutex,
			   struct perfmon_output *output, struct perfmon_owner *owner);
void perfmon_instance_destroy(struct perfmon_instance *inst);

/* Under the mutex */
void perfmon_instance_create(struct perfmon_instance *inst, const struct perfmon_model *model,
			     const struct perfmon_dialect_rules *rules, u32 flags);
void perfmon_instance_uncreate(struct perfmon_instance *inst);
int perfmon_instance_reserve(struct perfmon_instance *inst, struct perfmon_error *err);
int perfmon_instance_activate(struct perfmon_instance *inst, struct perfmon_activation *how);
void perfmon_instance_unload(struct perfmon_instance *inst);

/* Under the gate */
void perfmon_instance_detach(struct perfmon_instance *inst, enum perfmon_end end);

static inline bool perfmon_is_system_wide(const struct perfmon_instance *inst)
{
	return inst->flags & PERFMON_CTX_SYSTEM_WIDE;
}

/* Whether the context has a part on each CPU */
static inline bool perfmon_is_spread(const struct perfmon_instance *inst)
{
	return inst->flags & (PERFMON_CTX_TREE | PERFMON_CTX_CGROUP);
}

static inline bool perfmon_shares(const struct perfmon_instance *inst)
{
	return (inst->flags & PERFMON_CTX_SHARE) || perfmon_is_spread(inst);
}

/* For work that is queued on a thread: keep the context's memory, and our code. */
static inline void perfmon_instance_pin(struct perfmon_instance *inst)
{
	kref_get(&inst->owner->kref);
	__module_get(THIS_MODULE);
}

static inline void perfmon_instance_unpin(struct perfmon_instance *inst)
{
	kref_put(&inst->owner->kref, inst->owner->free);
	module_put(THIS_MODULE);
}

/* Outside the gate it may turn false at any time, but true only under the mutex. */
static inline bool perfmon_is_loaded(const struct perfmon_instance *inst)
{
	return !(READ_ONCE(inst->holds) & PERFMON_HOLD_UNLOADED);
}

static inline bool perfmon_engine_runs(const struct perfmon_instance *inst)
{
	return !(inst->holds & inst->engine_holds);
}

#endif

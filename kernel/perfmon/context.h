/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A context is one open of /dev/perfmon, loaded onto one thread or one CPU. It
 * has sets, one of them active; a set has PMDs and a config, which is its PMCs.
 * A hold is a reason not to count. Documentation/architecture.md has the rest.
 *
 * Lock order:
 *
 *	ctx->mutex
 *	  the target's exec_update_lock, hooks_lock, the engines' locks
 *	    the CPU hotplug lock, mmap_lock
 *	      perfmon_targets_lock
 *	        the runqueue lock
 *	          a system-wide context's gate
 *	            a thread's context's gate
 *
 * mmap() runs under mmap_lock, so it never takes ctx->mutex. Nobody is woken
 * under a gate.
 */
#ifndef PERFMON_CONTEXT_H
#define PERFMON_CONTEXT_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "buffer.h"
#include "dialect.h"
#include "model.h"
#include "notify.h"

#define PERFMON_MAX_VECTOR	1024
#define PERFMON_MAX_SETS	1024

/* The holds that users see are their PERFMON_WHY_* bits. */
#define PERFMON_HOLD_UNLOADED	PERFMON_WHY_UNLOADED
#define PERFMON_HOLD_STOPPED	PERFMON_WHY_STOPPED
#define PERFMON_HOLD_MASKED	PERFMON_WHY_MASKED
#define PERFMON_HOLD_DISPLACED	PERFMON_WHY_DISPLACED
#define PERFMON_HOLD_AWAY	0x10000	/* the thread is not on a CPU */
#define PERFMON_HOLD_CHANGING	0x20000	/* between two configs */
#define PERFMON_HOLD_TURN_OVER	0x40000	/* the next set is on its way */
/* Under these alone, events go by that the user wanted counted. */
#define PERFMON_HOLDS_UNCOUNTED	(PERFMON_HOLD_DISPLACED | PERFMON_HOLD_TURN_OVER)
#define PERFMON_HOLDS_IDLE	(PERFMON_HOLD_UNLOADED | PERFMON_HOLD_STOPPED | PERFMON_HOLD_AWAY)

/**
 * struct perfmon_config - the PMCs of a set
 * @counters: those that have an event
 * @kernel_pmcs: the PMCs that watch more than the user level
 * @written: the PMCs that the user has written
 * @rewritten: counters with a PMC that was written since the last attempt to load
 * @leftovers: counters that the program seems to be done with; see load.c
 * @dropped: leftovers that the latest load could not bind, and took out of @counters
 * @clocked: counters that the core advances with time, at the engine's request
 * @switched: likewise, with each of the thread's context switches
 * @stand_ins: those of @clocked that were asked to count cycles
 * @mute: counters that the engine found unable to interrupt
 * @engine_data: the engine's, between its bind() and unbind()
 * @pmcs: indexed by register number
 *
 * A write edits a copy and swaps it in, so that a vector applies whole.
 */
struct perfmon_config {
	u64 counters;
	u64 kernel_pmcs;
	u64 written;
	u64 rewritten;
	u64 leftovers;
	u64 dropped;
	u64 clocked;
	u64 switched;
	u64 stand_ins;
	u64 mute;
	void *engine_data;
	u64 pmcs[];
};

struct perfmon_pmd_state {
	u64 value;
	u64 seen;		/* the engine's raw count when value was last right */
	u64 last_reset;
	u64 long_reset;
	u64 short_reset;
	u64 random_mask;
	u64 smpl_pmds;
	u64 reset_pmds;
	u64 event_id;
	u32 random;
	u32 switch_count;
	u32 switch_left;
};

struct perfmon_set {
	struct perfmon_config *config;
	struct perfmon_config *draft;	/* under the mutex, during a write */
	struct perfmon_set *next_draft;	/* likewise */
	struct perfmon_set *next;	/* while loaded */
	u64 used;			/* PMDs that may be read */
	u64 notify;
	u64 randomised;
	u64 plain_samplers;		/* see handle_plain_sample() */
	u64 wrapped;			/* ctx->wrapped, while the set is not active */
	u64 overflowed;
	u64 stalled;
	u64 runs;
	u64 active_ns;
	u64 timeout_ns;
	u64 deadline_ns;		/* the active_ns from which it may be switched */
	u16 id;
	u16 flags;
	bool ran;
	struct perfmon_pmd_state pmds[];
};

/**
 * struct perfmon_trap - an interrupt or exception that may mean an overflow
 * @ip: where it struck
 * @address: the data address of its event, or 0
 * @user: it struck at user level, so this CPU holds no kernel lock
 * @limited: it counts against the interrupt rate
 * @paced: it is our timer, which leaves the thread time to run at any rate
 * @in_perf: it is a callback from perf_event, whose state may be in flux
 */
struct perfmon_trap {
	unsigned long ip;
	u64 address;
	bool user;
	bool limited;
	bool paced;
	bool in_perf;
};

/**
 * struct perfmon_engine - what makes a model's registers count
 * @name: for fdinfo
 * @id: for users
 * @exclusive: one context at a time counts on a CPU
 * @reserve: a load begins; ctx->task or ctx->target_cpu names the target. Also
 *	sets ctx->engine_holds and ctx->live.
 * @release: it is over, and every config is unbound
 * @bind: make @config ready to count. @active: it is the first to.
 * @unbind: undo that, if it was done
 * @exchange: optional. Counting moves from one bound config to another. An engine
 *	that has this needs to sleep for it.
 * @start: count on from the active set's values
 * @stop: bring the values up to date, and leave them alone from now on
 * @observe: if ctx->observed, look at the state of the target, which is running
 *	here or nowhere
 * @set_started: optional. The user has started or stopped the context.
 * @attached: optional. The load is complete, or is about to end.
 *
 * Up to @exchange they sleep, under the mutex. The rest run under the gate, and
 * @start and @stop perhaps in an NMI.
 */
struct perfmon_engine {
	const char *name;
	enum perfmon_engine_id id;
	bool exclusive;

	int (*reserve)(struct perfmon_context *ctx, struct perfmon_error *err);
	void (*release)(struct perfmon_context *ctx);
	int (*bind)(struct perfmon_context *ctx, struct perfmon_config *config, bool active,
		    struct perfmon_error *err);
	void (*unbind)(struct perfmon_context *ctx, struct perfmon_config *config);
	void (*exchange)(struct perfmon_config *from, struct perfmon_config *to);

	void (*start)(struct perfmon_context *ctx);
	void (*stop)(struct perfmon_context *ctx);
	void (*observe)(struct perfmon_context *ctx);
	void (*set_started)(struct perfmon_context *ctx, bool started);
	void (*attached)(struct perfmon_context *ctx, bool attached);
};

/**
 * struct perfmon_live_ops - what the core asks of an engine that has started
 * @sync: bring the values up to date
 * @pause: likewise, but the core will change values, then resume or stop
 * @resume: count on; may also follow a start
 *
 * Under the gate, perhaps in an NMI. Every read and every sample calls them, so
 * they are chosen for each load and may lead straight to a driver.
 */
struct perfmon_live_ops {
	void (*sync)(struct perfmon_context *ctx);
	void (*pause)(struct perfmon_context *ctx);
	void (*resume)(struct perfmon_context *ctx);
};

struct perfmon_stats {
	u64 overflows;
	u64 samples;
	u64 lost;
	u64 skipped;
	u64 throttles;
	u64 notifications;
	u64 active_ns;
	u64 uncounted_ns;
};

struct perfmon_context {
	atomic_t gate;			/* see gate.h */
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	struct lockdep_map dep_map;
#endif

	/* Under the gate */
	int cpu;			/* where it is resident, or -1 */
	u32 holds;
	struct perfmon_set *set;	/* the active one */
	const struct perfmon_trap *trap;	/* being served, or NULL */
	u64 wrapped;			/* counters whose overflow is still to handle */
	u64 owed_resets;		/* PMDs that the restart reloads */
	u64 since;			/* time is accounted up to here */
	u64 timer_wanted;		/* in local_clock() time; 0 if not armed */
	u64 timer_due;			/* the same, but no sooner than is safe */
	u64 throttled_until;		/* 0 if not throttled */
	u64 shortest_turn_ns;		/* see perfmon_set_switch_if_due() */
	pid_t pid, tid;			/* of the thread, in pid_ns */
	enum perfmon_end end;
	bool attached;			/* the target is claimed and has not gone */
	bool observed;			/* the engine wants observe() */
	bool timed;			/* there is a deadline, or the timer is armed */
	bool turn_over;			/* by overflow, but the switch has to wait */
	bool switch_due;
	bool start_on_exec;
	bool blocking;			/* PERFMON_CTX_BLOCK, until the monitor dies */
	bool must_block;
	bool notified;			/* of the overflow that masked it */
	bool show_kernel;		/* kernel addresses may go out */
	bool user_control;		/* the thread starts and stops by itself */
	bool wake_after_trap;
	struct perfmon_stats stats;
	struct perfmon_buffer buffer;
	struct perfmon_self *self;	/* output only, like the buffer */
	u32 self_seq, snapshot_seq;

	/* Fixed by CREATE, which publishes the model last */
	const struct perfmon_model *model;
	const struct perfmon_engine *engine;
	struct pid_namespace *pid_ns;
	u32 flags;
	u32 cookie;
	enum perfmon_dialect dialect;	/* only to report; @rules says what it means */
	const struct perfmon_dialect_rules *rules;

	/* Under the mutex, and fixed while attached */
	struct mutex mutex;
	struct xarray sets;
	unsigned int nr_sets;
	struct task_struct *task;	/* NULL if system-wide */
	int target_cpu;
	u32 engine_holds;		/* those that stop the engine */
	struct perfmon_live_ops live;
	u64 hardware_mask;		/* the direct engine's */
	struct perfmon_claim *claim;	/* the thread's entry in thread.c */
	struct pid *loader;		/* the process that loaded it */
	bool self_monitoring;
	bool claimed;			/* there is a load to clean up after */
	bool reserved;			/* and it got as far as the engine */
	bool events_refused;		/* by the latest load that got that far */
	struct list_head engine_list;

	struct perfmon_messages messages;
	wait_queue_head_t blocked;
	struct hrtimer timer;
	struct irq_work irq_work;
	unsigned long deferred;		/* what irq_work is to do */
	struct work_struct work;
	struct kref kref;		/* the file, and each claim */
	struct rcu_head rcu;		/* hooks and traps find it under RCU */
};

/* One ioctl, with its elements in kernel memory */
struct perfmon_request {
	void *args;
	u32 count;
	u32 flags;
	struct perfmon_error err;
};

struct perfmon_context *perfmon_context_alloc(void);
void perfmon_context_close(struct perfmon_context *ctx);
void perfmon_context_put(struct perfmon_context *ctx);
int perfmon_context_create(struct perfmon_context *ctx, struct perfmon_request *req);

/* NULL until CREATE has succeeded */
static inline const struct perfmon_model *perfmon_context_model(struct perfmon_context *ctx)
{
	/* Pairs with the release in perfmon_context_create(). */
	return smp_load_acquire(&ctx->model);
}

static inline bool perfmon_is_system_wide(const struct perfmon_context *ctx)
{
	return ctx->flags & PERFMON_CTX_SYSTEM_WIDE;
}

/* Outside the gate it may turn false at any time, but true only under the mutex. */
static inline bool perfmon_is_loaded(const struct perfmon_context *ctx)
{
	return !(READ_ONCE(ctx->holds) & PERFMON_HOLD_UNLOADED);
}

static inline bool perfmon_engine_runs(const struct perfmon_context *ctx)
{
	return !(ctx->holds & ctx->engine_holds);
}

static inline void perfmon_pmd_add(struct perfmon_context *ctx, struct perfmon_pmd_state *pmd,
				   unsigned int num, u64 events)
{
	pmd->value += events;
	if (unlikely(pmd->value < events))
		ctx->wrapped |= BIT_ULL(num);
}

/* The engine's raw count for PMD @num of the active set has reached @raw. */
static inline void perfmon_pmd_advance(struct perfmon_context *ctx, struct perfmon_pmd_state *pmd,
				       unsigned int num, u64 raw)
{
	perfmon_pmd_add(ctx, pmd, num, raw - pmd->seen);
	pmd->seen = raw;
}

#endif

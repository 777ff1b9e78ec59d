/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the perf engine's files share.
 */
#ifndef PERFMON_ENGINE_PERF_PRIVATE_H
#define PERFMON_ENGINE_PERF_PRIVATE_H

#include <linux/timer.h>

#include "instance/live.h"
#include "kcompat/perf_event.h"
#include "perf.h"

/* The period of an event that is not meant to interrupt */
#define PERFMON_PERF_IDLE_PERIOD	BIT_ULL(60)

/* Where a part keeps its breakpoints while no member runs. Nothing is mapped there. */
#define PERFMON_BREAKPOINT_PARKED	0

/* The most distinct events that an instance may have, for each kind of core */
#define PERFMON_POOL_SIZE		256

/* The engine's state in an instance */
struct perfmon_perf_state {
	struct list_head pool;		/* of struct perfmon_pooled; under the mutex */
	/* Under the gate; see perf_stall.c */
	u64 observed_ns;		/* inst->stats.active_ns when the events were last seen */
	int patrol_cpu;
	struct timer_list patrol;
	/* Under the gate; see perf_float.c */
	struct perfmon_feeds *placed;	/* whose events may be in this CPU's PMU */
	bool unplaced;			/* some of the active set's events are not */
	bool in_switch;			/* and that was found in a context switch just now */
};

#define perfmon_perf_state(inst)	perfmon_engine_state(inst, struct perfmon_perf_state)

/* A floating event, and how many feeds want it in the PMU */
struct perfmon_floater {
	struct perf_event *event;
	struct perfmon_quota *quota;
	unsigned int placements;
	struct hlist_node idle;		/* if none does, but it is there; see perf_idle.c */
};

/* An event that only counts can serve every context: it has a floater for each CPU. */
struct perfmon_common {
	struct hlist_node node;
	struct perfmon_event spec;
	unsigned int users;
	struct list_head unused;	/* while it has no user */
	struct rcu_head rcu;
	struct perfmon_floater on_cpu[];
};

/* A perf event, which all sets that give a counter the same event share */
struct perfmon_pooled {
	struct list_head entry;
	struct perfmon_event spec;
	struct perfmon_floater own;		/* it need not float */
	struct perfmon_common *common;		/* or this, in its place */
	struct perfmon_event_times times;	/* as of the thread's latest arrival on a CPU */
	unsigned int num;
	unsigned int users;
};

/* One event that advances one counter */
struct perfmon_feed {
	struct perf_event *event;
	struct perfmon_pooled *pooled;
	u64 seen;		/* the event's count when the counter was last right */
	unsigned int num;
	bool hardware;		/* as opposed to counted by the kernel */
	bool follower;		/* an earlier counter has the same event */
	bool placed;		/* it is one of its floater's placements */
	bool changing;		/* it has its PMU disabled */
};

/* A binding's private part. Counters that the core serves are not here. */
struct perfmon_feeds {
	struct perfmon_feed *end;
	u64 hardware;		/* the counters that need a PMU, whether or not they have a feed */
	struct perfmon_feed feed[];
};

#define perfmon_for_each_feed(feed, feeds) \
	for (feed = (feeds)->feed; feed < (feeds)->end; feed++)

static inline struct perfmon_feeds *perfmon_active_feeds(const struct perfmon_instance *inst)
{
	return inst->live->binding.private;
}

static inline bool perfmon_event_is_hardware(const struct perfmon_event *spec)
{
	return spec->type != PERF_TYPE_SOFTWARE && spec->type != PERF_TYPE_BREAKPOINT;
}

extern const struct perfmon_engine perfmon_floating_engine;

static inline bool perfmon_floats(const struct perfmon_instance *inst)
{
	return inst->engine == &perfmon_floating_engine;
}

/* Whether we were called by perf_event, which may be in the middle of changing its PMU */
static inline bool perfmon_in_perf_callback(const struct perfmon_instance *inst)
{
	return inst->trap && inst->trap->source;
}

/* perf.c */
void perfmon_perf_start(struct perfmon_instance *inst);
void perfmon_perf_stop(struct perfmon_instance *inst);
void perfmon_perf_sync(struct perfmon_instance *inst);
void perfmon_perf_resume(struct perfmon_instance *inst);
u64 perfmon_perf_trapped(struct perfmon_instance *inst, const struct perfmon_trap *trap);
int perfmon_perf_reserve(struct perfmon_instance *inst, struct perfmon_error *err);
void perfmon_perf_release(struct perfmon_instance *inst);
void perfmon_perf_overflow(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs);

/* perf_bind.c */
extern unsigned int perfmon_nr_core_kinds;
int perfmon_perf_bind(struct perfmon_instance *inst, const struct perfmon_config *config,
		      struct perfmon_binding *binding, bool active, struct perfmon_error *err);
void perfmon_perf_unbind(struct perfmon_instance *inst, struct perfmon_binding *binding);
void perfmon_perf_exchange(const struct perfmon_binding *from, const struct perfmon_binding *to);

/* perf_common.c */
extern struct task_struct *perfmon_carrier;
int perfmon_carrier_init(void);
void perfmon_carrier_exit(void);
struct perfmon_common *perfmon_common_get(const struct perfmon_event *spec,
					  const struct cpumask *cpus);
void perfmon_common_put(struct perfmon_common *common);

/* perf_pool.c */
struct perfmon_pooled *perfmon_pool_get(struct perfmon_instance *inst, unsigned int num,
					const struct perfmon_event *spec, bool enabled, bool common);
void perfmon_pool_put(struct perfmon_pooled *pooled);
int perfmon_floater_create(struct perfmon_floater *floater, struct perfmon_instance *inst,
			   const struct perfmon_event *spec, bool enabled);
void perfmon_floater_destroy(struct perfmon_floater *floater);

/* perf_idle.c. The first three are for this CPU, with interrupts off. */
void perfmon_idle_add(struct perfmon_floater *floater);
bool perfmon_idle_claim(struct perfmon_floater *floater);
bool perfmon_idle_evict(void);
void perfmon_idle_evict_everywhere(void);
void perfmon_idle_init(void);
void perfmon_idle_exit(void);

/* perf_quota.c */
int perfmon_quota_take(struct perfmon_quota **quota);
void perfmon_quota_return(struct perfmon_quota *quota);

/* perf_stall.c */
void perfmon_perf_patrol_init(struct perfmon_instance *inst);
void perfmon_perf_watch(struct perfmon_instance *inst);
void perfmon_perf_observe(struct perfmon_instance *inst);
void perfmon_perf_revive(struct perfmon_instance *inst);

#endif

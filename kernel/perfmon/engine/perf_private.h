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

/* The most distinct events that an instance may have, for each kind of core */
#define PERFMON_POOL_SIZE		256

/* The engine's state in an instance */
struct perfmon_perf_state {
	struct list_head pool;		/* of struct perfmon_pooled; under the mutex */
	/* Under the gate; see perf_stall.c */
	u64 observed_ns;		/* inst->stats.active_ns when the events were last seen */
	int patrol_cpu;
	struct timer_list patrol;
};

#define perfmon_perf_state(inst)	perfmon_engine_state(inst, struct perfmon_perf_state)

/* A perf event, which all sets that give a counter the same event share */
struct perfmon_pooled {
	struct list_head entry;
	struct perfmon_event spec;
	struct perf_event *event;
	struct perfmon_event_times times;	/* as of the thread's latest arrival on a CPU */
	struct perfmon_quota *quota;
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

/* perf.c */
void perfmon_perf_overflow(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs);

/* perf_bind.c */
extern unsigned int perfmon_nr_core_kinds;
int perfmon_perf_bind(struct perfmon_instance *inst, const struct perfmon_config *config,
		      struct perfmon_binding *binding, bool active, struct perfmon_error *err);
void perfmon_perf_unbind(struct perfmon_instance *inst, struct perfmon_binding *binding);
void perfmon_perf_exchange(const struct perfmon_binding *from, const struct perfmon_binding *to);

/* perf_pool.c */
struct perfmon_pooled *perfmon_pool_get(struct perfmon_instance *inst, unsigned int num,
					const struct perfmon_event *spec, bool enabled);
void perfmon_pool_put(struct perfmon_pooled *pooled);
int perfmon_event_error(const struct perfmon_event *spec);

/* perf_quota.c */
int perfmon_quota_take(struct perfmon_quota **quota);
void perfmon_quota_return(struct perfmon_quota *quota);

/* perf_stall.c */
void perfmon_perf_patrol_init(struct perfmon_instance *inst);
void perfmon_perf_watch(struct perfmon_instance *inst);
void perfmon_perf_observe(struct perfmon_instance *inst);
void perfmon_perf_revive(struct perfmon_instance *inst);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_ENGINE_PERF_POOL_H
#define PERFMON_ENGINE_PERF_POOL_H

#include <linux/perf_event.h>

#include "perf.h"

/* The period of an event that is not meant to interrupt */
#define PERFMON_PERF_IDLE_PERIOD	BIT_ULL(60)

struct perfmon_perf_counter {
	struct perf_event *event;
	struct perfmon_pooled *pooled;
	unsigned int num;
	bool hardware;		/* as opposed to counted by the kernel */
	bool follower;		/* an earlier counter has the same event */
};

/* A bound config's engine_data. Counters that the core serves are not here. */
struct perfmon_perf_binding {
	unsigned int nr;
	bool hardware;		/* any of them */
	struct perfmon_perf_counter counters[];
};

#define perfmon_for_each_counter(counter, binding) \
	for (counter = (binding)->counters; counter < (binding)->counters + (binding)->nr; counter++)

int perfmon_perf_bind(struct perfmon_context *ctx, struct perfmon_config *config, bool active,
		      struct perfmon_error *err);
void perfmon_perf_unbind(struct perfmon_context *ctx, struct perfmon_config *config);
void perfmon_perf_exchange(struct perfmon_config *from, struct perfmon_config *to);

void perfmon_perf_overflow(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs);

#endif

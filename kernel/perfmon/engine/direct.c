// SPDX-License-Identifier: GPL-2.0
/*
 * What the direct engine's drivers share; see direct.h.
 */
#include <linux/moduleparam.h>

#include "direct.h"

bool perfmon_direct_enabled = true;
module_param_named(direct, perfmon_direct_enabled, bool, 0444);
MODULE_PARM_DESC(direct, "Offer the direct engine, which shuts out perf_event while in use");

DEFINE_PER_CPU(struct perfmon_instance *, perfmon_direct_running);

/*
 * Fill in the page through which a thread reads its own counters. That thread is
 * the only reader, and we have interrupted it, so it needs no barrier: only to
 * see that seq has changed.
 */
void perfmon_direct_publish(struct perfmon_instance *inst, struct perfmon_self *self)
{
	const struct perfmon_live_set *live = inst->live;
	const struct perfmon_set *set = live->set;
	u64 counting = set->used & set->config->counters & ~(live->stalled | PERFMON_TASK_PMDS);
	u64 readable = inst->task ? counting : 0;
	unsigned int num;

	perfmon_for_each_reg(num, readable)
		self->base[num] = live->pmds[num].value - perfmon_direct_seen(inst)[num];
	self->set = live->id;
	self->live = readable;
	self->seq = ++inst->output->self_seq;
}

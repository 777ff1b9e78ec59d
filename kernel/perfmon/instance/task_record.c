// SPDX-License-Identifier: GPL-2.0
/*
 * The ring's records of what threads do: forks, execs, exits and names.
 */
#include <linux/timekeeping.h>

#include "call.h"
#include "task_record.h"

static bool append(struct perfmon_instance *inst, enum perfmon_record_type type,
		   struct task_struct *task, u16 key)
{
	struct perfmon_ring_task record = {
		.record = { .type = type, .size = sizeof(record) },
		.time = ktime_get_mono_fast_ns(),
		.pid = task_tgid_nr_ns(task, inst->pid_ns),
		.tid = task_pid_nr_ns(task, inst->pid_ns),
		.key = key,
	};

	perfmon_assert_gate(inst);

	if (type == PERFMON_RECORD_FORK) {
		record.parent_pid = task_tgid_nr_ns(current, inst->pid_ns);
		record.parent_tid = task_pid_nr_ns(current, inst->pid_ns);
	}
	perfmon_copy_name(record.name, task);
	return perfmon_ring_append(&inst->output->buffer, &record.record);
}

void perfmon_record_task(struct perfmon_instance *inst, enum perfmon_record_type type,
			 struct task_struct *task)
{
	if (!(inst->flags & PERFMON_CTX_TASKS) ||
	    (inst->holds & (PERFMON_HOLD_UNLOADED | PERFMON_HOLD_STOPPED)))
		return;
	if (!append(inst, type, task, 0))
		inst->stats.lost_records++;
	perfmon_mind_ring(inst);
}

bool perfmon_record_name(struct perfmon_instance *inst, struct task_struct *task, u16 key)
{
	return append(inst, PERFMON_RECORD_NAME, task, key);
}

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_INSTANCE_TASK_RECORD_H
#define PERFMON_INSTANCE_TASK_RECORD_H

#include "instance.h"

/* Under the gate. In a FORK, @task is the child of the current thread. */
void perfmon_record_task(struct perfmon_instance *inst, enum perfmon_record_type type,
			 struct task_struct *task);
bool perfmon_record_name(struct perfmon_instance *inst, struct task_struct *task, u16 key);

/* Another thread may be renaming @task, so the name may be torn. It always ends. */
static inline void perfmon_copy_name(char name[PERFMON_COMM_SIZE], const struct task_struct *task)
{
	strscpy_pad(name, task->comm, PERFMON_COMM_SIZE);
}

#endif

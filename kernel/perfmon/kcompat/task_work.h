/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_KCOMPAT_TASK_WORK_H
#define PERFMON_KCOMPAT_TASK_WORK_H

#include <linux/sched.h>
#include <linux/task_work.h>

/*
 * Have @task run @work on its way back to user level. The task is the current
 * one or is not on a CPU, and PF_EXITING is clear, so its list is still open.
 * The caller may be an NMI, or hold the runqueue lock.
 *
 * Debian exports task_work_add(), and other kernels do not. Under KASAN it also
 * saves a stack trace, which allocates. In those cases we add to the task's
 * list ourselves; a task that is on no other CPU needs no kick.
 */
static inline void perfmon_task_work_add(struct task_struct *task, struct callback_head *work)
{
#if defined(HAVE_TASK_WORK_ADD) && !defined(CONFIG_KASAN_GENERIC)
	task_work_add(task, work, TWA_RESUME);
#else
	do {
		work->next = READ_ONCE(task->task_works);
	} while (cmpxchg(&task->task_works, work->next, work) != work->next);
	set_tsk_thread_flag(task, TIF_NOTIFY_RESUME);
#endif
}

#endif

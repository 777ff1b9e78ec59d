/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_KCOMPAT_TASK_WORK_H
#define PERFMON_KCOMPAT_TASK_WORK_H

#include <linux/sched.h>
#include <linux/task_work.h>

/* Before Linux 6.4, vhost's workers were kernel threads. */
#ifndef PF_USER_WORKER
#define PF_USER_WORKER	0
#endif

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

/*
 * Take @work back. Returns false if @task has begun on its list, and so will run it.
 * The kernel's own call is not exported. As there, pi_lock keeps the task from
 * freeing an entry that we are about to step through.
 */
static inline bool perfmon_task_work_cancel(struct task_struct *task, struct callback_head *work)
{
	struct callback_head **link = &task->task_works, *entry;
	unsigned long flags;

	raw_spin_lock_irqsave(&task->pi_lock, flags);
	while ((entry = READ_ONCE(*link))) {
		if (entry != work)
			link = &entry->next;
		else if (cmpxchg(link, work, work->next) == work)
			break;
	}
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
	return entry;
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * wait_event_state() and TASK_FREEZABLE, for backports.h.
 */
#ifndef PERFMON_KCOMPAT_WAIT_H
#define PERFMON_KCOMPAT_WAIT_H

#include <linux/freezer.h>
#include <linux/sched.h>
#include <linux/wait.h>

#ifdef HAVE_TASK_FREEZABLE
#define perfmon_task_state(state)	(state)
#define perfmon_schedule(state)		((void)(state), schedule())
#else
/* The old freezer is told by a call, not by the state. Only the macro below knows this bit. */
#define TASK_FREEZABLE			BIT(30)
#define perfmon_task_state(state)	((state) & ~TASK_FREEZABLE)
#define perfmon_schedule(state)		((state) & TASK_FREEZABLE ? freezable_schedule() : schedule())
#endif

/*
 * These kernels' ___wait_event() heeds a signal only in exactly TASK_INTERRUPTIBLE or
 * TASK_KILLABLE. With TASK_NOLOAD added, a thread that was killed would spin in it.
 */
#undef wait_event_state
#define wait_event_state(queue, condition, state) ({					\
	DEFINE_WAIT(__entry);								\
	long __signalled;								\
											\
	might_sleep();									\
	for (;;) {									\
		__signalled = prepare_to_wait_event(&(queue), &__entry,			\
						    perfmon_task_state(state));		\
		if (condition) {							\
			__signalled = 0;						\
			break;								\
		}									\
		if (__signalled)							\
			break;								\
		perfmon_schedule(state);						\
	}										\
	finish_wait(&(queue), &__entry);						\
	__signalled;									\
})

#endif

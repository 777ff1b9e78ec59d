/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_KCOMPAT_DUMPABLE_H
#define PERFMON_KCOMPAT_DUMPABLE_H

#include <linux/sched.h>
#include <linux/sched/coredump.h>
#ifdef HAVE_TASK_EXEC_STATE
#include <linux/sched/exec_state.h>
#endif

/* Whether its own user may look into the program that the current thread runs */
static inline bool perfmon_current_is_dumpable(void)
{
#ifdef HAVE_TASK_EXEC_STATE
	/* The accessor is not exported. Only a thread itself replaces its exec_state. */
	const struct task_exec_state *state = rcu_dereference_protected(current->exec_state, true);

	return READ_ONCE(state->dumpable) == TASK_DUMPABLE_OWNER;
#else
	return get_dumpable(current->mm) == SUID_DUMP_USER;
#endif
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a task's private fields tell about its exec. The kernel offers modules
 * no call for any of this.
 */
#ifndef PERFMON_KCOMPAT_EXEC_H
#define PERFMON_KCOMPAT_EXEC_H

#include <linux/sched/coredump.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <asm/syscall.h>
#ifdef HAVE_TASK_EXEC_STATE
#include <linux/sched/exec_state.h>
#endif

/* An exec holds this for writing while it changes the credentials and the exec count. */
static inline struct rw_semaphore *perfmon_task_exec_lock(struct task_struct *task)
{
	return &task->signal->exec_update_lock;
}

static inline u64 perfmon_task_exec_count(struct task_struct *task)
{
	lockdep_assert_held(perfmon_task_exec_lock(task));
	return task->self_exec_id;
}

/* Whether the task's user registers may already be those of the next program */
static inline bool perfmon_task_is_changing_program(const struct task_struct *task)
{
	return task->in_execve;
}

/*
 * Whether the task is in one of the exec system calls. That begins well before
 * in_execve is set. The task is the current one, or is not on a CPU.
 */
static inline bool perfmon_task_is_calling_exec(struct task_struct *task)
{
	long nr = syscall_get_nr(task, task_pt_regs(task));

#ifdef CONFIG_IA32_EMULATION
	if (syscall_get_arch(task) == AUDIT_ARCH_I386)
		return nr == 11 || nr == 358;	/* no header gives modules these numbers */
#endif
	return nr == __NR_execve || nr == __NR_execveat;
}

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

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the core learns what threads do. tracepoints.c supplies the hooks; an
 * architecture without tracepoints supplies its own.
 */
#ifndef PERFMON_HOOKS_H
#define PERFMON_HOOKS_H

struct linux_binprm;
struct task_struct;

/*
 * Supplied to the core. Once install returns, the calls below are made on
 * every CPU, with preemption off. Remove need not wait for calls under way.
 */
int perfmon_hooks_install(void);
void perfmon_hooks_remove(void);

/* On every context switch, while the old thread is current; interrupts off */
void perfmon_thread_switch(struct task_struct *next);
/* After exec has installed the credentials, before the program runs */
void perfmon_thread_exec(struct linux_binprm *bprm);
/* In do_exit(), after PF_EXITING is set and before exit_task_work() */
void perfmon_thread_exit(void);

#endif

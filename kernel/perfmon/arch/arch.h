/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a directory under arch/ gives the module. arch.c has the defaults.
 */
#ifndef PERFMON_ARCH_ARCH_H
#define PERFMON_ARCH_ARCH_H

#include "base/model.h"
#include "output/callers.h"

struct linux_binprm;
struct task_struct;

/* The first registers the host's models. The first model of all is the default. */
int perfmon_arch_init(void);
void perfmon_arch_exit(void);
void perfmon_model_register(struct perfmon_model *model);
void perfmon_generic_register(void);

/* The bits of this raw event that would make it count more than its own CPU or thread */
u64 perfmon_arch_bits_beyond_scope(u64 config);

/**
 * struct perfmon_hooks - how the module learns what threads do
 * @context_switch: at each one, while the old thread is current, with interrupts off
 * @exec: once exec has installed the credentials, before the program runs
 * @exit: in do_exit(), after PF_EXITING is set and before exit_task_work()
 * @fork: the current thread has made @child, which has its ids and has not run yet
 * @migrate: @task is about to be moved to @cpu. Any CPU may call this.
 *
 * None of them may sleep.
 */
struct perfmon_hooks {
	void (*context_switch)(struct task_struct *next);
	void (*exec)(struct linux_binprm *bprm);
	void (*exit)(void);
	void (*fork)(struct task_struct *child);
	void (*migrate)(struct task_struct *task, int cpu);
	void (*change_cgroup)(void);
};

/**
 * struct perfmon_hook_source - what makes those calls
 * @install: once it returns, they are made on every CPU
 * @remove: need not wait for calls that are under way
 * @lacks_fork: it calls neither fork() nor migrate()
 */
struct perfmon_hook_source {
	int (*install)(const struct perfmon_hooks *hooks);
	void (*remove)(void);
	bool lacks_fork;
};

/* perfmon_arch_init() sets this if the scheduler's tracepoints do not serve. */
extern const struct perfmon_hook_source *perfmon_arch_hook_source;

#endif

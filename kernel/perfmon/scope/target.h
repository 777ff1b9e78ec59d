/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kinds of scope give to the rest of this folder.
 */
#ifndef PERFMON_SCOPE_TARGET_H
#define PERFMON_SCOPE_TARGET_H

#include "arch/arch.h"
#include "resident.h"

/* thread.c */
int perfmon_thread_claim(struct perfmon_scope *scope, struct task_struct *task,
			 struct perfmon_error *err);
void perfmon_thread_note_ids(struct perfmon_instance *inst);

/* cpu.c */
int perfmon_cpus_init(void);
void perfmon_cpus_exit(void);
int perfmon_cpu_claim(struct perfmon_scope *scope, int cpu, struct perfmon_error *err);
int perfmon_cpus_leave_room(struct perfmon_instance *inst, struct task_struct *task,
			    struct perfmon_error *err);

/* cgroup.c */
int perfmon_cgroup_claim(struct perfmon_scope *scope, int fd, struct perfmon_error *err);
void perfmon_cgroup_task_moved(void);
void perfmon_cgroups_exit(void);

/* tree.c. The last three are for the hooks, and concern the current thread. */
int perfmon_tree_claim(struct perfmon_scope *scope, struct task_struct *task, u32 load_flags,
		       const struct cred *like, struct perfmon_error *err);
void perfmon_trees_adopt(struct task_struct *child);
void perfmon_tree_follow_exec(struct perfmon_claim *claim);
void perfmon_tree_leave(struct perfmon_claim *claim, enum perfmon_end end);

/* parts.c */
void perfmon_whole_attach(struct perfmon_scope *scope);
void perfmon_parts_unload(struct perfmon_scope *scope);
void perfmon_parts_destroy(struct perfmon_scope *scope);
void perfmon_parts_free(struct perfmon_scope *scope);

/* follow.c; arch/arch.h says when these are called */
void perfmon_follow_fork(struct task_struct *child);
void perfmon_follow_exec(struct linux_binprm *bprm);
void perfmon_follow_exit(void);
void perfmon_follow_migration(struct task_struct *task, int cpu);

/* hooks.c */
int perfmon_hooks_get(bool with_fork, struct perfmon_error *err);
void perfmon_hooks_put(void);
void perfmon_hooks_exit(void);

/* tracepoints.c */
extern const struct perfmon_hook_source perfmon_tracepoint_hooks;

/* scope.c: for inst->work */
void perfmon_scope_work(struct work_struct *work);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_KCOMPAT_PTRACE_ACCESS_H
#define PERFMON_KCOMPAT_PTRACE_ACCESS_H

struct task_struct;

int perfmon_ptrace_access_init(void);
void perfmon_ptrace_access_exit(void);
int perfmon_ptrace_read_access(struct task_struct *task);

#endif

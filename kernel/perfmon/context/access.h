/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_CONTEXT_ACCESS_H
#define PERFMON_CONTEXT_ACCESS_H

#include <linux/uidgid.h>

#include "base/error.h"

struct task_struct;

extern kgid_t perfmon_sys_group;

/* All ask about the caller. */
int perfmon_may_watch_kernel(struct perfmon_error *err);
int perfmon_may_watch_cpu(struct perfmon_error *err);
int perfmon_may_watch_thread(struct task_struct *task, bool block, struct perfmon_error *err);
bool perfmon_may_watch_any_thread(bool block);
bool perfmon_may_see_kernel(void);

#endif

// SPDX-License-Identifier: GPL-2.0
/* Linux 6.2 */
#include <linux/perf_event.h>

struct task_struct task;
static_assert(sizeof(task.perf_event_ctxp) == sizeof(void *));

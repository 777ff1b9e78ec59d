// SPDX-License-Identifier: GPL-2.0
/* Linux 6.18 */
#include <linux/sched.h>
#include <trace/events/task.h>

static_assert(__same_type(check_trace_callback_type_task_newtask,
			  void (void (*)(void *, struct task_struct *, u64))));

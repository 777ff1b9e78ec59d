// SPDX-License-Identifier: GPL-2.0
/* Linux 5.18 */
#include <trace/events/sched.h>

static_assert(__same_type(check_trace_callback_type_sched_switch,
			  void (void (*)(void *, bool, struct task_struct *, struct task_struct *,
					 unsigned int))));

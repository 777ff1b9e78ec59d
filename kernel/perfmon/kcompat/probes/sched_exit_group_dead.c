// SPDX-License-Identifier: GPL-2.0
/* Linux 6.16 */
#include <trace/events/sched.h>

static_assert(__same_type(check_trace_callback_type_sched_process_exit,
			  void (void (*)(void *, struct task_struct *, bool))));

// SPDX-License-Identifier: GPL-2.0
/* Linux 7 */
#include <linux/sched.h>
#include <linux/sched/exec_state.h>

typeof(((struct task_struct *)0)->exec_state->dumpable) probe = TASK_DUMPABLE_OWNER;

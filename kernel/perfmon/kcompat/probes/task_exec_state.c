// SPDX-License-Identifier: GPL-2.0
/* Linux 7 */
#include <linux/sched.h>
#include <linux/sched/exec_state.h>

typeof(current->exec_state->dumpable) probe = TASK_DUMPABLE_OWNER;

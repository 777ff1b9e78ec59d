// SPDX-License-Identifier: GPL-2.0
/* Linux 6.1 */
#include <linux/sched.h>

unsigned int probe = TASK_FREEZABLE;

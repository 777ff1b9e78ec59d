// SPDX-License-Identifier: GPL-2.0
/* Every kernel declares it, but not every kernel exports it. */
#include <linux/task_work.h>

void *probe = task_work_add;

// SPDX-License-Identifier: GPL-2.0
/* Linux 6.2, and the stable kernels before it */
#include <linux/timer.h>

void *probe = timer_delete_sync;

// SPDX-License-Identifier: GPL-2.0
/* Linux 6.19 */
#include <linux/syscore_ops.h>

void *probe = register_syscore;

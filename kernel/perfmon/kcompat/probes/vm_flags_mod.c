// SPDX-License-Identifier: GPL-2.0
/* Linux 6.3 */
#include <linux/mm.h>

void *probe = vm_flags_mod;

// SPDX-License-Identifier: GPL-2.0
/* Linux 5.16 */
#include <linux/pagemap.h>

void *probe = fault_in_writeable;

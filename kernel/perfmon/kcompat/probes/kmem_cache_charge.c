// SPDX-License-Identifier: GPL-2.0
/* Linux 6.12 */
#include <linux/slab.h>

void *probe = kmem_cache_charge;

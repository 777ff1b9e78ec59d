// SPDX-License-Identifier: GPL-2.0
/* Linux 6.6, and the stable kernels before it */
#include <linux/fs.h>

void *probe = inode_get_ctime;

// SPDX-License-Identifier: GPL-2.0
/* Linux 6.7 */
#include <linux/fs.h>

void *probe = file_user_path;

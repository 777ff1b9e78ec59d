// SPDX-License-Identifier: GPL-2.0
/* Linux 5.14 */
#include <linux/fs.h>

typeof(file_open_root((struct path *)NULL, "", 0, 0)) probe;

// SPDX-License-Identifier: GPL-2.0
/* Linux 6.10 */
#include <linux/compiler.h>

#ifndef __uninitialized
#error
#endif

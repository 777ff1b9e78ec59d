// SPDX-License-Identifier: GPL-2.0
/* Linux 6.16, which also renamed native_wrmsrl() */
#include <asm/msr.h>

void *probe = native_rdmsrq;

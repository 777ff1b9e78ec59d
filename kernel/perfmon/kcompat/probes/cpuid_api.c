// SPDX-License-Identifier: GPL-2.0
/* Linux 6.15 */
#include <asm/cpuid/api.h>

void *probe = cpuid_eax;

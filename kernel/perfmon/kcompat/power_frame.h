/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_KCOMPAT_POWER_FRAME_H
#define PERFMON_KCOMPAT_POWER_FRAME_H

#include <asm/ptrace.h>

/* Where an interrupt's stack frame has its registers and its marker, as Linux 6.2 names it */
#ifndef STACK_INT_FRAME_REGS
#define STACK_INT_FRAME_REGS	STACK_FRAME_OVERHEAD
#define STACK_INT_FRAME_MARKER	(STACK_FRAME_MARKER * sizeof(long))
#endif

#endif

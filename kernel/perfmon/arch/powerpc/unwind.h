/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_ARCH_POWERPC_UNWIND_H
#define PERFMON_ARCH_POWERPC_UNWIND_H

#include "output/callers.h"

extern const struct perfmon_unwinder perfmon_power_unwinder;

#endif

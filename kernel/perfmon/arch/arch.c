// SPDX-License-Identifier: GPL-2.0
/*
 * The defaults, for an architecture that has only the generic model.
 */
#include <linux/cache.h>

#include "arch.h"

const struct perfmon_hook_source *perfmon_arch_hook_source __ro_after_init;

int __weak perfmon_arch_init(void)
{
	return 0;
}

void __weak perfmon_arch_exit(void)
{
}

u64 __weak perfmon_arch_bits_beyond_scope(u64 config)
{
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The choice of this machine's driver.
 */
#include <asm/cputable.h>

#include "arch/arch.h"
#include "power.h"
#include "unwind.h"

bool perfmon_power_counts_kernel(unsigned int num, u64 value)
{
	return num == PMC_MMCR0 && (~value & MMCR0_FREEZE_ABOVE_USER);
}

int __init perfmon_arch_init(void)
{
	struct perfmon_model *model;

	perfmon_unwinder = &perfmon_power_unwinder;
	if (!perfmon_direct_enabled)
		return 0;
	model = perfmon_cell_model() ?: perfmon_power8_model() ?: perfmon_older_power_model();
	if (!model) {
		pr_notice("perfmon: no direct engine for this %s, so only generic is offered\n",
			  cur_cpu_spec->cpu_name);
		return 0;
	}
	perfmon_model_register(model);
	return perfmon_pmu_init();
}

void perfmon_arch_exit(void)
{
	perfmon_pmu_exit();
}

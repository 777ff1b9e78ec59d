// SPDX-License-Identifier: GPL-2.0
/* The rules that the whole family shares, and the choice of this machine's member */
#include <linux/cpuhotplug.h>

#include "ia64.h"

struct perfmon_ia64_pmu *perfmon_ia64_pmu __ro_after_init;
static enum cpuhp_state hotplug_state;

static u64 counters(const struct perfmon_model *model, const struct perfmon_config *config)
{
	unsigned int num;
	u64 enabled = 0;

	perfmon_for_each_reg(num, model->counter_pmds)
		if (config->pmcs[num] & PMC_LEVELS)
			enabled |= BIT_ULL(num);
	return enabled;
}

/* The other hardware thread and the processor's pins are not the user's either. */
static bool counts_kernel(unsigned int num, u64 value)
{
	const struct perfmon_model *model = &perfmon_ia64_pmu->model;
	u64 privileged = PMC_LEVELS & ~PMC_LEVEL_USER;

	if (perfmon_has_reg(model->counter_pmds, num))
		privileged |= PMC_EXTERNAL | PMC_ALL_THREADS;
	return model->pmcs[num].system_wide && value & privileged;
}

static int check_pmc(const struct perfmon_dialect_rules *rules, const struct perfmon_config *draft,
		     unsigned int num, struct perfmon_error *err)
{
	const struct perfmon_ia64_pmu *pmu = perfmon_ia64_pmu;
	u64 value = draft->pmcs[num];

	if (num < FIRST_COUNTER)
		return perfmon_refuse(err, PERFMON_E_NO_PMC, PERFMON_F_NUM, num);
	if (!rules->allows_no_level && perfmon_has_reg(pmu->model.counter_pmds, num) &&
	    value & PMC_EVENT && !(value & PMC_LEVELS))
		return perfmon_refuse(err, PERFMON_E_NO_LEVEL, PERFMON_F_VALUE, value);
	return perfmon_ia64_check_channels(draft->pmcs, num, err) ?:
	       pmu->check_pmc ? pmu->check_pmc(rules, draft->pmcs, num, err) : 0;
}

static bool __init find_member(void)
{
	struct perfmon_ia64_pmu *known[] = { &perfmon_itanium, &perfmon_itanium2,
					     &perfmon_montecito };
	unsigned int i, family = ia64_hw_cpu_family();

	for (i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i]->family == family)
			perfmon_ia64_pmu = known[i];
	if (!perfmon_ia64_pmu)
		pr_warn("perfmon: no direct engine: CPU family %#x is not Itanium, Itanium 2, Montecito or Montvale\n",
			family);
	return perfmon_ia64_pmu;
}

static void __init register_model(void)
{
	struct perfmon_model *model = &perfmon_ia64_pmu->model;

	model->engine = &perfmon_ia64_engine;
	model->nr_pmcs = NR_PMCS;
	model->features = PERFMON_FEATURE_DEBUG_REGS;
	model->banks[PERFMON_BANK_IBR] = (struct perfmon_bank) { FIRST_IBR, BIT(NR_DEBUG_REGS) - 1 };
	model->banks[PERFMON_BANK_DBR] = (struct perfmon_bank) { FIRST_DBR, BIT(NR_DEBUG_REGS) - 1 };
	model->counters = counters;
	model->counts_kernel = counts_kernel;
	model->check_pmc = check_pmc;
	perfmon_model_register(model);
	perfmon_arch_hook_source = &perfmon_ia64_hook_source;
}

/* Whoever has the interrupt owns the PMU, so no register may be touched before. */
static bool __init take_pmu(void)
{
	int ret;

	if (!ia64_hw_kernel_patched()) {
		pr_warn("perfmon: no direct engine: this kernel has no PMU hooks; apply linux-6.1-pmu-hooks.patch, or to the linux-ia64 tree linux-ia64-pmu-hooks.patch\n");
		return false;
	}
	if (!find_member())
		return false;
	ret = ia64_hw_request_irq(perfmon_ia64_interrupt);
	if (ret)
		pr_warn("perfmon: no direct engine: another driver owns the PMU (error %d); %s\n", ret,
			"if it is perf's, boot with ia64_pmu=module");
	return !ret;
}

/* A raw code of the linux-ia64 tree's perf driver has this bit for both hardware threads. */
u64 perfmon_arch_bits_beyond_scope(u64 config)
{
	return config & BIT_ULL(16);
}

int __init perfmon_arch_init(void)
{
	int ret;

	/* generic can serve alone if tracepoints take the place of the patch's hooks. */
	if (!perfmon_direct_enabled || !take_pmu())
		return IS_ENABLED(CONFIG_PERF_EVENTS) && IS_ENABLED(CONFIG_TRACEPOINTS) ? 0 : -ENODEV;
	register_model();
	perfmon_ia64_test_last_event();

	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perfmon/ia64:online",
				perfmon_ia64_cpu_online, perfmon_ia64_cpu_offline);
	if (ret < 0)
		goto err_irq;
	hotplug_state = ret;

	ret = perfmon_ia64_proc_init();
	if (ret)
		goto err_hotplug;
	return 0;

err_hotplug:
	cpuhp_remove_state(hotplug_state);
err_irq:
	ia64_hw_free_irq();
	return ret;
}

void perfmon_arch_exit(void)
{
	if (!hotplug_state)
		return;
	perfmon_ia64_proc_exit();
	cpuhp_remove_state(hotplug_state);
	ia64_hw_free_irq();
	/* For the hooks and interrupts that are still under way */
	synchronize_rcu();
}

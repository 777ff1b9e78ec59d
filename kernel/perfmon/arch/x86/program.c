// SPDX-License-Identifier: GPL-2.0
/*
 * From a set's PMCs to the values of this CPU's registers. PMD n is always hardware counter n,
 * as programs that use RDPMC expect. The codes go through events.c, as for the perf engine.
 */
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "direct.h"
#include "engine/perf.h"

#define SELECT_EVENT		(GENMASK_ULL(7, 0) | X86_SELECT_CODE_HIGH)
#define AMD_PAIRED_EVENT	0x003				/* FpRetSseAvxOps */
#define AMD_MERGE_EVENT		SELECT_EVENT			/* for the second of the pair */

static bool is_served(const struct perfmon_event *event, u64 code)
{
	const struct x86_pmu *pmu = &perfmon_x86_pmu;

	/* The first needs a register that CPUID says nothing of. The others need KVM's help. */
	if (event->config1 || event->exclude_host || event->exclude_guest)
		return false;
	if (pmu->has_leaky_events && (code & SELECT_EVENT) >= 0xd0 && (code & SELECT_EVENT) <= 0xd3)
		return false;
	return code || event->type == PERF_TYPE_RAW;
}

static int add_partner(struct x86_program *program, const struct perfmon_config *config,
		       unsigned int pmd, struct perfmon_error *err)
{
	if (pmd % 2 || pmd + 1 >= perfmon_x86_pmu.nr_general || perfmon_has_reg(config->counters, pmd + 1))
		return perfmon_fail(err, PERFMON_E_NO_COUNTER);
	program->controls.selects[pmd + 1] = AMD_MERGE_EVENT | X86_SELECT_ENABLE;
	program->pairs |= BIT_ULL(pmd);
	return 0;
}

static int select_event(struct x86_program *program, const struct perfmon_model *model,
			const struct perfmon_config *config, unsigned int pmd, struct perfmon_error *err)
{
	struct perfmon_event event = {};
	int ret = perfmon_x86_event(model, config, pmd, &event, err);
	u64 code;

	if (ret)
		return ret;
	if (pmd >= X86_FIXED) {
		program->controls.fixed |= (X86_FIXED_INTERRUPT | (event.user ? X86_FIXED_USER : 0) |
					    (event.kernel ? X86_FIXED_KERNEL : 0))
					   << X86_FIXED_BITS * (pmd - X86_FIXED);
		return 0;
	}

	code = event.type == PERF_TYPE_RAW ? event.config : perfmon_x86_code_of(event.config);
	if (!is_served(&event, code))
		return perfmon_refuse(err, PERFMON_E_NO_EVENT, PERFMON_F_VALUE, config->pmcs[pmd]);
	program->controls.selects[pmd] = code | X86_SELECT_ENABLE | X86_SELECT_INTERRUPT |
					 (event.user ? X86_SELECT_USER : 0) |
					 (event.kernel ? X86_SELECT_KERNEL : 0);
	if (perfmon_x86_pmu.has_pairs && (code & SELECT_EVENT) == AMD_PAIRED_EVENT)
		return add_partner(program, config, pmd, err);
	return 0;
}

int perfmon_x86_bind(struct perfmon_instance *inst, const struct perfmon_config *config,
		     struct perfmon_binding *binding, bool active, struct perfmon_error *err)
{
	static atomic64_t ids;
	const struct x86_pmu *pmu = &perfmon_x86_pmu;
	u64 pmds = config->counters & pmu->pmds;
	struct x86_program *program;
	unsigned int pmd;

	program = kzalloc(struct_size(program, counters, hweight64(pmds)), GFP_KERNEL_ACCOUNT);
	if (!program)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	perfmon_for_each_reg(pmd, pmds) {
		int ret = select_event(program, inst->model->plain, config, pmd, err);
		unsigned int place = pmd < X86_FIXED ? pmd : pmu->nr_general + pmd - X86_FIXED;

		if (ret) {
			err->reg = pmd;
			kfree(program);
			return ret;
		}
		program->counters[program->nr++] = pmu->counters[place];
		program->enable |= pmu->counters[place].bit;
	}
	program->id = atomic64_inc_return(&ids);
	binding->private = program;
	return 0;
}

void perfmon_x86_unbind(struct perfmon_instance *inst, struct perfmon_binding *binding)
{
	kfree(binding->private);
	binding->private = NULL;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * An instance's live sets: one for each of the context's sets.
 */
#include <linux/slab.h>

#include "call.h"
#include "live.h"

/* The first set becomes the active one. It is set 0, which stays until the end. */
int perfmon_live_add(struct perfmon_instance *inst, const struct perfmon_model *model,
		     struct perfmon_set *set)
{
	struct perfmon_live_set *live;

	live = kzalloc(struct_size(live, pmds, model->nr_pmds), GFP_KERNEL_ACCOUNT);
	if (!live || xa_insert(&inst->sets, set->id, live, GFP_KERNEL_ACCOUNT)) {
		kfree(live);
		return -ENOMEM;
	}
	live->set = set;
	live->id = set->id;
	if (!set->id)
		inst->live = live;
	return 0;
}

static int fall_back_to_set_zero(struct perfmon_instance *inst, void *unused)
{
	WRITE_ONCE(inst->live, xa_load(&inst->sets, 0));
	return 0;
}

void perfmon_live_remove(struct perfmon_instance *inst, u16 id)
{
	struct perfmon_live_set *live = xa_erase(&inst->sets, id);

	if (inst->live == live)
		perfmon_call_gated(inst, fall_back_to_set_zero, NULL);
	inst->stats.active_ns -= live->active_ns;
	kfree(live);
}

void perfmon_live_remove_all(struct perfmon_instance *inst)
{
	struct perfmon_live_set *live;
	unsigned long id;

	xa_for_each(&inst->sets, id, live) {
		kfree(live->ledger);
		kfree(live);
	}
	xa_destroy(&inst->sets);
}

/* The set has been made anew. It keeps its values, and starts afresh in all else. */
void perfmon_live_reset(struct perfmon_instance *inst, u16 id)
{
	struct perfmon_live_set *live = xa_load(&inst->sets, id);
	unsigned int num;

	perfmon_for_each_reg(num, live->stalled)
		live->pmds[num].stalled_ns = 0;
	inst->stats.active_ns -= live->active_ns;
	live->binding = (struct perfmon_binding) {};
	live->deadline_ns = live->set->timeout_ns;
	live->active_ns = 0;
	live->runs = 0;
	live->stalled = 0;
	live->ran = false;
}

/* Join the sets in a circle, in the order of their ids. */
void perfmon_live_link(struct perfmon_instance *inst, unsigned int nr_sets)
{
	struct perfmon_live_set *first = NULL, **link = &first, *live;
	unsigned long id;

	if (nr_sets == 1) {
		inst->live->next = inst->live;
		return;
	}
	xa_for_each(&inst->sets, id, live) {
		*link = live;
		link = &live->next;
	}
	*link = first;
}

u64 perfmon_live_samplers(const struct perfmon_live_set *live, u64 counters)
{
	const struct perfmon_set *set = live->set;
	unsigned int num;
	u64 samplers = 0;

	perfmon_for_each_reg(num, counters)
		if (perfmon_wants_overflow(set->notify >> num & 1, live->pmds[num].last_reset,
					   set->pmds[num].short_reset))
			samplers |= BIT_ULL(num);
	return samplers;
}

/* On failure, @err names the counter and nothing stays bound. */
int perfmon_live_bind(struct perfmon_instance *inst, const struct perfmon_live_set *live,
		      const struct perfmon_config *config, struct perfmon_binding *binding,
		      bool active, struct perfmon_error *err)
{
	u64 mute_samplers;
	int ret;

	lockdep_assert_held(inst->mutex);

	*binding = (struct perfmon_binding) {};
	if (inst->engine->depart)
		binding->samplers = perfmon_live_samplers(live, config->counters) | live->binding.samplers;
	ret = inst->engine->bind ? inst->engine->bind(inst, config, binding, active, err) : 0;
	if (ret) {
		err->set = live->id;
		return ret;
	}

	if (inst->model->task_pmds) {
		binding->clocked |= BIT_ULL(PERFMON_PMD_CLOCK);
		binding->switched |= BIT_ULL(PERFMON_PMD_SWITCHES);
		binding->mute |= GENMASK_ULL(PERFMON_PMD_MAJOR_FAULTS, PERFMON_PMD_FAULTS);
	}

	mute_samplers = perfmon_live_samplers(live, binding->mute);
	if (mute_samplers) {
		perfmon_live_unbind(inst, binding);
		ret = perfmon_fail(err, PERFMON_E_NO_INTERRUPT);
		perfmon_blame(err, PERFMON_NO_INDEX, __ffs64(mute_samplers), live->id);
	}
	return ret;
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A live set is one instance's state for one of the context's sets: the values,
 * the times, and what the engine has made of the PMCs.
 */
#ifndef PERFMON_INSTANCE_LIVE_H
#define PERFMON_INSTANCE_LIVE_H

#include <linux/overflow.h>
#include <linux/uaccess.h>

#include "instance.h"

struct perfmon_ledger;

struct perfmon_live_set {
	struct perfmon_set *set;
	struct perfmon_live_set *next;		/* in turn, while loaded */
	struct perfmon_binding binding;		/* of set->config */
	struct perfmon_binding draft;		/* of set->draft; under the mutex */
	struct perfmon_live_set *next_draft;	/* that the same write has edited */
	struct perfmon_ledger *ledger;		/* in a part */
	u64 wrapped;				/* inst->wrapped, while it is not active */
	u64 overflowed;				/* at the latest overflow */
	u64 stalled;				/* PMDs that have missed events */
	u64 runs;
	u64 active_ns;
	u64 deadline_ns;			/* the active_ns from which it may be switched */
	u16 id;
	bool ran;
	struct perfmon_pmd_state pmds[];
};

/* Under the mutex, while unloaded */
int perfmon_live_add(struct perfmon_instance *inst, const struct perfmon_model *model,
		     struct perfmon_set *set);
void perfmon_live_remove(struct perfmon_instance *inst, u16 id);
void perfmon_live_remove_all(struct perfmon_instance *inst);
void perfmon_live_reset(struct perfmon_instance *inst, u16 id);
void perfmon_live_link(struct perfmon_instance *inst, unsigned int nr_sets);

/* Once they are linked: every set, in turn from @first */
#define perfmon_for_each_live_set(live, first) \
	for (live = (first); live; live = live->next == (first) ? NULL : live->next)

/* Under the mutex, once the engine is reserved */
int perfmon_live_bind(struct perfmon_instance *inst, const struct perfmon_live_set *live,
		      const struct perfmon_config *config, struct perfmon_binding *binding,
		      bool active, struct perfmon_error *err);

static inline void perfmon_live_unbind(struct perfmon_instance *inst,
				       struct perfmon_binding *binding)
{
	if (inst->engine->unbind)
		inst->engine->unbind(inst, binding);
}

/* Under the mutex or the gate. NULL if there is no such set. */
static inline struct perfmon_live_set *perfmon_live_find(struct perfmon_instance *inst, u16 id)
{
	struct perfmon_live_set *active = READ_ONCE(inst->live);

	return likely(active->id == id) ? active : xa_load(&inst->sets, id);
}

/* The counters of @live that are meant to overflow */
u64 perfmon_live_samplers(const struct perfmon_live_set *live, u64 counters);

/* Under the gate: add to @pmd, which is PMD @num of the active set. */
static inline void perfmon_pmd_add(struct perfmon_instance *inst, struct perfmon_pmd_state *pmd,
				   unsigned int num, u64 events)
{
	if (unlikely(check_add_overflow(pmd->value, events, &pmd->value)))
		inst->wrapped |= BIT_ULL(num);
}

/* Under the gate: those of @pmds that hold a kernel address which the user may not see */
static inline u64 perfmon_live_secrets(const struct perfmon_instance *inst,
				       const struct perfmon_live_set *live, u64 pmds)
{
	unsigned int num;
	u64 secrets = 0;

	perfmon_for_each_reg(num, inst->show_kernel ? 0 : pmds & inst->model->address_pmds)
		if (live->pmds[num].value >= TASK_SIZE_MAX)
			secrets |= BIT_ULL(num);
	return secrets;
}

#endif

// SPDX-License-Identifier: GPL-2.0
/*
 * Leftovers. The original loaded whatever the PMCs held, so an old program that
 * reuses a context writes the registers that it needs now, and leaves the rest as
 * they are. PAPI does. We can refuse an event, and would go on refusing it for ever.
 *
 * So when a program has written some PMCs since it last tried to load, the other
 * counters are leftovers. They still count if they can. One that cannot is dropped,
 * and refuses to be read. A program that only tries again gets the same answer.
 */
#include "instance/live.h"
#include "leftovers.h"
#include "sets.h"

/*
 * Whole sets can be left over too. PAPI deletes its sets when it stops, but not
 * after a refused load. It then starts afresh in set 0, and does not expect the old
 * sets to take turns from the new ones.
 */
void perfmon_leftovers_delete_sets(struct perfmon_context *ctx, const struct perfmon_set *first)
{
	struct perfmon_set *set;
	unsigned long id;

	if (!ctx->events_refused || first->id || !first->flags || !first->config->rewritten)
		return;
	xa_for_each(&ctx->sets, id, set)
		if (set->config->counters && !set->config->rewritten)
			perfmon_sets_remove(ctx, set);
}

void perfmon_leftovers_find(struct perfmon_context *ctx)
{
	struct perfmon_set *set;
	bool rewritten = false;
	unsigned long id;

	xa_for_each(&ctx->sets, id, set)
		rewritten |= !!set->config->rewritten;

	xa_for_each(&ctx->sets, id, set) {
		struct perfmon_config *config = set->config;

		config->counters |= config->dropped;
		config->dropped = 0;
		if (rewritten)
			config->leftovers = config->counters & ~config->rewritten;
		config->rewritten = 0;
	}
}

/* The leftover without which the set may bind, as a mask; 0 if that would not help */
static u64 leftover_in_the_way(const struct perfmon_live_set *live, const struct perfmon_error *err)
{
	const struct perfmon_config *config = live->set->config;
	u64 leftovers = config->leftovers & config->counters;
	u64 blamed = perfmon_has_reg(leftovers, err->reg) ? BIT_ULL(err->reg) : 0;
	u64 sampled = 0;
	unsigned int num;

	perfmon_for_each_reg(num, config->counters & ~leftovers)
		sampled |= live->set->pmds[num].smpl_pmds;

	/* A sample has no way to say that a value in it was not counted. */
	blamed &= ~sampled;
	switch (err->reason) {
	case PERFMON_E_NO_EVENT:
	case PERFMON_E_BAD_EVENT:
	case PERFMON_E_FOREIGN_EVENT:
	case PERFMON_E_NO_INTERRUPT:
	case PERFMON_E_BREAKPOINT:
		return blamed;
	case PERFMON_E_NO_COUNTER:
	case PERFMON_E_TOO_MANY_EVENTS:
		/* Any may hold the room. A sampler is never read, so its loss would not show. */
		leftovers &= ~(sampled | perfmon_live_samplers(live, leftovers));
		return blamed ?: leftovers ? BIT_ULL(__ffs64(leftovers)) : 0;
	default:
		return 0;
	}
}

/* The set has failed to bind, with @err. Returns whether it is worth another try. */
bool perfmon_leftovers_drop_one(struct perfmon_live_set *live, const struct perfmon_error *err)
{
	struct perfmon_config *config = live->set->config;
	u64 leftover = leftover_in_the_way(live, err);

	config->counters &= ~leftover;
	config->dropped |= leftover;
	return leftover;
}

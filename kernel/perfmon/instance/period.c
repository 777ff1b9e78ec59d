// SPDX-License-Identifier: GPL-2.0
/*
 * Reloads that are more than storing a value: a random period, one that follows
 * a frequency, and a part's, which goes into its ledger.
 */
#include <linux/math64.h>

#include "hold.h"
#include "ledger.h"
#include "period.h"

#define RANDOM_MODULUS		0x7fffffffU
#define RANDOM_MULTIPLIER	16807ULL

#define LONGEST_PERIOD		BIT_ULL(40)

/* Park and Miller's generator: cheap, safe in an NMI, and repeatable from a seed */
static u32 next_random(struct perfmon_pmd_state *pmd)
{
	u32 drawn = pmd->random;

	div_u64_rem(drawn * RANDOM_MULTIPLIER, RANDOM_MODULUS, &pmd->random);
	/* A seed that is a multiple of the modulus would give 0 for ever. */
	pmd->random = pmd->random ?: 1;
	return drawn;
}

/*
 * Aim halfway between the interval that we got and the one @wanted, so that one
 * odd interval does little harm. A period that is nearly right stays, since on
 * the perf engine each change costs a second interrupt.
 */
static u64 adapt_period(struct perfmon_instance *inst, struct perfmon_pmd_state *pmd, u32 wanted)
{
	u64 period = clamp_t(u64, -pmd->last_reset, 1, LONGEST_PERIOD);
	u32 now, got;

	if (!perfmon_minds_time(inst))
		perfmon_account(inst);
	now = PERFMON_TICKS(inst->live->active_ns);
	got = min(now - pmd->overflowed_at, 15 * wanted);
	pmd->overflowed_at = now;

	if (got > wanted + wanted / 16)
		return mul_u64_u32_div(period, 2 * wanted, wanted + got) ?: 1;
	/* Rounding down alone would keep a period of a few events too short for good. */
	if (got < wanted - wanted / 16)
		return mul_u64_u32_div(period, 2 * wanted, wanted + got) +
		       ((wanted - got) * (2 * period + 1) > wanted);
	return period;
}

u64 perfmon_next_period(struct perfmon_instance *inst, unsigned int num, u64 value)
{
	struct perfmon_live_set *live = inst->live;
	const struct perfmon_pmd_rules *rules = &live->set->pmds[num];
	struct perfmon_pmd_state *pmd = &live->pmds[num];
	bool wrapped = live->overflowed >> num & 1;

	/* The events after a wrap stay in the counter. */
	if (live->ledger)
		live->ledger->entries[num].banked += (wrapped ? 0 : pmd->value) - pmd->last_reset;

	if (rules->interval)
		return wrapped ? -adapt_period(inst, pmd, rules->interval) : pmd->last_reset;
	if (live->set->randomised >> num & 1)
		value -= next_random(pmd) & rules->random_mask;
	return value;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Passing a part's counts on; see ledger.h.
 */
#include <linux/slab.h>

#include "gate.h"
#include "ledger.h"

static int open_set(struct perfmon_instance *part, const struct perfmon_live_set *sum,
		    unsigned int *row)
{
	const struct perfmon_model *model = part->model;
	struct perfmon_live_set *live;
	unsigned int num;

	if (perfmon_live_add(part, model, sum->set))
		return -ENOMEM;
	live = xa_load(&part->sets, sum->id);
	live->ledger = kzalloc(struct_size(live->ledger, entries, model->nr_pmds),
			       GFP_KERNEL_ACCOUNT);
	if (!live->ledger)
		return -ENOMEM;
	live->ledger->counters = sum->set->used & model->counter_pmds;
	live->ledger->row = *row;
	*row += perfmon_tally_row_words(live->ledger->counters);

	/* The whole's value has the events of earlier loads in it. Start from what was written. */
	perfmon_for_each_reg(num, sum->set->used) {
		live->pmds[num] = sum->pmds[num];
		live->pmds[num].value = sum->pmds[num].last_reset;
		live->pmds[num].stalled_ns = 0;
	}
	return 0;
}

int perfmon_ledger_open_sets(struct perfmon_instance *part)
{
	unsigned int row = 0, nr_sets = 0;
	struct perfmon_live_set *sum;
	unsigned long id;

	lockdep_assert_held(part->mutex);

	xa_for_each(&part->whole->sets, id, sum) {
		if (open_set(part, sum, &row))
			return -ENOMEM;
		nr_sets++;
	}
	perfmon_live_link(part, nr_sets);
	return 0;
}

/* What counter @num has added since *@mark, which moves up */
static struct perfmon_ledger_sum take_news(const struct perfmon_live_set *live, unsigned int num,
					   struct perfmon_ledger_sum *mark)
{
	const struct perfmon_pmd_state *pmd = &live->pmds[num];
	struct perfmon_ledger_sum before = *mark;

	mark->events = live->ledger->entries[num].banked + pmd->value - pmd->last_reset;
	mark->stalled_ns = pmd->stalled_ns;
	return (struct perfmon_ledger_sum) {
		.events = mark->events - before.events,
		.stalled_ns = mark->stalled_ns - before.stalled_ns,
	};
}

/* The reader of a tally holds no gate. */
static void add_to_word(u64 *word, u64 amount)
{
	WRITE_ONCE(*word, *word + amount);
}

/* A member that has no tally is settled too, so that the next does not get its counts. */
void perfmon_ledger_settle(struct perfmon_instance *part)
{
	const struct perfmon_live_set *live = part->live;
	struct perfmon_ledger *ledger = live->ledger;
	u64 *word = part->tally == PERFMON_NO_TALLY ? NULL : part->tally + ledger->row;
	unsigned int num;

	perfmon_assert_gate(part);

	if (word)
		add_to_word(word++, live->active_ns - ledger->tallied_ns);
	ledger->tallied_ns = live->active_ns;
	perfmon_for_each_reg(num, ledger->counters) {
		struct perfmon_ledger_sum news = take_news(live, num, &ledger->entries[num].tallied);

		if (word) {
			add_to_word(word++, news.events);
			add_to_word(word++, news.stalled_ns);
		}
	}
}

static void gather_set(struct perfmon_instance *whole, const struct perfmon_live_set *live)
{
	struct perfmon_live_set *sum = xa_load(&whole->sets, live->id);
	struct perfmon_ledger *ledger = live->ledger;
	unsigned int num;

	sum->active_ns += live->active_ns - ledger->gathered_ns;
	whole->stats.active_ns += live->active_ns - ledger->gathered_ns;
	ledger->gathered_ns = live->active_ns;
	sum->runs += live->runs - ledger->gathered_runs;
	ledger->gathered_runs = live->runs;
	sum->ran |= live->ran;
	sum->stalled |= live->stalled;
	sum->binding.stand_ins |= live->binding.stand_ins;

	perfmon_for_each_reg(num, ledger->counters) {
		struct perfmon_ledger_sum news = take_news(live, num, &ledger->entries[num].gathered);

		sum->pmds[num].value += news.events;
		sum->pmds[num].stalled_ns += news.stalled_ns;
	}
}

/* The whole never counts, so the mutex is enough to guard its values. */
void perfmon_ledger_gather(struct perfmon_instance *part)
{
	struct perfmon_live_set *live;

	perfmon_assert_gate(part);

	perfmon_for_each_live_set(live, part->live)
		gather_set(part->whole, live);
}

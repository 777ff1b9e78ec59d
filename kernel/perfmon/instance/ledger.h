/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A part's ledger for one set. A counter that samples is reloaded again and again,
 * so the ledger keeps its total. It also remembers how much of that has been
 * passed on: to the tally of the member that ran, and to the whole.
 *
 * A tally has a row of words for each set: its active time, and then the events
 * and the stalled time of each counter in use.
 */
#ifndef PERFMON_INSTANCE_LEDGER_H
#define PERFMON_INSTANCE_LEDGER_H

#include <linux/slab.h>

#include "live.h"

struct perfmon_ledger_sum {
	u64 events;
	u64 stalled_ns;
};

struct perfmon_ledger {
	u64 counters;		/* those in use */
	unsigned int row;	/* where the set's words begin in a tally */
	u64 tallied_ns, gathered_ns, gathered_runs;
	struct perfmon_ledger_entry {
		u64 banked;	/* events before the latest reload */
		struct perfmon_ledger_sum tallied, gathered;
	} entries[];		/* by PMD */
};

/* In place of the tally of a member for which there was no memory */
#define PERFMON_NO_TALLY	((u64 *)ZERO_SIZE_PTR)

static inline unsigned int perfmon_tally_row_words(u64 counters)
{
	return 1 + 2 * hweight64(counters);
}

/* Under the mutex: give @part a live set, with a ledger, for each of its whole's. */
int perfmon_ledger_open_sets(struct perfmon_instance *part);

/* Under the gate, once the active set's values and its time are up to date */
void perfmon_ledger_settle(struct perfmon_instance *part);
/* Likewise, and under the mutex */
void perfmon_ledger_gather(struct perfmon_instance *part);

#endif

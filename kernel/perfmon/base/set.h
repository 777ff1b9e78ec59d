/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set as the user wrote it. It belongs to the context. What changes as it
 * counts belongs to an instance; see instance/live.h.
 *
 * While the context is loaded, changing a set takes both its mutex and its
 * instance's gate, so either is enough to read one.
 */
#ifndef PERFMON_BASE_SET_H
#define PERFMON_BASE_SET_H

#include "regs.h"

/**
 * struct perfmon_config - the PMCs of a set
 * @counters: those to which the PMCs give an event
 * @kernel_pmcs: the PMCs that watch more than the user level
 * @written: the PMCs that the user has written
 * @rewritten: counters with a PMC that was written since the last attempt to load
 * @leftovers: counters that the program seems to be done with; see context/leftovers.c
 * @dropped: leftovers that the latest load could not bind, and took out of @counters
 * @pmcs: indexed by register number
 *
 * A write edits a copy and swaps it in, so that a vector applies whole.
 */
struct perfmon_config {
	u64 counters;
	u64 kernel_pmcs;
	u64 written;
	u64 rewritten;
	u64 leftovers;
	u64 dropped;
	u64 pmcs[];
};

/* Coarse time, in which an interval fits 32 bits */
#define PERFMON_TICKS(ns)	((u32)((ns) >> 7))

/* What is to happen when a counter overflows. The members are those of struct perfmon_pmd. */
struct perfmon_pmd_rules {
	u64 long_reset;
	u64 short_reset;
	u64 random_mask;
	u64 smpl_pmds;
	u64 reset_pmds;
	u64 event_id;
	u32 switch_count;
	u32 interval;		/* for a frequency: between overflows, in PERFMON_TICKS */
};

/* One PMD's share of an instance's state. It is here so that output/ can record it. */
struct perfmon_pmd_state {
	u64 value;
	u64 last_reset;
	u64 stalled_ns;		/* active time in which it had no hardware counter */
	union {
		u32 random;
		u32 overflowed_at;	/* for a frequency: active time, in PERFMON_TICKS */
	};
	u32 switch_left;
};

struct perfmon_set {
	struct perfmon_config *config;
	struct perfmon_config *draft;	/* the copy that a write edits; under the mutex */
	u64 used;			/* PMDs that may be read */
	u64 notify;
	u64 randomised;
	u64 elaborate;			/* PMDs whose reload is more than storing a value */
	u64 timeout_ns;
	u16 id;
	u16 flags;			/* PERFMON_SET_* */
	struct perfmon_pmd_rules pmds[];
};

/* Whether a counter that is set up like this is meant to overflow */
static inline bool perfmon_wants_overflow(bool notify, u64 value, u64 short_reset)
{
	return notify || (s64)value < 0 || (s64)short_reset < 0;
}

#endif

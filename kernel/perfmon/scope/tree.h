/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What tree.c and tally.c share.
 */
#ifndef PERFMON_SCOPE_TREE_H
#define PERFMON_SCOPE_TREE_H

#include "claim.h"

struct perfmon_member {
	struct perfmon_claim claim;	/* not valid once the thread has left */
	struct list_head entry;
	u64 serial, process;		/* as in struct perfmon_tally */
	pid_t pid, tid;
	char name[PERFMON_COMM_SIZE];	/* once it has left */
	u64 tally[];			/* see instance/ledger.h */
};

/* One set's share of each tally. The sets may have changed by the time that it is read. */
struct perfmon_tally_row {
	u64 counters;
	unsigned int first_word;
	u16 set;
};

struct perfmon_tree {
	struct perfmon_scope *scope;

	/* Under the context's mutex, and fixed while it is loaded */
	struct pid *process;
	u32 load_flags;
	struct perfmon_tally_row *rows;
	unsigned int nr_rows;
	size_t tally_size;		/* in bytes; 0 without PERFMON_LOAD_TALLY */

	/* Under the mutex and perfmon_claims_lock: how far TALLIES has come */
	bool listing;
	struct perfmon_member *cursor;	/* NULL at the end */
	unsigned int cursor_row;
	bool cursor_gone;

	/* Under perfmon_claims_lock */
	struct list_head members;	/* and those that have left, until their tally is read */
	unsigned long nr_present;
	size_t unread_bytes;		/* of those that have left */
	bool open;			/* it takes new members */
	u64 serials;
	u64 threads, untallied, escaped;
	char escaped_to[PERFMON_COMM_SIZE];

	/* Likewise, while the load looks for the threads of this process */
	struct list_head attaching;
	const struct signal_struct *signal;
	const struct cred *like;
	u64 root;			/* its number, as in struct perfmon_tally */
};

static inline struct perfmon_member *perfmon_member_of(struct perfmon_claim *claim)
{
	return container_of(claim, struct perfmon_member, claim);
}

static inline bool perfmon_member_has_tally(const struct perfmon_member *member)
{
	return member->claim.tally == member->tally;
}

/* tally.c */
int perfmon_tallies_lay_out(struct perfmon_tree *tree, struct perfmon_error *err);
void perfmon_tallies_discard(struct perfmon_tree *tree);
bool perfmon_tally_keep(struct perfmon_tree *tree, struct perfmon_member *member);

#endif

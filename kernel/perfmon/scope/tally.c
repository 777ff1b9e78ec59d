// SPDX-License-Identifier: GPL-2.0
/*
 * Each member's own totals. Those of a thread that has left are kept until they
 * have been read once.
 */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "instance/ledger.h"
#include "instance/notify.h"
#include "instance/task_record.h"
#include "tree.h"

#define MAX_TALLY_SIZE		SZ_32K
/* Beyond this, a thread that leaves is only in the tree's sums, and counts as untallied. */
#define MAX_UNREAD_BYTES	SZ_16M
#define WATERMARK_BYTES		SZ_1M

static size_t member_size(const struct perfmon_tree *tree)
{
	return sizeof(struct perfmon_member) + tree->tally_size;
}

/* In the order of perfmon_ledger_open_sets() */
int perfmon_tallies_lay_out(struct perfmon_tree *tree, struct perfmon_error *err)
{
	struct perfmon_instance *whole = tree->scope->inst;
	unsigned int nr_sets = 0, words = 0;
	struct perfmon_live_set *live;
	unsigned long id;

	xa_for_each(&whole->sets, id, live)
		nr_sets++;
	tree->rows = kcalloc(nr_sets, sizeof(*tree->rows), GFP_KERNEL_ACCOUNT);
	if (!tree->rows)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);

	xa_for_each(&whole->sets, id, live) {
		u64 counters = live->set->used & whole->model->counter_pmds;

		if ((words + perfmon_tally_row_words(counters)) * sizeof(u64) > MAX_TALLY_SIZE)
			return perfmon_refuse(err, PERFMON_E_TOO_MANY_SETS, PERFMON_F_FLAGS,
					      tree->nr_rows);
		tree->rows[tree->nr_rows++] = (struct perfmon_tally_row) { counters, words, id };
		words += perfmon_tally_row_words(counters);
	}
	tree->tally_size = words * sizeof(u64);
	return 0;
}

/* The tree is not loaded, so every member that is still listed has left. */
void perfmon_tallies_discard(struct perfmon_tree *tree)
{
	struct perfmon_member *member, *next;

	list_for_each_entry_safe(member, next, &tree->members, entry) {
		list_del(&member->entry);
		perfmon_claim_put(&member->claim);
		cond_resched();
	}
	kfree(tree->rows);
	tree->rows = NULL;
	tree->nr_rows = 0;
	tree->tally_size = 0;
	tree->unread_bytes = 0;
	tree->cursor = NULL;
	tree->listing = false;
}

/* @member is leaving. Returns whether it is to stay on the list. */
bool perfmon_tally_keep(struct perfmon_tree *tree, struct perfmon_member *member)
{
	size_t before = tree->unread_bytes;

	lockdep_assert_held(&perfmon_claims_lock);

	if (!perfmon_member_has_tally(member))
		return false;
	/* An unload adds no memory, and the reader's place must stay. */
	if (tree->open && before >= MAX_UNREAD_BYTES && member != tree->cursor) {
		tree->untallied++;
		return false;
	}
	perfmon_copy_name(member->name, member->claim.task);
	tree->unread_bytes += member_size(tree);
	if (before / WATERMARK_BYTES != tree->unread_bytes / WATERMARK_BYTES)
		perfmon_notify_for_whole(tree->scope->inst);
	return true;
}

static void report(const struct perfmon_member *member, const struct perfmon_tally_row *row,
		   struct perfmon_tally *to)
{
	const u64 *word = member->tally + row->first_word;
	unsigned int i;

	to->thread = member->serial;
	to->process = member->process;
	to->pid = member->pid;
	to->tid = member->tid;
	to->set = row->set;
	to->flags = PERFMON_TALLY_VALID;
	to->pmds = row->counters;
	to->active_ns = READ_ONCE(*word++);
	for (i = 0; i < hweight64(row->counters) && i < PERFMON_TALLY_PMDS; i++) {
		to->counts[i].events = READ_ONCE(*word++);
		to->counts[i].stalled_ns = READ_ONCE(*word++);
	}
	/* A member cannot finish its exit while we hold the lock. */
	if (member->claim.valid)
		perfmon_copy_name(to->name, member->claim.task);
	else
		memcpy(to->name, member->name, sizeof(to->name));
}

/* The first member after @entry that has a tally, or NULL */
static struct perfmon_member *member_after(struct perfmon_tree *tree, struct list_head *entry)
{
	struct perfmon_member *member = list_entry(entry, struct perfmon_member, entry);

	list_for_each_entry_continue(member, &tree->members, entry)
		if (perfmon_member_has_tally(member))
			return member;
	return NULL;
}

/* Returns false at the end of the list. Sets *@done to a member that is to be freed. */
static bool report_next(struct perfmon_tree *tree, struct perfmon_tally *to,
			struct perfmon_member **done)
{
	struct perfmon_member *member = tree->cursor;

	if (!tree->listing) {
		member = member_after(tree, &tree->members);
		tree->cursor_row = 0;
	}
	tree->cursor = member;
	tree->listing = member;
	if (!member)
		return false;

	/* One that leaves halfway through its rows is listed once more. */
	if (!tree->cursor_row)
		tree->cursor_gone = !member->claim.valid;
	report(member, &tree->rows[tree->cursor_row++], to);
	to->flags |= tree->cursor_gone ? PERFMON_TALLY_GONE : 0;
	if (tree->cursor_row < tree->nr_rows)
		return true;

	tree->cursor = member_after(tree, &member->entry);
	tree->cursor_row = 0;
	if (tree->cursor_gone) {
		list_del(&member->entry);
		tree->unread_bytes -= member_size(tree);
		*done = member;
	}
	return true;
}

int perfmon_tree_tallies(struct perfmon_scope *scope, struct perfmon_tally *tallies, u32 count,
			 struct perfmon_error *err)
{
	struct perfmon_tree *tree = scope->tree;
	bool more = true;

	if (!tree || !tree->tally_size)
		return perfmon_fail(err, PERFMON_E_NOT_TALLIED);
	perfmon_parts_gather(scope);
	memset(tallies, 0, count * sizeof(*tallies));
	while (more && count--) {
		struct perfmon_member *done = NULL;

		spin_lock_irq(&perfmon_claims_lock);
		more = report_next(tree, tallies++, &done);
		spin_unlock_irq(&perfmon_claims_lock);
		if (done)
			perfmon_claim_put(&done->claim);
	}
	return 0;
}

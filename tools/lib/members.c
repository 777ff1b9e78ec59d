// SPDX-License-Identifier: MIT
/* The counts of each thread and each process of a tree, from the module's tallies */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "internal.h"

#define TALLIES_AT_ONCE		256

struct process {
	TAILQ_ENTRY(process) link;
	uint64_t id;
	uint32_t pid;
	bool present;			/* the latest listing had a thread of it that is not gone */
	char name[PERFMON_COMM_SIZE];
	/* For each event: first of its threads that are gone, then of all */
	struct perfmon_count counts[];
};

struct process_sums {
	TAILQ_HEAD(, process) list;
	void *by_id;
};

/* One call of perfmon_read_members() */
struct listing {
	struct perfmon *pm;
	perfmon_member_fn callback;
	void *data;
	struct perfmon_count *whole;
	uint32_t shared_flags;		/* those of the whole's that hold for each member */
	struct perfmon_tally *rows;	/* of one thread, by set */
	bool out_of_memory;
};

static int compare_ids(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static struct process *process_of(struct perfmon *pm, const struct perfmon_tally *tally)
{
	struct process key = { .id = tally->process }, *process;
	struct process **found = tfind(&key, &pm->processes->by_id, compare_ids);

	if (found)
		return *found;
	process = calloc(1, sizeof(*process) + 2 * pm->head.nr_events * sizeof(*process->counts));
	if (!process)
		return NULL;
	process->id = tally->process;
	process->pid = tally->pid;
	if (!tsearch(process, &pm->processes->by_id, compare_ids)) {
		free(process);
		return NULL;
	}
	TAILQ_INSERT_TAIL(&pm->processes->list, process, link);
	return process;
}

static void forget_process(struct perfmon *pm, struct process *process)
{
	tdelete(process, &pm->processes->by_id, compare_ids);
	TAILQ_REMOVE(&pm->processes->list, process, link);
	free(process);
}

void perfmon_free_members(struct perfmon *pm)
{
	while (pm->processes && !TAILQ_EMPTY(&pm->processes->list))
		forget_process(pm, TAILQ_FIRST(&pm->processes->list));
	free(pm->processes);
}

static void add_counts(struct perfmon_count *sums, const struct perfmon_count *counts, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++) {
		sums[i].value += counts[i].value;
		sums[i].active_ns += counts[i].active_ns;
		sums[i].total_ns += counts[i].total_ns;
		sums[i].flags |= counts[i].flags & ~PERFMON_COUNT_NEVER_RAN;
	}
}

static void report(const struct listing *listing, struct perfmon_member member,
		   struct perfmon_count *counts)
{
	for (unsigned int i = 0; i < listing->pm->head.nr_events; i++) {
		counts[i].flags |= listing->whole[i].flags & listing->shared_flags;
		if (!counts[i].active_ns && !(counts[i].flags & PERFMON_COUNT_PARTIAL))
			counts[i].flags |= PERFMON_COUNT_NEVER_RAN;
		counts[i].scaled = count_scaled(&counts[i]);
	}
	member.counts = counts;
	listing->callback(&member, listing->data);
}

static void count_rows(const struct perfmon *pm, const struct perfmon_tally *rows,
		       struct perfmon_count *counts)
{
	uint64_t total_ns = 0;

	for (unsigned int set = 0; set < pm->nr_sets; set++)
		total_ns += rows[set].active_ns;
	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		counts[i] = (struct perfmon_count){ .total_ns = total_ns };

	for (const struct slot *slot = pm->slots; slot < pm->slots + pm->nr_slots; slot++) {
		const struct perfmon_tally *row = &rows[slot->set];
		unsigned int place = __builtin_popcountll(row->pmds & (BIT(slot->pmd) - 1));
		uint64_t stalled_ns = row->counts[place].stalled_ns;
		struct perfmon_count *count = &counts[slot->event];

		count->value += row->counts[place].events;
		count->active_ns += row->active_ns > stalled_ns ? row->active_ns - stalled_ns : 0;
		count->flags |= stalled_ns ? PERFMON_COUNT_PARTIAL : 0;
	}
}

static void report_thread(struct listing *listing)
{
	struct perfmon *pm = listing->pm;
	const struct perfmon_tally *tally = listing->rows;
	struct process *process = process_of(pm, tally);
	bool gone = tally->flags & PERFMON_TALLY_GONE;
	unsigned int nr = pm->head.nr_events;
	struct perfmon_count counts[nr];

	count_rows(pm, listing->rows, counts);
	if (process) {
		add_counts(process->counts + (gone ? 0 : nr), counts, nr);
		process->present |= !gone;
		if (!*process->name || tally->tid == tally->pid)
			memcpy(process->name, tally->name, sizeof(process->name));
	}
	listing->out_of_memory |= !process;
	report(listing, (struct perfmon_member){
		.id = tally->thread,
		.flags = gone ? PERFMON_MEMBER_GONE : 0,
		.pid = tally->pid,
		.tid = tally->tid,
		.name = tally->name,
	}, counts);
}

static int report_threads(struct listing *listing, struct perfmon_tally *tallies)
{
	struct perfmon *pm = listing->pm;

	for (;;) {
		if (perfmon_ioctl(pm, PERFMON_IOC_TALLIES, tallies, TALLIES_AT_ONCE))
			return -1;
		for (struct perfmon_tally *tally = tallies; tally < tallies + TALLIES_AT_ONCE; tally++) {
			if (!(tally->flags & PERFMON_TALLY_VALID))
				return 0;
			if (tally->set < pm->nr_sets)
				listing->rows[tally->set] = *tally;
			if (tally->set == pm->nr_sets - 1)
				report_thread(listing);
		}
	}
}

static void report_processes(const struct listing *listing)
{
	struct perfmon *pm = listing->pm;
	unsigned int nr = pm->head.nr_events;
	struct process *process, *next;

	for (process = TAILQ_FIRST(&pm->processes->list); process; process = next) {
		struct perfmon_count *all = process->counts + nr;

		next = TAILQ_NEXT(process, link);
		add_counts(all, process->counts, nr);
		report(listing, (struct perfmon_member){
			.id = process->id,
			.flags = PERFMON_MEMBER_PROCESS | (process->present ? 0 : PERFMON_MEMBER_GONE),
			.pid = process->pid,
			.name = process->name,
		}, all);
		memset(all, 0, nr * sizeof(*all));
		if (!process->present)
			forget_process(pm, process);
		else
			process->present = false;
	}
}

static int list_members(struct listing *listing, struct perfmon_tally *tallies)
{
	struct perfmon *pm = listing->pm;

	if (perfmon_read_counts(pm, listing->whole, pm->head.nr_events) < 0 ||
	    report_threads(listing, tallies))
		return -1;
	report_processes(listing);
	return listing->out_of_memory ? perfmon_fail(ENOMEM, "no memory for the sums of a process") : 0;
}

int perfmon_read_members(struct perfmon *pm, perfmon_member_fn callback, void *data)
{
	struct perfmon_count whole[pm->head.nr_events + 1];
	struct listing listing = {
		.pm = pm,
		.callback = callback,
		.data = data,
		.whole = whole,
		/* Time that the direct engine gave to others is not known by thread. */
		.shared_flags = PERFMON_COUNT_CLOCK | PERFMON_COUNT_SHARED |
				(pm->model == &perfmon_generic_model ? 0 : PERFMON_COUNT_PARTIAL),
	};
	int ret;

	if (!pm->processes) {
		pm->processes = calloc(1, sizeof(*pm->processes));
		if (!pm->processes)
			return perfmon_fail_errno("cannot list the members");
		TAILQ_INIT(&pm->processes->list);
	}
	listing.rows = calloc(pm->nr_sets + TALLIES_AT_ONCE, sizeof(*listing.rows));
	if (!listing.rows)
		return perfmon_fail_errno("cannot list the members");
	ret = list_members(&listing, listing.rows + pm->nr_sets);
	free(listing.rows);
	return ret;
}

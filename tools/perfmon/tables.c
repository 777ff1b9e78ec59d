// SPDX-License-Identifier: GPL-2.0
/* A profile as text */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile.h"

#define BAR		"####################"
#define MAX_COLUMNS	56

/* Under a table go the callers of so many functions, if they have so large a share. */
#define FUNCTIONS_EXPLAINED	3
#define SHARE_EXPLAINED		0.1
/* Callers with less of a function's samples are left out. */
#define LEAST_IN_BRIEF		0.1
#define LEAST_WHEN_ASKED	0.005
#define DEPTH_IN_BRIEF		8

static const char *const *headings(void)
{
	static const char *const by_key[][2] = {
		[BY_FUNCTION] = { "function", "object" },
		[BY_OBJECT] = { "object" },
		[BY_PROCESS] = { "process" },
		[BY_THREAD] = { "thread" },
		[BY_LINE] = { "line", "function" },
	};
	static const char *const by_kind[][2] = {
		[VIEW_DATA_SYMBOLS] = { "symbol", "object" },
		[VIEW_DATA_MAPPINGS] = { "mapping" },
	};

	return view.kind != VIEW_CODE && view.key == BY_FUNCTION ? by_kind[view.kind] : by_key[view.key];
}

static int widen(int columns, const char *name)
{
	int length = print_for_terminal(NULL, name);

	return MAX(columns, view.wide ? length : MIN(length, MAX_COLUMNS));
}

static void print_last_column(FILE *out, const char *text)
{
	print_fitted(out, text, widen(0, text));
	fputc('\n', out);
}

/* @beside may be NULL. */
static void print_names(FILE *out, const char *name, const char *beside, int columns)
{
	if (beside) {
		print_fitted(out, name, columns);
		fputs("  ", out);
		print_last_column(out, beside);
	} else {
		print_for_terminal(out, name);
		fputc('\n', out);
	}
}

static double share_of(double events, const struct profile *profile)
{
	return profile->events ? events / profile->events : 0;
}

static void print_share(FILE *out, const struct profile *profile, const struct row *row)
{
	int full = strlen(BAR);
	double bar = share_of(view.by_total ? MAX(row->total, row->events) : row->events, profile);

	fprintf(out, "%6.1f%%  %-*.*s %10s  ", 100 * fabs(share_of(row->events, profile)), full,
		(int)(full * bar + 0.5), BAR, grouped(row->samples));
}

static void print_rows(FILE *out, const struct profile *profile, bool with_total)
{
	const struct table *rows = &profile->rows;
	struct row *const *row = (struct row *const *)rows->entries;
	struct row rest = { .samples = profile->samples, .events = profile->events };
	int columns = strlen(headings()[0]);
	bool stripped = false;
	size_t count = rows->count, lines;

	/* Those that only call others come last. */
	while (!view.by_total && !row[count - 1]->samples)
		count--;
	lines = MIN(view.max_lines, count);
	for (size_t i = 0; i < lines; i++)
		columns = widen(columns, row[i]->name);

	fprintf(out, "\n%7s  %*s %10s  %s", with_total ? "self" : "share", (int)strlen(BAR), "", "samples",
		with_total ? " total  " : "");
	fputs(profile->has_latency ? "latency  " : "", out);
	print_names(out, headings()[0], headings()[1], columns);
	for (size_t i = 0; i < lines; i++) {
		print_share(out, profile, row[i]);
		if (with_total)
			fprintf(out, "%5.1f%%  ", 100 * share_of(row[i]->total, profile));
		if (profile->has_latency)
			fprintf(out, "%7.0f  ", row[i]->latency / MAX(row[i]->samples, 1));
		print_names(out, row[i]->name, row[i]->beside, columns);
		rest.samples -= row[i]->samples;
		rest.events -= row[i]->events;
		stripped |= row[i]->is_stripped;
	}
	if (lines < count) {
		print_share(out, profile, &rest);
		fprintf(out, "%*s%s more; --top 0 shows all\n", 8 * with_total + 9 * profile->has_latency, "",
			grouped(count - lines));
	}
	if (profile->has_latency)
		fputs("\nThe latency is the mean of the samples, in cycles.\n", out);
	if (stripped)
		fputs("\nFunctions known only by their address are in stripped files; debug symbols would name them.\n",
		      out);
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = *(const struct branch *const *)left, *b = *(const struct branch *const *)right;

	return compare(b->total, a->total) ?: strcmp(a->label, b->label);
}

struct pruning {
	double all;		/* what 100% is */
	double least;
	size_t depth;
};

/* A caller is indented only where there is a choice, so that a long chain stays narrow. */
static void print_callers(FILE *out, struct branch *callee, const struct pruning *pruning, size_t depth,
			  int indent)
{
	sort(callee->children, callee->nr_children, sizeof(struct branch *), compare_branches);
	for (size_t i = 0; i < callee->nr_children && callee->children[i]->total >= pruning->least; i++) {
		struct branch *caller = callee->children[i];
		bool is_choice = !depth || callee->nr_children > 1;

		if (is_choice)
			fprintf(out, "%6.1f%%  %*s<- ", 100 * caller->total / pruning->all, indent, "");
		else
			fprintf(out, "%*s", 9 + indent, "");
		print_last_column(out, depth == pruning->depth ? "..." : caller->label);
		if (depth == pruning->depth)
			break;
		if (strcmp(caller->label, "main"))
			print_callers(out, caller, pruning, depth + 1, indent + (is_choice ? 3 : 0));
	}
}

static void print_tree(FILE *out, const struct profile *profile, struct branch *root, double least, size_t depth)
{
	struct pruning pruning = { profile->samples, least * root->total, depth };

	fprintf(out, "\n%6.1f%%  ", 100 * root->total / profile->samples);
	print_last_column(out, root->label);
	print_callers(out, root, &pruning, 0, 0);
}

static void print_main_callers(FILE *out, const struct profile *profile)
{
	const struct table *rows = &profile->rows;

	for (size_t i = 0; i < MIN(MIN(rows->count, FUNCTIONS_EXPLAINED), view.max_lines); i++) {
		const struct row *row = rows->entries[i];

		if (share_of(row->events, profile) < SHARE_EXPLAINED)
			break;
		if (!i)
			fputs("\nWho calls them; --callers FUNCTION shows more:\n", out);
		print_tree(out, profile, branches_of_callers(profile, function_label((void *)row->subject), true),
			   LEAST_IN_BRIEF, DEPTH_IN_BRIEF);
	}
}

static void print_asked_callers(FILE *out, const struct profile *profile)
{
	struct branch *root = branches_of_callers(profile, view.callers_of, false);

	if (root->total_samples) {
		print_tree(out, profile, root, view.max_lines == SIZE_MAX ? 0 : LEAST_WHEN_ASKED, SIZE_MAX);
		return;
	}
	fputs("\nNo chain has a function called '", out);
	print_for_terminal(out, view.callers_of);
	fprintf(out, "'; --total --top 0 %slists them.\n", view.inlined ? "" : "--inline ");
}

void print_profile(FILE *out, const struct recording *recording, const struct profile *profile)
{
	bool has_callers = recording->has_callers && view.kind == VIEW_CODE;

	if (profile->unplaced)
		fprintf(out, "Unknown: %s whose mapping is hidden from you, or could not be looked up.\n",
			grouped(profile->unplaced));
	if (profile->cut)
		fprintf(out, "Cut short: the chains of %s, so totals are too low. perfmon(1) has the causes.\n",
			grouped(profile->cut));
	if (view.callers_of) {
		print_asked_callers(out, profile);
	} else {
		print_rows(out, profile,
			   (has_callers || view.inlined) && view.key != BY_PROCESS && view.key != BY_THREAD);
		if (has_callers && view.key == BY_FUNCTION && !view.by_total)
			print_main_callers(out, profile);
	}
}

/* One name in two recordings */
struct pair {
	const char *name, *beside;

	double events[2];
};

static int compare_changes(const void *left, const void *right)
{
	const struct pair *a = *(const struct pair *const *)left, *b = *(const struct pair *const *)right;

	return compare(fabs(b->events[1] - b->events[0]), fabs(a->events[1] - a->events[0])) ?:
	       compare(b->events[0], a->events[0]) ?: strcmp(a->name, b->name);
}

/* Two builds often have two file names, so a function is matched by its own name alone. */
static void add_side(struct table *pairs, const struct profile *profile, int side)
{
	const struct row *row;

	for_each_entry(row, &profile->rows) {
		bool needs_beside = view.key == BY_LINE || row->is_stripped || !strcmp(row->name, "-");
		struct pair key = { .name = row->same_as, .beside = needs_beside ? row->beside : NULL };

		if (view.by_total || row->samples)
			((struct pair *)table_get(pairs, &key))->events[side] += view.by_total ? row->total : row->events;
	}
}

static void print_change(FILE *out, double before, double after)
{
	if (before && after)
		fprintf(out, "%+8.1f%%  ", 100 * (after / before - 1));
	else
		fprintf(out, "%9s  ", before ? "gone" : "new");
}

/* The change is that of the events, since a share also moves when the rest does. */
void print_side_by_side(FILE *out, const struct profile *before, const struct profile *after)
{
	struct table pairs = TABLE(struct pair, events);
	struct pair *const *pair;
	int columns = 0;
	size_t lines;

	add_side(&pairs, before, 0);
	add_side(&pairs, after, 1);
	sort(pairs.entries, pairs.count, sizeof(struct pair *), compare_changes);
	pair = (struct pair *const *)pairs.entries;
	lines = MIN(view.max_lines, pairs.count);
	for (size_t i = 0; i < lines; i++)
		columns = widen(columns, pair[i]->name);

	fprintf(out, "\n%7s  %7s  %9s  %s\n%6.1f%%  %6.1f%%  ", "first", "second", "events", headings()[0],
		100.0, 100.0);
	print_change(out, before->events, after->events);
	fputs("[all]\n", out);
	for (size_t i = 0; i < lines; i++) {
		fprintf(out, "%6.1f%%  %6.1f%%  ", 100 * share_of(pair[i]->events[0], before),
			100 * share_of(pair[i]->events[1], after));
		print_change(out, pair[i]->events[0], pair[i]->events[1]);
		if (pair[i]->beside)
			print_names(out, pair[i]->name, pair[i]->beside, columns);
		else
			print_last_column(out, pair[i]->name);
	}
	if (lines < pairs.count)
		fprintf(out, "%29s%s more; --top 0 shows all\n", "", grouped(pairs.count - lines));
	table_free(&pairs);
}

// SPDX-License-Identifier: GPL-2.0
/* Adding a profile up by the view's key */
#include <inttypes.h>
#include <string.h>

#include "profile.h"

static struct row *row_of_owner(struct table *rows, const struct owner *owner)
{
	struct row *row = table_get(rows, &(struct row){ .subject = owner });

	row->name = row->name ?: intern_and_free(format_text("%" PRIu64 " %s", owner->id, owner->name));
	row->same_as = owner->name;
	return row;
}

static struct row *row_of_object(struct table *rows, const struct function *function)
{
	const char *path = function->module ?: function->object->path;
	struct row *row = table_get(rows, &(struct row){ .subject = path });

	row->name = path;
	row->same_as = function_object(function);
	return row;
}

static struct row *row_of_line(struct table *rows, const struct location *location)
{
	struct row *row = table_get(rows, &(struct row){
		.subject = location->function,
		.file = location->file,
		.line = location->line,
	});

	if (row->name)
		return row;
	row->name = intern("-");
	if (location->file)
		row->name = intern_and_free(format_text("%s:%" PRIu64, view.wide ? location->file :
							basename(location->file), location->line));
	row->same_as = row->name;
	row->beside = function_label(location->function);
	return row;
}

static struct row *row_of_function(struct table *rows, const struct function *function)
{
	struct row *row = table_get(rows, &(struct row){ .subject = function });

	if (row->name)
		return row;
	row->name = function_name(function);
	row->same_as = row->name;
	row->beside = function_object(function);
	row->is_stripped = !function->name && function->start;
	return row;
}

static struct row *row_of(struct table *rows, const struct node *node, const struct location *location)
{
	if (view.key == BY_PROCESS || view.key == BY_THREAD)
		return row_of_owner(rows, node->owner);
	if (view.key == BY_OBJECT || view.kind == VIEW_DATA_MAPPINGS)
		return row_of_object(rows, location->function);
	return view.key == BY_LINE ? row_of_line(rows, location) : row_of_function(rows, location->function);
}

static void add_chain(struct profile *profile, const struct node *node)
{
	const struct unfolded *chain = unfold(node);

	profile->cut += chain->is_cut ? node->samples : 0;
	for (size_t i = 0; i < chain->count; i++) {
		struct row *row;

		if (i && chain->locations[i] == cut_place()->locations)
			continue;
		row = row_of(&profile->rows, node, chain->locations[i]);
		row->samples += i ? 0 : node->samples;
		row->events += i ? 0 : node->events;
		row->latency += i ? 0 : node->latency;
		/* A function that calls itself is still in this chain only once. */
		row->total += row->counted == node ? 0 : node->events;
		row->counted = node;
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = *(const struct row *const *)left, *b = *(const struct row *const *)right;

	return (view.by_total ? compare(b->total, a->total) : 0) ?: compare(b->events, a->events) ?:
	       compare(b->samples, a->samples) ?: compare(b->latency, a->latency) ?:
	       compare(b->total, a->total) ?:
	       strcmp(a->beside ?: "", b->beside ?: "") ?: strcmp(a->name, b->name);
}

void rank(struct recording *recording)
{
	struct profile *profile;
	const struct node *node;

	for_each_profile(profile, recording) {
		profile->rows = (struct table)TABLE(struct row, name);
		for_each_entry(node, &profile->nodes)
			if (node->samples)
				add_chain(profile, node);
		sort(profile->rows.entries, profile->rows.count, sizeof(struct row *), compare_rows);
	}
}

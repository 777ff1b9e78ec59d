// SPDX-License-Identifier: GPL-2.0
/*
 * Samples are tallied by address as they come. Names are looked up at the end,
 * when reading a large symbol table can no longer make a buffer overflow.
 */
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile.h"

#define BAR		"####################"
#define MAX_COLUMNS	48
#define NO_ADDRESS	UINT64_MAX

struct place {
	struct object *object;
	uint64_t address;		/* as the linker had it, or NO_ADDRESS */
	uint64_t samples;
	double events;			/* under a frequency, samples differ in weight */
	const struct symbol *symbol;	/* only in the ranking */
};

static int compare_addresses(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return compare((uintptr_t)a->object, (uintptr_t)b->object) ?:
	       compare(a->address, b->address);
}

static struct place place_code(struct perfmon *pm, const struct perfmon_sample *sample)
{
	const struct perfmon_mapping *mapping = sample->mapping;
	struct place place = { .address = NO_ADDRESS };

	if (sample->flags & PERFMON_SAMPLE_KERNEL)
		return (struct place){ .object = &kernel_object, .address = sample->ip };
	/* A sample during an exec or an exit has no user address to be charged to. */
	if (!mapping && sample->flags & PERFMON_SAMPLE_INEXACT)
		place.object = &kernel_object;
	if (!mapping)
		return place;
	place.object = object_of_mapping(pm, mapping, sample->pid);
	object_code_address(place.object, sample->ip - mapping->start + mapping->offset,
			    &place.address);
	return place;
}

static struct place place_data(struct perfmon *pm, const struct perfmon_sample *sample)
{
	const struct perfmon_mapping *mapping = sample->data_mapping;
	struct place place = { .address = NO_ADDRESS };

	if (!mapping)
		return place;
	/* The .bss lies past the file's own mappings, in one that is anonymous or [heap]. */
	if (mapping->file) {
		place.object = object_of_file(pm, mapping->file, sample->pid);
		if (object_data_address(place.object, sample->address - mapping->start + mapping->offset,
					&place.address))
			return place;
	}
	place.object = object_of_mapping(pm, mapping, sample->pid);
	return place;
}

void profile_add(struct profile *profile, struct perfmon *pm, const struct perfmon_sample *sample)
{
	struct place place, **found;

	place = profile->kind == PROFILE_FUNCTIONS ? place_code(pm, sample) : place_data(pm, sample);
	if (!place.object) {
		place.object = object_named("[unknown]");
		profile->unplaced++;
	}
	if (profile->kind == PROFILE_DATA_MAPPINGS)
		place.address = NO_ADDRESS;

	found = must(tsearch(&place, &profile->places, compare_addresses));
	if (*found == &place) {
		*found = memcpy(must(malloc(sizeof(place))), &place, sizeof(place));
		profile->nr_places++;
	}
	(*found)->samples++;
	(*found)->events += sample->period;
	profile->samples++;
	profile->events += sample->period;
}

struct ranking {
	const struct profile *profile;
	struct place *places;
	size_t count;
};

static void collect(const void *node, VISIT order, void *data)
{
	struct ranking *ranking = data;
	struct place place;

	if (order != postorder && order != leaf)
		return;
	place = **(struct place *const *)node;
	if (place.address != NO_ADDRESS)
		place.symbol = symbol_at(place.object, place.address);
	if (place.symbol && !place.symbol->size && ranking->profile->kind != PROFILE_FUNCTIONS)
		place.symbol = NULL;
	place.address = place.symbol ? place.symbol->start : NO_ADDRESS;
	ranking->places[ranking->count++] = place;
}

static int compare_shares(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return compare(b->events, a->events) ?: strcmp(a->object->path, b->object->path) ?:
	       compare(a->address, b->address);
}

/* One place for each symbol, the most sampled first */
static struct ranking rank(const struct profile *profile)
{
	struct ranking ranking = { .profile = profile };
	size_t kept = 0;

	ranking.places = must(calloc(profile->nr_places, sizeof(struct place)));
	twalk_r(profile->places, collect, &ranking);
	qsort(ranking.places, ranking.count, sizeof(struct place), compare_addresses);
	for (size_t i = 0; i < ranking.count; i++) {
		if (kept && !compare_addresses(&ranking.places[kept - 1], &ranking.places[i])) {
			ranking.places[kept - 1].samples += ranking.places[i].samples;
			ranking.places[kept - 1].events += ranking.places[i].events;
		} else {
			ranking.places[kept++] = ranking.places[i];
		}
	}
	ranking.count = kept;
	qsort(ranking.places, ranking.count, sizeof(struct place), compare_shares);
	return ranking;
}

static char *name_of(const struct place *place)
{
	if (!place->symbol)
		return must(strdup("-"));
	if (!place->symbol->name)
		return format_text("function at %#" PRIx64, place->address);
	return symbol_demangle(place->symbol->name);
}

static int name_columns(const struct ranking *ranking, size_t lines)
{
	int columns = strlen("function");

	for (size_t i = 0; i < lines; i++) {
		char *name = name_of(&ranking->places[i]);
		int length = print_for_terminal(NULL, name);

		columns = MAX(columns, MIN(length, MAX_COLUMNS));
		free(name);
	}
	return columns;
}

static void print_share(const struct profile *profile, FILE *out, const struct place *place)
{
	double share = place->events / profile->events;
	int full = strlen(BAR);

	fprintf(out, "%6.1f%%  %-*.*s %10s  ", 100 * share, full, (int)(full * share + 0.5), BAR,
		grouped(place->samples));
}

static void print_place(const struct profile *profile, FILE *out, const struct place *place,
			int columns)
{
	const char *module = place->symbol ? place->symbol->module : NULL;
	char *name = name_of(place);

	print_share(profile, out, place);
	if (profile->kind == PROFILE_DATA_MAPPINGS) {
		print_for_terminal(out, place->object->path);
	} else {
		print_padded(out, name, columns);
		fputs("  ", out);
		print_for_terminal(out, module ?: object_short_name(place->object));
	}
	fputc('\n', out);
	free(name);
}

/* The profile must have samples. */
void profile_print(const struct profile *profile, FILE *out, size_t max_lines)
{
	struct ranking ranking = rank(profile);
	size_t lines = MIN(max_lines, ranking.count);
	int columns = name_columns(&ranking, lines);
	struct place rest = { .samples = profile->samples, .events = profile->events };
	bool stripped = false;

	fprintf(out, "\n%7s  %*s %10s  ", "share", (int)strlen(BAR), "", "samples");
	if (profile->kind == PROFILE_DATA_MAPPINGS)
		fputs("mapping\n", out);
	else
		fprintf(out, "%-*s  object\n", columns,
			profile->kind == PROFILE_FUNCTIONS ? "function" : "symbol");

	for (const struct place *place = ranking.places; place < ranking.places + lines; place++) {
		print_place(profile, out, place, columns);
		rest.samples -= place->samples;
		rest.events -= place->events;
		stripped |= place->symbol && !place->symbol->name;
	}
	if (rest.samples) {
		print_share(profile, out, &rest);
		fprintf(out, "%s more; --top 0 shows all\n", grouped(ranking.count - lines));
	}
	if (stripped)
		fputs("\nFunctions known only by their address are in stripped files; debug symbols would name them.\n",
		      out);
	free(ranking.places);
}

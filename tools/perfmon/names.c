// SPDX-License-Identifier: GPL-2.0
/* Giving each place its names. A name is right or absent: nothing is guessed. */
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "elf_file.h"
#include "symbols.h"

#define MOST_TROUBLES_TOLD	5

/* All that is known of one file */
struct sources {
	struct symbols named, functions;
	Dwfl *own, *separate;
	Elf *debug;
	int debug_fd;
};

static void set_function(struct place *place, const char *name, const char *module, uint64_t start)
{
	place->locations = place->locations ?: must(calloc(1, sizeof(*place->locations)));
	place->locations->function = function_get(place->object, name, module, start);
	place->nr_locations = 1;
}

static void name_in_kernel(struct place *place)
{
	const struct symbol *symbol = symbols_at(kernel_symbols(), place->offset, false);

	if (symbol)
		set_function(place, demangle(symbol->name), symbol->module, symbol->start);
}

static void name_in_jit_map(struct place *place)
{
	const char *name = jit_map_name(place->object->jit_map, place->offset);

	if (name)
		set_function(place, name, intern("[JIT]"), 0);
}

/* A label has no size. It goes no further than the function that the unwind table has there. */
static const struct symbol *find_symbol(const struct sources *sources, const struct spot *spot)
{
	const struct symbol *symbol = symbols_at(&sources->named, spot->address, true), *function, *next;

	if (symbol || spot->place->is_data)
		return symbol;
	symbol = symbols_at(&sources->named, spot->address, false);
	function = symbols_at(&sources->functions, spot->address, true);
	if (!symbol || symbols_at(&sources->named, symbol->start, true))
		return function;
	next = symbols_after(&sources->functions, symbol->start);
	if ((next && next->start <= spot->address) || function != symbols_at(&sources->functions, symbol->start, true))
		return function;
	return symbol;
}

/* Returns whether all the code has a name. */
static bool name_spots(struct sources *sources, const struct spot *spots, size_t count)
{
	bool all = true;

	symbols_sort(&sources->named);
	for (const struct spot *spot = spots; spot < spots + count; spot++) {
		const struct symbol *symbol = find_symbol(sources, spot);

		set_function(spot->place, symbol && symbol->name ? demangle(symbol->name) : NULL, NULL,
			     symbol ? symbol->start : 0);
		all &= spot->place->is_data || (symbol && symbol->name);
	}
	return all;
}

/* Takes over @fd, which may be -1. It is read as needed, and never mapped. */
static void use_debug_file(struct sources *sources, Elf *program, int fd, bool for_symbols)
{
	sources->debug_fd = fd;
	sources->debug = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	if (!sources->debug || !for_symbols)
		return;
	sources->separate = elf_read_symbols(sources->debug, &sources->named);
	elf_follow_descriptors(program, &sources->named);
}

/* The file that was kept open may have been overwritten since. */
static int take_kept_file(struct object *object)
{
	Elf *now = object->fd ? elf_begin(object->fd, ELF_C_READ, NULL) : NULL;
	struct stamp before = {}, after = {};
	struct stat status;
	bool is_same = stamp_by_build_id(&before, object->elf) ?
		       stamp_by_build_id(&after, now) && !memcmp(&before, &after, sizeof(before)) :
		       now && !fstat(object->fd, &status) &&
		       (!object->stamp.inode || timespec_ns(status.st_ctim) == object->stamp.ctime_ns);

	elf_end(now);
	if (object->fd && !is_same)
		close(object->fd);
	return is_same ? object->fd : -1;
}

static void name_in_file(struct object *object, const struct spot *spots, size_t count, bool with_lines)
{
	struct sources sources = {};
	GElf_Shdr header;
	bool is_stripped = !elf_find_section(object->elf, ".symtab", &header);
	int fd = object->debug_fd ?: take_kept_file(object);

	sources.own = elf_read_symbols(object->elf, &sources.named);
	elf_read_stubs(object->elf, &sources.named);
	elf_read_functions(object->elf, &sources.functions);
	symbols_sort(&sources.functions);

	use_debug_file(&sources, object->elf, fd < 0 && (is_stripped || with_lines) ? open_debug_file(object) : fd, is_stripped);
	if (!name_spots(&sources, spots, count) && is_stripped && !sources.debug && *object->path == '/') {
		use_debug_file(&sources, object->elf, fetch_debug_file(object), true);
		name_spots(&sources, spots, count);
	}
	if (with_lines && sources.debug)
		add_lines(object, sources.debug, spots, count);

	dwfl_end(sources.own);
	dwfl_end(sources.separate);
	elf_end(sources.debug);
	if (sources.debug_fd >= 0)
		close(sources.debug_fd);
	free(sources.named.items);
	free(sources.functions.items);
}

static int compare_spots(const void *a, const void *b)
{
	return compare(((const struct spot *)a)->address, ((const struct spot *)b)->address);
}

/* Returns whether any of its code had no name before. */
static bool name_object(struct object *object, bool with_lines)
{
	struct spot *spots = NULL;
	bool has_news = false;
	size_t count = 0;

	for (size_t i = 0; i < object->nr_places; i++) {
		struct spot spot = { .place = object->places[i] };

		if (spot.place->nr_locations)
			continue;
		set_function(spot.place, NULL, NULL, 0);
		has_news |= !spot.place->is_data;
		if (spot.place->offset == NO_OFFSET)
			continue;
		if (object == kernel_object() && !object->trouble)
			name_in_kernel(spot.place);
		else if (object->jit_map)
			name_in_jit_map(spot.place);
		else if (object_address(object, spot.place->offset, spot.place->is_data, &spot.address))
			append(spots, count, spot);
	}
	sort(spots, count, sizeof(*spots), compare_spots);
	if (count)
		name_in_file(object, spots, count, with_lines);
	free(spots);
	elf_end(object->elf);
	object->elf = NULL;
	return has_news;
}

void name_places(bool with_lines)
{
	uint64_t troubles = 0;
	struct object *object;

	/* The views compare with these two, so they must be there. */
	cut_place();
	unknown_place();
	for_each_entry(object, &objects)
		if (name_object(object, with_lines) && object->trouble && ++troubles <= MOST_TROUBLES_TOLD)
			note("%s, so its functions have no names", object->trouble);
	if (troubles > MOST_TROUBLES_TOLD)
		note("%s files in all could not be read", grouped(troubles));
}

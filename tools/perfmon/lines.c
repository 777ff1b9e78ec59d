// SPDX-License-Identifier: GPL-2.0
/*
 * Source lines and inlined functions. libdw would search a whole unit for each address,
 * so each unit that has any of our addresses is walked once for all of them.
 */
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols.h"

#define MAX_DEPTH	256

struct unit {
	Dwarf_Die die;
	Dwarf_Files *files;
	const struct spot *spots;
	size_t nr_spots;
	Dwarf_Off *claimed_by;	/* for each spot, its unit's offset; several may have the same code */
};

typedef void visit_fn(struct unit *unit, Dwarf_Die *die, size_t spot);

static size_t first_spot_from(const struct unit *unit, uint64_t address)
{
	size_t low = 0, high = unit->nr_spots;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (unit->spots[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Returns how many spots @die covers. Code that the linker has dropped claims to be at 0 or 1. */
static size_t visit_spots(struct unit *unit, Dwarf_Die *die, visit_fn *visit)
{
	Dwarf_Addr base, start, end;
	size_t count = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		for (size_t i = first_spot_from(unit, start);
		     start > 1 && i < unit->nr_spots && unit->spots[i].address < end; i++) {
			if (visit)
				visit(unit, die, i);
			count++;
		}
	}
	return count;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

/* The line is that of the innermost function so far, which is the first location. */
static void claim(struct unit *unit, Dwarf_Die *die, size_t spot)
{
	struct location *innermost = unit->spots[spot].place->locations;
	Dwarf_Line *line = unit->claimed_by[spot] ? NULL : dwarf_getsrc_die(die, unit->spots[spot].address);
	int number;

	if (!line || dwarf_lineno(line, &number))
		return;
	unit->claimed_by[spot] = dwarf_dieoffset(die);
	innermost->file = number ? intern(dwarf_linesrc(line, NULL, NULL)) : NULL;
	innermost->line = number;
}

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	return name ? demangle(name) : intern(dwarf_diename(die));
}

/* The inlined function takes over the line, and its caller gets that of the call. */
static void add_inlined(struct unit *unit, Dwarf_Die *die, size_t spot)
{
	struct place *place = unit->spots[spot].place;
	const char *name = name_of(die);
	struct location *locations;

	if (!name || unit->claimed_by[spot] != dwarf_dieoffset(&unit->die) || place->nr_locations == MAX_DEPTH)
		return;
	locations = must(reallocarray(place->locations, place->nr_locations + 1, sizeof(*locations)));
	memmove(locations + 1, locations, place->nr_locations++ * sizeof(*locations));
	locations[0].function = function_get(place->object, name, NULL, 0);
	locations[1].line = number_of(die, DW_AT_call_line);
	locations[1].file = intern(dwarf_filesrc(unit->files, number_of(die, DW_AT_call_file), NULL, NULL));
	place->locations = locations;
}

static void walk_children(struct unit *unit, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die die;

	if (depth == MAX_DEPTH || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

		if (!is_code || visit_spots(unit, &die, tag == DW_TAG_inlined_subroutine ? add_inlined : NULL))
			walk_children(unit, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static void walk_units(Dwarf *dwarf, const struct spot *spots, size_t count)
{
	struct unit unit = { .spots = spots, .nr_spots = count };
	Dwarf_CU *next = NULL;

	unit.claimed_by = must(calloc(count, sizeof(*unit.claimed_by)));
	while (!dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit.die, NULL))
		if (visit_spots(&unit, &unit.die, claim) && !dwarf_getsrcfiles(&unit.die, &unit.files, NULL))
			walk_children(&unit, &unit.die, 0);
	free(unit.claimed_by);
}

void add_lines(const struct object *object, Elf *debug, const struct spot *spots, size_t count)
{
	Dwarf *dwarf = dwarf_begin_elf(debug, DWARF_C_READ, NULL), *shared = NULL;
	const char *path;
	const void *id;
	ssize_t id_size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id) : -1;
	int fd = id_size > 0 ? open_by_build_id(object, id, id_size, path) : -1;
	Elf *elf = fd >= 0 ? elf_begin(fd, ELF_C_READ, NULL) : NULL;

	if (elf) {
		shared = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
		dwarf_setalt(dwarf, shared);
	}
	if (id_size > 0 && !shared)
		note("%s has no source lines: its debug file needs %s", object_short_name(object), path);
	else if (id_size >= 0)
		walk_units(dwarf, spots, count);
	dwarf_end(dwarf);
	dwarf_end(shared);
	elf_end(elf);
	if (fd >= 0)
		close(fd);
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Where names come from. Addresses here are as the linker had them. */
#ifndef PERFMON_SYMBOLS_H
#define PERFMON_SYMBOLS_H

#include <gelf.h>

#include "object.h"

struct symbol {
	uint64_t start, end;
	const char *name;	/* NULL for a function that only the unwind table knows */
	const char *module;	/* or NULL */
	bool sized;		/* otherwise @end is only a limit */
	bool global;
	uint64_t reach;		/* the highest end of this one and all before it */
};

struct symbols {
	struct symbol *items;
	size_t count;
};

/* A place that is about to be named */
struct spot {
	uint64_t address;
	struct place *place;
};

/* symbols.c. Sort before looking anything up. */
void symbols_add(struct symbols *symbols, struct symbol symbol);
void symbols_sort(struct symbols *symbols);
const struct symbol *symbols_after(const struct symbols *symbols, uint64_t address);
const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address, bool sized);
const char *demangle(const char *name);

/* elf_symbols.c. The names last as long as @elf does. */
struct Dwfl *elf_read_symbols(Elf *elf, struct symbols *symbols);
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);
void elf_follow_descriptors(Elf *elf, struct symbols *symbols);
void elf_read_stubs(Elf *elf, struct symbols *symbols);

/* eh_frame.c */
void elf_read_functions(Elf *elf, struct symbols *functions);

/* kernel_symbols.c */
const struct symbols *kernel_symbols(void);
uint64_t kernel_symbol_address(const char *name);

/* jit_map.c */
struct jit_map *jit_map_of(uint32_t pid);
const char *jit_map_name(struct jit_map *map, uint64_t address);

/* debug_file.c. These return a descriptor, or -1. */
int directory_of_process(uint32_t pid, const char *path);
int open_debug_file(const struct object *object);
int open_by_build_id(const struct object *object, const void *id, size_t size, const char *path);
int fetch_debug_file(const struct object *object);

/* lines.c. @spots are sorted, and each place has its function. */
void add_lines(const struct object *object, Elf *debug, const struct spot *spots, size_t count);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_OBJECT_H
#define PERFMON_OBJECT_H

#include <elfutils/libdwfl.h>
#include <libperfmon.h>

#include "util.h"

struct symbol {
	uint64_t start;
	uint64_t size;		/* 0 if unknown */
	const char *name;	/* NULL for a function of a stripped file */
	const char *module;	/* of the kernel, or NULL */
	int rank;		/* of the names for one address, the highest is shown */
};

struct symbols {
	struct symbol *items;
	size_t count, room;
};

/* What an address can be in: a file, a nameless region such as [heap], or the kernel */
struct object {
	char *path;
	uint64_t inode, mtime_ns;
	bool opened;		/* an attempt has been made */
	bool indexed;
	Dwfl *dwfl;
	Dwfl_Module *module;
	Elf *elf;		/* NULL unless it is a readable ELF file */
	struct symbols named;
	struct symbols unnamed;
};

extern struct object kernel_object;

/* object.c */
struct object *object_named(const char *name);
/* Process @pid, or 0, may help to find the file. */
struct object *object_of_file(struct perfmon *pm, struct perfmon_mapped_file *file, pid_t pid);
struct object *object_of_mapping(struct perfmon *pm, const struct perfmon_mapping *mapping, pid_t pid);
const char *mapping_name(const struct perfmon_mapping *mapping);
bool object_code_address(const struct object *object, uint64_t offset, uint64_t *address);
bool object_data_address(const struct object *object, uint64_t offset, uint64_t *address);
const char *object_short_name(const struct object *object);
void object_for_each(void (*visit)(const struct object *object));

/* symbols.c */
const struct symbol *symbol_at(struct object *object, uint64_t address);
uint64_t kernel_symbol_address(const char *name);
char *symbol_demangle(const char *name);

#endif

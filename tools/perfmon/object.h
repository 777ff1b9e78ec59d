/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An object is what an address can be in: a file, a region such as [heap], or the kernel.
 * A place is an offset in one that a sample has met. Places get their names at the end,
 * when reading a large symbol table can no longer make a buffer overflow.
 */
#ifndef PERFMON_OBJECT_H
#define PERFMON_OBJECT_H

#include <libelf.h>
#include <libperfmon.h>

#include "table.h"

#define BUILD_ID_SIZE	20
#define NO_OFFSET	UINT64_MAX

/* How a perf.data tells files of one path apart */
struct stamp {
	union {
		struct {
			uint8_t build_id_size, reserved[3];
			uint8_t build_id[BUILD_ID_SIZE];
		};
		struct {
			uint64_t device, inode, ctime_ns;
		};
	};
	uint64_t has_build_id;
};

struct object {
	const char *path;		/* interned */
	struct stamp stamp;		/* of the file that was mapped */

	struct stamp exported;		/* what our perf.data says instead */
	bool is_exported;
	struct place **places;
	size_t nr_places;

	/* Where its names come from; see object_file.c */
	Elf *elf;
	int fd;				/* kept for its debug information, or 0 */
	int debug_fd;			/* of a separate debug file, or 0 */
	int root;			/* of a process that had it mapped, or 0 if that is ours */
	uint32_t sought_through;	/* the latest process, if it could not be read */
	const char *trouble;		/* why not */
	struct jit_map *jit_map;	/* for anonymous code, whose offsets are addresses */
};

struct function {
	struct object *object;
	const char *name;		/* interned, like all texts here; NULL if not known */
	const char *module;		/* shown in place of the object, or NULL */
	uint64_t start;			/* as the linker had it; 0 if inlined, or not known */

	const char *label;		/* for pictures; see function_label() */
};

struct location {
	struct function *function;
	const char *file;		/* or NULL */
	uint64_t line;
};

struct place {
	struct object *object;
	uint64_t offset;		/* in the file; in the kernel, the address */
	uint64_t is_data;

	struct location *locations;	/* the innermost inlined function first, the real one last */
	size_t nr_locations;		/* 0 until it is named */
};

extern struct table objects;

/* object.c */
void objects_forget(void);
struct object *object_get(const char *path, const struct stamp *stamp);
struct object *object_named(const char *name);
struct object *kernel_object(void);
struct object *anonymous_object(uint64_t start, uint64_t end, uint32_t pid_of_code);
struct place *place_in(struct object *object, uint64_t offset, bool is_data);
struct place *place_of(struct object *object, uint64_t offset, bool is_data);
struct place *unknown_place(void);
struct place *cut_place(void);
struct function *function_get(struct object *object, const char *name, const char *module, uint64_t start);
const char *function_name(const struct function *function);
const char *function_label(struct function *function);
const char *function_object(const struct function *function);
const char *object_short_name(const struct object *object);

/* object_file.c. Process @pid may help to find the file. */
struct object *object_of_code(struct perfmon *pm, const struct perfmon_mapping *mapping, uint32_t pid);
struct object *object_of_data(struct perfmon *pm, const struct perfmon_mapping *mapping, uint64_t address,
			      uint32_t pid);
void object_read_ahead(const char *name);
void object_find_again(struct object *object, uint64_t recorded_ns);
bool object_address(const struct object *object, uint64_t offset, bool is_data, uint64_t *address);
bool stamp_by_build_id(struct stamp *stamp, Elf *elf);

/* names.c: name every place that has none yet */
void name_places(bool with_lines);

#endif

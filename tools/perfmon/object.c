// SPDX-License-Identifier: GPL-2.0
/* Mapped files. Each is opened at its first sample, before it can be replaced. */
#include <gelf.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "object.h"

struct object kernel_object = { .path = "[kernel]", .opened = true };

static void *objects;

static int compare_objects(const void *left, const void *right)
{
	const struct object *a = left, *b = right;

	return compare(a->inode, b->inode) ?: compare(a->mtime_ns, b->mtime_ns) ?:
	       strcmp(a->path, b->path);
}

static struct object *object_get(const char *path, uint64_t inode, uint64_t mtime_ns)
{
	struct object key = { .path = (char *)path, .inode = inode, .mtime_ns = mtime_ns }, *object;
	struct object **found = tfind(&key, &objects, compare_objects);

	if (found)
		return *found;
	object = must(calloc(1, sizeof(*object)));
	object->path = must(strdup(path));
	object->inode = inode;
	object->mtime_ns = mtime_ns;
	must(tsearch(object, &objects, compare_objects));
	return object;
}

struct object *object_named(const char *name)
{
	return object_get(name, 0, 0);
}

static void visit_node(const void *node, VISIT order, void *visit)
{
	if (order == postorder || order == leaf)
		((void (*)(const struct object *))visit)(*(struct object *const *)node);
}

void object_for_each(void (*visit)(const struct object *object))
{
	twalk_r(objects, visit_node, visit);
}

/* All 64-bit processes have the same vDSO, so our own stands in for the target's. */
static int open_vdso(uint64_t start, uint64_t end)
{
	const void *image = (void *)getauxval(AT_SYSINFO_EHDR);
	int fd = image && start > UINT32_MAX ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd >= 0 && write(fd, image, end - start) <= 0) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Takes over @fd, which may be -1. */
static void read_object(struct object *object, int fd)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
	Dwarf_Addr bias;

	object->opened = true;
	if (fd < 0)
		return;

	/* Reported with no bias, so that every address is as the linker had it */
	object->dwfl = must(dwfl_begin(&callbacks));
	object->module = dwfl_report_elf(object->dwfl, object->path, object->path, fd, 0, true);
	dwfl_report_end(object->dwfl, NULL, NULL);
	if (object->module)
		object->elf = dwfl_module_getelf(object->module, &bias);
	else
		close(fd);
}

/* Each context that has the file is asked for it, since that is what makes it let go. */
struct object *object_of_file(struct perfmon *pm, struct perfmon_mapped_file *file, pid_t pid)
{
	struct object *object = file->data;
	int fd;

	if (object)
		return object;
	object = object_get(file->path, file->inode, file->mtime_ns);
	file->data = object;
	fd = perfmon_open_mapped_file(pm, file, pid);
	if (!object->dwfl)
		read_object(object, fd);
	else if (fd >= 0)
		close(fd);
	return object;
}

/* As /proc/PID/maps has it. NULL for anonymous memory. */
const char *mapping_name(const struct perfmon_mapping *mapping)
{
	switch (mapping->kind) {
	case PERFMON_MAPPING_FILE:
		return mapping->file->path;
	case PERFMON_MAPPING_HEAP:
		return "[heap]";
	case PERFMON_MAPPING_STACK:
		return "[stack]";
	case PERFMON_MAPPING_VDSO:
		return "[vdso]";
	default:
		return NULL;
	}
}

struct object *object_of_mapping(struct perfmon *pm, const struct perfmon_mapping *mapping, pid_t pid)
{
	struct object *object;
	char name[64];

	if (mapping->kind == PERFMON_MAPPING_FILE)
		return object_of_file(pm, mapping->file, pid);
	if (!mapping_name(mapping)) {
		sprintf(name, "[anonymous %#" PRIx64 "-%#" PRIx64 "]", mapping->start, mapping->end);
		return object_named(name);
	}
	/* A 32-bit process has another vDSO, which must not get the names of ours. */
	object = object_get(mapping_name(mapping), 0,
			    mapping->kind == PERFMON_MAPPING_VDSO && mapping->start <= UINT32_MAX);
	if (mapping->kind == PERFMON_MAPPING_VDSO && !object->opened)
		read_object(object, open_vdso(mapping->start, mapping->end));
	return object;
}

static bool next_segment(const struct object *object, int *index, GElf_Phdr *segment)
{
	while (object->elf && gelf_getphdr(object->elf, (*index)++, segment))
		if (segment->p_type == PT_LOAD)
			return true;
	return false;
}

/* From an offset in the file to the linker's address */
bool object_code_address(const struct object *object, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; next_segment(object, &i, &segment);) {
		if (offset - segment.p_offset < segment.p_filesz) {
			*address = segment.p_vaddr + offset - segment.p_offset;
			return true;
		}
	}
	return false;
}

/* Data, unlike code, need not be in the file: the .bss has the offsets that would follow on. */
bool object_data_address(const struct object *object, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	if (object_code_address(object, offset, address))
		return true;
	for (int i = 0; next_segment(object, &i, &segment);) {
		if (offset - segment.p_offset < segment.p_memsz) {
			*address = segment.p_vaddr + offset - segment.p_offset;
			return true;
		}
	}
	return false;
}

const char *object_short_name(const struct object *object)
{
	return object->path[0] == '/' ? strrchr(object->path, '/') + 1 : object->path;
}

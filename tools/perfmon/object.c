// SPDX-License-Identifier: GPL-2.0
/* Mapped files. Each is opened early, while /proc still has the process that maps it. */
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "object.h"

struct object kernel_object = { .path = "[kernel]", .opened = true };

static void *objects;

static int compare_objects(const void *left, const void *right)
{
	const struct object *a = left, *b = right;

	return compare(a->inode, b->inode) ?: strcmp(a->path, b->path);
}

struct object *object_get(const char *path, uint64_t inode)
{
	struct object key = { .path = (char *)path, .inode = inode }, *object;
	struct object **found = tfind(&key, &objects, compare_objects);

	if (found)
		return *found;
	object = must(calloc(1, sizeof(*object)));
	object->path = must(strdup(path));
	object->inode = inode;
	must(tsearch(object, &objects, compare_objects));
	return object;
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

/* Frees @path. It may name a device, and opening one can have side effects or block. */
static int open_regular_file(char *path)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;

	free(path);
	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
		path = format_text("/proc/self/fd/%d", handle);
		fd = open(path, O_RDONLY | O_CLOEXEC);
		free(path);
	}
	close(handle);
	return fd;
}

/* map_files finds even a deleted file, but needs privilege. root/ finds a container's files. */
static int open_mapped_file(const char *path, pid_t tid, uint64_t start, uint64_t end)
{
	int fd = open_regular_file(format_text("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
					       start, end));

	if (fd < 0)
		fd = open_regular_file(format_text("/proc/%d/root%s", tid, path));
	if (fd < 0)
		fd = open_regular_file(must(strdup(path)));
	return fd;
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

/* Thread @tid has the object mapped from @start to @end. */
void object_open(struct object *object, pid_t tid, uint64_t start, uint64_t end)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
	Dwarf_Addr bias;
	int fd = -1;

	if (object->opened)
		return;
	object->opened = true;
	if (object->path[0] == '/')
		fd = open_mapped_file(object->path, tid, start, end);
	else if (!strcmp(object->path, "[vdso]"))
		fd = open_vdso(start, end);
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

/* Data, unlike code, need not be in the file: go by the distance from the first mapping. */
bool object_data_address(const struct object *object, uint64_t from_base, uint64_t *address)
{
	GElf_Phdr segment;
	int i = 0;

	if (!next_segment(object, &i, &segment))
		return false;
	*address = segment.p_vaddr - segment.p_offset + from_base;
	do {
		if (*address - segment.p_vaddr < segment.p_memsz)
			return true;
	} while (next_segment(object, &i, &segment));
	return false;
}

const char *object_short_name(const struct object *object)
{
	return object->path[0] == '/' ? strrchr(object->path, '/') + 1 : object->path;
}

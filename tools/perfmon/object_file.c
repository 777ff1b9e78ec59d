// SPDX-License-Identifier: GPL-2.0
/* From a mapping to its object. A file is read by its first sample, before it can be replaced. */
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "elf_file.h"
#include "symbols.h"

static bool holds_names(const char *section, unsigned int type)
{
	static const char *const names[] = {
		".eh_frame", ".gnu_debugdata", ".gnu_debuglink", ".opd", ".plt", ".plt.got", ".plt.sec",
		".rel.dyn", ".rel.plt", ".rela.dyn", ".rela.plt",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(section, names[i]))
			return true;
	return type == SHT_SYMTAB || type == SHT_SYMTAB_SHNDX || type == SHT_DYNSYM || type == SHT_STRTAB ||
	       type == SHT_NOTE;
}

static void forget_file(struct object *object, const char *trouble)
{
	elf_end(object->elf);
	object->elf = NULL;
	object->trouble = trouble;
}

/* Debug information is too large to read now. */
static void keep_or_close(struct object *object, int fd)
{
	GElf_Shdr header;

	if (object->elf && elf_find_section(object->elf, ".debug_info", &header) && can_keep_open(fd))
		object->fd = fd;
	else
		close(fd);
}

/* When its last process has gone, a mount namespace loses all but its root. */
static void look_into_container(struct object *object, uint32_t pid)
{
	int root = directory_of_process(pid, "/"), fd;
	static int own_root;

	own_root = own_root ?: directory_of_process(getpid(), "/");
	if (root < 0 || root == own_root)
		return;
	object->root = root;
	fd = object->fd ? -1 : open_debug_file(object);
	if (fd >= 0 && can_keep_open(fd))
		object->debug_fd = fd;
	else if (fd >= 0)
		close(fd);
}

static void read_file(struct object *object, struct perfmon *pm, const struct perfmon_mapped_file *file,
		      uint32_t pid)
{
	int fd = perfmon_open_mapped_file(pm, file, pid);

	object->sought_through = pid;
	if (object->elf || fd < 0) {
		if (fd >= 0)
			close(fd);
		else if (!object->elf)
			object->trouble = intern(perfmon_errmsg());
		return;
	}
	object->trouble = NULL;
	object->elf = perfmon_read_elf(fd, holds_names);
	if (object->elf && !perfmon_file_is_same(fd, file))
		forget_file(object, intern_and_free(format_text("%s was changed while it was read", file->path)));
	keep_or_close(object, fd);
	if (object->elf)
		look_into_container(object, pid);
}

/* Each context is asked for its file, since that makes it let go. Another process may lead to it yet. */
static struct object *object_of_file(struct perfmon *pm, struct perfmon_mapped_file *file, uint32_t pid)
{
	struct object *object = file->data;

	if (object && (!object->trouble || object->sought_through == pid))
		return object;
	object = object_get(file->path, &(struct stamp){
		.device = file->device,
		.inode = file->inode,
		.ctime_ns = file->ctime_ns,
	});
	file->data = object;
	read_file(object, pm, file, pid);
	return object;
}

/* 32-bit and 64-bit processes each have their own. */
static struct object *vdso_object(const struct perfmon_mapping *mapping, uint32_t pid)
{
	struct object *object = object_get("[vdso]", &(struct stamp){ .inode = 1 + (mapping->start > UINT32_MAX) });
	int fd = object->elf || object->sought_through == pid ? -1 : perfmon_open_vdso(mapping, pid);

	object->sought_through = pid;
	if (fd >= 0) {
		object->elf = perfmon_read_elf(fd, holds_names);
		close(fd);
	}
	return object;
}

/* Compilers at run time also use shared memory, which has a file but no name. */
static bool is_only_memory(const struct object *object)
{
	return !object->elf && (!strncmp(object->path, "/memfd:", strlen("/memfd:")) ||
				!strcmp(object->path, "/dev/zero (deleted)") ||
				!strcmp(object->path, "/anon_hugepage (deleted)"));
}

struct object *object_of_code(struct perfmon *pm, const struct perfmon_mapping *mapping, uint32_t pid)
{
	struct object *object;

	if (mapping->kind == PERFMON_MAPPING_VDSO)
		return vdso_object(mapping, pid);
	if (mapping->kind == PERFMON_MAPPING_FILE) {
		object = object_of_file(pm, mapping->file, pid);
		if (!is_only_memory(object))
			return object;
	}
	object = anonymous_object(mapping->start, mapping->end, pid);
	object->jit_map = object->jit_map ?: jit_map_of(pid);
	return object;
}

/* The .bss lies past the file's own mappings, in one that is anonymous or [heap]. */
struct object *object_of_data(struct perfmon *pm, const struct perfmon_mapping *mapping, uint64_t address,
			      uint32_t pid)
{
	struct object *object = mapping->file ? object_of_file(pm, mapping->file, pid) : NULL;

	if (object && (mapping->kind == PERFMON_MAPPING_FILE ||
		       object_address(object, address - mapping->start + mapping->offset, true, &address)))
		return object;
	switch (mapping->kind) {
	case PERFMON_MAPPING_HEAP:
		return object_named("[heap]");
	case PERFMON_MAPPING_STACK:
		return object_named("[stack]");
	case PERFMON_MAPPING_VDSO:
		return vdso_object(mapping, pid);
	default:
		return anonymous_object(mapping->start, mapping->end, 0);
	}
}

/* Its first sample finds it by the stamp. If that differs, the file is read then, like any other. */
void object_read_ahead(const char *name)
{
	char *path = realpath(name, NULL);
	int fd = path ? perfmon_open_regular(AT_FDCWD, path) : -1;
	struct object *object = NULL;
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status))
		object = object_get(path, &(struct stamp){
			.device = status.st_dev,
			.inode = status.st_ino,
			.ctime_ns = timespec_ns(status.st_ctim),
		});
	if (object && !object->elf) {
		object->elf = perfmon_read_elf(fd, holds_names);
		keep_or_close(object, fd);
	} else if (fd >= 0) {
		close(fd);
	}
	free(path);
}

/* Leaves @stamp alone if @elf has no build id that fits. */
bool stamp_by_build_id(struct stamp *stamp, Elf *elf)
{
	const void *id;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;

	if (size <= 0 || size > BUILD_ID_SIZE)
		return false;
	*stamp = (struct stamp){ .has_build_id = true };
	stamp->build_id_size = size;
	memcpy(stamp->build_id, id, size);
	return true;
}

static bool is_as_recorded(const struct object *object, int fd, uint64_t recorded_ns)
{
	const struct stamp *then = &object->stamp;
	struct stat status;
	struct stamp now;

	if (then->has_build_id)
		return stamp_by_build_id(&now, object->elf) && !memcmp(&now, then, sizeof(now));
	if (fstat(fd, &status))
		return false;
	if (then->inode)
		return timespec_ns(status.st_ctim) == then->ctime_ns;
	return timespec_ns(status.st_ctim) <= recorded_ns;
}

/* Its section headers come last. */
static int open_own_vdso(void)
{
	const Elf64_Ehdr *image = (void *)getauxval(AT_SYSINFO_EHDR);
	struct perfmon_mapping mapping = { .start = (uintptr_t)image };

	if (!image || image->e_ident[EI_CLASS] != ELFCLASS64)
		return -1;
	mapping.end = mapping.start + image->e_shoff + image->e_shnum * image->e_shentsize;
	return perfmon_open_vdso(&mapping, getpid());
}

/* For a recording that lacks the names. The file at its path must be the one that ran. */
void object_find_again(struct object *object, uint64_t recorded_ns)
{
	int fd = *object->path == '/' ? perfmon_open_regular(AT_FDCWD, object->path) :
		 !strcmp(object->path, "[vdso]") && object->stamp.has_build_id ? open_own_vdso() : -1;

	if (fd < 0) {
		if (*object->path == '/')
			object->trouble = intern_and_free(format_text("%s cannot be read", object->path));
		return;
	}
	object->elf = perfmon_read_elf(fd, holds_names);
	if (!is_as_recorded(object, fd, recorded_ns))
		forget_file(object, intern_and_free(format_text("%s has changed since the recording", object->path)));
	keep_or_close(object, fd);
}

/* From an offset to the linker's address. The .bss has the offsets that would follow on. */
bool object_address(const struct object *object, uint64_t offset, bool is_data, uint64_t *address)
{
	GElf_Phdr segment;

	for (int beyond_file = 0; object->elf && beyond_file <= is_data; beyond_file++) {
		for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++) {
			if (segment.p_type == PT_LOAD &&
			    offset - segment.p_offset < (beyond_file ? segment.p_memsz : segment.p_filesz)) {
				*address = segment.p_vaddr + offset - segment.p_offset;
				return true;
			}
		}
	}
	return false;
}

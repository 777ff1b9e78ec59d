// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a file's debug information, where its process would and where we would.
 * libdw's own search knows only our root, and may wait for a FIFO or the network.
 */
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <zlib.h>

#include "elf_file.h"
#include "symbols.h"

#define DEBUG_DIRECTORY		"/usr/lib/debug"
#define PATIENCE_NS		(5 * NS_PER_SECOND)

struct directory {
	uint64_t mount, inode;

	int fd;
};

/* What a candidate must have: the build id if there is one, or else the checksum */
struct wanted {
	const struct object *object;
	const void *id;
	ssize_t id_size;
	GElf_Word crc;
};

/* As process @pid sees it. The descriptor is shared, and lasts when the process has gone. */
int directory_of_process(uint32_t pid, const char *path)
{
	static struct table directories = TABLE(struct directory, fd);
	char *whole = format_text("/proc/%u/root%s", pid, path);
	int fd = open(whole, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct directory *directory = NULL;
	struct statx status;

	free(whole);
	if (fd < 0)
		return -1;
	if (!statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status))
		directory = table_get(&directories, &(struct directory){ status.stx_mnt_id, status.stx_ino, 0 });
	if (directory && !directory->fd && can_keep_open(fd))
		directory->fd = fd;
	else
		close(fd);
	return directory && directory->fd ? directory->fd : -1;
}

static GElf_Word checksum(int fd)
{
	unsigned char block[65536];
	GElf_Word crc = 0;
	ssize_t length;

	while ((length = read(fd, block, sizeof(block))) > 0)
		crc = crc32(crc, block, length);
	return crc;
}

static bool is_wanted(int fd, const struct wanted *wanted)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	const void *id;
	GElf_Shdr header;
	bool matches = wanted->id_size > 0 ? dwelf_elf_gnu_build_id(elf, &id) == wanted->id_size &&
					     !memcmp(id, wanted->id, wanted->id_size) :
					     checksum(fd) == wanted->crc;

	/* A stripped file has the build id too. */
	matches &= elf_find_section(elf, ".symtab", &header) || elf_find_section(elf, ".debug_info", &header) ||
		   elf_find_section(elf, ".debug_str", &header);
	elf_end(elf);
	return matches;
}

/* Frees @path. */
static int try_path(const struct wanted *wanted, char *path)
{
	int roots[] = { wanted->object->root, AT_FDCWD }, fd = -1;

	for (size_t i = !roots[0]; i < ARRAY_SIZE(roots) && fd < 0 && *path == '/'; i++) {
		fd = perfmon_open_regular(roots[i], path + (roots[i] != AT_FDCWD ? strspn(path, "/") : 0));
		if (fd >= 0 && !is_wanted(fd, wanted)) {
			close(fd);
			fd = -1;
		}
	}
	free(path);
	return fd;
}

static int try_build_id(const struct wanted *wanted)
{
	const char *home = getenv("HOME") ?: "";
	char hex[2 * 64 + 1];
	int fd;

	if (wanted->id_size < 2 || 2 * (size_t)wanted->id_size >= sizeof(hex))
		return -1;
	for (ssize_t i = 0; i < wanted->id_size; i++)
		sprintf(hex + 2 * i, "%02x", ((const uint8_t *)wanted->id)[i]);
	fd = try_path(wanted, format_text(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2));
	if (fd < 0)
		fd = try_path(wanted, format_text("%s/.cache/debuginfod_client/%s/debuginfo", home, hex));
	return fd;
}

/* @name is taken from the object's directory, if it is relative. */
static int try_link(const struct wanted *wanted, const char *name)
{
	static const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { DEBUG_DIRECTORY, "" } };
	const char *path = wanted->object->path;
	int length = object_short_name(wanted->object) - path, fd = -1;

	if (*name == '/')
		return try_path(wanted, must(strdup(name)));
	for (size_t i = 0; i < ARRAY_SIZE(places) && fd < 0; i++)
		fd = try_path(wanted, format_text("%s%.*s%s%s", places[i][0], length, path, places[i][1], name));
	return fd;
}

int open_debug_file(const struct object *object)
{
	struct wanted wanted = { .object = object };
	const char *link = dwelf_elf_gnu_debuglink(object->elf, &wanted.crc);
	char *usual = format_text("%s.debug", object_short_name(object));
	int fd;

	wanted.id_size = dwelf_elf_gnu_build_id(object->elf, &wanted.id);
	fd = try_build_id(&wanted);
	if (fd < 0 && (link || wanted.id_size > 0))
		fd = try_link(&wanted, link ?: usual);
	/* It may have its own, and there was no descriptor to spare. */
	if (fd < 0 && wanted.id_size > 0)
		fd = try_path(&wanted, must(strdup(object->path)));
	free(usual);
	return fd;
}

/* For the part that several debug files of a package share */
int open_by_build_id(const struct object *object, const void *id, size_t size, const char *path)
{
	struct wanted wanted = { .object = object, .id = id, .id_size = size };
	int fd = try_build_id(&wanted);

	return fd < 0 ? try_link(&wanted, path) : fd;
}

/* With no file name to go by, libdw looks at the build id's usual place, and then asks the servers. */
int fetch_debug_file(const struct object *object)
{
	static const Dwfl_Callbacks callbacks = {};
	static bool gave_up;
	const char *servers = getenv("DEBUGINFOD_URLS");
	uint64_t began = now_ns();
	Dwfl_Module *module;
	char *path = NULL;
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(object->elf, &id);
	Dwfl *dwfl;
	int fd;

	if (gave_up || !servers || !servers[strspn(servers, " ")] || size <= 0)
		return -1;
	note("asking debuginfod for the names of %s; unset DEBUGINFOD_URLS not to", object_short_name(object));
	dwfl = must(dwfl_begin(&callbacks));
	module = must(dwfl_report_module(dwfl, "", 0, 1));
	dwfl_module_report_build_id(module, id, size, 0);
	fd = dwfl_standard_find_debuginfo(module, NULL, "", 0, NULL, NULL, 0, &path);
	free(path);
	dwfl_end(dwfl);
	gave_up = fd < 0 && now_ns() - began > PATIENCE_NS;
	if (gave_up)
		note("debuginfod did not answer, and is asked no more");
	return fd;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * node, the JVM and Python name the code that they make in /tmp/perf-PID.map, with a line
 * "START SIZE NAME" for each piece. That is in their own /tmp, under their own idea of the id.
 */
#include <stdlib.h>
#include <string.h>

#include "elf_file.h"
#include "session.h"
#include "symbols.h"

#define START_TIME_FIELD	22	/* of /proc/PID/stat */
#define CLOCK_SLACK_NS		(50 * NS_PER_MS)

struct jit_map {
	uint64_t pid;

	uint32_t own_pid;
	uid_t owner;
	int directory;
	uint64_t born_ns;	/* by the wall clock. An older file is that of another process. */
	bool is_read;
	struct symbols symbols;
};

static void ask_process(struct jit_map *map)
{
	char text[4096], *field;

	if (read_small_file(text, sizeof(text), "/proc/%d/stat", map->own_pid)) {
		field = strrchr(text, ')');
		for (int number = 2; field && number < START_TIME_FIELD; number++)
			field = strchr(field + 1, ' ');
		if (field)
			map->born_ns = wall_time_of(CLOCK_BOOTTIME,
						    atoll(field) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK)));
	}
	if (!read_small_file(text, sizeof(text), "/proc/%d/status", map->own_pid))
		return;
	field = strstr(text, "\nUid:");
	map->owner = field ? (uid_t)atoll(field + strlen("\nUid:")) : map->owner;
	field = strstr(text, "\nNSpid:");
	if (field) {
		*strchrnul(++field, '\n') = '\0';
		map->own_pid = atoi(strrchr(field, '\t') ?: "0");
	}
}

/* Call this while the process may still be there. */
struct jit_map *jit_map_of(uint32_t pid)
{
	static struct table maps = TABLE(struct jit_map, own_pid);
	struct jit_map *map = table_get(&maps, &(struct jit_map){ .pid = pid });

	if (!map->born_ns) {
		map->own_pid = pid;
		map->owner = geteuid();
		map->born_ns = wall_time_of(CLOCK_MONOTONIC, session.started);
		map->directory = directory_of_process(pid, "/tmp");
		ask_process(map);
	}
	return map;
}

/* Anybody may have made a file of that name. */
static FILE *open_map(const struct jit_map *map, const char *path)
{
	const char *relative = map->directory < 0 ? path : strrchr(path, '/') + 1, *fault = NULL;
	struct stat named, status;
	int fd;

	if (fstatat(map->directory, relative, &named, AT_SYMLINK_NOFOLLOW))
		return NULL;
	fd = perfmon_open_regular(map->directory, relative);
	if (!S_ISREG(named.st_mode))
		fault = "is no regular file";
	else if (fd < 0 || fstat(fd, &status) || status.st_ino != named.st_ino)
		fault = "cannot be opened";
	else if (status.st_uid && status.st_uid != map->owner && status.st_uid != geteuid())
		fault = "belongs to another user";
	else if (timespec_ns(status.st_mtim) + CLOCK_SLACK_NS < map->born_ns)
		fault = "is older than the process";
	if (!fault)
		return must(fdopen(fd, "r"));
	note("%s %s, so it names no code", path, fault);
	if (fd >= 0)
		close(fd);
	return NULL;
}

static bool add_line(struct jit_map *map, char *line)
{
	char *size_text, *name;
	uint64_t start = strtoull(line, &size_text, 16), size = strtoull(size_text, &name, 16);

	if (name == size_text || !strchr(" \t", *name) || !*trim(name) || start + size < start)
		return false;
	symbols_add(&map->symbols, (struct symbol){ start, start + size, intern(trim(name)), .sized = true });
	return true;
}

static void read_map(struct jit_map *map)
{
	char *path = format_text("/tmp/perf-%u.map", map->own_pid), *line = NULL;
	FILE *file = open_map(map, path);
	uint64_t bad = 0;
	size_t size;

	while (file && getline(&line, &size, file) > 0)
		bad += *trim(line) && !add_line(map, line);
	if (bad)
		note("%s has %s line%s that are not START SIZE NAME", path, grouped(bad), plural(bad));
	if (file)
		fclose(file);
	free(line);
	free(path);
	symbols_sort(&map->symbols);
	map->is_read = true;
}

/* The file has no times. So where other code has taken the place of some, neither is certain. */
const char *jit_map_name(struct jit_map *map, uint64_t address)
{
	const struct symbol *symbol;
	const char *other = NULL;

	if (!map->is_read)
		read_map(map);
	symbol = symbols_at(&map->symbols, address, true);
	if (!symbol)
		return NULL;
	for (const struct symbol *rival = symbol; rival > map->symbols.items && (--rival)->reach > address;) {
		if (rival->end <= address || rival->name == symbol->name || rival->name == other)
			continue;
		if (other)
			return NULL;
		other = rival->name;
	}
	return other ? intern_and_free(format_text("%s or %s", other, symbol->name)) : symbol->name;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * What each process has mapped. The module does not report mappings, so they are
 * read from /proc when a sample falls outside those known, and now and then.
 */
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "maps.h"

/* Samples taken before an unmapping or an exit may still be waiting in a buffer. */
#define GRACE_NS		NS_PER_SECOND
/* Routine rereading of a process's maps takes at most one part in so many of the time. */
#define REREAD_COST_RATIO	50

struct mappings {
	struct mapping *items;	/* by address */
	size_t count, room;
};

struct space {
	pid_t pid;
	struct mappings mappings;
	uint64_t born;
	uint64_t read_at;
	uint64_t stale_at;
	bool doomed;

	LIST_ENTRY(space) link;
};

static LIST_HEAD(, space) spaces;
static void *by_pid;

static int compare_pids(const void *a, const void *b)
{
	return compare(((const struct space *)a)->pid, ((const struct space *)b)->pid);
}

static struct space *space_of(pid_t pid)
{
	struct space key = { .pid = pid }, **found = tfind(&key, &by_pid, compare_pids), *space;

	if (found)
		return *found;
	space = must(calloc(1, sizeof(*space)));
	space->pid = pid;
	must(tsearch(space, &by_pid, compare_pids));
	LIST_INSERT_HEAD(&spaces, space, link);
	return space;
}

static void append(struct mappings *mappings, const struct mapping *mapping)
{
	if (mappings->count == mappings->room) {
		mappings->room = 2 * mappings->room + 32;
		mappings->items = must(reallocarray(mappings->items, mappings->room,
						    sizeof(*mapping)));
	}
	mappings->items[mappings->count++] = *mapping;
}

/* On entry, @mapping holds the previous line's mapping. */
static bool parse_mapping(char *line, struct mapping *mapping)
{
	char permissions[5], *path;
	uint64_t inode;
	int length;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &mapping->start,
		   &mapping->end, permissions, &mapping->offset, &inode, &length) != 5)
		return false;
	path = line + length;
	path[strcspn(path, "\n")] = '\0';
	mapping->executable = strchr(permissions, 'x');
	mapping->object = *path ? object_get(path, inode) : NULL;
	if (inode && mapping->object != mapping->file) {
		mapping->file = mapping->object;
		mapping->base = mapping->start - mapping->offset;
	}
	return true;
}

static struct mappings read_mappings(const struct space *space, pid_t tid)
{
	struct mapping mapping = { .seen = space->read_at, .born = space->born };
	char *path = format_text("/proc/%d/maps", tid), *line = NULL;
	struct mappings mappings = {};
	FILE *file = fopen(path, "re");
	size_t size = 0;

	free(path);
	if (!file)
		return mappings;
	/* The file is not a snapshot: if mappings change meanwhile, a line may overlap the last. */
	while (getline(&line, &size, file) > 0)
		if (parse_mapping(line, &mapping) &&
		    (!mappings.count || mapping.start >= mappings.items[mappings.count - 1].end))
			append(&mappings, &mapping);
	free(line);
	fclose(file);
	return mappings;
}

static bool same_mapping(const struct mapping *a, const struct mapping *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       a->object == b->object && a->executable == b->executable;
}

/* The mappings just read, plus recently unmapped ones that none of them overlaps */
static struct mappings merge(const struct mappings *old, struct mappings *new, uint64_t now,
			     uint64_t previous_read)
{
	struct mappings merged = {};
	size_t next = 0;

	for (size_t i = 0; i < old->count; i++) {
		const struct mapping *mapping = &old->items[i];

		while (next < new->count && new->items[next].end <= mapping->start)
			append(&merged, &new->items[next++]);
		if (next < new->count && new->items[next].start < mapping->end) {
			if (same_mapping(mapping, &new->items[next]))
				new->items[next].exported = mapping->exported;
		} else if (mapping->seen == previous_read || now - mapping->seen < GRACE_NS) {
			append(&merged, mapping);
		}
	}
	while (next < new->count)
		append(&merged, &new->items[next++]);
	return merged;
}

/* Uses a thread's file, as /proc/PID/maps is empty once the main thread has exited. */
static void refresh(struct space *space, pid_t tid)
{
	struct mappings old = space->mappings, new;
	uint64_t previous_read = space->read_at;

	space->read_at = now_ns();
	new = read_mappings(space, tid);
	if (!new.count && tid != space->pid)
		new = read_mappings(space, space->pid);
	if (new.count) {
		space->mappings = merge(&old, &new, space->read_at, previous_read);
		free(old.items);
		free(new.items);
	}
	space->stale_at = space->read_at + REREAD_COST_RATIO * (now_ns() - space->read_at);
}

static int compare_address(const void *key, const void *item)
{
	const struct mapping *mapping = item;
	uint64_t address = *(const uint64_t *)key;

	return address < mapping->start ? -1 : address >= mapping->end;
}

static struct mapping *search(const struct mappings *mappings, uint64_t address)
{
	if (!mappings->count)
		return NULL;
	return bsearch(&address, mappings->items, mappings->count, sizeof(struct mapping),
		       compare_address);
}

struct mapping *maps_find(const struct perfmon_sample *sample, uint64_t address)
{
	struct mapping *mapping;
	struct space *space;

	if (!sample->pid || !address)
		return NULL;
	space = space_of(sample->pid);
	space->doomed = false;
	mapping = search(&space->mappings, address);
	if (sample->time < space->read_at ||
	    (mapping && mapping->seen == space->read_at && sample->time < space->stale_at))
		return mapping;
	refresh(space, sample->tid);
	return search(&space->mappings, address);
}

/* The process is stopped, and has a new address space. */
void maps_begin(pid_t pid)
{
	struct space *space = space_of(pid);

	space->mappings.count = 0;
	space->born = now_ns();
	space->doomed = false;
	refresh(space, pid);
}

/* Until maps_begin(), samples are from an address space that /proc no longer shows. */
void maps_freeze(pid_t pid)
{
	space_of(pid)->read_at = NEVER;
}

/*
 * Call this after reading all buffers. An exited process's space is marked on one
 * pass and freed on the next, by when its last samples have been read.
 */
void maps_forget_exited(void)
{
	static uint64_t next_time;
	struct space *space, *next;

	if (now_ns() < next_time)
		return;
	next_time = now_ns() + GRACE_NS;
	for (space = LIST_FIRST(&spaces); space; space = next) {
		next = LIST_NEXT(space, link);
		if (!space->doomed) {
			space->doomed = kill(space->pid, 0) && errno == ESRCH;
			continue;
		}
		tdelete(space, &by_pid, compare_pids);
		LIST_REMOVE(space, link);
		free(space->mappings.items);
		free(space);
	}
}

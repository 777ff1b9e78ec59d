/* SPDX-License-Identifier: MIT */
/*
 * What has to be remembered of a context until it is closed: the mapping of a
 * v2.0 buffer, and the history that --explain judges. Otherwise nothing is.
 */
#ifndef COMPAT_RECORD_H
#define COMPAT_RECORD_H

#include <stdatomic.h>

#include "call.h"

#define HISTORY_WRITTEN	0x1
#define HISTORY_STARTED	0x2
#define HISTORY_READ	0x4

struct record {
	void *_Atomic buffer;
	size_t map_size;
	bool inherited;		/* through fork() */
	atomic_int state;
	atomic_uint history;
	atomic_int table;	/* see caller_table() */
	atomic_int fd;
};

/* NULL if memory has run out */
struct record *record_add(pid_t table, int fd);
struct record *record_find(pid_t table, int fd);
void record_remove(struct record *record);
/* The live record after this one; NULL gives the first. */
struct record *record_next(struct record *record);

void record_note(const struct call *call, unsigned int history);

#endif

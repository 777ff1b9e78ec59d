/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_COUNTS_H
#define PERFMON_COUNTS_H

#include "event.h"
#include "session.h"

enum counts_format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

/* Whose counts they are. What does not apply is -1, as all is for a total. */
struct counts_owner {
	int cpu;
	pid_t pid, tid;
	char name[THREAD_NAME_SIZE];
	unsigned int gaps;	/* GAP_* that concern all its events */
};

struct counts_output {
	FILE *file;
	enum counts_format format;
	bool itemised;		/* by thread, process or CPU */
	const char *items;	/* which, for the heading */
	bool timed;		/* in intervals */
	bool begun;
};

struct perfmon_count *counts_alloc(void);
void counts_add_monitor(struct perfmon_count *sums, const struct monitor *monitor);
void counts_add(struct perfmon_count *sums, const struct perfmon_count *counts);
void counts_rescale(struct perfmon_count *sums);
bool count_had_counter(const struct perfmon_count *count);
unsigned int count_gaps(const struct perfmon_count *count);
void counts_print(struct counts_output *output, uint64_t elapsed_ns,
		  const struct counts_owner *owner, const struct perfmon_count *counts);

#endif

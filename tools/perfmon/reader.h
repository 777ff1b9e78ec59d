/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a perf.data of ours. Nothing in it is trusted. */
#ifndef PERFMON_READER_H
#define PERFMON_READER_H

#include "perfdata_format.h"
#include "profile.h"

#define MAX_EVENTS	256

/* What is left of a record or a section */
struct cursor {
	const char *next, *end;
};

/* For the first release's mappings, which have no stamps */
struct stamp_of_path {
	const char *path;

	struct stamp stamp;
};

struct reader {
	const char *path;
	FILE *file;
	uint64_t size, modified_ns;
	struct header header;
	uint64_t sample_type;		/* 0 if the events' descriptions are missing */
	bool is_truncated;
	bool has_names;
	uint64_t kernel_start, kernel_end;
	uint64_t lost;
	struct recording recording;
	struct table build_ids, tasks;
};

/* reader.c */
void read_recording(struct reader *reader, const char *path);
__attribute__((noreturn)) void reader_fail(const char *fault);
void take(struct cursor *cursor, void *to, size_t size);
uint32_t take32(struct cursor *cursor);
uint64_t take64(struct cursor *cursor);
const char *take_padded(struct cursor *cursor, size_t size);

/* reader_records.c */
void read_record(struct reader *reader, const struct perf_event_header *header, struct cursor *body);

#endif

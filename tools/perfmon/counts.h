/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_COUNTS_H
#define PERFMON_COUNTS_H

#include "event.h"
#include "session.h"
#include "statistics.h"

#define PER_CYCLE		"per cycle"
#define MAX_EVENT_COLUMNS	48

/* The last two are as perf stat -x and -j print them. */
enum counts_format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_PERF_CSV, FORMAT_PERF_JSON };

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
	const char *separator;	/* of FORMAT_PERF_CSV */
	uint64_t counted_ns;	/* for which the counting was on, in what is being shown */
	const struct series *runs;	/* with -r, for each event; the counts are then means */
};

struct metric {
	double value;		/* negative if there is none */
	const char *unit;
};

/* What is shown of one event */
struct count_line {
	const struct perfmon_event *event;
	const char *levels;
	const char *unit;
	char remark[160];
	char incomplete[96];
	bool counted;
	uint64_t value, scaled, active_ns, total_ns;
	double share;
	double spread;		/* negative unless there were several runs */
	size_t runs;
	struct metric metric;
};

struct perfmon_count *counts_alloc(void);
void counts_add_monitor(struct perfmon_count *sums, const struct monitor *monitor);
void counts_add(struct perfmon_count *sums, const struct perfmon_count *counts);
void counts_rescale(struct perfmon_count *sums);
bool count_had_counter(const struct perfmon_count *count);
unsigned int count_gaps(const struct perfmon_count *count);
void counts_print(struct counts_output *output, uint64_t elapsed_ns,
		  const struct counts_owner *owner, const struct perfmon_count *counts);

/* metrics.c */
struct metric metric_of(const struct perfmon_count *counts, unsigned int index, uint64_t counted_ns);

/* counts_perf.c */
void print_like_perf(const struct counts_output *output, double seconds, const struct counts_owner *owner,
		     const struct count_line *line);

/* defaults.c. These add events to the target, and note those that this machine lacks. */
void add_default_events(void);
void add_detailed_events(unsigned int level);
void print_lacking_events(FILE *out);

#endif

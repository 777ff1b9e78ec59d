// SPDX-License-Identifier: GPL-2.0
/* Counts, one for each event: adding them up, and showing them as a table, CSV or JSON */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "counts.h"

#define THREAD_COLUMNS	24

/* What is shown of one event */
struct line {
	const char *event;
	const char *levels;
	const char *unit;
	char remark[160];
	char incomplete[96];
	bool counted;
	uint64_t value, scaled, active_ns, total_ns;
	double share;
	double per_cycle;	/* negative if there is no such thing */
};

static unsigned int nr_events(void)
{
	return perfmon_nr_events(session.first);
}

struct perfmon_count *counts_alloc(void)
{
	return must(calloc(nr_events(), sizeof(struct perfmon_count)));
}

void counts_add(struct perfmon_count *sums, const struct perfmon_count *counts)
{
	for (unsigned int i = 0; i < nr_events(); i++) {
		sums[i].value += counts[i].value;
		sums[i].scaled += counts[i].scaled;
		sums[i].active_ns += counts[i].active_ns;
		sums[i].total_ns += counts[i].total_ns;
		sums[i].flags |= counts[i].flags;
	}
}

/*
 * Threads are scaled as one, which also covers those too short to give each event
 * a turn. CPUs differ in load and in counters, so their own estimates are added
 * up, unless one of them has none.
 */
void counts_rescale(struct perfmon_count *sums)
{
	for (unsigned int i = 0; i < nr_events(); i++)
		if (!target.cpus.count || sums[i].flags & PERFMON_COUNT_NEVER_RAN)
			sums[i].scaled = count_scaled(&sums[i]);
}

void counts_add_monitor(struct perfmon_count *sums, const struct monitor *monitor)
{
	struct perfmon_count counts[nr_events()];

	if (perfmon_read_counts(monitor->pm, counts, nr_events()) < 0)
		die("%s", perfmon_errmsg());
	counts_add(sums, counts);
}

/* The module notices a stall a moment after it begins, which leaves a sliver of active time. */
bool count_had_counter(const struct perfmon_count *count)
{
	uint64_t sliver = count->flags & PERFMON_COUNT_PARTIAL ? count->total_ns / 100 : 0;

	return count->value || count->active_ns > sliver;
}

unsigned int count_gaps(const struct perfmon_count *count)
{
	if (count->flags & PERFMON_COUNT_PARTIAL)
		return GAP_STALLED;
	return count->total_ns && !count_had_counter(count) ? GAP_NO_TURN : 0;
}

static bool is_event(const struct perfmon_event *event, uint64_t config, const char *const *names)
{
	if (event_type(event) == PERFMON_GENERIC_HARDWARE)
		return event->config == config;
	while (*names && strcasecmp(*names, event->name))
		names++;
	return *names;
}

static bool is_cycles(const struct perfmon_event *event)
{
	static const char *const names[] = {
		"PM_RUN_CYC", "UNHALTED_CORE_CYCLES", "CPU_CLK_UNHALTED", "CYCLES_NOT_IN_HALT", NULL
	};

	return is_event(event, PERF_COUNT_HW_CPU_CYCLES, names);
}

static bool is_instructions(const struct perfmon_event *event)
{
	static const char *const names[] = {
		"PM_RUN_INST_CMPL", "INSTRUCTION_RETIRED", "INSTRUCTIONS_RETIRED",
		"RETIRED_INSTRUCTIONS", NULL
	};

	return is_event(event, PERF_COUNT_HW_INSTRUCTIONS, names);
}

static double instructions_per_cycle(const struct perfmon_count *counts, unsigned int index)
{
	const struct perfmon_event *event = perfmon_event(session.first, index);

	if (!is_instructions(event) || !counts[index].active_ns)
		return -1;
	for (unsigned int i = 0; i < nr_events(); i++) {
		const struct perfmon_event *other = perfmon_event(session.first, i);

		if (is_cycles(other) && other->levels == event->levels && counts[i].value &&
		    event_core_kind(other) == event_core_kind(event) &&
		    !(counts[i].flags & PERFMON_COUNT_CLOCK))
			return (double)counts[index].scaled / counts[i].scaled;
	}
	return -1;
}

static void add_remark(struct line *line, const char *remark)
{
	if (*line->remark)
		strcat(line->remark, "; ");
	strcat(line->remark, remark);
}

/* Scripts read these words, so they stay as they are. */
static void name_gaps(char *text, unsigned int gaps)
{
	static const char *const words[] = {
		"no-counter", "no-turn", "missed-threads", "privileged-exec", "cpu-offline",
		"unlisted-threads",
	};

	for (size_t bit = 0; bit < ARRAY_SIZE(words); bit++)
		if (gaps >> bit & 1)
			sprintf(text + strlen(text), "%s%s", *text ? " " : "", words[bit]);
}

static struct line describe(const struct perfmon_count *counts, unsigned int index, unsigned int gaps)
{
	const struct perfmon_event *event = perfmon_event(session.first, index);
	const struct perfmon_count *count = &counts[index];
	bool clock = count->flags & PERFMON_COUNT_CLOCK;
	struct line line = {
		.event = event->name,
		.levels = levels_name(clock || event->flags & PERFMON_EVENT_ANY_LEVEL ?
				      PERFMON_LEVEL_USER | PERFMON_LEVEL_KERNEL : event->levels),
		.unit = clock || event->flags & PERFMON_EVENT_TIME ? "ns" : "",
		.counted = count_had_counter(count) || !count->total_ns,
		.value = count->value,
		.scaled = count->scaled,
		.active_ns = count->active_ns,
		.total_ns = count->total_ns,
		.share = count->total_ns ? (double)count->active_ns / count->total_ns : 1,
		.per_cycle = instructions_per_cycle(counts, index),
	};

	gaps |= count_gaps(count);
	session.gaps |= gaps;
	name_gaps(line.incomplete, gaps);
	if (clock)
		add_remark(&line, "no PMU: the clock stands in for cycles");
	if (count->flags & PERFMON_COUNT_PARTIAL)
		add_remark(&line, event_core_kind(event) ? "it counts on one kind of core only" :
			   "too low: for some time it had no counter");
	if (!count->total_ns && !count->value)
		add_remark(&line, "did not run");
	else if (!line.counted && !(count->flags & PERFMON_COUNT_PARTIAL))
		add_remark(&line, "its turn never came");
	return line;
}

static void print_owner(FILE *out, const struct counts_owner *owner)
{
	char label[THREAD_NAME_SIZE + 16] = "total";

	if (owner->cpu >= 0)
		sprintf(label, "CPU %d", owner->cpu);
	else if (owner->tid >= 0)
		sprintf(label, "%d %s", owner->tid, owner->name);
	else if (owner->pid >= 0)
		sprintf(label, "%d %s", owner->pid, owner->name);
	print_padded(out, label, target.cpus.count ? 8 : THREAD_COLUMNS);
}

static int event_columns(void)
{
	size_t columns = strlen("event");

	for (unsigned int i = 0; i < nr_events(); i++)
		columns = MAX(columns, strlen(perfmon_event(session.first, i)->name));
	return columns;
}

static void print_table_heading(const struct counts_output *output)
{
	FILE *out = output->file;

	session_print_heading(out);
	fprintf(out, "\n%s", output->timed ? "   seconds  " : "");
	if (output->itemised)
		fprintf(out, "%-*s", target.cpus.count ? 8 : THREAD_COLUMNS, output->items);
	fprintf(out, "%18s   ", "count");
	if (session.status.nr_sets > 1)
		fprintf(out, "%18s %7s ", "scaled", "share");
	fprintf(out, " %-*s  levels\n", event_columns(), "event");
}

static void print_table_line(const struct counts_output *output, double seconds,
			     const struct counts_owner *owner, const struct line *line)
{
	/* The heading has gone out without those columns if the first context had one set. */
	bool late_scaling = session.status.nr_sets == 1 && line->counted && line->share < 1;
	bool more = *line->remark || line->per_cycle >= 0 || late_scaling;
	FILE *out = output->file;

	if (output->timed)
		fprintf(out, "%10.3f  ", seconds);
	if (output->itemised)
		print_owner(out, owner);
	fprintf(out, "%18s %-2s", line->counted ? grouped(line->value) : "not counted", line->unit);
	if (session.status.nr_sets > 1)
		fprintf(out, "%18s %6.1f%% ", line->counted ? grouped(line->scaled) : "-",
			100 * line->share);
	fprintf(out, " %-*s  %-*s", event_columns(), line->event, more ? 11 : 0, line->levels);
	if (line->per_cycle >= 0)
		fprintf(out, "  %.2f per cycle", line->per_cycle);
	if (late_scaling)
		fprintf(out, "  scaled from %.1f%% of the time: %s", 100 * line->share,
			grouped(line->scaled));
	if (*line->remark)
		fprintf(out, "  (%s)", line->remark);
	fputc('\n', out);
}

/* One line of CSV or JSON, or the heading of CSV. New fields go at the end. */
struct fields {
	FILE *out;
	enum { FIELD_NAMES, CSV_VALUES, JSON_MEMBERS } kind;
	bool begun;
};

/* Returns whether the caller is to print the value. */
static bool begin_field(struct fields *fields, const char *name, bool present)
{
	if (fields->kind == JSON_MEMBERS)
		fprintf(fields->out, "%s\"%s\": %s", fields->begun ? ", " : "{", name,
			present ? "" : "null");
	else
		fprintf(fields->out, "%s%s", fields->begun ? "," : "",
			fields->kind == FIELD_NAMES ? name : "");
	fields->begun = true;
	return present && fields->kind != FIELD_NAMES;
}

static void text_field(struct fields *fields, const char *name, bool present, const char *text)
{
	if (begin_field(fields, name, present))
		(fields->kind == JSON_MEMBERS ? print_for_json : print_for_csv)(fields->out, text);
}

static void number_field(struct fields *fields, const char *name, bool present, uint64_t number)
{
	if (begin_field(fields, name, present))
		fprintf(fields->out, "%" PRIu64, number);
}

static void real_field(struct fields *fields, const char *name, double real)
{
	if (begin_field(fields, name, real >= 0))
		fprintf(fields->out, "%.6f", real);
}

static void print_fields(struct fields fields, double seconds, const struct counts_owner *owner,
			 const struct line *line)
{
	real_field(&fields, "seconds", seconds);
	number_field(&fields, "cpu", owner->cpu >= 0, owner->cpu);
	number_field(&fields, "pid", owner->pid >= 0, owner->pid);
	number_field(&fields, "tid", owner->tid >= 0, owner->tid);
	text_field(&fields, "event", true, line->event);
	text_field(&fields, "levels", true, line->levels);
	number_field(&fields, "count", line->counted, line->value);
	number_field(&fields, "scaled", line->counted, line->scaled);
	text_field(&fields, "unit", *line->unit, line->unit);
	real_field(&fields, "share", line->share);
	number_field(&fields, "active_ns", true, line->active_ns);
	number_field(&fields, "total_ns", true, line->total_ns);
	real_field(&fields, "per_cycle", line->per_cycle);
	text_field(&fields, "engine", true, engine_name(session.status.engine));
	text_field(&fields, "remark", *line->remark, line->remark);
	text_field(&fields, "thread", owner->pid >= 0, owner->name);
	text_field(&fields, "incomplete", *line->incomplete, line->incomplete);
	fputs(fields.kind == JSON_MEMBERS ? "}\n" : "\n", fields.out);
}

void counts_print(struct counts_output *output, uint64_t elapsed_ns,
		  const struct counts_owner *owner, const struct perfmon_count *counts)
{
	double seconds = (double)elapsed_ns / NS_PER_SECOND;

	for (unsigned int i = 0; i < nr_events(); i++) {
		struct fields fields = { .out = output->file, .kind = FIELD_NAMES };
		struct line line = describe(counts, i, owner->gaps);

		if (!output->begun && output->format == FORMAT_TABLE)
			print_table_heading(output);
		else if (!output->begun && output->format == FORMAT_CSV)
			print_fields(fields, seconds, owner, &line);
		output->begun = true;

		fields.kind = output->format == FORMAT_CSV ? CSV_VALUES : JSON_MEMBERS;
		if (output->format == FORMAT_TABLE)
			print_table_line(output, seconds, owner, &line);
		else
			print_fields(fields, seconds, owner, &line);
	}
}

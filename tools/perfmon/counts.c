// SPDX-License-Identifier: GPL-2.0
/* Counts, one for each event: adding them up, and showing them as a table, CSV or JSON */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "counts.h"
#include "fields.h"

#define CPU_COLUMNS	9
#define THREAD_COLUMNS	24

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

static void add_remark(struct count_line *line, const char *remark)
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

static struct count_line describe(const struct counts_output *output, const struct perfmon_count *counts,
				  unsigned int index, unsigned int gaps)
{
	const struct perfmon_event *event = perfmon_event(session.first, index);
	const struct perfmon_count *count = &counts[index];
	bool clock = count->flags & PERFMON_COUNT_CLOCK;
	struct count_line line = {
		.event = event,
		.levels = levels_name(clock || event->flags & PERFMON_EVENT_ANY_LEVEL ?
				      PERFMON_LEVEL_USER | PERFMON_LEVEL_KERNEL : event->levels),
		.unit = clock || event->flags & PERFMON_EVENT_TIME ? "ns" : "",
		.counted = count_had_counter(count) || !count->total_ns,
		.value = count->value,
		.scaled = count->scaled,
		.active_ns = count->active_ns,
		.total_ns = count->total_ns,
		.share = count->total_ns ? (double)count->active_ns / count->total_ns : 1,
		.spread = output->runs ? series_spread(&output->runs[index]) : -1,
		.runs = output->runs ? output->runs[index].count : 1,
		.metric = metric_of(counts, index, output->counted_ns),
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
	print_fitted(out, label, target.cpus.count ? CPU_COLUMNS : THREAD_COLUMNS);
}

static int event_columns(void)
{
	size_t columns = strlen("event");

	for (unsigned int i = 0; i < nr_events(); i++)
		columns = MAX(columns, strlen(perfmon_event(session.first, i)->name));
	return MIN(columns, MAX_EVENT_COLUMNS);
}

static void print_table_heading(const struct counts_output *output)
{
	FILE *out = output->file;

	session_print_heading(out);
	fprintf(out, "\n%s", output->timed ? "   seconds  " : "");
	if (output->itemised)
		fprintf(out, "%-*s", target.cpus.count ? CPU_COLUMNS : THREAD_COLUMNS, output->items);
	fprintf(out, "%18s   ", output->runs ? "mean" : "count");
	if (output->runs)
		fprintf(out, "%8s ", "spread");
	if (session.status.nr_sets > 1)
		fprintf(out, "%18s %7s ", "scaled", "share");
	fprintf(out, " %-*s  levels\n", event_columns(), "event");
}

static void print_table_line(const struct counts_output *output, double seconds,
			     const struct counts_owner *owner, const struct count_line *line)
{
	/* The heading has gone out without those columns if the first context had one set. */
	bool late_scaling = session.status.nr_sets == 1 && line->counted && line->share < 1;
	bool more = *line->remark || line->metric.value >= 0 || late_scaling;
	FILE *out = output->file;

	if (output->timed)
		fprintf(out, "%10.3f  ", seconds);
	if (output->itemised)
		print_owner(out, owner);
	fprintf(out, "%18s %-2s", line->counted ? grouped(line->value) : "not counted", line->unit);
	if (line->spread >= 0)
		fprintf(out, "%7.2f%% ", 100 * line->spread);
	else if (output->runs)
		fprintf(out, "%8s ", "-");
	if (session.status.nr_sets > 1)
		fprintf(out, "%18s %6.1f%% ", line->counted ? grouped(line->scaled) : "-",
			100 * line->share);
	fputc(' ', out);
	print_fitted(out, line->event->name, event_columns());
	fprintf(out, "  %-*s", more ? 11 : 0, line->levels);
	if (line->metric.value >= 0)
		fprintf(out, "  %.2f%s%s", line->metric.value, *line->metric.unit == '%' ? "" : " ",
			line->metric.unit);
	if (late_scaling)
		fprintf(out, "  scaled from %.1f%% of the time: %s", 100 * line->share,
			grouped(line->scaled));
	if (*line->remark)
		fprintf(out, "  (%s)", line->remark);
	fputc('\n', out);
}

static void print_fields(struct fields fields, double seconds, const struct counts_owner *owner,
			 const struct count_line *line)
{
	real_field(&fields, "seconds", seconds);
	number_field(&fields, "cpu", owner->cpu >= 0, owner->cpu);
	number_field(&fields, "pid", owner->pid >= 0, owner->pid);
	number_field(&fields, "tid", owner->tid >= 0, owner->tid);
	text_field(&fields, "event", true, line->event->name);
	text_field(&fields, "levels", true, line->levels);
	number_field(&fields, "count", line->counted, line->value);
	number_field(&fields, "scaled", line->counted, line->scaled);
	text_field(&fields, "unit", *line->unit, line->unit);
	real_field(&fields, "share", line->share);
	number_field(&fields, "active_ns", true, line->active_ns);
	number_field(&fields, "total_ns", true, line->total_ns);
	real_field(&fields, "per_cycle", strcmp(line->metric.unit, PER_CYCLE) ? -1 : line->metric.value);
	text_field(&fields, "engine", true, engine_name(session.status.engine));
	text_field(&fields, "remark", *line->remark, line->remark);
	text_field(&fields, "thread", owner->pid >= 0, owner->name);
	text_field(&fields, "incomplete", *line->incomplete, line->incomplete);
	real_field(&fields, "metric", line->metric.value);
	text_field(&fields, "metric_unit", *line->metric.unit, line->metric.unit);
	number_field(&fields, "runs", true, line->runs);
	real_field(&fields, "spread", line->spread);
	number_field(&fields, "user_ns", session.has_times, session.user_ns);
	number_field(&fields, "system_ns", session.has_times, session.system_ns);
	end_fields(&fields);
}

void counts_print(struct counts_output *output, uint64_t elapsed_ns,
		  const struct counts_owner *owner, const struct perfmon_count *counts)
{
	double seconds = (double)elapsed_ns / NS_PER_SECOND;

	for (unsigned int i = 0; i < nr_events(); i++) {
		struct fields fields = { .out = output->file, .kind = FIELD_NAMES };
		struct count_line line = describe(output, counts, i, owner->gaps);

		if (!output->begun && output->format == FORMAT_TABLE)
			print_table_heading(output);
		else if (!output->begun && output->format == FORMAT_CSV)
			print_fields(fields, seconds, owner, &line);
		output->begun = true;

		fields.kind = output->format == FORMAT_CSV ? CSV_VALUES : JSON_MEMBERS;
		if (output->format == FORMAT_TABLE)
			print_table_line(output, seconds, owner, &line);
		else if (output->format == FORMAT_CSV || output->format == FORMAT_JSON)
			print_fields(fields, seconds, owner, &line);
		else
			print_like_perf(output, seconds, owner, &line);
	}
}

// SPDX-License-Identifier: GPL-2.0
/* Counts with the fields of perf stat -x and -j, for scripts that were written for those */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "counts.h"

struct perf_line {
	const struct counts_output *output;
	bool begun;
};

/* Frees @text. */
static void print_field(struct perf_line *line, const char *name, bool is_text, char *text)
{
	const struct counts_output *output = line->output;

	if (output->format == FORMAT_PERF_JSON) {
		fprintf(output->file, "%s\"%s\" : ", line->begun ? ", " : "{", name);
		if (is_text)
			print_for_json(output->file, text);
		else
			fputs(*text ? text : "0", output->file);
	} else {
		fputs(line->begun ? output->separator : "", output->file);
		/* Only these two are users' text. perf quotes nothing, so scripts expect no quotes. */
		if (!strcmp(name, "event") || !strcmp(name, "thread"))
			print_for_csv(output->file, text, output->separator);
		else
			fputs(text, output->file);
	}
	line->begun = true;
	free(text);
}

#define print_text(line, name, ...)	print_field(line, name, true, format_text(__VA_ARGS__))
#define print_number(line, name, ...)	print_field(line, name, false, format_text(__VA_ARGS__))

/* perf shows a level only if it was typed. */
static const char *typed_levels(const struct perfmon_event *event)
{
	const char *suffix = levels_suffix(event->levels);
	char *typed = format_text("%s%s", event->name, suffix);
	bool was_typed = strcasestr(target.events, typed) || event->levels == PERFMON_LEVEL_KERNEL;

	free(typed);
	return was_typed ? suffix : "";
}

static void print_value(struct perf_line *line, const struct count_line *count)
{
	bool is_json = line->output->format == FORMAT_PERF_JSON;

	if (!count->counted)
		print_text(line, "counter-value", "<not counted>");
	else if (*count->unit)
		print_text(line, "counter-value", "%.*f", is_json ? 6 : 2, (double)count->scaled / NS_PER_MS);
	else
		print_text(line, "counter-value", "%" PRIu64 "%s", count->scaled, is_json ? ".000000" : "");
	print_text(line, "unit", "%s", *count->unit ? "msec" : "");
}

void print_like_perf(const struct counts_output *output, double seconds, const struct counts_owner *owner,
		     const struct count_line *count)
{
	bool is_json = output->format == FORMAT_PERF_JSON;
	struct perf_line line = { .output = output };

	if (output->timed)
		print_number(&line, "interval", "%.9f", seconds);
	if (owner->cpu >= 0)
		print_text(&line, "cpu", "%s%d", is_json ? "" : "CPU", owner->cpu);
	else if (owner->pid >= 0)
		print_text(&line, "thread", "%s-%d", owner->name, owner->tid >= 0 ? owner->tid : owner->pid);
	print_value(&line, count);
	print_text(&line, "event", "%s%s", count->event->name, typed_levels(count->event));
	/* perf gives the spread of the mean, not that of one run. */
	if (count->spread >= 0)
		print_number(&line, "variance", "%.2f%s", 100 * count->spread / sqrt(count->runs), is_json ? "" : "%");
	print_number(&line, "event-runtime", "%" PRIu64, count->active_ns);
	print_number(&line, "pcnt-running", "%.2f", 100 * count->share);
	if (count->metric.value >= 0)
		print_number(&line, "metric-value", "%.3f", count->metric.value);
	else
		print_number(&line, "metric-value", "%s", "");
	print_text(&line, "metric-unit", "%s", count->metric.unit);
	fputs(is_json ? "}\n" : "\n", output->file);
}

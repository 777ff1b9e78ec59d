// SPDX-License-Identifier: GPL-2.0
/* perfmon compare */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wordexp.h>

#include "fields.h"
#include "runs.h"

#define DEFAULT_RUNS	10
/* The chance of a false difference anywhere in the table. Each line gets its part of that. */
#define RISK		0.01
/* Counts can be so steady that a longer file name is a sure difference, and still means nothing. */
#define NEGLIGIBLE	0.001

static struct side {
	const char *text;
	wordexp_t words;
	char *by_shell[4];
	char **argv;
	struct runs warm_up, runs;
} sides[2];

static size_t nr_sides;
static uint64_t nr_runs = DEFAULT_RUNS;
static enum counts_format format;
static const char *output_path = "-";

/* One line of the result */
struct difference {
	const char *name, *levels, *unit;
	double means[2];		/* negative if it was not counted in every run */
	struct ratio ratio;		/* likewise if there is none */
	const char *verdict;
	const char *remark;
};

/* A shell would be counted too, and shrink every difference. So there is one only if a command needs it. */
static void prepare_commands(void)
{
	bool needs_shell = false;

	for (struct side *side = sides; side < sides + 2; side++) {
		needs_shell |= wordexp(side->text, &side->words, WRDE_NOCMD) || !side->words.we_wordc ||
			       strchr(side->words.we_wordv[0], '=');
		side->by_shell[0] = "/bin/sh";
		side->by_shell[1] = "-c";
		side->by_shell[2] = (char *)side->text;
	}
	for (struct side *side = sides; side < sides + 2; side++)
		side->argv = needs_shell ? side->by_shell : side->words.we_wordv;
}

/* Returns false if no more runs are wanted. */
static bool run(struct side *side, struct runs *runs)
{
	int status;

	if (session.first)
		session_close();
	target.command = side->argv;
	status = runs_add(runs);
	if (status && !session_was_interrupted()) {
		note("'%s' failed with status %d, so there is nothing to compare", side->text, status);
		exit(status);
	}
	return !session_was_interrupted();
}

/* The first run of each fills the caches. The order turns each time, lest it favour one. */
static size_t run_in_turns(void)
{
	size_t pairs = 0;

	show_progress_bar("runs of each", 0, nr_runs);
	if (!run(&sides[0], &sides[0].warm_up) || !run(&sides[1], &sides[1].warm_up))
		return 0;
	for (; pairs < nr_runs; pairs++) {
		for (size_t turn = 0; turn < 2; turn++) {
			struct side *side = &sides[(pairs + turn) % 2];

			show_progress_bar("runs of each", pairs, nr_runs);
			if (!run(side, &side->runs))
				return pairs;
		}
	}
	return pairs;
}

static void judge(struct difference *it, struct series first, struct series second, size_t pairs)
{
	double confidence = 1 - RISK / (perfmon_nr_events(session.first) + 1);

	it->ratio = (struct ratio){ -1, -1, -1 };
	if (first.count < sides[0].runs.elapsed.count || second.count < sides[1].runs.elapsed.count) {
		it->means[0] = it->means[1] = -1;
		it->verdict = "not counted";
		return;
	}
	first.count = second.count = pairs;
	it->means[0] = series_mean(&first);
	it->means[1] = series_mean(&second);
	it->verdict = "no clear difference";
	if (it->means[0]) {
		it->ratio = series_ratio(&first, &second, confidence);
		if (it->ratio.low > 1 + NEGLIGIBLE || it->ratio.high < 1 - NEGLIGIBLE)
			it->verdict = it->ratio.value > 1 ? "more" : "less";
	} else if (it->means[1] > series_margin(&second, confidence)) {
		/* There is no ratio to 0, but the second mean is clearly above that. */
		it->verdict = "more";
	}
}

static struct difference difference_of(unsigned int line, size_t pairs)
{
	const struct perfmon_event *event = line ? perfmon_event(session.first, line - 1) : NULL;
	const struct runs *a = &sides[0].runs, *b = &sides[1].runs;
	struct difference it = { .name = "elapsed", .levels = "", .unit = "ns", .remark = "" };
	uint32_t flags;

	if (!event) {
		judge(&it, a->elapsed, b->elapsed, pairs);
		return it;
	}
	flags = a->sums[line - 1].flags | b->sums[line - 1].flags;
	it.name = event->name;
	it.levels = levels_name(flags & PERFMON_COUNT_CLOCK || event->flags & PERFMON_EVENT_ANY_LEVEL ?
				PERFMON_LEVEL_USER | PERFMON_LEVEL_KERNEL : event->levels);
	it.unit = flags & PERFMON_COUNT_CLOCK || event->flags & PERFMON_EVENT_TIME ? "ns" : "";
	if (flags & PERFMON_COUNT_CLOCK)
		it.remark = "no PMU: the clock stands in for cycles";
	else if (flags & (PERFMON_COUNT_PARTIAL | PERFMON_COUNT_SHARED))
		it.remark = "scaled: it had a counter for only part of the time";
	judge(&it, a->events[line - 1], b->events[line - 1], pairs);
	return it;
}

static void print_table_line(FILE *out, const struct difference *it, int columns)
{
	print_fitted(out, it->name, columns);
	for (int side = 0; side < 2; side++)
		fprintf(out, " %15s %-2s", it->means[side] < 0 ? "-" : grouped(it->means[side] + 0.5), it->unit);
	if (it->ratio.value < 0)
		fprintf(out, " %7s  %-16s  ", "-", "");
	else
		fprintf(out, " %7.3f  %6.3f to %-6.3f  ", it->ratio.value, it->ratio.low, it->ratio.high);
	if (it->ratio.value >= 0 && (!strcmp(it->verdict, "more") || !strcmp(it->verdict, "less")))
		fprintf(out, "%.1f%% ", 100 * fabs(it->ratio.value - 1));
	fputs(it->verdict, out);
	if (*it->remark)
		fprintf(out, "  (%s)", it->remark);
	fputc('\n', out);
}

static void print_table(FILE *out, size_t pairs)
{
	int columns = strlen("elapsed");

	for (unsigned int i = 0; i < perfmon_nr_events(session.first); i++)
		columns = MAX(columns, MIN((int)strlen(perfmon_event(session.first, i)->name), MAX_EVENT_COLUMNS));
	for (int side = 0; side < 2; side++) {
		fprintf(out, "%c: ", 'A' + side);
		print_for_terminal(out, sides[side].text);
		fputc('\n', out);
	}
	fprintf(out, "%s runs of each, in turns%s; %s engine, model %s\n\n", grouped(pairs),
		sides[0].argv == sides[0].by_shell ? ", each with its shell" : "", engine_name(session.status.engine),
		session.status.model);
	fprintf(out, "%-*s %15s    %15s    %7s  %-16s  B has\n", columns, "", "mean of A", "mean of B", "B / A",
		" interval");
	for (unsigned int line = 0; line <= perfmon_nr_events(session.first); line++) {
		struct difference it = difference_of(line, pairs);

		print_table_line(out, &it, columns);
	}
	fprintf(out, "\nAll the intervals together hold with %.0f%% confidence. More runs (-r) narrow them.\n",
		100 * (1 - RISK));
	print_lacking_events(out);
}

static void print_fields(struct fields fields, const struct difference *it, size_t pairs)
{
	text_field(&fields, "event", true, it->name);
	text_field(&fields, "levels", *it->levels, it->levels);
	text_field(&fields, "unit", *it->unit, it->unit);
	number_field(&fields, "runs", true, pairs);
	real_field(&fields, "mean_a", it->means[0]);
	real_field(&fields, "mean_b", it->means[1]);
	real_field(&fields, "ratio", it->ratio.value);
	real_field(&fields, "low", it->ratio.low);
	real_field(&fields, "high", it->ratio.high);
	text_field(&fields, "verdict", true, it->verdict);
	text_field(&fields, "remark", *it->remark, it->remark);
	end_fields(&fields);
}

static void print_for_programs(FILE *out, size_t pairs)
{
	for (unsigned int line = 0; line <= perfmon_nr_events(session.first); line++) {
		struct difference it = difference_of(line, pairs);

		if (!line && format == FORMAT_CSV)
			print_fields((struct fields){ .out = out, .kind = FIELD_NAMES }, &it, pairs);
		print_fields((struct fields){ .out = out, .kind = format == FORMAT_CSV ? CSV_VALUES : JSON_MEMBERS },
			     &it, pairs);
	}
}

enum { OPTION_ENGINE = FIRST_OWN_OPTION, OPTION_CSV, OPTION_JSON };

static const struct argp_option options[] = {
	{ "event", 'e', "EVENT,...", 0, "Events, by name; the default is that of stat", 0 },
	{ "repeat", 'r', "N", 0, "Run each command N times; the default is 10", 0 },
	{ "engine", OPTION_ENGINE, "direct|perf", 0, "Insist on an engine", 0 },
	{ "csv", OPTION_CSV, NULL, 0, "Print CSV, with a heading", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Print one JSON object a line", 0 },
	{ "output", 'o', "FILE", 0, "Print to FILE instead of standard output", 0 },
	{ "help", 'h', NULL, OPTION_HIDDEN, NULL, 0 },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case 'e':
		target_add_events(arg);
		break;
	case 'r':
		nr_runs = parse_quantity("-r", arg, 0, 2, MAX_RUNS);
		break;
	case OPTION_ENGINE:
		target_choose_engine(arg);
		break;
	case OPTION_CSV:
	case OPTION_JSON:
		if (format)
			argp_error(state, "choose either --csv or --json");
		format = key == OPTION_CSV ? FORMAT_CSV : FORMAT_JSON;
		break;
	case 'o':
		output_path = arg;
		break;
	case 'h':
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
		break;
	case ARGP_KEY_ARG:
		if (nr_sides < 2)
			sides[nr_sides].text = trim(arg);
		nr_sides++;
		break;
	case ARGP_KEY_END:
		if (nr_sides != 2 || !*sides[0].text || !*sides[1].text)
			argp_error(state, "give two commands, each in quotes: -- './old input' './new input'");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

int compare_main(int argc, char **argv)
{
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "[--] 'COMMAND A' 'COMMAND B'",
		.doc = "Run two commands in turns, and show in which events they clearly differ.\vThe commands get no input, and their standard output is dropped.",
	};
	size_t pairs;
	FILE *out;

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	prepare_commands();
	if (!target.events)
		add_default_events();
	target.quiet_command = true;
	out = open_report(output_path);
	signals_mind_output(out);

	pairs = run_in_turns();
	if (pairs < 2) {
		note("interrupted before two runs of each, so there is nothing to compare");
		return session_end(EXIT_TROUBLE);
	}
	begin_report(out);
	(format == FORMAT_TABLE ? print_table : print_for_programs)(out, pairs);
	close_report(out, output_path);
	return session_end(0);
}

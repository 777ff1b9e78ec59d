// SPDX-License-Identifier: GPL-2.0
/* perfmon stat */
#include <stdlib.h>
#include <string.h>

#include "counts.h"

#define MAX_INTERVAL_MS		(24 * 3600 * 1000)

/* A CPU or a thread; or, without --per-thread, all the threads */
struct row {
	struct counts_owner owner;
	struct monitor *monitor;	/* NULL once it has ended, and for the total */
	struct perfmon_count *ended;	/* the counts of its monitors that have ended */
	struct perfmon_count *shown;	/* all up to the latest interval */

	TAILQ_ENTRY(row) link;
};

static TAILQ_HEAD(, row) rows = TAILQ_HEAD_INITIALIZER(rows);
static const struct counts_owner everybody = { .cpu = -1, .pid = -1, .tid = -1 };
static struct counts_output output;
static const char *output_path;
static bool per_thread, per_cpu;
static uint64_t interval_ns;

/* CPUs are kept apart even if only their total is shown, to scale each by itself. */
static bool one_row_per_monitor(void)
{
	return per_thread || target.cpus.count;
}

static void opened(struct monitor *monitor)
{
	struct row *row = one_row_per_monitor() ? NULL : TAILQ_FIRST(&rows);

	if (!row) {
		row = must(calloc(1, sizeof(*row)));
		row->owner = everybody;
		row->monitor = one_row_per_monitor() ? monitor : NULL;
		row->ended = counts_alloc();
		row->shown = counts_alloc();
		TAILQ_INSERT_TAIL(&rows, row, link);
	}
	monitor->data = row;
}

static void name_row(struct row *row)
{
	const struct monitor *monitor = row->monitor;

	row->owner.cpu = monitor->cpu;
	if (monitor->cpu >= 0)
		return;
	row->owner.pid = monitor->pid;
	row->owner.tid = monitor->tid;
	strcpy(row->owner.name, monitor->name);
}

static void ended(struct monitor *monitor)
{
	struct row *row = monitor->data;

	counts_add_monitor(row->ended, monitor);
	if (row->monitor)
		name_row(row);
	row->monitor = NULL;
}

static void subtract(struct perfmon_count *count, const struct perfmon_count *earlier)
{
	count->value -= earlier->value;
	count->active_ns -= earlier->active_ns;
	count->total_ns -= earlier->total_ns;
	count->scaled = count_scaled(count);

	/* The flags are for the whole run. The times tell what holds for this part of it. */
	if (earlier->active_ns < earlier->total_ns && count->active_ns == count->total_ns)
		count->flags &= ~PERFMON_COUNT_PARTIAL;
	if (count->total_ns && !count->active_ns && !(count->flags & PERFMON_COUNT_PARTIAL))
		count->flags |= PERFMON_COUNT_NEVER_RAN;
}

/* What the row has counted since it was last shown */
static struct perfmon_count *take_news(struct row *row)
{
	struct perfmon_count *news = counts_alloc();
	struct monitor *monitor;

	counts_add(news, row->ended);
	if (row->monitor) {
		if (per_thread)
			read_thread_name(row->monitor->tid, row->monitor->name);
		name_row(row);
		counts_add_monitor(news, row->monitor);
	} else if (!one_row_per_monitor()) {
		for_each_monitor(monitor)
			if (monitor->pm)
				counts_add_monitor(news, monitor);
	}

	for (unsigned int i = 0; i < perfmon_nr_events(session.first); i++) {
		struct perfmon_count all = news[i];

		subtract(&news[i], &row->shown[i]);
		row->shown[i] = all;
	}
	return news;
}

static void print_rows(uint64_t now)
{
	struct perfmon_count *total = counts_alloc();
	struct row *row, *next;

	if (!output.begun)
		begin_report(output.file);
	for (row = TAILQ_FIRST(&rows); row; row = next) {
		struct perfmon_count *news = take_news(row);

		if (output.itemised)
			counts_print(&output, now - session.started, &row->owner, news);
		counts_add(total, news);
		free(news);
		next = TAILQ_NEXT(row, link);
		if (one_row_per_monitor() && !row->monitor) {
			TAILQ_REMOVE(&rows, row, link);
			free(row->ended);
			free(row->shown);
			free(row);
		}
	}
	counts_rescale(total);
	/* After items, only a person gets a total: a program would add it to its own sum. */
	if (!output.itemised) {
		counts_print(&output, now - session.started, &everybody, total);
	} else if (!output.timed && output.format == FORMAT_TABLE) {
		fputc('\n', output.file);
		counts_print(&output, now - session.started, &everybody, total);
	}
	free(total);
	fflush(output.file);
}

static void tick(void)
{
	uint64_t now = now_ns();

	if (session.next_tick)
		print_rows(now);
	session.next_tick = now + interval_ns - (now - session.started) % interval_ns;
}

/* Any other refusal is no reason to drop the event: the real run meets it, and reports it. */
static bool machine_lacks(const char *event)
{
	struct perfmon_options options = PERFMON_OPTIONS(.engine = PERFMON_ENGINE_PERF);
	struct perfmon *pm = perfmon_open(event, &options);
	uint32_t reason = pm ? PERFMON_E_NONE : perfmon_last_error()->reason;

	perfmon_close(pm);
	return reason == PERFMON_E_NO_EVENT || reason == PERFMON_E_BAD_EVENT ||
	       reason == PERFMON_E_PMU_BUSY;
}

/* Returns the usual events that had to be left out, as a list. */
static const char *choose_default_events(void)
{
	static const char *const hardware[] = {
		"cycles", "instructions", "branches", "branch-misses"
	};
	struct perfmon_options direct = PERFMON_OPTIONS(.engine = PERFMON_ENGINE_DIRECT);
	static char lacking[64];
	struct perfmon *pm = NULL;

	/* A software event would cost the use of the direct engine. */
	if (!target.options.engine)
		pm = perfmon_open("cycles,instructions", &direct);
	perfmon_close(pm);
	if (pm || target.options.engine == PERFMON_ENGINE_DIRECT) {
		target_add_events("cycles,instructions");
		return "";
	}

	target_add_events("task-clock,context-switches,cpu-migrations,page-faults");
	for (size_t i = 0; i < ARRAY_SIZE(hardware); i++) {
		if (machine_lacks(hardware[i]))
			sprintf(lacking + strlen(lacking), "%s%s", *lacking ? ", " : "", hardware[i]);
		else
			target_add_events(hardware[i]);
	}
	return lacking;
}

enum { OPTION_PER_THREAD = FIRST_OWN_OPTION, OPTION_PER_CPU, OPTION_CSV, OPTION_JSON };

static const struct argp_option options[] = {
	{ "per-thread", OPTION_PER_THREAD, NULL, 0, "Show each thread", 0 },
	{ "per-cpu", OPTION_PER_CPU, NULL, 0, "Show each CPU, with -a or -C", 0 },
	{ "interval", 'I', "MS", 0, "Show what was counted in every MS milliseconds", 0 },
	{ "csv", OPTION_CSV, NULL, 0, "Print CSV, with a heading", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Print one JSON object a line", 0 },
	{ "output", 'o', "FILE", 0, "Print to FILE, or - for standard output, instead of standard error", 0 },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	enum counts_format format = key == OPTION_CSV ? FORMAT_CSV : FORMAT_JSON;

	switch (key) {
	case OPTION_PER_THREAD:
		per_thread = true;
		break;
	case OPTION_PER_CPU:
		per_cpu = true;
		break;
	case 'I':
		interval_ns = parse_quantity("-I", arg, 0, 1, MAX_INTERVAL_MS) * NS_PER_MS;
		break;
	case OPTION_CSV:
	case OPTION_JSON:
		if (output.format != FORMAT_TABLE && output.format != format)
			argp_error(state, "choose either --csv or --json");
		output.format = format;
		break;
	case 'o':
		output_path = arg;
		break;
	case ARGP_KEY_SUCCESS:
		if (per_cpu && !target.cpus.count)
			argp_error(state, "--per-cpu needs CPUs to watch: add -a or -C LIST");
		if (per_thread && target.cpus.count)
			argp_error(state, "--per-thread needs a command or -p, not CPUs");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

int stat_main(int argc, char **argv)
{
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.children = target_argp,
		.doc = "Count events in a command, in running processes or on CPUs.\vWith -p, -a or -C, COMMAND only sets the duration; without one, press Ctrl-C.",
	};
	static struct session_ops ops = { .opened = opened, .ended = ended };
	const char *lacking = "";
	int status;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, NULL);
	if (!target.events)
		lacking = choose_default_events();
	output.itemised = per_thread || per_cpu;
	output.timed = interval_ns;
	output.file = open_report(output_path);
	if (interval_ns)
		ops.tick = tick;

	status = session_run(&ops);
	print_rows(session.finished);
	if (*lacking && output.format == FORMAT_TABLE)
		fprintf(output.file, "\nNot available here: %s. 'perfmon doctor' says why.\n", lacking);
	close_report(output.file, output_path);
	return status;
}

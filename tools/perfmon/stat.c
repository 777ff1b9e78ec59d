// SPDX-License-Identifier: GPL-2.0
/* perfmon stat */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "runs.h"

#define MAX_INTERVAL_MS		(24 * 3600 * 1000)

/* A monitor, or one of its threads or processes */
struct row {
	const struct monitor *monitor;
	uint64_t id;			/* of the member, or 0 */
	struct counts_owner owner;
	struct perfmon_count *counts;	/* as last read */
	struct perfmon_count *shown;	/* all up to the latest interval */
	bool gone;			/* it is shown once more */

	TAILQ_ENTRY(row) link;
};

static TAILQ_HEAD(, row) members = TAILQ_HEAD_INITIALIZER(members);
static void *members_by_id;
static struct row *wholes;		/* one for each monitor */

static const struct counts_owner everybody = { .cpu = -1, .pid = -1, .tid = -1 };
static struct counts_output output;
static const char *output_path;
static bool per_thread, per_process, per_cpu;
static bool appends;
static unsigned int detail;
static uint64_t interval_ns, repeats;

static struct row new_row(const struct monitor *monitor, uint64_t id)
{
	return (struct row){
		.monitor = monitor,
		.id = id,
		.owner = everybody,
		.counts = counts_alloc(),
		.shown = counts_alloc(),
	};
}

static void opened(void)
{
	wholes = must(calloc(session.nr_monitors, sizeof(*wholes)));
	for (size_t i = 0; i < session.nr_monitors; i++)
		wholes[i] = new_row(&session.monitors[i], 0);
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return compare(a->monitor, b->monitor) ?: compare(a->id, b->id);
}

static void take_member(const struct perfmon_member *member, void *monitor)
{
	struct row key = { .monitor = monitor, .id = member->id }, **found, *row;

	if (!!(member->flags & PERFMON_MEMBER_PROCESS) != per_process)
		return;
	found = must(tsearch(&key, &members_by_id, compare_rows));
	if (*found == &key) {
		*found = must(malloc(sizeof(key)));
		**found = new_row(monitor, member->id);
		TAILQ_INSERT_TAIL(&members, *found, link);
	}
	row = *found;
	row->owner.pid = member->pid;
	row->owner.tid = per_process ? -1 : (pid_t)member->tid;
	strcpy(row->owner.name, member->name);
	row->gone = member->flags & PERFMON_MEMBER_GONE;
	memcpy(row->counts, member->counts, perfmon_nr_events(session.first) * sizeof(*row->counts));
}

static bool has_members(const struct monitor *monitor)
{
	return target.by_member && monitor->kind == MONITOR_PROCESS;
}

/* The module keeps only so many threads that have ended. */
static void read_members(struct monitor *monitor)
{
	if (has_members(monitor) && perfmon_read_members(monitor->pm, take_member, monitor))
		die("%s", perfmon_errmsg());
}

static void read_whole(struct monitor *monitor, struct row *row)
{
	memset(row->counts, 0, perfmon_nr_events(session.first) * sizeof(*row->counts));
	counts_add_monitor(row->counts, monitor);
	row->owner.gaps = monitor_gaps(monitor);
	if (monitor->kind == MONITOR_CPU) {
		row->owner.cpu = monitor->id;
	} else if (monitor->kind == MONITOR_THREAD) {
		monitor_read_name(monitor);
		row->owner.pid = monitor->pid;
		row->owner.tid = monitor->id;
		strcpy(row->owner.name, monitor->name);
	}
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

/* Print, if @wanted, what the row has counted since it was last shown, and add that to @total. */
static void show_news(struct row *row, uint64_t now, bool wanted, struct perfmon_count *total)
{
	struct perfmon_count *news = counts_alloc();

	for (unsigned int i = 0; i < perfmon_nr_events(session.first); i++) {
		news[i] = row->counts[i];
		subtract(&news[i], &row->shown[i]);
		row->shown[i] = row->counts[i];
	}
	if (wanted)
		counts_print(&output, now - session.started, &row->owner, news);
	if (total)
		counts_add(total, news);
	free(news);
}

static void print_members(uint64_t now)
{
	struct row *row, *next;

	for (row = TAILQ_FIRST(&members); row; row = next) {
		next = TAILQ_NEXT(row, link);
		row->owner.gaps = wholes[row->monitor - session.monitors].owner.gaps;
		show_news(row, now, true, NULL);
		if (!row->gone)
			continue;
		tdelete(row, &members_by_id, compare_rows);
		TAILQ_REMOVE(&members, row, link);
		free(row->counts);
		free(row->shown);
		free(row);
	}
}

/* All are read before any is printed, which may have to wait. */
static void print_rows(uint64_t now)
{
	struct perfmon_count *total = counts_alloc();
	struct counts_owner all = everybody;
	uint64_t counted_ns = region_counted_ns();
	static uint64_t shown_ns;

	for (size_t i = 0; i < session.nr_monitors; i++) {
		read_whole(&session.monitors[i], &wholes[i]);
		read_members(&session.monitors[i]);
	}
	output.counted_ns = counted_ns - shown_ns;
	shown_ns = counted_ns;
	if (!output.begun && !appends)
		begin_report(output.file);
	for (struct row *row = wholes; row < wholes + session.nr_monitors; row++) {
		show_news(row, now, output.itemised && !has_members(row->monitor) && !row->gone, total);
		row->gone = row->monitor->ended;
		all.gaps |= row->owner.gaps & ~GAP_UNLISTED;
	}
	print_members(now);

	counts_rescale(total);
	/* After items, only a person gets a total: a program would add it to its own sum. */
	if (!output.itemised) {
		counts_print(&output, now - session.started, &all, total);
	} else if (!output.timed && output.format == FORMAT_TABLE) {
		fputc('\n', output.file);
		counts_print(&output, now - session.started, &all, total);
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

static void print_times(void)
{
	if (session.has_times)
		fprintf(output.file, "\n%.3f s user, %.3f s system\n", (double)session.user_ns / NS_PER_SECOND,
			(double)session.system_ns / NS_PER_SECOND);
}

static int run_once(void)
{
	struct session_ops ops = { .opened = opened, .ready = read_members, .tick = interval_ns ? tick : NULL };
	int status = session_run(&ops);

	print_rows(session.finished);
	if (output.format == FORMAT_TABLE)
		print_times();
	return status;
}

/* The means take the place of the last run's own figures. */
static int run_repeatedly(void)
{
	static struct runs runs;
	struct counts_owner all = everybody;
	int status = 0;

	while (runs.elapsed.count < repeats && (!runs.elapsed.count || !session_was_interrupted())) {
		if (runs.elapsed.count)
			session_close();
		show_progress_bar("runs", runs.elapsed.count, repeats);
		status = runs_add(&runs) ?: status;
	}
	session.finished = session.started + series_mean(&runs.elapsed);
	session.user_ns = series_mean(&runs.user);
	session.system_ns = series_mean(&runs.system);
	output.counted_ns = series_mean(&runs.counted);
	output.runs = runs.events;
	all.gaps = runs.gaps;

	if (!appends)
		begin_report(output.file);
	counts_print(&output, session.finished - session.started, &all, runs_mean_counts(&runs));
	if (output.format != FORMAT_TABLE)
		return status;
	print_times();
	if (runs.elapsed.count > 1)
		fprintf(output.file, "%sMeans of %s runs. The spread is the standard deviation; the elapsed time's is %.2f%%.\n",
			session.has_times ? "" : "\n", grouped(runs.elapsed.count), 100 * series_spread(&runs.elapsed));
	return status;
}

enum {
	OPTION_PER_THREAD = FIRST_OWN_OPTION,
	OPTION_PER_PROCESS,
	OPTION_CSV,
	OPTION_JSON,
	OPTION_APPEND,
};

static const struct argp_option options[] = {
	{ "per-thread", OPTION_PER_THREAD, NULL, 0, "Show each thread", 0 },
	{ "per-process", OPTION_PER_PROCESS, NULL, 0, "Show each process", 0 },
	{ "per-cpu", 'A', NULL, 0, "Show each CPU, with -a or -C", 0 },
	{ "no-aggr", 'A', NULL, OPTION_ALIAS, NULL, 0 },
	{ "interval", 'I', "MS", 0, "Show what was counted in every MS milliseconds", 0 },
	{ "interval-print", 'I', NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0 },
	{ "repeat", 'r', "N", 0, "Run the command N times, and show the means and their spread", 0 },
	{ "detailed", 'd', NULL, 0, "Also count the caches' misses; twice and thrice add more", 0 },
	{ "csv", OPTION_CSV, NULL, 0, "Print CSV, with a heading", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Print one JSON object a line", 0 },
	{ "field-separator", 'x', "TEXT", 0, "Print perf's fields, with TEXT between them", 0 },
	{ NULL, 'j', NULL, 0, "Print perf's fields, as JSON", 0 },
	{ "output", 'o', "FILE", 0, "Print to FILE, or - for standard output, instead of standard error", 0 },
	{ "append", OPTION_APPEND, NULL, 0, "Keep what is in that file", 0 },
	{ NULL, 'q', NULL, OPTION_HIDDEN, NULL, 0 },
	{}
};

static void choose_format(struct argp_state *state, enum counts_format format)
{
	if (output.format != FORMAT_TABLE && output.format != format)
		argp_error(state, "choose either --csv or --json, or perf's fields by -x or -j");
	output.format = format;
}

static void check_options(struct argp_state *state)
{
	if (per_cpu && !target.cpus.count)
		argp_error(state, "--per-cpu needs CPUs to watch: add -a or -C LIST");
	if (per_thread && per_process)
		argp_error(state, "choose either --per-thread or --per-process");
	if ((per_thread || per_process) && (target.cpus.count || target.cgroup))
		argp_error(state, "--per-%s needs a command or -p, not CPUs or a cgroup",
			   per_thread ? "thread" : "process");
	if (per_process && target.tids.count)
		argp_error(state, "-t watches threads alone: use --per-thread");
	if (repeats && !target.command)
		argp_error(state, "-r repeats a command; to watch for a second each time, add -- sleep 1");
	if (repeats && (interval_ns || per_thread || per_process || per_cpu))
		argp_error(state, "-r gives the means of whole runs, so it goes with neither -I nor --per-...");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case OPTION_PER_THREAD:
		per_thread = true;
		break;
	case OPTION_PER_PROCESS:
		per_process = true;
		break;
	case 'A':
		per_cpu = true;
		break;
	case 'I':
		interval_ns = parse_quantity("-I", arg, 0, 1, MAX_INTERVAL_MS) * NS_PER_MS;
		break;
	case 'r':
		repeats = parse_quantity("-r", arg, 0, 1, MAX_RUNS);
		break;
	case 'd':
		detail++;
		break;
	case OPTION_CSV:
		choose_format(state, FORMAT_CSV);
		break;
	case OPTION_JSON:
		choose_format(state, FORMAT_JSON);
		break;
	case 'x':
		if (!*arg)
			argp_error(state, "-x needs a separator, as in -x,");
		choose_format(state, FORMAT_PERF_CSV);
		output.separator = strcmp(arg, "\\t") ? arg : "\t";
		break;
	case 'j':
		choose_format(state, FORMAT_PERF_JSON);
		break;
	case 'o':
		output_path = arg;
		break;
	case OPTION_APPEND:
		appends = true;
		break;
	case 'q':
		argp_error(state, "stat has no -q: -o FILE takes the counts off the terminal");
		break;
	case ARGP_KEY_SUCCESS:
		check_options(state);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

int stat_main(int argc, char **argv)
{
	static const struct argp_child children[] = { { .argp = &target_argp }, {} };
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.children = children,
		.doc = "Count events in a command, in running processes or threads, in a cgroup or on CPUs.\vWith -p, -t, -G, -a or -C, COMMAND only sets the duration; without one, press Ctrl-C.",
	};
	int status;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, NULL);
	if (!target.events)
		add_default_events();
	add_detailed_events(detail);
	target.by_member = per_thread || per_process;
	output.itemised = target.by_member || per_cpu;
	output.items = per_cpu ? "CPU" : per_thread ? "thread" : "process";
	output.timed = interval_ns;
	output.file = open_report(output_path);
	signals_mind_output(output.file);

	status = repeats ? run_repeatedly() : run_once();
	if (output.format == FORMAT_TABLE)
		print_lacking_events(output.file);
	close_report(output.file, output_path);
	return session_end(status);
}

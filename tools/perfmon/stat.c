// SPDX-License-Identifier: GPL-2.0
/* perfmon stat */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "counts.h"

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
static uint64_t interval_ns;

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

	for (size_t i = 0; i < session.nr_monitors; i++) {
		read_whole(&session.monitors[i], &wholes[i]);
		read_members(&session.monitors[i]);
	}
	if (!output.begun)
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

/* Why the perf engine refuses @event, or PERFMON_E_NONE */
static uint32_t refusal_of(const char *event)
{
	struct perfmon_options options = PERFMON_OPTIONS(.engine = PERFMON_ENGINE_PERF);
	struct perfmon *pm = perfmon_open(event, &options);
	uint32_t reason = pm ? PERFMON_E_NONE : perfmon_last_error()->reason;

	perfmon_close(pm);
	return reason;
}

/* Returns the usual events that had to be left out, as a list. */
static const char *choose_default_events(void)
{
	static const char *const hardware[] = {
		"cycles", "instructions", "branches", "branch-misses"
	};
	static char lacking[64];

	target_add_events("task-clock,context-switches,cpu-migrations,page-faults");
	for (size_t i = 0; i < ARRAY_SIZE(hardware); i++) {
		uint32_t reason = target.options.engine == PERFMON_ENGINE_DIRECT ? PERFMON_E_NO_MODEL :
										   refusal_of(hardware[i]);

		/* The direct engine will run, and every model of it has these two. */
		if (!i && target.options.engine != PERFMON_ENGINE_PERF &&
		    (reason == PERFMON_E_NO_MODEL || reason == PERFMON_E_PMU_BUSY)) {
			target_add_events("cycles,instructions");
			break;
		}
		/* Any other refusal is no reason to drop the event: the real run reports it. */
		if (reason == PERFMON_E_NO_EVENT || reason == PERFMON_E_BAD_EVENT ||
		    reason == PERFMON_E_PMU_BUSY)
			sprintf(lacking + strlen(lacking), "%s%s", *lacking ? ", " : "", hardware[i]);
		else
			target_add_events(hardware[i]);
	}
	return lacking;
}

enum {
	OPTION_PER_THREAD = FIRST_OWN_OPTION,
	OPTION_PER_PROCESS,
	OPTION_PER_CPU,
	OPTION_CSV,
	OPTION_JSON,
};

static const struct argp_option options[] = {
	{ "per-thread", OPTION_PER_THREAD, NULL, 0, "Show each thread", 0 },
	{ "per-process", OPTION_PER_PROCESS, NULL, 0, "Show each process", 0 },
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
	case OPTION_PER_PROCESS:
		per_process = true;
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
		if (per_thread && per_process)
			argp_error(state, "choose either --per-thread or --per-process");
		if ((per_thread || per_process) && (target.cpus.count || target.cgroup))
			argp_error(state, "--per-%s needs a command or -p, not CPUs or a cgroup",
				   per_thread ? "thread" : "process");
		if (per_process && target.tids.count)
			argp_error(state, "-t watches threads alone: use --per-thread");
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
		.doc = "Count events in a command, in running processes or threads, in a cgroup or on CPUs.\vWith -p, -t, -G, -a or -C, COMMAND only sets the duration; without one, press Ctrl-C.",
	};
	static struct session_ops ops = { .opened = opened, .ready = read_members };
	const char *lacking = "";
	int status;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, NULL);
	if (!target.events)
		lacking = choose_default_events();
	target.by_member = per_thread || per_process;
	output.itemised = target.by_member || per_cpu;
	output.items = per_cpu ? "CPU" : per_thread ? "thread" : "process";
	output.timed = interval_ns;
	output.file = open_report(output_path);
	signals_mind_output(output.file);
	if (interval_ns)
		ops.tick = tick;

	status = session_run(&ops);
	print_rows(session.finished);
	if (*lacking && output.format == FORMAT_TABLE)
		fprintf(output.file, "\nNot available here: %s. 'perfmon doctor' says why.\n", lacking);
	close_report(output.file, output_path);
	return session_end(status);
}

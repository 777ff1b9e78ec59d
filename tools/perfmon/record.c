// SPDX-License-Identifier: GPL-2.0
/* perfmon record */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

#include "counts.h"
#include "locate.h"

/* Buffers are read when half full, and this often. */
#define ROUND_NS		(250 * NS_PER_MS)
#define GOOD_NUMBER_OF_SAMPLES	1000
#define SHORTEST_GOOD_PERIOD	50000

static struct {
	bool quiet;
	const char *data_path, *report_path;
} settings;

/* For each event */
static struct result {
	uint64_t out_of_range;
	uint64_t own;		/* taken in this program, on a CPU that it watches */
	uint64_t no_user;	/* of an event of the user level, while the CPU ran none */
	uint64_t inexact;
} *results;
static struct perfmon_count *counts;
static struct recording recording;

static uint64_t samples, lost, skipped, throttles;
static bool shows_progress;
static uint32_t own_pid;

/* A clock knows no levels, so it also goes off in the idle loop and in the kernel's own threads. */
static bool is_of_no_program(const struct perfmon_sample *sample)
{
	return (target.cpus.count || target.cgroup) && (!sample->ip || sample->flags & PERFMON_SAMPLE_KERNEL) &&
	       perfmon_event(session.first, sample->event)->levels == PERFMON_LEVEL_USER;
}

static void take_sample(const struct perfmon_sample *sample, void *pm)
{
	struct result *result = &results[sample->event];
	const struct located *located;

	if (sample->pid == own_pid) {
		result->own++;
	} else if (is_of_no_program(sample)) {
		result->no_user++;
	} else if (target.options.range_end && (sample->address < target.options.range_start ||
						sample->address >= target.options.range_end)) {
		result->out_of_range++;
	} else {
		samples++;
		result->inexact += !!(sample->flags & PERFMON_SAMPLE_INEXACT);
		located = locate(pm, sample);
		recording_add(&recording, sample, &located->chain);
		if (settings.data_path)
			perfdata_add_sample(sample, located->code, located->count,
					    view.kind == VIEW_CODE ? NULL : &located->data);
	}
}

static void take_task(const struct perfmon_ring_task *task, void *unused)
{
	if (task->record.type != PERFMON_RECORD_FORK && task->pid == task->tid)
		recording_name_process(&recording, task->pid, task->name);
	if (settings.data_path)
		perfdata_add_task(task);
}

static void drain(struct monitor *monitor)
{
	if (perfmon_drain(monitor->pm, take_sample, monitor->pm) < 0)
		die("%s", perfmon_errmsg());
}

static const char *make_title(void)
{
	char *title;
	size_t size;
	FILE *out = must(open_memstream(&title, &size));

	target_print(out);
	fclose(out);
	return intern_and_free(title);
}

static void read_ahead_file_at(const void *address)
{
	Dl_info loaded;

	if (dladdr(address, &loaded))
		object_read_ahead(loaded.dli_fname);
}

/*
 * Nearly every profile has samples in the program, its C library and its loader. Read now,
 * they take no time from the run, and no buffer fills while a large symbol table is copied.
 */
static void read_ahead(const char *command)
{
	char *program = launch_find_program(command);

	if (program)
		object_read_ahead(program);
	free(program);
	read_ahead_file_at(gnu_get_libc_version());
	read_ahead_file_at((void *)getauxval(AT_BASE));
}

static void opened(void)
{
	struct perfmon_count *kinds = counts_alloc();
	unsigned int nr_events = perfmon_nr_events(session.first);
	struct monitor *monitor;

	counts = counts_alloc();
	results = must(calloc(nr_events, sizeof(*results)));
	counts_add_monitor(kinds, session.monitors);
	recording_init(&recording, nr_events);
	recording.has_callers = target.options.flags & PERFMON_OPEN_CALLERS;
	recording.by_frequency = target.options.frequency;
	recording.title = make_title();
	for (unsigned int i = 0; i < nr_events; i++)
		recording.profiles[i].event = perfdata_event_name(i, &kinds[i]);
	if (settings.data_path)
		perfdata_begin(kinds);
	free(kinds);
	for_each_monitor(monitor)
		perfmon_on_task(monitor->pm, take_task, NULL);
	if (target_is_command())
		read_ahead(target.command[0]);
}

static void tick(void)
{
	bool first = !session.next_tick;
	struct monitor *monitor;
	char progress[64];

	for_each_monitor(monitor)
		drain(monitor);
	if (settings.data_path)
		perfdata_end_round();
	session.next_tick = now_ns() + ROUND_NS;
	if (first || !shows_progress)
		return;
	sprintf(progress, "perfmon: %s sample%s", grouped(samples), plural(samples));
	show_progress(progress);
}

static void collect_results(void)
{
	struct monitor *monitor;

	for_each_monitor(monitor) {
		struct perfmon_status status = monitor_status(monitor);

		drain(monitor);
		counts_add_monitor(counts, monitor);
		lost += status.lost;
		skipped += status.skipped;
		throttles += status.throttles;
	}
	counts_rescale(counts);
	session.gaps |= lost ? GAP_LOST : 0;
	for (unsigned int i = 0; i < perfmon_nr_events(session.first); i++)
		session.gaps |= count_gaps(&counts[i]);
}

/* Each has a period of its own under way. */
static unsigned int nr_samplers(void)
{
	enum monitor_kind kind = session.monitors->kind;

	return session.nr_monitors *
	       (kind == MONITOR_PROCESS || kind == MONITOR_CGROUP ? sysconf(_SC_NPROCESSORS_CONF) : 1);
}

static uint64_t better_period(const struct perfmon_event *event, uint64_t count)
{
	uint64_t period = count / GOOD_NUMBER_OF_SAMPLES;

	/* Clocks and the PMU would be throttled. */
	if (event->flags & PERFMON_EVENT_TIME || event_needs_pmu(event))
		period = MIN(MAX(period, SHORTEST_GOOD_PERIOD), count / 4);
	return period ?: 1;
}

static void explain_no_samples(FILE *out, const struct perfmon_event *event,
			       const struct result *result, const struct perfmon_count *count)
{
	fputs("\nNo samples: ", out);
	if (result->out_of_range)
		fputs("none fell within --range.\n", out);
	else if (lost)
		fputs("all were lost.\n", out);
	else if (result->no_user)
		fputs("no program ran at user level.\n", out);
	else if (result->own)
		fputs("the only ones were taken in perfmon itself.\n", out);
	else if (!count->total_ns)
		fputs("nothing ran while it was watched.\n", out);
	else if (count->flags & PERFMON_COUNT_PARTIAL && !count_had_counter(count))
		fputs("the event had no counter: others held them all, or this kind of core lacks it.\n", out);
	else if (!count_had_counter(count))
		fputs("the events take turns, and its turn never came.\n", out);
	else if (!count->value)
		fprintf(out, "the event never happened at %s level%s.\n", levels_name(event->levels),
			target.options.range_end && is_itanium() ? " within --range" : "");
	else if (count->value / nr_samplers() >= event->period)
		fprintf(out, "no overflow came at %s level. %s\n", levels_name(event->levels),
			"'perfmon doctor' tests the PMU's interrupt.");
	else
		fprintf(out, "%s shorter than one period. Try -c %" PRIu64 "\n",
			count->value < event->period ? "the run was" :
			session.monitors->kind == MONITOR_THREAD ? "each thread's run was" :
			"on each CPU the run was", better_period(event, count->value / nr_samplers()));
}

static void print_event(FILE *out, unsigned int index)
{
	const struct perfmon_event *event = perfmon_event(session.first, index);
	const struct perfmon_count *count = &counts[index];
	const struct result *result = &results[index];
	const struct profile *profile = &recording.profiles[index];
	bool clock = count->flags & PERFMON_COUNT_CLOCK;
	const char *unit = clock || event->flags & PERFMON_EVENT_TIME ? " ns" : "";

	fprintf(out, "\n%s, %s level: %s sample%s, ", event->name, levels_name(event->levels),
		grouped(profile->samples), plural(profile->samples));
	if (target.options.frequency)
		fprintf(out, "about %s a second", grouped(target.options.frequency));
	else
		fprintf(out, "one every %s%s%s", grouped(event->period), unit,
			target.options.flags & PERFMON_OPEN_RANDOM ? " on average" : "");
	fprintf(out, "; %s%s%s counted\n",
		count->flags & (PERFMON_COUNT_PARTIAL | PERFMON_COUNT_SHARED) ? "at least " : "",
		grouped(count->value), unit);
	if (count_had_counter(count) && count->active_ns < count->total_ns)
		fprintf(out, "It had a counter for %.1f%% of the time; scaled, the count is %s%s.\n",
			100.0 * count->active_ns / count->total_ns, grouped(count->scaled), unit);
	if (clock)
		fputs("No PMU: the clock stands in for cycles.\n", out);
	if (result->out_of_range)
		fprintf(out, "Left out: %s outside --range.\n", grouped(result->out_of_range));
	if (result->own)
		fprintf(out, "Left out: %s in perfmon itself.\n", grouped(result->own));
	if (result->no_user)
		fprintf(out, "Left out: %s while the CPU was idle, or ran only the kernel.\n",
			grouped(result->no_user));
	if (result->inexact && view.kind == VIEW_CODE)
		fprintf(out, "Taken in the kernel, and charged to the code that entered it: %s.\n",
			grouped(result->inexact));

	if (profile->samples)
		print_profile(out, &recording, profile);
	else
		explain_no_samples(out, event, result, count);
}

static void print_report(FILE *out)
{
	session_print_heading(out);
	for (unsigned int i = 0; i < perfmon_nr_events(session.first); i++)
		print_event(out, i);

	fputc('\n', out);
	if (target.options.buffer_size)
		fprintf(out, "Each buffer has %s bytes, for %s samples; %s are locked in all.\n",
			grouped(session.status.buffer_size), grouped(session.status.capacity),
			grouped(session.status.map_size * session.nr_monitors));
	fprintf(out, "%s sample%s lost.\n", grouped(lost), plural(lost));
	if (lost > skipped)
		fprintf(out, "%s found the buffer full: try %sa larger --buffer or a longer period.\n",
			grouped(lost - skipped), target.cpus.count || target.cgroup ||
			target.options.flags & PERFMON_OPEN_LOSSLESS ? "" : "--lossless, ");
	if (lost > skipped && session.short_of_memlock)
		fprintf(out, "RLIMIT_MEMLOCK kept the buffers to %s bytes or less: raise ulimit -l.\n",
			grouped(session.status.buffer_size));
	if (skipped)
		fprintf(out, "%s fell due before the interrupt for an earlier one%s: %s.\n",
			grouped(skipped), throttles ? ", or while those were throttled" : "",
			"try a longer period");
}

static bool parse_address(char *text, uint64_t *address)
{
	char *end;

	text = trim(text);
	errno = 0;
	*address = strtoull(text, &end, 16);
	return end != text && !*end && !errno;
}

static void parse_range(const char *text)
{
	char *start = must(strdup(text)), *rest = strpbrk(start, "-+");
	bool is_length = rest && *rest == '+';

	if (rest)
		*rest++ = '\0';
	if (!rest || strpbrk(rest, "-+") || !parse_address(start, &target.options.range_start) ||
	    !parse_address(rest, &target.options.range_end))
		die("--range takes START-END or START+LENGTH in hexadecimal, not '%s'", text);
	free(start);
	if (is_length)
		target.options.range_end += target.options.range_start;
	if (target.options.range_end <= target.options.range_start)
		die("--range '%s' must end after it starts", text);
}

/* As perf has it: dwarf, dwarf,SIZE or fp */
static void parse_call_graph(const char *text)
{
	char *copy = must(strdup(text)), *size = copy, *method = trim(strsep(&size, ","));

	if (!strcasecmp(method, "lbr"))
		die("the CPU's record of branches is not served; use --call-graph dwarf, which is -g, or fp");
	target.options.flags &= ~PERFMON_OPEN_FRAME_POINTERS;
	target.options.flags |= PERFMON_OPEN_CALLERS;
	target.options.stack_size = 0;
	if (parse_choice("--call-graph", method, "dwarf, fp"))
		target.options.flags |= PERFMON_OPEN_FRAME_POINTERS;
	if (size && target.options.flags & PERFMON_OPEN_FRAME_POINTERS)
		die("--call-graph fp takes no size: it follows up to %d callers", PERFMON_MAX_CALLERS);
	if (size)
		target.options.stack_size = parse_quantity("the size of the stack's copy", size, 1024, 1,
							   PERFMON_MAX_STACK_SIZE);
	free(copy);
}

/* perf's -m: pages, or bytes if a unit follows */
static uint64_t parse_pages(const char *text)
{
	char *copy = must(strdup(text)), *number = trim(copy), *unit = number + strspn(number, "0123456789 ");
	uint64_t factor = *unit ? 1 : getpagesize(), bytes;

	if (!strcasecmp(unit, "b"))
		*unit = '\0';
	bytes = parse_quantity("-m", number, 1024, 1, INT64_MAX / factor) * factor;
	free(copy);
	return bytes;
}

enum {
	OPTION_RANDOM = FIRST_OWN_OPTION,
	OPTION_CALL_GRAPH,
	OPTION_RANGE,
	OPTION_LOSSLESS,
	OPTION_BUFFER,
	OPTION_REPORT,
};

static const struct argp_option options[] = {
	{ "period", 'c', "N", 0, "Take a sample every N events; k, M and G may follow", 0 },
	{ "count", 'c', NULL, OPTION_ALIAS, NULL, 0 },
	{ "freq", 'F', "HZ", 0, "Take so many samples in a second of running, in place of a period", 0 },
	{ "random", OPTION_RANDOM, NULL, 0, "Vary each period by up to an eighth", 0 },
	{ NULL, 'g', NULL, 0, "Record each sample's callers", 0 },
	{ "call-graph", OPTION_CALL_GRAPH, "dwarf[,SIZE]|fp", 0, "The same, from a copy of SIZE bytes of the stack, or by frame pointers", 0 },
	{ NULL, 'd', NULL, 0, "The same as --data", 0 },
	{ "range", OPTION_RANGE, "START-END", 0, "Keep only these data addresses, in hexadecimal; also START+LENGTH", 0 },
	{ "lossless", OPTION_LOSSLESS, NULL, 0, "Make a thread wait while its buffer is full", 0 },
	{ "buffer", OPTION_BUFFER, "SIZE", 0, "Bytes for each CPU; k, M and G may follow", 0 },
	{ "mmap-pages", 'm', "PAGES", 0, "The same in pages, unless B, k, M or G follows", 0 },
	{ "output", 'o', "FILE", 0, "Also write the samples to FILE, for 'perfmon report' and 'perf report'", 0 },
	{ "report", OPTION_REPORT, "FILE", 0, "Print to FILE, or - for standard output, instead of standard error", 0 },
	{ "quiet", 'q', NULL, 0, "Print no report", 0 },
	{}
};

static void check_settings(struct argp_state *state)
{
	if (target.options.range_end && view.kind == VIEW_CODE)
		argp_error(state, "--range is for data addresses: add --data");
	if ((view.callers_of || view.by_total) && !(target.options.flags & PERFMON_OPEN_CALLERS) && !view.inlined)
		argp_error(state, "--callers and --total need callers: add -g");
	if (settings.quiet && !settings.data_path && !view.folded_path && !view.flamegraph_path)
		argp_error(state, "with -q nothing would be left of the samples: add -o perf.data");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case 'c':
		target.options.period = parse_quantity("the period", arg, 1000, 1, INT64_MAX);
		break;
	case 'F':
		target.options.frequency = parse_quantity("-F", arg, 1000, 1, PERFMON_MAX_FREQUENCY);
		break;
	case OPTION_RANDOM:
		target.options.flags |= PERFMON_OPEN_RANDOM;
		break;
	case 'g':
		target.options.flags |= PERFMON_OPEN_CALLERS;
		break;
	case OPTION_CALL_GRAPH:
		parse_call_graph(arg);
		break;
	case 'd':
		view.kind = view.kind ?: VIEW_DATA_SYMBOLS;
		break;
	case OPTION_RANGE:
		parse_range(arg);
		break;
	case OPTION_LOSSLESS:
		target.options.flags |= PERFMON_OPEN_LOSSLESS;
		break;
	case OPTION_BUFFER:
		target.options.buffer_size = parse_quantity("--buffer", arg, 1024, 1, INT64_MAX);
		break;
	case 'm':
		target.options.buffer_size = parse_pages(arg);
		break;
	case 'o':
		settings.data_path = arg;
		break;
	case OPTION_REPORT:
		settings.report_path = arg;
		break;
	case 'q':
		settings.quiet = true;
		break;
	case ARGP_KEY_SUCCESS:
		check_settings(state);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void finish_report(FILE *report)
{
	if (settings.quiet) {
		if (lost)
			note("%s sample%s lost", grouped(lost), plural(lost));
		return;
	}
	begin_report(report);
	print_report(report);
	if (settings.data_path) {
		fputs("The samples are in ", report);
		print_for_terminal(report, settings.data_path);
		fputs(", for 'perfmon report -i' and 'perf report -i'.\n", report);
	}
	close_report(report, settings.report_path);
}

int record_main(int argc, char **argv)
{
	static const struct argp_child children[] = { { .argp = &target_argp }, { .argp = &view_argp }, {} };
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.children = children,
		.doc = "Sample events, and show in which functions or data they happen.\vThe default event is cycles, or with --data page-faults; on Itanium, L1-dcache-load-misses. With -p, -t, -G, -a or -C, COMMAND only sets the duration; without one, press Ctrl-C.",
	};
	static const struct session_ops ops = { .opened = opened, .ready = drain, .tick = tick };
	FILE *report;
	int status;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, NULL);
	target.options.flags |= PERFMON_OPEN_SAMPLE | PERFMON_OPEN_MAPPINGS;
	if (view.kind != VIEW_CODE)
		target.options.flags |= PERFMON_OPEN_ADDRESS;
	if (settings.data_path || view.key == BY_PROCESS)
		target.options.flags |= PERFMON_OPEN_TASKS;
	if (!target.events)
		target_add_events(view.kind == VIEW_CODE ? "cycles" :
				  is_itanium() ? "L1-dcache-load-misses" : "page-faults");
	if (settings.data_path)
		view_protect(settings.data_path, settings.report_path);
	/* Opening a FIFO may wait, and a signal that ends that must find no draft to leave behind. */
	report = open_report(settings.report_path);
	view_open_files();
	signals_mind_output(report);
	if (settings.data_path)
		perfdata_open(settings.data_path);
	own_pid = getpid();
	shows_progress = isatty(STDERR_FILENO) && !settings.quiet;

	status = session_run(&ops);
	collect_results();
	name_places(settings.data_path || view_needs_lines());
	rank(&recording);
	if (settings.data_path && !perfdata_close(counts, lost, argv)) {
		settings.data_path = NULL;
		status = EXIT_TROUBLE;
	}
	finish_report(report);
	write_pictures(&recording);
	return session_end(status);
}

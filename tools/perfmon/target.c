// SPDX-License-Identifier: GPL-2.0
/* The options that stat and record share */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "target.h"

#define MAX_CPU		65535

struct target target = { .options = PERFMON_OPTIONS() };

enum { OPTION_NO_FOLLOW = 0x100, OPTION_ENGINE };

static const struct argp_option options[] = {
	{ "event", 'e', "EVENT,...", 0, "Events, by name: see 'perfmon list'. :u and :k choose user and kernel level", 0 },
	{ "pid", 'p', "PID,...", 0, "Watch running processes, with all their threads", 0 },
	{ "all-cpus", 'a', NULL, 0, "Watch every CPU", 0 },
	{ "cpu", 'C', "LIST", 0, "Watch some CPUs, such as 0,2-3", 0 },
	{ "no-follow", OPTION_NO_FOLLOW, NULL, 0, "Leave new threads and processes alone, and do not use ptrace", 0 },
	{ "no-inherit", 'i', NULL, OPTION_ALIAS, NULL, 0 },
	{ "engine", OPTION_ENGINE, "direct|perf", 0, "Insist on an engine", 0 },
	{ "help", 'h', NULL, OPTION_HIDDEN, NULL, 0 },
	{}
};

static void add_number(struct numbers *numbers, int number)
{
	numbers->items = must(reallocarray(numbers->items, numbers->count + 1, sizeof(int)));
	numbers->items[numbers->count++] = number;
}

static int compare_ints(const void *a, const void *b)
{
	return compare(*(const int *)a, *(const int *)b);
}

static void sort_and_deduplicate(struct numbers *numbers)
{
	size_t kept = 0;

	qsort(numbers->items, numbers->count, sizeof(int), compare_ints);
	for (size_t i = 0; i < numbers->count; i++)
		if (!kept || numbers->items[kept - 1] != numbers->items[i])
			numbers->items[kept++] = numbers->items[i];
	numbers->count = kept;
}

/* Space separates too, for -p "$(pidof name)". */
static void parse_pids(const char *text)
{
	char *copy = must(strdup(text)), *rest = copy, *word;

	while ((word = strsep(&rest, ", \t\r\n")))
		if (*word)
			add_number(&target.pids, parse_quantity("-p", word, 0, 1, INT_MAX));
	free(copy);
	if (!target.pids.count)
		die("-p needs a process id");
	sort_and_deduplicate(&target.pids);
}

static void parse_cpus(const char *text)
{
	char *copy = must(strdup(text)), *rest = copy, *range;

	while ((range = strsep(&rest, ","))) {
		char *dash = strchr(range, '-');
		int first, last;

		if (!*trim(range))
			continue;
		if (dash == range)
			die("-C takes CPUs such as 0,2-3, not '%s'", text);
		if (dash)
			*dash = '\0';
		first = parse_quantity("-C", range, 0, 0, MAX_CPU);
		last = dash ? (int)parse_quantity("the end of a range in -C", dash + 1, 0, first,
						  MAX_CPU) : first;
		while (first <= last)
			add_number(&target.cpus, first++);
		sort_and_deduplicate(&target.cpus);
	}
	free(copy);
	if (!target.cpus.count)
		die("-C needs a CPU");
}

void target_add_events(const char *events)
{
	char *old = target.events;

	target.events = format_text("%s,%s", old ?: "", events);
	free(old);
}

static void check_target(struct argp_state *state)
{
	char online[4096];

	if (target.all_cpus && !target.cpus.count) {
		if (!read_small_file(online, sizeof(online), "/sys/devices/system/cpu/online"))
			die("cannot read /sys/devices/system/cpu/online: %m");
		parse_cpus(online);
	} else {
		target.all_cpus = false;
	}
	if (target.pids.count && target.cpus.count)
		argp_error(state, "watch either processes (-p) or CPUs (-a, -C), not both");
	if (target_is_command() && !target.command)
		argp_error(state, "name something to watch: a command, -p PID, -a or -C LIST");
	if (target.cpus.count)
		target.options.flags |= PERFMON_OPEN_CPU;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case 'e':
		target_add_events(arg);
		break;
	case 'p':
		parse_pids(arg);
		break;
	case 'a':
		target.all_cpus = true;
		break;
	case 'C':
		parse_cpus(arg);
		break;
	case 'i':
	case OPTION_NO_FOLLOW:
		target.no_follow = true;
		break;
	case OPTION_ENGINE:
		target.options.engine = parse_choice("--engine", arg, "direct", "perf") ?
					PERFMON_ENGINE_PERF : PERFMON_ENGINE_DIRECT;
		break;
	case 'h':
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
		break;
	case ARGP_KEY_ARGS:
		target.command = state->argv + state->next;
		break;
	case ARGP_KEY_END:
		check_target(state);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "[--] COMMAND [ARG...]\n{-p PID | -a | -C LIST} [[--] COMMAND [ARG...]]",
};

const struct argp_child target_argp[] = { { .argp = &argp }, {} };

static void print_numbers(FILE *out, const char *one, const char *many,
			  const struct numbers *numbers)
{
	fputs(numbers->count == 1 ? one : many, out);
	for (size_t i = 0; i < numbers->count; i++)
		fprintf(out, "%c%d", i ? ',' : ' ', numbers->items[i]);
}

void target_print(FILE *out)
{
	if (target.all_cpus) {
		fputs("all CPUs", out);
	} else if (target.cpus.count) {
		print_numbers(out, "CPU", "CPUs", &target.cpus);
	} else if (target.pids.count) {
		print_numbers(out, "process", "processes", &target.pids);
	} else {
		for (char **word = target.command; *word; word++) {
			fputs(word == target.command ? "" : " ", out);
			print_for_terminal(out, *word);
		}
	}
}

const char *levels_name(uint32_t levels)
{
	if (levels == PERFMON_LEVEL_USER)
		return "user";
	return levels == PERFMON_LEVEL_KERNEL ? "kernel" : "user+kernel";
}

const char *engine_name(uint32_t engine)
{
	return engine == PERFMON_ENGINE_DIRECT ? "direct" : "perf";
}

// SPDX-License-Identifier: GPL-2.0
/* perfmon list */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sysfs.h"
#include "target.h"

#define NAME_COLUMNS	32

static const char *pattern;
static bool show_all;
static unsigned int nr_shown, nr_hidden;

struct verdict {
	bool works;
	char text[256];		/* the engine, or why it does not work */
};

/* Open the event. A failure that any event would meet ends the program. */
static struct verdict try_event(const char *name)
{
	struct perfmon_options options = PERFMON_OPTIONS(.flags = PERFMON_OPEN_START);
	struct perfmon *pm = target_open_on_best_engine(name, &options);
	struct verdict verdict = { .works = pm };
	struct perfmon_status status = {};

	if (!pm) {
		if (perfmon_last_error()->reason == PERFMON_E_THREAD_BUSY)
			die("%s", perfmon_errmsg());
		snprintf(verdict.text, sizeof(verdict.text), "%s", perfmon_errmsg());
		return verdict;
	}
	if (perfmon_ioctl(pm, PERFMON_IOC_STATUS, &status, 1))
		die("%s", perfmon_errmsg());
	strcpy(verdict.text, status.clock_pmds ? "clock" : engine_name(status.engine));
	perfmon_close(pm);
	return verdict;
}

static void print_event(const char *name, const char *source, const char *description,
			const struct verdict *verdict)
{
	static char last_source[PERFMON_NAME_SIZE];

	if (!verdict->works && !show_all) {
		nr_hidden++;
		return;
	}
	if (strcmp(source, last_source)) {
		printf("%s%s:\n", nr_shown ? "\n" : "", source);
		snprintf(last_source, sizeof(last_source), "%s", source);
	}
	nr_shown++;
	printf("  %-*s %-7s", NAME_COLUMNS, name, verdict->works ? verdict->text : "-");
	if (!verdict->works)
		description = verdict->text;
	else if (!strcmp(verdict->text, "clock"))
		description = "No PMU: nanoseconds stand in for cycles";
	printf("%.*s\n", (int)strcspn(description, "\n"), description);
}

static bool is_common(const char *source)
{
	return !strcmp(source, "hardware") || !strcmp(source, "software") || !strcmp(source, "cache") ||
	       !strcmp(source, "other");
}

/* perf's words for the kinds of event pick a kind, and are not looked for in the text. */
static bool matches(const char *name, const char *source, const char *description)
{
	static const char *const kinds[][2] = {
		{ "sw", "software" }, { "hw", "hardware" }, { "hwcache", "cache" },
	};

	for (size_t i = 0; pattern && i < ARRAY_SIZE(kinds); i++)
		if (!strcasecmp(pattern, kinds[i][0]))
			return !strcmp(source, kinds[i][1]);
	if (pattern && !strcasecmp(pattern, "pmu"))
		return !is_common(source);
	return !pattern || strcasestr(name, pattern) || !strcasecmp(source, pattern) ||
	       strcasestr(description, pattern);
}

static int list_event(const char *name, const char *source, const char *description, void *unused)
{
	struct verdict verdict;

	(void)unused;
	if (matches(name, source, description)) {
		verdict = try_event(name);
		print_event(name, source, description, &verdict);
	}
	return 0;
}

static void list_form(const char *form, const char *source, const char *description,
		      const char *example)
{
	struct verdict verdict;

	if (matches(form, source, description)) {
		verdict = try_event(example);
		print_event(form, source, description, &verdict);
	}
}

static void list_forms(void)
{
	static uint64_t watched;
	char breakpoint[64];

	sprintf(breakpoint, "mem:%#" PRIxPTR "/8:w", (uintptr_t)&watched);
	list_form("mem:ADDRESS[/LENGTH][:rwx]", "other", "A breakpoint: accesses to an address",
		  breakpoint);
	list_form("rCODE", "other", "A raw event of this CPU, in hexadecimal", "r1e");
	for_each_core_kind(kind) {
		char form[32], example[32];

		sprintf(form, "%s/EVENT/", kind->name);
		sprintf(example, "%s/cycles/", kind->name);
		list_form(form, "other", "A hardware event on this kind of core alone", example);
	}
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	if (key == 'a')
		show_all = true;
	else if (key == 'h')
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
	else if (key == ARGP_KEY_ARG && !pattern)
		pattern = trim(arg);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

int list_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "all", 'a', NULL, 0, "Also show the events that do not work here, and why", 0 },
		{ "help", 'h', NULL, OPTION_HIDDEN, NULL, 0 },
		{}
	};
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "[TEXT]",
		.doc = "Show the events that this machine can count, and on which engine.\vTEXT picks those that have it in their name or description; sw, hw, hwcache and pmu pick a kind.",
	};
	struct perfmon *pm;

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	/* Without the device every event would seem to be missing. */
	pm = perfmon_create(NULL);
	if (!pm || perfmon_list_events(list_event, NULL))
		die("%s", perfmon_errmsg());
	perfmon_close(pm);
	list_forms();
	close_report(stdout, NULL);

	if (nr_hidden)
		note("%u event%s that this machine cannot count left out; --all says why", nr_hidden,
		     plural(nr_hidden));
	else if (!nr_shown)
		note("no event matches '%s'", pattern);
	return !nr_shown;
}

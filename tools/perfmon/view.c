// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/stat.h>

#include "view.h"

#define DEFAULT_LINES	20

struct view view = { .max_lines = DEFAULT_LINES };

enum {
	OPTION_DATA = 0x300,
	OPTION_SORT,
	OPTION_INLINE,
	OPTION_TOTAL,
	OPTION_CALLERS,
	OPTION_TOP,
	OPTION_WIDE,
	OPTION_FOLDED,
	OPTION_FLAMEGRAPH,
};

static const struct argp_option options[] = {
	{ "sort", OPTION_SORT, "KEY", 0, "Add up by function, object, process, thread or line", 0 },
	{ "inline", OPTION_INLINE, NULL, 0, "Show inlined functions, where there is debug information", 0 },
	{ "total", OPTION_TOTAL, NULL, 0, "Rank by the share that includes what is called", 0 },
	{ "children", OPTION_TOTAL, NULL, OPTION_ALIAS, NULL, 0 },
	{ "callers", OPTION_CALLERS, "FUNCTION", 0, "Show who calls FUNCTION", 0 },
	{ "data", OPTION_DATA, "symbol|mapping", OPTION_ARG_OPTIONAL, "Rank data addresses, by symbol unless told otherwise", 0 },
	{ "top", OPTION_TOP, "N", 0, "Show N lines, or with 0 all; the default is 20", 0 },
	{ "wide", OPTION_WIDE, NULL, 0, "Do not shorten long names", 0 },
	{ "folded", OPTION_FOLDED, "FILE", 0, "Write a line for each chain to FILE, or - for standard output", 0 },
	{ "flamegraph", OPTION_FLAMEGRAPH, "FILE", 0, "Draw the chains in FILE, as SVG", 0 },
	{}
};

static enum view_key parse_key(const char *text)
{
	static const struct {
		const char *name;
		enum view_key key;
	} perf_names[] = {
		{ "sym", BY_FUNCTION }, { "symbol", BY_FUNCTION }, { "dso", BY_OBJECT }, { "comm", BY_PROCESS },
		{ "pid", BY_THREAD }, { "tid", BY_THREAD }, { "srcline", BY_LINE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(perf_names); i++)
		if (!strcasecmp(text, perf_names[i].name))
			return perf_names[i].key;
	return parse_choice("--sort", text, "function, object, process, thread, line");
}

static void check_view(struct argp_state *state)
{
	if (view.kind != VIEW_CODE && (view.callers_of || view.by_total || view_needs_lines()))
		argp_error(state, "--data ranks addresses, which have no callers and no source lines");
	if (view.callers_of && view.key != BY_FUNCTION)
		argp_error(state, "choose either --callers or --sort");
	if (view.folded_path && view.flamegraph_path && !strcmp(view.folded_path, view.flamegraph_path))
		argp_error(state, "--folded and --flamegraph each need a file of their own");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	const char *next = state->next < state->argc ? state->argv[state->next] : NULL;

	switch (key) {
	case OPTION_DATA:
		/* An optional argument should follow "=", but nobody's program is called this. */
		if (!arg && next && (!strcasecmp(next, "symbol") || !strcasecmp(next, "mapping")))
			arg = state->argv[state->next++];
		view.kind = VIEW_DATA_SYMBOLS + (arg ? parse_choice("--data", arg, "symbol, mapping") : 0);
		break;
	case OPTION_SORT:
		view.key = parse_key(trim(arg));
		break;
	case OPTION_INLINE:
		view.inlined = true;
		break;
	case OPTION_TOTAL:
		view.by_total = true;
		break;
	case OPTION_CALLERS:
		view.callers_of = trim(arg);
		break;
	case OPTION_TOP:
		view.max_lines = parse_quantity("--top", arg, 0, 0, UINT32_MAX) ?: SIZE_MAX;
		break;
	case OPTION_WIDE:
		view.wide = true;
		break;
	case OPTION_FOLDED:
		view.folded_path = arg;
		break;
	case OPTION_FLAMEGRAPH:
		view.flamegraph_path = arg;
		break;
	case ARGP_KEY_SUCCESS:
		check_view(state);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp view_argp = { .options = options, .parser = parse_option };

/* A slip of the hand must not put text in place of a recording. @report may be NULL. */
void view_protect(const char *recording, const char *report)
{
	const char *const outputs[] = { report, view.folded_path, view.flamegraph_path };
	struct stat kept, output;

	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		if (!outputs[i] || !strcmp(outputs[i], "-"))
			continue;
		if (!strcmp(outputs[i], recording) || (!stat(recording, &kept) && !stat(outputs[i], &output) &&
						       kept.st_dev == output.st_dev && kept.st_ino == output.st_ino))
			die("%s is the recording; give the output another name", outputs[i]);
	}
}

/* Before the work, so that a bad path wastes none */
void view_open_files(void)
{
	if (view.folded_path)
		view.folded = open_report(view.folded_path);
	if (view.flamegraph_path)
		view.flamegraph = open_report(view.flamegraph_path);
}

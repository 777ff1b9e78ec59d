// SPDX-License-Identifier: GPL-2.0
/* perfmon report */
#include "reader.h"

static const char *paths[2], *output_path;
static size_t nr_paths;
static struct reader readers[2];

static void print_source(FILE *out, const struct reader *reader, const char *which)
{
	fputs(which, out);
	print_for_terminal(out, reader->path);
	if (reader->recording.title != reader->path) {
		fputs(": ", out);
		print_for_terminal(out, reader->recording.title);
	}
	fprintf(out, "\n%s sample%s lost.\n", grouped(reader->lost), plural(reader->lost));
}

static void print_event_name(FILE *out, const struct profile *profile)
{
	fputc('\n', out);
	print_for_terminal(out, profile->event);
	fprintf(out, ": %s sample%s", grouped(profile->samples), plural(profile->samples));
}

static void print_one(FILE *out, const struct reader *reader)
{
	const struct profile *profile;

	print_source(out, reader, "");
	for_each_profile(profile, &reader->recording) {
		print_event_name(out, profile);
		fprintf(out, ", for %s events\n", grouped(profile->events < (double)INT64_MAX ? profile->events : INT64_MAX));
		if (profile->samples)
			print_profile(out, &reader->recording, profile);
	}
}

static const struct profile *profile_of(const struct recording *recording, const char *event)
{
	const struct profile *profile;

	for_each_profile(profile, recording)
		if (profile->event == event)
			return profile;
	return NULL;
}

static void print_two(FILE *out)
{
	const struct profile *profile, *other;
	bool any = false;

	for (int side = 0; side < 2; side++) {
		for_each_profile(profile, &readers[side].recording) {
			other = profile_of(&readers[!side].recording, profile->event);
			if (!other)
				note("only %s has the event %s", paths[side], profile->event);
			any |= !!other;
		}
	}
	if (!any)
		die("the two recordings have no event in common");

	print_source(out, &readers[0], "first:  ");
	print_source(out, &readers[1], "second: ");
	for_each_profile(profile, &readers[0].recording) {
		other = profile_of(&readers[1].recording, profile->event);
		if (!other)
			continue;
		print_event_name(out, profile);
		fprintf(out, ", then %s\n", grouped(other->samples));
		if (profile->samples && other->samples)
			print_side_by_side(out, profile, other);
	}
}

enum { OPTION_IGNORED = 0x200 };

static const struct argp_option options[] = {
	{ "input", 'i', "FILE", 0, "Read FILE instead of perf.data. Give two to compare them", 0 },
	{ "output", 'o', "FILE", 0, "Print to FILE instead of standard output", 0 },
	/* What these ask of perf is always so here. */
	{ "stdio", OPTION_IGNORED, NULL, OPTION_HIDDEN, NULL, 0 },
	{ "no-children", OPTION_IGNORED, NULL, OPTION_HIDDEN, NULL, 0 },
	{ "show-nr-samples", 'n', NULL, OPTION_HIDDEN, NULL, 0 },
	{ "call-graph", 'g', NULL, OPTION_HIDDEN, NULL, 0 },
	{ "help", 'h', NULL, OPTION_HIDDEN, NULL, 0 },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case 'i':
	case ARGP_KEY_ARG:
		if (nr_paths == ARRAY_SIZE(paths))
			argp_error(state, "at most two recordings go side by side");
		paths[nr_paths++] = arg;
		break;
	case 'o':
		output_path = arg;
		break;
	case 'h':
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
		break;
	case OPTION_IGNORED:
	case 'n':
	case 'g':
		break;
	case ARGP_KEY_SUCCESS:
		if (nr_paths == 2 && (view.callers_of || view.folded_path || view.flamegraph_path))
			argp_error(state, "--callers, --folded and --flamegraph take one recording");
		if (!nr_paths)
			paths[nr_paths++] = "perf.data";
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

int report_main(int argc, char **argv)
{
	static const struct argp_child children[] = { { .argp = &view_argp }, {} };
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.children = children,
		.args_doc = "[FILE [FILE]]",
		.doc = "Show what 'perfmon record -o FILE' has recorded, or two recordings side by side.",
	};
	FILE *out;

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	for (size_t i = 0; i < nr_paths; i++) {
		view_protect(paths[i], output_path);
		objects_forget();
		read_recording(&readers[i], paths[i]);
		rank(&readers[i].recording);
		if (readers[i].is_truncated)
			note("%s is truncated; this is what is whole of it", paths[i]);
	}
	view_open_files();
	write_pictures(&readers[0].recording);
	if ((view.folded_path || view.flamegraph_path) && !output_path)
		return 0;

	out = open_report(output_path ?: "-");
	begin_report(out);
	if (nr_paths == 1)
		print_one(out, &readers[0]);
	else
		print_two(out);
	close_report(out, output_path);
	return 0;
}

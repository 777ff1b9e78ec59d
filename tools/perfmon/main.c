// SPDX-License-Identifier: GPL-2.0
#include <argp.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"

static const struct subcommand {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *summary;
} subcommands[] = {
	{ "stat", stat_main, "count events" },
	{ "record", record_main, "sample events, and show where they happen" },
	{ "report", report_main, "show a recording again, or two side by side" },
	{ "compare", compare_main, "run two commands in turns, and show how they differ" },
	{ "list", list_main, "show the events that this machine can count" },
	{ "doctor", doctor_main, "check that everything works, and say how to mend what does not" },
};

static void print_usage(FILE *out)
{
	fputs("Usage: perfmon SUBCOMMAND [OPTION...] [[--] COMMAND [ARG...]]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		fprintf(out, "  %-9s%s\n", subcommands[i].name, subcommands[i].summary);
	fputs("\n"
	      "  perfmon stat -- gzip -k big.tar\n"
	      "  perfmon stat -e page-faults,cs --per-thread -p 1234\n"
	      "  perfmon record -g -o perf.data -- make\n"
	      "  perfmon report --flamegraph make.svg\n"
	      "  perfmon compare -- './old input' './new input'\n"
	      "\n"
	      "'perfmon SUBCOMMAND --help' shows the options; perfmon(1) is the manual.\n", out);
}

static int run(const char *name, int argc, char **argv)
{
	static char full_name[32];

	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
		if (strcasecmp(name, subcommands[i].name))
			continue;
		snprintf(full_name, sizeof(full_name), "perfmon %s", subcommands[i].name);
		argv[0] = full_name;
		return subcommands[i].main(argc, argv);
	}
	if (!strcasecmp(name, "annotate") || !strcasecmp(name, "script"))
		die("'perf %s' reads what 'perfmon record -o perf.data' writes; see also 'perfmon report --sort line'",
		    name);
	if (!strcasecmp(name, "diff"))
		die("'perfmon report OLD NEW' puts two recordings side by side; 'perfmon compare' runs two commands");
	die("'%s' is not a subcommand; there are stat, record, report, compare, list and doctor", name);
}

int main(int argc, char **argv)
{
	const char *first = argv[argc > 0];

	argp_err_exit_status = EXIT_TROUBLE;
	/* A line at a time, so that the command's output does not tear ours. */
	setlinebuf(stderr);
	/* For the widths of characters. Names are taken for UTF-8 whatever the user's locale is. */
	setlocale(LC_CTYPE, "C.UTF-8");

	if (!first) {
		print_usage(stderr);
		return EXIT_TROUBLE;
	}
	if (!strcmp(first, "help") && argc > 2)
		return run(argv[2], 2, (char *[]){ NULL, "--help", NULL });
	if (!strcmp(first, "help") || !strcmp(first, "--help") || !strcmp(first, "-h"))
		print_usage(stdout);
	else if (!strcmp(first, "version") || !strcmp(first, "--version") || !strcmp(first, "-V"))
		puts("perfmon " VERSION);
	else
		return run(first, argc - 1, argv + 1);
	close_report(stdout, NULL);
	return 0;
}

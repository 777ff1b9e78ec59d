/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's harness is silent about tests that do not run. Here a fixture that
 * suits no model reports a skip, and a filter that matches nothing is an error.
 */
#ifndef SELFTEST_SELECTION_H
#define SELFTEST_SELECTION_H

#include "kselftest_harness.h"

#define FILTER_OPTIONS	"F:f:V:v:t:T:r:"

static inline void skip_absent(struct __test_metadata *_metadata,
			       struct __fixture_variant_metadata *variant)
{
	SKIP(return, "no model of this machine suits the fixture");
}

/* Replace the fixture's tests with one, FIXTURE.absent, that skips. */
static inline void mark_absent(struct __fixture_metadata *fixture)
{
	struct __test_metadata *test = calloc(1, sizeof(*test));

	test->name = "absent";
	test->fn = skip_absent;
	test->fixture = fixture;
	test->termsig = -1;
	test->timeout = TEST_TIMEOUT_DEFAULT;
	fixture->tests = NULL;
	__register_test(test);
}

static inline bool selects_any_test(int argc, char **argv)
{
	struct __fixture_variant_metadata no_variant = { .name = "" }, *variant;

	for (struct __fixture_metadata *fixture = __fixture_list; fixture; fixture = fixture->next)
		for (variant = fixture->variant ?: &no_variant; variant; variant = variant->next)
			for (struct __test_metadata *test = fixture->tests; test; test = test->next)
				if (test_enabled(argc, argv, fixture, variant, test))
					return true;
	return false;
}

static inline bool filter_matches(int option, char *name)
{
	char including[] = { '-', tolower(option), '\0' };

	return selects_any_test(3, (char *[]){ "", including, name, NULL });
}

/*
 * perfmon-selftests gives the same filters to several programs, and each filter need
 * only match in one. It names a file in which they note "-X NAME" for each that does.
 */
static inline bool check_filters(int argc, char **argv, FILE *matched)
{
	int option;

	optind = 1;
	while ((option = getopt(argc, argv, FILTER_OPTIONS)) != -1) {
		char *name = optarg;
		int next = optind;

		if (filter_matches(option, name)) {
			if (matched)
				fprintf(matched, "-%c %s\n", option, name);
		} else if (!matched) {
			fprintf(stderr, "%s: -%c %s matches no test\n", argv[0], option, name);
			return false;
		}
		/* The harness has used getopt() meanwhile. */
		optind = next;
	}
	if (optind < argc)
		fprintf(stderr, "%s: '%s' is not a filter\n", argv[0], argv[optind]);
	return optind >= argc;
}

static inline int run_selected_tests(int argc, char **argv)
{
	const char *notes = getenv("PERFMON_MATCHED_FILTERS");
	int status = test_harness_argv_check(argc, argv);
	FILE *matched = NULL;

	if (status != KSFT_PASS)
		return status;
	if (notes) {
		matched = fopen(notes, "a");
		if (!matched)
			ksft_exit_fail_perror(notes);
	}
	if (!check_filters(argc, argv, matched) || (matched && fclose(matched)))
		return KSFT_FAIL;
	if (!selects_any_test(argc, argv)) {
		/* perfmon-selftests was asked for no topic in particular. */
		if (getenv("PERFMON_TOPIC_IS_OPTIONAL"))
			return KSFT_PASS;
		fprintf(stderr, "%s: the filters leave no test\n", argv[0]);
		return KSFT_FAIL;
	}
	return test_harness_run(argc, argv);
}

#define test_harness_run run_selected_tests

#endif

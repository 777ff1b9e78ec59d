/* SPDX-License-Identifier: GPL-2.0 */
/* Fault injection into the calling thread's allocations and user copies */
#ifndef STRESS_INJECT_H
#define STRESS_INJECT_H

#include "test.h"

#define FAIL_NTH	"/proc/thread-self/fail-nth"
#define DEBUGFS		"/sys/kernel/debug/"

static inline void let_everything_fail(void)
{
	static const char * const settings[] = {
		"failslab/ignore-gfp-wait", "failslab/verbose", "fail_usercopy/verbose",
		"fail_page_alloc/ignore-gfp-wait", "fail_page_alloc/ignore-gfp-highmem",
		"fail_page_alloc/min-order", "fail_page_alloc/verbose",
	};
	char path[80];

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		snprintf(path, sizeof(path), DEBUGFS "%s", settings[i]);
		must(write_file(path, "0"));
	}
}

/* The @nth chance from now is to fail. Returns what disarm() takes. */
static inline int arm(int nth)
{
	int control = open(FAIL_NTH, O_RDWR);
	char text[16];

	must(write(control, text, sprintf(text, "%d", nth)));
	return control;
}

/* Returns the chances that were left: 0 if the failure came. Reading that is one more. */
static inline int disarm(int control)
{
	char text[16] = "";
	int left = pread(control, text, sizeof(text) - 1, 0) > 0 ? atoi(text) : 0;

	while (write(control, "0", 1) != 1)
		;
	close(control);
	return left;
}

#endif

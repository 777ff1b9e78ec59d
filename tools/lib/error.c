// SPDX-License-Identifier: MIT
/* Each thread's latest failure */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

#define MESSAGE_SIZE	768

static __thread struct {
	struct perfmon_error error;
	const char *remark;	/* if set, it is newer than the message */
	char message[MESSAGE_SIZE];
} latest;

const char *perfmon_errmsg(void)
{
	return latest.remark ?: *latest.message ? latest.message : "no error";
}

const struct perfmon_error *perfmon_last_error(void)
{
	return &latest.error;
}

int perfmon_fail(int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(latest.message, sizeof(latest.message), format, args);
	va_end(args);
	latest.remark = NULL;
	latest.error = (struct perfmon_error){ .index = PERFMON_NO_INDEX, .reg = PERFMON_NO_REG };
	errno = code;
	return -1;
}

int perfmon_fail_errno(const char *what)
{
	return perfmon_fail(errno, "%s: %m", what);
}

/* Safe in a signal handler. Leaves errno alone. */
int perfmon_fail_refused(unsigned long command, const struct perfmon_error *error)
{
	latest.error = *error;
	latest.remark = NULL;
	perfmon_explain(latest.message, sizeof(latest.message), command, error);
	return -1;
}

/*
 * Someone who named events knows nothing of elements and registers. Reword the
 * module's latest refusal as the given subject and the rule.
 */
int perfmon_fail_about(const char *format, ...)
{
	struct perfmon_error rule = {
		.reason = latest.error.reason,
		.value = latest.error.value,
		.index = PERFMON_NO_INDEX,
		.reg = PERFMON_NO_REG,
	};
	size_t length;
	va_list args;

	if (rule.reason == PERFMON_E_NONE)
		return -1;
	va_start(args, format);
	vsnprintf(latest.message, sizeof(latest.message) / 2, format, args);
	va_end(args);
	length = stpcpy(latest.message + strlen(latest.message), ": ") - latest.message;
	perfmon_explain(latest.message + length, sizeof(latest.message) - length, 0, &rule);
	return -1;
}

/* Give the module's latest refusal other words altogether. */
int perfmon_fail_saying(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(latest.message, sizeof(latest.message), format, args);
	va_end(args);
	return -1;
}

/* Say what is odd about a count, for a caller who takes any result but 0 as a failure. */
int perfmon_remark(int count_flags)
{
	if (count_flags & PERFMON_COUNT_NEVER_RAN)
		latest.remark = "an event has not counted yet: it was never started, or had no turn";
	else if (count_flags & PERFMON_COUNT_PARTIAL)
		latest.remark = "a count is too low: for some time the event was not counted";
	else if (count_flags & PERFMON_COUNT_SHARED)
		latest.remark = "the events take turns; perfmon_read_counts() scales their counts";
	else if (count_flags & PERFMON_COUNT_CLOCK)
		latest.remark = "this machine has no PMU, so nanoseconds stand in for cycles";
	return count_flags;
}

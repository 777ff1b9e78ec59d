// SPDX-License-Identifier: MIT
/* Each thread's latest failure */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

#define MESSAGE_SIZE	768

static __thread char message[MESSAGE_SIZE];
static const __thread char *remark;	/* if set, it is newer than the message */
static __thread struct perfmon_error last_error;

const char *perfmon_errmsg(void)
{
	return remark ?: *message ? message : "no error";
}

const struct perfmon_error *perfmon_last_error(void)
{
	return &last_error;
}

int perfmon_fail(int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	remark = NULL;
	last_error = (struct perfmon_error){ .index = PERFMON_NO_INDEX, .reg = PERFMON_NO_REG };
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
	last_error = *error;
	remark = NULL;
	perfmon_explain(message, sizeof(message), command, error);
	return -1;
}

/*
 * Someone who named events knows nothing of elements and registers. Reword the
 * module's latest refusal as the given subject and the rule.
 */
int perfmon_fail_about(const char *format, ...)
{
	struct perfmon_error rule = {
		.reason = last_error.reason,
		.value = last_error.value,
		.index = PERFMON_NO_INDEX,
		.reg = PERFMON_NO_REG,
	};
	size_t length;
	va_list args;

	if (rule.reason == PERFMON_E_NONE)
		return -1;
	va_start(args, format);
	vsnprintf(message, sizeof(message) / 2, format, args);
	va_end(args);
	length = stpcpy(message + strlen(message), ": ") - message;
	perfmon_explain(message + length, sizeof(message) - length, 0, &rule);
	return -1;
}

/* Say what is odd about a count, for a caller who takes any result but 0 as a failure. */
int perfmon_remark(int count_flags)
{
	if (count_flags & PERFMON_COUNT_NEVER_RAN)
		remark = "an event has not counted yet: it was never started, or had no turn";
	else if (count_flags & PERFMON_COUNT_PARTIAL)
		remark = "a count is too low: for some time the event was not counted";
	else if (count_flags & PERFMON_COUNT_SHARED)
		remark = "the events take turns; perfmon_read_counts() scales their counts";
	else if (count_flags & PERFMON_COUNT_CLOCK)
		remark = "this machine has no PMU, so nanoseconds stand in for cycles";
	return count_flags;
}

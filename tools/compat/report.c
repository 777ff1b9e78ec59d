// SPDX-License-Identifier: MIT
#include <stdatomic.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "explain.h"
#include "record.h"
#include "report.h"
#include "settings.h"

#define MAX_PARTS	8
#define say(...)	say_parts(&(struct parts){ { "perfmon-compat: ", __VA_ARGS__ } })

struct parts {
	const char *text[MAX_PARTS];
};

const char *digits_of(struct digits *digits, uint64_t value, unsigned int base)
{
	char *first = digits->text + sizeof(digits->text);

	*--first = '\0';
	do {
		*--first = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	return first;
}

/* One write, so that the lines of several threads do not mingle */
static void say_parts(const struct parts *parts)
{
	const char *const *text = parts->text;
	struct iovec line[MAX_PARTS + 1];
	int count;

	for (count = 0; count < MAX_PARTS && text[count]; count++)
		line[count] = (struct iovec){ (char *)text[count], strlen(text[count]) };
	line[count++] = (struct iovec){ "\n", 1 };
	if (writev(STDERR_FILENO, line, count) < 0)
		return;		/* there is nowhere else to say it */
}

void report_refusal(const struct call *call)
{
	char sentence[256];

	if (settings.verbosity != VERBOSITY_EXPLAIN)
		return;
	if (!call->rule)
		perfmon_explain(sentence, sizeof(sentence), call->command, &call->error);
	say(call->name, " failed with ", strerrorname_np(-call->failure) ?: "an error", ": ",
	    call->rule ?: sentence);
}

static void warn_once(atomic_flag *said, uint64_t pmds, const char *what)
{
	struct digits pmd;

	if (pmds && settings.verbosity != VERBOSITY_QUIET && !atomic_flag_test_and_set(said))
		say("PMD", digits_of(&pmd, __builtin_ctzll(pmds), 10), what);
}

/* The old structures have no place for these marks, and the counts would mislead. */
void report_counters(uint64_t clock_pmds, uint64_t stalled_pmds)
{
	static atomic_flag said_clock = ATOMIC_FLAG_INIT, said_stalled = ATOMIC_FLAG_INIT;

	warn_once(&said_clock, clock_pmds,
		  " counts nanoseconds in place of cycles, because this machine has no PMU");
	warn_once(&said_stalled, stalled_pmds,
		  " is too low: for some of the time no hardware counter could serve it");
}

void report_context(const struct record *record, const struct perfmon_status *status)
{
	const char *subject = "the context on descriptor ";
	struct digits digits;
	const char *fd = digits_of(&digits, record->fd, 10);

	/* Programs create a context, and write nothing, just to ask which registers there are. */
	if (settings.verbosity != VERBOSITY_EXPLAIN || !(record->history & HISTORY_WRITTEN))
		return;

	/* An Itanium program can start itself with no call; only active_ns shows that. */
	if (!(record->history & HISTORY_STARTED) && !status->active_ns)
		say(subject, fd, " was never started, so it counted nothing");
	else if (!(record->history & HISTORY_READ) && !status->samples && !status->notifications)
		say(subject, fd, " was never read, so its counts are lost");
	if (status->state == PERFMON_STATE_MASKED)
		say(subject, fd, " was left masked: it stopped counting at an overflow",
		    " and was not restarted");
}

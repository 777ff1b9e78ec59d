// SPDX-License-Identifier: MIT
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "explain.h"
#include "record.h"
#include "report.h"
#include "settings.h"

#define MAX_PARTS	12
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

static const char subject[] = "the context on descriptor ";

/* A period is written as a negative number, from which the counter rises. */
static void report_unreached_periods(int our_fd, const char *fd, uint16_t set)
{
	for (uint16_t num = 0; num < PERFMON_MAX_REGS; num++) {
		struct perfmon_reading pmd = { .num = num, .set = set };
		struct perfmon_call request = { .args = (uintptr_t)&pmd, .count = 1 };
		struct digits name, count, period;

		if (!ioctl(our_fd, PERFMON_IOC_READ_PMDS, &request) && (int64_t)pmd.last_reset < 0 &&
		    pmd.value >= pmd.last_reset)
			say(subject, fd, " took no sample: PMD", digits_of(&name, num, 10), " counted ",
			    digits_of(&count, pmd.value - pmd.last_reset, 10), ", and stayed below its period of ",
			    digits_of(&period, -pmd.last_reset, 10));
	}
}

void report_context(const struct record *record, int our_fd, const struct perfmon_status *status)
{
	struct digits digits, skipped;
	const char *fd = digits_of(&digits, record->fd, 10);

	/* Programs create a context, and write nothing, just to ask which registers there are. */
	if (settings.verbosity != VERBOSITY_EXPLAIN || !(record->history & HISTORY_WRITTEN))
		return;

	/* An Itanium program can start itself with no call; only active_ns shows that. */
	if (!(record->history & HISTORY_STARTED) && !status->active_ns)
		say(subject, fd, " was never started, so it counted nothing");
	else if (!(record->history & HISTORY_READ) && !status->samples && !status->notifications)
		say(subject, fd, " was never read, so its counts are lost");
	if (status->active_ns && !status->overflows)
		report_unreached_periods(our_fd, fd, status->active_set);
	if (status->skipped > status->overflows / 2)
		say(subject, fd, " lost ", digits_of(&skipped, status->skipped, 10),
		    " samples, over half, as they fell due faster than interrupts may come");
	if (status->state == PERFMON_STATE_MASKED)
		say(subject, fd, " was left masked: it stopped counting at an overflow",
		    " and was not restarted");
}

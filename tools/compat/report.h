/* SPDX-License-Identifier: MIT */
/* What an old program cannot tell its user, on standard error */
#ifndef COMPAT_REPORT_H
#define COMPAT_REPORT_H

#include "call.h"

struct record;

struct digits {
	char text[24];
};

/* snprintf() is not for signal handlers. */
const char *digits_of(struct digits *digits, uint64_t value, unsigned int base);

void report_refusal(const struct call *call);
void report_counters(uint64_t clock_pmds, uint64_t stalled_pmds);
/* @our_fd is a descriptor of the context. */
void report_context(const struct record *record, int our_fd, const struct perfmon_status *status);

#endif

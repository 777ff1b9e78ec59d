/* SPDX-License-Identifier: MIT */
#ifndef COMPAT_V20_H
#define COMPAT_V20_H

struct call;
struct perfmon_status;
struct record;

/* The program is about to close this descriptor. No status: it is a context no more. */
void v20_closing(struct call *call, struct record *record, const struct perfmon_status *status);

#endif

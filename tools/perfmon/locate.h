/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_LOCATE_H
#define PERFMON_LOCATE_H

#include "perfdata.h"

/* Where a live sample and its callers are */
struct located {
	struct mapped code[MAX_PLACES];		/* with no object where the chain is cut */
	size_t count;
	struct mapped data;
	struct chain chain;			/* what the view is of */
};

/* The result lasts until the next call. */
const struct located *locate(struct perfmon *pm, const struct perfmon_sample *sample);

#endif

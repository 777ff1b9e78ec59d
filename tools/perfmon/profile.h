/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_PROFILE_H
#define PERFMON_PROFILE_H

#include "object.h"

enum profile_kind { PROFILE_FUNCTIONS, PROFILE_DATA_SYMBOLS, PROFILE_DATA_MAPPINGS };

/* The samples of one event */
struct profile {
	enum profile_kind kind;
	uint64_t samples;
	double events;		/* that they stand for */
	uint64_t unplaced;	/* in no known mapping */
	void *places;
	size_t nr_places;
};

void profile_add(struct profile *profile, struct perfmon *pm, const struct perfmon_sample *sample);
void profile_print(const struct profile *profile, FILE *out, size_t max_lines);

#endif

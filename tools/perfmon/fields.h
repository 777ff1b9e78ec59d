/* SPDX-License-Identifier: GPL-2.0 */
/* One line of CSV or JSON, or the heading of CSV. New fields go at the end. */
#ifndef PERFMON_FIELDS_H
#define PERFMON_FIELDS_H

#include "util.h"

struct fields {
	FILE *out;
	enum { FIELD_NAMES, CSV_VALUES, JSON_MEMBERS } kind;
	bool begun;
};

void text_field(struct fields *fields, const char *name, bool present, const char *text);
void number_field(struct fields *fields, const char *name, bool present, uint64_t number);
/* A negative number is absent. */
void real_field(struct fields *fields, const char *name, double real);
void end_fields(struct fields *fields);

#endif

// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "fields.h"

/* Returns whether the caller is to print the value. */
static bool begin_field(struct fields *fields, const char *name, bool present)
{
	if (fields->kind == JSON_MEMBERS)
		fprintf(fields->out, "%s\"%s\": %s", fields->begun ? ", " : "{", name,
			present ? "" : "null");
	else
		fprintf(fields->out, "%s%s", fields->begun ? "," : "",
			fields->kind == FIELD_NAMES ? name : "");
	fields->begun = true;
	return present && fields->kind != FIELD_NAMES;
}

void text_field(struct fields *fields, const char *name, bool present, const char *text)
{
	if (!begin_field(fields, name, present))
		return;
	if (fields->kind == JSON_MEMBERS)
		print_for_json(fields->out, text);
	else
		print_for_csv(fields->out, text, ",");
}

void number_field(struct fields *fields, const char *name, bool present, uint64_t number)
{
	if (begin_field(fields, name, present))
		fprintf(fields->out, "%" PRIu64, number);
}

void real_field(struct fields *fields, const char *name, double real)
{
	if (begin_field(fields, name, real >= 0))
		fprintf(fields->out, "%.6f", real);
}

void end_fields(struct fields *fields)
{
	fputs(fields->kind == JSON_MEMBERS ? "}\n" : "\n", fields->out);
}

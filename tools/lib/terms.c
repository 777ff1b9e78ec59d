// SPDX-License-Identifier: MIT
/* perf's way to spell out an event, as in cpu/event=0x3c,umask=1,inv/ */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* "config:0-7,32-35" puts a value's lowest eight bits there, and its next four there. */
static int apply_format(const char *term, const char *format, uint64_t value, struct perfmon_event *event)
{
	uint64_t *config = !strncmp(format, "config:", 7) ? &event->config :
			   !strncmp(format, "config1:", 8) ? &event->config1 : NULL;
	char *rest = strchr(format, ':');

	if (!config)
		return perfmon_fail(ENOTSUP, "the term '%s' is not served", term);
	while (*rest) {
		unsigned int bit = strtoul(rest + 1, &rest, 10);
		unsigned int last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : bit;

		for (; bit <= last && bit < 64; bit++, value >>= 1)
			*config = (*config & ~BIT(bit)) | (value & 1) << bit;
	}
	return value ? perfmon_fail(EINVAL, "the value of '%s' is too large for %s", term, format) : 0;
}

static bool read_definition(const char *pmu, const char *folder, const char *name, char *text, size_t size)
{
	char file[MAX_NAME + 16];

	snprintf(file, sizeof(file), "%s/%s", folder, name);
	return !strchr(name, '/') && perfmon_read_pmu_file(pmu, file, text, size);
}

static int parse_term(const char *pmu, char *term, struct perfmon_event *event, char *label)
{
	char *text = strchr(term, '='), *end, definition[MAX_NAME + 1];
	uint64_t value = 1;

	if (text)
		*text++ = '\0';
	if (!text && read_definition(pmu, "events", term, definition, sizeof(definition)))
		return perfmon_parse_terms(pmu, definition, event, label);
	for (char *letter = term; *letter; letter++)
		*letter = tolower((unsigned char)*letter);

	if (text && *text && !strcmp(term, "name")) {
		strcpy(label, text);
		return 0;
	}
	if (!strcmp(term, "period") || !strcmp(term, "freq"))
		return perfmon_fail(ENOTSUP, "all events share one %s: give it with -c or -F", term);
	if (text) {
		errno = 0;
		value = strtoull(text, &end, tolower((unsigned char)text[!!*text]) == 'x' ? 16 : 10);
		if (!isdigit((unsigned char)*text) || *end || errno)
			return perfmon_fail(EINVAL, "'%s' takes a number such as 60 or 0x3c, not '%s'", term, text);
	}

	if (!strcmp(term, "config") || !strcmp(term, "config1"))
		sprintf(definition, "%.7s:0-63", term);
	else if (!read_definition(pmu, "format", term, definition, sizeof(definition)))
		return perfmon_fail(ENOENT, "'%s' is in neither format/ nor events/ of %s/%s", term,
				    "/sys/bus/event_source/devices", pmu);
	return apply_format(term, definition, value, event);
}

/* A term name=TEXT goes to @label. */
int perfmon_parse_terms(const char *pmu, const char *terms, struct perfmon_event *event, char *label)
{
	char copy[MAX_NAME + 1], *rest = copy, *term;

	snprintf(copy, sizeof(copy), "%s", terms);
	event->control |= PERFMON_GENERIC_RAW;
	while ((term = strsep(&rest, ",")))
		if (*term && parse_term(pmu, term, event, label))
			return -1;
	return 0;
}

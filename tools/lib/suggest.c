// SPDX-License-Identifier: MIT
/* What might have been meant by a name that nobody knows */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "internal.h"

struct search {
	const char *typed;
	size_t length;
	const char *ends;	/* the part of a name that is compared */
	unsigned int limit;	/* a suggestion needs fewer edits than this */
	char best[MAX_NAME + 1];
};

static bool alike(unsigned char a, unsigned char b)
{
	return tolower(a) == tolower(b) || (!isalnum(a) && !isalnum(b));
}

/* Letters to add, drop, change or swap, to turn one into the other */
static unsigned int edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
	unsigned int rows[3][MAX_NAME + 1];

	for (size_t i = 0; i <= a_length; i++) {
		unsigned int *row = rows[i % 3], *above = rows[(i + 2) % 3];

		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + !alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

/* libpfm4's names may begin with "pmu::". */
static const char *without_pmu(const char *name)
{
	const char *pmu_end = strstr(name, "::");

	return pmu_end ? pmu_end + 2 : name;
}

static int consider(const char *name, const char *source, const char *description, void *data)
{
	struct search *search = data;
	const char *event = without_pmu(name);
	size_t length = MIN(strcspn(event, search->ends), MAX_NAME);
	unsigned int distance = edits(search->typed, search->length, event, length);

	(void)source;
	(void)description;
	/* The start of a name, such as "instr", is as good as a slip or two. */
	if (search->length >= 3 && !strncasecmp(search->typed, event, search->length))
		distance = MIN(distance, MIN(search->length / 3, 2));
	if (distance < search->limit) {
		search->limit = distance;
		snprintf(search->best, sizeof(search->best), "%.*s", (int)(event - name + length),
			 name);
	}
	return 0;
}

static struct search find_nearest(const char *name, const char *ends)
{
	struct search search = { .typed = without_pmu(name), .ends = ends };

	search.length = MIN(strcspn(search.typed, ends), MAX_NAME);
	search.limit = MIN(search.length / 3, 4) + 1;
	perfmon_list_events(consider, &search);
	return search;
}

int perfmon_fail_unknown(const char *name)
{
	struct search search = find_nearest(name, ":");

	if (*search.best && strcasecmp(search.best, name))
		return perfmon_fail(ENOENT, "unknown event '%s'; did you mean '%s'?", name,
				    search.best);
	return perfmon_fail(ENOENT, "unknown event '%s'; %s", name,
			    strpbrk(name, " ;{}") ? "only commas go between events" :
			    "'perfmon list' shows those of this machine");
}

/* The event is known, but not with the unit masks that it has, or lacks. */
int perfmon_fail_unit_mask(const char *name, const char *fault)
{
	struct search search = find_nearest(name, "");

	if (*search.best && strcasecmp(search.best, name))
		return perfmon_fail(EINVAL, "event '%s': %s; did you mean '%s'?", name, fault,
				    search.best);
	return perfmon_fail(EINVAL, "event '%s': %s; 'perfmon list' shows the choices", name, fault);
}

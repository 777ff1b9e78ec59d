// SPDX-License-Identifier: MIT
/* A list of names, as people type it, into events */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define SEPARATORS	",\n"
#define MAX_PRECISE	3

static bool made_of(const char *text, const char *letters)
{
	return *text && !text[strspn(text, letters)];
}

/* Copy a name without the space at its ends and round its punctuation. */
static int tidy(char *name, const char *text, size_t length)
{
	bool space = false;
	size_t used = 0;

	for (size_t i = 0; i < length; i++) {
		unsigned char c = text[i];

		if (isspace(c)) {
			space = true;
			continue;
		}
		if (c < ' ' || c > '~')
			return perfmon_fail(EINVAL, "an event's name cannot hold the byte 0x%02x", c);
		if (used + 2 > MAX_NAME)
			return perfmon_fail(ENAMETOOLONG, "the event '%.30s...' has too long a name",
					    name);
		if (space && used && !strchr(":=/", c) && !strchr(":=/", name[used - 1]))
			name[used++] = ' ';
		name[used++] = c;
		space = false;
	}
	name[used] = '\0';
	return 0;
}

struct modifiers {
	unsigned int levels;
	unsigned int refused_levels;	/* libpfm4's "k=0" */
	unsigned int precise;
};

static unsigned int level_of(char letter)
{
	return tolower(letter) == 'u' ? PERFMON_LEVEL_USER :
	       tolower(letter) == 'k' ? PERFMON_LEVEL_KERNEL : 0;
}

static bool take_modifier(const char *word, struct modifiers *modifiers)
{
	if (level_of(word[0]) && !strcmp(word + 1, "=0")) {
		modifiers->refused_levels |= level_of(word[0]);
	} else if (level_of(word[0]) && !strcmp(word + 1, "=1")) {
		modifiers->levels |= level_of(word[0]);
	} else if (made_of(word, "ukpUKP")) {
		for (; *word; word++) {
			modifiers->levels |= level_of(*word);
			modifiers->precise += !level_of(*word);
		}
	} else {
		return false;
	}
	return true;
}

/* Copy @name to @bare without its levels and its precision, which go to @event. */
static int strip_modifiers(char *bare, const char *name, struct event *event)
{
	const char *pmu_end = strstr(name, "::");
	const char *rest = strchrnul(pmu_end ? pmu_end + 2 : name, ':');
	struct modifiers modifiers = {};
	char *end = mempcpy(bare, name, rest - name);

	for (*end = '\0'; *rest; *end = '\0') {
		size_t length = strcspn(++rest, ":");
		char *word = end + 1;

		*(char *)mempcpy(word, rest, length) = '\0';
		rest += length;
		if (!strcasecmp(word, "h") || !strcasecmp(word, "h=1") || !strncasecmp(word, "mg", 3))
			return perfmon_fail(ENOTSUP, "event '%s': the only levels are :u and :k",
					    name);
		if (length && !take_modifier(word, &modifiers)) {
			*end = ':';
			end = word + length;
		}
	}

	if (modifiers.refused_levels) {
		modifiers.levels = (modifiers.levels ?: BOTH_LEVELS) & ~modifiers.refused_levels;
		if (!modifiers.levels)
			return perfmon_fail(EINVAL, "event '%s' counts at no level", name);
	}
	if (modifiers.precise > MAX_PRECISE)
		return perfmon_fail(EINVAL, "event '%s': :ppp is the most precise", name);
	event->asked_levels = modifiers.levels;
	event->public.control = PERFMON_GENERIC_PRECISE(modifiers.precise);
	return 0;
}

/* Returns where the number ends, or NULL. */
static const char *parse_number(const char *text, int base, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && end != text && !errno ? end : NULL;
}

/* mem:ADDRESS[/LENGTH][:ACCESS], with perf's defaults */
static int parse_breakpoint(const char *name, struct perfmon_event *event)
{
	const char *rest = name + strlen("mem:");
	uint64_t access = 0, length = 0;

	/* nm and /proc print addresses in hexadecimal, without a prefix. */
	rest = parse_number(rest, 16, &event->config);
	if (rest && *rest == '/') {
		rest = parse_number(rest + 1, 10, &length);
		if (rest && length != 1 && length != 2 && length != 4 && length != 8)
			return perfmon_fail(EINVAL, "event '%s': the length must be 1, 2, 4 or 8",
					    name);
	}
	if (!rest || (*rest && (*rest != ':' || !made_of(rest + 1, "rwxRWX"))))
		return perfmon_fail(EINVAL, "event '%s' should look like %s", name,
				    "mem:0x404028:w or mem:HEX_ADDRESS[/LENGTH][:rwx]");

	if (strpbrk(rest, "rR") || !*rest)
		access |= PERFMON_GENERIC_BP_READ;
	if (strpbrk(rest, "wW") || !*rest)
		access |= PERFMON_GENERIC_BP_WRITE;
	if (strpbrk(rest, "xX"))
		access |= PERFMON_GENERIC_BP_EXEC;
	if (!length && access == PERFMON_GENERIC_BP_EXEC)
		length = sizeof(long);
	else if (!length)
		length = event->config % 2 ? 1 : event->config % 4 ? 2 : 4;
	event->control |= PERFMON_GENERIC_BREAKPOINT | access | PERFMON_GENERIC_BP_LEN(length);
	return 0;
}

static bool parse_raw(const char *name, struct perfmon_event *event)
{
	const char *end = tolower(*name) == 'r' ? parse_number(name + 1, 16, &event->config) : NULL;

	if (!end || *end)
		return false;
	event->control |= PERFMON_GENERIC_RAW;
	return true;
}

static unsigned int flags_of(const struct perfmon_event *event)
{
	if (event_type(event) != PERFMON_GENERIC_SOFTWARE)
		return 0;
	switch (event->config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return PERFMON_EVENT_TIME | PERFMON_EVENT_ANY_LEVEL;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
	case PERF_COUNT_SW_CPU_MIGRATIONS:
		return PERFMON_EVENT_ANY_LEVEL;
	default:
		return 0;
	}
}

/* Returns the name under which the event is shown, or NULL. */
static const char *look_up(char *name, struct perfmon_event *event)
{
	char *attributes = strchrnul(name, ':');
	bool has_attributes = *attributes;
	const char *shown;

	if (!strncasecmp(name, "mem:", strlen("mem:")) || !strcasecmp(name, "mem"))
		return parse_breakpoint(has_attributes ? name : "mem:", event) ? NULL : name;

	*attributes = '\0';
	shown = perfmon_find_common(name, event) ?: parse_raw(name, event) ? name : NULL;
	if (!has_attributes && shown)
		return shown;
	if (shown) {
		perfmon_fail(EINVAL, "event '%s' takes :u, :k and :p, but not ':%s'", shown,
			     attributes + 1);
		return NULL;
	}
	if (has_attributes)
		*attributes = ':';
	return perfmon_find_in_libpfm(name, event) ? NULL : name;
}

static const struct core_kind *find_core_kind(const char *name, size_t length)
{
	for_each_core_kind(kind)
		if (strlen(kind->name) == length && !strncasecmp(name, kind->name, length))
			return kind;
	return NULL;
}

/* Fill in @event, and copy to @shown the name under which it is shown. */
static int parse_plain(const char *name, struct event *event, char *shown)
{
	char bare[MAX_NAME + 1];
	const char *usual;

	if (strip_modifiers(bare, name, event))
		return -1;
	usual = look_up(bare, &event->public);
	if (!usual)
		return -1;
	strcpy(shown, usual);
	return 0;
}

/* Likewise for KIND/EVENT/[MODIFIERS], as in "cpu_atom/cycles/u" */
static int parse_on_core_kind(const char *name, struct event *event, char *shown)
{
	const char *first = strchr(name, '/'), *last = strrchr(name, '/');
	const struct core_kind *kind = find_core_kind(name, first - name);
	char inner[MAX_NAME + 1];

	if (!kind)
		return perfmon_fail(ENOENT, "event '%s': this machine has no kind of core called %.*s",
				    name, (int)(first - name), name);
	if (last <= first + 1)
		return perfmon_fail(EINVAL, "event '%s' should look like %s/cycles/", name, kind->name);
	snprintf(inner, sizeof(inner), "%.*s:%s", (int)(last - first - 1), first + 1, last + 1);
	if (parse_plain(inner, event, stpcpy(stpcpy(shown, kind->name), "/")))
		return -1;
	strcat(shown, "/");

	if (!event_needs_pmu(&event->public))
		return perfmon_fail(EINVAL, "event '%s': only a hardware event can be tied to %s",
				    name, "a kind of core");
	if (event_core_kind(&event->public) && event_core_kind(&event->public) != kind->type)
		return perfmon_fail(EINVAL, "event '%s' is another kind of core's; %s", name,
				    "'perfmon list' shows each kind's names");
	event->public.control |= PERFMON_GENERIC_PMU(kind->type);
	return 0;
}

static int add_event(struct perfmon *pm, const char *name)
{
	struct event event = {}, *events;
	bool names_kind = !strncasecmp(name, "cpu_", strlen("cpu_")) && strchr(name, '/');
	char shown[2 * MAX_NAME];

	if (pm->head.nr_events == MAX_EVENTS)
		return perfmon_fail(E2BIG, "a context may have at most %d events", MAX_EVENTS);
	if (names_kind ? parse_on_core_kind(name, &event, shown) : parse_plain(name, &event, shown))
		return -1;
	event.public.flags = flags_of(&event.public);

	events = reallocarray(pm->events, pm->head.nr_events + 1, sizeof(*events));
	if (!events)
		return perfmon_fail_errno(name);
	pm->events = events;
	event.public.name = strdup(shown);
	if (!event.public.name)
		return perfmon_fail_errno(name);
	events[pm->head.nr_events++] = event;
	return 0;
}

int perfmon_parse_events(struct perfmon *pm, const char *list)
{
	while (list && *list) {
		size_t length = strcspn(list, SEPARATORS);
		char name[MAX_NAME + 1];

		if (tidy(name, list, length) || (*name && add_event(pm, name)))
			return -1;
		list += length + strspn(list + length, SEPARATORS);
	}
	if (!pm->head.nr_events)
		return perfmon_fail(EINVAL, "the list of events is empty");
	return 0;
}

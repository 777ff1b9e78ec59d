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
		if (space && used && !strchr(":=/,", c) && !strchr(":=/,", name[used - 1]))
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
	shown = perfmon_find_common(name, event);
	if (!shown && ((!has_attributes && perfmon_find_cache_event(name, event)) || parse_raw(name, event)))
		shown = name;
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

static bool is_breakpoint(const char *name)
{
	return !strncasecmp(name, "mem", strlen("mem")) && strchr(": \t", name[strlen("mem")]);
}

/* libpfm4's attributes have an equals sign too, but after a colon. */
static bool is_terms(const char *pmu, const char *text)
{
	char file[MAX_NAME + 16], definition[8];

	snprintf(file, sizeof(file), "events/%s", text);
	return (strpbrk(text, "=,") && !strchr(text, ':')) ||
	       (!perfmon_find_common(text, &(struct perfmon_event){}) &&
		perfmon_read_pmu_file(pmu, file, definition, sizeof(definition)));
}

/* What is between the slashes. @modifiers begins with a colon. */
static int parse_inside(const char *pmu, const char *text, const char *modifiers, struct event *event,
			char *shown, char *label)
{
	char whole[2 * MAX_NAME + 2];

	if (!is_terms(pmu, text)) {
		if (sprintf(whole, "%s%s", text, modifiers) <= MAX_NAME)
			return parse_plain(whole, event, shown);
		return perfmon_fail(ENAMETOOLONG, "the event '%.30s...' has too long a name", text);
	}
	if (strip_modifiers(whole, modifiers, event))
		return -1;
	if (*whole)
		return perfmon_fail(EINVAL, "event '%s' takes u, k and p, but not '%s'", text, whole + 1);
	strcpy(shown, text);
	return perfmon_parse_terms(pmu, text, &event->public, label);
}

/* Likewise for PMU/EVENT/[MODIFIERS], as in "cpu_atom/cycles/u" or "cpu/event=0x3c/" */
static int parse_on_pmu(const char *name, struct event *event, char *shown)
{
	const char *first = strchr(name, '/'), *last = strrchr(name, '/');
	const struct core_kind *kind = find_core_kind(name, first - name);
	const char *pmu = kind ? kind->name : "cpu";
	char text[MAX_NAME + 1], modifiers[MAX_NAME + 1], label[MAX_NAME + 1] = "";

	if (!kind && !strncasecmp(name, "cpu_", strlen("cpu_")))
		return perfmon_fail(ENOENT, "event '%s': this machine has no kind of core called %.*s",
				    name, (int)(first - name), name);
	if (!kind && strncasecmp(name, "cpu/", strlen("cpu/")))
		return perfmon_fail(ENOENT, "event '%s': only the cores' own PMU is served, as cpu/.../", name);
	if (last <= first + 1)
		return perfmon_fail(EINVAL, "event '%s' should look like %s/cycles/", name, pmu);

	sprintf(text, "%.*s", (int)(last - first - 1), first + 1);
	sprintf(modifiers, ":%s", last + 1 + (last[1] == ':'));
	if (parse_inside(kind ? pmu : perfmon_core_kinds()->name ?: pmu, text, modifiers, event,
			 stpcpy(stpcpy(shown, pmu), "/"), label))
		return -1;
	strcat(shown, "/");
	if (*label)
		strcpy(shown, label);
	if (!kind)
		return 0;

	if (!event_needs_pmu(&event->public))
		return perfmon_fail(EINVAL, "event '%s': only a hardware event can be tied to %s",
				    name, "a kind of core");
	if (event_core_kind(&event->public) && event_core_kind(&event->public) != kind->type)
		return perfmon_fail(EINVAL, "event '%s' is another kind of core's; %s", name,
				    "'perfmon list' shows each kind's names");
	event->public.control |= PERFMON_GENERIC_PMU(kind->type);
	return 0;
}

static int add_event(struct perfmon *pm, const char *name, unsigned int group)
{
	struct event event = { .group = group }, *events;
	bool names_pmu = !is_breakpoint(name) && strchr(name, '/');
	char shown[2 * MAX_NAME];

	if (pm->head.nr_events == MAX_EVENTS)
		return perfmon_fail(E2BIG, "a context may have at most %d events", MAX_EVENTS);
	if (names_pmu ? parse_on_pmu(name, &event, shown) : parse_plain(name, &event, shown))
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

/* Between a pair of slashes, a comma separates terms. A breakpoint's slash has no partner. */
static size_t name_length(const char *list)
{
	size_t length = strcspn(list, ",\n{}/");
	const char *partner;

	if (list[length] != '/')
		return length;
	partner = is_breakpoint(list + strspn(list, " \t\r")) ? NULL : strchr(list + length + 1, '/');
	if (partner)
		length = partner - list;
	return length + strcspn(list + length, ",\n{}");
}

/* Each name gets @suffix. Returns the brace or the end at which the names stop, or NULL. */
static const char *parse_names(struct perfmon *pm, const char *list, const char *suffix, unsigned int group)
{
	while (*list && !strchr("{}", *list)) {
		size_t length = name_length(list);
		char name[MAX_NAME + 1];

		if (tidy(name, list, length))
			return NULL;
		if (*name && list[length] == '{') {
			perfmon_fail(EINVAL, "a comma is missing between '%s' and '{'", name);
			return NULL;
		}
		if (strlen(name) + strlen(suffix) > MAX_NAME) {
			perfmon_fail(ENAMETOOLONG, "the event '%.30s...' has too long a name", name);
			return NULL;
		}
		if (*name && add_event(pm, strcat(name, suffix), group))
			return NULL;
		list += length + strspn(list + length, ",\n");
	}
	return list;
}

/* {EVENT,...}[:MODIFIERS]. Returns its end, or NULL. */
static const char *parse_group(struct perfmon *pm, const char *list)
{
	const char *end = *list == '{' ? strpbrk(list + 1, "{}") : NULL;
	char suffix[MAX_NAME + 1];
	size_t length;

	if (!end || *end != '}') {
		perfmon_fail(EINVAL, "the braces do not pair up; a group looks like {cycles,instructions}");
		return NULL;
	}
	length = strcspn(++end, ",\n");
	if (tidy(suffix, end, length))
		return NULL;
	if (*suffix && *suffix != ':') {
		perfmon_fail(EINVAL, "a comma or a colon is missing between '}' and '%s'", suffix);
		return NULL;
	}
	return parse_names(pm, list + 1, suffix, pm->head.nr_events + 1) ? end + length : NULL;
}

int perfmon_parse_events(struct perfmon *pm, const char *list)
{
	while (list && *list) {
		list = strchr("{}", *list) ? parse_group(pm, list) : parse_names(pm, list, "", 0);
		if (!list)
			return -1;
	}
	if (!pm->head.nr_events)
		return perfmon_fail(EINVAL, "the list of events is empty");
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* The sections that follow a perf.data's records */
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "perfdata.h"

static void put_string(const char *text)
{
	put32(padded_size(text));
	put_padded(text);
}

static void put_event_descriptions(const struct perfmon_count *counts)
{
	put32(perfmon_nr_events(session.first));
	put32(PERF_ATTR_SIZE_VER3);
	for (unsigned int i = 0; i < perfmon_nr_events(session.first); i++) {
		put_attr(i, &counts[i]);
		put32(1);
		put_string(perfdata_event_name(i, &counts[i]));
		put64(id_of(i));
	}
}

/* With it perf finds debug files, and notices a program that has been rebuilt. */
static void put_build_id(const struct object *object)
{
	/* The id is that of the host, rather than of a guest. */
	struct build_id_record record = { .pid = KERNEL_PID, .size = object->exported.build_id_size };

	if (!object->exported.has_build_id || strlen(object->path) >= PATH_MAX)
		return;
	memcpy(record.id, object->exported.build_id, sizeof(record.id));
	put_record_header(0, PERF_RECORD_MISC_USER | BUILD_ID_HAS_SIZE, sizeof(record) + padded_size(object->path));
	put(&record, sizeof(record));
	put_padded(object->path);
}

struct numbered_text {
	const char *text;

	uint32_t number;
};

/* A text is spelt out only the first time. NULL has the number 0. */
static void put_text(const char *text)
{
	static struct table texts = TABLE(struct numbered_text, number);
	struct numbered_text *known = text ? table_get(&texts, &(struct numbered_text){ .text = text }) : NULL;

	if (!known || known->number) {
		put32(known ? known->number : 0);
		return;
	}
	known->number = texts.count;
	put32(known->number);
	put_string(text);
}

static void put_place(const struct place *place)
{
	put64(place->offset);
	put32(place->is_data);
	put32(place->nr_locations);
	for (const struct location *it = place->locations; it < place->locations + place->nr_locations; it++) {
		put64(it->function->start);
		put_text(it->function->name);
		put_text(it->function->module);
		put_text(it->file);
		put32(it->line);
	}
}

/* So the recording needs none of the files that ran. */
static void put_names(void)
{
	struct object *object;

	put32(NAMES_VERSION);
	for_each_entry(object, &objects) {
		if (!object->nr_places)
			continue;
		put_text(object->path);
		put(exported_stamp(object), sizeof(struct stamp));
		put64(object->nr_places);
		for (size_t i = 0; i < object->nr_places; i++)
			put_place(object->places[i]);
	}
}

void put_feature(enum feature feature, const struct perfmon_count *counts, char *const *argv)
{
	const struct object *object;
	struct utsname system;
	int argc = 0;

	uname(&system);
	switch (feature) {
	case FEATURE_BUILD_ID:
		for_each_entry(object, &objects)
			put_build_id(object);
		break;
	case FEATURE_HOSTNAME:
		put_string(system.nodename);
		break;
	case FEATURE_OSRELEASE:
		put_string(system.release);
		break;
	case FEATURE_ARCH:
		put_string(system.machine);
		break;
	case FEATURE_NRCPUS:
		put32(sysconf(_SC_NPROCESSORS_CONF));
		put32(sysconf(_SC_NPROCESSORS_ONLN));
		break;
	case FEATURE_CMDLINE:
		while (argv[argc])
			argc++;
		put32(argc);
		while (*argv)
			put_string(*argv++);
		break;
	case FEATURE_EVENT_DESC:
		put_event_descriptions(counts);
		break;
	default:
		put_names();
		break;
	}
}

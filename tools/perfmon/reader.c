// SPDX-License-Identifier: GPL-2.0
/* A perf.data's header, events and sections */
#include <byteswap.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "elf_file.h"
#include "reader.h"
#include "symbols.h"

static const char *being_read;

void reader_fail(const char *fault)
{
	die("%s is damaged: %s", being_read, fault);
}

static struct cursor take_part(struct cursor *cursor, size_t size)
{
	if (size > (size_t)(cursor->end - cursor->next))
		reader_fail("a record or a section is shorter than its contents");
	cursor->next += size;
	return (struct cursor){ cursor->next - size, cursor->next };
}

void take(struct cursor *cursor, void *to, size_t size)
{
	memcpy(to, take_part(cursor, size).next, size);
}

uint32_t take32(struct cursor *cursor)
{
	uint32_t value;

	take(cursor, &value, sizeof(value));
	return value;
}

uint64_t take64(struct cursor *cursor)
{
	uint64_t value;

	take(cursor, &value, sizeof(value));
	return value;
}

/* The result is interned. */
const char *take_padded(struct cursor *cursor, size_t size)
{
	const char *text = take_part(cursor, size).next;

	if (!memchr(text, '\0', size))
		reader_fail("a name has no end");
	return intern(text);
}

static const char *take_string(struct cursor *cursor)
{
	return take_padded(cursor, take32(cursor));
}

/* Returns false if the file ends first. */
static bool read_bytes(struct reader *reader, void *to, size_t size)
{
	if (!size || fread(to, size, 1, reader->file) == 1)
		return true;
	if (ferror(reader->file))
		die("cannot read %s: %m", reader->path);
	reader->is_truncated = true;
	return false;
}

/* Returns what is to be freed, or NULL if the file ends first. */
static char *read_section(struct reader *reader, struct section section, struct cursor *cursor)
{
	char *bytes;

	if (section.offset > reader->size || section.size > reader->size - section.offset) {
		reader->is_truncated = true;
		return NULL;
	}
	bytes = must(malloc(section.size + 1));
	if (fseeko(reader->file, section.offset, SEEK_SET) || !read_bytes(reader, bytes, section.size))
		die("%s was changed while it was read", reader->path);
	*cursor = (struct cursor){ bytes, bytes + section.size };
	return bytes;
}

static void open_file(struct reader *reader)
{
	const char *path = strcmp(reader->path, "-") ? reader->path : "/dev/stdin";
	struct header *header = &reader->header;
	struct stat status;
	size_t length;

	if (stat(path, &status))
		die("cannot read %s: %m%s", reader->path,
		    errno == ENOENT ? "; 'perfmon record -o FILE' makes a recording" : "");
	if (!S_ISREG(status.st_mode))
		die("%s is no regular file; a recording cannot be read from a pipe or a directory", reader->path);
	reader->file = fopen(path, "re");
	if (!reader->file)
		die("cannot read %s: %m", reader->path);
	reader->size = status.st_size;
	reader->modified_ns = timespec_ns(status.st_mtim);

	length = fread(header, 1, sizeof(*header), reader->file);
	if (header->magic == bswap_64(MAGIC))
		die("%s is from a machine of the other byte order; 'perf report' reads it", reader->path);
	if (header->magic != MAGIC)
		die("%s is %s", reader->path, length ? "no recording: it does not begin with PERFILE2" : "empty");
	if (length < sizeof(*header))
		die("%s is truncated within its header, so nothing of it is whole", reader->path);
	if (header->size != sizeof(*header))
		die("%s was not written by 'perfmon record'; try 'perf report'", reader->path);
	if (header->data.offset < sizeof(*header) || header->data.offset + header->data.size < header->data.offset ||
	    header->data.offset + header->data.size > INT64_MAX)
		reader_fail("its records are in no possible place");
}

/* The first release has them last, where a truncated file loses them. */
static void read_events(struct reader *reader)
{
	const struct header *header = &reader->header;
	struct perf_event_attr attr = {};
	struct cursor cursor;
	char *bytes;

	if (header->attr_size != PERF_ATTR_SIZE_VER3 + sizeof(struct section))
		die("%s was not written by 'perfmon record'; try 'perf report'", reader->path);
	if (!header->attrs.size || header->attrs.size % header->attr_size ||
	    header->attrs.size / header->attr_size > MAX_EVENTS)
		reader_fail("its list of events has no possible size");
	recording_init(&reader->recording, header->attrs.size / header->attr_size);
	for (size_t i = 0; i < reader->recording.nr_profiles; i++)
		reader->recording.profiles[i].event = intern_and_free(format_text("event %zu", i + 1));

	bytes = read_section(reader, header->attrs, &cursor);
	if (!bytes)
		return;
	take(&cursor, &attr, PERF_ATTR_SIZE_VER3);
	free(bytes);
	if ((attr.sample_type & ~(uint64_t)(SAMPLE_DATA | PERF_SAMPLE_CALLCHAIN)) != SAMPLE_BASICS)
		die("%s was not written by 'perfmon record'; try 'perf report'", reader->path);
	reader->sample_type = attr.sample_type;
	reader->recording.has_callers = attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	reader->recording.by_frequency = attr.freq;
}

static void read_build_ids(struct reader *reader, struct cursor *cursor)
{
	while (cursor->next < cursor->end) {
		struct perf_event_header header;
		struct build_id_record record;
		struct stamp_of_path key = {}, *entry;

		take(cursor, &header, sizeof(header));
		take(cursor, &record, sizeof(record));
		key.path = take_padded(cursor, header.size - sizeof(header) - sizeof(record));
		entry = table_get(&reader->build_ids, &key);
		/* If two files had this path, there is no telling which a sample was in. */
		entry->stamp.build_id_size = entry->stamp.has_build_id ? 0 : record.size;
		entry->stamp.has_build_id = true;
		memcpy(entry->stamp.build_id, record.id, sizeof(record.id));
	}
}

static void read_command_line(struct reader *reader, struct cursor *cursor)
{
	char *title;
	size_t size;
	FILE *out = must(open_memstream(&title, &size));

	for (uint32_t count = take32(cursor), i = 0; i < count; i++)
		fprintf(out, "%s%s", i ? " " : "", take_string(cursor));
	fclose(out);
	reader->recording.title = intern_and_free(title);
}

static void read_event_names(struct reader *reader, struct cursor *cursor)
{
	uint32_t count = take32(cursor), attr_size = take32(cursor);

	if (count != reader->recording.nr_profiles)
		reader_fail("it has two different lists of events");
	for (uint32_t i = 0; i < count; i++) {
		uint64_t nr_ids;

		take_part(cursor, attr_size);
		nr_ids = take32(cursor);
		reader->recording.profiles[i].event = take_string(cursor);
		take_part(cursor, nr_ids * sizeof(uint64_t));
	}
}

struct texts {
	const char **items;
	size_t count;
};

static const char *take_text(struct cursor *cursor, struct texts *texts)
{
	uint32_t number = take32(cursor);

	if (number == texts->count + 1)
		append(texts->items, texts->count, take_string(cursor));
	if (number > texts->count)
		reader_fail("a name is used before it is given");
	return number ? texts->items[number - 1] : NULL;
}

static void read_place(struct object *object, struct cursor *cursor, struct texts *texts)
{
	uint64_t offset = take64(cursor);
	struct place *place = place_in(object, offset, take32(cursor));
	uint32_t count = take32(cursor);
	/* Two files may have been the same, and one of them out of reach. */
	bool is_named = place->nr_locations && place->locations->function->name;

	if (!count)
		reader_fail("an address has an empty list of names");
	if (!is_named)
		place->nr_locations = 0;
	while (count--) {
		uint64_t start = take64(cursor);
		const char *name = take_text(cursor, texts), *module = take_text(cursor, texts);
		struct location location = { .function = function_get(object, name, module, start) };

		location.file = take_text(cursor, texts);
		location.line = take32(cursor);
		if (!is_named)
			append(place->locations, place->nr_locations, location);
	}
}

static void read_names(struct reader *reader, struct cursor *cursor)
{
	struct texts texts = {};

	if (take32(cursor) != NAMES_VERSION)
		die("%s is from a later version of perfmon, or damaged", reader->path);
	while (cursor->next < cursor->end) {
		const char *path = take_text(cursor, &texts);
		struct stamp stamp;
		struct object *object;

		take(cursor, &stamp, sizeof(stamp));
		object = object_get(path ?: "", &stamp);
		for (uint64_t count = take64(cursor); count; count--)
			read_place(object, cursor, &texts);
	}
	free(texts.items);
	reader->has_names = true;
}

static void read_features(struct reader *reader)
{
	static void (*const readers[NR_FEATURES])(struct reader *reader, struct cursor *cursor) = {
		[FEATURE_BUILD_ID] = read_build_ids,
		[FEATURE_CMDLINE] = read_command_line,
		[FEATURE_EVENT_DESC] = read_event_names,
		[FEATURE_NAMES] = read_names,
	};
	struct section entry = { reader->header.data.offset + reader->header.data.size, sizeof(entry) };

	for (unsigned int feature = 0; feature < NR_FEATURES; feature++) {
		struct section section;
		struct cursor cursor;
		char *bytes;

		if (!(reader->header.features[feature / 64] >> feature % 64 & 1))
			continue;
		bytes = read_section(reader, entry, &cursor);
		if (!bytes)
			return;
		take(&cursor, &section, sizeof(section));
		free(bytes);
		entry.offset += entry.size;
		bytes = readers[feature] ? read_section(reader, section, &cursor) : NULL;
		if (bytes)
			readers[feature](reader, &cursor);
		free(bytes);
	}
}

/* A recorder that was killed has left their size at 0. */
static void read_records(struct reader *reader)
{
	uint64_t left = reader->header.data.size ?: UINT64_MAX;
	struct perf_event_header header;
	static char body[UINT16_MAX];

	if (fseeko(reader->file, MIN(reader->header.data.offset, reader->size), SEEK_SET))
		die("cannot read %s: %m", reader->path);
	for (; left && read_bytes(reader, &header, sizeof(header)); left -= header.size) {
		if (header.size < sizeof(header) || header.size > left)
			reader_fail("a record has no possible size");
		if (!read_bytes(reader, body, header.size - sizeof(header)))
			break;
		read_record(reader, &header, &(struct cursor){ body, body + header.size - sizeof(header) });
	}
}

static bool lacks_names(const struct object *object)
{
	for (size_t i = 0; i < object->nr_places; i++)
		if (!object->places[i]->nr_locations && object->places[i]->offset != NO_OFFSET)
			return true;
	return false;
}

/* Each boot puts the kernel and its modules elsewhere. */
static bool is_running_kernel(const struct reader *reader)
{
	return reader->kernel_start && reader->kernel_start == kernel_symbol_address("_stext") &&
	       reader->kernel_end == kernel_symbol_address("_etext") &&
	       reader->modified_ns > wall_time_of(CLOCK_BOOTTIME, 0);
}

static void find_names(struct reader *reader)
{
	struct object *object;

	for_each_entry(object, &objects) {
		if (!lacks_names(object))
			continue;
		if (object == kernel_object())
			object->trouble = is_running_kernel(reader) ? NULL : "the recording's kernel is not known to be this one";
		else if (!reader->has_names)
			object_find_again(object, reader->modified_ns);
	}
	name_places(view_needs_lines());
}

void read_recording(struct reader *reader, const char *path)
{
	being_read = path;
	*reader = (struct reader){
		.path = path,
		.build_ids = TABLE(struct stamp_of_path, stamp),
		.recording.title = path,
	};
	open_file(reader);
	read_events(reader);
	if (view.kind != VIEW_CODE && reader->sample_type && !(reader->sample_type & PERF_SAMPLE_ADDR))
		die("%s has no data addresses; record with --data", path);
	if ((view.callers_of || view.by_total) && !reader->recording.has_callers && !view.inlined)
		die("%s has no callers; record with -g", path);
	read_features(reader);
	read_records(reader);
	fclose(reader->file);
	find_names(reader);
}

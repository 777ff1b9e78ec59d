// SPDX-License-Identifier: GPL-2.0
/*
 * Writing samples in perf's format; see perfdata_format.h. A name or a mapping is written
 * just before the first sample that needs it, and has that sample's time.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "event.h"
#include "perfdata.h"
#include "symbols.h"

#define NO_DATA_SOURCE	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | \
			 PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA))

static struct header header = { .magic = MAGIC, .size = sizeof(header) };
static FILE *file;
static char *final_path, *draft_path;
static int write_error;
static bool round_has_records;
static uint64_t kernel_record;		/* its place in the file, or 0 */

void put(const void *data, size_t size)
{
	if (size && fwrite(data, size, 1, file) != 1 && !write_error)
		write_error = errno;
}

void put32(uint32_t value)
{
	put(&value, sizeof(value));
}

void put64(uint64_t value)
{
	put(&value, sizeof(value));
}

static void seek(uint64_t offset)
{
	if (fseeko(file, offset, SEEK_SET) && !write_error)
		write_error = errno;
}

size_t padded_size(const char *text)
{
	return roundup(strlen(text) + 1, 8);
}

void put_padded(const char *text)
{
	static const char zeros[8];

	put(text, strlen(text));
	put(zeros, padded_size(text) - strlen(text));
}

void put_record_header(uint32_t type, uint16_t misc, size_t body_size)
{
	struct perf_event_header record = { type, misc, sizeof(record) + body_size };

	put(&record, sizeof(record));
	round_has_records = true;
}

static void put_sample_id(uint32_t pid, uint32_t tid, uint64_t time)
{
	struct sample_id id = { .pid = pid, .tid = tid, .time = time, .id = id_of(0) };

	put(&id, sizeof(id));
}

static void remove_draft(void)
{
	if (draft_path)
		unlink(draft_path);
}

void perfdata_open(const char *path)
{
	struct stat status;
	int fd;

	if (!strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		die("-o needs a regular file, which '%s' is not", path);
	if (!*path || (access(path, W_OK) && errno != ENOENT))
		die("cannot write '%s': %s", path, *path ? strerror(errno) : "it is no name");
	final_path = realpath(path, NULL) ?: must(strdup(path));
	draft_path = format_text("%s.XXXXXX", final_path);
	fd = mkostemp(draft_path, O_CLOEXEC);
	if (fd < 0)
		die("cannot write %s: %m", path);
	atexit(remove_draft);
	signals_before_dying(remove_draft);
	file = must(fdopen(fd, "w"));
}

static bool has_addresses(void)
{
	return target.options.flags & PERFMON_OPEN_ADDRESS;
}

static bool has_callers(void)
{
	return target.options.flags & PERFMON_OPEN_CALLERS;
}

void put_attr(unsigned int event, const struct perfmon_count *count)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER3,
		.sample_type = SAMPLE_BASICS | (has_addresses() ? SAMPLE_DATA : 0) |
			       (has_callers() ? PERF_SAMPLE_CALLCHAIN : 0),
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = has_addresses(),
		.comm = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	perfmon_event_to_attr(perfmon_event(session.first, event), &attr);
	if (target.options.frequency) {
		attr.freq = 1;
		attr.sample_freq = target.options.frequency;
	}
	if (count->flags & PERFMON_COUNT_CLOCK) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
	}
	put(&attr, attr.size);
}

const char *perfdata_event_name(unsigned int index, const struct perfmon_count *count)
{
	const struct perfmon_event *event = perfmon_event(session.first, index);

	return intern_and_free(format_text("%s%s", count->flags & PERFMON_COUNT_CLOCK ? "cpu-clock" : event->name,
					   levels_suffix(event->levels)));
}

static void put_header_and_events(const struct perfmon_count *counts)
{
	unsigned int nr_events = perfmon_nr_events(session.first);

	header.attr_size = PERF_ATTR_SIZE_VER3 + sizeof(struct section);
	header.attrs = (struct section){ sizeof(header) + nr_events * sizeof(uint64_t), nr_events * header.attr_size };
	header.data.offset = header.attrs.offset + header.attrs.size;
	seek(0);
	put(&header, sizeof(header));
	for (unsigned int i = 0; i < nr_events; i++)
		put64(id_of(i));
	for (unsigned int i = 0; i < nr_events; i++) {
		put_attr(i, &counts[i]);
		put64(sizeof(header) + i * sizeof(uint64_t));
		put64(sizeof(uint64_t));
	}
}

/* All that is needed to read a sample comes first, in case the file is cut short. */
void perfdata_begin(const struct perfmon_count *counts)
{
	put_header_and_events(counts);
	for (unsigned int i = 0; i < perfmon_nr_events(session.first); i++) {
		const char *name = perfdata_event_name(i, &counts[i]);

		put_record_header(RECORD_EVENT_UPDATE, 0, 2 * sizeof(uint64_t) + padded_size(name));
		put64(EVENT_UPDATE_NAME);
		put64(id_of(i));
		put_padded(name);
	}
}

/* A file that is read only later keeps the stamp under which it has been written. */
const struct stamp *exported_stamp(struct object *object)
{
	if (!object->is_exported && !stamp_by_build_id(&object->exported, object->elf))
		object->exported = object->stamp;
	object->is_exported = true;
	return &object->exported;
}

static void put_mapping(const struct perfmon_sample *sample, const struct mapped *mapping)
{
	const struct stamp *stamp = exported_stamp(mapping->object);
	const char *path = strncmp(mapping->object->path, "[anonymous ", strlen("[anonymous ")) ?
			   mapping->object->path : ANONYMOUS_MAPPING;
	struct mapping_record record = {
		sample->pid, sample->tid, mapping->start, mapping->end - mapping->start, mapping->offset,
	};
	struct mapping_details details = { .prot = mapping->prot, .flags = MAP_PRIVATE };

	memcpy(details.stamp, stamp, sizeof(details.stamp));
	put_record_header(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | (stamp->has_build_id ? MAPPING_HAS_BUILD_ID : 0) |
			  (mapping->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA),
			  sizeof(record) + sizeof(details) + padded_size(path) + sizeof(struct sample_id));
	put(&record, sizeof(record));
	put(&details, sizeof(details));
	put_padded(path);
	put_sample_id(sample->pid, sample->tid, sample->time);
}

/* With no time, perf takes these in before any sample that it has yet to sort. */
static void put_kernel_mapping(uint64_t start, uint64_t size, const char *name)
{
	struct mapping_record record = { KERNEL_PID, KERNEL_PID, start, size, 0 };

	put_record_header(PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
			  sizeof(record) + padded_size(name) + sizeof(struct sample_id));
	put(&record, sizeof(record));
	put_padded(name);
	put_sample_id(KERNEL_PID, KERNEL_PID, 0);
}

static void export_kernel(void)
{
	char name[80] = "[", *line = NULL;
	uint64_t start, size;
	FILE *modules;
	size_t room;

	kernel_record = ftello(file);
	put_kernel_mapping(0, 0, KERNEL_MAPPING);

	modules = fopen("/proc/modules", "re");
	if (!modules)
		return;
	while (getline(&line, &room, modules) > 0)
		if (sscanf(line, "%64s %" SCNu64 " %*s %*s %*s %" SCNx64, name + 1, &size, &start) == 3 && start)
			put_kernel_mapping(start, size, strcat(name, "]"));
	free(line);
	fclose(modules);
}

static void export_mapping(const struct perfmon_sample *sample, const struct mapped *mapping)
{
	if (mapping->object == kernel_object() && mapping->address && !kernel_record)
		export_kernel();
	else if (mapping->end && perf_lacks_mapping(sample, mapping))
		put_mapping(sample, mapping);
}

/*
 * From the symbol's address perf learns where the kernel was put at boot. It is
 * filled in last: buffers would overflow while /proc/kallsyms is read.
 */
static void complete_kernel_record(void)
{
	uint64_t start = kernel_symbol_address("_stext");

	seek(kernel_record + sizeof(struct perf_event_header) + 2 * sizeof(uint32_t));
	put64(start);
	put64((kernel_symbol_address("_etext") ?: UINT64_MAX) - start);
	put64(start);
}

static void put_name(uint16_t misc, uint32_t pid, uint32_t tid, const char *name, uint64_t time)
{
	put_record_header(PERF_RECORD_COMM, misc, 8 + padded_size(name) + sizeof(struct sample_id));
	put32(pid);
	put32(tid);
	put_padded(name);
	put_sample_id(pid, tid, time);
}

/* The flag keeps perf from copying the parent's mappings: each sample brings its own. */
static void put_fork(const struct perfmon_ring_task *task)
{
	put_record_header(PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, 24 + sizeof(struct sample_id));
	put32(task->pid);
	put32(task->parent_pid);
	put32(task->tid);
	put32(task->parent_tid);
	put64(task->time);
	put_sample_id(task->pid, task->tid, task->time);
}

/* perf is not told of an exit, after which it would not know the thread's last samples. */
void perfdata_add_task(const struct perfmon_ring_task *task)
{
	if (!task->tid)
		return;
	if (task->record.type == PERFMON_RECORD_EXIT) {
		perf_may_forget(task->tid);
		return;
	}
	perf_starts_afresh(task->tid, task->time);
	if (task->record.type == PERFMON_RECORD_FORK)
		put_fork(task);
	else
		put_name(PERF_RECORD_MISC_COMM_EXEC, task->pid, task->tid, task->name, task->time);
}

static void put_lost(uint64_t lost, uint64_t time)
{
	put_record_header(PERF_RECORD_LOST_SAMPLES, 0, 8 + sizeof(struct sample_id));
	put64(lost);
	put_sample_id(0, 0, time);
}

/* Each level's part begins with a mark. Returns the number of words. */
static size_t encode_chain(uint64_t *words, const struct mapped *code, size_t count)
{
	uint64_t level = 0;
	size_t used = 0;

	for (const struct mapped *frame = code; frame < code + count; frame++) {
		uint64_t mark = !frame->object ? CHAIN_IS_CUT :
				frame->object == kernel_object() ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (mark != level)
			words[used++] = mark;
#ifdef __powerpc__
		/* If its second word is a user address, perf takes the third for a raw link register. */
		if (!level)
			words[used++] = mark;
#endif
		if (frame->object)
			words[used++] = frame->address;
		level = mark;
	}
	return used;
}

void perfdata_add_sample(const struct perfmon_sample *sample, const struct mapped *code, size_t count,
			 const struct mapped *data)
{
	uint64_t words[2 * MAX_PLACES + 1];
	size_t nr_words = has_callers() ? encode_chain(words, code, count) : 0;

	if (sample->name && sample->tid && perf_lacks_name(sample))
		put_name(0, sample->pid, sample->tid, sample->name, sample->time);
	for (size_t i = count; i--;)
		export_mapping(sample, &code[i]);
	if (data)
		export_mapping(sample, data);

	put_record_header(PERF_RECORD_SAMPLE,
			  sample->flags & PERFMON_SAMPLE_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			  (6 + 3 * has_addresses() + has_callers() + nr_words) * sizeof(uint64_t));
	put64(id_of(sample->event));
	put64(sample->ip);
	put32(sample->pid);
	put32(sample->tid);
	put64(sample->time);
	if (has_addresses())
		put64(sample->address);
	put32(sample->cpu);
	put32(0);
	put64(sample->period);
	if (has_callers()) {
		put64(nr_words);
		put(words, nr_words * sizeof(*words));
	}
	/* perf report --mem-mode insists on a weight and a source. */
	if (has_addresses()) {
		put64(sample->latency);
		put64(NO_DATA_SOURCE);
	}
}

/* Every buffer has just been read. This lets perf sort a large file piecemeal. */
void perfdata_end_round(void)
{
	if (round_has_records)
		put_record_header(RECORD_FINISHED_ROUND, 0, 0);
	round_has_records = false;
}

static void put_features(const struct perfmon_count *counts, char *const *argv)
{
	static const enum feature features[] = {
		FEATURE_BUILD_ID, FEATURE_HOSTNAME, FEATURE_OSRELEASE, FEATURE_ARCH, FEATURE_NRCPUS,
		FEATURE_CMDLINE, FEATURE_EVENT_DESC, FEATURE_NAMES,
	};
	struct section table[ARRAY_SIZE(features)];
	uint64_t table_offset = ftello(file), end = table_offset + sizeof(table);

	seek(end);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		put_feature(features[i], counts, argv);
		table[i] = (struct section){ end, ftello(file) - end };
		end += table[i].size;
		header.features[features[i] / 64] |= 1ULL << features[i] % 64;
	}
	seek(table_offset);
	put(table, sizeof(table));
}

/* The places have their names. Returns false, having said why, if the file could not be written. */
bool perfdata_close(const struct perfmon_count *counts, uint64_t lost, char *const *argv)
{
	if (lost)
		put_lost(lost, now_ns());
	put_record_header(RECORD_FINISHED_ROUND, 0, 0);
	header.data.size = ftello(file) - header.data.offset;
	put_features(counts, argv);
	if (kernel_record)
		complete_kernel_record();
	put_header_and_events(counts);

	if ((fclose(file) || (!write_error && rename(draft_path, final_path))) && !write_error)
		write_error = errno;
	if (write_error) {
		note("cannot write %s: %s", final_path, strerror(write_error));
		return false;
	}
	free(draft_path);
	draft_path = NULL;
	return true;
}

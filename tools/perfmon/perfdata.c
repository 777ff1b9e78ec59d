// SPDX-License-Identifier: GPL-2.0
/*
 * Samples in perf's file format (perf.data-file-format.txt in the kernel's
 * tree): a header, the records, a table of feature sections, those sections,
 * and here last the events. A name or a mapping is written just before the
 * first sample that needs it, and has that sample's time.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "event.h"
#include "object.h"
#include "perfdata.h"

#define MAGIC			0x32454c4946524550ULL	/* "PERFILE2" */
#define RECORD_FINISHED_ROUND	68
#define BUILD_ID_HAS_SIZE	0x8000
#define BUILD_ID_SIZE		20
#define KERNEL_PID		((uint32_t)-1)

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC,
};

struct section {
	uint64_t offset, size;
};

struct header {
	uint64_t magic, size, attr_size;
	struct section attrs, data, event_types;
	uint64_t features[4];
};

/* Ends every record of the kernel's kinds but a sample */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t id;
};

static FILE *file;
static char *final_path, *draft_path;
static int write_error;
static bool round_has_records;
static uint64_t kernel_record;		/* its place in the file, or 0 */

static void put(const void *data, size_t size)
{
	if (size && fwrite(data, size, 1, file) != 1 && !write_error)
		write_error = errno;
}

static void put32(uint32_t value)
{
	put(&value, sizeof(value));
}

static void put64(uint64_t value)
{
	put(&value, sizeof(value));
}

static void seek(uint64_t offset)
{
	if (fseeko(file, offset, SEEK_SET) && !write_error)
		write_error = errno;
}

static size_t padded_size(const char *text)
{
	return roundup(strlen(text) + 1, 8);
}

static void put_padded(const char *text)
{
	static const char zeros[8];

	put(text, strlen(text));
	put(zeros, padded_size(text) - strlen(text));
}

static void put_string(const char *text)
{
	put32(padded_size(text));
	put_padded(text);
}

static void put_record_header(uint32_t type, uint16_t misc, size_t body_size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + body_size };

	put(&header, sizeof(header));
	round_has_records = true;
}

/* perf takes the id 0 for none. */
static uint64_t id_of(unsigned int event)
{
	return event + 1;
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
	seek(sizeof(struct header));
}

/* @who has the ids and the time. */
static void put_mapping(uint16_t misc, const struct perfmon_sample *who,
			const struct perfmon_mapping *mapping, const char *path)
{
	put_record_header(PERF_RECORD_MMAP, misc, 32 + padded_size(path) + sizeof(struct sample_id));
	put32(who->pid);
	put32(who->tid);
	put64(mapping->start);
	put64(mapping->end - mapping->start);
	put64(mapping->offset);
	put_padded(path);
	put_sample_id(who->pid, who->tid, who->time);
}

static void export_mapping(const struct perfmon_sample *sample, const struct perfmon_mapping *mapping)
{
	if (mapping && perf_lacks_mapping(sample, mapping))
		put_mapping(PERF_RECORD_MISC_USER |
			    (mapping->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA),
			    sample, mapping, mapping_name(mapping) ?: "//anon");
}

static void export_kernel(void)
{
	/* With no time, perf takes these in before any sample that it has yet to sort. */
	static const struct perfmon_sample kernel = { .pid = KERNEL_PID, .tid = KERNEL_PID };
	char name[80] = "[", *line = NULL;
	FILE *modules;
	size_t size;

	kernel_record = ftello(file);
	put_mapping(PERF_RECORD_MISC_KERNEL, &kernel, &(struct perfmon_mapping){},
		    "[kernel.kallsyms]_stext");

	modules = fopen("/proc/modules", "re");
	if (!modules)
		return;
	while (getline(&line, &size, modules) > 0) {
		struct perfmon_mapping module = {};

		if (sscanf(line, "%64s %" SCNu64 " %*s %*s %*s %" SCNx64, name + 1, &module.end,
			   &module.start) != 3 || !module.start)
			continue;
		module.end += module.start;
		put_mapping(PERF_RECORD_MISC_KERNEL, &kernel, &module, strcat(name, "]"));
	}
	free(line);
	fclose(modules);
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
void perfdata_add_task(const struct perfmon_ring_task *task, void *unused)
{
	(void)unused;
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

static bool has_addresses(void)
{
	return target.options.flags & PERFMON_OPEN_ADDRESS;
}

static void put_lost(uint64_t lost, uint64_t time)
{
	put_record_header(PERF_RECORD_LOST_SAMPLES, 0, 8 + sizeof(struct sample_id));
	put64(lost);
	put_sample_id(0, 0, time);
}

void perfdata_add_sample(const struct perfmon_sample *sample)
{
	bool kernel = sample->flags & PERFMON_SAMPLE_KERNEL;

	if (sample->name && sample->tid && perf_lacks_name(sample))
		put_name(0, sample->pid, sample->tid, sample->name, sample->time);
	if (kernel && !kernel_record)
		export_kernel();
	export_mapping(sample, sample->mapping);
	export_mapping(sample, sample->data_mapping);

	put_record_header(PERF_RECORD_SAMPLE, kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			  has_addresses() ? 56 : 48);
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
}

/* Every buffer has just been read. This lets perf sort a large file piecemeal. */
void perfdata_end_round(void)
{
	if (round_has_records)
		put_record_header(RECORD_FINISHED_ROUND, 0, 0);
	round_has_records = false;
}

static void put_attr(unsigned int index, const struct perfmon_count *count)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER3,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       (has_addresses() ? PERF_SAMPLE_ADDR : 0),
		.mmap = 1,
		.mmap_data = has_addresses(),
		.comm = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	perfmon_event_to_attr(perfmon_event(session.first, index), &attr);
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

static void put_event_descriptions(const struct perfmon_count *counts)
{
	put32(perfmon_nr_events(session.first));
	put32(PERF_ATTR_SIZE_VER3);
	for (unsigned int i = 0; i < perfmon_nr_events(session.first); i++) {
		const struct perfmon_event *event = perfmon_event(session.first, i);
		char *name = format_text("%s%s",
					 counts[i].flags & PERFMON_COUNT_CLOCK ? "cpu-clock" : event->name,
					 event->levels == PERFMON_LEVEL_USER ? ":u" :
					 event->levels == PERFMON_LEVEL_KERNEL ? ":k" : "");

		put_attr(i, &counts[i]);
		put32(1);
		put_string(name);
		put64(id_of(i));
		free(name);
	}
}

/* With it perf finds debug files, and notices a program that has been rebuilt. */
static void put_build_id(const struct object *object)
{
	unsigned char id[BUILD_ID_SIZE + 4] = {};
	const unsigned char *bits;
	GElf_Addr address;
	int size = object->elf ? dwfl_module_build_id(object->module, &bits, &address) : 0;

	if (size <= 0 || size > BUILD_ID_SIZE || strlen(object->path) >= PATH_MAX)
		return;
	memcpy(id, bits, size);
	id[BUILD_ID_SIZE] = size;
	put_record_header(0, PERF_RECORD_MISC_USER | BUILD_ID_HAS_SIZE,
			  4 + sizeof(id) + padded_size(object->path));
	put32(KERNEL_PID);	/* the host, rather than a guest */
	put(id, sizeof(id));
	put_padded(object->path);
}

static void put_feature(enum feature feature, const struct perfmon_count *counts, char *const *argv)
{
	struct utsname system;
	int argc = 0;

	uname(&system);
	switch (feature) {
	case FEATURE_BUILD_ID:
		object_for_each(put_build_id);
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
	}
}

static void put_features(struct header *header, const struct perfmon_count *counts,
			 char *const *argv)
{
	static const enum feature features[] = {
		FEATURE_BUILD_ID, FEATURE_HOSTNAME, FEATURE_OSRELEASE, FEATURE_ARCH, FEATURE_NRCPUS,
		FEATURE_CMDLINE, FEATURE_EVENT_DESC,
	};
	struct section table[ARRAY_SIZE(features)];
	uint64_t table_offset = ftello(file), end = table_offset + sizeof(table);

	seek(end);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		put_feature(features[i], counts, argv);
		table[i] = (struct section){ end, ftello(file) - end };
		end += table[i].size;
		header->features[0] |= 1ULL << features[i];
	}
	seek(table_offset);
	put(table, sizeof(table));
	seek(roundup(end, 8));
}

static void put_events(struct header *header, const struct perfmon_count *counts)
{
	unsigned int nr_events = perfmon_nr_events(session.first);
	uint64_t ids = ftello(file);

	for (unsigned int i = 0; i < nr_events; i++)
		put64(id_of(i));
	header->attr_size = PERF_ATTR_SIZE_VER3 + sizeof(struct section);
	header->attrs = (struct section){ ftello(file), nr_events * header->attr_size };
	for (unsigned int i = 0; i < nr_events; i++) {
		put_attr(i, &counts[i]);
		put64(ids + i * sizeof(uint64_t));
		put64(sizeof(uint64_t));
	}
}

/* Returns false, having said why, if the file could not be written. */
bool perfdata_close(const struct perfmon_count *counts, uint64_t lost, char *const *argv)
{
	struct header header = { .magic = MAGIC, .size = sizeof(header) };

	if (lost)
		put_lost(lost, now_ns());
	/* perf takes a file with no record at all for a damaged one. */
	put_record_header(RECORD_FINISHED_ROUND, 0, 0);
	header.data = (struct section){ sizeof(header), ftello(file) - sizeof(header) };
	put_features(&header, counts, argv);
	put_events(&header, counts);
	if (kernel_record)
		complete_kernel_record();
	seek(0);
	put(&header, sizeof(header));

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

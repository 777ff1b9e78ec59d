// SPDX-License-Identifier: GPL-2.0
/*
 * A perf.data's records. The writer has put what each sample needs before it, so
 * they are taken in the file's order, and need no sorting by time.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "reader.h"

#define PLAIN_SAMPLE_SIZE	48

struct known_mapping {
	uint64_t start, end, offset;
	struct object *object;
};

/* A thread; its process too, if it is the first */
struct task {
	uint64_t tid;

	const char *name;
	void *mappings;		/* of struct known_mapping, none overlapping */
};

static struct task *task_of(struct reader *reader, uint32_t tid)
{
	if (!reader->tasks.key_size)
		reader->tasks = (struct table)TABLE(struct task, name);
	return table_get(&reader->tasks, &(struct task){ .tid = tid });
}

static void start_afresh(struct task *task)
{
	tdestroy(task->mappings, free);
	*task = (struct task){ .tid = task->tid };
}

/* Two that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
	const struct known_mapping *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static void replace_mapping(struct task *process, const struct known_mapping *mapping)
{
	struct known_mapping **found, *old;

	while ((found = tfind(mapping, &process->mappings, compare_ranges))) {
		old = *found;
		tdelete(old, &process->mappings, compare_ranges);
		free(old);
	}
	must(tsearch(memcpy(must(malloc(sizeof(*mapping))), mapping, sizeof(*mapping)), &process->mappings,
		     compare_ranges));
}

static const char *take_last_name(struct cursor *body)
{
	return take_padded(body, body->end - body->next);
}

static void read_mapping(struct reader *reader, const struct perf_event_header *header, struct cursor *body)
{
	struct stamp stamp = { .has_build_id = !!(header->misc & MAPPING_HAS_BUILD_ID) };
	struct mapping_details details = {};
	struct known_mapping mapping;
	struct mapping_record record;
	const char *path;

	take(body, &record, sizeof(record));
	if (header->type == PERF_RECORD_MMAP2)
		take(body, &details, sizeof(details));
	memcpy(&stamp, details.stamp, sizeof(details.stamp));
	path = take_last_name(body);
	mapping = (struct known_mapping){ record.start, record.start + record.size, record.offset, NULL };

	if (record.pid == KERNEL_PID) {
		if (!strcmp(path, KERNEL_MAPPING)) {
			reader->kernel_start = mapping.start;
			reader->kernel_end = mapping.end;
		}
		return;
	}
	if (mapping.end <= mapping.start)
		reader_fail("a mapping ends before it starts");
	if (header->type == PERF_RECORD_MMAP)
		stamp = ((struct stamp_of_path *)table_get(&reader->build_ids,
							   &(struct stamp_of_path){ .path = path }))->stamp;
	mapping.object = strcmp(path, ANONYMOUS_MAPPING) ? object_get(path, &stamp) :
			 anonymous_object(mapping.start, mapping.end, stamp.inode);
	replace_mapping(task_of(reader, record.pid), &mapping);
}

static void read_name(struct reader *reader, const struct perf_event_header *header, struct cursor *body)
{
	uint32_t pid = take32(body), tid = take32(body);
	struct task *thread = task_of(reader, tid);

	if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
		start_afresh(thread);
	thread->name = take_last_name(body);
	if (pid == tid)
		recording_name_process(&reader->recording, pid, thread->name);
}

static struct place *place_at(struct task *process, uint64_t address, bool is_data)
{
	struct known_mapping **found = tfind(&(struct known_mapping){ .start = address, .end = address + 1 },
					     &process->mappings, compare_ranges);

	if (!found)
		return unknown_place();
	return place_of((*found)->object, address - (*found)->start + (*found)->offset, is_data);
}

static struct place *place_of_code(struct task *process, uint64_t address, bool in_kernel)
{
	return in_kernel || !address ? place_of(kernel_object(), address, false) : place_at(process, address, false);
}

/* The first address is the sample's own. */
static void read_callers(struct cursor *body, struct task *process, struct chain *chain)
{
	bool in_kernel = false, is_first = true;

	for (uint64_t left = take64(body); left; left--) {
		uint64_t word = take64(body);

		if (word == PERF_CONTEXT_KERNEL || word == PERF_CONTEXT_USER)
			in_kernel = word == PERF_CONTEXT_KERNEL;
		else if (chain->count == MAX_PLACES)
			reader_fail("a chain is longer than any that is recorded");
		else if (is_first)
			is_first = false;
		else
			chain->places[chain->count++] = word == CHAIN_IS_CUT ? cut_place() :
							place_of_code(process, word, in_kernel);
	}
}

/* It follows the chain. */
static uint64_t take_weight(const struct reader *reader, struct cursor *body)
{
	for (uint64_t left = reader->sample_type & PERF_SAMPLE_CALLCHAIN ? take64(body) : 0; left; left--)
		take64(body);
	return take64(body);
}

static void read_sample(struct reader *reader, const struct perf_event_header *header, struct cursor *body)
{
	bool has_address = reader->sample_type ? reader->sample_type & PERF_SAMPLE_ADDR :
						 body->end - body->next > PLAIN_SAMPLE_SIZE;
	uint64_t event = take64(body) - 1;
	struct perfmon_sample sample = { .event = event };
	static struct chain chain;
	struct task *process;

	if (event >= reader->recording.nr_profiles)
		reader_fail("a sample is of no known event");
	sample.ip = take64(body);
	sample.pid = take32(body);
	sample.tid = take32(body);
	sample.time = take64(body);
	sample.address = has_address ? take64(body) : 0;
	sample.cpu = take64(body);
	sample.period = take64(body);
	sample.name = task_of(reader, sample.tid)->name;
	process = task_of(reader, sample.pid);

	chain.count = 1;
	if (view.kind != VIEW_CODE) {
		chain.places[0] = place_at(process, sample.address, true);
		sample.latency = reader->sample_type & PERF_SAMPLE_WEIGHT ? take_weight(reader, body) : 0;
	} else {
		chain.places[0] = place_of_code(process, sample.ip, (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
						PERF_RECORD_MISC_KERNEL);
		if (reader->recording.has_callers)
			read_callers(body, process, &chain);
	}
	recording_add(&reader->recording, &sample, &chain);
}

static void read_event_update(struct reader *reader, struct cursor *body)
{
	uint64_t type = take64(body), event = take64(body) - 1;

	if (type == EVENT_UPDATE_NAME && event < reader->recording.nr_profiles)
		reader->recording.profiles[event].event = take_last_name(body);
}

void read_record(struct reader *reader, const struct perf_event_header *header, struct cursor *body)
{
	uint32_t ids[3];

	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		read_sample(reader, header, body);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_mapping(reader, header, body);
		break;
	case PERF_RECORD_COMM:
		read_name(reader, header, body);
		break;
	case PERF_RECORD_FORK:
		/* The process, its parent, and the thread */
		take(body, ids, sizeof(ids));
		start_afresh(task_of(reader, ids[2]));
		break;
	case PERF_RECORD_LOST_SAMPLES:
		reader->lost += take64(body);
		break;
	case RECORD_EVENT_UPDATE:
		read_event_update(reader, body);
		break;
	case RECORD_FINISHED_ROUND:
		break;
	default:
		reader_fail("a record is of no known type");
	}
}

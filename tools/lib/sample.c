// SPDX-License-Identifier: MIT
/* The reader's side of the rings */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

/* What the records so far have said for each key; see <linux/perfmon_buffer.h> */
struct keys {
	struct perfmon_ring_mapping mappings[PERFMON_KEY_AHEAD];
	char names[PERFMON_KEY_AHEAD][PERFMON_COMM_SIZE];
	struct code *code[PERFMON_KEY_AHEAD];	/* [0] is the latest that was found ahead */
	uint64_t answer_at[PERFMON_NR_KEYS - PERFMON_KEY_AHEAD];	/* the latest that was found */
};

struct ring {
	const struct perfmon_ring_header *header;
	struct keys *keys;		/* with PERFMON_OPEN_MAPPINGS */
};

int perfmon_map_rings(struct perfmon *pm, size_t size, bool keyed)
{
	const char *map = mmap(NULL, size, PROT_READ, MAP_SHARED, pm->fd, PERFMON_MMAP_BUFFER);

	if (map == MAP_FAILED)
		return perfmon_fail_errno("cannot map the sample buffer");
	pm->ring = (const void *)map;
	pm->ring_size = size;
	pm->rings = calloc(pm->ring->nr_rings ?: 1, sizeof(*pm->rings));
	if (!pm->rings)
		return perfmon_fail_errno("cannot make a context");
	pm->nr_rings = pm->ring->nr_rings ?: 1;
	for (size_t i = 0; i < pm->nr_rings; i++) {
		pm->rings[i].header = (const void *)(map + i * pm->ring->stride);
		pm->rings[i].keys = keyed ? calloc(1, sizeof(struct keys)) : NULL;
		if (keyed && !pm->rings[i].keys)
			return perfmon_fail_errno("cannot make a context");
	}
	return 0;
}

static void replace_code(struct perfmon *pm, struct code **place, struct code *code)
{
	if (*place && pm->unwinder)
		pm->unwinder->forget(*place);
	free(*place);
	*place = code;
}

void perfmon_unmap_rings(struct perfmon *pm)
{
	if (pm->ring)
		munmap((void *)pm->ring, pm->ring_size);
	while (pm->nr_rings) {
		struct keys *keys = pm->rings[--pm->nr_rings].keys;

		for (size_t key = 0; keys && key < ARRAY_SIZE(keys->code); key++)
			replace_code(pm, &keys->code[key], NULL);
		free(keys);
	}
	free(pm->rings);
	pm->rings = NULL;
	pm->ring = NULL;
}

/* Pairs with the module's release, after it has written a record. */
static uint64_t load_head(const struct perfmon_ring_header *header)
{
	return __atomic_load_n(&header->head, __ATOMIC_ACQUIRE);
}

static const struct perfmon_record *record_at(const struct perfmon_ring_header *header,
					      uint64_t position)
{
	return (const void *)((const char *)header + header->data_offset + position % header->data_size);
}

/* For each event, the periods of all its samples, drained or not. There is one ring. */
void perfmon_sum_periods(const struct perfmon *pm, uint64_t *sums)
{
	uint64_t position = pm->ring->tail, head = load_head(pm->ring);

	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		sums[i] = pm->events[i].drained;
	while (position < head) {
		const struct perfmon_ring_sample *sample = (const void *)record_at(pm->ring, position);

		if (sample->record.type == PERFMON_RECORD_SAMPLE && sample->event_id < pm->head.nr_events)
			sums[sample->event_id] += sample->period;
		position += sample->record.size;
	}
}

static int consume(struct perfmon *pm, const struct ring *ring, uint64_t tail)
{
	struct perfmon_consume args = { .tail = tail, .ring = ring - pm->rings };

	return perfmon_ioctl(pm, PERFMON_IOC_CONSUME, &args, 1);
}

static uint16_t key_answered(const struct perfmon_record *record)
{
	if (record->type == PERFMON_RECORD_MAPPING)
		return ((const struct perfmon_ring_mapping *)record)->answers;
	return record->type == PERFMON_RECORD_CODE ? ((const struct perfmon_ring_code *)record)->answers : 0;
}

/* Move *@position to the next record that answers @key, or to the head. */
static bool seek_answer(const struct ring *ring, uint16_t key, uint64_t *position)
{
	for (uint64_t head = load_head(ring->header); *position < head;) {
		const struct perfmon_record *record = record_at(ring->header, *position);

		if (key_answered(record) == key)
			return true;
		*position += record->size;
	}
	return false;
}

/*
 * Move *@position from the end of a sample to its answer. If its thread is still in
 * the kernel, CONSUME answers.
 */
static const void *find_answer(struct perfmon *pm, struct ring *ring, uint16_t key, uint64_t *position)
{
	uint64_t *found = &ring->keys->answer_at[key - PERFMON_KEY_AHEAD];

	if (*found < *position) {
		if (!seek_answer(ring, key, position) &&
		    (consume(pm, ring, ring->header->tail) || !seek_answer(ring, key, position)))
			return NULL;
		*found = *position;
	}
	*position = *found;
	return record_at(ring->header, *found);
}

/* Returns false if it is of a file that is not known. */
static bool convert_mapping(struct perfmon *pm, const struct perfmon_ring_mapping *record,
			    struct perfmon_mapping *mapping)
{
	*mapping = (struct perfmon_mapping){
		.start = record->start,
		.end = record->end,
		.offset = record->offset,
		.kind = record->kind,
		.prot = record->prot,
		.file = record->file ? perfmon_mapped_file(pm, record->file) : NULL,
	};
	return mapping->file || mapping->kind != PERFMON_MAPPING_FILE;
}

/* Returns @mapping, filled in, or NULL. */
static const struct perfmon_mapping *find_mapping(struct perfmon *pm, struct ring *ring, uint16_t key,
						  uint64_t position, uint64_t address,
						  struct perfmon_mapping *mapping)
{
	const struct perfmon_ring_mapping *record;

	if (!key || key >= PERFMON_NR_KEYS)
		return NULL;
	record = key < PERFMON_KEY_AHEAD ? &ring->keys->mappings[key] :
					   find_answer(pm, ring, key, &position);
	if (!record || address < record->start || address >= record->end)
		return NULL;
	return convert_mapping(pm, record, mapping) ? mapping : NULL;
}

/* Make code[0] that of the record at @position. It is NULL if there is no memory. */
static struct code *convert_code(struct perfmon *pm, struct ring *ring, uint64_t position)
{
	const struct perfmon_ring_code *record = (const void *)record_at(ring->header, position);
	struct code **latest = &ring->keys->code[0], *code;

	if (*latest && (*latest)->position == position)
		return *latest;
	code = malloc(sizeof(*code) + record->count * sizeof(*code->mappings));
	if (code)
		*code = (struct code){ .position = position };
	for (uint32_t i = 0; code && i < record->count; i++)
		code->count += convert_mapping(pm, &record->mappings[i], &code->mappings[code->count]);
	replace_code(pm, latest, code);
	return code;
}

static struct code *find_code(struct perfmon *pm, struct ring *ring, uint16_t key, uint64_t position)
{
	if (!key || key >= PERFMON_NR_KEYS)
		return NULL;
	if (key < PERFMON_KEY_AHEAD)
		return ring->keys->code[key];
	return find_answer(pm, ring, key, &position) ? convert_code(pm, ring, position) : NULL;
}

static int compare_with_mapping(const void *key, const void *element)
{
	const struct perfmon_mapping *mapping = element;
	uint64_t address = *(const uint64_t *)key;

	return address < mapping->start ? -1 : address >= mapping->end;
}

/* @code may be NULL. */
const struct perfmon_mapping *perfmon_code_at(const struct code *code, uint64_t address)
{
	return code ? bsearch(&address, code->mappings, code->count, sizeof(*code->mappings),
			      compare_with_mapping) : NULL;
}

/* The record ends at @position. */
static void deliver(struct perfmon *pm, struct ring *ring, const struct perfmon_ring_sample *record,
		    uint64_t position, perfmon_sample_fn callback, void *data)
{
	struct perfmon_mapping code, datum;
	struct perfmon_sample sample = {
		.ip = record->ip,
		.time = record->time,
		.period = record->period,
		.lost = record->lost,
		.event = record->event_id,
		.flags = record->record.flags & ~(PERFMON_SAMPLE_KEYS | PERFMON_SAMPLE_CALLERS),
		.pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu,
	};

	if (record->pmds)
		pm->model->capture->decode(record->values, &sample);
	if (record->record.flags & PERFMON_SAMPLE_KEYS) {
		const struct perfmon_sample_keys *keys =
			(const void *)&record->values[__builtin_popcountll(record->pmds)];

		if (keys->name && keys->name < PERFMON_KEY_AHEAD)
			sample.name = ring->keys->names[keys->name];
		sample.mapping = find_mapping(pm, ring, keys->ip, position, sample.ip, &code);
		sample.data_mapping = find_mapping(pm, ring, keys->address, position, sample.address,
						   &datum);
		if (record->record.flags & PERFMON_SAMPLE_CALLERS)
			pm->delivery = (struct delivery){
				.sample = &sample,
				.callers = (const void *)(keys + 1),
				.code = find_code(pm, ring, keys->code, position),
			};
	}
	pm->events[sample.event].drained += sample.period;
	callback(&sample, data);
	pm->delivery.sample = NULL;
}

static void take_note(struct perfmon *pm, struct ring *ring, uint64_t position)
{
	const struct perfmon_record *record = record_at(ring->header, position);
	const struct perfmon_ring_code *code = (const void *)record;
	const struct perfmon_ring_mapping *mapping = (const void *)record;
	const struct perfmon_ring_task *task = (const void *)record;

	switch (record->type) {
	case PERFMON_RECORD_MAPPING:
		if (mapping->key < PERFMON_KEY_AHEAD)
			ring->keys->mappings[mapping->key] = *mapping;
		break;
	case PERFMON_RECORD_CODE:
		if (code->key && code->key < PERFMON_KEY_AHEAD) {
			replace_code(pm, &ring->keys->code[code->key], convert_code(pm, ring, position));
			ring->keys->code[0] = NULL;
		}
		break;
	case PERFMON_RECORD_NAME:
		if (task->key < PERFMON_KEY_AHEAD)
			memcpy(ring->keys->names[task->key], task->name, sizeof(task->name));
		break;
	case PERFMON_RECORD_FORK:
	case PERFMON_RECORD_EXEC:
	case PERFMON_RECORD_EXIT:
		if (pm->on_task)
			pm->on_task(task, pm->on_task_data);
		break;
	}
}

static long drain_ring(struct perfmon *pm, struct ring *ring, perfmon_sample_fn callback, void *data)
{
	uint64_t position = ring->header->tail, head = load_head(ring->header);
	long count = 0;

	if (position == head)
		return 0;
	while (position < head) {
		const struct perfmon_ring_sample *sample = (const void *)record_at(ring->header, position);

		position += sample->record.size;
		if (sample->record.type != PERFMON_RECORD_SAMPLE) {
			take_note(pm, ring, position - sample->record.size);
		} else if (sample->event_id < pm->head.nr_events) {
			deliver(pm, ring, sample, position, callback, data);
			count++;
		}
	}
	return consume(pm, ring, position) ? -1 : count;
}

long perfmon_drain(struct perfmon *pm, perfmon_sample_fn callback, void *data)
{
	long total = 0;

	if (!pm->ring)
		return perfmon_fail(EINVAL, "the context does not sample; open it with a period");
	for (struct ring *ring = pm->rings; ring < pm->rings + pm->nr_rings; ring++) {
		long count = drain_ring(pm, ring, callback, data);

		if (count < 0)
			return -1;
		total += count;
	}
	return total;
}

void perfmon_on_task(struct perfmon *pm, perfmon_task_fn callback, void *data)
{
	pm->on_task = callback;
	pm->on_task_data = data;
}

int perfmon_wait(struct perfmon *pm, int timeout_ms)
{
	struct pollfd waiter = { .fd = pm->fd, .events = POLLIN };
	struct perfmon_msg message;

	if (!pm->model)
		return perfmon_fail(EINVAL, "at the register level, read() the messages yourself");
	if (!pm->ended && timeout_ms && poll(&waiter, 1, timeout_ms) < 0 && errno != EINTR)
		return perfmon_fail_errno("cannot wait for samples");
	while (read(pm->fd, &message, sizeof(message)) == sizeof(message))
		if (message.type == PERFMON_MSG_END)
			pm->ended = true;
	return !pm->ended;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The ring of self-describing records. The reader cannot write to the mapping,
 * so it moves the tail by ioctl, and that is also what resumes a blocked thread.
 */
#include <linux/ktime.h>
#include <linux/smp.h>

#include "buffer.h"

#define RING_VERSION	1

static_assert(sizeof(struct perfmon_ring_header) == PERFMON_HEADER_SIZE);

static u32 data_size(const struct perfmon_buffer *buffer)
{
	return buffer->ring.end - PERFMON_HEADER_SIZE;
}

static u32 unread(const struct perfmon_buffer *buffer)
{
	return buffer->ring.head - buffer->ring.tail;
}

static u32 room(const struct perfmon_buffer *buffer)
{
	return buffer->ring.usable - unread(buffer);
}

static u32 sample_size(u64 pmds)
{
	return sizeof(struct perfmon_ring_sample) + hweight64(pmds) * sizeof(u64);
}

/* The most that records of mappings and names add for one sample, pads included */
#define KEYED_RECORDS	(sizeof(struct perfmon_ring_task) + 4 * sizeof(struct perfmon_ring_mapping))

/* The most that follows a sample's values, with these PERFMON_CTX_* */
static u32 largest_parts(u32 flags, u32 stack_size)
{
	return (flags & PERFMON_CTX_MAPPINGS ? sizeof(struct perfmon_sample_keys) : 0) +
	       (flags & PERFMON_CTX_CALLERS ? perfmon_callers_largest(stack_size) : 0);
}

static u32 parts_of(const struct perfmon_buffer *buffer)
{
	return largest_parts(buffer->format->flags, buffer->ring.stack_size);
}

/* The largest record fits into an empty ring, wherever its head stands. */
static u32 ring_least_data(const struct perfmon_model *model, const struct perfmon_create *args)
{
	u32 parts = largest_parts(args->flags, args->stack_size);

	return 2 * (sample_size(model->all_pmds) + parts) + (parts ? KEYED_RECORDS : 0);
}

static u64 ring_capacity(const struct perfmon_buffer *buffer, u64 pmds)
{
	return data_size(buffer) / (sample_size(pmds) + parts_of(buffer));
}

static void ring_init(struct perfmon_buffer *buffer, const struct perfmon_model *model,
		      const struct perfmon_create *args)
{
	struct perfmon_ring_header *header = buffer->memory;

	buffer->ring.end = round_down(buffer->size, 8);
	buffer->ring.usable = data_size(buffer);
	buffer->ring.watermark = args->watermark ?: data_size(buffer) / 2;
	buffer->ring.stack_size = args->stack_size;
	buffer->margin = 2 * sample_size(0);
	header->version = RING_VERSION;
	header->data_offset = PERFMON_HEADER_SIZE;
	header->data_size = data_size(buffer);
}

/* The margin has room for a sample of each counter, and for one pad. */
static void ring_expect(struct perfmon_buffer *buffer, const struct perfmon_set *set, u64 counters)
{
	u32 parts = parts_of(buffer), all = 0, largest = 0;
	unsigned int num;

	perfmon_for_each_reg(num, counters) {
		u32 size = sample_size(set->pmds[num].smpl_pmds) + parts;

		all += size;
		largest = max(largest, size);
	}
	buffer->margin = max_t(u32, buffer->margin, all + largest + (parts ? KEYED_RECORDS : 0));
}

static __always_inline void ring_publish(struct perfmon_buffer *buffer)
{
	struct perfmon_ring_header *header = buffer->memory;

	WRITE_ONCE(header->samples, buffer->samples);
	WRITE_ONCE(header->lost, buffer->lost);
	/* Pairs with the reader's acquire of head. */
	smp_wmb();
	WRITE_ONCE(header->head, buffer->ring.head);
}

static __always_inline unsigned int ring_state(struct perfmon_buffer *buffer)
{
	/* An empty ring is never full, or a tiny one would wait for a reader for ever. */
	bool full = room(buffer) < buffer->margin && unread(buffer);
	unsigned int state = full ? PERFMON_BUFFER_NEARLY_FULL : 0;

	/* Records may never add up to a watermark that is near the end. */
	if (unlikely((full || unread(buffer) >= buffer->ring.watermark) && !buffer->reader_called)) {
		buffer->reader_called = true;
		state |= PERFMON_BUFFER_NEEDS_READER;
	}
	return state;
}

/* Move the head over @size bytes that do not wrap. Returns them, or NULL if there is no room. */
static __always_inline void *advance(struct perfmon_buffer *buffer, u32 size)
{
	struct perfmon_record *record = buffer->memory + buffer->offset;
	u32 to_end = buffer->ring.end - buffer->offset;

	if (unlikely(to_end < size)) {
		if (to_end + size > room(buffer))
			return NULL;
		if (to_end)
			*record = (struct perfmon_record) { PERFMON_RECORD_PAD, 0, to_end };
		buffer->ring.head += to_end;
		buffer->offset = PERFMON_HEADER_SIZE;
		record = buffer->memory + PERFMON_HEADER_SIZE;
	} else if (unlikely(size > room(buffer))) {
		return NULL;
	}
	buffer->offset += size;
	buffer->ring.head += size;
	return record;
}

/* @record has room for the largest callers at @to. What they leave of it is given back. */
static void add_callers(struct perfmon_buffer *buffer, const struct perfmon_sample *sample,
			struct perfmon_record *record, u32 size, void *to)
{
	u32 stack_size = buffer->ring.stack_size;
	struct perfmon_sample_callers *callers = to;
	u32 unused = perfmon_callers_largest(stack_size) -
		     perfmon_callers_write(callers, sample->kernel_regs, sample->user_callers, stack_size);

	record->size = size - unused;
	buffer->offset -= unused;
	buffer->ring.head -= unused;
}

/* @kind is the format's PERFMON_CTX_*. */
static __always_inline unsigned int write_sample(struct perfmon_buffer *buffer,
						 const struct perfmon_sample *sample, u32 kind)
{
	bool keyed = kind & PERFMON_CTX_MAPPINGS, chained = kind & PERFMON_CTX_CALLERS;
	const struct perfmon_set *set = sample->set;
	unsigned long num = sample->num;
	u64 pmds = set->pmds[num].smpl_pmds, lost = buffer->lost;
	u32 size = sizeof(struct perfmon_ring_sample) + largest_parts(kind, buffer->ring.stack_size) +
		   (unlikely(pmds) ? sample->nr_values * sizeof(u64) : 0);
	u16 flags = sample->site.flags | (keyed ? PERFMON_SAMPLE_KEYS : 0) |
		    (chained ? PERFMON_SAMPLE_CALLERS : 0);
	struct perfmon_ring_sample *to = advance(buffer, size);
	struct perfmon_sample_keys *keys;

	if (likely(to)) {
		to->record = (struct perfmon_record) { PERFMON_RECORD_SAMPLE, flags, size };
		to->ip = sample->site.ip;
		to->period = -sample->pmds[num].last_reset;
		to->event_id = set->pmds[num].event_id;
		to->pid = sample->site.pid;
		to->tid = sample->site.tid;
		to->cpu = smp_processor_id();
		to->set = set->id;
		to->pmd = num;
		to->lost = lost - buffer->ring.reported_lost;
		to->pmds = pmds;
		keys = perfmon_sample_copy_pmds(sample, to->values, pmds);
		if (keyed)
			*keys = sample->keys;
		if (chained)
			add_callers(buffer, sample, &to->record, size, keys + 1);
		buffer->ring.reported_lost = lost;
		buffer->samples++;
		to->time = ktime_get_mono_fast_ns();
	} else {
		buffer->lost++;
	}
	ring_publish(buffer);
	return ring_state(buffer);
}

static unsigned int ring_write(struct perfmon_buffer *buffer, const struct perfmon_sample *sample)
{
	return write_sample(buffer, sample, 0);
}

static unsigned int keyed_write(struct perfmon_buffer *buffer, const struct perfmon_sample *sample)
{
	return write_sample(buffer, sample, PERFMON_CTX_MAPPINGS);
}

static unsigned int chained_write(struct perfmon_buffer *buffer, const struct perfmon_sample *sample)
{
	return write_sample(buffer, sample, PERFMON_CTX_MAPPINGS | PERFMON_CTX_CALLERS);
}

bool perfmon_ring_has_room(const struct perfmon_buffer *buffer, u32 size)
{
	return room(buffer) >= size;
}

bool perfmon_ring_append(struct perfmon_buffer *buffer, const struct perfmon_record *record)
{
	void *to = advance(buffer, record->size);

	if (to) {
		memcpy(to, record, record->size);
		ring_publish(buffer);
	}
	return to;
}

/* Keep room for a record of @size bytes that comes later, and for a pad before it. */
bool perfmon_ring_set_aside(struct perfmon_buffer *buffer, u32 size)
{
	if (room(buffer) < 2 * size)
		return false;
	buffer->ring.usable -= 2 * size;
	return true;
}

/* The next record of up to @size bytes will find room. */
void perfmon_ring_release(struct perfmon_buffer *buffer, u32 size)
{
	buffer->ring.usable += 2 * size;
}

static int ring_consume(struct perfmon_buffer *buffer, u64 tail, struct perfmon_error *err)
{
	struct perfmon_ring_header *header = buffer->memory;

	if (tail < buffer->ring.tail || tail > buffer->ring.head || !IS_ALIGNED(tail, 8))
		return perfmon_refuse(err, PERFMON_E_POSITION, PERFMON_F_TAIL, buffer->ring.head);
	buffer->ring.tail = tail;
	buffer->reader_called = false;
	WRITE_ONCE(header->tail, tail);
	return 0;
}

#define RING_FORMAT(kind, writer) {	\
	.name = "ring",			\
	.id = PERFMON_FORMAT_RING,	\
	.has_watermark = true,		\
	.flags = (kind),		\
	.least_data = ring_least_data,	\
	.init = ring_init,		\
	.write = (writer),		\
	.publish = ring_publish,	\
	.capacity = ring_capacity,	\
	.expect = ring_expect,		\
	.consume = ring_consume,	\
	.state = ring_state,		\
}

const struct perfmon_buffer_format perfmon_ring_format = RING_FORMAT(0, ring_write);
const struct perfmon_buffer_format perfmon_keyed_ring_format =
	RING_FORMAT(PERFMON_CTX_MAPPINGS, keyed_write);
const struct perfmon_buffer_format perfmon_chained_ring_format =
	RING_FORMAT(PERFMON_CTX_MAPPINGS | PERFMON_CTX_CALLERS, chained_write);

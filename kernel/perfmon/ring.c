// SPDX-License-Identifier: GPL-2.0
/*
 * The ring of self-describing records. The reader cannot write to the mapping,
 * so it moves the tail by ioctl, and that is also what resumes a blocked thread.
 */
#include <linux/ktime.h>

#include "overflow.h"

#define RING_VERSION	1

static_assert(sizeof(struct perfmon_ring_header) == PERFMON_HEADER_SIZE);

static u32 sample_size(u64 pmds)
{
	return sizeof(struct perfmon_ring_sample) + (pmds ? hweight64(pmds) * sizeof(u64) : 0);
}

static u32 data_size(const struct perfmon_buffer *buffer)
{
	return buffer->ring.end - PERFMON_HEADER_SIZE;
}

/* The largest record fits into an empty ring, wherever its head stands. */
u32 perfmon_ring_min_data(const struct perfmon_model *model)
{
	return 2 * sample_size(model->all_pmds);
}

u64 perfmon_ring_capacity(const struct perfmon_buffer *buffer, u64 pmds)
{
	return data_size(buffer) / sample_size(pmds);
}

void perfmon_ring_init(struct perfmon_buffer *buffer, u32 watermark)
{
	struct perfmon_ring_header *header = buffer->memory;

	buffer->ring.end = round_down(buffer->size, 8);
	buffer->ring.watermark = watermark ?: data_size(buffer) / 2;
	buffer->margin = 2 * sample_size(0);
	header->version = RING_VERSION;
	header->data_offset = PERFMON_HEADER_SIZE;
	header->data_size = data_size(buffer);
}

/* Keep room for all of @set's counters to overflow at once, and for one pad. */
void perfmon_ring_reserve(struct perfmon_context *ctx, const struct perfmon_set *set)
{
	u32 all = 0, largest = 0;
	unsigned int num;

	perfmon_for_each_reg(num, set->used & ctx->model->counter_pmds) {
		u32 size = sample_size(set->pmds[num].smpl_pmds);

		all += size;
		largest = max(largest, size);
	}
	ctx->buffer.margin = max(ctx->buffer.margin, all + largest);
}

static void *make_room(struct perfmon_buffer *buffer, u32 size)
{
	u32 to_end = buffer->ring.end - buffer->offset;
	u32 pad = to_end < size ? to_end : 0;
	struct perfmon_record *record = buffer->memory + buffer->offset;

	if (unlikely(pad + size > perfmon_ring_room(buffer)))
		return NULL;

	if (unlikely(to_end < size)) {
		if (pad)
			*record = (struct perfmon_record) { PERFMON_RECORD_PAD, 0, pad };
		buffer->offset = PERFMON_HEADER_SIZE;
		record = buffer->memory + buffer->offset;
	}
	buffer->offset += size;
	buffer->ring.head += pad + size;
	return record;
}

bool perfmon_ring_record(struct perfmon_context *ctx, unsigned int num,
			 const struct perfmon_site *site)
{
	const struct perfmon_pmd_state *pmd = &ctx->set->pmds[num];
	struct perfmon_buffer *buffer = &ctx->buffer;
	u32 size = sample_size(pmd->smpl_pmds);
	struct perfmon_ring_sample *sample = make_room(buffer, size);

	if (!sample)
		return false;

	sample->record = (struct perfmon_record) { PERFMON_RECORD_SAMPLE, site->flags, size };
	sample->ip = site->ip;
	sample->period = -pmd->last_reset;
	sample->event_id = pmd->event_id;
	sample->pid = site->pid;
	sample->tid = site->tid;
	sample->cpu = smp_processor_id();
	sample->set = ctx->set->id;
	sample->pmd = num;
	sample->lost = ctx->stats.lost - buffer->ring.reported_lost;
	sample->pmds = pmd->smpl_pmds;
	perfmon_copy_pmds(ctx, sample->values, pmd->smpl_pmds);
	buffer->ring.reported_lost = ctx->stats.lost;
	sample->time = ktime_get_mono_fast_ns();
	return true;
}

/* Show the new records, and call the reader once for each of its turns. */
void perfmon_ring_publish(struct perfmon_context *ctx)
{
	struct perfmon_buffer *buffer = &ctx->buffer;
	struct perfmon_ring_header *header = buffer->memory;

	WRITE_ONCE(header->samples, ctx->stats.samples);
	WRITE_ONCE(header->lost, ctx->stats.lost);
	/* Pairs with the reader's acquire of head. */
	smp_wmb();
	WRITE_ONCE(header->head, buffer->ring.head);

	/* Records may never add up to a watermark that is near the end. */
	if (!buffer->announced &&
	    (perfmon_ring_unread(buffer) >= buffer->ring.watermark || perfmon_ring_is_full(buffer))) {
		buffer->announced = true;
		perfmon_notify(ctx, PERFMON_MSG_WATERMARK, 0, NULL);
	}
}

int perfmon_ring_consume(struct perfmon_buffer *buffer, u64 tail, struct perfmon_error *err)
{
	struct perfmon_ring_header *header = buffer->memory;

	if (tail < buffer->ring.tail || tail > buffer->ring.head || !IS_ALIGNED(tail, 8))
		return perfmon_refuse(err, PERFMON_E_POSITION, PERFMON_F_TAIL, buffer->ring.head);
	buffer->ring.tail = tail;
	buffer->announced = false;
	WRITE_ONCE(header->tail, tail);
	return 0;
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ring's writer is inline, being most of what a sample costs. All of it
 * runs under the gate.
 */
#ifndef PERFMON_RING_H
#define PERFMON_RING_H

#include <linux/ktime.h>

#include "overflow.h"

u32 perfmon_ring_min_data(const struct perfmon_model *model);
void perfmon_ring_init(struct perfmon_buffer *buffer, u32 watermark);
void perfmon_ring_reserve(struct perfmon_context *ctx, const struct perfmon_set *set);
int perfmon_ring_consume(struct perfmon_buffer *buffer, u64 tail, struct perfmon_error *err);
u64 perfmon_ring_capacity(const struct perfmon_buffer *buffer, u64 pmds);

static inline u32 perfmon_ring_unread(const struct perfmon_buffer *buffer)
{
	return buffer->ring.head - buffer->ring.tail;
}

static inline u32 perfmon_ring_room(const struct perfmon_buffer *buffer)
{
	return buffer->ring.end - PERFMON_HEADER_SIZE - perfmon_ring_unread(buffer);
}

/* An empty ring is never full, or a tiny one would wait for a reader for ever. */
static inline bool perfmon_ring_is_full(const struct perfmon_buffer *buffer)
{
	return perfmon_ring_room(buffer) < buffer->margin && perfmon_ring_unread(buffer);
}

static inline u32 perfmon_ring_sample_size(u64 pmds)
{
	return sizeof(struct perfmon_ring_sample) + (pmds ? hweight64(pmds) * sizeof(u64) : 0);
}

/* Move the head over @size bytes that do not wrap, if there is room. */
static __always_inline bool perfmon_ring_claim(struct perfmon_buffer *buffer, u32 size)
{
	u32 to_end = buffer->ring.end - buffer->offset;
	u32 pad = to_end < size ? to_end : 0;
	struct perfmon_record *record = buffer->memory + buffer->offset;

	if (unlikely(pad + size > perfmon_ring_room(buffer)))
		return false;

	if (unlikely(to_end < size)) {
		if (pad)
			*record = (struct perfmon_record) { PERFMON_RECORD_PAD, 0, pad };
		buffer->offset = PERFMON_HEADER_SIZE;
	}
	buffer->offset += size;
	buffer->ring.head += pad + size;
	return true;
}

/* Returns false if the sample found no room. */
static __always_inline bool perfmon_ring_record(struct perfmon_context *ctx,
						const struct perfmon_set *set, unsigned long num,
						const struct perfmon_site *site)
{
	const struct perfmon_pmd_state *pmd = &set->pmds[num];
	struct perfmon_buffer *buffer = &ctx->buffer;
	u32 size = perfmon_ring_sample_size(pmd->smpl_pmds);
	struct perfmon_ring_sample *sample;

	if (!perfmon_ring_claim(buffer, size))
		return false;

	sample = buffer->memory + buffer->offset - size;
	sample->record = (struct perfmon_record) { PERFMON_RECORD_SAMPLE, site->flags, size };
	sample->ip = site->ip;
	sample->period = -pmd->last_reset;
	sample->event_id = pmd->event_id;
	sample->pid = site->pid;
	sample->tid = site->tid;
	sample->cpu = smp_processor_id();
	sample->set = set->id;
	sample->pmd = num;
	sample->lost = ctx->stats.lost - buffer->ring.reported_lost;
	sample->pmds = pmd->smpl_pmds;
	perfmon_copy_pmds(ctx, sample->values, pmd->smpl_pmds);
	buffer->ring.reported_lost = ctx->stats.lost;
	sample->time = ktime_get_mono_fast_ns();
	return true;
}

/* Show the new records, and call the reader once for each of its turns. */
static __always_inline void perfmon_ring_publish(struct perfmon_context *ctx)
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

#endif

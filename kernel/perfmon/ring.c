// SPDX-License-Identifier: GPL-2.0
/*
 * The ring of self-describing records. The reader cannot write to the mapping,
 * so it moves the tail by ioctl, and that is also what resumes a blocked thread.
 */
#include "ring.h"

#define RING_VERSION	1

static_assert(sizeof(struct perfmon_ring_header) == PERFMON_HEADER_SIZE);

static u32 data_size(const struct perfmon_buffer *buffer)
{
	return buffer->ring.end - PERFMON_HEADER_SIZE;
}

/* The largest record fits into an empty ring, wherever its head stands. */
u32 perfmon_ring_min_data(const struct perfmon_model *model)
{
	return 2 * perfmon_ring_sample_size(model->all_pmds);
}

u64 perfmon_ring_capacity(const struct perfmon_buffer *buffer, u64 pmds)
{
	return data_size(buffer) / perfmon_ring_sample_size(pmds);
}

void perfmon_ring_init(struct perfmon_buffer *buffer, u32 watermark)
{
	struct perfmon_ring_header *header = buffer->memory;

	buffer->ring.end = round_down(buffer->size, 8);
	buffer->ring.watermark = watermark ?: data_size(buffer) / 2;
	buffer->margin = 2 * perfmon_ring_sample_size(0);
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
		u32 size = perfmon_ring_sample_size(set->pmds[num].smpl_pmds);

		all += size;
		largest = max(largest, size);
	}
	ctx->buffer.margin = max(ctx->buffer.margin, all + largest);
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

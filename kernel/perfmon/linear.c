// SPDX-License-Identifier: GPL-2.0
/*
 * The default sampling formats of perfmon v2.0 and v2.8. Entries follow each
 * other until the buffer is full, and a restart begins again at the top.
 */
#include <linux/ktime.h>
#include <linux/timex.h>

#include "overflow.h"

#define V20_VERSION	0x00020000
#define V28_VERSION	0x00010000

static_assert(sizeof(struct perfmon_v20_header) == PERFMON_HEADER_SIZE);
static_assert(sizeof(struct perfmon_v28_header) == PERFMON_HEADER_SIZE);
static_assert(offsetof(struct perfmon_v20_header, offset) ==
	      offsetof(struct perfmon_v28_header, offset));

static u32 entry_size(unsigned int values)
{
	return sizeof(struct perfmon_linear_entry) + values * sizeof(u64);
}

/* Room for the largest entry, as each format reckons it */
u32 perfmon_linear_margin(enum perfmon_format format, const struct perfmon_model *model)
{
	return entry_size(format == PERFMON_FORMAT_V20 ? 64 : hweight64(model->all_pmds));
}

u64 perfmon_linear_capacity(const struct perfmon_buffer *buffer, u64 pmds)
{
	u32 room = buffer->size - PERFMON_HEADER_SIZE - buffer->margin;

	return room / entry_size(hweight64(pmds)) + 1;
}

/* The two headers begin alike. */
static void publish(struct perfmon_buffer *buffer)
{
	struct perfmon_v28_header *header = buffer->memory;

	/* A reader on another CPU sees an entry before the count that covers it. */
	smp_wmb();
	WRITE_ONCE(header->offset, buffer->offset);
	WRITE_ONCE(header->count, buffer->linear.count);
}

void perfmon_linear_init(struct perfmon_buffer *buffer, const struct perfmon_model *model,
			 u32 flags)
{
	buffer->margin = perfmon_linear_margin(buffer->format, model);
	if (buffer->format == PERFMON_FORMAT_V20) {
		struct perfmon_v20_header *header = buffer->memory;

		header->size = buffer->size;
		header->version = V20_VERSION;
	} else {
		struct perfmon_v28_header *header = buffer->memory;

		header->size = buffer->size;
		header->min_space = buffer->margin;
		header->version = V28_VERSION;
		header->flags = flags;
	}
	publish(buffer);
}

bool perfmon_linear_record(struct perfmon_context *ctx, unsigned int num,
			   const struct perfmon_site *site)
{
	const struct perfmon_pmd_state *pmd = &ctx->set->pmds[num];
	struct perfmon_buffer *buffer = &ctx->buffer;
	struct perfmon_linear_entry *entry;

	if (perfmon_linear_is_full(buffer))
		return false;

	entry = buffer->memory + buffer->offset;
	*entry = (struct perfmon_linear_entry) {
		.tid = site->tid,
		.last_reset = pmd->last_reset,
		.ip = site->ip,
		.cpu = smp_processor_id(),
		.set = ctx->set->id,
		.pid = site->pid,
	};
	if (buffer->format == PERFMON_FORMAT_V20) {
		entry->v20.pmd = num;
		entry->time = get_cycles();
	} else {
		entry->v28.pmd = num;
		entry->time = ktime_get_mono_fast_ns();
	}

	buffer->offset = perfmon_copy_pmds(ctx, entry->values, pmd->smpl_pmds) - buffer->memory;
	buffer->linear.count++;
	publish(buffer);
	return true;
}

void perfmon_linear_filled(struct perfmon_buffer *buffer)
{
	struct perfmon_v20_header *v20 = buffer->memory;
	struct perfmon_v28_header *v28 = buffer->memory;
	u64 *fills = buffer->format == PERFMON_FORMAT_V20 ? &v20->overflows : &v28->overflows;

	WRITE_ONCE(*fills, ++buffer->linear.fills);
}

void perfmon_linear_empty(struct perfmon_buffer *buffer)
{
	buffer->offset = PERFMON_HEADER_SIZE;
	buffer->linear.count = 0;
	publish(buffer);
}

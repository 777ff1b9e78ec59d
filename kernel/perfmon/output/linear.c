// SPDX-License-Identifier: GPL-2.0
/*
 * The default sampling formats of perfmon v2.0 and v2.8. Entries follow each
 * other until the buffer is full, and a restart begins again at the top.
 */
#include <linux/ktime.h>
#include <linux/smp.h>
#include <linux/timex.h>

#include "buffer.h"

#define V20_VERSION	0x00020000
#define V28_VERSION	0x00010000

static_assert(sizeof(struct perfmon_v20_header) == PERFMON_HEADER_SIZE);
static_assert(sizeof(struct perfmon_v28_header) == PERFMON_HEADER_SIZE);
static_assert(offsetof(struct perfmon_v20_header, offset) ==
	      offsetof(struct perfmon_v28_header, offset));

static u32 entry_size(u64 pmds)
{
	return sizeof(struct perfmon_linear_entry) + hweight64(pmds) * sizeof(u64);
}

static bool is_full(const struct perfmon_buffer *buffer)
{
	return buffer->size - buffer->offset < buffer->margin;
}

static u64 linear_capacity(const struct perfmon_buffer *buffer, u64 pmds)
{
	return (buffer->size - PERFMON_HEADER_SIZE - buffer->margin) / entry_size(pmds) + 1;
}

/* The two headers begin alike. */
static void linear_publish(struct perfmon_buffer *buffer)
{
	struct perfmon_v28_header *header = buffer->memory;

	/* A reader on another CPU sees an entry before the count that covers it. */
	smp_wmb();
	WRITE_ONCE(header->offset, buffer->offset);
	WRITE_ONCE(header->count, buffer->linear.count);
}

static void linear_empty(struct perfmon_buffer *buffer)
{
	buffer->offset = PERFMON_HEADER_SIZE;
	buffer->linear.count = 0;
	linear_publish(buffer);
}

/* @head has the members in which the two formats differ. */
static __always_inline unsigned int append(struct perfmon_buffer *buffer,
					   const struct perfmon_sample *sample,
					   const struct perfmon_linear_entry *head)
{
	struct perfmon_linear_entry *entry = buffer->memory + buffer->offset;
	u64 pmds = sample->set->pmds[sample->num].smpl_pmds;

	if (is_full(buffer)) {
		buffer->lost++;
		return PERFMON_BUFFER_NEEDS_RESTART;
	}

	*entry = *head;
	entry->pid = sample->site.pid;
	entry->tid = sample->site.tid;
	entry->ip = sample->site.ip;
	entry->last_reset = sample->pmds[sample->num].last_reset;
	entry->cpu = smp_processor_id();
	entry->set = sample->set->id;
	buffer->offset = perfmon_sample_copy_pmds(sample, entry->values, pmds) - buffer->memory;
	buffer->linear.count++;
	buffer->samples++;
	linear_publish(buffer);
	return is_full(buffer) ? PERFMON_BUFFER_NEEDS_RESTART : 0;
}

/* v2.0 keeps room for an entry with 64 values, whatever the PMU has. */
static u32 v20_least_data(const struct perfmon_model *model, const struct perfmon_create *args)
{
	return entry_size(U64_MAX);
}

static void v20_init(struct perfmon_buffer *buffer, const struct perfmon_model *model,
		     const struct perfmon_create *args)
{
	struct perfmon_v20_header *header = buffer->memory;

	buffer->margin = v20_least_data(model, args);
	header->size = buffer->size;
	header->version = V20_VERSION;
	linear_publish(buffer);
}

static unsigned int v20_write(struct perfmon_buffer *buffer, const struct perfmon_sample *sample)
{
	struct perfmon_linear_entry head = { .v20.pmd = sample->num, .time = get_cycles() };

	return append(buffer, sample, &head);
}

static void v20_filled(struct perfmon_buffer *buffer)
{
	struct perfmon_v20_header *header = buffer->memory;

	WRITE_ONCE(header->overflows, ++buffer->linear.fills);
}

const struct perfmon_buffer_format perfmon_v20_format = {
	.name = "v2.0",
	.id = PERFMON_FORMAT_V20,
	.least_data = v20_least_data,
	.init = v20_init,
	.write = v20_write,
	.publish = linear_publish,
	.capacity = linear_capacity,
	.filled = v20_filled,
	.empty = linear_empty,
};

static u32 v28_least_data(const struct perfmon_model *model, const struct perfmon_create *args)
{
	return entry_size(model->all_pmds);
}

static void v28_init(struct perfmon_buffer *buffer, const struct perfmon_model *model,
		     const struct perfmon_create *args)
{
	struct perfmon_v28_header *header = buffer->memory;

	buffer->margin = v28_least_data(model, args);
	header->size = buffer->size;
	header->min_space = buffer->margin;
	header->version = V28_VERSION;
	header->flags = args->buffer_flags;
	linear_publish(buffer);
}

static unsigned int v28_write(struct perfmon_buffer *buffer, const struct perfmon_sample *sample)
{
	struct perfmon_linear_entry head = {
		.v28.pmd = sample->num,
		.time = ktime_get_mono_fast_ns(),
	};

	return append(buffer, sample, &head);
}

static void v28_filled(struct perfmon_buffer *buffer)
{
	struct perfmon_v28_header *header = buffer->memory;

	WRITE_ONCE(header->overflows, ++buffer->linear.fills);
}

const struct perfmon_buffer_format perfmon_v28_format = {
	.name = "v2.8",
	.id = PERFMON_FORMAT_V28,
	.least_data = v28_least_data,
	.init = v28_init,
	.write = v28_write,
	.publish = linear_publish,
	.capacity = linear_capacity,
	.filled = v28_filled,
	.empty = linear_empty,
};

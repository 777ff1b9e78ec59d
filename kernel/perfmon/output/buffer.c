// SPDX-License-Identifier: GPL-2.0
/*
 * A sampling buffer's memory: sizing it, charging for it and freeing it.
 */
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "buffer.h"

atomic_long_t perfmon_buffer_memory;
unsigned long perfmon_buffer_memory_max = ULONG_MAX;

static unsigned int write_nowhere(struct perfmon_buffer *buffer,
				  const struct perfmon_sample *sample)
{
	return PERFMON_BUFFER_ABSENT;
}

static const struct perfmon_buffer_format no_format = {
	.name = "none",
	.id = PERFMON_FORMAT_NONE,
	.write = write_nowhere,
};

static const struct perfmon_buffer_format *const formats[] = {
	[PERFMON_FORMAT_NONE] = &no_format,
	[PERFMON_FORMAT_RING] = &perfmon_ring_format,
	[PERFMON_FORMAT_V20] = &perfmon_v20_format,
	[PERFMON_FORMAT_V28] = &perfmon_v28_format,
};

/* NULL if @id is no enum perfmon_format */
const struct perfmon_buffer_format *perfmon_buffer_format_find(unsigned int id)
{
	if (id >= ARRAY_SIZE(formats))
		return NULL;
	return formats[array_index_nospec(id, ARRAY_SIZE(formats))];
}

static const struct perfmon_buffer_format *format_for(const struct perfmon_create *args)
{
	if (args->flags & PERFMON_CTX_CALLERS)
		return &perfmon_chained_ring_format;
	if (args->flags & PERFMON_CTX_MAPPINGS)
		return &perfmon_keyed_ring_format;
	return perfmon_buffer_format_find(args->format);
}

static unsigned long stride(const struct perfmon_create *args)
{
	return round_up(args->buffer_size, PERFMON_HEADER_SIZE);
}

static int check_sizes(const struct perfmon_buffer_format *format,
		       const struct perfmon_model *model, const struct perfmon_create *args,
		       unsigned int pieces, struct perfmon_error *err)
{
	u64 most = round_down(PERFMON_MAX_BUFFER / pieces, PERFMON_HEADER_SIZE);
	u64 least = format->least_data ? PERFMON_HEADER_SIZE + format->least_data(model, args) : 0;
	u64 size = args->buffer_size, most_watermark;

	if (size && !least)
		return perfmon_refuse(err, PERFMON_E_BAD_VALUE, PERFMON_F_FORMAT, format->id);
	if (size < least)
		return perfmon_refuse(err, PERFMON_E_BUFFER_SMALL, PERFMON_F_BUFFER_SIZE, least);
	if (size > most)
		return perfmon_refuse(err, PERFMON_E_BUFFER_LARGE, PERFMON_F_BUFFER_SIZE, most);

	most_watermark = format->has_watermark ? round_down(size, 8) - PERFMON_HEADER_SIZE : 0;
	if (args->watermark > most_watermark)
		return perfmon_refuse(err, PERFMON_E_WATERMARK, PERFMON_F_WATERMARK,
				      most_watermark);
	return 0;
}

static int charge(unsigned long bytes, struct perfmon_error *err)
{
	unsigned long most = READ_ONCE(perfmon_buffer_memory_max);
	int ret = 0;

	if (atomic_long_add_return(bytes, &perfmon_buffer_memory) > most)
		ret = perfmon_refuse(err, PERFMON_E_BUFFER_TOTAL, PERFMON_F_BUFFER_SIZE, most);
	else if (account_locked_vm(current->mm, bytes >> PAGE_SHIFT, true))
		ret = perfmon_refuse(err, PERFMON_E_MEMLOCK, PERFMON_F_BUFFER_SIZE,
				     rlimit(RLIMIT_MEMLOCK));
	if (ret)
		atomic_long_sub(bytes, &perfmon_buffer_memory);
	return ret;
}

static void uncharge(struct mm_struct *mm, unsigned long bytes)
{
	account_locked_vm(mm, bytes >> PAGE_SHIFT, false);
	atomic_long_sub(bytes, &perfmon_buffer_memory);
}

/* Make room for @pieces buffers of the size in @args. The caller has checked args->format. */
int perfmon_buffer_create(struct perfmon_buffer *buffer, const struct perfmon_model *model,
			  const struct perfmon_create *args, unsigned int pieces,
			  struct perfmon_error *err)
{
	unsigned long bytes = PAGE_ALIGN(stride(args) * pieces);
	int ret;

	buffer->format = format_for(args);
	ret = check_sizes(buffer->format, model, args, pieces, err);
	if (ret || !bytes)
		return ret;
	ret = charge(bytes, err);
	if (ret)
		return ret;
	buffer->memory = __vmalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!buffer->memory) {
		uncharge(current->mm, bytes);
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	}

	/* Another process may be the last to close, and the refund must come to this one. */
	buffer->charged = current->mm;
	mmgrab(buffer->charged);
	buffer->size = args->buffer_size;
	buffer->map_size = bytes;
	buffer->offset = PERFMON_HEADER_SIZE;
	buffer->format->init(buffer, model, args);
	return 0;
}

/* @whole is a ring, if anything. Only the pieces are written to, and only it is destroyed. */
void perfmon_buffer_carve(struct perfmon_buffer *piece, const struct perfmon_buffer *whole,
			  unsigned int index, unsigned int pieces, const struct perfmon_model *model,
			  const struct perfmon_create *args)
{
	struct perfmon_ring_header *header;

	*piece = *whole;
	if (!whole->memory)
		return;
	piece->memory += index * stride(args);
	piece->format->init(piece, model, args);
	header = piece->memory;
	header->nr_rings = pieces;
	header->stride = stride(args);
}

void perfmon_buffer_destroy(struct perfmon_buffer *buffer)
{
	if (!buffer->memory)
		return;
	vfree(buffer->memory);
	uncharge(buffer->charged, buffer->map_size);
	mmdrop(buffer->charged);
	*buffer = (struct perfmon_buffer) { .format = &no_format };
}

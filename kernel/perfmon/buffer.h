/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_BUFFER_H
#define PERFMON_BUFFER_H

#include <linux/atomic.h>
#include <linux/sizes.h>

#include "error.h"

struct perfmon_context;
struct perfmon_model;
struct perfmon_set;
struct vm_area_struct;

#define PERFMON_MAX_BUFFER	SZ_512M

/* Where and when an overflow happened */
struct perfmon_site {
	u64 ip;
	pid_t pid, tid;
	u16 flags;		/* PERFMON_SAMPLE_* */
};

/*
 * Users map the memory, so it is output only: nothing is ever read back from
 * it. Positions and limits live here, under the gate.
 */
struct perfmon_buffer {
	void *memory;		/* NULL if there is no buffer */
	enum perfmon_format format;
	u32 size;
	u32 offset;		/* of the next record */
	u32 margin;		/* with less room than this, it is full */
	bool announced;		/* the ring's reader has been called */
	union {
		struct {
			u64 count;
			u64 fills;
		} linear;
		struct {
			u64 head;
			u64 tail;
			u64 reported_lost;
			u32 end;	/* of the data, as an offset */
			u32 watermark;
		} ring;
	};
	struct mm_struct *charged;
};

extern atomic_long_t perfmon_buffer_memory;
extern unsigned long perfmon_buffer_memory_max;

int perfmon_buffer_create(struct perfmon_buffer *buffer, const struct perfmon_model *model,
			  const struct perfmon_create *args, struct perfmon_error *err);
void perfmon_buffer_destroy(struct perfmon_buffer *buffer);
int perfmon_buffer_mmap(struct perfmon_context *ctx, struct vm_area_struct *vma);

static inline bool perfmon_buffer_is_linear(const struct perfmon_buffer *buffer)
{
	return buffer->format == PERFMON_FORMAT_V20 || buffer->format == PERFMON_FORMAT_V28;
}

/* linear.c. Recording returns false if the sample found no room. */
u32 perfmon_linear_margin(enum perfmon_format format, const struct perfmon_model *model);
void perfmon_linear_init(struct perfmon_buffer *buffer, const struct perfmon_model *model,
			 u32 flags);
bool perfmon_linear_record(struct perfmon_context *ctx, unsigned int num,
			   const struct perfmon_site *site);
void perfmon_linear_filled(struct perfmon_buffer *buffer);
void perfmon_linear_empty(struct perfmon_buffer *buffer);
u64 perfmon_linear_capacity(const struct perfmon_buffer *buffer, u64 pmds);

static inline bool perfmon_linear_is_full(const struct perfmon_buffer *buffer)
{
	return buffer->size - buffer->offset < buffer->margin;
}

#endif

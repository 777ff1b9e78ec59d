/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sampling buffer, and the table behind which its formats stand.
 */
#ifndef PERFMON_OUTPUT_BUFFER_H
#define PERFMON_OUTPUT_BUFFER_H

#include <linux/atomic.h>
#include <linux/sizes.h>

#include "base/model.h"
#include "callers.h"

#define PERFMON_MAX_BUFFER	SZ_512M

/* Where an overflow struck */
struct perfmon_site {
	u64 ip;
	pid_t pid, tid;
	u16 flags;		/* PERFMON_SAMPLE_* */
};

/**
 * struct perfmon_sample - one overflow of one counter, on its way into a buffer
 * @site: where it struck
 * @set: the active set
 * @pmds: its values
 * @blank: PMDs to record as 0. Valid only if the counter has smpl_pmds.
 * @nr_values: how many those are; likewise
 * @user_callers: for a ring with callers
 * @num: the counter
 * @keys: for a ring with mappings
 * @kernel_regs: for a ring with callers; NULL if the kernel's are left out
 */
struct perfmon_sample {
	struct perfmon_site site;
	const struct perfmon_set *set;
	const struct perfmon_pmd_state *pmds;
	u64 blank;
	u32 nr_values;
	enum perfmon_user_callers user_callers;
	unsigned long num;
	struct perfmon_sample_keys keys;
	struct pt_regs *kernel_regs;
};

/* What a buffer reports after a change. 0 means that nothing needs doing. */
#define PERFMON_BUFFER_ABSENT		BIT(0)	/* only a message can tell of the overflow */
#define PERFMON_BUFFER_NEEDS_RESTART	BIT(1)	/* it takes no more until it is emptied */
#define PERFMON_BUFFER_NEEDS_READER	BIT(2)	/* reported once, until the reader has come */
#define PERFMON_BUFFER_NEARLY_FULL	BIT(3)	/* the next overflow may be lost */

struct perfmon_buffer;

/**
 * struct perfmon_buffer_format - how samples are laid out, and how they are handed back
 * @name: for fdinfo
 * @id: for users
 * @has_watermark: CREATE may give one
 * @flags: the PERFMON_CTX_* for which it adds parts to each sample
 * @least_data: the fewest bytes after the header that serve @model. NULL if this
 *	format has no memory, and then all below are NULL but @write.
 * @init: the memory is there, and zeroed
 * @write: record a sample, or count it as lost. Returns PERFMON_BUFFER_*.
 * @publish: bring the header up to date
 * @capacity: how many samples fit, if each records @pmds
 * @expect: optional. The @counters of @set may all overflow at once.
 * @filled: for formats that wait for RESTART: count one such wait
 * @empty: likewise: start again at the top
 * @consume: for formats that take CONSUME instead: the reader is done up to @tail
 * @state: likewise: returns PERFMON_BUFFER_*, as @write does
 */
struct perfmon_buffer_format {
	const char *name;
	enum perfmon_format id;
	bool has_watermark;
	u32 flags;

	u32 (*least_data)(const struct perfmon_model *model, const struct perfmon_create *args);
	void (*init)(struct perfmon_buffer *buffer, const struct perfmon_model *model,
		     const struct perfmon_create *args);
	unsigned int (*write)(struct perfmon_buffer *buffer, const struct perfmon_sample *sample);
	void (*publish)(struct perfmon_buffer *buffer);
	u64 (*capacity)(const struct perfmon_buffer *buffer, u64 pmds);
	void (*expect)(struct perfmon_buffer *buffer, const struct perfmon_set *set, u64 counters);
	void (*filled)(struct perfmon_buffer *buffer);
	void (*empty)(struct perfmon_buffer *buffer);
	int (*consume)(struct perfmon_buffer *buffer, u64 tail, struct perfmon_error *err);
	unsigned int (*state)(struct perfmon_buffer *buffer);
};

extern const struct perfmon_buffer_format perfmon_ring_format, perfmon_keyed_ring_format,
					  perfmon_chained_ring_format, perfmon_v20_format,
					  perfmon_v28_format;

/*
 * Users map the memory, so it is output only: nothing is ever read back from
 * it. Positions and limits live here, under the writer's gate.
 */
struct perfmon_buffer {
	const struct perfmon_buffer_format *format;
	void *memory;		/* NULL if the format has none */
	u32 size;
	u32 map_size;		/* of @memory, which may be carved into several buffers */
	u32 offset;		/* of the next record */
	u32 margin;		/* with less room than this, it is full */
	bool reader_called;	/* PERFMON_BUFFER_NEEDS_READER has been reported */
	u64 samples;
	u64 lost;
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
			u32 usable;	/* the data's size, less what is set aside */
			u32 watermark;
			u32 stack_size;
		} ring;
	};
	struct mm_struct *charged;
};

extern atomic_long_t perfmon_buffer_memory;
extern unsigned long perfmon_buffer_memory_max;

const struct perfmon_buffer_format *perfmon_buffer_format_find(unsigned int id);
int perfmon_buffer_create(struct perfmon_buffer *buffer, const struct perfmon_model *model,
			  const struct perfmon_create *args, unsigned int pieces,
			  struct perfmon_error *err);
void perfmon_buffer_carve(struct perfmon_buffer *piece, const struct perfmon_buffer *whole,
			  unsigned int index, unsigned int pieces, const struct perfmon_model *model,
			  const struct perfmon_create *args);
void perfmon_buffer_destroy(struct perfmon_buffer *buffer);

/* Records other than samples. These fail if the ring has no room. */
bool perfmon_ring_append(struct perfmon_buffer *buffer, const struct perfmon_record *record);
bool perfmon_ring_set_aside(struct perfmon_buffer *buffer, u32 size);
void perfmon_ring_release(struct perfmon_buffer *buffer, u32 size);
bool perfmon_ring_has_room(const struct perfmon_buffer *buffer, u32 size);

/* Count overflows that went by with no sample. */
static inline void perfmon_buffer_lose(struct perfmon_buffer *buffer, u64 overflows)
{
	if (!buffer->memory)
		return;
	buffer->lost += overflows;
	buffer->format->publish(buffer);
}

/* For the formats: store the PMDs in @pmds at @to. Returns the end. */
static inline void *perfmon_sample_copy_pmds(const struct perfmon_sample *sample, u64 *to, u64 pmds)
{
	unsigned int num;

	perfmon_for_each_reg(num, pmds)
		*to++ = sample->blank >> num & 1 ? 0 : sample->pmds[num].value;
	return to;
}

#endif

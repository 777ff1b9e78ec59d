/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Noticing that an address space's code has changed. New code shows in mm->exec_vm. But a
 * library may be replaced by one of the same size, so a notifier watches for unmapping.
 *
 * A kernel without notifiers has no spaces, and its code is listed for each sample.
 */
#ifndef PERFMON_OUTPUT_SPACE_H
#define PERFMON_OUTPUT_SPACE_H

#include <linux/mm_types.h>
#include <linux/perfmon.h>

struct perfmon_space;

/* An address space's code, as it was listed once. It keeps the mm_struct from being reused. */
struct perfmon_code_stamp {
	const struct mm_struct *mm;	/* NULL if this stands for nothing */
	struct perfmon_space *space;
	unsigned long exec_vm;
	unsigned long changes;
};

#ifdef CONFIG_MMU_NOTIFIER

/* These two may sleep. The first takes mmap_lock, and may leave @stamp empty. */
void perfmon_stamp_begin(struct perfmon_code_stamp *stamp, struct mm_struct *mm);
/* Still under the mmap_lock with which @code was listed */
void perfmon_stamp_finish(struct perfmon_code_stamp *stamp, const struct perfmon_ring_code *code);
void perfmon_stamp_drop(struct perfmon_code_stamp *stamp);

/* Safe in an NMI. @stamp is not empty. */
bool perfmon_stamp_holds(const struct perfmon_code_stamp *stamp);
void perfmon_stamp_outdate(const struct perfmon_code_stamp *stamp);

void perfmon_spaces_exit(void);

#else

static inline void perfmon_stamp_begin(struct perfmon_code_stamp *stamp, struct mm_struct *mm) { }
static inline void perfmon_stamp_finish(struct perfmon_code_stamp *stamp,
					const struct perfmon_ring_code *code) { }
static inline void perfmon_stamp_drop(struct perfmon_code_stamp *stamp) { }
static inline bool perfmon_stamp_holds(const struct perfmon_code_stamp *stamp) { return false; }
static inline void perfmon_stamp_outdate(const struct perfmon_code_stamp *stamp) { }
static inline void perfmon_spaces_exit(void) { }

#endif

#endif

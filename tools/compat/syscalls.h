/* SPDX-License-Identifier: MIT */
/* What v2.8 and v3 share. The elements of a vector lie "stride" bytes apart. */
#ifndef COMPAT_SYSCALLS_H
#define COMPAT_SYSCALLS_H

#include "context.h"

struct vector {
	char *first;
	size_t count;
	size_t stride;
};

static inline void *vector_at(const struct vector *vector, size_t index)
{
	return vector->first + index * vector->stride;
}

int vector_fetch(struct call *call, struct vector *vector, unsigned long address, size_t count,
		 size_t stride, bool writable);

/* How one interface's element becomes a struct v28_pmd, and takes a reading */
typedef void (*widen_fn)(struct v28_pmd *wide, const void *element);
typedef void (*deliver_fn)(void *element, const struct perfmon_reading *reading);

/* Parse the argument of the default format, or refuse any other. */
int sys_format(struct call *call, struct perfmon_create *create, unsigned long name,
	       unsigned long arg, size_t size);
int sys_default_format(struct call *call, struct perfmon_create *create, unsigned long arg,
		       size_t size);
/* Run create(), which makes a context, and return the program's descriptor for it. */
int sys_create(struct call *call, int (*create)(struct call *call, const unsigned long args[]),
	       const unsigned long args[]);
int sys_available(struct call *call, struct old_available *available);
int sys_write_pmcs(struct call *call, const struct vector *vector);
int sys_write_pmds(struct call *call, const struct vector *vector, widen_fn widen);
int sys_read_pmds(struct call *call, const struct vector *vector, deliver_fn deliver);
int sys_load(struct call *call, int target, uint16_t set);
int sys_change_sets(struct call *call, unsigned long command, const struct vector *vector);
int sys_set_info(struct call *call, const struct vector *vector, bool with_flags);

#endif

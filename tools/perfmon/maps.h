/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_MAPS_H
#define PERFMON_MAPS_H

#include <libperfmon.h>

#include "object.h"

struct mapping {
	uint64_t start, end, offset;
	struct object *object;		/* NULL if it is anonymous */
	struct object *file;		/* the object, or the file whose .bss this may be */
	uint64_t base;			/* where that file's first mapping starts */
	uint64_t seen;			/* when it was last there */
	uint64_t born;			/* when its process got this address space */
	bool executable;
	bool exported;			/* to perf.data */
};

/* Valid until the next call of any of these */
struct mapping *maps_find(const struct perfmon_sample *sample, uint64_t address);
void maps_begin(pid_t pid);
void maps_freeze(pid_t pid);
void maps_forget_exited(void);

#endif

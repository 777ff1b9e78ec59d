/* SPDX-License-Identifier: MIT */
/* The operations that the three interfaces have in common */
#ifndef COMPAT_CONTEXT_H
#define COMPAT_CONTEXT_H

#include "call.h"

int context_name_model(struct call *call, char model[PERFMON_NAME_SIZE]);
int context_create(struct call *call, uint32_t old_flags, struct perfmon_create *create);
int context_features(struct call *call, struct perfmon_features *features);
int context_load(struct call *call, int target, uint16_t set);
int context_start(struct call *call, struct perfmon_start *start);
int context_command(struct call *call, unsigned long command);
int context_write(struct call *call, unsigned long command, void *regs, size_t count);
int context_read(struct call *call, struct perfmon_reading *readings, size_t count);

/* F_SETOWN as old kernels understood it. False if today's will do. */
bool context_set_owner(int fd, pid_t owner, int *result);

static inline uint32_t context_pmd_flags(uint64_t old_flags)
{
	return (old_flags & OLD_REG_NOTIFY ? PERFMON_PMD_NOTIFY : 0) |
	       (old_flags & OLD_REG_RANDOM ? PERFMON_PMD_RANDOM : 0);
}

#endif

/* SPDX-License-Identifier: MIT */
/* What callers.c and unwind.c share */
#ifndef LIBPERFMON_UNWIND_H
#define LIBPERFMON_UNWIND_H

#include "internal.h"

#define MAX_FRAMES	1024

#ifdef __powerpc__
#define HAS_LINK_REGISTER	true
#else
#define HAS_LINK_REGISTER	false
#endif

struct chain_builder {
	struct unwinder ops;		/* first, so that pm->unwinder leads here */
	struct perfmon_chain chain;
	struct perfmon_frame frames[MAX_FRAMES];
	struct tables *vdso[2];		/* of 64-bit and of 32-bit processes */
};

/* Where a POWER function stands with its frame and its return address */
struct power_frame {
	bool has_no_table;	/* though its file has some */
	bool allocated;
	bool saved;
};

#pragma GCC visibility push(hidden)

/* callers.c. Returns false if the chain ends there: it is full, or @address is no code. */
bool perfmon_add_user_frame(struct perfmon *pm, uint64_t address);

/* unwind.c, for the sample that is being delivered. The first returns whether it got to the end. */
bool perfmon_unwind(struct perfmon *pm);
struct power_frame perfmon_power_frame(struct perfmon *pm);
void perfmon_unwind_forget(struct code *code);
void perfmon_unwind_free(struct perfmon *pm);

#pragma GCC visibility pop

static inline struct chain_builder *builder_of(const struct perfmon *pm)
{
	return (struct chain_builder *)pm->unwinder;
}

#endif

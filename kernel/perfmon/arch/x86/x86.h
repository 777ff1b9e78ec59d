/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The x86 PMUs that libpfm 3 knows, with its register numbers. PMC n selects
 * the event of PMD n. On Intel, PMC16 has four bits for each of PMD16 to 18,
 * whose events are fixed.
 */
#ifndef PERFMON_X86_H
#define PERFMON_X86_H

#include "arch/arch.h"

#define X86_MAX_SELECTS		8
#define X86_FIXED		16
#define X86_NR_FIXED		3
#define X86_OFFCORE0		19
#define X86_OFFCORE1		31

#define X86_SELECT_CODE		GENMASK_ULL(15, 0)	/* event and unit mask */
#define X86_SELECT_USER		BIT_ULL(16)
#define X86_SELECT_KERNEL	BIT_ULL(17)
#define X86_SELECT_EDGE		BIT_ULL(18)
#define X86_SELECT_INTERRUPT	BIT_ULL(20)
#define X86_SELECT_ANY_THREAD	BIT_ULL(21)
#define X86_SELECT_ENABLE	BIT_ULL(22)
#define X86_SELECT_INVERT	BIT_ULL(23)
#define X86_SELECT_COUNT_MASK	GENMASK_ULL(31, 24)
#define X86_SELECT_CODE_HIGH	GENMASK_ULL(35, 32)	/* AMD, from family 10h */
#define X86_SELECT_GUEST_ONLY	BIT_ULL(40)
#define X86_SELECT_HOST_ONLY	BIT_ULL(41)

#define X86_SELECT_MODIFIERS	(X86_SELECT_EDGE | X86_SELECT_INVERT | X86_SELECT_COUNT_MASK)

#define X86_FIXED_KERNEL	0x1
#define X86_FIXED_USER		0x2
#define X86_FIXED_ANY_THREAD	0x4
#define X86_FIXED_INTERRUPT	0x8
#define X86_FIXED_BITS		4
#define X86_FIXED_ALL(bits)	((bits) * 0x111ULL)

enum x86_vendor { X86_INTEL, X86_AMD, X86_NR_VENDORS };

enum x86_names {
	X86_NAMES_ARCHITECTURAL,	/* the last-level cache, and reference cycles */
	X86_NAMES_L2_AND_BUS,		/* the L2, and bus cycles */
	X86_NAMES_L3,			/* the L3, and reference cycles */
};

/**
 * struct x86_model - a model, and how far its event codes can be trusted
 * @model: what the core sees
 * @vendor: whose codes its PMCs hold
 * @names: what libpfm calls the events whose names differ between Intel's models
 * @native: this CPU is the one that it describes
 */
struct x86_model {
	struct perfmon_model model;
	enum x86_vendor vendor;
	enum x86_names names;
	bool native;
};

u64 perfmon_x86_counters(const struct perfmon_model *model, const struct perfmon_config *config);
bool perfmon_x86_counts_kernel(unsigned int num, u64 value);
int perfmon_x86_event(const struct perfmon_model *model, const struct perfmon_config *config,
		      unsigned int pmd, struct perfmon_event *event, struct perfmon_error *err);
/* This CPU's code for a PERF_COUNT_HW_*, or 0 */
u64 perfmon_x86_code_of(u64 id);

extern const struct perfmon_unwinder perfmon_x86_unwinder;

#endif

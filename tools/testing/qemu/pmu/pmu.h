/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PMU for QEMU's emulated x86 CPUs. Documentation/emulated-pmu.md tells what it does.
 *
 *   translate.c	makes each block of translated code pay for what it does
 *   counters.c		turns the payments into counts, wraps and interrupts
 *   pebs.c		writes Intel's precise samples
 *   registers.c	is what the guest sees: CPUID, the MSRs and RDPMC
 *   models.c		lists the CPUs and their events
 */
#ifndef X86_PMU_H
#define X86_PMU_H

#include "cpu.h"

#define PMU_WIDTH		48
#define PMU_COUNT_MASK		MAKE_64BIT_MASK(0, PMU_WIDTH)
#define PMU_STATUS_PEBS		BIT_ULL(62)

/*
 * A budget or a cost is one word with a field for each tally. The top bit of each
 * field of a budget is set, and a cost that is too high borrows it.
 */
#define PMU_FIELD_BITS		16
#define PMU_FIELD_MAX		0x7fff
#define PMU_GUARDS		0x8000800080008000ULL
#define PMU_ONE(tally)		BIT_ULL(PMU_FIELD_BITS * (tally))

enum pmu_event {
	EVENT_NONE,
	EVENT_CYCLES,
	EVENT_SLOTS,
	EVENT_INSTRUCTIONS,
	EVENT_BRANCHES,
	EVENT_LOADS,
	EVENT_STORES,
	EVENT_ACCESSES,
};

/**
 * struct pmu_code - an event's encoding
 * @code: the unit mask and the event select, as in perf's raw events
 * @event: what it counts here
 * @counters: a bit for each general counter on which it does; 0 for all
 */
struct pmu_code {
	uint16_t code;
	enum pmu_event event;
	uint8_t counters;
};

/**
 * struct pmu_model - the PMU of one kind of core
 * @name: for pmu-model=
 * @version: of Intel's architectural PMU; 0 for AMD
 * @general: how many general counters
 * @fixed: how many fixed ones
 * @amd_global: AMD's PerfMonV2, which has global control and status registers
 * @pebs: it writes precise samples
 * @full_width: its general counters can be written whole
 * @core_type: in CPUID leaf 0x1a, if the CPU has two kinds of core
 * @odd_cpus: the other kind
 * @codes: ends with EVENT_NONE
 */
struct pmu_model {
	const char *name;
	unsigned int version;
	unsigned int general;
	unsigned int fixed;
	bool amd_global;
	bool pebs;
	bool full_width;
	uint8_t core_type;
	const struct pmu_model *odd_cpus;
	const struct pmu_code *codes;
};

static inline const struct pmu_model *pmu_model(CPUX86State *env)
{
	return env_archcpu(env)->pmu_options.model;
}

static inline bool pmu_has_global_control(const struct pmu_model *model)
{
	return model->version || model->amd_global;
}

static inline enum pmu_level pmu_level(uint32_t hflags)
{
	return hflags & HF_CPL_MASK ? PMU_USER : PMU_KERNEL;
}

/* A counter's bit in the global control and status registers */
static inline uint64_t pmu_global_bit(unsigned int counter)
{
	return BIT_ULL(counter < PMU_MAX_GENERAL ? counter : 32 + counter - PMU_MAX_GENERAL);
}

enum pmu_event pmu_find_event(const struct pmu_model *model, unsigned int counter, uint16_t code);

/* Bring the counters up to date, and return whether that raised the interrupt. */
bool pmu_update(CPUX86State *env);
/* Grant new budgets. This follows pmu_update() and whatever changes a register. */
void pmu_grant(CPUX86State *env);

bool pmu_write_pebs_record(CPUX86State *env, unsigned int counter);

#endif

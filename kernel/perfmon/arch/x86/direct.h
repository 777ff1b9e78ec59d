/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The direct driver, for Intel's architectural PMU from version 2 on and for AMD's.
 *
 *   pmu.c	what CPUID promises, and where those registers are
 *   program.c	turns a set's PMCs into the values of those registers
 *   driver.c	counts, and serves the NMI
 *   reserve.c	takes the PMU from perf_event, and gives it back
 *   rdpmc.c	lets a process read the counters by itself
 */
#ifndef PERFMON_X86_DIRECT_H
#define PERFMON_X86_DIRECT_H

#include <linux/irq_work.h>

#include "engine/direct.h"
#include "kcompat/x86.h"
#include "x86.h"

#define X86_MAX_COUNTERS	(X86_MAX_SELECTS + X86_NR_FIXED)
/* What Intel's original counter registers can be loaded with, and what the self page allows */
#define X86_SPAN		BIT_ULL(31)

/**
 * struct x86_counter - a hardware counter
 * @bit: in the global registers
 * @mask: the bits that may be written
 * @msr: its address
 * @index: for RDPMC
 * @pmd: its number, to users
 */
struct x86_counter {
	u64 bit;
	u64 mask;
	u32 msr;
	u32 index;
	unsigned int pmd;
};

/**
 * struct x86_pmu - what every CPU of this machine has
 * @vendor: whose it is
 * @pmds: the counters that users may have
 * @nr_general: counters with a select register
 * @nr_fixed: those without
 * @unused_bits: at the top of 64, in the narrowest counter
 * @first_select: an MSR
 * @stride: from one select register to the next
 * @global_control: an MSR, or 0
 * @global_clear: the MSR that clears bits of the global status, or 0
 * @has_pairs: some events take two counters
 * @has_stale_events: a counter may miscount after its event has changed; see reserve.c
 * @has_leaky_events: some events add to the counters of the core's other thread
 * @counters: the general ones, and then the fixed ones
 */
struct x86_pmu {
	enum x86_vendor vendor;
	u64 pmds;
	unsigned int nr_general;
	unsigned int nr_fixed;
	unsigned int unused_bits;
	u32 first_select;
	u32 stride;
	u32 global_control;
	u32 global_clear;
	bool has_pairs;
	bool has_stale_events;
	bool has_leaky_events;
	struct x86_counter counters[X86_MAX_COUNTERS];
};

extern struct x86_pmu perfmon_x86_pmu;

static inline u32 x86_select_msr(unsigned int n)
{
	return perfmon_x86_pmu.first_select + n * perfmon_x86_pmu.stride;
}

/* The registers that say what is counted */
struct x86_controls {
	u64 selects[X86_MAX_SELECTS];
	u64 fixed;
};

/**
 * struct x86_program - a set, as the hardware is to have it; a binding's private part
 * @id: no other program has had it, and none has 0
 * @controls: their values
 * @enable: that of the global control register
 * @pairs: the bits of the counters that take the next one too
 * @nr: of @counters
 * @counters: those that have an event
 */
struct x86_program {
	u64 id;
	struct x86_controls controls;
	u64 enable;
	u64 pairs;
	unsigned int nr;
	struct x86_counter counters[];
};

/**
 * struct x86_cpu - one CPU's PMU. Only that CPU touches this, with interrupts off or in an NMI.
 * @program: what is loaded, or NULL
 * @seen: each of its counters, when the PMD was last right. Negative until it wraps.
 * @announced: counters that have wrapped, and whose NMI has come
 * @owed: NMIs that may yet come for wraps that have been dealt with
 * @owed_until: when they are no longer expected, in jiffies
 * @controls: what those registers hold, less the enable bits if there is no global control
 * @controls_id: the program that they came from, or 0
 * @frozen: nothing counts
 * @masked: the APIC has masked the NMI, as Intel's does whenever it delivers one
 * @borrowed: the registers are ours, and @found has what they held
 * @lacking: this CPU came online later, and has fewer counters than the others
 * @swept: the kernel has nothing left to clear; see x86_before_switch()
 * @sweeping: it is about to do that
 * @after_sweep: loads the counters then
 * @found: see @borrowed
 */
struct x86_cpu {
	const struct x86_program *program;
	s64 seen[X86_MAX_COUNTERS];
	u64 announced;
	unsigned int owed;
	unsigned long owed_until;
	struct x86_controls controls;
	u64 controls_id;
	bool frozen;
	bool masked;
	bool borrowed;
	bool lacking;
	bool swept;
	bool sweeping;
	struct irq_work after_sweep;
	struct {
		struct x86_controls controls;
		u64 counters[X86_MAX_COUNTERS];
		u64 global_control;
		u32 lvtpc;
	} found;
};

DECLARE_PER_CPU(struct x86_cpu, perfmon_x86_cpus);

/**
 * struct x86_state - the driver's state in an instance
 * @reader: the address space that may use RDPMC for the sake of this load, or NULL
 * @stranger: with no @reader, in the list of rdpmc.c
 * @value_span: if not 0, the counters hold the PMDs modulo this, even while stopped
 * @stopped: with @value_span, whether they are
 */
struct x86_state {
	struct mm_struct *reader;
	struct list_head stranger;
	u64 value_span;
	bool stopped;
};

#define x86_state(inst)		perfmon_engine_state(inst, struct x86_state)

/* pmu.c. The first returns whether the driver can serve this machine. */
bool perfmon_x86_pmu_init(void);
bool perfmon_x86_cpu_has_all_counters(void);

/* program.c */
int perfmon_x86_bind(struct perfmon_instance *inst, const struct perfmon_config *config,
		     struct perfmon_binding *binding, bool active, struct perfmon_error *err);
void perfmon_x86_unbind(struct perfmon_instance *inst, struct perfmon_binding *binding);

/* driver.c */
extern const struct perfmon_engine perfmon_x86_engine;
int perfmon_x86_nmi(unsigned int type, struct pt_regs *regs);
void perfmon_x86_after_sweep(struct irq_work *work);

/* reserve.c */
int perfmon_x86_reserve_init(void);
void perfmon_x86_reserve_exit(void);
int perfmon_x86_pmu_get(struct perfmon_error *err);
void perfmon_x86_pmu_put(void);
void perfmon_x86_borrow(struct x86_cpu *cpu);
void perfmon_x86_write_controls(struct x86_cpu *cpu, const struct x86_program *program);

/* rdpmc.c */
int perfmon_x86_rdpmc_init(void);
void perfmon_x86_rdpmc_exit(void);
void perfmon_x86_rdpmc_begin(struct perfmon_instance *inst);
void perfmon_x86_rdpmc_end(struct perfmon_instance *inst);
void perfmon_x86_rdpmc_revoke(struct perfmon_instance *inst);

#endif

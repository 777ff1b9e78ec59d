/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the rest of QEMU sees of the PMU. hooks.patch includes this in cpu.h. */
#ifndef X86_PMU_HOOKS_H
#define X86_PMU_HOOKS_H

#define PMU_MAX_GENERAL		8
#define PMU_MAX_FIXED		4
#define PMU_MAX_COUNTERS	(PMU_MAX_GENERAL + PMU_MAX_FIXED)

enum pmu_level { PMU_KERNEL, PMU_USER, PMU_LEVELS };

/* A step is an instruction, or a further round of one with a REP prefix. */
enum pmu_tally { PMU_STEPS, PMU_BRANCHES, PMU_LOADS, PMU_STORES, PMU_TALLIES };

/* From the command line: -cpu MODEL,pmu-model=NAME,pmu-skid=N,pmu-cpi=N,pmu-late=on */
struct pmu_options {
	char *model_name;
	uint32_t skid;
	uint32_t cycles_per_step;
	bool late;	/* the interrupt comes even if its cause is gone by then */
	const struct pmu_model *model;
};

/**
 * struct pmu - one CPU's state. A reset clears it, and a snapshot holds its bytes.
 * @budget: what may still run before the PMU must look; see translate.c
 * @granted: what @budget was when the counters were last brought up to date
 * @repeats: steps since then that did not finish their instruction
 * @event_ip: the instruction that was last run alone, since it might wrap a counter
 * @data_address: what that instruction loaded from or stored to, or 0
 * @skid_left: steps until the interrupt, if @interrupt_pending
 * @interrupt_pending: a counter has asked for an interrupt
 * @count: the general counters, and from PMU_MAX_GENERAL the fixed ones
 * @global_status: wraps are noted here even if the PMU has no such register
 * @reads: of the PMU's registers, by RDMSR or RDPMC
 * @writes: to them
 * @strays: accesses to a register or a counter's bit that this PMU lacks
 * @extra: Intel's qualifiers of events, which only hold their values
 *
 * The other fields are the registers of the same names.
 */
struct pmu {
	uint64_t budget[PMU_LEVELS];
	uint64_t granted[PMU_LEVELS];
	uint64_t repeats[PMU_LEVELS];
	uint64_t event_ip;
	uint64_t data_address;
	uint64_t skid_left;
	bool interrupt_pending;
	uint32_t reads;
	uint32_t writes;
	uint32_t strays;

	uint64_t count[PMU_MAX_COUNTERS];
	uint64_t select[PMU_MAX_GENERAL];
	uint64_t fixed_ctrl;
	uint64_t global_ctrl;
	uint64_t global_status;
	uint64_t pebs_enable;
	uint64_t ds_area;
	uint64_t extra[4];
};

struct DisasContextBase;

bool x86_pmu_realize(ArchCPU *cpu, Error **errp);
void x86_pmu_cpuid(CPUArchState *env, uint32_t leaf, uint32_t subleaf);

/* These return false if the register is not the PMU's. */
bool x86_pmu_read_msr(CPUArchState *env, uint32_t msr, uint64_t *value);
bool x86_pmu_write_msr(CPUArchState *env, uint32_t msr, uint64_t value);
bool x86_pmu_rdpmc(CPUArchState *env, uint32_t index, uint64_t *value);

void x86_pmu_before_interrupt(CPUArchState *env);
void x86_pmu_refund(CPUArchState *env, uint32_t block_flags, uint64_t cost);

void x86_pmu_gen_tally(struct DisasContextBase *block, enum pmu_tally tally);
void x86_pmu_gen_repeat(struct DisasContextBase *block);
void x86_pmu_gen_charge(struct DisasContextBase *block);

#endif

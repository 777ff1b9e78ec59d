/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The Itanium family. Its members differ only in where their registers are, so
 * each is a table, and one driver serves them all.
 */
#ifndef PERFMON_IA64_H
#define PERFMON_IA64_H

#include "arch/arch.h"
#include "engine/direct.h"
#include "ia64_hw.h"

#define PMC0_FREEZE		BIT_ULL(0)	/* and bit n: counter n has wrapped */
/* Every monitor's PMC */
#define PMC_LEVELS		GENMASK_ULL(3, 0)
#define PMC_LEVEL_USER		BIT_ULL(3)
/* A counter's PMC */
#define PMC_EXTERNAL		BIT_ULL(4)	/* drives a pin */
#define PMC_INTERRUPT		BIT_ULL(5)
#define PMC_EVENT		GENMASK_ULL(15, 8)
#define PMC_ALL_THREADS		BIT_ULL(26)

#define FIRST_COUNTER		4
#define NR_DEBUG_REGS		8	/* of each kind */
#define FIRST_IBR		48	/* in a set's PMCs, beyond those of any model */
#define FIRST_DBR		(FIRST_IBR + NR_DEBUG_REGS)
#define NR_PMCS			(FIRST_DBR + NR_DEBUG_REGS)

/* The PMCs that set up the range-checking channels, from Itanium 2 on */
struct perfmon_ia64_channels {
	unsigned int opcode, code, data;
	u64 ignore_code;	/* a bit of the opcode PMC */
};

/**
 * struct perfmon_ia64_pmu - one member of the family
 * @model: its registers
 * @family: from CPUID register 3
 * @channels: NULL if it has none
 * @uses_ranges: whether these PMCs make the processor look at the IBRs or DBRs
 * @check_pmc: optional; the checks that are its own
 */
struct perfmon_ia64_pmu {
	struct perfmon_model model;
	unsigned int family;
	const struct perfmon_ia64_channels *channels;
	bool (*uses_ranges)(const u64 *pmcs);
	int (*check_pmc)(const struct perfmon_dialect_rules *rules, const u64 *pmcs,
			 unsigned int num, struct perfmon_error *err);
};

/**
 * struct perfmon_ia64_state - the driver's state in an instance
 * @direct: the direct engine's share
 * @user_control: the thread starts and stops by itself, through psr.up
 * @debug_claim: in the list of those that use the debug registers, or else empty
 */
struct perfmon_ia64_state {
	struct perfmon_direct_state direct;
	bool user_control;
	struct list_head debug_claim;
};

#define perfmon_ia64_state(inst)	perfmon_engine_state(inst, struct perfmon_ia64_state)

extern struct perfmon_ia64_pmu perfmon_itanium, perfmon_itanium2, perfmon_montecito;
extern struct perfmon_ia64_pmu *perfmon_ia64_pmu;	/* this machine's */

/* driver.c */
struct perfmon_ia64_stats {
	unsigned long interrupts;
	unsigned long spurious;
};

DECLARE_PER_CPU(struct perfmon_ia64_stats, perfmon_ia64_stats);
extern const struct perfmon_engine perfmon_ia64_engine;

irqreturn_t perfmon_ia64_interrupt(int irq, void *data);
void perfmon_ia64_after_exec(void);
void perfmon_ia64_test_last_event(void);
int perfmon_ia64_cpu_online(unsigned int cpu);
int perfmon_ia64_cpu_offline(unsigned int cpu);

/* hooks.c */
extern const struct perfmon_hook_source perfmon_ia64_hook_source;

/* ranges.c */
bool perfmon_ia64_channels_use_ranges(const u64 *pmcs);
int perfmon_ia64_check_channels(const u64 *pmcs, unsigned int num, struct perfmon_error *err);
bool perfmon_ia64_needs_debug_regs(const u64 *pmcs);
int perfmon_ia64_claim_debug_regs(struct perfmon_instance *inst, struct perfmon_error *err);
void perfmon_ia64_release_debug_regs(struct perfmon_instance *inst);
void perfmon_ia64_may_debug(struct task_struct *task, bool *allowed);
unsigned int perfmon_ia64_cpu_claims(void);
unsigned int perfmon_ia64_debugged_threads(void);

/* proc.c */
int perfmon_ia64_proc_init(void);
void perfmon_ia64_proc_exit(void);

#endif

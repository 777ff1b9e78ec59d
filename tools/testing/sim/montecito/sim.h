/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A register-level Montecito PMU for x86-64 guests. It shares no table and no
 * constant with the driver, so that each checks the other.
 */
#ifndef MONTECITO_SIM_H
#define MONTECITO_SIM_H

#include <linux/bits.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/ptrace.h>

#include "ia64_hw.h"

#define FIRST_COUNTER	4
#define LAST_COUNTER	15
#define for_each_counter(n) for (n = FIRST_COUNTER; n <= LAST_COUNTER; n++)

#define LEVEL_KERNEL	0
#define LEVEL_USER	3

/* The events that are simulated. Any other never happens. */
enum sim_event {
	IA64_INST_RETIRED		= 0x08,
	ETB_EVENT			= 0x11,
	CPU_OP_CYCLES			= 0x12,
	L1I_EAR_EVENTS			= 0x43,
	ITLB_MISSES_FETCH		= 0x47,
	L2DTLB_MISSES			= 0xc1,
	DATA_EAR_EVENTS			= 0xc8,
	LOADS_RETIRED			= 0xcd,
	MISALIGNED_LOADS_RETIRED	= 0xce,
	STORES_RETIRED			= 0xd1,
};

enum sim_action {
	SIM_DATA_FAULT,
	SIM_FETCH_FAULT,
	SIM_WATCHED_ACCESS,
	SIM_BRANCH,
};

/* Something that one instruction of the guest did */
struct sim_instruction {
	enum sim_action action;
	struct pt_regs *regs;
	u64 address;
	bool store;
	bool misaligned;
};

/* Used on its own CPU only, between sim_begin() and sim_end() */
struct sim_cpu {
	u64 pmc[43], pmd[64], ibr[8], dbr[8];
	u64 dcr, pmv;

	struct task_struct *task;
	unsigned int level;
	u64 kernel_psr;			/* at user level, the task's own PSR applies */
	struct irq_work resume;

	unsigned long ticking;		/* the counters that follow the clock */
	u64 counted_until;
	u64 alarm;			/* when the timer is due, or 0 */
	struct hrtimer timer;

	unsigned long deaf;		/* the counters whose next wrap goes unnoticed */
	bool pending;
	struct irq_work interrupt;
	struct pt_regs interrupted;
};

static inline u64 bits(u64 value, unsigned int low, unsigned int high)
{
	return (value & GENMASK_ULL(high, low)) >> low;
}

static inline enum sim_event selected_event(const struct sim_cpu *cpu, unsigned int counter)
{
	return bits(cpu->pmc[counter], 8, 15);
}

/* pmu.c */
extern unsigned int sim_cpu_family;
void sim_pmu_init(irq_handler_t handler);
void sim_pmu_exit(void);
struct sim_cpu *sim_begin(unsigned long *flags, struct pt_regs *regs);
void sim_end(struct sim_cpu *cpu, unsigned long flags);
bool sim_monitor_enabled(const struct sim_cpu *cpu, unsigned int pmc, unsigned int level);
void sim_count(struct sim_cpu *cpu, unsigned long counters, u64 events, struct pt_regs *regs);
u64 sim_pmd(const struct sim_cpu *cpu, unsigned int n);

/* events.c */
bool sim_tags_everything(const struct sim_cpu *cpu);
bool sim_data_range_enabled(const struct sim_cpu *cpu, unsigned int pair);
bool sim_in_range(const u64 *pair, u64 address);
void sim_retire(const struct sim_instruction *instruction);

/* guest.c */
u64 sim_psr(const struct sim_cpu *cpu);
void sim_interruption(struct sim_cpu *cpu);
void sim_resume(struct sim_cpu *cpu);
void sim_resume_work(struct irq_work *work);

/* watch.c */
void sim_watch_update(const struct sim_cpu *cpu);

#endif

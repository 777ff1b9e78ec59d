/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model says what a PMU's registers mean. Its engine makes them count.
 */
#ifndef PERFMON_BASE_MODEL_H
#define PERFMON_BASE_MODEL_H

#include <linux/list.h>

#include "error.h"
#include "set.h"

struct perfmon_dialect_rules;
struct perfmon_engine;
struct perfmon_event;

/**
 * struct perfmon_pmc_desc - a control register
 * @name: NULL where the model has no register of this number
 * @address: the hardware's number for it, shown in sysfs
 * @initial: its value until written, and that of the bits outside @writable
 * @writable: the bits that users choose. Setting any other that is not in
 *	@initial or @system_wide is an error, or in the old dialects ignored.
 * @refused: bits that are an error in the old dialects too
 * @system_wide: bits forced to 1 in a system-wide context and to 0 otherwise
 * @pmds: the PMDs that it controls; writing it makes them readable
 */
struct perfmon_pmc_desc {
	const char *name;
	u64 address;
	u64 initial;
	u64 writable;
	u64 refused;
	u64 system_wide;
	u64 pmds;
};

#define PERFMON_PMD_IS_COUNTER		BIT(0)
#define PERFMON_PMD_IS_READ_ONLY	BIT(1)
#define PERFMON_PMD_IS_ADDRESS		BIT(2)	/* shown as 0 if it is the kernel's */
#define PERFMON_PMD_IS_FROM_TRAP	BIT(3)	/* the core stores each trap's data address in it */
#define PERFMON_PMD_IS_DATA		BIT(4)	/* a sample's data address; a model has at most one */

/**
 * struct perfmon_pmd_desc - a data register
 * @name: NULL where the model has no register of this number
 * @address: the hardware's number for it, shown in sysfs
 * @flags: PERFMON_PMD_IS_*
 * @group: other PMDs that come into use when this one is written
 */
struct perfmon_pmd_desc {
	const char *name;
	u64 address;
	unsigned int flags;
	u64 group;
};

/* Each command that writes control registers has a bank, and numbers its registers from 0. */
enum perfmon_bank_id { PERFMON_BANK_PMC, PERFMON_BANK_IBR, PERFMON_BANK_DBR, PERFMON_NR_BANKS };

/**
 * struct perfmon_bank - where a command's registers lie among a model's PMCs
 * @base: the index of its register 0
 * @present: the registers that it has
 */
struct perfmon_bank {
	unsigned int base;
	u64 present;
};

/**
 * struct perfmon_model - a PMU as users see it
 * @name: what CREATE asks for, in lower case
 * @title: what old programs find in sysfs
 * @engine: &perfmon_perf_engine, or a direct driver's
 * @pmcs: indexed by register number
 * @pmds: likewise
 * @nr_pmcs: length of @pmcs, at most PERFMON_MAX_REGS
 * @nr_pmds: length of @pmds, likewise
 * @counter_width: the bits of a counter that are in hardware
 * @features: PERFMON_FEATURE_*
 * @banks: the PMCs that no other bank takes are put into PERFMON_BANK_PMC
 * @counters: the counters to which these PMC values give an event
 * @counts_kernel: whether this PMC value watches more than the user level
 * @counts_others: optional. Whether it watches more than a thread's own CPU, so that it
 *	needs the right to a CPU.
 * @check_pmc: optional. Called once PMC @num is stored in @draft, which holds
 *	the earlier elements of the vector too. May sleep.
 * @event: for the perf engine; see engine/perf.h
 */
struct perfmon_model {
	const char *name;
	const char *title;
	const struct perfmon_engine *engine;
	const struct perfmon_pmc_desc *pmcs;
	const struct perfmon_pmd_desc *pmds;
	unsigned int nr_pmcs;
	unsigned int nr_pmds;
	unsigned int counter_width;
	u32 features;
	struct perfmon_bank banks[PERFMON_NR_BANKS];

	u64 (*counters)(const struct perfmon_model *model, const struct perfmon_config *config);
	bool (*counts_kernel)(unsigned int num, u64 value);
	bool (*counts_others)(unsigned int num, u64 value);
	int (*check_pmc)(const struct perfmon_dialect_rules *rules,
			 const struct perfmon_config *draft, unsigned int num,
			 struct perfmon_error *err);
	int (*event)(const struct perfmon_model *model, const struct perfmon_config *config,
		     unsigned int pmd, struct perfmon_event *event, struct perfmon_error *err);

	/* private: filled in by perfmon_model_register() */
	struct list_head node;
	u64 all_pmcs;
	u64 preset_pmcs;	/* that may not start as 0 */
	u64 all_pmds;
	u64 counter_pmds;
	u64 read_only_pmds;
	u64 address_pmds;
	u64 trap_pmds;
	u64 data_pmds;

	/* private: what perfmon_model_with_task_pmds() adds, and to which model */
	u64 task_pmds;
	const struct perfmon_model *plain;
	struct rcu_head rcu;
};

/* No model has registers of these numbers, and engines leave them to the core. */
#define PERFMON_TASK_PMDS	GENMASK_ULL(PERFMON_PMD_MAJOR_FAULTS, PERFMON_PMD_CLOCK)

static inline u64 perfmon_model_counters(const struct perfmon_model *model,
					 const struct perfmon_config *config)
{
	return model->plain->counters(model->plain, config) | model->task_pmds;
}

static inline u64 perfmon_pmc_forced(const struct perfmon_pmc_desc *desc, u64 value,
				     bool system_wide)
{
	return system_wide ? value | desc->system_wide : value & ~desc->system_wide;
}

#endif

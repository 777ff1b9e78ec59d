/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model says what a PMU's registers mean. Its engine makes them count.
 */
#ifndef PERFMON_MODEL_H
#define PERFMON_MODEL_H

#include <linux/bits.h>
#include <linux/list.h>

#include "error.h"

struct perfmon_config;
struct perfmon_context;
struct perfmon_driver;
struct perfmon_engine;
struct perfmon_event;
struct perfmon_request;

#define PERFMON_DEBUG_REGS	8	/* of each kind */

/* Visit each register number in a mask, lowest first. */
#define perfmon_for_each_reg(num, mask)						\
	for (u64 __left = (mask); __left && ((num) = __ffs64(__left), true);	\
	     __left &= __left - 1)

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

/**
 * struct perfmon_model - a PMU as users see it
 * @name: what CREATE asks for, in lower case
 * @title: what old programs find in sysfs
 * @engine: &perfmon_direct_engine or &perfmon_perf_engine
 * @pmcs: indexed by register number
 * @pmds: likewise
 * @nr_pmcs: length of @pmcs, at most PERFMON_MAX_REGS
 * @nr_pmds: length of @pmds, likewise
 * @counter_width: the bits of a counter that are in hardware
 * @debug_base: if not 0, where in @pmcs the IBRs start, with the DBRs after
 *	them. Only WRITE_IBRS and WRITE_DBRS reach those.
 * @driver: for the direct engine
 * @counters: the counters to which these PMC values give an event
 * @counts_kernel: whether this PMC value watches more than the user level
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
	unsigned int debug_base;
	const struct perfmon_driver *driver;

	u64 (*counters)(const struct perfmon_model *model, const struct perfmon_config *config);
	bool (*counts_kernel)(unsigned int num, u64 value);
	int (*check_pmc)(struct perfmon_context *ctx, const struct perfmon_config *draft,
			 unsigned int num, struct perfmon_error *err);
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
};

/* Only while the module starts. The first model is the default. */
void perfmon_model_register(struct perfmon_model *model);

/* Each directory under arch/ has these; they register the host's models. */
int perfmon_arch_init(void);
void perfmon_arch_exit(void);

void perfmon_generic_register(void);

extern struct list_head perfmon_models;

int perfmon_model_find(const char name[PERFMON_NAME_SIZE], const struct perfmon_model **model,
		       struct perfmon_error *err);

int perfmon_model_features(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_model_reg_info(struct perfmon_context *ctx, struct perfmon_request *req);

static inline const struct perfmon_model *perfmon_default_model(void)
{
	return list_first_entry(&perfmon_models, struct perfmon_model, node);
}

static inline u64 perfmon_pmc_forced(const struct perfmon_pmc_desc *desc, u64 value,
				     bool system_wide)
{
	return system_wide ? value | desc->system_wide : value & ~desc->system_wide;
}

static inline bool perfmon_has_reg(u64 mask, unsigned int num)
{
	return num < PERFMON_MAX_REGS && (mask >> num & 1);
}

#endif

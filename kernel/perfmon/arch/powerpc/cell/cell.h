/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The Cell Broadband Engine. Each chip has one PMU, for its two hardware threads and its SPEs.
 *
 *   model.c		the registers, as libpfm 3 numbers them, and who may write what
 *   program.c		checks a set's PMCs against each other, and works out what to load
 *   driver.c		counts, and passes the PMU between the chip's two CPUs
 *   platforms.c	reaches the hardware, through cell_hw.h
 */
#ifndef PERFMON_CELL_H
#define PERFMON_CELL_H

#include <linux/bitfield.h>

#include "cell_hw.h"
#include "engine/direct.h"

enum cell_pmc {
	CELL_CONTROL,				/* one for each counter */
	CELL_EVENT = CELL_CONTROL + NR_CTRS,	/* likewise */
	CELL_GROUP_CONTROL = CELL_EVENT + NR_CTRS,
	CELL_DEBUG_BUS_CONTROL,
	CELL_TRACE_ADDRESS,
	CELL_EXT_TRACE_TIMER,
	CELL_STATUS,
	CELL_PM_CONTROL,
	CELL_INTERVAL,
	CELL_START_STOP,
	CELL_NR_PMCS
};

#define CELL_CONTROL_BIT	GENMASK_ULL(30, 26)	/* of the word */
#define CELL_CONTROL_GROUP	BIT_ULL(31)		/* which of group_control's two words */

#define CELL_EVENT_NUMBER	GENMASK_ULL(31, 0)
#define CELL_EVENT_SUB_UNIT	GENMASK_ULL(47, 32)
#define CELL_EVENT_WORD		GENMASK_ULL(49, 48)

#define CELL_HALVES		GENMASK_ULL(24, 21)	/* in pm_control */
#define CELL_LEVEL		GENMASK_ULL(19, 18)

#define CELL_NR_THREADS		2

/* The first bit of hardware thread 1's signals; 0 if @group is not the PPU's */
static inline unsigned int cell_second_thread_bit(unsigned int group)
{
	return group == 21 ? 19 : group == 22 ? 16 : 0;
}

static inline struct cell_signal cell_signal_of(u64 event)
{
	u32 number = FIELD_GET(CELL_EVENT_NUMBER, event), group = number / 100;

	return (struct cell_signal) {
		.group = min_t(u32, group, U16_MAX),
		.bit = number % 100,
		.word = FIELD_GET(CELL_EVENT_WORD, event),
		.sub_unit = group >= 41 && group <= 59 ? FIELD_GET(CELL_EVENT_SUB_UNIT, event) : 0,
	};
}

/**
 * struct cell_load - a set, as one hardware thread loads it
 * @counting: the counters that can count there
 * @controls: their controls, and 0 for the others
 * @nr_signals: of @signals
 * @signals: what they need on the debug bus
 */
struct cell_load {
	u64 counting;
	u32 controls[NR_CTRS];
	unsigned int nr_signals;
	struct cell_signal signals[NR_CTRS];
};

/* A binding's private part */
struct cell_program {
	struct cell_load on_thread[CELL_NR_THREADS];
};

extern const struct cell_hw *perfmon_cell_hw;
extern const struct perfmon_engine perfmon_cell_engine;

int perfmon_cell_bind(struct perfmon_instance *inst, const struct perfmon_config *config,
		      struct perfmon_binding *binding, bool active, struct perfmon_error *err);
void perfmon_cell_unbind(struct perfmon_instance *inst, struct perfmon_binding *binding);

#endif

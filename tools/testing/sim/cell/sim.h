/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A register-level Cell PMU for ppc64 guests. It has its own constants, so that it
 * and the driver check each other.
 */
#ifndef CELL_SIM_H
#define CELL_SIM_H

#include <linux/types.h>

enum sim_level { SIM_KERNEL, SIM_HYPERVISOR, SIM_USER, SIM_ALL_LEVELS };

struct sim_progress {
	u32 cycles, instructions;
};

/* events.c: where the events come from */
int sim_events_open(void);
void sim_events_close(void);
void sim_clocks_start(enum sim_level level);
struct sim_progress sim_clocks_read(void);
void sim_clocks_stop(void);

/* pmu.c */
void sim_page_fault(struct pt_regs *regs);

#endif

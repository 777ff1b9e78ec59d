/* SPDX-License-Identifier: GPL-2.0-or-later */
/* accel/tcg calls these two around each run of a CPU. */
#ifndef PPC_PMU_RUN_H
#define PPC_PMU_RUN_H

struct CPUState;

int64_t pmu_allowance(struct CPUState *cpu);
void pmu_run_ended(struct CPUState *cpu);

#endif

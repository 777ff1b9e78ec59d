/* SPDX-License-Identifier: MIT */
/* What libpfm 3 must be told about this machine's PMU */
#ifndef COMPAT_PMU_H
#define COMPAT_PMU_H

#include <linux/perfmon.h>

/*
 * The model whose register numbers and event codes libpfm will use: "" for the
 * module's default, or NULL if there is none. May set ENV_FORCE_PMU.
 */
const char *pmu_choose_model(void);

/* The PMC and PMD that a program must leave free for the NMI watchdog, as a mask */
__u64 pmu_watchdog_registers(const struct perfmon_features *model);

#endif

// SPDX-License-Identifier: GPL-2.0
/* Linux 6.15 */
#include <linux/perf_event.h>

typeof(((struct perf_cpu_pmu_context *)NULL)->pmu_disable_count) probe;

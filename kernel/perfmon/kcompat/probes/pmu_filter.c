// SPDX-License-Identifier: GPL-2.0
/* Linux 6.2 */
#include <linux/perf_event.h>

size_t probe = offsetof(struct pmu, filter);

// SPDX-License-Identifier: GPL-2.0
/* Linux 6.1 */
#include <linux/perf_event.h>

size_t probe = offsetof(struct perf_sample_data, sample_flags);

/* SPDX-License-Identifier: MIT */
/* Not part of the library's interface; the command and the launcher link holder.c too. */
#ifndef LIBPERFMON_HOLDER_H
#define LIBPERFMON_HOLDER_H

struct pmu_holder {
	char who[160];
	const char *advice;
};

/* Who keeps the PMU from the direct engine, as far as the caller may see */
__attribute__((visibility("hidden"))) void perfmon_find_pmu_holder(struct pmu_holder *holder);

#endif

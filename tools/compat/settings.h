/* SPDX-License-Identifier: MIT */
/* The launcher's options reach the shim through the environment. */
#ifndef COMPAT_SETTINGS_H
#define COMPAT_SETTINGS_H

#include <linux/perfmon.h>
#include <stdbool.h>

#define ENV_ABI		"PERFMON_COMPAT_ABI"
#define ENV_EXPLAIN	"PERFMON_COMPAT_EXPLAIN"
#define ENV_QUIET	"PERFMON_COMPAT_QUIET"
#define ENV_MODEL	"PERFMON_COMPAT_MODEL"
#define ENV_ENGINE	"PERFMON_COMPAT_ENGINE"
#define ENV_FORCE_PMU	"LIBPFM_FORCE_PMU"
#define SHIM_NAME	"libperfmon-compat.so"
#define SYSFS		"/sys/kernel/perfmon/"

enum abi { ABI_V28, ABI_V20, ABI_V3 };
enum verbosity { VERBOSITY_NORMAL, VERBOSITY_QUIET, VERBOSITY_EXPLAIN };

struct settings {
	enum abi abi;
	enum verbosity verbosity;
	const char *model;	/* "" for the default; NULL if libpfm's choice has none */
	int engine;		/* enum perfmon_engine_id; 0 for the model's own; -1 for a bad name */
};

extern struct settings settings;

/* False if ENV_ABI names no interface. May set ENV_FORCE_PMU. */
bool settings_load(void);

#endif

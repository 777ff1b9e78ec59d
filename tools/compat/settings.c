// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "pmu.h"
#include "settings.h"

struct settings settings = { .model = "" };

static bool is_on(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value && strcmp(value, "0");
}

static bool load_abi(const char *name)
{
	static const struct {
		const char *name;
		enum abi abi;
	} names[] = {
		{ "", ABI_V28 }, { "2", ABI_V28 }, { "2.8", ABI_V28 }, { "2.82", ABI_V28 },
		{ "2.0", ABI_V20 }, { "3", ABI_V3 }, { "3.0", ABI_V3 }, { }
	};

	name += *name == 'v' || *name == 'V';
	for (int i = 0; names[i].name; i++) {
		if (!strcmp(name, names[i].name)) {
			settings.abi = names[i].abi;
			return true;
		}
	}
	return false;
}

bool settings_load(void)
{
	const char *model = getenv(ENV_MODEL), *engine = getenv(ENV_ENGINE) ?: "";

	if (is_on(ENV_EXPLAIN))
		settings.verbosity = VERBOSITY_EXPLAIN;
	else if (is_on(ENV_QUIET))
		settings.verbosity = VERBOSITY_QUIET;
	settings.engine = !*engine ? 0 : !strcasecmp(engine, "direct") ? PERFMON_ENGINE_DIRECT :
			  !strcasecmp(engine, "perf") ? PERFMON_ENGINE_PERF : -1;
	settings.model = model && *model ? model : pmu_choose_model();
	return load_abi(getenv(ENV_ABI) ?: "");
}

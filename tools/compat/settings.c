// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "settings.h"

struct settings settings = { .model = "" };

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

/* libpfm's numbers for its PMUs */
#define LIBPFM_AMD		16
#define LIBPFM_CORE2		36
#define LIBPFM_ATOM		39
#define LIBPFM_NEHALEM		40
#define LIBPFM_WESTMERE		41
#define LIBPFM_ARCHITECTURAL	63

/* Would libpfm find one of the PMUs that arch/x86/models.c makes the default? */
static bool libpfm_knows_this_cpu(void)
{
	unsigned int eax, ebx, ecx, edx, vendor, family, model;

	__cpuid(0, eax, vendor, ecx, edx);
	__cpuid(1, eax, ebx, ecx, edx);
	family = eax >> 8 & 0xf;
	if (family == 0xf)
		family += eax >> 20 & 0xff;
	model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);

	if (vendor == signature_AMD_ebx)
		return family == 0xf || family == 0x10 || family == 0x15;
	if (vendor != signature_INTEL_ebx || family != 6)
		return false;
	switch (model) {
	case 15: case 23: case 29: case 28: case 26: case 30: case 46: case 37: case 44:
		return true;
	case 31:	/* taken for a Nehalem, and then given up on */
		return false;
	default:
		return __get_cpuid(0xa, &eax, &ebx, &ecx, &edx) && (eax & 0xff);
	}
}

/* "16,FAMILY,MODEL,STEPPING". libpfm takes anything else for family 10h. */
static const char *forced_amd_model(char *rest)
{
	long numbers[3];

	for (int i = 0; i < 3; i++) {
		if (*rest != ',')
			return "amd-10h";
		numbers[i] = strtol(rest + 1, &rest, 10);
	}
	if (*rest || numbers[0] == 0x10)
		return "amd-10h";
	if (numbers[0] == 0x15)
		return "amd-15h";
	return numbers[0] == 6 ? NULL : "amd-k8";
}

/* Both sides must mean the same PMU by a register number and an event code. */
static const char *agree_on_model(void)
{
	char *forced = getenv(ENV_FORCE_PMU);

	if (!forced) {
		if (libpfm_knows_this_cpu())
			return "";
		setenv(ENV_FORCE_PMU, "63", 1);
		return "intel-arch";
	}

	switch (strtol(forced, &forced, 10)) {
	case LIBPFM_AMD:
		return forced_amd_model(forced);
	case LIBPFM_CORE2:
		return "core2";
	case LIBPFM_ATOM:
		return "atom";
	case LIBPFM_NEHALEM:
		return "nehalem";
	case LIBPFM_WESTMERE:
		return "westmere";
	case LIBPFM_ARCHITECTURAL:
		return "intel-arch";
	default:
		return NULL;
	}
}
#else
static const char *agree_on_model(void)
{
	return "";
}
#endif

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
	const char *model = getenv(ENV_MODEL);

	if (is_on(ENV_EXPLAIN))
		settings.verbosity = VERBOSITY_EXPLAIN;
	else if (is_on(ENV_QUIET))
		settings.verbosity = VERBOSITY_QUIET;
	settings.model = model && *model ? model : agree_on_model();
	return load_abi(getenv(ENV_ABI) ?: "");
}

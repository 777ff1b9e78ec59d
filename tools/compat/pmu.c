// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "call.h"
#include "pmu.h"
#include "settings.h"

#if defined(__x86_64__) || defined(__i386__)
#include "x86_cpu.h"

/* libpfm's numbers for its PMUs */
#define LIBPFM_AMD		16
#define LIBPFM_CORE2		36
#define LIBPFM_ATOM		39
#define LIBPFM_NEHALEM		40
#define LIBPFM_WESTMERE		41
#define LIBPFM_ARCHITECTURAL	63

/* Whether libpfm has this very CPU's events, and the module a model for them */
static bool libpfm_knows(struct x86_cpu cpu)
{
	if (cpu.vendor == X86_AMD)
		return cpu.family == 0xf || cpu.family == 0x10 || cpu.family == 0x15;
	if (cpu.vendor != X86_INTEL || cpu.family != 6)
		return false;
	switch (cpu.model) {
	case 15: case 23: case 29:	/* Core 2 */
	case 28:			/* Atom */
	case 26: case 30: case 46:	/* Nehalem; libpfm detects 31 too, but then fails */
	case 37: case 44:		/* Westmere */
		return true;
	default:
		return false;
	}
}

/*
 * The PMU that libpfm is to assume on a CPU that it does not know. The module then
 * accepts only the events that mean the same here.
 *
 * The architectural PMU will not do, as PAPI has no cycles or instructions for it.
 * pfmon does not know Westmere, and Core 2 and Atom take the last-level cache for
 * the L2. That leaves Nehalem for Intel.
 */
static const char *stand_in_pmu(struct x86_cpu cpu)
{
	return cpu.vendor == X86_INTEL ? TEXT_OF(LIBPFM_NEHALEM) : TEXT_OF(LIBPFM_AMD);
}

/* What follows the 16 in "16,FAMILY,MODEL,STEPPING". libpfm takes any other form for 10h. */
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

const char *pmu_choose_model(void)
{
	const char *forced = getenv(ENV_FORCE_PMU);
	char *rest;

	if (!forced) {
		struct x86_cpu cpu = x86_cpu_detect();

		if (libpfm_knows(cpu))
			return "";
		forced = stand_in_pmu(cpu);
		setenv(ENV_FORCE_PMU, forced, 1);
	}

	switch (strtol(forced, &rest, 10)) {
	case LIBPFM_AMD:
		return forced_amd_model(rest);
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

static bool watchdog_is_on(void)
{
	int fd = open("/proc/sys/kernel/nmi_watchdog", O_RDONLY | O_CLOEXEC);
	char digit;
	bool on;

	if (fd < 0)
		return false;
	on = read(fd, &digit, 1) == 1 && digit != '0';
	plain_close(fd);
	return on;
}

/*
 * Programs fill every available register when they multiplex. If the watchdog has one
 * of the counters, such a set cannot be loaded, so one register is shown as taken.
 *
 * On Intel the watchdog has a fixed counter, and hiding a general one would refuse
 * combinations of events that do fit.
 */
__u64 pmu_watchdog_registers(const struct perfmon_features *model)
{
	unsigned int counters = x86_cpu_amd_counters();
	bool is_amd_model = !strncmp(model->model, "amd-", 4);

	if (!is_amd_model || !counters || !watchdog_is_on())
		return 0;
	return model->counters & ~0ULL << (counters - 1);
}
#else
const char *pmu_choose_model(void)
{
	return "";
}

__u64 pmu_watchdog_registers(const struct perfmon_features *model __attribute__((unused)))
{
	return 0;
}
#endif

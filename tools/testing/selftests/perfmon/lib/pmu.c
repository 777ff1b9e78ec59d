// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "oracle.h"
#include "pmu.h"

#define EVENT(name)	(1U << EVENT_##name)

static struct perfmon_pmc pmc(__u16 num, __u64 value)
{
	return (struct perfmon_pmc){ .num = num, .value = value };
}

static unsigned int describe(const struct pmu_request *request, __u64 control, __u64 config,
			     struct perfmon_pmc *pmcs)
{
	unsigned int count = 0;

	if (request->levels & LEVEL_USER)
		control |= PERFMON_GENERIC_USER;
	if (request->levels & LEVEL_KERNEL)
		control |= PERFMON_GENERIC_KERNEL;

	for (unsigned int i = 0; i < request->counters; i++) {
		pmcs[count++] = pmc(PERFMON_GENERIC_CONFIG(i), config);
		pmcs[count++] = pmc(PERFMON_GENERIC_CONTROL(i), control);
	}
	return count;
}

static unsigned int encode_generic(const struct pmu_request *request, struct perfmon_pmc *pmcs)
{
	if (request->event == EVENT_STORES)
		return describe(request, PERFMON_GENERIC_BREAKPOINT | PERFMON_GENERIC_BP_WRITE |
				PERFMON_GENERIC_BP_LEN(sizeof(long)), (unsigned long)&watched_word,
				pmcs);
	return describe(request, PERFMON_GENERIC_SOFTWARE, request->event == EVENT_TIME ?
			PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_PAGE_FAULTS, pmcs);
}

static unsigned int encode_hardware(const struct pmu_request *request, struct perfmon_pmc *pmcs)
{
	return describe(request, PERFMON_GENERIC_HARDWARE, request->event == EVENT_TIME ?
			PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS, pmcs);
}

#define MMCR0_FCS	0x40000000	/* freeze in the kernel */
#define MMCR0_FCP	0x20000000	/* at user level */
#define MMCR0_PMCC	0x00080000	/* would let users program the PMU */
#define MMCR0_FCH	0x00000001	/* in the hypervisor */

static __u64 mmcr0_for(unsigned int levels)
{
	return MMCR0_FCH | (levels & LEVEL_USER ? 0 : MMCR0_FCP) | (levels & LEVEL_KERNEL ? 0 : MMCR0_FCS);
}

static unsigned int encode_power(const struct pmu_request *request, struct perfmon_pmc *pmcs)
{
	__u64 selector = request->event == EVENT_TIME ? 0x1e : 0x02, mmcr1 = 0;

	for (unsigned int i = 0; i < request->counters; i++)
		mmcr1 |= selector << (24 - 8 * i);
	pmcs[0] = pmc(0, mmcr0_for(request->levels));
	pmcs[1] = pmc(1, mmcr1);
	return 2;
}

static unsigned int encode_ppc970(const struct pmu_request *request, struct perfmon_pmc *pmcs)
{
	pmcs[0] = pmc(0, mmcr0_for(request->levels));
	pmcs[1] = pmc(1, 0);
	for (unsigned int n = 1; n <= 8; n++) {
		__u64 selector = n > request->counters ? 0x08 : request->event == EVENT_TIME ? 0x0f : 0x09;

		pmcs[n > 2].value |= selector << (n > 2 ? 42 - 5 * n : 15 - 7 * n);
	}
	return 2;
}

static unsigned int encode_cell(const struct pmu_request *request, struct perfmon_pmc *pmcs)
{
	static const __u64 modes[] = { [LEVEL_USER] = 2, [LEVEL_KERNEL] = 0, [LEVEL_USER | LEVEL_KERNEL] = 3 };
	bool cycles = request->event == EVENT_TIME;
	unsigned int count = 0;

	for (unsigned int i = 0; i < request->counters; i++) {
		pmcs[count++] = pmc(i, cycles ? CELL_CYCLES : CELL_CONTROL(CELL_ERAT_MISS));
		pmcs[count++] = pmc(8 + i, cycles ? 0 : CELL_ERAT_MISS | PERFMON_CELL_OWN_THREAD);
	}
	pmcs[count++] = pmc(21, modes[request->levels] << 18);
	return count;
}

static unsigned int encode_montecito(const struct pmu_request *request, struct perfmon_pmc *pmcs)
{
	static const __u64 codes[] = {
		[EVENT_FAULTS] = 0xc1,
		[EVENT_ADDRESSES] = 0xc8,
		[EVENT_STORES] = 0xd1,
		[EVENT_INSTRUCTIONS] = 0x08,
		[EVENT_TIME] = 0x12,
	};
	__u64 levels = (request->levels & LEVEL_USER ? 0x8 : 0) |
		       (request->levels & LEVEL_KERNEL ? 0x1 : 0);
	unsigned int count = 0;

	for (unsigned int i = 0; i < request->counters; i++)
		pmcs[count++] = pmc(4 + i, codes[request->event] << 8 | levels);
	if (request->event == EVENT_ADDRESSES)
		pmcs[count++] = pmc(40, levels);
	return count;
}

static bool is_intel(void)
{
#ifdef __x86_64__
	return __builtin_cpu_is("intel");
#else
	return false;
#endif
}

__u64 x86_select(enum pmu_event event, unsigned int levels)
{
	__u64 cycles = is_intel() ? 0x3c : 0x76;

	return (event == EVENT_TIME ? cycles : 0xc0) | X86_SELECT_ENABLE |
	       (levels & LEVEL_USER ? X86_SELECT_USER : 0) | (levels & LEVEL_KERNEL ? X86_SELECT_KERNEL : 0);
}

static unsigned int encode_x86(const struct pmu_request *request, struct perfmon_pmc *pmcs)
{
	for (unsigned int i = 0; i < request->counters; i++)
		pmcs[i] = pmc(i, x86_select(request->event, request->levels));
	return request->counters;
}

static bool is_power(void)
{
#ifdef __powerpc__
	return true;
#else
	return false;
#endif
}

static bool simulates(const char *name)
{
	return !strcmp(getenv("PERFMON_VM_SIM") ?: "", name);
}

static bool simulates_cell(void)
{
	return simulates("cell");
}

bool is_platform(const char *name)
{
	return !simulates_cell() && !strcmp((const char *)getauxval(AT_PLATFORM), name);
}

static bool is_ppc970(void)
{
	return is_platform("ppc970");
}

/* POWER5 counts instructions on two counters only, and the tests want three. */
static bool is_power7_or_later(void)
{
	return is_power() && !simulates_cell() && !is_ppc970() && !is_platform("power5+");
}

bool has_exact_pmu(void)
{
	return *(getenv("PERFMON_VM_PMU") ?: "");
}

bool has_x86_pmu(void)
{
	return !is_power() && has_exact_pmu();
}

static bool x86_pmu_is_free(void)
{
	return has_x86_pmu() && !strcmp(getenv("PERFMON_VM_WATCHDOG") ?: "", "0");
}

bool has_core_pmu(void)
{
	return is_power7_or_later() || is_ppc970() || has_x86_pmu();
}

static bool simulates_montecito(void)
{
	return simulates("montecito");
}

#define NR_PMUS 7

static const struct pmu pmus[NR_PMUS] = {
	{
		.name = "generic",
		.model = "generic",
		.engine = PERFMON_ENGINE_PERF,
		.events = EVENT(FAULTS) | EVENT(ADDRESSES) | EVENT(TIME) |
#ifndef __powerpc64__	/* Linux turns off POWER9's watchpoint. */
			  EVENT(STORES) |
#endif
			  0,
		.event = EVENT_FAULTS,
		.unit = 1,
		.counter = { 0, 1, 2 },
		.address_pmd = PERFMON_GENERIC_ADDRESS,
		.control_pmc = PERFMON_GENERIC_CONTROL(0),
		.forbidden_bit = 1ULL << 40,
		.encode = encode_generic,
	}, {
		.name = "hardware",
		.model = "generic",
		.exists = has_core_pmu,
		.engine = PERFMON_ENGINE_PERF,
		.events = EVENT(INSTRUCTIONS) | EVENT(TIME),
		.event = EVENT_INSTRUCTIONS,
		.unit = 4000000,
		.counter = { 0, 1, 2 },
		.control_pmc = PERFMON_GENERIC_CONTROL(0),
		.forbidden_bit = 1ULL << 40,
		.encode = encode_hardware,
	}, {
		.name = "power",
		.model = "power",
		.exists = is_power7_or_later,
		.engine = PERFMON_ENGINE_DIRECT,
		.events = EVENT(INSTRUCTIONS) | EVENT(TIME),
		.event = EVENT_INSTRUCTIONS,
		.unit = 4000000,
		.counter = { 1, 2, 3 },
		.control_pmc = 0,
		.forbidden_bit = MMCR0_PMCC,
		.encode = encode_power,
	}, {
		.name = "ppc970",
		.model = "ppc970",
		.exists = is_ppc970,
		.engine = PERFMON_ENGINE_DIRECT,
		.events = EVENT(INSTRUCTIONS) | EVENT(TIME),
		.event = EVENT_INSTRUCTIONS,
		.unit = 4000000,
		.counter = { 1, 2, 3 },
		.control_pmc = 0,
		.forbidden_bit = MMCR0_PMCC,
		.encode = encode_ppc970,
	}, {
		.name = "cell",
		.model = "cell",
		.exists = simulates_cell,
		.engine = PERFMON_ENGINE_DIRECT,
		.events = EVENT(FAULTS) | EVENT(TIME),
		.event = EVENT_FAULTS,
		.unit = 1,
		.counter = { 0, 1, 2 },
		.control_pmc = 0,
		.forbidden_bit = 1ULL << 40,
		.encode = encode_cell,
	}, {
		.name = "x86",
		.model = "x86" PERFMON_DIRECT_SUFFIX,
		.exists = x86_pmu_is_free,
		.engine = PERFMON_ENGINE_DIRECT,
		.events = EVENT(INSTRUCTIONS) | EVENT(TIME),
		.event = EVENT_INSTRUCTIONS,
		.unit = 4000000,
		.counter = { 0, 1, 2 },
		.control_pmc = 0,
		.forbidden_bit = X86_SELECT_PIN_CONTROL,
		.encode = encode_x86,
	}, {
		.name = "montecito",
		.model = "montecito",
		.exists = simulates_montecito,
		.engine = PERFMON_ENGINE_DIRECT,
		.events = EVENT(FAULTS) | EVENT(ADDRESSES) | EVENT(TIME),
		.event = EVENT_FAULTS,
		.unit = 1,
		.counter = { 4, 5, 6 },
		.address_pmd = 32,
		.control_pmc = 4,
		.forbidden_bit = 1ULL << 40,
		.encode = encode_montecito,
	},
};

static char full_names[NR_PMUS][PERFMON_NAME_SIZE];

static bool is_present(const struct pmu *pmu)
{
	char *name = full_names[pmu - pmus];
	const char *models, *found;

	if (name[0])
		return true;
	if (pmu->exists && !pmu->exists())
		return false;
	models = read_file(PERFMON_SYSFS "models");
	found = strstr(models, pmu->model);
	if (!found || sscanf(found, "%31s", name) != 1) {
		printf("Bail out! This machine has a %s PMU, but the module offers only: %s\n",
		       pmu->model, models);
		exit(EXIT_FAILURE);
	}
	return true;
}

const struct pmu *pmu_next(const struct pmu *previous)
{
	for (const struct pmu *pmu = previous ? previous + 1 : pmus; pmu < pmus + NR_PMUS; pmu++)
		if (is_present(pmu))
			return pmu;
	return NULL;
}

void pmu_name(const struct pmu *pmu, struct perfmon_create *create)
{
	memcpy(create->model, full_names[pmu - pmus], sizeof(create->model));
}

int pmu_create(const struct pmu *pmu, struct perfmon_create create)
{
	/* Contexts that share have the perf engine's floating events. */
	if (getenv("PERFMON_SELFTEST_SHARE"))
		create.flags |= PERFMON_CTX_SHARE;
	pmu_name(pmu, &create);
	return pm_create(&create);
}

int pmu_program(const struct pmu *pmu, int fd, struct pmu_request request)
{
	struct perfmon_pmc pmcs[PMU_MAX_PMCS];
	unsigned int count;

	require(pmu_has(pmu, request.event) && request.counters <= PMU_COUNTERS);
	request.levels = request.levels ?: LEVEL_USER;
	count = pmu->encode(&request, pmcs);
	for (unsigned int i = 0; i < count; i++)
		pmcs[i].set = request.set;
	return pm_call(fd, PERFMON_IOC_WRITE_PMCS, pmcs, count);
}

void pmu_work(const struct pmu *pmu, __u64 units)
{
	if (pmu->event == EVENT_INSTRUCTIONS) {
		spin(units * pmu->unit);
	} else if (pmu->engine == PERFMON_ENGINE_PERF) {
		touch_pages(units);
	} else {
		/*
		 * The direct engine throttles interrupts that take a sixteenth of the
		 * time, and a simulated one is slow, the more so on a debug kernel.
		 */
		while (units--) {
			touch_pages(1);
			spin(MSEC);
		}
	}
}

// SPDX-License-Identifier: GPL-2.0
/* The machine's models, and PMC values that make each of them count */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"
#include "lib/oracle.h"

#define EVTSEL_USER	0x010000
#define EVTSEL_ENABLE	0x400000

static void describe(struct model *model)
{
	struct perfmon_create create = {};
	int fd;

	memcpy(create.model, model->features.model, sizeof(create.model));
	fd = pm_create(&create);
	model->features = pm_features(fd);
	for (unsigned int num = 0; num < PERFMON_MAX_REGS; num++) {
		struct perfmon_reg_info pmd = { .num = num, .kind = PERFMON_REG_PMD };

		model->pmcs[num].num = num;
		if (model->features.pmcs & REG(num))
			must(pm_call(fd, PERFMON_IOC_REG_INFO, &model->pmcs[num], 1));
		if (!pm_call(fd, PERFMON_IOC_REG_INFO, &pmd, 1) && pmd.writable)
			model->writable_pmds |= REG(num);
	}
	close(fd);
}

void models_discover(void)
{
	const char *line = read_file(PERFMON_SYSFS "models");

	for (; *line; line = strchr(line, '\n') + 1) {
		struct model *model = &shared->models[shared->nr_models];

		require(shared->nr_models++ < MAX_MODELS);
		require(sscanf(line, "%31s", model->features.model) == 1);
		describe(model);
	}
}

int model_number(const char *name)
{
	for (unsigned int i = 0; i < shared->nr_models; i++)
		if (!strncmp(name, shared->models[i].features.model, PERFMON_NAME_SIZE))
			return i;
	return -1;
}

/* NULL for a model that the kselftests do not know */
static const struct pmu *pmu_of(const struct model *model)
{
	static const struct pmu *known[MAX_MODELS];
	static bool looked[MAX_MODELS];
	unsigned int i = model - shared->models;

	for (const struct pmu *pmu = NULL; !looked[i] && (pmu = pmu_next(pmu));)
		if (!known[i] && !strncmp(model->features.model, pmu->model, strlen(pmu->model)))
			known[i] = pmu;
	looked[i] = true;
	return known[i];
}

int model_address_pmd(const struct model *model)
{
	const struct pmu *pmu = pmu_of(model);

	return pmu && pmu_has(pmu, EVENT_ADDRESSES) ? pmu->address_pmd : -1;
}

static unsigned int any_levels(void)
{
	if (!one_in(shared->role == ROLE_MEMBER ? 30 : 3))
		return LEVEL_USER;
	return one_in(4) ? LEVEL_KERNEL : LEVEL_USER | LEVEL_KERNEL;
}

static __u32 known_events(const struct pmu *pmu, struct perfmon_pmc *pmcs)
{
	struct pmu_request request = {
		.event = any_bit_of(pmu->events),
		.counters = 1 + below(PMU_COUNTERS),
		.levels = any_levels(),
	};

	return pmu->encode(&request, pmcs);
}

static __u32 generic_event(struct perfmon_pmc *pmcs)
{
	unsigned int n = below(one_in(4) ? PERFMON_GENERIC_COUNTERS : PMU_COUNTERS);
	__u64 control = any_levels() * PERFMON_GENERIC_USER, config;

	switch (below(16)) {
	case 0:
		control = PERFMON_GENERIC_OFF;
		config = 0;
		break;
	case 1:
		control |= ONE_OF(PERFMON_GENERIC_RAW, PERFMON_GENERIC_CACHE,
				  PERFMON_GENERIC_HARDWARE | PERFMON_GENERIC_PRECISE(1));
		config = ONE_OF(0x3c, 0xc0, 0x1001e, 0x10002, any_number());
		break;
	case 2:
		control |= PERFMON_GENERIC_BREAKPOINT | PERFMON_GENERIC_BP_LEN(1 << below(4));
		control |= ONE_OF(2, 2, 3, 4, below(8)) * PERFMON_GENERIC_BP_READ;
		config = control & PERFMON_GENERIC_BP_EXEC ? (unsigned long)write_word :
							     (unsigned long)&watched_word;
		break;
	case 3:
		/* Loads and stores of the emulated x86 PMUs, some tied to certain counters */
		control |= PERFMON_GENERIC_RAW | PERFMON_GENERIC_PRECISE(below(3));
		config = ONE_OF(0x10b, 0x100b, 0x10c, 0x151, 0x160, 0x81d0, 0x40, 0xff03);
		break;
	case 4 ... 7:
		control |= PERFMON_GENERIC_HARDWARE | PERFMON_GENERIC_PRECISE(one_in(8));
		config = one_in(4) ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_HW_CPU_CYCLES;
		break;
	default:
		control |= PERFMON_GENERIC_SOFTWARE;
		config = one_in(2) ? PERF_COUNT_SW_CONTEXT_SWITCHES : below(PERF_COUNT_SW_DUMMY + 1);
	}
	/* The type of cpu_core is PERF_TYPE_RAW, and that of cpu_atom among the next few. */
	if (one_in(12))
		control |= PERFMON_GENERIC_PMU(one_in(2) ? PERF_TYPE_RAW : below(16));
	pmcs[0] = (struct perfmon_pmc){ .num = PERFMON_GENERIC_CONFIG(n), .value = config };
	pmcs[1] = (struct perfmon_pmc){ .num = PERFMON_GENERIC_CONTROL(n), .value = control };
	return 2;
}

/* Cycles and instructions, as Intel and AMD select them */
static __u32 x86_event(struct perfmon_pmc *pmcs)
{
	__u64 event = ONE_OF(0x3c, 0x76, 0xc0, 0xc0);

	pmcs[0] = (struct perfmon_pmc){
		.num = below(2),
		.value = event | EVTSEL_ENABLE | any_levels() * EVTSEL_USER,
	};
	return 1;
}

/* Some of the bits that the model itself says may be written */
static __u32 any_bits(const struct model *model, struct perfmon_pmc *pmcs)
{
	const struct perfmon_reg_info *info = &model->pmcs[any_bit_of(model->features.pmcs)];
	__u64 flipped = random_u64() & info->writable;

	for (int thinning = below(4); thinning; thinning--)
		flipped &= random_u64();
	pmcs[0] = (struct perfmon_pmc){ .num = info->num, .value = info->initial ^ flipped };
	return 1;
}

__u32 make_events(const struct slot *slot, __u16 set, struct perfmon_pmc *pmcs)
{
	const struct model *model = slot_model(slot);
	const struct pmu *pmu = pmu_of(model);
	__u32 count = pmu ? known_events(pmu, pmcs) : x86_event(pmcs);

	while (pmu && !strcmp(pmu->name, "generic") && count < 16 && one_in(2))
		count += generic_event(pmcs + count);
	while (count < 24 && one_in(6))
		count += any_bits(model, pmcs + count);

	for (__u32 i = 0; i < count; i++)
		pmcs[i].set = set;
	return count;
}

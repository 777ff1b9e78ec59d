// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The PMUs, and the events that count on them. There is no cache or TLB, so each access
 * misses; and each instruction is one micro-operation.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"

#include "pmu.h"

static const struct pmu_code intel_architectural_codes[] = {
	{ 0x003c, EVENT_CYCLES },
	{ 0x013c, EVENT_CYCLES },		/* reference cycles */
	{ 0x00c0, EVENT_INSTRUCTIONS },
	{ 0x00c4, EVENT_BRANCHES },
	{ }
};

static const struct pmu_code westmere_codes[] = {
	{ 0x01c0, EVENT_INSTRUCTIONS },		/* INST_RETIRED.ANY_P */
	{ 0x01c2, EVENT_INSTRUCTIONS },		/* UOPS_RETIRED.ANY */
	{ 0x04c4, EVENT_BRANCHES },		/* BR_INST_RETIRED.ALL_BRANCHES */
	{ 0x010b, EVENT_LOADS },		/* MEM_INST_RETIRED.LOADS */
	{ 0x020b, EVENT_STORES },		/* MEM_INST_RETIRED.STORES */
	{ 0x100b, EVENT_LOADS },		/* MEM_INST_RETIRED.LATENCY_ABOVE_THRESHOLD */
	{ 0x010c, EVENT_STORES },		/* MEM_STORE_RETIRED.DTLB_MISS */
	{ 0x0151, EVENT_LOADS, 0x3 },		/* L1D.REPL */
	{ 0x0251, EVENT_STORES, 0x3 },		/* L1D.M_REPL */
	{ 0x0160, EVENT_LOADS, 0x1 },		/* OFFCORE_REQUESTS_OUTSTANDING.DEMAND.READ_DATA */
	{ 0x0460, EVENT_STORES, 0x1 },		/* OFFCORE_REQUESTS_OUTSTANDING.DEMAND.RFO */
	{ }
};

static const struct pmu_code golden_cove_codes[] = {
	{ 0x02c2, EVENT_INSTRUCTIONS },		/* UOPS_RETIRED.SLOTS */
	{ 0x81d0, EVENT_LOADS, 0xf },		/* MEM_INST_RETIRED.ALL_LOADS */
	{ 0x82d0, EVENT_STORES, 0xf },		/* MEM_INST_RETIRED.ALL_STORES */
	{ }
};

static const struct pmu_code gracemont_codes[] = {
	{ 0x00c2, EVENT_INSTRUCTIONS },		/* UOPS_RETIRED.ALL */
	{ 0x81d0, EVENT_LOADS },		/* MEM_UOPS_RETIRED.ALL_LOADS */
	{ 0x82d0, EVENT_STORES },		/* MEM_UOPS_RETIRED.ALL_STORES */
	{ }
};

static const struct pmu_code amd_common_codes[] = {
	{ 0x0076, EVENT_CYCLES },
	{ 0x00c0, EVENT_INSTRUCTIONS },
	{ 0x00c1, EVENT_INSTRUCTIONS },		/* retired micro-operations */
	{ 0x00c2, EVENT_BRANCHES },
	{ 0x0040, EVENT_ACCESSES },		/* data cache accesses */
	{ }
};

static const struct pmu_code no_codes[] = { { } };

static const struct pmu_code zen_codes[] = {
	{ 0x0129, EVENT_LOADS },		/* LsDispatch */
	{ 0x0229, EVENT_STORES },
	{ 0x0329, EVENT_ACCESSES },
	/* FpRetSseAvxOps takes a pair of counters. Any instruction passes for one here. */
	{ 0xff03, EVENT_INSTRUCTIONS, 0x15 },
	{ }
};

static const struct pmu_model gracemont = {
	.version = 5,
	.general = 6,
	.fixed = 3,
	.full_width = true,
	.core_type = 0x20,
	.codes = gracemont_codes,
};

static const struct pmu_model models[] = {
	{
		.name = "core2",
		.version = 2,
		.general = 2,
		.fixed = 3,
		.codes = no_codes,
	}, {
		.name = "intel",
		.version = 3,
		.general = 4,
		.fixed = 3,
		.pebs = true,
		.codes = westmere_codes,
	}, {
		.name = "hybrid",
		.version = 5,
		.general = 8,
		.fixed = 4,
		.full_width = true,
		.core_type = 0x40,
		.odd_cpus = &gracemont,
		.codes = golden_cove_codes,
	}, {
		.name = "amd",
		.general = 4,
		.codes = no_codes,
	}, {
		.name = "zen",
		.general = 6,
		.codes = zen_codes,
	}, {
		.name = "zen4",
		.general = 6,
		.amd_global = true,
		.codes = zen_codes,
	},
};

static enum pmu_event search(const struct pmu_code *each, unsigned int counter, uint16_t code)
{
	for (; each->event; each++)
		if (each->code == code && (!each->counters || each->counters & BIT(counter)))
			return each->event;
	return EVENT_NONE;
}

enum pmu_event pmu_find_event(const struct pmu_model *model, unsigned int counter, uint16_t code)
{
	return search(model->version ? intel_architectural_codes : amd_common_codes,
		      counter, code) ?: search(model->codes, counter, code);
}

static const struct pmu_model *find_model(const char *name)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(models); i++)
		if (!g_strcmp0(name, models[i].name))
			return &models[i];
	return NULL;
}

bool x86_pmu_realize(X86CPU *cpu, Error **errp)
{
	struct pmu_options *options = &cpu->pmu_options;
	const struct pmu_model *model = find_model(options->model_name);

	if (!model) {
		error_setg(errp, "pmu-model must be core2, intel, hybrid, amd, zen or zen4");
		return false;
	}
	if (model->version ? !IS_INTEL_CPU(&cpu->env) : !IS_AMD_CPU(&cpu->env)) {
		error_setg(errp, "the PMU '%s' needs a CPU of its own vendor", model->name);
		return false;
	}
	options->model = model->odd_cpus && CPU(cpu)->cpu_index % 2 ? model->odd_cpus : model;
	return true;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The registers of each x86 model. Every model is offered on every CPU, since
 * libpfm can be told to assume any; events.c keeps foreign codes from perf.
 * Those of this CPU's vendor are offered once more, on the direct engine.
 * PEBS, LBR, IBS and uncore registers are left out, and so show as unavailable.
 */
#include <linux/init.h>
#include <linux/slab.h>
#include <asm/cpufeature.h>
#include <asm/processor.h>

#include "direct.h"
#include "engine/perf.h"
#include "kcompat/cpuid.h"

#define SELECT_WRITABLE		(X86_SELECT_CODE | X86_SELECT_USER | X86_SELECT_KERNEL | \
				 X86_SELECT_ENABLE | X86_SELECT_MODIFIERS)
#define AMD_10H_WRITABLE	(SELECT_WRITABLE | X86_SELECT_CODE_HIGH | \
				 X86_SELECT_GUEST_ONLY | X86_SELECT_HOST_ONLY)

/* AnyThread would watch the sibling thread, and to ignore it would change the count. */
#define INTEL_SELECT(n) {						\
	.name = "PERFEVTSEL" #n, .address = 0x186 + (n),		\
	.initial = X86_SELECT_INTERRUPT, .writable = SELECT_WRITABLE,	\
	.refused = X86_SELECT_ANY_THREAD, .pmds = BIT_ULL(n),		\
}

#define INTEL_FIXED_CONTROL {						\
	.name = "FIXED_CTRL", .address = 0x38d,				\
	.initial = X86_FIXED_ALL(X86_FIXED_INTERRUPT),			\
	.writable = X86_FIXED_ALL(X86_FIXED_KERNEL | X86_FIXED_USER),	\
	.refused = X86_FIXED_ALL(X86_FIXED_ANY_THREAD),			\
	.pmds = GENMASK_ULL(X86_FIXED + X86_NR_FIXED - 1, X86_FIXED),	\
}

#define INTEL_OFFCORE(n) { .name = "OFFCORE_RSP" #n, .address = 0x1a6 + (n), .writable = 0xffff }

#define AMD_SELECT(n, msr, bits) {					\
	.name = "PERFSEL" #n, .address = (msr),				\
	.initial = X86_SELECT_INTERRUPT, .writable = (bits),		\
	.pmds = BIT_ULL(n),						\
}

#define K8_SELECT(n)		AMD_SELECT(n, 0xc0010000 + (n), SELECT_WRITABLE)
#define AMD_10H_SELECT(n)	AMD_SELECT(n, 0xc0010000 + (n), AMD_10H_WRITABLE)
#define AMD_15H_SELECT(n)	AMD_SELECT(n, 0xc0010200 + 2 * (n), AMD_10H_WRITABLE)

#define COUNTER(title, msr)	{ .name = title, .address = (msr), .flags = PERFMON_PMD_IS_COUNTER }
#define INTEL_COUNTER(n)	COUNTER("PMC" #n, 0xc1 + (n))
#define FIXED_COUNTER(n)	COUNTER("FIXED_CTR" #n, 0x309 + (n))
#define K8_COUNTER(n)		COUNTER("PERFCTR" #n, 0xc0010004 + (n))
#define AMD_15H_COUNTER(n)	COUNTER("PERFCTR" #n, 0xc0010201 + 2 * (n))

/* Cut down to the counters that libpfm will expect */
static struct perfmon_pmc_desc arch_pmcs[] __ro_after_init = {
	INTEL_SELECT(0), INTEL_SELECT(1), INTEL_SELECT(2), INTEL_SELECT(3),
	INTEL_SELECT(4), INTEL_SELECT(5), INTEL_SELECT(6), INTEL_SELECT(7),
	[X86_FIXED] = INTEL_FIXED_CONTROL,
};

static struct perfmon_pmd_desc arch_pmds[] __ro_after_init = {
	INTEL_COUNTER(0), INTEL_COUNTER(1), INTEL_COUNTER(2), INTEL_COUNTER(3),
	INTEL_COUNTER(4), INTEL_COUNTER(5), INTEL_COUNTER(6), INTEL_COUNTER(7),
	[X86_FIXED] = FIXED_COUNTER(0), FIXED_COUNTER(1), FIXED_COUNTER(2),
};

static const struct perfmon_pmc_desc core2_pmcs[] = {
	INTEL_SELECT(0), INTEL_SELECT(1),
	[X86_FIXED] = INTEL_FIXED_CONTROL,
};

static const struct perfmon_pmd_desc core2_pmds[] = {
	INTEL_COUNTER(0), INTEL_COUNTER(1),
	[X86_FIXED] = FIXED_COUNTER(0), FIXED_COUNTER(1), FIXED_COUNTER(2),
};

/* Nehalem has all but the last. */
static const struct perfmon_pmc_desc westmere_pmcs[] = {
	INTEL_SELECT(0), INTEL_SELECT(1), INTEL_SELECT(2), INTEL_SELECT(3),
	[X86_FIXED] = INTEL_FIXED_CONTROL,
	[X86_OFFCORE0] = INTEL_OFFCORE(0),
	[X86_OFFCORE1] = INTEL_OFFCORE(1),
};

static const struct perfmon_pmd_desc nehalem_pmds[] = {
	INTEL_COUNTER(0), INTEL_COUNTER(1), INTEL_COUNTER(2), INTEL_COUNTER(3),
	[X86_FIXED] = FIXED_COUNTER(0), FIXED_COUNTER(1), FIXED_COUNTER(2),
};

static const struct perfmon_pmc_desc k8_pmcs[] = {
	K8_SELECT(0), K8_SELECT(1), K8_SELECT(2), K8_SELECT(3),
};

static const struct perfmon_pmc_desc amd_10h_pmcs[] = {
	AMD_10H_SELECT(0), AMD_10H_SELECT(1), AMD_10H_SELECT(2), AMD_10H_SELECT(3),
};

static const struct perfmon_pmd_desc k8_pmds[] = {
	K8_COUNTER(0), K8_COUNTER(1), K8_COUNTER(2), K8_COUNTER(3),
};

static const struct perfmon_pmc_desc amd_15h_pmcs[] = {
	AMD_15H_SELECT(0), AMD_15H_SELECT(1), AMD_15H_SELECT(2),
	AMD_15H_SELECT(3), AMD_15H_SELECT(4), AMD_15H_SELECT(5),
};

static const struct perfmon_pmd_desc amd_15h_pmds[] = {
	AMD_15H_COUNTER(0), AMD_15H_COUNTER(1), AMD_15H_COUNTER(2),
	AMD_15H_COUNTER(3), AMD_15H_COUNTER(4), AMD_15H_COUNTER(5),
};

#define MODEL(maker, naming, short_name, old_name, width, pmc_table, pmc_count, pmd_table) { \
	.vendor = (maker),								\
	.names = (naming),								\
	.model = {									\
		.name = (short_name),							\
		.title = (old_name),							\
		.engine = &perfmon_perf_engine,						\
		.pmcs = (pmc_table),							\
		.pmds = (pmd_table),							\
		.nr_pmcs = (pmc_count),							\
		.nr_pmds = ARRAY_SIZE(pmd_table),					\
		.counter_width = (width),						\
		.counters = perfmon_x86_counters,					\
		.counts_kernel = perfmon_x86_counts_kernel,				\
		.event = perfmon_x86_event,						\
	},										\
}

#define INTEL(name, title, names, pmcs, last_pmc, pmds) \
	MODEL(X86_INTEL, X86_NAMES_##names, name, title, 31, pmcs, (last_pmc) + 1, pmds)
#define AMD(name, pmcs, pmds) \
	MODEL(X86_AMD, X86_NAMES_ARCHITECTURAL, name, "AMD64", 47, pmcs, ARRAY_SIZE(pmcs), pmds)

enum model_id { ARCHITECTURAL, CORE2, ATOM, NEHALEM, WESTMERE, K8, AMD_10H, AMD_15H, NR_MODELS };

static struct x86_model models[NR_MODELS] = {
	[ARCHITECTURAL] = INTEL("intel-arch", "Intel architectural", ARCHITECTURAL,
				arch_pmcs, X86_FIXED, arch_pmds),
	[CORE2] = INTEL("core2", "Intel Core", L2_AND_BUS, core2_pmcs, X86_FIXED, core2_pmds),
	[ATOM] = INTEL("atom", "Intel Atom", L2_AND_BUS, core2_pmcs, X86_FIXED, core2_pmds),
	[NEHALEM] = INTEL("nehalem", "Intel Nehalem", L3, westmere_pmcs, X86_OFFCORE0, nehalem_pmds),
	[WESTMERE] = INTEL("westmere", "Intel Westmere", L3,
			   westmere_pmcs, X86_OFFCORE1, nehalem_pmds),
	[K8] = AMD("amd-k8", k8_pmcs, k8_pmds),
	[AMD_10H] = AMD("amd-10h", amd_10h_pmcs, k8_pmds),
	[AMD_15H] = AMD("amd-15h", amd_15h_pmcs, amd_15h_pmds),
};

static bool __init is_intel_family_6(void)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_INTEL && boot_cpu_data.x86 == 6;
}

/* As libpfm 3 decides it. On other CPUs, tools/compat names a model itself. */
static enum model_id __init detect_model(void)
{
	if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD) {
		switch (boot_cpu_data.x86) {
		case 0xf:
			return K8;
		case 0x10:
			return AMD_10H;
		case 0x15:
			return AMD_15H;
		}
	} else if (is_intel_family_6()) {
		switch (boot_cpu_data.x86_model) {
		case 15: case 23: case 29:
			return CORE2;
		case 28:
			return ATOM;
		case 26: case 30: case 46:
			return NEHALEM;
		case 37: case 44:
			return WESTMERE;
		}
	}
	return ARCHITECTURAL;
}

/* libpfm takes the number from CPUID, or assumes two. */
static void __init size_architectural_model(void)
{
	unsigned int num = 2;

	if (is_intel_family_6() && boot_cpu_has(X86_FEATURE_ARCH_PERFMON))
		num = cpuid_eax(0xa) >> 8 & 0xff;
	for (; num < X86_MAX_SELECTS; num++) {
		arch_pmcs[num] = (struct perfmon_pmc_desc){};
		arch_pmds[num] = (struct perfmon_pmd_desc){};
	}
}

/* A model on the direct engine, which has only the counters that the hardware has */
struct twin {
	struct x86_model x86;
	char name[PERFMON_NAME_SIZE];
	struct perfmon_pmc_desc pmcs[X86_FIXED + 1];
	struct perfmon_pmd_desc pmds[X86_FIXED + X86_NR_FIXED];
};

static struct twin *twins[NR_MODELS + 1];

static void __init keep_present_registers(struct twin *twin, const struct perfmon_model *model)
{
	u64 present = perfmon_x86_pmu.pmds;
	unsigned int num;

	for (num = 0; num < model->nr_pmds; num++)
		if (perfmon_has_reg(present, num))
			twin->pmds[num] = model->pmds[num];
	for (num = 0; num < min_t(unsigned int, model->nr_pmcs, ARRAY_SIZE(twin->pmcs)); num++)
		if (model->pmcs[num].pmds & present)
			twin->pmcs[num] = model->pmcs[num];
	twin->pmcs[X86_FIXED].pmds &= present;
	twin->pmcs[X86_FIXED].writable &= BIT_ULL(X86_FIXED_BITS * perfmon_x86_pmu.nr_fixed) - 1;
}

static struct twin *__init make_twin(const struct x86_model *x86, const char *name)
{
	struct twin *twin = kzalloc(sizeof(*twin), GFP_KERNEL);
	struct perfmon_model *model;

	if (!twin)
		return NULL;
	snprintf(twin->name, sizeof(twin->name), "%s" PERFMON_DIRECT_SUFFIX, name);
	keep_present_registers(twin, &x86->model);
	twin->x86 = *x86;
	model = &twin->x86.model;
	model->name = twin->name;
	model->engine = &perfmon_x86_engine;
	model->features = PERFMON_FEATURE_SELF_READ;
	model->pmcs = twin->pmcs;
	model->pmds = twin->pmds;
	model->nr_pmcs = min_t(unsigned int, model->nr_pmcs, ARRAY_SIZE(twin->pmcs));
	return twin;
}

/* The first twin has this CPU's own codes, whatever CPU it is. The library uses that one. */
static int __init make_twins(void)
{
	enum x86_vendor vendor = perfmon_x86_pmu.vendor;
	struct x86_model own = models[vendor == X86_INTEL ? ARCHITECTURAL :
				      perfmon_x86_pmu.stride > 1 ? AMD_15H :
				      boot_cpu_data.x86 >= 0x10 ? AMD_10H : K8];
	unsigned int nr = 0;
	enum model_id id;

	own.native = true;
	own.model.counter_width = ilog2(X86_SPAN);
	twins[nr++] = make_twin(&own, "x86");
	for (id = 0; id < NR_MODELS && twins[nr - 1]; id++)
		if (models[id].vendor == vendor)
			twins[nr++] = make_twin(&models[id], models[id].model.name);
	return twins[nr - 1] ? 0 : -ENOMEM;
}

int __init perfmon_arch_init(void)
{
	enum model_id host = detect_model(), id;
	unsigned int i;
	int ret = 0;

	perfmon_unwinder = &perfmon_x86_unwinder;
	size_architectural_model();
	/* The architectural model describes no CPU in particular, so no raw code is its own. */
	models[host].native = host != ARCHITECTURAL;
	if (perfmon_direct_enabled && perfmon_x86_pmu_init())
		ret = make_twins() ?: perfmon_x86_reserve_init();
	if (ret) {
		perfmon_arch_exit();
		return ret;
	}

	perfmon_model_register(&models[host].model);
	for (id = 0; id < NR_MODELS; id++) {
		if (id != host)
			perfmon_model_register(&models[id].model);
	}
	for (i = 0; i < ARRAY_SIZE(twins) && twins[i]; i++)
		perfmon_model_register(&twins[i]->x86.model);
	return 0;
}

void perfmon_arch_exit(void)
{
	unsigned int i;

	perfmon_x86_reserve_exit();
	for (i = 0; i < ARRAY_SIZE(twins); i++)
		kfree(twins[i]);
}

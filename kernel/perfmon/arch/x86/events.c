// SPDX-License-Identifier: GPL-2.0
/* From the values of x86 control registers to perf events */
#include <linux/bitfield.h>
#include <linux/perf_event.h>
#include <asm/processor.h>

#include "engine/perf.h"
#include "kcompat/cpuid.h"
#include "x86.h"

#define OFFCORE0_CODE	0x01b7
#define OFFCORE1_CODE	0x01bb

#define MAX_CACHES	8
#define CACHE_TYPE	GENMASK(4, 0)
#define CACHE_LEVEL	GENMASK(7, 5)

/* The events that mean the same on every CPU of a vendor; 0 where it has none */
static const struct portable_event {
	u16 code[X86_NR_VENDORS];
	u8 id;
} portable_events[] = {
	{ { 0x003c, 0x0076 }, PERF_COUNT_HW_CPU_CYCLES },
	{ { 0x00c0, 0x00c0 }, PERF_COUNT_HW_INSTRUCTIONS },
	{ { 0x013c, 0 }, PERF_COUNT_HW_BUS_CYCLES },
	{ { 0x4f2e, 0 }, PERF_COUNT_HW_CACHE_REFERENCES },
	{ { 0x412e, 0 }, PERF_COUNT_HW_CACHE_MISSES },
	{ { 0x00c4, 0x00c2 }, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ { 0x00c5, 0x00c3 }, PERF_COUNT_HW_BRANCH_MISSES },
};

static const u8 fixed_events[X86_NR_FIXED] = {
	PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_REF_CPU_CYCLES,
};

static u64 fixed_levels(const struct perfmon_config *config, unsigned int pmd)
{
	return config->pmcs[X86_FIXED] >> X86_FIXED_BITS * (pmd - X86_FIXED) &
	       (X86_FIXED_KERNEL | X86_FIXED_USER);
}

u64 perfmon_x86_counters(const struct perfmon_model *model, const struct perfmon_config *config)
{
	unsigned int pmd;
	u64 counters = 0;

	perfmon_for_each_reg(pmd, model->counter_pmds) {
		if (pmd < X86_FIXED ? config->pmcs[pmd] & X86_SELECT_ENABLE :
				      fixed_levels(config, pmd))
			counters |= BIT_ULL(pmd);
	}
	return counters;
}

bool perfmon_x86_counts_kernel(unsigned int num, u64 value)
{
	if (num < X86_FIXED)
		return value & X86_SELECT_KERNEL;
	return num == X86_FIXED && (value & X86_FIXED_ALL(X86_FIXED_KERNEL));
}

static const struct portable_event *find_portable(enum x86_vendor vendor, u64 code)
{
	unsigned int i;

	for (i = 0; code && i < ARRAY_SIZE(portable_events); i++) {
		if (portable_events[i].code[vendor] == code)
			return &portable_events[i];
	}
	return NULL;
}

/* AnyThread adds in the core's other hardware thread. Many of a Pentium 4's events always do. */
u64 perfmon_arch_bits_beyond_scope(u64 config)
{
	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
		return 0;
	return boot_cpu_data.x86 == 0xf ? config : config & X86_SELECT_ANY_THREAD;
}

static u64 code_on_this_cpu(const struct portable_event *portable)
{
	switch (boot_cpu_data.x86_vendor) {
	case X86_VENDOR_INTEL:
		/* Pentium 4 and Knights Corner lay their selectors out differently. */
		return boot_cpu_data.x86 == 0xf || boot_cpu_data.x86 == 0xb ? 0 :
		       portable->code[X86_INTEL];
	case X86_VENDOR_AMD:
	case X86_VENDOR_HYGON:
		return portable->code[X86_AMD];
	default:
		return 0;
	}
}

u64 perfmon_x86_code_of(u64 id)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(portable_events); i++) {
		if (portable_events[i].id == id)
			return code_on_this_cpu(&portable_events[i]);
	}
	return 0;
}

/* Intel only. Each subleaf of CPUID leaf 4 describes a cache, until one has no type. */
static bool has_l3_cache(void)
{
	unsigned int index, eax, ebx, ecx, edx;

	for (index = 0; boot_cpu_data.cpuid_level >= 4 && index < MAX_CACHES; index++) {
		cpuid_count(4, index, &eax, &ebx, &ecx, &edx);
		if (!(eax & CACHE_TYPE))
			break;
		if (FIELD_GET(CACHE_LEVEL, eax) == 3)
			return true;
	}
	return false;
}

/* Whether perf's event, on this CPU, is what libpfm calls the code on a model of another */
static bool keeps_its_name(const struct x86_model *x86, const struct portable_event *portable)
{
	switch (portable->id) {
	case PERF_COUNT_HW_CACHE_REFERENCES:
	case PERF_COUNT_HW_CACHE_MISSES:
		/* On AMD, perf counts these at the L1 or the L2, not at the last level. */
		if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
			return false;
		return x86->names == X86_NAMES_ARCHITECTURAL ||
		       (x86->names == X86_NAMES_L3 && has_l3_cache());
	case PERF_COUNT_HW_BUS_CYCLES:
		return x86->names != X86_NAMES_L2_AND_BUS;
	default:
		return true;
	}
}

static u64 offcore_response(const struct perfmon_model *model, const struct perfmon_config *config,
			    u64 code)
{
	if (code == OFFCORE0_CODE && perfmon_has_reg(model->all_pmcs, X86_OFFCORE0))
		return config->pmcs[X86_OFFCORE0];
	if (code == OFFCORE1_CODE && perfmon_has_reg(model->all_pmcs, X86_OFFCORE1))
		return config->pmcs[X86_OFFCORE1];
	return 0;
}

static void describe_fixed(const struct perfmon_config *config, unsigned int pmd,
			   struct perfmon_event *event)
{
	event->type = PERF_TYPE_HARDWARE;
	event->config = fixed_events[pmd - X86_FIXED];
	event->user = fixed_levels(config, pmd) & X86_FIXED_USER;
	event->kernel = fixed_levels(config, pmd) & X86_FIXED_KERNEL;
	event->cycles = event->config == PERF_COUNT_HW_CPU_CYCLES;
}

static int describe_selected(const struct x86_model *x86, const struct perfmon_config *config,
			     u64 select, struct perfmon_event *event, struct perfmon_error *err)
{
	u64 code = select & (X86_SELECT_CODE | X86_SELECT_CODE_HIGH);
	const struct portable_event *portable = find_portable(x86->vendor, code);
	u64 only = select & (X86_SELECT_GUEST_ONLY | X86_SELECT_HOST_ONLY);
	u64 modifiers = select & X86_SELECT_MODIFIERS;

	if (portable && !x86->native && !keeps_its_name(x86, portable))
		portable = NULL;

	event->user = select & X86_SELECT_USER;
	event->kernel = select & X86_SELECT_KERNEL;
	event->exclude_host = only == X86_SELECT_GUEST_ONLY;
	event->exclude_guest = only == X86_SELECT_HOST_ONLY;
	event->cycles = portable && portable->id == PERF_COUNT_HW_CPU_CYCLES && !modifiers &&
			!event->exclude_host;

	if (x86->native) {
		event->type = PERF_TYPE_RAW;
		event->config = code | modifiers;
		event->config1 = offcore_response(&x86->model, config, code);
	} else if (portable && !modifiers) {
		event->type = PERF_TYPE_HARDWARE;
		event->config = portable->id;
	} else if (portable && code_on_this_cpu(portable)) {
		/* A generic event cannot carry them, and both vendors put them in one place. */
		event->type = PERF_TYPE_RAW;
		event->config = code_on_this_cpu(portable) | modifiers;
	} else {
		return perfmon_refuse(err, PERFMON_E_FOREIGN_EVENT, PERFMON_F_VALUE, select);
	}
	return 0;
}

int perfmon_x86_event(const struct perfmon_model *model, const struct perfmon_config *config,
		      unsigned int pmd, struct perfmon_event *event, struct perfmon_error *err)
{
	if (pmd < X86_FIXED)
		return describe_selected(container_of(model, struct x86_model, model), config,
					 config->pmcs[pmd], event, err);
	describe_fixed(config, pmd, event);
	return 0;
}

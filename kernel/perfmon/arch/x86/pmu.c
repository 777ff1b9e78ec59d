// SPDX-License-Identifier: GPL-2.0
/*
 * Which counters CPUID promises on every CPU, and where their registers are.
 */
#include <linux/bitfield.h>
#include <linux/cpu.h>
#include <asm/cpufeature.h>

#include "direct.h"
#include "kcompat/cpuid.h"

#define INTEL_LEAF		0xa
#define INTEL_VERSION		GENMASK(7, 0)		/* EAX */
#define INTEL_NR_GENERAL	GENMASK(15, 8)
#define INTEL_GENERAL_WIDTH	GENMASK(23, 16)
#define INTEL_NR_FIXED		GENMASK(4, 0)		/* EDX */
#define INTEL_FIXED_WIDTH	GENMASK(12, 5)
#define INTEL_FIRST_FIXED_BIT	32
#define INTEL_RDPMC_FIXED	BIT(30)

#define AMD_LEAF		0x80000022
#define AMD_HAS_GLOBAL		BIT(0)			/* EAX */
#define AMD_NR_GENERAL		GENMASK(3, 0)		/* EBX */
#define AMD_WIDTH		48
#define AMD_GLOBAL_CONTROL	0xc0000301
#define AMD_GLOBAL_CLEAR	0xc0000302

struct x86_pmu perfmon_x86_pmu __ro_after_init;

struct promise {
	unsigned int nr_general, general_width;
	unsigned int nr_fixed, fixed_width;
	bool global;
};

static struct promise intel_promise(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (boot_cpu_data.cpuid_level < INTEL_LEAF)
		return (struct promise) {};
	cpuid(INTEL_LEAF, &eax, &ebx, &ecx, &edx);
	if (FIELD_GET(INTEL_VERSION, eax) < 2)
		return (struct promise) {};
	return (struct promise) {
		.nr_general = FIELD_GET(INTEL_NR_GENERAL, eax),
		.general_width = FIELD_GET(INTEL_GENERAL_WIDTH, eax),
		.nr_fixed = FIELD_GET(INTEL_NR_FIXED, edx),
		.fixed_width = FIELD_GET(INTEL_FIXED_WIDTH, edx),
		.global = true,
	};
}

static struct promise amd_promise(void)
{
	struct promise promise = { .nr_general = 4, .general_width = AMD_WIDTH };

	if (!boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		return promise;
	promise.global = boot_cpu_data.extended_cpuid_level >= AMD_LEAF &&
			 (cpuid_eax(AMD_LEAF) & AMD_HAS_GLOBAL);
	promise.nr_general = promise.global ? FIELD_GET(AMD_NR_GENERAL, cpuid_ebx(AMD_LEAF)) : 6;
	return promise;
}

static struct promise promise_here(void)
{
	return perfmon_x86_pmu.vendor == X86_INTEL ? intel_promise() : amd_promise();
}

bool perfmon_x86_cpu_has_all_counters(void)
{
	struct promise here = promise_here();

	return here.nr_general >= perfmon_x86_pmu.nr_general && here.nr_fixed >= perfmon_x86_pmu.nr_fixed;
}

/* Kinds of core may differ, and a thread must find its counters on each. */
static void __init keep_common(void *arg)
{
	struct promise here = promise_here(), *common = arg;

	common->nr_general = min(common->nr_general, here.nr_general);
	common->general_width = min(common->general_width, here.general_width);
	common->nr_fixed = min(common->nr_fixed, here.nr_fixed);
	common->fixed_width = min(common->fixed_width, here.fixed_width);
	common->global &= here.global;
}

static void __init add_counter(struct x86_pmu *pmu, struct x86_counter counter, unsigned int width)
{
	counter.mask = GENMASK_ULL(width - 1, 0);
	pmu->counters[hweight64(pmu->pmds)] = counter;
	pmu->pmds |= BIT_ULL(counter.pmd);
	pmu->unused_bits = max(pmu->unused_bits, 64 - width);
}

static void __init add_counters(struct x86_pmu *pmu, const struct promise *common, u32 first_msr)
{
	unsigned int n;

	pmu->nr_general = common->nr_general;
	pmu->nr_fixed = common->nr_fixed;
	for (n = 0; n < pmu->nr_general; n++)
		add_counter(pmu, (struct x86_counter) {
			.bit = BIT_ULL(n),
			.msr = first_msr + n * pmu->stride,
			.index = n,
			.pmd = n,
		}, common->general_width);
	for (n = 0; n < pmu->nr_fixed; n++)
		add_counter(pmu, (struct x86_counter) {
			.bit = BIT_ULL(INTEL_FIRST_FIXED_BIT + n),
			.msr = MSR_CORE_PERF_FIXED_CTR0 + n,
			.index = INTEL_RDPMC_FIXED | n,
			.pmd = X86_FIXED + n,
		}, common->fixed_width);
}

/* Those that the kernel's own driver works round, for counting and plain sampling */
static void __init note_intel_errata(struct x86_pmu *pmu)
{
	switch (boot_cpu_data.x86 == 6 ? boot_cpu_data.x86_model : 0) {
	case 26: case 30: case 31: case 46:	/* Nehalem */
	case 37: case 44: case 47:		/* Westmere */
		pmu->has_stale_events = pmu->nr_general >= 4;
		break;
	case 42: case 45:			/* Sandy Bridge */
	case 58: case 62:			/* Ivy Bridge */
	case 60: case 63: case 69: case 70:	/* Haswell */
		pmu->has_leaky_events = true;
		break;
	}
	/* The microcode takes this counter for each transaction. */
	if (boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) && boot_cpu_has(X86_FEATURE_RTM))
		pmu->pmds &= ~BIT_ULL(3);
}

static void __init lay_out_intel(struct x86_pmu *pmu, const struct promise *common)
{
	pmu->first_select = MSR_P6_EVNTSEL0;
	pmu->stride = 1;
	pmu->global_control = MSR_CORE_PERF_GLOBAL_CTRL;
	pmu->global_clear = MSR_CORE_PERF_GLOBAL_OVF_CTRL;
	add_counters(pmu, common, MSR_IA32_PERFCTR0);
	note_intel_errata(pmu);
}

static void __init lay_out_amd(struct x86_pmu *pmu, const struct promise *common)
{
	bool extended = boot_cpu_has(X86_FEATURE_PERFCTR_CORE);

	pmu->first_select = extended ? MSR_F15H_PERF_CTL : MSR_K7_EVNTSEL0;
	pmu->stride = extended ? 2 : 1;
	pmu->global_control = common->global ? AMD_GLOBAL_CONTROL : 0;
	pmu->global_clear = common->global ? AMD_GLOBAL_CLEAR : 0;
	pmu->has_pairs = extended && boot_cpu_data.x86 >= 0x17;
	add_counters(pmu, common, extended ? MSR_F15H_PERF_CTR : MSR_K7_PERFCTR0);
}

bool __init perfmon_x86_pmu_init(void)
{
	struct promise common = { X86_MAX_SELECTS, 64, X86_NR_FIXED, 64, true };
	struct x86_pmu *pmu = &perfmon_x86_pmu;
	int cpu;

	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL)
		pmu->vendor = X86_INTEL;
	else if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD || boot_cpu_data.x86_vendor == X86_VENDOR_HYGON)
		pmu->vendor = X86_AMD;
	else
		return false;
	/* A hypervisor may show AMD's CPUID and have no PMU. The kernel's driver has tried it. */
	if (perfmon_x86_find_pmu() || !boot_cpu_has(X86_FEATURE_APIC) || boot_cpu_has(X86_FEATURE_XENPV))
		return false;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, keep_common, &common, true);
	cpus_read_unlock();
	if (common.fixed_width <= 32)
		common.nr_fixed = 0;
	if (!common.nr_general || common.general_width <= 32)
		return false;

	if (pmu->vendor == X86_INTEL)
		lay_out_intel(pmu, &common);
	else
		lay_out_amd(pmu, &common);
	return true;
}

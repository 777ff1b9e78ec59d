// SPDX-License-Identifier: GPL-2.0-or-later
/* What the guest sees of the PMU: CPUID, the MSRs and RDPMC */
#include "qemu/osdep.h"

#include "pmu.h"

#define MSR_OFFCORE_RSP_0	0x1a6
#define MSR_PEBS_ENABLE		0x3f1
#define MSR_PEBS_LD_LAT		0x3f6
#define MSR_FULL_WIDTH_PMC0	0x4c1
#define MSR_DS_AREA		0x600
#define MSR_AMD_GLOBAL_STATUS	0xc0000300
#define MSR_AMD_GLOBAL_CTL	0xc0000301
#define MSR_AMD_GLOBAL_CLEAR	0xc0000302
#define MSR_K7_SELECT0		0xc0010000
#define MSR_K7_COUNT0		0xc0010004
#define MSR_F15H_SELECT0	0xc0010200	/* selects and counts alternate */

#define K7_COUNTERS		4
#define MISC_ENABLE_PERFMON	BIT(7)
#define MISC_ENABLE_NO_BTS	BIT(11)
#define MISC_ENABLE_NO_PEBS	BIT(12)
#define CAP_PEBS_TRAP		BIT(6)
#define CAP_PEBS_ALL_REGS	BIT(7)
#define CAP_PEBS_FORMAT_2	(2 << 8)
#define CAP_FULL_WIDTH		BIT(13)
#define RDPMC_METRICS		BIT(29)
#define RDPMC_FIXED		BIT(30)

#define ARCHITECTURAL_EVENTS	7
#define CPUID_ANYTHREAD_GONE	BIT(15)
#define CPUID_HYBRID		BIT(15)
#define CPUID_AMD_PERFMON_V2	BIT(0)
/*
 * Not in any real CPU. With ECX an MSR of the PMU, this leaf returns it in EDX:EAX.
 * With ECX 0, it returns the reads, the writes and the strays in EAX, EDX and ECX.
 */
#define CPUID_PEEK		0x40000f00

static uint64_t *find_amd_register(CPUX86State *env, uint32_t msr)
{
	unsigned int general = pmu_model(env)->general, offset = msr - MSR_F15H_SELECT0;
	struct pmu *pmu = &env->pmu;

	if (msr - MSR_K7_SELECT0 < K7_COUNTERS)
		return &pmu->select[msr - MSR_K7_SELECT0];
	if (msr - MSR_K7_COUNT0 < K7_COUNTERS)
		return &pmu->count[msr - MSR_K7_COUNT0];
	if (general > K7_COUNTERS && offset < 2 * general)
		return offset % 2 ? &pmu->count[offset / 2] : &pmu->select[offset / 2];
	if (pmu_model(env)->amd_global && msr >= MSR_AMD_GLOBAL_STATUS && msr <= MSR_AMD_GLOBAL_CLEAR)
		return msr == MSR_AMD_GLOBAL_CTL ? &pmu->global_ctrl : &pmu->global_status;
	return NULL;
}

static uint64_t *find_intel_register(CPUX86State *env, uint32_t msr)
{
	const struct pmu_model *model = pmu_model(env);
	struct pmu *pmu = &env->pmu;

	if (msr - MSR_P6_EVNTSEL0 < model->general)
		return &pmu->select[msr - MSR_P6_EVNTSEL0];
	if (msr - MSR_P6_PERFCTR0 < model->general)
		return &pmu->count[msr - MSR_P6_PERFCTR0];
	if (msr - MSR_FULL_WIDTH_PMC0 < model->general && model->full_width)
		return &pmu->count[msr - MSR_FULL_WIDTH_PMC0];
	if (msr - MSR_CORE_PERF_FIXED_CTR0 < model->fixed)
		return &pmu->count[PMU_MAX_GENERAL + msr - MSR_CORE_PERF_FIXED_CTR0];

	switch (msr) {
	case MSR_CORE_PERF_FIXED_CTR_CTRL:
		return &pmu->fixed_ctrl;
	case MSR_CORE_PERF_GLOBAL_CTRL:
		return &pmu->global_ctrl;
	case MSR_CORE_PERF_GLOBAL_STATUS:
	case MSR_CORE_PERF_GLOBAL_OVF_CTRL:
		return &pmu->global_status;
	case MSR_PEBS_ENABLE:
		return model->pebs ? &pmu->pebs_enable : NULL;
	case MSR_DS_AREA:
		return &pmu->ds_area;
	case MSR_OFFCORE_RSP_0 ... MSR_OFFCORE_RSP_0 + 1:
		return &pmu->extra[msr - MSR_OFFCORE_RSP_0];
	case MSR_PEBS_LD_LAT ... MSR_PEBS_LD_LAT + 1:
		return &pmu->extra[2 + msr - MSR_PEBS_LD_LAT];
	}
	return NULL;
}

static uint64_t *find_register(CPUX86State *env, uint32_t msr)
{
	return pmu_model(env)->version ? find_intel_register(env, msr) : find_amd_register(env, msr);
}

/* Whether any of the PMUs here has this register, or a longer row of counters would */
static bool is_pmu_msr(uint32_t msr)
{
	return msr - MSR_P6_EVNTSEL0 < PMU_MAX_GENERAL || msr - MSR_P6_PERFCTR0 < PMU_MAX_GENERAL ||
	       msr - MSR_FULL_WIDTH_PMC0 < PMU_MAX_GENERAL || msr - MSR_CORE_PERF_FIXED_CTR0 < PMU_MAX_FIXED ||
	       (msr >= MSR_CORE_PERF_FIXED_CTR_CTRL && msr <= MSR_CORE_PERF_GLOBAL_OVF_CTRL) ||
	       msr - MSR_K7_SELECT0 < 2 * K7_COUNTERS || msr - MSR_F15H_SELECT0 < 2 * PMU_MAX_GENERAL ||
	       (msr >= MSR_AMD_GLOBAL_STATUS && msr <= MSR_AMD_GLOBAL_CLEAR);
}

static bool clears_status(uint32_t msr)
{
	return msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL || msr == MSR_AMD_GLOBAL_CLEAR;
}

/* The bits of @reg that belong to counters which this PMU lacks */
static uint64_t absent_counters(CPUX86State *env, const uint64_t *reg)
{
	const struct pmu_model *model = pmu_model(env);

	if (reg == &env->pmu.fixed_ctrl)
		return ~MAKE_64BIT_MASK(0, 4 * model->fixed) & 0xffff;
	if (reg != &env->pmu.global_ctrl && reg != &env->pmu.global_status)
		return 0;
	return ~(BIT_ULL(model->general) - 1 + ((BIT_ULL(model->fixed) - 1) << 32)) & MAKE_64BIT_MASK(0, 40);
}

static uint64_t read_register(CPUX86State *env, const uint64_t *reg)
{
	env->pmu.reads++;
	pmu_update(env);
	pmu_grant(env);
	return *reg;
}

bool x86_pmu_read_msr(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	const struct pmu_model *model = pmu_model(env);
	uint64_t *reg = find_register(env, msr);

	env->pmu.strays += !reg && is_pmu_msr(msr);
	if (reg)
		*value = clears_status(msr) ? 0 : read_register(env, reg);
	else if (model->version && msr == MSR_IA32_MISC_ENABLE)
		*value = (env->msr_ia32_misc_enable & ~MISC_ENABLE_NO_PEBS) | MISC_ENABLE_PERFMON |
			 MISC_ENABLE_NO_BTS | (model->pebs ? 0 : MISC_ENABLE_NO_PEBS);
	else if (model->version && msr == MSR_IA32_PERF_CAPABILITIES)
		*value = (model->pebs ? CAP_PEBS_TRAP | CAP_PEBS_ALL_REGS | CAP_PEBS_FORMAT_2 : 0) |
			 (model->full_width ? CAP_FULL_WIDTH : 0);
	else
		return false;
	return true;
}

static void write_counter(CPUX86State *env, uint32_t msr, unsigned int counter, uint64_t value)
{
	/* Intel's original registers take 32 bits and extend the sign. */
	if (msr == MSR_P6_PERFCTR0 + counter)
		value = (int32_t)value;
	env->pmu.count[counter] = value & PMU_COUNT_MASK;
	if (!pmu_has_global_control(pmu_model(env)))
		env->pmu.global_status &= ~pmu_global_bit(counter);
}

bool x86_pmu_write_msr(CPUX86State *env, uint32_t msr, uint64_t value)
{
	uint64_t *reg = find_register(env, msr), *counters = env->pmu.count;

	env->pmu.strays += reg ? !!(value & absent_counters(env, reg)) : is_pmu_msr(msr);
	if (!reg)
		return false;
	env->pmu.writes++;
	pmu_update(env);
	if (reg >= counters && reg < counters + PMU_MAX_COUNTERS)
		write_counter(env, msr, reg - counters, value);
	else if (clears_status(msr))
		*reg &= ~value;
	else if (reg != &env->pmu.global_status)
		*reg = value;
	pmu_grant(env);
	return true;
}

bool x86_pmu_rdpmc(CPUX86State *env, uint32_t index, uint64_t *value)
{
	const struct pmu_model *model = pmu_model(env);
	uint32_t fixed = index - RDPMC_FIXED;

	if (index < model->general)
		*value = read_register(env, &env->pmu.count[index]);
	else if (fixed < model->fixed)
		*value = read_register(env, &env->pmu.count[PMU_MAX_GENERAL + fixed]);
	else if (index == RDPMC_METRICS && model->fixed == PMU_MAX_FIXED)
		*value = 0;	/* Linux takes top-down metrics for granted on a P-core. */
	else
		return false;
	return true;
}

static void describe_intel_pmu(const struct pmu_model *model, target_ulong *regs)
{
	/* Where cores differ, each tells what all have. Linux knows the rest. */
	const struct pmu_model *least = model->odd_cpus ?: model;

	regs[R_EAX] = ARCHITECTURAL_EVENTS << 24 | PMU_WIDTH << 16 | least->general << 8 |
		      model->version;
	regs[R_EBX] = 0;
	regs[R_ECX] = 0;
	regs[R_EDX] = PMU_WIDTH << 5 | least->fixed;
	if (model->version >= 5) {
		regs[R_ECX] = BIT(least->fixed) - 1;
		regs[R_EDX] |= CPUID_ANYTHREAD_GONE;
	}
}

/* Amend the answer that CPUID has left in the registers. */
void x86_pmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf)
{
	const struct pmu_model *model = pmu_model(env);
	target_ulong *regs = env->regs;
	const uint64_t *reg;

	switch (leaf) {
	case 0x1:
		if (model->version)
			regs[R_ECX] |= CPUID_EXT_PDCM;
		if (model->pebs) {
			regs[R_ECX] |= CPUID_EXT_DTES64;
			regs[R_EDX] |= CPUID_DTS;
		}
		break;
	case 0x7:
		if (model->core_type && !subleaf)
			regs[R_EDX] |= CPUID_HYBRID;
		break;
	case 0xa:
		if (model->version)
			describe_intel_pmu(model, regs);
		break;
	case 0x1a:
		if (model->core_type)
			regs[R_EAX] = model->core_type << 24 | 1;
		break;
	case 0x80000001:
		if (!model->version && model->general > K7_COUNTERS)
			regs[R_ECX] |= CPUID_EXT3_PERFCORE;
		break;
	case 0x80000022:
		regs[R_EAX] = model->amd_global ? CPUID_AMD_PERFMON_V2 : 0;
		regs[R_EBX] = model->amd_global ? model->general : 0;
		break;
	case CPUID_PEEK:
		reg = find_register(env, subleaf);
		regs[R_EBX] = !!reg;
		regs[R_EAX] = reg ? (uint32_t)*reg : subleaf ? 0 : env->pmu.reads;
		regs[R_EDX] = reg ? *reg >> 32 : subleaf ? 0 : env->pmu.writes;
		regs[R_ECX] = env->pmu.strays;
		break;
	}
}

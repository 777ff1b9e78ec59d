// SPDX-License-Identifier: GPL-2.0
/*
 * PPC970, POWER5, POWER5+, POWER6 and POWER7, on the direct engine. The errata are
 * those that the kernel's own drivers heed.
 */
#include <asm/cputable.h>

#include "power.h"

/* The 970 has eight selectors of five bits, the first two in MMCR0. */
#define PPC970_PMDS		GENMASK_ULL(8, 1)
#define PPC970_SELECTOR		0x1f
#define PPC970_OFF		0x08
#define PPC970_IN_MMCR0(value)	((value) << 8 | (value) << 1)
#define PPC970_IN_MMCR1(value)	((value) * 0x8421084ULL)
#define PPC970_ONE_MARK		0x2000		/* in MMCRA: mark one part of an instruction */

#define POWER7_MOST_ROLLBACK	256

/* Well within the time that 32 bits of cycles take at 5 GHz */
#define FREE_RUN_NS		(250 * NSEC_PER_MSEC)

/**
 * struct older_pmu - one generation
 * @name: the model's
 * @title: likewise
 * @versions: its values in the upper half of the PVR
 * @mmcr1: the bits that libpfm's groups of events use, none of which reaches beyond the thread
 * @is_970: it has eight counters, and selectors laid out as above
 * @has_units: a counter's unit alone can make an event
 * @free_pmds: counters that never freeze, know no levels and cannot interrupt
 * @rollback: a counter may step back by less than this, as speculation is undone
 */
struct older_pmu {
	const char *name, *title;
	u16 versions[4];
	u64 mmcr1;
	bool is_970, has_units;
	u64 free_pmds;
	u32 rollback;
};

static const struct older_pmu generations[] = {
	{ "ppc970", "PPC970", { PVR_970, PVR_970FX, PVR_970MP, PVR_970GX }, 0xd02ff0ffffffffff,
	  .is_970 = true },
	{ "power5", "POWER5", { PVR_POWER5 }, 0xffffdf8ffefefefe },
	{ "power5+", "POWER5+", { PVR_POWER5p }, 0xffffdf8ffefefefe, .free_pmds = FIXED_PMDS },
	{ "power6", "POWER6", { PVR_POWER6 }, 0xffffe63fffffffff, .free_pmds = FIXED_PMDS },
	{ "power7", "POWER7", { PVR_POWER7, PVR_POWER7p }, 0xffffe00fffffffff, .has_units = true,
	  .rollback = POWER7_MOST_ROLLBACK },
};

static const struct older_pmu *pmu __ro_after_init;
static bool kernel_is_hypervisor __ro_after_init;

static struct perfmon_pmc_desc pmcs[] __ro_after_init = {
	[PMC_MMCR0] = {
		.name = "MMCR0",
		.address = SPRN_MMCR0,
		.initial = MMCR0_INITIAL,
		.writable = MMCR0_LEVELS | MMCR0_FC56,
	},
	[PMC_MMCR1] = { .name = "MMCR1", .address = SPRN_MMCR1, .pmds = SELECTED_PMDS },
	[PMC_MMCRA] = { .name = "MMCRA", .address = SPRN_MMCRA, .writable = MMCRA_SAMPLE_ENABLE },
};

static const struct perfmon_pmd_desc pmds[] = {
	[1] = COUNTER(1), COUNTER(2), COUNTER(3), COUNTER(4), COUNTER(5), COUNTER(6),
	COUNTER(7), COUNTER(8),
};

static struct perfmon_model model;

/* mfspr and mtspr take the register's number as a constant. */
static u32 read_counter(unsigned int num)
{
	switch (num) {
	case 1:
		return mfspr(SPRN_PMC1);
	case 2:
		return mfspr(SPRN_PMC2);
	case 3:
		return mfspr(SPRN_PMC3);
	case 4:
		return mfspr(SPRN_PMC4);
	case 5:
		return mfspr(SPRN_PMC5);
	case 6:
		return mfspr(SPRN_PMC6);
	case 7:
		return mfspr(SPRN_PMC7);
	default:
		return mfspr(SPRN_PMC8);
	}
}

static void write_counter(unsigned int num, u32 value)
{
	switch (num) {
	case 1:
		mtspr(SPRN_PMC1, value);
		break;
	case 2:
		mtspr(SPRN_PMC2, value);
		break;
	case 3:
		mtspr(SPRN_PMC3, value);
		break;
	case 4:
		mtspr(SPRN_PMC4, value);
		break;
	case 5:
		mtspr(SPRN_PMC5, value);
		break;
	case 6:
		mtspr(SPRN_PMC6, value);
		break;
	case 7:
		mtspr(SPRN_PMC7, value);
		break;
	default:
		mtspr(SPRN_PMC8, value);
	}
}

static bool has_event(const u64 *values, unsigned int n)
{
	if (pmu->is_970)
		return ((n <= 2 ? values[PMC_MMCR0] >> (15 - 7 * n) :
				  values[PMC_MMCR1] >> (42 - 5 * n)) & PPC970_SELECTOR) != PPC970_OFF;
	if (perfmon_has_reg(FIXED_PMDS, n))
		return !(values[PMC_MMCR0] & MMCR0_FC56);
	return values[PMC_MMCR1] & (MMCR1_SELECTOR(n) | (pmu->has_units ? MMCR1_UNIT(n) : 0));
}

static u64 older_counters(const struct perfmon_model *plain, const struct perfmon_config *config)
{
	unsigned int num;
	u64 counters = 0;

	perfmon_for_each_reg(num, plain->counter_pmds)
		if (has_event(config->pmcs, num))
			counters |= BIT_ULL(num);
	return counters;
}

/* A counter that knows no levels is right only for a set that wants both. */
static u64 usable_free_pmds(const struct perfmon_config *config)
{
	return config->pmcs[PMC_MMCR0] & (MMCR0_FCS | MMCR0_FCP) ? 0 : pmu->free_pmds & config->counters;
}

static u64 counting_pmds(const struct perfmon_set *set)
{
	return set->used & ((set->config->counters & model.counter_pmds & ~pmu->free_pmds) |
			    usable_free_pmds(set->config));
}

/* MMCR0 is always written whole. A read-modify-write could undo what an NMI did in between. */
static void freeze(void)
{
	mtspr(SPRN_MMCR0, MMCR0_FC);
	isync();
}

static void older_resume(struct perfmon_instance *inst)
{
	struct perfmon_live_set *live = inst->live;
	const struct perfmon_set *set = live->set;
	u64 mmcr0 = set->config->pmcs[PMC_MMCR0] & ~MMCR0_FC, counting = counting_pmds(set);
	u64 mask = perfmon_direct_mask(inst, COUNTER_WIDTH);
	unsigned int num;

	live->stalled |= set->used & set->config->counters & pmu->free_pmds & ~counting;
	if (kernel_is_hypervisor)
		mmcr0 = power_kernel_as_hypervisor(mmcr0);
	if (!pmu->is_970 && !(counting & FIXED_PMDS))
		mmcr0 |= MMCR0_FC56;

	perfmon_for_each_reg(num, model.counter_pmds & ~pmu->free_pmds)
		write_counter(num, perfmon_has_reg(counting, num) ?
				   perfmon_direct_load(inst, live->pmds, num, mask) : 0);
	perfmon_for_each_reg(num, counting & pmu->free_pmds)
		perfmon_direct_seen(inst)[num] = read_counter(num);
	mtspr(SPRN_MMCR0, mmcr0);
}

static void older_start(struct perfmon_instance *inst)
{
	const u64 *values = inst->live->set->config->pmcs;

	perfmon_direct_enter(inst);
	/* A hypervisor saves the PMU only for a guest that says it uses it. */
	ppc_enable_pmcs();
	mtspr(SPRN_MMCR1, values[PMC_MMCR1]);
	mtspr(SPRN_MMCRA, values[PMC_MMCRA]);
	older_resume(inst);
}

/*
 * A rollback is waited out. One may also leave an interrupt with no counter negative,
 * which does no harm here: the resume that follows enables the PMU again.
 */
static void older_sync(struct perfmon_instance *inst)
{
	struct perfmon_live_set *live = inst->live;
	u64 *seen = perfmon_direct_seen(inst);
	unsigned int num;

	perfmon_for_each_reg(num, counting_pmds(live->set)) {
		u32 now = read_counter(num), before = seen[num];

		if (now >= before || perfmon_has_reg(pmu->free_pmds, num)) {
			perfmon_pmd_add(inst, &live->pmds[num], num, now - before);
			seen[num] = now;
		} else if (before - now >= pmu->rollback) {
			write_counter(num, before);
			live->stalled |= BIT_ULL(num);
		}
	}
}

/* As on POWER8, any thread can read these registers, so they are cleared. */
static void older_stop(struct perfmon_instance *inst)
{
	unsigned int num;

	perfmon_direct_leave(inst);
	freeze();
	older_sync(inst);
	perfmon_for_each_reg(num, model.counter_pmds & ~pmu->free_pmds)
		write_counter(num, 0);
	mtspr(SPRN_MMCRA, 0);
	mtspr(SPRN_SIAR, 0);
	mtspr(SPRN_SDAR, 0);
}

static u64 older_patience(const struct perfmon_instance *inst)
{
	return usable_free_pmds(inst->live->set->config) ? FREE_RUN_NS : U64_MAX;
}

static void older_interrupt(struct pt_regs *regs)
{
	freeze();
	perfmon_direct_interrupt(regs, regs->nip);
}

static int older_reserve(struct perfmon_instance *inst, struct perfmon_error *err)
{
	return perfmon_pmu_get(older_interrupt) ? perfmon_fail(err, PERFMON_E_PMU_BUSY) : 0;
}

static void older_release(struct perfmon_instance *inst)
{
	perfmon_pmu_put();
}

static int older_bind(struct perfmon_instance *inst, const struct perfmon_config *config,
		      struct perfmon_binding *binding, bool active, struct perfmon_error *err)
{
	binding->mute = pmu->free_pmds;
	return 0;
}

static const struct perfmon_engine engine = {
	PERFMON_DIRECT_ENGINE,
	.reserve = older_reserve,
	.release = older_release,
	.bind = older_bind,
	.start = older_start,
	.stop = older_stop,
	.sync = older_sync,
	.pause = older_sync,
	.resume = older_resume,
	.patience = older_patience,
};

static void __init describe_970(void)
{
	pmcs[PMC_MMCR0].initial |= PPC970_IN_MMCR0(PPC970_OFF);
	pmcs[PMC_MMCR0].writable = MMCR0_LEVELS | PPC970_IN_MMCR0(PPC970_SELECTOR);
	pmcs[PMC_MMCR0].pmds = GENMASK_ULL(2, 1);
	pmcs[PMC_MMCR1].initial = PPC970_IN_MMCR1(PPC970_OFF);
	pmcs[PMC_MMCR1].pmds = GENMASK_ULL(8, 3);
	pmcs[PMC_MMCRA].initial = PPC970_ONE_MARK;
}

static const struct older_pmu *__init find_generation(u16 version)
{
	unsigned int i, j;

	for (i = 0; i < ARRAY_SIZE(generations); i++)
		for (j = 0; j < ARRAY_SIZE(generations[i].versions); j++)
			if (generations[i].versions[j] == version)
				return &generations[i];
	return NULL;
}

/* By the chip, as the events are: a later one in an older one's compatibility mode gets none. */
struct perfmon_model *__init perfmon_older_power_model(void)
{
	pmu = find_generation(PVR_VER(mfspr(SPRN_PVR)));
	if (!pmu)
		return NULL;
	kernel_is_hypervisor = mfmsr() & MSR_HV;
	pmcs[PMC_MMCR1].writable = pmu->mmcr1;
	if (pmu->is_970)
		describe_970();
	model = (struct perfmon_model) {
		.name = pmu->name,
		.title = pmu->title,
		.engine = &engine,
		.pmcs = pmcs,
		.pmds = pmds,
		.nr_pmcs = ARRAY_SIZE(pmcs),
		.nr_pmds = fls64(pmu->is_970 ? PPC970_PMDS : FIXED_PMDS),
		.counter_width = COUNTER_WIDTH,
		.counters = older_counters,
		.counts_kernel = perfmon_power_counts_kernel,
	};
	return &model;
}

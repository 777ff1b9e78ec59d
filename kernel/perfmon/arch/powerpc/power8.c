// SPDX-License-Identifier: GPL-2.0
/*
 * POWER8 and later, on the direct engine.
 */
#include <asm/cputable.h>

#include "idle.h"
#include "power.h"

/*
 * What users may set. Left out are event-based branches, the branch history,
 * triggers, the time base's events and user access to the registers.
 */
#define MMCR0_WRITABLE		(MMCR0_LEVELS | MMCR0_FC56)

/* Selectors, combine bits and fabric match; cache qualifiers; units */
#define MMCR1_WRITABLE		(GENMASK_ULL(43, 0) | GENMASK_ULL(47, 45) | GENMASK_ULL(63, 48))

/* Random sampling; threshold control and event; the compare value and SDAR mode */
#define MMCRA_WRITABLE		((GENMASK_ULL(2, 0) | GENMASK_ULL(6, 4) | GENMASK_ULL(18, 8) | \
				  GENMASK_ULL(54, 32)) & ~MMCRA_BHRB_DISABLE)

/* When SDAR is updated in continuous sampling. From POWER9 on, 0 is not allowed there. */
#define MMCRA_SDAR_MODE		GENMASK_ULL(43, 42)
#define MMCRA_SDAR_ON_MISS	BIT_ULL(43)

/* Nine freeze bits for each counter, from the top. These are PMC1's and repeat. */
#define MMCR2_EACH(bit)		((bit) | (bit) >> 9 | (bit) >> 18 | (bit) >> 27 | (bit) >> 36 | \
				 (bit) >> 45)
#define MMCR2_KERNEL		MMCR2_EACH(BIT_ULL(63))
#define MMCR2_USER		MMCR2_EACH(BIT_ULL(62))
#define MMCR2_WAIT		MMCR2_EACH(BIT_ULL(58))
#define MMCR2_HYPERVISOR	MMCR2_EACH(BIT_ULL(57))

static struct perfmon_pmc_desc pmcs[] __ro_after_init = {
	[PMC_MMCR0] = {
		.name = "MMCR0",
		.address = SPRN_MMCR0,
		.initial = MMCR0_INITIAL,
		.writable = MMCR0_WRITABLE,
	},
	[PMC_MMCR1] = {
		.name = "MMCR1",
		.address = SPRN_MMCR1,
		.writable = MMCR1_WRITABLE,
		.pmds = SELECTED_PMDS,
	},
	[PMC_MMCRA] = {
		.name = "MMCRA",
		.address = SPRN_MMCRA,
		.writable = MMCRA_WRITABLE,
	},
	[PMC_MMCR2] = {
		.name = "MMCR2",
		.address = SPRN_MMCR2,
		.writable = MMCR2_KERNEL | MMCR2_USER | MMCR2_WAIT | MMCR2_HYPERVISOR,
	},
};

static const struct perfmon_pmd_desc pmds[] = {
	[1] = COUNTER(1), COUNTER(2), COUNTER(3), COUNTER(4), COUNTER(5), COUNTER(6),
};

static u64 power_counters(const struct perfmon_model *model, const struct perfmon_config *config)
{
	u64 counters = config->pmcs[PMC_MMCR0] & MMCR0_FC56 ? 0 : FIXED_PMDS;
	unsigned int n;

	perfmon_for_each_reg(n, SELECTED_PMDS)
		if (config->pmcs[PMC_MMCR1] & (MMCR1_SELECTOR(n) | MMCR1_UNIT(n)))
			counters |= BIT_ULL(n);
	return counters;
}

static u64 mmcr0_frozen __ro_after_init = MMCR0_FC;

/* MMCR0 is always written whole. A read-modify-write could undo what an NMI did in between. */
static __always_inline void freeze(void)
{
	mtspr(SPRN_MMCR0, mmcr0_frozen);
	isync();
}

static __always_inline bool kernel_is_hypervisor(void)
{
	return cpu_has_feature(CPU_FTR_HVMODE);
}

static __always_inline u64 load(struct perfmon_instance *inst, const struct perfmon_live_set *live,
				u64 used, u64 mask, unsigned int n)
{
	return used & BIT_ULL(n) ? perfmon_direct_load(inst, live->pmds, n, mask) : 0;
}

static __always_inline void load_and_unfreeze(struct perfmon_instance *inst)
{
	const struct perfmon_live_set *live = inst->live;
	u64 mmcr0 = live->set->config->pmcs[PMC_MMCR0] & ~MMCR0_FC, used = live->set->used;
	u64 mask = perfmon_direct_mask(inst, COUNTER_WIDTH);

	if (kernel_is_hypervisor())
		mmcr0 = power_kernel_as_hypervisor(mmcr0);

	mtspr(SPRN_PMC1, load(inst, live, used, mask, 1));
	mtspr(SPRN_PMC2, load(inst, live, used, mask, 2));
	mtspr(SPRN_PMC3, load(inst, live, used, mask, 3));
	mtspr(SPRN_PMC4, load(inst, live, used, mask, 4));
	if (used & FIXED_PMDS) {
		mtspr(SPRN_PMC5, load(inst, live, used, mask, 5));
		mtspr(SPRN_PMC6, load(inst, live, used, mask, 6));
		/* Or they would stop with the run latch, which the idle loop clears. */
		mmcr0 |= MMCR0_C56RUN;
	} else {
		mmcr0 |= MMCR0_FC56;
	}
	mtspr(SPRN_MMCR0, mmcr0);
	perfmon_direct_loaded(inst);
}

static void power_resume(struct perfmon_instance *inst)
{
	load_and_unfreeze(inst);
}

/* As perf_event sets it: random sampling takes mode 0, and continuous sampling must not. */
static __always_inline u64 with_sdar_mode(u64 mmcra)
{
	if (mmcra & MMCRA_SAMPLE_ENABLE)
		return mmcra & ~MMCRA_SDAR_MODE;
	return mmcra & MMCRA_SDAR_MODE ? mmcra : mmcra | MMCRA_SDAR_ON_MISS;
}

static void power_start(struct perfmon_instance *inst)
{
	const u64 *values = inst->live->set->config->pmcs;
	u64 mmcr2 = values[PMC_MMCR2], mmcra = values[PMC_MMCRA];

	if (kernel_is_hypervisor())
		mmcr2 = (mmcr2 & ~MMCR2_HYPERVISOR) | (mmcr2 & MMCR2_KERNEL) >> 6;

	perfmon_direct_enter(inst);
	/* A hypervisor saves the PMU only for a guest that says it uses it. */
	ppc_enable_pmcs();
	if (cpu_has_feature(CPU_FTR_ARCH_300))
		mmcra = with_sdar_mode(mmcra);
	if (cpu_has_feature(CPU_FTR_ARCH_31)) {
		mmcra |= MMCRA_BHRB_DISABLE;
		mtspr(SPRN_MMCR3, 0);	/* perf_event may have left a filter */
	}
	mtspr(SPRN_MMCR1, values[PMC_MMCR1]);
	mtspr(SPRN_MMCRA, mmcra);
	mtspr(SPRN_MMCR2, mmcr2);
	/* perf_event may have left one negative, which would interrupt even frozen. */
	mtspr(SPRN_PMC5, 0);
	mtspr(SPRN_PMC6, 0);
	load_and_unfreeze(inst);
}

/*
 * A counter freezes at its carry, so one that is below its last reading has lost
 * its value. That reading goes back in, which keeps the period, and the counter
 * is flagged, as the events in between are gone. This is a macro because mfspr
 * and mtspr take the register's number as a constant.
 */
#define FOLD(inst, live, n) do {					\
	u64 now = (u32)mfspr(SPRN_PMC##n);				\
	u64 seen = perfmon_direct_seen(inst)[n];			\
									\
	if (likely(now >= seen)) {					\
		perfmon_direct_fold(inst, (live)->pmds, n, now);	\
	} else {							\
		mtspr(SPRN_PMC##n, seen);				\
		(live)->stalled |= BIT_ULL(n);				\
	}								\
} while (0)

static __always_inline void fold_all(struct perfmon_instance *inst)
{
	struct perfmon_live_set *live = inst->live;
	u64 used = live->set->used;

	if (used & BIT_ULL(1))
		FOLD(inst, live, 1);
	if (used & BIT_ULL(2))
		FOLD(inst, live, 2);
	if (used & BIT_ULL(3))
		FOLD(inst, live, 3);
	if (used & BIT_ULL(4))
		FOLD(inst, live, 4);
	if (used & BIT_ULL(5))
		FOLD(inst, live, 5);
	if (used & BIT_ULL(6))
		FOLD(inst, live, 6);
}

static void power_sync(struct perfmon_instance *inst)
{
	fold_all(inst);
}

/* The counters were read as the CPU went idle, so putting that back loses nothing. */
static void power_wake(struct perfmon_instance *inst)
{
	struct perfmon_live_set *live = inst->live;
	u64 stalled = live->stalled;

	mtspr(SPRN_MMCR1, live->set->config->pmcs[PMC_MMCR1]);
	power_sync(inst);
	live->stalled = stalled;
}

/*
 * The counters stay readable from user level, as they do under perf_event: a
 * thread that was preempted just before its mfspr must not die of SIGILL. So
 * they are cleared, and the next thread finds nothing. Likewise the sampled
 * addresses, which may be the kernel's.
 */
static void power_stop(struct perfmon_instance *inst)
{
	perfmon_direct_leave(inst);
	freeze();
	fold_all(inst);
	mtspr(SPRN_PMC1, 0);
	mtspr(SPRN_PMC2, 0);
	mtspr(SPRN_PMC3, 0);
	mtspr(SPRN_PMC4, 0);
	mtspr(SPRN_PMC5, 0);
	mtspr(SPRN_PMC6, 0);
	mtspr(SPRN_MMCRA, cpu_has_feature(CPU_FTR_ARCH_31) ? MMCRA_BHRB_DISABLE : 0);
	mtspr(SPRN_SIAR, 0);
	mtspr(SPRN_SDAR, 0);
}

static void power_interrupt(struct pt_regs *regs)
{
	freeze();
	perfmon_direct_interrupt(regs, regs->nip);
}

static int power_reserve(struct perfmon_instance *inst, struct perfmon_error *err)
{
	static const struct perfmon_idle_ops idle_ops = { power_sync, power_wake };

	if (perfmon_pmu_get(power_interrupt))
		return perfmon_fail(err, PERFMON_E_PMU_BUSY);
	if (perfmon_is_system_wide(inst) && perfmon_idle_watch(&idle_ops)) {
		perfmon_pmu_put();
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	}
	return 0;
}

static void power_release(struct perfmon_instance *inst)
{
	if (perfmon_is_system_wide(inst))
		perfmon_idle_unwatch();
	perfmon_pmu_put();
}

/* A pause leaves the set in the registers, which saves each interrupt a stop and a start. */
static const struct perfmon_engine engine = {
	PERFMON_DIRECT_ENGINE,
	.reserve = power_reserve,
	.release = power_release,
	.start = power_start,
	.stop = power_stop,
	.sync = power_sync,
	.pause = power_sync,
	.resume = power_resume,
};

static struct perfmon_model model = {
	.engine = &engine,
	.features = PERFMON_FEATURE_SELF_READ,
	.pmcs = pmcs,
	.pmds = pmds,
	.nr_pmcs = ARRAY_SIZE(pmcs),
	.nr_pmds = ARRAY_SIZE(pmds),
	.counter_width = COUNTER_WIDTH,
	.counters = power_counters,
	.counts_kernel = perfmon_power_counts_kernel,
};

struct perfmon_model *__init perfmon_power8_model(void)
{
	if (cpu_has_feature(CPU_FTR_ARCH_31)) {
		model.name = "power10";
		model.title = "POWER10";
		/* As the kernel does: it keeps user level from reading the sampled addresses. */
		mmcr0_frozen |= MMCR0_PMCCEXT;
		pmcs[PMC_MMCR0].initial |= MMCR0_PMCCEXT;
	} else if (cpu_has_feature(CPU_FTR_ARCH_300)) {
		model.name = "power9";
		model.title = "POWER9";
	} else if (cpu_has_feature(CPU_FTR_ARCH_207S)) {
		model.name = "power8";
		model.title = "POWER8";
	} else {
		return NULL;
	}
	return &model;
}

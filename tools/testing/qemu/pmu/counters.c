// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The counters. They lag behind the running code, which only spends its budget, and
 * catch up when a register is touched or the budget runs out. A budget is so small
 * that nothing can need attention within it. An instruction that might wrap a counter
 * thus runs alone, and the PMU looks again right after it.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic.h"

#include "pmu.h"

#define SELECT_USER		BIT_ULL(16)
#define SELECT_KERNEL		BIT_ULL(17)
#define SELECT_INTERRUPT	BIT_ULL(20)
#define SELECT_ENABLE		BIT_ULL(22)
#define SELECT_INVERT		BIT_ULL(23)
#define SELECT_AMD_HIGH_EVENT	MAKE_64BIT_MASK(32, 4)

#define FIXED_KERNEL		0x1
#define FIXED_USER		0x2
#define FIXED_INTERRUPT		0x8

#define SLOTS_PER_CYCLE		6

/* What a counter's control registers come to */
struct setting {
	enum pmu_event event;
	bool level[PMU_LEVELS];
	bool interrupts;
	bool precise;
};

static enum pmu_event selected_event(CPUX86State *env, unsigned int counter)
{
	uint64_t select = env->pmu.select[counter];
	unsigned int threshold = extract64(select, 24, 8);
	bool inverted = threshold && select & SELECT_INVERT;
	enum pmu_event event;

	if (!(select & SELECT_ENABLE) || (!pmu_model(env)->version && select & SELECT_AMD_HIGH_EVENT))
		return EVENT_NONE;
	event = pmu_find_event(pmu_model(env), counter, select);
	/* "Cycles with fewer than 16 instructions" is how Linux samples cycles precisely. */
	if (event && threshold > 1)
		return inverted ? EVENT_CYCLES : EVENT_NONE;
	return inverted ? EVENT_NONE : event;
}

static struct setting setting_of(CPUX86State *env, unsigned int counter)
{
	static const enum pmu_event fixed_events[PMU_MAX_FIXED] = {
		EVENT_INSTRUCTIONS, EVENT_CYCLES, EVENT_CYCLES, EVENT_SLOTS
	};
	const struct pmu_model *model = pmu_model(env);
	unsigned int fixed = counter - PMU_MAX_GENERAL;
	struct pmu *pmu = &env->pmu;
	uint64_t control;

	if (pmu_has_global_control(model) && !(pmu->global_ctrl & pmu_global_bit(counter)))
		return (struct setting){ };
	if (counter < model->general) {
		control = pmu->select[counter];
		return (struct setting){
			.event = selected_event(env, counter),
			.level = { control & SELECT_KERNEL, control & SELECT_USER },
			.interrupts = control & SELECT_INTERRUPT,
			.precise = pmu->pebs_enable & BIT_ULL(counter),
		};
	}
	if (fixed < model->fixed) {
		control = pmu->fixed_ctrl >> 4 * fixed;
		return (struct setting){
			.event = fixed_events[fixed],
			.level = { control & FIXED_KERNEL, control & FIXED_USER },
			.interrupts = control & FIXED_INTERRUPT,
		};
	}
	return (struct setting){ };
}

/* How often @event occurs for each one of @tally */
static unsigned int weight(CPUX86State *env, enum pmu_event event, enum pmu_tally tally)
{
	unsigned int cycles = env_archcpu(env)->pmu_options.cycles_per_step;

	switch (tally) {
	case PMU_STEPS:
		return event == EVENT_CYCLES ? cycles :
		       event == EVENT_SLOTS ? cycles * SLOTS_PER_CYCLE : event == EVENT_INSTRUCTIONS;
	case PMU_BRANCHES:
		return event == EVENT_BRANCHES;
	case PMU_LOADS:
		return event == EVENT_LOADS || event == EVENT_ACCESSES;
	default:
		return event == EVENT_STORES || event == EVENT_ACCESSES;
	}
}

static uint64_t spent(const struct pmu *pmu, enum pmu_level level, enum pmu_tally tally)
{
	return extract64(pmu->granted[level] - pmu->budget[level], PMU_FIELD_BITS * tally,
			 PMU_FIELD_BITS);
}

static uint64_t occurrences(CPUX86State *env, enum pmu_event event, enum pmu_level level)
{
	uint64_t sum = 0;

	for (enum pmu_tally tally = 0; tally < PMU_TALLIES; tally++)
		sum += spent(&env->pmu, level, tally) * weight(env, event, tally);
	return event == EVENT_INSTRUCTIONS ? sum - env->pmu.repeats[level] : sum;
}

/* Returns whether the counter asks for an interrupt. */
static bool advance(CPUX86State *env, unsigned int counter)
{
	struct setting setting = setting_of(env, counter);
	struct pmu *pmu = &env->pmu;

	if (!setting.event)
		return false;
	for (enum pmu_level level = 0; level < PMU_LEVELS; level++)
		if (setting.level[level])
			pmu->count[counter] += occurrences(env, setting.event, level);
	if (pmu->count[counter] <= PMU_COUNT_MASK)
		return false;

	pmu->count[counter] &= PMU_COUNT_MASK;
	if (setting.precise)
		return pmu_write_pebs_record(env, counter);
	pmu->global_status |= pmu_global_bit(counter);
	return setting.interrupts;
}

static bool raise_interrupt(CPUX86State *env)
{
	env->pmu.interrupt_pending = false;
	/* The kernel may have dealt with the wrap during the skid, and perf would disown the NMI. */
	if (!env->pmu.global_status && !env_archcpu(env)->pmu_options.late)
		return false;

	BQL_LOCK_GUARD();
	/* Intel's CPUs mask the APIC's entry as they use it. */
	apic_deliver_pmi(env_archcpu(env)->apic_state, pmu_model(env)->version);
	return true;
}

bool pmu_update(CPUX86State *env)
{
	struct pmu *pmu = &env->pmu;
	uint64_t steps = spent(pmu, PMU_KERNEL, PMU_STEPS) + spent(pmu, PMU_USER, PMU_STEPS);

	pmu->skid_left -= MIN(steps, pmu->skid_left);
	for (unsigned int counter = 0; counter < PMU_MAX_COUNTERS; counter++) {
		if (advance(env, counter) && !pmu->interrupt_pending) {
			pmu->interrupt_pending = true;
			pmu->skid_left = env_archcpu(env)->pmu_options.skid;
		}
	}
	memcpy(pmu->granted, pmu->budget, sizeof(pmu->granted));
	memset(pmu->repeats, 0, sizeof(pmu->repeats));
	return pmu->interrupt_pending && !pmu->skid_left && raise_interrupt(env);
}

/* Lower @most until fewer than @left of the setting's events can occur within it. */
static void limit(CPUX86State *env, uint64_t most[PMU_LEVELS][PMU_TALLIES],
		  const struct setting *setting, uint64_t left)
{
	unsigned int shares = 0;

	for (enum pmu_tally tally = 0; tally < PMU_TALLIES; tally++)
		shares += weight(env, setting->event, tally);
	shares *= setting->level[PMU_KERNEL] + setting->level[PMU_USER];

	for (enum pmu_level level = 0; level < PMU_LEVELS; level++)
		for (enum pmu_tally tally = 0; tally < PMU_TALLIES; tally++)
			if (setting->level[level] && weight(env, setting->event, tally))
				most[level][tally] = MIN(most[level][tally], (left - 1) / shares);
}

static void set_budget(struct pmu *pmu, enum pmu_level level, const uint64_t most[PMU_TALLIES])
{
	pmu->budget[level] = PMU_GUARDS;
	for (enum pmu_tally tally = 0; tally < PMU_TALLIES; tally++)
		pmu->budget[level] += most[tally] * PMU_ONE(tally);
	pmu->granted[level] = pmu->budget[level];
}

void pmu_grant(CPUX86State *env)
{
	uint64_t most[PMU_LEVELS][PMU_TALLIES] = {
		[0 ... PMU_LEVELS - 1][0 ... PMU_TALLIES - 1] = PMU_FIELD_MAX
	};
	struct pmu *pmu = &env->pmu;

	for (unsigned int counter = 0; counter < PMU_MAX_COUNTERS; counter++) {
		struct setting setting = setting_of(env, counter);

		if (setting.event && (setting.interrupts || setting.precise))
			limit(env, most, &setting, PMU_COUNT_MASK + 1 - pmu->count[counter]);
	}
	if (pmu->interrupt_pending)
		limit(env, most, &(struct setting){ EVENT_INSTRUCTIONS, { true, true } },
		      pmu->skid_left);
	for (enum pmu_level level = 0; level < PMU_LEVELS; level++)
		set_budget(pmu, level, most[level]);
}

static bool is_overdrawn(uint64_t budget)
{
	return (budget & PMU_GUARDS) != PMU_GUARDS;
}

/* For instructions that were paid for and then did not run */
void x86_pmu_refund(CPUX86State *env, uint32_t block_flags, uint64_t cost)
{
	env->pmu.budget[pmu_level(block_flags)] += cost;
}

/* A block has paid @cost, more than its budget held, and has not yet begun. */
void helper_pmu_overdrawn(CPUX86State *env, uint64_t cost)
{
	static const uint64_t nothing[PMU_TALLIES];
	enum pmu_level level = pmu_level(env->hflags);
	CPUState *cpu = env_cpu(env);
	struct pmu *pmu = &env->pmu;
	bool interrupted;

	pmu->budget[level] += cost;
	interrupted = pmu_update(env);
	pmu_grant(env);
	pmu->budget[level] -= cost;

	/* Leaving the block refunds its cost. */
	if (interrupted)
		cpu_loop_exit_restore(cpu, GETPC());
	if (!is_overdrawn(pmu->budget[level]))
		return;
	if (extract64(cost, PMU_FIELD_BITS * PMU_STEPS, PMU_FIELD_BITS) > 1) {
		/* Start again, with a block of one instruction. */
		cpu->cflags_next_tb = cpu->tcg_cflags | 1;
		cpu_loop_exit_restore(cpu, GETPC());
	}

	/*
	 * Let this one instruction run on its overdrawn budget. That makes the next block
	 * call us; empty the other level's budget too, in case the next block is of that one.
	 */
	set_budget(pmu, !level, nothing);
	pmu->event_ip = env->segs[R_CS].base + env->eip;
	pmu->data_address = 0;
}

/*
 * An instruction has just run alone, and another interrupt is due. Look for a wrap first,
 * or its sample would show the registers of that interrupt's handler.
 */
void x86_pmu_before_interrupt(CPUX86State *env)
{
	if (is_overdrawn(env->pmu.budget[PMU_KERNEL]) || is_overdrawn(env->pmu.budget[PMU_USER])) {
		pmu_update(env);
		pmu_grant(env);
	}
}

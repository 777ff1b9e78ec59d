// SPDX-License-Identifier: GPL-2.0
/*
 * Counting on x86. A counter is loaded with a negative number, and raises an NMI as it
 * reaches 0. Writing an MSR is slow, so only what has changed is written.
 *
 * An NMI does not say where it came from, and comes some time after the wrap. By then we may
 * have reloaded the counter, or left the CPU. So each wrap is matched with one NMI.
 */
#include <linux/jiffies.h>
#include <asm/nmi.h>

#include "direct.h"

/* How long an NMI may be on its way. The kernel's driver for AMD allows as much. */
#define NMI_DELAY_MS		100
/* Some CPUs do not interrupt for a counter that was loaded with a single event left. */
#define LATEST_START		-2
/* A counter that is this near to its wrap, and running, may get there while we reload it. */
#define NEAR_WRAP		-4096
/* The second counter of a pair has the first one's upper bits. */
#define PARTNER_NEGATIVE	0xffff

DEFINE_PER_CPU(struct x86_cpu, perfmon_x86_cpus);

#define for_each_counter(i, counter, program) \
	for (i = 0, counter = (program)->counters; i < (program)->nr; i++, counter++)

static __always_inline s64 read_counter(const struct x86_counter *counter)
{
	unsigned int shift = perfmon_x86_pmu.unused_bits;
	u32 low, high;

	asm volatile("rdpmc" : "=a" (low), "=d" (high) : "c" (counter->index));
	return (s64)(((u64)high << 32 | low) << shift) >> shift;
}

static __always_inline void set_frozen(struct x86_cpu *cpu, bool frozen)
{
	const struct x86_program *program = cpu->program;
	const struct x86_counter *counter;
	unsigned int i;

	if (cpu->frozen == frozen)
		return;
	cpu->frozen = frozen;
	if (perfmon_x86_pmu.global_control) {
		native_wrmsrq(perfmon_x86_pmu.global_control, frozen ? 0 : program->enable);
		return;
	}
	for_each_counter(i, counter, program)
		native_wrmsrq(x86_select_msr(counter->pmd),
			      program->controls.selects[counter->pmd] & ~(frozen ? X86_SELECT_ENABLE : 0));
}

static __always_inline void fold(struct perfmon_instance *inst, struct x86_cpu *cpu)
{
	struct perfmon_pmd_state *pmds = inst->live->pmds;
	const struct x86_program *program = cpu->program;
	const struct x86_counter *counter;
	unsigned int i;

	for_each_counter(i, counter, program) {
		s64 now = read_counter(counter);

		perfmon_pmd_add(inst, &pmds[counter->pmd], counter->pmd, now - cpu->seen[i]);
		cpu->seen[i] = now;
	}
}

/* The evidence of this counter's wrap is about to go. Returns its bit. */
static __always_inline u64 expect_nmi(struct x86_cpu *cpu, const struct x86_counter *counter)
{
	if (unlikely(!(READ_ONCE(cpu->announced) & counter->bit))) {
		if (time_after(jiffies, cpu->owed_until))
			WRITE_ONCE(cpu->owed, 0);
		WRITE_ONCE(cpu->owed_until, jiffies + msecs_to_jiffies(NMI_DELAY_MS));
		this_cpu_inc(perfmon_x86_cpus.owed);
	}
	return counter->bit;
}

/* The evidence has gone, so no NMI can announce these again. */
static __always_inline void acknowledge(u64 wrapped)
{
	if (!wrapped)
		return;
	this_cpu_and(perfmon_x86_cpus.announced, ~wrapped);
	if (perfmon_x86_pmu.global_clear)
		native_wrmsrq(perfmon_x86_pmu.global_clear, wrapped);
}

static __always_inline void unmask(struct x86_cpu *cpu)
{
	if (READ_ONCE(cpu->masked)) {
		WRITE_ONCE(cpu->masked, false);
		perfmon_lvtpc_write(APIC_DM_NMI);
	}
}

/* Unless a program expects it, a counter shows no more of its PMD than the wrap calls for. */
static __always_inline s64 start_for(struct perfmon_instance *inst, u64 value)
{
	u64 span = x86_state(inst)->value_span;

	if (unlikely(inst->throttled_until))
		return -X86_SPAN;
	if (unlikely(span))
		return min_t(s64, value | -span, LATEST_START);
	return value > -X86_SPAN ? min_t(s64, value, LATEST_START) : -X86_SPAN;
}

static __always_inline void write_counter(struct x86_cpu *cpu, const struct x86_program *program,
					  unsigned int i, s64 value)
{
	const struct x86_counter *counter = &program->counters[i];

	cpu->seen[i] = value;
	native_wrmsrq(counter->msr, value & counter->mask);
	if (unlikely(program->pairs & counter->bit))
		native_wrmsrq(counter->msr + perfmon_x86_pmu.stride, value ? PARTNER_NEGATIVE : 0);
}

/* See struct perfmon_self. Its only reader is the thread that we have interrupted. */
static __always_inline void publish(struct perfmon_instance *inst, const struct x86_cpu *cpu)
{
	struct perfmon_self *self = READ_ONCE(inst->output->self);
	const struct perfmon_live_set *live = inst->live;
	const struct x86_state *state = x86_state(inst);
	const struct x86_counter *counter;
	unsigned int i;

	if (!self || !state->reader || state->reader != inst->task->mm || state->value_span > X86_SPAN)
		return;
	for_each_counter(i, counter, cpu->program)
		self->base[counter->pmd] = live->pmds[counter->pmd].value - cpu->seen[i];
	self->set = live->id;
	self->live = live->set->config->counters & ~(live->stalled | PERFMON_TASK_PMDS);
	self->seq = ++inst->output->self_seq;
}

static __always_inline void run(struct perfmon_instance *inst, struct x86_cpu *cpu)
{
	publish(inst, cpu);
	unmask(cpu);
	if (likely(!x86_state(inst)->stopped))
		set_frozen(cpu, false);
}

/* Returns whether the PMU can be loaded now. */
static noinline bool get_ready(struct perfmon_instance *inst, struct x86_cpu *cpu)
{
	if (cpu->lacking)
		inst->live->stalled |= inst->live->set->config->counters & ~PERFMON_TASK_PMDS;
	else if (!cpu->borrowed)
		perfmon_x86_borrow(cpu);
	return cpu->borrowed && !cpu->sweeping;
}

static void load(struct perfmon_instance *inst, struct x86_cpu *cpu)
{
	const struct x86_program *program = inst->live->binding.private;
	const struct perfmon_pmd_state *pmds = inst->live->pmds;
	const struct x86_counter *counter;
	unsigned int i;

	if (unlikely(!cpu->borrowed || cpu->sweeping) && !get_ready(inst, cpu))
		return;
	if (unlikely(cpu->controls_id != program->id))
		perfmon_x86_write_controls(cpu, program);
	for_each_counter(i, counter, program)
		write_counter(cpu, program, i, start_for(inst, pmds[counter->pmd].value));
	/* An NMI must not take a counter that is still 0 for one that has wrapped. */
	barrier();
	WRITE_ONCE(cpu->program, program);
	run(inst, cpu);
}

/* The counters are cleared, as the next thread may be one that can use RDPMC. */
static void unload(struct perfmon_instance *inst, struct x86_cpu *cpu)
{
	const struct x86_program *program = cpu->program;
	const struct x86_counter *counter;
	u64 wrapped = 0;
	unsigned int i;

	if (unlikely(!program))
		return;
	set_frozen(cpu, true);
	fold(inst, cpu);
	for_each_counter(i, counter, program)
		if (unlikely(cpu->seen[i] >= 0))
			wrapped |= expect_nmi(cpu, counter);
	WRITE_ONCE(cpu->program, NULL);
	/* As in load() */
	barrier();
	for_each_counter(i, counter, program)
		write_counter(cpu, program, i, 0);
	acknowledge(wrapped);
}

static void x86_start(struct perfmon_instance *inst)
{
	perfmon_direct_enter(inst);
	load(inst, this_cpu_ptr(&perfmon_x86_cpus));
}

static void x86_stop(struct perfmon_instance *inst)
{
	unload(inst, this_cpu_ptr(&perfmon_x86_cpus));
	perfmon_direct_leave(inst);
}

static void x86_sync(struct perfmon_instance *inst)
{
	struct x86_cpu *cpu = this_cpu_ptr(&perfmon_x86_cpus);

	if (likely(cpu->program))
		fold(inst, cpu);
}

/* Without a global control register, freezing would take two more writes for each counter. */
static void x86_pause(struct perfmon_instance *inst)
{
	struct x86_cpu *cpu = this_cpu_ptr(&perfmon_x86_cpus);

	if (unlikely(!cpu->program))
		return;
	if (perfmon_x86_pmu.global_control)
		set_frozen(cpu, true);
	fold(inst, cpu);
}

static void x86_resume(struct perfmon_instance *inst)
{
	struct x86_cpu *cpu = this_cpu_ptr(&perfmon_x86_cpus);
	const struct x86_program *program = cpu->program;
	const struct x86_counter *counter;
	u64 wrapped = 0;
	unsigned int i;

	if (unlikely(!program)) {
		load(inst, cpu);
		return;
	}
	for_each_counter(i, counter, program) {
		s64 start = start_for(inst, inst->live->pmds[counter->pmd].value), seen = cpu->seen[i];

		/* One that only counts need not be exactly as far from its wrap as it can be. */
		if (start == seen || (start == -X86_SPAN && seen < start / 2 && !x86_state(inst)->value_span))
			continue;
		if (seen >= (cpu->frozen ? 0 : NEAR_WRAP))
			wrapped |= expect_nmi(cpu, counter);
		write_counter(cpu, program, i, start);
	}
	acknowledge(wrapped);
	run(inst, cpu);
}

static void x86_set_started(struct perfmon_instance *inst, bool started)
{
	struct x86_cpu *cpu = this_cpu_ptr(&perfmon_x86_cpus);

	if (likely(!x86_state(inst)->value_span))
		return;
	x86_state(inst)->stopped = !started;
	if (perfmon_engine_runs(inst) && cpu->program)
		set_frozen(cpu, !started);
}

/* Whether @next will be able to use RDPMC, and the kernel will change CR4 for it */
static bool switches_to_reader(struct task_struct *next)
{
	struct mm_struct *old = current->active_mm;

	if (!next->mm || next->mm == old)
		return false;
	/* The second case is an administrator's "echo 2 >rdpmc". */
	return perfmon_rdpmc_is_allowed(next->mm) || (!perfmon_rdpmc_is_allowed(old) && perfmon_rdpmc_is_on());
}

/*
 * Two things are due before a thread that can use RDPMC. A CPU's counters start afresh, so that
 * they do not show what other threads did. And the first time, the kernel is about to clear
 * the counters that perf_event once used, later in this very switch. So ours stay out until then.
 */
static noinline void prepare_for_reader(struct perfmon_instance *inst, struct x86_cpu *cpu, bool sweeps)
{
	perfmon_gate_enter(inst, smp_processor_id());
	if (perfmon_engine_runs(inst)) {
		x86_stop(inst);
		cpu->sweeping = sweeps;
		if (sweeps)
			irq_work_queue(&cpu->after_sweep);
		x86_start(inst);
	}
	perfmon_serve_and_leave(inst);
}

static void x86_before_switch(struct perfmon_instance *inst, struct task_struct *next)
{
	struct x86_cpu *cpu = this_cpu_ptr(&perfmon_x86_cpus);
	bool sweeps = !cpu->swept && switches_to_reader(next);

	if (unlikely(sweeps || (!inst->task && next->mm && perfmon_rdpmc_is_allowed(next->mm))))
		prepare_for_reader(inst, cpu, sweeps);
}

void perfmon_x86_after_sweep(struct irq_work *work)
{
	struct x86_cpu *cpu = container_of(work, struct x86_cpu, after_sweep);
	struct perfmon_instance *inst = __this_cpu_read(perfmon_direct_running);

	cpu->sweeping = false;
	cpu->swept = true;
	if (inst)
		perfmon_serve_trap(inst, NULL);
}

static __always_inline bool is_ours(struct x86_cpu *cpu)
{
	const struct x86_program *program = READ_ONCE(cpu->program);
	const struct x86_counter *counter;
	unsigned int i;

	if (program) {
		for_each_counter(i, counter, program) {
			if (!(cpu->announced & counter->bit) && read_counter(counter) >= 0) {
				cpu->announced |= counter->bit;
				return true;
			}
		}
	}
	if (!cpu->owed || time_after(jiffies, cpu->owed_until))
		return false;
	cpu->owed--;
	return true;
}

int perfmon_x86_nmi(unsigned int type, struct pt_regs *regs)
{
	struct x86_cpu *cpu = this_cpu_ptr(&perfmon_x86_cpus);

	if (!is_ours(cpu))
		return NMI_DONE;
	cpu->masked = perfmon_x86_pmu.vendor == X86_INTEL;
	perfmon_direct_interrupt(regs, instruction_pointer(regs));
	unmask(cpu);
	return NMI_HANDLED;
}

static int x86_reserve(struct perfmon_instance *inst, struct perfmon_error *err)
{
	struct x86_state *state = x86_state(inst);
	int ret = perfmon_x86_pmu_get(err);

	if (ret)
		return ret;
	perfmon_x86_rdpmc_begin(inst);
	if (state->reader && inst->rules->self_reads_registers) {
		state->value_span = BIT_ULL(inst->model->counter_width);
		state->stopped = true;
		inst->engine_holds &= ~PERFMON_HOLD_STOPPED;
	}
	return 0;
}

static void x86_release(struct perfmon_instance *inst)
{
	perfmon_x86_rdpmc_end(inst);
	perfmon_x86_pmu_put();
}

const struct perfmon_engine perfmon_x86_engine = {
	PERFMON_DIRECT_ENGINE,
	.reserve = x86_reserve,
	.release = x86_release,
	.discard = perfmon_x86_rdpmc_revoke,
	.bind = perfmon_x86_bind,
	.unbind = perfmon_x86_unbind,
	.start = x86_start,
	.stop = x86_stop,
	.sync = x86_sync,
	.pause = x86_pause,
	.resume = x86_resume,
	.before_switch = x86_before_switch,
	.set_started = x86_set_started,
};

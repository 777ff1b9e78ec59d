// SPDX-License-Identifier: GPL-2.0
/*
 * The registers: counting, wrap, freeze and the interrupt. What would be
 * undefined or dangerous on the processor is a kernel warning here, and so
 * fails the test that caused it.
 */
#include <linux/delay.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>
#include <asm/irq_regs.h>

#include "kcompat/exec.h"
#include "sim.h"

#define MONTECITO_FAMILY	0x20
#define COUNTER_WRAP		BIT_ULL(47)
#define PMC0_FREEZE		BIT_ULL(0)
#define PMC_INTERRUPT		BIT_ULL(5)
#define PMV_MASKED		BIT_ULL(16)

#define FIELD(low, high)	GENMASK_ULL(high, low)

unsigned int sim_cpu_family = MONTECITO_FAMILY;
module_param(sim_cpu_family, uint, 0444);
MODULE_PARM_DESC(sim_cpu_family, "CPUID family to report; only Montecito (0x20) counts");

static bool sim_threads_on;
module_param(sim_threads_on, bool, 0444);
MODULE_PARM_DESC(sim_threads_on, "Whether to report hardware threads");

static bool sim_misses_last_event;
module_param(sim_misses_last_event, bool, 0444);
MODULE_PARM_DESC(sim_misses_last_event, "Whether a counter loaded with one event left wraps unnoticed");

static unsigned int sim_interrupt_us;
module_param(sim_interrupt_us, uint, 0644);
MODULE_PARM_DESC(sim_interrupt_us, "What the kernel's entry code adds to each interrupt");

static DEFINE_PER_CPU(struct sim_cpu, sim_cpus);
static irq_handler_t interrupt_handler;

/* Outside its fields, a PMC must be written with the value that it is fixed at. */
static const struct {
	u64 fields, fixed;
} pmc_layout[43] = {
	[0]		= { FIELD(0, 0) | FIELD(4, 15) },
	[4 ... 15]	= { FIELD(0, 6) | FIELD(8, 22) | FIELD(26, 30), 2 << 24 },
	[32]		= { FIELD(0, 40) | FIELD(48, 51) | FIELD(56, 57) },
	[33]		= { FIELD(0, 40) },
	[34]		= { FIELD(0, 40) | FIELD(48, 51) },
	[35]		= { FIELD(0, 40) },
	[36]		= { FIELD(0, 3), FIELD(4, 31) },
	[37]		= { FIELD(0, 13) },
	[38]		= { BIT(1) | BIT(4) | BIT(7) | BIT(10) | BIT(13),
			    BIT(2) | BIT(5) | BIT(8) | BIT(11) },
	[39]		= { FIELD(0, 3) | FIELD(6, 15) },
	[40]		= { FIELD(0, 3) | FIELD(6, 8) | FIELD(16, 19), 2 << 24 },
	[41]		= { FIELD(3, 4) | FIELD(11, 12) | FIELD(19, 20) | FIELD(27, 28) |
			    FIELD(45, 48), 0x78e6e6e6e6 },
	[42]		= { FIELD(0, 3) | FIELD(6, 6) | FIELD(8, 18) },
};

static bool is_montecito(void)
{
	return sim_cpu_family == MONTECITO_FAMILY;
}

#define forbid(condition, fault, n) \
	(!is_montecito() || WARN_ONCE(condition, "montecito: " fault "\n", n))

static bool is_counter(unsigned int n)
{
	return n >= FIRST_COUNTER && n <= LAST_COUNTER;
}

static bool pmc_exists(unsigned int n)
{
	return n < ARRAY_SIZE(pmc_layout) && pmc_layout[n].fields;
}

static bool pmd_exists(unsigned int n)
{
	return is_counter(n) || (n >= 32 && n <= 39 && n != 37) || (n >= 48 && n <= 63);
}

bool sim_monitor_enabled(const struct sim_cpu *cpu, unsigned int pmc, unsigned int level)
{
	bool privileged = cpu->pmc[pmc] & BIT(pmc == 37 ? 4 : 6);

	return !(cpu->pmc[0] & PMC0_FREEZE) && cpu->pmc[pmc] & BIT(level) &&
	       sim_psr(cpu) & (privileged ? IA64_PSR_PP : IA64_PSR_UP);
}

static void pend_interrupt(struct sim_cpu *cpu, struct pt_regs *regs)
{
	if (cpu->pmv & PMV_MASKED)
		return;
	if (regs)
		cpu->interrupted = *regs;
	else if (cpu->level == LEVEL_USER)
		cpu->interrupted = *task_pt_regs(cpu->task);
	else
		cpu->interrupted = (struct pt_regs){ .ip = _RET_IP_, .cs = __KERNEL_CS };
	cpu->pending = true;
	irq_work_queue(&cpu->interrupt);
}

void sim_count(struct sim_cpu *cpu, unsigned long counters, u64 events, struct pt_regs *regs)
{
	unsigned int n;

	for_each_set_bit(n, &counters, LAST_COUNTER + 1) {
		cpu->pmd[n] += events;
		if (cpu->pmd[n] < COUNTER_WRAP)
			continue;
		cpu->pmd[n] -= COUNTER_WRAP;
		if (cpu->pmc[n] & PMC_INTERRUPT && !test_bit(n, &cpu->deaf)) {
			cpu->pmc[0] |= BIT(n) | PMC0_FREEZE;
			pend_interrupt(cpu, regs);
		}
	}
}

/* One cycle, and one instruction, is one nanosecond. */
static unsigned long ticking_counters(const struct sim_cpu *cpu)
{
	unsigned long counters = 0;
	unsigned int n;

	if (cpu->pmc[0] & PMC0_FREEZE)
		return 0;
	for_each_counter(n) {
		enum sim_event event = selected_event(cpu, n);

		if ((event == CPU_OP_CYCLES ||
		     (event == IA64_INST_RETIRED && sim_tags_everything(cpu))) &&
		    sim_monitor_enabled(cpu, n, cpu->level))
			counters |= BIT(n);
	}
	return counters;
}

static u64 time_to_freeze(const struct sim_cpu *cpu)
{
	u64 time = COUNTER_WRAP;
	unsigned int n;

	for_each_set_bit(n, &cpu->ticking, LAST_COUNTER + 1)
		if (cpu->pmc[n] & PMC_INTERRUPT)
			time = min(time, COUNTER_WRAP - cpu->pmd[n]);
	return time;
}

/* Bring the counters up to date. @regs, if known, say where the guest is. */
struct sim_cpu *sim_begin(unsigned long *flags, struct pt_regs *regs)
{
	struct sim_cpu *cpu;

	local_irq_save(*flags);
	cpu = this_cpu_ptr(&sim_cpus);
	if (cpu->ticking) {
		u64 elapsed = ktime_get_ns() - cpu->counted_until;

		cpu->counted_until += elapsed;
		sim_count(cpu, cpu->ticking, min(elapsed, time_to_freeze(cpu)), regs);
	}
	return cpu;
}

void sim_end(struct sim_cpu *cpu, unsigned long flags)
{
	bool was_ticking = cpu->ticking;

	cpu->ticking = ticking_counters(cpu);
	if (cpu->ticking) {
		u64 due;

		if (!was_ticking)
			cpu->counted_until = ktime_get_ns();
		/* A timer that is early just looks again, which is cheaper than moving it. */
		due = cpu->counted_until + time_to_freeze(cpu);
		if (!cpu->alarm || due < cpu->alarm) {
			cpu->alarm = due;
			hrtimer_start(&cpu->timer, due, HRTIMER_MODE_ABS_PINNED_HARD);
		}
	}
	local_irq_restore(flags);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	unsigned long flags;
	struct sim_cpu *cpu = sim_begin(&flags, get_irq_regs());

	/* The timer may be that of a CPU which has gone offline. */
	container_of(timer, struct sim_cpu, timer)->alarm = 0;
	sim_end(cpu, flags);
	return HRTIMER_NORESTART;
}

static bool take_pending(void)
{
	unsigned long flags;
	struct sim_cpu *cpu = sim_begin(&flags, NULL);
	bool pending = cpu->pending;

	cpu->pending = false;
	sim_end(cpu, flags);
	return pending;
}

/* As ia64_handle_irq() does, this serves all that become pending with the first one's registers. */
static void take_interrupt(struct irq_work *work)
{
	struct pt_regs regs, *outer = get_irq_regs();
	unsigned long flags;
	struct sim_cpu *cpu;

	cpu = sim_begin(&flags, NULL);
	regs = outer && user_mode(outer) && !user_mode(&cpu->interrupted) ? *outer : cpu->interrupted;
	/*
	 * We may learn of a user-level overflow only as a system call begins. The processor
	 * would have interrupted before it, and a signal's handler would have run. After most
	 * calls it still can. For an exec it is too late, so there the interrupt has skidded.
	 */
	if (current->mm && perfmon_task_is_calling_exec(current))
		regs = (struct pt_regs){ .ip = _RET_IP_, .cs = __KERNEL_CS };
	sim_interruption(cpu);
	sim_end(cpu, flags);

	set_irq_regs(&regs);
	while (take_pending()) {
		if (sim_interrupt_us)
			udelay(sim_interrupt_us);
		interrupt_handler(bits(cpu->pmv, 0, 7), NULL);
	}
	set_irq_regs(outer);

	cpu = sim_begin(&flags, NULL);
	sim_resume(cpu);
	sim_end(cpu, flags);
}

u64 ia64_hw_get_pmc(unsigned int n)
{
	unsigned long flags;
	struct sim_cpu *cpu = sim_begin(&flags, NULL);
	u64 value = forbid(!pmc_exists(n), "read of absent PMC%u", n) ? 0 : cpu->pmc[n];

	sim_end(cpu, flags);
	return value;
}

void ia64_hw_set_pmc(unsigned int n, u64 value)
{
	unsigned long flags;
	struct sim_cpu *cpu;

	if (forbid(!pmc_exists(n), "write to absent PMC%u", n) ||
	    forbid((value & ~pmc_layout[n].fields) != pmc_layout[n].fixed,
		   "write to reserved bits of PMC%u", n))
		return;
	cpu = sim_begin(&flags, NULL);
	cpu->pmc[n] = value;
	if (!(cpu->pmc[0] & PMC0_FREEZE))
		sim_watch_update(cpu);
	sim_end(cpu, flags);
}

/* The bits above a counter are not zero: they repeat its top bit. */
u64 sim_pmd(const struct sim_cpu *cpu, unsigned int n)
{
	if (!pmd_exists(n))
		return 0;
	return is_counter(n) ? sign_extend64(cpu->pmd[n], 46) : cpu->pmd[n];
}

u64 ia64_hw_get_pmd(unsigned int n)
{
	unsigned long flags;
	struct sim_cpu *cpu = sim_begin(&flags, NULL);
	u64 value = forbid(!pmd_exists(n), "read of absent PMD%u", n) ? 0 : sim_pmd(cpu, n);

	sim_end(cpu, flags);
	return value;
}

void ia64_hw_set_pmd(unsigned int n, u64 value)
{
	unsigned long flags;
	struct sim_cpu *cpu;

	if (forbid(!pmd_exists(n), "write to absent PMD%u", n) ||
	    forbid(is_counter(n) && value >= COUNTER_WRAP, "write above bit 46 of PMD%u", n))
		return;
	cpu = sim_begin(&flags, NULL);
	cpu->pmd[n] = value;
	__assign_bit(n, &cpu->deaf, sim_misses_last_event && value == COUNTER_WRAP - 1);
	sim_end(cpu, flags);
}

void ia64_hw_set_ibr(unsigned int n, u64 value)
{
	if (!forbid(n > 7, "write to absent IBR%u", n) &&
	    !forbid(n % 2 && bits(value, 63, 63), "breakpoint armed in IBR%u", n))
		this_cpu_write(sim_cpus.ibr[n], value);
}

void ia64_hw_set_dbr(unsigned int n, u64 value)
{
	if (!forbid(n > 7, "write to absent DBR%u", n) &&
	    !forbid(n % 2 && bits(value, 62, 63), "breakpoint armed in DBR%u", n))
		this_cpu_write(sim_cpus.dbr[n], value);
}

void ia64_hw_set_pmv(u64 value)
{
	this_cpu_write(sim_cpus.pmv, value);
}

u64 ia64_hw_get_dcr(void)
{
	return this_cpu_read(sim_cpus.dcr);
}

void ia64_hw_set_dcr(u64 value)
{
	this_cpu_write(sim_cpus.dcr, value);
}

unsigned int ia64_hw_cpu_family(void)
{
	return sim_cpu_family;
}

bool ia64_hw_threads_on(void)
{
	return sim_threads_on;
}

/* Firmware leaves the PMU in no particular state: here, a busy one. */
static void power_on(struct sim_cpu *cpu)
{
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(cpu->pmd); n++)
		cpu->pmd[n] = 0xbadc0ffee;
	for_each_counter(n)
		cpu->pmc[n] = L2DTLB_MISSES << 8 | FIELD(0, 3);
	cpu->pmv = PMV_MASKED;
}

void sim_pmu_init(irq_handler_t handler)
{
	unsigned int id;

	interrupt_handler = handler;
	for_each_possible_cpu(id) {
		struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);

		power_on(cpu);
		cpu->interrupt = IRQ_WORK_INIT_HARD(take_interrupt);
		cpu->resume = IRQ_WORK_INIT_HARD(sim_resume_work);
		hrtimer_init(&cpu->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
		cpu->timer.function = on_timer;
	}
}

void sim_pmu_exit(void)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);

		WARN(cpu->ticking || !(cpu->pmv & PMV_MASKED), "montecito: CPU%u left live\n", id);
		hrtimer_cancel(&cpu->timer);
		irq_work_sync(&cpu->interrupt);
		irq_work_sync(&cpu->resume);
	}
}

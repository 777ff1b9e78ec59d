// SPDX-License-Identifier: GPL-2.0
/*
 * The registers: latches, the debug bus, overflow, the status and the interrupt. What would be
 * undefined or dangerous on the chip is a kernel warning here, and so fails the test that caused it.
 */
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/moduleparam.h>
#include <asm/irq_regs.h>

#include "arch/powerpc/cell/cell_hw.h"
#include "arch/powerpc/reserve.h"
#include "sim.h"

#define COUNTER_ENABLE		BIT(22)
#define COUNTER_CYCLES		0x42c00000
#define PM_ENABLE		BIT(31)
#define PM_FREEZE		BIT(20)
#define PM_IS_SPLIT(n)		BIT(24 - (n) % 4)
#define PM_SIMULATED		(PM_ENABLE | GENMASK(24, 18))
#define STATUS_BIT(n)		BIT(31 - (n))

/* Signals, as group * 100 + bit, for each hardware thread */
#define CYCLES			0
#define NO_SIGNAL		UINT_MAX
static const unsigned int instructions_signal[] = { 2111, 2130 };
static const unsigned int erat_miss_signal[] = { 2202, 2218 };

#define LEAST_SLACK_NS		500

static bool sim_two_chips;
module_param(sim_two_chips, bool, 0444);
MODULE_PARM_DESC(sim_two_chips, "Whether each CPU is on a chip of its own; CPU 1 is still hardware thread 1");

static bool sim_ps3;
module_param(sim_ps3, bool, 0444);
MODULE_PARM_DESC(sim_ps3, "Whether to have no interrupt and no hypervisor's level, as a PlayStation 3");

static bool sim_firmware_fails;
module_param(sim_firmware_fails, bool, 0644);
MODULE_PARM_DESC(sim_firmware_fails, "Whether the firmware refuses to route signals");

struct chip {
	raw_spinlock_t lock;
	u32 counters[4], latches[4], latched;
	u32 controls[8];
	u32 pm_control, group_control;
	u32 status, mask;
	u16 bus[4];			/* the group on each word */
	bool frozen;

	int cpu;			/* that has enabled it */
	int interrupted_cpu;
	struct sim_progress counted;
	u64 slack_ns;
};

static struct chip chips[NR_CPUS];
static DEFINE_PER_CPU(struct hrtimer, timers);
static DEFINE_PER_CPU(struct irq_work, interrupts);
static DEFINE_PER_CPU(struct pt_regs, interrupted);
static perf_irq_t interrupt_handler;

static u32 sim_chip_of(int cpu)
{
	return sim_two_chips ? cpu : cpu / 2;
}

static u32 sim_thread_of(int cpu)
{
	return cpu % 2;
}

static bool is_enabled(const struct chip *chip)
{
	return chip->pm_control & PM_ENABLE;
}

static enum sim_level level_of(const struct chip *chip)
{
	return chip->pm_control >> 18 & 3;
}

static unsigned int signal_of(const struct chip *chip, unsigned int n)
{
	u32 control = chip->controls[n];
	unsigned int group = chip->bus[chip->group_control >> (control >> 31 ? 28 : 30) & 3];

	if (!(control & COUNTER_ENABLE) || (n >= 4 && !(chip->pm_control & PM_IS_SPLIT(n))))
		return NO_SIGNAL;
	if (control == COUNTER_CYCLES)
		return CYCLES;
	return group ? group * 100 + (control >> 26 & 31) : NO_SIGNAL;
}

static u32 field_of(const struct chip *chip, unsigned int n)
{
	return !(chip->pm_control & PM_IS_SPLIT(n)) ? U32_MAX : n < 4 ? 0xffff0000 : 0xffff;
}

static u64 events_to_wrap(const struct chip *chip, unsigned int n)
{
	u32 field = field_of(chip, n);

	return (u64)((~chip->counters[n % 4] & field) >> __ffs(field)) + 1;
}

static void add(struct chip *chip, unsigned int n, u32 events, struct pt_regs *regs)
{
	u32 field = field_of(chip, n), *counter = &chip->counters[n % 4];
	bool wraps = events >= events_to_wrap(chip, n);

	*counter = (*counter & ~field) | ((*counter + (events << __ffs(field))) & field);
	if (!wraps)
		return;
	chip->status |= STATUS_BIT(n);
	chip->frozen |= !!(chip->pm_control & PM_FREEZE);
	if (!(chip->mask & STATUS_BIT(n)))
		return;
	/* Only the other thread's page faults can be elsewhere. That CPU finds the status by its timer. */
	if (chip->interrupted_cpu == smp_processor_id()) {
		*this_cpu_ptr(&interrupted) = regs ? *regs : (struct pt_regs) { .nip = _RET_IP_ };
		irq_work_queue(this_cpu_ptr(&interrupts));
	}
}

static bool follows_clock(const struct chip *chip, unsigned int n)
{
	unsigned int signal = signal_of(chip, n);

	return signal == CYCLES || signal == instructions_signal[sim_thread_of(chip->cpu)];
}

/* Only the CPU that has enabled the PMU has its clocks running. */
static void catch_up(struct chip *chip, struct pt_regs *regs)
{
	struct sim_progress now;
	u32 cycles, instructions, share;
	unsigned int n;

	if (!is_enabled(chip) || chip->frozen || chip->cpu != smp_processor_id())
		return;
	now = sim_clocks_read();
	cycles = now.cycles - chip->counted.cycles;
	instructions = now.instructions - chip->counted.instructions;
	chip->counted = now;
	if (!cycles || !instructions)
		return;

	/* We may be late. Count only up to the first wrap, where the PMU would have frozen. */
	share = cycles;
	for (n = 0; n < 8 && chip->pm_control & PM_FREEZE; n++)
		if (follows_clock(chip, n))
			share = min_t(u64, share, signal_of(chip, n) == CYCLES ? events_to_wrap(chip, n) :
				      DIV_ROUND_UP(events_to_wrap(chip, n) * cycles, instructions));
	for (n = 0; n < 8; n++)
		if (follows_clock(chip, n))
			add(chip, n, signal_of(chip, n) == CYCLES ? share : (u64)instructions * share / cycles, regs);
}

/* A cycle is a nanosecond, so no counter can wrap sooner. */
static void set_timer(struct chip *chip)
{
	u64 wait = NSEC_PER_SEC;
	unsigned int n;

	for (n = 0; n < 8; n++)
		if (follows_clock(chip, n))
			wait = min(wait, events_to_wrap(chip, n));
	hrtimer_start(this_cpu_ptr(&timers), wait + chip->slack_ns, HRTIMER_MODE_REL_PINNED_HARD);
}

static struct chip *lock_chip(int cpu, struct pt_regs *regs)
	__acquires(&chip->lock)
{
	struct chip *chip = &chips[sim_chip_of(cpu)];

	WARN_ONCE(!irqs_disabled(), "cell: the PMU is used with interrupts on\n");
	raw_spin_lock(&chip->lock);
	catch_up(chip, regs);
	return chip;
}

static struct chip *begin_access(int cpu)
	__acquires(&chip->lock)
{
	struct chip *chip = lock_chip(cpu, NULL);

	WARN_ONCE(is_enabled(chip) && chip->cpu != smp_processor_id(), "cell: both CPUs drive one PMU\n");
	return chip;
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	u32 before = chips[sim_chip_of(smp_processor_id())].counted.cycles;
	struct chip *chip = lock_chip(smp_processor_id(), get_irq_regs());

	if (is_enabled(chip) && !chip->frozen && chip->cpu == smp_processor_id()) {
		/* The timer's own cost must leave the level that is counted some time. */
		chip->slack_ns = chip->counted.cycles == before ? min_t(u64, 2 * chip->slack_ns, NSEC_PER_MSEC) :
								  LEAST_SLACK_NS;
		set_timer(chip);
	}
	raw_spin_unlock(&chip->lock);
	return HRTIMER_NORESTART;
}

static void take_interrupt(struct irq_work *work)
{
	interrupt_handler(this_cpu_ptr(&interrupted));
}

void sim_page_fault(struct pt_regs *regs)
{
	enum sim_level level = user_mode(regs) ? SIM_USER : SIM_KERNEL;
	unsigned long flags;
	struct chip *chip;
	unsigned int n;

	local_irq_save(flags);
	chip = lock_chip(smp_processor_id(), regs);
	if (is_enabled(chip) && !chip->frozen && (level_of(chip) == level || level_of(chip) == SIM_ALL_LEVELS))
		for (n = 0; n < 8; n++)
			if (signal_of(chip, n) == erat_miss_signal[sim_thread_of(smp_processor_id())])
				add(chip, n, 1, regs);
	raw_spin_unlock_irqrestore(&chip->lock, flags);
}

static int sim_route(u32 cpu, const struct cell_signal *signals, unsigned int count)
{
	struct chip *chip = &chips[sim_chip_of(cpu)];

	memset(chip->bus, 0, sizeof(chip->bus));
	if (sim_firmware_fails)
		return -EIO;
	for (; count; count--, signals++)
		if (!WARN_ONCE(signals->word > 3 || signals->group < 21 || (signals->group > 88 && signals->group < 651),
			       "cell: no such signal: group %u, word %u\n", signals->group, signals->word))
			chip->bus[signals->word] = signals->group;
	return 0;
}

static u32 sim_read_counter(u32 cpu, u32 n)
{
	struct chip *chip = begin_access(cpu);
	u32 value = chip->counters[n];

	raw_spin_unlock(&chip->lock);
	return value;
}

static void sim_write_counter(u32 cpu, u32 n, u32 value)
{
	struct chip *chip = begin_access(cpu);

	chip->latches[n] = value;
	chip->latched |= BIT(n);
	raw_spin_unlock(&chip->lock);
}

static void sim_write_control(u32 cpu, u32 n, u32 value)
{
	struct chip *chip = begin_access(cpu);

	WARN_ONCE(is_enabled(chip) || value & GENMASK(21, 0), "cell: bad write to a counter's control\n");
	chip->controls[n] = value;
	raw_spin_unlock(&chip->lock);
}

static void sim_write_register(u32 cpu, enum pm_reg_name name, u32 value)
{
	struct chip *chip = begin_access(cpu);

	WARN_ONCE(is_enabled(chip), "cell: write to register %d of a running PMU\n", name);
	if (name == pm_control) {
		chip->pm_control = value;
		WARN_ONCE(value & (~PM_SIMULATED | PM_ENABLE), "cell: pm_control %#x\n", value);
		WARN_ONCE(sim_ps3 && level_of(chip) % 2, "cell: the hypervisor's level is not a guest's\n");
	} else if (name == group_control) {
		chip->group_control = value;
	} else if (name != debug_bus_control) {
		WARN_ONCE(value, "cell: register %d is for tracing\n", name);
	}
	raw_spin_unlock(&chip->lock);
}

static void sim_enable(u32 cpu)
{
	struct chip *chip = begin_access(cpu);
	unsigned int n;

	for (n = 0; n < 4; n++)
		if (chip->latched & BIT(n))
			chip->counters[n] = chip->latches[n];
	chip->latched = 0;
	chip->pm_control |= PM_ENABLE;
	chip->frozen = false;
	chip->cpu = smp_processor_id();
	chip->counted = (struct sim_progress) {};
	chip->slack_ns = LEAST_SLACK_NS;
	set_timer(chip);
	sim_clocks_start(level_of(chip));
	raw_spin_unlock(&chip->lock);
}

static void sim_disable(u32 cpu)
{
	struct chip *chip = begin_access(cpu);

	sim_clocks_stop();
	chip->pm_control &= ~PM_ENABLE;
	raw_spin_unlock(&chip->lock);
}

/* A status that was not read would interrupt at once, and again and again. */
static void sim_enable_interrupts(u32 cpu, u32 thread, u32 mask)
{
	struct chip *chip = begin_access(cpu);

	WARN_ONCE(sim_ps3, "cell: this machine has no interrupt\n");
	WARN_ONCE(chip->status & mask, "cell: the status %#x was not cleared\n", chip->status);
	chip->interrupted_cpu = sim_two_chips ? cpu : (cpu & ~1) + thread;
	chip->mask = mask ?: chip->mask;
	raw_spin_unlock(&chip->lock);
}

static void sim_disable_interrupts(u32 cpu)
{
	struct chip *chip = begin_access(cpu);

	chip->status = 0;
	chip->mask = 0;
	raw_spin_unlock(&chip->lock);
}

static int sim_open(perf_irq_t interrupt)
{
	int ret = perfmon_pmu_get(interrupt);

	if (ret)
		return ret;
	interrupt_handler = interrupt;
	ret = sim_events_open();
	if (ret)
		perfmon_pmu_put();
	return ret;
}

static void sim_close(void)
{
	int cpu;

	sim_events_close();
	for_each_possible_cpu(cpu) {
		const struct chip *chip = &chips[sim_chip_of(cpu)];

		WARN(is_enabled(chip) || chip->mask || memchr_inv(chip->bus, 0, sizeof(chip->bus)),
		     "cell: the PMU of CPU %d is left live\n", cpu);
		hrtimer_cancel(per_cpu_ptr(&timers, cpu));
		irq_work_sync(per_cpu_ptr(&interrupts, cpu));
	}
	perfmon_pmu_put();
}

static struct cell_hw hw = {
	.open = sim_open,
	.close = sim_close,
	.chip_of = sim_chip_of,
	.thread_of = sim_thread_of,
	.route = sim_route,
	.read_counter = sim_read_counter,
	.write_counter = sim_write_counter,
	.write_control = sim_write_control,
	.write_register = sim_write_register,
	.enable = sim_enable,
	.disable = sim_disable,
	.enable_interrupts = sim_enable_interrupts,
	.disable_interrupts = sim_disable_interrupts,
};

const struct cell_hw *perfmon_cell_find_hw(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		raw_spin_lock_init(&chips[cpu].lock);
		hrtimer_setup(per_cpu_ptr(&timers, cpu), on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		per_cpu(interrupts, cpu) = IRQ_WORK_INIT_HARD(take_interrupt);
	}
	hw.has_interrupt = !sim_ps3;
	hw.is_guest = sim_ps3;
	pr_info("cell: this PMU is simulated\n");
	return &hw;
}

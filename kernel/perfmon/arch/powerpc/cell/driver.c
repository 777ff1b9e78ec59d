// SPDX-License-Identifier: GPL-2.0
/*
 * Counting on Cell. If both CPUs of a chip have an instance, they take turns at its PMU, and
 * each books the rest of the time as a stall. Neither interrupts the other: both look at the
 * chip when their timer fires.
 *
 * All counters freeze at an overflow, so none can wrap twice unseen, and a count is the
 * difference of two readings. The status register only has to be cleared.
 */
#include <linux/slab.h>

#include "cell.h"
#include "instance/hold.h"

#define TURN_NS		(4 * NSEC_PER_MSEC)
#define RETRY_NS	(500 * NSEC_PER_USEC)
/* With no interrupt, we look before an overflow can be due, but not more often than this. */
#define SHORTEST_POLL_NS	(100 * NSEC_PER_USEC)
#define MOST_EVENTS_PER_NS	4
/* A counter runs on for a moment after its wrap. It must not reach the value that it began with. */
#define LOWEST_START	256

/**
 * struct cell_chip - one PMU
 * @lock: for the next three, and innermost
 * @owner: the hardware thread that has it, as a bit, or 0
 * @waiting: those that want it
 * @last: the one that had it last
 * @nr_routed: of @routed. This and the next are the owner's.
 * @routed: what is on the debug bus
 */
struct cell_chip {
	raw_spinlock_t lock;
	u8 owner, waiting, last;
	unsigned int nr_routed;
	struct cell_signal routed[NR_CTRS];
};

/**
 * struct cell_state - the driver's state in an instance
 * @direct: the direct engine's share
 * @owns: it has its chip's PMU
 * @counting: the counters that are in the PMU
 * @booked_ns: its active time, when its stalls were last booked
 * @turn_ends: in perfmon_now() time
 */
struct cell_state {
	struct perfmon_direct_state direct;
	bool owns;
	u64 counting;
	u64 booked_ns;
	u64 turn_ends;
};

#define cell_state(inst)	perfmon_engine_state(inst, struct cell_state)

static DEFINE_MUTEX(reserve_lock);
static unsigned int users;
static struct cell_chip *chips;

static struct cell_chip *chip_of(int cpu)
{
	return &chips[perfmon_cell_hw->chip_of(cpu)];
}

/* If both threads want it, they get it alternately. */
static bool claim(int cpu)
{
	u8 self = BIT(perfmon_cell_hw->thread_of(cpu));
	struct cell_chip *chip = chip_of(cpu);
	bool granted;

	raw_spin_lock(&chip->lock);
	granted = !chip->owner && !(chip->waiting & ~self && chip->last == self);
	chip->waiting = granted ? chip->waiting & ~self : chip->waiting | self;
	if (granted) {
		chip->owner = self;
		chip->last = self;
	}
	raw_spin_unlock(&chip->lock);
	return granted;
}

static void renounce(int cpu)
{
	u8 self = BIT(perfmon_cell_hw->thread_of(cpu));
	struct cell_chip *chip = chip_of(cpu);

	raw_spin_lock(&chip->lock);
	chip->owner &= ~self;
	chip->waiting &= ~self;
	raw_spin_unlock(&chip->lock);
}

static const struct cell_load *load_of(const struct perfmon_instance *inst, int cpu)
{
	const struct cell_program *program = inst->live->binding.private;

	return &program->on_thread[perfmon_cell_hw->thread_of(cpu)];
}

static u64 halves_of(const struct perfmon_instance *inst)
{
	return inst->live->set->config->pmcs[CELL_PM_CONTROL] & CELL_HALVES;
}

static u32 mask_of(u64 halves, unsigned int n)
{
	return halves & CBE_PM_16BIT_CTR(n) ? U16_MAX : U32_MAX;
}

/* Of a register that is split, counter n is the upper half and counter n + 4 the lower. */
static unsigned int shift_of(u64 halves, unsigned int n)
{
	return halves & CBE_PM_16BIT_CTR(n) && n < NR_PHYS_CTRS ? 16 : 0;
}

/* A call to the firmware is slow, so the signals stay on the bus until others are wanted. */
static bool route(int cpu, const struct cell_load *load)
{
	size_t size = load->nr_signals * sizeof(*load->signals);
	struct cell_chip *chip = chip_of(cpu);

	if (!size || (load->nr_signals == chip->nr_routed && !memcmp(load->signals, chip->routed, size)))
		return true;
	chip->nr_routed = 0;
	if (perfmon_cell_hw->route(cpu, load->signals, load->nr_signals))
		return false;
	memcpy(chip->routed, load->signals, size);
	chip->nr_routed = load->nr_signals;
	return true;
}

static void take_pmu(struct perfmon_instance *inst, int cpu)
{
	const u64 *pmcs = inst->live->set->config->pmcs;
	const struct cell_load *load = load_of(inst, cpu);
	const struct cell_hw *hw = perfmon_cell_hw;
	struct cell_state *state = cell_state(inst);
	u32 control = pmcs[CELL_PM_CONTROL] & ~CBE_PM_ENABLE_PERF_MON;
	unsigned int n;

	if (!load->counting || !claim(cpu))
		return;
	if (!route(cpu, load)) {
		renounce(cpu);
		return;
	}
	state->owns = true;
	state->counting = load->counting;
	state->turn_ends = perfmon_now() + TURN_NS;

	hw->disable(cpu);
	hw->write_register(cpu, pm_control, hw->has_interrupt ? control : control & ~CBE_PM_FREEZE_ALL_CTRS);
	hw->write_register(cpu, group_control, pmcs[CELL_GROUP_CONTROL]);
	hw->write_register(cpu, debug_bus_control, pmcs[CELL_DEBUG_BUS_CONTROL]);
	hw->write_register(cpu, pm_interval, 0);
	hw->write_register(cpu, pm_start_stop, 0);
	for (n = 0; n < NR_CTRS; n++)
		hw->write_control(cpu, n, load->controls[n]);
}

static void give_up_pmu(struct cell_state *state, int cpu)
{
	state->owns = false;
	state->counting = 0;
	renounce(cpu);
}

static void load_and_enable(struct perfmon_instance *inst, int cpu)
{
	const struct cell_hw *hw = perfmon_cell_hw;
	u32 registers[NR_PHYS_CTRS] = {}, interrupts = 0;
	u64 halves = halves_of(inst);
	unsigned int n;

	perfmon_for_each_reg(n, cell_state(inst)->counting) {
		u64 value = inst->live->pmds[n].value;
		u32 mask = mask_of(halves, n), start = LOWEST_START;

		if (!inst->throttled_until && value >= -(u64)(mask - LOWEST_START))
			start = value & mask;
		perfmon_direct_seen(inst)[n] = start;
		registers[n % NR_PHYS_CTRS] |= start << shift_of(halves, n);
		interrupts |= CBE_PM_CTR_OVERFLOW_INTR(n);
	}
	for (n = 0; n < NR_PHYS_CTRS; n++)
		hw->write_counter(cpu, n, registers[n]);
	/* Throttled, 16 bits would still interrupt every few microseconds. They freeze instead. */
	if (hw->has_interrupt && !inst->throttled_until)
		hw->enable_interrupts(cpu, hw->thread_of(cpu), interrupts);
	hw->enable(cpu);
}

static void disable(int cpu)
{
	perfmon_cell_hw->disable(cpu);
	perfmon_cell_hw->disable_interrupts(cpu);
}

static void cell_resume(struct perfmon_instance *inst)
{
	struct cell_state *state = cell_state(inst);
	int cpu = smp_processor_id();

	if (state->owns) {
		/* This is for a resume that comes straight after a start. */
		disable(cpu);
		if (READ_ONCE(chip_of(cpu)->waiting) && perfmon_now() >= state->turn_ends)
			give_up_pmu(state, cpu);
	}
	if (!state->owns)
		take_pmu(inst, cpu);
	if (state->owns)
		load_and_enable(inst, cpu);
}

static void cell_start(struct perfmon_instance *inst)
{
	perfmon_direct_enter(inst);
	cell_state(inst)->booked_ns = inst->stats.active_ns;
	cell_resume(inst);
}

static void book_stalls(struct perfmon_instance *inst)
{
	struct cell_state *state = cell_state(inst);
	u64 stalled = inst->live->set->config->counters & ~(PERFMON_TASK_PMDS | state->counting);

	perfmon_account(inst);
	if (stalled && inst->stats.active_ns != state->booked_ns)
		perfmon_account_stall(inst, stalled, inst->stats.active_ns - state->booked_ns);
	state->booked_ns = inst->stats.active_ns;
}

static void cell_sync(struct perfmon_instance *inst)
{
	u64 counting = cell_state(inst)->counting, halves = halves_of(inst);
	u64 *seen = perfmon_direct_seen(inst);
	struct perfmon_live_set *live = inst->live;
	unsigned int n;

	book_stalls(inst);
	perfmon_for_each_reg(n, counting) {
		u32 mask = mask_of(halves, n);
		u32 now = perfmon_cell_hw->read_counter(smp_processor_id(), n % NR_PHYS_CTRS) >>
			  shift_of(halves, n) & mask;

		if (now < seen[n] && inst->throttled_until)
			live->stalled |= counting;
		perfmon_pmd_add(inst, &live->pmds[n], n, (now - seen[n]) & mask);
		seen[n] = now;
	}
}

static void cell_pause(struct perfmon_instance *inst)
{
	if (cell_state(inst)->owns)
		disable(smp_processor_id());
	cell_sync(inst);
}

static void cell_stop(struct perfmon_instance *inst)
{
	perfmon_direct_leave(inst);
	cell_pause(inst);
	give_up_pmu(cell_state(inst), smp_processor_id());
}

static u64 cell_patience(const struct perfmon_instance *inst)
{
	const struct cell_state *state = cell_state(inst);
	u64 patience = state->owns ? TURN_NS : RETRY_NS;
	unsigned int n;

	if (perfmon_cell_hw->has_interrupt)
		return patience;
	perfmon_for_each_reg(n, state->counting)
		patience = min(patience, (-inst->live->pmds[n].value ?: U64_MAX) / MOST_EVENTS_PER_NS);
	return max_t(u64, patience, SHORTEST_POLL_NS);
}

/* It is an ordinary interrupt, so the gate is free and pause() follows at once. */
static void cell_interrupt(struct pt_regs *regs)
{
	perfmon_direct_interrupt(regs, regs->nip);
}

static int open_pmus(void)
{
	int chip, ret;

	chips = kcalloc(nr_cpu_ids, sizeof(*chips), GFP_KERNEL);
	if (!chips)
		return -ENOMEM;
	for (chip = 0; chip < nr_cpu_ids; chip++)
		raw_spin_lock_init(&chips[chip].lock);
	ret = perfmon_cell_hw->open(cell_interrupt);
	if (ret)
		kfree(chips);
	return ret;
}

static void close_pmus(void)
{
	int cpu;

	for_each_present_cpu(cpu) {
		if (chip_of(cpu)->nr_routed)
			perfmon_cell_hw->route(cpu, NULL, 0);
		chip_of(cpu)->nr_routed = 0;
	}
	perfmon_cell_hw->close();
	kfree(chips);
}

static int cell_reserve(struct perfmon_instance *inst, struct perfmon_error *err)
{
	int ret;

	mutex_lock(&reserve_lock);
	ret = users ? 0 : open_pmus();
	if (!ret)
		users++;
	mutex_unlock(&reserve_lock);
	if (!ret)
		return 0;
	return perfmon_fail(err, ret == -ENOMEM ? PERFMON_E_NO_MEMORY :
				 ret == -EBUSY ? PERFMON_E_PMU_BUSY : PERFMON_E_KERNEL_SUPPORT);
}

static void cell_release(struct perfmon_instance *inst)
{
	mutex_lock(&reserve_lock);
	if (!--users)
		close_pmus();
	mutex_unlock(&reserve_lock);
}

const struct perfmon_engine perfmon_cell_engine = {
	PERFMON_DIRECT_ENGINE,
	.reserve = cell_reserve,
	.release = cell_release,
	.bind = perfmon_cell_bind,
	.unbind = perfmon_cell_unbind,
	.start = cell_start,
	.stop = cell_stop,
	.sync = cell_sync,
	.pause = cell_pause,
	.resume = cell_resume,
	.patience = cell_patience,
};

// SPDX-License-Identifier: GPL-2.0
/*
 * A stand-in for the x86 core PMU, which QEMU does not emulate. For tests only.
 *
 * A counter advances with time, at a fixed fraction of the cycle rate and at
 * every privilege level. A timer plays the overflow interrupt, so that is not an
 * NMI. Towards perf it behaves as arch/x86/events/core.c does: it keeps
 * hw.state, hw.period_left and hw.last_period in the same way, warns of the same
 * misuse, and has reloaded the period by the time of the overflow callback.
 */
#include <linux/hrtimer.h>
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <asm/irq_regs.h>

#include "log.h"

#define MAX_COUNTERS	8
#define MAX_PERIOD	((s64)GENMASK_ULL(46, 0))
/* Leaves the interrupted code some time to run, whatever the period */
#define MIN_DELAY_NS	20000
#define OTHER_DIVISOR	16

static unsigned int counters = 6;
module_param(counters, uint, 0644);
MODULE_PARM_DESC(counters, "counters on each CPU, at most 8");

static unsigned int mhz = 1000;
module_param(mhz, uint, 0644);
MODULE_PARM_DESC(mhz, "cycles in a microsecond, for events created from now on");

static unsigned long efficiency_cpus;
module_param(efficiency_cpus, ulong, 0644);
MODULE_PARM_DESC(efficiency_cpus, "mask of CPUs of another core type, where no event runs");

/* How many cycles pass for each event, so that a count shows what was counted */
static const struct {
	u8 id;
	u16 intel, amd;
	u16 divisor;
} known_events[] = {
	{ PERF_COUNT_HW_CPU_CYCLES, 0x3c, 0x76, 1 },
	{ PERF_COUNT_HW_INSTRUCTIONS, 0xc0, 0xc0, 2 },
	{ PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0xc4, 0xc2, 8 },
	{ PERF_COUNT_HW_BRANCH_MISSES, 0xc5, 0xc3, 128 },
};

/**
 * struct counter - a hardware counter
 * @event: its user, or NULL
 * @value: negative until it wraps
 * @ticks: what ticks() said when @value was last right
 * @running: it is enabled
 * @wrapped: it is asking for an interrupt
 */
struct counter {
	struct perf_event *event;
	s64 value;
	u64 ticks;
	bool running;
	bool wrapped;
};

/* Used on its own CPU, with interrupts off */
struct core {
	struct counter counters[MAX_COUNTERS];
	struct hrtimer timer;
};

static DEFINE_PER_CPU(struct core, cores);

static unsigned int divisor_of(const struct perf_event_attr *attr)
{
	bool amd = boot_cpu_data.x86_vendor != X86_VENDOR_INTEL;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(known_events); i++) {
		if (attr->type == PERF_TYPE_HARDWARE && attr->config == known_events[i].id)
			return known_events[i].divisor;
		if (attr->type == PERF_TYPE_RAW &&
		    attr->config == (amd ? known_events[i].amd : known_events[i].intel))
			return known_events[i].divisor;
	}
	return OTHER_DIVISOR;
}

/* An event has hw.config_base ticks in hw.event_base nanoseconds. */
static u64 ticks(const struct hw_perf_event *hw)
{
	return mul_u64_u32_div(ktime_get_mono_fast_ns(), hw->config_base, hw->event_base);
}

static struct counter *counter_of(const struct perf_event *event)
{
	return &this_cpu_ptr(&cores)->counters[event->hw.idx];
}

static void advance(struct counter *counter)
{
	s64 before = counter->value;
	u64 now;

	if (!counter->running)
		return;
	now = max(ticks(&counter->event->hw), counter->ticks);
	counter->value += now - counter->ticks;
	counter->ticks = now;
	counter->wrapped |= before < 0 && counter->value >= 0;
}

static void arm_timer(struct core *core)
{
	u64 delay = U64_MAX;
	unsigned int i;

	for (i = 0; i < MAX_COUNTERS; i++) {
		struct counter *counter = &core->counters[i];
		u64 left;

		if (!counter->running)
			continue;
		advance(counter);
		left = counter->wrapped ? 0 : clamp_t(s64, -counter->value, 0, MAX_PERIOD);
		delay = min(delay, mul_u64_u32_div(left, counter->event->hw.event_base,
						   counter->event->hw.config_base));
	}
	/* This may be the timer's own callback, so never wait for it. */
	if (delay == U64_MAX)
		hrtimer_try_to_cancel(&core->timer);
	else
		hrtimer_start(&core->timer, clamp_t(u64, delay + 1, MIN_DELAY_NS, NSEC_PER_SEC),
			      HRTIMER_MODE_REL_PINNED_HARD);
}

static void sim_read(struct perf_event *event)
{
	struct counter *counter;
	s64 delta;

	lockdep_assert_irqs_disabled();
	/* On hardware this would read some other event's counter. */
	if (WARN_ON_ONCE(event->hw.idx < 0 || counter_of(event)->event != event))
		return;
	counter = counter_of(event);
	advance(counter);
	delta = counter->value - local64_xchg(&event->hw.prev_count, counter->value);
	local64_add(delta, &event->count);
	local64_sub(delta, &event->hw.period_left);
}

/* Returns whether a period had ended. */
static bool reload(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	s64 left = local64_read(&hw->period_left), period = hw->sample_period;
	struct counter *counter = counter_of(event);
	bool ended = left <= 0;

	if (ended) {
		left = left <= -period ? period : left + period;
		local64_set(&hw->period_left, left);
		hw->last_period = period;
	}
	counter->value = -clamp_t(s64, left, 2, MAX_PERIOD);
	counter->wrapped = false;
	local64_set(&hw->prev_count, counter->value);
	return ended;
}

static void sim_start(struct perf_event *event, int flags)
{
	struct counter *counter;

	if (WARN_ON_ONCE(!(event->hw.state & PERF_HES_STOPPED)) || WARN_ON_ONCE(event->hw.idx < 0))
		return;
	if (flags & PERF_EF_RELOAD) {
		WARN_ON_ONCE(!(event->hw.state & PERF_HES_UPTODATE));
		reload(event);
	}
	event->hw.state = 0;
	counter = counter_of(event);
	counter->ticks = ticks(&event->hw);
	counter->running = true;
	arm_timer(this_cpu_ptr(&cores));
}

static void sim_stop(struct perf_event *event, int flags)
{
	struct counter *counter;

	if (WARN_ON_ONCE(event->hw.idx < 0))
		return;
	counter = counter_of(event);
	if (counter->running) {
		advance(counter);
		counter->running = false;
		WARN_ON_ONCE(event->hw.state & PERF_HES_STOPPED);
		event->hw.state |= PERF_HES_STOPPED;
		arm_timer(this_cpu_ptr(&cores));
	}
	if ((flags & PERF_EF_UPDATE) && !(event->hw.state & PERF_HES_UPTODATE)) {
		sim_read(event);
		event->hw.state |= PERF_HES_UPTODATE;
	}
}

static int sim_add(struct perf_event *event, int flags)
{
	unsigned int i, available = min_t(unsigned int, READ_ONCE(counters), MAX_COUNTERS);
	struct core *core = this_cpu_ptr(&cores);

	for (i = 0; i < available && core->counters[i].event; i++)
		;
	if (i == available)
		return -EINVAL;

	core->counters[i] = (struct counter){ .event = event };
	event->hw.idx = i;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	local64_set(&event->hw.prev_count, 0);
	if (flags & PERF_EF_START)
		sim_start(event, PERF_EF_RELOAD);
	return 0;
}

static void sim_del(struct perf_event *event, int flags)
{
	sim_stop(event, PERF_EF_UPDATE);
	counter_of(event)->event = NULL;
	event->hw.idx = -1;
}

static enum hrtimer_restart interrupt(struct hrtimer *timer)
{
	struct core *core = container_of(timer, struct core, timer);
	struct pt_regs *regs = get_irq_regs();
	struct perf_sample_data data;
	unsigned int i;

	/* Without registers the timer was run on behalf of a CPU that has gone. */
	if (!regs || core != this_cpu_ptr(&cores))
		return HRTIMER_NORESTART;

	for (i = 0; i < MAX_COUNTERS; i++) {
		struct counter *counter = &core->counters[i];
		struct perf_event *event = counter->event;

		advance(counter);
		if (!counter->running || !counter->wrapped)
			continue;
		sim_read(event);
		if (!reload(event) || !is_sampling_event(event))
			continue;
		/* perf_event_overflow() is not exported, so perf never throttles these. */
		perf_sample_data_init(&data, 0, event->hw.last_period);
		READ_ONCE(event->overflow_handler)(event, &data, regs);
	}
	arm_timer(core);
	return HRTIMER_NORESTART;
}

static bool is_efficiency_cpu(int cpu)
{
	return cpu >= 0 && cpu < BITS_PER_LONG && (READ_ONCE(efficiency_cpus) & BIT(cpu));
}

#ifdef HAVE_FILTER_MATCH
static int sim_filter_match(struct perf_event *event)
{
	return !is_efficiency_cpu(smp_processor_id());
}
#define SIM_FILTER	.filter_match = sim_filter_match
#else
static bool sim_filter(struct pmu *pmu, int cpu)
{
	return is_efficiency_cpu(cpu);
}
#define SIM_FILTER	.filter = sim_filter
#endif

static int sim_event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct hw_perf_event *hw = &event->hw;

	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE &&
	    attr->type != PERF_TYPE_RAW)
		return -ENOENT;
	if (is_efficiency_cpu(event->cpu))
		return -ENOENT;
	if (attr->type == PERF_TYPE_HARDWARE && attr->config >= PERF_COUNT_HW_MAX)
		return -EINVAL;
	if (attr->precise_ip || has_branch_stack(event))
		return -EOPNOTSUPP;

	sim_log_event(attr);
	hw->idx = -1;
	hw->config_base = max(READ_ONCE(mhz), 1U);
	hw->event_base = NSEC_PER_USEC * divisor_of(attr);
	if (!is_sampling_event(event)) {
		hw->sample_period = MAX_PERIOD;
		hw->last_period = MAX_PERIOD;
		local64_set(&hw->period_left, MAX_PERIOD);
	}
	return 0;
}

static struct pmu sim_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_hw_context,
	.event_init = sim_event_init,
	.add = sim_add,
	.del = sim_del,
	.start = sim_start,
	.stop = sim_stop,
	.read = sim_read,
	SIM_FILTER,
};

static int __init sim_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct hrtimer *timer = &per_cpu(cores, cpu).timer;

		hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		timer->function = interrupt;
	}
	return perf_pmu_register(&sim_pmu, "cpu", PERF_TYPE_RAW);
}

static void __exit sim_exit(void)
{
	int cpu;

	perf_pmu_unregister(&sim_pmu);
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu(cores, cpu).timer);
}

module_init(sim_init);
module_exit(sim_exit);
MODULE_DESCRIPTION("A stand-in for the x86 core PMU, for perfmon's tests");
MODULE_LICENSE("GPL");

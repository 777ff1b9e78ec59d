// SPDX-License-Identifier: GPL-2.0
/*
 * A counter counts one bit of the debug bus, and the firmware decides what is on that bus.
 * The access rules go by the event's number, so a counter's control must pick that very signal.
 */
#include <linux/slab.h>

#include "cell.h"

/* A control that counts cycles, whatever is on the bus */
#define CONTROL_CYCLES	0x42c00000

/* The PlayStation's kernel crashes on a group that it does not know, so only these reach it. */
static bool is_known_signal(struct cell_signal signal)
{
	switch (signal.group) {
	case 42 ... 43:		/* the SPU's triggers and events, which it takes as bits of a word */
		return signal.bit < 64;
	case 21 ... 22:		/* PPU */
	case 31 ... 35:		/* its storage subsystem */
	case 41:		/* SPU */
	case 51 ... 54:		/* MFC */
	case 61 ... 64:		/* EIB */
	case 651 ... 659:
	case 6510 ... 6513:
	case 71 ... 73:		/* MIC */
	case 81 ... 88:		/* bus interface */
		return true;
	}
	return false;
}

static unsigned int word_of_counter(const u64 *pmcs, unsigned int n)
{
	return pmcs[CELL_GROUP_CONTROL] >> (pmcs[CELL_CONTROL + n] & CELL_CONTROL_GROUP ? 28 : 30) & 3;
}

static int conflict(struct perfmon_error *err, unsigned int pmc)
{
	return perfmon_refuse(err, PERFMON_E_PMC_CONFLICT, PERFMON_F_VALUE, pmc);
}

static int check_ppu_signal(const struct perfmon_config *config, unsigned int n,
			    struct perfmon_error *err)
{
	u64 control = config->pmcs[CELL_CONTROL + n], event = config->pmcs[CELL_EVENT + n];
	struct cell_signal signal = cell_signal_of(event);
	unsigned int second = cell_second_thread_bit(signal.group), other;

	if (signal.bit + (event & PERFMON_CELL_OWN_THREAD ? second : 0) > FIELD_MAX(CELL_CONTROL_BIT))
		return perfmon_refuse(err, PERFMON_E_NO_EVENT, PERFMON_F_VALUE, event);
	if (FIELD_GET(CELL_CONTROL_BIT, control) != signal.bit || control & CBE_PM_CTR_INPUT_CONTROL)
		return conflict(err, CELL_CONTROL + n);
	if (word_of_counter(config->pmcs, n) != signal.word)
		return conflict(err, CELL_GROUP_CONTROL);

	perfmon_for_each_reg(other, config->counters & GENMASK_ULL(NR_CTRS - 1, 0)) {
		struct cell_signal rival = cell_signal_of(config->pmcs[CELL_EVENT + other]);

		if (cell_second_thread_bit(rival.group) && rival.word == signal.word &&
		    rival.group != signal.group)
			return conflict(err, CELL_EVENT + other);
	}
	return 0;
}

static int check_counter(const struct perfmon_config *config, unsigned int n, struct perfmon_error *err)
{
	bool is_half = config->pmcs[CELL_PM_CONTROL] & CBE_PM_16BIT_CTR(n);
	u64 event = config->pmcs[CELL_EVENT + n];
	struct cell_signal signal = cell_signal_of(event);

	if (n >= NR_PHYS_CTRS && !is_half)
		return conflict(err, CELL_PM_CONTROL);
	/* 16 bits wrap sooner than a timer could look. */
	if (is_half && !perfmon_cell_hw->has_interrupt)
		return perfmon_fail(err, PERFMON_E_NO_INTERRUPT);
	if (!(event & CELL_EVENT_NUMBER))
		return config->pmcs[CELL_CONTROL + n] == CONTROL_CYCLES ? 0 : conflict(err, CELL_CONTROL + n);
	if (cell_second_thread_bit(signal.group))
		return check_ppu_signal(config, n, err);
	if (!is_known_signal(signal) || event & PERFMON_CELL_OWN_THREAD)
		return perfmon_refuse(err, PERFMON_E_NO_EVENT, PERFMON_F_VALUE, event);
	return 0;
}

/* A thread's context must not count what the chip's other thread does. One on a CPU may. */
static void add_counter(struct cell_load *load, const u64 *pmcs, unsigned int n, unsigned int thread,
			bool system_wide)
{
	struct cell_signal signal = cell_signal_of(pmcs[CELL_EVENT + n]);
	unsigned int second = cell_second_thread_bit(signal.group);
	u32 control = pmcs[CELL_CONTROL + n];

	if (second && pmcs[CELL_EVENT + n] & PERFMON_CELL_OWN_THREAD) {
		signal.bit += thread * second;
		control += FIELD_PREP(CELL_CONTROL_BIT, thread * second);
	} else if (second && !system_wide && (signal.bit >= second) != thread) {
		return;
	}
	load->counting |= BIT_ULL(n);
	load->controls[n] = control;
	if (signal.group)
		load->signals[load->nr_signals++] = signal;
}

int perfmon_cell_bind(struct perfmon_instance *inst, const struct perfmon_config *config,
		      struct perfmon_binding *binding, bool active, struct perfmon_error *err)
{
	unsigned int level = FIELD_GET(CELL_LEVEL, config->pmcs[CELL_PM_CONTROL]), thread, num;
	u64 counters = config->counters & ~PERFMON_TASK_PMDS;
	struct cell_program *program;

	if (perfmon_cell_hw->is_guest &&
	    (level == CBE_COUNT_HYPERVISOR_MODE || level == CBE_COUNT_ALL_MODES))
		return perfmon_refuse(err, PERFMON_E_PMC_BITS, PERFMON_F_VALUE,
				      config->pmcs[CELL_PM_CONTROL] & CELL_LEVEL);
	perfmon_for_each_reg(num, counters) {
		int ret = check_counter(config, num, err);

		if (ret) {
			err->reg = num;
			return ret;
		}
	}

	program = kzalloc(sizeof(*program), GFP_KERNEL_ACCOUNT);
	if (!program)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	for (thread = 0; thread < CELL_NR_THREADS; thread++)
		perfmon_for_each_reg(num, counters)
			add_counter(&program->on_thread[thread], config->pmcs, num, thread,
				    perfmon_is_system_wide(inst));
	binding->private = program;
	return 0;
}

void perfmon_cell_unbind(struct perfmon_instance *inst, struct perfmon_binding *binding)
{
	kfree(binding->private);
	binding->private = NULL;
}

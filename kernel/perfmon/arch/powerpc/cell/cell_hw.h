/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the driver does to a Cell and its firmware. platforms.c fills this in for
 * IBM's blades and for the PlayStation 3; the simulator has a third.
 */
#ifndef PERFMON_CELL_HW_H
#define PERFMON_CELL_HW_H

#include <linux/types.h>
#include <asm/cell-pmu.h>
#include <asm/pmc.h>

/**
 * struct cell_signal - what the firmware is to put on the debug bus
 * @group: the event's number, divided by 100
 * @bit: the remainder
 * @word: of the bus, from 0 to 3
 * @sub_unit: which SPE, for the groups of one
 */
struct cell_signal {
	u16 group;
	u8 bit;
	u8 word;
	u16 sub_unit;
};

/**
 * struct cell_hw - one platform. Each call is for the chip of @cpu.
 * @has_interrupt: an overflow can interrupt
 * @is_guest: Linux runs under a hypervisor, whose level cannot be counted
 * @open: take every chip's PMU, and have its interrupt call @interrupt. May sleep.
 * @close: give them back. May sleep.
 * @chip_of: a number below nr_cpu_ids
 * @thread_of: the hardware thread, 0 or 1
 * @route: replace the signals on the debug bus
 * @read_counter: one of the four 32-bit registers
 * @write_counter: its latch, which takes effect at the next @enable
 * @write_control: one of the eight counters' controls
 * @write_register: any other
 * @enable: start counting
 * @disable: stop
 * @enable_interrupts: those in @mask go to @thread
 * @disable_interrupts: this also reads the status, which clears it
 */
struct cell_hw {
	bool has_interrupt;
	bool is_guest;
	int (*open)(perf_irq_t interrupt);
	void (*close)(void);
	u32 (*chip_of)(int cpu);
	u32 (*thread_of)(int cpu);
	int (*route)(u32 cpu, const struct cell_signal *signals, unsigned int count);
	u32 (*read_counter)(u32 cpu, u32 n);
	void (*write_counter)(u32 cpu, u32 n, u32 value);
	void (*write_control)(u32 cpu, u32 n, u32 value);
	void (*write_register)(u32 cpu, enum pm_reg_name name, u32 value);
	void (*enable)(u32 cpu);
	void (*disable)(u32 cpu);
	void (*enable_interrupts)(u32 cpu, u32 thread, u32 mask);
	void (*disable_interrupts)(u32 cpu);
};

/* NULL unless this is a Cell whose PMU can be reached */
const struct cell_hw *perfmon_cell_find_hw(void);

#endif

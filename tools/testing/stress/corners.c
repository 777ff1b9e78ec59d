// SPDX-License-Identifier: GPL-2.0
/* Rare inputs that the module once got wrong */
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/personality.h>

#include "test.h"

PMU_FIXTURE(corner, is_exact());

/* That is the personality of a 32-bit program with no PT_GNU_STACK. */
TEST_F(corner, buffer_maps_where_read_implies_exec)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 4096);
	const struct perfmon_ring_header *ring;

	must(personality(READ_IMPLIES_EXEC));
	ring = pm_map(fd);
	EXPECT_IS(ring->version, 1);
	EXPECT_NE(strstr(read_file("/proc/self/maps"), PERFMON_DEVICE), NULL);
	EXPECT_EQ(strstr(read_file("/proc/self/maps"), " r-xs "), NULL);
}

TEST_F(corner, every_seed_keeps_periods_varying)
{
	static const __u32 seeds[] = { 1, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff };
	int fd = counting();

	must(pm_load(fd, SELF, 0));
	for (size_t i = 0; i < ARRAY_SIZE(seeds); i++) {
		__u64 periods = 0;

		sample_every(fd, 1, .flags = PERFMON_PMD_RANDOM, .random_mask = 3,
			     .random_seed = seeds[i]);
		measure(fd, 10);
		for (int round = 0; round < 40; round++) {
			measure(fd, 2);
			periods |= REG(-pm_reading(fd, 0, FIRST).last_reset);
		}
		EXPECT_IS(periods, REG(1) | REG(2) | REG(3) | REG(4));
	}
}

PMU_FIXTURE(switching, is_x86_hardware() && x86_skid());

static long yield_for_ever(long unused)
{
	while (!sched_yield())
		;
	return -1;
}

/* x86's driver forgets an overflow whose interrupt has not come when the thread leaves. */
TEST_F(switching, overflow_during_a_switch_is_sampled)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 1 << 16);
	const struct perfmon_ring_header *ring = pm_map(fd);
	struct worker rival = worker_spawn();
	const __u64 cycles = 50021;

	must(pm_write_pmc(fd, 0, PERFMON_GENERIC_CONFIG(0), PERF_COUNT_HW_CPU_CYCLES));
	must(pm_write_pmc(fd, 0, PERFMON_GENERIC_CONTROL(0),
			  PERFMON_GENERIC_HARDWARE | PERFMON_GENERIC_USER | PERFMON_GENERIC_KERNEL));
	must(write_pmd(fd, .num = FIRST, .value = -cycles, .short_reset = -cycles));
	worker_begin(rival, yield_for_ever, 0);
	load_and_start(fd, SELF);
	for (int turn = 0; turn < 5000; turn++)
		sched_yield();
	must(pm_stop(fd));
	worker_kill(rival);

	EXPECT_GT(ring->samples, 10);
	EXPECT_IS(ring->lost, 0);
}

TEST_HARNESS_MAIN

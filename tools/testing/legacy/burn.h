/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LEGACY_BURN_H
#define LEGACY_BURN_H

#include <time.h>

#define MSEC		1000000LL
#define NOPS_IN_A_RUN	100000

static inline long long thread_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 * MSEC + now.tv_nsec;
}

/*
 * An emulator runs through no-ops far faster than through branches. QEMU's POWER
 * instruction counter misses a loop that crosses a page, so this one is aligned, and
 * kept from being unrolled beyond its alignment.
 */
static __attribute__((noinline, aligned(1024))) void run_nops(void)
{
#pragma GCC unroll 1
	for (int i = 0; i < NOPS_IN_A_RUN / 200; i++)
		asm volatile(".rept 200; nop; .endr");
}

/* Use up this much of the thread's time, nearly all of it at user level. */
static inline void burn(long ms)
{
	long long end = thread_time() + ms * MSEC;

	while (thread_time() < end)
		run_nops();
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of x86's direct engine see of the emulated PMU */
#ifndef SELFTEST_X86_H
#define SELFTEST_X86_H

#include "lib/perf.h"
#include "test.h"

#define CPUID_PEEK	0x40000f00
#define RDPMC_FIXED	(1U << 30)
#define FAULTED		0x5a5a5a5a5a5a5a5aLL	/* wider than any counter */

struct peeked {
	__u32 eax, ebx, ecx, edx;
};

static inline struct peeked peek(__u32 msr)
{
	struct peeked r = { .eax = CPUID_PEEK, .ecx = msr };

#ifdef __x86_64__
	asm volatile("cpuid" : "+a" (r.eax), "=b" (r.ebx), "+c" (r.ecx), "=d" (r.edx) : : "memory");
#endif
	return r;
}

static sigjmp_buf rdpmc_fault;

static inline void escape(int signal, siginfo_t *info, void *context)
{
	siglongjmp(rdpmc_fault, 1);
}

/* The whole counter, or FAULTED. It suits worker_call() too. */
static inline long try_rdpmc(long counter)
{
	__u32 low = 0, high = 0;

	on_signal(SIGSEGV, escape);
	if (sigsetjmp(rdpmc_fault, 1))
		return FAULTED;
#ifdef __x86_64__
	asm volatile("rdpmc" : "=a" (low), "=d" (high) : "c" (counter) : "memory");
#endif
	return (__u64)high << 32 | low;
}

static inline int perf_instructions(int cpu)
{
	return perf_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS | core_pmu_type(cpu < 0 ? 0 : cpu) << 32, cpu);
}

/* Leave perf_event's values in @cpu's first counters. */
static inline void let_perf_use(int cpu)
{
	int fds[4];

	for (int i = 0; i < 4; i++)
		fds[i] = perf_instructions(cpu);
	for (int i = 0; i < 4; i++)
		must(close(fds[i]));
}

#endif

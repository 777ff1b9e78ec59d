/* SPDX-License-Identifier: MIT */
/* Which x86 CPU this is. It is inline so that the shim can use it without the library. */
#ifndef PERFMON_X86_CPU_H
#define PERFMON_X86_CPU_H

#include <cpuid.h>

struct x86_cpu {
	enum { X86_OTHER, X86_INTEL, X86_AMD } vendor;
	unsigned int family, model;	/* with their extended fields */
	unsigned int arch_pmu_version;	/* of Intel's architectural PMU; 0 if there is none */
};

static inline struct x86_cpu x86_cpu_detect(void)
{
	unsigned int eax, ebx, ecx, edx;
	struct x86_cpu cpu = {};

	__cpuid(0, eax, ebx, ecx, edx);
	if (ebx == signature_INTEL_ebx)
		cpu.vendor = X86_INTEL;
	else if (ebx == signature_AMD_ebx)
		cpu.vendor = X86_AMD;

	__cpuid(1, eax, ebx, ecx, edx);
	cpu.family = eax >> 8 & 0xf;
	if (cpu.family == 0xf)
		cpu.family += eax >> 20 & 0xff;
	cpu.model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);

	if (cpu.vendor == X86_INTEL && __get_cpuid(0xa, &eax, &ebx, &ecx, &edx))
		cpu.arch_pmu_version = eax & 0xff;
	return cpu;
}

/* How many core counters an AMD CPU has; 0 on any other */
static inline unsigned int x86_cpu_amd_counters(void)
{
	const unsigned int core_counter_extensions = 1U << 23;
	unsigned int eax, ebx, ecx, edx;

	if (x86_cpu_detect().vendor != X86_AMD || !__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx))
		return 0;
	return ecx & core_counter_extensions ? 6 : 4;
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ia64 instructions with which a program reaches the PMU, for x86-64.
 * Each is a ud2 that the simulator completes: as on Itanium, there is no system
 * call and the driver is not told.
 */
#ifndef MONTECITO_USER_H
#define MONTECITO_USER_H

enum montecito_instruction {
	MONTECITO_SUM_PSR_UP = 0x1a640000,
	MONTECITO_RUM_PSR_UP,
	MONTECITO_MOV_FROM_PMD,
	MONTECITO_MOV_FROM_CPUID,
};

#ifndef __KERNEL__
static inline unsigned long montecito_execute(unsigned long instruction, unsigned long operand)
{
#ifdef __x86_64__
	__asm__ __volatile__("ud2" : "+a"(instruction) : "d"(operand) : "memory");
#else
	__builtin_trap();
#endif
	return instruction;
}
#endif

#endif

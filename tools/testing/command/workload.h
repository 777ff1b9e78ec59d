/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WORKLOAD_H
#define WORKLOAD_H

/* Instructions: 500 to a round, aligned since QEMU's count misses branches across pages */
static inline __attribute__((always_inline)) void spin_millions(unsigned long millions)
{
	unsigned long rounds = 2000 * millions;

#ifdef __powerpc__
	asm volatile("mtctr %0; b 1f; .balign 2048; 1: .rept 499; nop; .endr; bdnz 1b"
		     : : "r" (rounds) : "ctr");
#else
	asm volatile("jmp 1f; .balign 512; 1: .rept 498; nop; .endr; dec %0; jnz 1b"
		     : "+r" (rounds) : : "cc");
#endif
}

void spin_in_library(unsigned long millions);

#endif

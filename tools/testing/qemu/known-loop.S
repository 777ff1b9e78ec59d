/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A whole program of 20,000,004 instructions: 8,000,000 loads, 4,000,000 stores and
 * 4,000,000 branches. Each instruction of the loop has a symbol of its own.
 */
	.globl	_start
_start:		mov	$4000000, %ecx
first_load:	mov	source(%rip), %rax
second_load:	mov	source(%rip), %rdx
store:		mov	%rax, target(%rip)
decrement:	dec	%ecx
branch:		jnz	first_load
leave:		mov	$60, %eax		/* exit(0) */
		xor	%edi, %edi
		syscall

	.bss
	.balign	4096
source:	.skip	8				/* at an address that ends in 000 */
target:	.skip	8				/* in 008 */

	.section .note.GNU-stack, "", @progbits

/* SPDX-License-Identifier: GPL-2.0 */
/* A whole program of 6 instructions, one of which repeats across many fresh pages */
#define SIZE	200000

	.globl	_start
_start:	lea	buffer(%rip), %rdi
	mov	$SIZE, %ecx
	rep stosb
	mov	$60, %eax		/* exit(0) */
	xor	%edi, %edi
	syscall

	.lcomm	buffer, SIZE

	.section .note.GNU-stack, "", @progbits

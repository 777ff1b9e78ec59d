/* SPDX-License-Identifier: GPL-2.0 */
/* A whole program of 12 instructions: 8 branches, with each near kind, 2 loads and 2 stores */
	.globl	_start
_start:	call	leaf
	lea	leaf(%rip), %rax
	call	*%rax
	jmp	1f
1:	xor	%edi, %edi
	jnz	leaf			/* not taken */
	jrcxz	2f
2:	loop	3f
3:	mov	$60, %eax		/* exit(0) */
	syscall

leaf:	ret

	.section .note.GNU-stack, "", @progbits

/* SPDX-License-Identifier: GPL-2.0 */
/* Each reads the byte that its argument points to. None has a size. */

#if defined(__powerpc__)
#define TOUCH	lbz 3, 0(3); blr
#elif defined(__x86_64__)
#define TOUCH	movb (%rdi), %al; ret
#else
#define TOUCH	movl 4(%esp), %eax; movb (%eax), %al; ret
#endif

	.text
	.balign	16
	.globl	bare_label
	.hidden	bare_label
bare_label:
	TOUCH

/* Only the unwind table knows of this one. The label before it must not swallow it. */
.Lnameless:
	.cfi_startproc
	TOUCH
	.cfi_endproc

	.section .data.rel.ro, "aw"
	.balign	8
	.globl	nameless_function
	.hidden	nameless_function
nameless_function:
	.dc.a	.Lnameless

	.globl	code_to_copy
	.hidden	code_to_copy
	.balign	16
code_to_copy:
	TOUCH
	.balign	16

	.section .note.GNU-stack, "", %progbits

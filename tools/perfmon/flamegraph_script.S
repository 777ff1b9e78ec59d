/* SPDX-License-Identifier: GPL-2.0 */
	.section .rodata
	.globl	flamegraph_script
flamegraph_script:
	.incbin	"flamegraph.js"
	.byte	0

	.section .note.GNU-stack, "", %progbits

/* SPDX-License-Identifier: GPL-2.0 */
#include "loop_code.h"

#define LABEL(name)	.globl name; name:

/*
 * A template, which runs only as a copy. RCX counts down, and RDI points to a
 * page. With the call and the return, an iteration has two loads, two stores
 * and three branches. The fences keep them far enough apart for few to fall
 * between an overflow and its record, and let ticks pass with few events.
 */
	.section .rodata
LABEL(at_begin)
1:	lea	(,%rcx,8), %eax
	and	$DATA_MASK, %eax
LABEL(at_load)
	mov	(%rdi,%rax), %rdx
LABEL(at_store)
	mov	%rcx, (%rdi,%rax)
LABEL(at_call)
	call	2f
LABEL(at_back)
	dec	%rcx
LABEL(at_jnz)
	jnz	1b
LABEL(at_exit)
	ret
LABEL(at_callee)
2:	.rept	20
	lfence
	.endr
LABEL(at_ret)
	ret
LABEL(at_end)

	.section .note.GNU-stack, "", @progbits

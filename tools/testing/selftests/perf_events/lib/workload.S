/* SPDX-License-Identifier: GPL-2.0 */
#include "workload.h"

#define PAGE_SIZE	4096

/* Emit a struct workload. */
.macro describe start, end, load, store, branch, loop
	.pushsection .data.rel.ro, "aw"
	.quad	\start, \end, \load, \store, \branch, \loop
	.popsection
.endm

.macro description name
	.pushsection .data.rel.ro, "aw"
	.balign	8
	.globl	\name
\name:
	.popsection
.endm

/*
 * The LFENCE keeps DEC and JNZ from fusing, which would blur the sampled
 * address. It also slows the loop enough that short periods are not throttled.
 */
.macro close_loop loop, branch
	dec	%rdi
	lfence
\branch:
	jnz	\loop
.endm

	.text

	description workload_spin
.rept NR_SPINS
	.balign	LINE_SIZE
1:	mov	(%rsi), %rax
2:	mov	%rdi, STORE_OFFSET(%rsi)
	close_loop 1b, 3
	ret
4:	describe 1b, 4b, 1b, 2b, 3b, 1b
.endr

	description workload_misses
	.globl	workload_hit_load, workload_flush
	.balign	LINE_SIZE
1:	dec	%rdx
	xor	%ecx, %ecx
workload_hit_load:
2:	mov	(%rsp), %r8
	add	$PAGE_SIZE + LINE_SIZE, %rcx
	and	%rdx, %rcx
3:	mov	(%rsi, %rcx), %rax
4:	mov	%rdi, STORE_OFFSET(%rsi, %rcx)
workload_flush:
	clflush	STORE_OFFSET(%rsi, %rcx)
	close_loop 2b, 5
	ret
6:	describe 1b, 6b, 3b, 4b, 5b, 2b

	description workload_calls
	.globl	workload_leaf, workload_leaf_body, workload_return
	.balign	LINE_SIZE
1:	push	%rbp
	mov	%rsp, %rbp
	mov	%rdi, %rax
	movabs	$6364136223846793005, %r8
2:	call	workload_leaf
workload_return:
	close_loop 2b, 3
	pop	%rbp
	ret
workload_leaf:
	push	%rbp
	mov	%rsp, %rbp
workload_leaf_body:
	/* Branch on the top bit of a linear congruential generator. */
	imul	%r8, %rax
	add	$1, %rax
	js	4f
	nop
4:	pop	%rbp
	ret
5:	describe 1b, 5b, 0, 0, 3b, 2b

	.section .note.GNU-stack, "", @progbits

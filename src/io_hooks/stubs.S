/* The ways from the program into the hooks, and from there into libc. call.hpp describes each. */
#include <sys/syscall.h>

#include "io_hooks/stub_layout.h"

.macro function name
    .balign TALLIS_IO_STUB_SIZE
    .globl \name
    .hidden \name
    .type \name, %function
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

    .section tallis_uncounted, "ax", %progbits

#if defined(__x86_64__)

.macro open_frame
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
.endm

.macro close_frame
    leave
    .cfi_def_cfa rsp, 8
    ret
.endm

function tallis_io_stubs
    .set index, 0
    .rept TALLIS_IO_STUBS
    .balign TALLIS_IO_STUB_SIZE
    endbr64
    cmpl $0, tallis_io_users(%rip)
    jne 1f
    jmp *tallis_io_originals + 8 * index(%rip)
1:  mov $index, %r11d
    jmp enter_hook
    .set index, index + 1
    .endr
end tallis_io_stubs

    .balign 16
enter_hook:
    .cfi_startproc
    open_frame
    sub $96, %rsp
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    mov %\register, offset(%rsp)
    .set offset, offset + 8
    .endr
    mov %rax, 64(%rsp)
    mov %r11, 72(%rsp)
    lea 16(%rbp), %rax
    mov %rax, 80(%rsp)
    mov %rsp, %rdi
    call tallis_io_on_call
    close_frame
    .cfi_endproc

/* From the Call at r10. Leaves the original's address in r11. */
.macro load_call
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    mov offset(%r10), %\register
    .set offset, offset + 8
    .endr
    mov 72(%r10), %r11
    lea tallis_io_originals(%rip), %rax
    mov (%rax, %r11, 8), %r11
    mov 64(%r10), %rax
.endm

/* The stack keeps its place in a cache line, on which the paths of the string functions depend. */
function tallis_io_forward
    open_frame
    mov %rdi, %r10
    mov 80(%r10), %rax
    lea (%rax, %rsi, 8), %rcx
    sub %rsp, %rcx
    neg %rcx
    and $-64, %rcx
    lea (%rax, %rcx), %rsp
    test %rsi, %rsi
    jz 2f
1:  mov -8(%rax, %rsi, 8), %rcx
    mov %rcx, -8(%rsp, %rsi, 8)
    dec %rsi
    jnz 1b
2:  load_call
    call *%r11
    close_frame
end tallis_io_forward

function tallis_io_hand_over
    mov %rdi, %r10
    load_call
    mov 80(%r10), %r10
    mov -16(%r10), %rbp
    lea -8(%r10), %rsp
    jmp *%r11
end tallis_io_hand_over

/* Counted, since it does the program's work, in as many instructions as libc takes. */
    .text
function tallis_io_execve
    mov $SYS_execve, %eax
    syscall
    cmp $-4095, %rax
    jae 1f
    ret
1:  mov tallis_io_errno_offset(%rip), %rdx
    neg %eax
    mov %eax, %fs:(%rdx)
    mov $-1, %rax
    ret
end tallis_io_execve

#else

.macro open_frame
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
.endm

.macro close_frame
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
.endm

.macro load_original index
    adrp x16, tallis_io_originals
    add x16, x16, :lo12:tallis_io_originals
    ldr x16, [x16, \index, lsl 3]
.endm

/* From the Call at x9, whose index is in x17. */
.macro load_call
    ldp x0, x1, [x9]
    ldp x2, x3, [x9, 16]
    ldp x4, x5, [x9, 32]
    ldp x6, x7, [x9, 48]
    load_original x17
.endm

function tallis_io_stubs
    .set index, 0
    .rept TALLIS_IO_STUBS
    .balign TALLIS_IO_STUB_SIZE
    hint 34  /* bti c */
    mov x17, index
    adrp x16, tallis_io_users
    ldr w16, [x16, :lo12:tallis_io_users]
    cbnz w16, enter_hook
    b pass_on
    .set index, index + 1
    .endr
pass_on:
    load_original x17
    br x16
end tallis_io_stubs

enter_hook:
    .cfi_startproc
    open_frame
    sub sp, sp, 96
    stp x0, x1, [sp]
    stp x2, x3, [sp, 16]
    stp x4, x5, [sp, 32]
    stp x6, x7, [sp, 48]
    add x0, x29, 16
    stp x17, x0, [sp, 72]
    mov x0, sp
    bl tallis_io_on_call
    close_frame
    .cfi_endproc

function tallis_io_forward
    open_frame
    mov x9, x0
    ldp x17, x10, [x9, 72]
    sub x11, x29, x1, lsl 3
    and sp, x11, -16
1:  cbz x1, 2f
    sub x1, x1, 1
    ldr x11, [x10, x1, lsl 3]
    str x11, [sp, x1, lsl 3]
    b 1b
2:  load_call
    blr x16
    close_frame
end tallis_io_forward

function tallis_io_hand_over
    mov x9, x0
    ldp x17, x10, [x9, 72]
    load_call
    ldp x29, x30, [x10, -16]
    mov sp, x10
    br x16
end tallis_io_hand_over

function tallis_io_execve
    hint 34
    mov x8, SYS_execve
    svc 0
    adrp x1, tallis_io_errno_offset
    ldr x1, [x1, :lo12:tallis_io_errno_offset]
    mrs x2, tpidr_el0
    neg w0, w0
    str w0, [x2, x1]
    mov x0, -1
    ret
end tallis_io_execve

#endif

    .section .note.GNU-stack, "", %progbits

/* The switches between translated code, the runtime and native code. stubs.hpp describes each. */
#include <sys/syscall.h>

#include "translator/emit/slot_offsets.h"

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

/* No unwinder can go past these, as most of them change stacks. */
.macro function name
    .p2align 4
    .type \name, @function
    label \name
    .cfi_startproc
    .cfi_undefined rip
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro push_all registers:vararg
    .irp register, \registers
    push %\register
    .endr
.endm

.macro pop_all registers:vararg
    .irp register, \registers
    pop %\register
    .endr
.endm

.macro suspend_runtime
    push_all rbx, rbp, r12, r13, r14, r15
    mov %rsp, %gs:SLOT_OWN_STACK
.endm

.macro each_register action
    .set offset, SLOT_REGISTERS
    .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    \action \register, offset
    .set offset, offset + 8
    .endr
.endm

.macro save register, offset
    mov %\register, %gs:\offset
.endm

.macro load register, offset
    mov %gs:\offset, %\register
.endm

/* From the SystemCall at rdi. */
.macro load_system_call
    mov (%rdi), %rax
    mov 16(%rdi), %rsi
    mov 24(%rdi), %rdx
    mov 32(%rdi), %r10
    mov 40(%rdi), %r8
    mov 48(%rdi), %r9
    mov 8(%rdi), %rdi
.endm

    .text

function tallis_enter_cache
    suspend_runtime
label tallis_entering
    cmpl $0, %gs:SLOT_ATTENTION
    jne tallis_return_to_runtime
    mov %gs:SLOT_SAVED_PARTS, %eax
    xor %edx, %edx
    xrstor64 %gs:SLOT_VECTOR_STATE
    mov %gs:SLOT_FS, %rax
    wrfsbase %rax
    pushq %gs:SLOT_FLAGS
    popfq
    each_register load
    jmp *%gs:SLOT_ENTRY
label tallis_entered
end tallis_enter_cache

function tallis_leave_cache
    each_register save
    mov %gs:SLOT_OWN_STACK, %rsp
    pushfq
    popq %gs:SLOT_FLAGS
    rdfsbase %rax
    mov %rax, %gs:SLOT_FS
    mov %gs:SLOT_SAVED_PARTS, %eax
    xor %edx, %edx
    xsaveopt64 %gs:SLOT_VECTOR_STATE
label tallis_return_to_runtime
    mov %gs:SLOT_OWN_STACK, %rsp
    pushq $0x202
    popfq
    vzeroupper
    mov %gs:SLOT_OWN_FS, %rax
    wrfsbase %rax
    pop_all r15, r14, r13, r12, rbp, rbx
    ret
end tallis_leave_cache

function tallis_resume_natively
    suspend_runtime
    wrfsbase %rsi
    wrgsbase %rdx
    lea 8(%rdi), %rsp
    jmp tallis_signal_return
end tallis_resume_natively

function tallis_call_natively
    suspend_runtime
    wrfsbase %rsi
    fninit
    mov %rdi, %rsp
    mov %rcx, %rdi
    jmp *%rdx
end tallis_call_natively

function tallis_signal_entry
    pushq $0x202
    popfq
    jmp tallis_on_signal
end tallis_signal_entry

/* Unwinders know a signal frame by these very bytes, if no unwind table covers them. */
    nop
label tallis_signal_return
    movq $SYS_rt_sigreturn, %rax
    syscall

function tallis_program_call
    load_system_call
label tallis_calling
    testl $ATTENTION_SIGNAL, %gs:SLOT_ATTENTION
    jnz tallis_abandon_call
    syscall
label tallis_called
    ret
label tallis_abandon_call
    mov $-513, %rax
    ret
end tallis_program_call

function tallis_clone
    push_all r12, r13
    mov %rsi, %r12
    mov %rdx, %r13
    load_system_call
    syscall
label tallis_cloned
    test %rax, %rax
    jnz 1f
    mov %r13, %rdi
    call *%r12
1:  pop_all r13, r12
    ret
end tallis_clone

function tallis_switch_stack
    mov %rdi, %rsp
    mov %rdx, %rdi
    call *%rsi
end tallis_switch_stack

function tallis_exit_thread
    mov $SYS_exit, %eax
    movl $0, (%rsi)
    syscall
end tallis_exit_thread

function tallis_enter_handler
    mov %rdi, %rsp
    mov %rsi, %r8
    mov %rdx, -8(%rsp)
    mov %rcx, %rdi
    xor %esi, %esi
    mov $SYS_sigaltstack, %eax
    syscall
    mov $2, %edi  /* SIG_SETMASK */
    lea -8(%rsp), %rsi
    xor %edx, %edx
    mov $8, %r10d
    mov $SYS_rt_sigprocmask, %eax
    syscall
    lea 8(%rsp), %rdx
    lea 312(%rsp), %rsi
    mov (%rsi), %edi
    jmp *%r8
end tallis_enter_handler

/* No thread is adopted while it is in this section. */
    .section tallis_gates, "ax", @progbits

/* With the gate in r11, and the program's return address on the stack. */
function tallis_call_library
    push_all rdi, rsi, rdx, rcx, r8, r9, r11
    mov %gs:SLOT_SELF, %rdi
    mov %r11, %rsi
    call tallis_on_library_call
    pop_all r11, r9, r8, rcx, rdx, rsi, rdi
    popq %gs:SLOT_RETURN_ADDRESS
    call *%r11
    xor %ecx, %ecx
1:  pushq %gs:SLOT_RETURN_ADDRESS
    push_all rax, rdx, rcx
    mov %gs:SLOT_SELF, %rdi
    call tallis_on_library_return
    test %al, %al
    pop_all rcx, rdx, rax
    jnz tallis_resuming
    ret
label tallis_resuming
    cmpl $0, %gs:SLOT_ATTENTION
    jne tallis_resume_slowly
    jmp *%gs:SLOT_RESUME
label tallis_resumed
label tallis_resume_slowly
    movl $EXIT_LIBRARY_RETURNED, %gs:SLOT_EXIT
    jmp tallis_leave_cache
label tallis_library_return
    mov $1, %ecx
    jmp 1b
end tallis_call_library

/* In place of the `syscall` instruction at rcx. Only rax, rcx and r11 may change. */
function tallis_native_call
    cmp $512, %rax
    jae 1f
    lea tallis_hooked_calls(%rip), %r11
    cmpb $0, (%r11, %rax)
    jne 2f
1:  jmp *%rcx
2:  mov tallis_hook_depth@gottpoff(%rip), %r11
    incl %fs:(%r11)
    lea -128(%rsp), %rsp
    push_all rcx, rbp, r9, r8, r10, rdx, rsi, rdi, rax
    mov %rsp, %rbp
    sub $512, %rsp
    and $-16, %rsp
    fxsave64 (%rsp)
    mov %rbp, %rdi
    call tallis_on_native_call
    fxrstor64 (%rsp)
    lea 8(%rbp), %rsp
    pop_all rdi, rsi, rdx, r10, r8, r9, rbp, rcx
    lea 128(%rsp), %rsp
    mov tallis_hook_depth@gottpoff(%rip), %r11
    decl %fs:(%r11)
    add $2, %rcx
    jmp *%rcx
end tallis_native_call

    .section .note.GNU-stack, "", @progbits

# Comes before every assembly program. None has start-up code, so each takes one path only.
.intel_syntax noprefix
.globl _start

.equ SYS_read, 0
.equ SYS_write, 1
.equ SYS_mprotect, 10
.equ SYS_rt_sigaction, 13
.equ SYS_rt_sigreturn, 15
.equ SYS_pipe, 22
.equ SYS_nanosleep, 35
.equ SYS_setitimer, 38
.equ SYS_getpid, 39
.equ SYS_clone, 56
.equ SYS_fork, 57
.equ SYS_vfork, 58
.equ SYS_execve, 59
.equ SYS_exit, 60
.equ SYS_wait4, 61
.equ SYS_kill, 62
.equ SYS_sigaltstack, 131
.equ SYS_arch_prctl, 158
.equ SYS_futex, 202
.equ SIGILL, 4
.equ SIGTRAP, 5
.equ SIGFPE, 8
.equ SIGKILL, 9
.equ SIGUSR1, 10
.equ SIGSEGV, 11
.equ SIGALRM, 14
.equ SA_SIGINFO, 4
.equ SA_RESTORER, 0x04000000
.equ SA_ONSTACK, 0x08000000
.equ SA_RESTART, 0x10000000
.equ SA_NODEFER, 0x40000000

.macro system name
    mov eax, SYS_\name
    syscall
.endm

.macro exit status
    mov edi, \status
    system exit
.endm

# Seldom deferred: the kernel resets SIGTRAP's handler if the oracle steps while it is blocked.
.macro handle signal, handler, flags=0, nesting=SA_NODEFER
    .pushsection .data
.Laction\@: .quad \handler, \flags | SA_SIGINFO | SA_RESTORER | \nesting, restorer, 0
    .popsection
    mov edi, \signal
    lea rsi, [rip + .Laction\@]
    xor edx, edx
    mov r10d, 8
    system rt_sigaction
.endm

.macro set_timer place
    xor edi, edi
    lea rsi, [rip + \place]
    xor edx, edx
    system setitimer
.endm

.macro wait_for_child
    mov edi, -1
    xor esi, esi
    xor edx, edx
    xor r10d, r10d
    system wait4
.endm

.section .note.GNU-stack, "", @progbits
.text
restorer:
    system rt_sigreturn

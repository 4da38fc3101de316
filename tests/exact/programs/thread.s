# Two threads work at once. The first waits exactly once, so no race changes the path.
_start:
    mov edi, 0x310f00  # a thread, with CLONE_PARENT_SETTID and CLONE_CHILD_CLEARTID
    lea rsi, [rip + stack_top]
    lea rdx, [rip + thread_id]
    mov r10, rdx
    system clone
    mov ebx, eax
    mov ecx, 500
1:  lock inc qword ptr [rip + shared]
    loop 1b
    test ebx, ebx
    jz 2f
    lea rdi, [rip + thread_id]
    xor esi, esi
    mov edx, ebx
    xor r10d, r10d
    system futex
2:  exit 0

.bss
.balign 16
shared: .skip 8
thread_id: .skip 8
    .skip 4096
stack_top:

# Forks, and then has a vfork child execute this program again, under the name "-".
_start:
    mov rbx, [rsp + 8]
    cmp byte ptr [rbx], '-'
    je finish
    system fork
    test eax, eax
    jz finish
    wait_for_child
    system vfork
    test eax, eax
    jz execute
    wait_for_child
finish:
    mov ecx, 100
1:  mulpd xmm0, xmm0
    loop 1b
    exit 0
execute:
    mov rdi, rbx
    lea rsi, [rip + arguments]
    xor edx, edx
    system execve
    ud2

.data
arguments: .quad name, 0
name: .asciz "-"

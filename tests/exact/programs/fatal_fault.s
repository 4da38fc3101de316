# Dies in the middle of a block, after 3 instructions.
_start:
    push rax
    addsd xmm0, xmm0
    xor eax, eax
    mov [rax], eax
    addsd xmm0, xmm0
    exit 0

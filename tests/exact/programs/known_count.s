# 1 + 1,000,000 * 5 + 3 instructions, of which 1,000,000 * 4 are branches.
_start:
    mov ecx, 1000000
1:  call leaf
    dec ecx
    jnz 1b
    exit 0
leaf:
    jmp 2f
2:  ret

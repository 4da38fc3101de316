# A 32-bit program that exits with status 7. It is assembled without the prelude.
.intel_syntax noprefix
.globl _start
_start:
    mov eax, 1
    mov ebx, 7
    int 0x80

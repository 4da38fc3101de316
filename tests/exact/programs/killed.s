# Says that it is ready, and waits to be killed: in a loop if it has an argument, else in a read.
_start:
    lea rdi, [rip + ends]
    system pipe
    system getpid
    push rax
    mov edi, 1
    mov rsi, rsp
    mov edx, 4
    system write
1:  cmp qword ptr [rsp + 8], 1
    jne 1b
    mov edi, [rip + ends]
    system read

.data
ends: .long 0, 0

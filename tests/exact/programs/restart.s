# A signal restarts a read, whose handler feeds it. Then an ignored one arrives during a sleep.
_start:
    lea rdi, [rip + ends]
    system pipe
    handle SIGALRM, feed, SA_RESTART
    set_timer once
    mov edi, [rip + ends]
    lea rsi, [rip + letter]
    mov edx, 1
    system read
    handle SIGALRM, 1
    set_timer once
    lea rdi, [rip + nap]
    xor esi, esi
    system nanosleep
    exit eax
feed:
    mov edi, [rip + ends + 4]
    lea rsi, [rip + letter]
    mov edx, 1
    system write
    ret

.data
ends: .long 0, 0
letter: .byte 'x'
once: .quad 0, 0, 0, 20000
nap: .quad 0, 40000000

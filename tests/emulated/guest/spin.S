// `spin N` runs a loop of N instructions. It has no C library, so every run is the same.
        .globl _start
_start: ldr     x1, [sp, 16]
        mov     x0, 0
        mov     x3, 10
digit:  ldrb    w2, [x1], 1
        subs    x2, x2, '0'
        b.lo    loop
        madd    x0, x0, x3, x2
        b       digit
loop:   subs    x0, x0, 2
        b.ne    loop
        mov     x8, 93  // exit
        svc     0

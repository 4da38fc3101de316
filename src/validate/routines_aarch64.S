// The routines of routines.hpp, with the iterations in x0 and the cursor in x1. kernels.cpp and
// cache_kernels.cpp say what one iteration of each counts.
        .section .note.GNU-stack, "", %progbits
#if defined(__aarch64__)
        .text

.macro routine name
        .globl  tallis_kernel_\name
        .hidden tallis_kernel_\name
        .type   tallis_kernel_\name, %function
        .balign 64
tallis_kernel_\name:
.endm

.macro next_iteration
        subs    x0, x0, 1
        b.ne    1b
.endm

routine loop
1:      add     x2, x2, x0
        next_iteration
        ret

routine branches
        mov     x9, x30
        adr     x2, 4f
        adr     x3, 3f
1:      cmp     x0, x0
        .rept 3
        b.ne    4f
        .endr
        .rept 6
        b.eq    2f
        brk     0
2:
        .endr
        b       2f
        brk     0
2:      bl      4f
        bl      4f
        .rept 3
        blr     x2
        .endr
        br      x3
        brk     0
3:      next_iteration
        mov     x30, x9
4:      ret

routine memory
        ldr     x1, [x1]
1:      ldr     x2, [x1]
        ldr     x3, [x1, 8]
        ldr     w4, [x1, 16]
        ldrb    w5, [x1, 20]
        ldr     q0, [x1, 32]
        str     x2, [x1, 64]
        strh    w4, [x1, 72]
        str     q0, [x1, 80]
        ldr     w6, [x1, 96]
        str     w6, [x1, 96]
        next_iteration
        ret

routine chain
1:      .rept 1000
        add     x2, x2, x2, lsr 1
        .endr
        next_iteration
        ret

routine coin
        ldr     x2, [x1, 8]
1:      eor     x2, x2, x2, lsl 13
        eor     x2, x2, x2, lsr 7
        eor     x2, x2, x2, lsl 17
        tbnz    x2, 63, 2f
        b       3f
2:      nop
3:      next_iteration
        str     x2, [x1, 8]
        ret

routine chase
        ldr     x2, [x1]
1:      ldr     x2, [x2]
        next_iteration
        str     x2, [x1]
        ret

routine scatter
        ldp     x2, x3, [x1]
1:      add     x3, x3, x3, lsl 2
        add     x3, x3, 1
        and     x3, x3, 8191
        lsl     x4, x3, 12
        str     x3, [x2, x4]
        next_iteration
        str     x3, [x1, 8]
        ret

routine evict
        dc      civac, x0
        dsb     ish
        ret
#endif

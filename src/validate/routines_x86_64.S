// The routines of routines.hpp, with the iterations in rdi and the cursor in rsi. kernels.cpp and
// cache_kernels.cpp say what one iteration of each counts.
        .section .note.GNU-stack, "", %progbits
#if defined(__x86_64__)
        .intel_syntax noprefix
        .text

.macro routine name
        .globl  tallis_kernel_\name
        .hidden tallis_kernel_\name
        .type   tallis_kernel_\name, @function
        .balign 64
tallis_kernel_\name:
.endm

.macro next_iteration
        dec     rdi
        jnz     1b
.endm

.macro times count, instruction:vararg
        .rept \count
        \instruction
        .endr
.endm

// A step of xorshift64 in rax.
.macro randomize
        mov     rdx, rax
        shl     rdx, 13
        xor     rax, rdx
        mov     rdx, rax
        shr     rdx, 7
        xor     rax, rdx
        mov     rdx, rax
        shl     rdx, 17
        xor     rax, rdx
.endm

routine loop
1:      add     rax, rdi
        next_iteration
        ret

routine branches
        lea     r8, [rip + 4f]
        lea     r9, [rip + 3f]
1:      xor     eax, eax
        times 3, jnz 4f
        .rept 6
        jz      2f
        ud2
2:
        .endr
        jmp     2f
        ud2
2:      times 2, call 4f
        times 3, call r8
        jmp     r9
        ud2
3:      next_iteration
4:      ret

routine memory
        mov     rsi, [rsi]
1:      mov     rax, [rsi]
        add     rax, [rsi + 8]
        mov     ecx, [rsi + 16]
        movzx   edx, byte ptr [rsi + 20]
        movups  xmm0, [rsi + 32]
        mov     [rsi + 64], rax
        mov     [rsi + 72], cx
        movups  [rsi + 80], xmm0
        add     [rsi + 96], edx
        lea     rax, [rsi + 128]
        next_iteration
        ret

routine system
        mov     rsi, [rsi]
1:      lock add [rsi], edx
        lock xadd [rsi], edx
        xchg    [rsi], edx
        mov     eax, 110        // getppid
        syscall
        next_iteration
        ret

routine chain
1:      times 1000, imul eax, eax
        next_iteration
        ret

routine coin
        mov     rax, [rsi + 8]
1:      randomize
        js      2f
        jmp     3f
2:      nop
3:      next_iteration
        mov     [rsi + 8], rax
        ret

// A jump to one of two places at random, and a return to another place than its call's.
routine targets
        mov     rax, [rsi + 8]
        lea     r8, [rip + 2f]
        lea     r9, [rip + 3f]
1:      randomize
        mov     rdx, r8
        cmovs   rdx, r9
        jmp     rdx
2:      nop
3:      call    4f
        nop
        next_iteration
        mov     [rsi + 8], rax
        ret
4:      inc     qword ptr [rsp]
        ret

routine chase
        mov     rax, [rsi]
1:      mov     rax, [rax]
        next_iteration
        mov     [rsi], rax
        ret

routine scatter
        mov     rcx, [rsi]
        mov     rax, [rsi + 8]
1:      lea     rax, [rax + 4 * rax + 1]
        and     eax, 8191
        mov     rdx, rax
        shl     rdx, 12
        mov     [rcx + rdx], rax
        next_iteration
        mov     [rsi + 8], rax
        ret

routine hop
        mov     rax, [rsi]
        mov     r8, [rsi + 16]
        mov     r9, [rsi + 24]
        mov     r10, [rsi + 32]
        jmp     rax

// Each line that `hop` runs through begins with a copy of this.
routine code_block
        add     rax, r10
        cmp     rax, r9
        cmove   rax, r8
        dec     rdi
        jz      1f
        jmp     rax
1:      mov     [rsi], rax
        ret

routine evict
        clflush [rdi]
        mfence
        ret

// Four additions, three multiplications, two divisions and a square root, of ones.
.macro scalar_mix type, to, one
        times 2, add\type \to, \one
        times 2, sub\type \to, \one
        times 3, mul\type \to, \one
        times 2, div\type \to, \one
        sqrt\type \to, \to
.endm

// The same, and five fused multiply-adds.
.macro vector_mix type, to, one
        times 2, vadd\type \to, \one, \one
        times 2, vsub\type \to, \one, \one
        times 3, vmul\type \to, \one, \one
        times 2, vdiv\type \to, \one, \one
        vsqrt\type \to, \one
        times 5, vfmadd231\type \to, \one, \one
.endm

routine scalar
        movss   xmm0, [rip + single_one]
        movsd   xmm1, [rip + double_one]
        movaps  xmm2, xmm0
        movaps  xmm3, xmm1
1:      scalar_mix ss, xmm2, xmm0
        times 2, scalar_mix sd, xmm3, xmm1
        comisd  xmm3, xmm1
        next_iteration
        ret

.macro vector_routine bits, size
routine \bits
        vbroadcastss \size\()mm0, [rip + single_one]
        vcvtps2pd xmm1, xmm0
        .if \bits == 256
        vbroadcastsd ymm1, [rip + double_one]
        .elseif \bits == 512
        vbroadcastsd zmm1, [rip + double_one]
        .endif
1:      vector_mix ps, \size\()mm2, \size\()mm0
        times 2, vector_mix pd, \size\()mm3, \size\()mm1
        next_iteration
        vzeroupper
        ret
.endm

        vector_routine 128, x
        vector_routine 256, y
        vector_routine 512, z

routine x87
        times 2, fld1
1:      times 2, fadd st, st(1)
        times 2, fsub st, st(1)
        times 3, fmul st, st(1)
        times 2, fdiv st, st(1)
        fsqrt
        next_iteration
        times 2, fstp st
        ret

// As bytes, since assemblers before 2022 lack these two.
routine half
        vxorps  xmm0, xmm0, xmm0
1:      .byte   0x62, 0xf5, 0x7e, 0x08, 0x58, 0xc8      // vaddsh xmm1, xmm0, xmm0
        .byte   0x62, 0xf5, 0x7c, 0x28, 0x59, 0xd0      // vmulph ymm2, ymm0, ymm0
        next_iteration
        vzeroupper
        ret

        .section .rodata
        .balign 8
double_one:
        .double 1
single_one:
        .float  1
#endif

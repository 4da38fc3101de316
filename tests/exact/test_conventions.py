"""docs/exact-events.md, as counts written out for single instructions.

They check the oracle, which the other tests trust, and then Tallis against the oracle.
"""

import pytest

from machine import CPU_FLAGS, EVENTS
from runner import as_command, assemble, stepped

# Each row is: code | the events that it adds, of those that the row's group names; the rest add 0.
BRANCHES = ("conditional-branches unconditional-branches taken-branches not-taken-branches calls "
            "returns indirect-branches system-calls", """
    jmp 1f; 1:                         | unconditional-branches 1
    xor eax, eax; jz 1f; 1:            | conditional-branches 1, taken-branches 1
    xor eax, eax; jnz 1f; 1:           | conditional-branches 1, not-taken-branches 1
    mov ecx, 3; 1: loop 1b             | conditional-branches 3, taken-branches 2, \
                                         not-taken-branches 1
    bts rcx, 32; jecxz 1f; 1:          | conditional-branches 1, taken-branches 1
    bts rcx, 32; jrcxz 1f; 1:          | conditional-branches 1, not-taken-branches 1
    call 1f; 1:                        | unconditional-branches 1, calls 1
    push offset 1f; ret; 1:            | unconditional-branches 1, returns 1
    push offset 1f; jmp [rsp]; 1:      | unconditional-branches 1, indirect-branches 1
    lea rax, [1f]; call rax; 1:        | unconditional-branches 1, calls 1, indirect-branches 1
    push 0x33; push offset 1f; retfq; 1: | unconditional-branches 1, returns 1
    system getpid                      | system-calls 1
    mov eax, 20; int 0x80              | system-calls 1
""")

FAR_BRANCHES = ("unconditional-branches calls indirect-branches", """
    mov dword ptr [rsi], offset 1f; mov word ptr [rsi + 4], 0x33; call fword ptr [rsi]; 1: \
        | unconditional-branches 1, calls 1, indirect-branches 1
    mov dword ptr [rsi], offset 1f; mov word ptr [rsi + 4], 0x33; jmp fword ptr [rsi]; 1: \
        | unconditional-branches 1, indirect-branches 1
""")

MEMORY = ("loads stores load-bytes store-bytes atomic-instructions", """
    mov al, [rsi]                      | loads 1, load-bytes 1
    add [rsi], eax                     | loads 1, load-bytes 4, stores 1, store-bytes 4
    cmovo rax, [rsi]                   | loads 1, load-bytes 8
    push ax                            | stores 1, store-bytes 2
    push qword ptr [rsi]               | loads 1, load-bytes 8, stores 1, store-bytes 8
    call 1f; 1:                        | stores 1, store-bytes 8
    enter 16, 0; leave                 | loads 1, load-bytes 8, stores 1, store-bytes 8
    mov rbx, rsi; xlatb                | loads 1, load-bytes 1
    cmpsw                              | loads 1, load-bytes 4
    rep movsq                          | loads 1, stores 1
    mov ecx, 5; rep movsd              | loads 1, load-bytes 20, stores 1, store-bytes 20
    mov ecx, 9; repne cmpsb            | loads 1, load-bytes 2
    mov rcx, 0x100000003; addr32 rep stosb | stores 1, store-bytes 3
    inc eax; cmpxchg [rsi], ebx        | loads 1, load-bytes 4, stores 1, store-bytes 4
    xchg [rsi], al    | loads 1, load-bytes 1, stores 1, store-bytes 1, atomic-instructions 1
    lock cmpxchg16b [rsi] | loads 1, load-bytes 16, stores 1, store-bytes 16, atomic-instructions 1
    xchg rax, rbx; lea rax, [rsi]      |
    nop dword ptr [rsi]; prefetcht0 [rsi]; prefetchw [rsi]; clflush [rsi] |
    clflushopt [rsi]; clwb [rsi]; cldemote [rsi] # clflushopt clwb |
    fld tbyte ptr [rsi]                | loads 1, load-bytes 10
    fxsave [rsi]                       | stores 1, store-bytes 512
    mov eax, 7; xsavec [rsi] # xsavec  | stores 1, store-bytes 576
    maskmovdqu xmm0, xmm1              | stores 1, store-bytes 16
    vbroadcastss ymm0, [rsi]           | loads 1, load-bytes 4
    vmaskmovps [rsi], ymm0, ymm1       | stores 1, store-bytes 32
    vgatherdps ymm0, [rsi + ymm1], ymm2 # avx2 | loads 1, load-bytes 32
    vgatherqps xmm0, [rsi + xmm1], xmm2 # avx2 | loads 1, load-bytes 8
    vpgatherdq xmm0, [rsi + xmm1], xmm2 # avx2 | loads 1, load-bytes 16
    vpscatterqd [rsi + zmm1]{k1}, ymm0 # avx512f | stores 1, store-bytes 32
    vaddpd zmm0, zmm0, [rsi]{1to8} # avx512f | loads 1, load-bytes 8
    vmovups zmm0{k1}, [rsi] # avx512f  | loads 1, load-bytes 64
""")

VECTORS = ("vector-instructions", """
    paddb mm0, mm1; pxor xmm0, xmm0; movups [rsi], xmm0 | vector-instructions 3
    pminsd xmm0, xmm1; pabsd xmm0, xmm1; vbroadcastss ymm0, [rsi] | vector-instructions 3
    cvtps2pd xmm0, xmm1; pextrq rax, xmm0, 1; insertps xmm0, xmm1, 0 | vector-instructions 3
    addsd xmm0, xmm1; movss xmm0, [rsi]; comiss xmm0, xmm1; cmpsd xmm0, xmm1, 0 |
    cvtsi2sd xmm0, eax; cvtss2sd xmm0, xmm1; cvttsd2si eax, xmm0; vcvtss2si eax, xmm0 |
    movd xmm0, eax; movq mm0, rax; vmovq xmm0, xmm1; vzeroupper; emms; movsd |
    vcvttss2usi eax, xmm0; kmovw k1, eax # avx512f |
""")

ARITHMETIC = (" ".join(event for event in EVENTS if event.endswith("-operations")), """
    subss xmm0, xmm1       | fp 1, single 1, single-scalar 1, add 1
    vsqrtsd xmm0, xmm1, [rsi] | fp 1, double 1, double-scalar 1, square-root 1
    mulps xmm0, xmm1       | fp 4, single 4, single-128 4, single-vector 4, multiply 4
    maxpd xmm0, xmm1       | fp 2, double 2, double-128 2, double-vector 2, add 2
    vhaddps ymm0, ymm1, ymm2 | fp 8, single 8, single-256 8, single-vector 8, add 8
    vdivpd ymm0, ymm1, ymm2 | fp 4, double 4, double-256 4, double-vector 4, divide 4
    dppd xmm0, xmm1, 0     | fp 4, double 4, double-128 4, double-vector 4, fma 4
    vfnmsub213sd xmm0, xmm1, xmm2 # fma | fp 2, double 2, double-scalar 2, fma 2
    vfmaddsub231ps ymm0, ymm1, ymm2 # fma | fp 16, single 16, single-256 16, single-vector 16, \
                                            fma 16
    vfmadd231pd zmm0{k1}, zmm1, zmm2 # avx512f \
                           | fp 16, double 16, double-512 16, double-vector 16, fma 16
    vaddps zmm0, zmm1, zmm2, {rn-sae} # avx512f \
                           | fp 16, single 16, single-512 16, single-vector 16, add 16
    vmulph ymm0, ymm1, ymm2; vaddsh xmm0, xmm1, xmm2 # avx512_fp16 \
                           | fp 17, half 17, multiply 16, add 1
    fld1; fld1; fsubrp; fimul word ptr [rsi]; fidivr dword ptr [rsi]; fsqrt \
                           | fp 4, x87 4, add 1, multiply 1, divide 1, square-root 1
    fld1; fabs; fsin; fcomi st, st(0); frndint |
    rcpps xmm0, xmm1; rsqrtss xmm0, xmm1; roundpd xmm0, xmm1, 0; cmpps xmm0, xmm1, 0 |
    andps xmm0, xmm1; cvtdq2ps xmm0, xmm1; paddq xmm0, xmm1; pmaxsd xmm0, xmm1 |
    vdpbf16ps zmm0, zmm1, zmm2 # avx512_bf16 |
""")


def rows(group, suffix=""):
    events, table = group
    for row in table.strip().splitlines():
        left, counts = row.split("|")
        code, _, flags = (part.strip() for part in left.partition("#"))
        pairs = (count.split() for count in counts.split(",") if count.strip())
        expected = dict.fromkeys(events.split(), 0) | {name + suffix: int(n) for name, n in pairs}
        missing = set(flags.split()) - CPU_FLAGS
        skip = pytest.mark.skipif(bool(missing), reason=f"this CPU lacks {missing}")
        yield pytest.param(code, expected, id=code, marks=skip)


def program_around(code, folder):
    return assemble(f"_start: lea rsi, [buffer]; mov rdi, rsi\n{code}\nexit 0\n"
                    ".bss; .balign 64; buffer: .skip 4096\n", folder / "program")


@pytest.mark.parametrize("code, expected", [*rows(BRANCHES), *rows(FAR_BRANCHES), *rows(MEMORY),
                                            *rows(VECTORS), *rows(ARITHMETIC, "-operations")])
@pytest.mark.parametrize("count", [stepped, as_command], ids=["oracle", "tallis"])
def test_instruction(code, expected, count, tmp_path):
    program = program_around(code, tmp_path)
    run = count([program])
    assert run.status == 0, run.errors
    if count is as_command:
        assert run.counts == stepped([program]).counts
    run.counts["system-calls"] -= 1  # exit
    assert {event: run.counts[event] for event in expected} == expected

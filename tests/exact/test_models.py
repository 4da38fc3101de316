"""Kernels whose misses are known by construction, through the translator and the models."""

import random

import pytest

from machine import BUILT, CPU_FLAGS
from runner import as_command, assemble, installed, native, stat_command

MODELS = {"TALLIS_MODEL": "1", "TALLIS_CACHES": "fixed"}
L1, L2, L3, TLB = 512, 4096, 131072, 1024  # lines or pages, in the fixed geometry
LOADS = ["L1-dcache-load-misses", "l2-load-misses", "LLC-load-misses"]
FRAME = """
_start:
{body}
    exit 0
.bss
.balign 4096
data: .skip 32 << 20
"""


def misses(body, events, settings, folder):
    kernel = assemble(FRAME.format(body=body), folder / "kernel")
    run = as_command([kernel], MODELS | settings, events)
    assert run.status == 0, run.errors
    return [run.counts[event] for event in events]


def sweeps(access, count, stride, passes=3, pointer="rbx"):
    """Passes over `count` places, each in `pointer` in turn."""
    return f"""
    mov r14d, {passes}
1:  lea {pointer}, [rip + data]
    mov r15d, {count}
2:  {access}
    add {pointer}, {stride}
    dec r15d
    jnz 2b
    dec r14d
    jnz 1b"""


@pytest.mark.parametrize("lines", [L1, L1 * 2, L2 - 64, L2 * 2, L3 // 2, L3 * 2])
def test_a_sweep_misses_each_level_that_it_exceeds(lines, tmp_path):
    expected = [lines * (3 if lines > size else 1) for size in (L1, L2, L3)]
    assert misses(sweeps("mov eax, [rbx]", lines, 64), LOADS, {}, tmp_path) == expected


@pytest.mark.parametrize("ways, expected", [(8, 8), (9, 9 * 50)])
def test_a_stride_of_one_set_misses_beyond_its_ways(ways, expected, tmp_path):
    assert misses(sweeps("mov eax, [rbx]", ways, 4096, 50), LOADS[:1], {}, tmp_path) == [expected]


@pytest.mark.parametrize("pages", [TLB, TLB * 2])
def test_pages_beyond_the_tlb(pages, tmp_path):
    assert misses(sweeps("mov [rbx], eax", pages, 4096), ["dTLB-store-misses"], {}, tmp_path) == [
        pages * (3 if pages > TLB else 1)]


@pytest.mark.parametrize("nodes", [L1 // 2, L1 * 4, L2 * 4])
def test_chasing_pointers(nodes, settings, tmp_path):
    """A full-period congruence visits every node in a scattered order, the same in each lap."""
    body = f"""
    lea rbx, [rip + data]
    xor eax, eax
1:  lea edx, [rax + rax * 4 + 64]
    and edx, {nodes * 64 - 1}
    lea rcx, [rbx + rdx]
    mov [rbx + rax], rcx
    mov eax, edx
    test eax, eax
    jnz 1b
    mov ecx, {nodes * 5}
2:  mov rbx, [rbx]
    loop 2b"""
    expected = [nodes * 5 if nodes > size else 0 for size in (L1, L2, L3)]
    assert misses(body, LOADS, settings, tmp_path) == expected


# What each adds to the misses for loads and for stores, at a place that no cache holds.
FORMS = {
    "across": ("rbx", "mov rax, [rbx + 60]", 2, 0),
    "rcx": ("rcx", "add rax, [rcx + 64]; mov [rcx + 128], eax", 1, 1),
    "r11": ("r11", "mov eax, [r11 + 64]; mov edx, [r11]; mov [r11 + 128], eax", 2, 1),
    "both": ("r11", "mov ecx, 16; mov eax, [r11 + rcx * 4]; mov eax, [r11 + rcx * 8]", 2, 0),
    "changed": ("rbx", "mov rdx, rbx; mov eax, [rdx]; add rdx, 64; mov eax, [rdx]", 2, 0),
    "merged": ("rbx", "mov eax, [rbx + 60]; mov eax, [rbx + 64]; mov [rbx + 60], eax", 2, 0),
    "update": ("rbx", "inc dword ptr [rbx]", 1, 0),
    "named": ("rbx", "prefetcht0 [rbx]; nop dword ptr [rbx + 64]; lea rax, [rbx + 128]", 0, 0),
    "short": ("rbx", "mov rdx, rbx; bts rdx, 40; mov eax, [edx]; mov eax, [rbx]", 1, 0),
    "fs": ("rbx", "wrfsbase rbx; system getpid; mov eax, fs:[64]; mov eax, [rbx + 64]", 1, 0),
    "pushes": ("rbx", "lea rsp, [rbx + 144]; " + "push rax; " * 4 + "sub rsp, 64; push 0", 0, 3),
    "call": ("rbx", "lea rsp, [rbx + 64]; call 3f; 3: pop rax; pop rax", 1, 1),
    "copy": ("rbx", "mov rsi, rbx; lea rdi, [rbx + 512]; mov ecx, 40; rep movsq", 5, 5),
    "nothing": ("rbx", "mov rdi, rbx; xor ecx, ecx; rep stosb", 0, 0),
    "gather": ("rbx", "vpcmpeqd xmm1, xmm1, xmm1; mov eax, 0x30201000; vmovd xmm15, eax;"
               "vpmovzxbd xmm15, xmm15; vpgatherdd xmm0, [rbx + xmm15 * 8 + 64], xmm1", 4, 0),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_way_of_addressing(name, settings, tmp_path):
    if name == "gather" and "avx2" not in CPU_FLAGS:
        pytest.skip("this CPU has no AVX2")
    pointer, access, loads, stores = FORMS[name]
    events = ["L1-dcache-load-misses", "L1-dcache-store-misses"]
    assert misses(sweeps(access, 20_000, 1024, 1, pointer), events, settings, tmp_path) == [
        20_000 * loads, 20_000 * stores]


def random_accesses(rng, first_offset, first_touches):
    """Close accesses through four pointers, each to a page of its own. Notes each line's first."""
    places = {name: first_offset + 4096 * page + 2048 + rng.randrange(64)
              for page, name in enumerate(["rbx", "r10", "r11", "rsp"])}
    lines = [f"lea {name}, [rip + data + {place}]" for name, place in places.items()]

    def touch(place, size, kind):
        for line in (place // 64, (place + size - 1) // 64):
            first_touches.setdefault(line, kind)

    for _ in range(16):
        name, offset, action = rng.choice([*places]), rng.randrange(-70, 70), rng.randrange(10)
        value, size = rng.choice([("al", 1), ("eax", 4), ("rax", 8)])
        if action < 6:
            kind, operands = ["load", "store"][action % 2], [value, f"[{name} + {offset}]"]
            lines.append("mov " + ", ".join(operands if kind == "load" else operands[::-1]))
            touch(places[name] + offset, size, kind)
        elif action == 6:
            lines.append(f"add {name}, {offset}")
            places[name] += offset
        elif action == 7:
            lines.append("push rax")
            places["rsp"] -= 8
            touch(places["rsp"], 8, "store")
        elif action == 8:
            lines.append("pop rax")
            touch(places["rsp"], 8, "load")
            places["rsp"] += 8
        else:
            lines.append("test rsp, rsp; jz _start")
    return lines


def test_accesses_that_share_a_word_miss_as_they_would_alone(settings, tmp_path):
    rng, first_touches = random.Random(1), {}
    body = "\n".join(line for number in range(1000)
                     for line in random_accesses(rng, number * 4 * 4096, first_touches))
    kinds = [*first_touches.values()]
    assert misses(body, ["LLC-load-misses", "LLC-store-misses"], settings, tmp_path) == [
        kinds.count("load"), kinds.count("store")]


@pytest.mark.parametrize("lines", [L1 // 2, L1 * 2])
def test_code_beyond_the_cache(lines, tmp_path):
    body = f"""
    mov ebx, 10
1:  .rept {lines - 1}
    jmp 2f
    .balign 64
2:
    .endr
    dec ebx
    jnz 1b"""
    assert misses(body, ["l1-code-misses", "l2-code-misses"], {}, tmp_path) == [
        lines * (10 if lines > L1 else 1), lines]


def test_chance_is_mispredicted_and_a_pattern_is_not(tmp_path):
    def branching(source):
        return f"""
        mov r8, 6364136223846793005
        mov ebx, 100000
    1:  imul rax, r8
        inc rax
        bt {source}
        jc 2f
        nop
    2:  dec ebx
        jnz 1b"""

    [by_chance] = misses(branching("rax, 62"), ["branch-misses"], {}, tmp_path)
    [by_pattern] = misses(branching("rax, 2"), ["branch-misses"], {}, tmp_path)
    assert 48_000 < by_chance < 52_000 and by_pattern < 30


def test_stable_runs_repeat(settings):
    events = ["cycles", "cache-misses", "l1-misses", "branch-misses", "tlb-misses"]
    command = [installed("gzip"), "-c", BUILT / "plugin_1.so"]
    one, other = (as_command(command, settings, events, ["--stable", "--model"]) for _ in range(2))
    assert one.counts == other.counts and all(one.counts.values())


def test_the_models_are_off_until_asked_for():
    run = native(stat_command(["cycles", "ref-cycles", "PAPI_L1_DCM"], "-x,", "true"))
    assert run.errors.count("<not supported>") == 3 and "--model" in run.errors
    run = native(stat_command(["cycles", "ref-cycles"], "--model", "-j", "true"))
    assert '"origin": "modelled", "perturbed": false' in run.errors.replace('" : ', '": ')
    assert '"origin": "modelled", "perturbed": true' in run.errors.replace('" : ', '": ')


@pytest.mark.parametrize("flags, settings, message", [
    (["--model", "--caches", "l1d=1K"], {}, "--caches holds 'l1d=1K'"),
    (["--model"], {"TALLIS_CACHES": "huge"}, "TALLIS_CACHES holds 'huge'"),
    ([], {"TALLIS_MODEL": "maybe"}, "TALLIS_MODEL is 'maybe'")], ids=range(3))
def test_a_bad_setting_is_named(flags, settings, message):
    run = native(stat_command(["cycles"], *flags, "true"), settings)
    assert run.status == 125 and message in run.errors

"""Seeded random programs, as assembly text for programs/random_frame.s.

`python3 random_program.py SEED` prints one.
"""

import random
import re
import sys

from machine import CPU_FLAGS, SOURCES

# What the frame writes, in order.
STATE = {"registers": 128, "flags": 8, "mxcsr": 8, "x87": 112, "masks": 64, "vectors": 2048,
         "data": 1024, "far data": 256, "log": 1024, "stack": 832}
STATE_SIZE = sum(STATE.values())

WIDTHS = {name: (name, f"e{name[1:]}", name[1:], low) for name, low in
          [("rax", "al"), ("rcx", "cl"), ("rdx", "dl"), ("rbx", "bl"), ("rbp", "bpl"),
           ("rsi", "sil"), ("rdi", "dil")]}
WIDTHS |= {f"r{n}": (f"r{n}", f"r{n}d", f"r{n}w", f"r{n}b") for n in range(8, 16)}
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()

# The registers that the translator borrows come up far more often than the rest.
REGISTERS = [*WIDTHS, *["r11", "rcx"] * 5, *["r10"] * 3]
VECTORS = [*range(16), *[13, 14, 15] * 4]
WIDE_VECTORS = [*range(32), *[13, 14, 15, 29, 30, 31, 29, 30, 31] * 3]

DEEPEST = 3


def read_families():
    families = {}
    for line in (SOURCES / "programs/random_instructions.txt").read_text().splitlines():
        if line.startswith("["):
            name, *flags = line.strip("[]").split()
            snippets = []
            if CPU_FLAGS.issuperset(flags):
                families[name] = snippets
        elif line and not line.startswith("#"):
            snippets.append(line)
    return families


class RandomProgram:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.base = 0x400000 if seed % 2 else 0x200000000000
        self.uses_gs = seed % 5 == 4
        self.labels = 0
        self.log_slots = 0
        self.reserved = None
        self.out_of_line = []
        self.leaves = []
        families = read_families()
        self.faults = families.pop("faults")
        self.has_avx512 = "avx-512" in families
        self.snippets = [snippet for name, snippets in families.items()
                         if name == "integer" or self.random.random() < 0.6
                         for snippet in snippets]

    def linker_options(self):
        """The far data is at the very edge of what the program's own code can reach."""
        return [f"-Ttext-segment={self.base:#x}",
                f"--section-start=.far={self.base + 0x7f000000:#x}"]

    def text(self):
        set_gs = ["mov edi, 0x1001", "lea rsi, [rip + data]", "system arch_prctl"]
        body = [*(set_gs if self.uses_gs else []), *self.sequence(0, 50)]
        image = ", ".join(str(self.number()) for _ in range(STATE_SIZE // 8))
        return "\n".join([
            f".equ AVX512, {int(self.has_avx512)}", f".equ STATE_SIZE, {STATE_SIZE}",
            '.include "random_frame.s"', "body:", *body, "jmp body_end", *self.out_of_line,
            ".data", f"image: .quad {image}", ""])

    def number(self):
        ordinary_double = 0x3ff0_0000_3f80_0000 | self.random.getrandbits(64) & 0xfffff007fffff
        return self.random.choice([self.random.getrandbits(64), ordinary_double,
                                   ordinary_double, self.random.randrange(4)])

    def label(self):
        self.labels += 1
        return f"label_{self.labels}"

    def register(self, *excluded):
        return self.random.choice([r for r in REGISTERS if r not in (self.reserved, *excluded)])

    # ---- Single instructions

    def address(self, setup, alignment):
        offset = self.random.randrange(0, 192, alignment)
        base = self.register()
        index = self.register(base)
        forms = {f"[rip + data + {offset}]": [], f"[rip + far_data + {offset}]": []}
        if setup is not None:
            forms[f"[{base} + {offset}]"] = [f"lea {base}, [rip + data + 512]"]
        if setup is not None and alignment == 1:
            forms[f"[rsp - {offset + 64}]"] = []
            forms[f"[{base} + {index} * 2 + {offset}]"] = [
                f"lea {base}, [rip + data]", f"movzx {index}, {WIDTHS[index][3]}"]
            if self.base < 1 << 32:
                forms[f"[data + {offset}]"] = []
                forms[f"[eip + far_data + {offset}]"] = []
        if self.uses_gs:
            forms[f"gs:[{offset}]"] = []
        address = self.random.choice(list(forms))
        if forms[address]:
            setup += forms[address]
        return address

    def log_slot(self):
        self.log_slots += 1
        return f"[rip + log + {self.log_slots * 24 % 960}]"

    def expand(self, snippet):
        choose = self.random.choice
        snippet = snippet.removeprefix("! ")
        while "(" in snippet:
            snippet = re.sub(r"\(([^()]*)\)", lambda match: choose(match[1].split("|")), snippet)
        first = self.register()
        lines = []
        operands = {
            "a": lambda: first,
            "a32": lambda: WIDTHS[first][1],
            "r64": self.register,
            "r32": lambda: WIDTHS[self.register()][1],
            "r16": lambda: WIDTHS[self.register()][2],
            "r8": lambda: WIDTHS[self.register()][3],
            "x": lambda: f"xmm{choose(VECTORS)}",
            "y": lambda: f"ymm{choose(VECTORS)}",
            "X": lambda: f"xmm{choose(WIDE_VECTORS)}",
            "Y": lambda: f"ymm{choose(WIDE_VECTORS)}",
            "Z": lambda: f"zmm{choose(WIDE_VECTORS)}",
            "k": lambda: choose(["", "{k1}", "{k2}", "{k7}"]),
            "mm": lambda: f"mm{self.random.randrange(8)}",
            "st": lambda: f"st({self.random.randrange(8)})",
            "cc": lambda: choose(CONDITIONS),
            "i8": lambda: self.random.randrange(128),
            "i32": lambda: self.random.randrange(-1 << 31, 1 << 31),
            "m": lambda: self.address(lines, 1),
            "ma": lambda: self.address(lines, 64),
            "rip": lambda: self.address(None, 1),
            "log": self.log_slot,
        }
        for instruction in snippet.split("; "):
            filled = re.sub(r"<(\w+)>", lambda match: str(operands[match[1]]()), instruction)
            lines.append(filled)
        return lines

    def straight(self, most=8):
        allowed = [s for s in self.snippets if not (self.reserved and s.startswith("!"))]
        snippets = self.random.choices(allowed, k=self.random.randint(0, most))
        return [line for snippet in snippets for line in self.expand(snippet)]

    # ---- Control flow. Every shape ends, and leaves the stack pointer as it found it.

    def sequence(self, depth, length=2):
        if depth >= DEEPEST:
            return self.straight()
        shapes = [self.branch, self.branch, self.branch, self.loop, self.tight_loop, self.call,
                  self.call, self.shared_call, self.switch, self.odd_transfer, self.odd_transfer,
                  self.recursion, self.fault, self.long_block]
        lines = []
        for shape in self.random.choices(shapes, k=length):
            lines += self.straight(4) + shape(depth + 1)
        return lines + self.straight(2)

    def long_block(self, depth):
        return self.straight(300 if depth == 1 else 20)

    def branch(self, depth):
        other, end = self.label(), self.label()
        jump = f"j{self.random.choice(CONDITIONS)} {other}"
        if self.random.random() < 0.5:
            return [jump, *self.sequence(depth), f"{other}:"]
        cold = [f"{other}:", *self.sequence(depth, 1), f"jmp {end}"]
        self.out_of_line += cold
        return [jump, *self.sequence(depth, 1), f"{end}:"]

    def loop(self, depth):
        top = self.label()
        return [f"push {self.random.randint(1, 4)}", f"{top}:", *self.sequence(depth),
                "dec qword ptr [rsp]", f"jnz {top}", "lea rsp, [rsp + 8]"]

    def tight_loop(self, depth):
        top, skip = self.label(), self.label()
        counter = self.reserved = self.register()
        body = self.straight(2)
        if self.random.random() < 0.4:
            body += [f"j{self.random.choice(CONDITIONS)} {skip}", *self.straight(1), f"{skip}:"]
        self.reserved = None
        endings = [[f"dec {counter}", f"jnz {top}"], [f"sub {counter}, 1", f"ja {top}"]]
        if counter == "rcx" and len(body) < 8:  # these reach 128 bytes only
            endings = [[f"{name} {top}"] for name in ["loop", "loope", "loopne", "addr32 loop"]]
        return [f"mov {counter}, {self.random.randint(1, 20)}", f"{top}:", *body,
                *self.random.choice(endings)]

    def transfer(self, verb, target):
        """One of the ways to call, or jump to, a label."""
        slot, register = self.label(), self.register()
        self.out_of_line += [f".pushsection .data; {slot}: .quad {target}; .popsection"]
        load = f"lea {register}, [rip + {target}]"
        return self.random.choice([
            [f"{verb} {target}"],
            [f"bnd {verb} {target}"],
            [load, f"{verb} {register}"],
            [load, f"notrack {verb} {register}"],
            [f"{verb} [rip + {slot}]"],
            [f"lea {register}, [rip + {slot}]", f"{verb} [{register}]"],
            [load, f"mov [rsp - 8], {register}", f"{verb} [rsp - 8]"],
            [load, f"mov [rip + far_data], {register}", f"{verb} [rip + far_data]"],
        ])

    def function(self, body, ending):
        name = self.label()
        self.out_of_line += [f"{name}:", *body, *ending]
        return name

    def call(self, depth):
        if self.random.random() < 0.2:
            return ["push rax", "push r11",
                    *self.transfer("call", self.function(self.sequence(depth), ["ret 16"]))]
        ending = self.random.choice([["ret"], ["rep ret"], self.transfer("jmp", self.leaf())])
        return self.transfer("call", self.function(self.sequence(depth), ending))

    def leaf(self):
        if len(self.leaves) < 4:
            self.leaves.append(self.function(self.straight(3), ["ret"]))
        return self.random.choice(self.leaves)

    def shared_call(self, depth):
        return self.transfer("call", self.leaf())

    def recursion(self, depth):
        name, bottom = self.label(), self.label()
        self.reserved = counter = self.register()
        body = [f"dec {counter}", f"jz {bottom}", *self.straight(2), f"call {name}", f"{bottom}:"]
        self.reserved = None
        self.out_of_line += [f"{name}:", *body, *self.straight(2), "ret"]
        return [f"mov {counter}, {self.random.randint(1, 12)}", f"call {name}"]

    def switch(self, depth):
        table, end = self.label(), self.label()
        arms = [self.function(self.sequence(depth, 1), [f"jmp {end}"]) for _ in range(4)]
        self.out_of_line += [f"{table}: .quad {', '.join(arms)}"]  # data amid the code
        index = self.register()
        base = self.register(index)
        return [f"and {index}, 3", f"lea {base}, [rip + {table}]", f"jmp [{base} + {index} * 8]",
                f"{end}:"]

    def odd_transfer(self, depth):
        end, register = self.label(), self.register()
        load = f"lea {register}, [rip + {end}]"
        jump = f"j{self.random.choice(CONDITIONS)} {end}"
        never = self.straight(2)
        after = []

        def returns_elsewhere():
            return [f"call {self.function([load, f'mov [rsp], {register}'], ['ret'])}", *never]

        def skips_a_frame():
            inner = self.function(["lea rsp, [rsp + 8]"], ["ret"])
            return [f"call {self.function([f'call {inner}'], ['ud2'])}"]

        def reads_own_address():
            after.append(f"pop {register}")
            return [f"call {end}"]

        def enters_mid_instruction():
            after.append(f"add [rip + data], {register}")
            return [jump, ".byte 0xf0"]  # lock

        shape = self.random.choice([
            returns_elsewhere, skips_a_frame, reads_own_address, enters_mid_instruction,
            lambda: [load, f"push {register}", "ret", *never],
            lambda: [jump],
            lambda: [*self.transfer("jmp", end), *never],
            lambda: ["and ecx, 1", f"{self.random.choice(['jrcxz', 'jecxz'])} {end}", "cmc"],
        ])
        return [*shape(), f"{end}:", *after]

    def fault(self, depth):
        if depth > 2:  # each costs the oracle a hundred steps
            return []
        end, register = self.label(), self.register()
        return [f"lea {register}, [rip + {end}]", f"mov [rip + resume], {register}",
                *self.straight(), *self.expand(self.random.choice(self.faults)),
                *self.straight(3), f"{end}:"]


if __name__ == "__main__":
    print(RandomProgram(int(sys.argv[1])).text())

# Runs a generated `body` from one fixed state, round after round, so every round takes one path.
#
# Reads the number of rounds and a timer's interval in microseconds. Writes the last round's state,
# a hash of every round's, and the number of timer signals. The generator defines `body`, `image`,
# AVX512 and STATE_SIZE.

.macro each_register operation
    .set .Lslot, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .ifc \operation, load
    mov \name, [rip + registers + .Lslot]
    .else
    mov [rip + registers + .Lslot], \name
    .endif
    .set .Lslot, .Lslot + 8
    .endr
.endm

.macro load_vector index
    .if AVX512
    vmovdqu64 zmm\index, [rip + vectors + \index * 64]
    .elseif \index < 16
    vmovdqu ymm\index, [rip + vectors + \index * 64]
    .endif
.endm

.macro store_vector index
    .if AVX512
    vmovdqu64 [rip + vectors + \index * 64], zmm\index
    .elseif \index < 16
    vmovdqu [rip + vectors + \index * 64], ymm\index
    .endif
.endm

.macro each_vector operation
    .irp index, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation \index
    .endr
.endm

.macro hash base, size
    .set .Lslot, 0
    .rept (\size) / 8
    crc32 rax, qword ptr [\base + .Lslot]
    .set .Lslot, .Lslot + 8
    .endr
.endm

.macro copy target, source, size
    lea rdi, [rip + \target]
    lea rsi, [rip + \source]
    mov ecx, (\size) / 8
    rep movsq
.endm

_start:
    mov [rip + finaliser], rdx
    mov [rip + first_stack], rsp
    xor edi, edi
    lea rsi, [rip + rounds]
    mov edx, 16
    system read
    lea rdi, [rip + alternate_stack]
    xor esi, esi
    system sigaltstack
    .irp signal, SIGILL, SIGTRAP, SIGFPE, SIGSEGV
    handle \signal, on_fault, SA_ONSTACK
    .endr
    handle SIGALRM, on_timer, SA_ONSTACK, 0  # on a slow machine, nested ones would fill the stack
    mov rax, [rip + interval]
    mov [rip + timer + 8], rax
    mov [rip + timer + 24], rax
    set_timer timer

next_round:
    copy state, image, STATE_SIZE
    copy far_data, data, 256
    lea rax, [rip + stack_top]
    mov [rip + registers + 4 * 8], rax
    fninit
    .rept 8  # fninit keeps what the registers hold
    fldz
    .endr
    fninit
    ldmxcsr [rip + default_mxcsr]
    each_vector load_vector
    .if AVX512
    .irp index, 0,1,2,3,4,5,6,7
    kmovq k\index, [rip + masks + \index * 8]
    .endr
    .endif
    xor eax, eax
    each_register load
    jmp body
body_end:
    each_register store
    pushfq
    pop qword ptr [rip + flags]
    cld
    each_vector store_vector
    .if AVX512
    .irp index, 0,1,2,3,4,5,6,7
    kmovq [rip + masks + \index * 8], k\index
    .endr
    .endif
    stmxcsr [rip + mxcsr]
    fnsave [rip + x87]
    # Where the last x87 instruction really ran, and its operand, are not the program's state.
    mov qword ptr [rip + x87 + 12], 0
    mov qword ptr [rip + x87 + 20], 0
    copy far_copy, far_data, 256
    mov rax, [rip + digest]
    hash "rip + state", STATE_SIZE
    mov [rip + digest], rax
    dec qword ptr [rip + rounds]
    jnz next_round

    set_timer no_timer
    mov edi, 1
    lea rsi, [rip + state]
    mov edx, STATE_SIZE + 16
    system write
    vzeroupper
    mov rsp, [rip + first_stack]
    mov rdx, [rip + finaliser]
    test rdx, rdx
    jz 1f
    call rdx
1:  exit 0

on_timer:
    inc qword ptr [rip + ticks]
    ret

# Hashes the context, with the vector registers that are likeliest to be borrowed, and resumes.
on_fault:
    mov rbx, rdx
    mov rcx, [rbx + 224]  # uc_mcontext.fpregs
    mov eax, 0xe6
    xor edx, edx
    xrstor [rcx]
    mov eax, [rip + digest]
    .irp index, 13, 14, 15, 29, 30, 31
    store_vector \index
    hash "rip + vectors + \index * 64", 64
    .endr
    hash "rbx + 40", "17 * 8"  # the registers, and then rip
    mov rcx, [rbx + 176]
    and ecx, 0xcd5  # the arithmetic flags and the direction
    crc32 eax, ecx
    crc32 eax, edi
    mov [rip + digest], eax
    mov rax, [rip + resume]
    mov [rbx + 168], rax
    ret

.data
alternate_stack: .quad signal_stack, 0, 65536
default_mxcsr: .long 0x1f80

.section .far, "aw"
.balign 64
far_data: .skip 256

# random_program.py has the same layout.
.bss
.balign 64
state:
registers: .skip 128
flags: .skip 8
mxcsr: .skip 8
x87: .skip 112
masks: .skip 64
vectors: .skip 2048
data: .skip 1024
far_copy: .skip 256
log: .skip 1024
    .skip 768
stack_top: .skip 64
digest: .skip 8
ticks: .skip 8
rounds: .skip 8
interval: .skip 8
timer: .skip 32
no_timer: .skip 32
finaliser: .skip 8
first_stack: .skip 8
resume: .skip 8
.balign 64
scratch: .skip 4096
signal_stack: .skip 65536
.text

# A `rep movsq` faults part of the way through, and goes on once its handler has opened the page.
_start:
    handle SIGSEGV, open_page
    xor edx, edx
    call protect
    lea rsi, [rip + source]
    lea rdi, [rip + second_page - 80]
    mov ecx, 30
    rep movsq
    exit ecx
open_page:
    mov edx, 3
protect:
    lea rdi, [rip + second_page]
    mov esi, 4096
    system mprotect
    ret

.bss
.balign 4096
source: .skip 4096
second_page: .skip 4096

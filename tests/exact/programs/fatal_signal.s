# Handles one signal that it sends itself, and dies of the next.
_start:
    handle SIGUSR1, 1f
    system getpid
    mov edi, eax
    mov esi, SIGUSR1
    system kill
    mov esi, SIGALRM
    system kill
    exit 0
1:  divps xmm0, xmm0
    ret

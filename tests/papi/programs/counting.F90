! Prints what a few routines give. INCLUDED names the file of constants.
program counting
    implicit none
#include INCLUDED
    integer :: check, set = PAPI_NULL, code, terms, flags, round
    integer(8) :: values(2)
    character(20) :: name, description, label, note
    real(8), volatile :: product = 1

    check = PAPI_VER_CURRENT
    call PAPIF_library_init(check)
    if (check /= PAPI_VER_CURRENT) stop 1
    call PAPIF_create_eventset(set, check)
    call PAPIF_add_event(set, PAPI_DP_OPS, check)
    name = 'calls'
    call PAPIF_add_named_event(set, name, check)
    call PAPIF_start(set, check)
    do round = 1, 1000
        product = product * 1.0001d0
    end do
    call PAPIF_event_name_to_code('PAPI_TOT_INS', code, check)
    call PAPIF_get_event_info(code, name, description, label, terms, note, flags, check)
    call PAPIF_stop(set, values, check)
    print '(3(i0, 1x), 4a)', check, values, name, '|', note, '|'
end program

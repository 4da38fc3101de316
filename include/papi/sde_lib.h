/* PAPI's interface for software-defined events, on Tallis: a library exports its own counters,
 * recorders and counting sets, and any event set can count them as `sde:::library::event`.
 * Link with -lsde. docs/exporting.md has the details. */
#ifndef PAPI_SDE_LIB_H
#define PAPI_SDE_LIB_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define PAPI_SDE_VERSION_NUMBER(major, minor) (((major) << 16) | (minor))
#define PAPI_SDE_VERSION PAPI_SDE_VERSION_NUMBER(1, 0)

/* A counter's mode: one of the first two, with one of the last two. */
#define PAPI_SDE_RO 0x00
#define PAPI_SDE_RW 0x01 /* PAPI_write changes the library's variable */
#define PAPI_SDE_DELTA 0x00
#define PAPI_SDE_INSTANT 0x10

/* Its type. A set gives either of the last two as the bits of a double. */
#define PAPI_SDE_long_long 0x0
#define PAPI_SDE_int 0x1
#define PAPI_SDE_double 0x2
#define PAPI_SDE_float 0x3

/* How a group combines its members. */
#define PAPI_SDE_SUM 0x0
#define PAPI_SDE_MAX 0x1
#define PAPI_SDE_MIN 0x2

/* The results, which equal PAPI's codes of the same names. */
#define SDE_OK 0
#define SDE_EINVAL (-1)
#define SDE_ENOMEM (-2)
#define SDE_ECMP (-4)
#define SDE_ENOEVNT (-7)

/* Other names for the same calls. */
#define register_fp_counter register_counter_cb
#define destroy_counter unregister_counter
#define destroy_counting_set unregister_counter
#define papi_sde_register_fp_counter papi_sde_register_counter_cb
#define papi_sde_destroy_counter papi_sde_unregister_counter
#define papi_sde_destroy_counting_set papi_sde_unregister_counter

/* For a value that a set has given. */
#define GET_FLOAT_SDE(value) (*(float*)&(value))
#define GET_DOUBLE_SDE(value) (*(double*)&(value))
#define GET_SDE_RECORDER_ADDRESS(value, type) ((type*)(value))

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* PAPI_VERBOSE sets the first, and then each failure prints its cause. */
extern int _sde_be_verbose;
extern int _sde_debug;
#define SDEDBG(...) ((void)(_sde_debug && fprintf(stderr, __VA_ARGS__)))
#define SDE_ERROR(...) \
    ((void)(_sde_be_verbose && fprintf(stderr, __VA_ARGS__) >= 0 && fputc('\n', stderr)))

typedef void* papi_handle_t;
typedef long long (*papi_sde_fptr_t)(void*);
typedef int (*papi_sde_cmpr_fptr_t)(void*);

/* A read of a counting set gives a list of these. Each, and each `ptr`, is the reader's to free. */
typedef struct cset_list_object_s {
    uint32_t count;
    uint32_t type_id;
    size_t type_size;
    void* ptr;
    struct cset_list_object_s* next;
} cset_list_object_t;

/* The same name gives the same handle. Shutting down withdraws all the library's events. */
papi_handle_t papi_sde_init(const char* library_name);
int papi_sde_shutdown(papi_handle_t library);

/* A counter that the library keeps, in a variable or behind a function. */
int papi_sde_register_counter(papi_handle_t library, const char* name, int mode, int type,
                              void* variable);
int papi_sde_register_counter_cb(papi_handle_t library, const char* name, int mode, int type,
                                 papi_sde_fptr_t read, void* argument);
int papi_sde_unregister_counter(papi_handle_t library, const char* name);
int papi_sde_describe_counter(papi_handle_t library, const char* name, const char* description);
int papi_sde_add_counter_to_group(papi_handle_t library, const char* name, const char* group_name,
                                  uint32_t combination);

/* A counter that libsde keeps. Any thread may increment it, and it can have an overflow handler. */
int papi_sde_create_counter(papi_handle_t library, const char* name, int mode, void** counter);
int papi_sde_inc_counter(void* counter, long long increment);
int papi_sde_reset_counter(void* counter);
void* papi_sde_get_counter_handle(papi_handle_t library, const char* name);

/* A series of values. A read gives a copy of them all, which is the reader's to free. `name:CNT` is
 * their number. With `compare`, `name:MIN`, `:Q1`, `:MED`, `:Q3` and `:MAX` each give a copy of
 * one. */
int papi_sde_create_recorder(papi_handle_t library, const char* name, size_t value_size,
                             int (*compare)(const void*, const void*), void** recorder);
int papi_sde_record(void* recorder, size_t value_size, const void* value);
int papi_sde_reset_recorder(void* recorder);
int papi_sde_compare_long_long(const void* left, const void* right);
int papi_sde_compare_int(const void* left, const void* right);
int papi_sde_compare_double(const void* left, const void* right);
int papi_sde_compare_float(const void* left, const void* right);

/* A multiset. Elements are equal if their types and their first `key_size` bytes are. */
int papi_sde_create_counting_set(papi_handle_t library, const char* name, void** set);
int papi_sde_counting_set_insert(void* set, size_t element_size, size_t key_size,
                                 const void* element, uint32_t type_id);
int papi_sde_counting_set_remove(void* set, size_t key_size, const void* element, uint32_t type_id);

/* A library defines this function so that `papi_native_avail -sde` can list its events. */
typedef struct papi_sde_fptr_struct_s {
    __typeof__(papi_sde_init)* init;
    __typeof__(papi_sde_shutdown)* shutdown;
    __typeof__(papi_sde_register_counter)* register_counter;
    __typeof__(papi_sde_register_counter_cb)* register_counter_cb;
    __typeof__(papi_sde_unregister_counter)* unregister_counter;
    __typeof__(papi_sde_describe_counter)* describe_counter;
    __typeof__(papi_sde_add_counter_to_group)* add_counter_to_group;
    __typeof__(papi_sde_create_counter)* create_counter;
    __typeof__(papi_sde_inc_counter)* inc_counter;
    __typeof__(papi_sde_create_recorder)* create_recorder;
    __typeof__(papi_sde_create_counting_set)* create_counting_set;
    __typeof__(papi_sde_counting_set_insert)* counting_set_insert;
    __typeof__(papi_sde_counting_set_remove)* counting_set_remove;
    __typeof__(papi_sde_record)* record;
    __typeof__(papi_sde_reset_recorder)* reset_recorder;
    __typeof__(papi_sde_reset_counter)* reset_counter;
    __typeof__(papi_sde_get_counter_handle)* get_counter_handle;
} papi_sde_fptr_struct_t;
papi_handle_t papi_sde_hook_list_events(papi_sde_fptr_struct_t* functions);

#define POPULATE_SDE_FPTR_STRUCT(functions)                                                   \
    do {                                                                                      \
        const papi_sde_fptr_struct_t papi_sde_all_functions = {papi_sde_init,                 \
                                                               papi_sde_shutdown,             \
                                                               papi_sde_register_counter,     \
                                                               papi_sde_register_counter_cb,  \
                                                               papi_sde_unregister_counter,   \
                                                               papi_sde_describe_counter,     \
                                                               papi_sde_add_counter_to_group, \
                                                               papi_sde_create_counter,       \
                                                               papi_sde_inc_counter,          \
                                                               papi_sde_create_recorder,      \
                                                               papi_sde_create_counting_set,  \
                                                               papi_sde_counting_set_insert,  \
                                                               papi_sde_counting_set_remove,  \
                                                               papi_sde_record,               \
                                                               papi_sde_reset_recorder,       \
                                                               papi_sde_reset_counter,        \
                                                               papi_sde_get_counter_handle};  \
        (functions) = papi_sde_all_functions;                                                 \
    } while (0)

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

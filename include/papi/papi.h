/* PAPI's C interface, version 7.2, as Tallis provides it. docs/papi.md has the details.
 *
 * Unless a comment says otherwise, a function returns PAPI_OK or a negative error code. After an
 * error, PAPI_perror prints its cause and its fix. */
#ifndef _PAPI
#define _PAPI

#include <limits.h>
#include <signal.h>
#include <sys/types.h>

#include "papiStdEventDefs.h"

/* The Fortran include files are made from this one: keep each constant a plain number. */

/* ---- Versions. Build systems read PAPI_VERSION's line with a pattern, so it has no spaces. */

/* clang-format off */
#define PAPI_VERSION PAPI_VERSION_NUMBER(7,2,0,0)
/* clang-format on */
#define PAPI_VER_CURRENT (PAPI_VERSION & 0xffff0000)
#define PAPI_VERSION_NUMBER(a, b, c, d) ((a)*0x1000000 + (b)*0x10000 + (c)*0x100 + (d))
#define PAPI_VERSION_MAJOR(version) (0xff & ((version) >> 24))
#define PAPI_VERSION_MINOR(version) (0xff & ((version) >> 16))
#define PAPI_VERSION_REVISION(version) (0xff & ((version) >> 8))
#define PAPI_VERSION_INCREMENT(version) (0xff & (version))

/* ---- Constants. */

/* Results. PAPI_strerror puts each into words. */
#define PAPI_OK 0
#define PAPI_EINVAL (-1)
#define PAPI_ENOMEM (-2)
#define PAPI_ESYS (-3)
#define PAPI_ECMP (-4)
#define PAPI_ESBSTR (-4)
#define PAPI_ECLOST (-5)
#define PAPI_EBUG (-6)
#define PAPI_ENOEVNT (-7)
#define PAPI_ECNFLCT (-8)
#define PAPI_ENOTRUN (-9)
#define PAPI_EISRUN (-10)
#define PAPI_ENOEVST (-11)
#define PAPI_ENOTPRESET (-12)
#define PAPI_ENOCNTR (-13)
#define PAPI_EMISC (-14)
#define PAPI_EPERM (-15)
#define PAPI_ENOINIT (-16)
#define PAPI_ENOCMP (-17)
#define PAPI_ENOSUPP (-18)
#define PAPI_ENOIMPL (-19)
#define PAPI_EBUF (-20)
#define PAPI_EINVAL_DOM (-21)
#define PAPI_EATTR (-22)
#define PAPI_ECOUNT (-23)
#define PAPI_ECOMBO (-24)
#define PAPI_ECMP_DISABLED (-25)
#define PAPI_EDELAY_INIT (-26)
#define PAPI_EMULPASS (-27)
#define PAPI_PARTIAL (-28)
#define PAPI_NUM_ERRORS 29

/* The handle of no event set. */
#define PAPI_NULL (-1)

/* Sizes of text buffers, with the NUL, and of arrays. */
#define PAPI_INIT_SLOTS 64
#define PAPI_MIN_STR_LEN 64
#define PAPI_MAX_STR_LEN 128
#define PAPI_2MAX_STR_LEN 256
#define PAPI_HUGE_STR_LEN 1024
#define PAPI_PMU_MAX 80
#define PAPI_MH_MAX_LEVELS 6
#define PAPI_MAX_MEM_HIERARCHY_LEVELS 4
#define PAPI_MAX_INFO_TERMS 12
#define PAPI_MAX_COMP_QUALS 8

/* The bits of PAPI_is_initialized. */
#define PAPI_NOT_INITED 0x0
#define PAPI_LOW_LEVEL_INITED 0x1
#define PAPI_HIGH_LEVEL_INITED 0x2
#define PAPI_THREAD_LEVEL_INITED 0x4

/* The bits of PAPI_state. */
#define PAPI_STOPPED 0x1
#define PAPI_RUNNING 0x2
#define PAPI_PAUSED 0x4
#define PAPI_NOT_INIT 0x8
#define PAPI_OVERFLOWING 0x10
#define PAPI_PROFILING 0x20
#define PAPI_MULTIPLEXING 0x40
#define PAPI_ATTACHED 0x80
#define PAPI_CPU_ATTACHED 0x100

/* The levels of PAPI_set_debug. */
#define PAPI_QUIET 0
#define PAPI_VERB_ECONT 1
#define PAPI_VERB_ESTOP 2

/* Domains: the processor modes that count. */
#define PAPI_DOM_USER 0x1
#define PAPI_DOM_MIN 0x1
#define PAPI_DOM_KERNEL 0x2
#define PAPI_DOM_OTHER 0x4
#define PAPI_DOM_SUPERVISOR 0x8
#define PAPI_DOM_ALL 0xf
#define PAPI_DOM_MAX 0xf
#define PAPI_DOM_HWSPEC 0x80000000

/* Granularities: whose work counts. */
#define PAPI_GRN_THR 0x1
#define PAPI_GRN_MIN 0x1
#define PAPI_GRN_PROC 0x2
#define PAPI_GRN_PROCG 0x4
#define PAPI_GRN_SYS 0x8
#define PAPI_GRN_SYS_CPU 0x10
#define PAPI_GRN_MAX 0x10

/* The options of PAPI_get_opt and PAPI_set_opt. */
#define PAPI_DETACH 1
#define PAPI_DEBUG 2
#define PAPI_MULTIPLEX 3
#define PAPI_DEFDOM 4
#define PAPI_DOMAIN 5
#define PAPI_DEFGRN 6
#define PAPI_GRANUL 7
#define PAPI_DEF_MPX_NS 8
#define PAPI_MAX_MPX_CTRS 11
#define PAPI_PROFIL 12
#define PAPI_PRELOAD 13
#define PAPI_CLOCKRATE 14
#define PAPI_MAX_HWCTRS 15
#define PAPI_HWINFO 16
#define PAPI_EXEINFO 17
#define PAPI_MAX_CPUS 18
#define PAPI_ATTACH 19
#define PAPI_SHLIBINFO 20
#define PAPI_LIB_VERSION 21
#define PAPI_COMPONENTINFO 22
#define PAPI_DATA_ADDRESS 23
#define PAPI_INSTR_ADDRESS 24
#define PAPI_DEF_ITIMER 25
#define PAPI_DEF_ITIMER_NS 26
#define PAPI_CPU_ATTACH 27
#define PAPI_INHERIT 28
#define PAPI_USER_EVENTS_FILE 29

/* The values of the PAPI_INHERIT and PAPI_MULTIPLEX options. */
#define PAPI_MULTIPLEX_DEFAULT 0
#define PAPI_MULTIPLEX_FORCE_SW 1
#define PAPI_INHERIT_ALL 1
#define PAPI_INHERIT_NONE 0

/* The flags of PAPI_overflow, PAPI_profil and PAPI_sprofil. */
#define PAPI_PROFIL_POSIX 0x0
#define PAPI_PROFIL_RANDOM 0x1
#define PAPI_PROFIL_WEIGHTED 0x2
#define PAPI_PROFIL_COMPRESS 0x4
#define PAPI_PROFIL_BUCKET_16 0x8
#define PAPI_PROFIL_BUCKET_32 0x10
#define PAPI_PROFIL_BUCKET_64 0x20
#define PAPI_PROFIL_FORCE_SW 0x40
#define PAPI_PROFIL_DATA_EAR 0x80
#define PAPI_PROFIL_INST_EAR 0x100
#define PAPI_PROFIL_BUCKETS 0x38
#define PAPI_OVERFLOW_FORCE_SW 0x40
#define PAPI_OVERFLOW_HARDWARE 0x80

/* The tags of PAPI_get_thr_specific. */
#define PAPI_USR1_TLS 0
#define PAPI_USR2_TLS 1
#define PAPI_TLS_HIGH_LEVEL 2
#define PAPI_NUM_TLS 3
#define PAPI_TLS_USR1 0
#define PAPI_TLS_USR2 1
#define PAPI_TLS_NUM 3
#define PAPI_TLS_ALL_THREADS 16

/* The locks of PAPI_lock. */
#define PAPI_USR1_LOCK 0
#define PAPI_USR2_LOCK 1
#define PAPI_NUM_LOCK 2
#define PAPI_LOCK_USR1 0
#define PAPI_LOCK_USR2 1
#define PAPI_LOCK_NUM 2

/* Who made the processor. */
#define PAPI_VENDOR_UNKNOWN 0
#define PAPI_VENDOR_INTEL 1
#define PAPI_VENDOR_AMD 2
#define PAPI_VENDOR_IBM 3
#define PAPI_VENDOR_CRAY 4
#define PAPI_VENDOR_SUN 5
#define PAPI_VENDOR_FREESCALE 6
#define PAPI_VENDOR_ARM 7
#define PAPI_VENDOR_MIPS 8
#define PAPI_VENDOR_ARM_ARM 65
#define PAPI_VENDOR_ARM_BROADCOM 66
#define PAPI_VENDOR_ARM_CAVIUM 67
#define PAPI_VENDOR_ARM_FUJITSU 70
#define PAPI_VENDOR_ARM_HISILICON 72
#define PAPI_VENDOR_ARM_APM 80
#define PAPI_VENDOR_ARM_QUALCOMM 81

/* The `type` of a cache or a TLB, and its fields. */
#define PAPI_MH_TYPE_EMPTY 0x0
#define PAPI_MH_TYPE_INST 0x1
#define PAPI_MH_TYPE_DATA 0x2
#define PAPI_MH_TYPE_VECTOR 0x4
#define PAPI_MH_TYPE_TRACE 0x8
#define PAPI_MH_TYPE_UNIFIED 0x3
#define PAPI_MH_TYPE_WT 0x0
#define PAPI_MH_TYPE_WB 0x10
#define PAPI_MH_TYPE_UNKNOWN 0x0
#define PAPI_MH_TYPE_LRU 0x100
#define PAPI_MH_TYPE_PSEUDO_LRU 0x200
#define PAPI_MH_TYPE_FIFO 0x400
#define PAPI_MH_TYPE_TLB 0x1000
#define PAPI_MH_TYPE_PREF 0x2000
#define PAPI_MH_TYPE_RD_ALLOC 0x10000
#define PAPI_MH_TYPE_WR_ALLOC 0x20000
#define PAPI_MH_TYPE_RW_ALLOC 0x40000
#define PAPI_MH_CACHE_TYPE(type) (0xf & (type))
#define PAPI_MH_CACHE_WRITE_POLICY(type) (0xf0 & (type))
#define PAPI_MH_CACHE_REPLACEMENT_POLICY(type) (0xf00 & (type))
#define PAPI_MH_CACHE_ALLOCATION_POLICY(type) (0xf0000 & (type))

/* Fortran's indices into PAPI_dmem_info_t. */
#define PAPIF_DMEM_VMPEAK 1
#define PAPIF_DMEM_VMSIZE 2
#define PAPIF_DMEM_RESIDENT 3
#define PAPIF_DMEM_HIGH_WATER 4
#define PAPIF_DMEM_SHARED 5
#define PAPIF_DMEM_TEXT 6
#define PAPIF_DMEM_LIBRARY 7
#define PAPIF_DMEM_HEAP 8
#define PAPIF_DMEM_LOCKED 9
#define PAPIF_DMEM_STACK 10
#define PAPIF_DMEM_PAGESIZE 11
#define PAPIF_DMEM_PTE 12
#define PAPIF_DMEM_MAXVAL 12

/* What PAPI_enum_event steps to. */
enum {
    PAPI_ENUM_EVENTS = 0,
    PAPI_ENUM_FIRST = 1,
    PAPI_PRESET_ENUM_FIRST_COMP = 2,
    PAPI_PRESET_ENUM_AVAIL = 3,
    PAPI_PRESET_ENUM_MSC = 4,
    PAPI_PRESET_ENUM_INS = 5,
    PAPI_PRESET_ENUM_IDL = 6,
    PAPI_PRESET_ENUM_BR = 7,
    PAPI_PRESET_ENUM_CND = 8,
    PAPI_PRESET_ENUM_MEM = 9,
    PAPI_PRESET_ENUM_CACH = 10,
    PAPI_PRESET_ENUM_L1 = 11,
    PAPI_PRESET_ENUM_L2 = 12,
    PAPI_PRESET_ENUM_L3 = 13,
    PAPI_PRESET_ENUM_TLB = 14,
    PAPI_PRESET_ENUM_FP = 15,
    PAPI_PRESET_ENUM_CPU = 16,
    PAPI_PRESET_ENUM_CPU_AVAIL = 17,
    PAPI_NTV_ENUM_UMASKS = 18,
    PAPI_NTV_ENUM_UMASK_COMBOS = 19,
    PAPI_NTV_ENUM_IARR = 20,
    PAPI_NTV_ENUM_DARR = 21,
    PAPI_NTV_ENUM_OPCM = 22,
    PAPI_NTV_ENUM_IEAR = 23,
    PAPI_NTV_ENUM_DEAR = 24,
    PAPI_NTV_ENUM_GROUPS = 25
};
#define PAPI_ENUM_ALL 0

/* The classes of a preset, in its `event_type`. */
#define PAPI_PRESET_BIT_MSC 0x10
#define PAPI_PRESET_BIT_INS 0x20
#define PAPI_PRESET_BIT_IDL 0x40
#define PAPI_PRESET_BIT_BR 0x80
#define PAPI_PRESET_BIT_CND 0x100
#define PAPI_PRESET_BIT_MEM 0x200
#define PAPI_PRESET_BIT_CACH 0x400
#define PAPI_PRESET_BIT_L1 0x800
#define PAPI_PRESET_BIT_L2 0x1000
#define PAPI_PRESET_BIT_L3 0x2000
#define PAPI_PRESET_BIT_TLB 0x4000
#define PAPI_PRESET_BIT_FP 0x8000

/* Other fields of an event. */
#define PAPI_DERIVED 0x1
#define PAPI_NTV_GROUP_AND_MASK 0xff0000
#define PAPI_NTV_GROUP_SHIFT 0x10
enum {
    PAPI_LOCATION_CORE = 0,
    PAPI_LOCATION_CPU = 1,
    PAPI_LOCATION_PACKAGE = 2,
    PAPI_LOCATION_UNCORE = 3
};
enum {
    PAPI_DATATYPE_INT64 = 0,
    PAPI_DATATYPE_UINT64 = 1,
    PAPI_DATATYPE_FP64 = 2,
    PAPI_DATATYPE_BIT64 = 3
};
enum { PAPI_VALUETYPE_RUNNING_SUM = 0, PAPI_VALUETYPE_ABSOLUTE = 1 };
enum {
    PAPI_TIMESCOPE_SINCE_START = 0,
    PAPI_TIMESCOPE_SINCE_LAST = 1,
    PAPI_TIMESCOPE_UNTIL_NEXT = 2,
    PAPI_TIMESCOPE_POINT = 3
};
enum {
    PAPI_UPDATETYPE_ARBITRARY = 0,
    PAPI_UPDATETYPE_PUSH = 1,
    PAPI_UPDATETYPE_PULL = 2,
    PAPI_UPDATETYPE_FIXEDFREQ = 3
};

/* The top two bits of a code give its kind. */
#define IS_NATIVE(code) ((PAPI_UE_MASK & (code)) == PAPI_NATIVE_MASK)
#define IS_PRESET(code) ((PAPI_PRESET_MASK & (code)) && !(PAPI_NATIVE_MASK & (code)))
#define IS_USER_DEFINED(code) ((PAPI_PRESET_MASK & (code)) && (PAPI_NATIVE_MASK & (code)))

/* Devices. */
typedef enum {
    PAPI_DEV_TYPE_ID__CPU = 0,
    PAPI_DEV_TYPE_ID__CUDA = 1,
    PAPI_DEV_TYPE_ID__ROCM = 2,
    PAPI_DEV_TYPE_ID__MAX_NUM = 3
} PAPI_dev_type_id_e;
enum {
    PAPI_DEV_TYPE_ENUM__FIRST = 0,
    PAPI_DEV_TYPE_ENUM__CPU = 1,
    PAPI_DEV_TYPE_ENUM__CUDA = 2,
    PAPI_DEV_TYPE_ENUM__ROCM = 4,
    PAPI_DEV_TYPE_ENUM__ALL = 7
};
typedef enum {
    PAPI_DEV_TYPE_ATTR__INT_PAPI_ID = 0,
    PAPI_DEV_TYPE_ATTR__INT_VENDOR_ID = 1,
    PAPI_DEV_TYPE_ATTR__CHAR_NAME = 2,
    PAPI_DEV_TYPE_ATTR__INT_COUNT = 3,
    PAPI_DEV_TYPE_ATTR__CHAR_STATUS = 4
} PAPI_dev_type_attr_e;
typedef enum {
    PAPI_DEV_ATTR__CPU_CHAR_NAME = 0,
    PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_SIZE = 1,
    PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_SIZE = 2,
    PAPI_DEV_ATTR__CPU_UINT_L2U_CACHE_SIZE = 3,
    PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_SIZE = 4,
    PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_LINE_SIZE = 5,
    PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_LINE_SIZE = 6,
    PAPI_DEV_ATTR__CPU_UINT_L2U_CACHE_LINE_SIZE = 7,
    PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_LINE_SIZE = 8,
    PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_LINE_COUNT = 9,
    PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_LINE_COUNT = 10,
    PAPI_DEV_ATTR__CPU_UINT_L2U_CACHE_LINE_COUNT = 11,
    PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_LINE_COUNT = 12,
    PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_ASSOC = 13,
    PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_ASSOC = 14,
    PAPI_DEV_ATTR__CPU_UINT_L2U_CACHE_ASSOC = 15,
    PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_ASSOC = 16,
    PAPI_DEV_ATTR__CPU_UINT_SOCKET_COUNT = 17,
    PAPI_DEV_ATTR__CPU_UINT_NUMA_COUNT = 18,
    PAPI_DEV_ATTR__CPU_UINT_CORE_COUNT = 19,
    PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT = 20,
    PAPI_DEV_ATTR__CPU_UINT_FAMILY = 21,
    PAPI_DEV_ATTR__CPU_UINT_MODEL = 22,
    PAPI_DEV_ATTR__CPU_UINT_STEPPING = 23,
    PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE = 24,
    PAPI_DEV_ATTR__CPU_UINT_THR_NUMA_AFFINITY = 25,
    PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA = 26,
    PAPI_DEV_ATTR__CUDA_ULONG_UID = 27,
    PAPI_DEV_ATTR__CUDA_CHAR_DEVICE_NAME = 28,
    PAPI_DEV_ATTR__CUDA_UINT_WARP_SIZE = 29,
    PAPI_DEV_ATTR__CUDA_UINT_SHM_PER_BLK = 30,
    PAPI_DEV_ATTR__CUDA_UINT_SHM_PER_SM = 31,
    PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_X = 32,
    PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_Y = 33,
    PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_Z = 34,
    PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_X = 35,
    PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_Y = 36,
    PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_Z = 37,
    PAPI_DEV_ATTR__CUDA_UINT_THR_PER_BLK = 38,
    PAPI_DEV_ATTR__CUDA_UINT_SM_COUNT = 39,
    PAPI_DEV_ATTR__CUDA_UINT_MULTI_KERNEL = 40,
    PAPI_DEV_ATTR__CUDA_UINT_MAP_HOST_MEM = 41,
    PAPI_DEV_ATTR__CUDA_UINT_MEMCPY_OVERLAP = 42,
    PAPI_DEV_ATTR__CUDA_UINT_UNIFIED_ADDR = 43,
    PAPI_DEV_ATTR__CUDA_UINT_MANAGED_MEM = 44,
    PAPI_DEV_ATTR__CUDA_UINT_COMP_CAP_MAJOR = 45,
    PAPI_DEV_ATTR__CUDA_UINT_COMP_CAP_MINOR = 46,
    PAPI_DEV_ATTR__CUDA_UINT_BLK_PER_SM = 47,
    PAPI_DEV_ATTR__ROCM_ULONG_UID = 48,
    PAPI_DEV_ATTR__ROCM_CHAR_DEVICE_NAME = 49,
    PAPI_DEV_ATTR__ROCM_UINT_WAVEFRONT_SIZE = 50,
    PAPI_DEV_ATTR__ROCM_UINT_WORKGROUP_SIZE = 51,
    PAPI_DEV_ATTR__ROCM_UINT_WAVE_PER_CU = 52,
    PAPI_DEV_ATTR__ROCM_UINT_SHM_PER_WG = 53,
    PAPI_DEV_ATTR__ROCM_UINT_WG_DIM_X = 54,
    PAPI_DEV_ATTR__ROCM_UINT_WG_DIM_Y = 55,
    PAPI_DEV_ATTR__ROCM_UINT_WG_DIM_Z = 56,
    PAPI_DEV_ATTR__ROCM_UINT_GRD_DIM_X = 57,
    PAPI_DEV_ATTR__ROCM_UINT_GRD_DIM_Y = 58,
    PAPI_DEV_ATTR__ROCM_UINT_GRD_DIM_Z = 59,
    PAPI_DEV_ATTR__ROCM_UINT_CU_COUNT = 60,
    PAPI_DEV_ATTR__ROCM_UINT_SIMD_PER_CU = 61,
    PAPI_DEV_ATTR__ROCM_UINT_COMP_CAP_MAJOR = 62,
    PAPI_DEV_ATTR__ROCM_UINT_COMP_CAP_MINOR = 63
} PAPI_dev_attr_e;

/* ---- Types. Their layouts are the binary interface. */

#define long_long long long
#define u_long_long unsigned long long

#ifdef __cplusplus
extern "C" {
#endif

typedef void* vptr_t;
typedef unsigned long PAPI_thread_id_t;
typedef char* PAPI_user_defined_events_file_t;
typedef int (*PAPI_debug_handler_t)(int error);
/* `address` is the program's next instruction, and `context` its ucontext_t. */
typedef void (*PAPI_overflow_handler_t)(int set, void* address, long long vector, void* context);

typedef struct event_info {
    unsigned int event_code;
    char symbol[PAPI_HUGE_STR_LEN];
    char short_descr[PAPI_MIN_STR_LEN];
    char long_descr[PAPI_HUGE_STR_LEN];
    int component_index;
    char units[PAPI_MIN_STR_LEN];
    int location, data_type, value_type, timescope, update_type, update_freq;
    unsigned int count; /* of the terms in `code` and `name`; 0 if it cannot be counted */
    unsigned int event_type;
    char derived[PAPI_MIN_STR_LEN];
    char postfix[PAPI_2MAX_STR_LEN];
    unsigned int code[PAPI_MAX_INFO_TERMS];
    char name[PAPI_MAX_INFO_TERMS][PAPI_2MAX_STR_LEN];
    char note[PAPI_HUGE_STR_LEN]; /* the origin of its values, or why it cannot be counted */
    /* Since 7.2. */
    int num_quals;
    char quals[PAPI_MAX_COMP_QUALS][PAPI_HUGE_STR_LEN];
    char quals_descrs[PAPI_MAX_COMP_QUALS][PAPI_HUGE_STR_LEN];
} PAPI_event_info_t;

typedef struct _papi_component_option {
    char name[PAPI_MAX_STR_LEN];
    char short_name[PAPI_MIN_STR_LEN];
    char description[PAPI_MAX_STR_LEN];
    char version[PAPI_MIN_STR_LEN];
    char support_version[PAPI_MIN_STR_LEN];
    char kernel_version[PAPI_MIN_STR_LEN];
    char disabled_reason[PAPI_HUGE_STR_LEN];
    int disabled;                                      /* 0, or an error code */
    char partially_disabled_reason[PAPI_HUGE_STR_LEN]; /* these two since 7.2 */
    int partially_disabled;
    int initialized;
    int CmpIdx;
    int num_cntrs, num_mpx_cntrs, num_preset_events, num_native_events;
    int default_domain, available_domains, default_granularity, available_granularities;
    int hardware_intr_sig;
    int component_type;
    char* pmu_names[PAPI_PMU_MAX];
    int reserved[8];
    unsigned int hardware_intr : 1, precise_intr : 1, posix1b_timers : 1, kernel_profile : 1;
    unsigned int kernel_multiplex : 1, fast_counter_read : 1, fast_real_timer : 1;
    unsigned int fast_virtual_timer : 1, attach : 1, attach_must_ptrace : 1, cntr_umasks : 1;
    unsigned int cpu : 1, inherit : 1, reserved_bits : 19;
} PAPI_component_info_t;

/* An associativity of SHRT_MAX is full; one of 0 is unknown. Sizes are in bytes. */
typedef struct _papi_mh_tlb_info {
    int type, num_entries, page_size, associativity;
} PAPI_mh_tlb_info_t;

typedef struct _papi_mh_cache_info {
    int type, size, line_size, num_lines, associativity;
} PAPI_mh_cache_info_t;

typedef struct _papi_mh_level_info {
    PAPI_mh_tlb_info_t tlb[PAPI_MH_MAX_LEVELS];
    PAPI_mh_cache_info_t cache[PAPI_MH_MAX_LEVELS];
} PAPI_mh_level_t;

typedef struct _papi_mh_info {
    int levels;
    PAPI_mh_level_t level[PAPI_MAX_MEM_HIERARCHY_LEVELS];
} PAPI_mh_info_t;

typedef struct _papi_hw_info {
    int ncpu;    /* in a NUMA node */
    int threads; /* in a core */
    int cores;   /* in a socket */
    int sockets, nnodes, totalcpus;
    int vendor;
    char vendor_string[PAPI_MAX_STR_LEN];
    int model;
    char model_string[PAPI_MAX_STR_LEN];
    float revision;
    int cpuid_family, cpuid_model, cpuid_stepping;
    int cpu_max_mhz, cpu_min_mhz;
    PAPI_mh_info_t mem_hierarchy;
    int virtualized;
    char virtual_vendor_string[PAPI_MAX_STR_LEN];
    char virtual_vendor_version[PAPI_MAX_STR_LEN];
    float mhz; /* these two repeat cpu_max_mhz */
    int clock_mhz;
    int reserved[8];
} PAPI_hw_info_t;

typedef struct _papi_address_map {
    char name[PAPI_HUGE_STR_LEN];
    vptr_t text_start, text_end, data_start, data_end, bss_start, bss_end;
} PAPI_address_map_t;

typedef struct _papi_program_info {
    char fullname[PAPI_HUGE_STR_LEN];
    PAPI_address_map_t address_info;
} PAPI_exe_info_t;

typedef struct _papi_shared_lib_info {
    PAPI_address_map_t* map;
    int count;
} PAPI_shlib_info_t;

/* In KiB, but for `pagesize`, which is in bytes. */
typedef struct _dmem_t {
    long long peak, size, resident, high_water_mark, shared, text, library, heap, locked, stack;
    long long pagesize, pte;
} PAPI_dmem_info_t;

/* A sample at `address` goes to bucket ((address - pr_off) * pr_scale) >> 17. */
typedef struct _papi_sprofil {
    void* pr_base;
    unsigned pr_size; /* in bytes */
    vptr_t pr_off;
    unsigned pr_scale;
} PAPI_sprofil_t;

/* For PAPI_TLS_ALL_THREADS. `num` is the room in the arrays, and then how much was used. */
typedef struct _papi_all_thr_spec {
    int num;
    PAPI_thread_id_t* id;
    void** data;
} PAPI_all_thr_spec_t;

typedef struct _papi_mpx_info {
    int timer_sig, timer_num, timer_us;
} PAPI_mpx_info_t;

typedef struct _papi_addr_range_option {
    int eventset;
    vptr_t start, end;
    int start_off, end_off;
} PAPI_addr_range_option_t;

typedef struct _papi_attach_option {
    int eventset;
    unsigned long tid;
} PAPI_attach_option_t;

typedef struct _papi_cpu_option {
    int eventset;
    unsigned int cpu_num;
} PAPI_cpu_option_t;

typedef struct _papi_debug_option {
    int level;
    PAPI_debug_handler_t handler;
} PAPI_debug_option_t;

typedef struct _papi_domain_option {
    int def_cidx, eventset, domain;
} PAPI_domain_option_t;

typedef struct _papi_granularity_option {
    int def_cidx, eventset, granularity;
} PAPI_granularity_option_t;

typedef struct _papi_inherit_option {
    int eventset, inherit;
} PAPI_inherit_option_t;

typedef struct _papi_itimer_option {
    int itimer_num, itimer_sig, ns, flags;
} PAPI_itimer_option_t;

typedef struct _papi_multiplex_option {
    int eventset, ns, flags;
} PAPI_multiplex_option_t;

typedef struct _papi_preload_option {
    char lib_preload_env[PAPI_MAX_STR_LEN];
    char lib_preload_sep;
    char lib_dir_env[PAPI_MAX_STR_LEN];
    char lib_dir_sep;
} PAPI_preload_info_t;

typedef union {
    PAPI_preload_info_t preload;
    PAPI_addr_range_option_t addr;
    PAPI_attach_option_t attach;
    PAPI_component_info_t* cmp_info;
    PAPI_cpu_option_t cpu;
    PAPI_debug_option_t debug;
    PAPI_domain_option_t domain, defdomain;
    PAPI_exe_info_t* exe_info;
    PAPI_granularity_option_t granularity, defgranularity;
    PAPI_hw_info_t* hw_info;
    PAPI_inherit_option_t inherit;
    PAPI_itimer_option_t itimer;
    PAPI_multiplex_option_t multiplex;
    PAPI_shlib_info_t* shlib_info;
    PAPI_user_defined_events_file_t events_file;
} PAPI_option_t;

#pragma GCC visibility push(default)

/* ---- The library. */

/* Give it PAPI_VER_CURRENT, which it returns on success. */
int PAPI_library_init(int version);
/* Returns the PAPI_*_INITED bits. */
int PAPI_is_initialized(void);
/* Destroys every event set. */
void PAPI_shutdown(void);
int PAPI_set_debug(int level);
/* NULL for an unknown code. */
char* PAPI_strerror(int error);
#define PAPI_descr_error(error) PAPI_strerror(error)
/* Prints the calling thread's latest error on stderr. */
void PAPI_perror(const char* prefix);

/* ---- Events. */

int PAPI_event_name_to_code(const char* name, int* code);
/* `name` holds PAPI_MAX_STR_LEN bytes. */
int PAPI_event_code_to_name(int code, char* name);
int PAPI_get_event_info(int code, PAPI_event_info_t* info);
/* PAPI_OK if it can be counted here. */
int PAPI_query_event(int code);
int PAPI_query_named_event(const char* name);
/* Steps `code` to another event of its kind. PAPI_ENOEVNT when there is none. */
int PAPI_enum_event(int* code, int modifier);
int PAPI_enum_cmp_event(int* code, int modifier, int component);

/* ---- Components. Those that return a number or an index return errors below zero. */

int PAPI_num_components(void);
const PAPI_component_info_t* PAPI_get_component_info(int component);
int PAPI_get_component_index(const char* name);
int PAPI_get_event_component(int code);
#define PAPI_COMPONENT_INDEX(code) PAPI_get_event_component(code)
int PAPI_num_hwctrs(void);
int PAPI_num_cmp_hwctrs(int component);
/* Only before PAPI_library_init. */
int PAPI_disable_component(int component);
int PAPI_disable_component_by_name(const char* name);

/* ---- Building event sets. */

/* `*set` must be PAPI_NULL. */
int PAPI_create_eventset(int* set);
/* Removes its events and options. */
int PAPI_cleanup_eventset(int set);
/* It must be empty. */
int PAPI_destroy_eventset(int* set);
/* A set needs a component before its options are set. Its first event also gives it one. */
int PAPI_assign_eventset_component(int set, int component);
int PAPI_get_eventset_component(int set);
int PAPI_add_event(int set, int code);
int PAPI_add_named_event(int set, const char* name);
int PAPI_remove_event(int set, int code);
int PAPI_remove_named_event(int set, const char* name);
/* If one after the first fails, these two return how many succeeded. */
int PAPI_add_events(int set, int* codes, int count);
int PAPI_remove_events(int set, int* codes, int count);
/* Returns their number. */
int PAPI_num_events(int set);
/* `*count` is the room in `codes`, and then the number of events. */
int PAPI_list_events(int set, int* codes, int* count);
int PAPI_state(int set, int* state);

/* ---- Counting. `values` has one for each event. An incomplete count is PAPI_ECLOST. */

/* Counts from zero. */
int PAPI_start(int set);
/* `values` may be NULL. */
int PAPI_stop(int set, long long* values);
int PAPI_read(int set, long long* values);
/* Also gives PAPI_get_real_cyc. */
int PAPI_read_ts(int set, long long* values, long long* cycles);
/* Adds the counts to `values`, and resets. */
int PAPI_accum(int set, long long* values);
int PAPI_reset(int set);
int PAPI_write(int set, long long* values);

/* ---- Options. Getting one that is a plain number returns it. */

int PAPI_get_opt(int option, PAPI_option_t* value);
int PAPI_get_cmp_opt(int option, PAPI_option_t* value, int component);
int PAPI_set_opt(int option, PAPI_option_t* value);
/* These four set the default for new sets. */
int PAPI_set_domain(int domain);
int PAPI_set_cmp_domain(int domain, int component);
int PAPI_set_granularity(int granularity);
int PAPI_set_cmp_granularity(int granularity, int component);
int PAPI_attach(int set, unsigned long thread);
int PAPI_detach(int set);
int PAPI_multiplex_init(void);
int PAPI_set_multiplex(int set);
/* Returns 1 or 0. */
int PAPI_get_multiplex(int set);

/* ---- Sampling, after every `threshold` occurrences of an event. A threshold of 0 ends it. */

int PAPI_overflow(int set, int code, int threshold, int flags, PAPI_overflow_handler_t handler);
/* The positions in the set of the events in a handler's `vector`. `*count` is the room. */
int PAPI_get_overflow_event_index(int set, long long vector, int* positions, int* count);
int PAPI_profil(void* buckets, unsigned bytes, vptr_t offset, unsigned scale, int set, int code,
                int threshold, int flags);
int PAPI_sprofil(PAPI_sprofil_t* ranges, int count, int set, int code, int threshold, int flags);

/* ---- Threads. Every call works in a thread that never registered. */

int PAPI_thread_init(unsigned long (*identify)(void));
unsigned long PAPI_thread_id(void);
int PAPI_register_thread(void);
int PAPI_unregister_thread(void);
int PAPI_list_threads(unsigned long* ids, int* count);
int PAPI_get_thr_specific(int tag, void** data);
int PAPI_set_thr_specific(int tag, void* data);
int PAPI_lock(int lock);
int PAPI_unlock(int lock);

/* ---- Clocks: real is the wall clock, and virtual the calling thread's CPU time. */

long long PAPI_get_real_cyc(void);
long long PAPI_get_real_nsec(void);
long long PAPI_get_real_usec(void);
long long PAPI_get_virt_cyc(void);
long long PAPI_get_virt_nsec(void);
long long PAPI_get_virt_usec(void);

/* ---- The machine and the process. */

const PAPI_hw_info_t* PAPI_get_hardware_info(void);
const PAPI_exe_info_t* PAPI_get_executable_info(void);
/* Good until the next call. */
const PAPI_shlib_info_t* PAPI_get_shared_lib_info(void);
int PAPI_get_dmem_info(PAPI_dmem_info_t* info);
int PAPI_enum_dev_type(int modifier, void** handle);
int PAPI_get_dev_type_attr(void* handle, PAPI_dev_type_attr_e attribute, void* value);
int PAPI_get_dev_attr(void* handle, int device, PAPI_dev_attr_e attribute, void* value);

/* ---- Rates. The first call starts counting; each later one reports on the time since the last. */

int PAPI_flips_rate(int code, float* real_seconds, float* cpu_seconds, long long* count,
                    float* millions_per_second);
int PAPI_flops_rate(int code, float* real_seconds, float* cpu_seconds, long long* count,
                    float* millions_per_second);
int PAPI_ipc(float* real_seconds, float* cpu_seconds, long long* count, float* per_cycle);
int PAPI_epc(int code, float* real_seconds, float* cpu_seconds, long long* reference_cycles,
             long long* cycles, long long* count, float* per_cycle);
int PAPI_rate_stop(void);

/* ---- Regions. PAPI_EVENTS says what to count, and a report is written at exit. */

int PAPI_hl_region_begin(const char* region);
int PAPI_hl_read(const char* region);
int PAPI_hl_region_end(const char* region);
/* Stops the calling thread's counting until its next region. */
int PAPI_hl_stop(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

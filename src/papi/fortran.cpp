// The Fortran routines. Arguments come by reference, and the length of each string after them all.
#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "core/event_name.hpp"
#include "papi/event_set.hpp"

namespace {

// The lower half of the length, which some compilers pass as 32 bits and some as 64.
using Length = unsigned;

std::string text_of(const char* text, Length length) {
    return std::string{tallis::core::trimmed({text, strnlen(text, length)})};
}

// Cut to fit, and filled with spaces.
void put(char* place, Length length, std::string_view text) {
    std::fill(place + text.copy(place, length), place + length, ' ');
}

template <typename Call>
int with_text(const char* text, Length length, Call call) {
    return tallis::papi::guarded([=] { return call(text_of(text, length).c_str()); });
}

long long number_of(vptr_t address) {
    return reinterpret_cast<std::intptr_t>(address);
}

constinit thread_local void* device_type = nullptr;

// Room for any attribute of a device. A number's lower half comes first.
union Attribute {
    const char* words;
    int number;

    void give(bool is_text, int& value, char* text, Length length) const {
        if (is_text)
            put(text, length, words);
        else
            value = number;
    }
};

// `mode` is the option of a set, or the one for the default.
int get_setting(int set, int& setting, int mode, int of_set, int of_default) {
    if (mode != of_set && mode != of_default) return PAPI_EINVAL;
    PAPI_option_t option{};
    option.domain.eventset = set;  // a granularity's fields are in the same places
    const int result = PAPI_get_opt(mode, &option);
    if (result < 0) return result;
    setting = mode == of_set ? option.domain.domain : result;
    return PAPI_OK;
}

}  // namespace

// Defines a routine under the four names that compilers give it. A call may be within a region, so
// the whole routine is a gate.
#define ROUTINE(lower, upper, parameters, ...)                                                  \
    extern "C" TALLIS_GATE void papif_##lower parameters {                                      \
        TALLIS_LIBRARY_CALL;                                                                    \
        __VA_ARGS__;                                                                            \
    }                                                                                           \
    extern "C" __attribute__((alias("papif_" #lower),                                           \
                              visibility("default"))) decltype(papif_##lower) papif_##lower##_, \
        papif_##lower##__, PAPIF_##upper

// Those that are the C function of the same name, with its result as the last argument.
#define ROUTINE_0(lower, upper) ROUTINE(lower, upper, (int& result), result = PAPI_##lower())
#define ROUTINE_1(lower, upper) \
    ROUTINE(lower, upper, (const int& first, int& result), result = PAPI_##lower(first))
#define ROUTINE_2(lower, upper)                                               \
    ROUTINE(lower, upper, (const int& first, const int& second, int& result), \
            result = PAPI_##lower(first, second))
#define ROUTINE_OF_HANDLE(lower, upper) \
    ROUTINE(lower, upper, (int* set, int& result), result = PAPI_##lower(set))
#define ROUTINE_OF_VALUES(lower, upper)                                     \
    ROUTINE(lower, upper, (const int& set, long long* values, int& result), \
            result = PAPI_##lower(set, values))
#define ROUTINE_OF_CODES(lower, upper)                                                 \
    ROUTINE(lower, upper, (const int& set, int* codes, const int& count, int& result), \
            result = PAPI_##lower(set, codes, count))
#define ROUTINE_OF_NAME(lower, upper)                                     \
    ROUTINE(lower, upper, (const char* name, int& result, Length length), \
            result = with_text(name, length, PAPI_##lower))
#define ROUTINE_OF_SET_AND_NAME(lower, upper)                                             \
    ROUTINE(lower, upper, (const int& set, const char* name, int& result, Length length), \
            result = with_text(name, length, [&](auto text) { return PAPI_##lower(set, text); }))
#define ROUTINE_OF_RATE(lower, upper)                                                           \
    ROUTINE(                                                                                    \
        lower, upper,                                                                           \
        (const int& code, float* real, float* cpu, long long* count, float* rate, int& result), \
        result = PAPI_##lower(code, real, cpu, count, rate))
#define CLOCK(lower, upper) ROUTINE(lower, upper, (long long& time), time = PAPI_##lower())

ROUTINE_0(hl_stop, HL_STOP);
ROUTINE_0(is_initialized, IS_INITIALIZED);
ROUTINE_0(multiplex_init, MULTIPLEX_INIT);
ROUTINE_0(num_hwctrs, NUM_HWCTRS);
ROUTINE_0(rate_stop, RATE_STOP);
ROUTINE_0(register_thread, REGISTER_THREAD);
ROUTINE_0(unregister_thread, UNREGISTER_THREAD);
ROUTINE_1(cleanup_eventset, CLEANUP_EVENTSET);
ROUTINE_1(get_multiplex, GET_MULTIPLEX);
ROUTINE_1(lock, LOCK);
ROUTINE_1(num_cmp_hwctrs, NUM_CMP_HWCTRS);
ROUTINE_1(num_events, NUM_EVENTS);
ROUTINE_1(query_event, QUERY_EVENT);
ROUTINE_1(reset, RESET);
ROUTINE_1(set_debug, SET_DEBUG);
ROUTINE_1(set_domain, SET_DOMAIN);
ROUTINE_1(set_granularity, SET_GRANULARITY);
ROUTINE_1(set_multiplex, SET_MULTIPLEX);
ROUTINE_1(start, START);
ROUTINE_1(unlock, UNLOCK);
ROUTINE_2(add_event, ADD_EVENT);
ROUTINE_2(assign_eventset_component, ASSIGN_EVENTSET_COMPONENT);
ROUTINE_2(remove_event, REMOVE_EVENT);
ROUTINE_2(set_cmp_domain, SET_CMP_DOMAIN);
ROUTINE_2(set_cmp_granularity, SET_CMP_GRANULARITY);
ROUTINE_OF_HANDLE(create_eventset, CREATE_EVENTSET);
ROUTINE_OF_HANDLE(destroy_eventset, DESTROY_EVENTSET);
ROUTINE_OF_VALUES(accum, ACCUM);
ROUTINE_OF_VALUES(read, READ);
ROUTINE_OF_VALUES(stop, STOP);
ROUTINE_OF_VALUES(write, WRITE);
ROUTINE_OF_CODES(add_events, ADD_EVENTS);
ROUTINE_OF_CODES(remove_events, REMOVE_EVENTS);
ROUTINE_OF_NAME(hl_read, HL_READ);
ROUTINE_OF_NAME(hl_region_begin, HL_REGION_BEGIN);
ROUTINE_OF_NAME(hl_region_end, HL_REGION_END);
ROUTINE_OF_NAME(query_named_event, QUERY_NAMED_EVENT);
ROUTINE_OF_SET_AND_NAME(add_named_event, ADD_NAMED_EVENT);
ROUTINE_OF_SET_AND_NAME(remove_named_event, REMOVE_NAMED_EVENT);
ROUTINE_OF_RATE(flips_rate, FLIPS_RATE);
ROUTINE_OF_RATE(flops_rate, FLOPS_RATE);
CLOCK(get_real_cyc, GET_REAL_CYC);
CLOCK(get_real_nsec, GET_REAL_NSEC);
CLOCK(get_real_usec, GET_REAL_USEC);
CLOCK(get_virt_cyc, GET_VIRT_CYC);
CLOCK(get_virt_usec, GET_VIRT_USEC);

ROUTINE(library_init, LIBRARY_INIT, (int& version), version = PAPI_library_init(version));
ROUTINE(shutdown, SHUTDOWN, (), PAPI_shutdown());
ROUTINE(perror, PERROR, (const char* prefix, Length length),
        PAPI_perror(text_of(prefix, length).c_str()));

ROUTINE(thread_init, THREAD_INIT, (unsigned long (*identify)(), int& result),
        result = PAPI_thread_init(identify));
ROUTINE(thread_id, THREAD_ID, (unsigned long& id), id = PAPI_thread_id());

ROUTINE(enum_event, ENUM_EVENT, (int* code, const int& modifier, int& result),
        result = PAPI_enum_event(code, modifier));
ROUTINE(event_name_to_code, EVENT_NAME_TO_CODE,
        (const char* name, int* code, int& result, Length length),
        result = with_text(name, length,
                           [=](auto text) { return PAPI_event_name_to_code(text, code); }));
ROUTINE(event_code_to_name, EVENT_CODE_TO_NAME,
        (const int& code, char* name, int& result, Length length), {
            std::array<char, PAPI_MAX_STR_LEN> found{};
            result = PAPI_event_code_to_name(code, found.data());
            put(name, length, found.data());
        });
ROUTINE(get_event_info, GET_EVENT_INFO,
        (const int& code, char* name, char* description, char* label, int& count, char* note,
         int& flags, int& result, Length name_length, Length description_length,
         Length label_length, Length note_length),
        {
            PAPI_event_info_t info{};
            result = PAPI_get_event_info(code, &info);
            put(name, name_length, info.symbol);
            put(description, description_length, info.long_descr);
            put(label, label_length, info.short_descr);
            put(note, note_length, info.note);
            count = static_cast<int>(info.count);
            flags = count > 1 ? PAPI_DERIVED : 0;
        });

ROUTINE(list_events, LIST_EVENTS, (const int& set, int* codes, int* count, int& result),
        result = PAPI_list_events(set, codes, count));
ROUTINE(state, STATE, (const int& set, int* state, int& result), result = PAPI_state(set, state));
ROUTINE(read_ts, READ_TS, (const int& set, long long* values, long long* cycles, int& result),
        result = PAPI_read_ts(set, values, cycles));
ROUTINE(ipc, IPC, (float* real, float* cpu, long long* count, float* rate, int& result),
        result = PAPI_ipc(real, cpu, count, rate));
ROUTINE(epc, EPC,
        (const int& code, float* real, float* cpu, long long* reference, long long* cycles,
         long long* count, float* rate, int& result),
        result = PAPI_epc(code, real, cpu, reference, cycles, count, rate));

ROUTINE(get_clockrate, GET_CLOCKRATE, (int& mhz), mhz = PAPI_get_opt(PAPI_CLOCKRATE, nullptr));
ROUTINE(get_domain, GET_DOMAIN, (const int& set, int& domain, const int& mode, int& result),
        result = get_setting(set, domain, mode, PAPI_DOMAIN, PAPI_DEFDOM));
ROUTINE(get_granularity, GET_GRANULARITY,
        (const int& set, int& granularity, const int& mode, int& result),
        result = get_setting(set, granularity, mode, PAPI_GRANUL, PAPI_DEFGRN));
ROUTINE(get_preload, GET_PRELOAD, (char* variable, int& result, Length length), {
    PAPI_option_t option{};
    result = PAPI_get_opt(PAPI_PRELOAD, &option);
    put(variable, length, option.preload.lib_preload_env);
});
ROUTINE(set_event_domain, SET_EVENT_DOMAIN, (const int& set, const int& domain, int& result), {
    PAPI_option_t option{.domain{.eventset = set, .domain = domain}};
    result = PAPI_set_opt(PAPI_DOMAIN, &option);
});
ROUTINE(set_inherit, SET_INHERIT, (const int& inherit, int& result),
        result = tallis::papi::guarded([&] {
            tallis::papi::set_default_inheritance(inherit != 0);
        }));

ROUTINE(get_dmem_info, GET_DMEM_INFO, (PAPI_dmem_info_t * info, int& result),
        result = PAPI_get_dmem_info(info));
ROUTINE(get_exe_info, GET_EXE_INFO,
        (char* path, char* name, long long& text_start, long long& text_end, long long& data_start,
         long long& data_end, long long& bss_start, long long& bss_end, int& result,
         Length path_length, Length name_length),
        {
            PAPI_option_t option{};
            result = PAPI_get_opt(PAPI_EXEINFO, &option);
            if (result != PAPI_OK) return;
            const PAPI_address_map_t& map = option.exe_info->address_info;
            put(path, path_length, option.exe_info->fullname);
            put(name, name_length, map.name);
            text_start = number_of(map.text_start);
            text_end = number_of(map.text_end);
            data_start = number_of(map.data_start);
            data_end = number_of(map.data_end);
            bss_start = number_of(map.bss_start);
            bss_end = number_of(map.bss_end);
        });
ROUTINE(get_hardware_info, GET_HARDWARE_INFO,
        (int& node_cpus, int& nodes, int& cpus, int& vendor, char* vendor_name, int& model,
         char* model_name, float& revision, float& mhz, Length vendor_length, Length model_length),
        {
            const PAPI_hw_info_t* found = PAPI_get_hardware_info();
            const PAPI_hw_info_t info = found != nullptr ? *found : PAPI_hw_info_t{};
            node_cpus = info.ncpu;
            nodes = info.nnodes;
            cpus = info.totalcpus;
            vendor = info.vendor;
            model = info.model;
            revision = info.revision;
            mhz = info.mhz;
            put(vendor_name, vendor_length, info.vendor_string);
            put(model_name, model_length, info.model_string);
        });

// As in PAPI, the handle is always 0, and stands for the type that was enumerated last.
ROUTINE(enum_dev_type, ENUM_DEV_TYPE, (const int& modifier, int& handle, int& result), {
    result = PAPI_enum_dev_type(modifier, &device_type);
    handle = 0;
});
ROUTINE(get_dev_type_attr, GET_DEV_TYPE_ATTR,
        (int& /*handle*/, const PAPI_dev_type_attr_e& attribute, int& value, char* text,
         int& result, Length length),
        {
            Attribute found{};
            result = PAPI_get_dev_type_attr(device_type, attribute, &found);
            if (result != PAPI_OK) return;
            found.give(attribute == PAPI_DEV_TYPE_ATTR__CHAR_NAME ||
                           attribute == PAPI_DEV_TYPE_ATTR__CHAR_STATUS,
                       value, text, length);
        });
ROUTINE(get_dev_attr, GET_DEV_ATTR,
        (int& /*handle*/, const int& device, const PAPI_dev_attr_e& attribute, int& value,
         char* text, int& result, Length length),
        {
            Attribute found{};
            result = PAPI_get_dev_attr(device_type, device, attribute, &found);
            if (result != PAPI_OK) return;
            found.give(attribute == PAPI_DEV_ATTR__CPU_CHAR_NAME ||
                           attribute == PAPI_DEV_ATTR__CUDA_CHAR_DEVICE_NAME ||
                           attribute == PAPI_DEV_ATTR__ROCM_CHAR_DEVICE_NAME,
                       value, text, length);
        });

// PAPI exports these misspellings, so a binary may need them.
ROUTINE(unregster_thread, UNREGSTER_THREAD, (int& result), result = PAPI_unregister_thread());
#define MIXED_CASE(lower)                             \
    extern "C" __attribute__((alias("papif_" #lower), \
                              visibility("default"))) decltype(papif_##lower) PAPIF_##lower
MIXED_CASE(num_cmp_hwctrs);
MIXED_CASE(num_hwctrs);
MIXED_CASE(unlock);

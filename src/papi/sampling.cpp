// Overflow handlers, and the histograms of PAPI_profil.
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "papi/event_set.hpp"

namespace tallis::papi {
namespace {

constexpr std::size_t vector_bits = 64;

// A range that starts at 0 with this scale takes every sample that no other range does.
bool takes_the_rest(const PAPI_sprofil_t& range) {
    return range.pr_off == nullptr && range.pr_scale == 2;
}

// False if the address is outside the range. A full bucket stays full.
template <typename Bucket>
bool add_sample(const PAPI_sprofil_t& range, std::uintptr_t address, Sampler& sampler) {
    const auto first = reinterpret_cast<std::uintptr_t>(range.pr_off);
    std::uint64_t scaled = 0;
    if (!takes_the_rest(range) &&
        (address < first || __builtin_mul_overflow(address - first, range.pr_scale, &scaled)))
        return false;
    const std::uint64_t index = scaled >> 17U;
    if (index >= range.pr_size / sizeof(Bucket)) return false;

    Bucket& bucket = static_cast<Bucket*>(range.pr_base)[index];
    const auto drops = [&](int flag, std::uint64_t in_65536) {
        return (sampler.profile_flags & flag) != 0 &&
               static_cast<std::uint64_t>(rand_r(&sampler.seed) % 65536) < in_65536;
    };
    if (bucket != std::numeric_limits<Bucket>::max() && !drops(PAPI_PROFIL_RANDOM, 65536 / 4) &&
        !drops(PAPI_PROFIL_COMPRESS, bucket))
        ++bucket;
    return true;
}

void add_to_profile(Sampler& sampler, std::uintptr_t address) {
    auto* add = add_sample<std::uint16_t>;
    if ((sampler.profile_flags & PAPI_PROFIL_BUCKET_32) != 0) add = add_sample<std::uint32_t>;
    if ((sampler.profile_flags & PAPI_PROFIL_BUCKET_64) != 0) add = add_sample<std::uint64_t>;
    for (const bool rest : {false, true})
        for (const PAPI_sprofil_t& range : sampler.profile)
            if (takes_the_rest(range) == rest && add(range, address, sampler)) return;
}

void on_overflow(tallis_set* /*core*/, std::size_t position, void* address, void* context,
                 void* owner) {
    EventSet& set = *static_cast<EventSet*>(owner);
    Sampler& sampler = set.members[position].sampler;
    if (sampler.handler != nullptr)
        sampler.handler(set.handle, address, static_cast<long long>(1ULL << position), context);
    else
        add_to_profile(sampler, reinterpret_cast<std::uintptr_t>(address));
}

void sample_every(int handle, int code, int threshold, Sampler sampler) {
    EventSet& set = configurable_set(handle);
    require(threshold >= 0, PAPI_EINVAL, "the threshold is below zero.");
    std::size_t position = 0;
    try {
        position = set.position_of(code);
    } catch (const Failure& failure) {
        throw Failure{PAPI_ENOEVNT, failure.what()};
    }
    require(position < vector_bits, PAPI_ECOUNT,
            "only a set's first 64 events can overflow. Fix: add this one earlier.");
    set.core.check(
        tallis_on_overflow(set.core.get(), position, static_cast<std::uint64_t>(threshold),
                           threshold != 0 ? on_overflow : nullptr, &set),
        PAPI_ENOSUPP);
    set.members[position].sampler = threshold != 0 ? std::move(sampler) : Sampler{};
}

Sampler profiler(const PAPI_sprofil_t* ranges, int count, int flags) {
    constexpr int known = PAPI_PROFIL_RANDOM | PAPI_PROFIL_WEIGHTED | PAPI_PROFIL_COMPRESS |
                          PAPI_PROFIL_BUCKETS | PAPI_PROFIL_FORCE_SW;
    require((flags & (PAPI_PROFIL_DATA_EAR | PAPI_PROFIL_INST_EAR)) == 0, PAPI_ENOSUPP,
            "only Itanium has event address registers.");
    require((flags & ~known) == 0 &&
                std::popcount(static_cast<unsigned>(flags & PAPI_PROFIL_BUCKETS)) <= 1,
            PAPI_EINVAL, "a flag is unknown, or there are two sizes of bucket.");
    require(ranges != nullptr && count > 0, PAPI_EINVAL);
    Sampler sampler{.profile{ranges, ranges + count}, .profile_flags = flags};
    for (const PAPI_sprofil_t& range : sampler.profile)
        require(range.pr_base != nullptr, PAPI_EINVAL, "a range has no buckets.");
    return sampler;
}

}  // namespace
}  // namespace tallis::papi

using namespace tallis::papi;

// PAPI_OVERFLOW_FORCE_SW asks for a timer that polls. The event's own overflow is more precise.
TALLIS_GATE int PAPI_overflow(int set, int code, int threshold, int /*flags*/,
                              PAPI_overflow_handler_t handler) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        require(threshold == 0 || handler != nullptr, PAPI_EINVAL, "the handler is null.");
        sample_every(set, code, threshold, {handler});
    });
}

TALLIS_GATE int PAPI_get_overflow_event_index(int set, long long vector, int* positions,
                                              int* count) {
    return guarded([=] {
        require(vector != 0 && positions != nullptr && count != nullptr && *count > 0, PAPI_EINVAL);
        const std::size_t size = set_with(set).members.size();
        require(size != 0, PAPI_EINVAL, "the set is empty.");
        int found = 0;
        for (std::size_t bit = 0; bit < std::min(size, vector_bits) && found < *count; ++bit)
            if ((static_cast<std::uint64_t>(vector) >> bit & 1U) != 0)
                positions[found++] = static_cast<int>(bit);
        *count = found;
    });
}

TALLIS_GATE int PAPI_sprofil(PAPI_sprofil_t* ranges, int count, int set, int code, int threshold,
                             int flags) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        sample_every(set, code, threshold,
                     threshold != 0 ? profiler(ranges, count, flags) : Sampler{});
    });
}

TALLIS_GATE int PAPI_profil(void* buckets, unsigned bytes, vptr_t offset, unsigned scale, int set,
                            int code, int threshold, int flags) {
    TALLIS_LIBRARY_CALL;
    PAPI_sprofil_t range{buckets, bytes, offset, scale};
    return PAPI_sprofil(&range, 1, set, code, threshold, flags);
}

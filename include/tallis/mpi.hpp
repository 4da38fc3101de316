// Reduces readings over the ranks of a communicator: a C++ header over <tallis/mpi.h>.
#pragma once

#include <tallis/mpi.h>
#include <tallis/tallis.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace tallis {

// One event over all ranks.
struct Spread {
    std::string name;
    std::string unit;
    std::int64_t sum = 0;
    std::int64_t minimum = 0;
    std::int64_t maximum = 0;
    double mean = 0;
    double imbalance = 0;  // maximum / mean - 1
    int lowest_rank = 0;   // the first that has the minimum
    int highest_rank = 0;
    Origin origin = Origin::exact;  // the least certain of any rank
    double coverage = 1;            // the least of any rank
    bool perturbed = false;         // on any rank
};

// Collective. Every rank gets the same spreads, or every rank throws Error.
[[nodiscard]] inline std::vector<Spread> reduce(const Readings& readings, MPI_Comm communicator) {
    const tallis_snapshot& own = *readings.handle();
    std::vector<tallis_spread> raw(own.count, tallis_spread{});
    const auto status =
        static_cast<Status>(tallis_mpi_reduce(&own, communicator, raw.data(), raw.size()));

    std::vector<Spread> spreads;
    for (const tallis_spread& one : raw) {
        const tallis_reading& reading = own.readings[spreads.size()];
        const std::string name = std::string{"'"} + reading.name + "'";
        if (status == Status::incomplete && one.incomplete_rank >= 0) {
            throw Error{status, name + " is incomplete on rank " +
                                    std::to_string(one.incomplete_rank) + ": " +
                                    (reading.missed != nullptr ? reading.missed
                                                               : "its own message has the cause.")};
        }
        if (one.overflowed != 0)
            throw Error{
                Status::invalid,
                "the sum of " + name + " does not fit in 64 bits. Fix: count a shorter part."};
        spreads.push_back({reading.name, reading.unit, one.sum, one.minimum, one.maximum, one.mean,
                           one.imbalance, one.lowest_rank, one.highest_rank,
                           static_cast<Origin>(one.origin), one.coverage, one.perturbed != 0});
    }
    if (status == Status::ok) return spreads;
    if (status == Status::conflict) {
        throw Error{
            status,
            "the ranks differ in their events, or in the method that counted them. Fix: give "
            "each the same list, and set TALLIS_METHOD."};
    }
    if (own.count == 0 && !readings.complete()) throw Error{status, own.error};
    throw Error{status,
                "the readings could not be reduced. Fix: pass a valid intracommunicator, and see "
                "whether another rank's read failed."};
}

}  // namespace tallis

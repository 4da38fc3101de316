#include "api/snapshot.hpp"

namespace tallis::api {

Snapshot::Snapshot(std::vector<core::Result> taken)
    : tallis_snapshot{taken.size(), nullptr, TALLIS_OK, ""}, results{std::move(taken)} {
    for (core::Result& result : results) {
        Reading& reading = result.reading;
        if (result.refusal) reading.missed = result.refusal->text();
        const bool complete = !reading.incomplete && !result.refusal;
        views.push_back({reading.name.c_str(), reading.unit.c_str(),
                         complete ? nullptr : reading.missed.c_str(), reading.value,
                         reading.coverage, static_cast<tallis_origin>(reading.origin),
                         reading.perturbed});
        if (complete || status != TALLIS_OK) continue;
        message = core::quote(reading.name) + " is incomplete: " + reading.missed;
        status = TALLIS_INCOMPLETE;
        error = message.c_str();
    }
    readings = views.data();
}

Snapshot::Snapshot(tallis_status failure, std::string why)
    : tallis_snapshot{0, nullptr, failure, ""}, message{std::move(why)} {
    error = message.c_str();
}

}  // namespace tallis::api

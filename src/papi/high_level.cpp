// The high-level calls: each thread counts its regions with a set of its own.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <utility>

#include "core/event_name.hpp"
#include "papi/components.hpp"
#include "papi/region_events.hpp"
#include "papi/region_report.hpp"

// They run when a thread or the program ends, so as gates: they may stop exact counting.
extern "C" TALLIS_GATE void tallis_private_end_regions_of_thread(void* recorder);
extern "C" TALLIS_GATE void tallis_private_report_regions();

namespace tallis::papi {
namespace {

// What was chosen at the first call. A forked child keeps it.
struct Plan {
    bool off = regions_are_off();
    std::vector<RegionEvent> events = off ? std::vector<RegionEvent>{} : choose_region_events();
    std::string folder = off ? "" : prepare_report_folder();

    [[nodiscard]] std::vector<bool> instant_values() const {
        std::vector<bool> instant(clock_values);
        for (const RegionEvent& chosen : events) instant.push_back(chosen.instant);
        return instant;
    }
};

// One thread's regions. Its lock is for the thread that writes the report.
class Recorder {
public:
    std::mutex lock;
    std::deque<core::Visit> visits;
    std::vector<Column> labels{the<Plan>().events.size()};
    bool translated = false;

    void begin(std::string_view region) {
        if (!set_) start();
        // Once nothing is open, what was missed no longer matters.
        if (status_ != TALLIS_OK && stack_.open().empty()) {
            take_labels();
            tallis_reset(set_->get());
        }
        read_into(stack_.begin(region));
        set_->check(status_);
    }

    void note(std::string_view region) {
        read_into(now_);
        require_open(stack_.note(region, now_), region);
    }

    void end(std::string_view region) {
        read_into(now_);
        const core::Visit* visit = stack_.end(region, now_);
        if (visit != nullptr) visits.push_back(*visit);
        // For a thread that is still counting when the report is written, at a cost that fades.
        if (set_ && std::has_single_bit(visits.size())) take_labels();
        require_open(visit != nullptr, region);
    }

    // False if it was not counting.
    bool stop() {
        if (!set_) return false;
        take_labels();
        set_.reset();
        stack_.spoil();
        return true;
    }

    [[nodiscard]] std::span<const core::Visit> unfinished() const { return stack_.open(); }

private:
    void start() {
        CoreSet set = new_region_set();
        for (const RegionEvent& chosen : the<Plan>().events) set.check(add_to(set, chosen.event));
        set.check(tallis_start(set.get()), PAPI_ECMP);
        set_ = std::move(set);
        take_labels();
    }

    void read_into(std::span<std::int64_t> values) {
        status_ = set_ ? tallis_read(set_->get(), values.data() + clock_values,
                                     values.size() - clock_values)
                       : TALLIS_NOT_RUNNING;
        values[0] = PAPI_get_real_cyc();
        values[1] = PAPI_get_real_nsec();
        if (status_ != TALLIS_OK) stack_.spoil();
    }

    void require_open(bool found, std::string_view region) const {
        if (!found) {
            throw Failure{PAPI_EINVAL, "no region " + core::quote(region) +
                                           " is open in this thread. Fix: begin it first."};
        }
        require(set_.has_value(), PAPI_ENOTRUN, "PAPI_hl_stop was called within the region.");
        set_->check(status_);
    }

    void take_labels() {
        const Snapshot snapshot{tallis_take_snapshot(set_->get())};
        translated = translated || tallis_chosen_method(set_->get()) == TALLIS_METHOD_EXACT;
        for (std::size_t index = 0; index < snapshot->count; ++index) {
            const tallis_reading& reading = snapshot->readings[index];
            labels[index].origin =
                std::max(labels[index].origin, static_cast<Origin>(reading.origin));
            labels[index].perturbed = labels[index].perturbed || reading.perturbed != 0;
            translated = translated || reading.perturbed != 0;
        }
    }

    std::optional<CoreSet> set_;
    core::RegionStack stack_{the<Plan>().instant_values()};
    std::vector<std::int64_t> now_ = std::vector<std::int64_t>(clock_values + labels.size());
    tallis_status status_ = TALLIS_OK;
};

using Recorders = std::vector<Recorder*>;  // never freed: a thread may outlive the report

constinit thread_local Recorder* own_recorder = nullptr;
constinit pthread_key_t exit_hook{};

// What a forked child has from its parent, who reports it.
struct Inherited {
    Recorders recorders;
};

void start_afresh() {
    Recorders& inherited = the<Inherited>().recorders;
    inherited.insert(inherited.end(), the<Recorders>().begin(), the<Recorders>().end());
    the<Recorders>().clear();
    pthread_setspecific(exit_hook, nullptr);
    own_recorder = nullptr;
}

Recorder& enrol() {
    initialize_if_needed();
    auto recorder = std::make_unique<Recorder>();
    [[maybe_unused]] static const bool hooked = [] {
        require(pthread_key_create(&exit_hook, tallis_private_end_regions_of_thread) == 0,
                PAPI_ESYS, "the program has used up all its thread-specific keys.");
        pthread_atfork(nullptr, nullptr, start_afresh);
        return std::atexit(tallis_private_report_regions) == 0;
    }();
    const auto lock = lock_tables();
    the<Recorders>().push_back(recorder.get());
    own_recorder = recorder.release();
    pthread_setspecific(exit_hook, own_recorder);
    return *own_recorder;
}

int record(void (Recorder::*action)(std::string_view), const char* region) {
    const int result = guarded([=] {
        require(region != nullptr, PAPI_EINVAL, "the region's name is null.");
        Recorder& recorder = own_recorder != nullptr ? *own_recorder : enrol();
        if (the<Plan>().off) return;
        const std::lock_guard guard{recorder.lock};
        (recorder.*action)(region);
    });
    // Few programs check these calls, so the first failure is always printed.
    static constinit std::atomic<bool> told{false};
    if (result != PAPI_OK && !told.exchange(true)) PAPI_perror("PAPI: a region failed");
    return result;
}

bool stop(Recorder* recorder) {
    if (recorder == nullptr) return false;
    const std::lock_guard guard{recorder->lock};
    return recorder->stop();
}

void report() {
    stop(own_recorder);
    auto lock = lock_tables();
    const Recorders recorders = the<Recorders>();
    lock.unlock();

    std::vector<Column> columns;
    for (const RegionEvent& chosen : the<Plan>().events)
        columns.push_back({chosen.event.name,
                           components.at(static_cast<std::size_t>(chosen.event.component)).name,
                           chosen.instant});
    std::vector<std::deque<core::Visit>> threads;
    bool translated = false;
    for (Recorder* recorder : recorders) {
        const std::lock_guard guard{recorder->lock};
        if (!recorder->unfinished().empty()) {
            warn("the region " + core::quote(recorder->unfinished().back().name) +
                 " never ended, so it is not in the report. Fix: call PAPI_hl_region_end.");
        }
        if (recorder->visits.empty()) continue;
        auto& visits = threads.emplace_back(std::exchange(recorder->visits, {}));
        std::sort(visits.begin(), visits.end(),
                  [](const auto& left, const auto& right) { return left.number < right.number; });
        translated = translated || recorder->translated;
        for (std::size_t index = 0; index < columns.size(); ++index) {
            columns[index].origin = std::max(columns[index].origin, recorder->labels[index].origin);
            columns[index].perturbed =
                columns[index].perturbed || recorder->labels[index].perturbed;
        }
    }
    if (!threads.empty()) write_report(the<Plan>().folder, {columns, translated, threads});
}

}  // namespace
}  // namespace tallis::papi

using namespace tallis::papi;

void tallis_private_end_regions_of_thread(void* recorder) {
    TALLIS_LIBRARY_CALL;
    guarded([=] { stop(static_cast<Recorder*>(recorder)); });
}

void tallis_private_report_regions() {
    TALLIS_LIBRARY_CALL;
    guarded(report);
}

TALLIS_GATE int PAPI_hl_region_begin(const char* region) {
    TALLIS_LIBRARY_CALL;
    tallis_region_begin(region);
    return record(&Recorder::begin, region);
}

TALLIS_GATE int PAPI_hl_read(const char* region) {
    TALLIS_LIBRARY_CALL;
    return record(&Recorder::note, region);
}

TALLIS_GATE int PAPI_hl_region_end(const char* region) {
    TALLIS_LIBRARY_CALL;
    const int result = record(&Recorder::end, region);
    return tallis_region_end(region) == TALLIS_NOT_RUNNING ? PAPI_EINVAL : result;
}

TALLIS_GATE int PAPI_hl_stop() {
    TALLIS_LIBRARY_CALL;
    return guarded([] {
        require(stop(own_recorder) || (own_recorder != nullptr && the<Plan>().off), PAPI_ENOEVNT,
                "this thread is counting no regions.");
    });
}

#include "cli/region_journals.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "core/text.hpp"
#include "report/file/context.hpp"
#include "report/file/journal.hpp"
#include "report/file/storage.hpp"
#include "sources/registry.hpp"

namespace tallis::cli {
namespace {

// False if it counted other things than the processes before it.
bool merge(std::optional<report::Regions>& all, report::Regions more) {
    if (!all) {
        all = std::move(more);
        return true;
    }
    if (all->method != more.method ||
        !std::ranges::equal(all->events, more.events, {}, &report::Event::name,
                            &report::Event::name))
        return false;
    for (std::size_t event = 0; event < more.events.size(); ++event)
        widen_label(all->events[event], more.events[event]);
    const report::Index first = next_index(all->rows);
    for (report::Region& region : more.rows) {
        if (region.parent != report::none) region.parent += first;
        all->rows.push_back(std::move(region));
    }
    return true;
}

}  // namespace

RegionJournals::RegionJournals(const std::string& events, const StatOptions& options) {
    // A misspelt event is refused before the run.
    core::EventSet{sources::catalogue(), {.method = options.method, .keep_refused = true}}.add(
        events);
    std::error_code error;
    folder_ =
        std::filesystem::absolute(std::filesystem::temp_directory_path(error) / "tallis-XXXXXX");
    if (error || mkdtemp(folder_.data()) == nullptr) {
        core::Refusal{Status::system,
                      "cannot make a folder for the regions: " +
                          (error ? error.message() : std::strerror(errno)),
                      "set TMPDIR to a folder that you may write to"}
            .raise();
    }
    set_variable(report::journals_variable, folder_);
    set_variable(report::events_variable, events);
    if (options.model) set_variable("TALLIS_MODEL", "1");
    if (!options.run.caches.empty()) set_variable("TALLIS_CACHES", options.run.caches);
    if (options.method) set_variable("TALLIS_METHOD", std::string{name_of(*options.method)});
}

RegionJournals::~RegionJournals() {
    for (const auto& [name, value] : old_variables_)
        value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

void RegionJournals::set_variable(const char* name, const std::string& value) {
    const char* old = std::getenv(name);
    old_variables_[name] = old != nullptr ? std::optional<std::string>{old} : std::nullopt;
    setenv(name, value.c_str(), 1);
}

void RegionJournals::add_to(report::Recording& recording) const {
    std::string loss;
    for (const std::string& name : core::list_folder(folder_)) {
        try {
            report::Recording process = report::load(folder_ + '/' + name);
            for (const std::string& note : process.notes) add_note(recording, note);
            if (!process.model.empty()) recording.model = process.model;
            if (merge(recording.regions, std::move(*process.regions))) continue;
            loss = "it counted other events. Fix: let it keep TALLIS_EVENTS and TALLIS_METHOD.";
        } catch (const Error& error) {
            loss = error.what();
        }
    }
    if (!loss.empty()) return spoil_regions(recording, "a process's regions are left out: " + loss);
    if (!recording.regions) add_note(recording, report::no_region_note);
}

}  // namespace tallis::cli

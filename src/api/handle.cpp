#include "api/handle.hpp"

#include <cstdio>
#include <new>

tallis_status tallis_set::fail_with_current_exception() noexcept {
    const auto keep = [this](const std::exception& failure, tallis_status status) {
        std::snprintf(error.data(), error.size(), "%s", failure.what());
        return status;
    };
    try {
        throw;
    } catch (const tallis::Error& failure) {
        return keep(failure, static_cast<tallis_status>(failure.status()));
    } catch (const std::bad_alloc&) {
        return fail(TALLIS_NO_MEMORY, {"out of memory", ""});
    } catch (const std::exception& failure) {
        return keep(failure, TALLIS_SYSTEM);
    }
}

// A freshly initialized library, and shorthands for its calls.
#pragma once

#include <gmock/gmock.h>
#include <papi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace tallis::test {

class Papi : public testing::Test {
protected:
    void SetUp() override { ASSERT_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT); }
    void TearDown() override { PAPI_shutdown(); }
};

inline std::string latest_error() {
    testing::internal::CaptureStderr();
    PAPI_perror(nullptr);
    return testing::internal::GetCapturedStderr();
}

inline int set_of(std::initializer_list<const char*> events) {
    int set = PAPI_NULL;
    EXPECT_EQ(PAPI_create_eventset(&set), PAPI_OK);
    for (const char* event : events)
        EXPECT_EQ(PAPI_add_named_event(set, event), PAPI_OK) << latest_error();
    return set;
}

inline int code_of(const char* name) {
    int code = 0;
    EXPECT_EQ(PAPI_event_name_to_code(name, &code), PAPI_OK) << name;
    return code;
}

inline PAPI_event_info_t info_of(int code) {
    PAPI_event_info_t info;
    EXPECT_EQ(PAPI_get_event_info(code, &info), PAPI_OK);
    return info;
}

// Loads a file of user-defined events, and returns what that printed.
inline std::string define_events(const std::string& text) {
    const int file = memfd_create("events", 0);
    EXPECT_EQ(write(file, text.data(), text.size()), std::ssize(text));
    std::string path = "/proc/self/fd/" + std::to_string(file);
    PAPI_option_t option{.events_file = path.data()};
    testing::internal::CaptureStderr();
    const int result = PAPI_set_opt(PAPI_USER_EVENTS_FILE, &option);
    std::string errors = testing::internal::GetCapturedStderr();
    close(file);
    EXPECT_EQ(result == PAPI_OK, errors.empty());
    return errors;
}

// The codes that `modifier` steps to, after the first of their kind.
inline std::vector<int> codes_after_first(int code, int modifier) {
    std::vector<int> codes;
    EXPECT_EQ(PAPI_enum_event(&code, PAPI_ENUM_FIRST), PAPI_OK);
    while (PAPI_enum_event(&code, modifier) == PAPI_OK) codes.push_back(code);
    return codes;
}

}  // namespace tallis::test

// Times a region's begin and end together. TALLIS_EVENTS says what they count.
#include <tallis/tallis.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace {

double best_nanoseconds() {
    using Clock = std::chrono::steady_clock;
    constexpr int calls = 2000;
    std::chrono::duration<double, std::nano> best = std::chrono::hours{1};
    for (int batch = 0; batch < 500; ++batch) {
        const Clock::time_point began = Clock::now();
        for (int call = 0; call < calls; ++call) const tallis::Region region{"timed"};
        best = std::min<decltype(best)>(best, Clock::now() - began);
    }
    return best.count() / calls;
}

}  // namespace

int main() {
    const double outermost = best_nanoseconds();
    const tallis::Region outer{"outer"};
    const double nested = best_nanoseconds();
    const char* events = std::getenv("TALLIS_EVENTS");
    std::printf("%.1f ns outermost, %.1f ns nested, counting %s\n", outermost, nested,
                events != nullptr ? events : "nothing");
}

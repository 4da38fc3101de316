// Four ranks reduce made-up readings. Each prints what it got, which must be the same for all.
#include <tallis/mpi.hpp>

#include <array>
#include <cstdio>
#include <string>

namespace {

std::string reduced(tallis_reading reading, MPI_Comm communicator = MPI_COMM_WORLD,
                    std::size_t room = 1) {
    const tallis_snapshot snapshot{1, &reading, TALLIS_OK, ""};
    tallis_spread spread{};
    std::string text = std::to_string(tallis_mpi_reduce(&snapshot, communicator, &spread, room));
    for (const std::int64_t number : std::array<std::int64_t, 10>{
             spread.sum, spread.minimum, spread.maximum, spread.lowest_rank, spread.highest_rank,
             spread.incomplete_rank, spread.origin, spread.perturbed,
             static_cast<std::int64_t>(100 * spread.imbalance),
             static_cast<std::int64_t>(100 * spread.coverage)})
        text += ' ' + std::to_string(number);
    return text;
}

std::string refusal_of(const char* event) {
    try {
        return tallis::reduce(tallis::measure({event}, [] {}), MPI_COMM_WORLD).at(0).unit;
    } catch (const std::exception& error) {
        return error.what();
    }
}

}  // namespace

int main(int count, char** arguments) {
    MPI_Init(&count, &arguments);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, -rank, &pair);

    const tallis_reading usual{
        "loads", "", nullptr, rank % 2 != 0 ? 30 : 10, 1, TALLIS_ORIGIN_MEASURED, 0};
    const auto changed = [&](int where, auto change) {
        tallis_reading reading = usual;
        if (rank >= where) change(reading);
        return reading;
    };
    std::string text = "plain: " + reduced(usual);
    text += "|pair: " + reduced(usual, pair);
    text += "|marks: " + reduced(changed(3, [](tallis_reading& one) {
                one = {one.name, "", nullptr, 30, 0.5, TALLIS_ORIGIN_SCALED, 1};
            }));
    text += "|incomplete: " + reduced(changed(2, [](tallis_reading& one) { one.missed = "why"; }));
    text += "|names: " + reduced(changed(3, [](tallis_reading& one) { one.name = "stores"; }));
    text += "|methods: " +
            reduced(changed(1, [](tallis_reading& one) { one.origin = TALLIS_ORIGIN_EXACT; }));
    text += "|huge: " + reduced(changed(0, [](tallis_reading& one) { one.value = INT64_MAX / 2; }));
    text += "|room: " + reduced(usual, MPI_COMM_WORLD, rank == 1 ? 0 : 1);
    text += "|unit: " + refusal_of("duration_time");
    text += "|thrown: " + refusal_of(rank == 2 ? "user_time" : "duration_time");
    std::fputs((text + '\n').c_str(), stdout);
    MPI_Comm_free(&pair);
    MPI_Finalize();
}

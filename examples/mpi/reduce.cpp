#include <tallis/mpi.hpp>

#include <iostream>

int main(int count, char** arguments) {
    MPI_Init(&count, &arguments);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    try {
        const auto readings = tallis::measure({"PAPI_DP_OPS"}, [&] {
            volatile double sum = 0;
            for (int term = 0; term < 1000 * (rank + 1); ++term) sum = sum + 0.5;
        });
        for (const tallis::Spread& spread : tallis::reduce(readings, MPI_COMM_WORLD)) {
            if (rank != 0) continue;
            std::cout << spread.name << ": " << spread.sum << " in all, " << spread.maximum
                      << " on rank " << spread.highest_rank << '\n';
        }
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
}

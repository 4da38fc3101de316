/* A job whose rank 2 has three times its share of `relax`. Each rank runs two OpenMP threads. */
#include <mpi.h>
#include <stdio.h>
#include <tallis/tallis.h>

static double add_up(long terms) {
    volatile double sum = 0;
    for (long term = 0; term < terms; ++term) sum += 0.5;
    return sum;
}

int main(int count, char** arguments) {
    int rank = 0;
    int threading = 0;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    double own = 0;
#pragma omp parallel num_threads(2) reduction(+ : own)
    {
        /* A region counts its own thread, so each thread marks it. */
        tallis_region_begin("step");
        own += add_up(20000);
        tallis_region_begin("relax");
        own += add_up(rank == 2 ? 300000 : 100000);
        tallis_region_end("relax");
        tallis_region_end("step");
    }

    double all = 0;
    MPI_Reduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("%.0f\n", all);
    MPI_Finalize();
    return 0;
}

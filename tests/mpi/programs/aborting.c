// Ends a region on every rank. With an argument, rank 1 then aborts the job.
#include <mpi.h>
#include <tallis/tallis.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    volatile double value = 1;
    tallis_region_begin("work");
    value = value * 3;
    tallis_region_end("work");
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && rank == 1) MPI_Abort(MPI_COMM_WORLD, 3);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}

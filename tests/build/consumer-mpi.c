/* A user's MPI program, built against the installed copy. On two ranks the large terms cancel. */
#include <samesum_mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    const double x[] = {rank == 0 ? 1e300 : -1e300, 21};
    double sum = 0;
    const int status = samesum_mpi_dsum(2, x, 1, &sum, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%g\n", sum);
    MPI_Finalize();
    return status;
}

/* What the MPI tests share. */
#include "world.h"

#include "../support/random.h"
#include "../support/tap.h"

#include <unistd.h>

int rank, ranks;

void world_begin(void)
{
    int provided;
    REQUIRE(MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided) == MPI_SUCCESS);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    if (rank > 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    random_seed(6);
}

void world_end(void)
{
    REQUIRE(MPI_Finalize() == MPI_SUCCESS);
}

bool is_last_rank(void)
{
    return rank == ranks - 1;
}

struct problem share_of(samesum_op op, const struct terms *terms)
{
    int64_t begin = 0, end = terms->n, cut = 0;
    int turn = (rank + random_between(0, ranks - 1)) % ranks;
    for (int i = 1; i < ranks; i++) {
        int64_t left = terms->n - cut;
        cut += random_one_in(4) ? 0 : random_below(2 * left / (ranks - i + 1) + 1);
        begin = i == turn ? cut : begin;
        end = i == turn + 1 ? cut : end;
    }
    return problem_of_part(op, terms, begin, end);
}

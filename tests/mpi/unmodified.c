/* A program that knows nothing of samesum, for libsamesum_pmpi. On three ranks it prints sums that
   are 1 if they are exact, and that no order of rounded additions makes 1 for all three elements.
 */
#include <mpi.h>
#include <stdio.h>

enum { RANKS = 3, ROOT = 1 };

static int rank;

static void show(const char *name, const double *x)
{
    if (rank == ROOT)
        printf("%s %g %g %g\n", name, x[0], x[1], x[2]);
}

static void fill(double *x)
{
    static const double terms[RANKS] = {0x1p100, 1, -0x1p100};
    for (int i = 0; i < RANKS; i++)
        x[i] = terms[(rank + i) % RANKS];
}

/* Libraries clean up in such callbacks. This one runs after samesum has freed its handles. */
static int sum_in_finalize(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    double x[RANKS];
    fill(x);
    MPI_Allreduce(MPI_IN_PLACE, x, RANKS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    show("finalize", x);
    return MPI_SUCCESS;
}

int main(void)
{
    int key;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_in_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);

    double x[RANKS], sum[RANKS];
    fill(x);
    MPI_Allreduce(x, sum, RANKS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    show("allreduce", sum);
#if MPI_VERSION >= 4
    MPI_Allreduce_c(x, sum, RANKS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
    show("large-allreduce", sum);
#if MPI_VERSION >= 4
    MPI_Reduce_c(x, sum, RANKS, MPI_DOUBLE, MPI_SUM, ROOT, MPI_COMM_WORLD);
#endif
    show("large-reduce", sum);

    float narrow[RANKS] = {(float)x[0], (float)x[1], (float)x[2]};
    MPI_Reduce(rank == ROOT ? MPI_IN_PLACE : narrow, rank == ROOT ? narrow : NULL, RANKS, MPI_FLOAT,
               MPI_SUM, ROOT, MPI_COMM_WORLD);
    show("reduce", (double[]){narrow[0], narrow[1], narrow[2]});

    /* These go to MPI. */
    int ranks;
    double highest;
    long double wide = 0.5;
    MPI_Allreduce(&(int){1}, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Reduce(&(double){rank}, &highest, 1, MPI_DOUBLE, MPI_MAX, ROOT, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_LONG_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == ROOT)
        show("others", (double[]){ranks, highest, (double)wide});

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int code = MPI_Allreduce(x, MPI_IN_PLACE, RANKS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Error_class(code, &code);
    if (rank == ROOT)
        printf("refused %d\n", code == MPI_ERR_BUFFER);
    return MPI_Finalize();
}

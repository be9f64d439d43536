/* The sums of SUNDIALS' MPI-parallel N_Vector, over libsamesum_mpi. Its minima, maxima and tests
   round nothing, and stay as they are. */
#include "samesum_sundials.h"

#include "base/error.h"

#include <math.h>
#include <nvector/nvector_parallel.h>
#include <samesum_mpi.h>
#include <stdbool.h>
#include <stdlib.h>

static const samesum_type real_type =
    _Generic((sunrealtype)0, float: SAMESUM_F32, double: SAMESUM_F64);

/* The most reductions that share one collective; this bounds the stack. */
enum { BATCH = 16 };

static samesum_view local_part(N_Vector v, const sunrealtype *data)
{
    return samesum_vector(data, real_type, SAMESUM_HOST, NV_LOCLENGTH_P(v), 1);
}

static sunrealtype reduce_data(samesum_op op, N_Vector like, const sunrealtype *x,
                               const sunrealtype *y, bool has_y)
{
    sunrealtype value = NAN;
    const samesum_view a = local_part(like, x), b = local_part(like, y);
    const samesum_view result = samesum_scalar(&value, real_type, SAMESUM_HOST);
    (void)samesum_mpi_reduce_global(NULL, op, &a, has_y ? &b : NULL, &result, NULL,
                                    NV_COMM_P(like));
    return value;
}

static sunrealtype dot_product(N_Vector x, N_Vector y)
{
    return reduce_data(SAMESUM_DOT, x, NV_DATA_P(x), NV_DATA_P(y), true);
}

static sunrealtype wrms_norm(N_Vector x, N_Vector w)
{
    return reduce_data(SAMESUM_RMS, x, NV_DATA_P(x), NV_DATA_P(w), true);
}

static sunrealtype weighted_l2_norm(N_Vector x, N_Vector w)
{
    return reduce_data(SAMESUM_NRM2, x, NV_DATA_P(x), NV_DATA_P(w), true);
}

static sunrealtype l1_norm(N_Vector x)
{
    return reduce_data(SAMESUM_ASUM, x, NV_DATA_P(x), NULL, false);
}

/* SUNDIALS divides by the whole length, so a masked element is a zero and not absent. A rank with
   no memory for the copy still joins the collective, where its null array fails every rank. */
static sunrealtype masked_wrms_norm(N_Vector x, N_Vector w, N_Vector id)
{
    const sunindextype n = NV_LOCLENGTH_P(x);
    sunrealtype *kept = calloc(2 * (size_t)n + 1, sizeof *kept);
    for (sunindextype i = 0; kept && i < n; i++)
        if (NV_Ith_P(id, i) > 0) {
            kept[i] = NV_Ith_P(x, i);
            kept[n + i] = NV_Ith_P(w, i);
        }
    const sunrealtype norm = reduce_data(SAMESUM_RMS, x, kept, kept ? kept + n : NULL, true);
    if (!kept)
        (void)FAIL(SAMESUM_ERROR_MEMORY, "no memory for a masked copy of the vector");
    free(kept);
    return norm;
}

/* values[i] is the reduction of x[i * x_step] and y[i]. */
static int reduce_many(samesum_op op, int count, N_Vector *x, ptrdiff_t x_step, N_Vector *y,
                       sunrealtype *values)
{
    if (count < 1) {
        (void)FAIL(SAMESUM_ERROR_ARGUMENT, "the number of vectors is %d", count);
        return -1;
    }
    for (int first = 0; first < count; first += BATCH) {
        const int size = count - first < BATCH ? count - first : BATCH;
        samesum_view views[BATCH][3];
        samesum_mpi_reduction batch[BATCH];
        for (int i = 0; i < size; i++) {
            N_Vector a = x[(first + i) * x_step], b = y[first + i];
            views[i][0] = local_part(a, NV_DATA_P(a));
            views[i][1] = local_part(b, NV_DATA_P(b));
            views[i][2] = samesum_scalar(&values[first + i], real_type, SAMESUM_HOST);
            batch[i] = (samesum_mpi_reduction){.size = sizeof *batch,
                                               .op = op,
                                               .x = &views[i][0],
                                               .y = &views[i][1],
                                               .result = &views[i][2]};
        }
        if (samesum_mpi_reduce_many(NULL, size, batch, NV_COMM_P(x[0])))
            return -1;
    }
    return 0;
}

static int dot_products(int count, N_Vector x, N_Vector *y, sunrealtype *dots)
{
    return reduce_many(SAMESUM_DOT, count, &x, 0, y, dots);
}

static int wrms_norms(int count, N_Vector *x, N_Vector *w, sunrealtype *norms)
{
    return reduce_many(SAMESUM_RMS, count, x, 1, w, norms);
}

int samesum_sundials_attach(N_Vector vector)
{
    if (!vector || !vector->ops || !vector->content)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the vector is null or has no content");
    N_Vector_Ops ops = vector->ops;
    if (!ops->nvgetvectorid || ops->nvgetvectorid(vector) != SUNDIALS_NVEC_PARALLEL)
        return FAIL(SAMESUM_ERROR_TYPE, "the vector is not SUNDIALS' MPI-parallel N_Vector");

    ops->nvdotprod = dot_product;
    ops->nvwrmsnorm = wrms_norm;
    ops->nvwrmsnormmask = masked_wrms_norm;
    ops->nvwl2norm = weighted_l2_norm;
    ops->nvl1norm = l1_norm;
    ops->nvdotprodmulti = dot_products;
    ops->nvwrmsnormvectorarray = wrms_norms;

    /* Where these are absent, SUNDIALS calls those above. */
    ops->nvwrmsnormmaskvectorarray = NULL;
    ops->nvdotprodlocal = NULL;
    ops->nvl1normlocal = NULL;
    ops->nvwsqrsumlocal = NULL;
    ops->nvwsqrsummasklocal = NULL;
    ops->nvdotprodmultilocal = NULL;
    ops->nvdotprodmultiallreduce = NULL;
    return SAMESUM_SUCCESS;
}

/* The one-line reductions, with the increments of BLAS. */
#include "api/context.h"
#include "api/view.h"

/* Check an array, and make a view that starts at its first element. */
static bool make_view(samesum_view *view, const char *name, const void *lowest, samesum_type type,
                      int64_t n, int64_t increment)
{
    struct checked_view checked;
    *view = samesum_vector(lowest, type, SAMESUM_HOST, n, increment);
    if (view_check(view, name, &checked))
        return false;
    if (checked.lowest < 0)
        view->data = element_address(lowest, type, -checked.lowest);
    return true;
}

static void reduce(struct kind kind, bool root, int64_t n, const void *x, int64_t incx,
                   const void *y, int64_t incy, void *result)
{
    samesum_view views[MAX_OPERANDS];
    int last = kind_operands(kind) - 1;
    n = MAX(n, 0);
    if (!make_view(&views[0], "x", x, kind.type, n, incx) ||
        (last && !make_view(&views[1], "y", y, kind.type, n, incy))) {
        store_rounded(result, kind.type, samesum_format_nan(samesum_format_of(kind.type)));
        return;
    }
    struct terms terms;
    terms.kind = kind;
    terms.count = n;
    terms.data[0] = views[0].data;
    terms.data[1] = views[last].data;
    terms_lay_out(&terms, &views[0], &views[last]);

    /* There is no status to report a bad $SAMESUM_ISA with, and any other gives the same bits. */
    const struct isa *isa = default_isa();
    cpu_reduce(isa ? isa : cpu_isa(0), &terms, NULL, (struct finish){kind.type, root}, result);
}

static double reduce_doubles(enum map map, int64_t n, const double *x, int64_t incx,
                             const double *y, int64_t incy)
{
    double result;
    reduce((struct kind){map, SAMESUM_F64}, map == MAP_SQUARE, n, x, incx, y, incy, &result);
    return result;
}

static float reduce_floats(enum map map, int64_t n, const float *x, int64_t incx, const float *y,
                           int64_t incy)
{
    float result;
    reduce((struct kind){map, SAMESUM_F32}, map == MAP_SQUARE, n, x, incx, y, incy, &result);
    return result;
}

double samesum_dsum(int64_t n, const double *x, int64_t incx)
{
    return reduce_doubles(MAP_VALUE, n, x, incx, NULL, 0);
}

double samesum_dasum(int64_t n, const double *x, int64_t incx)
{
    return reduce_doubles(MAP_MAGNITUDE, n, x, incx, NULL, 0);
}

double samesum_dnrm2(int64_t n, const double *x, int64_t incx)
{
    return reduce_doubles(MAP_SQUARE, n, x, incx, NULL, 0);
}

double samesum_ddot(int64_t n, const double *x, int64_t incx, const double *y, int64_t incy)
{
    return reduce_doubles(MAP_PRODUCT, n, x, incx, y, incy);
}

float samesum_ssum(int64_t n, const float *x, int64_t incx)
{
    return reduce_floats(MAP_VALUE, n, x, incx, NULL, 0);
}

float samesum_sasum(int64_t n, const float *x, int64_t incx)
{
    return reduce_floats(MAP_MAGNITUDE, n, x, incx, NULL, 0);
}

float samesum_snrm2(int64_t n, const float *x, int64_t incx)
{
    return reduce_floats(MAP_SQUARE, n, x, incx, NULL, 0);
}

float samesum_sdot(int64_t n, const float *x, int64_t incx, const float *y, int64_t incy)
{
    return reduce_floats(MAP_PRODUCT, n, x, incx, y, incy);
}

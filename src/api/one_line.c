/* The one-line reductions, with the increments of BLAS. */
#include "api/context.h"
#include "api/internal.h"
#include "api/view.h"
#include "core/environment.h"
#include "trace/trace.h"

/* Check an array, and make a view that starts at its first element. */
static samesum_status make_view(samesum_view *view, const char *name, const void *lowest,
                                samesum_type type, int64_t n, int64_t increment)
{
    struct checked_view checked;
    *view = samesum_vector(lowest, type, SAMESUM_HOST, n, increment);
    samesum_status status = view_check(view, name, &checked);
    if (!status && checked.lowest < 0)
        view->data = element_address(lowest, type, -checked.lowest);
    return status;
}

static samesum_status make_terms(struct terms *terms, struct kind kind, int64_t n, const void *x,
                                 int64_t incx, const void *y, int64_t incy)
{
    samesum_view views[MAX_OPERANDS];
    int last = kind_operands(kind) - 1;
    samesum_status status = make_view(&views[0], "x", x, kind.type, n, incx);
    if (!status && last)
        status = make_view(&views[1], "y", y, kind.type, n, incy);
    if (status)
        return status;
    terms->kind = kind;
    terms->count = n;
    terms->data[0] = views[0].data;
    terms->data[1] = views[last].data;
    terms_lay_out(terms, &views[0], &views[last]);
    return SAMESUM_SUCCESS;
}

/* A few doubles cost less to add one by one than an accumulator does to clear and search. */
static void add_each_term(struct number *sum, const struct terms *terms)
{
    enum map map = terms->kind.map;
    const int64_t *stride = terms->layout.axis[0].stride;
    for (int64_t i = 0; i < terms->count; i++) {
        double x = ((const double *)terms->data[0])[i * stride[0]];
        double y = ((const double *)terms->data[1])[i * stride[1]];
        number_add_term(sum, &(struct product_term){
                                 .factor = {map == MAP_MAGNITUDE ? magnitude_of(x) : x, y},
                                 .factors = map == MAP_SQUARE || map == MAP_PRODUCT ? 2 : 1});
    }
}

samesum_status samesum_internal_sum(samesum_op op, samesum_type type, int64_t n, const void *x,
                                    int64_t incx, const void *y, int64_t incy, struct number *sum)
{
    enum { FEW = 4 };
    static const enum map maps[] = {[SAMESUM_SUM] = MAP_VALUE,
                                    [SAMESUM_ASUM] = MAP_MAGNITUDE,
                                    [SAMESUM_DOT] = MAP_PRODUCT,
                                    [SAMESUM_NRM2] = MAP_SQUARE};
    struct terms terms;
    const struct isa *isa;
    samesum_status status = make_terms(&terms, (struct kind){maps[op], type}, n, x, incx, y, incy);
    if (!status)
        status = check_default_isa(&isa);
    if (!status && type == SAMESUM_F64 && n <= FEW) {
        add_each_term(sum, &terms);
    } else if (!status) {
        samesum_accumulator all;
        cpu_reduce(isa, &terms, NULL, (struct finish){SAMESUM_ACCUMULATOR, false}, &all);
        number_add_accumulator(sum, &all);
    }
    return status;
}

/* Returns whether the arrays were valid. */
static bool reduce_views(const struct isa *isa, struct kind kind, int64_t n, const void *x,
                         int64_t incx, const void *y, int64_t incy,
                         const samesum_accumulator *start, struct finish finish, void *result)
{
    struct terms terms;
    if (make_terms(&terms, kind, MAX(n, 0), x, incx, y, incy)) {
        store_rounded(result, finish.type, samesum_format_nan(samesum_format_of(finish.type)));
        return false;
    }
    cpu_reduce(isa, &terms, start, finish, result);
    return true;
}

ALWAYS_INLINE bool is_plain_array(const void *data, samesum_type type, int64_t increment)
{
    return increment == 1 && data && (uintptr_t)data % (uintptr_t)type_size(type) == 0;
}

ALWAYS_INLINE void reduce(struct kind kind, int64_t n, const void *x, int64_t incx, const void *y,
                          int64_t incy, const samesum_accumulator *start, samesum_type type,
                          void *result)
{
    /* There is no status to report a bad $SAMESUM_ISA with, and any other gives the same bits. */
    const struct isa *isa = default_isa();
    isa = isa ? isa : cpu_isa(0);
    struct finish finish = {type, kind.map == MAP_SQUARE};
    bool is_plain = !start && is_plain_array(x, kind.type, incx) &&
                    (kind_operands(kind) == 1 || is_plain_array(y, kind.type, incy));
    if (!(is_plain && cpu_reduce_briefly(isa, kind, x, y, n, finish, result)) &&
        !reduce_views(isa, kind, n, x, incx, y, incy, start, finish, result))
        return;
    static const samesum_op ops[] = {[MAP_VALUE] = SAMESUM_SUM,
                                     [MAP_MAGNITUDE] = SAMESUM_ASUM,
                                     [MAP_SQUARE] = SAMESUM_NRM2,
                                     [MAP_PRODUCT] = SAMESUM_DOT};
    trace_scalar(ops[kind.map], result, type);
}

static double reduce_doubles(enum map map, int64_t n, const double *x, int64_t incx,
                             const double *y, int64_t incy)
{
    double result;
    reduce((struct kind){map, SAMESUM_F64}, n, x, incx, y, incy, NULL, SAMESUM_F64, &result);
    return result;
}

static float reduce_floats(enum map map, int64_t n, const float *x, int64_t incx, const float *y,
                           int64_t incy)
{
    float result;
    reduce((struct kind){map, SAMESUM_F32}, n, x, incx, y, incy, NULL, SAMESUM_F32, &result);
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

double samesum_dsdot(int64_t n, const float *x, int64_t incx, const float *y, int64_t incy)
{
    double result;
    reduce((struct kind){MAP_PRODUCT, SAMESUM_F32}, n, x, incx, y, incy, NULL, SAMESUM_F64,
           &result);
    return result;
}

float samesum_sdsdot(int64_t n, float start, const float *x, int64_t incx, const float *y,
                     int64_t incy)
{
    samesum_accumulator sum = {{0}};
    volatile float held = start; /* so that it is widened in the default state */
    environment saved = environment_enter();
    samesum_fixed_add_product(&sum, held, 1, SAMESUM_PRIVATE);
    environment_leave(saved);
    float result;
    reduce((struct kind){MAP_PRODUCT, SAMESUM_F32}, n, x, incx, y, incy, &sum, SAMESUM_F32,
           &result);
    return result;
}

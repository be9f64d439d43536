/* A user's program, built against the installed copy. It sums on the device that it is given. */
#include <samesum.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    const double x[] = {1e300, 42, -1e300};
    double sum = 0;
    const samesum_view terms = samesum_vector(x, SAMESUM_F64, SAMESUM_HOST, 3, 1);
    const samesum_view result = samesum_scalar(&sum, SAMESUM_F64, SAMESUM_HOST);
    samesum_context *context = NULL;

    samesum_status status = samesum_context_create(&context, argc > 1 ? argv[1] : NULL);
    if (!status)
        status = samesum_reduce(context, SAMESUM_SUM, &terms, NULL, &result, NULL);
    if (status)
        fprintf(stderr, "%s: %s\n", samesum_status_message((int)status), samesum_last_error());
    else
        printf("%g\n", sum);
    samesum_context_destroy(context);
    return (int)status;
}

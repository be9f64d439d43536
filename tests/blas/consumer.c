/* A program that knows nothing of samesum. It prints 42 if its BLAS is exact, and 0 if not. */
#include <stdio.h>

double cblas_ddot(int n, const double *x, int incx, const double *y, int incy);

int main(void)
{
    const double x[] = {1e300, 42, -1e300}, y[] = {1, 1, 1};
    printf("%g\n", cblas_ddot(3, x, 1, y, 1));
    return 0;
}

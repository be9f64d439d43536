/* A user's program whose own kernel feeds a request. It prints 42. */
#include <omp.h>
#include <samesum.h>
#include <stdio.h>

int main(void)
{
    enum { N = 21 };
    samesum_context *gpu;
    if (samesum_context_create(&gpu, "gpu"))
        return 1;
    int device = samesum_context_device(gpu);
    double *twos = omp_target_alloc(N * sizeof *twos, device), sum = 0;
#pragma omp target nowait device(device) is_device_ptr(twos) depend(out : twos[0])
    for (int i = 0; i < N; i++)
        twos[i] = 2;

    samesum_view x = samesum_vector(twos, SAMESUM_F64, SAMESUM_DEVICE, N, 1);
    samesum_view result = samesum_scalar(&sum, SAMESUM_F64, SAMESUM_HOST);
    samesum_request *request;
    if (samesum_reduce_begin(gpu, SAMESUM_SUM, &x, NULL, &result, NULL, &request) ||
        samesum_request_wait(&request))
        return 1;
    printf("%g\n", sum);
    omp_target_free(twos, device);
    samesum_context_destroy(gpu);
    return 0;
}

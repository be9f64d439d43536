/* samesum for SUNDIALS: an MPI-parallel N_Vector whose sums do not depend on the ranks. */
#ifndef SAMESUM_SUNDIALS_H
#define SAMESUM_SUNDIALS_H

#include <samesum.h>
#include <sundials/sundials_nvector.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes the dot products and the WRMS, weighted L2 and L1 norms of `vector`, and of every clone
   made later, exactly rounded. The vector is one from N_VNew_Parallel, N_VNewEmpty_Parallel or
   N_VMake_Parallel. Call this on every rank, after any N_VEnable*_Parallel and before a solver
   sees the vector. It returns 0 or a samesum_status, and does not communicate.

   The optional operations that return one rank's rounded share of a sum, such as N_VDotProdLocal,
   are removed. A reduction that fails gives NaN on every rank, or -1 if it has a status, and
   samesum_last_error() says why. */
SAMESUM_API int samesum_sundials_attach(N_Vector vector);

#ifdef __cplusplus
}
#endif

#endif

/* samesum inside a program's own OpenMP kernels: exact accumulation, and algorithms over the
   threads of a team or a sub-group. All of it is inline, in C11 and C++17, for host parallel
   regions and target regions alike.

   It does no floating-point arithmetic, so neither the program's compiler flags nor the thread's
   floating-point state can change a result. */
#ifndef SAMESUM_KERNEL_H
#define SAMESUM_KERNEL_H

#include "samesum/accumulate.h"
#include "samesum/algorithms.h"
#include "samesum/group.h"
#include "samesum/items.h"
#include "samesum/types.h"

#endif

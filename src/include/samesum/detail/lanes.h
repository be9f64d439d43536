/* The threads that run in lockstep: a warp, a wavefront, or on a CPU one thread. This is the only
   code that is specific to a vendor. The first `width` lanes take part, and all make the same call.
   No part of the interface: any release may change it. */
#ifndef SAMESUM_DETAIL_LANES_H
#define SAMESUM_DETAIL_LANES_H

#include "samesum/detail/bits.h"

#ifndef _OPENMP
#error "samesum's kernel headers need OpenMP: compile with -fopenmp"
#endif

#if defined(__NVPTX__)

#define SAMESUM_LANES 32

SAMESUM_INLINE uint32_t samesum_lanes_mask(int width)
{
    return UINT32_MAX >> (SAMESUM_LANES - width);
}

SAMESUM_INLINE bool samesum_lanes_any(int width, bool flag)
{
    return __nvvm_vote_any_sync(samesum_lanes_mask(width), flag);
}

SAMESUM_INLINE int samesum_lanes_select(int width, int value, int from)
{
    return __nvvm_shfl_sync_idx_i32(samesum_lanes_mask(width), value, from, SAMESUM_LANES - 1);
}

/* Among all the lanes. */
SAMESUM_INLINE int samesum_lanes_butterfly(int value, int distance)
{
    return __nvvm_shfl_sync_bfly_i32(UINT32_MAX, value, distance, SAMESUM_LANES - 1);
}

SAMESUM_INLINE void samesum_lanes_barrier(int width)
{
    __nvvm_bar_warp_sync(samesum_lanes_mask(width));
}

#elif defined(__AMDGCN__)

#define SAMESUM_LANES __AMDGCN_WAVEFRONT_SIZE__

SAMESUM_INLINE bool samesum_lanes_any(int width, bool flag)
{
    (void)width;
#if SAMESUM_LANES == 64
    return __builtin_amdgcn_ballot_w64(flag) != 0;
#else
    return __builtin_amdgcn_ballot_w32(flag) != 0;
#endif
}

SAMESUM_INLINE int samesum_lanes_select(int width, int value, int from)
{
    (void)width;
    return __builtin_amdgcn_ds_bpermute(from * 4, value);
}

SAMESUM_INLINE int samesum_lanes_butterfly(int value, int distance)
{
    int lane = (int)__builtin_amdgcn_mbcnt_hi(UINT32_MAX, __builtin_amdgcn_mbcnt_lo(UINT32_MAX, 0));
    return samesum_lanes_select(SAMESUM_LANES, value, lane ^ distance);
}

SAMESUM_INLINE void samesum_lanes_barrier(int width)
{
    (void)width;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

#else

#define SAMESUM_LANES 1

SAMESUM_INLINE bool samesum_lanes_any(int width, bool flag)
{
    (void)width;
    return flag;
}

SAMESUM_INLINE int samesum_lanes_select(int width, int value, int from)
{
    (void)width;
    (void)from;
    return value;
}

SAMESUM_INLINE int samesum_lanes_butterfly(int value, int distance)
{
    (void)distance;
    return value;
}

#endif

/* Every thread of the team, whatever its lane. */
SAMESUM_INLINE void samesum_threads_barrier(void)
{
#pragma omp barrier
}

#endif

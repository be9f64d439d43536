/* The threads that run in lockstep: a warp, a wavefront, or on the host device one thread. This is
   the only device-specific code. Every thread of a sub-group must make the same calls. */
#ifndef OFFLOAD_SUBGROUP_H
#define OFFLOAD_SUBGROUP_H

#include "core/builtins.h"

#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")

#if defined(__NVPTX__)

enum { SUBGROUP_SIZE = 32, TARGET_NUMBER = __CUDA_ARCH__ / 10 };
#define TARGET_NAME "sm_"

ALWAYS_INLINE bool subgroup_any(bool flag)
{
    return __nvvm_vote_any_sync(UINT32_MAX, flag);
}

ALWAYS_INLINE int subgroup_exchange(int value, int distance)
{
    return __nvvm_shfl_sync_bfly_i32(UINT32_MAX, value, distance, SUBGROUP_SIZE - 1);
}

#elif defined(__AMDGCN__)

enum { SUBGROUP_SIZE = __AMDGCN_WAVEFRONT_SIZE__, TARGET_NUMBER = 0 };
#define TARGET_NAME __amdgcn_processor__

ALWAYS_INLINE bool subgroup_any(bool flag)
{
#if __AMDGCN_WAVEFRONT_SIZE__ == 64
    return __builtin_amdgcn_ballot_w64(flag) != 0;
#else
    return __builtin_amdgcn_ballot_w32(flag) != 0;
#endif
}

ALWAYS_INLINE int subgroup_exchange(int value, int distance)
{
    int lane = (int)__builtin_amdgcn_mbcnt_hi(UINT32_MAX, __builtin_amdgcn_mbcnt_lo(UINT32_MAX, 0));
    return __builtin_amdgcn_ds_bpermute((lane ^ distance) * 4, value);
}

#else

enum { SUBGROUP_SIZE = 1, TARGET_NUMBER = 0 };
#define TARGET_NAME "host"

ALWAYS_INLINE bool subgroup_any(bool flag)
{
    return flag;
}

ALWAYS_INLINE int subgroup_exchange(int value, int distance)
{
    (void)distance;
    return value;
}

#endif

ALWAYS_INLINE int subgroup_max(int value)
{
    UNROLLED
    for (int distance = 1; distance < SUBGROUP_SIZE; distance *= 2) {
        int other = subgroup_exchange(value, distance);
        value = MAX(value, other);
    }
    return value;
}

ALWAYS_INLINE uint64_t subgroup_sum(uint64_t value)
{
    UNROLLED
    for (int distance = 1; distance < SUBGROUP_SIZE; distance *= 2) {
        uint64_t low = (uint32_t)subgroup_exchange((int)value, distance);
        uint64_t high = (uint32_t)subgroup_exchange((int)(value >> 32), distance);
        value += high << 32 | low;
    }
    return value;
}

/* False in the copy of a kernel that OpenMP falls back to when it cannot use the device. The host
   device's omp_is_initial_device() does not tell the two apart. */
ALWAYS_INLINE bool offloaded_variant(void)
{
    return true;
}

#pragma omp declare variant(offloaded_variant) match(device = {kind(nohost)})
ALWAYS_INLINE bool is_offloaded(void)
{
    return false;
}

#endif

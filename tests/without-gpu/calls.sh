#!/bin/sh
# Runs calls.c on the driver's test double, as the newest NVIDIA architecture of this build.
here=${top_builddir:?}/tests/without-gpu
image=$(echo "$SAMESUM_IMAGES" | tr , '\n' | grep '^sm_' | sort -V | tail -n 1)

# The runtime's pool of small blocks would hide allocations from the driver.
export LD_LIBRARY_PATH="$here/.libs" DRIVER_DOUBLE_SM="${image#sm_}" \
    LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0 OMP_TARGET_OFFLOAD=MANDATORY OMP_WAIT_POLICY=passive
exec "$here/calls" "${image%a}"

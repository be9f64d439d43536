/* What the test double of libcuda.so.1 has been asked to do so far. */
#ifndef TESTS_DRIVER_H
#define TESTS_DRIVER_H

struct driver_counts {
    long images, launches, copies, allocations, frees;
    long teams, threads; /* of the latest launch */
    unsigned flags;      /* of the primary context */
};

__attribute__((visibility("default"))) struct driver_counts driver_counts(void);

#endif

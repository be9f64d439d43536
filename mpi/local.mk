# libsamesum_mpi.

# The conformance, MPI and command tests.

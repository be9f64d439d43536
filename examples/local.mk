# Example programs and the demonstration.

EXTRA_DIST += examples/ocean.sh

if HAVE_MPI
if HAVE_NETCDF
noinst_PROGRAMS += examples/ocean
endif
endif
examples_ocean_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/mpi $(MPI_CPPFLAGS) $(NETCDF_CFLAGS)
examples_ocean_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) $(OFFLOAD_CFLAGS)
examples_ocean_LDFLAGS = $(AM_LDFLAGS) $(OFFLOAD_LDFLAGS)
examples_ocean_LDADD = libsamesum_mpi.la libsamesum.la $(MPI_LIBS) $(NETCDF_LIBS)

noinst_PROGRAMS += examples/team_simd
examples_team_simd_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) $(OFFLOAD_CFLAGS)
examples_team_simd_LDFLAGS = $(AM_LDFLAGS) $(OFFLOAD_LDFLAGS)
examples_team_simd_LDADD = libsamesum.la

# libsamesum_mpi: reductions across ranks, over the public interface of libsamesum.

if HAVE_MPI
lib_LTLIBRARIES += libsamesum_mpi.la
include_HEADERS += mpi/samesum_mpi.h
endif

libsamesum_mpi_la_SOURCES = mpi/allreduce.c mpi/context.c mpi/datatype.c mpi/datatype.h \
    mpi/handles.c mpi/handles.h mpi/parcel.c mpi/parcel.h mpi/reduce.c
libsamesum_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
libsamesum_mpi_la_CFLAGS = $(AM_CFLAGS) -pthread
libsamesum_mpi_la_LDFLAGS = $(AM_LDFLAGS) $(LIBRARY_LDFLAGS)
libsamesum_mpi_la_LIBADD = libsamesum.la $(MPI_LIBS)

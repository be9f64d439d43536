# MPI: the wrapper's flags, for use with CC, and a launcher from the same installation.

# SAMESUM_CHECK_MPI
# Handle --without-mpi, and set MPI_CPPFLAGS, MPI_LIBS, MPIEXEC, MPIEXEC_ENVIRONMENT, HAVE_MPI and
# summary_MPI.
AC_DEFUN([SAMESUM_CHECK_MPI],
[AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [leave out libsamesum_mpi])],
  [], [AS_IF([test -n "$MPICC$MPIEXEC"], [with_mpi=yes], [with_mpi=auto])])
AC_ARG_VAR([MPICC], [MPI compiler wrapper; only its flags are used])
AC_ARG_VAR([MPIEXEC], [MPI launcher for the tests, from the same MPI as MPICC])
# The tests start more ranks than a small machine has cores, and in a container they run as root.
# Open MPI does either only if it is told to.
AC_SUBST([MPIEXEC_ENVIRONMENT], ["m4_normalize([OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_ALLOW_RUN_AS_ROOT=1
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1])"])
have_mpi=no
AS_CASE([$with_mpi],
  [no], [summary_MPI="no (--without-mpi)"],
  [yes|auto],
  [_SAMESUM_MPI_FLAGS
   problem="${MPICC:-mpicc} gives no flags with which $CC links an MPI program"
   remedy="install mpich and libmpich-dev, or set MPICC"
   AS_IF([test $have_mpi = yes], [_SAMESUM_MPI_LAUNCHER],
     [test $with_mpi = yes], [AC_MSG_ERROR([$problem: $remedy, or use --without-mpi])],
     [summary_MPI="no ($problem: $remedy)"])],
  [AC_MSG_ERROR([--with-mpi takes no value: set MPICC=$with_mpi/bin/mpicc])])
AS_IF([test $have_mpi = no], [MPI_CPPFLAGS= MPI_LIBS= MPIEXEC=])
AC_SUBST([MPI_CPPFLAGS])
AC_SUBST([MPI_LIBS])
AC_CONFIG_FILES([samesum-pmpi.pc:mpi/samesum-pmpi.pc.in])
SAMESUM_FEATURE([MPI], [test $have_mpi = yes], [libsamesum_mpi])])

# If this links, it leaves conftest-mpi, each rank of which prints the number of ranks.
AC_DEFUN([_SAMESUM_MPI_FLAGS],
[AC_CHECK_PROGS([MPICC], [mpicc.mpich mpicc])
MPI_CPPFLAGS= MPI_LIBS=
for flag in `${MPICC:-false} -show 2>&AS_MESSAGE_LOG_FD | tr -d '"'`; do
  AS_CASE([$flag],
    [-I*|-D*], [MPI_CPPFLAGS="$MPI_CPPFLAGS $flag"],
    [-L*|-l*|-Wl,*|-pthread], [MPI_LIBS="${MPI_LIBS:+$MPI_LIBS }$flag"])
done
AC_SUBST([MPI_PC_CFLAGS], [$MPI_CPPFLAGS])
SAMESUM_SYSTEM_INCLUDES([MPI_CPPFLAGS])
AC_MSG_CHECKING([whether $CC links an MPI program])
SAMESUM_TRY_LINK([$MPI_CPPFLAGS], [$MPI_LIBS], [AC_LANG_PROGRAM([[
#include <mpi.h>
#include <stdio.h>
]], [[
int size;
MPI_Init(NULL, NULL);
MPI_Comm_size(MPI_COMM_WORLD, &size);
printf("ranks: %d\n", size);
MPI_Finalize();
]])], [have_mpi=yes; cp conftest$EXEEXT conftest-mpi])
AC_MSG_RESULT([$have_mpi])])

# Another MPI's launcher starts separate one-rank jobs, on which every test of ranks would pass.
# One that starts nothing is only noted: that is usual on a login node.
AC_DEFUN([_SAMESUM_MPI_LAUNCHER],
[AS_IF([test -z "$MPIEXEC"],
  [for MPIEXEC in `AS_ECHO(["$MPICC"]) | sed -n 's|mpicc\([[^/]]*\)$|mpiexec\1|p'` mpiexec srun; do
     command -v "$MPIEXEC" >/dev/null && break
   done])
AS_IF([command -v "${MPIEXEC%% *}" >/dev/null], [],
  [AC_MSG_ERROR([the launcher $MPIEXEC was not found: set MPIEXEC, or use --without-mpi])])
AC_MSG_CHECKING([whether $MPIEXEC starts programs from $MPICC])
time_limit=`command -v timeout >/dev/null && echo timeout 30`
AS_IF([test "$cross_compiling" = yes], [ranks=],
  [ranks=`env $MPIEXEC_ENVIRONMENT $time_limit $MPIEXEC -n 2 ./conftest-mpi </dev/null \
            2>&AS_MESSAGE_LOG_FD`])
rm -f conftest-mpi
AS_CASE([$ranks],
  [*"ranks: 2"*], [AC_MSG_RESULT([yes]); summary_MPI="yes ($MPICC, $MPIEXEC)"],
  [*"ranks: 1"*],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([m4_normalize([$MPIEXEC and $MPICC are not from the same MPI: two ranks each ran
     alone. Set both, as in MPICC=mpicc.mpich MPIEXEC=mpiexec.mpich])])],
  [AC_MSG_RESULT([unknown])
   summary_MPI="yes ($MPICC; $MPIEXEC could not start two ranks here, as config.log shows)"])])

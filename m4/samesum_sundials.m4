# SUNDIALS, which has no pkg-config files, and which must be built on our MPI.

# SAMESUM_CHECK_SUNDIALS
# After SAMESUM_CHECK_MPI. Handle --with-sundials, and set SUNDIALS_CFLAGS, SUNDIALS_USER_CFLAGS,
# SUNDIALS_LIBS, HAVE_SUNDIALS and summary_SUNDIALS.
AC_DEFUN([SAMESUM_CHECK_SUNDIALS],
[AC_ARG_WITH([sundials],
  [AS_HELP_STRING([--with-sundials@<:@=DIR@:>@],
     [require libsamesum_sundials, for the SUNDIALS installed in DIR @<:@if found@:>@])],
  [], [with_sundials=auto])
SUNDIALS_CFLAGS= SUNDIALS_LIBS= problem=
AS_CASE([$with_sundials],
  [no], [problem=--without-sundials],
  [yes|auto], [],
  [/*],
  [SUNDIALS_CFLAGS=-I$with_sundials/include
   for dir in "$with_sundials/lib64" "$with_sundials/lib"; do
     AS_IF([ls "$dir"/libsundials_nvecparallel.* >/dev/null 2>&1],
       [SUNDIALS_LIBS="-L$dir -Wl,-rpath,$dir "; break])
   done],
  [AC_MSG_ERROR([--with-sundials needs an absolute path, not '$with_sundials'])])
AS_IF([test -z "$problem" && test $have_mpi = no], [problem="it needs MPI"])
AS_IF([test -z "$problem"], [_SAMESUM_SUNDIALS_LINK])

AS_IF([test -z "$problem"], [summary_SUNDIALS=yes],
  [AS_CASE([$with_sundials], [no|auto], [],
     [AC_MSG_ERROR([cannot build the SUNDIALS adapter: $problem])])
   summary_SUNDIALS="no ($problem)" SUNDIALS_CFLAGS= SUNDIALS_LIBS=])
AC_SUBST([SUNDIALS_USER_CFLAGS], [$SUNDIALS_CFLAGS])
SAMESUM_SYSTEM_INCLUDES([SUNDIALS_CFLAGS])
AC_SUBST([SUNDIALS_CFLAGS])
AC_SUBST([SUNDIALS_LIBS])
SAMESUM_FEATURE([SUNDIALS], [test "$summary_SUNDIALS" = yes], [libsamesum_sundials])])

# A program with two MPIs links, and crashes. So count the libraries in it that start MPI.
AC_DEFUN([_SAMESUM_SUNDIALS_LINK],
[AC_MSG_CHECKING([for SUNDIALS on the same MPI])
SUNDIALS_LIBS="$SUNDIALS_LIBS-lsundials_nvecparallel"
# Release 7 has the generic functions in a library of their own.
SAMESUM_TRY_LINK([], [$SUNDIALS_LIBS -lsundials_core $MPI_LIBS], [AC_LANG_PROGRAM()],
  [SUNDIALS_LIBS="$SUNDIALS_LIBS -lsundials_core"])
SAMESUM_TRY_LINK([$SUNDIALS_CFLAGS $MPI_CPPFLAGS], [$SUNDIALS_LIBS $MPI_LIBS], [AC_LANG_PROGRAM([[
#include <nvector/nvector_parallel.h>
_Static_assert(sizeof(sunrealtype) <= sizeof(double), "not extended precision");
]], [[
MPI_Init(NULL, NULL);
return !N_VNew_Parallel(MPI_COMM_WORLD, 1, 1, NULL)->ops->nvdotprodmultiallreduce;
]])],
  [mpis=`for file in $(ldd conftest$EXEEXT 2>/dev/null | sed -n 's|.* => \(/[[^ ]]*\).*|\1|p'); do
       $NM -D --defined-only "$file" | grep ' PMPI_Init\(@.*\)*$' | sed 1q
     done | wc -l`
   AS_IF([test "$mpis" -gt 1],
     [problem="SUNDIALS is built on another MPI than $MPICC's: set MPICC and MPIEXEC to that one"])],
  [problem="m4_normalize([no SUNDIALS 6 or later with MPI, in single or double precision, was found:
     install libsundials-dev, or give --with-sundials=DIR])"])
AS_IF([test -z "$problem"], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])])

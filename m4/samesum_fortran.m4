# Fortran: a compiler that passes C descriptors, its header for them, and MPI's Fortran modules.

# SAMESUM_FIND_FC
# After AC_PROG_CC and before LT_INIT. Handle --without-fortran, and set FC.
AC_DEFUN([SAMESUM_FIND_FC],
[AC_ARG_WITH([fortran], [AS_HELP_STRING([--without-fortran], [leave out the Fortran module])],
  [], [with_fortran=auto])
AS_CASE([$with_fortran],
  [no], [FC=no],
  [yes|auto], [],
  [AC_MSG_ERROR([--with-fortran takes no value: set FC=$with_fortran])])
_SAMESUM_DROP_UNSAFE_FP([FCFLAGS])
AC_PROG_FC([gfortran flang flang-new ifx])])

# SAMESUM_CHECK_FORTRAN
# After SAMESUM_CHECK_MPI. Set WARNING_FCFLAGS, TRAP_FCFLAGS, OPENMP_FCFLAGS, MPI_FCFLAGS,
# MPI_FCLIBS, HAVE_FORTRAN, HAVE_FORTRAN_MPI and summary_FORTRAN.
AC_DEFUN([SAMESUM_CHECK_FORTRAN],
[AC_ARG_VAR([MPIFC], [MPI Fortran wrapper, from the same MPI as MPICC; only its flags are used])
AC_SUBST([HAVE_FORTRAN], [no])
AC_SUBST([HAVE_FORTRAN_MPI], [no])
AC_SUBST([WARNING_FCFLAGS], [""])
AC_SUBST([TRAP_FCFLAGS], [""])
AC_SUBST([OPENMP_FCFLAGS], [""])
AC_SUBST([MPI_FCFLAGS], [""])
AC_SUBST([MPI_FCLIBS], [""])

AS_IF([test $with_fortran = no], [summary_FORTRAN="no (--without-fortran)"],
  [_SAMESUM_FORTRAN_DESCRIPTORS
   AS_IF([test $HAVE_FORTRAN = yes], [summary_FORTRAN="yes ($FC)"],
     [test $with_fortran = yes], [AC_MSG_ERROR([$problem, or use --without-fortran])],
     [summary_FORTRAN="no ($problem)"])])
AS_IF([test $HAVE_FORTRAN$have_mpi = yesyes], [_SAMESUM_FORTRAN_MPI])
AS_IF([test $HAVE_FORTRAN_MPI = no], [MPIFC=])
AC_SUBST([FORTRAN_PC_REQUIRES], [samesum${MPIFC:+-mpi}])

AS_IF([test $HAVE_FORTRAN = yes && $FC --version 2>/dev/null | grep -q '^GNU Fortran'],
  [TRAP_FCFLAGS=-ffpe-trap=invalid,zero,overflow,underflow
   OPENMP_FCFLAGS=-fopenmp
   WARNING_FCFLAGS="-std=f2018 -Wall -Wextra"
   AS_IF([test "$enable_werror" = yes], [WARNING_FCFLAGS="$WARNING_FCFLAGS -Werror"])])
SAMESUM_FEATURE([FORTRAN], [test $HAVE_FORTRAN = yes], [the Fortran module])
SAMESUM_FEATURE([FORTRAN_MPI], [test $HAVE_FORTRAN_MPI = yes], [MPI in the Fortran module])])

# _SAMESUM_TRY_FORTRAN(FLAGS, LIBS, PROGRAM, IF-LINKED)
AC_DEFUN([_SAMESUM_TRY_FORTRAN],
[cat >conftest.F90 <<'END'
$3
END
AS_IF([AC_RUN_LOG([${FC:-false} $FCFLAGS $1 $LDFLAGS conftest.F90 -o conftest$EXEEXT $2])], [$4])
rm -f conftest.F90 conftest$EXEEXT])

# Each compiler lays descriptors out in its own way, so the header must be FC's and not CC's.
AC_DEFUN([_SAMESUM_FORTRAN_DESCRIPTORS],
[AC_MSG_CHECKING([whether ${FC:-any Fortran compiler} passes C descriptors])
problem="no Fortran 2018 compiler was found: install gfortran 12 or later, or set FC"
_SAMESUM_TRY_FORTRAN([], [], [
#if defined __GFORTRAN__ && __GNUC__ < 12
#error its descriptors are wrong for many sections
#endif
contains
  integer function rank_of(x)
    type(*), optional :: x(..)
    rank_of = rank(x)
  end function
end],
  [problem="the ISO_Fortran_binding.h of $FC was not found: set FC to the compiler itself"
   fc_path=`command -v "${FC%% *}"`
   fc_root=`readlink -f "$fc_path" | sed 's|/bin/[[^/]]*$||'`
   for dir in "`$FC -print-file-name=include 2>/dev/null`" "$fc_root/include/flang" \
       "$fc_root/opt/compiler/include" "$fc_root/include"; do
     AS_IF([test -f "$dir/ISO_Fortran_binding.h"], [HAVE_FORTRAN=yes; break])
   done])
AC_MSG_RESULT([$HAVE_FORTRAN])
AS_IF([test $HAVE_FORTRAN = yes],
  [AC_DEFINE_UNQUOTED([FORTRAN_BINDING_H], ["$dir/ISO_Fortran_binding.h"],
     [The Fortran compiler's header for C descriptors.])])])

AC_DEFUN([_SAMESUM_FORTRAN_MPI],
[asked=$MPIFC
AS_IF([test -z "$MPIFC"],
  [for name in mpifort mpif90; do
     MPIFC=`AS_ECHO(["$MPICC"]) | sed -n "s|mpicc\([[^/]]*\)\$|$name\1|p"`
     command -v "$MPIFC" >/dev/null && break
   done])
for flag in `${MPIFC:-false} -show 2>&AS_MESSAGE_LOG_FD | tr -d '"'`; do
  AS_CASE([$flag],
    [-I*], [MPI_FCFLAGS="$MPI_FCFLAGS $flag"],
    [-L*|-l*|-Wl,*], [MPI_FCLIBS="${MPI_FCLIBS:+$MPI_FCLIBS }$flag"])
done
AC_MSG_CHECKING([whether $FC links a program with the modules of ${MPIFC:-mpifort}])
problem="${MPIFC:-mpifort} has no mpi and mpi_f08 modules that $FC can use"
_SAMESUM_TRY_FORTRAN([$MPI_FCFLAGS], [$MPI_FCLIBS], [
use mpi, only: MPI_IN_PLACE
use mpi_f08, only: MPI_Init
call MPI_Init()
end], [HAVE_FORTRAN_MPI=yes])
AC_MSG_RESULT([$HAVE_FORTRAN_MPI])
for flag in $MPI_LIBS; do
  AS_CASE(["$flag: $MPI_FCLIBS "],
    [-lmpi*" $flag "*], [],
    [-lmpi*" -l"*], [HAVE_FORTRAN_MPI=no problem="$MPIFC and $MPICC are not from the same MPI"])
done
AS_IF([test $HAVE_FORTRAN_MPI = yes], [summary_FORTRAN="yes ($FC, $MPIFC)"],
  [test -n "$asked"], [AC_MSG_ERROR([$problem])],
  [summary_FORTRAN="yes ($FC), without MPI ($problem: set MPIFC)" MPI_FCFLAGS= MPI_FCLIBS=])])

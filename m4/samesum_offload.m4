# OpenMP offload: which device images to build, and the flags that carry them through Libtool.
# Each step does nothing once an earlier one has put a cause and its remedy in offload_problem.

# SAMESUM_CHECK_OFFLOAD
# Handle --with-offload, and set SAMESUM_IMAGES, OFFLOAD_CFLAGS, OFFLOAD_LDFLAGS,
# OFFLOAD_RUNTIME_LIBS, OFFLOAD_USER_LIBS, OFFLOAD_PRELINK_FLAGS, HAVE_OFFLOAD,
# HAVE_OFFLOAD_{HOST,NVIDIA,AMD} and summary_OFFLOAD.
AC_DEFUN([SAMESUM_CHECK_OFFLOAD],
[AC_ARG_WITH([offload],
  [AS_HELP_STRING([--with-offload=auto|no|host|ARCH,...],
     [device images to build, such as sm_90,gfx90a; host is Clang's x86-64 offload device; auto
      takes this machine's GPUs, or host if it has none @<:@auto@:>@])],
  [], [with_offload=auto])
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda=DIR], [CUDA toolkit whose ptxas makes the NVIDIA images])])

offload_problem= offload_note= SAMESUM_IMAGES= CUDA_DIR=
gpu_flags="-nogpulib -foffload-lto -Wno-unknown-cuda-version"
AS_IF([test "$with_offload" = no], [offload_problem=--with-offload=no],
  [_SAMESUM_OFFLOAD_COMPILER
   _SAMESUM_OFFLOAD_IMAGES
   AS_CASE([$offload_problem:$SAMESUM_IMAGES], [:*sm_*], [SAMESUM_FIND_CUDA])
   _SAMESUM_OFFLOAD_FLAGS
   AS_IF([test -n "$offload_problem" && test "$with_offload" != auto],
     [AC_MSG_ERROR([cannot build --with-offload=$with_offload: $offload_problem])])])

AS_IF([test -z "$offload_problem"], [summary_OFFLOAD=$SAMESUM_IMAGES$offload_note],
  [summary_OFFLOAD="no ($offload_problem)"
   SAMESUM_IMAGES= OFFLOAD_CFLAGS= OFFLOAD_LDFLAGS= OFFLOAD_RUNTIME_LIBS= OFFLOAD_USER_LIBS=
   OFFLOAD_PRELINK_FLAGS=])
AC_SUBST([SAMESUM_IMAGES])
AC_SUBST([OFFLOAD_CFLAGS])
AC_SUBST([OFFLOAD_LDFLAGS])
AC_SUBST([OFFLOAD_USER_LIBS])
AC_SUBST([OFFLOAD_RUNTIME_LIBS])
AC_DEFINE_UNQUOTED([SAMESUM_IMAGES], ["$SAMESUM_IMAGES"], [The device images, between commas.])
SAMESUM_FEATURE([OFFLOAD], [test -n "$SAMESUM_IMAGES"], [any device image])
SAMESUM_FEATURE([OFFLOAD_HOST], [test "$SAMESUM_IMAGES" = host], [the host device's image])
SAMESUM_FEATURE([OFFLOAD_NVIDIA], [test "${SAMESUM_IMAGES#*sm_}" != "$SAMESUM_IMAGES"],
  [NVIDIA images])
SAMESUM_FEATURE([OFFLOAD_AMD], [test "${SAMESUM_IMAGES#*gfx}" != "$SAMESUM_IMAGES"],
  [AMD images])])

# _SAMESUM_OFFLOAD_PROBLEM(TEXT)
AC_DEFUN([_SAMESUM_OFFLOAD_PROBLEM], [offload_problem="m4_normalize([$1])"])

AC_DEFUN([_SAMESUM_OFFLOAD_COMPILER],
[AS_IF([test $clang_major -lt 19],
  [_SAMESUM_OFFLOAD_PROBLEM([$CC is not Clang 19 or later: install clang-19 and libomp-19-dev,
     and set CC=clang-19])],
  [test ! -f "$LLVM_LIBDIR/libomptarget.so"],
  [_SAMESUM_OFFLOAD_PROBLEM([$CC has no libomptarget: install libomp-$clang_major-dev])])])

# Turn the option into SAMESUM_IMAGES.
AC_DEFUN([_SAMESUM_OFFLOAD_IMAGES],
[AS_CASE([$with_offload],
  [auto|yes],
  [AS_IF([test -z "$offload_problem"],
     [AC_MSG_CHECKING([for GPUs])
      SAMESUM_IMAGES=`for tool in nvptx-arch amdgpu-arch; do
          "$($CC -print-prog-name=$tool)" 2>&AS_MESSAGE_LOG_FD
        done | $EGREP '^(sm_|gfx)' | sort -u | paste -s -d , -`
      AC_MSG_RESULT([${SAMESUM_IMAGES:-none}])
      AS_IF([test -z "$SAMESUM_IMAGES"],
        [SAMESUM_IMAGES=host
         offload_note=" (no GPU is here; to build for one, name it, as in --with-offload=sm_90)"])])],
  [host], [SAMESUM_IMAGES=host],
  [AS_IF([AS_ECHO([",$with_offload"]) | $EGREP '^(,(sm_|gfx)[[0-9]][[0-9a-z]]+)+$' >/dev/null],
     [SAMESUM_IMAGES=$with_offload],
     [AC_MSG_ERROR([m4_normalize([--with-offload=$with_offload is not understood: give auto, no,
        host alone, or a list of GPU architectures such as sm_90,gfx90a])])])])])

AC_DEFUN([SAMESUM_TARGET_PROGRAM], [AC_LANG_PROGRAM([], [[
int x = 1;
#pragma omp target teams map(x)
x = 0;
return x;
]])])

# Set the flags, and link a program with them.
AC_DEFUN([_SAMESUM_OFFLOAD_FLAGS],
[AS_IF([test "$SAMESUM_IMAGES" = host],
  [targets=-fopenmp-targets=x86_64-pc-linux-gnu link_flags= offload_libs=-lomptarget
   AS_IF([test -z "$offload_problem" && test "$host_cpu" != x86_64],
     [_SAMESUM_OFFLOAD_PROBLEM([the host device needs x86-64: name a GPU architecture])])],
  [targets="--offload-arch=$SAMESUM_IMAGES $gpu_flags${CUDA_DIR:+ --cuda-path=$CUDA_DIR}"
   # The link optimises and assembles the images, and must not take -O or -g from CFLAGS.
   link_flags="-O3 -g0" offload_libs=-lomptarget.devicertl,-lomptarget
   # Past 1100 basic blocks, AMD's inliner leaves calls to the runtime, and each call spills.
   AS_CASE([$SAMESUM_IMAGES],
     [*gfx*], [link_flags="$link_flags -Wl,--offload-opt=-amdgpu-inline-max-bb=0"])])
OFFLOAD_CFLAGS="$OPENMP_CFLAGS $targets"

# Libtool drops the driver flags that it does not know, and records a bare -l in the .la file.
# The link needs them all: without --offload-arch, Clang ignores --cuda-path.
OFFLOAD_LDFLAGS="$OPENMP_CFLAGS $OPENMP_LDFLAGS"
for flag in $targets $link_flags; do
  OFFLOAD_LDFLAGS="$OFFLOAD_LDFLAGS -Xcompiler $flag"
done
OFFLOAD_LDFLAGS="$OFFLOAD_LDFLAGS -Wl,-L$LLVM_LIBDIR,$offload_libs"
OFFLOAD_RUNTIME_LIBS="$OPENMP_LDFLAGS -L$LLVM_LIBDIR -lomptarget -lomp"
OFFLOAD_USER_LIBS="$OFFLOAD_CFLAGS $OPENMP_LDFLAGS -Wl,-L$LLVM_LIBDIR,$offload_libs" # no Libtool

# For `clang -r`, where a shared library may go only to the link of the host device's image.
OFFLOAD_PRELINK_FLAGS="$OFFLOAD_CFLAGS $link_flags -L$LLVM_LIBDIR"
AS_IF([test "$SAMESUM_IMAGES" = host],
  [OFFLOAD_PRELINK_FLAGS="$OFFLOAD_PRELINK_FLAGS -Xoffload-linker -lomp -Xoffload-linker -lm"],
  [OFFLOAD_PRELINK_FLAGS="$OFFLOAD_PRELINK_FLAGS -lomptarget.devicertl"])

AS_IF([test -z "$offload_problem"],
  [AC_MSG_CHECKING([whether $CC links images for $SAMESUM_IMAGES])
   SAMESUM_TRY_LINK([$OFFLOAD_CFLAGS $link_flags], [-Wl,$offload_libs], [SAMESUM_TARGET_PROGRAM],
     [AC_MSG_RESULT([yes])],
     [AC_MSG_RESULT([no])
      _SAMESUM_OFFLOAD_PROBLEM([$CC cannot link images for $SAMESUM_IMAGES, as config.log shows:
        check that it knows each architecture, and install clang-tools-$clang_major,
        lld-$clang_major and llvm-$clang_major])])])])

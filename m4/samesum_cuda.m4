# CUDA: a ptxas whose images this LLVM's runtime accepts, and nvcc for the GPU benchmark.

# SAMESUM_FIND_CUDA
# Set CUDA_DIR to the toolkit of --with-cuda or the first usable one, or else set offload_problem.
AC_DEFUN([SAMESUM_FIND_CUDA],
[AC_MSG_CHECKING([for a CUDA toolkit that suits LLVM $clang_major])
AC_SUBST([CUDA_DIR])
cuda_problem=
AS_CASE([$with_cuda],
  [no], [set x; cuda_problem="--without-cuda leaves no ptxas"],
  [''|yes],
  [ptxas=`command -v ptxas` && ptxas=`readlink -f "$ptxas"`
   set x $CUDA_HOME $CUDA_PATH ${ptxas%/bin/ptxas} /usr/local/cuda* /opt/cuda* /usr/lib/cuda],
  [set x "$with_cuda"
   AS_IF([test ! -x "$with_cuda/bin/ptxas"], [cuda_problem="$with_cuda has no bin/ptxas"])])
shift
tried=
for dir; do
  test -x "$dir/bin/ptxas" || continue
  dir=`cd "$dir" && pwd -P`
  AS_CASE([$tried], [*" $dir "*], [continue], [tried="$tried $dir "])
  _SAMESUM_TRY_CUDA
  AS_IF([test -z "$problem"], [CUDA_DIR=$dir; break])
  : "${cuda_problem:=$problem}"
done
AC_MSG_RESULT([${CUDA_DIR:-none}])
AS_IF([test -n "$CUDA_DIR"], [offload_note=" (with the ptxas in $CUDA_DIR)"],
  [offload_problem="${cuda_problem:-no CUDA toolkit was found}. m4_normalize([Use CUDA 12 with
     --with-cuda=DIR; docs/building.md shows how to get just its ptxas])"])])

# Link the NVIDIA images of a small program with the toolkit in $dir, and say in $problem what is
# wrong. The runtime skips an image whose ELF ABI version it does not know (llvm-project issue
# 159088), and the link gives no sign of it.
AC_DEFUN([_SAMESUM_TRY_CUDA],
[problem=
nvidia=`AS_ECHO(["$SAMESUM_IMAGES"]) | tr , '\n' | $GREP '^sm_' | paste -s -d , -`
AS_IF([test ! -d "$dir/include"],
  [problem="Clang would pass over $dir, which has no include folder (an empty one will do)"],
  [SAMESUM_TRY_LINK([$OPENMP_CFLAGS --offload-arch=$nvidia $gpu_flags --cuda-path=$dir],
     [-lomptarget.devicertl], [SAMESUM_TARGET_PROGRAM],
     [# The ninth byte of each ELF header whose machine is EM_CUDA.
      abi=`od -A n -v -t x1 conftest$EXEEXT | tr -d ' \n' |
        $EGREP -o '7f454c46020101.{22}be00' | cut -c 17-18 | sort | sed -n '$s/^0//p'`
      AS_IF([test "$abi" != 7 && test $clang_major -lt 22],
        [problem="m4_normalize([the toolkit in $dir makes images of ELF ABI version $abi,
           which LLVM $clang_major's runtime rejects])"])],
     [problem="$CC and the toolkit in $dir cannot link images for $nvidia, as config.log shows"])])])

# SAMESUM_CHECK_NVCC
# Set NVCC, NVCC_LIBS, HAVE_NVCC and summary_NVCC. Any CUDA release will do: its code is not an
# OpenMP image. nvcc is asked where its libraries are, since the one on the path may be a script.
AC_DEFUN([SAMESUM_CHECK_NVCC],
[AC_ARG_VAR([NVCC], [CUDA compiler with CUB, for the GPU benchmark only])
AC_SUBST([NVCC_LIBS])
nvcc_given=$NVCC
AS_CASE([$NVCC:$SAMESUM_IMAGES],
  [no:*], [summary_NVCC="no (NVCC=no)"],
  [*:*sm_*],
  [AC_MSG_CHECKING([for nvcc with CUB])
   summary_NVCC="no (no nvcc with CUB was found: set NVCC)"
   echo '#include <cub/version.cuh>' >conftest.cu
   for NVCC in ${nvcc_given:-nvcc ${CUDA_HOME:+$CUDA_HOME/bin/nvcc} $CUDA_DIR/bin/nvcc}; do
     $NVCC -E conftest.cu >/dev/null 2>&AS_MESSAGE_LOG_FD || continue
     NVCC_LIBS=`$NVCC --dryrun conftest.cu 2>&1 | sed -n 's/^#. LIBRARIES=//p' | tr -d '\042'`
     NVCC_LIBS="$NVCC_LIBS -lcudart_static -lstdc++ -lrt"
     SAMESUM_TRY_LINK([], [$NVCC_LIBS], [AC_LANG_CALL([], [cudaGetLastError])], [summary_NVCC=yes])
     test "$summary_NVCC" != yes || break
   done
   rm -f conftest.cu
   AC_MSG_RESULT([${summary_NVCC%% *}])
   AS_IF([test -n "$nvcc_given" && test "$summary_NVCC" != yes],
     [AC_MSG_ERROR([$nvcc_given cannot build with CUB: name a full toolkit's nvcc, or NVCC=no])])],
  [summary_NVCC="no (no NVIDIA images)"])
AS_IF([test "$summary_NVCC" != yes], [NVCC=])
SAMESUM_FEATURE([NVCC], [test -n "$NVCC"], [the GPU benchmark against CUB])])

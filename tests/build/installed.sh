# shellcheck shell=sh
# Sourced by each test of `make installcheck`, which gives it bindir, libdir, datadir, mandir and
# PKG_CONFIG_PATH. It works in an empty folder, with no LD_LIBRARY_PATH.
# shellcheck source=tests/tap.sh
. "${top_srcdir:?}/tests/tap.sh"

unset LD_LIBRARY_PATH
cd "$tap_scratch" || exit

# The kinds of library that are installed.
kinds=
[ ! -f "${libdir:?}/libsamesum.so" ] || kinds=shared
[ ! -f "$libdir/libsamesum.a" ] || kinds="${kinds:+$kinds }static"
kind=${kinds%% *}

# A linker takes a shared library where it finds both, so these are shown to it alone.
mkdir archives
find "$libdir" -maxdepth 1 -name 'libsamesum*.a' -exec ln -s {} archives \;

# flags ARGUMENT...: pkg-config's, for the libraries of $kind.
flags() {
    if [ "$kind" = static ]; then
        set -- --static --define-variable=libdir="$tap_scratch/archives" "$@"
    fi
    pkg-config --cflags --libs "$@"
}

# build PROGRAM MODULE COMPILER ARGUMENT...
build() {
    build_program=$1 build_module=$2
    shift 2
    # shellcheck disable=SC2046 # a list of words
    "$@" -Wall -Wextra -Werror -o "$build_program" $(flags "$build_module")
}

# have PROGRAM NAME: false, with a skip called NAME, if the program is not installed.
have() {
    command -v "$1" >/dev/null || { tap_skip "$2" "$1 is not installed"; false; }
}

# on_ranks N COMMAND...
on_ranks() {
    # shellcheck disable=SC2086 # the launcher may have options
    timeout 120 $MPIEXEC -n "$@" </dev/null
}

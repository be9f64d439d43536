#!/bin/sh
# Times an iteration of examples/cg on a Poisson problem, interleaved with --plain.
# Usage: cg.sh PROGRAM [GRID [ROUNDS]]. MPIEXEC names the launcher.
set -eu
program=$1 grid=${2:-128} rounds=${3:-5}

# milliseconds RANKS THREADS [OPTION]
milliseconds() {
    # shellcheck disable=SC2086 # MPIEXEC may carry options
    OMP_NUM_THREADS=$2 ${MPIEXEC:?} -n "$1" "$program" --poisson "$grid" --device cpu \
        --tolerance 0 --iterations 50 ${3-} 2>&1 >/dev/null |
        awk '/ ms each$/ { print $4; found = 1; next } { print >"/dev/stderr" } END { exit !found }'
}

median() {
    printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"
}

echo "Conjugate gradients on $grid^3 Poisson: milliseconds an iteration, medians of $rounds runs."
printf '\nranks threads    exact    plain  ratio\n'
for layout in 1:1 1:2 2:1; do
    ranks=${layout%:*} threads=${layout#*:} exact='' plain='' round=0
    while [ $((round += 1)) -le "$rounds" ]; do
        exact="$exact $(milliseconds "$ranks" "$threads")"
        plain="$plain $(milliseconds "$ranks" "$threads" --plain)"
    done
    # shellcheck disable=SC2086 # lists of numbers
    echo "$ranks $threads $(median $exact) $(median $plain)" |
        awk '{ printf "%5d %7d %8.2f %8.2f %6.2f\n", $1, $2, $3, $4, $3 / $4 }'
done

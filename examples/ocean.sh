#!/bin/sh
# Sums the ocean temperatures of the Levitus climatology on 1, 2 and 4 ranks, on the CPU and on the
# offload device. Fails if samesum's rows differ, and exits with 77 if it cannot run at all.
# Usage: top_builddir=BUILD MPIEXEC=LAUNCHER ocean.sh [levitus_climatology.cdf]
set -eu
build=${top_builddir:-.}
data=${1:-/usr/share/ferret-vis/data/levitus_climatology.cdf}

cannot_run() {
    echo "ocean.sh: $1" >&2
    exit 77
}

[ -r "$data" ] || cannot_run "$data is missing; Debian has it in ferret-datasets"
[ -x "$build/examples/ocean" ] || cannot_run "it needs a build with MPI and NetCDF in $build"
[ -n "${MPIEXEC-}" ] || cannot_run "MPIEXEC must name the MPI launcher"

cells=$("$build/samesum" count "$data:TEMP" --device cpu)
if no_device=$("$build/samesum" count "$data:TEMP" --device gpu 2>&1 >/dev/null); then
    devices='cpu gpu'
    # OpenMP must not run the ordinary sum on the host instead.
    export OMP_TARGET_OFFLOAD=MANDATORY
else
    devices=cpu
fi

row() {
    printf '%5s  %-11s  %-13s  %-12s  %s\n' "$@"
}

distinct() {
    printf '%s' "$1" | sort -u | grep -c .
}

printf 'The sum of %s ocean temperatures, stored as floats in %s\n\n' "$cells" "${data##*/}"
row ranks device 'ordinary, f32' 'samesum, f32' 'samesum sum FILE:TEMP, f64'
ordinary_sums='' exact_sums=''
for device in $devices; do
    target=$("$build/samesum" info | awk -v name="$device" '$1 == name || $1 == name ":0" { print $2 }')
    for ranks in 1 2 4; do
        # shellcheck disable=SC2086 # MPIEXEC may carry options
        floats=$($MPIEXEC -n $ranks "$build/examples/ocean" "$data" TEMP "$device")
        # shellcheck disable=SC2086
        double=$($MPIEXEC -n $ranks "$build/samesum" sum "$data:TEMP" --device "$device")
        row $ranks "$device $target" "${floats% *}" "${floats#* }" "$double"
        ordinary_sums="$ordinary_sums${floats% *}
"
        exact_sums="$exact_sums${floats#* } $double
"
    done
done

cat <<END

The ordinary sum is an OpenMP reduction on the same device, then MPI_SUM, in single precision.
Different answers: $(distinct "$ordinary_sums") from the ordinary sum, $(distinct "$exact_sums") from samesum.
END
[ "$devices" != cpu ] || echo "No rows for an offload device: ${no_device#samesum: }"
if [ "$(distinct "$exact_sums")" != 1 ]; then
    echo "ocean.sh: samesum's rows differ, which is a fault in samesum" >&2
    exit 1
fi

#!/bin/sh
# Runs examples/cg on 1, 2, 3, 4 and 7 ranks, with --plain and without, and draws the ends of the
# residual histories as SVG. Usage: cg_plot.sh PROGRAM FILE.mtx >PLOT.svg. MPIEXEC is the launcher.
set -eu
program=$1 matrix=$2
runs=$(mktemp)
trap 'rm -f "$runs"' EXIT

for option in --plain ''; do
    for ranks in 1 2 3 4 7; do
        echo "run ${option:-exact} $ranks"
        # shellcheck disable=SC2086 # MPIEXEC may carry options
        OMP_NUM_THREADS=1 ${MPIEXEC:-mpiexec} -n "$ranks" "$program" "$matrix" $option
    done
done >"$runs"

awk -v matrix="${matrix##*/}" "$(cat "$(dirname "$0")/svg.awk")"'
$1 == "run" { runs++; plain[runs] = $2 == "--plain"; ranks[runs] = $3; next }
$1 == "digest" { digest[runs] = $2; next }
{ level[runs, $1] = log($2 + 1e-300) / log(10); count[runs] = $1; if ($1 > last) last = $1 }

function x(side, i) { return 62 + 420 * side + 370 * (i - first) / (last - first) }
function y(value) { return 50 + 200 * (high - value) / (high - low) }
function floor(value) { return int(value) - (value < int(value)) }

function axes(side, title,    i) {
    panel_title(x(side, first), 42, title)
    for (i = low; i <= high; i++) grid_line(x(side, first), y(i), 370, "1e" i)
    for (i = first + 49 - (first + 49) % 50; i <= last; i += 50) text(x(side, i), 266, "middle", i)
}

# Later runs are drawn thinner, so that equal histories show one inside another.
function history(run, side, row,    i, pen) {
    pen = pen_of(row)
    printf "<polyline %s stroke-width=\"%.1f\" points=\"", pen, side ? 6.5 - 1.1 * row : 1.2
    for (i = first; i <= count[run]; i++) printf "%.1f,%.1f ", x(side, i), y(level[run, i])
    print "\"/>"
    key(x(side, first), 272 + 17 * row, pen, "-n " ranks[run] ": " count[run] \
        " iterations, x " digest[run], " font-family=\"monospace\" font-size=\"12\"")
}

END {
    first = last > 150 ? last - 150 : 0
    first += first == 0
    last += last == first
    low = 999; high = -999
    for (run = 1; run <= runs; run++) {
        for (i = first; i <= count[run]; i++) {
            if (level[run, i] < low) low = level[run, i]
            if (level[run, i] > high) high = level[run, i]
        }
    }
    low = floor(low + 0.2); high = floor(high) + 1
    low -= low == high
    svg_begin(870, 372, "Conjugate gradients on " matrix ": the relative residual in the" \
        " last iterations, on 1, 2, 3, 4 and 7 ranks")
    axes(0, "Ordinary sums (--plain)")
    axes(1, "samesum")
    for (run = 1; run <= runs; run++) history(run, !plain[run], ++rows[plain[run]])
    svg_end()
}' "$runs"

# Draws the CPU benchmark's CSV as SVG: the throughput of sums and dot products of doubles.
# Usage: awk -v against=size|spread -f examples/svg.awk -f cpu_plot.awk bench-cpu.csv >PLOT.svg

BEGIN {
    FS = ","
    WIDTH = 370; HEIGHT = 190
    lines = split("plain_seconds peer_seconds accumulator_seconds seconds", field_of, " ")
    split("Plain OpenMP loop,OpenBLAS,samesum accumulator,samesum", name_of)
    split("1 2 3 5", colour_of, " ")
}

NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }

function get(name) { return $column[name] }
function rate(name) { return 1e-9 * get("bytes") / get(name) }
function log2(value) { return log(value) / log(2) }

get("op") == "read" { bandwidth[get("threads")] = rate("seconds"); next }

get("type") != "f64" || get("increment") != 1 || get("peer") !~ /^d(asum|dot)$/ { next }
get("op") != "sum" && get("op") != "dot" { next }

against == "size" && get("data") == "normal" { add_point(log2(get("n"))) }

# The kinds of data stand evenly apart, in the order in which they were run.
against == "spread" && get("n") == 2 ^ 25 && get("data") ~ /^(normal|spread|worst)$/ {
    kind = get("data") == "spread" ? get("binades") : get("data")
    if (!(kind in place_of)) { place_of[kind] = ++kinds; tick[kinds] = kind }
    add_point(place_of[kind])
}

# Keeps each panel's points in the order of their places.
function add_point(at,    threads, panel, i, line) {
    threads = get("threads")
    if (!(threads in side_of)) { side_of[threads] = sides++; threads_of[sides - 1] = threads }
    panel = get("op") SUBSEP threads
    for (i = ++count[panel]; i > 1 && place[panel, i - 1] > at; i--)
        place[panel, i] = place[panel, i - 1]
    place[panel, i] = at
    for (line = 1; line <= lines; line++) {
        speed[panel, at, line] = rate(field_of[line])
        if (speed[panel, at, line] > top) top = speed[panel, at, line]
    }
    if (!points++ || at < first) first = at
    if (at > last) last = at
}

function x(at) { return left + 12 + (WIDTH - 24) * (at - first) / (last - first) }
function y(value) { return bottom - HEIGHT * value / top }

# 1, 2 or 5 times a power of ten, which takes at most six steps to the top.
function grid_step(    step, i) {
    for (step = 0.01; 6 * step < top; i++) step *= i % 3 == 1 ? 2.5 : 2
    return step
}

function draw_line(panel, line,    i, at, path, dots) {
    for (i = 1; i <= count[panel]; i++) {
        at = sprintf("%.1f %.1f", x(place[panel, i]), y(speed[panel, place[panel, i], line]))
        path = path (i == 1 ? "M" : "L") at
        dots = dots "M" at "h0.01"
    }
    printf "<path d=\"%s\" %s stroke-width=\"1.8\"/>\n", path, pen_of(colour_of[line])
    printf "<path d=\"%s\" %s stroke-width=\"5\" stroke-linecap=\"round\"/>\n", dots,
        pen_of(colour_of[line])
}

function bandwidth_pen() { return pen_of(4) " stroke-dasharray=\"6 3\"" }

function draw_panel(op, title, threads,    i) {
    title = title ", " threads " thread" (threads > 1 ? "s" : "")
    panel_title(left, bottom - HEIGHT - 10, title)
    for (i = 0; i < top + step / 2; i += step) grid_line(left, y(i), WIDTH, i)
    for (i = int(first); i <= last; i++)
        if (i in tick) text(x(i), bottom + 17, "middle", tick[i], " font-size=\"12\"")
    if (threads in bandwidth)
        printf "<path d=\"M%d %.1fh%d\" %s stroke-width=\"1.8\"/>\n", left, y(bandwidth[threads]),
            WIDTH, bandwidth_pen()
    for (i = 1; i <= lines; i++) draw_line(op SUBSEP threads, i)
}

END {
    if (first == last) {
        print "cpu_plot.awk: too few rows in " FILENAME " to draw against " against >"/dev/stderr"
        exit 1
    }
    for (threads in bandwidth) if (bandwidth[threads] > top) top = bandwidth[threads]
    step = grid_step()
    top = step * (int(top / step) + 1)
    if (against == "size") {
        for (i = 1; i <= last; i += 3) tick[i] = "2<tspan dy=\"-5\" font-size=\"9\">" i "</tspan>"
        title = "GB/s against the number of elements: normal random doubles, the whole call"
    } else {
        title = "GB/s against the binades that the data spans: 2^25 doubles, from memory"
    }
    svg_begin(870, 560, title)
    for (side = 0; side < sides && side < 2; side++) {
        left = 52 + 425 * side
        bottom = 245; draw_panel("sum", "Sum (OpenBLAS: dasum)", threads_of[side])
        bottom = 495; draw_panel("dot", "Dot product", threads_of[side])
    }
    left = 52
    for (line = lines; line >= 1; line--) {
        key(left, 540, pen_of(colour_of[line]), name_of[line])
        left += 52 + 7.2 * length(name_of[line])
    }
    key(left, 540, bandwidth_pen(), "Memory bandwidth")
    svg_end()
}

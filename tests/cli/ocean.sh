#!/bin/sh
# The demonstration: real ocean temperatures, on several ranks and devices.
# shellcheck source=tests/cli/common.sh
. "${top_srcdir:?}/tests/cli/common.sh"

tap_run "$top_srcdir/examples/ocean.sh"
[ "$tap_status" -ne 77 ] || tap_skip_all "$(sed 's/^ocean.sh: //' "$tap_stderr")"
tap_verdict "$tap_status" "the demonstration succeeds" success
cp "$tap_stdout" table

# The exact sum is 0x1.6aa78f7a928p+22, and floats near it are half a unit apart.
exact_rows() {
    [ "$(grep -Ec "^ +[124]  $1 .* 5941732\.0 .* 0x1\.6aa78f7a928p\+22$" table)" -eq 3 ]
}
tap_succeeds "land is not counted" grep -q ' 718725 ' table
tap_succeeds "samesum is exact on the CPU" exact_rows cpu
if device_or_skip "samesum is exact on the device"; then
    tap_succeeds "samesum is exact on the device" exact_rows gpu
fi
tap_succeeds "the ordinary sum changes" grep -q 'answers: [2-6] from the ordinary sum' table
tap_done

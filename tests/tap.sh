# shellcheck shell=sh
# TAP output for shell tests. Source it, make checks, and end with tap_done.
# It makes the folder $tap_scratch and removes it on exit. A check leaves its command's output in
# the files $tap_stdout and $tap_stderr, and its exit status in $tap_status.

tap_count=0
tap_failures=0
tap_scratch=$(mktemp -d "${TMPDIR:-/tmp}/samesum-test.XXXXXX") || exit 99
tap_stdout=$tap_scratch/tap.stdout
tap_stderr=$tap_scratch/tap.stderr
trap 'rm -rf "$tap_scratch"' EXIT
trap 'exit 99' HUP INT TERM

# tap_result STATUS NAME: passes if STATUS is 0.
tap_result() {
    tap_count=$((tap_count + 1))
    if [ "$1" -eq 0 ]; then
        printf 'ok %d - %s\n' "$tap_count" "$2"
    else
        tap_failures=$((tap_failures + 1))
        printf 'not ok %d - %s\n' "$tap_count" "$2"
    fi
}

# tap_skip NAME REASON
tap_skip() {
    tap_result 0 "$1 # SKIP $2"
}

# tap_skip_all REASON: ends a test that has made no check.
tap_skip_all() {
    printf '1..0 # SKIP %s\n' "$1"
    exit 0
}

# tap_run COMMAND...: runs a program or a function, and makes no check.
tap_run() {
    tap_command=$*
    tap_status=0
    ("$@") >"$tap_stdout" 2>"$tap_stderr" || tap_status=$?
}

# tap_verdict STATUS NAME WANTED: a result that, if it fails, shows what the last command did.
tap_verdict() {
    tap_result "$1" "$2"
    [ "$1" -eq 0 ] || {
        printf 'command: %s\nwanted: %s\nexit status: %d\n' "$tap_command" "$3" "$tap_status"
        cat "$tap_stdout" "$tap_stderr"
    } | awk '{ print "# " $0 }'
}

# tap_succeeds NAME COMMAND...
tap_succeeds() {
    tap_name=$1
    shift
    tap_run "$@"
    tap_verdict "$tap_status" "$tap_name" success
}

# tap_prints NAME TEXT COMMAND...: the command succeeds, and its standard output is TEXT.
tap_prints() {
    tap_name=$1 tap_wanted=$2
    shift 2
    tap_run "$@"
    [ "$tap_status" -eq 0 ] && [ "$(cat "$tap_stdout")" = "$tap_wanted" ]
    tap_verdict $? "$tap_name" "$tap_wanted"
}

# tap_matches NAME REGEX COMMAND...: the command succeeds, and a line of its output matches.
tap_matches() {
    tap_name=$1 tap_wanted=$2
    shift 2
    tap_run "$@"
    [ "$tap_status" -eq 0 ] && grep -Eq -e "$tap_wanted" "$tap_stdout"
    tap_verdict $? "$tap_name" "$tap_wanted"
}

# tap_fails NAME REGEX COMMAND...: the command fails, neither by a signal nor by timeout(1), and
# exactly one line of its standard error matches.
tap_fails() {
    tap_name=$1 tap_wanted=$2
    shift 2
    tap_run "$@"
    [ "$tap_status" -gt 0 ] && [ "$tap_status" -lt 124 ] &&
        [ "$(grep -Ec -e "$tap_wanted" "$tap_stderr")" -eq 1 ]
    tap_verdict $? "$tap_name" "failure, with $tap_wanted"
}

tap_done() {
    printf '1..%d\n' "$tap_count"
    exit $((tap_failures > 0))
}

# tap_relay PREFIX NAME: the TAP that the last tap_run printed, as tests of our own; then one more,
# that it succeeded and reached its plan.
tap_relay() {
    while IFS= read -r tap_line; do
        case $tap_line in
        "ok "*) tap_result 0 "$1: ${tap_line#* - }" ;;
        "not ok "*) tap_result 1 "$1: ${tap_line#* - }" ;;
        esac
    done <"$tap_stdout"
    [ "$tap_status" -eq 0 ] && grep -q '^1\.\.' "$tap_stdout"
    tap_verdict $? "$1: $2" success
}

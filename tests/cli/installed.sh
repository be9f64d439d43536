#!/bin/sh
# The installed command, its manual pages and its completion.
# shellcheck source=tests/build/installed.sh
. "${top_srcdir:?}/tests/build/installed.sh"

echo 1 2 6 >numbers
tap_prints "the command runs" '3 0x1.8p+1' "${bindir:?}/samesum" mean numbers
for section in 1 3; do
    tap_succeeds "samesum($section) is where man looks" \
        grep -q "^\.TH SAMESUM $section" "${mandir:?}/man$section/samesum.$section"
done
if have bash "the completion is where bash-completion looks"; then
    # shellcheck disable=SC2016 # for bash to expand
    tap_matches "the completion is where bash-completion looks" ' -F _samesum samesum$' \
        bash -c '. "$0" && complete -p samesum' "${datadir:?}/bash-completion/completions/samesum"
fi
tap_done

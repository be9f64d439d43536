#!/bin/sh
# The installed modulefile is enough to build and run with, and the installed Slurm scripts check
# the node before they start a program. A stand-in for srun starts one task on this machine.
# shellcheck source=tests/build/installed.sh
. "${top_srcdir:?}/tests/build/installed.sh"

version=$(pkg-config --modversion samesum)

# with_module SHELL-CODE
with_module() {
    unset PKG_CONFIG_PATH
    settings=$(MODULEPATH=${modulefilesdir:?} modulecmd sh load "samesum/$version") &&
        eval "$settings" && eval "$1"
}

if have modulecmd "the module loads"; then
    tap_prints "the module gives the command" "${bindir:?}/samesum" with_module 'command -v samesum'
    tap_prints "and the flags for a program" 42 with_module \
        "build consumer samesum gcc '$top_srcdir/tests/build/consumer.c' && ./consumer cpu"
    # shellcheck disable=SC2016 # expanded after the module is loaded
    tap_succeeds "and CMake's package" with_module \
        'test -f "${CMAKE_PREFIX_PATH%%:*}/samesum/samesum-config.cmake"'
    # shellcheck disable=SC2016
    tap_prints "and the man pages" "${mandir:?}" with_module 'echo "${MANPATH%%:*}"'
fi

mkdir slurm
cat >slurm/srun <<'END'
#!/bin/sh
while [ "${1#--}" != "$1" ]; do shift; done
exec "$@"
END
chmod +x slurm/srun

# job NODE-KIND: runs its script on a program that reports its settings.
job() {
    # shellcheck disable=SC2016 # expanded by the program
    PATH=$PWD/slurm:$bindir:$PATH SLURM_CPUS_PER_TASK=2 SLURM_LOCALID=0 \
        "${datadir:?}/samesum/slurm/$1.sh" sh -c 'echo "ran on $SAMESUM_DEVICE, $OMP_NUM_THREADS"'
}

# Prints the job's status, and whether the program ran.
job_on_a_node_without_its_device() {
    echo 'export OMP_TARGET_OFFLOAD=DISABLED' | sed -i '1r /dev/stdin' slurm/srun
    job "$1" >output && echo succeeded || echo failed
    grep 'ran on' output || :
}

tap_matches "cpu.sh starts the program" '^ran on cpu, 2$' job cpu
tap_fails "it asks for one" 'give the program' "$datadir/samesum/slurm/cpu.sh"
for node in nvidia amd; do
    if [ "$SAMESUM_IMAGES" = host ]; then
        tap_matches "$node.sh starts it on the rank's device" '^ran on gpu:local, 2$' job $node
    else
        tap_skip "$node.sh starts it on the rank's device" "this build is not for the host device"
    fi
done
for node in nvidia amd; do
    tap_prints "$node.sh stops first if the device is unusable" failed \
        job_on_a_node_without_its_device $node
done
tap_done

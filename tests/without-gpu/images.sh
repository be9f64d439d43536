#!/bin/sh
# Inspects the machine code of every GPU image in the built library.
# shellcheck source=tests/tap.sh
. "${top_srcdir:?}/tests/tap.sh"

[ -f "${top_builddir:?}/.libs/libsamesum.so" ] || tap_skip_all "no shared libraries were built"
PATH=${LLVM_BINDIR:?}:${CUDA_DIR:+$CUDA_DIR/bin:}$PATH
cd "$tap_scratch" || exit
llvm-objcopy --dump-section .llvm.offloading=images "${top_builddir:?}/.libs/libsamesum.so" copy

# The functions below read the file `image` and its disassembly, `code`. Most print what is wrong.

extract() {
    rm -f image
    clang-offload-packager images "--image=file=image,arch=$1" &&
        llvm-readelf --symbols image | grep -q 'kernel_reduce_l[0-9]*$'
}

# The third byte of a kernel's environment is its mode, in which the bit 2 means SPMD.
generic_kernels() {
    llvm-readelf --symbols image | awk '/_kernel_environment$/ { print $2, $(NF - 1), $NF }' |
        sort -u >kernels
    [ -s kernels ] || echo "no kernel environment"
    while read -r address section name; do
        # shellcheck disable=SC2046 # the section's address and offset
        set -- $(llvm-readelf --sections image | tr -d '[]' |
            awk -v n="$section" '$1 == n { print $4, $5 }')
        mode=$(od -A n -t u1 -N 1 -j $((0x$address - 0x$1 + 0x$2 + 2)) image)
        [ $((mode & 2)) = 2 ] || echo "$name has mode $((mode))"
    done <kernels
}

# Every kernel but the general one, which alone calls functions and has a stack.
tuned_code() {
    awk '/^\.text\.|^[0-9a-f]+ <.*>:$/ { tuned = /__omp_offloading/ && !/kernel_run/ } tuned' code
}

# attribute NAME: NVIDIA's record of each function, as its name and its value in hex.
attribute() {
    awk -v name="EIATTR_$1" '/nvinfo/ { on = $NF == name }
                             on && /index@/ { owner = $NF }
                             on && /\.word\t0x/ { print owner, $NF }' code
}

# unfenced_tickets FENCE ATOMIC TICKET, as patterns. The ticket is the one atomic addition to
# device memory whose value is used. Of the fences and atomics, a fence must come on each side.
unfenced_tickets() {
    tuned_code | awk -v fence="$1" -v atomic="$2" -v ticket="$3" '
        $0 ~ fence { if (last != "fence") events = events " " (last = "fence") }
        $0 ~ atomic { events = events " " (last = $0 ~ ticket ? "ticket" : "atomic") }
        END {
            rest = events
            if (!gsub(/fence ticket fence/, "", rest) || rest ~ /ticket/) print "in order:" events
        }'
}

nvidia_abi() {
    abi=$(od -A n -t u1 -N 1 -j 8 image)
    llvm=$(llvm-readelf --version | sed -n 's/.*LLVM version \([0-9]*\).*/\1/p')
    [ $((abi)) = 7 ] || [ "$llvm" -ge 22 ] || echo "ELF ABI version $((abi)) with LLVM $llvm"
}

nvidia_stack() {
    tuned_code | grep -E ' (LDL|STL)[ .]'
    attribute MIN_STACK_SIZE | awk '
        { sizes++ }
        /kernel_run/ ? $2 !~ /^0x00000/ : $2 !~ /^0x0+$/ { print $0, "bytes of stack" }
        END { if (!sizes) print "no stack size is recorded" }'
}

# The table's 396 teams of 256 threads are what fits on an H100 at up to 80 registers each.
nvidia_registers() {
    registers=$(attribute REGCOUNT | awk '/kernel_reduce/ { print $2 }')
    [ $((${registers:-999})) -le 80 ] || echo "$((${registers:-999})) registers"
}

nvidia_fences() {
    unfenced_tickets 'MEMBAR[.](SC|ALL)[.](GPU|SYS)' '(ATOMG?|REDG?)[.]E[.]ADD' 'ATOMG.*PT, R[0-9]'
}

# Integer division converts a reciprocal with F2I.FTZ, and no data passes through that.
nvidia_flushes() {
    sed -nE '/F2I\.FTZ\.U32\.TRUNC/d; /\.(FTZ|FMZ)/p' code
}

# Scalar registers are left out: they spill to lanes of a vector register, not to memory.
amd_stack() {
    llvm-readelf --notes image | awk '
        /^    \.name:/ { general = /kernel_run/ }
        /\.uses_dynamic_stack:/ || (!general && /\.(private_segment_fixed_size|vgpr_spill_count):/) {
            sizes++
            if ($NF != "0" && $NF != "false") print $(NF - 1), $NF
        }
        END { if (!sizes) print "no stack size is recorded" }'
}

# LLVM deletes a flush that directly follows a barrier here, though the barrier's own fence
# reaches only the team.
amd_fences() {
    unfenced_tickets 'buffer_(wbl2|inv|wbinvl1|gl1_inv)' '(flat|global)_atomic_add' ' (glc|sc0)'
}

# Mode 3 keeps subnormal inputs and results.
amd_flushes() {
    llvm-objdump --disassemble-all --section=.rodata image | awk '
        /\.amdhsa_float_denorm_mode/ { modes++; if ($2 != 3) print $1, $2 }
        END { if (!modes) print "no mode is recorded" }'
    sed -nE '/s_denorm_mode|s_setreg.*HW_REG_MODE/p' code
}

for arch in $(echo "$SAMESUM_IMAGES" | tr , ' '); do
    tap_succeeds "$arch: the library holds the image" extract "$arch"
    tap_prints "$arch: every kernel is SPMD" '' generic_kernels
    case $arch in
    sm_*)
        vendor=nvidia
        tap_prints "$arch: the runtime knows the image's ABI" '' nvidia_abi
        if ! command -v nvdisasm >/dev/null; then
            tap_skip "$arch: stack, fences and subnormals" "nvdisasm is not installed"
            continue
        fi
        nvdisasm image >code
        [ "$arch" != sm_90 ] || tap_prints "$arch: the tuned kernel fits its shape" '' nvidia_registers
        ;;
    *)
        vendor=amd
        llvm-objdump --disassemble image >code
        ;;
    esac
    tap_prints "$arch: no stack, but a fixed one in the general kernel" '' "${vendor}_stack"
    tap_prints "$arch: the ticket has a fence on each side" '' "${vendor}_fences"
    tap_prints "$arch: nothing flushes subnormals" '' "${vendor}_flushes"
done
tap_done

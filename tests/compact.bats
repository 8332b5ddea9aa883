#!/usr/bin/env bats
# The compact form of a trace.

# shellcheck disable=SC2154 # bats sets stderr
load helpers

@test "compact: it is smaller than a .tracez, and gives the same text and the same records" {
    trace-synth -n 2 -o text compute irregular tma
    trace-synth -n 2 -o mix.tracec compute irregular tma
    [ "$(head -n 1 mix.tracec)" = '#gpusim compact 1' ]
    trace-split -d small --format compact text
    trace-split -d large --format tracez text
    (($(cat small/*.tracec | wc -c) < $(cat large/*.tracez | wc -c)))
    trace-split text | cmp - <(trace-split <mix.tracec)
    trace-classify text | cmp - <(trace-classify mix.tracec)
    trace-lint --strict mix.tracec small
    gpusim-run -g h100-pcie text >records
    gpusim-run -g h100-pcie -j 2 mix.tracec | cmp - records
    gpusim-run -g h100-pcie --app mix small | cmp - records
}

@test "compact: every dialect comes back, and so do files that were joined" {
    for sample in "$ROOT"/tests/traces/*; do
        trace-split -o one.tracec "$sample"
        trace-split -o one "$sample"
        cat one one | trace-split | cmp - <(cat one.tracec one.tracec | trace-split)
    done
}

@test "compact: ptx-trace writes it" {
    printf '%s\n' '.version 7.0' '.target sm_80' '.address_size 64' \
        '.visible .entry k(.param .u64 p) { .reg .b64 %a; ld.param.u64 %a, [p]; st.global.u32 [%a], 7; ret; }' >k.ptx
    launch=(k.ptx --grid 3 --block 64 --arg 'u32:1')
    ptx-trace -o k.tracec "${launch[@]}"
    ptx-trace "${launch[@]}" | trace-split | cmp - <(trace-split k.tracec)
    [ "$(head -n 1 k.tracec)" = '#gpusim compact 1' ]
}

@test "compact: a file that is cut, altered or of a later version is refused" {
    trace-synth irregular | trace-split -o whole.tracec
    size=$(wc -c <whole.tracec)
    for keep in 5 $((size / 2)) $((size - 1)); do
        head -c "$keep" whole.tracec >cut.tracec
        run -1 gpusim-run -g SM7_QV100 cut.tracec
    done
    { head -c -1 whole.tracec && tail -c 1 whole.tracec | tr '\000-\377' '\001-\377\000'; } >altered.tracec
    run -1 --separate-stderr gpusim-run -g SM7_QV100 altered.tracec
    [[ $stderr == *'damaged or cut short'* ]]
    { echo '#gpusim compact 2' && tail -n +2 whole.tracec; } >later
    run -1 --separate-stderr trace-classify later
    [[ $stderr == *'newer than this gpusim'* ]]
}

@test "compact: a name that promises two compressions is refused" {
    trace-synth -o text tiny
    run -2 trace-split -o out.tracec.gz text
    [ ! -e out.tracec.gz ]
}

#!/usr/bin/env bats
load helpers
load bottlenecks
load traces

SMALL=(-s gpgpu_n_clusters=4 -s gpgpu_n_mem=8)

# STATS [STAT_MERGE_OPTION...]. An application's totals, without launch latency.
totals() {
    stat-merge --by app --no-launch -s "$@" 2>/dev/null | tail -n 1 | cut -d , -f 3-
}

# VALUE TRUTH FRACTION
within() {
    awk -v x="$1" -v truth="$2" -v most="$3" \
        'BEGIN { print x, "against", truth; exit !(truth > 0 && (x / truth - 1) ^ 2 <= most ^ 2) }'
}

# ITERATIONS. Two kernels in turn, which share their data.
loop() {
    # shellcheck disable=SC2046 # a word for each kernel
    trace-synth $(yes bandwidth tiny | head -n "$1")
}

@test "a loop shrinks, and its totals hold on both kinds of GPU" {
    loop 40 >whole
    run -0 trace-sample -d small whole
    [[ $output == 'trace-sample: mix: kept '*' of 80 launches'* ]]
    [[ $(grep -c traceg small/kernelslist.g) -lt 16 ]]
    for gpu in SM7_QV100 a100; do
        gpusim-run -g $gpu "${SMALL[@]}" --label $gpu --app a whole >whole.csv
        gpusim-run -g $gpu "${SMALL[@]}" --label sample --app a small >small.csv
        within "$(totals cycles small.csv)" "$(totals cycles whole.csv)" 0.02
        within "$(totals cycles small.csv)" "$(totals cycles whole.csv)" "$(totals cycles.error small.csv)"
        [[ $(totals warp_insts,blocks small.csv) == "$(totals warp_insts,blocks whole.csv)" ]]
    done
    [[ $(stat-merge --by name -s launches small.csv | cut -d , -f 4 | xargs) == 'launches 40 40' ]]
    within "$(totals cycles --baseline a100 whole.csv small.csv)" 1 0.02
    [[ $(trace-classify small | totals warp_insts) == "$(totals warp_insts whole.csv)" ]]
    trace-lint --strict small | grep -q 'a sample of   80 kernels'
}

@test "a sample is the same from a pipe, and in any form" {
    loop 12 >whole
    trace-sample whole >stream
    zstd <whole | trace-sample | cmp - stream
    trace-sample -d mix --format tracez whole
    trace-split mix | cmp - <(trace-split stream)
    trace-lint -p stream | cmp - <(trace-split stream)
    run -1 trace-sample stream
    run -2 trace-split --blocks 0 stream
}

@test "launches of one name that do different things are not taken for each other" {
    for _ in {1..10}; do
        trace-synth tiny | grep -v '^#gpusim'
        trace-synth tiny | grep -v '^#gpusim' | sed 's/FMNMX/MUFU.RSQ/'
    done | trace-sample 2>/dev/null | trace-classify >records
    [[ $(totals op.MUFU,op.FMNMX records) == 5120,5120 ]]
}

# shellcheck disable=SC2154 # run sets stderr
@test "where nothing can be saved, everything is kept and the results are exact" {
    kernels 1 2
    run -0 --separate-stderr trace-sample app
    [[ $stderr == *'nothing can be saved'* && $output == "$(trace-split app)" ]]
}

@test "a long kernel keeps a few waves, and every engine makes the same estimate" {
    trace-synth -n 72 barrier >whole
    trace-sample --sms 2 whole >small
    [[ $(grep -c BEGIN_TB small) -lt 768 ]]
    gpu=(-g SM7_QV100 -s gpgpu_n_clusters=2)
    gpusim-run "${gpu[@]}" whole >whole.csv
    gpusim-run "${gpu[@]}" small >small.csv
    within "$(totals cycles small.csv)" "$(totals cycles whole.csv)" 0.02
    within "$(totals cycles small.csv)" "$(totals cycles whole.csv)" "$(totals cycles.error small.csv)"
    [[ $(totals warp_insts,blocks small.csv) == "$(totals warp_insts,blocks whole.csv)" ]]
    awk -F , '$6 == "issue.slots" { left += $7 } $6 ~ /^(stall\.|issue.used)/ { left -= $7 } END { exit left }' small.csv
    gpusim-run "${gpu[@]}" --engine plain small | cmp - small.csv
    gpusim-run "${gpu[@]}" -j 2 small | cmp - small.csv
    run -2 gpusim-run -g SM7_QV100 small
    [[ $output == *'larger --sms'* ]]
}

# STEPS [LAST_STEPS]. 29 waves for --sms 1, of blocks that mostly compute. The last can take longer.
even_kernel() {
    workload even 464 4 1 'load(0, "R2", "R2", id * 32, 0)
        for (i = 0; i < (block < blocks - 1 ? '"$1 : ${2:-$1}"'); i++) op(16, "1 R" (4 + i % 4) " FFMA 2 R2 R3 0")'
}

@test "one segment stands for a long and even kernel, and the rest still warms the next" {
    { even_kernel 260 && workload next 4 4 1 'load(0, "R2", "R2", (1855 - id) * 32, 0)' |
        sed 's/^-kernel id = 1/-kernel id = 2/'; } >whole
    trace-sample --sms 1 -e 10 whole >small
    [[ $(trace-split -k 1 small | grep -c BEGIN_TB) -eq 41 ]]
    gpu=(-g SM7_QV100 -s gpgpu_n_clusters=1)
    gpusim-run "${gpu[@]}" whole >whole.csv
    gpusim-run "${gpu[@]}" small >small.csv
    within "$(totals cycles small.csv)" "$(totals cycles whole.csv)" "$(totals cycles.error small.csv)"
    [[ $(totals warp_insts,blocks small.csv) == "$(totals warp_insts,blocks whole.csv)" ]]
    [[ $(totals l2.accesses,l2.misses -k 2 small.csv) == 16,0 ]]
}

@test "a long kernel keeps its ends if its waves are brief, or a block there outlasts the rest" {
    even_kernel 200 | trace-sample --sms 1 -e 10 >brief
    [[ $(grep -cE 'thread block = (0|463),' brief) -eq 2 ]]
    [[ $(grep -c BEGIN_TB brief) -eq 164 ]]
    even_kernel 260 2600 | trace-sample --sms 1 -e 10 >outlasted
    [[ $(grep -cE 'thread block = (0|463),' outlasted) -eq 2 ]]
    [[ $(grep -c BEGIN_TB outlasted) -eq 80 ]]
}

@test "an estimate cannot pass for a whole run" {
    loop 12 | trace-sample >small
    gpusim-run -g SM7_QV100 small >records
    run -0 stat-merge --by app -s cycles records
    [[ $output == *'is an estimate'* ]]
    stat-merge -s cycles --format records records 2>/dev/null >cut-down
    stat-merge --by name --format records records >by-name
    for form in cut-down by-name; do
        [[ $(stat-merge --by app -s cycles,cycles.error $form) == "$(stat-merge --by app -s cycles,cycles.error records)" ]]
    done
    run -2 gpusim-run -g SM7_QV100 --format gpgpusim small
    sed '0,/^-sample kept.*/s//-sample kept = 0/' small >bad
    run -1 gpusim-run -g SM7_QV100 bad
    sed '0,/^#gpusim warm .*/s//& 12,0,0/' small >bad
    run -1 gpusim-run -g SM7_QV100 bad
}

@test "a warmed kernel misses as it does in the whole run, whatever the cache's size" {
    trace-synth -n 3 -d app bandwidth irregular bandwidth tiny
    trace-split --warm -k 3 app >picked
    trace-split --warm --each -d parts app
    for ways in 2 16; do
        gpu=(-g SM7_QV100 "${SMALL[@]}" -s "gpgpu_cache:dl2=S:32:128:$ways,L:B:m:L:P,A:192:4,32:0,32" --label g --app a)
        gpusim-run "${gpu[@]}" app >whole.csv
        gpusim-run "${gpu[@]}" picked >picked.csv
        off=$(($(totals l2.misses picked.csv) - $(totals l2.misses -k 3 whole.csv)))
        [[ $((${off#-} * 25)) -lt $(totals l2.accesses picked.csv) ]]
        gpusim-run "${gpu[@]}" parts/* >parts.csv
        within "$(totals cycles parts.csv)" "$(totals cycles whole.csv)" 0.01
    done
    cold=$(trace-split -k 3 app | gpusim-run "${gpu[@]}" | totals l2.misses)
    [[ $cold -gt $((2 * $(totals l2.misses picked.csv))) ]]
}

@test "a launch that reads what the host has just copied does not stand for one that reads cold data" {
    {
        echo 'MemcpyHtoD,0x7f1000000000,2621440'
        for id in 1 2; do
            workload reads 80 16 64 'load(0, "R2", "R2", '"$((id - 1))"' * 2^26 + (id * steps + step) * 32, 0)' |
                sed "s/^-kernel id = 1/-kernel id = $id/"
        done
    } >whole
    trace-sample --error 20 -o sample whole
    total() { gpusim-run -g v100 "$1" | stat-merge --by app -s l2.misses | tail -n 1 | cut -d, -f3; }
    [ "$(total sample)" -eq "$(total whole)" ]
    [ "$(total whole)" -gt 0 ]
}

# ID BLOCKS. Every warp reads its 4 KB of one array, and then writes as much of the kernel's own.
copying_kernel() {
    workload copy "$2" 4 16 'if (step < 8) load(16 * step, "R" (4 + step), "R2", (id * 8 + step) * 512, 16)
        else op(16 * step, sprintf("0 STG.E 2 R2 R%d 4 1 0x7f1'"$1"'%08x 16", step - 4, (id * 8 + step - 8) * 512))' |
        sed "s/^-kernel id = 1/-kernel id = $1/"
}

# Kernels 1, 3 and 4 each move 2 MB. Before 3 come a tiny kernel and a host copy.
overflowing() {
    copying_kernel 1 64
    copying_kernel 2 1
    echo MemcpyHtoD,0x7f2000000000,4096
    copying_kernel 3 64
    copying_kernel 4 64
}

L2_OF_1536K=(-g SM7_QV100 --label g --app a -s 'gpgpu_cache:dl2=S:32:128:6,L:B:m:L:P,A:192:4,32:0,32')

@test "after a kernel that overflows the L2, a lead-in leaves the lines that a whole run does" {
    overflowing >whole
    gpusim-run "${L2_OF_1536K[@]}" whole >whole.csv
    trace-split --warm --each -d parts whole
    gpusim-run "${L2_OF_1536K[@]}" parts/* >parts.csv
    within "$(totals cycles parts.csv)" "$(totals cycles whole.csv)" 0.01
    [[ $(totals launches,warp_insts parts.csv) == "$(totals launches,warp_insts whole.csv)" ]]
    [[ $(grep -h lead-in parts/*/kernelslist.g | xargs) == '../.lead-in-1.traceg ../.lead-in-3.traceg' ]]
    trace-lint --strict parts/kernel-3 | grep -q '^lead-ins  *1'

    reads=$(totals dram.reads -k 3 whole.csv)
    within "$(totals dram.reads -k 3 parts.csv)" "$reads" 0.01
    within "$(trace-split --warm -k 3 whole | gpusim-run "${L2_OF_1536K[@]}" | totals dram.reads)" "$reads" 0.01
    run ! within "$(trace-split --lead-in 0 -k 3 whole | gpusim-run "${L2_OF_1536K[@]}" | totals dram.reads)" "$reads" 0.1
}

@test "a lead-in is the end of a kernel that is too long, after a record of the rest" {
    overflowing >whole
    trace-split --lead-in $((48 * 4 * 17)) -k 4 whole >picked
    [[ $(grep -c BEGIN_TB picked) -eq $((48 + 64)) ]]
    [[ $(grep -m 1 'thread block' picked) == *' 16,0,0' ]]
    grep -q "^#gpusim warm-blocks $((64 + 1 + 16))$" picked
    sed '/^-lead in/q' picked | grep -q ' 7f1300000000,'
}

@test "a lead-in keeps through every form, and is in no results" {
    overflowing | trace-split --warm -k 4 >picked
    gpusim-run "${L2_OF_1536K[@]}" --detail sm picked >picked.csv
    [[ $(stat-merge -s cycles picked.csv | cut -d , -f 3 | sort -u | xargs) == '4 kernel' ]]
    [[ $(trace-classify picked | totals warp_insts) == "$(totals warp_insts picked.csv)" ]]
    for format in text compact tracez; do
        trace-split -d $format --format $format picked
        [[ $(grep -c ^kernel $format/kernelslist.g) -eq 1 ]]
        gpusim-run "${L2_OF_1536K[@]}" --detail sm $format | cmp - picked.csv
    done
    [[ $(trace-split --warm picked | grep -c '^-lead in') -eq 1 ]]
    gpusim-run "${L2_OF_1536K[@]}" --detail sm --checkpoint saved picked | cmp - picked.csv
    run -2 gpusim-run -g SM7_QV100 --format gpgpusim picked
    [[ $output == *'--lead-in 0'* ]]
}

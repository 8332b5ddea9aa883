#!/usr/bin/env bats
# What every program does with the files that it reads and writes.
load helpers
load traces

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    kernels 1 2
}

# FILE OFFSET. Inverts the lowest bit of one byte.
flip() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N 1 "$1")
    printf '%b' "\\$(printf %o $((byte ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "no output may be an input, under any name" {
    mkdir gpu
    gpusim-run -g SM7_QV100 --print-config >gpu/base
    echo '-config base' >gpu/gpgpusim.config
    trace-classify app >records
    echo warp_insts >stats
    ln -s app/kernel-2.traceg soft
    ln app/kernel-2.traceg hard
    before=$(cksum app/* gpu/* records stats)
    while read -r command; do
        run -2 bash -c "$command"
        [[ $output == *'this input is also the output'* ]]
    done <<'END'
gpusim-run -c gpu -o gpu/base app
gpusim-run -c gpu --timeline gpu/gpgpusim.config app
gpusim-run --timeline soft app
gpusim-run --print-config -o hard app
gpusim-run -trace app/kernelslist.g -config gpu/base --output hard
trace-lint -c gpu -o gpu/base app
trace-split -k 1 -o soft app
trace-split app >>hard
trace-classify -o hard <soft
cat app/kernelslist.g | (cd app && trace-classify -o ../hard)
stat-merge -s @stats -o stats records
stat-merge records >>records
stat-plot -o ./records records
ptx-trace -n --stats records cat records
END
    [[ $(cksum app/* gpu/* records stats) == "$before" ]]
}

@test "two outputs may not be one file, even a new one" {
    ln -s out link
    run -2 gpusim-run -o out --timeline ./link app
    [[ $output == *'need different files'* && ! -e out ]]
    run -2 bash -c 'gpusim-run --timeline out app >out'
}

@test "an output keeps its permissions and its links, and respects write protection" {
    umask 022
    touch private && chmod 640 private
    ln -s private link
    ln -s new dangling
    trace-classify -o link app
    trace-classify -o dangling app
    [[ -L link && -L dangling && $(stat -c %a private new | xargs) == '640 644' ]]
    cmp private new
    mkdir -m 700 directory
    trace-split -d directory app
    [[ $(stat -c %a directory) == 700 ]]

    chmod a-w private
    run -1 trace-split -o private app
    [[ $output == *'Permission denied'* ]]
    cmp private new
}

@test "a descriptor's name appends to what it holds" {
    echo earlier | tee first >second
    trace-classify -o /dev/stdout app >>first
    trace-classify -o /dev/fd/7 app 7>>second
    { echo earlier && trace-classify app; } | cmp - first
    cmp first second
}

@test "an output is compressed as its suffix says, with a checksum" {
    trace-split app >plain
    for tool in gzip:gz xz:xz zstd:zst; do
        trace-split -o "out.trace.${tool#*:}" app
        "${tool%:*}" -dc "out.trace.${tool#*:}" | cmp - plain
    done
    trace-split -d parts --format zstd app
    [[ $(zstd -lv out.trace.zst parts/*.zst 2>&1 | grep -c 'Check: XXH64') == 3 ]]
    xz -l out.trace.xz | grep -q CRC64
    ln -s /dev/full full.gz
    run -1 trace-split -o full.gz app
}

@test "an output whose suffix promises another format is refused" {
    trace-classify app >records
    for command in 'gpusim-run -o out.json app' 'gpusim-run --format gpgpusim -o out.csv app' \
        'gpusim-run --timeline out.html app' 'trace-split -o out.tracez app' 'trace-lint -o out.csv.gz app' \
        'trace-classify -o out.csv.bz2 app' 'trace-synth -o out.ZIP tiny' 'stat-merge -o out.xlsx records' \
        'stat-merge --format table -o out.csv records' 'stat-plot -o out.svg records' 'ptx-trace -o out.csv true'; do
        run -2 bash -c "$command"
        [[ $output == *'the name promises'* ]]
    done
    [[ $(echo *) == 'app records' ]]
    stat-merge -o out.jsonl records
    [[ $(head -c 1 out.jsonl) == '{' ]]
}

@test "zeros in place of a text trace's lines are named" {
    { sed '/^#BEGIN_TB/,$d' app/kernel-1.traceg && head -c 4096 /dev/zero; } >zeroed
    run -1 trace-classify zeroed
    [[ $output == *'a NUL byte follows the header'* ]]
}

@test "compressed data that is cut, altered or followed by rubbish is refused" {
    for tool in gzip xz zstd; do
        $tool -c app/kernel-1.traceg >whole
        size=$(stat -c %s whole)
        for cut in 1 3 9 $((size / 2)) $((size - 5)) $((size - 1)); do
            head -c "$cut" whole >bad
            run -1 trace-classify bad
            [[ $output == *'cut short or damaged'* ]]
        done
        cp whole bad && flip bad $((size - 4))
        run -1 trace-classify bad
        cp whole bad && flip bad $((size - 8))
        run -1 trace-classify bad
        { cat whole && echo rubbish; } >bad
        run -1 trace-classify bad
    done
}

@test "joined, padded, doubly compressed and long-window files are read" {
    for tool in gzip xz zstd 'zstd --long=31'; do
        { $tool <app/kernel-1.traceg && $tool <app/kernel-2.traceg && head -c 8 /dev/zero; } >joined
        [[ $(stat_of warp_insts joined) == '20 20' ]]
    done
    [[ $(xz <app/kernel-1.traceg | gzip | stat_of warp_insts) == 20 ]]
}

@test "a signal leaves nothing behind, and the old output as it was" {
    mkdir place
    echo old >place/out
    mkfifo pipe
    while read -r signal command; do
        bash -c "exec $command pipe" 3>&- &
        exec 8>pipe
        cat app/kernel-[12].traceg >&8
        kill "-$signal" $!
        wait $! || [[ $? -gt 128 ]]
        exec 8>&-
        [[ $(ls -A place) == out && $(<place/out) == old ]]
    done <<'END'
KILL gpusim-run -g SM7_QV100 -o place/out --timeline place/t.json
HUP trace-classify -o place/out.csv.zst
USR1 trace-split --each -d place/parts
END
    trace-synth -n 100000 -d place/synth tiny 3>&- &
    until [[ $(echo place/*/kernel-9.traceg) != *'*'* ]]; do sleep 0.01; done
    kill $!
    wait $! || [[ $? == 143 ]]
    [[ $(ls -A place) == out ]]
}

@test "closed standard streams are not taken for files" {
    gpusim-run -o out.csv app 2>&-
    gpusim-run app 2>/dev/null | cmp - out.csv
    run -1 bash -c 'gpusim-run app >&-'
    run -1 bash -c 'trace-classify <&-'
}

@test "--help and --version fail on a full disk" {
    for program in "$BUILD"/bin/*; do
        run -1 bash -c "$program --help >/dev/full"
        run -1 bash -c "$program --version >/dev/full"
    done
}

@test "--list-files names what a run would read" {
    mkdir -p bfs/traces
    cp app/kernel-1.traceg bfs
    echo ../kernel-1.traceg >bfs/traces/kernelslist.g
    echo '-config inner' >outer
    echo '-dram_latency 90' >inner
    [[ $(gpusim-run -g SM7_QV100 -c outer --list-files bfs | xargs) == \
        'outer inner bfs bfs/traces bfs/traces/kernelslist.g bfs/traces/../kernel-1.traceg' ]]
}

@test "a stop limit does not spare a file its checksum" {
    trace-synth -n 30 compute | trace-split -d long --format zstd
    flip long/kernel-1.traceg.zst $(($(stat -c %s long/kernel-1.traceg.zst) - 1))
    run -1 gpusim-run -g SM7_QV100 -s gpgpu_max_cta=1 long
    [[ $output == *checksum* ]]
}

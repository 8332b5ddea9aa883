#!/usr/bin/env bats
# Transfers, mbarriers, warp-group MMAs and thread block clusters.
load helpers

# A warp is a string of lines without their PCs. These write such lines.
plain() { echo "ffffffff $1 0 ${2:-0} ${3:-0} NoVal"; }
syncs() { printf '00000001 0 SYNCS.%s 2 R2 R3 4 2 0x%x 0 0 Val 1 0 1 %x\n' "$1" "$2" "${3:-0}"; }
init() { syncs EXCH.64 "$1" $(((0x100000 - $2) << 1)); }
arrive() { syncs ARRIVE.TRANS64.RED.A1T0 "$1"; }
expect() { syncs ARRIVE.TRANS64 "$1" "$2"; }
await() { syncs PHASECHK.TRANS64.TRYWAIT "$1" $((${2:-0} << 31)); }
wgmma() { plain "1 R24 HGMMA.64x$1x16.F32 2 UR4 R24 ${2:-0}"; }
bar() { plain '0 BAR.SYNC 0'; }
meet() { plain '0 UCGABAR_ARV 0' && plain '0 UCGABAR_WAIT 0'; }

# OPCODE BARRIER SECTORS [MULTICAST FIELDS] [BYTES OUT OF BOUNDS]
transfer() {
    printf '00000001 0 %s 0 32 0x%x %s %d %d 3 %d' "$1" "$2" "${4:-0}" $((32 * $3 + ${5:-0})) "${5:-0}" "$3"
    awk -v n="$3" 'BEGIN { for (i = 0; i < n; i++) printf " 0x7f00%08x", 32 * i }'
    echo ' 0 0 NoVal'
}

# COUNT MMAs of 128 cycles, and a wait for them.
work() {
    local i
    for ((i = 0; i < $1; i++)); do wgmma 256 1; done
    plain '0 WARPGROUP.DEPBAR.LE 0'
}

# GRID WARPS
kernel() {
    printf '%s\n' '-kernel name = k' '-kernel id = 1' "-grid dim = ($1)" \
        "-block dim = ($((32 * $2)),1,1)" '-nregs = 32' '-binary version = 90' \
        '-accelsim tracer version = 6' '#traces format = immediate1 immediate2'
}

# ID CLUSTER PLACE RANK WARP...
block() {
    local warp index=0
    printf '%s\n' '#BEGIN_TB' "thread block = $1" "cluster id = $2" "cluster cta = $3" "cluster rank = $4"
    for warp in "${@:5}"; do
        { echo "$warp" && plain '0 EXIT 0'; } |
            awk -v warp=$index 'NF { lines = lines sprintf("%04x ", 16 * n++) $0 "\n" }
                END { print "warp = " warp "\ninsts = " n "\n" lines }'
        index=$((index + 1))
    done
    echo '#END_TB'
}

# WARP... A kernel of one block.
lone() {
    kernel 1,1,1 $# && block 0,0,0 0,0,0 0,0,0 0 "$@"
}

# WARP WARP. A cluster of two blocks of one warp.
pair() {
    kernel 2,1,1 1 && block 0,0,0 0,0,0 0,0,0 0 "$1" && block 1,0,0 0,0,0 1,0,0 1 "$2"
}

# [OPTION...]. Runs standard input into the files records and warnings.
simulate() {
    gpusim-run -g h100-pcie -s gpgpu_n_clusters=4 -s gpgpu_n_mem=4 -s gpgpu_kernel_launch_latency=0 \
        -s gpusim_port_speedup=1 -s gpusim_tma_latency=105 \
        -s gpusim_barrier_latency=1 -s gpgpu_perfect_inst_const_cache=1 \
        -s gpusim_block_start_latency=0 -s gpusim_block_start_interval=0 "$@" >records 2>warnings
}

# STAT [SCOPE]
value() {
    sed -n "s/.*,${2:-gpu},$1,//p" records
}

# [OPTION...]. Fails if there is a warning, other than of the settings that simulate makes.
cycles() {
    simulate "$@" && ! grep -v 'command line: warning' warnings >&2 && value cycles
}

# VALUE WANTED [SLACK]. The slack is for instructions' way through the pipeline.
near() {
    echo "got $1, wanted $2"
    (($1 >= $2 - ${3:-20} && $1 <= $2 + ${3:-20}))
}

@test "hopper: a consumer waits for its producer's bytes, which come a sector a cycle" {
    load_then_work() {
        lone "$(init 0x400 1; bar; expect 0x400 $((32 * $1)); transfer UTMALDG.2D 0x400 "$1")" \
            "$(bar; await 0x400; work 8)"
    }
    near "$(load_then_work 1000 | cycles -s gpgpu_perfect_mem=1)" $((105 + 1000 + 8 * 128)) 40
    near "$(load_then_work 100 | cycles -s gpgpu_perfect_mem=1 -s gpusim_tma_latency=500)" $((500 + 100 + 8 * 128)) 40
    near "$(value stall.mem.global)" 600
    near "$(value stall.alu)" 1024
}

@test "hopper: a faster port brings two sectors a cycle" {
    for sectors in 1000 3000; do
        # The second transfer finds its sectors in the near partition.
        lone "$(init 0x400 1; expect 0x400 96000; transfer UTMALDG.2D 0x400 3000; await 0x400
            expect 0x400 $((32 * sectors)); transfer UTMALDG.2D 0x400 "$sectors"; await 0x400 1)" >"load-$sectors"
    done
    near $(($(cycles <load-3000) - $(cycles <load-1000))) 2000
    near $(($(cycles -s gpusim_port_speedup=2 <load-3000) - $(cycles -s gpusim_port_speedup=2 <load-1000))) 1000 100
}

@test "hopper: transfers go round the L1, and show in the L2 and DRAM" {
    lone "$(init 0x400 1; expect 0x400 3200; transfer UTMALDG.2D 0x400 100; await 0x400)" | cycles
    [ "$(value l1d.accesses) $(value l2.accesses) $(value dram.bytes) $(value warp_insts)" = '0 100 3200 5' ]
    lone "$(transfer UTMASTG.2D 0 30; transfer UBLKRED.G.S.ADD 0 7; transfer UTMAPF.2D 0 50)" | cycles
    [ "$(value l2.accesses)" -eq 37 ]
}

@test "hopper: bytes out of bounds complete the barrier, and are not read" {
    lone "$(init 0x400 1; expect 0x400 512; transfer UTMALDG.2D 0x400 10 0 192; await 0x400)" | cycles
    [ "$(value l2.accesses)" -eq 10 ]
}

@test "hopper: a phase needs all its arrivals, and a wait names it by parity" {
    waiter() {
        lone "$(init 0x400 2; bar; arrive 0x400; arrive 0x400; arrive 0x400; work 4; arrive 0x400)" "$(bar; echo "$1"; work 8)"
    }
    near "$(waiter "$(await 0x400 0)" | cycles)" $((8 * 128)) 40
    near "$(waiter "$(await 0x400 0; await 0x400 1)" | cycles)" $((12 * 128)) 40
}

@test "hopper: an SM's lanes arrive at mbarriers five in two cycles" {
    everyone=$(for _ in {1..20}; do arrive 0x400 | sed 's/^00000001/ffffffff/; s/ 2 0x400/ 1 0x400 0/'; done)
    near "$(lone "$(init 0x400 128; bar; echo "$everyone")" "$(bar; echo "$everyone")" | cycles)" $((40 * 13)) 30
}

@test "hopper: a phase check that is no try-wait holds its warp only in a replay region" {
    waiter() { lone "$(init 0x400 1; bar; work 4; arrive 0x400)" "$(bar; echo "$1"; work 4)"; }
    check=$(syncs PHASECHK.TRANS64 0x400)
    near "$(waiter "$check" | cycles)" 512 40
    near "$(waiter $'ffffffff 0 REPLAY_START 0 0 0 0\n'"$check"$'\nffffffff 0 REPLAY_END 0 0 0 0' | cycles)" 1024 40
    [ "$(value warp_insts)" -eq 17 ]
}

@test "hopper: ARRIVES arrives when its warp's LDGSTS are complete" {
    copy='ffffffff 0 LDGSTS.E 2 R2 R4 4 1 0x7f0000000000 4 0 0 NoVal'
    signal='00000001 0 ARRIVES.LDGSTSBAR.64.ARVCNT 1 R2 8 2 0x400 0 0 NoVal'
    grouped=$(lone "$(echo "$copy"; plain '0 LDGDEPBAR 0'; plain '0 DEPBAR.LE 0'; work 4)" | cycles)
    near "$(lone "$(init 0x400 1; echo "$copy"; echo "$signal"; await 0x400; work 4)" | cycles)" "$grouped"
    ((grouped > 512 + 400))
}

@test "hopper: DEPBAR waits for all but the newest groups of stores" {
    stores() {
        lone "$(for _ in 1 2; do transfer UTMASTG.2D 0 300; plain '0 UTMACMDFLUSH 0'; done
            plain '0 DEPBAR.LE 0' "$1"; work 8)"
    }
    near "$(stores 0 | cycles -s gpgpu_perfect_mem=1)" $((105 + 600 + 1024)) 40
    near "$(stores 1 | cycles -s gpgpu_perfect_mem=1)" $((105 + 300 + 1024)) 40
    near "$(stores 2 | cycles -s gpgpu_perfect_mem=1)" 1024 40
}

@test "hopper: a store's wait ends once it has left, but its warp's end waits for the reply" {
    store() { lone "$(transfer UTMASTG.2D 0 10; plain '0 UTMACMDFLUSH 0'; plain '0 DEPBAR.LE 0'; work "$1")"; }
    near "$(store 8 | cycles)" $((105 + 10 + 1024)) 40
    (($(store 0 | cycles) > 105 + 150))
}

@test "hopper: an MMA takes N/2 cycles, and MMAs on one accumulator follow on" {
    for shape in 256:128 64:32 32:24 8:18; do
        near "$(lone "$(for _ in {1..20}; do wgmma "${shape%:*}"; done)" | cycles)" $((20 * ${shape#*:}))
    done
}

@test "hopper: MMAs get what bandwidth of shared memory the transfers leave them" {
    # Each reads shared memory for 32 cycles, and the 64,000 bytes need it for 500.
    mmas() { for _ in {1..10}; do plain "1 R24 HGMMA.64x64x16.F32 $1 1"; done; }
    filled() { lone "$(mmas "$1"; mmas "$1"; mmas "$1"; syncs ARRIVE.TRANS64.A0TX 0x400 64000; mmas "$1")" | cycles; }
    near "$(filled '2 UR4 R24')" $((500 + 40 * 32)) 30
    near "$(filled '3 R8 UR4 R24')" $((40 * 32)) 30
}

@test "hopper: WARPGROUP.DEPBAR waits for all but the newest groups of MMAs" {
    groups() {
        lone "$(for flag in 0 1 0 1 0 1 0; do wgmma 256 $flag; done
            plain '0 WARPGROUP.DEPBAR.LE 0' "$1"; transfer UTMASTG.2D 0 1)"
    }
    for depth in 0 1 2 3; do
        near "$(groups $depth | cycles -s gpgpu_perfect_mem=1 -s gpusim_tma_latency=1000)" $((1000 + (3 - depth) * 256)) 30
    done
}

@test "hopper: a GPU without the unit refuses an MMA" {
    lone "$(work 1)" >trace
    run -2 gpusim-run -g a100 trace
    [[ $output == *"HGMMA.64x256x16.F32"*"needs specialized_unit_5"* ]]
}

@test "hopper: uniform registers make dependences, except for URZ" {
    chain() { lone "$(for _ in {1..50}; do plain "1 $1 UIADD3 1 $1"; done)"; }
    slow=(-s 'specialized_unit_4=1,4,20,4,4,UDP' -s 'trace_opcode_latency_initiation_spec_op_4=20,1')
    near "$(chain UR4 | cycles "${slow[@]}")" 1000
    (($(chain UR63 | cycles "${slow[@]}") < 150))
    (($(chain UR4 | cycles "${slow[@]}" -s gpusim_pipeline=classic) < 150))
}

@test "hopper: a multicast is read once, and reaches the other block after the cluster's latency" {
    pair "$(init 0x400 1; meet; expect 0x400 3200; transfer UTMALDG.2D.MULTICAST 0x400 100 '1 0x3'; await 0x400)" \
        "$(init 0x1000400 1; meet; expect 0x1000400 3200; await 0x1000400; work 4)" >trace
    cycles <trace
    [ "$(value l2.accesses)" -eq 100 ]
    near "$(cycles -s gpgpu_perfect_mem=1 -s gpusim_block_cluster_latency=300 <trace)" $((300 + 105 + 100 + 300 + 512)) 40
}

@test "hopper: an arrival goes to the block whose rank its address has" {
    pair "$(init 0x400 1; meet; work 4; arrive 0x1000400)" "$(init 0x1000400 1; meet; await 0x1000400; work 4)" >trace
    near "$(cycles <trace)" $((90 + 512 + 90 + 512)) 40
}

@test "hopper: another block's shared memory is a round trip away, and 16 bytes a cycle wide" {
    window() { sed '/^-nregs/a -shmem base_addr = 0x7f0000000000\n-local mem base_addr = 0x7f0010000000'; }
    chase() {
        pair "$(meet; for _ in {1..10}; do echo "00000001 1 R2 LD.E 1 R2 4 2 0x7f000${1}000400 0 0 NoVal"; done
            plain '1 R2 MOV 1 R2'; meet)" \
            "$(meet; meet)" | window | cycles -s gpgpu_smem_latency=30
    }
    near $(($(chase 1) - $(chase 0))) $((10 * (180 - 30)))
    copy() {
        pair "$(meet; transfer UBLKCP.S.S 0x1000400 0 0 "$1")" \
            "$(init 0x1000400 1; meet; expect 0x1000400 "$1"; await 0x1000400)" | cycles
    }
    near $(($(copy 16000) - $(copy 8000))) 500
}

@test "hopper: a cluster's barrier waits for its other blocks" {
    near "$(pair "$(work 4; meet)" "$(meet; work 4)" | cycles)" $((512 + 90 + 512)) 40
}

@test "hopper: a cluster's blocks start together, on SMs of their own" {
    columns() {
        local x y
        kernel 3,2,1 1
        for y in 0 1; do
            for x in 0 1 2; do block $x,$y,0 $x,0,0 0,$y,0 $y "$(meet; work 8)"; done
        done
    }
    # Three SMs of one block each hold one cluster at a time.
    near "$(columns | cycles -s gpgpu_n_clusters=3 -s gpgpu_shader_cta=1)" $((3 * (90 + 1024))) 80
    columns | cycles -s gpgpu_n_clusters=2 --detail sm
    [ "$(value blocks sm0) $(value blocks sm1)" = '3 3' ]
    columns >trace
    run -2 gpusim-run -g h100-pcie -s gpgpu_n_clusters=1 trace
    [[ $output == *"trace:9: this block's cluster needs 2 SMs, and the GPU has 1"* ]]
}

@test "hopper: waits that nothing can end are released, with one warning" {
    lone "$(init 0x400 2; work 4; arrive 0x400; await 0x400; await 0x400 1; work 4)" | simulate
    near "$(value cycles)" 1024 40
    [[ $(<warnings) == *"stdin:23: warning: nothing in the trace ends a wait"*"[lost-signal]" ]]
    [ "$(wc -l <warnings)" -eq 1 ]

    trace-synth multicast multicast | trace-split --blocks 1 | simulate -s gpgpu_perfect_mem=1
    [ "$(grep -c lost-signal warnings)" -eq 1 ]
}

@test "hopper: a try-wait that the trace repeats may fail, and nothing is lost" {
    lone "$(init 0x400 1; await 0x400; arrive 0x400; await 0x400)" | cycles
}

@test "hopper: the pipelined GEMM loses no signal under any scheduler, and multicast saves reads" {
    trace-synth tma multicast >trace
    for scheduler in lrr gto two_level_active:2:0:1; do
        cycles -s gpgpu_scheduler=$scheduler -s gpusim_named_barriers=0 <trace
        # Two blocks, each with 16 steps of 512 sectors of A and 1024 of B, and 2048 of C.
        [ "$(value l2.accesses | xargs)" = "$((2 * (16 * 1536 + 2048))) $((2 * (16 * 1024 + 2048)))" ]
    done
}

@test "hopper: without register values, waits are estimated" {
    trace-synth tma >trace
    exact=$(cycles <trace)
    sed -E 's/ (No)?Val.*//' trace | simulate
    [[ $(<warnings) == *"[no-values]" && $(wc -l <warnings) -eq 1 ]]
    near "$(value cycles)" "$exact" $((exact / 50))

    # The first tracer of transfers: one immediate, and no barrier.
    lone "$(init 0x400 1; bar; expect 0x400 32000; transfer UTMALDG.2D 0x400 1000)" "$(bar; await 0x400; work 8)" |
        sed -E 's/ 0x400 0 32000 0 3 / 3 /; s/(HGMMA.* R24) 1/\1/; s/ 0 (No)?Val.*/ NoVal/' |
        simulate -s gpgpu_perfect_mem=1
    near "$(value cycles)" $((105 + 1000 + 8 * 128)) 40
}

@test "hopper: every form of a trace gives the same records" {
    trace-synth multicast >trace
    cycles --app a <trace
    mv records expected
    trace-split -d packed --format tracez trace
    simulate --app a packed
    cmp records expected
    awk '/^-|^#traces/ { print }
        /^thread block/ { block = $4; cluster = "" }
        /^cluster/ { cluster = cluster " " $4 }
        /^warp/ { place = block " " $3 cluster; gsub(",", " ", place); turn = 0 }
        /^[0-9a-f]+ / { turns[turn] = turns[turn] place " " $0 "\n"; turn++ }
        END { for (turn = 0; turn in turns; turn++) printf "%s", turns[turn] }' trace >raw
    simulate --app a raw
    cmp records expected
    simulate --app a --engine plain trace
    cmp records expected
}

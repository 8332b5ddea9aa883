#!/usr/bin/env bats
# The parts of the cards' memory system, each by itself, on a GPU that has none of the others.
load helpers
load bottlenecks

gpu=(-g SM7_QV100 -s gpgpu_kernel_launch_latency=0 -s gpgpu_memory_partition_indexing=6
    -s gpusim_copies_warm_l2=1)

# Prints stat $1 of the file called trace, with the remaining arguments as settings.
stat_of() {
    local settings=("${@:2}")
    gpusim-run "${gpu[@]}" "${settings[@]/#/-s}" trace | sed -n "s/.*,gpu,$1,//p"
}

# SECTORS RATE SETTING...: the trace takes as long as SECTORS do at RATE a cycle, and a round trip.
moves() {
    awk -v cycles="$(stat_of cycles "${@:3}")" -v sectors="$1" -v rate="$2" '
        BEGIN { ideal = sectors / rate; print cycles, ideal; exit cycles < ideal || cycles > 1.1 * ideal + 500 }'
}

# BLOCKS OPCODE OFFSET: 16 warps a block make 32 loads each, of a line that the host has copied.
reads() {
    echo 'MemcpyHtoD,0x7f1000000000,1048576'
    workload reads "$1" 16 32 'op(step % 8 * 16, sprintf("1 R%d '"$2"' 1 R2 4 1 0x7f10%08x 4", 8 + step % 8, 128 * ('"$3"')))'
}

@test "memory: each link has its own width" {
    reads 1 LDG.E 'id * 32 + step' >trace
    moves 2048 0.5 gpusim_link_bytes=20
    moves 2048 0.25 gpusim_link_bytes=40 gpusim_request_link_bytes=2
    moves 2048 0.4 gpusim_link_bytes=40 gpusim_slice_link_bytes=8 gpgpu_n_mem=1
}

@test "memory: a slice with a speedup serves two requests a cycle" {
    reads 8 LDG.E 'id * 32 + step' >trace
    one_slice=(gpgpu_n_mem=1 gpgpu_n_sub_partition_per_mchannel=1 gpusim_l2_mib=2 gpusim_port_speedup=2)
    moves 16384 1 "${one_slice[@]}"
    moves 16384 2 "${one_slice[@]}" gpusim_l2_speedup=2
}

@test "memory: reads of one sector share a reply, and reads of different ones do not" {
    narrow=(gpgpu_n_mem=1 gpusim_l2_mib=2 gpusim_link_bytes=40 gpusim_slice_link_bytes=10)
    reads 4 LDG.E 'warp * 32 + step' >trace
    moves 8192 0.5 "${narrow[@]}"
    [ "$(stat_of cycles "${narrow[@]}" gpusim_l2_merge_entries=1024)" -lt 8192 ]
    reads 4 LDG.E 'id * 32 + step' >trace
    moves 8192 0.5 "${narrow[@]}" gpusim_l2_merge_entries=1024
}

@test "memory: half the sectors cross between partitions: once, or for a strong load every time" {
    halves=(gpgpu_n_mem=1 gpusim_l2_partition_latency=20 gpusim_l2_partition_bytes=4)
    reads 1 LDG.E.STRONG.GPU 'id * 32 + step' >trace
    moves 1024 0.125 "${halves[@]}" gpusim_l2_mib=2
    reads 1 LDG.E.STRONG.GPU 'step % 4' >trace
    moves 2048 1 "${halves[@]}" gpusim_l2_mib=2
    moves 1024 0.125 "${halves[@]}" gpusim_l2_mib=2 gpusim_l2_strong_loads_go_home=1
}

@test "memory: SMs that read the same sectors at once share one crossing" {
    reads 8 LDG.E 'warp * 32 + step' >trace
    narrow=(gpgpu_n_mem=1 gpusim_l2_mib=2 gpusim_l2_partition_latency=200 gpusim_l2_partition_bytes=2)
    # Each slice is the home of 1,024 sectors, which take 16 cycles each to cross.
    moves 1024 0.0625 "${narrow[@]}"
}

@test "memory: a miss fetches its pair of sectors, which the next load then hits" {
    workload pairs 1 1 4 'load(0, "R2", "R2", step * 32, 0)' >trace
    [ "$(stat_of l2.misses)" -eq 4 ]
    [ "$(stat_of l2.misses gpusim_l2_fetches_pairs=1)" -eq 2 ]
    workload apart 1 1 4 'load(0, "R2", "R2", step * 128, 0)' >trace
    [ "$(stat_of dram.reads gpusim_l2_fetches_pairs=1)" -eq 8 ]
    [ "$(stat_of dram.requests gpusim_l2_fetches_pairs=1)" -eq 4 ]
    workload whole 1 1 4 'load(0, "R2", "R2", step * 128, 4)' >trace
    [ "$(stat_of l2.misses gpusim_l2_fetches_pairs=1)" -eq 16 ]
}

# WARPS STRIDE OFFSET: each warp makes 64 stores. A stride of 4 fills a line, and one of 0 a sector.
writes() {
    workload writes 8 "$1" 64 'op(0, sprintf("0 STG.E 2 R2 R3 4 1 0x7f10%08x '"$2"'", 128 * ('"$3"')))'
}

@test "memory: a write holds its slice for its own time, and an atomic for a read's more" {
    wide=(gpusim_pipeline=modern gpgpu_n_mem=1 gpgpu_n_sub_partition_per_mchannel=1 gpusim_l2_mib=2
        gpusim_l2_speedup=2 gpgpu_dram_partition_queues=256:64:64:64)
    writes 8 4 'id * 64 + step' >trace
    moves 16384 2 "${wide[@]}"
    moves 16384 1 "${wide[@]}" gpusim_l2_write_time=100
    [ "$(stat_of l2.busy_cycles "${wide[@]}" gpusim_l2_write_time=125)" -eq $((16384 * 5 / 2)) ]
    echo 'MemcpyHtoD,0x7f1000000000,1048576' >trace
    writes 8 4 'id * 64 + step' | sed 's/STG.E /RED.E.ADD /' >>trace
    moves 16384 2 "${wide[@]}"
    moves 16384 0.5 "${wide[@]}" gpusim_l2_write_time=150
}

@test "memory: a store to a part of a line holds its slice, and one to a whole line does not" {
    one_slice=(gpusim_pipeline=modern gpgpu_n_mem=1 gpgpu_n_sub_partition_per_mchannel=1 gpusim_l2_mib=2)
    writes 8 0 'id * 64 + step' >trace
    moves 4096 1 "${one_slice[@]}"
    moves 4096 0.4 "${one_slice[@]}" gpusim_l2_partial_write_time=250
    writes 8 0 0 >trace
    moves 4096 1 "${one_slice[@]}" gpusim_l2_partial_write_time=250
    writes 8 4 'id * 64 + step' >trace
    moves 16384 1 "${one_slice[@]}" gpusim_l2_partial_write_time=250
}

@test "memory: a slice cleans all but the lines that were written last, and each only once" {
    one_slice=(gpusim_pipeline=modern gpgpu_n_mem=1 gpgpu_n_sub_partition_per_mchannel=1 gpusim_l2_mib=2)
    writes 1 4 'id * 64 + step' >trace
    workload rest 1 1 9000 'op(0, "1 R2 FFMA 2 R2 R3 0")' | sed 's/id = 1/id = 2/' >>trace
    [ "$(stat_of dram.writes "${one_slice[@]}" | paste -sd+)" = 0+0 ]
    [ $(($(stat_of dram.writes "${one_slice[@]}" gpusim_l2_dirty_lines=100 | paste -sd+))) -eq $(((512 - 100) * 4)) ]
    writes 1 4 'id * 8 + step % 8' >trace
    [ "$(stat_of dram.writes "${one_slice[@]}" gpusim_l2_dirty_lines=100)" -eq 0 ]
}

@test "memory: a corrected L2 fetches both sectors of a 64-byte line that is above it" {
    workload lines 1 1 1 'load(0, "R2", "R2", 64, 0)' >trace
    l1=(gpgpu_adaptive_cache_config=0 'gpgpu_cache:dl1=N:4:64:4,L:T:m:N:L,S:8:8,8')
    [ "$(stat_of dram.reads "${l1[@]}" gpusim_true_caches=1)" -eq 2 ]
}

@test "memory: a refresh of all banks costs its share of the bandwidth, and one by bank far less" {
    workload stream 8 16 16 'load(step % 8 * 16, "R" (8 + step % 8), "R2", 128 * (step * 128 + id), 4)' >trace
    dram=(gpgpu_n_mem=1 gpgpu_clock_domains=1000:1000:1000:500 dram_bnk_indexing_policy=2
        gpgpu_frfcfs_dram_sched_queue_size=512 gpusim_dram_refresh_interval=400)
    none=$(stat_of cycles "${dram[@]}")
    all=$(stat_of cycles "${dram[@]}" gpusim_dram_refresh_cycles=100)
    by_bank=$(stat_of cycles "${dram[@]}" gpusim_dram_refresh_cycles=100 gpusim_dram_refresh_by_bank=1)
    echo "$none $all $by_bank"
    ((all > none * 125 / 100 && by_bank > none && by_bank < none * 115 / 100))
}

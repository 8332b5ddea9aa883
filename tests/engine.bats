#!/usr/bin/env bats
# What the fast engine does with the features that tie units together. tests/unit/engines.c tries
# them at random.
load helpers

SMALL=(-g SM7_QV100 -s gpgpu_n_clusters=4 -s gpgpu_n_mem=8)

# It agrees with the plain engine, and has no reason to give for leaving a thread idle.
agrees_on_threads() {
    run -0 --separate-stderr gpusim-run -j 2 --engine check "$@"
    # shellcheck disable=SC2154 # bats sets it
    [[ $stderr != *one-thread* ]]
}

@test "engine: concurrent kernels, unequal clocks, clusters and --detail keep their threads" {
    trace-synth barrier tiny bandwidth | awk '/^-cuda stream id/ { $0 = "-cuda stream id = " ++n } 1' >streams
    agrees_on_threads "${SMALL[@]}" -s gpgpu_concurrent_kernel_sm=1 -s gpgpu_clock_domains=1000:2100:800:900 streams
    trace-synth -o clusters multicast
    agrees_on_threads -g h100-pcie -s gpusim_sms=4 clusters
    detail=("${SMALL[@]}" --detail all --sample 3000 streams)
    cmp <(gpusim-run -j 2 "${detail[@]}" 2>&1) <(gpusim-run "${detail[@]}")
}

@test "engine: BookSim's usual router keeps its threads, whether or not its buffers fill" {
    trace-synth -o mix bandwidth irregular
    for flits in 24 256; do
        agrees_on_threads "${SMALL[@]}" -s network_mode=1 \
            -s gpusim_booksim_input_buffer_size=$flits -s gpusim_booksim_boundary_buffer_size=$flits mix
    done
}

@test "engine: the L2 is flushed when a card's last block ends, before its stores have" {
    trace-synth -o stores bandwidth
    agrees_on_threads -g v100 -s gpusim_sms=4 -s gpgpu_flush_l2_cache=1 -s gpgpu_kernel_launch_latency=0 stores
}

@test "engine: threads that decode a compact trace give its blocks in order, and then its fault" {
    trace-synth -n 4 irregular barrier | trace-split -o whole.tracec
    head -c -40 whole.tracec >cut.tracec
    cmp <(gpusim-run -j 2 "${SMALL[@]}" whole.tracec) <(gpusim-run "${SMALL[@]}" whole.tracec)
    run -1 gpusim-run "${SMALL[@]}" cut.tracec
    alone=$output
    run -1 gpusim-run -j 2 "${SMALL[@]}" cut.tracec
    [ "$output" = "$alone" ]
}

@test "engine: a run that cannot use its threads says why" {
    trace-synth -o tiny tiny
    says() { gpusim-run -j 2 "${@:2}" tiny 2>&1 >/dev/null | grep -F "only one thread is used, since $1"; }
    says 'random partition indexing' -g SM6_TITANX
    says 'a BookSim network other than' -g SM6_TITANX -s gpgpu_memory_partition_indexing=0 -s gpusim_booksim_num_vcs=2
    says 'so small a gpusim_booksim_input_buffer_size' -g SM7_QV100 -s network_mode=1
    says 'a debug stream or a timeline' --timeline t.json
    run -0 --separate-stderr gpusim-run -g SM6_TITANX tiny
    [[ $stderr != *one-thread* ]]
}

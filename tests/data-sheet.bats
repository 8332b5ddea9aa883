#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets $stderr
load helpers
load bottlenecks

# Prints the value that option $1 has under the remaining arguments.
option() {
    gpusim-run "${@:2}" --print-config | sed -n "s/^-$1 \([^#]*[^# ]\) *#.*/\1/p"
}

# Prints stat $1 of the last kernel, under the remaining arguments.
last() {
    gpusim-run "${@:2}" | sed -n "s/.*,gpu,$1,//p" | tail -n 1
}

sheet=(-s gpusim_sms=84 -s gpusim_l1_kib=64 -s gpusim_l2_mib=6 -s gpusim_dram_gb_per_s=768
    -s gpusim_core_mhz=1800)

@test "data sheet: every preset gets the figures, and prints a file that is the same GPU" {
    for preset in $(gpusim-run --list-gpus | cut -d' ' -f1); do
        gpusim-run -g "$preset" "${sheet[@]}" --print-config >printed 2>warnings
        [ ! -s warnings ]
        gpusim-run -c printed --print-config 2>&1 | cmp - printed
        awk -F'[ :,]' '
            function near(got, want) { return got > 0.99 * want && got < 1.01 * want }
            { v[$1] = $2 }
            /^-gpgpu_cache:dl1 / { l1 = $4 * $5 * $6 }
            /^-gpgpu_cache:dl2 / { l2 = $4 * $5 * $6 }
            /^-gpgpu_clock_domains / { dram = $5 }
            END {
                channels = v["-gpgpu_n_mem"]
                bytes = v["-gpgpu_dram_buswidth"] * v["-gpgpu_n_mem_per_ctrlr"]
                exit !(v["-gpgpu_n_clusters"] * v["-gpgpu_n_cores_per_cluster"] == 84 &&
                    l1 == 65536 && !v["-gpgpu_adaptive_cache_config"] &&
                    near(l2 * channels * v["-gpgpu_n_sub_partition_per_mchannel"], 6 * 2^20) &&
                    near(dram * channels * bytes * v["-dram_data_command_freq_ratio"], 768000) &&
                    v["-gpgpu_clock_domains"] == 1800)
            }' printed
    done
}

@test "data sheet: an L1 holds what it is said to, and no more" {
    workload walk 1 1 2 'for (i = 0; i < 96; i++) load(0, "R2", "R2", i * 128, 4)' >walk.traceg
    [ "$(last l1d.misses -g SM7_QV100 -s gpusim_l1_kib=12 walk.traceg)" -eq 384 ]
    [ "$(last l1d.misses -g SM7_QV100 -s gpusim_l1_kib=11 walk.traceg)" -eq 768 ]
}

@test "data sheet: an odd number of SMs splits the clusters" {
    [ "$(option gpgpu_n_clusters -g SM7_TITANV -s gpusim_sms=7)" -eq 7 ]
}

@test "data sheet: what it overrides is named, unless a preset or an earlier file gave it" {
    echo '-gpgpu_n_clusters 4' >four
    run -0 --separate-stderr option gpgpu_n_clusters -g a100 -c four -s gpusim_sms=8
    [[ $output == 8 && -z $stderr ]]
    run -0 --separate-stderr option gpgpu_n_clusters -g a100 -s gpusim_sms=8 -c four
    [[ $output == 8 && $stderr == *"four:1: warning: gpgpu_n_clusters=4 is overridden by gpusim_sms=8"* ]]
}

@test "data sheet: a unit, a decimal comma or a missing cache is refused" {
    for bad in gpusim_l2_mib=6MB gpusim_l2_mib=4,5 gpusim_l2_mib=0 gpusim_l2_mib=nan gpusim_sms=0; do
        run -2 gpusim-run -g a100 -s "$bad" --print-config
    done
    run -2 gpusim-run -g a100 -s gpgpu_cache:dl1=none -s gpusim_l1_kib=8 --print-config
    [[ $output == *"no cache to resize"* ]]
}

@test "profiler: under ncu the SMs make their first accesses in turn, and later ones at once" {
    workload loads 11 1 3 'load(0, "R2", "R2", 0, 4)' >loads.traceg
    ncu=(-g h200 -s gpusim_profiler=ncu -s gpusim_block_start_interval=0)
    sooner=$(last cycles "${ncu[@]}" -s gpusim_ncu_access_interval=80 loads.traceg)
    later=$(last cycles "${ncu[@]}" -s gpusim_ncu_access_interval=100 loads.traceg)
    [ $((later - sooner)) -eq $((10 * 20)) ]

    # Blocks that were picked from a larger grid take their turns as they come.
    workload loads 40 1 3 'load(0, "R2", "R2", 0, 4)' | trace-split --blocks 29-39 >picked
    sooner=$(last cycles "${ncu[@]}" -s gpusim_ncu_access_interval=80 picked)
    later=$(last cycles "${ncu[@]}" -s gpusim_ncu_access_interval=100 picked)
    [ $((later - sooner)) -eq $((10 * 20)) ]
}

@test "profiler: ncu empties the L2 before each kernel, and adds its launch cost" {
    workload one 1 1 1 'load(0, "R2", "R2", 0, 4)' >one.traceg
    sed 's/^-kernel id = .*/-kernel id = 2/' one.traceg | cat one.traceg - >two.traceg
    [ "$(last dram.reads -g h100-pcie two.traceg)" -eq 0 ]
    [ "$(last dram.reads -g h100-pcie -s gpusim_profiler=ncu two.traceg)" -eq 4 ]
    usual=$(last launch_cycles -g h100-pcie -s gpusim_profiler=nsys one.traceg)
    profiled=$(last launch_cycles -g h100-pcie -s gpusim_profiler=ncu one.traceg)
    [ $((profiled - usual)) -eq "$(option gpusim_ncu_launch_latency -g h100-pcie)" ]
}

@test "profiler: ncu empties the constant cache too, and an L1 that kernels leave full" {
    workload one 1 1 1 'op(0, "1 R1 LDC 1 R1 4 1 0x100 0"); load(16, "R2", "R1", 0, 4)' >one.traceg
    sed 's/^-kernel id = .*/-kernel id = 2/' one.traceg | cat one.traceg - >two.traceg
    keeping=(-g h200 -s gpgpu_flush_l1_cache=0)
    [ "$(last l2.accesses "${keeping[@]}" two.traceg)" -eq 0 ]
    first=$(last l2.accesses "${keeping[@]}" one.traceg)
    [ "$first" -gt 4 ]
    [ "$(last l2.accesses "${keeping[@]}" -s gpusim_profiler=ncu two.traceg)" -eq "$first" ]
}

@test "profiler: at the base clock, DRAM is fewer cycles away" {
    workload chase 1 1 1 'for (i = 0; i < 50; i++) load(0, "R2", "R2", i * 4096, 0)' >chase.traceg
    ncu=(-g t4 -s gpusim_profiler=ncu)
    base=$(last cycles "${ncu[@]}" chase.traceg)
    [ "$base" -eq "$(last cycles "${ncu[@]}" -s gpusim_core_mhz=585 chase.traceg)" ]
    [ "$base" -lt "$(last cycles "${ncu[@]}" -s gpusim_base_mhz=0 chase.traceg)" ]
}

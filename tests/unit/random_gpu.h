/* Random small GPUs, as a preset and overrides that gpusim-run would take too. */
#ifndef TESTS_RANDOM_GPU_H
#define TESTS_RANDOM_GPU_H

#include "base/array.h"
#include "check.h"
#include "config/settings.h"

#include <string.h>

enum { OVERRIDES_SIZE = 8192 };

struct random_gpu {
    const char *preset;
    char overrides[OVERRIDES_SIZE];
    struct config config;
};

#define MAP "gpgpu_mem_addr_mapping="
#define HIGH_BITS "00000000.00000000.00000000.00000000.0000RRRR.RRRRRRRR."
#define POOL(name, units, ports)                                                            \
    " gpgpu_operand_collector_num_units_" name "=" units " gpgpu_operand_collector_num_in_" \
    "ports_" name "=" ports " gpgpu_operand_collector_num_out_ports_" name "=" ports

/* Each is tried in that many of 100 GPUs, with one of each {a|b|c}, and kept if it is valid. */
// clang-format off
static const struct variation {
    uint32_t percent;
    const char *text;
} variations[] = {
    {100, "gpgpu_n_clusters={1|2|2|3|4|5} gpgpu_n_mem={1|2|2|3|4} gpgpu_memory_partition_indexing=0 network_mode=2"
          " gpgpu_kernel_launch_latency={0|0|1|7|300} gpgpu_n_cores_per_cluster=1 dram_seperate_write_queue_enable=0"},
    {25, "gpgpu_n_cores_per_cluster={2|2|3} gpgpu_simt_core_sim_order={0|1|1}"},
    {15, "gpgpu_TB_launch_latency={1|5}"},
    {25, "gpgpu_clock_domains={1000:1000:700:900|1000:1300:1300:800|1400:1000:700:2000|900:450:1800:900}"},
    {25, "gpgpu_clock_domains=1000:1000:1000:{333|1000|2000|3500.5}"},
    {25, "gpgpu_concurrent_kernel_sm=1 gpgpu_max_concurrent_kernel={1|2|3|8}"},
    {3, "gpgpu_max_cycle={1|40|700|3000}"},
    {3, "gpgpu_max_insn={1|500|5000|20000}"},
    {3, "gpgpu_max_cta={1|3|11}"},
    {3, "gpgpu_max_completed_cta={1|2|7}"},
    {50, "gpgpu_shader_cta={1|2|3|5}"},
    {20, "gpgpu_shader_core_pipeline={256|384|512}:32"},

    {30, "gpgpu_inst_fetch_throughput={1|2|3}"},
    {25, "gpgpu_perfect_inst_const_cache=0 gpgpu_cache:il1=N:{1|2|8}:128:{1|2|4},{L|F}:R:{f|m}:N:L,S:{1|2|8}:{1|3|48},{1|4}"},
    {30, "gpgpu_sub_core_model=0"},
    {30, "gpgpu_sub_core_model=0 gpgpu_num_sched_per_core={1|2|3|4} gpgpu_num_reg_banks={1|3|4|16}"
         " gpgpu_num_sp_units={1|2|3} gpgpu_num_int_units={0|1|2} gpgpu_num_dp_units={0|1|2} gpgpu_num_sfu_units={1|2}"
         " gpgpu_pipeline_widths={1|2|4},{1|2},{1|3},{1|2},{1|2},{1|2|4},{1|2},{1|3},{1|2},{1|2},{1|2|8},4,4"},
    {10, "gpgpu_pipeline_widths=4,4,4,4,4,4,4,4,4,4,{1|2|3},4,4"},
    {25, "gpgpu_num_reg_banks={4|8|12|32}"},
    {25, POOL("gen", "{4|8|12|16}", "{1|2|4|8}")},
    {40, "gpgpu_enable_specialized_operand_collector=1" POOL("gen", "{0|1|2|4}", "{1|2}") POOL("sp", "{1|4}", "{1|2}")
         POOL("dp", "{0|2}", "{0|1}") POOL("int", "{0|3}", "{0|1|2}") POOL("sfu", "{1|2}", "1") POOL("mem", "{1|2}", "{1|2}")},
    {25, "gpgpu_reg_file_port_throughput={1|1|3}"},
    {70, "gpgpu_scheduler={lrr|gto|gto|old|rrr|warp_limiting:2:1|warp_limiting:2:3|two_level_active:1:0:1|two_level_active:2:0:1|two_level_active:4:0:1}"},
    {20, "gpusim_exact_long_operations=1"},
    {30, "gpgpu_max_insn_issue_per_warp=2 gpgpu_dual_issue_diff_exec_units={0|1}"},
    {40, "trace_opcode_latency_initiation_sp={1,1|4,1|6,2|4,4} trace_opcode_latency_initiation_int={1,1|4,2|5,1}"
         " trace_opcode_latency_initiation_dp={8,4|3,1|70,70|5,9} trace_opcode_latency_initiation_sfu={20,8|9,2|130,1}"},

    {15, "gpgpu_mem_unit_ports={0|2|3}"},
    {20, "gpgpu_shmem_warp_parts={2|4|32}"},
    {25, "gpgpu_shmem_num_banks={1|7|16|64} gpgpu_shmem_limited_broadcast={0|1}"},
    {30, "gpgpu_smem_latency={2|3|9}"},
    {20, "gpgpu_local_mem_map=0"},
    {50, "gpgpu_l1_latency={1|2|3|11} gpgpu_l1_banks={1|2|4|8} gpgpu_l1_banks_byte_interleaving={32|32|64|128}"},
    {15, "gpgpu_l1_banks={16|32} gpgpu_l1_banks_hashing_function={1|2|3|4}"},
    {20, "gpgpu_gmem_skip_L1D={0|1}"},
    {25, "gpgpu_flush_l1_cache=0"},
    {25, "gpgpu_n_ldst_response_buffer_size={1|2|5} gpgpu_n_cluster_ejection_buffer_size={1|2|8}"},
    {6, "gpgpu_perfect_mem=1"},

    {70, "gpgpu_cache:dl2={S|S|S|N}:{1|4|16|32}:128:{1|2|4},{L|F}:{B|B|B|T|E|L}:{m|m|m|f}:{L|L|F|N|W}:{L|X|P|H|C},A:{1|4|192}:{1|2|4},{2|3|4|32}:0,{16|32|128}"},
    {60, "gpgpu_adaptive_cache_config=0 gpgpu_l1_cache_write_ratio={0|0|3|25|100} gpgpu_cache:dl1="
         "S:{1|4|16|32}:128:{1|2|8},{L|F}:{T|T|B|E|L}:{m|m|m|f|s}:{L|L|N|W}:{L|X|P|H|C},A:{1|4|64}:{1|2|8},{2|3|4|16}:0,{16|32|128}"},
    {15, "gpgpu_adaptive_cache_config=0 gpgpu_l1_cache_write_ratio=0 gpgpu_coalesce_arch={13|20|35|39|70} gpgpu_cache:dl1="
         "N:{1|4|32}:128:{1|4},{L|F}:{T|B|E|L}:{m|m|f}:{N|N|W}:{L|H},{S|A}:{2|32}:{1|8},{3|8}"},
    {15, "gpgpu_adaptive_cache_config=1 gpgpu_unified_l1d_size=4 gpgpu_shmem_option=0,1,2,3 gpgpu_shmem_size=3072"
         " gpgpu_cache:dl1=S:4:128:4,L:{T|L}:{m|s}:{L|N}:L,A:32:4,8:0,32"},
    {6, "gpgpu_cache:dl1=none gpgpu_adaptive_cache_config=0"},
    {3, "gpgpu_cache:dl2=none gpgpu_perf_sim_memcpy=0"},
    {3, "gpgpu_cache:dl2_texture_only=1"},
    {10, "gpgpu_flush_l2_cache=1"},
    {10, "gpgpu_perf_sim_memcpy=0"},

    {35, "icnt_in_buffer_limit={1|2|4|9|20|40} icnt_out_buffer_limit={1|2|9|40}"},
    {30, "icnt_arbiter_algo=0"},
    {20, "icnt_grant_cycles={2|3|10}"},
    {12, "network_mode=1 gpusim_booksim_flit_size={32|40} gpusim_booksim_input_buffer_size={9|40|256} gpusim_booksim_vc_buf_size={1|8|64}"
         " gpusim_booksim_boundary_buffer_size={9|16|64}"},
    {4, "network_mode=1 gpusim_booksim_topology=mesh gpusim_booksim_n={2|3} gpusim_booksim_k=5 gpusim_booksim_num_vcs={1|2|3}"
        " gpusim_booksim_vc_buf_size={1|4} gpusim_booksim_internal_speedup={1|1.5|2} gpusim_booksim_routing_delay={0|2}"
        " gpusim_booksim_vc_alloc_delay={1|2} gpusim_booksim_sw_alloc_delay={1|2} gpusim_booksim_wait_for_tail_credit={0|1}"},
    {60, "gpgpu_l2_rop_latency={0|1|2|10|30|63|64|65|300} dram_latency={0|1|20|100}"},
    {35, "gpgpu_dram_partition_queues={4|5|8}:{1|2|8}:{1|2|8}:{1|2|8}"},
    {30, "gpgpu_n_sub_partition_per_mchannel={1|4}"},
    {15, MAP "dramid@{7|8|10};" HIGH_BITS "{RRRRBBBB|BBRRCCBB}.CCCSSSSS"},
    {5, "gpgpu_n_mem=4 " MAP HIGH_BITS "RBBBBCDD.CCCSSSSS"},
    {15, "gpgpu_memory_partition_indexing={1|4|5}"},
    {10, "gpgpu_memory_partition_indexing=2 gpgpu_n_mem={3|4} gpgpu_n_sub_partition_per_mchannel=4"},
    {8, "gpgpu_simple_dram_model=1"},
    {15, "gpgpu_dram_scheduler=0"},
    {35, "gpgpu_frfcfs_dram_sched_queue_size={0|1|2|8} gpgpu_dram_return_queue_size={0|1|3|16}"},
    {30, "dram_dual_bus_interface={0|1} dram_bnk_indexing_policy={0|1|2} dram_bnkgrp_indexing_policy={0|1} dram_elimnate_rw_turnaround={0|0|1}"},
    {25, "gpgpu_dram_buswidth={2|4|16} gpgpu_dram_burst_length={4|8} gpgpu_n_mem_per_ctrlr={1|2}"},
    {25, "gpgpu_dram_timing_opt=nbk={16|32}:nbkgrp={1|2|8}:CCD={1|2}:CCDL={0|3}:RRD={1|6}:RCD={7|12}:RAS={9|28}:RP={2|12}:RC={11|40}:CL={6|12}:WL={1|4|6|14}:CDLR={0|5}:WR={1|12}:RTPL={0|2|9}"},
    {20, "gpgpu_memory_partition_indexing=6"},
    {45, "gpusim_pipeline=modern gpusim_branch_latency={1|12|70} gpusim_barrier_latency={1|20} gpusim_ldst_interval={1|2} gpusim_l0_icache_kib={4|12} gpusim_l0_icache_prefetch={0|8} gpusim_l1_icache_prefetch={0|2} gpusim_icache_miss_latency={1|90}"},
    {45, "gpusim_true_widths={0|1} gpusim_wide_shared_banks={0|1} gpusim_posted_reductions={0|1|1} gpusim_named_barriers={0|1|1} gpusim_copies_warm_l2={0|1}"},
    {25, "gpusim_l2_partition_latency={1|2|9|80} gpusim_l2_partition_bytes={0|5|32} gpusim_l2_strong_loads_go_home={0|1}"
         " gpgpu_n_sub_partition_per_mchannel={2|4}"},
    {60, "gpusim_tma_latency={1|2|30} gpusim_block_cluster_latency={1|2|25}"},
    {40, "specialized_unit_4=1,4,4,4,4,UDP specialized_unit_5=1,{1|2|4|4},128,4,4,GMMA trace_opcode_latency_initiation_spec_op_5={4,4|128,32}"},
    {40, "gpusim_const_tex_caches=1 gpgpu_const_cache:l1=N:{1|2|128}:{32|64|128}:{1|2},L:R:{f|m}:N:L,S:{1|2}:{1|64},{1|4}"},
    {25, "gpusim_port_speedup={2|2|4}"},
    {30, "gpusim_link_bytes={5|16|32|40|64} gpusim_request_link_bytes={0|7|32} gpusim_slice_link_bytes={0|9|62}"
         " gpusim_l2_merge_entries={0|1|64}"},
    {40, "gpusim_true_caches={0|1|1} gpusim_l2_speedup={1|2|3} gpusim_l2_fetches_pairs={0|1} gpusim_l2_write_time={0|100|130} gpusim_l2_partial_write_time={0|235} gpusim_l2_dirty_lines={0|1|8}"},
    {10, "gpusim_profiler=ncu gpusim_ncu_launch_latency=3"},
    {30, "gpusim_block_start_latency={0|1|9|300} gpusim_block_start_interval={0|50|105|3000} gpusim_dispatch_restarts={0|1}"},
    {20, "gpusim_dram_refresh_interval={50|700} gpusim_dram_refresh_cycles={1|25} gpusim_dram_refresh_by_bank={0|1}"},
    {25, "dram_seperate_write_queue_enable=1 dram_write_queue_size={1:1:1|4:1:1|4:3:2|8:8:1|32:28:16}"},
};
// clang-format on

#undef MAP
#undef HIGH_BITS
#undef POOL

/* Copies `text` to `out`, with one alternative in place of each {a|b|c}. */
static inline void choose_alternatives(uint64_t *seed, const char *text, char *out)
{
    for (; *text; text++) {
        if (*text != '{') {
            *out++ = *text;
            continue;
        }
        const char *end = strchr(text, '}');
        uint64_t count = 1;
        for (const char *c = text; c < end; c++)
            count += *c == '|';
        for (uint64_t skip = random_below(seed, count); skip; skip--)
            text = strchr(text + 1, '|');
        for (text++; *text != '|' && *text != '}'; text++)
            *out++ = *text;
        text = end;
    }
    *out = '\0';
}

static inline void random_gpu(uint64_t *seed, struct random_gpu *gpu)
{
    static const char *const presets[] = {
        "SM7_QV100",  "SM7_QV100",      "SM7_TITANV",       "SM86_RTX3070", "SM75_RTX2060",
        "SM6_TITANX", "SM75_RTX2060_S", "SM3_KEPLER_TITAN", "v100",         "h100-pcie"};
    gpu->preset = presets[random_below(seed, COUNT_OF(presets))];
    char *end = gpu->overrides;
    for (size_t i = 0; i < COUNT_OF(variations); i++) {
        bool wanted = random_below(seed, 100) < variations[i].percent;
        for (int attempt = 0; wanted && attempt < 4; attempt++) {
            struct config config;
            struct error error;
            *end = ' ';
            choose_alternatives(seed, variations[i].text, end + 1);
            if (config_from_preset(&config, gpu->preset, gpu->overrides, &error)) {
                gpu->config = config;
                end += strlen(end);
                wanted = false;
            }
        }
        *end = '\0';
    }
}

#endif

/* The option table. Parsing, --print-config and gpusim-config(5) all come from these rows:
 *
 *   {name, type, default, least, most, field, effect, help}
 *
 * Rules that involve more than one option are in check_*.c. */
#include "config/options.h"

#include "base/array.h"

#define DRAFT(member) \
    offsetof(struct config_draft, member), sizeof(((struct config_draft *)0)->member)
#define FIELD(member) DRAFT(config.member)
#define NO_FIELD 0, 0

#define SWITCH(fallback) &config_type_switch, fallback, 0, 1
#define NUMBER(fallback, least, most) &config_type_number, fallback, least, most
#define LIST(fallback, least, most) &config_type_list, fallback, least, most
#define DECIMAL(least, most) &config_type_decimal, "", least, most
#define OF_TYPE(type, fallback) &config_type_##type, fallback, 0, 0
#define TEXT(fallback) OF_TYPE(text, fallback)

#define POLICY(role, fallback) OF_TYPE(policy, fallback), DRAFT(policy_names[role])

#define TIMING EFFECT_TIMING
#define UNUSED NO_FIELD, EFFECT_NONE
#define UNMODELLED NO_FIELD, EFFECT_UNMODELLED

enum { MAX_DELAY = 20000, MAX_STAGES = 2048 };

// clang-format off
#define POOL(name, pool, default_units, default_ports) \
{"gpgpu_operand_collector_num_units_" name, NUMBER(default_units, 0, MAX_COLLECTORS), FIELD(sm.pools[pool].units), TIMING, "Collector units in the " name " pool"}, \
{"gpgpu_operand_collector_num_in_ports_" name, NUMBER(default_ports, 0, MAX_COLLECTOR_PORTS), FIELD(sm.pools[pool].in_ports), TIMING, "Ports into the " name " pool"}, \
{"gpgpu_operand_collector_num_out_ports_" name, NUMBER(default_ports, 0, MAX_COLLECTOR_PORTS), FIELD(sm.pools[pool].out_ports), TIMING, "Ports out of the " name " pool"}

#define SPECIAL(n) \
{"specialized_unit_" #n, OF_TYPE(special_unit, "0,4,4,4,4,BRA"), DRAFT(special[(n) - 1]), TIMING, "Special pipe " #n}, \
{"trace_opcode_latency_initiation_spec_op_" #n, OF_TYPE(latency, "4,4"), FIELD(sm.pipes[PIPE_SPECIAL_1 + (n) - 1]), TIMING, "Timing of special pipe " #n}

#define BOOKSIM(member) FIELD(network.booksim.member), TIMING
#define VC_RANGE(kind, what, reply, write) \
{"gpusim_booksim_" kind "_begin_vc", NUMBER("0", 0, MAX_VIRTUAL_CHANNELS - 1), BOOKSIM(vc_ranges[reply][write].first), "The first virtual channel for " what}, \
{"gpusim_booksim_" kind "_end_vc", NUMBER("15", 0, MAX_VIRTUAL_CHANNELS - 1), BOOKSIM(vc_ranges[reply][write].last), "The last, if there are so many"}

const struct config_option config_options[] = {
/* A card from its data sheet. Each rewrites the options that it stands for: see data_sheet.c. */
{"gpusim_sms", NUMBER("", 1, MAX_CLUSTERS), DRAFT(sheet.sms), TIMING, "SMs in all"},
{"gpusim_l1_kib", NUMBER("", 1, 1 << 16), DRAFT(sheet.l1_kib), TIMING, "KiB of L1 data cache in an SM, whatever shared memory a kernel uses"},
{"gpusim_l2_mib", DECIMAL(0, 1024), DRAFT(sheet.l2_mib), TIMING, "MiB of L2 in all"},
{"gpusim_dram_gb_per_s", DECIMAL(1, 100000), DRAFT(sheet.dram_gb_per_s), TIMING, "DRAM's peak bandwidth, in GB/s"},
{"gpusim_core_mhz", DECIMAL(1, 100000), DRAFT(sheet.core_mhz), TIMING, "The SMs' clock, which the network's and the L2's follow"},

/* Policies, beside gpgpu_scheduler: see policies.c */
{"gpusim_plugin", OF_TYPE(path, ""), NO_FIELD, TIMING, "A plug-in to load; each use adds one"},
{"gpusim_block_scheduler", POLICY(ROLE_BLOCK_SCHEDULER, "round_robin"), TIMING, "The policy that gives blocks to SMs"},
{"gpusim_l1_replacement", POLICY(ROLE_L1_REPLACEMENT, "none"), TIMING, "The L1's replacement policy; none: the one in gpgpu_cache:dl1"},
{"gpusim_l1_bypass", POLICY(ROLE_L1_BYPASS, "none"), TIMING, "The policy that says which L1 misses take no line"},
{"gpusim_l1_prefetcher", POLICY(ROLE_L1_PREFETCHER, "none"), TIMING, "The L1's prefetcher"},
{"gpusim_l1_prefetch_queue", NUMBER("64", 1, 1024), FIELD(sm.l1_prefetch_queue), TIMING, "Sectors that can wait in an SM to be prefetched"},
{"gpusim_l2_replacement", POLICY(ROLE_L2_REPLACEMENT, "none"), TIMING, "The L2's replacement policy; none: the one in gpgpu_cache:dl2"},
{"gpusim_l2_bypass", POLICY(ROLE_L2_BYPASS, "none"), TIMING, "The policy that says which L2 misses take no line"},
{"gpusim_l2_prefetcher", POLICY(ROLE_L2_PREFETCHER, "none"), TIMING, "The L2's prefetcher"},
{"gpusim_l2_prefetch_queue", NUMBER("64", 1, 1024), FIELD(memory.prefetch_queue), TIMING, "Sectors that can wait in a slice to be prefetched"},
{"gpusim_dram_scheduler", POLICY(ROLE_DRAM_SCHEDULER, "none"), TIMING, "The DRAM scheduling policy, by name; none: the one in gpgpu_dram_scheduler"},

/* What is being predicted */
{"gpusim_profiler", OF_TYPE(profiler, "none"), DRAFT(profiler.is_ncu), TIMING, "ncu: run kernels as Nsight Compute does, with empty caches, base clocks and its launch cost"},
{"gpusim_base_mhz", NUMBER("0", 0, 100000), DRAFT(profiler.base_mhz), TIMING, "The SMs' clock under ncu; 0: their usual one"},
{"gpusim_base_l2_percent", NUMBER("100", 25, 400), DRAFT(profiler.base_l2_percent), TIMING, "The speed of the L2 and the block dispatcher for each SM cycle at that clock, against their usual one"},
{"gpusim_ncu_launch_latency", NUMBER("0", 0, 10000000), DRAFT(profiler.launch_latency), TIMING, "Further launch cycles under ncu"},
{"gpusim_ncu_access_interval", NUMBER("0", 0, 100), DRAFT(profiler.cold_access_interval), TIMING, "Under ncu, each SM's first access of a kernel waits this long for each SM before it; modern pipeline only"},

/* The GPU and its kernels */
{"gpgpu_clock_domains", OF_TYPE(clocks, "500:2000:2000:2000"), FIELD(megahertz), TIMING, "The four clocks"},
{"gpgpu_n_clusters", NUMBER("10", 1, MAX_CLUSTERS), FIELD(clusters), TIMING, "Clusters, each with one network port"},
{"gpgpu_n_cores_per_cluster", NUMBER("3", 1, MAX_SMS_PER_CLUSTER), FIELD(sms_per_cluster), TIMING, "SMs in a cluster"},
{"gpgpu_simt_core_sim_order", NUMBER("1", 0, UINT32_MAX), DRAFT(sm_order), TIMING, "1: a cluster's SMs take turns to go first"},
{"gpgpu_n_cluster_ejection_buffer_size", NUMBER("8", 1, MAX_QUEUE), FIELD(ejection_queue), TIMING, "Replies that can wait in a cluster"},
{"gpgpu_kernel_launch_latency", NUMBER("0", 0, 10000000), FIELD(kernel_launch_latency), TIMING, "Cycles from a launch to its first block"},
{"gpgpu_TB_launch_latency", NUMBER("0", 0, MAX_DELAY), FIELD(block_launch_latency), TIMING, "Further launch cycles for each block of the grid"},
{"gpgpu_concurrent_kernel_sm", SWITCH("0"), FIELD(concurrent_kernels), TIMING, "Kernels of different streams may overlap"},
{"gpgpu_max_concurrent_kernel", NUMBER("32", 1, MAX_KERNEL_SLOTS), FIELD(kernel_slots), TIMING, "How many may be launched at once"},
{"gpgpu_max_cycle", NUMBER("0", 0, UINT64_MAX), FIELD(max_cycles), TIMING, "Stop after this many cycles; 0: never"},
{"gpgpu_max_insn", NUMBER("0", 0, UINT64_MAX), FIELD(max_thread_insts), TIMING, "Stop after this many thread instructions; 0: never"},
{"gpgpu_max_cta", NUMBER("0", 0, UINT64_MAX), FIELD(max_blocks), TIMING, "Dispatch no more blocks than this; 0: all"},
{"gpgpu_max_completed_cta", NUMBER("0", 0, UINT64_MAX), FIELD(max_completed_blocks), TIMING, "Stop when a kernel has finished this many blocks; 0: never"},
{"gpgpu_deadlock_detect", SWITCH("1"), FIELD(detect_deadlock), TIMING, "Give up when instructions stop completing"},

/* An SM's capacity */
{"gpgpu_shader_core_pipeline", LIST("1024:32", 1, UINT32_MAX), DRAFT(core_pipeline), TIMING, "Threads in an SM (up to 2048), and in a warp (32)"},
{"gpgpu_shader_registers", NUMBER("8192", 1, 1 << 24), FIELD(sm.registers), TIMING, "Registers in an SM"},
{"gpgpu_shader_cta", NUMBER("32", 1, MAX_BLOCKS), FIELD(sm.blocks), TIMING, "Block slots in an SM"},
{"gpgpu_shmem_size", NUMBER("16384", 0, 1 << 30), FIELD(sm.shared_bytes), TIMING, "Bytes of shared memory in an SM"},
{"gpgpu_ignore_resources_limitation", SWITCH("0"), FIELD(sm.ignore_resource_limits), TIMING, "Run blocks that do not fit, one to an SM"},

/* Fetch and issue */
{"gpgpu_inst_fetch_throughput", NUMBER("1", 1, 64), FIELD(sm.fetch_rounds), TIMING, "Fetches a cycle"},
{"gpgpu_perfect_inst_const_cache", SWITCH("0"), FIELD(sm.perfect_icache), TIMING, "Fetches never miss"},
{"gpgpu_cache:il1", OF_TYPE(cache, "N:8:128:4,L:R:f:N:L,S:2:32,4"), FIELD(sm.icache), TIMING, "The instruction cache"},
{"gpgpu_num_sched_per_core", NUMBER("1", 1, MAX_SCHEDULERS), FIELD(sm.schedulers), TIMING, "Warp schedulers in an SM"},
{"gpgpu_scheduler", OF_TYPE(scheduler, "gto"), FIELD(sm.scheduler), TIMING, "The warp scheduling policy"},
{"gpusim_exact_long_operations", SWITCH("0"), FIELD(sm.exact_long_operations), TIMING, "Two-level scheduling forgets a long operation when its register is released"},
{"gpgpu_max_insn_issue_per_warp", NUMBER("2", 1, UINT32_MAX), FIELD(sm.issues_per_warp), TIMING, "2 or more: dual issue"},
{"gpgpu_dual_issue_diff_exec_units", SWITCH("1"), FIELD(sm.pair_needs_two_pipes), TIMING, "Dual issue only to two different pipes"},
{"gpgpu_sub_core_model", SWITCH("0"), FIELD(sm.sub_cores), TIMING, "Each scheduler has its own latches, units, collectors and banks"},

/* Pipes */
{"gpgpu_pipeline_widths", LIST("1,1,1,1,1,1,1,1,1,1,1,1,1", 0, 64), DRAFT(widths), TIMING, "Issue latches of SP, DP, INT, SFU and MEM; their execute latches; result buses; two for tensor cores"},
{"gpgpu_tensor_core_avail", NUMBER("0", 0, UINT32_MAX), DRAFT(tensor_cores), EFFECT_NONE, "Unless 0, gpgpu_pipeline_widths has 13 fields"},
{"gpgpu_num_sp_units", NUMBER("1", 1, 256), FIELD(sm.pipes[PIPE_SP].units), TIMING, "FP32 units"},
{"gpgpu_num_dp_units", NUMBER("0", 0, 256), FIELD(sm.pipes[PIPE_DP].units), TIMING, "FP64 units; 0: the SFUs do their work"},
{"gpgpu_num_int_units", NUMBER("0", 0, 256), FIELD(sm.pipes[PIPE_INT].units), TIMING, "Integer units; 0: the FP32 units do their work"},
{"gpgpu_num_sfu_units", NUMBER("1", 1, 256), FIELD(sm.pipes[PIPE_SFU].units), TIMING, "Special-function units"},
{"trace_opcode_latency_initiation_sp", OF_TYPE(latency, "4,1"), FIELD(sm.pipes[PIPE_SP]), TIMING, "Timing of FP32 instructions"},
{"trace_opcode_latency_initiation_dp", OF_TYPE(latency, "4,1"), FIELD(sm.pipes[PIPE_DP]), TIMING, "Timing of FP64 instructions"},
{"trace_opcode_latency_initiation_int", OF_TYPE(latency, "4,1"), FIELD(sm.pipes[PIPE_INT]), TIMING, "Timing of integer instructions"},
{"trace_opcode_latency_initiation_sfu", OF_TYPE(latency, "4,1"), FIELD(sm.pipes[PIPE_SFU]), TIMING, "Timing of transcendental instructions"},
SPECIAL(1), SPECIAL(2), SPECIAL(3), SPECIAL(4), SPECIAL(5), SPECIAL(6), SPECIAL(7), SPECIAL(8),

/* Registers and the operand collector */
{"gpgpu_num_reg_banks", NUMBER("8", 1, MAX_REGISTER_BANKS), FIELD(sm.register_banks), TIMING, "Register banks in an SM"},
{"gpgpu_reg_file_port_throughput", NUMBER("1", 1, 64), FIELD(sm.collector_steps), TIMING, "Collector steps a cycle"},
{"gpgpu_enable_specialized_operand_collector", SWITCH("1"), FIELD(sm.specialized_collectors), TIMING, "Use the pools other than gen"},
POOL("gen", POOL_GENERIC, "0", "0"),
POOL("sp", POOL_SP, "4", "1"),
POOL("dp", POOL_DP, "0", "0"),
POOL("int", POOL_INT, "0", "0"),
POOL("sfu", POOL_SFU, "4", "1"),
POOL("tensor_core", POOL_TENSOR, "4", "1"),
POOL("mem", POOL_MEM, "2", "1"),

/* Loads and stores */
{"gpgpu_mem_unit_ports", NUMBER("1", 0, 32), FIELD(sm.ldst_steps), TIMING, "Load/store steps a cycle; 0: one for each warp part"},
{"gpgpu_n_ldst_response_buffer_size", NUMBER("2", 1, MAX_QUEUE), FIELD(sm.response_queue), TIMING, "Replies that can wait in an SM"},
{"gpgpu_shmem_warp_parts", NUMBER("2", 1, 32), FIELD(sm.warp_parts), TIMING, "Parts of a warp that are banked and coalesced apart"},
{"gpgpu_shmem_num_banks", NUMBER("16", 1, MAX_SHARED_BANKS), FIELD(sm.shared_banks), TIMING, "Shared-memory banks"},
{"gpgpu_shmem_limited_broadcast", SWITCH("1"), FIELD(sm.limited_broadcast), TIMING, "Only one word can be broadcast at a time"},
{"gpgpu_smem_latency", NUMBER("3", 2, MAX_STAGES), FIELD(sm.shared_latency), TIMING, "Stages of a shared-memory load"},
{"gpgpu_coalesce_arch", NUMBER("13", 13, 1000), FIELD(sm.coalesce_arch), TIMING, "Coalesce as this compute capability does; from 40, into sectors"},
{"gpgpu_local_mem_map", SWITCH("1"), FIELD(sm.local_map_by_block), TIMING, "Lay local memory out by block, not by SM"},

/* The L1 data cache */
{"gpgpu_cache:dl1", OF_TYPE(cache, "none"), FIELD(sm.l1), TIMING, "The L1 data cache"},
{"gpgpu_l1_cache_write_ratio", NUMBER("0", 0, 100), FIELD(sm.l1_dirty_percent), TIMING, "Written lines are not evicted until they are this percentage of the L1"},
{"gpgpu_l1_latency", NUMBER("1", 1, MAX_STAGES), FIELD(sm.l1_latency), TIMING, "Stages before an L1 lookup"},
{"gpgpu_l1_banks", NUMBER("1", 1, MAX_L1_BANKS), FIELD(sm.l1_banks), TIMING, "L1 banks, a power of two"},
{"gpgpu_l1_banks_byte_interleaving", NUMBER("32", 1, 1 << 16), FIELD(sm.l1_bank_bytes), TIMING, "Consecutive bytes in one L1 bank, a power of two"},
{"gpgpu_l1_banks_hashing_function", NUMBER("0", 0, 4), DRAFT(l1_bank_hash), TIMING, "0 linear, 1 XOR, 2 IPOLY, 3 Fermi, 4 bank 0 only"},
{"gpgpu_gmem_skip_L1D", SWITCH("0"), FIELD(sm.global_skips_l1), TIMING, "Only local memory uses the L1"},
{"gpgpu_flush_l1_cache", SWITCH("0"), FIELD(sm.flush_l1), TIMING, "Empty an L1 at a fence and when its cluster is idle"},
{"gpgpu_adaptive_cache_config", SWITCH("0"), FIELD(sm.adaptive_l1), TIMING, "The L1 gets what each kernel's shared memory leaves"},
{"gpgpu_unified_l1d_size", NUMBER("0", 0, 1 << 16), FIELD(sm.unified_kb), TIMING, "KB that an adaptive L1 divides with shared memory"},
{"gpgpu_shmem_option", LIST("0", 0, 1 << 16), DRAFT(carve_outs), TIMING, "The sizes, in KB, that shared memory may take from it"},

/* The network */
{"gpgpu_perfect_mem", SWITCH("0"), FIELD(memory.perfect), TIMING, "Answer every request as it leaves its SM"},
{"network_mode", NUMBER("1", NETWORK_BOOKSIM, NETWORK_CROSSBAR), FIELD(network.mode), TIMING, "1 BookSim's routers, 2 the packet crossbar"},
{"icnt_in_buffer_limit", NUMBER("64", 1, MAX_QUEUE), FIELD(network.input_packets), TIMING, "Packets at a crossbar input"},
{"icnt_out_buffer_limit", NUMBER("64", 1, MAX_QUEUE), FIELD(network.output_packets), TIMING, "Packets at a crossbar output"},
{"icnt_arbiter_algo", NUMBER("1", ARBITER_ROUND_ROBIN, ARBITER_ISLIP), FIELD(network.arbiter), TIMING, "0 round robin, 1 iSLIP"},
{"icnt_grant_cycles", NUMBER("1", 1, MAX_DELAY), FIELD(network.grant_cycles), TIMING, "Busy cycles between moves of iSLIP's pointers"},
{"icnt_subnets", NUMBER("2", 1, 2), DRAFT(subnets), EFFECT_NONE, "The crossbar needs 2"},
{"inter_config_file", OF_TYPE(path, ""), NO_FIELD, TIMING, "A BookSim file, which sets the gpusim_booksim options when network_mode is 1"},
{"gpusim_booksim_flit_size", NUMBER("32", 1, 4096), FIELD(network.booksim.flit_bytes), TIMING, "Bytes in a flit"},
{"gpusim_booksim_input_buffer_size", NUMBER("0", 0, MAX_QUEUE), FIELD(network.booksim.input_flits), TIMING, "Flits that can wait at a source; 0: 9"},
{"gpusim_booksim_vc_buf_size", NUMBER("8", 1, MAX_QUEUE), FIELD(network.booksim.router_flits), TIMING, "Flits at a router input"},
{"gpusim_booksim_boundary_buffer_size", NUMBER("16", 1, MAX_QUEUE), FIELD(network.booksim.boundary_flits), TIMING, "Flits that can wait at a destination"},
{"gpusim_booksim_topology", OF_TYPE(topology, "fly"), BOOKSIM(is_mesh), "One router for all, or one at each node of a mesh"},
{"gpusim_booksim_k", NUMBER("8", 1, 1 << 16), BOOKSIM(radix), "Nodes along each side of a mesh"},
{"gpusim_booksim_n", NUMBER("1", 1, 12), BOOKSIM(dimensions), "Dimensions of a mesh; a fly has 1"},
{"gpusim_booksim_use_map", SWITCH("0"), DRAFT(uses_node_map), TIMING, "A map says where a mesh's slices are; 0: after the clusters"},
{"gpusim_booksim_memory_node_map", OF_TYPE(nodes, ""), BOOKSIM(slice_nodes), "Each slice's node; without it, GPGPU-Sim's map for a GPU of this size"},
{"gpusim_booksim_num_vcs", NUMBER("1", 1, MAX_VIRTUAL_CHANNELS), BOOKSIM(vcs), "Virtual channels on a link"},
VC_RANGE("read_request", "reads", 0, 0),
VC_RANGE("write_request", "writes", 0, 1),
VC_RANGE("read_reply", "the data of reads", 1, 0),
VC_RANGE("write_reply", "acknowledgements", 1, 1),
{"gpusim_booksim_internal_speedup", &config_type_decimal, "2", 1, 16, BOOKSIM(internal_speedup), "Steps that a router takes in a network cycle"},
{"gpusim_booksim_input_speedup", NUMBER("1", 1, MAX_VIRTUAL_CHANNELS), BOOKSIM(input_speedup), "Ways into the switch from each router input"},
{"gpusim_booksim_routing_delay", NUMBER("0", 0, 100), BOOKSIM(routing_delay), "Cycles to route a packet; 0: the router before does it"},
{"gpusim_booksim_vc_alloc_delay", NUMBER("1", 0, 100), BOOKSIM(vc_alloc_delay), "Cycles to allocate virtual channels; 0 and 1 mean one step"},
{"gpusim_booksim_sw_alloc_delay", NUMBER("1", 0, 100), BOOKSIM(switch_alloc_delay), "Cycles to allocate the switch; 0 and 1 mean one step"},
{"gpusim_booksim_credit_delay", NUMBER("0", 0, 100), BOOKSIM(credit_delay), "Cycles that a router takes to act on a credit"},
{"gpusim_booksim_wait_for_tail_credit", SWITCH("0"), BOOKSIM(wait_for_tail_credit), "A packet holds a virtual channel until it has left the next buffer"},

/* The L2 */
{"gpgpu_n_mem", NUMBER("8", 1, MAX_SLICES), FIELD(memory.channels), TIMING, "DRAM channels"},
{"gpgpu_n_sub_partition_per_mchannel", NUMBER("1", 1, MAX_DRAM_BANKS), FIELD(memory.slices_per_channel), TIMING, "L2 slices on a channel, a power of two"},
{"gpgpu_mem_addr_mapping", OF_TYPE(mapping, ""), FIELD(memory.address), TIMING, "The address bits of channel, bank and row"},
{"gpgpu_mem_address_mask", NUMBER("0", 0, UINT32_MAX), DRAFT(address_preset), TIMING, "A numbered address map, used if there is no gpgpu_mem_addr_mapping"},
{"gpgpu_memory_partition_indexing", NUMBER("0", 0, SLICES_EVEN), FIELD(memory.address.slice_index), TIMING, "The slice hash: 0 or 5 none, 1 XOR, 2 IPOLY, 4 random, 6 even over any number of slices"},
{"gpgpu_cache:dl2", OF_TYPE(cache, "N:64:128:8,L:B:m:N:L,A:16:4,4"), FIELD(memory.l2), TIMING, "One L2 slice"},
{"gpgpu_cache:dl2_texture_only", SWITCH("1"), FIELD(memory.l2_texture_only), TIMING, "Nothing in a trace uses the L2"},
{"gpgpu_flush_l2_cache", SWITCH("0"), FIELD(memory.flush_l2), TIMING, "Drop dirty L2 lines when the GPU is idle"},
{"gpgpu_perf_sim_memcpy", SWITCH("1"), FIELD(memory.copies_fill_l2), TIMING, "Host copies put their lines in the L2"},
{"gpgpu_l2_rop_latency", NUMBER("85", 0, MAX_DELAY), FIELD(memory.rop_latency), TIMING, "Core cycles from the network to the L2"},
{"gpgpu_dram_partition_queues", LIST("8:8:8:8", 1, MAX_QUEUE), DRAFT(slice_queues), TIMING, "A slice's queues: from the network, to DRAM, from DRAM, to the network"},

/* DRAM */
{"dram_latency", NUMBER("30", 0, MAX_DELAY), FIELD(memory.dram.latency), TIMING, "Core cycles from the L2 to the DRAM controller"},
{"gpgpu_simple_dram_model", SWITCH("0"), FIELD(memory.dram.simple), TIMING, "DRAM is that latency and nothing more"},
{"gpgpu_dram_scheduler", NUMBER("1", 0, 255), FIELD(memory.dram.scheduler), TIMING, "The DRAM scheduling policy: 0 FIFO, 1 FR-FCFS"},
{"gpgpu_frfcfs_dram_sched_queue_size", NUMBER("0", 0, MAX_QUEUE), FIELD(memory.dram.queue), TIMING, "Requests that a channel's scheduler holds; 0: any number"},
{"gpgpu_dram_return_queue_size", NUMBER("0", 0, MAX_QUEUE), FIELD(memory.dram.return_queue), TIMING, "Replies that can wait in a channel; 0: 1024"},
{"dram_dual_bus_interface", SWITCH("0"), FIELD(memory.dram.dual_bus), TIMING, "Row and column commands have a bus each"},
{"dram_seperate_write_queue_enable", SWITCH("0"), FIELD(memory.dram.separate_writes), TIMING, "Gather writes and send them in batches"},
{"dram_write_queue_size", LIST("32:28:16", 0, MAX_QUEUE), DRAFT(write_queue), TIMING, "Their queue's size, and the levels at which a batch starts and stops"},
{"gpgpu_dram_timing_opt", OF_TYPE(dram_timing, "4:2:8:12:21:13:34:9:4:5:13:1:0:0"), FIELD(memory.dram.timing), TIMING, "Banks, bank groups and timings in DRAM cycles"},
{"gpgpu_dram_buswidth", NUMBER("4", 1, 1024), FIELD(memory.dram.bus_bytes), TIMING, "Bytes across a chip's data bus"},
{"gpgpu_dram_burst_length", NUMBER("4", 1, 256), FIELD(memory.dram.burst_length), TIMING, "Transfers in a burst"},
{"gpgpu_n_mem_per_ctrlr", NUMBER("1", 1, 64), FIELD(memory.dram.chips), TIMING, "Chips on a channel"},
{"dram_data_command_freq_ratio", NUMBER("2", 1, 256), FIELD(memory.dram.transfers_per_cycle), TIMING, "Transfers in a DRAM cycle"},
{"dram_bnk_indexing_policy", NUMBER("0", BANKS_PLAIN, BANKS_IPOLY), FIELD(memory.dram.bank_index), TIMING, "The bank hash: 0 none, 1 XOR, 2 IPOLY"},
{"dram_bnkgrp_indexing_policy", SWITCH("0"), FIELD(memory.dram.groups_from_low_bits), TIMING, "A bank's low bits name its group, not its high ones"},
{"dram_elimnate_rw_turnaround", SWITCH("0"), FIELD(memory.dram.no_turnaround), TIMING, "Changing between reads and writes is free"},

/* Hopper's asynchronous operations */
{"gpusim_tma_latency", NUMBER("60", 1, 10000), FIELD(sm.tma_latency), TIMING, "Cycles from a TMA transfer's issue to its first request"},
{"gpusim_block_cluster_latency", NUMBER("90", 1, 10000), FIELD(sm.tb_cluster_latency), TIMING, "Cycles that a signal takes to another block of its thread block cluster"},

/* The modern pipeline. */
{"gpusim_pipeline", OF_TYPE(pipeline, "classic"), FIELD(sm.is_modern), TIMING, "The SM's pipeline: GPGPU-Sim's, or that of the cards since Volta, which alone has the next ten options"},
{"gpusim_branch_latency", NUMBER("12", 1, MAX_ALU_LATENCY), FIELD(sm.modern.branch_latency), TIMING, "Cycles from a taken branch's issue to its target's"},
{"gpusim_barrier_latency", NUMBER("20", 1, MAX_ALU_LATENCY), FIELD(sm.modern.barrier_latency), TIMING, "Cycles from the last arrival at a barrier until its warps go on"},
{"gpusim_constant_latency", NUMBER("26", 1, MAX_ALU_LATENCY), FIELD(sm.modern.constant_latency), TIMING, "Cycles that LDC takes on a hit, and that S2R takes"},
{"gpusim_ldst_interval", NUMBER("1", 1, 64), FIELD(sm.modern.ldst_interval), TIMING, "The fewest cycles between two instructions in an SM's load/store unit"},
{"gpusim_l0_icache_kib", NUMBER("16", 4, 256), FIELD(sm.modern.l0_icache_kib), TIMING, "KiB of instruction cache in a sub-core"},
{"gpusim_l1_icache_kib", NUMBER("128", 16, 1024), FIELD(sm.modern.l1_icache_kib), TIMING, "KiB of instruction cache that an SM's sub-cores share"},
{"gpusim_l0_icache_prefetch", NUMBER("8", 0, 31), FIELD(sm.modern.l0_prefetch_lines), TIMING, "Lines of 128 bytes that the first fetches ahead"},
{"gpusim_l1_icache_prefetch", NUMBER("8", 0, 127), FIELD(sm.modern.l1_prefetch_lines), TIMING, "Lines that the second fetches ahead"},
{"gpusim_l1_icache_latency", NUMBER("40", 1, MAX_DELAY), FIELD(sm.modern.l1_icache_latency), TIMING, "Cycles that a miss in the first takes"},
{"gpusim_icache_miss_latency", NUMBER("400", 1, MAX_DELAY), FIELD(sm.modern.icache_miss_latency), TIMING, "Further cycles for a miss in the second"},

/* Corrections. Their defaults give Accel-Sim's behaviour. */
{"gpusim_true_widths", SWITCH("0"), FIELD(sm.true_widths), TIMING, "Signed, 64-bit atomic and matrix accesses have their real widths"},
{"gpusim_wide_shared_banks", SWITCH("0"), FIELD(sm.wide_shared_banks), TIMING, "Every word of a wide shared-memory access needs its bank"},
{"gpusim_posted_reductions", SWITCH("0"), FIELD(sm.posted_reductions), TIMING, "RED does not stall its warp"},
{"gpusim_named_barriers", SWITCH("0"), FIELD(sm.named_barriers), TIMING, "BAR honours its id and thread count, and BAR.ARV does not wait"},
{"gpusim_const_tex_caches", SWITCH("0"), FIELD(sm.const_tex_caches), TIMING, "Where a trace has their addresses, constant loads go through the constant cache and texture loads through the L1"},
{"gpgpu_const_cache:l1", OF_TYPE(cache, "N:128:64:8,L:R:f:N:L,S:2:64,4"), FIELD(sm.constant_cache), TIMING, "The constant cache, which only gpusim_const_tex_caches uses"},
{"gpusim_copies_warm_l2", SWITCH("0"), FIELD(memory.copies_warm_l2), TIMING, "Host copies keep all 64 bits of their addresses, so that kernels hit what they leave in the L2"},
{"gpusim_true_caches", SWITCH("0"), FIELD(memory.l2.corrected), TIMING, "Fills are checked against tags, merges and L2 hits need no room for a miss, every write-back takes the data port, and split requests keep their own addresses"},
{"gpusim_link_bytes", NUMBER("0", 0, 4096), FIELD(network.link_bytes), TIMING, "Bytes that a crossbar port moves in a core cycle, 8 for each header; 0: any packet"},
{"gpusim_request_link_bytes", NUMBER("0", 0, 4096), FIELD(network.request_link_bytes), TIMING, "The same for the port out of a cluster; 0: gpusim_link_bytes"},
{"gpusim_slice_link_bytes", NUMBER("0", 0, 4096), FIELD(network.slice_link_bytes), TIMING, "The same for a slice's two ports; 0: gpusim_link_bytes"},
{"gpusim_port_speedup", NUMBER("1", 1, MAX_PORT_SPEEDUP), FIELD(sm.port_speedup), TIMING, "Times a cycle that the crossbar arbitrates, a cluster takes a reply, and a TMA sends a request"},
{"gpusim_l2_speedup", NUMBER("1", 1, MAX_PORT_SPEEDUP), FIELD(memory.speedup), TIMING, "Requests that a slice can take, look up and answer in a cycle"},
{"gpusim_l2_fetches_pairs", SWITCH("0"), FIELD(memory.l2.fetches_pairs), TIMING, "A miss in the L2 fetches both sectors of its aligned 64 bytes, with one MSHR entry and one DRAM request"},
{"gpusim_l2_write_time", NUMBER("0", 0, 10000), FIELD(memory.write_time), TIMING, "Hundredths of a cycle for which writing a sector holds its slice; an atomic takes a read's time more. 0: both take a read's"},
{"gpusim_l2_partial_write_time", NUMBER("0", 0, 10000), FIELD(memory.partial_write_time), TIMING, "Hundredths of a cycle for which a store to only some sectors of a line holds its slice; modern pipeline only"},
{"gpusim_l2_dirty_lines", NUMBER("0", 0, 65536), FIELD(memory.dirty_lines), TIMING, "A slice writes a line back once this many others have been written since; 0: only when it is evicted"},
{"gpusim_l2_merge_entries", NUMBER("0", 0, 4096), FIELD(network.merge_entries), TIMING, "Sectors at a slice for which the reads of several SMs can share one reply; 0: none do"},
{"gpusim_l2_partition_latency", NUMBER("0", 0, MAX_DELAY), FIELD(memory.partition_latency), TIMING, "Cycles each way between the L2's two partitions, each of which serves half the SMs; 0: it has one"},
{"gpusim_l2_partition_bytes", NUMBER("0", 0, 4096), FIELD(memory.partition_bytes), TIMING, "Bytes of data that a slice can send to the other partition in a cycle; 0: any number"},
{"gpusim_l2_strong_loads_go_home", SWITCH("0"), FIELD(memory.strong_loads_go_home), TIMING, "A STRONG.GPU load does not use the near partition's copy of a line"},
{"gpusim_block_start_latency", NUMBER("0", 0, MAX_DELAY), FIELD(block_start_latency), TIMING, "Cycles from a block's taking its slot to its first fetch"},
{"gpusim_block_start_interval", NUMBER("0", 0, 10000), FIELD(block_start_interval), TIMING, "Hundredths of a cycle between the starts of any two blocks"},
{"gpusim_dispatch_restarts", SWITCH("0"), FIELD(dispatch_restarts), TIMING, "A kernel that finds the GPU idle starts at the first SM, not after the one that got the last block"},
{"gpusim_dram_refresh_interval", NUMBER("4000", 1, 1000000), FIELD(memory.dram.refresh_interval), TIMING, "DRAM cycles from one refresh to the next"},
{"gpusim_dram_refresh_cycles", NUMBER("0", 0, 1000000), FIELD(memory.dram.refresh_cycles), TIMING, "DRAM cycles in which a refresh stops all commands"},
{"gpusim_dram_refresh_by_bank", SWITCH("0"), FIELD(memory.dram.refreshes_by_bank), TIMING, "The banks refresh in turn, and each stops only its own commands"},

/* Standing in for Accel-Sim */
{"trace", OF_TYPE(path, "./traces/kernelslist.g"), NO_FIELD, EFFECT_LOG, "The trace, on Accel-Sim's command line"},
{"icnt_flit_size", NUMBER("32", 1, 4096), FIELD(network.counted_flit_bytes), EFFECT_LOG, "Bytes in the flits that noc.flits and icnt_total_pkts count"},
{"power_simulation_enabled", SWITCH("0"), NO_FIELD, EFFECT_LOG, "Write accelwattch_power_report.log too; see stat-power(1)"},
{"accelwattch_xml_file", OF_TYPE(path, ""), NO_FIELD, EFFECT_LOG, "Its coefficients; by default accelwattch_sass_sim.xml if that is there, or else the preset's"},
{"gpusim_power_preset", TEXT(""), NO_FIELD, EFFECT_LOG, "The preset whose coefficients stat-power takes; each preset names itself"},
{"gpgpu_clock_gated_lanes", SWITCH("0"), FIELD(log.count_active_lanes), EFFECT_LOG, "gpgpu_n_tot_thrd_icount leaves inactive lanes out, and they take no energy"},
{"gpgpu_memlatency_stat", NUMBER("0", 0, UINT32_MAX), FIELD(log.memory_latency_stats), EFFECT_LOG, "Unless 0, print memory latencies and DRAM totals"},
{"gpgpu_runtime_stat", OF_TYPE(period, "10000:0"), FIELD(log.sample_cycles), EFFECT_LOG, "Cycles between updates of averagemflatency, and between samples of power"},

{"trace_enabled", SWITCH("0"), FIELD(debug_enabled), EFFECT_DEBUG, "Write the streams that -trace_components names"},
{"trace_components", TEXT("none"), NO_FIELD, EFFECT_DEBUG, "Debug streams, separated by commas"},
{"trace_sampling_core", TEXT("0"), NO_FIELD, EFFECT_DEBUG, "The SM that streams follow, or -1 for all"},
{"trace_sampling_memory_partition", TEXT("-1"), NO_FIELD, EFFECT_DEBUG, "The channel, and the slice, that streams follow, or -1 for all"},

/* In Accel-Sim's 2026 release */
{"gpgpu_n_chiplet_partition", NUMBER("1", 0, UINT32_MAX), UNMODELLED, "An L2 in partitions"},
{"gpgpu_chiplet_interleave", NUMBER("0", 0, UINT32_MAX), UNMODELLED, "An L2 in partitions"},
{"chiplet_partition_stride", NUMBER("8192", 0, UINT32_MAX), UNMODELLED, "An L2 in partitions"},
{"chiplet_mem_stride", NUMBER("8192", 0, UINT32_MAX), UNMODELLED, "An L2 in partitions"},
{"inter_chiplet_queue_size", NUMBER("128", 0, UINT32_MAX), UNMODELLED, "An L2 in partitions"},
{"inter_chiplet_queue_latency", NUMBER("100", 0, UINT32_MAX), UNMODELLED, "An L2 in partitions"},
{"gpgpu_lrc_enabled", SWITCH("0"), UNMODELLED, "Merging reads before the L2"},
{"gpgpu_lrc_max_entries", NUMBER("256", 0, UINT32_MAX), UNMODELLED, "Merging reads before the L2"},
{"gpgpu_lrc_max_merged", NUMBER("32", 0, UINT32_MAX), UNMODELLED, "Merging reads before the L2"},
{"gpgpu_opndcoll_model", NUMBER("0", 0, UINT32_MAX), UNMODELLED, "A simpler operand collector"},
{"gpgpu_simple_dram_clock_multiplier", NUMBER("1", 0, UINT32_MAX), UNMODELLED, "A faster simple DRAM"},
{"gpgpu_trywait_max_retries", NUMBER("5", 0, UINT32_MAX), UNMODELLED, "Polling an mbarrier"},
{"gpgpu_trywait_retry_cycles", NUMBER("200", 0, UINT32_MAX), UNMODELLED, "Polling an mbarrier"},
{"SST_mode", SWITCH("0"), UNMODELLED, "Memory simulated by SST"},

/* Accepted, so that existing files load */
{"ptx_opcode_latency_int", LIST("1,1,19,25,145,32", 0, UINT32_MAX), DRAFT(int_depths), EFFECT_NONE, "Accel-Sim's pipe depth"},
{"ptx_opcode_latency_fp", LIST("1,1,1,1,30", 0, UINT32_MAX), DRAFT(fp_depths), EFFECT_NONE, "Accel-Sim's pipe depth"},
{"ptx_opcode_latency_dp", LIST("8,8,8,8,335", 0, UINT32_MAX), DRAFT(dp_depths), EFFECT_NONE, "Accel-Sim's pipe depth"},
{"ptx_opcode_latency_sfu", LIST("8", 0, UINT32_MAX), DRAFT(sfu_depths), EFFECT_NONE, "Accel-Sim's pipe depth"},
{"ptx_opcode_latency_tesnor", TEXT("64"), UNUSED, "PTX timing"},
{"ptx_opcode_initiation_int", TEXT("1,1,4,4,32,4"), UNUSED, "PTX timing"},
{"ptx_opcode_initiation_fp", TEXT("1,1,1,1,5"), UNUSED, "PTX timing"},
{"ptx_opcode_initiation_dp", TEXT("8,8,8,8,130"), UNUSED, "PTX timing"},
{"ptx_opcode_initiation_sfu", TEXT("8"), UNUSED, "PTX timing"},
{"ptx_opcode_initiation_tensor", TEXT("64"), UNUSED, "PTX timing"},
{"trace_opcode_latency_initiation_tensor", TEXT("4,1"), UNUSED, "Tensor instructions run on special pipe 3"},
{"gpgpu_num_tensor_core_units", TEXT("0"), UNUSED, "Tensor instructions run on special pipe 3"},
{"gpgpu_tex_cache:l1", OF_TYPE(cache, "none"), UNUSED, "Texture loads use the L1, if any cache"},
{"gpgpu_cache:dl1PrefL1", TEXT("none"), UNUSED, "A trace states no cache preference"},
{"gpgpu_cache:dl1PrefShared", TEXT("none"), UNUSED, "A trace states no cache preference"},
{"gpgpu_shmem_sizeDefault", TEXT("16384"), UNUSED, "A trace states no cache preference"},
{"gpgpu_shmem_size_PrefL1", TEXT("16384"), UNUSED, "A trace states no cache preference"},
{"gpgpu_shmem_size_PrefShared", TEXT("16384"), UNUSED, "A trace states no cache preference"},
{"gpgpu_shmem_per_block", TEXT("49152"), UNUSED, "A limit that is not applied"},
{"gpgpu_registers_per_block", TEXT("8192"), UNUSED, "A limit that is not applied"},
{"gpgpu_num_cta_barriers", NUMBER("16", 1, 16), UNUSED, "A limit that is not applied"},
{"gpgpu_occupancy_sm_number", TEXT("0"), UNUSED, "PTX mode"},
{"gpgpu_reg_bank_use_warp_id", SWITCH("0"), UNUSED, "A register's bank always depends on its warp"},
{"gpgpu_num_mem_units", TEXT("1"), UNUSED, "An SM has one load/store unit"},
{"gpgpu_simd_model", NUMBER("1", 1, 1), UNUSED, "A trace has its divergence built in"},
{"gpusim_forwarding", SWITCH("0"), UNUSED, "Part of gpusim_pipeline=modern"},
{"gpusim_true_registers", SWITCH("0"), UNUSED, "Part of gpusim_pipeline=modern"},
{"gpusim_true_pipes", SWITCH("0"), UNUSED, "Part of gpusim_pipeline=modern"},
{"gpusim_product_shapes", SWITCH("0"), UNUSED, "Part of gpusim_pipeline=modern"},
{"gpusim_branches_refetch", SWITCH("0"), UNUSED, "Part of gpusim_pipeline=modern"},
{"gpusim_booksim_ejection_buffer_size", NUMBER("0", 0, MAX_QUEUE), UNUSED, "Credits for a router output follow vc_buf_size"},
{"trace_driven_mode", SWITCH("1"), UNUSED, "There is no other mode"},
{"gpgpu_mem_addr_test", SWITCH("0"), UNUSED, "A self-test"},
{"l2_ideal", SWITCH("0"), UNUSED, "Accel-Sim ignores it too"},
{"gpgpu_warpdistro_shader", TEXT("-1"), UNUSED, "Logging"},
{"gpgpu_warp_issue_shader", TEXT("0"), UNUSED, "Logging"},
{"liveness_message_freq", TEXT("1"), UNUSED, "Logging"},
{"gpgpu_cflog_interval", TEXT("0"), UNUSED, "Logging"},
{"icnt_verbose", TEXT("0"), UNUSED, "Logging"},
{"visualizer_enabled", SWITCH("1"), UNUSED, "Logging"},
{"visualizer_outputfile", TEXT(""), UNUSED, "Logging"},
{"visualizer_zlevel", TEXT("6"), UNUSED, "Logging"},
{"enable_ptx_file_line_stats", SWITCH("1"), UNUSED, "Logging"},
{"ptx_line_stats_filename", TEXT(""), UNUSED, "Logging"},
{"gpgpu_compute_capability_major", TEXT("7"), UNUSED, "The CUDA runtime"},
{"gpgpu_compute_capability_minor", TEXT("0"), UNUSED, "The CUDA runtime"},
{"gpgpu_stack_size_limit", TEXT("1024"), UNUSED, "The CUDA runtime"},
{"gpgpu_heap_size_limit", TEXT("8388608"), UNUSED, "The CUDA runtime"},
{"gpgpu_runtime_sync_depth_limit", TEXT("2"), UNUSED, "The CUDA runtime"},
{"gpgpu_runtime_pending_launch_count_limit", TEXT("2048"), UNUSED, "The CUDA runtime"},
{"gpgpu_cdp_enabled", SWITCH("0"), UNUSED, "The CUDA runtime"},
{"cdp_latency", TEXT(""), UNUSED, "The CUDA runtime"},
{"gpgpu_ptx_sim_mode", TEXT(""), UNUSED, "PTX mode"},
{"gpgpu_ptx_instruction_classification", TEXT(""), UNUSED, "PTX mode"},
{"gpgpu_ptx_force_max_capability", TEXT(""), UNUSED, "PTX mode"},
{"gpgpu_ptx_use_cuobjdump", SWITCH(""), UNUSED, "PTX mode"},
{"gpgpu_ptx_convert_to_ptxplus", SWITCH(""), UNUSED, "PTX mode"},
{"gpgpu_ptx_save_converted_ptxplus", SWITCH(""), UNUSED, "PTX mode"},
{"gpgpu_ptx_inst_debug_to_file", SWITCH(""), UNUSED, "PTX mode"},
{"gpgpu_ptx_inst_debug_file", TEXT(""), UNUSED, "PTX mode"},
{"gpgpu_ptx_inst_debug_thread_uid", TEXT(""), UNUSED, "PTX mode"},
{"save_embedded_ptx", SWITCH(""), UNUSED, "PTX mode"},
{"keep", SWITCH(""), UNUSED, "PTX mode"},
{"gpgpu_experimental_lib_support", SWITCH(""), UNUSED, "PTX mode"},
{"checkpoint_option", TEXT(""), UNUSED, "Checkpoints"},
{"checkpoint_kernel", TEXT(""), UNUSED, "Checkpoints"},
{"checkpoint_CTA", TEXT(""), UNUSED, "Checkpoints"},
{"checkpoint_CTA_t", TEXT(""), UNUSED, "Checkpoints"},
{"checkpoint_insn_Y", TEXT(""), UNUSED, "Checkpoints"},
{"resume_option", NUMBER("0", 0, 0), UNUSED, "Checkpoints"},
{"resume_kernel", TEXT(""), UNUSED, "Checkpoints"},
{"resume_CTA", TEXT(""), UNUSED, "Checkpoints"},
{"gpgpu_clock_gated_reg_file", SWITCH("0"), UNUSED, "The power model"},
{"n_regfile_gating_group", TEXT("4"), UNUSED, "The power model"},
{"dvfs_enabled", SWITCH(""), UNUSED, "The power model"},
{"aggregate_power_stats", SWITCH(""), UNUSED, "The power model"},
{"steady_power_levels_enabled", SWITCH(""), UNUSED, "The power model"},
{"steady_state_definition", TEXT(""), UNUSED, "The power model"},
{"gpuwattch_xml_file", TEXT(""), UNUSED, "The power model"},
{"power_*", TEXT(""), UNUSED, "The power model"},
{"accelwattch_*", TEXT(""), UNUSED, "The power model"},
{"hw_perf_*", TEXT(""), UNUSED, "The power model"},
};
// clang-format on

const size_t config_option_count = COUNT_OF(config_options);

/* A GPU's configuration, parsed and validated: what the timing model reads.
 * The option that sets each field is in the option table. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "policy/registry.h"

enum {
    MAX_CLUSTERS = 1024,
    MAX_SMS_PER_CLUSTER = 16,
    MAX_SLICES = 512,
    MAX_KERNEL_SLOTS = 128,
    MAX_WARPS = 64, /* these nine are per SM */
    MAX_BLOCKS = 64,
    MAX_SCHEDULERS = 16,
    MAX_REGISTER_BANKS = 64,
    MAX_COLLECTORS = 64,      /* all pools together */
    MAX_COLLECTOR_PORTS = 64, /* each way, in one pool */
    MAX_PIPE_WIDTH = 16,      /* latches in an issue or execute set, and units in a pipe */
    MAX_L1_BANKS = 32,
    MAX_SHARED_BANKS = 64,
    MAX_ALU_LATENCY = 511,
    MAX_DRAM_BANKS = 64,
    MAX_DRAM_BANK_GROUPS = 8,
    MAX_CARVE_OUTS = 16,
    MAX_VIRTUAL_CHANNELS = 16,
    MAX_PORT_SPEEDUP = 4,
    SPECIAL_PIPES = 8,
};

/* In the order in which an SM visits its units. */
enum pipe {
    PIPE_SP,
    PIPE_DP,
    PIPE_INT,
    PIPE_SFU,
    PIPE_SPECIAL_1, /* Accel-Sim's files use it for branches, and the next three for these: */
    PIPE_SPECIAL_TEXTURE,
    PIPE_SPECIAL_TENSOR,
    PIPE_SPECIAL_UNIFORM,
    PIPE_MEM = PIPE_SPECIAL_1 + SPECIAL_PIPES,
    PIPE_COUNT,
};

struct pipe_config {
    uint32_t units; /* 0: the GPU lacks this pipe; 1 for PIPE_MEM */
    uint32_t issue_width;
    uint32_t execute_width;
    uint32_t latency;  /* of the instruction class of the same name, wherever that runs */
    uint32_t interval; /* likewise */
};

enum collector_pool {
    POOL_GENERIC,
    POOL_SP,
    POOL_DP,
    POOL_TENSOR,
    POOL_SFU,
    POOL_MEM,
    POOL_INT,
    POOL_COUNT,
};

struct pool_config {
    uint32_t units;
    uint32_t in_ports;
    uint32_t out_ports;
};

/* The enumerators' values are the letters of a cache string. */
enum write_policy {
    WRITE_NEVER = 'R',
    WRITE_BACK = 'B',
    WRITE_THROUGH = 'T',
    WRITE_EVICT = 'E',
    WRITE_EVICT_GLOBAL = 'L',
};
enum allocation { ALLOCATE_ON_MISS = 'm', ALLOCATE_ON_FILL = 'f', ALLOCATE_STREAMING = 's' };
enum write_allocation {
    WRITE_MISS_FORWARD = 'N',
    WRITE_MISS_NAIVE = 'W',
    WRITE_MISS_FETCH = 'F',
    WRITE_MISS_LAZY = 'L',
};
enum set_index {
    INDEX_LINEAR = 'L',
    INDEX_FERMI = 'H',
    INDEX_XOR = 'X',
    INDEX_IPOLY = 'P',
    INDEX_ZERO = 'C',
};

struct cache_config {
    bool present; /* false for "none" */
    bool sectored;
    uint32_t sets;       /* a power of two */
    uint32_t line_bytes; /* 32, 64 or 128 */
    uint32_t ways;
    char replacement; /* its letter */
    enum write_policy write;
    enum allocation allocation;
    enum write_allocation write_allocation;
    enum set_index index;
    bool sector_replies; /* MSHR type S: a miss is answered a sector at a time */
    uint32_t mshr_entries;
    uint32_t mshr_merges;
    uint32_t miss_queue;
    uint32_t port_bytes; /* never 0 */
    bool corrected;      /* it has none of GPGPU-Sim's quirks: see gpusim_true_caches */
    bool fetches_pairs;  /* a miss fetches both sectors of its aligned 64 bytes */
};

struct scheduler_config {
    char policy[POLICY_NAME_SIZE]; /* "lrr", "two_level_active", ... without the parameters */
    uint32_t warps;                /* the N of warp_limiting and two_level_active */
};

/* What only the modern pipeline has. All zero in the classic one. */
struct modern_config {
    uint32_t l0_icache_kib, l1_icache_kib;
    uint32_t l0_prefetch_lines, l1_prefetch_lines;
    uint32_t l1_icache_latency, icache_miss_latency;
    uint32_t branch_latency, barrier_latency, constant_latency;
    uint32_t ldst_interval;
    uint32_t cold_access_interval; /* 0 unless a profiler has emptied the caches */
};

struct sm_config {
    bool is_modern;
    struct modern_config modern;

    uint32_t threads;
    uint32_t registers;
    uint32_t blocks;
    uint32_t shared_bytes;
    bool ignore_resource_limits;

    uint32_t fetch_rounds;
    bool perfect_icache;
    struct cache_config icache;

    uint32_t schedulers;
    struct scheduler_config scheduler;
    bool exact_long_operations; /* two-level: a mark ends when its register is released */
    uint32_t issues_per_warp;   /* 1 or 2 */
    bool pair_needs_two_pipes;
    bool sub_cores;

    struct pipe_config pipes[PIPE_COUNT];
    bool lacks_trace_config; /* then ptx-trace's traces have these timings: */
    struct pipe_config ptx_pipes[PIPE_COUNT];
    uint32_t result_buses;
    uint32_t register_banks;
    uint32_t collector_steps;
    bool specialized_collectors;
    struct pool_config pools[POOL_COUNT];

    uint32_t ldst_steps; /* LD/ST cycles a core cycle, never 0 */
    uint32_t response_queue;
    uint32_t warp_parts;
    uint32_t shared_banks;
    bool limited_broadcast;
    uint32_t shared_latency;
    uint32_t coalesce_arch;
    bool local_map_by_block;

    struct cache_config l1;
    uint32_t l1_dirty_percent;
    uint32_t l1_latency;
    uint32_t l1_banks;
    uint32_t l1_bank_bytes;
    uint32_t l1_prefetch_queue;
    enum set_index l1_bank_index;
    bool global_skips_l1;
    bool flush_l1;
    bool adaptive_l1;
    uint32_t unified_kb;
    uint32_t carve_out_count;
    uint32_t carve_outs_kb[MAX_CARVE_OUTS]; /* ascending */

    uint32_t port_speedup;
    uint32_t tma_latency;
    uint32_t tb_cluster_latency; /* between the blocks of a thread block cluster; never 0 */

    /* Corrections to Accel-Sim's model, which the modern pipeline always has. */
    bool true_widths, wide_shared_banks, posted_reductions, named_barriers, const_tex_caches;
    struct cache_config constant_cache; /* absent without the last of those */
};

enum network_mode { NETWORK_BOOKSIM = 1, NETWORK_CROSSBAR = 2 };
enum arbiter { ARBITER_ROUND_ROBIN, ARBITER_ISLIP };

struct node_list {
    uint32_t count;
    uint16_t nodes[MAX_SLICES]; /* ascending */
};

/* From the .icnt file, with BookSim's defaults applied. */
struct booksim_config {
    uint32_t flit_bytes;
    uint32_t input_flits, router_flits, boundary_flits; /* the last two, for each virtual channel */
    bool is_mesh;                                       /* or else one router */
    uint32_t radix, dimensions;                         /* a mesh's k and n */
    struct node_list slice_nodes; /* if it is empty, the slices come after the clusters */
    uint32_t vcs;                 /* virtual channels on a link */
    struct vc_range {
        uint32_t first, last;
    } vc_ranges[2][2]; /* for requests and replies, each of reads and of writes */
    double internal_speedup;
    uint32_t input_speedup;
    uint32_t routing_delay, vc_alloc_delay, switch_alloc_delay, credit_delay;
    bool wait_for_tail_credit;
};

struct network_config {
    enum network_mode mode;
    uint32_t input_packets;
    uint32_t output_packets;
    enum arbiter arbiter;
    uint32_t grant_cycles;
    uint32_t link_bytes; /* 0: a packet costs the same whatever its size */
    uint32_t request_link_bytes, slice_link_bytes; /* 0 only where `link_bytes` is */
    uint32_t merge_entries;
    uint32_t counted_flit_bytes; /* -icnt_flit_size, for statistics */
    struct booksim_config booksim;
};

enum slice_index {
    SLICES_CONSECUTIVE = 0,
    SLICES_XOR = 1,
    SLICES_IPOLY = 2,
    SLICES_RANDOM = 4,
    SLICES_CUSTOM = 5,
    SLICES_EVEN = 6,
};

/* From the mapping string, or from the preset that stands in for one. */
struct address_config {
    int32_t channel_shift; /* the P of "dramid@P", or -1 when `channel_mask` gives the bits */
    uint64_t channel_mask;
    uint64_t bank_mask;
    uint64_t row_mask;
    enum slice_index slice_index;
};

struct dram_timing {
    uint32_t banks, bank_groups;
    uint32_t ccd, ccdl, rrd, rcd, ras, rp, rc, cl, wl, cdlr, wr, rtpl;
};

enum bank_index { BANKS_PLAIN, BANKS_XOR, BANKS_IPOLY };

/* Any other policy has the controller that GPGPU-Sim gives FR-FCFS. */
enum dram_scheduler { DRAM_FIFO, DRAM_FRFCFS };

struct dram_config {
    uint32_t latency;
    bool simple;
    uint32_t scheduler;    /* enum dram_scheduler */
    uint32_t queue;        /* 0: unlimited */
    uint32_t return_queue; /* 0: 1024 entries and unlimited credits */
    bool separate_writes;
    uint32_t write_queue, write_high_mark, write_low_mark;
    struct dram_timing timing;
    uint32_t bus_bytes;
    uint32_t burst_length;
    uint32_t chips;
    uint32_t transfers_per_cycle;
    bool dual_bus;
    enum bank_index bank_index;
    bool groups_from_low_bits;
    bool no_turnaround;
    uint32_t refresh_interval, refresh_cycles;
    bool refreshes_by_bank;
};

struct memory_config {
    bool perfect;
    uint32_t channels;
    uint32_t slices_per_channel;
    struct address_config address;
    struct cache_config l2;
    bool l2_texture_only;
    bool flush_l2;
    bool copies_fill_l2;
    bool copies_warm_l2;
    uint32_t rop_latency;
    uint32_t partition_latency; /* each way between the L2's two halves; 0 if it is all one */
    uint32_t partition_bytes;   /* a cycle, from a slice to its twin; 0 for no limit */
    bool strong_loads_go_home;
    uint32_t write_time;         /* in hundredths of a cycle */
    uint32_t partial_write_time; /* in hundredths of a cycle */
    uint32_t dirty_lines;        /* that a slice keeps before it cleans the oldest; 0: all */
    uint32_t speedup;            /* steps that a slice takes in a cycle */
    uint32_t input_queue, to_dram_queue, from_dram_queue, reply_queue;
    uint32_t prefetch_queue;
    struct dram_config dram;
};

/* Some times are given in hundredths of a cycle. */
enum { HUNDREDTHS = 100 };

enum clock_domain { CLOCK_CORE, CLOCK_NETWORK, CLOCK_L2, CLOCK_DRAM, CLOCK_COUNT };

/* What shapes the Accel-Sim log and nothing else. */
struct log_config {
    bool count_active_lanes;
    uint32_t memory_latency_stats; /* 0: leave them out */
    uint32_t sample_cycles;
};

struct config {
    double megahertz[CLOCK_COUNT];
    uint32_t clusters;
    uint32_t sms_per_cluster;
    bool rotate_sms;
    uint32_t ejection_queue;

    uint32_t kernel_launch_latency;
    uint32_t block_launch_latency;
    uint32_t block_start_latency;
    uint32_t block_start_interval; /* in hundredths of a cycle */
    bool dispatch_restarts;
    bool cold_caches; /* every cache is emptied before each kernel */
    bool concurrent_kernels;
    uint32_t kernel_slots;

    uint64_t max_cycles; /* these four: 0 for no limit */
    uint64_t max_thread_insts;
    uint64_t max_blocks;
    uint64_t max_completed_blocks;
    bool detect_deadlock;

    struct sm_config sm;
    struct network_config network;
    struct memory_config memory;
    struct log_config log;

    uint64_t hash;                   /* of everything above, the policies and the plug-ins */
    struct chosen_policies policies; /* valid while the settings that loaded their plug-ins are */
    bool debug_enabled;
};

#endif

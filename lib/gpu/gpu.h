/* The modelled GPU: its units, and the kernels that it has been given. It does nothing by itself;
 * an engine (engine/engine.h) steps its units through time. */
#ifndef GPU_GPU_H
#define GPU_GPU_H

#include "gpu/clocks.h"
#include "gpu/counters.h"
#include "gpu/gather.h"
#include "mem/channel.h"
#include "sm/cluster.h"
#include "trace/reader.h"

struct kernel {
    struct launch launch;
    struct gpusim_launch shown; /* to policies */
    struct trace_kernel *trace;
    struct gatherer gatherer;
    struct tb_cluster next; /* the blocks to place next: read ahead, to know if there are any */
    uint64_t start_cycle, start_l2_cycle, start_dram_cycle;
    uint64_t ready_cycle; /* its first blocks are placed at the end of this one */
    uint32_t slot;
    bool running;
    bool l1_prepared;
};

struct gpu {
    struct config config;
    struct region region;
    struct address_map map;
    struct sm_model model;
    struct clocks clocks;
    struct gpu_policies policies;

    struct cluster *clusters;
    struct network requests, replies;
    struct slice *slices;
    struct channel *channels;
    uint32_t slice_count;

    /* Kernels that have been read and have not ended, in the trace's order. */
    struct kernel *queue[MAX_KERNEL_SLOTS];
    uint32_t queued;
    struct kernel *slots[MAX_KERNEL_SLOTS];
    uint32_t slots_used; /* no kernel has yet had a slot from this one on */
    uint32_t chosen_slot;

    struct unit_policies *dispatcher;
    struct gpusim_free_sm *free_sms; /* room for the list that the block scheduler is given */
    uint64_t cycles_withheld;        /* in a row, with the GPU empty */
    uint32_t next_cluster;           /* where the dispatcher's round starts */
    struct port_set with_room;       /* clusters that may have room for a block */
    uint32_t l1_ways;                /* that the last kernel to change the L1s gave them */
    uint64_t blocks_placed;
    uint64_t next_block_start; /* in hundredths of a cycle */
    uint64_t starved_since; /* the first cycle with no block left to place; NEVER while there is */

    uint64_t warp_insts, thread_insts; /* of the kernels that have ended */
    struct gpu_counters counters;
};

static inline uint64_t gpu_now(const struct gpu *gpu)
{
    return gpu->clocks.cycle[CLOCK_CORE];
}

static inline struct sm *gpu_sm(const struct gpu *gpu, uint32_t id)
{
    const uint32_t size = gpu->config.sms_per_cluster;
    return gpu->clusters[id / size].sms[id % size];
}

/* ---- build.c ---- */

/* `config` must have been validated, and is copied. With `plain`, the units take no shortcuts.
 * With `pinned`, so is its region, for checkpoints. Null on failure. */
MUST_CHECK struct gpu *gpu_create(const struct config *config, bool plain, bool pinned,
                                  struct error *error);
void gpu_destroy(struct gpu *gpu);

/* Says why a kernel cannot run on such a GPU, if its header shows that it cannot. */
MUST_CHECK bool gpu_check_kernel(const struct config *config, const struct trace_header *kernel,
                                 struct error *error);

/* Likewise for an instruction whose pipe the GPU lacks. */
MUST_CHECK bool gpu_check_inst(const struct config *config, const struct trace_header *kernel,
                               const struct trace_inst *inst, struct error *error);

/* ---- kernels.c ---- */

/* Adds a kernel to a queue that is not full. The GPU closes the trace, whatever the result. */
MUST_CHECK bool gpu_enqueue(struct gpu *gpu, struct trace_kernel *trace, struct error *error);

static inline bool gpu_queue_is_full(const struct gpu *gpu)
{
    return gpu->queued == gpu->model.kernel_slots;
}

/* The first queued kernel that nothing holds back, or null. */
struct kernel *gpu_next_to_launch(const struct gpu *gpu);

bool gpu_any_kernel_runs(const struct gpu *gpu);
bool gpu_kernel_has_ended(const struct gpu *gpu, const struct kernel *kernel);

/* Frees the kernel at that place in the queue. */
void gpu_dequeue(struct gpu *gpu, uint32_t place);

/* Call between cycles. It does nothing without gpgpu_flush_l2_cache. */
void gpu_flush_l2_if_idle(struct gpu *gpu);

/* ---- copy.c ---- */

MUST_CHECK bool gpu_copy(struct gpu *gpu, struct trace_copy copy, struct error *error);

/* ---- dispatch.c ---- */

/* A launch's `code_id`, from its warm_name_hash. */
uint64_t gpu_code_id(const struct gpu *gpu, uint64_t name_hash);

/* Starts a kernel's launch latency. */
MUST_CHECK bool dispatch_launch(struct gpu *gpu, struct kernel *kernel, struct block_source source,
                                struct error *error);
bool dispatch_has_blocks(const struct gpu *gpu, const struct kernel *kernel);

/* True if some kernel is ready, and has a block to place, before cycle `now`. Like the next two, it
 * may move the dispatcher on to that kernel, so call them in the order of time. */
bool dispatch_is_open(struct gpu *gpu, uint64_t now);

/* What it can do from cycle `now` on, until another kernel is ready. */
enum dispatch_outlook {
    DISPATCH_NOW,      /* it has work already */
    DISPATCH_ANYWHERE, /* a block that ends can lead it to any cluster */
    DISPATCH_LOCALLY,  /* it needs only clusters whose own blocks have ended */
};
enum dispatch_outlook dispatch_look_ahead(struct gpu *gpu, uint64_t now);

/* Between two cycles, `now` being the second: offers each of `clusters` a block, and then empties
 * the L1s of those left idle. Takes those that have room for no kernel out of the set. */
MUST_CHECK bool dispatch_blocks(struct gpu *gpu, struct port_set *clusters, uint64_t now,
                                struct error *error);

/* ---- limits.c ---- */

/* True once a stop limit, such as gpgpu_max_cycle, ends the run. */
bool limits_reached(const struct gpu *gpu);

/* A number of cycles in which, but for the last, no limit can be reached. NEVER if none is set. */
uint64_t limits_horizon(const struct gpu *gpu);

uint64_t gpu_blocks_resident(const struct gpu *gpu);

/* ---- report.c ---- */

MUST_CHECK bool report_init(struct gpu *gpu);

/* Brings gpu->counters and `values` up to date with a running kernel. */
void report_gather(struct gpu *gpu, const struct kernel *kernel, struct stat_values *values);

/* Clears the counters that were last gathered, as their kernel ends. */
void report_clear(struct gpu *gpu, const struct stat_values *values);

/* Instructions completed in the whole run so far. */
void report_instructions(const struct gpu *gpu, uint64_t *warp_insts, uint64_t *thread_insts);

#endif

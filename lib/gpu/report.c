/* From the units' counters to a kernel's stats. */
#include "gpu/gpu.h"
#include "sm/counts.h"

#include <string.h>

/* False for the stats of units that this GPU lacks. */
static bool is_modelled(const struct config *config, int id)
{
    const struct memory_config *memory = &config->memory;
    const char *name = stat_info((size_t)id)->name;
    const bool is_l1 = strncmp(name, "l1d.", 4) == 0;
    if (strstr(name, ".prefetch."))
        return policy_chosen_for(&config->policies,
                                 is_l1 ? ROLE_L1_PREFETCHER : ROLE_L2_PREFETCHER);
    if (id == STAT_L1D_BYPASSES || id == STAT_L2_BYPASSES)
        return policy_chosen_for(&config->policies, is_l1 ? ROLE_L1_BYPASS : ROLE_L2_BYPASS);
    if (is_l1)
        return config->sm.l1.present;
    if (strncmp(name, "l2.", 3) == 0)
        return !memory->perfect && memory->l2.present && !memory->l2_texture_only;
    if (id == STAT_DRAM_READS || id == STAT_DRAM_WRITES || id == STAT_DRAM_BYTES ||
        id == STAT_DRAM_BUSIEST || id == STAT_NOC_FLITS)
        return !memory->perfect;
    if (strncmp(name, "dram.", 5) == 0)
        return !memory->perfect && !memory->dram.simple;
    return true;
}

bool report_init(struct gpu *gpu)
{
    struct gpu_counters *counters = &gpu->counters;
    counters->unit_count[UNITS_SM] = gpu->model.sm_count;
    counters->unit_count[UNITS_SLICE] = gpu->slice_count;
    counters->unit_count[UNITS_CHANNEL] = gpu->config.memory.channels;
    for (int id = 0; id < STAT_COUNT; id++)
        counters->modelled[id] = is_modelled(&gpu->config, id);
    for (int kind = 0; kind < UNIT_KINDS; kind++) {
        counters->units[kind] =
            region_alloc(&gpu->region, counters->unit_count[kind], sizeof(void *));
        if (!counters->units[kind])
            return false;
    }
    return true;
}

static void add_instructions(const struct counters *counters, uint64_t *warp_insts,
                             uint64_t *thread_insts)
{
    for (uint64_t lanes = 0; lanes < LANE_COUNTS; lanes++) {
        *warp_insts += counters->lanes[lanes];
        *thread_insts += counters->lanes[lanes] * lanes;
    }
}

void report_instructions(const struct gpu *gpu, uint64_t *warp_insts, uint64_t *thread_insts)
{
    *warp_insts = gpu->warp_insts;
    *thread_insts = gpu->thread_insts;
    for (uint32_t i = 0; i < gpu->queued; i++)
        for (uint32_t id = 0; gpu->queue[i]->running && id < gpu->model.sm_count; id++)
            add_instructions(&sm_counters(gpu_sm(gpu, id))[gpu->queue[i]->slot], warp_insts,
                             thread_insts);
}

/* ---- Stats that follow from a unit's other counts, and can be worked out again and again ---- */

struct lookups {
    uint64_t accesses, misses, pending_hits, fails;
};

/* `types` is a set of enum access_type. */
static struct lookups count_lookups(const struct cache_counters *cache, uint64_t types)
{
    struct lookups sum = {0};
    FOR_EACH_BIT (type, types) {
        const uint64_t *outcomes = cache->outcomes[type];
        sum.misses += outcomes[CACHE_MISS] + outcomes[CACHE_SECTOR_MISS];
        sum.pending_hits += outcomes[CACHE_HIT_RESERVED];
        sum.accesses += outcomes[CACHE_HIT];
        sum.fails += outcomes[CACHE_RESERVATION_FAIL];
    }
    sum.accesses += sum.misses + sum.pending_hits;
    return sum;
}

static uint64_t write_types(void)
{
    return bit(ACCESS_GLOBAL_WRITE) | bit(ACCESS_LOCAL_WRITE) | bit(ACCESS_L1_WRITE_BACK) |
           bit(ACCESS_L2_WRITE_BACK);
}

static void derive_l1(struct counters *counters, const struct cache_config *config)
{
    const uint64_t others = write_types() | bit(ACCESS_INSTRUCTION_READ) | bit(ACCESS_CONST_READ);
    const struct lookups reads =
        count_lookups(&counters->cache, low_bits(ACCESS_TYPE_COUNT) & ~others);
    const struct lookups writes = count_lookups(&counters->cache, write_types());
    uint64_t *stat = counters->stat;
    stat[STAT_L1D_READS] = reads.accesses;
    stat[STAT_L1D_READ_MISSES] = reads.misses;
    stat[STAT_L1D_PENDING_HITS] = reads.pending_hits;
    stat[STAT_L1D_WRITES] = writes.accesses;
    stat[STAT_L1D_WRITE_MISSES] = writes.misses;
    stat[STAT_L1D_ACCESSES] = reads.accesses + writes.accesses;
    stat[STAT_L1D_MISSES] = reads.misses + writes.misses;
    stat[STAT_L1D_FAILS] = reads.fails + writes.fails;
    stat[STAT_L1D_BYTES] =
        stat[STAT_L1D_ACCESSES] * (config->sectored ? SECTOR_BYTES : config->line_bytes);
}

static void derive_slice(struct counters *counters, uint64_t cycles)
{
    const struct lookups reads =
        count_lookups(&counters->cache, low_bits(ACCESS_TYPE_COUNT) & ~write_types());
    const struct lookups writes = count_lookups(&counters->cache, write_types());
    uint64_t *stat = counters->stat;
    stat[STAT_L2_READS] = reads.accesses;
    stat[STAT_L2_READ_MISSES] = reads.misses;
    stat[STAT_L2_WRITES] = writes.accesses;
    stat[STAT_L2_WRITE_MISSES] = writes.misses;
    stat[STAT_L2_ACCESSES] = reads.accesses + writes.accesses;
    stat[STAT_L2_MISSES] = reads.misses + writes.misses;
    stat[STAT_L2_FAILS] = reads.fails + writes.fails;
    stat[STAT_L2_CYCLES] = cycles;
}

/* An SM counts only the cycles in which it has a block, so the rest are made up here. */
static void derive_sm(struct counters *counters, const struct sm_config *config,
                      const uint64_t *kernel)
{
    uint64_t *stat = counters->stat;
    stat[STAT_WARP_INSTS] = stat[STAT_THREAD_INSTS] = 0;
    if (stat[STAT_WARP_SLOT_CYCLES]) { /* a short kernel leaves most SMs without any */
        add_instructions(counters, &stat[STAT_WARP_INSTS], &stat[STAT_THREAD_INSTS]);
        counts_derive(counters, config);
    }
    derive_l1(counters, &config->l1);
    stat[STAT_SM_CYCLES] = kernel[STAT_CYCLES];
    stat[STAT_STALL_LAUNCH] = kernel[STAT_LAUNCH_CYCLES] * config->schedulers;
    stat[STAT_ISSUE_SLOTS] = kernel[STAT_CYCLES] * config->schedulers;
    stat[STAT_STALL_NO_WARP] += stat[STAT_ISSUE_SLOTS] - stat[STAT_ISSUE_USED] - stat_stalls(stat);
}

/* `count` has the kernel's times, and gets what no one unit knows. */
static void gather(struct gpu *gpu, const struct kernel *kernel, uint64_t *count)
{
    struct gpu_counters *all = &gpu->counters;
    for (uint32_t id = 0; id < gpu->model.sm_count; id++) {
        sm_settle(gpu_sm(gpu, id), gpu_now(gpu));
        all->units[UNITS_SM][id] = &sm_counters(gpu_sm(gpu, id))[kernel->slot];
        derive_sm(all->units[UNITS_SM][id], &gpu->config.sm, count);
    }
    for (uint32_t i = 0; i < gpu->slice_count; i++) {
        struct counters *slice = all->units[UNITS_SLICE][i] =
            &gpu->slices[i].counters[kernel->slot];
        derive_slice(slice, (gpu->clocks.cycle[CLOCK_L2] - kernel->start_l2_cycle) *
                                gpu->config.memory.speedup);
        count[STAT_L2_BUSIEST] = max_u64(count[STAT_L2_BUSIEST], slice->stat[STAT_L2_ACCESSES]);
    }
    for (uint32_t i = 0; i < gpu->config.memory.channels; i++) {
        struct counters *channel = all->units[UNITS_CHANNEL][i] =
            &gpu->channels[i].dram.counters[kernel->slot];
        channel->stat[STAT_DRAM_CYCLES] = gpu->clocks.cycle[CLOCK_DRAM] - kernel->start_dram_cycle;
        count[STAT_DRAM_BUSIEST] =
            max_u64(count[STAT_DRAM_BUSIEST], channel->stat[STAT_DRAM_BYTES]);
    }
}

/* What a block does not use limits nothing, and is given as the SM's slots. */
static void state_limits(const struct gpu *gpu, const struct launch *launch, uint64_t *count)
{
    const uint64_t warps = launch->threads / WARP_SIZE;
    const uint64_t slots = gpu->model.warp_slots;
    count[STAT_LIMIT_THREADS] = min_u64(slots, warps * launch->limits.threads);
    count[STAT_LIMIT_BLOCKS] = min_u64(slots, warps * launch->limits.blocks);
    count[STAT_LIMIT_REGISTERS] = min_u64(slots, warps * launch->limits.registers);
    count[STAT_LIMIT_SHARED] = min_u64(slots, warps * launch->limits.shared);
}

/* ---- Totals ---- */

static void add_counters(struct counters *restrict total, const struct counters *restrict part)
{
    uint64_t *sums = (uint64_t *)total;
    const uint64_t *terms = (const uint64_t *)part;
    for (size_t i = 0; i < sizeof *total / sizeof *sums; i++)
        sums[i] += terms[i];
}

static void add_up(struct gpu_counters *all, struct stat_values *values)
{
    memset(all->total, 0, sizeof all->total);
    for (int kind = 0; kind < UNIT_KINDS; kind++) {
        for (uint32_t i = 0; i < all->unit_count[kind]; i++)
            add_counters(&all->total[kind], all->units[kind][i]);
        for (int id = 0; id < STAT_COUNT; id++)
            values->count[id] += all->total[kind].stat[id];
    }
}

void report_gather(struct gpu *gpu, const struct kernel *kernel, struct stat_values *values)
{
    const uint64_t cycles = gpu_now(gpu) - kernel->start_cycle;
    const uint64_t launch_cycles = min_u64(cycles, kernel->ready_cycle - kernel->start_cycle);
    *values = (struct stat_values){.count = {[STAT_CYCLES] = cycles,
                                             [STAT_LAUNCH_CYCLES] = launch_cycles,
                                             [STAT_START_CYCLE] = kernel->start_cycle},
                                   .megahertz = gpu->config.megahertz[CLOCK_CORE]};
    gather(gpu, kernel, values->count);
    state_limits(gpu, &kernel->launch, values->count);
    add_up(&gpu->counters, values);

    /* What only probes count stays out, so that watching leaves a kernel's own stats as they are.
     */
    for (enum stat_id id = 0; id < STAT_COUNT; id++) {
        const bool appears = stat_appears(id, IN_GPU);
        values->present[id] = appears && gpu->counters.modelled[id];
        values->count[id] = appears ? values->count[id] : 0;
    }
}

void report_clear(struct gpu *gpu, const struct stat_values *values)
{
    const struct gpu_counters *all = &gpu->counters;
    gpu->warp_insts += values->count[STAT_WARP_INSTS];
    gpu->thread_insts += values->count[STAT_THREAD_INSTS];
    for (int kind = 0; kind < UNIT_KINDS; kind++)
        for (uint32_t i = 0; i < all->unit_count[kind]; i++)
            memset(all->units[kind][i], 0, sizeof(struct counters));
}

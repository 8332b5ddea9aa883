/* The watchdog, which ends a run in which nothing happens any more. */
#include "engine/state.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    PATIENCE_CYCLES = 50000,
    SMS_DESCRIBED = 2,
    /* With -gpgpu_deadlock_detect 0 the run waits this many times longer, but not for ever. */
    UNWATCHED_PATIENCE = 100,
};

static bool report_deadlock(const struct engine *engine, struct error *error)
{
    const struct gpu *gpu = engine->gpu;
    char *waits = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&waits, &size);
    if (!file)
        return FAIL_NO_MEMORY(error);
    uint32_t stuck = 0;
    for (uint32_t id = 0; id < gpu->model.sm_count; id++) {
        const struct sm *sm = gpu_sm(gpu, id);
        if (!sm_resident_warps(sm) || stuck++ >= SMS_DESCRIBED)
            continue;
        sm_describe_waits(sm, file);
        if (engine->options.dumps)
            sm_dump(sm, gpu_now(gpu), engine->options.dumps);
    }
    fclose(file);

    const struct trace_header *kernel = gpu->queue[0]->launch.header;
    error_set(error, STATUS_DEADLOCK, (struct position){kernel->file, kernel->line},
              "deadlock in kernel %" PRIu64 " at cycle %" PRIu64
              ": nothing has completed for %" PRIu64 " cycles on %u SM%s%s",
              kernel->id, gpu_now(gpu), engine->stuck_cycles, stuck,
              stuck > SMS_DESCRIBED ? "s, among them:"
              : stuck > 1           ? "s:"
                                    : ":",
              waits ? waits : "");
    free(waits);
    return false;
}

/* Long enough for the slowest trip to DRAM that the configuration allows. */
static uint64_t patience(const struct config *config)
{
    const struct dram_timing *timing = &config->memory.dram.timing;
    const double *megahertz = config->megahertz;
    double slowest = megahertz[CLOCK_CORE];
    for (int domain = 0; domain < CLOCK_COUNT; domain++)
        slowest = megahertz[domain] < slowest ? megahertz[domain] : slowest;
    const uint64_t on_chip = (uint64_t)config->block_start_latency + config->sm.tma_latency +
                             config->sm.l1_latency + config->sm.shared_latency +
                             config->memory.rop_latency + config->memory.partition_latency;
    const uint64_t in_dram = (uint64_t)config->memory.dram.latency + timing->rc + timing->ras +
                             timing->rp + timing->rrd + timing->rcd + timing->ccd + timing->ccdl +
                             timing->cl + timing->wl + timing->cdlr + timing->wr + timing->rtpl +
                             config->memory.dram.refresh_cycles;
    const uint64_t trip = on_chip + in_dram;
    const uint64_t cycles =
        max_u64(PATIENCE_CYCLES, (uint64_t)(8 * (double)trip * megahertz[CLOCK_CORE] / slowest));
    return config->detect_deadlock ? cycles : cycles * UNWATCHED_PATIENCE;
}

static uint64_t accepted_accesses(const struct counters *counters, uint32_t kernel_slots)
{
    uint64_t accesses = 0;
    for (uint32_t i = 0; i < kernel_slots; i++)
        for (int type = 0; type < ACCESS_TYPE_COUNT; type++)
            for (int outcome = 0; outcome < CACHE_OUTCOME_COUNT; outcome++)
                accesses += outcome == CACHE_RESERVATION_FAIL
                                ? 0
                                : counters[i].cache.outcomes[type][outcome];
    return accesses;
}

/* A number that changes whenever an instruction completes, a block starts, or a cache or DRAM takes
 * a request: warps can wait a long time for accesses that are being served one by one. */
static uint64_t progress_mark(const struct gpu *gpu, uint64_t warp_insts)
{
    uint64_t mark = warp_insts + gpu->blocks_placed;
    /* A prefetcher can keep DRAM busy for ever. */
    const bool prefetches = policy_chosen_for(&gpu->config.policies, ROLE_L1_PREFETCHER) ||
                            policy_chosen_for(&gpu->config.policies, ROLE_L2_PREFETCHER);
    for (uint32_t i = 0; !prefetches && i < gpu->config.memory.channels; i++)
        mark += gpu->channels[i].dram.arrivals;
    for (uint32_t i = 0; i < gpu->slice_count; i++)
        mark += accepted_accesses(gpu->slices[i].counters, gpu->slots_used);
    for (uint32_t id = 0; id < gpu->model.sm_count; id++)
        mark += accepted_accesses(sm_counters(gpu_sm(gpu, id)), gpu->slots_used) +
                sm_tma_requests(gpu_sm(gpu, id));
    return mark;
}

bool deadlock_check(struct engine *engine, uint64_t warp_insts, struct error *error)
{
    const struct gpu *gpu = engine->gpu;
    const uint64_t mark = progress_mark(gpu, warp_insts);
    const bool stuck = mark == engine->progress_mark && gpu_blocks_resident(gpu);
    engine->progress_mark = mark;
    engine->stuck_cycles = stuck ? engine->stuck_cycles + WATCHDOG_CYCLES : 0;
    return engine->stuck_cycles < patience(&gpu->config) || report_deadlock(engine, error);
}

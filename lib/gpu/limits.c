/* The stop limits, which end a run early. */
#include "gpu/gpu.h"

static uint64_t thread_insts_so_far(const struct gpu *gpu)
{
    uint64_t warp_insts = 0;
    uint64_t thread_insts = 0;
    report_instructions(gpu, &warp_insts, &thread_insts);
    return thread_insts;
}

static uint64_t blocks_done(const struct gpu *gpu)
{
    uint64_t blocks = 0;
    for (uint32_t i = 0; i < gpu->queued; i++)
        blocks += gpu->queue[i]->launch.blocks_done;
    return blocks;
}

uint64_t gpu_blocks_resident(const struct gpu *gpu)
{
    uint64_t placed = 0;
    for (uint32_t i = 0; i < gpu->queued; i++)
        placed += gpu->queue[i]->launch.blocks_placed;
    return placed - blocks_done(gpu);
}

/* The count starts again with each kernel, so one that ends just at the limit stops nothing. */
static bool completed_enough(const struct gpu *gpu)
{
    const uint64_t limit = gpu->config.max_completed_blocks;
    return limit && blocks_done(gpu) >= limit &&
           (gpu_blocks_resident(gpu) || gpu->starved_since == NEVER);
}

bool limits_reached(const struct gpu *gpu)
{
    const struct config *config = &gpu->config;
    return (config->max_cycles && gpu_now(gpu) >= config->max_cycles) ||
           (config->max_thread_insts && thread_insts_so_far(gpu) >= config->max_thread_insts) ||
           completed_enough(gpu) ||
           (config->max_blocks && gpu->blocks_placed >= config->max_blocks &&
            !gpu_blocks_resident(gpu));
}

uint64_t limits_horizon(const struct gpu *gpu)
{
    const struct config *config = &gpu->config;
    const uint64_t sms = gpu->model.sm_count;
    uint64_t cycles = NEVER;
    if (config->max_cycles)
        cycles = min_u64(cycles, config->max_cycles - gpu_now(gpu));
    if (config->max_thread_insts) {
        const uint64_t rate = sm_max_completions_a_cycle(&gpu->model);
        const uint64_t left = config->max_thread_insts - thread_insts_so_far(gpu);
        cycles = min_u64(cycles, divide_up(left, sms * rate * WARP_SIZE));
    }
    if (config->max_completed_blocks &&
        (gpu->queued > 1 || gpu_now(gpu) > gpu->queue[0]->ready_cycle)) {
        /* Beyond the resident blocks, a cluster can start only one a cycle. */
        const uint64_t at_risk = blocks_done(gpu) + gpu_blocks_resident(gpu);
        const uint64_t left =
            config->max_completed_blocks - min_u64(at_risk, config->max_completed_blocks);
        cycles = min_u64(cycles, divide_up(left, config->clusters));
    }
    return cycles;
}

/* How long a window can be. Within one, the memory side must not depend on what the SMs do; no
 * kernel may end, since the memory side would by then have run past its end; and the dispatcher
 * must need only the clusters that pause for it. */
#include "engine/window.h"

/* ---- The reply network ---- */

/* It runs before the clusters drain it and after the slices fill it, so neither of its buffers may
 * be able to fill. Returns a number of its own cycles. */
static uint64_t reply_room(const struct engine *engine)
{
    const struct network *replies = &engine->gpu->replies;
    uint64_t fullest_input = 0;
    for (uint32_t i = network_is_empty(replies) ? 0 : replies->input_count; i--;)
        fullest_input = max_u64(fullest_input, replies->inputs[i].queue.count);
    uint64_t room = network_idle_output_room(replies);
    FOR_EACH_PORT (i, &engine->live_clusters, replies->output_count)
        if (replies->outputs[i].queue.count)
            room = min_u64(room, network_output_room(replies, i));
    const uint64_t places = replies->input_limit - min_u64(fullest_input, replies->input_limit);
    return min_u64(room, places / engine->gpu->config.memory.speedup);
}

/* ---- Kernels ending ---- */

/* A slice looks up one request a step, and the way to its twin takes time. */
static uint64_t slice_cycles_left(const struct gpu *gpu, const struct slice *slice,
                                  uint32_t kernel_slot)
{
    const uint64_t now = gpu_now(gpu);
    const uint64_t lookups =
        queue_tail_is_awaited(&slice->arrivals, kernel_slot) ? slice->arrivals.count : 0;
    const uint64_t crossed = max_u64(queue_awaited_until(&slice->far_requests, kernel_slot, now),
                                     queue_awaited_until(&slice->far_replies, kernel_slot, now));
    return max_u64(crossed - now, clocks_core_cycles_within(&gpu->clocks, CLOCK_L2,
                                                            lookups / slice->config->speedup));
}

/* The way to DRAM has a delay of its own. */
static uint64_t channel_cycles_left(const struct gpu *gpu, const struct channel *channel,
                                    uint32_t kernel_slot)
{
    const uint64_t now = gpu_now(gpu);
    uint64_t cycles = queue_awaited_until(&channel->delayed, kernel_slot, now) - now;
    for (uint32_t i = 0; i < channel->slice_count; i++)
        cycles = max_u64(cycles, slice_cycles_left(gpu, &channel->slices[i], kernel_slot));
    return cycles;
}

/* At least 1. It looks no further once it has shown `enough`. */
static uint64_t least_cycles_left(const struct engine *engine, const struct kernel *kernel,
                                  uint64_t enough)
{
    const struct gpu *gpu = engine->gpu;
    const uint64_t now = gpu_now(gpu);
    /* The L2 is flushed once no SM has a block, and a card's blocks leave their stores behind. */
    const bool counts_memory = !(gpu->config.memory.flush_l2 && gpu->config.sm.is_modern);
    const uint64_t awaited_until = counts_memory ? engine->awaited_until[kernel->slot] : 0;
    uint64_t cycles = awaited_until > now ? awaited_until - now + 1 : 1;
    if (cycles < enough && dispatch_has_blocks(gpu, kernel))
        cycles = max_u64(cycles, sm_least_cycles_for(&gpu->model, kernel->next.blocks[0]));
    FOR_EACH_PORT (i, &engine->live_clusters, gpu->config.clusters)
        for (uint32_t k = 0; k < gpu->config.sms_per_cluster && cycles < enough; k++)
            cycles =
                max_u64(cycles, sm_least_cycles_left(gpu->clusters[i].sms[k], kernel->slot, now));
    FOR_EACH_PORT (i, &engine->live_channels, gpu->config.memory.channels)
        if (counts_memory && cycles < enough)
            cycles = max_u64(cycles, channel_cycles_left(gpu, &gpu->channels[i], kernel->slot));
    return cycles;
}

/* ---- The dispatcher ---- */

static uint64_t cycles_with_no_block_ending(const struct engine *engine, uint64_t most)
{
    const struct gpu *gpu = engine->gpu;
    FOR_EACH_PORT (i, &engine->live_clusters, gpu->config.clusters)
        for (uint32_t k = 0; k < gpu->config.sms_per_cluster && most; k++)
            most = min_u64(most, sm_cycles_with_no_block_ending(gpu->clusters[i].sms[k]));
    return most;
}

uint32_t window_length(struct engine *engine, uint64_t most)
{
    struct gpu *gpu = engine->gpu;
    const uint64_t now = gpu_now(gpu);
    most = min_u64(most, min_u64(engine->window->longest, gpu->config.memory.rop_latency));
    const enum dispatch_outlook outlook = dispatch_look_ahead(gpu, now + 1);
    if (outlook == DISPATCH_NOW)
        return 0;
    if (outlook == DISPATCH_ANYWHERE)
        most = cycles_with_no_block_ending(engine, most);

    for (uint32_t i = 0; i < gpu->queued && most; i++) {
        const struct kernel *kernel = gpu->queue[i];
        if (!kernel->running)
            continue;
        if (now <= kernel->ready_cycle)
            most = gpu->config.memory.flush_l2 ? 0 : min_u64(most, kernel->ready_cycle - now);
        else if (i && gpu->config.max_blocks)
            most = 0; /* reaching that limit ends at once a kernel that has yet to have a block */
        else
            most = min_u64(most, least_cycles_left(engine, kernel, most));
    }
    if (!most)
        return 0;
    return (uint32_t)min_u64(
        most, clocks_core_cycles_within(&gpu->clocks, CLOCK_NETWORK, reply_room(engine)));
}

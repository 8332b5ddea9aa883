/* The engine that goes tick by tick. This is the definition of the machine's order of events; the
 * windows of window.c must give the same results. On the plain engine every unit is always live. */
#include "engine/state.h"

/* How often it looks for units that have fallen idle. */
enum { PRUNING_CYCLES = 16 };

/* ---- Live units ---- */

void engine_wake_all(struct engine *engine)
{
    engine->live_clusters = port_set_below(engine->gpu->config.clusters);
    engine->live_channels = port_set_below(engine->gpu->config.memory.channels);
}

static void prune(struct engine *engine)
{
    struct gpu *gpu = engine->gpu;
    FOR_EACH_PORT (i, &engine->live_clusters, gpu->config.clusters)
        if (engine_cluster_is_dormant(gpu, i))
            port_set_remove(&engine->live_clusters, i);
    FOR_EACH_PORT (i, &engine->live_channels, gpu->config.memory.channels)
        if (engine_channel_next_event(&gpu->channels[i]) == NEVER)
            port_set_remove(&engine->live_channels, i);
}

/* A slice's request may have to wait for its turn, so its channel stays live until none is left. */
static void wake_receivers(struct engine *engine)
{
    struct gpu *gpu = engine->gpu;
    struct network *requests = &gpu->requests;
    FOR_EACH_PORT (slice, &requests->delivered, gpu->slice_count) {
        if (requests->outputs[slice].queue.count)
            port_set_add(&engine->live_channels, slice >> gpu->map.slice_bits);
        else
            port_set_remove(&requests->delivered, slice);
    }
}

/* ---- A tick ---- */

static void offer_replies(struct engine *engine, uint64_t now)
{
    struct gpu *gpu = engine->gpu;
    FOR_EACH_PORT (i, &engine->live_channels, gpu->config.memory.channels) {
        const struct channel *channel = &gpu->channels[i];
        for (struct slice *slice = channel->slices; slice < channel->slices + channel->slice_count;
             slice++) {
            if (!slice->replies.count)
                continue;
            slice_offer_reply(slice, &gpu->replies, now);
            network_notice_input(&gpu->replies, slice->id);
        }
    }
}

static void run_channels(struct engine *engine, uint64_t now)
{
    struct gpu *gpu = engine->gpu;
    FOR_EACH_PORT (i, &engine->live_channels, gpu->config.memory.channels)
        if (gpu->model.plain || channel_next_event(&gpu->channels[i]) <= now)
            channel_cycle(&gpu->channels[i], gpu->clocks.cycle[CLOCK_DRAM], now);
}

static void run_slices(struct engine *engine, uint64_t now)
{
    struct gpu *gpu = engine->gpu;
    wake_receivers(engine);
    FOR_EACH_PORT (i, &engine->live_channels, gpu->config.memory.channels) {
        const struct channel *channel = &gpu->channels[i];
        for (struct slice *slice = channel->slices; slice < channel->slices + channel->slice_count;
             slice++) {
            struct queue *arrived = &gpu->requests.outputs[slice->id].queue;
            if (queue_due(arrived) <= now && slice_can_admit(slice))
                tick_admit(engine, slice, arrived, now);
            if (gpu->model.plain || slice_next_event(slice) <= now)
                slice_cycle(slice, gpu->clocks.cycle[CLOCK_L2], now);
        }
    }
}

static void run_networks(struct engine *engine, uint64_t now)
{
    struct gpu *gpu = engine->gpu;
    network_cycle(&gpu->requests, gpu->clocks.cycle[CLOCK_NETWORK], now);
    network_cycle(&gpu->replies, gpu->clocks.cycle[CLOCK_NETWORK], now);
    port_set_add_all(&engine->live_clusters, &gpu->replies.delivered);
    gpu->replies.delivered = (struct port_set){0};
}

/* Returns true if a block has ended. */
static bool run_clusters(struct engine *engine, uint64_t now)
{
    struct gpu *gpu = engine->gpu;
    bool has_ended = false;
    FOR_EACH_PORT (i, &engine->live_clusters, gpu->config.clusters) {
        cluster_run_sms(&gpu->clusters[i], now);
        network_notice_input(&gpu->requests, i);
        if (gpu->clusters[i].block_finished || gpu->model.plain) {
            port_set_add(&gpu->with_room, i);
            has_ended = true;
        }
    }
    return has_ended;
}

/* All of a tick but the SMs, which run last. */
static void tick_memory(struct engine *engine, uint32_t domains, uint64_t now)
{
    struct gpu *gpu = engine->gpu;
    if (clock_fires(domains, CLOCK_CORE))
        FOR_EACH_PORT (i, &engine->live_clusters, gpu->config.clusters)
            cluster_take_replies(&gpu->clusters[i], now);
    if (clock_fires(domains, CLOCK_NETWORK))
        offer_replies(engine, now);
    if (clock_fires(domains, CLOCK_DRAM))
        run_channels(engine, now);
    if (clock_fires(domains, CLOCK_L2))
        run_slices(engine, now);
    if (clock_fires(domains, CLOCK_NETWORK))
        run_networks(engine, now);
}

bool tick_cycle(struct engine *engine, struct error *error)
{
    struct gpu *gpu = engine->gpu;
    const uint64_t now = gpu_now(gpu);
    uint32_t domains = 0;
    for (;; clocks_advance(&gpu->clocks, domains)) {
        domains = clocks_due(&gpu->clocks);
        tick_memory(engine, domains, now);
        if (clock_fires(domains, CLOCK_CORE))
            break;
    }
    const bool block_has_ended = run_clusters(engine, now);
    clocks_advance(&gpu->clocks, domains);

    const uint64_t placed = gpu->blocks_placed;
    if ((block_has_ended || dispatch_is_open(gpu, now + 1)) &&
        !dispatch_blocks(gpu, &gpu->with_room, now + 1, error))
        return false;
    if (gpu->blocks_placed != placed)
        engine_wake_all(engine);
    else if (!gpu->model.plain && now % PRUNING_CYCLES == 0)
        prune(engine);
    return true;
}

uint64_t tick_idle_cycles(const struct engine *engine, uint64_t most)
{
    const struct gpu *gpu = engine->gpu;
    if (!port_set_is_empty(&engine->live_clusters) || !port_set_is_empty(&engine->live_channels) ||
        !network_is_empty(&gpu->requests) || !network_is_empty(&gpu->replies))
        return 0;
    for (uint32_t i = 0; i < gpu->queued; i++) {
        const struct kernel *kernel = gpu->queue[i];
        if (kernel->running)
            most = min_u64(most, kernel->ready_cycle - min_u64(kernel->ready_cycle, gpu_now(gpu)));
    }
    return most;
}

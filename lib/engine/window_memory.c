/* The channels and the reply network in a window. */
#include "engine/window.h"

#include <string.h>

static void preload(struct preload_list *list, const struct engine *engine, uint32_t index,
                    enum footprint_pass pass)
{
    footprint_of_channel(&engine->gpu->channels[index], pass, list);
}

/* Returns the next cycle in which the channel may have work. */
static inline uint64_t run_cycle(struct engine *engine, struct channel *channel, uint64_t now)
{
    const struct window *window = engine->window;
    const uint64_t offset = now - window->start;
    uint64_t next = channel->dram.busy ? 0 : channel_next_event(channel);
    for (uint64_t cycle = window->dram_cycle[offset];
         next <= now && cycle < window->dram_cycle[offset + 1]; cycle++)
        channel_cycle(channel, cycle, now);
    for (struct slice *slice = channel->slices; slice < channel->slices + channel->slice_count;
         slice++) {
        const uint64_t due = slice_next_event(slice);
        next = min_u64(next, due);
        if (due > now)
            continue;
        if (slice->replies.count)
            slice_offer_reply(slice, &engine->gpu->replies, now);
        if (!slice_can_admit(slice))
            window_close_slice(window, slice->id, offset);
        slice_cycle(slice, now, now);
    }
    return max_u64(next, now + 1);
}

FLATTENED static void run_channel(struct engine *engine, uint32_t index, struct preload_list *list)
{
    struct channel *channel = &engine->gpu->channels[index];
    for (uint64_t now = engine->window->start; now < engine->window->end;
         now = run_cycle(engine, channel, now))
        preload_step(list);
}

void window_run_channels(struct engine *engine)
{
    static const struct visitor channels = {preload, run_channel};
    static const struct visitor ticked_channels = {preload, window_tick_channel};
    struct gpu *gpu = engine->gpu;
    struct window *window = engine->window;
    const uint32_t slices = gpu->config.memory.slices_per_channel;
    FOR_EACH_PORT (index, &window->visited_channels, gpu->config.memory.channels)
        for (uint32_t i = 0; i < slices; i++)
            memset(&window->closed[index * slices + i], 0, window->closed_bytes);
    window->visited_channels = (struct port_set){0};

    uint32_t count = 0;
    FOR_EACH_PORT (index, &engine->live_channels, gpu->config.memory.channels) {
        const uint64_t next = engine_channel_next_event(&gpu->channels[index]);
        if (next < window->end) {
            window->visits[count++] = (uint16_t)index;
            port_set_add(&window->visited_channels, index);
        } else if (next == NEVER) {
            port_set_remove(&engine->live_channels, index);
        }
    }
    window_visit(engine, window->plan ? &ticked_channels : &channels, count);
    for (uint32_t visit = 0; visit < count; visit++)
        for (uint32_t i = 0; i < slices; i++)
            network_notice_input(&gpu->replies, window->visits[visit] * slices + i);
}

void window_run_reply_network(struct engine *engine)
{
    struct network *replies = &engine->gpu->replies;
    if (engine->window->plan)
        window_tick_reply_network(engine);
    else
        network_run(replies, engine->window->start, engine->window->end);
    port_set_add_all(&engine->live_clusters, &replies->delivered);
    replies->delivered = (struct port_set){0};
}

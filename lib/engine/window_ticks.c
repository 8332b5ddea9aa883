/* The memory side of a window where the core, the network and the L2 have different clocks. Each
 * core cycle is then a run of ticks, and each tick has the edges of some of the clocks. With one
 * clock, window_memory.c does the same with less to keep track of. */
#include "engine/window.h"

static const struct tick *first_tick(const struct window *window, uint64_t now)
{
    return &window->plan->ticks[window->plan->first[now - window->start]];
}

static uint32_t number_of(const struct window *window, const struct tick *tick)
{
    return (uint32_t)(tick - window->plan->ticks);
}

bool window_create_ticks(struct engine *engine)
{
    struct gpu *gpu = engine->gpu;
    struct window *window = engine->window;
    window->longest = min_u64(MAX_WINDOW, MAX_TICKS / clocks_most_ticks_a_cycle(&gpu->clocks));
    window->staging = (struct network){.input_limit = UINT32_MAX};
    bool ok = REGION_NEW(&gpu->region, window->plan, 1) &&
              REGION_NEW(&gpu->region, window->staging.inputs, gpu->slice_count);
    for (uint32_t i = 0; ok && i < gpu->slice_count; i++)
        ok = queue_init(&window->staging.inputs[i].queue, &gpu->region);
    return ok;
}

/* ---- Channels ---- */

/* A packet's `due` cannot tell apart the ticks of one core cycle. So a reply waits in `staging`,
 * marked with its tick, until the reply network has come that far. */
static void stage_replies(struct window *window, struct slice *slice, const struct tick *tick,
                          uint64_t now)
{
    const struct queue *staged = &window->staging.inputs[slice->id].queue;
    uint32_t place = staged->count;
    slice_offer_reply(slice, &window->staging, now);
    for (; place < staged->count; place++)
        queue_at(staged, place)->due = number_of(window, tick);
}

static inline void run_tick(struct window *window, struct channel *channel, const struct tick *tick,
                            uint64_t now)
{
    struct slice *const end = channel->slices + channel->slice_count;
    if (clock_fires(tick->domains, CLOCK_NETWORK))
        for (struct slice *slice = channel->slices; slice < end; slice++)
            if (slice->replies.count)
                stage_replies(window, slice, tick, now);
    if (clock_fires(tick->domains, CLOCK_DRAM) && channel_next_event(channel) <= now)
        channel_cycle(channel, tick->cycle[CLOCK_DRAM], now);
    if (!clock_fires(tick->domains, CLOCK_L2))
        return;
    for (struct slice *slice = channel->slices; slice < end; slice++) {
        if (slice_next_event(slice) > now)
            continue;
        if (!slice_can_admit(slice))
            window_close_slice(window, slice->id, number_of(window, tick));
        slice_cycle(slice, tick->cycle[CLOCK_L2], now);
    }
}

void window_tick_channel(struct engine *engine, uint32_t index, struct preload_list *list)
{
    struct window *window = engine->window;
    struct channel *channel = &engine->gpu->channels[index];
    for (uint64_t now = window->start;
         (now = max_u64(now, engine_channel_next_event(channel))) < window->end; now++) {
        preload_step(list);
        for (const struct tick *tick = first_tick(window, now); tick < first_tick(window, now + 1);
             tick++)
            run_tick(window, channel, tick, now);
    }
}

/* ---- The networks ---- */

/* Returns the earliest tick at which a reply is still staged, or NEVER. */
static uint64_t unstage_replies(struct engine *engine, struct port_set *slices, uint32_t tick,
                                uint64_t now)
{
    struct network *replies = &engine->gpu->replies;
    uint64_t next = NEVER;
    FOR_EACH_PORT (slice, slices, replies->input_count) {
        struct queue *staged = &engine->window->staging.inputs[slice].queue;
        while (queue_due(staged) == tick) {
            network_send(replies, slice, queue_pop(staged), now);
            network_notice_input(replies, slice);
        }
        if (!staged->count)
            port_set_remove(slices, slice);
        next = min_u64(next, queue_due(staged));
    }
    return next;
}

/* A cluster takes its replies at the start of the tick that has the core's edge. What crosses in
 * that very tick has missed them. */
void window_tick_reply_network(struct engine *engine)
{
    const struct window *window = engine->window;
    struct network *replies = &engine->gpu->replies;
    struct port_set staged = port_set_below(replies->input_count);
    uint64_t next_staged = 0;
    for (uint64_t now = window->start; now < window->end; now++) {
        for (const struct tick *tick = first_tick(window, now); tick < first_tick(window, now + 1);
             tick++) {
            if (!clock_fires(tick->domains, CLOCK_NETWORK))
                continue;
            if (next_staged <= number_of(window, tick))
                next_staged = unstage_replies(engine, &staged, number_of(window, tick), now);
            replies->latency = clock_fires(tick->domains, CLOCK_CORE);
            network_cycle(replies, tick->cycle[CLOCK_NETWORK], now);
        }
    }
    replies->latency = 0;
}

void window_tick_request_network(struct engine *engine, uint64_t first, uint64_t end)
{
    const struct window *window = engine->window;
    struct network *requests = &engine->gpu->requests;
    for (uint64_t now = first; now < end && !network_is_empty(requests); now++) {
        for (const struct tick *tick = first_tick(window, now); tick < first_tick(window, now + 1);
             tick++) {
            if (clock_fires(tick->domains, CLOCK_L2))
                window_admit_requests(engine, number_of(window, tick), now);
            if (clock_fires(tick->domains, CLOCK_NETWORK))
                network_cycle(requests, tick->cycle[CLOCK_NETWORK], now);
        }
    }
}

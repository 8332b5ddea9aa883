/* The request network in a window, and the slices' taking of what it brings them. */
#include "engine/window.h"

/* With fewer packets than this, admitting them is not worth sharing out. */
enum { WORTH_SHARING = 256 };

static bool is_closed(const struct window *window, uint32_t slice, uint64_t tick)
{
    return window->closed[slice].words[tick / 64] & bit(tick % 64);
}

/* How many ticks from this one on are closed too, as far as its word tells. */
static uint32_t closed_run(const struct window *window, uint32_t slice, uint64_t tick)
{
    const uint64_t open = ~(window->closed[slice].words[tick / 64] >> tick % 64);
    return open ? lowest_bit(open) : 64;
}

/* ---- Admission after every cycle of the network ---- */

void window_admit_requests(struct engine *engine, uint64_t tick, uint64_t now)
{
    struct gpu *gpu = engine->gpu;
    struct network *requests = &gpu->requests;
    FOR_EACH_PORT (slice, &requests->delivered, gpu->slice_count) {
        struct queue *arrived = &requests->outputs[slice].queue;
        if (!is_closed(engine->window, slice, tick) && queue_due(arrived) <= now) {
            tick_admit(engine, &gpu->slices[slice], arrived, now);
            port_set_add(&engine->live_channels, slice >> gpu->map.slice_bits);
        }
        port_set_put(&requests->delivered, slice, arrived->count);
    }
}

/* ---- With one clock, each slice can do that later and by itself ---- */

FLATTENED static void admit_to_slice(struct engine *engine, uint32_t index)
{
    const struct window *window = engine->window;
    struct slice *slice = &engine->gpu->slices[index];
    struct queue *output = &engine->gpu->requests.outputs[index].queue;
    struct queue arrived = *output; /* a copy can stay in the host's registers */
    for (uint64_t now = window->admission_time; arrived.count; now++) {
        now = max_u64(now, queue_head(&arrived)->due);
        if (now >= window->admission_end)
            break;
        if (is_closed(window, index, now - window->start))
            now += closed_run(window, index, now - window->start) - 1;
        else
            tick_admit(engine, slice, &arrived, now);
    }
    *output = arrived;
}

static void admit_to_listed_slice(void *context, uint32_t place)
{
    struct engine *engine = context;
    admit_to_slice(engine, engine->window->receivers[place]);
}

/* Up to cycle `end`. Only between the window's other phases may it use the threads. Returns the
 * cycles for which the network can then go on with no output holding anything back. */
static uint64_t admit_until(struct engine *engine, uint64_t end, bool may_share)
{
    struct gpu *gpu = engine->gpu;
    struct window *window = engine->window;
    struct network *requests = &gpu->requests;
    uint32_t count = 0;
    uint32_t packets = 0;
    FOR_EACH_PORT (slice, &requests->delivered, gpu->slice_count) {
        window->receivers[count++] = (uint16_t)slice;
        packets += requests->outputs[slice].queue.count;
        port_set_add(&engine->live_channels, slice >> gpu->map.slice_bits);
    }
    window->admission_end = end;
    window_share_out(engine, admit_to_listed_slice, count,
                     may_share && packets >= WORTH_SHARING ? count : 0);
    window->admission_time = end;

    uint64_t room = network_idle_output_room(requests);
    for (const uint16_t *slice = window->receivers; slice < window->receivers + count; slice++) {
        room = min_u64(room, network_output_room(requests, *slice));
        port_set_put(&requests->delivered, *slice, requests->outputs[*slice].queue.count);
    }
    return room;
}

/* The network need not know what the slices have taken, until one of its outputs might be full. */
static void run_stretches(struct engine *engine, uint64_t end)
{
    struct window *window = engine->window;
    struct network *requests = &engine->gpu->requests;
    for (uint64_t now = window->network_time; now < end;) {
        if (now >= window->outputs_safe_until)
            window->outputs_safe_until = now + max_u64(admit_until(engine, now + 1, false), 1);
        const uint64_t until = min_u64(end, window->outputs_safe_until);
        network_run(requests, now, until);
        now = until;
    }
}

/* ---- The network ---- */

static void run_until(struct engine *engine, uint64_t end)
{
    struct window *window = engine->window;
    if (window->plan)
        window_tick_request_network(engine, window->network_time, end);
    else
        run_stretches(engine, end);
    window->network_time = max_u64(end, window->network_time);
}

void window_run_request_network(struct engine *engine, uint64_t end)
{
    FOR_EACH_PORT (cluster, &engine->live_clusters, engine->gpu->config.clusters)
        network_notice_input(&engine->gpu->requests, cluster);
    run_until(engine, end);
}

void window_finish_requests(struct engine *engine)
{
    window_run_request_network(engine, engine->window->end);
    if (!engine->window->plan)
        admit_until(engine, engine->window->end, true);
}

/* ---- Ahead of the paused clusters ---- */

/* A crossbar's input can send a packet to every output in each round. */
static bool heads_are_known(const struct engine *engine, uint64_t now)
{
    const struct gpu *gpu = engine->gpu;
    const struct window *window = engine->window;
    const uint32_t *first = window->plan ? &window->plan->first[now - window->start] : NULL;
    const uint32_t most = (gpu->requests.router ? 1 : gpu->slice_count * gpu->requests.rounds) *
                          (first ? first[1] - first[0] : 1);
    FOR_EACH_PORT (index, &window->unfinished, gpu->config.clusters)
        if (window->progress[index].cycle < now && gpu->requests.inputs[index].queue.count <= most)
            return false;
    return true;
}

void window_run_request_network_ahead(struct engine *engine)
{
    struct gpu *gpu = engine->gpu;
    struct window *window = engine->window;
    struct network *requests = &gpu->requests;
    uint32_t loads[MAX_CLUSTERS];
    FOR_EACH_PORT (index, &window->unfinished, gpu->config.clusters)
        loads[index] = network_input_load(requests, index);
    for (uint64_t now = window->network_time; now < window->end && heads_are_known(engine, now);
         now++) {
        run_until(engine, now + 1);
        FOR_EACH_PORT (index, &window->unfinished, gpu->config.clusters) {
            struct cluster_progress *progress = &window->progress[index];
            const uint32_t load = network_input_load(requests, index);
            const uint32_t left = progress->cycle < now ? loads[index] - load : 0;
            loads[index] = load;
            progress->taken_ahead[now - window->start] = (uint16_t)left;
            requests->inputs[index].left_early += left;
        }
    }
}

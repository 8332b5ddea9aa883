/* What the files of this directory share. */
#ifndef ENGINE_STATE_H
#define ENGINE_STATE_H

#include "base/team.h"
#include "engine/engine.h"
#include "engine/feed.h"
#include "engine/sampling.h"

struct engine {
    struct gpu *gpu;
    struct engine_options options;
    struct window *window; /* null if it goes tick by tick */
    struct team *team;     /* these two are null on one thread */
    struct feed *feed;
    struct checks *checks; /* null unless the options ask for them */
    struct sampling sampling;

    /* Units outside these sets have nothing to do until a packet or a block reaches them. */
    struct port_set live_channels, live_clusters;

    /* By kernel slot: until this cycle, a ROP queue holds a request that the kernel must wait for.
     * Of two threads that raise it at once either may win, which at worst shortens a window. */
    _Alignas(HOST_LINE_BYTES) _Atomic uint64_t awaited_until[MAX_KERNEL_SLOTS];
    uint64_t progress_mark, stuck_cycles;
    bool stopped;
    bool warned_of_lost_signal;
};

/* The first core cycle in which a channel or any of its slices has something to do. */
static inline uint64_t engine_channel_next_event(const struct channel *channel)
{
    if (channel->dram.busy)
        return 0;
    uint64_t next = channel_next_event(channel);
    for (uint32_t i = 0; i < channel->slice_count; i++)
        next = min_u64(next, slice_next_event(&channel->slices[i]));
    return next;
}

static inline bool engine_cluster_is_dormant(const struct gpu *gpu, uint32_t index)
{
    const struct cluster *cluster = &gpu->clusters[index];
    return cluster_is_idle(cluster) && cluster_next_event(cluster, 0) == NEVER &&
           !gpu->requests.inputs[index].queue.count;
}

/* ---- tick.c ---- */

void engine_wake_all(struct engine *engine);

/* The cycles, at most `most`, in which nothing but the clocks will move. */
uint64_t tick_idle_cycles(const struct engine *engine, uint64_t most);

/* Ticks up to and including the next core cycle. */
MUST_CHECK bool tick_cycle(struct engine *engine, struct error *error);

/* In an L2 cycle: moves requests from the network into a slice that has room. One must be due. */
static inline void tick_admit(struct engine *engine, struct slice *slice, struct queue *arrived,
                              uint64_t now)
{
    const uint64_t due = now + slice->config->rop_latency;
    uint32_t steps = slice->config->speedup;
    do {
        const struct packet *request = queue_pop(arrived);
        slice_admit(slice, request, now);
        _Atomic uint64_t *awaited = &engine->awaited_until[request->kernel_slot];
        if (due > atomic_load_explicit(awaited, memory_order_relaxed) &&
            !(request->flags & PACKET_UNAWAITED))
            atomic_store_explicit(awaited, due, memory_order_relaxed);
    } while (--steps && queue_due(arrived) <= now);
}

/* ---- deadlock.c ---- */

/* How often the engine looks for a deadlock, and reports progress. */
enum { WATCHDOG_CYCLES = 10000 };

/* Call every WATCHDOG_CYCLES. Fails if nothing has happened for too long. */
MUST_CHECK bool deadlock_check(struct engine *engine, uint64_t warp_insts, struct error *error);

/* ---- checks.c ---- */

MUST_CHECK bool checks_create(struct engine *engine);

/* Call after each cycle, or window of cycles. Fails if a unit has broken a promise. */
MUST_CHECK bool checks_hold(struct engine *engine, struct error *error);

#endif

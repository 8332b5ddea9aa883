/* The fast engine goes a window of cycles at a time.
 *
 * A request waits out the ROP latency before it can affect anything, so for that long the memory
 * side needs nothing from the SMs. Each channel therefore runs the whole window alone, then the
 * reply network, then each cluster, then the request network; and last each slice takes its new
 * requests. A unit's state stays in the host's cache meanwhile, it jumps over the cycles in which
 * it has nothing to do, and any thread can run it. */
#ifndef ENGINE_WINDOW_H
#define ENGINE_WINDOW_H

#include "engine/state.h"

enum {
    MAX_WINDOW = 256,
    MAX_TICKS = 1024, /* in a window, where the clocks differ */
    NO_CLUSTER = MAX_CLUSTERS,
    PRELOAD_CYCLES = 32, /* a shorter run does not repay preloading a unit (mem/footprint.h) */
};

enum cluster_status {
    CLUSTER_DONE, /* it has reached the window's end */
    CLUSTER_READY,
    CLUSTER_RUNNING,
    CLUSTER_NEEDS_BLOCK, /* it has paused until those before it in time have had theirs */
    CLUSTER_NEEDS_ROOM,  /* it has paused until the network has drained its buffer */
};

/* How far a cluster has come in the window. */
struct cluster_progress {
    _Alignas(HOST_LINE_BYTES) _Atomic uint64_t cycle; /* the next that it will run */
    enum cluster_status status;
    bool wants_another; /* it had room even after its last block, and asks again after a cycle */
    /* While it is paused, the network may run past it. For each cycle of the window, this is the
     * load taken from its buffer then, which it must not miss until it reaches that cycle. */
    uint16_t taken_ahead[MAX_WINDOW];
};

/* What a window does with a channel, or with a cluster. `run` also steps the list. */
struct visitor {
    void (*preload)(struct preload_list *list, const struct engine *engine, uint32_t index,
                    enum footprint_pass pass);
    void (*run)(struct engine *engine, uint32_t index, struct preload_list *list);
};

struct window {
    uint64_t start, end;
    uint64_t longest; /* that it can be */
    uint64_t dram_cycle[MAX_WINDOW + 1];
    uint64_t network_time; /* the first cycle that the request network has not run */
    uint32_t safe_load;    /* up to this, a cluster's buffer has room for whatever it sends */
    _Atomic bool placing;  /* the kernel may have blocks left */

    /* The slices take requests from the network after it has run; see window_requests.c. */
    uint64_t admission_time;     /* the first cycle in which they have yet to */
    uint64_t admission_end;      /* how far those in `receivers` are to go */
    uint64_t outputs_safe_until; /* before this cycle, none of its outputs can be full */
    uint16_t receivers[MAX_SLICES];

    /* A window visits the live units that have work in it, through this list. */
    uint16_t visits[MAX_CLUSTERS];
    uint32_t visit_count;
    const struct visitor *visitor;

    struct closed_ticks { /* those in which a slice admits nothing; with one clock, cycles */
        _Alignas(HOST_LINE_BYTES) uint64_t words[MAX_TICKS / 64];
    } * closed;
    struct port_set visited_channels; /* no other has any */
    size_t closed_bytes;              /* that a window can use */
    struct cluster_progress *progress;

    struct group_link { /* see groups.c; most clusters lead a group that has no other */
        uint16_t leader, next;
    } groups[MAX_CLUSTERS];
    bool has_groups;

    struct tick_plan { /* null with one clock; see window_ticks.c */
        uint32_t first[MAX_WINDOW + 1];
        struct tick ticks[MAX_TICKS];
    } * plan;
    struct network staging;

    /* Once every cluster has been started, this guards their statuses, the dispatcher and these: */
    _Alignas(HOST_LINE_BYTES) pthread_mutex_t lock;
    struct port_set unfinished;
    struct error *error;
    bool failed;
};

static inline void window_close_slice(const struct window *window, uint32_t slice, uint64_t tick)
{
    window->closed[slice].words[tick / 64] |= bit(tick % 64);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name that it declares
#define FOR_EACH_MEMBER(member, window, leader) \
    for (uint32_t member = (leader); member != NO_CLUSTER; member = (window)->groups[member].next)
// NOLINTEND(bugprone-macro-parentheses)

/* ---- window.c ---- */

/* False when out of memory. */
MUST_CHECK bool window_create(struct engine *engine);

MUST_CHECK bool window_run(struct engine *engine, uint32_t length, struct error *error);

/* Runs `count` tasks, on all threads if `busy` units are worth that. */
void window_share_out(struct engine *engine, team_task *task, uint32_t count, uint32_t busy);

/* Runs the first `count` units of `visits`. */
void window_visit(struct engine *engine, const struct visitor *visitor, uint32_t count);

/* ---- horizon.c ---- */

/* How many cycles, at most `most`, the next window can safely cover. It may be 0. */
uint32_t window_length(struct engine *engine, uint64_t most);

/* ---- window_memory.c ---- */

void window_run_channels(struct engine *engine);
void window_run_reply_network(struct engine *engine);

/* ---- window_requests.c ---- */

/* In an L2 cycle: moves requests into the slices that have room. */
void window_admit_requests(struct engine *engine, uint64_t tick, uint64_t now);

/* Up to cycle `end`. Every cluster must have run the cycles before the last, and be paused. */
void window_run_request_network(struct engine *engine, uint64_t end);

/* Goes on beyond the paused clusters, while their buffers hold all that could cross. */
void window_run_request_network_ahead(struct engine *engine);

/* Once the clusters have run the whole window: runs the rest of the network, and all admission. */
void window_finish_requests(struct engine *engine);

/* ---- window_ticks.c ---- */

MUST_CHECK bool window_create_ticks(struct engine *engine);
void window_tick_channel(struct engine *engine, uint32_t index, struct preload_list *list);
void window_tick_reply_network(struct engine *engine);
void window_tick_request_network(struct engine *engine, uint64_t first, uint64_t end);

/* ---- groups.c ---- */

void window_form_groups(struct engine *engine);
void window_part_groups(struct engine *engine);

/* ---- window_clusters.c ---- */

MUST_CHECK bool window_run_clusters(struct engine *engine, struct error *error);

#endif

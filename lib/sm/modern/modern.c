/* The modern pipeline's cycle, and its table for the rest of the SM. */
#include "sm/modern/scoreboard.h"

static bool init(struct sm *sm, struct region *region)
{
    const struct sm_config *config = &sm->model->config;
    struct modern *modern = modern_of(sm);
    modern->queue_due = NEVER;
    bool ok = scoreboard_init(&modern->scoreboard, region) &&
              icache_init(&modern->l1_icache, config->modern.l1_icache_kib, region) &&
              REGION_NEW(region, modern->sub_cores, config->schedulers);
    for (uint32_t i = 0; ok && i < config->schedulers; i++)
        ok = icache_init(&modern->sub_cores[i].l0, config->modern.l0_icache_kib, region);
    return ok;
}

static void place_warp(struct sm *sm, uint32_t slot)
{
    struct modern_warp *warp = &modern_of(sm)->warps[slot];
    warp->stalled_until = warp->predicate_at = 0;
    warp->fetched_at = NEVER;
    warp->operands_at = 0;
    warp->line = UINT32_MAX;
    sm->ready.fetched &= ~bit(slot);
    scoreboard_clear(&modern_of(sm)->scoreboard, slot);
}

static void start_warps(struct sm *sm, uint64_t warps)
{
    modern_of(sm)->starting |= warps;
}

/* ---- The cycle ---- */

/* The plain engine has no need of timers, as it looks at every warp in every cycle. */
static inline void review_warps(struct sm *sm)
{
    struct modern *modern = modern_of(sm);
    const uint64_t place = sm->clock % TIMER_SLOTS;
    const uint64_t changed = sm->model->plain ? UINT64_MAX : modern->starting;
    const uint64_t timed = modern->timers[place] & ~changed;
    modern->timers[place] = 0;
    modern->timers_set &= ~bit(place);
    FOR_EACH_BIT (slot, modern->starting)
        icache_fetch(sm, (uint32_t)slot, sm->clock);
    modern->starting = 0;
    FOR_EACH_BIT (slot, changed & sm->running)
        scoreboard_review(sm, (uint32_t)slot, sm->clock);
    FOR_EACH_BIT (slot, timed & sm->running)
        scoreboard_pass_time(sm, (uint32_t)slot);
}

static inline uint64_t next_timer(const struct sm *sm)
{
    const uint64_t set = modern_of(sm)->timers_set;
    const uint32_t first = (uint32_t)((sm->clock + 1) % TIMER_SLOTS);
    return set ? sm->clock + 1 + (next_bit_from(set, first) - first) % TIMER_SLOTS : NEVER;
}

static inline uint64_t next_event(const struct sm *sm)
{
    if (sm->awake_schedulers || sm->retirable)
        return 0;
    return min_u64(min_u64(next_timer(sm), sm->ldst.wake), memory_queue_next_event(sm));
}

SELDOM_RUN static void wake_unfenced(struct sm *sm)
{
    FOR_EACH_BIT (slot, sync_fences_clear(sm, sm->at_fence))
        sm_wake_scheduler(sm, slot);
}

/* One scheduler can wake another that has yet to run. */
static uint64_t cycle(struct sm *sm)
{
    const bool plain = sm->model->plain;
    review_warps(sm);
    if (plain || sm->ldst.wake <= sm->clock)
        l1_cycle(sm);
    if (plain || modern_of(sm)->queue_due <= sm->clock)
        memory_queue_cycle(sm);
    if (sm->at_fence)
        wake_unfenced(sm);
    const uint64_t finished = sm->retirable;
    for (uint32_t to_run = UINT32_MAX; sm->awake_schedulers & to_run;) {
        const uint32_t index = lowest_bit(sm->awake_schedulers & to_run);
        to_run = (UINT32_MAX - 1) << index;
        modern_issue(sm, index);
    }
    FOR_EACH_BIT (slot, finished)
        warp_retire(sm, (uint32_t)slot);
    return next_event(sm);
}

/* ---- For the engine ---- */

/* The load/store unit can end its lookups, its replies, their waiters, a shared load and a store.
 */
static uint32_t max_completions_a_cycle(const struct sm_config *config)
{
    return config->schedulers + LOOKUPS_A_CYCLE + config->port_speedup + RELEASES_A_CYCLE + 2;
}

/* The TMA may send as many as the load/store unit, and the constant cache one. */
static uint32_t max_requests_a_cycle(const struct sm_config *config)
{
    return 2 * config->port_speedup + 1;
}

static void list_footprint(const struct sm *sm, enum footprint_pass pass, struct preload_list *list)
{
    const struct modern *modern = modern_of(sm);
    if (pass == FOOTPRINT_FIELDS) {
        preload_add_between(list, modern, modern->warps);
        return;
    }
    PRELOAD_ITEMS(list, modern->sub_cores, sm->model->config.schedulers);
    PRELOAD_ITEMS(list, modern->warps, sm->running ? highest_bit(sm->running) + 1 : 0);
    FOR_EACH_BIT (group, modern->scoreboard.used_groups)
        PRELOAD_ITEMS(list, &modern->scoreboard.rows[group * ROWS_A_GROUP], ROWS_A_GROUP);
}

const struct sm_pipeline modern_pipeline = {
    .state_bytes = sizeof(struct modern),
    .min_drain_cycles = 1,
    .init = init,
    .decode = modern_decode,
    .place_warp = place_warp,
    .start_warps = start_warps,
    .cycle = cycle,
    .defer_result = scoreboard_defer_result,
    .release = scoreboard_release_result,
    .structural_stall = modern_structural_stall,
    .reads_long_operation = scoreboard_awaits_memory,
    .max_completions_a_cycle = max_completions_a_cycle,
    .max_requests_a_cycle = max_requests_a_cycle,
    .warm_code = icache_warm,
    .check = scoreboard_check_sets,
    .list_footprint = list_footprint,
    .dump_warp = modern_dump_warp,
    .dump = modern_dump,
};

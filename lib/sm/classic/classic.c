/* The classic pipeline's cycle, and its table for the rest of the SM. */
#include "sm/classic/register_banks.h"
#include "sm/classic/scoreboard.h"

/* A result takes a cycle into the result latch and one out of it. */
enum { WRITEBACK_DELAY = 2 };

static const void *lay_out(const struct sm_model *model, struct region *region)
{
    struct classic_layout *layout = NULL;
    if (!REGION_NEW(region, layout, 1))
        return NULL;
    collector_lay_out(layout, model);

    uint64_t longest = 1;
    for (uint32_t pipe = 0; pipe < PIPE_MEM; pipe++)
        longest = max_u64(longest, max_u64(model->config.pipes[pipe].latency,
                                           model->config.ptx_pipes[pipe].latency));
    layout->result_slots =
        (uint32_t)max_u64(FIRST_RESULT_SLOTS, 2 * bit(highest_bit(longest + WRITEBACK_DELAY)));
    return layout;
}

static bool init(struct sm *sm, struct region *region)
{
    struct classic *classic = classic_of(sm);
    classic->layout = sm->model->layout;
    for (uint32_t pipe = 0; pipe < PIPE_COUNT; pipe++)
        classic->execute_latches[pipe].all =
            (uint32_t)low_bits(sm->model->config.pipes[pipe].execute_width);
    return fetch_init(sm, region) && collector_init(sm, region) && alu_init(sm, region);
}

static void decode(struct decoded_inst *inst, const struct sm_config *config,
                   const struct trace_header *kernel)
{
    (void)kernel;
    banks_decode(inst, config);
    inst->latency += WRITEBACK_DELAY;
}

static void place_warp(struct sm *sm, uint32_t slot)
{
    scoreboard_check(sm, slot);
}

static void start_warps(struct sm *sm, uint64_t warps)
{
    classic_of(sm)->fetchable |= warps;
}

/* ---- The cycle ---- */

static inline bool fetch_has_work(const struct sm *sm)
{
    const struct classic *classic = classic_of(sm);
    return (classic->fetchable | sm->retirable) || classic->fetch_latch != NO_WARP ||
           (!sm->model->config.perfect_icache &&
            (classic->icache.misses.count || mshr_has_ready(&classic->icache.mshrs)));
}

static inline bool can_feed_ldst(const struct sm *sm)
{
    return classic_of(sm)->execute_latches[PIPE_MEM].occupied && sm->ldst.work == NO_INST;
}

static inline void feed_ldst(struct sm *sm)
{
    struct latch_set *set = &classic_of(sm)->execute_latches[PIPE_MEM];
    ldst_accept(sm, latch_take_for_unit(sm, set, latch_of_oldest(sm, set)));
}

static inline uint64_t next_event(const struct sm *sm)
{
    const struct classic *classic = classic_of(sm);
    if (sm->awake_schedulers || classic->collector.active || fetch_has_work(sm) ||
        can_feed_ldst(sm))
        return 0;
    return min_u64(min_u64(classic->alus.next_result, classic->alus.next_accept), sm->ldst.wake);
}

/* The stages run back to front, so a latch that is emptied can be refilled in the same cycle. */
static uint64_t cycle(struct sm *sm)
{
    struct classic *classic = classic_of(sm);
    const bool plain = sm->model->plain;
    classic->collector.banks_written = 0;
    if (plain || classic->alus.next_result <= sm->clock)
        alu_write_back(sm);
    if (plain || classic->alus.next_accept <= sm->clock)
        alu_accept(sm);
    if (plain || sm->ldst.wake <= sm->clock)
        ldst_cycle(sm);
    if (can_feed_ldst(sm))
        feed_ldst(sm);
    if (plain || classic->collector.active)
        collector_cycle(sm);
    if (sm->awake_schedulers)
        issue_cycle(sm);
    if (plain || fetch_has_work(sm))
        fetch_cycle(sm);
    return next_event(sm);
}

/* ---- Answers to the common units ---- */

static void release(struct sm *sm, const struct warp_inst *inst, bool from_memory)
{
    scoreboard_release(sm, inst, from_memory);
}

static void take_instructions(struct sm *sm, const struct packet *reply, uint64_t now)
{
    cache_fill(&classic_of(sm)->icache, reply, now);
}

/* ---- For the engine ---- */

/* A step of the load/store unit can complete a hit in each bank, a writeback and its work. */
static uint32_t max_completions_a_cycle(const struct sm_config *config)
{
    return config->result_buses + config->ldst_steps * (config->l1_banks + 2);
}

/* A step sends a miss and an access that goes round the L1. The constant cache and the TMA send
 * only while the L1 has no miss waiting, but the TMA may send several. */
static uint32_t max_requests_a_cycle(const struct sm_config *config)
{
    const uint32_t fetches = config->perfect_icache ? 0 : config->fetch_rounds;
    return 2 * config->ldst_steps + fetches + config->port_speedup - 1;
}

static void list_footprint(const struct sm *sm, enum footprint_pass pass, struct preload_list *list)
{
    const struct classic *classic = classic_of(sm);
    const struct sm_config *config = &sm->model->config;
    if (pass == FOOTPRINT_FIELDS) {
        preload_add_between(list, classic, &classic->alus.units[config->schedulers]);
        preload_add_between(list, &classic->collector, &classic->icache);
        return;
    }
    const struct launch *launch = sm->blocks[lowest_bit(sm->block_slots)].launch;
    PRELOAD_ITEMS(list, classic->alus.results, classic->alus.slot_count);
    PRELOAD_ITEMS(list, classic->scoreboard,
                  min_u64(launch->header->registers, REGISTER_COUNT) * MAX_WARPS);
    PRELOAD_ITEMS(list, scoreboard_mark(sm, 0, NO_REGISTER - 1),
                  (size_t)2 * MAX_WARPS); /* and RZ */
    PRELOAD_ITEMS(list, classic->collector.queued.units,
                  (size_t)config->register_banks * classic->layout->banks.queue_size);
}

const struct sm_pipeline classic_pipeline = {
    .state_bytes = sizeof(struct classic),
    .code_address = PROGRAM_BASE,
    .min_drain_cycles = 3, /* into the collector, out of it, and through a unit */
    .lay_out = lay_out,
    .init = init,
    .decode = decode,
    .place_warp = place_warp,
    .start_warps = start_warps,
    .cycle = cycle,
    .defer_result = scoreboard_defer,
    .release = release,
    .take_instructions = take_instructions,
    .structural_stall = issue_structural_stall,
    .reads_long_operation = scoreboard_reads_long_operation,
    .max_completions_a_cycle = max_completions_a_cycle,
    .max_requests_a_cycle = max_requests_a_cycle,
    .warm_code = fetch_warm,
    .check = scoreboard_verify,
    .list_footprint = list_footprint,
    .dump_warp = classic_dump_warp,
    .dump = classic_dump,
};

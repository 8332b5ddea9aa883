/* The operand collector. An instruction takes a collector unit, reads its sources from the banked
 * register file, and moves on to an execute latch. */
#include "sm/classic/register_banks.h"

/* A generic port visits the issue latch sets in an order of its own. */
static const uint8_t pipe_at_place[PIPE_COUNT] = {
    PIPE_SP,
    PIPE_SFU,
    PIPE_MEM,
    PIPE_DP,
    PIPE_INT,
    PIPE_SPECIAL_1,
    PIPE_SPECIAL_1 + 1,
    PIPE_SPECIAL_1 + 2,
    PIPE_SPECIAL_1 + 3,
    PIPE_SPECIAL_1 + 4,
    PIPE_SPECIAL_1 + 5,
    PIPE_SPECIAL_1 + 6,
    PIPE_SPECIAL_1 + 7,
};
static const uint8_t place_of_pipe[PIPE_COUNT] = {
    [PIPE_SP] = 0,
    [PIPE_SFU] = 1,
    [PIPE_MEM] = 2,
    [PIPE_DP] = 3,
    [PIPE_INT] = 4,
    [PIPE_SPECIAL_1] = 5,
    6,
    7,
    8,
    9,
    10,
    11,
    12,
};

/* No instruction uses the tensor pool: tensor operations run on a special pipe. */
static const struct specialized_port {
    uint8_t pool, pipe;
} specialized_ports[] = {{POOL_SP, PIPE_SP},   {POOL_DP, PIPE_DP},   {POOL_SFU, PIPE_SFU},
                         {POOL_MEM, PIPE_MEM}, {POOL_INT, PIPE_INT}, {POOL_GENERIC, 0}};

static void lay_out_pool(struct pool_layout *pool, const struct sm_config *config, uint32_t first,
                         uint32_t count)
{
    const bool shared_out = config->sub_cores && count >= config->schedulers;
    const uint32_t share = shared_out ? count / config->schedulers : 1;
    pool->units = low_bits(count) << first;
    for (uint32_t i = 0; i < config->schedulers; i++)
        pool->units_of[i] = shared_out ? low_bits(share) << (first + i * share) : pool->units;
    for (uint32_t unit = 0; unit < count; unit++)
        pool->search_after[first + unit] = (uint8_t)(first + (unit / share + 1) * share % count);
}

void collector_lay_out(struct classic_layout *layout, const struct sm_model *model)
{
    const struct sm_config *config = &model->config;
    uint32_t units = 0;
    layout->pool_count = config->specialized_collectors ? POOL_COUNT : 1;
    for (uint32_t pool = 0; pool < layout->pool_count; pool++) {
        if (config->pools[pool].units)
            lay_out_pool(&layout->pools[pool], config, units, config->pools[pool].units);
        units += config->pools[pool].units;
    }
    for (uint32_t latch = 0; latch < MAX_PIPE_WIDTH; latch++) {
        layout->sharers[latch] = config->sub_cores ? 1U << latch : UINT32_MAX;
        for (uint32_t pool = 0; pool < layout->pool_count; pool++)
            layout->units_behind[latch] |=
                layout->pools[pool].units_of[config->sub_cores ? latch : 0];
    }
    const struct pool_config *generic = &config->pools[POOL_GENERIC];
    layout->ports_never_compete = !model->plain && config->sub_cores && layout->pool_count == 1 &&
                                  generic->units >= config->schedulers &&
                                  generic->out_ports >= generic->units;
    banks_lay_out(layout, model);
}

bool collector_init(struct sm *sm, struct region *region)
{
    const struct classic_layout *layout = layout_of(sm);
    for (uint32_t pool = 0; pool < layout->pool_count; pool++)
        for (uint32_t port = 0; port < MAX_COLLECTOR_PORTS && layout->pools[pool].units; port++)
            classic_of(sm)->collector.last_served[pool][port] =
                (uint8_t)lowest_bit(layout->pools[pool].units);
    return banks_init(sm, region);
}

/* ---- The issue latches ---- */

static inline void announce(struct sm *sm, uint32_t pipe, uint64_t scheduler, bool full)
{
    sm->ready.full_pipes[scheduler] =
        (sm->ready.full_pipes[scheduler] & ~(1U << pipe)) | (uint32_t)full << pipe;
    sm->awake_schedulers |= 1U << scheduler & sm->backed_up;
}

/* Without sub-cores, the schedulers share a pipe's latches. */
SELDOM_RUN static void announce_to_all(struct sm *sm, uint32_t pipe)
{
    const struct sm_config *config = &sm->model->config;
    for (uint32_t i = 0; i < config->schedulers; i++)
        announce(sm, pipe, i,
                 classic_of(sm)->issue_latches[pipe].count == config->pipes[pipe].issue_width);
}

void collector_offer(struct sm *sm, struct collected_inst inst)
{
    const uint32_t pipe = inst.pipe;
    struct issue_latches *latches = &classic_of(sm)->issue_latches[pipe];
    latches->insts[(latches->head + latches->count++) % MAX_PIPE_WIDTH] = inst;
    if (sm->model->config.sub_cores)
        sm->ready.full_pipes[inst.scheduler] |= 1U << pipe;
    else
        announce_to_all(sm, pipe);
    classic_of(sm)->collector.sets_waiting |= 1U << place_of_pipe[pipe];
    classic_of(sm)->collector.active = true;
}

static inline void free_oldest_latch(struct sm *sm, uint32_t pipe, uint32_t scheduler)
{
    struct issue_latches *latches = &classic_of(sm)->issue_latches[pipe];
    const bool is_emptied = --latches->count == 0;
    latches->head = (uint32_t)only_if(!is_emptied, (latches->head + 1) % MAX_PIPE_WIDTH);
    classic_of(sm)->collector.sets_waiting ^= (uint32_t)is_emptied << place_of_pipe[pipe];
    if (sm->model->config.sub_cores)
        announce(sm, pipe, scheduler, false);
    else
        announce_to_all(sm, pipe);
}

/* ---- Out to the execute latches ---- */

static inline uint64_t units_to_dispatch(const struct collector *collector)
{
    return collector->occupied & ~collector->reading & ~collector->stuck;
}

static inline bool dispatch_unit(struct sm *sm, uint32_t number)
{
    struct collector *collector = &classic_of(sm)->collector;
    const struct collected_inst *unit = &collector->units[number];
    struct latch_set *set = &classic_of(sm)->execute_latches[unit->pipe];
    const uint32_t latches = latches_free(sm, set, unit->scheduler);
    if (!latches) {
        set->awaited_by |= bit(number);
        collector->stuck |= bit(number);
        return false;
    }
    DEBUG_INST(sm->probe, OPERAND_COLLECTOR, sm_inst(sm, unit->number), "leaves collector %u",
               number);
    latch_fill(set, latches, unit->number);
    collector->occupied &= ~bit(number);
    collector->sets_stuck = 0;
    latch_changed(sm, unit->scheduler);
    if (unit->pipe != PIPE_MEM) {
        classic_of(sm)->alus.pipes_waiting |= 1U << unit->pipe;
        classic_of(sm)->alus.next_accept = 0;
    }
    return true;
}

/* Age plays no part, so within a sub-core the lowest ready unit always wins. */
SELDOM_RUN static void dispatch_by_port(struct sm *sm, uint32_t pool)
{
    const struct pool_layout *layout = &layout_of(sm)->pools[pool];
    uint8_t *last_served = classic_of(sm)->collector.last_served[pool];
    uint64_t untried = units_to_dispatch(&classic_of(sm)->collector) & layout->units;
    for (uint32_t port = 0; untried && port < sm->model->config.pools[pool].out_ports;) {
        const uint32_t unit = next_bit_from(untried, layout->search_after[last_served[port]]);
        untried &= ~bit(unit);
        if (dispatch_unit(sm, unit))
            last_served[port++] = (uint8_t)unit;
    }
}

/* With sub-cores and a port for every unit, where a port starts its search makes no difference. */
static inline void dispatch(struct sm *sm)
{
    if (layout_of(sm)->ports_never_compete) {
        FOR_EACH_BIT (unit, units_to_dispatch(&classic_of(sm)->collector))
            dispatch_unit(sm, (uint32_t)unit);
        return;
    }
    for (uint32_t pool = 0;
         pool < layout_of(sm)->pool_count && units_to_dispatch(&classic_of(sm)->collector); pool++)
        dispatch_by_port(sm, pool);
}

/* ---- In from the issue latches ---- */

/* A read conflicts if its bank already has one to serve. */
SELDOM_RUN static void tell_probes(const struct sm *sm, const struct warp_inst *inst, uint32_t unit)
{
    const uint32_t reads = inst->decoded->source_count;
    uint64_t asked = banks_with_reads(sm);
    uint32_t conflicts = 0;
    for (uint32_t i = 0; i < reads; i++) {
        const uint64_t bank = bit(bank_of_register(sm, inst, inst->decoded->sources[i]));
        conflicts += (asked & bank) != 0;
        asked |= bank;
    }
    PROBE(sm, register_reads, inst, reads, conflicts);
    DEBUG_INST(sm->probe, OPERAND_COLLECTOR, inst, "takes collector %u, reads %u, conflicts %u",
               unit, reads, conflicts);
}

static inline void occupy(struct sm *sm, uint32_t unit, const struct collected_inst *inst)
{
    struct collector *collector = &classic_of(sm)->collector;
    if (PROBE_IS_SET(sm->probe))
        tell_probes(sm, sm_inst(sm, inst->number), unit);
    collector->units[unit] = *inst;
    collector->occupied |= bit(unit);
    banks_ask(sm, inst, unit);
}

/* Only a set's oldest instruction is tried. If its sub-core has no free unit, it blocks the other
 * sub-cores' instructions for that pipe too. */
static inline bool allocate_from(struct sm *sm, uint32_t pipe, uint32_t pool)
{
    const struct issue_latches *latches = &classic_of(sm)->issue_latches[pipe];
    const struct collected_inst *oldest = &latches->insts[latches->head];
    const uint32_t scheduler = oldest->scheduler;
    const uint64_t units =
        layout_of(sm)->pools[pool].units_of[scheduler] & ~classic_of(sm)->collector.occupied;
    if (!units)
        return false;
    occupy(sm, lowest_bit(units), oldest);
    free_oldest_latch(sm, pipe, scheduler);
    return true;
}

static inline void allocate_generic(struct sm *sm)
{
    struct collector *collector = &classic_of(sm)->collector;
    for (uint32_t ports = sm->model->config.pools[POOL_GENERIC].in_ports;
         (collector->sets_waiting & ~collector->sets_stuck) && ports; ports--)
        FOR_EACH_BIT (place, collector->sets_waiting & ~collector->sets_stuck)
            if (!allocate_from(sm, pipe_at_place[place], POOL_GENERIC))
                collector->sets_stuck |= 1U << place;
}

SELDOM_RUN static void allocate_specialized(struct sm *sm)
{
    for (const struct specialized_port *kind = specialized_ports; kind->pool != POOL_GENERIC;
         kind++)
        for (uint32_t port = 0; port < sm->model->config.pools[kind->pool].in_ports; port++)
            if (classic_of(sm)->issue_latches[kind->pipe].count &&
                !allocate_from(sm, kind->pipe, kind->pool))
                allocate_from(sm, kind->pipe, POOL_GENERIC);
}

/* True if another step might do something. */
static inline bool step(struct sm *sm)
{
    struct collector *collector = &classic_of(sm)->collector;
    if (sm->model->plain)
        collector->stuck = collector->sets_stuck = 0;
    dispatch(sm);
    banks_step(sm);
    allocate_generic(sm);
    if (layout_of(sm)->pool_count > 1) {
        allocate_specialized(sm);
        collector->sets_stuck = 0; /* a set's oldest may be another by now */
    }
    return (collector->occupied & ~collector->stuck) |
           (collector->sets_waiting & ~collector->sets_stuck);
}

FLATTENED void collector_cycle(struct sm *sm)
{
    bool active = true;
    for (uint32_t i = 0; i < sm->model->config.collector_steps && (active || sm->model->plain); i++)
        active = step(sm);
    classic_of(sm)->collector.active = active;
}

/* Hopper's asynchronous operations: which part does what, and how they hold a warp. */
#include "sm/hopper/async_unit.h"

static struct async_unit *create_unit(struct region *region)
{
    struct async_unit *unit = NULL;
    const bool ok = REGION_NEW(region, unit, 1) &&
                    pool_init(&unit->mbarriers, sizeof(struct mbarrier), region) &&
                    pool_init(&unit->deferred, sizeof(struct deferred), region) &&
                    pool_init(&unit->transfers, sizeof(struct transfer), region) &&
                    pool_init(&unit->messages, sizeof(struct message), region);
    return ok ? unit : NULL;
}

SELDOM_RUN void async_block_placed(struct sm *sm, uint32_t block)
{
    const struct trace_block *trace = sm->blocks[block].trace;
    if (!sm->async)
        sm->async = create_unit(sm->insts.region);
    if (!sm->async)
        return; /* the region remembers, and the run fails */
    sm->blocks[block].is_async = true;
    const uint32_t rank = trace->cluster[TRACE_CLUSTER_RANK] % MAX_TB_CLUSTER;
    struct async_block *state = &sm->async->blocks[block];
    *state = (struct async_block){.serial = sm->warps_arrived,
                                  .rank = rank,
                                  .lacks_values = trace->lacks_values,
                                  .ranks = 1U << rank};
    state->peers[rank] = (struct peer){{sm, block}, state->serial, 0};
    const struct trace_warp *warp = trace->warps;
    FOR_EACH_BIT (slot, sm->blocks[block].slots)
        sm->async->warps[slot] = (struct async_warp){.record = warp++->records};
}

SELDOM_RUN void async_block_ended(struct sm *sm, uint32_t block)
{
    tb_cluster_leave(sm, block);
    mbarrier_forget_block(sm, block);
    sm->async->blocks[block].serial = 0;
    sm->async->suspects &= ~bit(block);
}

/* ---- Holds. The schedulers see a held warp as one at a barrier. ---- */

void async_hold(struct sm *sm, uint32_t slot, enum hold hold)
{
    sm->async->held[hold] |= bit(slot);
    sm->async_held |= bit(slot);
    sm->at_barrier |= bit(slot);
    if (hold == HOLD_MBARRIER || hold == HOLD_TB_CLUSTER)
        async_suspect(sm, sm->warps[slot].block);
    DEBUG_EVENT(sm->probe, BARRIER, "warp %u waits for %s", slot, async_warp_wait(sm, slot));
}

void async_release(struct sm *sm, uint32_t slot)
{
    for (int hold = 0; hold < HOLD_KINDS; hold++)
        sm->async->held[hold] &= ~bit(slot);
    sm->async->awaiting_bytes &= ~bit(slot);
    sm->async_held &= ~bit(slot);
    sm->at_barrier &= ~bit(slot);
    sm_wake_scheduler(sm, slot);
    DEBUG_EVENT(sm->probe, BARRIER, "warp %u goes on", slot);
}

uint64_t async_awaiting_memory(const struct sm *sm)
{
    return sm->async_held ? sm->async->awaiting_bytes | sm->async->held[HOLD_TRANSFERS] : 0;
}

uint32_t async_unfinished(const struct sm *sm, uint64_t slot)
{
    const struct async_unit *unit = sm->async;
    return unit ? unit->warps[slot].work + (uint32_t)(unit->multiplying >> slot & 1) : 0;
}

uint64_t async_awaiting_wgmma(const struct sm *sm)
{
    return sm->async_held ? sm->async->held[HOLD_WGMMA] : 0;
}

const char *async_warp_wait(const struct sm *sm, uint64_t slot)
{
    static const char *const waits[HOLD_KINDS] = {
        [HOLD_MBARRIER] = "an mbarrier's phase",
        [HOLD_TB_CLUSTER] = "the other blocks at a cluster barrier",
        [HOLD_TRANSFERS] = "its TMA transfers",
        [HOLD_WGMMA] = "its warp-group MMAs",
        [HOLD_ARRIVALS] = "its turn to arrive at an mbarrier",
    };
    int hold = 0;
    while (hold < HOLD_KINDS - 1 && !(sm->async->held[hold] & bit(slot)))
        hold++;
    return waits[hold];
}

uint64_t sm_tma_requests(const struct sm *sm)
{
    return sm->async ? sm->async->requests_sent : 0;
}

SELDOM_RUN void async_use_shared(struct sm *sm, uint64_t cycles)
{
    for (uint32_t i = 0; i < MAX_PIPE_WIDTH; i++)
        sm->async->shared_free[i] = max_u64(sm->async->shared_free[i] + cycles, sm->now);
}

/* ---- Issue ---- */

static void issue_plain(struct sm *sm, const struct warp_inst *inst)
{
    const uint32_t slot = inst->warp;
    const struct trace_inst *traced = inst->decoded->traced;
    switch (traced->async) {
    case ASYNC_COMMIT_STORES:
        sm->async->warps[slot].store_groups++;
        break;
    case ASYNC_WGMMA:
        warpgroup_multiply(sm, inst);
        break;
    case ASYNC_AWAIT_WGMMA:
        warpgroup_await(sm, inst);
        break;
    case ASYNC_CLUSTER_ARRIVE:
        sm->async->warps[slot].tb_cluster_arrivals++;
        tb_cluster_count_arrivals(sm, sm->warps[slot].block);
        break;
    case ASYNC_CLUSTER_WAIT:
        tb_cluster_wait(sm, slot);
        break;
    default:
        if (inst->flags & ISA_AWAIT_COPIES)
            tma_await_stores(sm, slot, (uint64_t)traced->immediates[0]);
    }
}

SELDOM_RUN void async_issue(struct sm *sm, const struct warp_inst *inst)
{
    struct async_warp *warp = &sm->async->warps[inst->warp];
    const struct trace_inst *traced = inst->decoded->traced;
    const struct trace_record *record = warp->record;
    if (trace_has_record(traced->async))
        warp->record = trace_record_next(record);
    if (inst->flags & ISA_BARRIER)
        async_suspect(sm, sm->warps[inst->warp].block);
    if (!inst->op.mask)
        return;
    warp->wait_line = traced->first_line;
    if (isa_is_transfer(traced->async))
        tma_issue(sm, inst->warp, record);
    else if (isa_uses_mbarrier(traced->async))
        mbarrier_issue(sm, inst, record);
    else
        issue_plain(sm, inst);
}

SELDOM_RUN void async_warp_ended(struct sm *sm, uint32_t slot)
{
    if (sm->async->held[HOLD_MBARRIER] & bit(slot))
        mbarrier_leave(sm, slot);
    else if (sm->async_held & bit(slot))
        async_release(sm, slot);
    tb_cluster_count_arrivals(sm, sm->warps[slot].block);
    async_suspect(sm, sm->warps[slot].block);
}

SELDOM_RUN uint64_t async_cycle(struct sm *sm)
{
    struct async_unit *unit = sm->async;
    uint64_t next = tb_cluster_cycle(sm);
    next = min_u64(next, tma_cycle(sm));
    next = min_u64(next, mbarrier_cycle(sm));
    next = min_u64(next, warpgroup_cycle(sm));
    const uint64_t suspects = unit->suspects;
    unit->suspects = 0;
    FOR_EACH_BIT (block, suspects)
        rescue_if_halted(sm, (uint32_t)block);
    return unit->suspects ? sm->now + 1 : next;
}

/* What holds a warp apart from its registers: barriers, fences, atomics and asynchronous copies.
 * All take effect at issue. */
#include "sm/constant.h"
#include "sm/hopper/async.h"
#include "sm/state.h"

#include <string.h>

static bool is_async(const struct sm *sm, uint32_t slot)
{
    return sm->blocks[sm->warps[slot].block].is_async;
}

/* ---- Barriers: unless they are named, every BAR is one barrier for the whole block ---- */

static uint64_t at_bar(const struct sm *sm)
{
    return sm->at_barrier & ~sm->async_held;
}

/* This also frees warps at named barriers that can never fill, as a trace may have lost an id. */
static void release_if_all_arrived(struct sm *sm, uint32_t slot)
{
    const uint64_t block = sm->blocks[sm->warps[slot].block].slots;
    if ((block & at_bar(sm)) && !(block & sm->running & ~at_bar(sm))) {
        DEBUG_EVENT(sm->probe, BARRIER, "warps %u-%u leave their barrier", lowest_bit(block),
                    highest_bit(block));
        sm->at_barrier &= ~block;
        memset(sm->blocks[sm->warps[slot].block].arrivals, 0, BARRIERS);
        sm_wake_schedulers(sm);
    }
}

struct barrier {
    uint32_t id;
    uint64_t warps; /* that it waits for */
};

/* Older traces keep only the last immediate, so one that is too large for an id is a count. */
static struct barrier barrier_named(const struct trace_inst *traced, uint64_t running)
{
    const uint64_t first = (uint64_t)traced->immediates[0];
    const bool has_id = first < UNKNOWN_BARRIER;
    const uint64_t threads = has_id ? (uint64_t)traced->immediates[1] : first;
    return (struct barrier){has_id ? (uint32_t)first : UNKNOWN_BARRIER,
                            threads ? threads / WARP_SIZE : count_bits(running)};
}

/* Accel-Sim tells barriers apart in the traces of its 2026 tracer, which gives their counts. Nor
 * could Hopper's producers and consumers run if each BAR stopped them all. */
static bool is_named(const struct sm *sm, const struct warp_inst *inst)
{
    enum { TRACER_OF_2026 = 6 };
    const struct block *block = &sm->blocks[sm->warps[inst->warp].block];
    return sm->model->config.named_barriers || block->is_async ||
           block->launch->header->tracer_version >= TRACER_OF_2026 ||
           inst->decoded->traced->immediates[1];
}

static void arrive_at_named(struct sm *sm, const struct warp_inst *inst)
{
    struct warp *warp = &sm->warps[inst->warp];
    struct block *block = &sm->blocks[warp->block];
    const struct barrier barrier = barrier_named(inst->decoded->traced, block->slots & sm->running);
    if (!inst->op.mask)
        return;
    if (!isa_has_modifier(inst->decoded->traced->opcode, "ARV")) {
        sm->at_barrier |= bit(inst->warp);
        warp->barrier = (uint8_t)barrier.id;
    }
    if (++block->arrivals[barrier.id] < barrier.warps)
        return;
    block->arrivals[barrier.id] = 0;
    FOR_EACH_BIT (slot, block->slots & at_bar(sm))
        sm->at_barrier &= ~((uint64_t)(sm->warps[slot].barrier == barrier.id) << slot);
    sm_wake_schedulers(sm);
}

SELDOM_RUN void sync_warp_ended(struct sm *sm, uint32_t slot)
{
    if (is_async(sm, slot))
        async_warp_ended(sm, slot);
    sm->at_barrier &= ~bit(slot);
    sm->at_fence &= ~bit(slot);
    release_if_all_arrived(sm, slot);
}

/* ---- Fences ---- */

/* GPGPU-Sim's waits only for the warp's registers. A card's waits until all that the warp has done
 * can be seen, which leaves out what it has handed to Hopper's asynchronous units. */
static bool fence_is_clear(const struct sm *sm, uint64_t slot)
{
    const struct warp *warp = &sm->warps[slot];
    if (!sm->model->config.is_modern)
        return !warp->registers_pending;
    return warp->unfinished == async_unfinished(sm, slot) && !sm->unacknowledged[slot];
}

SELDOM_RUN uint64_t sync_fences_clear(const struct sm *sm, uint64_t warps)
{
    uint64_t clear = 0;
    FOR_EACH_BIT (slot, warps)
        clear |= (uint64_t)fence_is_clear(sm, slot) << slot;
    return clear;
}

SELDOM_RUN void sync_end_fences(struct sm *sm, uint64_t warps)
{
    FOR_EACH_BIT (slot, warps)
        DEBUG_EVENT(sm->probe, BARRIER, "warp %u leaves its fence", (uint32_t)slot);
    sm->at_fence &= ~warps;
    if (sm->model->config.flush_l1)
        sm_empty_l1(sm, sm->now);
}

/* ---- Asynchronous copies ---- */

static bool is_copy_of(const struct sm *sm, const struct warp_inst *inst, uint32_t slot)
{
    return (inst->flags & ISA_ASYNC_COPY) && inst->warp == slot &&
           inst->warp_age == (uint32_t)sm->ages[slot];
}

static uint32_t copies_in_groups(const struct sm *sm, uint32_t slot, uint32_t groups)
{
    uint32_t copies = 0;
    for (uint32_t number = 1; number <= sm->insts.used; number++) {
        const struct warp_inst *inst = sm_inst(sm, number);
        copies += is_copy_of(sm, inst, slot) && inst->copy_group < groups;
    }
    return copies;
}

uint32_t sync_copies_in_flight(const struct sm *sm, uint32_t slot)
{
    return copies_in_groups(sm, slot, UINT32_MAX);
}

/* Holds the warp until all its closed groups but the newest few are complete. */
static void await_copies(struct sm *sm, uint32_t slot, uint64_t may_remain)
{
    struct warp_copies *copies = &sm->copies[slot];
    if (may_remain >= copies->groups)
        return;
    copies->awaited_groups = copies->groups - (uint32_t)may_remain;
    if (!copies_in_groups(sm, slot, copies->awaited_groups))
        return;
    /* GPGPU-Sim, once it waits for a warp's only closed group, waits for the open one too. */
    copies->awaited_groups += copies->groups == 1;
    copies->awaited = copies_in_groups(sm, slot, copies->awaited_groups);
    sm->held_by_memory |= bit(slot);
}

SELDOM_RUN void sync_copy_done(struct sm *sm, const struct warp_inst *copy)
{
    struct warp_copies *copies = &sm->copies[copy->warp];
    if (!is_copy_of(sm, copy, copy->warp))
        return;
    if (copy->op.mask && is_async(sm, copy->warp))
        async_copy_done(sm, copy);
    if (!copies->awaited || copy->copy_group >= copies->awaited_groups)
        return;
    if (--copies->awaited == 0) {
        sm->held_by_memory &= ~bit(copy->warp);
        sm_wake_scheduler(sm, copy->warp);
    }
}

SELDOM_RUN void sync_issue(struct sm *sm, struct warp_inst *inst)
{
    const uint32_t slot = inst->warp;
    if (inst->flags & (ISA_ASYNC | ISA_BARRIER | ISA_AWAIT_COPIES) && is_async(sm, slot))
        async_issue(sm, inst);
    if (inst->flags & ISA_BARRIER) {
        if (is_named(sm, inst))
            arrive_at_named(sm, inst);
        else
            sm->at_barrier |= bit(slot);
        release_if_all_arrived(sm, slot);
    } else if (inst->flags & ISA_FENCE) {
        sm->at_fence |= bit(slot);
        if (fence_is_clear(sm, slot))
            sync_end_fences(sm, bit(slot));
    } else if (inst->flags & ISA_ASYNC_COPY) {
        /* With no lane it is complete already, and belongs to no group. */
        inst->copy_group = inst->op.mask ? sm->copies[slot].groups : UINT32_MAX;
        inst->warp_age = (uint32_t)sm->ages[inst->warp];
    } else if (inst->flags & ISA_COMMIT_COPIES) {
        sm->copies[slot].groups++;
    } else if (inst->flags & ISA_AWAIT_COPIES) {
        await_copies(sm, slot, (uint64_t)inst->decoded->traced->immediates[0]);
    } else if (inst->flags & INST_READS_CONSTANT) {
        constant_issue(sm, inst);
    } else if (inst->op.mask && inst->decoded->pipe == PIPE_MEM && !(inst->flags & INST_POSTED)) {
        /* Any atomic, even one with no result, holds its warp for the round trip. */
        sm->held_by_memory |= bit(slot);
    }
}

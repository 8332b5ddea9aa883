/* The part of issue that all pipelines share: choosing a warp, and taking its next op. */
#ifndef SM_ISSUE_H
#define SM_ISSUE_H

#include "sm/state.h"

enum {
    /* Instructions that sync_issue must see. */
    INST_SYNCHRONISES = ISA_ATOMIC | ISA_BARRIER | ISA_FENCE | ISA_ASYNC_COPY | ISA_COMMIT_COPIES |
                        ISA_AWAIT_COPIES | ISA_ASYNC | INST_READS_CONSTANT,
};

/* ---- stall.c ---- */

/* Notes why a scheduler issues nothing, from this cycle on. */
void stall_begin(struct sm *sm, uint32_t index, struct warp_sets warps, uint64_t candidates);

/* Counts what a scheduler has been doing since the last call, up to the SM's cycle `clock`. */
static inline void stall_settle(struct sm *sm, struct scheduler *scheduler, uint64_t clock)
{
    struct counters *counters = &sm->counters[scheduler->kernel_slot];
    counters->stat[scheduler->stat] += clock - scheduler->since;
    counters->log[scheduler->log] += clock - scheduler->since;
    scheduler->since = clock;
}

/* ---- issue.c ---- */

void issue_init(struct sm *sm);

/* The space that a generic address lies in. The first active lane decides for the whole warp. */
enum isa_space issue_generic_space(const struct sm *sm, const struct warp_inst *inst);

/* ---- Choosing ---- */

static inline uint64_t wanting_if_in(const struct sm *sm, enum pipe pipe, uint64_t pipes)
{
    return only_if(pipes >> pipe & 1, sm->ready.wanting[pipe]);
}

/* `unfenced` are warps at a fence that will end as soon as they are looked at. */
static inline struct warp_sets issue_survey(const struct sm *sm, uint32_t index, uint64_t visible,
                                            uint64_t unfenced)
{
    const uint64_t held = sm->at_barrier | (sm->at_fence & ~unfenced) | sm->held_by_memory;
    const uint64_t active = visible & sm->running & ~held;
    uint64_t issuable = active & sm->ready.fetched & ~warps_awaiting_registers(sm);
    /* The commonest pipes are tested without a branch, which the host would often mispredict. */
    const uint64_t full = sm->ready.full_pipes[index];
    issuable &= ~(wanting_if_in(sm, PIPE_SP, full) | wanting_if_in(sm, PIPE_INT, full) |
                  wanting_if_in(sm, PIPE_MEM, full));
    FOR_EACH_BIT (pipe, full & ~(bit(PIPE_SP) | bit(PIPE_INT) | bit(PIPE_MEM)))
        issuable &= ~sm->ready.wanting[pipe];
    return (struct warp_sets){active, issuable};
}

/* Asks a scheduler's policy for a warp, and counts the cycle as an issue or a stall. The caller
 * must issue that warp. With NO_WARP, the scheduler sleeps until something wakes it. */
static inline uint32_t issue_choose(struct sm *sm, uint32_t index)
{
    struct scheduler *scheduler = &sm->schedulers[index];
    struct gpusim_scheduler *shown = &scheduler->warps;
    const uint64_t fenced = sm->at_fence & shown->visible;
    const uint64_t unfenced = fenced ? sync_fences_clear(sm, fenced) : 0;
    const struct warp_sets warps = issue_survey(sm, index, shown->visible, unfenced);

    shown->active = warps.active;
    shown->ready = warps.issuable;
    shown->unfenced = unfenced;
    sm->picker->now = sm->now;
    const uint32_t slot = sm->pick_warp(sm->picker, shown);
    if (unfenced & shown->unfenced)
        sync_end_fences(sm, unfenced & shown->unfenced);

    stall_settle(sm, scheduler, sm->clock);
    if (!gpusim_has(warps.issuable, slot)) {
        if (slot != GPUSIM_NONE)
            sm_reject_pick(sm, index, slot, warps.issuable);
        stall_begin(sm, index, warps, shown->considered);
        sm->awake_schedulers &= ~((uint32_t)sm->picker_sleeps << index);
        return NO_WARP;
    }
    scheduler->stat = STAT_ISSUE_USED;
    scheduler->log = LOG_ISSUED;
    scheduler->issues++;
    scheduler->kernel_slot = sm->warps[slot].kernel_slot;
    return slot;
}

/* ---- Issuing, in this order ---- */

/* Fills in `inst` from the warp's next op. Returns what a reader of its result will wait for. */
static inline enum wait_kind issue_begin(struct sm *sm, uint32_t index, uint32_t slot,
                                         struct warp_inst *inst)
{
    struct warp *warp = &sm->warps[slot];
    const struct decoded_inst *decoded = warp->next;
    inst->decoded = decoded;
    inst->age = sm->issued++;
    inst->op = *warp->op;
    inst->destination = decoded->destination;
    inst->span = (uint8_t)inst_span(decoded, RESULT_OPERAND);
    inst->flags = decoded->flags;
    inst->warp = (uint8_t)slot;
    inst->scheduler = (uint8_t)index;
    inst->kernel_slot = warp->kernel_slot;
    warp->unfinished++;
    if (decoded->pipe != PIPE_MEM)
        return WAIT_ALU;

    inst->addresses = warp->addresses;
    inst->space = decoded->space;
    if (inst->space == SPACE_GLOBAL && inst->op.addressing && sm->model->config.l1.present)
        prefetch(tags_bucket(&sm->ldst.l1.tags, inst->addresses[0]));
    if (inst->space == SPACE_GENERIC)
        inst->space = (uint8_t)issue_generic_space(sm, inst);
    return inst->space == SPACE_SHARED || inst->space == SPACE_NONE ? WAIT_SHARED : WAIT_GLOBAL;
}

/* Makes the op that `warp->op` points at the warp's next. */
static inline void warp_load_next(struct sm *sm, struct warp *warp)
{
    warp->next = &warp->program[warp->op->inst];
    sm->ready.wanting[warp->next->pipe] |= warp->bit;
}

/* Lets the instruction hold its warp, and moves the warp on. False if it has no op left. */
static inline bool issue_advance(struct sm *sm, uint32_t slot, struct warp_inst *inst)
{
    struct warp *warp = &sm->warps[slot];
    PROBE(sm, issue, inst);
    if (sm->tells_of_issues)
        sm_tell_of_issue(sm, slot);
    if (inst->flags & INST_SYNCHRONISES)
        sync_issue(sm, inst);

    sm->ready.wanting[warp->next->pipe] &= ~warp->bit;
    if (warp->op->addressing != ADDRESSES_NONE) {
        warp->addresses += trace_address_words(*warp->op);
        prefetch_beyond(warp->addresses, HOST_LINE_BYTES);
    }
    prefetch_beyond(warp->op, (size_t)2 * HOST_LINE_BYTES);
    if (++warp->op < warp->end) {
        warp_load_next(sm, warp);
        return true;
    }
    sm->running &= ~warp->bit;
    warp_await(sm, warp, WAIT_NOTHING);
    sync_warp_ended(sm, slot);
    return false;
}

static inline void issue_end(struct sm *sm, uint32_t index, uint32_t slot)
{
    sm_wake_scheduler(sm, slot);
    sm->schedulers[index].warps.last = slot;
}

#endif

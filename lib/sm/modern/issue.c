/* Issue: a sub-core sends at most one instruction a cycle to a pipe or to its memory queue. */
#include "sm/issue.h"

#include "sm/modern/scoreboard.h"

enum {
    QUEUE_ENTRIES = 4, /* of a pipe that has a queue */
    INST_BYTES = 16,   /* at most */
    GUARD_CYCLES = 9,  /* from a comparison's end until its predicate can guard an instruction */
    ALL_PIPES = (1 << PIPE_COUNT) - 1,
};

/* ---- Pipes ---- */

/* These close and open every other cycle, so they are tested without a branch, which the host would
 * often mispredict. They have no queue, and so open when their unit is free. The others are looked
 * at only when one is due to open. */
enum { BUSY_PIPES = 1 << PIPE_SP | 1 << PIPE_INT | 1 << PIPE_IMAD };

static inline void open_pipes(struct sub_core *core, uint64_t cycle)
{
    uint64_t next = NEVER;
    FOR_EACH_BIT (pipe, core->closed_pipes) {
        const bool is_open = core->opens[pipe] <= cycle;
        core->closed_pipes ^= (uint32_t)is_open << pipe;
        next = min_u64(next, never_if(is_open, core->opens[pipe]));
    }
    core->next_opening = next;
}

static inline uint32_t if_closed(const struct sub_core *core, uint32_t pipe, uint64_t cycle)
{
    return (uint32_t)(core->unit_free[pipe] > cycle) << pipe;
}

static inline uint32_t closed_pipes(const struct sub_core *core, uint64_t cycle)
{
    return core->closed_pipes | if_closed(core, PIPE_SP, cycle) | if_closed(core, PIPE_INT, cycle) |
           if_closed(core, PIPE_IMAD, cycle);
}

static inline void find_full_pipes(struct sm *sm, uint32_t index)
{
    struct sub_core *core = &modern_of(sm)->sub_cores[index];
    if (core->next_opening <= sm->clock)
        open_pipes(core, sm->clock);
    const uint32_t queue_full = core->queue.count == MEMORY_QUEUE_ENTRIES ? 1U << PIPE_MEM : 0;
    sm->ready.full_pipes[index] =
        core->blocked_until > sm->clock ? ALL_PIPES : closed_pipes(core, sm->clock) | queue_full;
}

/* The next cycle in which a pipe will open by itself, or NEVER. */
static inline uint64_t next_opening(const struct sub_core *core, uint64_t cycle)
{
    uint64_t next = never_if(core->blocked_until <= cycle, core->blocked_until);
    FOR_EACH_BIT (pipe, BUSY_PIPES)
        next = min_u64(next, never_if(core->unit_free[pipe] <= cycle, core->unit_free[pipe]));
    return min_u64(next, core->next_opening);
}

/* Returns the cycle of the instruction's result. */
static inline uint64_t enter_pipe(struct sm *sm, struct sub_core *core,
                                  const struct decoded_inst *inst)
{
    const uint64_t start = max_u64(sm->clock, core->unit_free[inst->pipe]);
    const uint64_t end = core->unit_free[inst->pipe] = start + inst->interval;
    if (BUSY_PIPES >> inst->pipe & 1)
        return start + inst->latency;
    const uint64_t queue_cycles = inst->traits & HAS_QUEUE ? QUEUE_ENTRIES * inst->interval : 0;
    if (end > sm->clock + 1 + queue_cycles) {
        core->opens[inst->pipe] = end - queue_cycles;
        core->next_opening = min_u64(core->next_opening, end - queue_cycles);
        core->closed_pipes |= 1U << inst->pipe;
    }
    return start + inst->latency;
}

/* Register reads are to blame only for warps whose pipe would have taken them. */
enum stat_id modern_structural_stall(const struct sm *sm, uint32_t scheduler, uint64_t ready)
{
    const struct sub_core *core = &modern_of(sm)->sub_cores[scheduler];
    if (core->queue.count == MEMORY_QUEUE_ENTRIES && (ready & sm->ready.wanting[PIPE_MEM]))
        return STAT_STALL_LDST_QUEUE;
    if (core->blocked_until <= sm->clock)
        return STAT_STALL_PIPE;
    FOR_EACH_BIT (pipe, closed_pipes(core, sm->clock))
        ready &= ~sm->ready.wanting[pipe];
    return ready ? STAT_STALL_COLLECTOR : STAT_STALL_PIPE;
}

/* ---- What the compiler would have written in the control code ---- */

/* Traces name no predicates, so an instruction that needs one is taken to need the latest. That it
 * has a guard shows only if it is a jump, or if the guard turns lanes off. */
static inline uint64_t predicate_wait(const struct modern_warp *own, const struct warp *warp,
                                      const struct warp_inst *last)
{
    const bool loses_lanes =
        (last->op.mask & ~warp->op->mask) && !(last->decoded->traits & IS_CONTROL);
    if (loses_lanes || (warp->next->traits & IS_JUMP))
        return own->predicate_at + GUARD_CYCLES;
    return warp->next->traits & READS_PREDICATE ? own->predicate_at : 0;
}

/* There is no branch prediction. A warp also changes path where its lanes come together again. */
static inline bool changes_path(const struct warp_inst *last, const struct decoded_inst *next)
{
    const uint32_t traits = last->decoded->traits;
    return ((traits & IS_JUMP) && last->op.mask && !(last->flags & ISA_EXIT)) ||
           ((traits & IS_CONTROL) && next->pc - last->decoded->pc > INST_BYTES);
}

static inline void prepare_next(struct sm *sm, uint32_t slot, const struct warp_inst *last)
{
    const struct warp *warp = &sm->warps[slot];
    struct modern_warp *own = &modern_of(sm)->warps[slot];
    const uint64_t stall = last->decoded->traits & IS_CONTROL ? last->decoded->latency : 0;
    const uint64_t redirect = sm->model->config.modern.branch_latency;
    const bool jumps = changes_path(last, warp->next);
    own->stalled_until = max_u64(jumps ? 0 : sm->clock + stall, predicate_wait(own, warp, last));
    icache_fetch(sm, slot, sm->clock + (jumps ? redirect : 1));
    scoreboard_review(sm, slot, sm->clock + 1);
}

/* The warps that a barrier has let go take as long to go on as the last to reach it does. */
SELDOM_RUN static void delay_released(struct sm *sm, uint64_t warps)
{
    FOR_EACH_BIT (slot, warps) {
        modern_of(sm)->warps[slot].stalled_until =
            sm->clock + sm->model->config.modern.barrier_latency;
        scoreboard_review(sm, (uint32_t)slot, sm->clock);
    }
}

/* ---- Issue ---- */

static inline void move_on(struct sm *sm, uint32_t slot, struct warp_inst *inst)
{
    const uint64_t held = sm->at_barrier;
    if (issue_advance(sm, slot, inst))
        prepare_next(sm, slot, inst);
    if (held & ~sm->at_barrier)
        delay_released(sm, held & ~sm->at_barrier & sm->running);
}

static inline void issue_access(struct sm *sm, uint32_t index, uint32_t slot)
{
    const uint32_t number = pool_take(&sm->insts);
    struct warp_inst *inst = sm_inst(sm, number);
    scoreboard_mark(sm, inst, issue_begin(sm, index, slot, inst));
    memory_queue_push(sm, number);
    PROBE(sm, register_reads, inst, inst->decoded->source_count, 0);
    move_on(sm, slot, inst);
}

/* Also for an access whose guard is false in every lane, which goes nowhere. */
static inline void issue_arithmetic(struct sm *sm, uint32_t index, uint32_t slot)
{
    struct sub_core *core = &modern_of(sm)->sub_cores[index];
    struct warp_inst inst;
    if (issue_begin(sm, index, slot, &inst) == WAIT_ALU) {
        const uint64_t result = enter_pipe(sm, core, inst.decoded);
        banks_read(sm, core, &inst);
        scoreboard_expect(sm, &inst, result);
        if (inst.decoded->traits & SETS_PREDICATE)
            modern_of(sm)->warps[slot].predicate_at = result;
    }
    move_on(sm, slot, &inst);
    warp_count_inst(sm, &inst);
}

/* Any warp's timer wakes its scheduler. */
static inline void wake_at_next_opening(struct sm *sm, uint32_t scheduler)
{
    const uint64_t opening = next_opening(&modern_of(sm)->sub_cores[scheduler], sm->clock);
    if (opening == sm->clock + 1)
        sm->awake_schedulers |= 1U << scheduler;
    else if (opening != NEVER)
        timer_set(sm, lowest_bit(sm->running & sm->schedulers[scheduler].warps.own), opening);
}

FLATTENED void modern_issue(struct sm *sm, uint32_t scheduler)
{
    struct gpusim_scheduler *shown = &sm->schedulers[scheduler].warps;
    shown->visible &= shown->own; /* a warp's registers are in one sub-core */
    find_full_pipes(sm, scheduler);
    const uint32_t slot = issue_choose(sm, scheduler);
    if (slot == NO_WARP) {
        if (sm->backed_up >> scheduler & 1)
            wake_at_next_opening(sm, scheduler);
        return;
    }
    if (sm->warps[slot].next->pipe == PIPE_MEM && sm->warps[slot].op->mask)
        issue_access(sm, scheduler, slot);
    else
        issue_arithmetic(sm, scheduler, slot);
    issue_end(sm, scheduler, slot);
}

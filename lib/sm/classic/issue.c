/* Issue: each scheduler sends at most one warp's next instruction, or pair, to the issue latches.
 */
#include "sm/issue.h"

#include "sm/classic/scoreboard.h"

/* A buffer is refilled only once it is empty. */
static inline void leave_buffer(struct sm *sm, uint32_t slot, bool has_more)
{
    struct warp *warp = &sm->warps[slot];
    const uint64_t emptied = only_if(--warp->buffered == 0, warp->bit);
    sm->ready.fetched &= ~emptied;
    if (has_more) {
        classic_of(sm)->fetchable |= emptied;
        scoreboard_check(sm, slot);
    }
}

static inline void issue_next(struct sm *sm, uint32_t index, uint32_t slot)
{
    const uint32_t number = pool_take(&sm->insts);
    struct warp_inst *inst = sm_inst(sm, number);
    const struct decoded_inst *decoded = sm->warps[slot].next;
    scoreboard_reserve(sm, slot, decoded->destination, issue_begin(sm, index, slot, inst));
    collector_offer(sm, (struct collected_inst){number, decoded->bank_reads[slot % PACKED_BANKS],
                                                decoded->pipe, (uint8_t)index});
    leave_buffer(sm, slot, issue_advance(sm, slot, inst));
    issue_end(sm, index, slot);
}

/* For dual issue, all the special pipes count as one. */
static bool same_kind_of_pipe(uint32_t a, uint32_t b)
{
    return a == b || (a >= PIPE_SPECIAL_1 && a < PIPE_MEM && b >= PIPE_SPECIAL_1 && b < PIPE_MEM);
}

SELDOM_RUN static void issue_second(struct sm *sm, uint32_t index, uint32_t slot,
                                    uint32_t first_pipe)
{
    if (!issue_survey(sm, index, bit(slot), 0).issuable)
        return;
    if (!sm->model->config.pair_needs_two_pipes ||
        !same_kind_of_pipe(first_pipe, sm->warps[slot].next->pipe)) {
        sm->schedulers[index].warps.dual_issues++;
        issue_next(sm, index, slot);
    }
}

static inline void run_scheduler(struct sm *sm, uint32_t index)
{
    const uint32_t slot = issue_choose(sm, index);
    if (slot == NO_WARP)
        return;
    const uint32_t pipe = sm->warps[slot].next->pipe;
    issue_next(sm, index, slot);
    if (sm->model->config.issues_per_warp > 1)
        issue_second(sm, index, slot, pipe);
}

/* The schedulers take turns to go first. One can wake another that has yet to run. */
FLATTENED void issue_cycle(struct sm *sm)
{
    const uint32_t count = sm->model->config.schedulers;
    const uint32_t first =
        (uint32_t)(is_power_of_two(count) ? sm->clock & (count - 1) : sm->clock % count);
    /* Two copies of the set, end to end, turn the rotation into a range. */
    uint64_t to_run = (bit(count) - 1) << first;
    for (uint64_t due = 0;
         (due = (sm->awake_schedulers | (uint64_t)sm->awake_schedulers << count) & to_run);) {
        const uint32_t place = lowest_bit(due);
        to_run &= (UINT64_MAX - 1) << place;
        run_scheduler(sm, place < count ? place : place - count);
    }
}

/* The ready warps' issue latches are full. If an execute latch beyond is full too, its unit is to
 * blame; otherwise the collector is. */
enum stat_id issue_structural_stall(const struct sm *sm, uint32_t scheduler, uint64_t ready)
{
    enum stat_id cause = STAT_STALL_COLLECTOR;
    FOR_EACH_BIT (pipe, sm->ready.full_pipes[scheduler])
        if ((sm->ready.wanting[pipe] & ready) &&
            !latches_free(sm, &classic_of(sm)->execute_latches[pipe], scheduler))
            cause = pipe == PIPE_MEM ? STAT_STALL_LDST_QUEUE : STAT_STALL_PIPE;
    return cause;
}

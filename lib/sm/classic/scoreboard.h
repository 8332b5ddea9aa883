/* The scoreboard: a byte for each register of each warp, saying what will write it. An instruction
 * waits for its sources and for its destination. */
#ifndef SM_CLASSIC_SCOREBOARD_H
#define SM_CLASSIC_SCOREBOARD_H

#include "sm/classic/classic.h"

/* A mark has the bit of its enum wait_kind. That of WAIT_NOTHING is free for this: */
enum { MARK_LONG_OPERATION = 1 << WAIT_NOTHING };

/* A warp's marks are MAX_WARPS apart. */
static inline uint8_t *scoreboard_mark(const struct sm *sm, uint32_t slot, size_t number)
{
    uint8_t *first = &classic_of(sm)->scoreboard[slot];
    return &first[number * MAX_WARPS];
}

static inline uint32_t scoreboard_of_sources(const struct sm *sm, uint32_t slot)
{
    const struct decoded_inst *next = sm->warps[slot].next;
    uint32_t marks = 0;
    for (int i = 0; i < USUAL_SOURCES; i++)
        marks |= *scoreboard_mark(sm, slot, next->sources[i]);
    for (int i = USUAL_SOURCES; i < next->source_count; i++)
        marks |= *scoreboard_mark(sm, slot, next->sources[i]);
    return marks;
}

/* For the pipeline's table. In scoreboard.c. */
void scoreboard_defer(struct sm *sm, const struct warp_inst *inst);
bool scoreboard_reads_long_operation(const struct sm *sm, uint32_t slot);
const char *scoreboard_verify(const struct sm *sm);

/* What the warp's next instruction waits for. */
static inline enum wait_kind scoreboard_wait(const struct sm *sm, uint32_t slot)
{
    const uint32_t marks = scoreboard_of_sources(sm, slot) |
                           *scoreboard_mark(sm, slot, sm->warps[slot].next->destination);
    static const uint8_t last_kind[1 << (WAIT_KINDS - 1)] = {WAIT_NOTHING, WAIT_ALU,    WAIT_SHARED,
                                                             WAIT_SHARED,  WAIT_GLOBAL, WAIT_GLOBAL,
                                                             WAIT_GLOBAL,  WAIT_GLOBAL};
    return last_kind[marks >> 1];
}

/* Puts a running warp in the set where it belongs. */
static inline void scoreboard_check(struct sm *sm, uint32_t slot)
{
    warp_await(sm, &sm->warps[slot], scoreboard_wait(sm, slot));
}

static inline void scoreboard_reserve(struct sm *sm, uint32_t slot, uint32_t destination,
                                      enum wait_kind kind)
{
    const bool has_result = destination != NO_REGISTER;
    const uint32_t marks = 1U << kind | (kind == WAIT_GLOBAL ? MARK_LONG_OPERATION : 0U);
    *scoreboard_mark(sm, slot, destination) |= (uint8_t)(has_result ? marks : 0);
    sm->warps[slot].registers_pending += has_result;
}

/* In GPGPU-Sim a load that returns leaves its long-operation mark behind, even for the slot's next
 * warp, until something else writes the register. */
static inline void scoreboard_release(struct sm *sm, const struct warp_inst *inst,
                                      bool load_returned)
{
    const uint32_t slot = inst->warp;
    struct warp *warp = &sm->warps[slot];
    const bool mark_goes_stale = load_returned && !sm->model->config.exact_long_operations;
    warp->registers_pending -= inst->destination != NO_REGISTER;
    *scoreboard_mark(sm, slot, inst->destination) &= mark_goes_stale ? MARK_LONG_OPERATION : 0;
    if (warp->awaits != WAIT_NOTHING || (sm->at_fence & warp->bit)) {
        scoreboard_check(sm, slot);
        sm_wake_scheduler(sm, slot);
    }
}

#endif

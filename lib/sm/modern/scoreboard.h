/* When a warp's next instruction can issue, which on a card its control code says.
 *
 * Each register of each warp has an entry. Arithmetic leaves there the cycle of its result, and
 * the bypass that it is on. A load leaves a mark, which is above any time, until its data comes. */
#ifndef SM_MODERN_SCOREBOARD_H
#define SM_MODERN_SCOREBOARD_H

#include "sm/modern/modern.h"

enum {
    BYPASS_BITS = 2,
    MARK_SHARED = 0xfff0,
    MARK_GLOBAL = 0xfff8,
};

MUST_CHECK bool scoreboard_init(struct scoreboard *board, struct region *region);
void scoreboard_clear(struct scoreboard *board, uint32_t slot);

/* For an instruction that issues now: its result will be there in `cycle`, or is for memory to
 * bring. */
void scoreboard_expect(struct sm *sm, const struct warp_inst *inst, uint64_t cycle);
void scoreboard_mark(struct sm *sm, const struct warp_inst *inst, enum wait_kind kind);

/* Puts a running warp in the sets of `sm->ready` where it belongs in `cycle`, which is this one or
 * the next, and sets a timer for when that will change. */
void scoreboard_review(struct sm *sm, uint32_t slot, uint64_t cycle);

/* The same for this cycle, if nothing but the time has changed since the warp's last review. */
void scoreboard_pass_time(struct sm *sm, uint32_t slot);

/* For the pipeline's table. */
void scoreboard_defer_result(struct sm *sm, const struct warp_inst *inst);
void scoreboard_release_result(struct sm *sm, const struct warp_inst *inst, bool from_memory);
bool scoreboard_awaits_memory(const struct sm *sm, uint32_t slot);
const char *scoreboard_check_sets(const struct sm *sm);

#endif

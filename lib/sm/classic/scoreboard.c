#include "sm/classic/scoreboard.h"

void scoreboard_defer(struct sm *sm, const struct warp_inst *inst)
{
    if (inst->destination != NO_REGISTER)
        *scoreboard_mark(sm, inst->warp, inst->destination) = 1U << WAIT_GLOBAL;
}

bool scoreboard_reads_long_operation(const struct sm *sm, uint32_t slot)
{
    return (sm->ready.fetched & bit(slot)) &&
           (scoreboard_of_sources(sm, slot) & MARK_LONG_OPERATION);
}

const char *scoreboard_verify(const struct sm *sm)
{
    FOR_EACH_BIT (slot, sm->running) {
        const enum wait_kind wait = scoreboard_wait(sm, (uint32_t)slot);
        for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
            if ((kind == wait) != (sm->ready.awaiting[kind] >> slot & 1))
                return "the set of warps that await a register";
    }
    return NULL;
}

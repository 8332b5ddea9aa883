/* The modern pipeline's state in words. */
#include "sm/modern/scoreboard.h"

#include <inttypes.h>

static void put_register(FILE *file, const struct sm *sm, uint32_t slot, uint32_t number)
{
    const struct scoreboard *board = &modern_of(sm)->scoreboard;
    const uint32_t entry = board->rows[number][slot];
    const char *writer = entry >= MARK_GLOBAL ? "global" : entry >= MARK_SHARED ? "shared" : "alu";
    if (entry >= MARK_SHARED || board->epoch + (entry >> BYPASS_BITS) > sm->clock)
        fprintf(file, " %s%u(%s)", register_file(number), register_number(number), writer);
}

void modern_dump_warp(const struct sm *sm, uint32_t slot, FILE *file)
{
    const struct warp *warp = &sm->warps[slot];
    if (!(sm->running & bit(slot)))
        return;
    fprintf(file, "      %s, mask %08x", sm->ready.fetched & bit(slot) ? "buffered" : "to fetch",
            warp->op->mask);
    inst_print(file, warp->next->traced);
    if (!(warps_awaiting_registers(sm) & bit(slot)))
        return;
    fputs("      scoreboard", file);
    for (uint32_t number = 0; number < SCOREBOARD_ROWS; number++)
        put_register(file, sm, slot, number);
    fputc('\n', file);
}

void modern_dump(const struct sm *sm, uint64_t now, FILE *file)
{
    const uint64_t clock = sm_clock_at(sm, now);
    for (uint32_t i = 0; i < sm->model->config.schedulers; i++) {
        const struct sub_core *core = &modern_of(sm)->sub_cores[i];
        for (uint32_t pipe = 0; pipe < PIPE_MEM; pipe++)
            if (core->unit_free[pipe] > clock)
                fprintf(file, "  %s pipe of sub-core %u: busy until cycle %" PRIu64 "\n",
                        pipe == PIPE_IMAD ? "imad" : pipe_name(pipe), i,
                        now + core->unit_free[pipe] - clock);
        for (uint32_t place = 0; place < core->queue.count; place++) {
            fprintf(file, "  memory queue of sub-core %u:", i);
            dump_inst(sm, core->queue.entries[place].number, file);
        }
    }
}

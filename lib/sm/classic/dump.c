/* The classic pipeline's state in words, from the front to the back. */
#include "sm/classic/register_banks.h"
#include "sm/classic/scoreboard.h"

#include <inttypes.h>

static void put_scoreboard(FILE *file, const struct sm *sm, uint32_t slot)
{
    static const char *const writers[WAIT_KINDS] = {[WAIT_ALU] = "alu", "shared", "global"};
    if (!sm->warps[slot].registers_pending)
        return;
    fputs("      scoreboard", file);
    for (uint32_t number = 0; number < SCOREBOARD_ROWS; number++)
        FOR_EACH_BIT (kind, *scoreboard_mark(sm, slot, number) & ~(uint64_t)MARK_LONG_OPERATION)
            fprintf(file, " %s%u(%s)", register_file(number), register_number(number),
                    writers[kind]);
    fputc('\n', file);
}

static void put_issue(FILE *file, const struct sm *sm)
{
    if (classic_of(sm)->fetch_latch != NO_WARP)
        fprintf(file, "  fetch latch: warp %u\n", classic_of(sm)->fetch_latch);
    for (uint32_t pipe = 0; pipe < PIPE_COUNT; pipe++) {
        const struct issue_latches *latches = &classic_of(sm)->issue_latches[pipe];
        for (uint32_t i = 0; i < latches->count; i++) {
            fprintf(file, "  issue latch for %s:", pipe_name(pipe));
            dump_inst(sm, latches->insts[(latches->head + i) % MAX_PIPE_WIDTH].number, file);
        }
    }
    FOR_EACH_BIT (number, classic_of(sm)->collector.occupied) {
        fprintf(file, "  collector %" PRIu64 ", reads left %u:", number,
                banks_reads_left(sm, (uint32_t)number));
        dump_inst(sm, classic_of(sm)->collector.units[number].number, file);
    }
}

static void put_pipes(FILE *file, const struct sm *sm, uint64_t now)
{
    for (uint32_t pipe = 0; pipe < PIPE_COUNT; pipe++) {
        FOR_EACH_BIT (latch, classic_of(sm)->execute_latches[pipe].occupied) {
            fprintf(file, "  execute latch for %s:", pipe_name(pipe));
            dump_inst(sm, classic_of(sm)->execute_latches[pipe].insts[latch], file);
        }
    }
    const uint32_t slots = classic_of(sm)->alus.slot_count;
    for (uint32_t ahead = 0; ahead < slots; ahead++) {
        uint32_t number =
            classic_of(sm)->alus.results[(sm_clock_at(sm, now) + ahead) % slots].first;
        for (; number != NO_INST; number = sm_inst(sm, number)->next) {
            fprintf(file, "  %s pipe, due in cycle %" PRIu64 ":",
                    pipe_name(sm_inst(sm, number)->decoded->pipe), now + ahead);
            dump_inst(sm, number, file);
        }
    }
}

void classic_dump_warp(const struct sm *sm, uint32_t slot, FILE *file)
{
    const struct warp *warp = &sm->warps[slot];
    const bool running = sm->running & bit(slot);
    const uint32_t buffered = running && (sm->ready.fetched & bit(slot)) ? warp->buffered : 0;
    for (uint32_t i = 0; i < max_u64(buffered, running); i++) {
        fprintf(file, "      %s, mask %08x", buffered ? "buffered" : "to fetch", warp->op[i].mask);
        inst_print(file, warp->program[warp->op[i].inst].traced);
    }
    put_scoreboard(file, sm, slot);
}

void classic_dump(const struct sm *sm, uint64_t now, FILE *file)
{
    put_issue(file, sm);
    put_pipes(file, sm, now);
    dump_queue("instruction cache misses", &classic_of(sm)->icache.misses, file);
}

/* An instruction's life on an SM, as its probe sees it: stalls, issue, operands and completion. */
#include "base/array.h"
#include "watch/state.h"
#include "watch/timeline.h"

#include <inttypes.h>
#include <string.h>

static void note_block(struct watcher *watcher, const struct block *block, const char *what)
{
    const uint32_t *id = block->trace->id;
    debug_event(watcher, STREAM_LIVENESS, "block %u,%u,%u of kernel %" PRIu64 " %s in warps %u-%u",
                id[0], id[1], id[2], block->launch->header->id, what, lowest_bit(block->slots),
                highest_bit(block->slots));
}

static void on_block_start(void *context, uint32_t slot, const struct block *block, uint64_t now)
{
    struct watcher *watcher = context;
    struct sm_notes *notes = watcher->notes;
    uint32_t *arrived = &notes->warps_arrived[block->launch->kernel_slot];
    FOR_EACH_BIT (warp, block->slots) {
        notes->warps[warp] =
            (struct warp_notes){.dynamic_id = *arrived, .last_inst = NO_PC, .placed_at = now};
        *arrived += *arrived < MAX_DYNAMIC_WARPS - 1;
    }
    notes->blocks[slot] = (struct block_notes){block, now};
    note_block(watcher, block, "starts");
}

static void on_block_end(void *context, uint32_t slot, const struct block *block, uint64_t now)
{
    struct watcher *watcher = context;
    struct block_notes *notes = &watcher->notes->blocks[slot];
    struct timeline *timeline = watcher->watch->options->timeline;
    note_block(watcher, block, "ends");
    if (timeline)
        timeline_block(timeline, watcher->index, slot, block, notes->start, now + 1);
    notes->block = NULL;
}

/* ---- Charging each scheduler-cycle to one instruction ---- */

static void settle(const struct watcher *watcher, struct charge *charge, uint64_t clock)
{
    if (clock > charge->since && charge->inst != NO_PC && watch_wants(watcher->watch, SCOPE_PC))
        threads_row(watcher, charge->kernel_slot, SCOPE_PC, charge->inst)->stat[charge->stat] +=
            clock - charge->since;
    charge->since = clock;
}

void probe_settle(const struct watcher *watcher, uint64_t now)
{
    for (uint32_t i = 0; i < watcher->watch->gpu->config.sm.schedulers; i++)
        settle(watcher, &watcher->notes->charges[i], sm_clock_at(watcher->sm, now));
}

/* From this cycle on. False if the scheduler goes on as before. */
static bool change_charge(const struct watcher *watcher, uint32_t scheduler, struct charge next)
{
    struct charge *charge = &watcher->notes->charges[scheduler];
    const bool same =
        charge->stat == next.stat && charge->warp == next.warp && charge->inst == next.inst;
    next.since = sm_clock_at(watcher->sm, sm_now(watcher->sm));
    settle(watcher, charge, next.since);
    *charge = next;
    return !same;
}

/* A warp that may go on is stalled at its next instruction, and any other by its last. */
static void on_stall(void *context, const struct stall_event *stall)
{
    const struct watcher *watcher = context;
    struct charge charge = {
        .inst = NO_PC, .warp = stall->warp, .stat = stall->stat, .kernel_slot = stall->kernel_slot};
    if (stall->warp != NO_WARP)
        charge.inst =
            stall->next ? stall->next->inst : watcher->notes->warps[stall->warp].last_inst;
    const bool changed = change_charge(watcher, stall->scheduler, charge);
    FILE *file = changed ? debug_line(watcher, STREAM_WARP_SCHEDULER) : NULL;
    if (!file)
        return;
    if (stall->warp != NO_WARP)
        fprintf(file, "warp %u ", stall->warp);
    fprintf(file, "stalls scheduler %u, %s", stall->scheduler, stat_info(stall->stat)->name);
    inst_print(file, charge.inst == NO_PC ? NULL : stall->program[charge.inst].traced);
}

/* ---- Instructions ---- */

bool probe_is_branch(const struct trace_inst *inst)
{
    static const char *const mnemonics[] = {"BRA", "BRX", "JMP", "JMX", "BRK", "CONT"};
    for (size_t i = 0; inst->nature.class == CLASS_CONTROL && i < COUNT_OF(mnemonics); i++)
        if (strncmp(inst->opcode, mnemonics[i], strlen(mnemonics[i])) == 0)
            return true;
    return false;
}

/* A trace's masks have only the lanes whose predicate held, which for a branch are those that take
 * it. So the warp's own lanes are gathered from each run of straight-line code. True if it splits.
 */
static bool follow_lanes(struct warp_notes *warp, const struct warp_inst *inst)
{
    const uint32_t mask = inst->op.mask;
    const uint32_t lanes = warp->lanes | mask;
    const bool is_branch = probe_is_branch(inst->decoded->traced);
    const bool splits = is_branch && mask && mask != lanes;
    const bool is_control = inst->decoded->traced->nature.class == CLASS_CONTROL;
    warp->lanes = splits || (is_control && !is_branch && mask) ? 0 : lanes;
    return splits;
}

void probe_count(const struct watcher *watcher, const struct warp_inst *inst, enum stat_id stat,
                 uint64_t count)
{
    sm_counters(watcher->sm)[inst->kernel_slot].stat[stat] += count;
    if (watch_wants(watcher->watch, SCOPE_PC))
        threads_row(watcher, inst->kernel_slot, SCOPE_PC, inst->op.inst)->stat[stat] += count;
}

static void on_issue(void *context, const struct warp_inst *inst)
{
    struct watcher *watcher = context;
    struct warp_notes *warp = &watcher->notes->warps[inst->warp];
    const uint64_t next_cycle = sm_now(watcher->sm) + 1;
    /* The first of a pair has the cycle. */
    if (watcher->notes->charges[inst->scheduler].issued_at != next_cycle)
        change_charge(watcher, inst->scheduler,
                      (struct charge){.issued_at = next_cycle,
                                      .inst = inst->op.inst,
                                      .warp = inst->warp,
                                      .stat = STAT_ISSUE_USED,
                                      .kernel_slot = inst->kernel_slot});
    if (follow_lanes(warp, inst))
        probe_count(watcher, inst, STAT_WARP_SPLITS, 1);
    warp->last_inst = inst->op.inst;
    warp->issued_at = next_cycle;

    debug_inst(watcher, STREAM_WARP_SCHEDULER, inst,
               "issues on scheduler %u, dynwarp %u, mask %08x", inst->scheduler, warp->dynamic_id,
               inst->op.mask);
    if (inst->destination != NO_REGISTER)
        debug_inst(watcher, STREAM_SCOREBOARD, inst, "reserves %s%u",
                   register_file(inst->destination), register_number(inst->destination));
    if (inst->flags & (ISA_BARRIER | ISA_FENCE))
        debug_inst(watcher, STREAM_BARRIER, inst, "reaches a %s",
                   inst->flags & ISA_BARRIER ? "barrier" : "fence");
}

static void on_register_reads(void *context, const struct warp_inst *inst, uint32_t reads,
                              uint32_t conflicts)
{
    (void)reads;
    probe_count(context, inst, STAT_REGBANK_CONFLICTS, conflicts);
}

static void on_complete(void *context, const struct warp_inst *inst)
{
    struct watcher *watcher = context;
    struct watch *watch = watcher->watch;
    const uint32_t rows[SCOPE_KINDS] = {
        [SCOPE_WARP] = inst->warp,
        [SCOPE_DYNAMIC_WARP] = watcher->notes->warps[inst->warp].dynamic_id,
        [SCOPE_PC] = inst->op.inst,
    };
    FOR_EACH_BIT (kind, watch->options->details & ~low_bits(SCOPE_WARP)) {
        struct row *row =
            threads_row(watcher, inst->kernel_slot, (enum scope_kind)kind, rows[kind]);
        row->stat[STAT_WARP_INSTS]++;
        row->stat[STAT_REGBANK_READS] += inst->decoded->source_count;
        row->stat[STAT_THREAD_INSTS] += count_bits(inst->op.mask);
    }
    if (inst->destination != NO_REGISTER)
        debug_inst(watcher, STREAM_SCOREBOARD, inst, "releases %s%u",
                   register_file(inst->destination), register_number(inst->destination));
}

void issue_probes_for_sm(struct sm_probe *probe)
{
    probe->block_start = on_block_start;
    probe->block_end = on_block_end;
    probe->stall = on_stall;
    probe->issue = on_issue;
    probe->register_reads = on_register_reads;
    probe->complete = on_complete;
}

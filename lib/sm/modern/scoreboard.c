#include "sm/modern/scoreboard.h"

/* An entry has room for twice this many cycles, which is more than any result is away. */
enum { EPOCH_CYCLES = 8192 };

_Static_assert(SCOREBOARD_ROWS <= 64 * ROWS_A_GROUP, "the groups must fit in a word");

/* The cycles that a result takes to cross to a reader's bypass (the row) from its own. */
static const uint32_t crossing[BYPASSES][BYPASSES] = {
    [BYPASS_NONE] = {[BYPASS_ALU] = 1, [BYPASS_FMA] = 1, [BYPASS_UNIFORM] = 8},
    [BYPASS_ALU] = {[BYPASS_FMA] = 1, [BYPASS_UNIFORM] = 8},
    [BYPASS_FMA] = {[BYPASS_ALU] = 1, [BYPASS_UNIFORM] = 8},
    [BYPASS_UNIFORM] = {[BYPASS_ALU] = 1, [BYPASS_FMA] = 1},
};

bool scoreboard_init(struct scoreboard *board, struct region *region)
{
    return REGION_NEW_SPARSE(region, board->rows, SCOREBOARD_ROWS + ROWS_A_GROUP);
}

void scoreboard_clear(struct scoreboard *board, uint32_t slot)
{
    FOR_EACH_BIT (group, board->used_groups)
        for (uint32_t row = 0; row < ROWS_A_GROUP; row++)
            board->rows[group * ROWS_A_GROUP + row][slot] = 0;
}

/* ---- Results ---- */

/* Makes the times count from a later cycle. Those before it are long past, and become 0. */
SELDOM_RUN static void start_epoch(struct scoreboard *board, uint64_t cycle)
{
    const uint16_t shift = (uint16_t)min_u64((cycle - board->epoch) << BYPASS_BITS, MARK_SHARED);
    FOR_EACH_BIT (group, board->used_groups)
        for (uint64_t row = group * ROWS_A_GROUP; row < (group + 1) * ROWS_A_GROUP; row++)
            for (uint16_t *entry = board->rows[row]; entry < board->rows[row] + MAX_WARPS; entry++)
                *entry = *entry >= MARK_SHARED ? *entry : *entry > shift ? *entry - shift : 0;
    board->epoch = cycle;
}

static inline void set_entries(struct sm *sm, const struct warp_inst *inst, uint64_t entry)
{
    uint16_t(*rows)[MAX_WARPS] = &modern_of(sm)->scoreboard.rows[inst->destination];
    rows[0][inst->warp] = (uint16_t)entry;
    for (uint32_t i = inst->span; i; i--)
        rows[i][inst->warp] = (uint16_t)entry;
}

void scoreboard_expect(struct sm *sm, const struct warp_inst *inst, uint64_t cycle)
{
    struct scoreboard *board = &modern_of(sm)->scoreboard;
    if (inst->destination == NO_REGISTER)
        return;
    if (sm->clock - board->epoch > EPOCH_CYCLES)
        start_epoch(board, sm->clock - TIMER_SLOTS);
    board->used_groups |= bit(inst->destination / ROWS_A_GROUP);
    set_entries(sm, inst, (cycle - board->epoch) << BYPASS_BITS | inst->decoded->bypass);
}

void scoreboard_mark(struct sm *sm, const struct warp_inst *inst, enum wait_kind kind)
{
    if (inst->destination == NO_REGISTER)
        return;
    set_entries(sm, inst, kind == WAIT_SHARED ? MARK_SHARED : MARK_GLOBAL);
}

void scoreboard_defer_result(struct sm *sm, const struct warp_inst *inst)
{
    scoreboard_mark(sm, inst, WAIT_GLOBAL);
}

void scoreboard_release_result(struct sm *sm, const struct warp_inst *inst, bool from_memory)
{
    (void)from_memory;
    if (inst->destination == NO_REGISTER)
        return;
    set_entries(sm, inst, 0);
    if (sm->warps[inst->warp].awaits >= WAIT_SHARED)
        scoreboard_review(sm, inst->warp, sm->clock);
}

/* ---- Waits ---- */

static inline uint32_t as_seen_by(uint32_t entry, const struct decoded_inst *reader)
{
    return entry + (crossing[reader->bypass][entry % BYPASSES] << BYPASS_BITS);
}

/* Results of arithmetic are written in order, so only a load must end before it is overwritten. */
static inline uint32_t mark_in(uint32_t entry)
{
    return entry >= MARK_SHARED ? entry : 0;
}

static inline uint64_t latest_of_spans(const struct scoreboard *board, uint32_t slot,
                                       const struct decoded_inst *inst)
{
    uint64_t latest = 0;
    for (uint32_t operand = 0; operand < TRACE_MAX_SOURCES; operand++)
        for (uint32_t i = inst_span(inst, operand); i; i--)
            latest =
                max_u64(latest, as_seen_by(board->rows[inst->sources[operand] + i][slot], inst));
    for (uint32_t i = inst_span(inst, RESULT_OPERAND); i; i--)
        latest = max_u64(latest, mark_in(board->rows[inst->destination + i][slot]));
    return latest;
}

static inline uint64_t latest_entry(const struct scoreboard *board, uint32_t slot,
                                    const struct decoded_inst *inst)
{
    uint64_t latest = mark_in(board->rows[inst->destination][slot]);
    for (int i = 0; i < USUAL_SOURCES; i++)
        latest = max_u64(latest, as_seen_by(board->rows[inst->sources[i]][slot], inst));
    for (int i = USUAL_SOURCES; i < TRACE_MAX_SOURCES && (inst->traits & MANY_SOURCES); i++)
        latest = max_u64(latest, as_seen_by(board->rows[inst->sources[i]][slot], inst));
    return inst->spans ? max_u64(latest, latest_of_spans(board, slot, inst)) : latest;
}

struct wait {
    enum wait_kind kind;
    uint64_t until; /* NEVER if something else will end it */
};

static inline struct wait wait_of(const struct sm *sm, uint32_t slot)
{
    const struct modern_warp *warp = &modern_of(sm)->warps[slot];
    const struct scoreboard *board = &modern_of(sm)->scoreboard;
    const uint64_t latest = latest_entry(board, slot, sm->warps[slot].next);
    if (latest >= MARK_SHARED)
        return (struct wait){latest >= MARK_GLOBAL ? WAIT_GLOBAL : WAIT_SHARED, NEVER};
    const struct warp_inst *reader = warp->queued ? memory_queue_reader(sm, slot) : NULL;
    if (reader)
        return (struct wait){reader->space == SPACE_SHARED ? WAIT_SHARED : WAIT_GLOBAL, NEVER};
    return (struct wait){WAIT_ALU,
                         max_u64(warp->stalled_until, board->epoch + (latest >> BYPASS_BITS))};
}

static inline void file_warp(struct sm *sm, uint32_t slot, enum wait_kind kind, uint64_t cycle)
{
    struct warp *warp = &sm->warps[slot];
    const struct modern_warp *own = &modern_of(sm)->warps[slot];
    const bool waits = own->operands_at > cycle;
    const bool is_fetched = own->fetched_at <= cycle;
    const uint64_t change =
        min_u64(never_if(!waits, own->operands_at), never_if(is_fetched, own->fetched_at));
    sm->ready.fetched = (sm->ready.fetched & ~warp->bit) | only_if(is_fetched, warp->bit);
    warp_await(sm, warp, (enum wait_kind)only_if(waits, kind));
    if (change != NEVER)
        timer_set(sm, slot, change);
    sm_wake_scheduler(sm, slot);
}

void scoreboard_review(struct sm *sm, uint32_t slot, uint64_t cycle)
{
    const struct wait wait = wait_of(sm, slot);
    modern_of(sm)->warps[slot].operands_at = wait.until;
    file_warp(sm, slot, wait.kind, cycle);
}

void scoreboard_pass_time(struct sm *sm, uint32_t slot)
{
    file_warp(sm, slot, sm->warps[slot].awaits, sm->clock);
}

bool scoreboard_awaits_memory(const struct sm *sm, uint32_t slot)
{
    return sm->ready.awaiting[WAIT_GLOBAL] & bit(slot);
}

static bool is_filed_as_of(const struct sm *sm, uint32_t slot, uint64_t cycle)
{
    const struct wait wait = wait_of(sm, slot);
    const uint64_t waiting = wait.until > cycle ? bit(slot) : 0;
    return (sm->ready.awaiting[wait.kind] & bit(slot)) == waiting &&
           (warps_awaiting_registers(sm) & bit(slot)) == waiting &&
           (sm->ready.fetched >> slot & 1) == (modern_of(sm)->warps[slot].fetched_at <= cycle);
}

/* A warp that has just issued is filed as of the next cycle. */
const char *scoreboard_check_sets(const struct sm *sm)
{
    FOR_EACH_BIT (slot, sm->running)
        if (modern_of(sm)->warps[slot].fetched_at != NEVER &&
            !is_filed_as_of(sm, (uint32_t)slot, sm->clock) &&
            !is_filed_as_of(sm, (uint32_t)slot, sm->clock + 1))
            return "the set of warps that await a register";
    return NULL;
}

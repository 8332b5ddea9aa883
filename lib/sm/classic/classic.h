/* GPGPU-Sim's pipeline, which the SM* presets use. Each stage has a file.
 *
 *   fetch -> buffers -> issue -> issue latches -> collector -> execute latches -> ALUs -> writeback
 *                                                                              -> load/store */
#ifndef SM_CLASSIC_CLASSIC_H
#define SM_CLASSIC_CLASSIC_H

#include "sm/state.h"

/* register_banks.h explains the two ways of keeping the reads that wait for a bank. */
enum { PACKED_BANKS = BANK_PATTERNS };

struct bank_layout {
    bool are_packed;
    uint32_t queue_size;
    uint32_t sub_core_stride;                   /* in a set of banks; 0 without sub-cores */
    uint8_t place[SCOREBOARD_ROWS + MAX_WARPS]; /* likewise, by register plus warp slot */
};

/* Tables that follow from the configuration, and serve every SM. */
struct classic_layout {
    struct pool_layout {
        uint64_t units;
        uint64_t units_of[MAX_SCHEDULERS];    /* those that a scheduler's instructions may use */
        uint8_t search_after[MAX_COLLECTORS]; /* where a port looks after serving a unit */
    } pools[POOL_COUNT];
    uint32_t pool_count;                   /* 1 with only the generic pool */
    uint64_t units_behind[MAX_PIPE_WIDTH]; /* those that can feed an execute latch */
    bool ports_never_compete;
    uint32_t sharers[MAX_PIPE_WIDTH]; /* the latches open to a scheduler, and the other way round */
    uint32_t result_slots;            /* enough for the longest latency */
    struct bank_layout banks;
};

/* What the collector needs to know of an instruction. Having it at hand spares the host a wait. */
struct collected_inst {
    uint32_t number;
    uint16_t bank_reads; /* if they are packed */
    uint8_t pipe;
    uint8_t scheduler;
};

/* A pipe's issue latches. Only their oldest instruction ever leaves, so they form a queue. */
struct issue_latches {
    uint32_t head;
    uint32_t count;
    struct collected_inst insts[MAX_PIPE_WIDTH];
};

/* A pipe's execute latches. With sub-cores, each scheduler has its own. */
struct latch_set {
    uint32_t occupied;
    uint32_t all;
    uint64_t awaited_by; /* collector units that are stuck behind these */
    uint32_t insts[MAX_PIPE_WIDTH];
};

struct collector {
    uint64_t occupied; /* sets of units */
    uint64_t reading;
    uint64_t stuck; /* ready, but it found its execute latch full, and none has been freed since */
    uint64_t banks_written; /* in this cycle */
    uint32_t sets_waiting;  /* issue latch sets with an instruction, in the ports' order */
    uint32_t sets_stuck;    /* its oldest found no unit, and none has been freed since */
    bool active;
    struct packed_reads {
        uint64_t counts[2];
        uint64_t odd_is_older;
    } packed;
    struct collected_inst units[MAX_COLLECTORS];
    struct queued_reads {
        uint64_t banks; /* those with any */
        uint8_t *units; /* a ring for each bank */
        struct {
            uint16_t head, tail;
        } ends[MAX_REGISTER_BANKS];
        uint8_t left[MAX_COLLECTORS]; /* for each unit */
    } queued;
    uint8_t last_served[POOL_COUNT][MAX_COLLECTOR_PORTS];
};

/* The ring of results is short, and so stays in the host's cache, until a long operation comes. */
enum { FIRST_RESULT_SLOTS = 64, MAX_RESULT_SLOTS = 1024 };

struct alus {
    uint32_t pipes_waiting; /* those with an instruction in an execute latch */
    uint32_t slot_count;
    uint64_t next_accept;
    uint64_t next_result;
    struct result_slot { /* what is written back in one cycle; a ring of them */
        uint32_t first;
        uint32_t count;
    } * results;
    uint64_t slots_used[MAX_RESULT_SLOTS / 64];
    struct alu {
        uint64_t free; /* when it can accept again */
        uint64_t last_result;
    } units[MAX_PIPE_WIDTH][PIPE_MEM];
};

struct classic {
    _Alignas(HOST_LINE_BYTES) const struct classic_layout *layout;
    uint64_t fetchable;   /* warps whose buffer is empty */
    uint32_t fetch_latch; /* a warp slot, or NO_WARP */
    uint32_t fetch_from;
    struct alus alus;
    struct collector collector;
    struct issue_latches issue_latches[PIPE_COUNT];
    struct latch_set execute_latches[PIPE_COUNT];
    struct cache icache;

    /* By register first, since all warps use the same few. */
    _Alignas(HOST_LINE_BYTES) uint8_t scoreboard[SCOREBOARD_ROWS * MAX_WARPS];
};

static inline struct classic *classic_of(const struct sm *sm)
{
    return sm_pipeline_state(sm);
}

static inline const struct classic_layout *layout_of(const struct sm *sm)
{
    return classic_of(sm)->layout;
}

/* ---- The stages ---- */

/* All kernels share these addresses, and the cache is never flushed. */
#define PROGRAM_BASE UINT64_C(0xF0000000)

MUST_CHECK bool fetch_init(struct sm *sm, struct region *region);
void fetch_cycle(struct sm *sm);
void fetch_warm(struct sm *sm, uint64_t code_id, const struct warm_run *code);

void issue_cycle(struct sm *sm);
enum stat_id issue_structural_stall(const struct sm *sm, uint32_t scheduler, uint64_t ready);

void collector_lay_out(struct classic_layout *layout, const struct sm_model *model);
MUST_CHECK bool collector_init(struct sm *sm, struct region *region);
void collector_cycle(struct sm *sm);

/* Puts an instruction in a free issue latch. */
void collector_offer(struct sm *sm, struct collected_inst inst);

MUST_CHECK bool alu_init(struct sm *sm, struct region *region);
void alu_write_back(struct sm *sm);
void alu_accept(struct sm *sm);

/* The load/store unit's latches: ldst_work.c sends an instruction's accesses on their way, and
 * ldst_return.c moves them along. ldst_cycle must be run in the cycle `ldst.wake`. After it,
 * ldst_accept fills an empty work latch with an instruction that starts in the next cycle. */
void ldst_cycle(struct sm *sm);
void ldst_accept(struct sm *sm, uint32_t number);
void ldst_work(struct sm *sm, uint64_t step);

/* In dump.c. */
void classic_dump_warp(const struct sm *sm, uint32_t slot, FILE *file);
void classic_dump(const struct sm *sm, uint64_t now, FILE *file);

/* ---- Execute latches ---- */

/* The set must not be empty. */
static inline uint32_t latch_of_oldest(const struct sm *sm, const struct latch_set *set)
{
    uint32_t oldest = lowest_bit(set->occupied);
    FOR_EACH_BIT (latch, set->occupied & (set->occupied - 1)) {
        const bool older =
            sm_inst(sm, set->insts[latch])->age < sm_inst(sm, set->insts[oldest])->age;
        oldest = older ? (uint32_t)latch : oldest;
    }
    return oldest;
}

/* The latches of a set that a scheduler's instruction could enter. */
static inline uint32_t latches_free(const struct sm *sm, const struct latch_set *set,
                                    uint32_t scheduler)
{
    return ~set->occupied & set->all & layout_of(sm)->sharers[scheduler];
}

static inline void latch_fill(struct latch_set *set, uint32_t free_latches, uint32_t inst)
{
    const uint32_t latch = lowest_bit(free_latches);
    set->occupied |= 1U << latch;
    set->insts[latch] = inst;
}

/* A backed-up scheduler's stall has another cause once its execute latch fills or empties. */
static inline void latch_changed(struct sm *sm, uint32_t latch)
{
    sm->awake_schedulers |= sm->backed_up & layout_of(sm)->sharers[latch];
}

/* Takes an instruction out of an execute latch, which may unblock the stages behind. */
static inline uint32_t latch_take_for_unit(struct sm *sm, struct latch_set *set, uint32_t latch)
{
    set->occupied &= ~(1U << latch);
    const uint64_t unstuck = set->awaited_by & layout_of(sm)->units_behind[latch];
    set->awaited_by &= ~unstuck;
    classic_of(sm)->collector.stuck &= ~unstuck;
    classic_of(sm)->collector.active |= unstuck != 0;
    latch_changed(sm, latch);
    return set->insts[latch];
}

#endif

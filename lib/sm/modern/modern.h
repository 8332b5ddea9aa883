/* The pipeline of the cards since Volta. gpusim-cards(7) describes it.
 *
 *   L1 -> L0 instruction caches -> issue -> register banks -> arithmetic pipes
 *                                        -> memory queue -> load/store unit
 *
 * All but the L1 instruction cache and the load/store unit come once for each sub-core. A card has
 * no operand collector and no scoreboard: its compiler writes in each instruction how long to wait.
 * Traces lack those control codes, so the waits are worked out here from the registers.
 *
 * Nothing can delay arithmetic once it has issued, so the time of its result is noted at once and
 * the instruction is done with. All times are of the SM's own clock. */
#ifndef SM_MODERN_MODERN_H
#define SM_MODERN_MODERN_H

#include "sm/state.h"

/* What decoding adds to an instruction. */
enum trait {
    SETS_PREDICATE = 1 << 0,
    READS_PREDICATE = 1 << 1, /* as an operand, which is sooner than as a guard */
    IS_CONTROL = 1 << 2,      /* the warp's next instruction waits out its latency */
    IS_JUMP = 1 << 3,         /* a branch or an exit, which the latest comparison guards */
    HAS_QUEUE = 1 << 4,       /* its pipe takes a few instructions ahead of their turn */
    ANY_BANKS = 1 << 5,       /* its registers were not chosen for their banks */
    MANY_SOURCES = 1 << 6,    /* some lie beyond the first USUAL_SOURCES */
};

/* The bypass network that an instruction's result leaves on, and its operands come in on. */
enum bypass { BYPASS_NONE, BYPASS_ALU, BYPASS_FMA, BYPASS_UNIFORM, BYPASSES };

enum {
    PIPE_IMAD = PIPE_MEM - 1, /* where FP32 has 32 lanes, the 16 that also multiply integers */
    REGISTER_BANKS = 2,
    OPERAND_SLOTS = 3,
    MEMORY_QUEUE_ENTRIES = 5,
    TIMER_SLOTS = 64,
    ROWS_A_GROUP = 8,
};

struct modern_warp {
    _Alignas(HOST_LINE_BYTES) uint64_t stalled_until; /* by control, a barrier or a predicate */
    uint64_t fetched_at;                              /* when its next instruction is there */
    uint64_t operands_at; /* and when its wait for them ends; NEVER if something else will end it */
    uint64_t predicate_at; /* when its latest comparison ends */
    uint32_t line;         /* of the instruction cache, that it is running in */
    uint8_t queued;        /* instructions in the memory queue */
};

/* scoreboard.h explains it. The warps run the same code, so the rows that they use lie together and
 * the rest are never touched. */
struct scoreboard {
    uint16_t (*rows)[MAX_WARPS]; /* SCOREBOARD_ROWS of them */
    uint64_t used_groups;        /* of ROWS_A_GROUP: those in which a result has been noted */
    uint64_t epoch;              /* what its times count from */
};

struct icache {
    uint32_t sets;
    uint32_t count; /* of lines. Most code is short, so a way is added only when a set needs it */
    uint32_t fills;
    struct region *region;
    uint64_t first_settled, settled_lines; /* a run of lines that are known to need no search */
    struct icache_line {
        uint64_t tag;
        uint64_t arrival;
        uint32_t order;      /* of its fill */
        bool has_prefetched; /* the lines after it have been asked for */
    } * lines;
};

struct sub_core {
    uint32_t closed_pipes; /* the less busy ones whose `opens` may not have passed */
    uint64_t next_opening; /* the earliest of those */
    uint64_t opens[PIPE_COUNT];
    uint64_t unit_free[PIPE_COUNT];

    uint64_t blocked_until; /* an instruction has yet to get its register reads */
    uint64_t bank_free[REGISTER_BANKS];
    uint16_t reuse[OPERAND_SLOTS][REGISTER_BANKS]; /* a warp slot and a register; 0 if empty */

    struct memory_queue {
        uint32_t count;
        uint64_t address_stage_free;
        struct queued_inst {
            uint64_t due;
            uint32_t number;
        } entries[MEMORY_QUEUE_ENTRIES]; /* the oldest first */
    } queue;
    struct icache l0;
};

struct modern {
    _Alignas(HOST_LINE_BYTES) uint64_t starting; /* warps whose block has just begun */
    uint64_t queue_due;                          /* the earliest head of the memory queues */
    uint64_t ldst_free;                          /* in quarters of a cycle */
    uint64_t accessed_code_id;                   /* of the launch that made the latest access */
    uint64_t timers_set;
    uint64_t timers[TIMER_SLOTS]; /* the warps to look at again, in a ring of cycles */
    struct scoreboard scoreboard;
    struct icache l1_icache;
    struct sub_core *sub_cores;
    struct modern_warp warps[MAX_WARPS];
};

static inline struct modern *modern_of(const struct sm *sm)
{
    return sm_pipeline_state(sm);
}

/* Has the warp looked at again in a later cycle. For a distant one, that happens on the way too. */
static inline void timer_set(struct sm *sm, uint32_t slot, uint64_t cycle)
{
    struct modern *modern = modern_of(sm);
    const uint64_t place = min_u64(cycle, sm->clock + TIMER_SLOTS - 1) % TIMER_SLOTS;
    modern->timers[place] |= bit(slot);
    modern->timers_set |= bit(place);
}

/* ---- decode.c and operands.c ---- */

void modern_decode(struct decoded_inst *inst, const struct sm_config *config,
                   const struct trace_header *kernel);

/* Gives the instruction the registers that it really has, which are not all that a trace lists. */
void operands_decode(struct decoded_inst *inst, const struct trace_header *kernel);

/* ---- icache.c ---- */

MUST_CHECK bool icache_init(struct icache *cache, uint32_t kib, struct region *region);

/* The warp will want its next instruction in `cycle`. Sets when it is there. */
void icache_fetch(struct sm *sm, uint32_t slot, uint64_t cycle);

void icache_warm(struct sm *sm, uint64_t code_id, const struct warm_run *code);

/* ---- issue.c ---- */

void modern_issue(struct sm *sm, uint32_t scheduler);
enum stat_id modern_structural_stall(const struct sm *sm, uint32_t scheduler, uint64_t ready);

/* ---- banks.c ---- */

/* Books the register reads of an arithmetic instruction that issues now. */
void banks_read(struct sm *sm, struct sub_core *core, const struct warp_inst *inst);

/* ---- memory_queue.c ---- */

/* An instruction reaches the load/store unit this many cycles after its issue, at the soonest. */
enum { SHARED_QUEUE_CYCLES = 9, GLOBAL_QUEUE_CYCLES = 11 };

void memory_queue_push(struct sm *sm, uint32_t number);

/* Moves an instruction on to the load/store unit, if one is due and the unit takes it. */
void memory_queue_cycle(struct sm *sm);
uint64_t memory_queue_next_event(const struct sm *sm);

/* The warp's queued instruction, if any, that has yet to read what its next one will write. */
const struct warp_inst *memory_queue_reader(const struct sm *sm, uint32_t slot);

/* ---- wavefronts.c and l1.c: the load/store unit ---- */

/* Instructions wait while this many sectors are on their way to their lookups. */
enum { LOOKUP_QUEUE_SECTORS = 512, LOOKUPS_A_CYCLE = 16, RELEASES_A_CYCLE = 4 };

/* A shared access needs none. */
bool wavefronts_have_room(const struct sm *sm);
void wavefronts_start(struct sm *sm, uint32_t number);

/* Must be run in the cycle `ldst.wake`, and does nothing before. */
void l1_cycle(struct sm *sm);

/* ---- dump.c ---- */

void modern_dump_warp(const struct sm *sm, uint32_t slot, FILE *file);
void modern_dump(const struct sm *sm, uint64_t now, FILE *file);

#endif

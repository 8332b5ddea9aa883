/* The inside of an SM, less its pipeline (pipeline.h).
 *
 * Sets of warps and of schedulers are bit masks that are kept up to date as things happen. Each
 * part knows when it next has work, and is not run before then. */
#ifndef SM_STATE_H
#define SM_STATE_H

#include "base/hints.h"
#include "mem/cache_policies.h"
#include "sm/coalesce.h"
#include "sm/counts.h"
#include "sm/pipeline.h"
#include "sm/scheduler.h"

/* What will write a register. A warp that needs several counts as waiting for the last listed. */
enum wait_kind { WAIT_NOTHING, WAIT_ALU, WAIT_SHARED, WAIT_GLOBAL, WAIT_KINDS };

struct warp {
    uint64_t bit;              /* its slot, as a set */
    const struct trace_op *op; /* the next to issue */
    const struct trace_op *end;
    const uint64_t *addresses; /* that op's */
    const struct decoded_inst *program;
    const struct decoded_inst *next; /* that op's; stale once there is none */
    uint32_t unfinished;             /* instructions in flight, and stores not yet acknowledged */
    uint32_t registers_pending;      /* results that GPGPU-Sim's fence waits for */
    uint16_t scheduler_bit;
    uint8_t awaits;   /* enum wait_kind */
    uint8_t buffered; /* instructions, if the pipeline counts them */
    uint8_t block;
    uint8_t scheduler;
    uint8_t kernel_slot;
    uint8_t barrier; /* the named one that it waits at */
};

/* A warp's asynchronous copies. */
struct warp_copies {
    uint32_t groups; /* how many it has closed */
    uint32_t awaited_groups, awaited;
};

/* The load/store unit. Its times are steps, of which a cycle normally has one. Only the classic
 * pipeline uses the latches, and more than one bank. */
struct ldst {
    uint64_t wake, first_unseen; /* cycles: when it must run next, and the first not yet counted */
    uint32_t work;               /* the instruction in the work latch, which blocks all others */
    uint32_t accesses_left;
    uint64_t work_done; /* for shared memory, the step of its last pass */
    bool bypasses;
    bool blocked; /* by a full bank queue */
    uint8_t next_source;
    uint32_t writeback; /* the instruction in the writeback latch */
    uint32_t holding;   /* an instruction whose reply went round the L1 */
    uint32_t shared_first, shared_last, shared_count;
    uint32_t banks_in_use, banks_refused;
    uint64_t fill_port_free;
    struct queue responses;
    struct packet request; /* what the work's accesses have in common */
    struct access *accesses;
    struct last_slice last_slice;
    struct l1_bank {
        struct queue queue;
        uint8_t fail_reason; /* enum fail_reason */
    } * banks;
    struct cache l1;
};

/* A kernel's stores that have left the SM. */
struct posted_stores {
    uint64_t unacknowledged;
    struct launch *owed; /* the kernel, if a block of it has ended and is not yet counted */
};

/* In the tag of a request that is the TMA's or the constant cache's, not the load/store unit's. */
#define TAG_ASIDE (UINT32_C(1) << 31)

/* What the pipeline knows of each running warp's next instruction. */
struct readiness {
    uint64_t fetched;
    uint64_t awaiting[WAIT_KINDS];       /* it needs a register that such a unit will write */
    uint64_t wanting[PIPE_COUNT];        /* it is for this pipe */
    uint32_t full_pipes[MAX_SCHEDULERS]; /* for each scheduler, the pipes that take nothing now */
};

struct sm {
    _Alignas(HOST_LINE_BYTES) const struct sm_model *model;
    struct port *port;
    struct counters *counters;
    struct sm_probe *probe;
    struct pool insts; /* of struct warp_inst */
    uint64_t now;      /* the GPU's cycle */
    uint64_t clock;    /* the SM's own, which stops while it has no block */
    uint64_t cycles_stopped;
    uint64_t wake;       /* the GPU's cycle in which it next has work */
    uint64_t next_timer; /* likewise for a block's start, a policy, or Hopper's or constant units */
    uint64_t issued;
    uint64_t block_slots; /* in use */

    /* Sets of warp slots. */
    uint64_t resident;                             /* not yet retired */
    uint64_t running;                              /* with instructions left to issue */
    uint64_t retirable;                            /* with nothing left at all */
    uint64_t at_barrier, at_fence, held_by_memory; /* the last: by an atomic or by its copies */
    uint64_t async_held; /* those of `at_barrier` that Hopper's units hold, and not a BAR */

    /* Sets of schedulers. */
    uint32_t awake_schedulers; /* something has changed that may alter its choice */
    uint32_t backed_up;        /* it has a ready warp that did not issue */

    struct gpusim_self *picker; /* the warp scheduling policy, and its hook */
    uint32_t (*pick_warp)(struct gpusim_self *self, struct gpusim_scheduler *scheduler);
    bool picker_sleeps;
    bool tells_of_issues; /* some policy has that hook */

    uint32_t id;
    bool block_finished; /* for the cluster to notice and clear */

    struct readiness ready;
    struct ldst ldst;
    _Alignas(HOST_LINE_BYTES) struct warp warps[MAX_WARPS];
    uint64_t ages[MAX_WARPS]; /* each warp's place in the order of arrival */
    struct scheduler schedulers[MAX_SCHEDULERS];

    uint64_t held_slots; /* warp slots of resident blocks, retired or not */
    uint64_t warps_arrived;
    struct unit_policies *policies;
    uint64_t stopped_at; /* the GPU's first cycle with no block here */
    uint64_t occupancy_since;
    uint8_t warps_of_kernel[MAX_KERNEL_SLOTS];
    struct block blocks[MAX_BLOCKS];
    struct warp_copies copies[MAX_WARPS];
    uint32_t unacknowledged[MAX_WARPS]; /* posted stores, by the slot of the warp that made them */
    struct posted_stores *stores;       /* for each kernel slot */
    struct async_unit *async;           /* these two are null until they are needed */
    struct constant_unit *constants;
};

static inline void *sm_pipeline_state(const struct sm *sm)
{
    return (void *)(sm + 1);
}

/* ---- sm.c ---- */

/* Runs cycle `now`, if it has a block, and sets `wake`. */
void sm_cycle(struct sm *sm, uint64_t now);

/* Takes a reply at the start of cycle `now`, if there is room. */
bool sm_take_reply(struct sm *sm, const struct packet *reply, uint64_t now);

/* ---- residency.c ---- */

/* Starts the blocks that are due by the GPU's cycle `now`. */
void blocks_start(struct sm *sm, uint64_t now);
void warp_retire(struct sm *sm, uint32_t slot);

/* Counts the warps that have been resident since the last call, up to the SM's cycle `clock`. */
void occupancy_settle(struct sm *sm, uint64_t clock);

/* ---- policies.c ---- */

/* Before the warp moves on from the instruction. */
void sm_tell_of_issue(struct sm *sm, uint32_t slot);
void sm_reject_pick(struct sm *sm, uint32_t index, uint32_t slot, uint64_t ready);

/* ---- sync.c: barriers, fences and asynchronous copies ---- */

void sync_issue(struct sm *sm, struct warp_inst *inst);
void sync_warp_ended(struct sm *sm, uint32_t slot);
uint64_t sync_fences_clear(const struct sm *sm, uint64_t warps);
void sync_end_fences(struct sm *sm, uint64_t warps);
void sync_copy_done(struct sm *sm, const struct warp_inst *copy);
uint32_t sync_copies_in_flight(const struct sm *sm, uint32_t slot);

/* ---- dump.c, for the pipelines' parts of a dump ---- */

const char *pipe_name(uint32_t pipe);
void dump_inst(const struct sm *sm, uint32_t number, FILE *file); /* it ends the line */
void dump_queue(const char *name, const struct queue *queue, FILE *file);

/* ---- Small things that every part does ---- */

static inline struct warp_inst *sm_inst(const struct sm *sm, uint32_t number)
{
    return (struct warp_inst *)sm->insts.records + number;
}

static inline struct counters *warp_counters(const struct sm *sm, uint32_t slot)
{
    return &sm->counters[sm->warps[slot].kernel_slot];
}

static inline uint64_t warps_awaiting_registers(const struct sm *sm)
{
    const uint64_t *awaiting = sm->ready.awaiting;
    return awaiting[WAIT_ALU] | awaiting[WAIT_SHARED] | awaiting[WAIT_GLOBAL];
}

static inline void warp_await(struct sm *sm, struct warp *warp, enum wait_kind kind)
{
    sm->ready.awaiting[warp->awaits] &= ~warp->bit;
    sm->ready.awaiting[kind] |= warp->bit;
    warp->awaits = (uint8_t)kind;
}

/* Makes a warp's scheduler choose again. */
static inline void sm_wake_scheduler(struct sm *sm, uint64_t slot)
{
    sm->awake_schedulers |= sm->warps[slot].scheduler_bit;
}

static inline void sm_wake_schedulers(struct sm *sm)
{
    sm->awake_schedulers = (uint32_t)low_bits(sm->model->config.schedulers);
}

/* One of the things that keep a warp from retiring is over. */
static inline void warp_finish(struct sm *sm, uint32_t slot, uint32_t count)
{
    struct warp *warp = &sm->warps[slot];
    warp->unfinished -= count;
    if (!(sm->running & warp->bit) && !warp->unfinished)
        sm->retirable |= warp->bit;
}

/* An instruction is counted when it is complete, as far as its warp can tell. */
static inline void warp_count_inst(struct sm *sm, const struct warp_inst *inst)
{
    counts_add_inst(&sm->counters[inst->kernel_slot], inst);
    PROBE(sm, complete, inst);
    warp_finish(sm, inst->warp, 1);
}

static inline void inst_free(struct sm *sm, uint32_t number)
{
    sm_inst(sm, number)->flags = 0;
    pool_give_back(&sm->insts, number);
}

#endif

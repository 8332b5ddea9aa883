/* The state behind sm/hopper/async.h, which these share:
 *
 *   async.c        issue, holds and the cycle       tma.c        transfers
 *   mbarrier.c     phases and their waiters         warpgroup.c  wgmma
 *   tb_cluster.c   signals between blocks           rescue.c     waits that nothing can end
 *
 * Everything takes effect at issue, and all times are the GPU's cycles. */
#ifndef SM_HOPPER_ASYNC_UNIT_H
#define SM_HOPPER_ASYNC_UNIT_H

#include "sm/hopper/async.h"

enum hold { HOLD_MBARRIER, HOLD_TB_CLUSTER, HOLD_TRANSFERS, HOLD_WGMMA, HOLD_ARRIVALS, HOLD_KINDS };
enum { MBARRIER_BUCKETS = 32, WGMMA_GROUPS = 8 };

/* What an SM's shared memory moves in a cycle, and what its link to the cluster's other SMs does.
 */
enum { SHARED_BYTES_A_CYCLE = 128, PEER_BYTES_A_CYCLE = 16 };

struct mbarrier {
    uint32_t next; /* in its bucket */
    uint32_t address;
    int64_t expected, pending; /* arrivals: of each phase, and that this one still needs */
    int64_t bytes;             /* below 0 if they came before they were expected */
    uint64_t signals;          /* all that is kept where waits are estimated */
    uint64_t waiters;
    bool phase;
    bool is_initialised;
};

/* An operation on one mbarrier. */
struct signal {
    struct trace_target target;
    uint8_t kind; /* enum isa_async */
    bool drops;   /* later phases expect this many arrivals fewer */
};

/* A signal that waits for its warp's earlier LDGSTS. */
struct deferred {
    const struct trace_record *record;
    uint64_t age;
    uint32_t next;
    uint32_t copies_left;
};

struct transfer {
    const struct trace_record *record; /* null once it is over */
    uint64_t due;
    uint32_t next;
    uint32_t item, row, offset; /* of the next byte to ask for */
    uint32_t unanswered;        /* requests, and one more until all have left */
    uint32_t group;
    uint8_t warp;
    bool has_left; /* all its requests have, so its source in shared memory is free again */
};

struct message {
    uint64_t due;
    uint64_t serial; /* of the block, which may end before it comes */
    uint32_t next;
    uint8_t block;
    enum { MESSAGE_SIGNAL, MESSAGE_ARRIVALS, MESSAGE_RESCUE } kind;
    struct signal signal;
    uint32_t rank, arrivals;
};

/* Records of a pool, linked by their `next`. */
struct chain {
    uint32_t first, last;
};

struct async_warp {
    const struct trace_record *record; /* the next */
    uint64_t wait_line;                /* in the trace: the instruction that holds it */

    const struct trace_record *check; /* a phase check, of which these are still to pass */
    uint32_t target;
    uint32_t mbarrier;
    struct chain deferred;

    uint32_t tb_cluster_arrivals;

    uint32_t work; /* see async_begin_work */
    uint32_t transfers;
    uint32_t store_groups; /* how many it has closed */
    uint32_t awaited_groups, awaited_stores;

    uint64_t resume; /* from HOLD_WGMMA or HOLD_ARRIVALS */
    uint64_t wgmma_end;
    uint64_t wgmma_groups;
    uint64_t group_ends[WGMMA_GROUPS]; /* of the latest, in a ring */
};

struct async_block {
    uint64_t serial; /* never 0 while the block is resident */
    uint32_t rank;
    uint32_t busy;    /* transfers and deferred signals that are under way */
    uint32_t inbound; /* messages */
    bool lacks_values;
    uint32_t mbarriers[MBARRIER_BUCKETS];

    uint32_t ranks; /* the set of the thread block cluster's blocks, itself among them */
    struct peer {
        struct block_site site;
        uint64_t serial;
        uint32_t arrivals; /* at the thread block cluster's barrier: the fewest of any warp, as last
                              heard */
    } peers[MAX_TB_CLUSTER];
};

struct async_unit {
    uint64_t held[HOLD_KINDS];
    uint64_t awaiting_bytes; /* of those held by an mbarrier */
    uint64_t multiplying;
    uint64_t suspects; /* blocks whose thread block cluster may have come to a halt */
    uint64_t requests_sent;
    uint64_t wgmma_due;
    uint64_t arrivals_done; /* when the mbarrier unit will have served all the lanes so far */
    uint64_t tensor_free[MAX_PIPE_WIDTH];
    uint64_t shared_free[MAX_PIPE_WIDTH]; /* when shared memory will have served each unit */
    struct pool mbarriers, deferred, transfers, messages;
    struct chain unsent, answered; /* transfers */
    struct chain inbox;
    struct async_warp warps[MAX_WARPS];
    struct async_block blocks[MAX_BLOCKS];
};

/* `record_at` is a function from `owner` and a number to the record. */
#define CHAIN_APPEND(chain, record_at, owner, number)                                            \
    do {                                                                                         \
        record_at(owner, number)->next = 0;                                                      \
        *((chain)->first ? &record_at(owner, (chain)->last)->next : &(chain)->first) = (number); \
        (chain)->last = (number);                                                                \
    } while (0)

static inline struct mbarrier *mbarrier_at(const struct sm *sm, uint32_t number)
{
    return (struct mbarrier *)sm->async->mbarriers.records + number;
}

/* ---- async.c ---- */

void async_hold(struct sm *sm, uint32_t slot, enum hold hold);
void async_release(struct sm *sm, uint32_t slot);

/* Has async_cycle run in that cycle at the latest. */
static inline void async_wake(struct sm *sm, uint64_t cycle)
{
    sm->next_timer = min_u64(sm->next_timer, cycle);
}

/* Call when a block has lost one of the things that could keep it going. */
static inline void async_suspect(struct sm *sm, uint32_t block)
{
    sm->async->suspects |= bit(block);
    async_wake(sm, sm->now + 1);
}

/* Work that outlasts its instruction, and may signal an mbarrier. Its warp cannot retire. */
static inline void async_begin_work(struct sm *sm, uint32_t slot)
{
    sm->warps[slot].unfinished++;
    sm->async->warps[slot].work++;
    sm->async->blocks[sm->warps[slot].block].busy++;
}

static inline void async_end_work(struct sm *sm, uint32_t slot)
{
    warp_finish(sm, slot, 1);
    sm->async->warps[slot].work--;
    sm->async->blocks[sm->warps[slot].block].busy--;
    async_suspect(sm, sm->warps[slot].block);
}

/* ---- mbarrier.c ---- */

void mbarrier_issue(struct sm *sm, const struct warp_inst *inst, const struct trace_record *record);

/* `send` finds the block that the address names; `apply` is for this block whatever it names. */
void mbarrier_send(struct sm *sm, uint32_t block, struct signal signal);
void mbarrier_apply(struct sm *sm, uint32_t block, struct signal signal);

/* For a waiting warp: it stops waiting, or what it waits for comes about. */
void mbarrier_leave(struct sm *sm, uint32_t slot);
void mbarrier_force(struct sm *sm, uint32_t slot);

void mbarrier_forget_block(struct sm *sm, uint32_t block);

/* ---- tma.c ---- */

void tma_issue(struct sm *sm, uint32_t slot, const struct trace_record *record);
void tma_await_stores(struct sm *sm, uint32_t slot, uint64_t may_remain);

/* These return when they next have work. */
uint64_t tma_cycle(struct sm *sm);
uint64_t mbarrier_cycle(struct sm *sm);
uint64_t warpgroup_cycle(struct sm *sm);
uint64_t tb_cluster_cycle(struct sm *sm);

/* ---- warpgroup.c ---- */

void warpgroup_multiply(struct sm *sm, const struct warp_inst *inst);
void warpgroup_await(struct sm *sm, const struct warp_inst *inst);

/* ---- tb_cluster.c ---- */

/* The state of the thread block cluster's block of that rank, or null if it has none or that has
 * ended. */
struct async_block *tb_cluster_peer(const struct async_block *block, uint32_t rank);

/* A message to a block that is absent, or has no warp left to run, is lost. */
void tb_cluster_send(struct sm *sm, uint32_t block, uint32_t rank, struct message message);

/* Call when one of the block's warps has arrived at the thread block cluster's barrier, or has
 * ended. */
void tb_cluster_count_arrivals(struct sm *sm, uint32_t block);
void tb_cluster_wait(struct sm *sm, uint32_t slot);
void tb_cluster_leave(struct sm *sm, uint32_t block);

/* ---- rescue.c ---- */

/* If nothing can happen in the block's thread block cluster any more, has one of its waits ended.
 */
void rescue_if_halted(struct sm *sm, uint32_t block);
void rescue_block(struct sm *sm, uint32_t block);

#endif

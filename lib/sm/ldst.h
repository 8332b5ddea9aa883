/* The load/store unit: coalescing, the shared banks, the L1 and the way out to memory. A pipeline
 * decides when each of these steps is taken. */
#ifndef SM_LDST_H
#define SM_LDST_H

#include "sm/state.h"

/* ---- ldst_plan.c ---- */

/* Coalesces a global or local instruction into `ldst.accesses`, and returns how many there are. */
uint32_t ldst_plan_accesses(struct sm *sm, uint32_t number);

/* The passes that an instruction's addresses need over the banks; and counting a shared one's. */
uint32_t ldst_bank_passes(const struct sm *sm, const struct warp_inst *inst);
void ldst_count_passes(struct sm *sm, const struct warp_inst *inst, uint32_t passes);

/* ---- ldst.c ---- */

MUST_CHECK bool ldst_init(struct sm *sm, struct region *region);

/* Looks up the head of a bank's queue. False on a reservation fail, which leaves it there. */
bool ldst_look_up(struct sm *sm, struct l1_bank *bank, uint64_t step);

/* Takes an access whose fill has come from its MSHR. Returns its load, or NO_INST if it has none.
 */
uint32_t ldst_release_waiter(struct sm *sm);

/* One access of a load has its data; with the last, the load is over. */
void ldst_complete_access(struct sm *sm, uint32_t number);

/* For a store, a fence, or a load that had nothing to access. */
void ldst_complete_at_once(struct sm *sm, uint32_t number);

/* Counts the stalls that went on while the unit slept, up to the SM's cycle `clock`. */
void ldst_settle(struct sm *sm, uint64_t clock);

/* ---- stores.c: stores that their warps do not wait for, though their kernel does ---- */

/* The store has just been sent. */
void stores_post(struct sm *sm, const struct packet *store);
void stores_acknowledge(struct sm *sm, const struct packet *reply);

/* Counts a block that has ended as done, now or once the SM's stores are. */
void stores_end_block(struct sm *sm, struct launch *launch);

/* ---- Small steps ---- */

/* The first thing in a cycle in which the unit runs. */
static inline void ldst_begin_cycle(struct sm *sm)
{
    struct ldst *ldst = &sm->ldst;
    if (ldst->blocked || ldst->banks_refused)
        ldst_settle(sm, sm->clock);
    ldst->first_unseen = sm->clock + 1;
    cache_set_time(&ldst->l1, sm->now);
}

/* The last. False if no prefetch was waiting. */
static inline bool ldst_issue_prefetch(struct sm *sm)
{
    if (!sm->ldst.l1.policies || !cache_has_prefetches(&sm->ldst.l1))
        return false;
    cache_issue_prefetch(&sm->ldst.l1, sm->now);
    return true;
}

/* Makes the request for one of the planned accesses. */
static inline void ldst_fill_in(struct sm *sm, struct packet *request, const struct access *access)
{
    const struct address_map *map = sm->model->map;
    const uint32_t slice = sm->model->plain
                               ? address_slice(map, access->address)
                               : address_next_slice(map, access->address, &sm->ldst.last_slice);
    *request = sm->ldst.request;
    request->bytes = access->bytes;
    request->address = access->address;
    request->created = (uint32_t)sm->now;
    request->slice = (uint16_t)slice;
    request->size = access->size;
    request->sectors = access->sectors;
}

/* Shared loads wait out their latency in a list, in order. */
static inline void ldst_append_shared(struct sm *sm, uint32_t number, uint64_t due)
{
    struct ldst *ldst = &sm->ldst;
    sm_inst(sm, number)->age = due;
    *(ldst->shared_count++ ? &sm_inst(sm, ldst->shared_last)->next : &ldst->shared_first) = number;
    ldst->shared_last = number;
}

static inline uint64_t ldst_shared_due(const struct sm *sm)
{
    return sm->ldst.shared_count ? sm_inst(sm, sm->ldst.shared_first)->age : NEVER;
}

static inline uint32_t ldst_pop_shared(struct sm *sm)
{
    const uint32_t number = sm->ldst.shared_first;
    sm->ldst.shared_first = sm_inst(sm, number)->next;
    sm->ldst.shared_count--;
    return number;
}

/* An atomic has had its last reply. */
static inline void ldst_release_atomic(struct sm *sm, const struct warp_inst *inst)
{
    if ((inst->flags & (ISA_ATOMIC | INST_POSTED)) == ISA_ATOMIC && inst->op.mask) {
        sm->held_by_memory &= ~bit(inst->warp);
        sm_wake_scheduler(sm, inst->warp);
    }
}

/* A load that writes no register is over for its warp once its accesses have left. A posted
 * reduction lets its warp go on, but not retire. */
static inline bool ldst_warp_awaits(const struct warp_inst *load)
{
    return load->destination != NO_REGISTER || load->space == SPACE_SHARED ||
           (load->flags & INST_POSTED);
}

#endif

/* mbarriers. A phase is complete when it has had all its arrivals and all the bytes that it was
 * told to expect. A check names a phase by its parity, and passes once that is not the present one.
 */
#include "sm/hopper/async_unit.h"

enum { LANES_IN_TWO_CYCLES = 5 };

static uint32_t *bucket_for(const struct sm *sm, uint32_t block, uint32_t address)
{
    return &sm->async->blocks[block].mbarriers[trace_mbarrier_number(address) % MBARRIER_BUCKETS];
}

/* The block's barrier at that offset, or 0. */
static uint32_t find(const struct sm *sm, uint32_t block, uint32_t address)
{
    uint32_t number = *bucket_for(sm, block, address);
    while (number && trace_mbarrier_number(mbarrier_at(sm, number)->address) !=
                         trace_mbarrier_number(address))
        number = mbarrier_at(sm, number)->next;
    return number;
}

/* One that the trace never initialises expects one arrival. */
static uint32_t find_or_add(struct sm *sm, uint32_t block, uint32_t address)
{
    uint32_t number = find(sm, block, address);
    if (number)
        return number;
    uint32_t *bucket = bucket_for(sm, block, address);
    number = pool_take(&sm->async->mbarriers);
    *mbarrier_at(sm, number) =
        (struct mbarrier){.next = *bucket, .address = address, .expected = 1, .pending = 1};
    return *bucket = number;
}

void mbarrier_forget_block(struct sm *sm, uint32_t block)
{
    for (uint32_t i = 0; i < MBARRIER_BUCKETS; i++)
        for (uint32_t number = sm->async->blocks[block].mbarriers[i]; number;
             number = mbarrier_at(sm, number)->next)
            pool_give_back(&sm->async->mbarriers, number);
}

/* ---- Waiting ---- */

static bool is_estimated(const struct sm *sm, uint32_t block)
{
    return sm->async->blocks[block].lacks_values;
}

static const struct trace_target *awaited_by(const struct sm *sm, uint64_t slot)
{
    const struct async_warp *warp = &sm->async->warps[slot];
    return &trace_record_targets(warp->check)[warp->target];
}

/* A warp that waits for bytes is stalled by memory, and any other by its fellows. */
static void classify_waiters(struct sm *sm, uint32_t block, const struct mbarrier *barrier)
{
    struct async_unit *unit = sm->async;
    const bool expects_bytes = barrier->bytes > 0 && !is_estimated(sm, block);
    const uint64_t changed =
        barrier->waiters & (expects_bytes ? ~unit->awaiting_bytes : unit->awaiting_bytes);
    unit->awaiting_bytes ^= changed;
    FOR_EACH_BIT (slot, changed)
        sm_wake_scheduler(sm, slot);
}

/* Goes through the warp's targets, and holds it at the first that does not pass. */
static void check_targets(struct sm *sm, uint32_t slot)
{
    struct async_warp *warp = &sm->async->warps[slot];
    const uint32_t block = sm->warps[slot].block;
    for (; warp->target < warp->check->item_count; warp->target++) {
        const struct trace_target *target = awaited_by(sm, slot);
        warp->mbarrier = find_or_add(sm, block, target->address);
        struct mbarrier *barrier = mbarrier_at(sm, warp->mbarrier);
        if (is_estimated(sm, block) ? barrier->signals < target->value
                                    : barrier->phase == target->value) {
            barrier->waiters |= bit(slot);
            classify_waiters(sm, block, barrier);
            async_hold(sm, slot, HOLD_MBARRIER);
            return;
        }
    }
    if (sm->async_held & bit(slot))
        async_release(sm, slot);
}

static void let_pass(struct sm *sm, struct mbarrier *barrier, uint64_t warps)
{
    barrier->waiters &= ~warps;
    FOR_EACH_BIT (slot, warps) {
        sm->async->warps[slot].target++;
        check_targets(sm, (uint32_t)slot);
    }
}

static void count_signals(struct sm *sm, struct mbarrier *barrier, uint64_t signals)
{
    uint64_t satisfied = 0;
    barrier->signals += signals;
    FOR_EACH_BIT (slot, barrier->waiters)
        satisfied |= (uint64_t)(awaited_by(sm, slot)->value <= barrier->signals) << slot;
    let_pass(sm, barrier, satisfied);
}

void mbarrier_leave(struct sm *sm, uint32_t slot)
{
    mbarrier_at(sm, sm->async->warps[slot].mbarrier)->waiters &= ~bit(slot);
    async_release(sm, slot);
}

/* ---- Signals ---- */

/* Arrivals beyond those that the phase needed count towards the next. */
static void end_phase_if_complete(struct sm *sm, uint32_t block, struct mbarrier *barrier)
{
    if (barrier->pending > 0 || barrier->bytes) {
        classify_waiters(sm, block, barrier);
        return;
    }
    const int64_t phases = 1 + -barrier->pending / barrier->expected;
    barrier->pending += phases * barrier->expected;
    barrier->phase ^= phases % 2;
    let_pass(sm, barrier, barrier->waiters);
}

void mbarrier_force(struct sm *sm, uint32_t slot)
{
    const uint32_t block = sm->warps[slot].block;
    struct mbarrier *barrier = mbarrier_at(sm, sm->async->warps[slot].mbarrier);
    if (is_estimated(sm, block)) {
        let_pass(sm, barrier, bit(slot));
        return;
    }
    barrier->pending = barrier->bytes = 0;
    end_phase_if_complete(sm, block, barrier);
}

static int64_t arrivals_of(struct signal signal)
{
    switch (signal.kind) {
    case ASYNC_ARRIVE_MANY:
        return (int64_t)signal.target.value;
    case ASYNC_ARRIVE:
    case ASYNC_ARRIVE_EXPECT:
    case ASYNC_COPIES_ARRIVE:
        return 1;
    default:
        return 0;
    }
}

static int64_t bytes_expected_by(struct signal signal)
{
    switch (signal.kind) {
    case ASYNC_ARRIVE_EXPECT:
    case ASYNC_EXPECT:
        return (int64_t)signal.target.value;
    case ASYNC_COMPLETE:
        return -(int64_t)signal.target.value;
    case ASYNC_EXPECT_ONE:
        return 1;
    case ASYNC_COPIES_COMPLETE:
        return -1;
    default:
        return 0;
    }
}

void mbarrier_apply(struct sm *sm, uint32_t block, struct signal signal)
{
    const uint32_t number = find_or_add(sm, block, signal.target.address);
    struct mbarrier *barrier = mbarrier_at(sm, number);
    if (signal.kind == ASYNC_COMPLETE) /* the bytes have been written here */
        async_use_shared(sm, signal.target.value * signal.target.lanes / SHARED_BYTES_A_CYCLE);
    if (is_estimated(sm, block)) {
        count_signals(sm, barrier, signal.target.value);
        return;
    }
    if (signal.kind == ASYNC_INIT) {
        *barrier = (struct mbarrier){.next = barrier->next,
                                     .address = signal.target.address,
                                     .expected = (int64_t)signal.target.value,
                                     .pending = (int64_t)signal.target.value,
                                     .waiters = barrier->waiters,
                                     .is_initialised = true};
    }
    const int64_t arrivals = arrivals_of(signal) * signal.target.lanes;
    barrier->bytes += bytes_expected_by(signal) * signal.target.lanes;
    barrier->pending -= arrivals;
    if (signal.drops)
        barrier->expected = barrier->expected > arrivals ? barrier->expected - arrivals : 1;
    end_phase_if_complete(sm, block, barrier);
}

/* An address is the block's own if it has its rank, or is the one that it initialised. */
void mbarrier_send(struct sm *sm, uint32_t block, struct signal signal)
{
    const uint32_t address = signal.target.address;
    const uint32_t rank = address >> MBARRIER_RANK_SHIFT;
    const uint32_t number = find(sm, block, address);
    const bool is_own = rank == sm->async->blocks[block].rank ||
                        (number && mbarrier_at(sm, number)->is_initialised &&
                         mbarrier_at(sm, number)->address == address);
    if (is_own || signal.kind == ASYNC_INIT || is_estimated(sm, block))
        mbarrier_apply(sm, block, signal);
    else
        tb_cluster_send(sm, block, rank,
                        (struct message){.kind = MESSAGE_SIGNAL, .signal = signal});
}

static void send_all(struct sm *sm, uint32_t slot, const struct trace_record *record, bool drops)
{
    for (uint32_t i = 0; i < record->item_count; i++)
        mbarrier_send(sm, sm->warps[slot].block,
                      (struct signal){trace_record_targets(record)[i], record->kind, drops});
}

/* ---- Signals that follow a warp's LDGSTS ---- */

static struct deferred *deferred_at(const struct sm *sm, uint32_t number)
{
    return (struct deferred *)sm->async->deferred.records + number;
}

static void defer(struct sm *sm, const struct warp_inst *inst, const struct trace_record *record)
{
    const uint32_t copies = sync_copies_in_flight(sm, inst->warp);
    if (!copies) {
        send_all(sm, inst->warp, record, false);
        return;
    }
    const uint32_t number = pool_take(&sm->async->deferred);
    *deferred_at(sm, number) =
        (struct deferred){.record = record, .age = inst->age, .copies_left = copies};
    CHAIN_APPEND(&sm->async->warps[inst->warp].deferred, deferred_at, sm, number);
    async_begin_work(sm, inst->warp);
}

SELDOM_RUN void async_copy_done(struct sm *sm, const struct warp_inst *copy)
{
    struct chain *chain = &sm->async->warps[copy->warp].deferred;
    for (uint32_t number = chain->first; number; number = deferred_at(sm, number)->next)
        deferred_at(sm, number)->copies_left -= copy->age < deferred_at(sm, number)->age;
    while (chain->first && !deferred_at(sm, chain->first)->copies_left) {
        const struct deferred ready = *deferred_at(sm, chain->first);
        pool_give_back(&sm->async->deferred, chain->first);
        chain->first = ready.next;
        send_all(sm, copy->warp, ready.record, false);
        async_end_work(sm, copy->warp);
    }
}

/* ---- Issue ---- */

/* An SM's signals are served in turn, a few lanes at a time, and a warp waits for its last. */
static void take_turn(struct sm *sm, const struct warp_inst *inst)
{
    struct async_unit *unit = sm->async;
    unit->arrivals_done = max_u64(unit->arrivals_done, sm->now) +
                          divide_up(UINT64_C(2) * count_bits(inst->op.mask), LANES_IN_TWO_CYCLES);
    if (unit->arrivals_done <= sm->now + 1)
        return;
    unit->warps[inst->warp].resume = unit->arrivals_done;
    async_hold(sm, inst->warp, HOLD_ARRIVALS);
    async_wake(sm, unit->arrivals_done);
}

uint64_t mbarrier_cycle(struct sm *sm)
{
    uint64_t next = NEVER;
    FOR_EACH_BIT (slot, sm->async->held[HOLD_ARRIVALS]) {
        if (sm->async->warps[slot].resume <= sm->now)
            async_release(sm, (uint32_t)slot);
        else
            next = min_u64(next, sm->async->warps[slot].resume);
    }
    return next;
}

void mbarrier_issue(struct sm *sm, const struct warp_inst *inst, const struct trace_record *record)
{
    struct async_warp *warp = &sm->async->warps[inst->warp];
    if (trace_record_waits(record)) {
        warp->check = record;
        warp->target = 0;
        check_targets(sm, inst->warp);
    } else if (record->kind == ASYNC_COPIES_ARRIVE || record->kind == ASYNC_COPIES_COMPLETE) {
        defer(sm, inst, record);
    } else if (record->kind != ASYNC_TEST) {
        send_all(sm, inst->warp, record, isa_has_modifier(inst->decoded->traced->opcode, "OPTOUT"));
        take_turn(sm, inst);
    }
}

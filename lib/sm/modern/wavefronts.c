/* The front of the load/store unit. Shared memory and the L1 are one array of banks, which serves
 * one wavefront a cycle: at most a word from each bank, and for the L1 at most four lines' tags.
 * An instruction holds the array for as many wavefronts as it needs. Its data goes back to its
 * sub-core at half that rate, so each wavefront after the first adds two cycles to its latency. */
#include "sm/hopper/async.h"
#include "sm/ldst.h"
#include "sm/modern/modern.h"
#include "sm/shared_banks.h"

enum { WORD_BYTES = 4, RETURN_CYCLES = 2 };

static inline bool share_a_line(const struct access *a, const struct access *b)
{
    return a->address / BLOCK_BYTES == b->address / BLOCK_BYTES;
}

/* The tags have four banks. Neighbouring lines are in different ones, but a run of lines seldom
 * starts at the first, and scattered lines collide now and then. These means, in quarters of a
 * cycle, are fitted to the rates of strided loads on an A100 and an H200. */
static inline uint32_t tag_quarters(const struct access *accesses, uint32_t count)
{
    uint32_t lines = 1;
    for (uint32_t i = 1; i < count; i++)
        lines += !share_a_line(&accesses[i], &accesses[i - 1]);
    const uint64_t span =
        accesses[count - 1].address / BLOCK_BYTES - accesses->address / BLOCK_BYTES;
    if (lines <= 2)
        return QUARTERS;
    return lines + 3 + (span >= lines ? lines / 8 : 0);
}

/* Unlike shared memory, the L1 returns each lane's bytes even where lanes have one address. A
 * warp's local words lie side by side, whatever their addresses. */
static inline uint32_t l1_quarters(const struct sm *sm, const struct warp_inst *inst)
{
    const uint32_t words = (uint32_t)divide_up(inst->decoded->width, WORD_BYTES);
    const uint32_t least =
        (uint32_t)divide_up((uint64_t)words * count_bits(inst->op.mask), WARP_SIZE);
    const uint32_t passes = inst->space == SPACE_LOCAL ? least : ldst_bank_passes(sm, inst);
    return (uint32_t)max_u64(QUARTERS * max_u64(least, passes),
                             tag_quarters(sm->ldst.accesses, sm->ldst.accesses_left));
}

/* Returns the cycle in which the instruction has its data, given the latency of one wavefront. */
static inline uint64_t hold_array(struct sm *sm, const struct warp_inst *inst, uint32_t quarters,
                                  uint64_t latency)
{
    struct modern *modern = modern_of(sm);
    const uint64_t least = (uint64_t)QUARTERS * sm->model->config.modern.ldst_interval;
    modern->ldst_free = max_u64(modern->ldst_free, sm->clock * QUARTERS) + max_u64(quarters, least);
    sm->counters[inst->kernel_slot].ldst_quarters += max_u64(quarters, least);
    return sm->clock + latency + RETURN_CYCLES * (quarters - QUARTERS) / QUARTERS;
}

/* The configured latencies run from issue, and so include the memory queue. */
static inline uint64_t after_queue(uint32_t latency, uint32_t queue_cycles)
{
    return latency > queue_cycles ? latency - queue_cycles : 1;
}

/* An atomic reads and writes each lane's word in turn. Another block's shared memory is a round
 * trip away. */
static inline void start_shared(struct sm *sm, uint32_t number)
{
    const struct sm_config *config = &sm->model->config;
    struct warp_inst *inst = sm_inst(sm, number);
    uint32_t passes = 1; /* a shuffle has no addresses */
    if (inst->flags & ISA_ATOMIC)
        passes = shared_passes_atomic(config, inst->op, inst->addresses);
    else if (inst->op.addressing != ADDRESSES_NONE)
        passes = ldst_bank_passes(sm, inst);
    ldst_count_passes(sm, inst, passes);
    if (sm->async)
        async_use_shared(sm, passes);

    const uint32_t remote_cycles = sm->async ? async_remote_cycles(sm, inst) : 0;
    const uint32_t cycles =
        (uint32_t)max_u64(inst->flags & ISA_ATOMIC ? 2 * passes : passes, remote_cycles);
    const uint32_t latency =
        remote_cycles ? 2 * config->tb_cluster_latency : config->shared_latency;
    const uint64_t due =
        hold_array(sm, inst, QUARTERS * cycles, after_queue(latency, SHARED_QUEUE_CYCLES));
    if (inst->destination == NO_REGISTER) {
        ldst_complete_at_once(sm, number);
        return;
    }
    inst->accesses_left = 1;
    ldst_append_shared(sm, number, due);
    sm->ldst.wake = min_u64(sm->ldst.wake, due);
}

/* After a profiler has emptied the caches, the SMs' first accesses are served one after another,
 * in the order in which the SMs got their blocks. */
static inline uint64_t cold_access_cycles(struct sm *sm, const struct warp_inst *inst)
{
    const uint64_t interval = sm->model->config.modern.cold_access_interval;
    const struct block *block = &sm->blocks[sm->warps[inst->warp].block];
    if (!interval || modern_of(sm)->accessed_code_id == block->launch->code_id)
        return 0;
    modern_of(sm)->accessed_code_id = block->launch->code_id;
    return interval * (block->order % sm->model->sm_count);
}

/* What sector `i` of a store does for its whole line. The sectors are in order of address. */
static inline uint8_t store_flags(const struct access *sectors, uint32_t i, uint32_t count)
{
    const struct access *sector = &sectors[i];
    const bool is_first = !i || !share_a_line(sector, sector - 1);
    const bool is_last = i + 1 == count || !share_a_line(sector, sector + 1);
    const bool fills_line = i + SECTORS <= count && share_a_line(sector, sector + SECTORS - 1);
    return (uint8_t)(only_if(is_first && !fills_line, PACKET_PARTIAL_WRITE) |
                     only_if(!is_last && sector->size == SECTOR_BYTES,
                             PACKET_UNANSWERED | PACKET_UNAWAITED));
}

static inline void start_global(struct sm *sm, uint32_t number)
{
    struct ldst *ldst = &sm->ldst;
    struct warp_inst *inst = sm_inst(sm, number);
    const uint64_t latency = after_queue(sm->model->config.l1_latency, GLOBAL_QUEUE_CYCLES) +
                             cold_access_cycles(sm, inst);
    const uint64_t due = hold_array(sm, inst, l1_quarters(sm, inst), latency);
    for (uint32_t i = 0; i < ldst->accesses_left; i++) {
        struct packet *request = queue_append(&ldst->banks->queue);
        ldst_fill_in(sm, request, &ldst->accesses[i]);
        request->due = due;
        const uint32_t replies = port_reply_count(sm->port, request);
        if (packet_is_write(request)) {
            request->flags |= store_flags(ldst->accesses, i, ldst->accesses_left);
            sm->warps[inst->warp].unfinished += replies;
        } else if (ldst->bypasses) {
            inst->accesses_left += (uint16_t)(replies - 1);
        }
        if (!ldst->bypasses) {
            cache_expect(&ldst->l1, request);
            PROBE(sm, l1_queue, 0, inst);
        }
    }
    ldst->accesses_left = 0;
    ldst->banks_in_use = 1;
    ldst->wake = min_u64(ldst->wake, due);
    if (!(inst->flags & ISA_LOAD))
        ldst_complete_at_once(sm, number);
}

bool wavefronts_have_room(const struct sm *sm)
{
    return sm->ldst.banks->queue.count < LOOKUP_QUEUE_SECTORS;
}

FLATTENED void wavefronts_start(struct sm *sm, uint32_t number)
{
    const struct warp_inst *inst = sm_inst(sm, number);
    const bool is_access = inst->flags & (ISA_LOAD | ISA_STORE);
    if (is_access && inst->space == SPACE_SHARED)
        start_shared(sm, number);
    else if (is_access && ldst_plan_accesses(sm, number))
        start_global(sm, number);
    else
        ldst_complete_at_once(sm, number);
}

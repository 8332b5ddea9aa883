/* Blocks arriving on an SM, and their warps retiring. */
#include "sm/hopper/async.h"
#include "sm/issue.h"
#include "sm/ldst.h"
#include "trace/reader.h"

/* A block takes a run of warp slots that starts at a multiple of its size. NO_WARP if none. */
static uint32_t free_warp_slots(const struct sm *sm, const struct launch *launch)
{
    const uint32_t warps = launch->threads / WARP_SIZE;
    for (uint32_t first = 0; first + warps <= sm->model->warp_slots; first += warps)
        if (!(sm->held_slots & low_bits(warps) << first))
            return first;
    return NO_WARP;
}

/* A block that is too large on its own, where that is allowed, still gets an empty SM. */
static bool fits_beside_others(const struct sm *sm, const struct launch *launch)
{
    const struct sm_config *config = &sm->model->config;
    uint64_t registers = launch->registers;
    uint64_t shared_bytes = launch->shared_bytes;
    FOR_EACH_BIT (slot, sm->block_slots) {
        registers += sm->blocks[slot].launch->registers;
        shared_bytes += sm->blocks[slot].launch->shared_bytes;
    }
    return !sm->block_slots ||
           (count_bits(sm->block_slots) < config->blocks && registers <= config->registers &&
            shared_bytes <= config->shared_bytes && free_warp_slots(sm, launch) != NO_WARP);
}

bool sm_has_room(const struct sm *sm, const struct launch *launch)
{
    if (sm->model->mixes_kernels)
        return fits_beside_others(sm, launch);
    return count_bits(sm->block_slots) < launch->blocks_per_sm;
}

/* Kernels that share the SM share its slots by their warps, so that their counts add up to its. */
uint64_t sm_resident_warps(const struct sm *sm)
{
    return sm->resident;
}

uint32_t sm_block_count(const struct sm *sm)
{
    return count_bits(sm->block_slots);
}

uint64_t sm_idle_since(const struct sm *sm)
{
    return sm->stopped_at;
}

void occupancy_settle(struct sm *sm, uint64_t clock)
{
    const uint64_t cycles = clock - sm->occupancy_since;
    sm->occupancy_since = clock;
    uint32_t warps_left = 0;
    uint32_t slots_left = sm->model->warp_slots;
    for (uint32_t kernel_slot = 0; kernel_slot < sm->model->kernel_slots; kernel_slot++)
        warps_left += sm->warps_of_kernel[kernel_slot];
    for (uint32_t kernel_slot = 0; warps_left; kernel_slot++) {
        const uint32_t warps = sm->warps_of_kernel[kernel_slot];
        const uint32_t slots = slots_left * warps / warps_left;
        uint64_t *stat = sm->counters[kernel_slot].stat;
        stat[STAT_WARP_CYCLES] += cycles * warps;
        stat[STAT_WARP_SLOT_CYCLES] += cycles * slots;
        warps_left -= warps;
        slots_left -= slots;
    }
}

static void place_warp(struct sm *sm, uint32_t slot, uint32_t block, const struct trace_warp *trace)
{
    const struct launch *launch = sm->blocks[block].launch;
    struct warp *warp = &sm->warps[slot];
    warp->program = launch->program.insts;
    sm->ages[slot] = sm->warps_arrived++;
    warp->block = (uint8_t)block;
    warp->kernel_slot = launch->kernel_slot;
    sm->copies[slot] = (struct warp_copies){0};
    sm->resident |= bit(slot);
    sm->warps_of_kernel[launch->kernel_slot]++;
    if (!trace->op_count)
        return;
    warp->op = trace->ops;
    warp->end = trace->ops + trace->op_count;
    warp->addresses = trace->addresses;
    sm->running |= bit(slot);
    warp_load_next(sm, warp);
    sm->model->pipeline->place_warp(sm, slot);
}

SELDOM_RUN void blocks_start(struct sm *sm, uint64_t now)
{
    FOR_EACH_BIT (slot, sm->block_slots) {
        struct block *block = &sm->blocks[slot];
        if (block->start <= now) {
            block->start = NEVER;
            sm->model->pipeline->start_warps(sm, block->slots & sm->running);
            sm->retirable |= block->slots & ~sm->running;
        }
        sm->next_timer = min_u64(sm->next_timer, block->start);
    }
}

uint32_t sm_place_block(struct sm *sm, struct launch *launch, struct trace_block *block,
                        uint64_t now, uint64_t start)
{
    if (!sm->block_slots)
        sm->cycles_stopped += now - sm->stopped_at;
    occupancy_settle(sm, now - sm->cycles_stopped);

    const uint32_t slot = lowest_bit(~sm->block_slots);
    const uint32_t first = free_warp_slots(sm, launch);
    if (first >= MAX_WARPS)
        __builtin_unreachable(); /* the dispatcher has checked that there is room */
    sm->blocks[slot] = (struct block){.trace = block,
                                      .launch = launch,
                                      .slots = low_bits(block->warp_count) << first,
                                      .start = start,
                                      .order = launch->blocks_placed++};
    sm->block_slots |= bit(slot);
    sm->held_slots |= sm->blocks[slot].slots;
    for (uint32_t i = 0; i < block->warp_count; i++)
        place_warp(sm, first + i, slot, &block->warps[i]);
    if (block->is_async)
        async_block_placed(sm, slot);
    blocks_start(sm, now);
    sm->counters[launch->kernel_slot].stat[STAT_BLOCKS]++;
    policies_enter(sm->policies, now, launch->kernel_slot);
    FOR_EACH_BIT (warp, sm->policies->listens ? sm->blocks[slot].slots : 0)
        POLICIES_TELL(sm->policies, warp_started, (uint32_t)warp);
    PROBE(sm, block_start, slot, &sm->blocks[slot], now);
    sm_wake_schedulers(sm);
    sm->wake = now;
    return slot;
}

static void retire_block(struct sm *sm, uint32_t slot)
{
    const struct block *block = &sm->blocks[slot];
    PROBE(sm, block_end, slot, block, sm->now);
    if (block->is_async)
        async_block_ended(sm, slot);
    trace_block_free(block->trace);
    stores_end_block(sm, block->launch);
    sm->held_slots &= ~block->slots;
    sm->block_slots &= ~bit(slot);
    sm->block_finished = true;
    sm->stopped_at = sm->now + 1;
}

SELDOM_RUN void warp_retire(struct sm *sm, uint32_t slot)
{
    const struct warp *warp = &sm->warps[slot];
    if (sm->policies->listens) {
        policies_enter(sm->policies, sm->now, warp->kernel_slot);
        POLICIES_TELL(sm->policies, warp_ended, slot);
    }
    occupancy_settle(sm, sm->clock);
    sm->warps_of_kernel[warp->kernel_slot]--;
    sm->resident &= ~bit(slot);
    sm->retirable &= ~bit(slot);
    sm->held_by_memory &= ~bit(slot);
    sm_wake_schedulers(sm);
    if (!(sm->blocks[warp->block].slots & sm->resident))
        retire_block(sm, warp->block);
}

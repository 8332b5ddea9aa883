/* Fetch and decode. A warp's two-entry buffer is refilled only when it is empty, and
 * there is no branch penalty: the next two ops of the trace enter it, wherever they are in the
 * program. */
#include "sm/classic/classic.h"

enum { BUFFER_ENTRIES = 2, FETCH_BYTES = 16 };

bool fetch_init(struct sm *sm, struct region *region)
{
    const struct sm_config *config = &sm->model->config;
    classic_of(sm)->fetch_latch = NO_WARP;
    classic_of(sm)->fetch_from = 1;
    if (config->perfect_icache)
        return true;
    if (!cache_init(&classic_of(sm)->icache, &config->icache, LEVEL_L1, config->icache.ways,
                    region))
        return false;
    classic_of(sm)->icache.next_level_splits = sm->port->l2_splits;
    classic_of(sm)->icache.tags.plain = sm->model->plain;
    return true;
}

static inline void decode(struct sm *sm)
{
    if (classic_of(sm)->fetch_latch == NO_WARP)
        return;
    struct warp *warp = &sm->warps[classic_of(sm)->fetch_latch];
    warp->buffered = (uint8_t)min_u64(BUFFER_ENTRIES, (uint64_t)(warp->end - warp->op));
    sm->ready.fetched |= warp->bit;
    sm_wake_scheduler(sm, classic_of(sm)->fetch_latch);
    classic_of(sm)->fetch_latch = NO_WARP;
}

/* GPGPU-Sim fetches what follows the last instruction issued, even after a taken branch. */
static uint64_t fetch_pc(const struct sm *sm, uint32_t slot)
{
    const struct warp *warp = &sm->warps[slot];
    const struct block *block = &sm->blocks[warp->block];
    if (warp->op == block->trace->warps[slot - lowest_bit(block->slots)].ops)
        return warp->next->traced->pc;
    return warp->program[warp->op[-1].inst].traced->pc + FETCH_BYTES;
}

static enum cache_outcome read_icache(struct sm *sm, uint32_t slot)
{
    const uint64_t address = PROGRAM_BASE + fetch_pc(sm, slot);
    const struct packet request = {
        .address = address,
        .created = (uint32_t)sm->now,
        .tag = slot,
        .sm = (uint16_t)sm->id,
        .slice = (uint16_t)address_slice(sm->model->map, address),
        .size = FETCH_BYTES,
        .type = ACCESS_INSTRUCTION_READ,
        .kernel_slot = sm->warps[slot].kernel_slot,
    };
    return cache_access(&classic_of(sm)->icache, &request, sm->now, &warp_counters(sm, slot)->cache)
        .outcome;
}

/* The scan for a warp to fetch is also what retires the finished warps that it passes. */
static inline void scan(struct sm *sm)
{
    const uint32_t slot = classic_of(sm)->fetchable
                              ? next_bit_from(classic_of(sm)->fetchable, classic_of(sm)->fetch_from)
                              : NO_WARP;
    if (sm->retirable) {
        const uint64_t passed =
            slot == NO_WARP ? UINT64_MAX : bits_from_to(classic_of(sm)->fetch_from, slot);
        FOR_EACH_BIT (finished, sm->retirable & passed)
            warp_retire(sm, (uint32_t)finished);
    }
    if (slot == NO_WARP)
        return;
    classic_of(sm)->fetch_from = (slot + 1) % MAX_WARPS;
    if (sm->model->map->draws)
        address_touch(sm->model->map, PROGRAM_BASE + fetch_pc(sm, slot));
    const enum cache_outcome outcome =
        sm->model->config.perfect_icache ? CACHE_HIT : read_icache(sm, slot);
    if (outcome != CACHE_RESERVATION_FAIL)
        classic_of(sm)->fetchable &= ~bit(slot);
    if (outcome == CACHE_HIT)
        classic_of(sm)->fetch_latch = slot;
}

static void fetch_through_icache(struct sm *sm)
{
    struct cache *icache = &classic_of(sm)->icache;
    if (mshr_has_ready(&icache->mshrs))
        classic_of(sm)->fetch_latch = mshr_release(&icache->mshrs).tag;
    else
        scan(sm);
    if (icache->misses.count && port_has_room(sm->port, queue_head(&icache->misses))) {
        DEBUG_PACKET(sm->probe, INTERCONNECT, "sends request", queue_head(&icache->misses));
        port_send(sm->port, queue_pop(&icache->misses), sm->now);
    }
}

void fetch_cycle(struct sm *sm)
{
    const struct sm_config *config = &sm->model->config;
    for (uint32_t round = 0; round < config->fetch_rounds; round++) {
        decode(sm);
        if (!config->perfect_icache)
            fetch_through_icache(sm);
        else if (classic_of(sm)->fetchable | sm->retirable)
            scan(sm);
        else
            return;
    }
}

void fetch_warm(struct sm *sm, uint64_t code_id, const struct warm_run *code)
{
    (void)code_id;
    struct cache *icache = &classic_of(sm)->icache;
    for (uint64_t offset = 0; offset < code->bytes; offset += icache->atom_bytes)
        cache_install(icache, PROGRAM_BASE + code->address + offset, sm->now);
}

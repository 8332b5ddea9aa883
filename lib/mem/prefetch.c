/* Prefetches wait in a queue of their own, and leave through the miss queue as any read does. So
 * they never add to the packets that a cache can send in a cycle, and they yield to demand. */
#include "mem/cache_lookup.h"

void prefetch_count(const struct cache *cache, enum prefetch_event event, uint32_t times)
{
    static const uint16_t stats[][PREFETCH_EVENTS] = {
        [LEVEL_L1] = {STAT_L1D_PREFETCH_ISSUED, STAT_L1D_PREFETCH_USEFUL, STAT_L1D_PREFETCH_LATE,
                      STAT_L1D_PREFETCH_UNUSED, STAT_L1D_PREFETCH_DROPPED},
        [LEVEL_L2] = {STAT_L2_PREFETCH_ISSUED, STAT_L2_PREFETCH_USEFUL, STAT_L2_PREFETCH_LATE,
                      STAT_L2_PREFETCH_UNUSED, STAT_L2_PREFETCH_DROPPED},
    };
    const struct cache_policies *policies = cache->policies;
    policies->counters[policies->unit->kernel_slot].stat[stats[cache->level][event]] += times;
}

static bool is_held(const struct cache *cache, uint64_t address)
{
    struct lookup lookup = {0};
    aim(cache, &lookup, address, 0);
    return (cache->tags.lines[tags_find(&cache->tags, lookup.tag)].present & lookup.atom) ||
           mshr_find(&cache->mshrs, fetch_address(cache, address)) != NO_MSHR;
}

bool prefetch_is_held(struct gpusim_self *self, uint64_t address)
{
    return is_held(cache_of(self), address);
}

bool prefetch_is_served(struct gpusim_self *self, uint64_t address)
{
    const struct cache *cache = cache_of(self);
    return cache->level == LEVEL_L1 || address_slice(cache->map, address) == self->index;
}

static bool is_queued(const struct queue *queue, uint64_t address)
{
    for (uint32_t i = 0; i < queue->count; i++)
        if (queue_at(queue, i)->address == address)
            return true;
    return false;
}

static void enqueue_atom(struct gpusim_self *self, struct cache *cache, uint64_t address)
{
    struct cache_policies *policies = cache->policies;
    const struct packet *trigger = &policies->trigger;
    if (is_held(cache, address) || is_queued(&policies->prefetches, address))
        return;
    if (policies->prefetches.count >= policies->prefetch_limit ||
        !prefetch_is_served(self, address)) {
        prefetch_count(cache, PREFETCH_DROPPED, 1);
        return;
    }
    const bool is_l1 = cache->level == LEVEL_L1;
    const uint64_t sectors =
        cache->atom_bytes == SECTOR_BYTES ? bit(sector_of(address)) : ALL_SECTORS;
    *queue_append(&policies->prefetches) = (struct packet){
        .address = address,
        .created = (uint32_t)self->now,
        .pc = trigger->pc,
        .sm = is_l1 ? (uint16_t)self->index : trigger->sm,
        .slice = (uint16_t)address_slice(cache->map, address),
        .size = (uint8_t)cache->atom_bytes,
        .type = is_l1 ? ACCESS_L1_PREFETCH : ACCESS_L2_PREFETCH,
        .sectors = sectors & ALL_SECTORS,
        .flags = PACKET_UNAWAITED,
        .kernel_slot = (uint8_t)policies->unit->kernel_slot,
        .warp = trigger->warp,
    };
}

void prefetch_enqueue(struct gpusim_self *self, uint64_t address, uint32_t bytes)
{
    enum { MOST_BYTES = 1 << 16 };
    struct cache *cache = cache_of(self);
    const struct policy_instance *prefetcher = cache->policies ? cache->policies->prefetcher : NULL;
    if (!prefetcher || self != &prefetcher->self) {
        /* A policy that makes several decisions need not know which it has been chosen for. */
        if (!((const struct policy_instance *)self)->policy->prefetch)
            policy_fail(self, "it called gpusim_prefetch, and only a policy with a .prefetch hook "
                              "can be chosen as a prefetcher");
        return;
    }
    if (bytes > MOST_BYTES) {
        policy_fail(self, "it asked gpusim_prefetch for %u bytes, and the limit is %d", bytes,
                    MOST_BYTES);
        return;
    }
    const uint64_t skipped = address % cache->atom_bytes;
    for (uint64_t offset = 0; bytes && offset < skipped + bytes; offset += cache->atom_bytes)
        enqueue_atom(self, cache, address - skipped + offset);
    if (cache_has_prefetches(cache) && prefetcher->unit->alarm)
        prefetcher->unit->alarm(prefetcher->unit, ALARM_PREFETCH);
}

/* Half of the miss queue and a quarter of the MSHRs are kept for demand. */
void cache_issue_prefetch(struct cache *cache, uint64_t now)
{
    struct cache_policies *policies = cache->policies;
    if (cache->misses.count && cache->misses.count + 2 > cache->config.miss_queue / 2)
        return;
    const struct packet request = *queue_pop(&policies->prefetches);
    if (is_held(cache, request.address))
        return;
    const uint32_t entries = cache->config.mshr_entries;
    const bool issued =
        pool_in_use(&cache->mshrs.entries) < entries - entries / 4 &&
        cache_access(cache, &request, now, &policies->counters[request.kernel_slot].cache)
                .outcome != CACHE_RESERVATION_FAIL;
    prefetch_count(cache, issued ? PREFETCH_ISSUED : PREFETCH_DROPPED, 1);
}

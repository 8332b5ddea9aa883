/* Accesses: what a read or a write does to a cache. */
#include "mem/cache_lookup.h"

#include "base/hints.h"
#include "mem/split.h"

bool cache_init(struct cache *cache, const struct cache_config *config, enum cache_level level,
                uint32_t most_ways, struct region *region)
{
    const size_t lines = (size_t)config->sets * (most_ways + 1);
    cache->config = *config;
    cache->level = level;
    cache->atom_bytes = config->sectored ? SECTOR_BYTES : config->line_bytes;
    cache->fetch_bytes = config->fetches_pairs ? PAIR_BYTES : cache->atom_bytes;
    cache->allocates_on_fill = config->allocation != ALLOCATE_ON_MISS;
    return queue_init(&cache->misses, region) &&
           mshr_init(&cache->mshrs, config->mshr_entries, region) &&
           tags_init(&cache->tags, config, most_ways, region) &&
           REGION_NEW_SPARSE(region, cache->odd_bytes, lines);
}

/* ---- The tags ---- */

/* What an accepted access does to the tags. */
static inline void touch(struct cache *cache, struct lookup *lookup)
{
    const enum cache_outcome outcome = lookup->result.outcome;
    cache->tags.accessed = true;
    if (outcome == CACHE_HIT || outcome == CACHE_HIT_RESERVED) {
        tags_use(&cache->tags, lookup->line, lookup->now);
    } else if (!cache->allocates_on_fill && !lookup->bypasses) {
        choose_victim(cache, lookup);
        if (needs_write_back(cache, lookup))
            note_eviction(cache, lookup);
        reserve(cache, lookup);
    }
}

static inline bool is_all_written(const struct cache *cache, const struct lookup *lookup)
{
    if (cache->config.sectored && (cache->tags.lines[lookup->line].whole_sectors & lookup->atom))
        return true;
    const uint64_t first = cache->config.sectored ? lowest_bit(lookup->atom) * SECTOR_BYTES
                                                  : lookup->tag % BLOCK_BYTES;
    const byte_mask whole = byte_range(first, cache->atom_bytes);
    return (written_bytes(cache, lookup->line) & whole) == whole;
}

/* An atom that was never fetched can be read once all its bytes have been written. */
static inline void check_whole(struct cache *cache, const struct lookup *lookup)
{
    struct line *line = &cache->tags.lines[lookup->line];
    if ((line->partial & lookup->atom) && is_all_written(cache, lookup))
        DROP_ATOM(line->partial, lookup->atom);
}

/* ---- Resources ---- */

static inline bool refuse(struct lookup *lookup, enum fail_reason fail_reason)
{
    lookup->result = (struct cache_result){.outcome = CACHE_RESERVATION_FAIL,
                                           .fail_reason = (uint8_t)fail_reason};
    return false;
}

static inline bool need_slots(const struct cache *cache, struct lookup *lookup, uint32_t slots)
{
    return cache->misses.count + slots <= cache->config.miss_queue ||
           refuse(lookup, MISS_QUEUE_FULL);
}

/* Sets `*entry` to the entry that the access will join, if there is one. */
static inline bool need_mshr(const struct cache *cache, struct lookup *lookup, uint32_t *entry)
{
    *entry = mshr_find(&cache->mshrs, fetch_address(cache, lookup->request->address));
    if (*entry != NO_MSHR)
        return mshr_entry(&cache->mshrs, *entry)->waiter_count < cache->config.mshr_merges ||
               refuse(lookup, MSHR_MERGE_FAIL);
    return pool_in_use(&cache->mshrs.entries) < cache->config.mshr_entries ||
           refuse(lookup, MSHR_ENTRY_FAIL);
}

static inline void send_read(struct cache *cache, const struct lookup *lookup,
                             const struct packet *read, const struct packet *waiter)
{
    const uint32_t number = mshr_open(&cache->mshrs, fetch_address(cache, read->address), waiter);
    struct mshr_entry *entry = mshr_entry(&cache->mshrs, number);
    struct packet *sent = queue_push(&cache->misses, read);
    sent->address = entry->address;
    sent->size = (uint8_t)cache->fetch_bytes;
    if (cache->config.corrected && !cache->config.sectored) /* GPGPU-Sim asks for the read's only */
        sent->sectors = (uint8_t)(low_bits(sent->size / SECTOR_BYTES) << sector_of(sent->address));
    sent->tag = number;
    if (cache->level == LEVEL_L2)
        sent->flags |= PACKET_L2_MISS;
    entry->line = lookup->line;
    entry->atom = lookup->atom;
    entry->purpose = FOR_DEMAND;
    if (lookup->has_policies && (lookup->bypasses || cache_made_prefetch(cache, read)))
        entry->purpose = lookup->bypasses ? FOR_BYPASS : FOR_PREFETCH;
    entry->replies_due = (uint8_t)split_reply_count(sent, cache->next_level_splits);
}

/* An atom has just been given a place, though a fetch was already bringing it: as the other of a
 * pair, or for a line that has since been lost. */
static inline void redirect_fill(struct cache *cache, struct mshr_entry *entry, uint32_t line,
                                 uint8_t atom)
{
    entry->line = line;
    if (!entry->replies_due)
        validate(cache, line, atom);
}

/* Fetches the atom with `read`, unless `entry` is doing so already, and makes `waiter` wait. */
static inline void fetch(struct cache *cache, struct lookup *lookup, uint32_t entry,
                         const struct packet *read, const struct packet *waiter)
{
    touch(cache, lookup);
    if (entry == NO_MSHR) {
        send_read(cache, lookup, read, waiter);
    } else {
        lookup->counters->outcomes[read->type][CACHE_MSHR_HIT]++;
        if (lookup->has_policies)
            cache_tell_merge(cache, lookup, mshr_entry(&cache->mshrs, entry));
        if (cache->config.corrected && lookup->result.outcome != CACHE_HIT_RESERVED &&
            !cache->allocates_on_fill && !lookup->bypasses)
            redirect_fill(cache, mshr_entry(&cache->mshrs, entry), lookup->line, lookup->atom);
        mshr_add_waiter(&cache->mshrs, entry, waiter);
    }
    lookup->result.pending = true;
}

static inline void forward(struct cache *cache, struct lookup *lookup)
{
    queue_push(&cache->misses, lookup->request);
    lookup->result.pending = true;
}

/* ---- Reads ---- */

static inline void read_hit(struct cache *cache, struct lookup *lookup)
{
    touch(cache, lookup);
    if (lookup->request->flags & PACKET_ATOMIC)
        mark_written(cache, lookup->line, lookup->atom, lookup->request->bytes);
}

/* GPGPU-Sim asks for room for a fetch and a write-back even where a read will only merge. */
static inline bool read_can_miss(const struct cache *cache, struct lookup *lookup, uint32_t *entry)
{
    const uint32_t slots = cache->config.write == WRITE_NEVER ? 1 : 2;
    if (!cache->config.corrected)
        return need_slots(cache, lookup, slots) && need_mshr(cache, lookup, entry);
    return need_mshr(cache, lookup, entry) &&
           ((*entry != NO_MSHR && lookup->result.outcome != CACHE_MISS) ||
            need_slots(cache, lookup, slots));
}

static inline void read_miss(struct cache *cache, struct lookup *lookup)
{
    uint32_t entry = NO_MSHR;
    if (read_can_miss(cache, lookup, &entry))
        fetch(cache, lookup, entry, lookup->request, lookup->request);
}

/* ---- Writes ---- */

static void write_hit(struct cache *cache, struct lookup *lookup)
{
    enum write_policy policy = cache->config.write;
    if (policy == WRITE_EVICT_GLOBAL)
        policy = lookup->request->type == ACCESS_GLOBAL_WRITE ? WRITE_EVICT : WRITE_BACK;
    if (policy != WRITE_BACK) {
        if (!need_slots(cache, lookup, 1))
            return;
        forward(cache, lookup);
    }
    if (policy == WRITE_EVICT) {
        const struct line *line = &cache->tags.lines[lookup->line];
        const uint8_t others = (uint8_t)~lookup->atom;
        cache->tags.phantom_dirty_lines += line->modified == lookup->atom;
        tags_set_state(&cache->tags, lookup->line, line->present & others, line->modified & others);
        return;
    }
    touch(cache, lookup);
    mark_written(cache, lookup->line, lookup->atom, lookup->request->bytes);
    check_whole(cache, lookup);
}

static struct packet allocating_read(const struct cache *cache, const struct packet *write)
{
    struct packet read = *write;
    read.type = cache->level == LEVEL_L1 ? ACCESS_L1_ALLOCATING_READ : ACCESS_L2_ALLOCATING_READ;
    read.flags = PACKET_UNAWAITED;
    return read;
}

static void write_miss_naive(struct cache *cache, struct lookup *lookup)
{
    uint32_t entry = NO_MSHR;
    if (!need_slots(cache, lookup, 3) || !need_mshr(cache, lookup, &entry))
        return;
    const struct packet read = allocating_read(cache, lookup->request);
    forward(cache, lookup);
    fetch(cache, lookup, entry, &read, &read);
}

static void write_miss_fetch(struct cache *cache, struct lookup *lookup)
{
    uint32_t entry = NO_MSHR;
    if (count_bytes(lookup->request->bytes) == cache->atom_bytes) {
        if (!need_slots(cache, lookup, 1))
            return;
        touch(cache, lookup);
        mark_written(cache, lookup->line, lookup->atom, lookup->request->bytes);
    } else if (need_slots(cache, lookup, 2) && need_mshr(cache, lookup, &entry)) {
        const struct packet read = allocating_read(cache, lookup->request);
        fetch(cache, lookup, entry, &read, lookup->request);
        ADD_ATOM(cache->tags.lines[lookup->line].dirty_on_fill, lookup->atom);
    }
}

static void write_miss_lazy(struct cache *cache, struct lookup *lookup)
{
    if (!need_slots(cache, lookup, 1))
        return;
    if (cache->config.write == WRITE_THROUGH)
        forward(cache, lookup);
    touch(cache, lookup);
    mark_written(cache, lookup->line, lookup->atom, lookup->request->bytes);

    struct line *line = &cache->tags.lines[lookup->line];
    if (lookup->result.outcome == CACHE_HIT_RESERVED) {
        ADD_ATOM(line->dirty_on_fill, lookup->atom);
        if (!cache->config.corrected)
            line->reads_count_as_written = true;
    }
    if (count_bytes(lookup->request->bytes) != cache->atom_bytes)
        ADD_ATOM(line->partial, lookup->atom);
    check_whole(cache, lookup);
}

static void write_miss(struct cache *cache, struct lookup *lookup)
{
    switch (lookup->bypasses ? WRITE_MISS_FORWARD : cache->config.write_allocation) {
    case WRITE_MISS_FORWARD:
        if (need_slots(cache, lookup, 1))
            forward(cache, lookup);
        break;
    case WRITE_MISS_NAIVE:
        write_miss_naive(cache, lookup);
        break;
    case WRITE_MISS_FETCH:
        write_miss_fetch(cache, lookup);
        break;
    case WRITE_MISS_LAZY:
        write_miss_lazy(cache, lookup);
        break;
    }
}

/* ---- Accesses ---- */

/* For an access that finds no line that may go, while no fill is on its way to change that.
 * GPGPU-Sim waits for ever. Its reservations can outlast their fills, so those are ended; and if
 * all the lines are written and protected, the lowest in rank goes after all. */
SELDOM_RUN static uint32_t force_a_victim(struct tags *tags, uint64_t tag)
{
    const uint32_t set = tags_set_index(tags, tag);
    for (uint32_t way = 1; way <= tags->ways; way++)
        tags->lines[way << tags->set_bits | set].reserved = 0;
    const uint32_t victim = tags_victim(tags, tag);
    return victim != NO_LINE ? victim : tags->sets[set].lists[1].lowest;
}

/* For an access that has found no line with its tag. Returns its outcome. */
SELDOM_RUN static enum cache_outcome consult_policies(struct cache *cache, struct lookup *lookup,
                                                      enum cache_outcome outcome)
{
    const bool is_write = packet_is_write(lookup->request);
    uint32_t entry = NO_MSHR;
    lookup->bypasses =
        cache->policies->bypass &&
        (is_write ? need_slots(cache, lookup, 1) : read_can_miss(cache, lookup, &entry)) &&
        cache_ask_bypass(cache, lookup);
    if (!lookup->bypasses)
        return outcome;
    lookup->line = NO_LINE;
    return CACHE_MISS;
}

/* In GPGPU-Sim, a write-back that a read miss causes is free. */
static inline uint8_t data_port_cycles(const struct cache *cache, const struct lookup *lookup,
                                       uint32_t written_back)
{
    const uint32_t port_bits = lowest_bit(cache->config.port_bytes);
    if (lookup->result.outcome == CACHE_HIT)
        return (uint8_t)((lookup->request->size + cache->config.port_bytes - 1) >> port_bits);
    const bool pays = packet_is_write(lookup->request) || cache->config.corrected;
    return pays ? (uint8_t)(written_back >> port_bits) : 0;
}

static inline struct cache_result look_up(struct cache *cache, const struct packet *request,
                                          uint64_t now, struct cache_counters *counters,
                                          bool has_policies)
{
    struct lookup lookup = {
        .request = request, .counters = counters, .now = now, .has_policies = has_policies};
    aim(cache, &lookup, request->address, request->sectors);

    const bool is_write = packet_is_write(request);
    enum cache_outcome outcome = probe(cache, &lookup, is_write);
    const bool needs_no_line = is_write && cache->config.write_allocation == WRITE_MISS_FORWARD;
    if (outcome == CACHE_RESERVATION_FAIL && !needs_no_line &&
        !pool_in_use(&cache->mshrs.entries)) {
        lookup.line = force_a_victim(&cache->tags, lookup.tag);
        outcome = CACHE_MISS;
    }
    if (has_policies && (outcome == CACHE_MISS || outcome == CACHE_RESERVATION_FAIL))
        outcome = consult_policies(cache, &lookup, outcome);
    if (outcome == CACHE_RESERVATION_FAIL && needs_no_line)
        outcome = CACHE_MISS;
    lookup.result =
        (struct cache_result){.outcome = (uint8_t)outcome, .fail_reason = LINE_ALLOC_FAIL};

    if (outcome == CACHE_HIT)
        is_write ? write_hit(cache, &lookup) : read_hit(cache, &lookup);
    else if (outcome != CACHE_RESERVATION_FAIL)
        is_write ? write_miss(cache, &lookup) : read_miss(cache, &lookup);

    if (lookup.result.outcome == CACHE_RESERVATION_FAIL) {
        cache_count_fails(counters, request->type, lookup.result.fail_reason, 1);
        return lookup.result;
    }
    const uint32_t written_back = lookup.evicted_sectors ? send_write_back(cache, &lookup) : 0;
    counters->outcomes[request->type][outcome]++;
    lookup.result.data_port_cycles = data_port_cycles(cache, &lookup, written_back);
    if (has_policies)
        cache_tell_access(cache, &lookup);
    return lookup.result;
}

SELDOM_RUN FLATTENED static struct cache_result
look_up_with_policies(struct cache *cache, const struct packet *request, uint64_t now,
                      struct cache_counters *counters)
{
    return look_up(cache, request, now, counters, true);
}

/* It is compiled twice, so that a cache with no policies pays for none of their tests. */
FLATTENED struct cache_result cache_access(struct cache *cache, const struct packet *request,
                                           uint64_t now, struct cache_counters *counters)
{
    return cache->policies ? look_up_with_policies(cache, request, now, counters)
                           : look_up(cache, request, now, counters, false);
}

void cache_expect(const struct cache *cache, const struct packet *request)
{
    const uint32_t line = *tags_bucket(&cache->tags, request->address);
    mshr_expect(&cache->mshrs, request->address);
    prefetch(&cache->tags.lines[line]);
}

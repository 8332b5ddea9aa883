/* Fills: data arriving in a cache from the next level, from the host, or from another cache. */
#include "base/hints.h"
#include "mem/cache_lookup.h"

/* Finds the atom a line now, with no write-back. NO_LINE if there is none. */
SELDOM_RUN static uint32_t allocate_now(struct cache *cache, struct lookup *lookup, bool is_write)
{
    lookup->result.outcome = (uint8_t)probe(cache, lookup, is_write);
    if (lookup->result.outcome == CACHE_MISS || lookup->result.outcome == CACHE_SECTOR_MISS) {
        choose_victim(cache, lookup);
        reserve(cache, lookup);
    }
    return lookup->line;
}

/* An MSHR keeps only the address of the fetch, which is not that of the second sector of a pair. */
static inline struct packet with_own_address(const struct cache *cache, struct packet waiter)
{
    enum { SECOND_SECTORS = 0xa };
    waiter.address +=
        only_if(cache->config.fetches_pairs, waiter.sectors & SECOND_SECTORS ? SECTOR_BYTES : 0);
    return waiter;
}

/* The request that an entry was opened for. */
static struct packet opener_of(const struct cache *cache, const struct mshr_entry *entry)
{
    struct packet request = with_own_address(cache, mshr_first_waiter(entry));
    request.size = (uint8_t)cache->atom_bytes;
    return request;
}

SELDOM_RUN static uint32_t allocate_for(struct cache *cache, const struct mshr_entry *entry,
                                        uint64_t now)
{
    const struct packet request = opener_of(cache, entry);
    struct lookup lookup = {.request = &request, .now = now, .has_policies = cache->policies};
    aim(cache, &lookup, entry->address, entry->atom);
    return entry->purpose == FOR_BYPASS ? NO_LINE : allocate_now(cache, &lookup, false);
}

SELDOM_RUN static void tell_fill(struct cache *cache, const struct mshr_entry *entry, uint32_t line)
{
    const struct packet request = opener_of(cache, entry);
    const bool is_unused = entry->purpose == FOR_PREFETCH && entry->waiter_count == 1;
    cache_tell_fill(cache, &request, line, is_unused ? entry->atom : 0);
}

static inline uint32_t line_for_fill(struct cache *cache, const struct mshr_entry *entry,
                                     uint64_t now)
{
    if (cache->allocates_on_fill)
        return allocate_for(cache, entry, now);
    const struct line *line = &cache->tags.lines[entry->line];
    if (cache->config.corrected &&
        (!line->present || entry->address - line->tag >= cache->config.line_bytes))
        return NO_LINE;
    /* GPGPU-Sim fills the way chosen at the miss, whatever it holds by now. A resize can take it.
     */
    return entry->line >> cache->tags.set_bits <= cache->tags.ways ? entry->line : NO_LINE;
}

static inline void fill_atom(struct cache *cache, uint32_t number, const struct mshr_entry *entry,
                             const struct packet *reply)
{
    struct line *line = &cache->tags.lines[number];
    validate(cache, number, entry->atom);
    DROP_ATOM(line->partial, entry->atom & line->dirty_on_fill);
    if (line->reads_count_as_written)
        add_written_bytes(cache, number, entry->atom, reply->bytes);
    if (entry->atomic_sectors)
        mark_written(cache, number, entry->atom, reply->bytes);
}

/* No request need have reserved the second sector, and what has been written there stays. */
static inline void fill_pair(struct cache *cache, uint32_t number, const struct mshr_entry *entry)
{
    struct line *line = &cache->tags.lines[number];
    const uint8_t pair = pair_of(entry->atom);
    const uint8_t dirtied = (line->reserved & line->dirty_on_fill) | entry->atomic_sectors;
    line->reserved &= (uint8_t)~pair;
    DROP_ATOM(line->partial, pair);
    tags_set_state(&cache->tags, number, line->present | pair, line->modified | (dirtied & pair));
}

FLATTENED uint32_t cache_fill(struct cache *cache, const struct packet *reply, uint64_t now)
{
    struct mshr_entry *entry = mshr_entry(&cache->mshrs, reply->tag);
    if (--entry->replies_due)
        return 0;
    const uint32_t line = line_for_fill(cache, entry, now);
    if (line != NO_LINE && cache->config.fetches_pairs)
        fill_pair(cache, line, entry);
    else if (line != NO_LINE)
        fill_atom(cache, line, entry, reply);
    if (cache->policies)
        tell_fill(cache, entry, line);
    mshr_mark_ready(&cache->mshrs, reply->tag);
    return cache->fetch_bytes >> lowest_bit(cache->config.port_bytes);
}

struct packet cache_release_waiter(struct cache *cache)
{
    return with_own_address(cache, mshr_release(&cache->mshrs));
}

void cache_install(struct cache *cache, uint64_t address, uint64_t now)
{
    const struct packet copy = {.address = address, .size = SECTOR_BYTES, .type = ACCESS_HOST_COPY};
    struct lookup lookup = {.request = &copy, .now = now, .has_policies = cache->policies};
    aim(cache, &lookup, address, 0);
    if (allocate_now(cache, &lookup, true) != NO_LINE)
        validate(cache, lookup.line, lookup.atom);
}

/* ---- Cleaning lines before they are evicted ---- */

bool cache_is_dirty(const struct cache *cache, uint64_t address)
{
    struct lookup lookup = {0};
    aim(cache, &lookup, address, 0);
    return cache->tags.lines[tags_find(&cache->tags, lookup.tag)].modified;
}

void cache_clean(struct cache *cache, uint64_t address, const struct packet *cause)
{
    struct lookup lookup = {.request = cause};
    aim(cache, &lookup, address, 0);
    lookup.line = tags_find(&cache->tags, lookup.tag);
    struct line *line = &cache->tags.lines[lookup.line];
    if (!line->modified)
        return;
    if (cause) {
        note_eviction(cache, &lookup);
        send_write_back(cache, &lookup);
    }
    const uint8_t unreadable = line->modified & line->partial;
    DROP_ATOM(line->partial, unreadable);
    line->whole_sectors = line->has_odd_bytes = 0;
    tags_set_state(&cache->tags, lookup.line, line->present & (uint8_t)~unreadable, 0);
}

/* ---- Copies of lines whose home is another cache ---- */

bool cache_has_copy(const struct cache *cache, const struct packet *request)
{
    struct lookup lookup = {0};
    aim(cache, &lookup, request->address, request->sectors);
    const struct line *line = &cache->tags.lines[tags_find(&cache->tags, lookup.tag)];
    return line->present & ~line->reserved & ~line->partial & lookup.atom;
}

void cache_keep_copy(struct cache *cache, const struct packet *reply, uint64_t now)
{
    struct lookup lookup = {.request = reply, .now = now, .has_policies = cache->policies};
    aim(cache, &lookup, reply->address, reply->sectors);
    lookup.result.outcome = (uint8_t)probe(cache, &lookup, false);
    if (lookup.result.outcome != CACHE_MISS && lookup.result.outcome != CACHE_SECTOR_MISS)
        return;
    choose_victim(cache, &lookup);
    if (needs_write_back(cache, &lookup)) {
        if (cache->misses.count >= cache->config.miss_queue)
            return;
        note_eviction(cache, &lookup);
        send_write_back(cache, &lookup);
    }
    reserve(cache, &lookup);
    validate(cache, lookup.line, lookup.atom);
}

void cache_drop_copy(struct cache *cache, uint64_t address, uint8_t sectors)
{
    struct lookup lookup = {0};
    aim(cache, &lookup, address, sectors);
    const uint32_t number = tags_find(&cache->tags, lookup.tag);
    const struct line *line = &cache->tags.lines[number];
    const uint8_t others = (uint8_t)~lookup.atom;
    if (number != NO_LINE)
        tags_set_state(&cache->tags, number, line->present & others, line->modified & others);
}

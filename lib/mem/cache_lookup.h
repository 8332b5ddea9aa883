/* The steps that a cache's accesses (cache.c) and its fills (cache_fill.c) have in common. */
#ifndef MEM_CACHE_LOOKUP_H
#define MEM_CACHE_LOOKUP_H

#include "mem/cache_policies.h"

/* For a line's four-bit fields. */
#define ADD_ATOM(field, atom) ((field) = ((unsigned)(field) | (atom)) & 0xfU)
#define DROP_ATOM(field, atom) ((field) = (unsigned)(field) & ~(unsigned)(atom)&0xfU)

/* One access on its way through the cache. */
struct lookup {
    const struct packet *request;
    struct cache_counters *counters;
    uint64_t now;
    uint64_t tag;
    uint32_t line; /* the matching line, or else the victim */
    uint8_t atom;
    bool has_policies; /* the cache does */
    bool bypasses;     /* it takes no line */
    struct cache_result result;
    uint8_t evicted_sectors; /* that need a write-back */
    uint64_t evicted_tag;
    byte_mask evicted_bytes;
};

/* ---- The bytes of a line that have been written since it was allocated ----
 *
 * Most writes cover a sector, which takes a bit of the line's `whole_sectors`. Only a line that
 * `has_odd_bytes` needs its mask in `cache->odd_bytes`, so that table is seldom touched. */

static inline byte_mask written_bytes(const struct cache *cache, uint32_t number)
{
    const struct line *line = &cache->tags.lines[number];
    byte_mask bytes = line->has_odd_bytes ? cache->odd_bytes[number] : 0;
    FOR_EACH_BIT (sector, line->whole_sectors)
        bytes |= sector_bytes((uint32_t)sector, UINT32_MAX);
    return bytes;
}

static inline void add_written_bytes(struct cache *cache, uint32_t number, uint8_t atom,
                                     byte_mask bytes)
{
    struct line *line = &cache->tags.lines[number];
    if (!cache->tags.plain && bytes == sector_bytes(lowest_bit(atom), UINT32_MAX)) {
        ADD_ATOM(line->whole_sectors, atom);
        return;
    }
    cache->odd_bytes[number] = line->has_odd_bytes ? cache->odd_bytes[number] | bytes : bytes;
    line->has_odd_bytes = true;
}

/* ---- Steps ---- */

static inline void aim(const struct cache *cache, struct lookup *lookup, uint64_t address,
                       uint8_t sectors)
{
    lookup->tag = address & ~(uint64_t)(cache->config.line_bytes - 1);
    lookup->atom = 1;
    if (cache->config.sectored)
        lookup->atom = is_power_of_two(sectors) ? sectors : (uint8_t)bit(sector_of(address));
}

/* Where the fetch that would bring an address begins. */
static inline uint64_t fetch_address(const struct cache *cache, uint64_t address)
{
    return address & ~(uint64_t)(cache->fetch_bytes - 1);
}

static inline enum cache_outcome probe(struct cache *cache, struct lookup *lookup, bool is_write)
{
    lookup->line = tags_find(&cache->tags, lookup->tag);
    if (lookup->line == NO_LINE) {
        lookup->line = tags_victim(&cache->tags, lookup->tag);
        return lookup->line == NO_LINE ? CACHE_RESERVATION_FAIL : CACHE_MISS;
    }
    const struct line *line = &cache->tags.lines[lookup->line];
    if (line->reserved & lookup->atom)
        return CACHE_HIT_RESERVED;
    const int unreadable = is_write ? 0 : line->modified & line->partial;
    return line->present & ~unreadable & lookup->atom ? CACHE_HIT : CACHE_SECTOR_MISS;
}

/* Call once a miss is sure to take a line. */
static inline void choose_victim(struct cache *cache, struct lookup *lookup)
{
    if (lookup->has_policies && lookup->result.outcome == CACHE_MISS)
        cache_ask_victim(cache, lookup);
}

static inline bool needs_write_back(const struct cache *cache, const struct lookup *lookup)
{
    return cache->config.write != WRITE_THROUGH && cache->tags.lines[lookup->line].modified &&
           lookup->result.outcome == CACHE_MISS;
}

static inline void note_eviction(const struct cache *cache, struct lookup *lookup)
{
    const struct line *victim = &cache->tags.lines[lookup->line];
    lookup->evicted_sectors = cache->config.sectored ? victim->modified : ALL_SECTORS;
    lookup->evicted_tag = victim->tag;
    lookup->evicted_bytes = written_bytes(cache, lookup->line);
}

/* A write-back goes to the slice of the request that caused it. Returns its size. */
static inline uint32_t send_write_back(struct cache *cache, const struct lookup *lookup)
{
    struct packet *sent = queue_push(&cache->misses, lookup->request);
    sent->address = lookup->evicted_tag;
    sent->bytes = lookup->evicted_bytes;
    sent->size = (uint8_t)(count_bits(lookup->evicted_sectors) * SECTOR_BYTES);
    sent->sectors = lookup->evicted_sectors;
    sent->type = cache->level == LEVEL_L1 ? ACCESS_L1_WRITE_BACK : ACCESS_L2_WRITE_BACK;
    sent->flags = PACKET_UNAWAITED;
    if (cache->map)
        address_touch(cache->map, sent->address);
    return sent->size;
}

static inline void reserve(struct cache *cache, const struct lookup *lookup)
{
    if (lookup->result.outcome == CACHE_MISS) {
        if (lookup->has_policies)
            cache_tell_replacement(cache, lookup);
        tags_replace(&cache->tags, lookup->line, lookup->tag, lookup->atom, lookup->now);
        return;
    }
    struct line *line = &cache->tags.lines[lookup->line];
    const uint8_t others = (uint8_t)~lookup->atom;
    tags_use(&cache->tags, lookup->line, lookup->now);
    DROP_ATOM(line->dirty_on_fill, lookup->atom);
    ADD_ATOM(line->dirty_on_fill, line->modified & lookup->atom);
    DROP_ATOM(line->partial, lookup->atom);
    line->reserved |= lookup->atom;
    tags_set_state(&cache->tags, lookup->line, line->present | lookup->atom,
                   line->modified & others);
}

static inline void validate(struct cache *cache, uint32_t number, uint8_t atom)
{
    struct line *line = &cache->tags.lines[number];
    line->reserved &= (uint8_t)~atom;
    cache->tags.phantom_dirty_lines += line->modified == atom && !(line->dirty_on_fill & atom);
    tags_set_state(&cache->tags, number, line->present | atom,
                   (uint8_t)((line->modified & ~atom) | (line->dirty_on_fill & atom)));
}

static inline void mark_written(struct cache *cache, uint32_t number, uint8_t atom, byte_mask bytes)
{
    struct line *line = &cache->tags.lines[number];
    line->reserved &= (uint8_t)~atom;
    tags_set_state(&cache->tags, number, line->present | atom, line->modified | atom);
    add_written_bytes(cache, number, atom, bytes);
}

#endif

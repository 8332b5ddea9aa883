/* A cache's tag array: which lines it holds, their state, and which to evict.
 *
 * An L1 has hundreds of ways, so lines are found through a hash table and victims through lists
 * kept in rank order. With `plain` set, both searches scan the set instead. */
#ifndef MEM_TAGS_H
#define MEM_TAGS_H

#include "base/region.h"
#include "config/config.h"
#include "mem/address.h"
#include "mem/packet.h"
#include "policy/gpusim_plugin.h"

/* A line's number is way * sets + set. Ways count from 1, which leaves 0 for this. */
enum { NO_LINE = 0, MAX_LINE = (1 << 24) - 1 };

/* The masks have a bit for each atom: four in a sectored line, otherwise one. */
struct line {
    uint64_t tag; /* the line's address */
    uint64_t rank;
    uint32_t lower, higher; /* its neighbours in rank */
    uint32_t next_in_bucket : 24;
    uint32_t whole_sectors : 4; /* cache_lookup.h explains these two */
    uint32_t has_odd_bytes : 1;
    /* A write has met a fill on its way. GPGPU-Sim then takes the bytes of each read that the line
     * is filled for as written. */
    uint32_t reads_count_as_written : 1;
    uint8_t present;  /* in any state but invalid; a line with none is empty */
    uint8_t reserved; /* awaiting a fill; a line with any cannot be evicted */
    uint8_t modified;
    uint8_t partial : 4; /* written but never fetched, and so not readable */
    uint8_t dirty_on_fill : 4;
};

struct tag_set {
    /* Protected dirty lines have a list of their own, so that a search need not pass them. */
    struct rank_list {
        uint32_t lowest, highest;
    } lists[2];
    uint32_t lines;    /* that are not empty */
    uint32_t top_full; /* this many of the highest ways are known not to be empty */
};

struct tags {
    struct line *lines;
    uint32_t *buckets;
    struct tag_set *sets;
    uint64_t (*rank)(uint64_t rank, uint64_t now, bool is_new); /* a policy's; null for LRU */
    const struct address_map *slice_map; /* for an L2 slice; otherwise null */
    enum set_index index;
    uint32_t line_bits, set_bits, bucket_bits;
    uint32_t ways;
    uint32_t dirty_lines;
    /* GPGPU-Sim goes on counting a line as dirty if a write evicts it or a late fill cleans it. */
    uint32_t phantom_dirty_lines;
    bool accessed; /* since it was last emptied; if not, GPGPU-Sim spares what fills have brought */
    uint32_t dirty_percent; /* dirty lines are protected until they are this much of the cache */
    bool plain;
    void (*on_drop)(void *context, uint32_t line); /* if set, hears before a line is emptied */
    void *context;
};

void tags_set_policy(struct tags *tags, const struct gpusim_policy *replacement);

/* The caller then sets `slice_map`, `dirty_percent` and `plain` as it needs. */
MUST_CHECK bool tags_init(struct tags *tags, const struct cache_config *config, uint32_t most_ways,
                          struct region *region);

uint32_t tags_set_index(const struct tags *tags, uint64_t tag);

/* The line that holds `tag`, or NO_LINE. */
uint32_t tags_find(const struct tags *tags, uint64_t tag);

/* Where a search for the address begins, for hints to the host's cache. */
const uint32_t *tags_bucket(const struct tags *tags, uint64_t address);

bool tags_dirty_lines_can_go(const struct tags *tags);

/* The line that `tag` would replace, or NO_LINE if none can go. */
uint32_t tags_victim(struct tags *tags, uint64_t tag);

/* Where a search of a set for an empty line would begin, or NO_LINE if the set is full. */
uint32_t tags_next_empty(const struct tags *tags, uint32_t set);

/* Gives a line to `tag`, with `atom` reserved and nothing else present. */
void tags_replace(struct tags *tags, uint32_t number, uint64_t tag, uint8_t atom, uint64_t now);

/* Tells the replacement policy that a line has been used. */
void tags_use(struct tags *tags, uint32_t number, uint64_t now);

/* The only way to change `present` and `modified`, on which the searches depend. */
void tags_set_state(struct tags *tags, uint32_t number, uint8_t present, uint8_t modified);

void tags_empty_all(struct tags *tags);
void tags_empty_dirty(struct tags *tags);

/* Lines in the ways that go are lost. */
void tags_resize(struct tags *tags, uint32_t ways);

#endif

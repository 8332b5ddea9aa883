/* One design of cache serves as instruction cache, L1 data cache and L2 slice. Its owner decides
 * when it is accessed, drains its miss queue and brings it the replies. */
#ifndef MEM_CACHE_H
#define MEM_CACHE_H

#include "mem/counters.h"
#include "mem/mshr.h"
#include "mem/queue.h"
#include "mem/tags.h"

enum cache_level { LEVEL_L1, LEVEL_L2 };

struct cache {
    struct tags tags;
    struct mshrs mshrs;
    struct queue misses;  /* reads, forwarded writes and write-backs, for the next level */
    byte_mask *odd_bytes; /* for each line; see cache_lookup.h */
    struct cache_config config;
    const struct address_map *map;   /* if not null, it sees the addresses of write-backs */
    struct cache_policies *policies; /* null if none asks or listens */
    enum cache_level level;
    uint32_t atom_bytes;  /* what is valid or not as one: a sector, or else the line */
    uint32_t fetch_bytes; /* what a miss fetches: its atom, or else a pair of sectors */
    bool allocates_on_fill;
    bool next_level_splits; /* it answers a sector at a time */
};

struct cache_result {
    uint8_t outcome;     /* enum cache_outcome */
    uint8_t fail_reason; /* enum fail_reason, when refused; nothing has changed then */
    bool pending;        /* the request comes back later, as a reply or as a waiter */
    uint8_t data_port_cycles;
};

MUST_CHECK bool cache_init(struct cache *cache, const struct cache_config *config,
                           enum cache_level level, uint32_t most_ways, struct region *region);

/* `now` only orders the lines for replacement. */
struct cache_result cache_access(struct cache *cache, const struct packet *request, uint64_t now,
                                 struct cache_counters *counters);

/* A hint that a request is on its way. It changes nothing. */
void cache_expect(const struct cache *cache, const struct packet *request);

/* Takes a reply to a read from the miss queue. Returns the cycles that the fill port is busy. */
uint32_t cache_fill(struct cache *cache, const struct packet *reply, uint64_t now);

/* Takes the next request whose fill has come. One must be waiting: see mshr_has_ready. */
struct packet cache_release_waiter(struct cache *cache);

/* Makes a sector valid with no traffic, as a host copy does. A dirty victim is lost. */
void cache_install(struct cache *cache, uint64_t address, uint64_t now);

bool cache_is_dirty(const struct cache *cache, uint64_t address);

/* Writes a line back, if it is held and dirty, and keeps what can be read of it. The traffic counts
 * for the kernel of `cause`; if that is null, there is none. */
void cache_clean(struct cache *cache, uint64_t address, const struct packet *cause);

/* A copy of another cache's atom takes no line until its data comes. If none can be had then, it is
 * not kept. */
bool cache_has_copy(const struct cache *cache, const struct packet *request);
void cache_keep_copy(struct cache *cache, const struct packet *reply, uint64_t now);
void cache_drop_copy(struct cache *cache, uint64_t address, uint8_t sectors);

/* Counts a reservation fail that would have been repeated `times` times. */
static inline void cache_count_fails(struct cache_counters *counters, uint32_t type,
                                     uint32_t fail_reason, uint64_t times)
{
    counters->outcomes[type][CACHE_RESERVATION_FAIL] += times;
    counters->fails[type][fail_reason] += times;
}

#endif

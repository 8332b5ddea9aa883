/* Miss status holding registers: an entry for each fetch, with the requests that wait
 * for it. */
#ifndef MEM_MSHR_H
#define MEM_MSHR_H

#include "base/pool.h"
#include "mem/packet.h"

enum { NO_MSHR = 0 };

/* As much of a request as its reply needs: the fields from `created` on, laid out alike. */
struct waiter {
    uint32_t created, tag, pc;
    uint16_t sm, slice;
    uint8_t size, type, sectors, flags, kernel_slot, warp;
    uint32_t next;
};

enum mshr_purpose { FOR_DEMAND, FOR_BYPASS, FOR_PREFETCH };

struct mshr_entry {
    _Alignas(HOST_LINE_BYTES) uint64_t address;
    struct waiter first; /* most entries have no other */
    uint32_t next_in_bucket;
    uint32_t next_ready;
    uint32_t last_waiter;
    uint32_t waiter_count;
    uint32_t line; /* where the fill goes, when allocating on a miss */
    uint8_t atom;
    uint8_t replies_due;
    uint8_t purpose;        /* enum mshr_purpose */
    uint8_t atomic_sectors; /* those that a waiting atomic is for */
};

struct mshrs {
    struct pool entries;
    struct pool waiters; /* those after the first */
    uint32_t *buckets;
    uint32_t bucket_bits;
    uint32_t first_ready, last_ready; /* the filled entries, in the order of their fills */
};

MUST_CHECK bool mshr_init(struct mshrs *mshrs, uint32_t entries, struct region *region);

static inline struct mshr_entry *mshr_entry(const struct mshrs *mshrs, uint32_t number)
{
    return (struct mshr_entry *)mshrs->entries.records + number;
}

/* A hint that the address will be looked for. */
void mshr_expect(const struct mshrs *mshrs, uint64_t address);

/* The entry for a fetch's address, or NO_MSHR. */
uint32_t mshr_find(const struct mshrs *mshrs, uint64_t address);

/* Makes an entry, with `request` as its first waiter. */
uint32_t mshr_open(struct mshrs *mshrs, uint64_t address, const struct packet *request);
void mshr_add_waiter(struct mshrs *mshrs, uint32_t number, const struct packet *request);
void mshr_mark_ready(struct mshrs *mshrs, uint32_t number);

static inline bool mshr_has_ready(const struct mshrs *mshrs)
{
    return mshrs->first_ready != NO_MSHR;
}

/* It has the fetch's address, and no byte mask. */
struct packet mshr_first_waiter(const struct mshr_entry *entry);

/* Takes the next waiter of a filled entry; the last one frees the entry. */
struct packet mshr_release(struct mshrs *mshrs);

#endif

#include "mem/mshr.h"

#include "base/hints.h"
#include "mem/hash.h"

#include <string.h>

static inline struct waiter *waiter(const struct mshrs *mshrs, uint32_t number)
{
    return (struct waiter *)mshrs->waiters.records + number;
}

/* The sectors of a line come and go together, so their buckets are neighbours. */
static inline uint32_t *bucket_of(const struct mshrs *mshrs, uint64_t address)
{
    return &mshrs->buckets[hash_bucket(address / BLOCK_BYTES, mshrs->bucket_bits) ^
                           sector_of(address)];
}

bool mshr_init(struct mshrs *mshrs, uint32_t entries, struct region *region)
{
    *mshrs = (struct mshrs){.bucket_bits = (uint32_t)max_u64(2, highest_bit(entries) + 1)};
    return pool_init(&mshrs->entries, sizeof(struct mshr_entry), region) &&
           pool_init(&mshrs->waiters, sizeof(struct waiter), region) &&
           REGION_NEW(region, mshrs->buckets, bit(mshrs->bucket_bits));
}

void mshr_expect(const struct mshrs *mshrs, uint64_t address)
{
    prefetch(bucket_of(mshrs, address));
}

uint32_t mshr_find(const struct mshrs *mshrs, uint64_t address)
{
    uint32_t number = *bucket_of(mshrs, address);
    while (number != NO_MSHR && mshr_entry(mshrs, number)->address != address)
        number = mshr_entry(mshrs, number)->next_in_bucket;
    return number;
}

enum {
    KEPT_FROM = offsetof(struct packet, created),
    KEPT_BYTES = sizeof(struct packet) - KEPT_FROM,
};
_Static_assert(offsetof(struct waiter, next) == KEPT_BYTES &&
                   offsetof(struct waiter, warp) == offsetof(struct packet, warp) - KEPT_FROM,
               "a waiter must have the last fields of a packet");

static inline void remember(struct waiter *waiter, const struct packet *request)
{
    memcpy(waiter, (const char *)request + KEPT_FROM, KEPT_BYTES);
}

static inline uint8_t atomic_sectors(const struct packet *request)
{
    return request->flags & PACKET_ATOMIC ? request->sectors : 0;
}

uint32_t mshr_open(struct mshrs *mshrs, uint64_t address, const struct packet *request)
{
    const uint32_t number = pool_take(&mshrs->entries);
    uint32_t *bucket = bucket_of(mshrs, address);
    struct mshr_entry *entry = mshr_entry(mshrs, number);
    entry->address = address;
    entry->next_in_bucket = *bucket;
    entry->next_ready = NO_MSHR;
    entry->waiter_count = 1;
    entry->atomic_sectors = atomic_sectors(request);
    remember(&entry->first, request);
    if (number != NO_MSHR)
        *bucket = number;
    return number;
}

void mshr_add_waiter(struct mshrs *mshrs, uint32_t number, const struct packet *request)
{
    struct mshr_entry *entry = mshr_entry(mshrs, number);
    const uint32_t added = pool_take(&mshrs->waiters);
    struct waiter *last =
        entry->waiter_count++ == 1 ? &entry->first : waiter(mshrs, entry->last_waiter);
    last->next = entry->last_waiter = added;
    remember(waiter(mshrs, added), request);
    entry->atomic_sectors |= atomic_sectors(request);
}

void mshr_mark_ready(struct mshrs *mshrs, uint32_t number)
{
    if (mshr_has_ready(mshrs))
        mshr_entry(mshrs, mshrs->last_ready)->next_ready = number;
    else
        mshrs->first_ready = number;
    mshrs->last_ready = number;
}

static inline void close_entry(struct mshrs *mshrs, uint32_t number)
{
    const struct mshr_entry *entry = mshr_entry(mshrs, number);
    uint32_t *link = bucket_of(mshrs, entry->address);
    while (*link != number)
        link = &mshr_entry(mshrs, *link)->next_in_bucket;
    *link = entry->next_in_bucket;
    mshrs->first_ready = entry->next_ready;
    pool_give_back(&mshrs->entries, number);
}

struct packet mshr_first_waiter(const struct mshr_entry *entry)
{
    struct packet packet = {.address = entry->address};
    memcpy((char *)&packet + KEPT_FROM, &entry->first, KEPT_BYTES);
    return packet;
}

struct packet mshr_release(struct mshrs *mshrs)
{
    struct mshr_entry *entry = mshr_entry(mshrs, mshrs->first_ready);
    const struct packet released = mshr_first_waiter(entry);
    const uint32_t next = entry->first.next;
    if (--entry->waiter_count) {
        entry->first = *waiter(mshrs, next);
        pool_give_back(&mshrs->waiters, next);
    } else {
        close_entry(mshrs, mshrs->first_ready);
    }
    return released;
}

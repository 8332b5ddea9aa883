/* Zeroed memory that is all freed together, so that the model's units need no destructors.
 * Threads may allocate from one region at once. */
#ifndef BASE_REGION_H
#define BASE_REGION_H

#include "base/error.h"

#include <pthread.h>
#include <stddef.h>

enum { HOST_LINE_BYTES = 64 };

struct region {
    pthread_mutex_t lock;
    struct region_chunk *chunks;
    struct region_space {
        char *next;
        size_t left;
    } fields, tables, sparse;
    struct region_scrap *scraps[64][4]; /* given back, by size */
    bool exhausted;                     /* an allocation has failed; stays set */
    char *pinned, *pinned_end;          /* where a pinned region lies; otherwise null */
};

void region_init(struct region *region);

/* It may lie in its own memory. */
void region_free(struct region *region);

/* Has a new region lie in one piece at an address that is the same in every process, so that
 * base/region_image.h can carry it over. It does nothing if no such address is free. */
void region_pin(struct region *region);

/* Maps a pinned region up to that size. False for want of memory. */
MUST_CHECK bool region_extend(struct region *region, size_t bytes);

/* No two allocations share a host cache line. Null when out of memory. */
MUST_CHECK void *region_alloc(struct region *region, size_t count, size_t size);

/* The same, for a table of which little is ever touched. The rest then takes no memory. */
MUST_CHECK void *region_alloc_sparse(struct region *region, size_t count, size_t size);

/* Lets an allocation that has been outgrown serve a later one. */
void region_give_back(struct region *region, void *memory, size_t count, size_t size);

/* Points `items` at `count` new zeroed items; false when out of memory. */
#define REGION_NEW(region, items, count) \
    (((items) = region_alloc(region, count, sizeof *(items))) != NULL)
#define REGION_NEW_SPARSE(region, items, count) \
    (((items) = region_alloc_sparse(region, count, sizeof *(items))) != NULL)

#endif

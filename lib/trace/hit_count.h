/* Decides when a copy that is kept in the hope of seeing it again should be replaced. */
#ifndef TRACE_HIT_COUNT_H
#define TRACE_HIT_COUNT_H

#include "base/bits.h"

struct hit_count {
    uint32_t hits;   /* since the copy was due */
    uint32_t misses; /* ever */
};

/* Counts a miss, and says whether to keep what came instead. That is ever more seldom, so that a
 * trace that never repeats pays little, in time or in memory. */
static inline bool hit_count_miss(struct hit_count *count)
{
    const uint32_t misses = ++count->misses;
    if (misses < 4 || !is_power_of_two(misses) || count->hits >= misses / 2)
        return false;
    count->hits = 0;
    return true;
}

#endif

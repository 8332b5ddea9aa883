/* Small sets held in one word, and integer arithmetic. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include <stdbool.h>
#include <stdint.h>

/* Runs its body for each member of `set`, ascending. The set is read once. */
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a name that it declares
#define FOR_EACH_BIT(index, set)                                     \
    for (uint64_t index##_left = (set), index = 0;                   \
         index##_left && ((index) = lowest_bit(index##_left), true); \
         index##_left &= index##_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint64_t bit(uint64_t index)
{
    return UINT64_C(1) << index;
}

/* The set {0, ..., count - 1}. */
static inline uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : bit(count) - 1;
}

/* The set must not be empty. */
static inline uint32_t lowest_bit(uint64_t set)
{
    return (uint32_t)__builtin_ctzll(set);
}

/* The set must not be empty. */
static inline uint32_t highest_bit(uint64_t set)
{
    return 63 - (uint32_t)__builtin_clzll(set);
}

static inline uint32_t count_bits(uint64_t set)
{
    return (uint32_t)__builtin_popcountll(set);
}

/* Round robin: the first member at or after `start` (below 64), wrapping round. The set must not
 * be empty. */
static inline uint32_t next_bit_from(uint64_t set, uint32_t start)
{
    const uint64_t ahead = set & (UINT64_MAX << start);
    return lowest_bit(ahead ? ahead : set);
}

/* What such a search passes over from `start` to `end`, both included. */
static inline uint64_t bits_from_to(uint32_t start, uint32_t end)
{
    const uint64_t from_start = UINT64_MAX << start;
    const uint64_t to_end = UINT64_MAX >> (63 - end);
    return start <= end ? from_start & to_end : from_start | to_end;
}

static inline bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

/* `condition ? value : 0` with no branch. A branch that the host mispredicts costs it as much as 75
 * instructions, and gcc would make one of that expression. */
static inline uint64_t only_if(bool condition, uint64_t value)
{
    return value & (0 - (uint64_t)condition);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

#endif

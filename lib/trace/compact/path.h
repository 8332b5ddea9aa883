/* What a warp ran, in the compact form. Forms are numbered in the order in which a kernel first has
 * them, so a path is mostly long runs of forms that follow each other. */
#ifndef TRACE_COMPACT_PATH_H
#define TRACE_COMPACT_PATH_H

#include "trace/compact/bytes.h"

/* A run is two bytes, its count and these flags, and then any jump and any mask. A count of 0
 * stands alone, before the size and the text of a line that no form spells. */
enum run_flag { RUN_ADDRESSING = 3, RUN_JUMPS = 1 << 2, RUN_HAS_MASK = 1 << 3 };
enum { MAX_RUN = UINT8_MAX, MASK_BYTES = 4 };

struct run {
    uint32_t first; /* form */
    uint32_t count;
    uint32_t mask;
    uint32_t addressing; /* of its last op; the others have no address words */
};

/* What a path's first run is taken to follow. */
#define RUN_BEFORE_PATH ((struct run){.mask = UINT32_MAX})

static inline bool path_is_at_text(struct span path)
{
    return !*path.start;
}

/* Replaces `run` with the next. False if that is damaged, or is no run. */
static inline bool run_get(struct span *path, struct run *run, uint32_t form_count)
{
    run->first += run->count;
    run->count = get_byte(path);
    const uint8_t flags = get_byte(path);
    run->addressing = flags & RUN_ADDRESSING;
    if (flags & RUN_JUMPS)
        run->first += (uint32_t)unzigzag(get_number(path));
    /* Masks change unpredictably, so one is read whether or not it is there. */
    struct span ahead = *path;
    const uint32_t mask = (uint32_t)get_fixed(&ahead, MASK_BYTES);
    const uint32_t has_mask = flags / RUN_HAS_MASK % 2;
    run->mask ^= (uint32_t)only_if(has_mask, run->mask ^ mask);
    path->start += has_mask * MASK_BYTES;
    return run->count && (uint64_t)run->first + run->count <= form_count &&
           run->addressing != RUN_ADDRESSING && !is_overrun(*path);
}

static inline void run_put(struct bytes *path, const struct run *run, const struct run *before)
{
    const uint64_t jump = (uint64_t)run->first - (before->first + before->count);
    const bool has_mask = run->mask != before->mask;
    put_byte(path, run->count);
    put_byte(path, run->addressing | (jump ? RUN_JUMPS : 0) | (has_mask ? RUN_HAS_MASK : 0));
    if (jump)
        put_number(path, zigzag(jump));
    if (has_mask)
        put_fixed(path, run->mask, MASK_BYTES);
}

/* A warp is its count of lines, and then a number. An even one is twice the size of its path, which
 * follows. Half of an odd one is an earlier warp of the block, whose path it has too. */
struct packed_warp {
    uint64_t lines;
    uint64_t twin;    /* that warp, or else itself */
    struct span path; /* if it is its own twin */
};

/* False if the warp with that index is damaged. */
static inline bool warp_get(struct span *warps, uint32_t index, struct packed_warp *warp)
{
    warp->lines = get_number(warps);
    const uint64_t number = get_number(warps);
    warp->twin = number % 2 ? number / 2 : index;
    return get_span(warps, number % 2 ? 0 : number / 2, &warp->path) &&
           (number % 2 == 0 || warp->twin < index);
}

static inline void warp_put(struct bytes *warps, uint32_t index, const struct packed_warp *warp)
{
    put_number(warps, warp->lines);
    put_number(warps, warp->twin < index ? 2 * warp->twin + 1 : 2 * span_size(warp->path));
    if (warp->twin == index)
        put_span(warps, warp->path);
}

#endif

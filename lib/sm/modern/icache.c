/* The instruction caches: an L0 in each sub-core, and an L1 behind them. A miss starts a stream of
 * the following lines, which stays that far ahead as they are used.
 *
 * Code is small beside data, so a miss in the L1 takes a fixed time and sends no request. A line
 * therefore takes its place at once, with the cycle in which it will arrive. */
#include "sm/modern/modern.h"

#include <string.h>

enum { LINE_BYTES = 128, WAYS = 8 };

bool icache_init(struct icache *cache, uint32_t kib, struct region *region)
{
    cache->count = cache->sets = kib * 1024 / LINE_BYTES / WAYS;
    cache->region = region;
    return REGION_NEW(region, cache->lines, cache->count);
}

/* False for want of memory, which the region remembers. */
SELDOM_RUN static bool double_ways(struct icache *cache)
{
    struct icache_line *lines = NULL;
    if (!REGION_NEW(cache->region, lines, (size_t)2 * cache->count))
        return false;
    memcpy(lines, cache->lines, cache->count * sizeof *lines);
    region_give_back(cache->region, cache->lines, cache->count, sizeof *lines);
    cache->lines = lines;
    cache->count *= 2;
    return true;
}

/* Gives the line that has the tag, or else an empty one, or else the oldest of its set. */
static struct icache_line *place_of(struct icache *cache, uint64_t tag)
{
    const uint32_t sets = cache->sets;
    struct icache_line *oldest = &cache->lines[tag % sets];
    for (struct icache_line *line = oldest; line < cache->lines + cache->count; line += sets) {
        if (line->tag == tag || !line->tag)
            return line;
        oldest = cache->fills - line->order > cache->fills - oldest->order ? line : oldest;
    }
    if (cache->count < WAYS * sets && double_ways(cache))
        return &cache->lines[cache->count / 2 + tag % sets];
    return oldest;
}

static void fill(struct icache *cache, struct icache_line *line, uint64_t tag, uint64_t arrival)
{
    if (line->tag)
        cache->settled_lines = 0;
    *line = (struct icache_line){tag, arrival, .order = ++cache->fills};
}

static inline bool is_settled(const struct sm *sm, const struct icache *cache, uint64_t tag)
{
    return tag - cache->first_settled < cache->settled_lines && !sm->model->plain;
}

static void note_settled(struct icache *cache, uint64_t tag)
{
    if (tag != cache->first_settled + cache->settled_lines) {
        cache->first_settled = tag;
        cache->settled_lines = 0;
    }
    cache->settled_lines++;
}

static uint64_t arrival_in_l1(struct sm *sm, uint64_t tag, uint64_t cycle)
{
    struct icache *l1 = &modern_of(sm)->l1_icache;
    struct icache_line *line = place_of(l1, tag);
    if (line->tag != tag)
        fill(l1, line, tag, cycle + sm->model->config.modern.icache_miss_latency);
    return line->arrival;
}

/* The L1 passes on one line a cycle. The wanted line is placed last, so that none evicts it. */
SELDOM_RUN static struct icache_line *stream_from(struct sm *sm, struct icache *l0, uint64_t tag,
                                                  uint64_t cycle)
{
    const struct modern_config *config = &sm->model->config.modern;
    struct icache *l1 = &modern_of(sm)->l1_icache;
    for (uint32_t i = 0; i <= config->l1_prefetch_lines; i++) {
        if (!is_settled(sm, l1, tag + i)) {
            arrival_in_l1(sm, tag + i, cycle);
            note_settled(l1, tag + i);
        }
    }
    for (uint32_t i = config->l0_prefetch_lines + 1; i--;) {
        struct icache_line *line = place_of(l0, tag + i);
        if (line->tag == tag + i)
            continue;
        const uint64_t sent = max_u64(cycle + i, arrival_in_l1(sm, tag + i, cycle));
        fill(l0, line, tag + i, sent + config->l1_icache_latency);
    }
    struct icache_line *wanted = place_of(l0, tag);
    wanted->has_prefetched = true;
    return wanted;
}

void icache_fetch(struct sm *sm, uint32_t slot, uint64_t cycle)
{
    const struct warp *warp = &sm->warps[slot];
    struct modern_warp *own = &modern_of(sm)->warps[slot];
    const uint32_t number = warp->next->pc / LINE_BYTES;
    own->fetched_at = cycle;
    if (number == own->line || sm->model->config.perfect_icache)
        return;
    own->line = number;

    struct icache *l0 = &modern_of(sm)->sub_cores[warp->scheduler].l0;
    const uint64_t tag = sm->blocks[warp->block].launch->code_id + number;
    if (is_settled(sm, l0, tag))
        return;
    const struct icache_line *line = place_of(l0, tag);
    if (line->tag != tag || !line->has_prefetched)
        line = stream_from(sm, l0, tag, cycle);
    own->fetched_at = max_u64(cycle, line->arrival);
    if (line->arrival <= sm->clock)
        note_settled(l0, tag);
}

static void hold(struct icache *cache, uint64_t first, uint64_t end, uint32_t prefetched)
{
    for (uint64_t tag = first; tag < end + prefetched; tag++) {
        struct icache_line *line = place_of(cache, tag);
        if (line->tag != tag)
            fill(cache, line, tag, 0);
        line->has_prefetched |= tag < end;
    }
}

void icache_warm(struct sm *sm, uint64_t code_id, const struct warm_run *code)
{
    const struct sm_config *config = &sm->model->config;
    const uint64_t first = code_id + code->address / LINE_BYTES;
    const uint64_t end = first + divide_up(code->bytes, LINE_BYTES);
    hold(&modern_of(sm)->l1_icache, first, end,
         (uint32_t)max_u64(config->modern.l1_prefetch_lines, config->modern.l0_prefetch_lines));
    for (uint32_t i = 0; i < min_u64(code->warps, config->schedulers); i++)
        hold(&modern_of(sm)->sub_cores[i].l0, first, end, config->modern.l0_prefetch_lines);
}

#include "mem/footprint.h"

#include "mem/channel.h"

enum { MOST_LINES = 4096, MOST_LOOKUPS = 192 };

void footprint_of_pool(const struct pool *pool, struct preload_list *list)
{
    preload_add_range(list, pool->records, (size_t)(pool->used + 1) * pool->record_bytes);
    PRELOAD_ITEMS(list, pool->spare, pool->used);
}

static void list_places(const struct queue *queue, uint32_t first, uint64_t count,
                        struct preload_list *list)
{
    const struct packet *packets = queue_at(queue, first);
    const uint64_t capacity = queue->last_place + 1;
    count = min_u64(count, capacity);
    const uint64_t before_end = min_u64(count, capacity - (uint64_t)(packets - queue->storage));
    PRELOAD_ITEMS(list, packets, before_end);
    if (count > before_end)
        PRELOAD_ITEMS(list, queue->storage, count - before_end);
}

/* With the places that will be filled next. */
void footprint_of_queue(const struct queue *queue, struct preload_list *list)
{
    list_places(queue, 0, queue->count + 4, list);
}

void footprint_of_tail(const struct queue *queue, struct preload_list *list)
{
    list_places(queue, queue->count, BUSY_PACKETS, list);
}

/* ---- Caches ---- */

static size_t line_count(const struct cache *cache)
{
    return (size_t)(cache->tags.ways + 1) << cache->tags.set_bits;
}

bool footprint_is_small(const struct cache *cache)
{
    return cache->tags.lines && line_count(cache) <= MOST_LINES;
}

void footprint_of_cache(const struct cache *cache, struct preload_list *list)
{
    const struct tags *tags = &cache->tags;
    PRELOAD_ITEMS(list, tags->sets, bit(tags->set_bits));
    if (footprint_is_small(cache))
        PRELOAD_ITEMS(list, tags->buckets, bit(tags->bucket_bits));
    PRELOAD_ITEMS(list, cache->mshrs.buckets, bit(cache->mshrs.bucket_bits));
    footprint_of_pool(&cache->mshrs.entries, list);
    footprint_of_pool(&cache->mshrs.waiters, list);
    footprint_of_queue(&cache->misses, list);
}

void footprint_of_victims(const struct tags *tags, struct preload_list *list)
{
    for (uint32_t index = 0; index < bit(tags->set_bits); index++) {
        const struct tag_set *set = &tags->sets[index];
        for (int kind = 0; kind <= (tags->dirty_percent != 0); kind++) {
            preload_add(list, &tags->lines[set->lists[kind].lowest]);
            preload_add(list, &tags->lines[set->lists[kind].highest]);
        }
        preload_add(list, &tags->lines[tags_next_empty(tags, index)]);
    }
}

/* ---- Channels ---- */

static void list_dram(const struct channel *channel, struct preload_list *list)
{
    const struct dram *dram = &channel->dram;
    footprint_of_queue(&channel->delayed, list);
    PRELOAD_ITEMS(list, dram->banks, dram->config->timing.banks);
    PRELOAD_ITEMS(list, dram->queues[0].view.first, dram->config->timing.banks);
    footprint_of_pool(&dram->listings, list);
    PRELOAD_ITEMS(list, dram->counters->stat, STAT_COUNT);
    footprint_of_pool(&dram->requests, list);
    footprint_of_queue(&dram->data, list);
    footprint_of_queue(&dram->returns, list);
}

static void list_slice(const struct slice *slice, struct preload_list *list)
{
    const struct cache *l2 = &slice->l2;
    footprint_of_queue(&slice->to_dram, list);
    footprint_of_queue(&slice->from_dram, list);
    footprint_of_queue(&slice->replies, list);
    PRELOAD_ITEMS(list, slice->counters->cache.outcomes, ACCESS_LOCAL_WRITE + 1);
    footprint_of_queue(&slice->far_requests, list);
    footprint_of_queue(&slice->far_replies, list);
    if (slice->twin)
        PRELOAD_ITEMS(list, slice->crossed, bit(CROSSED_BITS));
    if (slice->has_l2)
        footprint_of_cache(l2, list);
    if (footprint_is_small(l2))
        PRELOAD_ITEMS(list, l2->tags.lines, line_count(l2));
}

/* Of a large L2, only what the requests at the front of a queue will look for. */
static void list_buckets(const struct slice *slice, const struct queue *queue,
                         struct preload_list *list)
{
    uint64_t last_line = NEVER;
    for (uint32_t place = 0; place < min_u64(queue->count, MOST_LOOKUPS); place++) {
        const struct packet *request = queue_at(queue, place);
        if (request->address / BLOCK_BYTES == last_line)
            continue;
        last_line = request->address / BLOCK_BYTES;
        preload_add(list, tags_bucket(&slice->l2.tags, request->address));
        if (slice->twin)
            preload_add(list, tags_bucket(&slice->twin->l2.tags, request->address));
    }
}

/* The lines that its fetches will fill. */
static void list_fills(const struct cache *l2, struct preload_list *list)
{
    for (uint32_t number = 1; number <= l2->mshrs.entries.used; number++)
        preload_add(list, &l2->tags.lines[mshr_entry(&l2->mshrs, number)->line]);
}

void footprint_of_channel(const struct channel *channel, enum footprint_pass pass,
                          struct preload_list *list)
{
    if (pass == FOOTPRINT_FIELDS) {
        preload_add_range(list, channel, offsetof(struct channel, dram.banks));
        PRELOAD_ITEMS(list, channel->slices, channel->slice_count);
    }
    if (pass == FOOTPRINT_TABLES && channel->delayed.count)
        list_dram(channel, list);
    for (uint32_t i = 0; pass == FOOTPRINT_TABLES && i < channel->slice_count; i++) {
        footprint_of_queue(&channel->slices[i].arrivals, list);
        if (channel->slices[i].arrivals.count + channel->delayed.count >= BUSY_PACKETS)
            list_slice(&channel->slices[i], list);
    }
    for (uint32_t i = 0; pass == FOOTPRINT_RECORDS && i < channel->slice_count; i++) {
        const struct slice *slice = &channel->slices[i];
        if (!slice->has_l2 || footprint_is_small(&slice->l2))
            continue;
        list_buckets(slice, &slice->arrivals, list);
        list_buckets(slice, &slice->far_requests, list);
        list_buckets(slice, &slice->far_replies, list);
        if (channel->delayed.count)
            list_fills(&slice->l2, list);
    }
}

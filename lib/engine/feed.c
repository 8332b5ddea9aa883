#include "engine/feed.h"

#include "base/team.h"

/* A few megabytes. */
enum { MOST_OPS = 1 << 17 };

void feed_init(struct feed *feed)
{
    pthread_mutex_init(&feed->reading, NULL);
    pthread_mutex_init(&feed->lock, NULL);
    feed->first_failure = UINT64_MAX;
}

static uint64_t count_ops(const struct trace_block *block)
{
    uint64_t ops = 0;
    for (uint32_t i = 0; block && i < block->warp_count; i++)
        ops += block->warps[i].op_count;
    return ops;
}

/* False if the ring is empty. Otherwise it waits for the first block to be decoded, which leaves
 * `*block` null and sets `error` if that failed. */
static bool pop(struct feed *feed, struct trace_block **block, struct error *error)
{
    pthread_mutex_lock(&feed->lock);
    const bool has_any = feed->taken < feed->claimed;
    const struct feed_place *place = &feed->places[feed->taken % FEED_BLOCKS];
    for (uint32_t turns = 0; has_any && !place->is_ready;) {
        pthread_mutex_unlock(&feed->lock);
        team_wait_a_moment(&turns);
        pthread_mutex_lock(&feed->lock);
    }
    if (has_any) {
        *block = place->block;
        feed->ops -= count_ops(*block);
        if (feed->taken++ == feed->first_failure)
            *error = feed->failure;
    }
    pthread_mutex_unlock(&feed->lock);
    return has_any;
}

static bool has_room(struct feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    const bool room = feed->claimed - feed->taken < FEED_BLOCKS && feed->ops < MOST_OPS;
    pthread_mutex_unlock(&feed->lock);
    return room;
}

/* The caller holds `reading`. The block gets the next place in the ring, and that number. */
static bool claim_block(struct feed *feed, struct trace_claim *claim, uint64_t *number)
{
    if (!feed->kernel || feed->ended || !has_room(feed))
        return false;
    feed->ended = !trace_claim_block(feed->kernel, claim, &feed->error) || !claim->block;
    if (feed->ended)
        return false;
    pthread_mutex_lock(&feed->lock);
    *number = feed->claimed++;
    feed->places[*number % FEED_BLOCKS].is_ready = false;
    pthread_mutex_unlock(&feed->lock);
    return true;
}

static void decode_block(struct feed *feed, struct trace_claim *claim, uint64_t number)
{
    struct error error;
    const bool ok = trace_finish_block(claim, &error);
    pthread_mutex_lock(&feed->lock);
    feed->places[number % FEED_BLOCKS] = (struct feed_place){claim->block, true};
    feed->ops += count_ops(claim->block);
    if (!ok && number < feed->first_failure) {
        feed->first_failure = number;
        feed->failure = error;
    }
    pthread_mutex_unlock(&feed->lock);
}

struct feed_tap *feed_open(struct feed *feed, struct trace_kernel *kernel)
{
    struct feed_tap *tap = feed->taps;
    while (tap->kernel)
        tap++;
    *tap = (struct feed_tap){feed, kernel};
    return tap;
}

void feed_drop_blocks(struct feed *feed)
{
    pthread_mutex_lock(&feed->reading);
    struct error unwanted;
    for (struct trace_block *block = NULL; pop(feed, &block, &unwanted);)
        trace_block_free(block);
    feed->first_failure = UINT64_MAX;
    feed->kernel = NULL;
    pthread_mutex_unlock(&feed->reading);
}

void feed_close(struct feed *feed, const struct trace_kernel *kernel)
{
    struct feed_tap *tap = feed->taps;
    while (tap->kernel != kernel)
        tap++;
    tap->kernel = NULL;
    if (feed->kernel == kernel)
        feed_drop_blocks(feed);
}

void feed_allow(struct feed *feed, bool may_read_ahead)
{
    pthread_mutex_lock(&feed->reading);
    feed->is_allowed = may_read_ahead;
    pthread_mutex_unlock(&feed->reading);
}

bool feed_read_ahead(struct feed *feed)
{
    if (pthread_mutex_trylock(&feed->reading) != 0)
        return false;
    struct trace_claim claim;
    uint64_t number = 0;
    const bool claimed = feed->is_allowed && claim_block(feed, &claim, &number);
    pthread_mutex_unlock(&feed->reading);
    if (claimed)
        decode_block(feed, &claim, number);
    return claimed;
}

/* The caller holds `reading`. The feed is free for another kernel once this one has had its all. */
static bool take_or_read(struct feed *feed, struct trace_block **block, struct error *error)
{
    if (pop(feed, block, error))
        return *block != NULL;
    *block = NULL;
    if (!feed->ended && trace_next_block(feed->kernel, block, &feed->error) && *block)
        return true;
    feed->kernel = NULL;
    if (feed->error.status != STATUS_OK)
        *error = feed->error;
    return feed->error.status == STATUS_OK;
}

bool feed_take(struct feed_tap *tap, struct trace_block **block, struct error *error)
{
    struct feed *feed = tap->feed;
    if (feed->kernel == tap->kernel && pop(feed, block, error))
        return *block != NULL;
    pthread_mutex_lock(&feed->reading);
    if (!feed->kernel) {
        feed->kernel = tap->kernel;
        feed->ended = false;
        feed->error.status = STATUS_OK;
    }
    const bool ok = feed->kernel == tap->kernel ? take_or_read(feed, block, error)
                                                : trace_next_block(tap->kernel, block, error);
    pthread_mutex_unlock(&feed->reading);
    return ok;
}

#include "mem/channel.h"

static uint32_t shared_credits(const struct memory_config *config)
{
    const struct dram_config *dram = &config->dram;
    const uint32_t room =
        dram->queue + dram->return_queue + (dram->separate_writes ? dram->write_queue : 0);
    const uint32_t own = config->slices_per_channel - 1;
    return dram->queue && dram->return_queue && room > own ? room - own : UINT32_MAX;
}

bool channel_init(struct channel *channel, struct slice *slices, const struct memory_config *config,
                  const struct address_map *map, struct unit_policies *policies,
                  struct region *region)
{
    channel->slices = slices;
    channel->slice_count = config->slices_per_channel;
    channel->config = config;
    channel->shared_credits = shared_credits(config);
    return queue_init(&channel->delayed, region) &&
           dram_init(&channel->dram, &config->dram, map, policies, region);
}

static inline uint32_t position_of(const struct channel *channel, uint32_t slice)
{
    return slice & (channel->slice_count - 1);
}

static inline bool has_credit(const struct channel *channel, uint32_t position)
{
    return channel->shared_credits_taken < channel->shared_credits ||
           !(channel->own_credit_taken & bit(position));
}

static inline void take_credit(struct channel *channel, uint32_t position)
{
    channel->shared_credits_taken += channel->own_credit_taken >> position & 1;
    channel->own_credit_taken |= bit(position);
}

static inline void return_credit(struct channel *channel, uint32_t position)
{
    channel->shared_credits_taken -= ~channel->own_credit_taken >> position & 1;
    channel->own_credit_taken &= ~bit(position);
}

static inline bool can_return(const struct channel *channel, const struct slice *slice)
{
    return slice->from_dram.count < channel->config->from_dram_queue;
}

/* Moves the head of `finished` back to its slice. */
static inline void return_head(struct channel *channel, struct queue *finished)
{
    const uint32_t position = position_of(channel, queue_head(finished)->slice);
    struct slice *slice = &channel->slices[position];
    if (packet_is_write_back(queue_head(finished))) {
        queue_pop(finished);
    } else if (can_return(channel, slice)) {
        DEBUG_PACKET(channel->dram.probe, MEMORY_PARTITION_UNIT, "returns", queue_head(finished));
        queue_push(&slice->from_dram, queue_pop(finished));
    } else {
        return;
    }
    return_credit(channel, position);
}

static inline void arbitrate(struct channel *channel, uint64_t now)
{
    for (uint32_t i = 0; i < channel->slice_count; i++) {
        const uint32_t position = position_of(channel, channel->next_slice + i);
        struct slice *slice = &channel->slices[position];
        if (!slice->to_dram.count || !can_return(channel, slice) || !has_credit(channel, position))
            continue;
        if (dram_is_full(&channel->dram, queue_head(&slice->to_dram)))
            return;
        DEBUG_PACKET(channel->dram.probe, MEMORY_PARTITION_UNIT, "takes",
                     queue_head(&slice->to_dram));
        if (channel->config->dram.simple)
            dram_count_traffic(&channel->dram, queue_head(&slice->to_dram));
        queue_push_due(&channel->delayed, queue_pop(&slice->to_dram),
                       now + channel->config->dram.latency);
        take_credit(channel, position);
        channel->next_slice = position + 1;
        return;
    }
}

void channel_cycle(struct channel *channel, uint64_t cycle, uint64_t now)
{
    struct dram *dram = &channel->dram;
    dram->now = now;
    if (dram->policies->wake <= now)
        policies_tick(dram->policies, now);
    if (channel->config->dram.simple) {
        if (queue_due(&channel->delayed) <= now)
            return_head(channel, &channel->delayed);
        arbitrate(channel, now);
        return;
    }
    if (dram->returns.count)
        return_head(channel, &dram->returns);
    const uint32_t retired_for = dram_cycle(dram, cycle);
    if (retired_for != NO_SLICE)
        return_credit(channel, position_of(channel, retired_for));
    arbitrate(channel, now);
    if (queue_due(&channel->delayed) <= now && !dram_is_full(dram, queue_head(&channel->delayed))) {
        DEBUG_PACKET(channel->dram.probe, MEMORY_PARTITION_UNIT, "queues",
                     queue_head(&channel->delayed));
        dram_enqueue(dram, queue_pop(&channel->delayed));
    }
}

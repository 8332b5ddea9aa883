/* A memory channel: the slices that share one DRAM controller, and the path between them. */
#ifndef MEM_CHANNEL_H
#define MEM_CHANNEL_H

#include "mem/dram.h"
#include "mem/slice.h"

struct channel {
    _Alignas(HOST_LINE_BYTES) struct slice *slices;
    uint32_t slice_count;
    uint32_t next_slice;
    const struct memory_config *config;
    struct queue delayed; /* waiting out the DRAM latency */

    /* A request holds a credit from here until it returns. Each slice has one of its own. */
    uint64_t own_credit_taken;
    uint32_t shared_credits_taken;
    uint32_t shared_credits;
    struct dram dram;
};

MUST_CHECK bool channel_init(struct channel *channel, struct slice *slices,
                             const struct memory_config *config, const struct address_map *map,
                             struct unit_policies *policies, struct region *region);

/* DRAM cycle number `cycle`. */
void channel_cycle(struct channel *channel, uint64_t cycle, uint64_t now);

/* The core cycle from which channel_cycle has something to do, if the slices send nothing new. */
static inline uint64_t channel_next_event(const struct channel *channel)
{
    uint32_t waiting = !dram_is_idle(&channel->dram);
    for (uint32_t i = 0; i < channel->slice_count; i++)
        waiting |= channel->slices[i].to_dram.count;
    return only_if(!waiting, min_u64(queue_due(&channel->delayed), channel->dram.policies->wake));
}

#endif

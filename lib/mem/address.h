/* Address decoding: which slice, DRAM bank and row an address belongs to. */
#ifndef MEM_ADDRESS_H
#define MEM_ADDRESS_H

#include "config/config.h"
#include "mem/hash.h"
#include "mem/slice_draws.h"

/* Gathers the bits under a mask into the low end of a word, a run of bits at a time. */
struct bit_field {
    uint32_t run_count;
    struct bit_run {
        uint64_t mask; /* after the shift */
        uint32_t shift;
    } runs[32];
};

struct address_map {
    struct address_config config;
    uint32_t channels;
    uint32_t channel_bits; /* rounded up */
    uint32_t slice_bits;   /* of the slices in one channel */
    uint32_t run_bits;     /* so many of an address's lowest bits play no part in its slice */
    bool channels_are_power_of_two;
    struct slice_draws *draws; /* null unless the indexing is random; decoding changes them */
    struct bit_field channel, without_channel, bank, row, within_slice;
    struct ipoly_table slice_hash, set_hash; /* the second is for the L2's sets */
};

struct dram_location {
    uint32_t bank;
    uint32_t row;
};

MUST_CHECK bool address_map_init(struct address_map *map, const struct memory_config *config,
                                 struct region *region);

uint32_t address_slice(const struct address_map *map, uint64_t address);

/* The sectors of a line come one after another, and mostly have one slice. So a unit can keep the
 * last that it asked for. Zeroed, this holds none. */
struct last_slice {
    uint64_t next_run;
    uint32_t slice;
};

static inline uint32_t address_next_slice(const struct address_map *map, uint64_t address,
                                          struct last_slice *last)
{
    const uint64_t next_run = (address >> map->run_bits) + 1;
    if (next_run != last->next_run || !map->run_bits)
        *last = (struct last_slice){next_run, address_slice(map, address)};
    return last->slice;
}

struct dram_location address_in_dram(const struct address_map *map, uint64_t address);

/* For a request whose own slice is not wanted. GPGPU-Sim decodes it all the same, and under random
 * indexing that can use up a draw. */
static inline void address_touch(const struct address_map *map, uint64_t address)
{
    if (map->draws)
        address_slice(map, address);
}

/* The address without the bits that chose its slice: what the L2's set index sees. */
uint64_t address_in_slice(const struct address_map *map, uint64_t address);

static inline bool memory_is_partitioned(const struct memory_config *config)
{
    return config->partition_latency && config->l2.present && !config->l2_texture_only;
}

#endif

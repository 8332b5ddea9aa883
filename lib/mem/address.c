#include "mem/address.h"

static struct bit_field field_of(uint64_t mask)
{
    struct bit_field field = {0};
    for (uint32_t placed = 0; mask;) {
        const uint32_t first = lowest_bit(mask);
        const uint64_t run = mask & ~(mask + bit(first));
        const uint32_t shift = first - placed;
        field.runs[field.run_count++] = (struct bit_run){run >> shift, shift};
        placed += count_bits(run);
        mask &= ~run;
    }
    return field;
}

static inline uint64_t gather(const struct bit_field *field, uint64_t value)
{
    uint64_t gathered = 0;
    for (uint32_t i = 0; i < field->run_count; i++)
        gathered |= value >> field->runs[i].shift & field->runs[i].mask;
    return gathered;
}

/* The lowest bank bits choose among a channel's slices. */
static uint64_t slice_mask(uint64_t bank_mask, uint32_t slice_bits)
{
    uint64_t others = bank_mask;
    for (uint32_t i = 0; i < slice_bits; i++)
        others &= others - 1;
    return bank_mask & ~others;
}

/* None with random indexing, where each address that is decoded counts. */
static uint32_t find_run_bits(const struct address_config *address, uint32_t slice_bits)
{
    if (address->channel_shift < 0 || address->slice_index == SLICES_RANDOM)
        return 0;
    return lowest_bit(bit((uint64_t)address->channel_shift) |
                      slice_mask(address->bank_mask, slice_bits));
}

bool address_map_init(struct address_map *map, const struct memory_config *config,
                      struct region *region)
{
    const struct address_config *address = &config->address;
    const uint64_t channel_mask = address->channel_shift < 0 ? address->channel_mask : 0;
    map->config = *address;
    map->channels = config->channels;
    map->channel_bits = config->channels > 1 ? highest_bit(config->channels - 1) + 1 : 0;
    map->channels_are_power_of_two = is_power_of_two(config->channels);
    map->slice_bits = lowest_bit(config->slices_per_channel);
    map->channel = field_of(channel_mask);
    map->without_channel = field_of(~channel_mask);

    /* The other fields are read from what is left once the channel has been taken out. */
    const uint64_t bank_mask = gather(&map->without_channel, address->bank_mask);
    map->bank = field_of(bank_mask);
    map->row = field_of(gather(&map->without_channel, address->row_mask));
    map->within_slice = field_of(~slice_mask(bank_mask, map->slice_bits));

    map->run_bits = find_run_bits(address, map->slice_bits);
    if (address->slice_index == SLICES_IPOLY)
        ipoly_tabulate(&map->slice_hash, map->channel_bits + map->slice_bits);
    if (config->l2.present && config->l2.index == INDEX_IPOLY)
        ipoly_tabulate(&map->set_hash, lowest_bit(config->l2.sets));

    const bool is_random = address->slice_index == SLICES_RANDOM;
    map->draws = is_random ? slice_draws_create(map->channels << map->slice_bits, region) : NULL;
    return !is_random || map->draws;
}

struct split_address {
    uint32_t channel; /* before any hashing */
    uint64_t rest;
    uint64_t high; /* what the hashes mix in */
};

static inline struct split_address split_channel(const struct address_map *map, uint64_t address)
{
    const int32_t shift = map->config.channel_shift;
    const int32_t high_shift = shift + (int32_t)(map->channel_bits + map->slice_bits);
    const uint64_t high = high_shift >= 0 && high_shift < 64 ? address >> high_shift : 0;
    if (shift < 0)
        return (struct split_address){(uint32_t)(gather(&map->channel, address) % map->channels),
                                      gather(&map->without_channel, address), high};

    const uint64_t stripe = address >> shift;
    const uint64_t turn =
        map->channels_are_power_of_two ? stripe >> map->channel_bits : stripe / map->channels;
    return (struct split_address){(uint32_t)(stripe - turn * map->channels),
                                  turn << shift | (address & low_bits((uint64_t)shift)),
                                  map->channels_are_power_of_two ? high : turn};
}

static uint32_t random_slice(const struct address_map *map, uint64_t address)
{
    const int32_t shift = map->config.channel_shift - (int32_t)map->slice_bits;
    return slice_draws_get(map->draws, address >> (shift > 0 ? shift : 0));
}

/* Each round of stripes starts at a channel of its own, and each row of a channel's slices at a
 * slice of its own. That keeps every address's place in its slice and its DRAM distinct. */
static uint32_t even_slice(const struct address_map *map, struct split_address split,
                           uint32_t local)
{
    const int32_t shift = map->config.channel_shift;
    const uint64_t row = gather(&map->within_slice, split.rest) >> shift;
    uint64_t noise = row * UINT64_C(0x9e3779b97f4a7c15);
    noise = (noise ^ noise >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    const uint32_t channel = split.channel + (uint32_t)((noise >> 32) * map->channels >> 32);
    return (channel < map->channels ? channel : channel - map->channels) << map->slice_bits |
           (local ^ (uint32_t)(noise >> 24 & low_bits(map->slice_bits)));
}

uint32_t address_slice(const struct address_map *map, uint64_t address)
{
    const struct split_address split = split_channel(map, address);
    const uint32_t slices = map->channels << map->slice_bits;
    const uint32_t local = (uint32_t)(gather(&map->bank, split.rest) & low_bits(map->slice_bits));
    const uint32_t plain = split.channel << map->slice_bits | local;

    switch (map->config.slice_index) {
    case SLICES_IPOLY: {
        /* Where the slices are no power of two, the wrap gives the lowest twice their share. */
        const uint32_t hashed = ipoly_look_up(&map->slice_hash, split.high, plain);
        return hashed < slices ? hashed : hashed - slices;
    }
    case SLICES_XOR:
        return plain ^ (uint32_t)(split.high % map->channels) << map->slice_bits;
    case SLICES_RANDOM:
        return random_slice(map, address);
    case SLICES_EVEN:
        return even_slice(map, split, local);
    default:
        return plain;
    }
}

struct dram_location address_in_dram(const struct address_map *map, uint64_t address)
{
    const uint64_t rest = split_channel(map, address).rest;
    return (struct dram_location){(uint32_t)gather(&map->bank, rest),
                                  (uint32_t)gather(&map->row, rest)};
}

uint64_t address_in_slice(const struct address_map *map, uint64_t address)
{
    return gather(&map->within_slice, split_channel(map, address).rest);
}

#include "sm/classic/register_banks.h"

static uint32_t banks_of_scheduler(const struct sm_config *config)
{
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a valid configuration has a scheduler
    return config->register_banks / (config->sub_cores ? config->schedulers : 1);
}

static uint32_t bank_of(uint32_t register_plus_slot, uint32_t banks)
{
    return (register_plus_slot + 1) % banks;
}

static bool can_pack(const struct classic_layout *classic, const struct sm_model *model,
                     uint32_t banks)
{
    const struct sm_config *config = &model->config;
    return !model->plain && config->sub_cores && config->schedulers * BITS_A_SUB_CORE <= 64 &&
           classic->pool_count == 1 &&
           config->pools[POOL_GENERIC].units == 2 * config->schedulers && banks <= PACKED_BANKS &&
           is_power_of_two(banks);
}

void banks_lay_out(struct classic_layout *classic, const struct sm_model *model)
{
    const struct sm_config *config = &model->config;
    struct bank_layout *layout = &classic->banks;
    const uint32_t banks = banks_of_scheduler(config);
    layout->are_packed = can_pack(classic, model, banks);
    for (uint32_t i = 0; i < sizeof layout->place; i++)
        layout->place[i] = (uint8_t)(bank_of(i, banks) * (layout->are_packed ? BITS_A_BANK : 1));

    if (layout->are_packed) {
        layout->sub_core_stride = BITS_A_SUB_CORE;
    } else {
        /* A bank hears only from the units that its sub-core may use. */
        const uint64_t most_reads =
            (uint64_t)count_bits(classic->units_behind[0]) * TRACE_MAX_SOURCES;
        layout->sub_core_stride = config->sub_cores ? banks : 0;
        layout->queue_size = 2 * (uint32_t)bit(highest_bit(most_reads));
    }
}

void banks_decode(struct decoded_inst *inst, const struct sm_config *config)
{
    const uint32_t banks = banks_of_scheduler(config);
    for (uint32_t slot = 0; slot < PACKED_BANKS && banks <= PACKED_BANKS; slot++)
        for (uint32_t i = 0; i < inst->source_count; i++)
            inst->bank_reads[slot] +=
                (uint16_t)(1U << bank_of(inst->sources[i] + slot, banks) * BITS_A_BANK);
}

bool banks_init(struct sm *sm, struct region *region)
{
    return REGION_NEW(region, classic_of(sm)->collector.queued.units,
                      (size_t)sm->model->config.register_banks * layout_of(sm)->banks.queue_size);
}

uint64_t banks_with_reads(const struct sm *sm)
{
    const struct collector *collector = &classic_of(sm)->collector;
    if (!layout_of(sm)->banks.are_packed)
        return collector->queued.banks;
    return banks_counted_in(collector->packed.counts[0] | collector->packed.counts[1]);
}

uint32_t banks_reads_left(const struct sm *sm, uint32_t unit)
{
    if (!layout_of(sm)->banks.are_packed)
        return classic_of(sm)->collector.queued.left[unit];
    const uint64_t counts =
        classic_of(sm)->collector.packed.counts[unit % 2] >> unit / 2 * BITS_A_SUB_CORE;
    uint64_t reads = 0;
    for (uint32_t bank = 0; bank < PACKED_BANKS; bank++)
        reads += counts >> bank * BITS_A_BANK & low_bits(BITS_A_BANK);
    return (uint32_t)reads;
}

/* The rules of the slices, the address map and DRAM. */
#include "base/bits.h"
#include "config/check.h"

enum { SECTORS_PER_LINE = 4 };

#define SLICES "gpgpu_n_mem gpgpu_n_sub_partition_per_mchannel"
#define MAP "gpgpu_mem_addr_mapping gpgpu_mem_address_mask"
#define TIMINGS "gpgpu_dram_timing_opt"

static bool check_slices(const struct checker *checker)
{
    struct memory_config *memory = &checker->draft->config.memory;
    const struct number_list *queues = &checker->draft->slice_queues;
    memory->input_queue = queues->items[0];
    memory->to_dram_queue = queues->items[1];
    memory->from_dram_queue = queues->items[2];
    memory->reply_queue = queues->items[3];
    memory->l2.fetches_pairs &= memory->l2.sectored && memory->l2.allocation == ALLOCATE_ON_MISS;
    if (memory->l2.write != WRITE_BACK)
        memory->dirty_lines = 0;
    return REQUIRE(checker, queues->count == 4 && memory->input_queue >= SECTORS_PER_LINE,
                   "gpgpu_dram_partition_queues", "expected four sizes, the first at least 4") &&
           REQUIRE(checker, is_power_of_two(memory->slices_per_channel),
                   "gpgpu_n_sub_partition_per_mchannel",
                   "a channel's slices must be a power of two") &&
           REQUIRE(checker, !memory->partition_latency || memory->slices_per_channel > 1,
                   "gpusim_l2_partition_latency gpgpu_n_sub_partition_per_mchannel",
                   "two L2 partitions need at least 2 slices a channel; set the latency to 0 for "
                   "one") &&
           REQUIRE(checker, memory->channels * memory->slices_per_channel <= MAX_SLICES, SLICES,
                   "a GPU may have %d L2 slices in all", MAX_SLICES);
}

static bool check_address_map(const struct checker *checker)
{
    struct memory_config *memory = &checker->draft->config.memory;
    struct address_config *address = &memory->address;
    const bool has_map = config_setting(checker->settings, "gpgpu_mem_addr_mapping")->text ||
                         config_address_preset(checker->draft->address_preset, address);
    const uint32_t channel_bits = count_bits(address->channel_mask);
    const uint64_t banks = bit(min_u64(count_bits(address->bank_mask), 32));
    return REQUIRE(checker, has_map, "gpgpu_mem_address_mask",
                   "the address maps are 0 to 3, 5, 6, 14 to 16, 100, 103, 106 and 160") &&
           REQUIRE(checker,
                   address->channel_shift >= 0 || (is_power_of_two(memory->channels) &&
                                                   lowest_bit(memory->channels) == channel_bits),
                   "gpgpu_mem_addr_mapping gpgpu_n_mem",
                   "%u D bits do not number the channels; dramid@ suits any number",
                   channel_bits) &&
           REQUIRE(checker, banks <= memory->dram.timing.banks, MAP " " TIMINGS,
                   "the address map's B bits name more banks than nbk") &&
           REQUIRE(checker,
                   banks >= memory->slices_per_channel &&
                       memory->dram.timing.banks % memory->slices_per_channel == 0,
                   "gpgpu_n_sub_partition_per_mchannel " MAP " " TIMINGS,
                   "a channel's banks must divide evenly among its slices");
}

static bool check_slice_hash(const struct checker *checker)
{
    static const char options[] = "gpgpu_memory_partition_indexing " SLICES;
    const struct memory_config *memory = &checker->draft->config.memory;
    const uint32_t slices = memory->channels * memory->slices_per_channel;
    const int32_t shift = memory->address.channel_shift;
    switch (memory->address.slice_index) {
    case SLICES_CONSECUTIVE:
    case SLICES_CUSTOM:
        return true;
    case SLICES_IPOLY:
        return REQUIRE(checker, slices > 8 && (slices < 64 || is_power_of_two(slices)), options,
                       "the IPOLY slice hash needs 9 to 64 slices, or 128, 256 or 512; set "
                       "gpgpu_memory_partition_indexing to 6 for other numbers");
    case SLICES_XOR:
        return REQUIRE(checker, is_power_of_two(memory->channels) && memory->channels > 1, options,
                       "the XOR slice hash needs 2, 4, 8... channels; indexing 0 suits any number");
    case SLICES_RANDOM:
        return REQUIRE(checker, shift >= (int32_t)lowest_bit(memory->slices_per_channel),
                       "gpgpu_memory_partition_indexing " MAP,
                       "the random slice hash needs dramid@BIT, above a channel's slice bits");
    case SLICES_EVEN:
        return REQUIRE(checker, shift >= 0, "gpgpu_memory_partition_indexing " MAP,
                       "the even slice hash needs a mapping with dramid@BIT");
    }
    config_object(checker, NULL, "gpgpu_memory_partition_indexing", "expected 0, 1, 2, 4, 5 or 6");
    return false;
}

static bool check_dram_timing(const struct checker *checker)
{
    const struct dram_config *dram = &checker->draft->config.memory.dram;
    const struct dram_timing *timing = &dram->timing;
    const bool hash_fits = dram->bank_index == BANKS_PLAIN || is_power_of_two(timing->banks);
    return REQUIRE(checker, dram->scheduler <= DRAM_FRFCFS, "gpgpu_dram_scheduler",
                   "no DRAM scheduler has that number; use 0 (FIFO) or 1 (FR-FCFS)") &&
           REQUIRE(checker, timing->banks >= 1 && timing->banks <= MAX_DRAM_BANKS, TIMINGS,
                   "nbk must be from 1 to %d", MAX_DRAM_BANKS) &&
           REQUIRE(checker,
                   timing->bank_groups >= 1 && timing->bank_groups <= MAX_DRAM_BANK_GROUPS &&
                       timing->banks % timing->bank_groups == 0,
                   TIMINGS, "nbkgrp must be from 1 to %d and divide nbk", MAX_DRAM_BANK_GROUPS) &&
           REQUIRE(checker, timing->wl >= 1 && timing->cl >= 1, TIMINGS,
                   "WL and CL must be at least 1") &&
           REQUIRE(checker, 2 * dram->refresh_cycles <= dram->refresh_interval,
                   "gpusim_dram_refresh_cycles gpusim_dram_refresh_interval",
                   "refresh may take at most half of the time") &&
           REQUIRE(checker, hash_fits, "dram_bnk_indexing_policy " TIMINGS,
                   "a bank hash needs nbk to be a power of two");
}

static void caution_option_order(const struct checker *checker)
{
    const struct setting *dual_bus = config_setting(checker->settings, "dram_dual_bus_interface");
    const struct setting *separate =
        config_setting(checker->settings, "dram_seperate_write_queue_enable");
    if (dual_bus->order > separate->order)
        config_object(checker, "option-order",
                      "dram_seperate_write_queue_enable dram_dual_bus_interface",
                      "the write queue stays on, but in this order Accel-Sim turns it off");
}

static bool check_dram_queues(const struct checker *checker)
{
    struct memory_config *memory = &checker->draft->config.memory;
    struct dram_config *dram = &memory->dram;
    const struct number_list *writes = &checker->draft->write_queue;
    dram->write_queue = writes->items[0];
    dram->write_high_mark = writes->items[1];
    dram->write_low_mark = writes->items[2];
    const bool marks_fit = writes->count == 3 && dram->write_low_mark >= 1 &&
                           dram->write_low_mark <= dram->write_high_mark &&
                           dram->write_high_mark <= dram->write_queue;
    const bool has_credits = !dram->queue || !dram->return_queue ||
                             dram->queue + dram->return_queue >= memory->slices_per_channel;

    if (dram->separate_writes)
        caution_option_order(checker);
    return REQUIRE(checker, !dram->separate_writes || marks_fit,
                   "dram_write_queue_size dram_seperate_write_queue_enable",
                   "expected SIZE:HIGH:LOW, with SIZE >= HIGH >= LOW >= 1") &&
           REQUIRE(checker, has_credits,
                   "gpgpu_frfcfs_dram_sched_queue_size gpgpu_dram_return_queue_size "
                   "gpgpu_n_sub_partition_per_mchannel",
                   "a channel's two queues must hold a request for each of its slices");
}

bool config_check_memory(const struct checker *checker)
{
    return check_slices(checker) && check_dram_timing(checker) && check_address_map(checker) &&
           check_slice_hash(checker) && check_dram_queues(checker);
}

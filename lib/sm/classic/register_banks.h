/* The register banks. Each serves one read a step, the oldest first, unless it is being written.
 *
 * Any SM can keep a queue of reads at each bank. Most have at most four sub-cores, with two
 * collector units and up to four banks in each. Their reads are counted in packed words instead,
 * so that all the banks take a step at once:
 *
 *   | sub-core 3 | sub-core 2 | sub-core 1 | bank 3, bank 2, bank 1, bank 0 |   4 bits a bank
 *
 * One word is for the even units, and one for the odd. A set of banks then has the lowest of each
 * bank's four bits. */
#ifndef SM_CLASSIC_REGISTER_BANKS_H
#define SM_CLASSIC_REGISTER_BANKS_H

#include "sm/classic/classic.h"

enum { BITS_A_BANK = 4, BITS_A_SUB_CORE = PACKED_BANKS * BITS_A_BANK };

#define EVERY_BANK UINT64_C(0x1111111111111111)
#define EVERY_SUB_CORE UINT64_C(0x0001000100010001)

/* The collector's pools must have been laid out. */
void banks_lay_out(struct classic_layout *classic, const struct sm_model *model);
MUST_CHECK bool banks_init(struct sm *sm, struct region *region);

/* Counts an instruction's reads for the packed words. Its registers' banks depend on the warp. */
void banks_decode(struct decoded_inst *inst, const struct sm_config *config);

/* For those who watch. */
uint64_t banks_with_reads(const struct sm *sm);
uint32_t banks_reads_left(const struct sm *sm, uint32_t unit);

/* Where a register's bank is in a set of banks. */
static inline uint32_t bank_of_register(const struct sm *sm, const struct warp_inst *inst,
                                        uint32_t number)
{
    const struct bank_layout *layout = &layout_of(sm)->banks;
    return layout->place[number + inst->warp] + inst->scheduler * layout->sub_core_stride;
}

/* ---- A queue at each bank ---- */

static inline uint8_t *bank_queue_entry(const struct sm *sm, uint64_t bank, uint32_t place)
{
    const uint32_t size = layout_of(sm)->banks.queue_size;
    return &classic_of(sm)->collector.queued.units[bank * size + (place & (size - 1))];
}

static inline void queue_reads(struct sm *sm, const struct warp_inst *inst, uint32_t unit)
{
    struct queued_reads *reads = &classic_of(sm)->collector.queued;
    const struct decoded_inst *decoded = inst->decoded;
    classic_of(sm)->collector.reading |= (uint64_t)(decoded->source_count != 0) << unit;
    reads->left[unit] = decoded->source_count;
    for (uint32_t i = 0; i < decoded->source_count; i++) {
        const uint32_t bank = bank_of_register(sm, inst, decoded->sources[i]);
        *bank_queue_entry(sm, bank, reads->ends[bank].tail++) = (uint8_t)unit;
        reads->banks |= bit(bank);
    }
}

static inline void serve_queued_reads(struct sm *sm)
{
    struct collector *collector = &classic_of(sm)->collector;
    struct queued_reads *reads = &collector->queued;
    uint64_t emptied = 0;
    uint64_t completed = 0;
    FOR_EACH_BIT (bank, reads->banks & ~collector->banks_written) {
        const uint32_t unit = *bank_queue_entry(sm, bank, reads->ends[bank].head++);
        emptied |= (uint64_t)(reads->ends[bank].head == reads->ends[bank].tail) << bank;
        completed |= (uint64_t)(--reads->left[unit] == 0) << unit;
    }
    reads->banks &= ~emptied;
    collector->reading &= ~completed;
}

/* ---- Packed counts ---- */

/* A count is below 8, so adding 7 sets its top bit unless it is 0. */
static inline uint64_t banks_counted_in(uint64_t counts)
{
    return (counts + 7 * EVERY_BANK) >> (BITS_A_BANK - 1) & EVERY_BANK;
}

/* Likewise for whole sub-cores. The multiplication gathers their bits, two apart, in its top byte.
 */
static inline uint64_t even_units_counted_in(uint64_t counts)
{
    const uint64_t spread = (counts + 0x7fff * EVERY_SUB_CORE) >> 15 & EVERY_SUB_CORE;
    return spread * (bit(56) | bit(56 - 14) | bit(56 - 28) | bit(56 - 42)) >> 56;
}

static inline void pack_reads(struct sm *sm, uint64_t counts, uint32_t unit)
{
    struct packed_reads *reads = &classic_of(sm)->collector.packed;
    const uint32_t shift = unit / 2 * BITS_A_SUB_CORE;
    const uint64_t own_banks = low_bits(BITS_A_SUB_CORE) << shift;
    classic_of(sm)->collector.reading |= (uint64_t)(counts != 0) << unit;
    reads->counts[unit % 2] += counts << shift;
    reads->odd_is_older = (reads->odd_is_older & ~own_banks) | (unit % 2 ? 0 : own_banks);
}

static inline void serve_packed_reads(struct collector *collector)
{
    struct packed_reads *reads = &collector->packed;
    const uint64_t even = banks_counted_in(reads->counts[0]) & ~collector->banks_written;
    const uint64_t odd = banks_counted_in(reads->counts[1]) & ~collector->banks_written;
    reads->counts[0] -= even & ~(odd & reads->odd_is_older);
    reads->counts[1] -= odd & ~(even & ~reads->odd_is_older);
    collector->reading =
        even_units_counted_in(reads->counts[0]) | even_units_counted_in(reads->counts[1]) << 1;
}

/* ---- Either ---- */

/* Asks for the sources of an instruction that has just taken a collector unit. */
static inline void banks_ask(struct sm *sm, const struct collected_inst *inst, uint32_t unit)
{
    if (layout_of(sm)->banks.are_packed)
        pack_reads(sm, inst->bank_reads, unit);
    else
        queue_reads(sm, sm_inst(sm, inst->number), unit);
}

static inline void banks_step(struct sm *sm)
{
    if (!layout_of(sm)->banks.are_packed)
        serve_queued_reads(sm);
    else if (classic_of(sm)->collector.reading)
        serve_packed_reads(&classic_of(sm)->collector);
    classic_of(sm)->collector.banks_written = 0;
}

#endif

/* A sub-core's register file: even and odd registers are in two banks, which each give one read a
 * cycle. An instruction has three cycles for its reads. If it needs longer, it holds up the
 * sub-core, though not its own result.
 *
 * A reuse cache keeps the last register of each bank that was read in each operand's place. The
 * compiler has it do so only where that will pay, so here it always does. */
#include "sm/modern/modern.h"

enum { READ_CYCLES = 3 };

struct reading {
    uint32_t reads, conflicts;
};

static inline uint16_t name_of(uint32_t warp, uint32_t number)
{
    return (uint16_t)(1 + warp * REGISTER_COUNT + number);
}

/* True if the register was there already. */
static inline bool reuse(struct sub_core *core, uint32_t warp, uint32_t place, uint32_t number)
{
    uint16_t *kept = &core->reuse[place % OPERAND_SLOTS][number % REGISTER_BANKS];
    const bool hits = *kept == name_of(warp, number);
    *kept = name_of(warp, number);
    return hits;
}

static inline void forget(struct sub_core *core, uint32_t warp, uint32_t number)
{
    const uint16_t name = name_of(warp, number);
    for (uint32_t place = 0; place < OPERAND_SLOTS; place++) {
        uint16_t *kept = &core->reuse[place][number % REGISTER_BANKS];
        *kept = *kept == name ? 0 : *kept;
    }
}

/* The wider operands of tensor cores are read over the cycles of their pipe, so a register pair is
 * the most that counts. */
static struct reading read_any(struct sub_core *core, const struct warp_inst *inst, uint64_t cycle)
{
    const struct decoded_inst *decoded = inst->decoded;
    uint64_t *bank_free = core->bank_free;
    struct reading reading = {0};
    for (uint32_t place = 0; place < decoded->source_count; place++) {
        const uint32_t first = decoded->sources[place];
        for (uint32_t number = first; number <= first + (inst_span(decoded, place) != 0);
             number++) {
            if (reuse(core, inst->warp, place, number))
                continue;
            const uint32_t bank =
                decoded->traits & ANY_BANKS ? bank_free[1] < bank_free[0] : number % REGISTER_BANKS;
            bank_free[bank] = max_u64(bank_free[bank], cycle) + 1;
            reading.reads++;
            reading.conflicts += bank_free[bank] > cycle + READ_CYCLES;
        }
    }
    return reading;
}

/* Its fast twin, with no branch, for a few single registers. */
static inline struct reading read_usual(struct sub_core *core, const struct warp_inst *inst,
                                        uint64_t cycle)
{
    const struct decoded_inst *decoded = inst->decoded;
    uint32_t reads[REGISTER_BANKS] = {0};
    for (uint32_t place = 0; place < OPERAND_SLOTS; place++) {
        const uint32_t number = decoded->sources[place];
        uint16_t *kept = &core->reuse[place][number % REGISTER_BANKS];
        const uint64_t change =
            only_if(place < decoded->source_count, *kept ^ name_of(inst->warp, number));
        *kept ^= (uint16_t)change;
        reads[0] += (change != 0) & ~number;
        reads[1] += (change != 0) & number;
    }
    struct reading reading = {reads[0] + reads[1], 0};
    for (uint32_t bank = 0; bank < REGISTER_BANKS; bank++) {
        const uint64_t end = core->bank_free[bank] =
            max_u64(core->bank_free[bank], cycle) + reads[bank];
        reading.conflicts +=
            (uint32_t)min_u64(reads[bank], end - min_u64(end, cycle + READ_CYCLES));
    }
    return reading;
}

void banks_read(struct sm *sm, struct sub_core *core, const struct warp_inst *inst)
{
    const bool is_usual = !inst->decoded->spans &&
                          !(inst->decoded->traits & (ANY_BANKS | MANY_SOURCES)) &&
                          !sm->model->plain;
    const struct reading reading =
        is_usual ? read_usual(core, inst, sm->clock) : read_any(core, inst, sm->clock);
    if (inst->destination < REGISTER_COUNT)
        forget(core, inst->warp, inst->destination);
    if (reading.conflicts)
        core->blocked_until = max_u64(core->bank_free[0], core->bank_free[1]) - READ_CYCLES + 1;
    PROBE(sm, register_reads, inst, reading.reads, reading.conflicts);
    DEBUG_INST(sm->probe, OPERAND_COLLECTOR, inst, "reads %u, conflicts %u", reading.reads,
               reading.conflicts);
}

/* Each sub-core queues its memory instructions in front of an address stage, which reads their
 * registers. The load/store unit then takes them from all the sub-cores, one at a time. */
#include "sm/modern/scoreboard.h"

#include <string.h>

/* A sub-core sends 64 bytes a cycle to the load/store unit, and gets as many back. */
enum { BUS_BYTES = 64, FASTEST_STAGE = 2, QUARTER_WARP = WARP_SIZE / 4 };

/* The bus takes a quarter of a warp at a time, and a quarter with no active lane is passed over. */
static inline uint64_t lanes_moved(uint32_t mask)
{
    uint64_t lanes = 0;
    for (uint32_t first = 0; first < WARP_SIZE; first += QUARTER_WARP)
        lanes += only_if(mask >> first & low_bits(QUARTER_WARP), QUARTER_WARP);
    return lanes;
}

static inline uint64_t stage_cycles(const struct sm *sm, const struct warp_inst *inst)
{
    const uint64_t lanes = min_u64(inst->decoded->addressing_lanes, lanes_moved(inst->op.mask));
    const uint32_t address = inst->space == SPACE_GLOBAL ? sizeof(uint64_t) : sizeof(uint32_t);
    /* The data of an asynchronous copy does not pass through the registers. */
    const uint32_t data = inst->flags & ISA_ASYNC_COPY ? 0 : inst->decoded->width;
    const uint64_t bytes = inst->flags & ISA_LOAD ? max_u64(address, data) : address + data;
    return max_u64(bytes * lanes / BUS_BYTES,
                   (uint64_t)FASTEST_STAGE * sm->model->config.modern.ldst_interval);
}

void memory_queue_push(struct sm *sm, uint32_t number)
{
    struct modern *modern = modern_of(sm);
    const struct warp_inst *inst = sm_inst(sm, number);
    struct memory_queue *queue = &modern->sub_cores[inst->scheduler].queue;
    const uint64_t way = inst->space == SPACE_SHARED ? SHARED_QUEUE_CYCLES : GLOBAL_QUEUE_CYCLES;
    const uint64_t due = max_u64(sm->clock + way, queue->address_stage_free);
    queue->address_stage_free = due + stage_cycles(sm, inst);
    queue->entries[queue->count++] = (struct queued_inst){due, number};
    modern->queue_due = min_u64(modern->queue_due, queue->entries[0].due);
    modern->warps[inst->warp].queued++;
}

static inline uint64_t head_due(const struct memory_queue *queue)
{
    return never_if(!queue->count, queue->entries[0].due);
}

static inline uint64_t earliest_head(const struct sm *sm)
{
    uint64_t due = NEVER;
    for (uint32_t i = 0; i < sm->model->config.schedulers; i++)
        due = min_u64(due, head_due(&modern_of(sm)->sub_cores[i].queue));
    return due;
}

/* Of the heads that the load/store unit has room for, the one that is due first. Null if none. */
static inline struct memory_queue *first_in_turn(const struct sm *sm)
{
    struct sub_core *cores = modern_of(sm)->sub_cores;
    const bool takes_any = wavefronts_have_room(sm);
    uint64_t earliest = NEVER;
    uint32_t first = 0;
    for (uint32_t i = 0; i < sm->model->config.schedulers; i++) {
        const struct memory_queue *queue = &cores[i].queue;
        if (!takes_any && queue->count &&
            sm_inst(sm, queue->entries[0].number)->space != SPACE_SHARED)
            continue;
        first += (uint32_t)only_if(head_due(queue) < earliest, i - first);
        earliest = min_u64(earliest, head_due(queue));
    }
    return earliest == NEVER ? NULL : &cores[first].queue;
}

void memory_queue_cycle(struct sm *sm)
{
    struct modern *modern = modern_of(sm);
    struct memory_queue *queue = modern->ldst_free / 4 <= sm->clock ? first_in_turn(sm) : NULL;
    if (!queue || queue->entries[0].due > sm->clock)
        return;
    const uint32_t number = queue->entries[0].number;
    const uint32_t slot = sm_inst(sm, number)->warp;
    memmove(queue->entries, queue->entries + 1, sizeof queue->entries - sizeof *queue->entries);
    queue->count--;
    modern->queue_due = earliest_head(sm);
    modern->warps[slot].queued--;

    sm->awake_schedulers |= sm->backed_up & sm->warps[slot].scheduler_bit;
    if (sm->warps[slot].awaits >= WAIT_SHARED)
        scoreboard_review(sm, slot, sm->clock);
    wavefronts_start(sm, number);
}

/* A head that lacks room gets it only in a cycle in which the L1 runs. */
uint64_t memory_queue_next_event(const struct sm *sm)
{
    const struct modern *modern = modern_of(sm);
    uint64_t due = modern->queue_due;
    if (!wavefronts_have_room(sm) && due <= sm->clock) {
        const struct memory_queue *queue = first_in_turn(sm);
        due = queue ? queue->entries[0].due : NEVER;
    }
    return max_u64(due, modern->ldst_free / 4);
}

static inline bool reads_result_of(const struct decoded_inst *reader,
                                   const struct decoded_inst *writer)
{
    const uint32_t last_written = writer->destination + inst_span(writer, RESULT_OPERAND);
    for (uint32_t i = 0; i < reader->source_count; i++)
        if (reader->sources[i] <= last_written &&
            reader->sources[i] + inst_span(reader, i) >= writer->destination)
            return true;
    return false;
}

/* A load behind it in the same queue cannot overtake it. */
const struct warp_inst *memory_queue_reader(const struct sm *sm, uint32_t slot)
{
    const struct warp *warp = &sm->warps[slot];
    const struct memory_queue *queue = &modern_of(sm)->sub_cores[warp->scheduler].queue;
    if (warp->next->pipe == PIPE_MEM)
        return NULL;
    for (uint32_t i = 0; i < queue->count; i++) {
        const struct warp_inst *inst = sm_inst(sm, queue->entries[i].number);
        if (inst->warp == slot && reads_result_of(inst->decoded, warp->next))
            return inst;
    }
    return NULL;
}

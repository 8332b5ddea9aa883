/* Two-level: only N warps compete, in turn. One that is held, or is about to read the result of a
 * long operation, goes to the back of the queue for a place. The queue turns even when nothing
 * issues. */
#include "policy/builtin/two_level.h"

#include "base/bits.h"

#include <string.h>

/* One for each scheduler. */
struct list {
    uint8_t order[GPUSIM_MAX_WARPS]; /* the N, then the queue */
    uint32_t length, places;         /* of the whole, and N */
    uint32_t passed;                 /* by the search that found the last issuer */
    uint64_t dual_issues;            /* that it has taken account of */
    struct two_level_sleep sleep;
};

static size_t extra_bytes(const struct gpusim_self *self)
{
    return self->gpu.schedulers * sizeof(struct list);
}

static void start(struct gpusim_self *self)
{
    for (uint32_t i = 0; i < self->gpu.schedulers; i++) {
        struct list *list = (struct list *)self->state + i;
        FOR_EACH_BIT (slot, self->schedulers[i]->own)
            list->order[list->length++] = (uint8_t)slot;
        list->places = (uint32_t)min_u64(self->parameter, list->length);
    }
}

static void explain(struct gpusim_self *self, const struct gpusim_scheduler *scheduler,
                    uint32_t slot)
{
    const struct gpusim_instruction next = gpusim_warp_in(self, slot).next;
    if (next.opcode)
        gpusim_debug(self, "warp %u is demoted by scheduler %u, %s: %04llx %s", slot,
                     scheduler->index, scheduler->active & bit(slot) ? "long operation" : "held",
                     (unsigned long long)next.pc, next.text);
}

/* The warps that have places. */
static uint64_t placed(const struct list *list)
{
    uint64_t warps = 0;
    for (uint32_t i = 0; i < list->places; i++)
        warps |= bit(list->order[i]);
    return warps;
}

/* Returns those of them that keep their places. */
static uint64_t find_stayers(struct gpusim_self *self, const struct gpusim_scheduler *scheduler,
                             const struct list *list)
{
    uint64_t stayers = 0;
    for (uint32_t i = 0; i < list->places; i++) {
        const uint8_t slot = list->order[i];
        if ((scheduler->active & bit(slot)) && !gpusim_reads_long_operation(self, slot))
            stayers |= bit(slot);
        else if (self->debugging)
            explain(self, scheduler, slot);
    }
    return stayers;
}

/* Closing the gaps promotes the head of the queue, ready or not. */
static void demote(struct list *list, uint64_t stayers)
{
    uint8_t demoted[GPUSIM_MAX_WARPS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->places; i++) {
        const uint8_t slot = list->order[i];
        list->order[i - count] = demoted[count] = slot;
        count += !(stayers & bit(slot));
    }
    if (!count)
        return;
    memmove(&list->order[list->places - count], &list->order[list->places],
            list->length - list->places);
    memcpy(&list->order[list->length - count], demoted, count);
}

/* Moves the first `count` of some slots behind the others. */
static void rotate(uint8_t *slots, uint32_t length, uint32_t count)
{
    uint8_t front[GPUSIM_MAX_WARPS];
    memcpy(front, slots, count);
    memmove(slots, &slots[count], length - count);
    memcpy(&slots[length - count], front, count);
}

/* After each instruction, the N rotate so that the place where its warp was found comes last. */
static uint32_t pick_warp(struct gpusim_self *self, struct gpusim_scheduler *scheduler)
{
    struct list *list = (struct list *)self->state + scheduler->index;
    if (list->dual_issues != scheduler->dual_issues)
        rotate(list->order, list->places, list->passed);
    list->dual_issues = scheduler->dual_issues;

    const uint64_t looked_at = scheduler->unfenced ? placed(list) : 0;
    demote(list, find_stayers(self, scheduler, list));

    uint32_t warp = GPUSIM_NONE;
    uint64_t considered = 0;
    for (uint32_t i = 0; i < list->places && warp == GPUSIM_NONE; i++) {
        considered |= bit(list->order[i]);
        if (scheduler->ready & bit(list->order[i])) {
            warp = list->order[i];
            list->passed = i + 1;
            rotate(list->order, list->places, list->passed);
        }
    }
    scheduler->considered = considered;
    scheduler->unfenced &= looked_at | considered;
    return warp;
}

const struct gpusim_policy policy_two_level = {
    .name = "two_level_active", .extra_bytes = extra_bytes, .start = start, .pick_warp = pick_warp};

/* ---- The fast twin of many cycles in which nothing changes ---- */

struct two_level_sleep *two_level_sleep_of(const struct gpusim_self *self, uint32_t scheduler)
{
    return &((struct list *)self->state)[scheduler].sleep;
}

static void add_cycles(struct two_level_tally *tally, const struct list *list, uint64_t warps,
                       uint64_t cycles)
{
    tally->loaded += warps & list->sleep.loaded ? cycles : 0;
    tally->unhindered += warps & list->sleep.unhindered ? cycles : 0;
}

/* The stayers are at the front. The rest of the list is a ring, which turns by the number of places
 * that they leave, and so is back where it was after as many cycles as it has warps. */
static void turn_ring(struct list *list, uint32_t stayers, uint64_t cycles,
                      struct two_level_tally *tally)
{
    uint8_t *ring = &list->order[stayers];
    const uint32_t size = list->length - stayers;
    const uint32_t step = list->places - stayers;
    /* A stretch of the ring, as a set, is the difference of two of these. */
    uint64_t before[2 * GPUSIM_MAX_WARPS + 1];
    before[0] = 0;
    for (uint32_t i = 0; i < size + step; i++)
        before[i + 1] = before[i] ^ bit(ring[i < size ? i : i - size]);

    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the stayers leave a place
    const uint64_t laps = cycles / size;
    const uint32_t rest = (uint32_t)(cycles % size);
    for (uint32_t i = 0, first = 0; i < (laps ? size : rest); i++) {
        first += step - (first + step < size ? 0 : size);
        const uint64_t visitors = before[first + step] ^ before[first];
        add_cycles(tally, list, list->sleep.stayers | visitors, laps + (i < rest));
    }
    rotate(ring, size, rest * step % size);
}

struct two_level_tally two_level_skip(struct gpusim_self *self, uint32_t scheduler, uint64_t cycles)
{
    struct list *list = (struct list *)self->state + scheduler;
    const uint64_t stayers = list->sleep.stayers;
    struct two_level_tally tally = {0};
    for (; cycles; cycles--) {
        uint32_t leading = 0;
        while (leading < list->places && (stayers & bit(list->order[leading])))
            leading++;
        if (leading == list->places) {
            add_cycles(&tally, list, placed(list), cycles);
            break;
        }
        if (leading == count_bits(stayers)) {
            turn_ring(list, leading, cycles, &tally);
            break;
        }
        demote(list, stayers);
        add_cycles(&tally, list, placed(list), 1);
    }
    return tally;
}

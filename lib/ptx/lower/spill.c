/* Spilling. Where more values are live than there are registers, some are kept in local memory:
 * stored after each write, and loaded before they are read. Those go first that are named least
 * often for the length of code over which they hold a register. */
#include "ptx/lower/passes.h"

#include <stdlib.h>

enum {
    MEMORY_COST = 4, /* against making a value again */
    SHORTEST = 16,   /* positions; sparing a register for less is no use */
    KEPT_FOR = 4,    /* operations for which a loaded copy serves again */
};

struct candidate {
    struct ptx_value *value;
    uint64_t cost;
    uint64_t length;
};

/* For a value that is spilled. */
struct slot {
    bool is_spilled;
    uint32_t offset;
    const struct ptx_machine_op *remake; /* what makes it from nothing, if something does */
    struct ptx_value *copy;              /* the latest */
    const struct ptx_machine_op *copied_for;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    const double difference =
        (double)a->cost * (double)b->length - (double)b->cost * (double)a->length;
    if (difference != 0)
        return difference < 0 ? -1 : 1;
    return a->value->id < b->value->id ? -1 : 1;
}

/* A constant or a special register is cheaper to fetch again. */
static const struct ptx_machine_op *remake_of(const struct ptx_value *value)
{
    const struct ptx_machine_op *op = value->definition;
    if (!op || !ptx_has_trait(op, TRAIT_PURE) || op->results[0].count != 1)
        return NULL;
    FOR_EACH_READ (word, op)
        if ((*word)->kind > VALUE_CONSTANT)
            return NULL;
    return op;
}

static uint32_t list_candidates(struct ptx_lowering *lowering, struct candidate *candidates)
{
    uint64_t *costs = SCRATCH(lowering, uint64_t, lowering->value_count);
    FOR_EACH_OP (op, lowering) {
        const uint64_t weight = ptx_weight_of(op->block);
        FOR_EACH_READ (word, op)
            costs[(*word)->id] += weight;
        FOR_EACH_WRITE (word, op)
            costs[(*word)->id] += weight;
    }
    uint32_t count = 0;
    for (struct ptx_value *value = lowering->registers; value; value = value->next) {
        struct candidate candidate = {
            value, .cost = remake_of(value) ? costs[value->id] : MEMORY_COST * costs[value->id]};
        for (const struct ptx_range *range = value->ranges; range; range = range->next)
            candidate.length += range->last - range->first;
        if (value->kind == VALUE_VECTOR && !value->is_spill && candidate.length >= SHORTEST &&
            value->tuple.count <= 4)
            candidates[count++] = candidate;
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    return count;
}

/* If the value is live where too many are, takes it out of the counts. */
static bool relieves(const struct ptx_value *value, uint32_t *live, uint32_t most_live)
{
    bool helps = false;
    for (const struct ptx_range *range = value->ranges; range && !helps; range = range->next)
        for (uint32_t at = range->first + 1; at < range->last && !helps; at++)
            helps = live[at] > most_live;
    for (const struct ptx_range *range = value->ranges; range && helps; range = range->next)
        for (uint32_t at = range->first + 1; at < range->last; at++)
            live[at]--;
    return helps;
}

static void make_access(struct ptx_machine_op *op, const struct slot *slot)
{
    op->addresses = PTX_SPILL_ADDRESSES;
    op->space = PTX_LOCAL;
    op->offset = slot->offset;
    op->bytes = 4;
}

static struct ptx_value *new_copy(struct ptx_lowering *lowering, const struct ptx_machine_op *op,
                                  struct slot *slot)
{
    slot->copy = ptx_new_value(lowering, VALUE_VECTOR);
    slot->copy->is_spill = true;
    slot->copied_for = op;
    return slot->copy;
}

static struct ptx_value *reload(struct ptx_lowering *lowering, struct ptx_machine_op *op,
                                struct slot *slot)
{
    const struct ptx_machine_op *last = slot->copied_for;
    if (last == op || (last && last->block == op->block && !last->sources[GUARD].count &&
                       op->position - last->position <= KEPT_FOR))
        return slot->copy;
    struct ptx_machine_op *load =
        ptx_insert_before(lowering, op, slot->remake ? slot->remake->opcode : "LDL");
    struct ptx_value *copy = new_copy(lowering, op, slot);
    load->results[0] = ptx_words_of(lowering, &copy, 1);
    if (!slot->remake)
        make_access(load, slot);
    return copy;
}

static void rewrite(struct ptx_lowering *lowering, struct ptx_machine_op *op, struct slot *slots)
{
    FOR_EACH_READ (word, op)
        if (slots[(*word)->id].is_spilled)
            *word = reload(lowering, op, &slots[(*word)->id]);
    FOR_EACH_WRITE (word, op) {
        struct slot *slot = &slots[(*word)->id];
        if (slot->is_spilled && slot->remake) {
            ptx_remove_op(op);
        } else if (slot->is_spilled) {
            *word = new_copy(lowering, op, slot);
            struct ptx_machine_op *store = ptx_insert_after(lowering, op, "STL");
            store->sources[1] = ptx_words_of(lowering, word, 1);
            make_access(store, slot);
        }
    }
}

void ptx_spill(struct ptx_lowering *lowering, uint32_t most_live)
{
    uint32_t *live = ptx_find_liveness(lowering);
    struct candidate *candidates = SCRATCH(lowering, struct candidate, lowering->value_count);
    struct slot *slots = SCRATCH(lowering, struct slot, lowering->value_count);
    const uint32_t count = list_candidates(lowering, candidates);

    for (const struct candidate *at = candidates; at < candidates + count; at++)
        if (relieves(at->value, live, most_live)) {
            slots[at->value->id] =
                (struct slot){true, lowering->spill_bytes, .remake = remake_of(at->value)};
            lowering->spill_bytes += 4;
        }
    FOR_EACH_OP (op, lowering)
        rewrite(lowering, op, slots);
}

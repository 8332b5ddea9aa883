#include "trace/compact/build.h"

#include "base/hints.h"
#include "trace/bounds.h"
#include "trace/compact/access.h"
#include "trace/compact/path.h"

#include <stdlib.h>

/* Ops are written so many at a time, whatever a run's length, which spares a branch that is hard to
 * predict. The next run overwrites those that were too many. */
enum { OPS_AT_ONCE = 4 };

/* After the block come its warps, its address words and its ops. */
struct parts {
    struct trace_warp *warps;
    uint64_t *words;
    struct trace_op *ops;
};

static struct parts parts_of(struct trace_block *block, const struct packed_block *packed)
{
    struct trace_warp *warps = (void *)(block + 1);
    uint64_t *words = (void *)(warps + packed->warp_count);
    return (struct parts){warps, words, (void *)(words + packed->word_count)};
}

static size_t size_of(const struct block_plan *plan)
{
    const struct packed_block *packed = &plan->packed;
    const size_t op_count = plan->model ? 0 : packed->op_count + OPS_AT_ONCE;
    return sizeof(struct trace_block) + packed->warp_count * sizeof(struct trace_warp) +
           packed->word_count * sizeof(uint64_t) + op_count * sizeof(struct trace_op);
}

struct trace_block *compact_allocate_block(const struct block_plan *plan,
                                           const struct program *program)
{
    const struct packed_block *packed = &plan->packed;
    struct trace_block *block = malloc(size_of(plan));
    if (!block)
        return NULL;
    *block = (struct trace_block){.warp_count = packed->warp_count,
                                  .warps = parts_of(block, packed).warps,
                                  .insts = program->insts,
                                  .inst_count = program->count,
                                  .op_count = packed->line_count,
                                  .has_cluster = packed->flags & BLOCK_HAS_CLUSTER};
    memcpy(block->id, packed->id, sizeof block->id);
    memcpy(block->cluster, packed->cluster, sizeof block->cluster);
    return block;
}

/* ---- Address words ---- */

static bool build_words(struct span accesses, uint64_t *words, uint64_t room)
{
    struct guesses guesses;
    guesses.latest = guesses.used = 0;
    uint64_t unwanted[2];
    while (!span_is_empty(accesses)) {
        const uint32_t count = access_word_count(accesses);
        const uint8_t tag = get_byte(&accesses);
        if (count > room || !access_get(&accesses, tag, &guesses, count ? words : unwanted))
            return false;
        if (tag & TAG_IDLE_STRIDE && count == 2)
            words[1] = 0;
        words += count;
        room -= count;
    }
    return !room;
}

/* ---- Ops ---- */

/* An op as a number, so that those of a run come from adding. */
static uint64_t as_word(struct trace_op op)
{
    uint64_t word = 0;
    memcpy(&word, &op, sizeof word);
    return word;
}

static void write_run(struct trace_op *ops, const struct run *run)
{
    const uint64_t next_inst = as_word((struct trace_op){.inst = 1});
    const uint64_t first = as_word((struct trace_op){.mask = run->mask}) + run->first * next_inst;
    uint32_t i = 0;
    do {
        for (uint32_t k = 0; k < OPS_AT_ONCE; k++, i++)
            memcpy(&ops[i], &(uint64_t){first + i * next_inst}, sizeof *ops);
    } while (i < run->count);
    const uint64_t last = first + (run->count - 1) * next_inst +
                          run->addressing * as_word((struct trace_op){.addressing = 1});
    memcpy(&ops[run->count - 1], &last, sizeof *ops);
}

/* Writes exactly as many ops as the warp has lines, and counts their address words. */
static bool build_ops(const struct packed_warp *warp, uint32_t inst_count, struct trace_op *ops,
                      uint64_t *word_count)
{
    const struct trace_op *const end = ops + warp->lines;
    struct run run = RUN_BEFORE_PATH;
    uint64_t words = 0;
    for (struct span path = warp->path; !span_is_empty(path); ops += run.count) {
        if (!run_get(&path, &run, inst_count) || run.count > end - ops)
            return false;
        write_run(ops, &run);
        const uint32_t counts[] = {
            [ADDRESSES_STRIDED] = 2, [ADDRESSES_LISTED] = count_bits(run.mask)};
        words += counts[run.addressing];
    }
    *word_count = words;
    return ops == end;
}

/* Each warp's ops must ask for just the words that there are, or a simulator would read others. */
static bool build_warps(const struct packed_block *packed, uint32_t inst_count, struct parts parts)
{
    const struct trace_record *no_records = (void *)(parts.ops + packed->op_count);
    uint64_t word_counts[TRACE_MAX_WARPS];
    struct span from = packed->warps;
    uint64_t ops = 0;
    uint64_t lines = 0;
    uint64_t words = 0;
    for (uint32_t i = 0; i < packed->warp_count; i++) {
        struct packed_warp warp;
        if (!warp_get(&from, i, &warp))
            return false;
        const struct trace_warp *twin = &parts.warps[warp.twin];
        if (warp.twin == i) {
            if (warp.lines > packed->op_count - ops ||
                !build_ops(&warp, inst_count, parts.ops + ops, &word_counts[i]))
                return false;
            parts.warps[i] = (struct trace_warp){.ops = parts.ops + ops, .op_count = warp.lines};
            ops += warp.lines;
        }
        word_counts[i] = word_counts[warp.twin];
        if (warp.lines != twin->op_count || word_counts[i] > packed->word_count - words)
            return false;
        parts.warps[i] =
            (struct trace_warp){twin->ops, parts.words + words, warp.lines, no_records};
        words += word_counts[i];
        lines += warp.lines;
    }
    return words == packed->word_count && lines == packed->line_count;
}

/* ---- Models ---- */

static void copy_warps(const struct trace_block *model, struct parts parts)
{
    for (uint32_t i = 0; i < model->warp_count; i++) {
        parts.warps[i] = model->warps[i];
        parts.warps[i].addresses =
            parts.words + (model->warps[i].addresses - model->warps[0].addresses);
    }
}

static bool have_same_paths(const struct packed_block *a, const struct packed_block *b)
{
    return a->warp_count == b->warp_count && a->line_count == b->line_count &&
           a->word_count == b->word_count && span_size(a->warps) == span_size(b->warps) &&
           memcmp(a->warps.start, b->warps.start, span_size(a->warps)) == 0;
}

/* A model's address words are never filled in. */
static bool make_model(const struct block_plan *plan, struct usual_paths *usual,
                       struct program *program)
{
    const struct packed_block *packed = &plan->packed;
    const size_t size = span_size(packed->warps);
    struct trace_block *model = trace_program_allocate(program, size_of(plan) + size);
    if (!model || !build_warps(packed, program->count, parts_of(model, packed)))
        return false;
    *model = (struct trace_block){.warp_count = packed->warp_count,
                                  .warps = parts_of(model, packed).warps};
    const char *paths = memcpy((char *)model + size_of(plan), packed->warps.start, size);
    usual->plan = (struct block_plan){*packed, model};
    usual->plan.packed.warps = (struct span){paths, paths + size};
    return true;
}

void compact_find_model(struct block_plan *plan, struct usual_paths *usual, struct program *program)
{
    const struct packed_block *packed = &plan->packed;
    plan->model = NULL;
    if (packed->op_count + packed->word_count > TRACE_MAX_SHARED_OPS)
        return;
    const bool is_usual = usual->plan.model && have_same_paths(packed, &usual->plan.packed);
    usual->use.hits += is_usual;
    if (is_usual || (hit_count_miss(&usual->use) && make_model(plan, usual, program)))
        plan->model = usual->plan.model;
}

/* ---- Blocks ---- */

FLATTENED OUT_OF_LINE bool compact_build_block(const struct block_plan *plan,
                                               struct trace_block *block)
{
    const struct packed_block *packed = &plan->packed;
    const struct parts parts = parts_of(block, packed);
    if (plan->model)
        copy_warps(plan->model, parts);
    return (plan->model || build_warps(packed, block->inst_count, parts)) &&
           build_words(packed->accesses, parts.words, packed->word_count);
}

struct block_plan *compact_copy_plan(const struct block_plan *plan)
{
    const struct packed_block *packed = &plan->packed;
    const size_t size = (size_t)(packed->accesses.end - packed->warps.start);
    struct block_plan *copy = malloc(sizeof *copy + size + COMPACT_SLACK);
    if (!copy)
        return NULL;
    const char *bytes = memcpy(copy + 1, packed->warps.start, size + COMPACT_SLACK);
    *copy = *plan;
    copy->packed.warps = (struct span){bytes, bytes + span_size(packed->warps)};
    copy->packed.accesses = (struct span){copy->packed.warps.end, bytes + size};
    return copy;
}

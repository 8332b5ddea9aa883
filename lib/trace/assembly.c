#include "trace/assembly.h"

#include "base/array.h"
#include "base/bits.h"
#include "trace/bounds.h"
#include "trace/estimate.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SCAN_RUN = 1024, LONGEST_RUN = 256 };

#define BLOCK_FORMAT "block %" PRIu32 ",%" PRIu32 ",%" PRIu32
#define BLOCK_ID(id) (id)[0], (id)[1], (id)[2]

bool trace_assembly_begin_block(struct assembly *assembly, uint64_t line)
{
    const size_t warp_count = divide_up(trace_volume(assembly->header->block), WARP_SIZE);
    if (!assembly->warps)
        assembly->warps = malloc(warp_count * sizeof *assembly->warps);
    if (!assembly->warps)
        return FAIL_NO_MEMORY(assembly->findings->error);
    memset(assembly->warps, 0, warp_count * sizeof *assembly->warps);
    assembly->block = (struct trace_block){.warp_count = (uint32_t)warp_count, .line = line};
    assembly->op_count = assembly->word_count = assembly->records_size = assembly->text_size = 0;
    return true;
}

static uint64_t blocks_seen(const struct assembly *assembly)
{
    return assembly->blocks_in_order + assembly->other_blocks.count;
}

bool trace_assembly_name_block(struct assembly *assembly, const uint32_t id[3], uint64_t line)
{
    const struct trace_header *header = assembly->header;
    const uint32_t *grid = header->full_grid;
    memcpy(assembly->block.id, id, sizeof assembly->block.id);
    if (id[0] >= grid[0] || id[1] >= grid[1] || id[2] >= grid[2] ||
        blocks_seen(assembly) == trace_volume(header->grid))
        return trace_refuse(assembly->findings, "block-id", line,
                            BLOCK_FORMAT " is outside the grid, or one more than it holds; "
                                         "correct it or '-grid dim'",
                            BLOCK_ID(id));
    const uint64_t number = trace_block_number(header, id);
    if (number < assembly->blocks_in_order || sparse_set_has(&assembly->other_blocks, number))
        return trace_refuse(assembly->findings, "block-id", line,
                            BLOCK_FORMAT " comes twice; remove or renumber one", BLOCK_ID(id));
    if (number == assembly->blocks_in_order)
        assembly->blocks_in_order++;
    else if (!sparse_set_add(&assembly->other_blocks, number))
        return FAIL_NO_MEMORY(assembly->findings->error);
    return true;
}

void trace_assembly_begin_warp(struct assembly *assembly, uint32_t index)
{
    assembly->warp = &assembly->warps[index];
    *assembly->warp = (struct warp_extent){
        .is_present = true,
        .first_op = assembly->op_count,
        .first_word = assembly->word_count,
        .records_start = assembly->records_size,
        .text_start = assembly->text_size,
    };
    assembly->last_line = 0;
    assembly->is_replaying = false;
    assembly->may_pair = false;
}

static uint32_t warp_index(const struct assembly *assembly)
{
    return (uint32_t)(assembly->warp - assembly->warps);
}

static void show_run(struct assembly *assembly)
{
    const struct trace_options *options = assembly->findings->options;
    const struct trace_run run = {
        .insts = assembly->program->insts,
        .inst_count = assembly->program->count,
        .warp = warp_index(assembly),
        .ops = {assembly->ops, assembly->words, assembly->op_count,
                (const void *)assembly->records},
        .lines = assembly->lines,
    };
    options->scan(options->context, &run);
    assembly->block.op_count += assembly->op_count;
    assembly->op_count = assembly->word_count = assembly->records_size = 0;
}

static bool keep_text(struct assembly *assembly, const struct step *step)
{
    struct span text = step->text;
    while (text.end[-1] == '\r')
        text.end--;
    if (!ARRAY_RESERVE(assembly->text, assembly->text_capacity,
                       assembly->text_size + span_size(text) + sizeof "0 \n"))
        return false;
    char *at = assembly->text + assembly->text_size;
    if (step->missing_mode) {
        at = stpcpy(mempcpy(at, text.start, (size_t)(step->missing_mode - text.start)), "0 ");
        text.start = step->missing_mode;
    }
    at = mempcpy(at, text.start, span_size(text));
    *at++ = '\n';
    assembly->text_size = (size_t)(at - assembly->text);
    assembly->warp->lines++;
    return true;
}

/* The tracer writes LDGSTS twice, for its shared and then its global addresses. Grouping should
 * drop the first, but some groupers miss it. */
static void pair_copies(struct assembly *assembly, const struct step *step, uint64_t line)
{
    const struct trace_inst *insts = assembly->program->insts;
    const bool is_second = assembly->may_pair &&
                           insts[assembly->last_inst].pc == insts[step->op.inst].pc &&
                           assembly->ops[assembly->op_count - 1].mask == step->op.mask;
    if (!is_second) {
        assembly->pair_text_at = assembly->text_size;
        assembly->may_pair = assembly->is_raw || step->op.addressing == ADDRESSES_NONE ||
                             trace_space_of(assembly->header, step->words[0]) == SPACE_SHARED;
        return;
    }
    assembly->word_count -= trace_address_words(assembly->ops[--assembly->op_count]);
    assembly->text_size = assembly->pair_text_at;
    assembly->warp->lines -= assembly->findings->options->keep_text;
    assembly->may_pair = false;
    if (!assembly->is_raw && !assembly->warned_of_pairs)
        TRACE_WARN(assembly->findings, "ldgsts-pair", line,
                   "grouping left both lines of this LDGSTS, and only the second, global one is "
                   "used; trace-split writes the trace without the first");
    assembly->warned_of_pairs = true;
}

static void check_for_nulls(struct assembly *assembly, const struct trace_inst *inst, uint64_t line)
{
    if (inst->space != SPACE_GLOBAL || inst->flags & ISA_ASYNC_COPY || assembly->warned_of_nulls)
        return;
    assembly->warned_of_nulls = true;
    TRACE_WARN(assembly->findings, "null-addresses", line,
               "every lane of this %s has address 0, a fault of some 2022 tracers, so the kernel's "
               "memory timing is wrong; record it again with a newer tracer",
               inst->opcode);
}

static void add_addresses(struct assembly *assembly, const struct step *step, uint64_t line)
{
    const struct trace_inst *inst = &assembly->program->insts[step->op.inst];
    uint64_t *words = assembly->words + assembly->word_count;
    if (inst->space == SPACE_NONE && !assembly->findings->options->scan) {
        assembly->ops[assembly->op_count - 1].addressing = ADDRESSES_NONE;
    } else if (step->op.addressing == ADDRESSES_STRIDED) {
        words[0] = step->words[0];
        words[1] = step->words[1];
        assembly->word_count += 2;
        if (!words[0] && !words[1])
            check_for_nulls(assembly, inst, line);
    } else {
        memcpy(words, step->words, count_bits(step->op.mask) * sizeof *words);
        assembly->word_count += count_bits(step->op.mask);
    }
}

static bool names_a_peer(const struct trace_record *record, uint32_t rank)
{
    if (isa_is_transfer(record->kind))
        return record->multicast || record->kind == ASYNC_SHARED_COPY;
    for (uint32_t i = 0; i < record->item_count; i++)
        if (trace_record_targets(record)[i].address >> MBARRIER_RANK_SHIFT != rank)
            return true;
    return false;
}

static void check_for_values(struct assembly *assembly, const struct step *step, uint64_t line)
{
    if (!step->record->lacks_values)
        return;
    assembly->block.lacks_values = true;
    if (!assembly->warned_of_values)
        TRACE_WARN(assembly->findings, "no-values", line,
                   "%s has no register values, so waits on mbarriers are estimated; record the "
                   "trace again with register values to have them exact",
                   assembly->program->insts[step->op.inst].opcode);
    assembly->warned_of_values = true;
}

static bool add_async(struct assembly *assembly, const struct step *step, uint64_t line)
{
    struct trace_block *block = &assembly->block;
    block->is_async = true;
    block->reaches_peers |= assembly->program->insts[step->op.inst].async == ASYNC_CLUSTER_ARRIVE;
    if (!step->record)
        return true;
    const size_t size = trace_record_size(step->record);
    if (!ARRAY_RESERVE(assembly->records, assembly->records_capacity,
                       assembly->records_size + size))
        return FAIL_NO_MEMORY(assembly->findings->error);
    struct trace_record *record =
        memcpy(assembly->records + assembly->records_size, step->record, size);
    assembly->records_size += size;
    record->is_replayed = assembly->is_replaying;
    assembly->replay_has_wait |= trace_record_waits(record);
    block->reaches_peers |= names_a_peer(record, block->cluster[TRACE_CLUSTER_RANK]);
    check_for_values(assembly, step, line);
    return true;
}

static bool make_room(struct assembly *assembly, size_t ops)
{
    const bool is_scanning = assembly->findings->options->scan != NULL;
    if (is_scanning && assembly->op_count >= SCAN_RUN)
        show_run(assembly);
    return ((!is_scanning ||
             ARRAY_RESERVE(assembly->lines, assembly->line_capacity, assembly->op_count + ops)) &&
            ARRAY_RESERVE(assembly->ops, assembly->op_capacity, assembly->op_count + ops) &&
            ARRAY_RESERVE(assembly->words, assembly->word_capacity,
                          assembly->word_count + ops * WARP_SIZE)) ||
           FAIL_NO_MEMORY(assembly->findings->error);
}

bool trace_assembly_begin_run(struct assembly *assembly, uint64_t limit, struct op_run *run)
{
    limit = min_u64(limit, LONGEST_RUN);
    if (!make_room(assembly, limit))
        return false;
    *run = (struct op_run){assembly->ops + assembly->op_count,
                           assembly->words + assembly->word_count, limit};
    return true;
}

void trace_assembly_end_run(struct assembly *assembly, const struct op_run *run, uint64_t line)
{
    const size_t count = (size_t)(run->ops - assembly->ops);
    if (count == assembly->op_count)
        return;
    for (size_t i = assembly->op_count; assembly->lines && i < count; i++)
        assembly->lines[i] = line - (count - 1 - i);
    assembly->op_count = count;
    assembly->word_count = (size_t)(run->words - assembly->words);
    assembly->last_inst = run->ops[-1].inst;
    assembly->last_line = line;
}

/* A replay region keeps a few turns of a polling loop, and only its wait says how long it lasted.
 */
static void take_marker(struct assembly *assembly, bool starts, uint64_t line)
{
    if (!starts && assembly->is_replaying && !assembly->replay_has_wait &&
        !assembly->warned_of_replays) {
        assembly->warned_of_replays = true;
        TRACE_WARN(assembly->findings, "lost-wait", line,
                   "this replay region has no wait on an mbarrier, so its warp goes on too soon; "
                   "record the trace again with SYNCS instructions, or with whole polling loops");
    }
    assembly->is_replaying = starts;
    assembly->replay_has_wait = false;
}

bool trace_assembly_add(struct assembly *assembly, const struct step *step, uint64_t line)
{
    const struct trace_options *options = assembly->findings->options;
    const uint32_t flags = step->is_marker ? 0 : assembly->program->insts[step->op.inst].flags;
    if (flags & ISA_ASYNC_COPY)
        pair_copies(assembly, step, line);
    else
        assembly->may_pair = false;
    if (options->keep_text && !keep_text(assembly, step))
        return FAIL_NO_MEMORY(assembly->findings->error);
    if (step->is_marker) {
        take_marker(assembly, step->starts_replay, line);
        return true;
    }

    if (!make_room(assembly, 1) || (flags & ISA_ASYNC && !add_async(assembly, step, line)))
        return false;
    if (assembly->lines)
        assembly->lines[assembly->op_count] = line;
    assembly->ops[assembly->op_count++] = step->op;
    if (step->op.addressing != ADDRESSES_NONE)
        add_addresses(assembly, step, line);
    assembly->last_inst = step->op.inst;
    assembly->last_line = line;
    return true;
}

/* A block's warps often differ only in their addresses. One copy of their ops then serves them all,
 * in memory and in the host's cache. */
static void share_ops(struct assembly *assembly, struct warp_extent *warp)
{
    const size_t count = warp->op_count;
    if (!count || count > warp->first_op || assembly->findings->options->plain)
        return;
    const struct trace_op *own = assembly->ops + warp->first_op;
    if (memcmp(own - count, own, count * sizeof *own) != 0)
        return;
    warp->first_op -= count;
    assembly->op_count -= count;
    assembly->block.op_count += count;
}

void trace_assembly_end_warp(struct assembly *assembly)
{
    struct warp_extent *warp = assembly->warp;
    if (!warp)
        return;
    if (assembly->findings->options->scan && assembly->op_count)
        show_run(assembly);
    warp->op_count = assembly->op_count - warp->first_op;
    share_ops(assembly, warp);
    warp->text_size = assembly->text_size - warp->text_start;
    warp->has_run = assembly->last_line != 0;
    if (warp->has_run && !(assembly->program->insts[assembly->last_inst].flags & ISA_EXIT))
        TRACE_WARN(assembly->findings, "no-exit", assembly->last_line,
                   "warp %" PRIu32 " of " BLOCK_FORMAT " stops here without an EXIT; if that is "
                   "not meant, record the trace again without an instruction limit",
                   warp_index(assembly), BLOCK_ID(assembly->block.id));
    assembly->warp = NULL;
}

static void check_warps(const struct assembly *assembly)
{
    const struct trace_block *block = &assembly->block;
    uint32_t missing = 0;
    uint32_t first = 0;
    for (uint32_t i = 0; i < block->warp_count; i++)
        if (!assembly->warps[i].has_run && !missing++)
            first = i;
    if (missing)
        TRACE_WARN(assembly->findings, "missing-warp", block->line,
                   BLOCK_FORMAT " has no instructions for %" PRIu32 " of its %" PRIu32
                                " warps, from warp %" PRIu32
                                "; it runs without them, so record it again if they matter",
                   BLOCK_ID(block->id), missing, block->warp_count, first);
}

/* The blocks of a kernel often have the same ops too. Null if this one needs a copy of its own. */
static const struct trace_op *find_shared_ops(struct assembly *assembly)
{
    const size_t count = assembly->op_count;
    const size_t size = count * sizeof *assembly->ops;
    if (!count || count > TRACE_MAX_SHARED_OPS || assembly->findings->options->plain)
        return NULL;
    if (count == assembly->usual_op_count &&
        memcmp(assembly->usual_ops, assembly->ops, size) == 0) {
        assembly->usual_ops_use.hits++;
        return assembly->usual_ops;
    }
    void *kept = hit_count_miss(&assembly->usual_ops_use)
                     ? trace_program_allocate(assembly->program, size)
                     : NULL;
    if (kept) {
        assembly->usual_ops = memcpy(kept, assembly->ops, size);
        assembly->usual_op_count = count;
    }
    return kept;
}

/* Appends to a block's one allocation, and returns where. */
static void *place(char **at, const void *bytes, size_t size)
{
    char *start = *at;
    if (bytes && size)
        memcpy(start, bytes, size);
    *at += size;
    return start;
}

bool trace_assembly_end_block(struct assembly *assembly, struct trace_block **result)
{
    trace_assembly_end_warp(assembly);
    check_warps(assembly);
    const uint32_t count = assembly->block.warp_count;
    const uint32_t text_count = assembly->findings->options->keep_text ? count : 0;
    const size_t warps_size = count * sizeof(struct trace_warp);
    const size_t texts_size = text_count * sizeof(struct trace_warp_text);
    const size_t words_size = assembly->word_count * sizeof *assembly->words;
    const struct trace_op *shared_ops = find_shared_ops(assembly);
    const size_t ops_size = shared_ops ? 0 : assembly->op_count * sizeof *assembly->ops;
    char *at = malloc(sizeof **result + warps_size + texts_size + words_size + ops_size +
                      assembly->records_size + assembly->text_size);
    if (!at)
        return FAIL_NO_MEMORY(assembly->findings->error);

    struct trace_block *block = place(&at, &assembly->block, sizeof *block);
    struct trace_warp *warps = place(&at, NULL, warps_size);
    struct trace_warp_text *texts = place(&at, NULL, texts_size);
    const uint64_t *words = place(&at, assembly->words, words_size);
    const struct trace_op *ops = shared_ops ? shared_ops : place(&at, assembly->ops, ops_size);
    const char *records = place(&at, assembly->records, assembly->records_size);
    const char *text = place(&at, assembly->text, assembly->text_size);
    for (uint32_t i = 0; i < count; i++) {
        const struct warp_extent *warp = &assembly->warps[i];
        warps[i] =
            (struct trace_warp){ops + warp->first_op, words + warp->first_word, warp->op_count,
                                (const void *)(records + warp->records_start)};
        if (text_count)
            texts[i] =
                (struct trace_warp_text){text + warp->text_start, warp->text_size, warp->lines};
    }
    block->op_count += assembly->op_count;
    block->warps = warps;
    block->texts = text_count ? texts : NULL;
    block->insts = assembly->program->insts;
    block->inst_count = assembly->program->count;
    if (block->lacks_values && !trace_estimate_waits(block)) {
        free(block);
        return FAIL_NO_MEMORY(assembly->findings->error);
    }
    *result = block;
    return true;
}

void trace_block_free(struct trace_block *block)
{
    free(block);
}

void trace_assembly_end_kernel(const struct assembly *assembly)
{
    const struct trace_header *header = assembly->header;
    if (blocks_seen(assembly) < trace_volume(header->grid))
        TRACE_WARN(assembly->findings, "missing-block", header->line,
                   "kernel %" PRIu64 " has %" PRIu64 " of its grid's %" PRIu64
                   " blocks; it runs without the rest, so record it again if they matter",
                   header->id, blocks_seen(assembly), trace_volume(header->grid));
}

void trace_assembly_free(struct assembly *assembly)
{
    free(assembly->warps);
    free(assembly->ops);
    free(assembly->lines);
    free(assembly->words);
    free(assembly->records);
    free(assembly->text);
    sparse_set_clear(&assembly->other_blocks);
}

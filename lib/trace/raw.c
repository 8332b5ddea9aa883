/* Raw text, in which all warps' lines are interleaved. The whole kernel is decoded first, and its
 * steps are then sorted by block and warp. */
#include "base/bits.h"
#include "base/scratch.h"
#include "trace/bounds.h"
#include "trace/kernel.h"
#include "trace/sorter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

struct raw_kernel {
    struct sorter *sorter;
    struct sorted_record next; /* the first of the next block */
    struct sparse_set placed;  /* the warps, by key, whose cluster columns have been stored */
};

enum { LINE_BITS = 60, CLUSTER_BYTES = TRACE_CLUSTER_FIELDS * sizeof(uint32_t) };

/* A step in the sorter. Its address words follow, then any trace_record, then any cluster columns,
 * and then a text_record if text is kept. */
struct record {
    uint64_t line : LINE_BITS;
    uint64_t is_marker : 1;
    uint64_t starts_replay : 1;
    uint64_t has_record : 1;
    uint64_t has_cluster : 1;
    struct trace_op op;
    uint64_t words[];
};

struct text_record {
    uint32_t size;
    uint32_t missing_mode; /* an offset in the text, or 0 */
    char text[];
};

static bool fail_to_sort(const struct trace_kernel *kernel)
{
    if (errno == ENOMEM)
        return FAIL_NO_MEMORY(kernel->findings.error);
    return FAIL(kernel->findings.error, STATUS_INPUT, (struct position){kernel->file, 0},
                SCRATCH_FAILURE, strerror(errno));
}

static void pack_text(struct text_record *kept, const struct step *step)
{
    *kept = (struct text_record){
        .size = (uint32_t)span_size(step->text),
        .missing_mode = step->missing_mode ? (uint32_t)(step->missing_mode - step->text.start) : 0,
    };
    memcpy(kept->text, step->text.start, kept->size);
}

static bool pack(struct trace_kernel *kernel, const struct step *step, uint64_t key, uint64_t line)
{
    struct raw_kernel *raw = kernel->raw;
    const bool keep_text = kernel->findings.options->keep_text;
    /* Every line repeats its cluster columns, and a warp's first line's are enough. */
    const bool has_cluster = step->column_count >= BLOCK_COLUMNS + TRACE_CLUSTER_FIELDS &&
                             !sparse_set_has(&raw->placed, key);
    if (has_cluster && !sparse_set_add(&raw->placed, key))
        return FAIL_NO_MEMORY(kernel->findings.error);
    const uint32_t words = trace_address_words(step->op);
    const size_t size = sizeof(struct record) + words * sizeof(uint64_t) +
                        (step->record ? trace_record_size(step->record) : 0) +
                        (has_cluster ? CLUSTER_BYTES : 0) +
                        (keep_text ? sizeof(struct text_record) + span_size(step->text) : 0);
    struct record *record =
        (void *)trace_sorter_add(raw->sorter, key, divide_up(size, sizeof(uint64_t)));
    if (!record)
        return fail_to_sort(kernel);
    *record = (struct record){.line = line & ((UINT64_C(1) << LINE_BITS) - 1),
                              .is_marker = step->is_marker,
                              .starts_replay = step->is_marker && step->starts_replay,
                              .has_record = step->record != NULL,
                              .has_cluster = has_cluster,
                              .op = step->op};
    for (uint32_t i = 0; i < words; i++)
        record->words[i] = step->words[i];
    void *at = record->words + words;
    if (step->record)
        at = mempcpy(at, step->record, trace_record_size(step->record));
    if (has_cluster)
        at = mempcpy(at, step->columns + BLOCK_COLUMNS, CLUSTER_BYTES);
    if (keep_text)
        pack_text(at, step);
    return true;
}

static bool store(struct trace_kernel *kernel, const struct step *step, uint64_t line)
{
    const struct trace_header *header = &kernel->header.fields;
    const uint32_t *id = step->columns;
    if (step->column_count < BLOCK_COLUMNS)
        return trace_refuse(&kernel->findings, "structure", line,
                            "this line is in no #BEGIN_TB section and names no block or warp; "
                            "restore the section, or record the trace again");
    if (id[0] >= header->full_grid[0] || id[1] >= header->full_grid[1] ||
        id[2] >= header->full_grid[2])
        return trace_refuse(&kernel->findings, "block-id", line,
                            "block %" PRIu32 ",%" PRIu32 ",%" PRIu32
                            " is outside the grid; correct it or '-grid dim'",
                            id[0], id[1], id[2]);
    if ((uint64_t)id[3] * WARP_SIZE >= trace_volume(header->block))
        return trace_refuse(&kernel->findings, "warp-id", line,
                            "there is no warp %" PRIu32 " in a block of %" PRIu64
                            " threads; correct it or '-block dim'",
                            id[3], trace_volume(header->block));
    return pack(kernel, step, trace_block_number(header, id) * TRACE_MAX_WARPS + id[3], line);
}

static bool read_unfamiliar(struct trace_kernel *kernel, struct span line)
{
    struct input *input = kernel->input;
    struct step step;
    struct defect defect;
    if (*line.start == '#' && !span_find(line, "_TB") && !input_line_is_open(input))
        return true;
    /* A cut can fall inside a number and leave a line that parses, but whole files end in EXIT. */
    const bool is_sound = trace_decode(kernel, line, input->after_peeked - 1, &step, &defect);
    const bool is_cut =
        input_line_is_open(input) &&
        (!is_sound || step.is_marker || !(kernel->program.insts[step.op.inst].flags & ISA_EXIT));
    if (is_cut || !is_sound)
        return trace_refuse_line(&kernel->findings, input, &defect);
    return store(kernel, &step, input->line);
}

static bool read_all_lines(struct trace_kernel *kernel)
{
    struct input *input = kernel->input;
    struct step step;
    struct span line;
    for (;; input_take(input)) {
        while (trace_take_familiar(kernel, &step))
            if (!store(kernel, &step, input->line - 1))
                return false;
        if (!input_peek(input, &line) || trace_ends_kernel(line))
            return true;
        if (!read_unfamiliar(kernel, line))
            return false;
    }
}

static bool sort_kernel(struct trace_kernel *kernel)
{
    const size_t budget = kernel->findings.options->raw_budget;
    struct raw_kernel *raw = kernel->raw = calloc(1, sizeof *raw);
    if (raw)
        raw->sorter = trace_sorter_create(budget ? budget : TRACE_RAW_BUDGET);
    if (!raw || !raw->sorter)
        return FAIL_NO_MEMORY(kernel->findings.error);
    if (!read_all_lines(kernel))
        return false;
    if (kernel->input->failure[0])
        return true;
    return (trace_sorter_finish(raw->sorter) && trace_sorter_next(raw->sorter, &raw->next)) ||
           fail_to_sort(kernel);
}

static void unpack(struct trace_kernel *kernel, const struct record *record, struct step *step)
{
    struct trace_block *block = &kernel->assembly.block;
    const uint32_t words = trace_address_words(record->op);
    step->op = record->op;
    step->is_marker = record->is_marker;
    step->starts_replay = record->starts_replay;
    for (uint32_t i = 0; i < words; i++)
        step->words[i] = record->words[i];
    const void *at = record->words + words;
    step->record = record->has_record ? at : NULL;
    if (step->record)
        at = trace_record_next(step->record);
    if (record->has_cluster) {
        if (!block->has_cluster)
            memcpy(block->cluster, at, CLUSTER_BYTES);
        block->has_cluster = true;
        at = (const char *)at + CLUSTER_BYTES;
    }
    if (kernel->findings.options->keep_text) {
        const struct text_record *kept = at;
        step->text = (struct span){kept->text, kept->text + kept->size};
        step->missing_mode = kept->missing_mode ? kept->text + kept->missing_mode : NULL;
    }
}

static bool assemble_warp(struct trace_kernel *kernel)
{
    struct raw_kernel *raw = kernel->raw;
    struct assembly *assembly = &kernel->assembly;
    const uint64_t key = raw->next.key;
    struct step step = {0};
    trace_assembly_begin_warp(assembly, (uint32_t)(key % TRACE_MAX_WARPS));
    while (raw->next.words && raw->next.key == key) {
        const struct record *record = (const void *)raw->next.words;
        unpack(kernel, record, &step);
        if (!trace_assembly_add(assembly, &step, record->line))
            return false;
        if (!trace_sorter_next(raw->sorter, &raw->next))
            return fail_to_sort(kernel);
    }
    trace_assembly_end_warp(assembly);
    return true;
}

bool trace_next_raw_block(struct trace_kernel *kernel, struct trace_block **block)
{
    if (!kernel->raw && !sort_kernel(kernel))
        return false;
    const struct sorted_record *next = &kernel->raw->next;
    if (!next->words)
        return true;

    const uint32_t *grid = kernel->header.fields.full_grid;
    const uint64_t number = next->key / TRACE_MAX_WARPS;
    const uint32_t id[3] = {(uint32_t)(number % grid[0]), (uint32_t)(number / grid[0] % grid[1]),
                            (uint32_t)(number / grid[0] / grid[1])};
    const uint64_t line = ((const struct record *)(const void *)next->words)->line;
    if (!trace_assembly_begin_block(&kernel->assembly, line) ||
        !trace_assembly_name_block(&kernel->assembly, id, line))
        return false;
    while (next->words && next->key / TRACE_MAX_WARPS == number)
        if (!assemble_warp(kernel))
            return false;
    return trace_assembly_end_block(&kernel->assembly, block);
}

void trace_raw_free(struct raw_kernel *raw)
{
    if (!raw)
        return;
    trace_sorter_destroy(raw->sorter);
    sparse_set_clear(&raw->placed);
    free(raw);
}

#include "trace/compact/pack.h"

#include "trace/compact/format.h"

#include <stdlib.h>

/* Which generation an opcode belongs to changes nothing that is stored. */
enum { ANY_BINARY_VERSION = 70 };

static void call_for_care(struct packing *packing)
{
    packing->block.flags |= BLOCK_NEEDS_CARE;
}

/* ---- Paths ---- */

static void end_run(struct packing *packing)
{
    if (!packing->run.count)
        return;
    run_put(&packing->path, &packing->run, &packing->last_run);
    packing->last_run = packing->run;
    packing->run.count = 0;
}

static void add_op(struct packing *packing, struct trace_op op)
{
    struct run *run = &packing->run;
    if (op.inst != run->first + run->count || op.mask != run->mask || run->count == MAX_RUN ||
        run->addressing != ADDRESSES_NONE)
        end_run(packing);
    if (!run->count)
        *run = (struct run){.first = op.inst, .mask = op.mask};
    run->count++;
    run->addressing = op.addressing;
}

static void add_as_text(struct packing *packing, struct span line)
{
    end_run(packing);
    put_byte(&packing->path, 0);
    put_number(&packing->path, span_size(line));
    put_span(&packing->path, line);
    packing->last_inst = NULL;
    call_for_care(packing);
}

static void end_warp(struct packing *packing)
{
    if (!packing->block.warp_count)
        return;
    end_run(packing);
    const uint32_t index = packing->block.warp_count - 1;
    const struct span path = bytes_span(&packing->path);
    const size_t known = packing->paths.count;
    uint32_t number = 0;
    packing->is_out_of_memory |= !intern_add(&packing->paths, path.start, span_size(path), &number);
    if (number == known) {
        packing->owners[number] = index;
        packing->block.op_count += packing->found;
    }
    warp_put(&packing->warps, index,
             &(struct packed_warp){packing->declared, packing->owners[number], path});
    packing->block.line_count += packing->found;
    packing->path.size = 0;
    if (!packing->last_inst || !(packing->last_inst->flags & ISA_EXIT))
        call_for_care(packing);
}

void pack_begin_warp(struct packing *packing, uint64_t lines)
{
    end_warp(packing);
    packing->block.warp_count++;
    packing->line += block_warp_lines(&packing->block);
    packing->declared = lines;
    packing->found = 0;
    packing->last_run = RUN_BEFORE_PATH;
    packing->last_inst = NULL;
}

/* ---- Lines ---- */

/* The form is read back from its bytes, so that lines are checked against a reader's. */
static bool add_form(struct packing *packing, const struct line *line, struct span text)
{
    struct forms *forms = &packing->forms;
    struct form form = form_from_line(line, &packing->dialect, text);
    form.line = packing->line;
    if (!intern_add(&packing->opcodes, line->opcode.start, span_size(line->opcode), &form.opcode) ||
        !ARRAY_RESERVE(packing->slot_uses, packing->slot_use_capacity, forms->count + 1))
        return false;
    packing->slot_uses[forms->count] = (struct slot_use){0};
    const size_t start = packing->new_forms.size;
    forms_put(forms, &packing->new_forms, &form, line->opcode);
    struct span bytes = bytes_span(&packing->new_forms);
    bytes.start += start;
    return !packing->new_forms.is_out_of_memory && forms_get(forms, bytes) &&
           form_spell(forms, &forms->items[forms->count - 1]);
}

/* False if no form can stand for the line. */
static bool parse(struct packing *packing, struct span text, struct step *step)
{
    struct line line;
    struct defect defect;
    struct isa_meaning meaning;
    uint32_t index = 0;
    if (!trace_parse_line(span_trim((struct span){text.start, text.end - 1}), packing->line,
                          &packing->dialect, &line, step, &defect) ||
        step->is_marker || line.mask_disagrees ||
        !trace_program_intern(&packing->program, &line, ANY_BINARY_VERSION, &index, &meaning,
                              &defect))
        return false;
    if (index == packing->forms.count && !add_form(packing, &line, text))
        packing->is_out_of_memory = true;
    step->op.inst = index & TRACE_INST_BITS;
    step->text.end = text.end - 1;
    trace_pattern_learn(&packing->patterns, &packing->program, &packing->dialect, &line, step);
    if (!span_is_empty(line.extra) && !packing->has_extra_text)
        call_for_care(packing); /* a kernel is warned of it just once */
    packing->has_extra_text |= !span_is_empty(line.extra);
    return !packing->is_out_of_memory;
}

/* Whether the step's form gives the line back. If so, `*line` is left as its remark. */
static bool is_spelt_alike(const struct packing *packing, const struct step *step,
                           struct span *line, struct access *access)
{
    const struct form *form = &packing->forms.items[step->op.inst];
    char text[COMPACT_MAX_LINE];
    char *at = block_write_columns(text, &packing->block, packing->block.warp_count - 1);
    if (form->flags & FORM_ADDRESSES) {
        const size_t skipped = (size_t)(at - text) + form_size_before_addresses(form);
        if (skipped >= span_size(*line))
            return false;
        access_from_step(access, step, (struct span){line->start + skipped, line->end - 1});
    }
    const size_t size = (size_t)(form_write_line(at, form, step->op.mask, access) - text);
    if (size > span_size(*line) || memcmp(text, line->start, size) != 0)
        return false;
    line->start += size;
    return true;
}

/* Whether the reader may have to merge the op with the last, warn of it, or look at its values. */
static bool needs_care(const struct packing *packing, const struct step *step)
{
    const struct trace_inst *inst = &packing->program.insts[step->op.inst];
    if (inst->flags & ISA_ASYNC_COPY)
        return packing->last_inst && packing->last_inst->pc == inst->pc;
    if (inst->space == SPACE_GLOBAL || inst->space == SPACE_GENERIC)
        return step->op.addressing == ADDRESSES_STRIDED && !step->words[0] && !step->words[1];
    return packing->forms.items[step->op.inst].flags & FORM_REMARK &&
           span_starts(span_of(inst->opcode), "BAR");
}

static void add_access(struct packing *packing, struct trace_op op, const struct access *access)
{
    struct slot_use *use = &packing->slot_uses[op.inst];
    if (op.addressing != ADDRESSES_NONE && use->block != packing->blocks_begun)
        *use = (struct slot_use){packing->blocks_begun, packing->slots_taken++ % GUESS_SLOTS};
    access_put(&packing->accesses, access, op.mask, &packing->guesses, use->slot);
    packing->block.word_count += trace_address_words(op);
}

/* False if the line has to be kept as text. */
static bool add_as_op(struct packing *packing, struct span line)
{
    struct step step;
    struct access access;
    if (packing->is_out_of_memory ||
        (!trace_pattern_match(&packing->patterns, &packing->dialect, line.start, &step) &&
         !parse(packing, line, &step)))
        return false;
    if (packing->dialect.columns == BLOCK_COLUMNS)
        packing->block.flags |= BLOCK_HAS_COLUMNS;
    if (!packing->dialect.settled_at || !is_spelt_alike(packing, &step, &line, &access))
        return false;
    if (needs_care(packing, &step))
        call_for_care(packing);
    packing->last_inst = &packing->program.insts[step.op.inst];
    add_op(packing, step.op);
    if (packing->last_inst->has_addresses)
        add_access(packing, step.op, &access);
    put_span(&packing->remarks, line);
    return true;
}

void pack_line(struct packing *packing, struct span line)
{
    if (!add_as_op(packing, line))
        add_as_text(packing, line);
    packing->found++;
    packing->line++;
}

/* ---- Blocks ---- */

void pack_begin_block(struct packing *packing, const struct packed_block *head)
{
    packing->block = *head;
    if (!packing->blocks_begun++)
        packing->block.flags |= BLOCK_STARTS_KERNEL;
    packing->line = 1 + block_title_lines(head);
    packing->slots_taken = packing->guesses.latest = packing->guesses.used = 0;
    packing->new_forms.size = packing->warps.size = packing->accesses.size = 0;
    intern_free(&packing->paths);
}

size_t pack_size(const struct packing *packing)
{
    return packing->new_forms.size + packing->warps.size + packing->path.size +
           packing->accesses.size + packing->remarks.size;
}

void pack_end_block(struct packing *packing, bool is_finished, struct chunk *chunk)
{
    struct packed_block *block = &packing->block;
    end_warp(packing);
    if (!is_finished)
        block->flags |= BLOCK_IS_UNFINISHED;
    block->remarks_size = packing->remarks.size;
    block->forms = bytes_span(&packing->new_forms);
    block->warps = bytes_span(&packing->warps);
    block->accesses = bytes_span(&packing->accesses);

    struct bytes *item = &packing->path; /* which is empty between warps */
    block_put(item, block);
    put_number(&chunk->items, item->size * ITEM_KINDS + ITEM_BLOCK);
    move_bytes(&chunk->items, item);
    move_bytes(&chunk->remarks, &packing->remarks);
    chunk->items.is_out_of_memory |= packing->is_out_of_memory || packing->warps.is_out_of_memory ||
                                     packing->accesses.is_out_of_memory;
}

void pack_free(struct packing *packing)
{
    trace_program_free(&packing->program);
    trace_patterns_free(&packing->patterns);
    forms_free(&packing->forms);
    intern_free(&packing->opcodes);
    free(packing->slot_uses);
    free(packing->new_forms.data);
    free(packing->warps.data);
    free(packing->accesses.data);
    free(packing->remarks.data);
    free(packing->path.data);
    intern_free(&packing->paths);
    *packing = (struct packing){0};
}

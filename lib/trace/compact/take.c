/* A block that has nothing to warn of is built directly, once its new forms have been added to the
 * program. Any other is replayed through the assembly, which has the checks. */
#include "trace/compact/take.h"

#include "trace/compact/decoder.h"
#include "trace/compact/format.h"
#include "trace/kernel.h"

#include <stdlib.h>

/* ---- Binding forms to instructions ---- */

static bool update_binding(struct binding *binding, const struct compact_decoder *decoder)
{
    if (binding->kernel != decoder->kernels)
        binding->count = binding->in_step = binding->opcode_count = 0;
    binding->kernel = decoder->kernels;
    if (!ARRAY_RESERVE(binding->insts, binding->capacity, decoder->forms.count))
        return false;
    while (binding->count < decoder->forms.count)
        binding->insts[binding->count++] = 0;
    return true;
}

void trace_binding_free(struct binding *binding)
{
    free(binding->insts);
    free(binding->opcodes);
}

/* Whether its ops can go into a block just as they are. */
static bool is_plain(const struct trace_inst *inst)
{
    return !(inst->flags & ISA_ASYNC) && !(inst->has_addresses && inst->space == SPACE_NONE);
}

static uint32_t columns_of(const struct packed_block *block)
{
    return block->flags & BLOCK_HAS_COLUMNS ? BLOCK_COLUMNS : 0;
}

/* Whether the parser would accept the form's line. The first one settles the dialect. */
static bool fits_dialect(struct dialect *dialect, const struct form *form, uint32_t columns,
                         uint64_t line)
{
    const uint32_t immediates = form->flags & FORM_IMMEDIATES;
    const bool has_values = form->flags & FORM_VALUES;
    if (dialect->has_source_lines != (bool)(form->flags & FORM_SOURCE_LINE))
        return false;
    if (!dialect->settled_at && !(form->flags & FORM_ADDRESSES))
        trace_dialect_settle(dialect, line, columns, immediates, has_values);
    return dialect->settled_at && dialect->columns == columns &&
           dialect->immediates == immediates && dialect->has_values == has_values;
}

/* Null for want of memory. */
static const struct opcode *opcode_of(struct trace_kernel *kernel, const struct forms *forms,
                                      uint32_t number)
{
    struct binding *binding = &kernel->binding;
    for (size_t *next = &binding->opcode_count; *next <= number; ++*next)
        if (!ARRAY_RESERVE(binding->opcodes, binding->opcode_capacity, forms->opcode_count) ||
            !trace_program_keep_opcode(&kernel->program, forms_opcode(forms, (uint32_t)*next),
                                       kernel->header.fields.binary_version,
                                       &binding->opcodes[*next]))
            return NULL;
    return &binding->opcodes[number];
}

static bool is_unremarkable(const struct opcode *opcode, const struct form *form)
{
    const struct isa_meaning *meaning = &opcode->meaning;
    return meaning->standing == MNEMONIC_KNOWN && !meaning->async &&
           (meaning->space == SPACE_NONE || form->statement.has_addresses);
}

/* Adds the block's new forms to the program, without parsing them, up to any that the parser ought
 * to see. The program must have just the older ones. */
static void bind_new_forms(struct trace_kernel *kernel, const struct compact_decoder *decoder,
                           uint64_t block_line)
{
    struct binding *binding = &kernel->binding;
    for (; binding->in_step < decoder->forms.count; binding->in_step++) {
        const struct form *form = &decoder->forms.items[binding->in_step];
        const uint64_t line = block_line + form->line;
        const struct opcode *opcode = opcode_of(kernel, &decoder->forms, form->opcode);
        if (!opcode || !is_unremarkable(opcode, form) ||
            !fits_dialect(&kernel->dialect, form, columns_of(&decoder->block), line))
            return;
        struct trace_inst *inst = trace_program_append(&kernel->program, &form->statement, opcode);
        if (!inst)
            return;
        inst->first_line = line;
        binding->insts[binding->in_step] = kernel->program.count;
        if (!is_plain(inst))
            return;
    }
}

/* After the parser has bound some. */
static void catch_up(struct binding *binding, const struct program *program)
{
    while (binding->in_step < binding->count &&
           binding->insts[binding->in_step] == binding->in_step + 1 &&
           is_plain(&program->insts[binding->in_step]))
        binding->in_step++;
}

/* ---- Building directly ---- */

/* Binds the block's forms, if that is what it takes. */
static bool can_build(struct trace_kernel *kernel, const struct compact_decoder *decoder,
                      uint64_t line)
{
    const struct packed_block *packed = &decoder->block;
    const struct binding *binding = &kernel->binding;
    if (packed->flags & BLOCK_NEEDS_CARE || kernel->findings.options->scan)
        return false;
    if (binding->in_step == decoder->older_forms && binding->in_step == kernel->program.count)
        bind_new_forms(kernel, decoder, line);
    return binding->in_step == decoder->forms.count &&
           kernel->dialect.columns == columns_of(packed);
}

static bool build(struct trace_kernel *kernel, struct compact_decoder *decoder, uint64_t line,
                  struct trace_block **result)
{
    const struct packed_block *packed = &decoder->block;
    struct block_plan plan = {.packed = *packed};
    compact_find_model(&plan, &kernel->binding.usual, &kernel->program);
    struct trace_block *block = compact_allocate_block(&plan, &kernel->program);
    if (!block)
        return FAIL_NO_MEMORY(kernel->findings.error);
    block->line = line;
    if (kernel->claim)
        kernel->claim->rest = compact_copy_plan(&plan);
    if (!(kernel->claim && kernel->claim->rest) && !compact_build_block(&plan, block)) {
        free(block);
        compact_fail(decoder, COMPACT_IS_DAMAGED);
        return true;
    }
    kernel->input->line +=
        (uint64_t)packed->warp_count * block_warp_lines(packed) + packed->line_count;
    *result = block;
    return true;
}

/* ---- Replaying ---- */

struct replay {
    struct trace_kernel *kernel;
    struct compact_decoder *decoder;
    struct bytes text; /* of a line that has to be parsed */
};

static bool parse_line(struct replay *replay, const struct packed_line *line)
{
    struct trace_kernel *kernel = replay->kernel;
    char *start = bytes_reserve(&replay->text, COMPACT_MAX_LINE + span_size(line->text));
    char *end = start ? cursor_write_line(start, &replay->decoder->cursor, line) : NULL;
    if (!end)
        return FAIL_NO_MEMORY(kernel->findings.error);
    end = (char *)mempcpy(end, line->text.start, span_size(line->text)) - 1;

    struct step step;
    struct defect defect;
    if (!trace_decode(kernel, span_trim((struct span){start, end}), end, &step, &defect))
        return trace_refuse(&kernel->findings, defect.check, kernel->input->line, "%s",
                            defect.text);
    if (line->form && !step.is_marker && !kernel->binding.insts[line->op.inst])
        kernel->binding.insts[line->op.inst] = step.op.inst + 1U;
    return trace_add_grouped_step(kernel, &step, kernel->input->line);
}

static bool replay_line(struct replay *replay, const struct packed_line *line)
{
    struct trace_kernel *kernel = replay->kernel;
    const uint32_t bound = line->form ? kernel->binding.insts[line->op.inst] : 0;
    if (!bound || !span_is_empty(line->text) ||
        trace_has_record(kernel->program.insts[bound - 1].async) ||
        kernel->dialect.columns != columns_of(&replay->decoder->block))
        return parse_line(replay, line);
    struct step step;
    step.op = (struct trace_op){(bound - 1) & TRACE_INST_BITS, line->op.addressing, line->op.mask};
    step.is_marker = false;
    step.record = NULL;
    for (uint32_t i = 0; i < trace_address_words(step.op); i++)
        step.words[i] = line->access.words[i];
    if (step.op.addressing == ADDRESSES_STRIDED && line->access.tag & TAG_IDLE_STRIDE)
        step.words[1] = 0;
    return trace_assembly_add(&kernel->assembly, &step, kernel->input->line);
}

/* False when the error has been set. */
static bool replay_lines(struct replay *replay)
{
    struct compact_decoder *decoder = replay->decoder;
    struct assembly *assembly = &replay->kernel->assembly;
    struct input *input = replay->kernel->input;
    struct packed_line line;
    for (;;) {
        const enum cursor_event event = cursor_next(&decoder->cursor, &line);
        if (event == CURSOR_LINE) {
            if (!replay_line(replay, &line))
                return false;
            input->line++;
        } else if (event == CURSOR_WARP) {
            trace_assembly_end_warp(assembly);
            trace_assembly_begin_warp(assembly, decoder->cursor.warps_begun - 1);
            input->line += block_warp_lines(&decoder->block);
        } else {
            if (event == CURSOR_DAMAGE)
                compact_fail(decoder, COMPACT_IS_DAMAGED);
            return true;
        }
    }
}

static bool replay_block(struct trace_kernel *kernel, struct compact_decoder *decoder,
                         uint64_t line, struct trace_block **block)
{
    struct assembly *assembly = &kernel->assembly;
    const struct packed_block *packed = &decoder->block;
    if (!compact_start_cursor(decoder))
        return true;
    if (!trace_assembly_begin_block(assembly, line))
        return false;
    memcpy(assembly->block.id, packed->id, sizeof packed->id);
    memcpy(assembly->block.cluster, packed->cluster, sizeof packed->cluster);
    assembly->block.has_cluster = packed->flags & BLOCK_HAS_CLUSTER;

    struct replay replay = {.kernel = kernel, .decoder = decoder};
    const bool ok = replay_lines(&replay);
    free(replay.text.data);
    catch_up(&kernel->binding, &kernel->program);
    return ok && (decoder->stage == AT_THE_END || trace_assembly_end_block(assembly, block));
}

/* ---- Either ---- */

bool trace_compact_is_at_block(struct trace_kernel *kernel)
{
    const struct trace_options *options = kernel->findings.options;
    struct compact_decoder *decoder = compact_decoder_of(kernel->input);
    if (!decoder || options->plain || options->keep_text)
        return false;
    const bool is_at_block = input_has_bytes_at_hand(kernel->input)
                                 ? decoder->stage == AFTER_OPENING
                                 : compact_advance(decoder) && decoder->stage == BEFORE_BLOCK;
    return is_at_block && !(decoder->block.flags & BLOCK_IS_UNFINISHED) &&
           decoder->block.warp_count ==
               divide_up(trace_volume(kernel->header.fields.block), WARP_SIZE);
}

/* Moves the input past the opening and the title. Returns the line of the #BEGIN_TB. */
static uint64_t pass_head(struct compact_decoder *decoder)
{
    struct input *input = decoder->input;
    struct span opening;
    if (decoder->stage == BEFORE_BLOCK)
        input->line += block_blank_lines(&decoder->block) + 1;
    else if (input_peek(input, &opening))
        input_take(input);
    const uint64_t line = input->line - 1;
    input->line += block_title_lines(&decoder->block);
    decoder->stage = BETWEEN_BLOCKS;
    return line;
}

bool trace_compact_take_block(struct trace_kernel *kernel, struct trace_block **block)
{
    struct compact_decoder *decoder = compact_decoder_of(kernel->input);
    const struct packed_block *packed = &decoder->block;
    const uint64_t line = pass_head(decoder);
    if (!update_binding(&kernel->binding, decoder))
        return FAIL_NO_MEMORY(kernel->findings.error);
    const bool ok = trace_assembly_name_block(&kernel->assembly, packed->id,
                                              line + 1 + block_blank_lines(packed)) &&
                    (can_build(kernel, decoder, line) ? build(kernel, decoder, line, block)
                                                      : replay_block(kernel, decoder, line, block));
    kernel->input->line += block_closing_lines(packed);
    return ok;
}

/* Writes each operation as a line of the trace, ready but for its mask and addresses. */
#include "base/bits.h"
#include "ptx/lower/passes.h"

#include <string.h>

enum {
    INSTRUCTION_BYTES = 16,
    MAX_LINE = 320,
    ZERO_REGISTER = 255,
    SKIPPED_INSTRUCTIONS = 3,
};

struct printer {
    struct ptx_lowering *lowering;
    uint32_t pc;
    uint32_t source_file, source_line;
};

/* Writes a count, then the first register of each operand. Predicates are not shown, and the zero
 * register only where it keeps the others in their places. */
static char *print_operands(char *at, const struct ptx_words *operands, size_t count,
                            bool shows_zero)
{
    char *tally = stpcpy(at, " 0") - 1;
    at = tally + 1;
    for (const struct ptx_words *words = operands; words < operands + count; words++) {
        if (!words->count)
            continue;
        const struct ptx_value *first = words->at[0];
        if (ptx_is_register(first))
            at += sprintf(at, first->kind == VALUE_UNIFORM ? " UR%u" : " R%u", first->number);
        else if (shows_zero && ptx_is_zero(*words))
            at += sprintf(at, " R%u", ZERO_REGISTER);
        else
            continue;
        ++*tally;
    }
    return at;
}

static char *print_opcode(char *at, const struct ptx_machine_op *op)
{
    at = stpcpy(at, " ");
    if (!op->is_uniform)
        return stpcpy(at, op->opcode);
    return stpcpy(stpcpy(at, op->mnemonic->uniform_name), op->opcode + strlen(op->mnemonic->name));
}

static char *print_op(char *at, const struct ptx_machine_op *op)
{
    at = op->sets_stack_pointer ? stpcpy(at, " 1 R1") : print_operands(at, op->results, 1, false);
    at = print_opcode(at, op);
    if (op->addresses == PTX_SPILL_ADDRESSES && op->sources[1].count)
        return at + sprintf(at, " 2 R1 R%u", op->sources[1].at[0]->number);
    if (op->addresses == PTX_SPILL_ADDRESSES)
        return stpcpy(at, " 1 R1");
    return print_operands(at, op->sources, MAX_SOURCES, !ptx_has_trait(op, TRAIT_PURE));
}

static uint32_t vector_register(struct ptx_words words)
{
    return words.count && words.at[0]->kind == VALUE_VECTOR ? words.at[0]->number : ZERO_REGISTER;
}

/* Always three registers, since the record gives a value for each. */
static char *print_mbarrier_op(char *at, const struct ptx_machine_op *op)
{
    return at + sprintf(at, " 1 R%u %s 2 R%u R%u", vector_register(op->results[0]), op->opcode,
                        vector_register(op->sources[0]), vector_register(op->sources[1]));
}

/* Code from another file, such as a header, counts as the line that was last seen in this one. */
static uint32_t source_line_of(const struct printer *printer, const struct ptx_step *step)
{
    const struct ptx_step *first = printer->lowering->steps;
    for (uint32_t distance = 0; distance < PTX_MAX_SEGMENT; distance++, step--) {
        if (step->inst->source_file == printer->source_file && step->inst->source_line)
            return step->inst->source_line;
        if (step == first)
            break;
    }
    return printer->source_line;
}

static void print_text(struct printer *printer, const struct ptx_machine_op *op,
                       struct ptx_line *line)
{
    struct ptx_listing *listing = printer->lowering->listing;
    char text[MAX_LINE];
    char *at = text;
    if (listing->source_file)
        at += sprintf(at, "%u ", printer->source_line = source_line_of(printer, op->origin.step));
    at += sprintf(at, "%04x ", printer->pc);
    line->mask_at = (uint16_t)(at - text);
    at = stpcpy(at, "ffffffff");
    at = op->record == PTX_RECORD_MBARRIER ? print_mbarrier_op(at, op) : print_op(at, op);
    if (op->addresses != PTX_NO_ADDRESSES)
        at += sprintf(at, " %u", op->bytes);
    else if (!op->record)
        at += sprintf(at, " 0 %u 0\n", op->immediate);
    line->length = (uint16_t)(at - text);
    line->text = memcpy(ptx_reserve(printer->lowering, &listing->arena, line->length, 1), text,
                        line->length);
    printer->pc += INSTRUCTION_BYTES * (op->skips_code ? 1U + SKIPPED_INSTRUCTIONS : 1U);
}

static struct ptx_traced_segment *segment_of(const struct ptx_lowering *lowering,
                                             const struct ptx_step *step)
{
    return &lowering->listing->segments[step - step->position - lowering->program->steps];
}

/* The versions of a loop, and their trips, all use the same slot for one access. */
static uint32_t address_slot(struct ptx_lowering *lowering, struct ptx_traced_segment *segment,
                             const struct ptx_machine_op *op)
{
    struct ptx_traced_access **link = &segment->accesses;
    for (; *link; link = &(*link)->next)
        if ((*link)->step == op->origin.step && (*link)->set == op->addresses &&
            (*link)->record == op->record)
            return (*link)->slot;
    *link = ptx_reserve(lowering, &lowering->listing->arena, 1, sizeof **link);
    **link = (struct ptx_traced_access){op->origin.step, op->addresses, op->record,
                                        .is_for_leader = op->origin.lanes == LANES_LEADER,
                                        .slot = op->block->region->address_slots++};
    return (*link)->slot;
}

static uint32_t split_slot(const struct ptx_traced_segment *segment, const struct ptx_step *step)
{
    for (const struct ptx_split_step *split = segment->split_steps; split; split = split->next)
        if (split->step == step)
            return split->slot;
    return 0;
}

static void set_slots(struct ptx_lowering *lowering, const struct ptx_machine_op *op,
                      struct ptx_line *line)
{
    const struct ptx_origin *origin = &op->origin;
    const struct ptx_traced_region *region = op->block->region;
    struct ptx_traced_segment *segment = segment_of(lowering, origin->step);
    const uint32_t trip = origin->trip * region->mask_slots;
    const uint32_t first = trip + segment->first_mask;
    const uint32_t slots[] = {[LANES_OF_STEP] = first + PTX_SLOT_STEPS + origin->step->position,
                              [LANES_OF_SEGMENT] = first + PTX_SLOT_LANES,
                              [LANES_NOT_TAKEN] = first + PTX_SLOT_NOT_TAKEN,
                              [LANES_FALLING_THROUGH] = first + PTX_SLOT_NOT_TAKEN,
                              [LANES_USUAL] = first + split_slot(segment, origin->step),
                              [LANES_RARE] = first + split_slot(segment, origin->step) + 1,
                              [LANES_LEADER] = first + split_slot(segment, origin->step),
                              [LANES_NONE] = 0};
    line->trip = origin->trip;
    line->mask = slots[origin->lanes];
    const bool needs_lanes = origin->lanes == LANES_FALLING_THROUGH || origin->lanes == LANES_RARE;
    line->needs[0] = needs_lanes ? line->mask : first + PTX_SLOT_LANES;
    if (origin->branch)
        line->needs[1] = trip + segment_of(lowering, origin->branch)->first_mask + PTX_SLOT_LANES;

    line->addresses = op->addresses;
    if (op->addresses == PTX_SPILL_ADDRESSES) {
        line->spill_offset = lowering->steps->routine->frame_bytes + (uint32_t)op->offset;
    } else if (op->addresses != PTX_NO_ADDRESSES || op->record) {
        line->is_record = op->record != PTX_NO_RECORD;
        line->addresses = (int32_t)address_slot(lowering, segment, op);
    }
}

/* Textures, and constants that each lane chooses for itself, are loaded by operations that the
 * passes take for arithmetic or may move. Those that are still where their step is can show its
 * addresses. */
static void give_addresses(struct ptx_machine_op *op)
{
    const struct ptx_step *step = op->origin.step;
    const bool is_texture =
        ptx_uses_texels(step->inst) && ptx_has_trait(op, TRAIT_LOAD | TRAIT_STORE);
    const bool is_indexed = step->inst->op == PTX_LD && step->space == PTX_CONST &&
                            strcmp(op->mnemonic->name, "LDC") == 0 &&
                            vector_register(op->sources[0]) != ZERO_REGISTER;
    if ((is_texture || is_indexed) && op->addresses == PTX_NO_ADDRESSES &&
        op->origin.lanes == LANES_OF_STEP) {
        op->addresses = 0;
        op->bytes = is_indexed && op->results[0].count == 2 ? 8 : 4;
    }
}

static void print_block(struct printer *printer, const struct ptx_machine_block *block)
{
    struct ptx_lowering *lowering = printer->lowering;
    struct ptx_traced_region *region = block->region;
    struct ptx_lines *lines =
        block->trips ? &region->versions[lowest_bit(block->trips)] : &region->prologue;
    const uint32_t count = block->first ? block->last->position - block->first->position + 1 : 0;
    lines->first = ptx_reserve(lowering, &lowering->listing->arena, count, sizeof *lines->first);
    FOR_EACH_OP_OF (op, block) {
        struct ptx_line *line = &lines->first[lines->count++];
        give_addresses(op);
        print_text(printer, op, line);
        set_slots(lowering, op, line);
    }
}

uint32_t ptx_print(struct ptx_lowering *lowering, uint32_t pc)
{
    const struct ptx_inst *first = ptx_first_located(lowering->program);
    struct printer printer = {lowering, pc, first ? first->source_file : 0,
                              first ? first->source_line : 0};
    ptx_number_ops(lowering);
    for (const struct ptx_machine_block *block = lowering->first_in_memory; block;
         block = block->next_in_memory)
        print_block(&printer, block);
    return printer.pc;
}

const struct ptx_inst *ptx_first_located(const struct ptx_program *program)
{
    for (uint32_t i = 0; i < program->step_count; i++)
        if (program->steps[i].inst->source_line)
            return program->steps[i].inst;
    return NULL;
}

#include "trace/program.h"

#include "base/bits.h"
#include "trace/bounds.h"

#include <stdlib.h>

enum {
    CHUNK_SIZE = 32 << 10,
    FIRST_CAPACITY = 256,
    OPERAND_SIZE = sizeof ", UR255" - 1,
    TEXT_PADDING = sizeof(uint64_t), /* zeros, so that a text can be hashed a word at a time */
    TEXT_SIZE = TRACE_MAX_OPCODE + (MAX_LISTED_SOURCES + 1) * OPERAND_SIZE + TEXT_PADDING,
};

struct program_chunk {
    struct program_chunk *next;
    uint64_t bytes[];
};

void *trace_program_allocate(struct program *program, size_t size)
{
    size = divide_up(size, sizeof(uint64_t)) * sizeof(uint64_t);
    if (size > program->spare_size) {
        const size_t chunk_size = max_u64(size, CHUNK_SIZE);
        struct program_chunk *chunk = malloc(sizeof *chunk + chunk_size);
        if (!chunk)
            return NULL;
        chunk->next = program->chunks;
        program->chunks = chunk;
        program->spare = (char *)chunk->bytes;
        program->spare_size = chunk_size;
    }
    program->spare += size;
    program->spare_size -= size;
    return program->spare - size;
}

void trace_program_free(struct program *program)
{
    while (program->chunks) {
        struct program_chunk *next = program->chunks->next;
        free(program->chunks);
        program->chunks = next;
    }
    free(program->slots);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static uint64_t hash_of(const struct trace_inst *inst)
{
    uint64_t hash = mix(mix(0, inst->pc), inst->source_line);
    hash = mix(mix(hash, (uint64_t)inst->immediates[0]), (uint64_t)inst->immediates[1]);
    const size_t size = strlen(inst->text);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, inst->text + at, sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

static bool same(const struct trace_inst *a, const struct trace_inst *b)
{
    return a->pc == b->pc && a->source_line == b->source_line &&
           a->immediates[0] == b->immediates[0] && a->immediates[1] == b->immediates[1] &&
           a->has_destination == b->has_destination && a->has_addresses == b->has_addresses &&
           a->closes_group == b->closes_group && strcmp(a->text, b->text) == 0;
}

static uint32_t *slot_for(const struct program *program, const struct trace_inst *inst)
{
    const size_t last = (size_t)2 * program->capacity - 1;
    size_t at = hash_of(inst) & last;
    while (program->slots[at] && !same(&program->insts[program->slots[at] - 1], inst))
        at = (at + 1) & last;
    return &program->slots[at];
}

static bool grow(struct program *program)
{
    const uint32_t capacity = program->capacity ? 4 * program->capacity : FIRST_CAPACITY;
    struct trace_inst *insts = trace_program_allocate(program, capacity * sizeof *insts);
    if (!insts)
        return false;
    if (program->count)
        memcpy(insts, program->insts, program->count * sizeof *insts);
    program->insts = insts;
    program->capacity = capacity;
    free(program->slots);
    program->slots = NULL;
    program->hashed_count = 0;
    return true;
}

static bool make_room(struct program *program)
{
    return program->count < program->capacity || grow(program);
}

static bool update_slots(struct program *program)
{
    if (!program->slots)
        program->slots = calloc((size_t)2 * program->capacity, sizeof *program->slots);
    for (; program->slots && program->hashed_count < program->count; program->hashed_count++)
        *slot_for(program, &program->insts[program->hashed_count]) = program->hashed_count + 1;
    return program->slots != NULL;
}

/* Adds a register to a list that has each just once. False if there is no room. */
static bool add_source(uint8_t *list, uint8_t *count, uint32_t room, uint8_t number)
{
    for (uint32_t i = 0; i < *count; i++)
        if (list[i] == number)
            return true;
    if (*count == room)
        return false;
    list[(*count)++] = number;
    return true;
}

/* False if the statement has too many sources. */
static bool describe(const struct statement *statement, struct trace_inst *inst)
{
    const struct operand first = statement->operands[0];
    const bool writes = statement->destination_count && first.file == FILE_R;
    const bool writes_uniform = statement->destination_count && first.file == FILE_UR;
    *inst = (struct trace_inst){
        .pc = statement->pc,
        .source_line = statement->source_line,
        .immediates = {statement->immediates[0], statement->immediates[1]},
        .has_addresses = statement->has_addresses,
        .closes_group = statement->closes_group,
        .has_destination = writes,
        .destination = writes ? first.number : 0,
        .has_uniform_destination = writes_uniform,
        .uniform_destination = writes_uniform ? first.number : 0,
    };
    for (uint32_t i = statement->destination_count; i < statement->operand_count; i++) {
        const struct operand source = statement->operands[i];
        if (source.file == FILE_UR)
            add_source(inst->uniform_sources, &inst->uniform_source_count,
                       TRACE_MAX_UNIFORM_SOURCES, source.number);
        if (source.file == FILE_R &&
            !add_source(inst->sources, &inst->source_count, TRACE_MAX_SOURCES, source.number))
            return false;
    }
    return true;
}

/* Writes a trace_inst's text, with its padding. Returns the end of that. */
static char *write_text(char *at, struct span opcode, const struct statement *statement)
{
    at = mempcpy(at, opcode.start, span_size(opcode));
    for (uint32_t i = 0; i < statement->operand_count; i++) {
        if (i)
            *at++ = ',';
        *at++ = ' ';
        at = trace_write_operand(at, statement->operands[i]);
    }
    return (char *)memset(at, 0, TEXT_PADDING) + TEXT_PADDING;
}

bool trace_program_keep_opcode(struct program *program, struct span text, uint32_t binary_version,
                               struct opcode *opcode)
{
    char *kept = trace_program_allocate(program, span_size(text) + 1);
    if (!kept)
        return false;
    char *end = mempcpy(kept, text.start, span_size(text));
    *end = '\0';
    *opcode = (struct opcode){{kept, end}, isa_decode(kept, binary_version)};
    return true;
}

static void give_opcode(struct trace_inst *inst, const struct opcode *opcode)
{
    const struct isa_meaning *meaning = &opcode->meaning;
    inst->opcode = opcode->text.start;
    inst->nature = meaning->nature;
    if (meaning->space != SPACE_NONE && !inst->has_addresses) {
        inst->unit = UNIT_INT; /* an access with nowhere to go */
        return;
    }
    inst->flags = meaning->flags;
    inst->async = meaning->async;
    inst->unit = meaning->unit;
    inst->space = meaning->space;
    inst->width = meaning->width;
    if (inst->has_addresses &&
        (inst->nature.space == SPACE_CONST || inst->nature.space == SPACE_TEX))
        inst->space = inst->nature.space;
}

struct trace_inst *trace_program_append(struct program *program, const struct statement *statement,
                                        const struct opcode *opcode)
{
    if (program->count == TRACE_MAX_DISTINCT_INSTS || !make_room(program))
        return NULL;
    struct trace_inst *inst = &program->insts[program->count];
    char *text = trace_program_allocate(
        program,
        span_size(opcode->text) + (size_t)statement->operand_count * OPERAND_SIZE + TEXT_PADDING);
    if (!text || !describe(statement, inst))
        return NULL;
    write_text(text, opcode->text, statement);
    inst->text = text;
    give_opcode(inst, opcode);
    program->count++;
    return inst;
}

bool trace_program_intern(struct program *program, const struct line *line, uint32_t binary_version,
                          uint32_t *index, struct isa_meaning *meaning, struct defect *defect)
{
    struct trace_inst inst;
    if (!describe(&line->statement, &inst))
        return DEFECT(
            defect, "limit",
            "the line has more than the limit of %d different source registers; repair it",
            TRACE_MAX_SOURCES);
    if (program->count == TRACE_MAX_DISTINCT_INSTS)
        return DEFECT(defect, "limit",
                      "the kernel has reached the limit of %d different instructions; check that "
                      "equal PCs have equal operands",
                      TRACE_MAX_DISTINCT_INSTS);
    if (!make_room(program) || !update_slots(program))
        return DEFECT(defect, "limit", "out of memory");

    char text[TEXT_SIZE];
    const size_t text_size = (size_t)(write_text(text, line->opcode, &line->statement) - text);
    inst.text = text;
    uint32_t *slot = slot_for(program, &inst);
    if (!*slot) {
        struct opcode opcode;
        char *kept = trace_program_allocate(program, text_size);
        if (!kept || !trace_program_keep_opcode(program, line->opcode, binary_version, &opcode))
            return DEFECT(defect, "limit", "out of memory");
        inst.text = memcpy(kept, text, text_size);
        give_opcode(&inst, &opcode);
        *meaning = opcode.meaning;
        program->insts[program->count++] = inst;
        *slot = program->hashed_count = program->count;
    }
    *index = *slot - 1;
    return true;
}

#include "trace/compact/form.h"

#include "base/hints.h"
#include "trace/bounds.h"
#include "trace/compact/format.h"

#include <stdlib.h>

enum { FILE_BITS = 2, PC_DIGITS = 4, FIRST_FORMS = 128, FIRST_OPCODES = 64 };

struct form form_from_line(const struct line *line, const struct dialect *dialect, struct span text)
{
    const struct statement *statement = &line->statement;
    const bool has_high_bit = statement->immediates[0] < 0 || statement->immediates[1] < 0;
    const struct span tail = {statement->has_addresses ? line->addresses.end : text.start,
                              text.end};
    const uint64_t flags = dialect->immediates | only_if(statement->has_addresses, FORM_ADDRESSES) |
                           only_if(text.end[-2] == ' ', FORM_LAST_SPACE) |
                           only_if(dialect->has_values, FORM_VALUES) |
                           only_if(dialect->has_source_lines, FORM_SOURCE_LINE) |
                           only_if(line->values.start || !span_is_empty(line->extra), FORM_REMARK) |
                           only_if(line->has_commit_flag, FORM_COMMIT_FLAG) |
                           only_if(statement->closes_group, FORM_CLOSES_GROUP) |
                           only_if(has_high_bit && !span_find(tail, " -"), FORM_UNSIGNED);
    return (struct form){.statement = *statement, .flags = (uint32_t)flags, .width = line->width};
}

/* ---- Bytes ---- */

/* A form's PC and line are stored as distances from those of this one. */
static const struct form *latest(const struct forms *forms)
{
    static const struct form none;
    return forms->count ? &forms->items[forms->count - 1] : &none;
}

static void put_operands(struct bytes *to, const struct statement *statement)
{
    uint64_t files = 0;
    for (uint32_t i = 0; i < statement->operand_count; i++)
        files |= (uint64_t)statement->operands[i].file << FILE_BITS * i;
    put_byte(to, 2U * statement->operand_count + statement->destination_count);
    put_number(to, files);
    for (uint32_t i = 0; i < statement->operand_count; i++)
        put_byte(to, statement->operands[i].number);
}

static bool get_operands(struct span *from, struct statement *statement)
{
    const uint8_t counts = get_byte(from);
    statement->operand_count = counts / 2;
    statement->destination_count = counts % 2;
    if (statement->operand_count < statement->destination_count ||
        statement->operand_count > statement->destination_count + MAX_LISTED_SOURCES)
        return false;
    uint64_t files = get_number(from);
    for (uint32_t i = 0; i < statement->operand_count; i++, files >>= FILE_BITS)
        statement->operands[i] =
            (struct operand){(uint8_t)(files & low_bits(FILE_BITS)), get_byte(from)};
    return true;
}

void forms_put(const struct forms *forms, struct bytes *to, const struct form *form,
               struct span opcode)
{
    const struct statement *statement = &form->statement;
    put_number(to, form->opcode);
    if (form->opcode == forms->opcode_count) {
        put_byte(to, span_size(opcode));
        put_span(to, opcode);
    }
    put_operands(to, statement);
    put_number(to, form->width);
    put_number(to, form->flags);
    for (uint32_t i = 0; i < (form->flags & FORM_IMMEDIATES); i++)
        put_number(to, zigzag((uint64_t)statement->immediates[i]));
    if (form->flags & FORM_SOURCE_LINE)
        put_number(to, statement->source_line);
    put_number(to, zigzag(statement->pc - latest(forms)->statement.pc));
    put_number(to, zigzag(form->line - latest(forms)->line));
}

static bool get_opcode(struct forms *forms, struct span *from)
{
    struct span text;
    const size_t needed = max_u64(forms->opcode_count + 1, FIRST_OPCODES);
    if (!get_span(from, get_byte(from), &text) || span_size(text) > TRACE_MAX_OPCODE ||
        !trace_is_opcode(text) || !ARRAY_RESERVE(forms->opcodes, forms->opcode_capacity, needed))
        return false;
    const size_t start = forms->opcode_texts.size;
    put_span(&forms->opcode_texts, text);
    forms->opcodes[forms->opcode_count++] = (struct opcode_place){start, forms->opcode_texts.size};
    return !forms->opcode_texts.is_out_of_memory;
}

static bool get_form(struct forms *forms, struct span *from, struct form *form)
{
    struct statement *statement = &form->statement;
    *form = (struct form){.opcode = (uint32_t)get_number(from)};
    if (form->opcode > forms->opcode_count ||
        (form->opcode == forms->opcode_count && !get_opcode(forms, from)) ||
        !get_operands(from, statement))
        return false;
    form->width = (uint32_t)get_number(from);
    form->flags = (uint32_t)get_number(from);
    if ((form->flags & FORM_IMMEDIATES) > MAX_IMMEDIATES)
        return false;
    for (uint32_t i = 0; i < (form->flags & FORM_IMMEDIATES); i++)
        statement->immediates[i] = (int64_t)unzigzag(get_number(from));
    if (form->flags & FORM_SOURCE_LINE)
        statement->source_line = (uint32_t)get_number(from);
    statement->has_addresses = form->flags & FORM_ADDRESSES;
    statement->closes_group = form->flags & FORM_CLOSES_GROUP;
    statement->pc = latest(forms)->statement.pc + unzigzag(get_number(from));
    form->line = latest(forms)->line + unzigzag(get_number(from));
    return !is_overrun(*from);
}

FLATTENED bool forms_get(struct forms *forms, struct span from)
{
    for (; !span_is_empty(from); forms->count++)
        if (forms->count == TRACE_MAX_DISTINCT_INSTS ||
            !ARRAY_RESERVE(forms->items, forms->capacity, max_u64(forms->count + 1, FIRST_FORMS)) ||
            !get_form(forms, &from, &forms->items[forms->count]))
            return false;
    return true;
}

void forms_free(struct forms *forms)
{
    for (size_t i = 0; i < forms->count; i++)
        if (forms->items[i].spelling)
            free(forms->items[i].spelling);
    free(forms->items);
    free(forms->opcodes);
    free(forms->opcode_texts.data);
    *forms = (struct forms){0};
}

/* ---- Text ---- */

/* A line with a mask of zeros and no addresses. */
struct spelling {
    uint32_t mask_at, addresses_at, size;
    char text[];
};

/* A count, and so many registers. */
static char *write_operands(char *at, const struct operand *operands, uint32_t count)
{
    at = write_number(at, " ", count);
    for (uint32_t i = 0; i < count; i++)
        at = trace_write_operand(stpcpy(at, " "), operands[i]);
    return at;
}

static char *write_before_mask(char *at, const struct form *form)
{
    if (form->flags & FORM_SOURCE_LINE)
        at = stpcpy(write_number(at, "", form->statement.source_line), " ");
    return stpcpy(write_digits(at, form->statement.pc, 16, PC_DIGITS), " ");
}

static char *write_before_addresses(char *at, const struct form *form, struct span opcode)
{
    const struct statement *statement = &form->statement;
    const uint32_t destinations = statement->destination_count;
    at = write_operands(at, statement->operands, destinations);
    at = mempcpy(stpcpy(at, " "), opcode.start, span_size(opcode));
    at = write_operands(at, statement->operands + destinations,
                        statement->operand_count - destinations);
    if (form->flags & FORM_COMMIT_FLAG)
        at = write_number(at, " ", statement->closes_group);
    return write_number(at, " ", form->width);
}

static char *write_after_addresses(char *at, const struct form *form)
{
    for (uint32_t i = 0; i < (form->flags & FORM_IMMEDIATES); i++) {
        const uint64_t value = (uint64_t)form->statement.immediates[i];
        at = form->flags & FORM_UNSIGNED ? write_number(at, " ", value) : write_signed(at, value);
    }
    if (form->flags & FORM_REMARK)
        return at;
    at = stpcpy(at, form->flags & FORM_VALUES ? " NoVal" : "");
    return stpcpy(at, form->flags & FORM_LAST_SPACE ? " \n" : "\n");
}

bool form_spell(const struct forms *forms, struct form *form)
{
    if (form->spelling)
        return true;
    char text[COMPACT_MAX_LINE];
    char *mask = write_before_mask(text, form);
    char *addresses = write_before_addresses(write_digits(mask, 0, 16, MASK_DIGITS), form,
                                             forms_opcode(forms, form->opcode));
    const uint32_t size = (uint32_t)(write_after_addresses(addresses, form) - text);
    form->spelling = malloc(sizeof *form->spelling + size);
    if (!form->spelling)
        return false;
    *form->spelling =
        (struct spelling){(uint32_t)(mask - text), (uint32_t)(addresses - text), size};
    memcpy(form->spelling->text, text, size);
    return true;
}

size_t form_size_before_addresses(const struct form *form)
{
    return form->spelling->addresses_at;
}

char *form_write_line(char *at, const struct form *form, uint32_t mask, const struct access *access)
{
    const struct spelling *spelling = form->spelling;
    const bool has_addresses = form->statement.has_addresses;
    const uint32_t head_size = has_addresses ? spelling->addresses_at : spelling->size;
    memcpy(at, spelling->text, head_size);
    for (uint32_t i = 0; i < MASK_DIGITS; i++)
        at[spelling->mask_at + i] = "0123456789abcdef"[mask >> 4 * (MASK_DIGITS - 1 - i) & 0xfU];
    if (!has_addresses)
        return at + head_size;
    at = access_write(at + head_size, access, mask);
    return mempcpy(at, spelling->text + head_size, spelling->size - head_size);
}

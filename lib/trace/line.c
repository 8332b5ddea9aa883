#include "trace/line.h"

#include "base/bits.h"
#include "trace/bounds.h"

#include <inttypes.h>

/* The columns, a source line, the PC, the mask, the destination count and the destination. */
enum { MAX_LEADING_WORDS = MAX_COLUMNS + 5 };

#define REMEDY "repair the line or record the trace again"

struct parser {
    struct span word; /* the next one; empty at the end of the line */
    struct span rest;
    const char *taken_end;
    uint64_t number;
    struct dialect *dialect;
    struct line *line;
    struct step *step;
    struct defect *defect;
};

static struct span take(struct parser *parser)
{
    const struct span word = parser->word;
    parser->taken_end = word.end;
    parser->word = span_word(&parser->rest);
    return word;
}

static bool expected(const struct parser *parser, const char *what, struct span found)
{
    if (span_is_empty(found))
        return DEFECT(parser->defect, "syntax", "the line ends where %s should be; " REMEDY, what);
    return DEFECT(parser->defect, "syntax", "expected %s, not '%.*s'; " REMEDY, what,
                  SPAN_QUOTE(found));
}

static bool take_decimal(struct parser *parser, const char *what, uint64_t most, uint64_t *value)
{
    const struct span word = take(parser);
    return (span_decimal(word, value) && *value <= most) || expected(parser, what, word);
}

static bool at_address(const struct parser *parser)
{
    return span_starts(parser->word, "0x");
}

static bool at_number(const struct parser *parser)
{
    return !span_is_empty(parser->word) &&
           (*parser->word.start == '-' || span_digit(*parser->word.start) < 10);
}

static bool take_address(struct parser *parser, uint64_t *value)
{
    const bool marked = at_address(parser);
    const struct span word = take(parser);
    return (marked && span_hex(word, value)) || expected(parser, "an address", word);
}

static bool take_signed(struct parser *parser, const char *what, uint64_t *value)
{
    const struct span word = take(parser);
    return span_signed(word, value) || expected(parser, what, word);
}

static uint64_t numbers_ahead(struct parser parser)
{
    uint64_t count = 0;
    for (; at_number(&parser); take(&parser))
        count++;
    return count;
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

/* R, UR, P or UP, then digits. */
static bool is_register(struct span word, uint64_t *number)
{
    span_skip(&word, "U");
    return (span_skip(&word, "R") || span_skip(&word, "P")) && span_decimal(word, number);
}

static enum register_file file_of(struct span name)
{
    if (span_skip(&name, "U"))
        return *name.start == 'R' ? FILE_UR : FILE_UP;
    return *name.start == 'R' ? FILE_R : FILE_P;
}

static bool is_mask(struct span word, uint64_t *mask)
{
    return span_size(word) == MASK_DIGITS && span_number(word, 16, mask);
}

/* A mask, and the PC before it, may be written in capitals too. */
static bool at_opcode(const struct parser *parser)
{
    struct span rest = parser->rest;
    uint64_t value = 0;
    return is_capital(*parser->word.start) && !is_register(parser->word, &value) &&
           !is_mask(parser->word, &value) && !is_mask(span_word(&rest), &value);
}

static bool add_operand(const struct parser *parser, struct span word)
{
    struct statement *statement = &parser->line->statement;
    uint64_t number = 0;
    if (!is_register(word, &number) || number >= REGISTER_COUNT)
        return expected(parser, "a register from R0 to R255", word);
    statement->operands[statement->operand_count++] =
        (struct operand){(uint8_t)file_of(word), (uint8_t)number};
    return true;
}

bool trace_is_opcode(struct span text)
{
    for (const char *at = text.start; at < text.end; at++)
        if (!is_capital(*at & ~0x20) && span_digit(*at) > 9 && *at != '.' && *at != '_')
            return false;
    return !span_is_empty(text) && is_capital(*text.start);
}

static bool check_opcode(const struct parser *parser, struct span opcode)
{
    if (span_size(opcode) > TRACE_MAX_OPCODE)
        return DEFECT(parser->defect, "limit",
                      "the opcode is longer than the limit of %d bytes; " REMEDY, TRACE_MAX_OPCODE);
    return trace_is_opcode(opcode) || expected(parser, "an opcode", opcode);
}

static bool parse_columns(struct parser *parser, const struct span *words, uint32_t count)
{
    struct step *step = parser->step;
    uint64_t value = 0;
    if (parser->dialect->has_source_lines && !step->is_marker) {
        if (!count || !span_decimal(words[--count], &value) || value > UINT32_MAX)
            return expected(parser, "a source line, as the header enables lineinfo", words[count]);
        parser->line->statement.source_line = (uint32_t)value;
    }
    const uint32_t placing = count % (BLOCK_COLUMNS + TRACE_CLUSTER_FIELDS);
    if (count > MAX_COLUMNS || placing % 2 || placing > BLOCK_COLUMNS + CORE_COLUMNS)
        return DEFECT(parser->defect, "syntax",
                      "no tracer puts %" PRIu32 " columns before the PC; check the line, and "
                      "'-enable lineinfo' in the header",
                      count);
    for (uint32_t i = 0; i < count; i++) {
        /* A hardware warp slot can print as negative. */
        if (!span_signed(words[i], &value) || (i < BLOCK_COLUMNS && value > UINT32_MAX))
            return expected(parser, "a block, warp or core number", words[i]);
        step->columns[i] = (uint32_t)value;
    }
    step->column_count = count;
    step->text.start = words[count].start;
    return true;
}

/* How many fields precede the opcode varies, so find it first and work backwards. */
static bool parse_through_opcode(struct parser *parser)
{
    struct line *line = parser->line;
    struct span words[MAX_LEADING_WORDS];
    const struct span whole = {parser->word.start, parser->rest.end};
    uint32_t count = 0;
    uint64_t value = 0;
    while (!span_is_empty(parser->word) && count < MAX_LEADING_WORDS && !at_opcode(parser))
        words[count++] = take(parser);
    line->opcode = take(parser);
    if (count < 3 || span_is_empty(line->opcode) || !is_capital(*line->opcode.start))
        return expected(parser, "an instruction: PC, mask, registers and opcode", whole);
    parser->step->starts_replay = span_is(line->opcode, "REPLAY_START");
    parser->step->is_marker = parser->step->starts_replay || span_is(line->opcode, "REPLAY_END");

    const bool has_destination = count > 3 && is_capital(*words[count - 1].start);
    line->statement.destination_count = has_destination;
    if (has_destination && !add_operand(parser, words[--count]))
        return false;
    if (!span_is(words[--count], has_destination ? "1" : "0"))
        return expected(parser, "a destination count of 0, or of 1 and its register", words[count]);
    line->mask = words[--count];
    if (!is_mask(line->mask, &value))
        return expected(parser, "a mask of 8 hexadecimal digits", line->mask);
    parser->step->op = (struct trace_op){.mask = (uint32_t)value};
    if (!span_hex(words[--count], &line->statement.pc))
        return expected(parser, "a hexadecimal PC", words[count]);
    return check_opcode(parser, line->opcode) && parse_columns(parser, words, count);
}

static bool parse_sources(struct parser *parser)
{
    uint64_t count = 0;
    if (!take_decimal(parser, "a source count of at most 8", MAX_LISTED_SOURCES, &count))
        return false;
    for (; count; count--)
        if (!add_operand(parser, take(parser)))
            return false;
    return true;
}

enum trace_addressing trace_pack_addresses(uint64_t *words, uint32_t lanes)
{
    const uint64_t stride = lanes > 1 ? words[1] - words[0] : 0;
    for (uint32_t k = 2; k < lanes; k++)
        if (words[k] - words[k - 1] != stride)
            return ADDRESSES_LISTED;
    words[1] = stride;
    return lanes ? ADDRESSES_STRIDED : ADDRESSES_NONE;
}

/* Old tracers listed lanes that the mask leaves out. Accel-Sim uses the leading entries. */
static bool check_address_count(struct parser *parser, uint64_t count, uint32_t lanes)
{
    parser->line->mask_disagrees = count > lanes;
    if (count == lanes ||
        (count > lanes && count <= WARP_SIZE && parser->dialect->may_have_surplus))
        return true;
    return DEFECT(parser->defect, "address-count",
                  "the mask calls for %" PRIu32 " addresses but the line has %" PRIu64 "; " REMEDY,
                  lanes, count);
}

static bool parse_list(struct parser *parser, uint32_t lanes)
{
    uint64_t count = 0;
    for (; at_address(parser); count++)
        if (!take_address(parser, &parser->step->words[count % WARP_SIZE]))
            return false;
    return check_address_count(parser, count, lanes);
}

static bool parse_stride(struct parser *parser, uint32_t lanes)
{
    uint64_t base = 0;
    uint64_t stride = 0;
    if (!take_address(parser, &base) || !take_signed(parser, "a stride", &stride))
        return false;
    /* Like Accel-Sim, give address 0 to the lanes after a gap in the mask. */
    const uint32_t mask = parser->step->op.mask;
    const uint32_t run = mask ? lowest_bit(~((uint64_t)mask >> lowest_bit(mask))) : 0;
    for (uint32_t k = 0; k < lanes; k++)
        parser->step->words[k] = k < run ? base + k * stride : 0;
    parser->line->mask_disagrees = run < lanes;
    return true;
}

static bool parse_deltas(struct parser *parser, uint32_t lanes)
{
    const struct dialect *dialect = parser->dialect;
    uint64_t *words = parser->step->words;
    if (!take_address(parser, &words[0]))
        return false;
    const uint64_t numbers = numbers_ahead(*parser);
    const uint64_t needed = lanes ? lanes - 1 : 0;
    uint64_t immediates = dialect->immediates;
    if (!dialect->settled_at && !dialect->may_have_surplus && numbers > needed)
        immediates = min_u64(numbers - needed, MAX_IMMEDIATES);
    const uint64_t deltas = numbers - min_u64(numbers, immediates);
    if ((lanes || deltas) && !check_address_count(parser, deltas + 1, lanes))
        return false;
    for (uint64_t k = 1; k <= deltas; k++) {
        if (!take_signed(parser, "a delta", &words[k]))
            return false;
        words[k] += words[k - 1];
    }
    return true;
}

static bool parse_addresses(struct parser *parser)
{
    static bool (*const parse_mode[])(struct parser *, uint32_t) = {
        [MODE_LIST] = parse_list, [MODE_STRIDE] = parse_stride, [MODE_DELTAS] = parse_deltas};
    struct line *line = parser->line;
    const uint32_t lanes = count_bits(parser->step->op.mask);
    uint64_t mode = MODE_LIST;
    line->statement.has_addresses = true;
    line->addresses.start = parser->word.start;
    if (at_address(parser)) {
        parser->step->missing_mode = parser->word.start;
        line->varies = true;
    } else if (!take_decimal(parser, "an address mode of 0, 1 or 2", MODE_DELTAS, &mode)) {
        return false;
    }
    if (!parse_mode[mode](parser, lanes))
        return false;
    line->addresses.end = parser->taken_end;
    parser->step->op.addressing = trace_pack_addresses(parser->step->words, lanes) & 3U;
    return true;
}

static bool is_bulk_copy(struct span opcode)
{
    const struct span name = span_field(&opcode, '.');
    return span_starts(name, "UBLK") || span_is(name, "UTMALDG") || span_is(name, "UTMASTG") ||
           span_is(name, "UTMAPF") || span_is(name, "UTMAREDG");
}

static bool skip_numbers(struct parser *parser)
{
    uint64_t value = 0;
    while (at_number(parser))
        if (!(at_address(parser) ? take_address(parser, &value)
                                 : take_signed(parser, "a number", &value)))
            return false;
    return true;
}

/* Where the last `count` numbers start, before the line's end or its first word of letters. */
static const char *last_numbers(struct span text, uint32_t count)
{
    const char *at = text.start;
    while (at < text.end && !(*at > '9' && span_is_space(at[-1])))
        at++;
    for (; count; count--) {
        at = span_trim((struct span){text.start, at}).end;
        while (at > text.start && !span_is_space(at[-1]))
            at--;
    }
    return at;
}

/* A transfer's fields, often thousands, are only marked out here; trace/recorder.c reads them. They
 * start with a barrier's address or with a mode of their own, and older tracers have none. */
static bool mark_transfer(struct parser *parser)
{
    const struct dialect *dialect = parser->dialect;
    const uint32_t usual = at_address(parser) ? MAX_IMMEDIATES : 1;
    if (at_address(parser) || span_is(parser->word, "3") || span_is(parser->word, "4")) {
        const char *start = parser->word.start;
        parser->rest.start = last_numbers((struct span){start, parser->rest.end},
                                          dialect->settled_at ? dialect->immediates : usual);
        parser->line->transfer = (struct span){start, parser->rest.start};
        take(parser);
    }
    return skip_numbers(parser);
}

static bool mark_values(struct parser *parser)
{
    parser->line->values = (struct span){parser->word.start, parser->rest.end};
    while (at_number(parser)) {
        uint64_t count = 0;
        uint64_t value = 0;
        parser->line->varies = true;
        if (!take_decimal(parser, "a value count of 1 or 32", WARP_SIZE, &count))
            return false;
        for (; count; count--) {
            const struct span word = take(parser);
            if (!span_hex(word, &value))
                return expected(parser, "a register value", word);
        }
    }
    return true;
}

static bool parse_ending(struct parser *parser, bool *has_values)
{
    const bool lists_values = span_is(parser->word, "Val");
    *has_values = lists_values || span_is(parser->word, "NoVal");
    if (*has_values)
        take(parser);
    if (lists_values && !mark_values(parser))
        return false;
    parser->line->extra = (struct span){parser->word.start, parser->rest.end};
    if (span_is_empty(parser->word))
        return true;
    parser->line->varies = true;
    return is_capital(*parser->word.start & ~0x20) ||
           expected(parser, "the end of the line", parser->word);
}

void trace_dialect_settle(struct dialect *dialect, uint64_t number, uint32_t columns,
                          uint32_t immediates, bool has_values)
{
    dialect->settled_at = number;
    dialect->columns = columns;
    dialect->immediates = immediates;
    dialect->has_values = has_values;
    dialect->may_have_surplus &= !immediates;
}

static bool check_dialect(struct parser *parser, uint32_t immediates, bool has_values)
{
    struct dialect *dialect = parser->dialect;
    const uint32_t columns = parser->step->column_count;
    if (!dialect->settled_at)
        trace_dialect_settle(dialect, parser->number, columns, immediates, has_values);
    if (columns != dialect->columns)
        return DEFECT(parser->defect, "syntax",
                      "this line has %" PRIu32 " columns before its PC but line %" PRIu64
                      " has %" PRIu32 "; " REMEDY,
                      columns, dialect->settled_at, dialect->columns);
    if (immediates != dialect->immediates)
        return DEFECT(parser->defect, "syntax",
                      "this line has %" PRIu32 " numbers after its width and addresses but line "
                      "%" PRIu64 " has %" PRIu32 "; " REMEDY,
                      immediates, dialect->settled_at, dialect->immediates);
    return true;
}

static bool parse_immediates(struct parser *parser, uint32_t *count)
{
    for (*count = 0; at_number(parser); ++*count) {
        uint64_t value = 0;
        if (*count == MAX_IMMEDIATES)
            return expected(parser, "the end of the line", parser->word);
        if (!take_signed(parser, "an immediate", &value))
            return false;
        parser->line->statement.immediates[*count] = (int64_t)value;
    }
    return true;
}

/* Newer tracers put a flag before the width of a warpgroup multiplication. */
static bool has_commit_flag(const struct parser *parser)
{
    const struct dialect *dialect = parser->dialect;
    const uint32_t immediates = dialect->settled_at ? dialect->immediates : MAX_IMMEDIATES;
    return span_find(parser->line->opcode, "GMMA") && numbers_ahead(*parser) == immediates + 2;
}

bool trace_parse_line(struct span text, uint64_t number, struct dialect *dialect, struct line *line,
                      struct step *step, struct defect *defect)
{
    struct parser parser = {{0}, text, NULL, number, dialect, line, step, defect};
    *line = (struct line){0};
    step->missing_mode = NULL;
    step->record = NULL;
    take(&parser);
    if (!parse_through_opcode(&parser) || !parse_sources(&parser))
        return false;
    line->has_commit_flag = has_commit_flag(&parser);
    if (line->has_commit_flag)
        line->statement.closes_group = !span_is(take(&parser), "0");

    uint64_t width = 0;
    uint32_t immediates = 0;
    bool has_values = false;
    if (!take_decimal(&parser, "an access width", UINT32_MAX, &width))
        return false;
    line->width = (uint32_t)width;
    if (step->is_marker)
        return skip_numbers(&parser) && parse_ending(&parser, &has_values);
    if (is_bulk_copy(line->opcode))
        return mark_transfer(&parser) && parse_ending(&parser, &has_values);
    /* The tracer's width is 0 for an access of under 8 bits, and addresses follow even so. */
    const bool has_addresses =
        width || span_starts(span_trim(parser.rest), "0x") || at_address(&parser);
    return (!has_addresses || parse_addresses(&parser)) && parse_immediates(&parser, &immediates) &&
           parse_ending(&parser, &has_values) && check_dialect(&parser, immediates, has_values);
}

#include "trace/recorder.h"

#include "base/array.h"
#include "base/bits.h"
#include "trace/bounds.h"

#define REMEDY "repair the line or record the trace again"

enum { TRANSFER_LIST = 3, TRANSFER_DELTAS = 4, MOST_ARRIVALS = 1 << 20, BARRIER_IDS = 16 };

static struct trace_record *head_of(const struct recorder *recorder)
{
    return (void *)recorder->bytes;
}

static bool reserve(struct recorder *recorder, size_t item_bytes, struct defect *defect)
{
    return ARRAY_RESERVE(recorder->bytes, recorder->capacity,
                         sizeof(struct trace_record) + item_bytes) ||
           DEFECT(defect, "limit", "out of memory");
}

/* Tracers write an offset, but the window's base may have been added. */
static uint32_t mbarrier_address(const struct trace_header *header, uint64_t address)
{
    return (uint32_t)(address > UINT32_MAX ? address - header->shared_base : address);
}

/* ---- Register values ---- */

/* Each lane's value of a listed register, the destination being number 0 if there is one. The
 * parser has checked their syntax. */
static bool values_of(const struct line *line, uint32_t number, uint32_t values[WARP_SIZE])
{
    struct span rest = line->values;
    uint64_t count = 0;
    for (uint32_t group = 0; group <= number; group++) {
        if (!span_decimal(span_word(&rest), &count) || !count)
            return false;
        uint64_t value = 0;
        for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
            if (lane < count)
                span_hex(span_word(&rest), &value);
            values[lane] = (uint32_t)value;
        }
    }
    return true;
}

static bool has_sources(const struct line *line)
{
    return line->statement.operand_count > line->statement.destination_count;
}

void trace_resolve_barrier(struct line *line, uint32_t mask)
{
    uint32_t values[WARP_SIZE];
    int64_t *immediates = line->statement.immediates;
    const bool has_id_register = line->statement.destination_count;
    if (!mask || immediates[1])
        return;
    if (has_id_register && values_of(line, 0, values)) {
        immediates[1] = immediates[0];
        immediates[0] = values[lowest_bit(mask)] % BARRIER_IDS;
    }
    if (has_sources(line) && !immediates[1] && values_of(line, has_id_register, values))
        immediates[1] = values[lowest_bit(mask)] % TRACE_MAX_BLOCK_THREADS;
}

/* ---- mbarrier operations ---- */

/* The registers hold pieces of the barrier's own 64 bits. In the low half, above one spare bit, the
 * count is negated; the high half's top bit is the phase. A plain 1 is taken for a parity too. */
static uint32_t meaning_of(enum isa_async kind, uint32_t value)
{
    if (kind == ASYNC_INIT)
        return MOST_ARRIVALS - value / 2 % MOST_ARRIVALS;
    return isa_checks_phase(kind) ? value >> 31 || value == 1 : value;
}

static void record_targets(struct trace_record *record, const struct trace_header *header,
                           const struct line *line, const struct step *step)
{
    uint32_t values[WARP_SIZE] = {0};
    if (step->op.addressing == ADDRESSES_NONE)
        return;
    if (isa_needs_value(record->kind))
        record->lacks_values =
            !has_sources(line) || !values_of(line, line->statement.operand_count - 1U, values);

    struct trace_target *targets = (void *)(record + 1);
    uint32_t k = 0;
    FOR_EACH_BIT (lane, step->op.mask) {
        const struct trace_target target = {
            mbarrier_address(header, trace_address(step->op, step->words, k++)), 1,
            meaning_of(record->kind, values[lane])};
        const uint32_t count = record->item_count;
        if (count && targets[count - 1].address == target.address &&
            targets[count - 1].value == target.value)
            targets[count - 1].lanes++;
        else
            targets[record->item_count++] = target;
    }
}

/* ---- Transfers ---- */

struct transfer_parser {
    struct recorder *recorder;
    struct defect *defect;
    struct span word; /* the next one; empty after the last */
    struct span rest;
    uint64_t element_bytes;
    uint64_t row, row_bytes; /* the one that is still growing */
    uint64_t listed_bytes;   /* in the rows before it */
};

static bool at_address(const struct transfer_parser *parser)
{
    return span_starts(parser->word, "0x");
}

static inline bool take(struct transfer_parser *parser, bool is_address, uint64_t *value)
{
    const struct span word = parser->word;
    const bool is_good =
        is_address ? at_address(parser) && span_hex(word, value) : span_signed(word, value);
    parser->word = span_word(&parser->rest);
    return is_good ||
           DEFECT(parser->defect, "syntax", "expected %s in this transfer, not '%.*s'; " REMEDY,
                  is_address ? "an address" : "a number", SPAN_QUOTE(word));
}

static bool check_size(const struct transfer_parser *parser, uint64_t bytes)
{
    return bytes <= TRACE_MAX_TRANSFER ||
           DEFECT(parser->defect, "limit", "the transfer is past the limit of %d MiB; " REMEDY,
                  TRACE_MAX_TRANSFER >> 20);
}

static bool end_row(struct transfer_parser *parser)
{
    const uint32_t count = head_of(parser->recorder)->item_count;
    if (!parser->row_bytes)
        return true;
    parser->listed_bytes += parser->row_bytes;
    if (!check_size(parser, parser->listed_bytes) ||
        !reserve(parser->recorder, (count + 1) * sizeof(struct trace_rows), parser->defect))
        return false;

    struct trace_record *record = head_of(parser->recorder);
    struct trace_rows *all = (void *)(record + 1);
    struct trace_rows *last = count ? &all[count - 1] : NULL;
    if (last && last->count == 1)
        last->pitch = parser->row - last->address;
    if (last && last->bytes == parser->row_bytes &&
        parser->row == last->address + last->count * last->pitch)
        last->count++;
    else
        all[record->item_count++] =
            (struct trace_rows){parser->row, 0, (uint32_t)parser->row_bytes, 1};
    parser->row_bytes = 0;
    return true;
}

static inline bool add_element(struct transfer_parser *parser, uint64_t address)
{
    if (address != parser->row + parser->row_bytes) {
        if (!end_row(parser))
            return false;
        parser->row = address;
    }
    parser->row_bytes += parser->element_bytes;
    return true;
}

/* The count includes elements that are out of bounds and so not listed. It is not needed. */
static bool parse_elements(struct transfer_parser *parser, uint64_t mode)
{
    uint64_t address = 0;
    uint64_t number = 0;
    if (mode == TRANSFER_LIST) {
        while (!span_is_empty(parser->word))
            if (!take(parser, true, &address) || !add_element(parser, address))
                return false;
        return end_row(parser);
    }
    if (!take(parser, true, &address) || !take(parser, false, &number))
        return false;
    /* With fewer than two elements, the tracer leaves the base at 0. */
    if (!address && span_is_empty(parser->word))
        return true;
    for (; add_element(parser, address); address += number) {
        if (span_is_empty(parser->word))
            return end_row(parser);
        if (!take(parser, false, &number))
            break;
    }
    return false;
}

static bool parse_barrier(struct transfer_parser *parser, const struct trace_header *header)
{
    struct trace_record *record = head_of(parser->recorder);
    uint64_t value = 0;
    if (!take(parser, true, &value))
        return false;
    record->has_barrier = isa_fills_shared(record->kind);
    record->barrier = mbarrier_address(header, value);
    if (!span_is(parser->word, "1") || !span_starts(span_trim(parser->rest), "0x"))
        return true;
    if (!take(parser, false, &value) || !take(parser, true, &value))
        return false;
    record->multicast = (uint16_t)value;
    return true;
}

/* The numbers before the first element. Tracers have added to them one by one. */
struct preamble {
    uint64_t bytes, bytes_outside, mode;
};

static bool parse_preamble(struct transfer_parser *parser, struct preamble *preamble)
{
    enum { MOST_NUMBERS = 5 }; /* the multicast flag, two sizes, the mode and a list's count */
    uint64_t numbers[MOST_NUMBERS];
    uint32_t count = 0;
    while (count < MOST_NUMBERS && !span_is_empty(parser->word) && !at_address(parser))
        if (!take(parser, false, &numbers[count++]))
            return false;
    const struct span after_address = span_trim(parser->rest);
    const bool has_base = !span_is_empty(after_address) && !span_starts(after_address, "0x");
    const uint32_t own = has_base ? 1 : 2;
    preamble->mode = has_base ? TRANSFER_DELTAS : TRANSFER_LIST;
    if (count < own || numbers[count - own] != preamble->mode)
        return DEFECT(parser->defect, "syntax",
                      "this transfer has neither mode 3, a count and addresses, nor mode 4, a "
                      "base, a count and deltas; " REMEDY);
    count -= own;
    const uint32_t first = count > 2 || (count == 2 && !numbers[0]); /* after the flag */
    preamble->bytes = first < count ? numbers[first] : 0;
    preamble->bytes_outside = first + 1 < count ? numbers[first + 1] : 0;
    return check_size(parser, preamble->bytes) && check_size(parser, preamble->bytes_outside);
}

static bool record_transfer(struct recorder *recorder, const struct trace_header *header,
                            const struct line *line, struct defect *defect)
{
    struct transfer_parser parser = {.recorder = recorder,
                                     .defect = defect,
                                     .rest = line->transfer,
                                     .element_bytes = line->width};
    struct preamble preamble;
    parser.word = span_word(&parser.rest);
    if (span_is_empty(parser.word))
        return true;
    if ((at_address(&parser) && !parse_barrier(&parser, header)) ||
        !parse_preamble(&parser, &preamble) || !parse_elements(&parser, preamble.mode))
        return false;
    /* Whether or not the declared size includes what is out of bounds, this does. */
    const bool is_whole = parser.listed_bytes + preamble.bytes_outside <= preamble.bytes;
    head_of(recorder)->bytes = (uint32_t)(max_u64(preamble.bytes, parser.listed_bytes) +
                                          (is_whole ? 0 : preamble.bytes_outside));
    return true;
}

bool trace_record_line(struct recorder *recorder, const struct trace_header *header,
                       enum isa_async kind, const struct line *line, struct step *step,
                       struct defect *defect)
{
    if (!reserve(recorder, WARP_SIZE * sizeof(struct trace_target), defect))
        return false;
    memset(recorder->bytes, 0, sizeof(struct trace_record));
    head_of(recorder)->kind = (uint8_t)kind;
    if (!isa_is_transfer(kind))
        record_targets(head_of(recorder), header, line, step);
    else if (!record_transfer(recorder, header, line, defect))
        return false;
    step->record = head_of(recorder);
    return true;
}

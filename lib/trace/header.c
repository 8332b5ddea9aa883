#include "trace/header.h"

#include "base/array.h"
#include "base/bits.h"
#include "trace/bounds.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum value_kind {
    NAME,
    COUNT_32,
    COUNT_64,
    HANDLE,
    ADDRESS,
    SIZE,
    VERSION,
    FLAG,
    STRETCHES,
    PERCENTAGE,
    IDS
};

static const char *const value_descriptions[] = {
    [NAME] = "a name of at most 1 MiB",
    [COUNT_32] = "a whole number below 2^32",
    [COUNT_64] = "a whole number",
    [HANDLE] = "a whole number",
    [ADDRESS] = "a hexadecimal address",
    [SIZE] = "three sizes from 1 to 2^32 - 1, as in (64,1,1)",
    [VERSION] = "a version such as 1.2 or 4",
    [FLAG] = "0 or 1",
    [STRETCHES] = "a list of FIRST,COUNT,SKIPPED",
    [PERCENTAGE] = "a whole number up to 100",
    [IDS] = "kernel ids, as in 1-4,7",
};

#define FIELD(member) offsetof(struct trace_header, member)

enum { KEY_GRID, KEY_BLOCK, KEY_FULL_GRID, KEY_BINARY_VERSION };

static const struct key {
    const char *name;
    enum value_kind kind;
    size_t offset;
} keys[] = {
    [KEY_GRID] = {"grid dim", SIZE, FIELD(grid)},
    [KEY_BLOCK] = {"block dim", SIZE, FIELD(block)},
    [KEY_FULL_GRID] = {FULL_GRID_KEY, SIZE, FIELD(full_grid)},
    [KEY_BINARY_VERSION] = {"binary version", COUNT_32, FIELD(binary_version)},
    {"kernel name", NAME, FIELD(name)},
    {"kernel id", COUNT_64, FIELD(id)},
    {"shmem", COUNT_32, FIELD(shared_bytes)},
    {"nregs", COUNT_32, FIELD(registers)},
    {"cuda stream id", HANDLE, FIELD(stream)},
    {"shmem base_addr", ADDRESS, FIELD(shared_base)},
    {"local mem base_addr", ADDRESS, FIELD(local_base)},
    {"accelsim tracer version", VERSION, FIELD(tracer_version)},
    {"enable lineinfo", FLAG, FIELD(has_source_lines)},
    {LEAD_IN_KEY, FLAG, FIELD(is_lead_in)},
    {"sample weight", COUNT_64, FIELD(sample.weight)},
    {"sample group", COUNT_64, FIELD(sample.group)},
    {"sample launches", COUNT_64, FIELD(sample.launches)},
    {"sample kept", COUNT_64, FIELD(sample.kept)},
    {"sample spread", COUNT_64, FIELD(sample.spread)},
    {"sample blocks", COUNT_64, FIELD(sample.blocks)},
    {"sample instructions", COUNT_64, FIELD(sample.instructions)},
    {"sample block error", COUNT_64, FIELD(sample.block_error)},
    {"sample stretches", STRETCHES, FIELD(sample)},
    {CARVE_OUT_KEY, PERCENTAGE, FIELD(carve_out)},
    {AFTER_KEY, IDS, FIELD(after)},
};

bool trace_parse_triple(struct span text, uint32_t triple[3])
{
    if (span_skip(&text, "(") && (span_is_empty(text) || *--text.end != ')'))
        return false;
    for (int i = 0; i < 3; i++) {
        uint64_t value = 0;
        if (!span_decimal(i < 2 ? span_field(&text, ',') : span_trim(text), &value) ||
            value > UINT32_MAX)
            return false;
        triple[i] = (uint32_t)value;
    }
    return true;
}

static bool parse_ids(struct span text, struct ranges *ids)
{
    struct error unused;
    char *list = strndup(text.start, span_size(text));
    const bool is_valid = list && ranges_add(ids, AFTER_KEY, list, &unused);
    free(list);
    return is_valid;
}

static bool parse_value(struct kept_header *header, const struct key *key, struct span text)
{
    void *field = (char *)&header->fields + key->offset;
    uint32_t *words = field;
    uint64_t value = 0;
    switch (key->kind) {
    case NAME:
        if (span_size(text) <= TRACE_MAX_NAME)
            header->name = strndup(text.start, span_size(text));
        return header->name != NULL;
    case COUNT_64:
        return span_decimal(text, field);
    case HANDLE:
        return span_signed(text, field);
    case ADDRESS:
        return span_hex(text, field);
    case SIZE:
        return trace_parse_triple(text, words) && words[0] && words[1] && words[2];
    case STRETCHES:
        return trace_parse_stretches(text, field);
    case FLAG:
        *(bool *)field = span_is(text, "1");
        return span_is(text, "1") || span_is(text, "0");
    case PERCENTAGE:
        header->fields.has_carve_out = span_decimal(text, &value) && value <= 100;
        *words = (uint32_t)value;
        return header->fields.has_carve_out;
    case IDS:
        return parse_ids(text, field);
    default:
        if (!span_decimal(key->kind == VERSION ? span_field(&text, '.') : text, &value))
            return false;
        *words = (uint32_t)value;
        return value <= UINT32_MAX;
    }
}

/* Equal but for spacing. */
static bool same_words(struct span a, struct span b)
{
    for (;;) {
        const struct span from_a = span_word(&a);
        const struct span from_b = span_word(&b);
        if (span_size(from_a) != span_size(from_b) ||
            memcmp(from_a.start, from_b.start, span_size(from_a)) != 0)
            return false;
        if (span_is_empty(from_a))
            return true;
    }
}

/* Most names differ at once, and a trace of small kernels spends much of its time on headers. */
static bool is_key(struct span name, const char *key)
{
    if (span_is_empty(name) || *name.start != *key || name.end[-1] != key[strlen(key) - 1])
        return false;
    return span_is(name, key) || same_words(name, span_of(key));
}

static bool keep(struct kept_header *header, struct span text)
{
    if (!ARRAY_RESERVE(header->text, header->text_capacity,
                       header->text_size + span_size(text) + 1))
        return false;
    memcpy(header->text + header->text_size, text.start, span_size(text));
    header->text_size += span_size(text);
    header->text[header->text_size] = '\0';
    return true;
}

/* Keeps the line with the usual spacing, which Accel-Sim depends on. */
static bool keep_entry(struct kept_header *header, struct span key, struct span value)
{
    return keep(header, span_of("-")) && keep(header, key) && keep(header, span_of(" = ")) &&
           keep(header, value) && keep(header, span_of("\n"));
}

/* Other tools may write these keys too, with values of their own. */
static void note_origin(struct trace_header *fields, struct span name, struct span value)
{
    if (is_key(name, "made from") && span_is(value, "ptx"))
        fields->origin = ORIGIN_PTX;
    if (is_key(name, "nvbit version") && span_is(value, "none"))
        fields->origin = ORIGIN_PTX_VERSION_1;
}

static bool parse_entry(struct kept_header *header, struct span line, uint64_t *seen,
                        struct defect *defect)
{
    if (header->text_size + span_size(line) > TRACE_MAX_HEADER)
        return DEFECT(defect, "limit", "the header is longer than the limit of %d MiB; shorten it",
                      TRACE_MAX_HEADER >> 20);
    if (!span_find(line, "=") || memchr(line.start, '\0', span_size(line)))
        return DEFECT(defect, "header", "expected '-key = value', not '%.*s'; repair the line",
                      SPAN_QUOTE(line));
    line.start++;
    struct span name = span_field(&line, '=');
    const struct span value = span_trim(line);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!is_key(name, keys[i].name))
            continue;
        name = span_of(keys[i].name);
        if (*seen & bit(i))
            return DEFECT(defect, "header", "the header gives '%s' twice; remove one",
                          keys[i].name);
        *seen |= bit(i);
        if (!parse_value(header, &keys[i], value))
            return DEFECT(defect, "header", "'%s' must be %s, not '%.*s'; correct it", keys[i].name,
                          value_descriptions[keys[i].kind], SPAN_QUOTE(value));
    }
    note_origin(&header->fields, name, value);
    return keep_entry(header, name, value) || DEFECT(defect, "limit", "out of memory");
}

static bool fits(const uint32_t size[3], uint64_t limit)
{
    return (uint64_t)size[0] * size[1] <= limit / size[2];
}

static bool complete(struct kept_header *header, uint64_t seen, struct defect *defect)
{
    struct trace_header *fields = &header->fields;
    for (size_t i = KEY_GRID; i <= KEY_BLOCK; i++)
        if (!(seen & bit(i)))
            return DEFECT(defect, "header", "the header lacks '-%s'; add it", keys[i].name);
    if (!(seen & bit(KEY_FULL_GRID)))
        memcpy(fields->full_grid, fields->grid, sizeof fields->grid);
    if (!fits(fields->grid, TRACE_MAX_GRID_BLOCKS) ||
        !fits(fields->full_grid, TRACE_MAX_GRID_BLOCKS))
        return DEFECT(defect, "limit", "the grid is past the limit of 2^48 blocks; correct it");
    if (!fits(fields->block, TRACE_MAX_BLOCK_THREADS))
        return DEFECT(defect, "limit", "the block is past the limit of %d threads; correct it",
                      TRACE_MAX_BLOCK_THREADS);
    if (!trace_sample_is_sound(&fields->sample, trace_volume(fields->grid)))
        return DEFECT(defect, "header", "the '-sample' keys disagree; sample the trace again");
    /* The tracers that wrote no binary version ran on Volta alone. */
    if (!(seen & bit(KEY_BINARY_VERSION))) {
        fields->binary_version = 70;
        if (!keep_entry(header, span_of(keys[KEY_BINARY_VERSION].name), span_of("70")))
            return DEFECT(defect, "limit", "out of memory");
    }
    if (fields->binary_version < ISA_OLDEST_VERSION)
        return DEFECT(defect, "header",
                      "binary version %" PRIu32 " is older than Kepler, which no tracer supports; "
                      "correct it",
                      fields->binary_version);
    return true;
}

/* A .tracez follows the comment with a NUL and binary data, which are left unread. */
static bool read_comment(struct input *input, struct kept_header *header, struct span line)
{
    const bool is_there =
        span_starts(line, "#") && !span_starts(line, "#BEGIN_TB") && !span_starts(line, "#gpusim");
    const char *nul = memchr(line.start, '\0', span_size(line));
    if (is_there && !nul)
        input_take(input);
    line.end = nul ? nul : line.end;
    const bool is_kept = is_there && span_size(line) <= TRACE_MAX_PATH;
    return keep(header, span_of("\n")) &&
           keep(header, is_kept ? line : span_of("#traces format = unstated")) &&
           keep(header, span_of("\n"));
}

bool trace_read_header(struct input *input, const struct findings *findings,
                       struct kept_header *header)
{
    header->fields = (struct trace_header){.file = findings->file, .line = input->line};
    struct defect defect;
    struct span line;
    uint64_t seen = 0;
    bool is_sound = true;
    bool more = false;
    while ((more = input_peek(input, &line)) && *line.start == '-') {
        if (!input_line_is_open(input) && !parse_entry(header, line, &seen, &defect)) {
            is_sound = false;
            if (!trace_refuse_line(findings, input, &defect))
                return false;
        }
        input_take(input);
    }
    if (!more && input->failure[0])
        return trace_refuse_failure(findings, input);
    if (!more || (input_line_is_open(input) && *line.start == '#' &&
                  !memchr(line.start, '\0', span_size(line))))
        return trace_refuse(findings, "cut-short", input->line - !more,
                            "the file is cut short in a kernel's header; " REMEDY_FOR_CUT);
    if (is_sound && !complete(header, seen, &defect))
        return trace_refuse(findings, defect.check, header->fields.line, "%s", defect.text);
    if (!read_comment(input, header, line))
        return FAIL_NO_MEMORY(findings->error);
    header->fields.name = header->name ? header->name : "unnamed";
    header->fields.text = header->text;
    header->is_usable = is_sound;
    return true;
}

bool trace_header_set_id(struct kept_header *header, uint64_t id)
{
    char *old = strdup(header->text);
    if (!old)
        return false;
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, id);
    header->text_size = 0;
    bool ok = true;
    bool is_given = false;
    for (struct span rest = span_of(old); ok && !span_is_empty(rest);) {
        const char *start = rest.start;
        const struct span line = span_field(&rest, '\n');
        const bool is_id = span_starts(line, "-kernel id =");
        if (!is_given && (is_id || span_is_empty(line))) {
            ok = keep_entry(header, span_of("kernel id"), span_of(digits));
            is_given = true;
        }
        ok = ok && (is_id || keep(header, (struct span){start, rest.start}));
    }
    free(old);
    header->fields.id = id;
    header->fields.text = header->text;
    return ok;
}

void trace_header_free(struct kept_header *header)
{
    free(header->fields.sample.stretches);
    free(header->name);
    free(header->fields.after.items);
    free(header->text);
}

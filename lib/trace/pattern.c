#include "trace/pattern.h"

#include "base/hints.h"
#include "trace/digits.h"
#include "trace/stretch.h"

#include <stdlib.h>

enum {
    MAX_TEXT = INPUT_SLACK - 1,
    MAX_PATTERNS = 1 << 20,
    MAX_TRIES = 16, /* functions restart at PC 0, so a few patterns can share a PC */
    FIRST_BUCKETS = 1024,
    MAX_COLUMN_DIGITS = 9,
};

/* The text is the head (up to the mask), a mask, and the body (up to the addresses or through the
 * LF). After addresses comes the tail (through the LF). */
struct pattern {
    struct stretch stretch; /* the lines that usually follow it */
    struct pattern *successor;
    struct pattern *sibling; /* in its bucket */
    uint32_t inst;
    uint32_t mask; /* the value of the mask in `text`, which is the one last seen */
    uint8_t mask_at;
    uint8_t body_end;
    uint8_t tail_size; /* 0 if there are no addresses */
    bool needs_care;   /* its ops may have to be merged or noted, or to lose their addresses */
    bool is_global;    /* so that address 0 is suspect */
    char text[];
};

/* These start at the space before their field, and return its end or null. */
static const char *scan_address(const char *text, uint64_t *value)
{
    return memcmp(text, " 0x", 3) == 0 ? scan_hex(text + 3, value) : NULL;
}

static const char *scan_signed(const char *text, bool is_predictable, uint64_t *value)
{
    if (*text != ' ')
        return NULL;
    const uint64_t negative = text[1] == '-';
    text += 1 + negative;
    text = is_predictable ? scan_decimal(text, MAX_DECIMAL_DIGITS, value)
                          : scan_decimal_word(text, value);
    *value = (*value ^ (0 - negative)) + negative;
    return text;
}

OUT_OF_LINE static const char *scan_list(const char *text, char mode, uint32_t lanes,
                                         uint64_t *words)
{
    text = scan_address(text, &words[0]);
    for (uint32_t k = 1; k < lanes && text; k++) {
        uint64_t value = 0;
        text = mode == '0' ? scan_address(text, &value) : scan_signed(text, false, &value);
        words[k] = mode == '0' ? value : words[k - 1] + value;
    }
    return text;
}

static const char *scan_addresses(const char *text, uint32_t mask, uint64_t *words,
                                  enum trace_addressing *addressing)
{
    const char mode = *text++;
    if (mode == '1' && trace_is_one_run(mask)) {
        text = scan_address(text, &words[0]);
        text = text ? scan_signed(text, true, &words[1]) : NULL;
        if (!(mask & (mask - 1)))
            words[1] = 0;
        *addressing = mask ? ADDRESSES_STRIDED : ADDRESSES_NONE;
        return text;
    }
    text = (mode == '0' || mode == '2') && mask ? scan_list(text, mode, count_bits(mask), words)
                                                : NULL;
    if (text)
        *addressing = trace_pack_addresses(words, count_bits(mask));
    return text;
}

typedef uint64_t piece __attribute__((vector_size(16)));

static inline piece difference_at(const char *a, const char *b, size_t at)
{
    piece from_a;
    piece from_b;
    memcpy(&from_a, a + at, sizeof from_a);
    memcpy(&from_b, b + at, sizeof from_b);
    return from_a ^ from_b;
}

/* Four pieces that may overlap cover a usual line, with no branch on its length to mispredict.
 * Even the shortest line is longer than one piece. */
static inline bool same_text(const char *a, const char *b, size_t size)
{
    if (size > 4 * sizeof(piece))
        return memcmp(a, b, size) == 0;
    const size_t last = size - sizeof(piece);
    const piece difference = difference_at(a, b, 0) | difference_at(a, b, last) |
                             difference_at(a, b, min_u64(sizeof(piece), last)) |
                             difference_at(a, b, min_u64(2 * sizeof(piece), last));
    return !(difference[0] | difference[1]);
}

/* Matches head and body around a mask other than the last one, and adopts that mask. */
static bool matches_with_new_mask(struct pattern *pattern, const char *text)
{
    uint64_t mask = 0;
    if (scan_hex_word(text + pattern->mask_at, &mask) != MASK_DIGITS)
        return false;
    char old[MASK_DIGITS];
    char *kept = pattern->text + pattern->mask_at;
    memcpy(old, kept, MASK_DIGITS);
    memcpy(kept, text + pattern->mask_at, MASK_DIGITS);
    const bool matches = same_text(text, pattern->text, pattern->body_end);
    if (matches)
        pattern->mask = (uint32_t)mask;
    else
        memcpy(kept, old, MASK_DIGITS);
    return matches;
}

static inline bool starts_like(struct pattern *pattern, const char *text)
{
    return same_text(text, pattern->text, pattern->body_end) ||
           matches_with_new_mask(pattern, text);
}

static inline bool ends_like(const struct pattern *pattern, const char *text)
{
    const char *tail = pattern->text + pattern->body_end;
    if (pattern->tail_size > WORD_CHARS)
        return memcmp(text, tail, pattern->tail_size) == 0;
    return !((load_chars(text) ^ load_chars(tail)) << 8 * (WORD_CHARS - pattern->tail_size));
}

/* Reads a line that starts like the pattern. Returns the next line's start, or null. */
static inline const char *read_rest(const struct pattern *pattern, const char *text,
                                    struct trace_op *op, uint64_t *words)
{
    enum trace_addressing addressing = ADDRESSES_NONE;
    text += pattern->body_end;
    if (pattern->tail_size) {
        text = scan_addresses(text, pattern->mask, words, &addressing);
        if (!text || !ends_like(pattern, text))
            return NULL;
    }
    *op = (struct trace_op){pattern->inst & TRACE_INST_BITS, addressing & 3U, pattern->mask};
    return text + pattern->tail_size;
}

/* By the source line, if any, and the PC. */
static struct pattern **bucket_for(const struct patterns *patterns, const struct dialect *dialect,
                                   const char *text)
{
    uint32_t hash = 0;
    for (uint32_t words = 1U + dialect->has_source_lines; words && *text != '\n'; text++) {
        hash = (hash + (unsigned char)*text) * 0x9e3779b1U;
        words -= span_is_space(*text);
    }
    return &patterns->buckets[hash >> (32 - lowest_bit(patterns->bucket_count))];
}

/* For when the guess was wrong: looks the line up, and makes that the guess. */
OUT_OF_LINE static const char *search(const struct patterns *patterns,
                                      const struct dialect *dialect, struct pattern *last,
                                      const char *text, struct trace_op *op, uint64_t *words)
{
    struct pattern *pattern = *bucket_for(patterns, dialect, text);
    for (int tries = 0; pattern && tries < MAX_TRIES; tries++, pattern = pattern->sibling) {
        const char *next = starts_like(pattern, text) ? read_rest(pattern, text, op, words) : NULL;
        if (next) {
            last->successor = pattern;
            return next;
        }
    }
    return NULL;
}

/* Reads the line after `last`, whose successor is then its pattern. */
static inline const char *read_line(const struct patterns *patterns, const struct dialect *dialect,
                                    struct pattern *last, const char *text, struct trace_op *op,
                                    uint64_t *words)
{
    struct pattern *guess = last->successor;
    const char *next = starts_like(guess, text) ? read_rest(guess, text, op, words) : NULL;
    return next ? next : search(patterns, dialect, last, text, op, words);
}

static const char *scan_columns(const char *text, uint32_t count, struct step *step)
{
    for (uint32_t i = 0; i < count; i++) {
        uint64_t value = 0;
        text = scan_decimal(text, MAX_COLUMN_DIGITS, &value);
        if (!text || *text++ != ' ')
            return NULL;
        step->columns[i] = (uint32_t)value;
    }
    step->column_count = count;
    return text;
}

bool trace_pattern_match(struct patterns *patterns, const struct dialect *dialect, const char *text,
                         struct step *step)
{
    struct pattern *last = patterns->last;
    text = last ? scan_columns(text, dialect->columns, step) : NULL;
    const char *next =
        text ? read_line(patterns, dialect, last, text, &step->op, step->words) : NULL;
    if (!next)
        return false;
    patterns->last = last->successor;
    step->text = (struct span){text, next - 1};
    step->is_marker = false;
    step->record = NULL;
    step->missing_mode = NULL;
    return true;
}

/* How far a run has got. */
struct progress {
    struct pattern *last;
    struct span text;
    struct op_run run;
};

static inline void advance(struct progress *progress, struct pattern *last, const char *next,
                           uint32_t ops)
{
    progress->last = last;
    progress->text.start = next;
    progress->run.ops += ops;
    progress->run.limit -= ops;
}

static inline bool take_stretch(struct progress *progress)
{
    struct stretch *stretch = &progress->last->stretch;
    if (!stretch_match(stretch, progress->text, progress->run.ops, progress->run.limit))
        return false;
    advance(progress, stretch->last, progress->text.start + stretch->size, stretch->count);
    return true;
}

/* Reads the next line into the run without taking it. Returns its end, or null if the run stops. */
static inline const char *look_at_line(const struct patterns *patterns,
                                       const struct dialect *dialect,
                                       const struct progress *progress)
{
    const struct op_run *run = &progress->run;
    if (!run->limit || span_is_empty(progress->text))
        return NULL;
    const char *next =
        read_line(patterns, dialect, progress->last, progress->text.start, run->ops, run->words);
    const struct pattern *pattern = progress->last->successor;
    if (!next || pattern->needs_care)
        return NULL;
    const bool may_be_null =
        pattern->is_global && run->ops->addressing == ADDRESSES_STRIDED && !run->words[0];
    return may_be_null ? NULL : next;
}

/* Takes lines one by one, through the next that has addresses. Those before it may become a
 * stretch. False if the run stops. */
static inline bool take_lines(struct patterns *patterns, struct program *program,
                              const struct dialect *dialect, struct progress *progress)
{
    const struct progress start = *progress;
    const char *next = NULL;
    uint32_t count = 0;
    for (; (next = look_at_line(patterns, dialect, progress)) &&
           !progress->last->successor->tail_size && count < LONGEST_STRETCH;
         count++)
        advance(progress, progress->last->successor, next, 1);
    if (count >= SHORTEST_STRETCH && hit_count_miss(&start.last->stretch.use))
        stretch_keep(&start.last->stretch, program, &patterns->stretch_bytes,
                     (struct span){start.text.start, progress->text.start}, start.run.ops, count,
                     progress->last);
    if (!next)
        return false;
    /* The op has just been stored in halves, and loading it whole would stall the host. */
    progress->run.words += trace_address_words((struct trace_op){
        .addressing = progress->run.ops->addressing, .mask = progress->last->successor->mask});
    advance(progress, progress->last->successor, next, 1);
    return true;
}

FLATTENED OUT_OF_LINE size_t trace_pattern_match_run(struct patterns *patterns,
                                                     struct program *program,
                                                     const struct dialect *dialect,
                                                     struct input *input, struct op_run *run)
{
    struct progress progress = {patterns->last, {input->next, input->end}, *run};
    if (!progress.last)
        return 0;
    while (take_stretch(&progress) || take_lines(patterns, program, dialect, &progress))
        continue;
    const size_t count = run->limit - progress.run.limit;
    *run = progress.run;
    patterns->last = progress.last;
    input->next = progress.text.start;
    input->line += count;
    return count;
}

static void insert(struct patterns *patterns, const struct dialect *dialect,
                   struct pattern *pattern)
{
    struct pattern **bucket = bucket_for(patterns, dialect, pattern->text);
    pattern->sibling = *bucket;
    *bucket = pattern;
}

static bool grow(struct patterns *patterns, const struct dialect *dialect)
{
    struct patterns larger = *patterns;
    larger.bucket_count = patterns->bucket_count ? 4 * patterns->bucket_count : FIRST_BUCKETS;
    larger.buckets = (struct pattern **)calloc(larger.bucket_count, sizeof(struct pattern *));
    if (!larger.buckets)
        return false;
    for (uint32_t i = 0; i < patterns->bucket_count; i++)
        for (struct pattern *next = patterns->buckets[i]; next;) {
            struct pattern *pattern = next;
            next = next->sibling;
            insert(&larger, dialect, pattern);
        }
    trace_patterns_free(patterns);
    *patterns = larger;
    return true;
}

void trace_pattern_learn(struct patterns *patterns, struct program *program,
                         const struct dialect *dialect, const struct line *line,
                         const struct step *step)
{
    const char *end = step->text.end + 1;
    const struct span body = {step->text.start,
                              line->statement.has_addresses ? line->addresses.start : end};
    const struct span tail = {line->statement.has_addresses ? line->addresses.end : end, end};
    const size_t size = span_size(body) + span_size(tail);
    /* Lines that fail to match for their spacing would otherwise be learnt again and again. */
    const bool is_repetitive = patterns->count > 2 * program->count + FIRST_BUCKETS;
    if (line->varies || step->record || line->mask_disagrees || size > MAX_TEXT || is_repetitive ||
        patterns->count == MAX_PATTERNS ||
        (patterns->count == patterns->bucket_count && !grow(patterns, dialect)))
        return;
    struct pattern *pattern = trace_program_allocate(program, sizeof *pattern + size + WORD_CHARS);
    if (!pattern)
        return;
    const struct trace_inst *inst = &program->insts[step->op.inst];
    *pattern = (struct pattern){
        .needs_care = inst->flags & (ISA_ASYNC_COPY | ISA_ASYNC) ||
                      (inst->has_addresses && inst->space == SPACE_NONE),
        .is_global = inst->space == SPACE_GLOBAL,
        .successor = pattern,
        .inst = step->op.inst,
        .mask = step->op.mask,
        .mask_at = (uint8_t)(line->mask.start - body.start),
        .body_end = (uint8_t)span_size(body),
        .tail_size = (uint8_t)span_size(tail),
    };
    memcpy(mempcpy(pattern->text, body.start, span_size(body)), tail.start, span_size(tail));
    insert(patterns, dialect, pattern);
    patterns->count++;
    if (patterns->last)
        patterns->last->successor = pattern;
    patterns->last = pattern;
}

void trace_patterns_free(struct patterns *patterns)
{
    free((void *)patterns->buckets);
}

/* Finds the blocks in a text. It goes by spelling: lines count as a part of a block only if they
 * are just what would be written for that part, and all others are kept as they are. */
#include "trace/compact/encode.h"

#include "trace/bounds.h"
#include "trace/compact/format.h"
#include "trace/compact/pack.h"
#include "trace/kernel.h"

#include <stdlib.h>
#include <strings.h>

enum {
    FULL_CHUNK = 256 << 10,
    LONGEST_HEAD = 256, /* from a block's opening through the count of its first warp */
    MOST_HEAD_NUMBERS = 3 + TRACE_CLUSTER_FIELDS + 2,
};

struct encoder {
    ZSTD_CCtx *zstd;
    struct bytes output;
    size_t output_taken;
    struct chunk chunk;
    struct bytes line; /* whose end has yet to come */
    struct bytes text; /* the lines since the last item or instruction */
    bool is_in_header, is_in_block;
    struct packing packing;
};

/* ---- Text ---- */

/* Makes an item of the text, but for so many bytes at its end. */
static void put_text(struct encoder *encoder, size_t spared)
{
    struct bytes *text = &encoder->text;
    const size_t size = text->size - spared;
    if (!size)
        return;
    put_number(&encoder->chunk.items, size * ITEM_KINDS + ITEM_TEXT);
    put_bytes(&encoder->chunk.items, text->data, size);
    memmove(text->data, text->data + size, spared);
    text->size = spared;
}

/* Whether the text's last lines are those from `start` to `end`. */
static bool text_ends_in(const struct encoder *encoder, const char *start, const char *end)
{
    const struct span text = bytes_span(&encoder->text);
    const size_t size = (size_t)(end - start);
    return size <= span_size(text) && memcmp(text.end - size, start, size) == 0 &&
           (size == span_size(text) || *(text.end - size - 1) == '\n');
}

/* Empties the text, if that is all that it has. */
static bool take_text_if(struct encoder *encoder, const char *start, const char *end)
{
    if (encoder->text.size != (size_t)(end - start) || !text_ends_in(encoder, start, end))
        return false;
    encoder->text.size = 0;
    return true;
}

/* ---- The parts of a block ---- */

/* Reads the numbers of the text since its last '#', which may be that of a #BEGIN_TB. Returns how
 * many there are. */
static uint32_t read_last_numbers(const struct encoder *encoder, uint32_t *numbers)
{
    const struct span text = bytes_span(&encoder->text);
    const char *at = text.end - min_u64(span_size(text), LONGEST_HEAD);
    uint32_t count = 0;
    for (bool is_in_number = false; at < text.end; is_in_number = span_digit(*at++) < 10) {
        if (*at == '#')
            count = 0;
        if (span_digit(*at) > 9)
            continue;
        if (!is_in_number)
            numbers[count++ % MOST_HEAD_NUMBERS] = 0;
        uint32_t *number = &numbers[(count - 1) % MOST_HEAD_NUMBERS];
        *number = *number * 10 + span_digit(*at);
    }
    return count;
}

static bool begin_block_if(struct encoder *encoder, const struct packed_block *head, uint32_t lines)
{
    char text[LONGEST_HEAD];
    char *end = block_write_title(block_write_opening(text, head), head);
    end = block_write_warp(end, head, 0, lines);
    if (!text_ends_in(encoder, text, end))
        return false;
    encoder->text.size -= (size_t)(end - text);
    put_text(encoder, 0);
    pack_begin_block(&encoder->packing, head);
    pack_begin_warp(&encoder->packing, lines);
    return true;
}

static bool begin_block(struct encoder *encoder, const uint32_t *numbers, uint32_t count)
{
    struct packed_block head = {.flags = count == MOST_HEAD_NUMBERS ? BLOCK_HAS_CLUSTER : 0};
    memcpy(head.id, numbers, sizeof head.id);
    memcpy(head.cluster, numbers + COUNT_OF(head.id), sizeof head.cluster);
    if (begin_block_if(encoder, &head, numbers[count - 1]))
        return true;
    head.flags |= BLOCK_IS_SPACED;
    return begin_block_if(encoder, &head, numbers[count - 1]);
}

static void end_block(struct encoder *encoder, bool is_finished)
{
    if (encoder->is_in_block)
        pack_end_block(&encoder->packing, is_finished, &encoder->chunk);
    encoder->is_in_block = false;
}

/* The text ends in a warp's count of lines. */
static void begin_warp(struct encoder *encoder)
{
    const struct packed_block *block = &encoder->packing.block;
    uint32_t numbers[MOST_HEAD_NUMBERS] = {0};
    const uint32_t count = read_last_numbers(encoder, numbers);
    char text[LONGEST_HEAD];
    if (encoder->is_in_block && block->warp_count < TRACE_MAX_WARPS &&
        take_text_if(encoder, text, block_write_warp(text, block, block->warp_count, numbers[1]))) {
        pack_begin_warp(&encoder->packing, numbers[1]);
        return;
    }
    end_block(encoder, false);
    encoder->is_in_block =
        count && count <= MOST_HEAD_NUMBERS && begin_block(encoder, numbers, count);
}

static void close_block(struct encoder *encoder)
{
    char text[LONGEST_HEAD];
    const char *end = block_write_closing(text, &encoder->packing.block);
    end_block(encoder, take_text_if(encoder, text, end));
}

/* ---- Lines ---- */

static void note_header(struct encoder *encoder, struct span line)
{
    const bool is_in_header = *line.start == '-';
    if (is_in_header && !encoder->is_in_header) {
        end_block(encoder, false);
        pack_free(&encoder->packing);
    }
    encoder->is_in_header = is_in_header;
    if (span_is(line, "-enable lineinfo = 1\n"))
        encoder->packing.dialect.has_source_lines = true;
}

/* Whether the reader would take it for one. */
static bool is_instruction(struct span line)
{
    const uint32_t digit = span_digit(*line.start);
    return line.end[-1] == '\n' &&
           (digit < 10 || (digit < 16 && !span_find(line, "=") && !trace_ends_kernel(line)));
}

static void add_line(struct encoder *encoder, struct span line)
{
    struct packing *packing = &encoder->packing;
    if (encoder->is_in_block && packing->found < packing->declared) {
        if (is_instruction(line) && pack_size(packing) < COMPACT_MAX_BLOCK) {
            pack_line(packing, line);
            return;
        }
        end_block(encoder, false);
    }
    put_span(&encoder->text, line);
    note_header(encoder, line);
    if (span_starts(line, "insts = "))
        begin_warp(encoder);
    else if (encoder->is_in_block && span_starts(line, "#END_TB"))
        close_block(encoder);
    else if (encoder->text.size > LONGEST_HEAD)
        end_block(encoder, false);
    if (encoder->text.size >= FULL_CHUNK)
        put_text(encoder, LONGEST_HEAD);
}

static void end_line(struct encoder *encoder)
{
    const struct span line = bytes_span(&encoder->line);
    if (encoder->line.data && !span_is_empty(line))
        add_line(encoder, line);
    encoder->line.size = 0;
}

/* Takes the text up to its first LF. A line that is too long goes on in pieces. */
static void take_line(struct encoder *encoder, struct span *text)
{
    const char *newline = memchr(text->start, '\n', span_size(*text));
    const struct span piece = {text->start, newline ? newline + 1 : text->end};
    put_span(&encoder->line, piece);
    text->start = piece.end;
    if (newline || encoder->line.size > INPUT_MAX_LINE)
        end_line(encoder);
}

/* ---- Chunks ---- */

static bool is_full(const struct chunk *chunk)
{
    return chunk->items.size + chunk->remarks.size >= FULL_CHUNK;
}

/* False for want of memory. */
static bool fill_chunk(struct encoder *encoder, struct span *text, bool is_last)
{
    struct chunk *chunk = &encoder->chunk;
    while (!span_is_empty(*text) && !is_full(chunk))
        take_line(encoder, text);
    chunk->is_last = is_last && span_is_empty(*text) && !is_full(chunk);
    if (chunk->is_last) {
        end_line(encoder);
        end_block(encoder, false);
        put_text(encoder, 0);
    }
    if (encoder->line.is_out_of_memory || encoder->text.is_out_of_memory)
        return false;
    return !(chunk->is_last || is_full(chunk)) ||
           chunk_write(chunk, encoder->zstd, &encoder->output);
}

static enum codec_status encode(void *state, struct codec_buffers *buffers, bool is_last)
{
    struct encoder *encoder = state;
    struct bytes *output = &encoder->output;
    if (!output->size && !encoder->chunk.is_last && !fill_chunk(encoder, &buffers->in, is_last))
        return CODEC_NO_MEMORY;
    const size_t size =
        min_u64(output->size - encoder->output_taken, (size_t)(buffers->out_end - buffers->out));
    buffers->out = mempcpy(buffers->out, output->data + encoder->output_taken, size);
    encoder->output_taken += size;
    if (encoder->output_taken == output->size)
        encoder->output_taken = output->size = 0;
    return encoder->chunk.is_last && !output->size ? CODEC_END : CODEC_MORE;
}

static void destroy(void *state)
{
    struct encoder *encoder = state;
    ZSTD_freeCCtx(encoder->zstd);
    pack_free(&encoder->packing);
    chunk_free(&encoder->chunk);
    free(encoder->output.data);
    free(encoder->line.data);
    free(encoder->text.data);
    free(encoder);
}

static void *create(void)
{
    struct encoder *encoder = calloc(1, sizeof *encoder);
    if (!encoder)
        return NULL;
    encoder->zstd = ZSTD_createCCtx();
    put_span(&encoder->output, span_of(COMPACT_FIRST_LINE));
    if (encoder->zstd && !encoder->output.is_out_of_memory)
        return encoder;
    destroy(encoder);
    return NULL;
}

/* ---- Files ---- */

const struct codec *trace_codec_for_name(const char *path)
{
    static const struct codec compact = {"compact", .encoder = {create, encode, destroy}};
    const char *suffix = strrchr(path, '.');
    return suffix && strcasecmp(suffix, ".tracec") == 0 ? &compact : codec_for_name(path);
}

bool trace_output_open(struct output *output, const char *path, struct error *error)
{
    if (path && codec_for_name(path) && strcasestr(basename(path), ".tracec."))
        return FAIL(error, STATUS_USAGE, (struct position){path, 0},
                    "the compact form is compressed already; end the name in .tracec");
    return output_open_with(output, path, path ? trace_codec_for_name(path) : NULL, error);
}

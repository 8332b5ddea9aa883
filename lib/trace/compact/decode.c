#include "trace/compact/decode.h"

#include "trace/compact/decoder.h"
#include "trace/compact/format.h"

#include <stdatomic.h>
#include <stdlib.h>

bool compact_fail(struct compact_decoder *decoder, const char *reason)
{
    decoder->stage = AT_THE_END;
    decoder->text.start = decoder->text.end;
    return input_fail(decoder->input, "%s", reason);
}

/* ---- Chunks ---- */

/* A zstd context takes longer to make than a small kernel takes to read. Two kernels might be read
 * at once, so it is borrowed. */
static bool unpack(struct compact_decoder *decoder,
                   bool (*unpack_part)(struct chunk *, ZSTD_DCtx *, struct input *))
{
    ZSTD_DCtx *zstd = atomic_exchange(&decoder->cache->zstd, NULL);
    if (!zstd)
        zstd = ZSTD_createDCtx();
    const bool ok = unpack_part(&decoder->chunk, zstd, decoder->packed);
    ZSTD_freeDCtx(atomic_exchange(&decoder->cache->zstd, zstd));
    return ok || compact_fail(decoder, decoder->packed->failure);
}

void compact_cache_free(struct compact_cache *cache)
{
    ZSTD_freeDCtx(cache->zstd);
}

/* Files may have been joined, so another can follow the end of one. False if none does. */
static bool begin_file(struct compact_decoder *decoder)
{
    char line[sizeof COMPACT_FIRST_LINE] = "";
    const size_t size = input_read_bytes(decoder->packed, line, sizeof line - 1);
    decoder->chunk.checksum = 0;
    if (strcmp(line, COMPACT_FIRST_LINE) == 0)
        return true;
    decoder->stage = AT_THE_END;
    if (decoder->packed->failure[0])
        return compact_fail(decoder, decoder->packed->failure);
    if (size + 1 == sizeof line && span_starts(span_of(line), COMPACT_MARKER))
        return compact_fail(
            decoder, "this version of the compact form is newer than this gpusim; upgrade it");
    return size && compact_fail(decoder, COMPACT_IS_DAMAGED);
}

static bool load_chunk(struct compact_decoder *decoder)
{
    if (decoder->chunk.is_last && !begin_file(decoder))
        return false;
    if (!chunk_read(&decoder->chunk, decoder->packed))
        return compact_fail(decoder, decoder->packed->failure);
    if (!unpack(decoder, chunk_unpack_items))
        return false;
    decoder->items = bytes_span(&decoder->chunk.items);
    decoder->remarks_used = 0;
    return true;
}

/* ---- Items ---- */

static bool begin_block(struct compact_decoder *decoder, struct span item)
{
    struct packed_block *block = &decoder->block;
    if (!block_get(item, block) || block->remarks_size > COMPACT_MAX_CHUNK)
        return false;
    if (block->flags & BLOCK_STARTS_KERNEL) {
        forms_free(&decoder->forms);
        decoder->kernels++;
    }
    decoder->older_forms = decoder->forms.count;
    decoder->remarks_used += block->remarks_size;
    decoder->stage = BEFORE_BLOCK;
    return forms_get(&decoder->forms, block->forms);
}

static bool read_item(struct compact_decoder *decoder)
{
    const uint64_t number = get_number(&decoder->items);
    struct span item;
    if (!get_span(&decoder->items, number / ITEM_KINDS, &item))
        return compact_fail(decoder, COMPACT_IS_DAMAGED);
    if (number % ITEM_KINDS == ITEM_BLOCK)
        return begin_block(decoder, item) || compact_fail(decoder, COMPACT_IS_DAMAGED);
    decoder->text = item;
    return true;
}

bool compact_advance(struct compact_decoder *decoder)
{
    while (decoder->stage == BETWEEN_BLOCKS && span_is_empty(decoder->text))
        if (!(span_is_empty(decoder->items) ? load_chunk(decoder) : read_item(decoder)))
            return false;
    return decoder->stage != AT_THE_END;
}

bool compact_start_cursor(struct compact_decoder *decoder)
{
    const uint64_t size = decoder->block.remarks_size;
    struct span remarks = span_of("");
    if (size) {
        if (!unpack(decoder, chunk_unpack_remarks))
            return false;
        if (decoder->remarks_used > decoder->chunk.remarks.size)
            return compact_fail(decoder, COMPACT_IS_DAMAGED);
        remarks.end = decoder->chunk.remarks.data + decoder->remarks_used;
        remarks.start = remarks.end - size;
    }
    cursor_start(&decoder->cursor, &decoder->block, &decoder->forms, remarks);
    return true;
}

/* ---- Text. Each of these returns the end of what it wrote. ---- */

static char *write_line(struct compact_decoder *decoder, const struct packed_line *line, char *at)
{
    char *end = cursor_write_line(at, &decoder->cursor, line);
    decoder->text = line->text;
    if (!end)
        compact_fail(decoder, "out of memory");
    return end ? end : at;
}

static char *write_next_part(struct compact_decoder *decoder, char *at)
{
    const struct packed_block *block = &decoder->block;
    struct cursor *cursor = &decoder->cursor;
    struct packed_line line;
    if (decoder->stage == AFTER_OPENING) {
        decoder->stage = WITHIN_BLOCK;
        return compact_start_cursor(decoder) ? block_write_title(at, block) : at;
    }
    switch (cursor_next(cursor, &line)) {
    case CURSOR_LINE:
        return write_line(decoder, &line, at);
    case CURSOR_WARP:
        return block_write_warp(at, block, cursor->warps_begun - 1, cursor->warp.lines);
    case CURSOR_END:
        decoder->stage = BETWEEN_BLOCKS;
        return block->flags & BLOCK_IS_UNFINISHED ? at : block_write_closing(at, block);
    default:
        compact_fail(decoder, COMPACT_IS_DAMAGED);
        return at;
    }
}

static char *copy_text(struct compact_decoder *decoder, char *at, const char *end)
{
    const size_t size = min_u64(span_size(decoder->text), (size_t)(end - at));
    memcpy(at, decoder->text.start, size);
    decoder->text.start += size;
    return at + size;
}

/* ---- The input ---- */

static size_t read_text(struct input *input, void *state, char *bytes, size_t size)
{
    (void)input;
    struct compact_decoder *decoder = state;
    const char *const end = bytes + size;
    char *at = bytes;
    while (end - at >= COMPACT_MAX_LINE && compact_advance(decoder) &&
           decoder->stage != BEFORE_BLOCK)
        at = span_is_empty(decoder->text) ? write_next_part(decoder, at)
                                          : copy_text(decoder, at, end);
    if (at == bytes && decoder->stage == BEFORE_BLOCK) {
        at = block_write_opening(at, &decoder->block);
        decoder->stage = AFTER_OPENING;
    }
    return (size_t)(at - bytes);
}

static void close_decoder(void *state)
{
    struct compact_decoder *decoder = state;
    input_close(decoder->packed);
    chunk_free(&decoder->chunk);
    forms_free(&decoder->forms);
    free(decoder);
}

struct compact_decoder *compact_decoder_of(const struct input *input)
{
    return input->source.read == read_text ? input->source.state : NULL;
}

struct input *trace_input_from_fd(int fd, struct compact_cache *cache)
{
    struct input *packed = input_from_fd(fd);
    struct span line;
    if (!packed || !input_peek(packed, &line) || !span_starts(line, COMPACT_MARKER))
        return packed;
    struct compact_decoder *decoder = malloc(sizeof *decoder);
    if (!decoder) {
        input_close(packed);
        return NULL;
    }
    memset(decoder, 0, offsetof(struct compact_decoder, cursor));
    decoder->packed = packed;
    decoder->cache = cache;
    decoder->chunk.is_last = true; /* so that a file's first line is what comes next */
    /* A chunk is checked before any of it is given out, so no checksum is left for the end. */
    struct input *input =
        input_from_source((struct input_source){read_text, close_decoder, .state = decoder});
    if (input)
        decoder->input = input;
    return input;
}

#include "trace/compact/chunk.h"

#include "trace/compact/format.h"

#include <lzma.h>
#include <stdlib.h>

enum {
    ITEMS_LEVEL = -1, /* without Huffman codes, they are a fifth larger but quicker to read */
    REMARKS_LEVEL = 3,
    SIZE_BYTES = 4,
    HEAD_BYTES = 1 + 2 * SIZE_BYTES, /* whether it is the last, and the sizes of its frames */
    CHECKSUM_BYTES = 8,
    PIECE_SIZE = 256 << 10,
};

static uint64_t checksum_of(const struct chunk *chunk, const char *bytes, size_t size)
{
    return lzma_crc64((const uint8_t *)bytes, size, chunk->checksum);
}

/* ---- Writing ---- */

/* Appends a frame, unless there is nothing to put in it, and notes its size at `size_at`. */
static bool pack(struct bytes *plain, int level, ZSTD_CCtx *zstd, struct bytes *file,
                 size_t size_at)
{
    const size_t room = ZSTD_compressBound(plain->size);
    char *frame = bytes_reserve(file, room);
    if (!frame || plain->is_out_of_memory)
        return false;
    const size_t size =
        plain->size ? ZSTD_compressCCtx(zstd, frame, room, plain->data, plain->size, level) : 0;
    if (ZSTD_isError(size))
        return false;
    const uint32_t stored_size = htole32((uint32_t)size);
    memcpy(file->data + size_at, &stored_size, SIZE_BYTES);
    file->size += size;
    plain->size = 0;
    return true;
}

bool chunk_write(struct chunk *chunk, ZSTD_CCtx *zstd, struct bytes *file)
{
    const size_t start = file->size;
    put_byte(file, chunk->is_last);
    put_fixed(file, 0, 2 * SIZE_BYTES);
    if (!pack(&chunk->items, ITEMS_LEVEL, zstd, file, start + 1) ||
        !pack(&chunk->remarks, REMARKS_LEVEL, zstd, file, start + 1 + SIZE_BYTES))
        return false;
    chunk->checksum = checksum_of(chunk, file->data + start, file->size - start);
    put_fixed(file, chunk->checksum, CHECKSUM_BYTES);
    return !file->is_out_of_memory;
}

/* ---- Reading ---- */

/* It goes piece by piece, so that a damaged size costs no more memory than the file has bytes. */
static bool read_more(struct bytes *stored, struct input *input, uint64_t size)
{
    for (size_t piece = 0; size; size -= piece) {
        piece = min_u64(size, PIECE_SIZE);
        char *at = bytes_reserve(stored, piece);
        if (!at)
            return input_fail(input, "out of memory");
        if (input_read_bytes(input, at, piece) != piece)
            return input_fail(input, COMPACT_IS_DAMAGED);
        stored->size += piece;
    }
    return true;
}

bool chunk_read(struct chunk *chunk, struct input *input)
{
    struct bytes *stored = &chunk->stored;
    stored->size = chunk->items.size = chunk->remarks.size = 0;
    if (!read_more(stored, input, HEAD_BYTES))
        return false;
    struct span head = bytes_span(stored);
    chunk->is_last = get_byte(&head);
    const uint64_t items_size = (uint32_t)get_fixed(&head, SIZE_BYTES);
    const uint64_t remarks_size = (uint32_t)get_fixed(&head, SIZE_BYTES);
    if (!read_more(stored, input, items_size + remarks_size + CHECKSUM_BYTES))
        return false;

    const char *end = bytes_span(stored).end - CHECKSUM_BYTES;
    struct span trailer = {end, end + CHECKSUM_BYTES};
    chunk->packed_remarks = (struct span){end - remarks_size, end};
    chunk->checksum = checksum_of(chunk, stored->data, stored->size - CHECKSUM_BYTES);
    return chunk->checksum == get_fixed(&trailer, CHECKSUM_BYTES) ||
           input_fail(input, COMPACT_IS_DAMAGED);
}

static bool unpack(struct span frame, ZSTD_DCtx *zstd, struct bytes *plain, struct input *input)
{
    if (span_is_empty(frame))
        return true;
    const uint64_t size = ZSTD_getFrameContentSize(frame.start, span_size(frame));
    if (size > COMPACT_MAX_CHUNK)
        return input_fail(input, COMPACT_IS_DAMAGED);
    char *at = zstd ? bytes_reserve(plain, size) : NULL;
    if (!at)
        return input_fail(input, "out of memory");
    if (ZSTD_decompressDCtx(zstd, at, size, frame.start, span_size(frame)) != size)
        return input_fail(input, COMPACT_IS_DAMAGED);
    memset(at + size, 0, COMPACT_SLACK);
    plain->size = size;
    return true;
}

bool chunk_unpack_items(struct chunk *chunk, ZSTD_DCtx *zstd, struct input *input)
{
    const struct span frame = {chunk->stored.data + HEAD_BYTES, chunk->packed_remarks.start};
    return unpack(frame, zstd, &chunk->items, input);
}

bool chunk_unpack_remarks(struct chunk *chunk, ZSTD_DCtx *zstd, struct input *input)
{
    const struct span frame = chunk->packed_remarks;
    chunk->packed_remarks.start = frame.end;
    return unpack(frame, zstd, &chunk->remarks, input);
}

void chunk_free(struct chunk *chunk)
{
    free(chunk->items.data);
    free(chunk->remarks.data);
    free(chunk->stored.data);
}

#include "trace/tracez.h"

#include "base/bits.h"
#include "base/scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { FRAME_PIECE = 32 << 10, LONGEST_ENTRY = 512 };

struct tracez {
    struct input *input;
    struct file_cursor records;
    struct file_cursor index;
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer piece; /* of the current frame */
    uint64_t frame_left; /* its bytes after that piece */
    bool has_clusters;   /* the tracer wrote them, so that even zeros are worth keeping */
    bool is_in_frame;
    bool is_in_block;
    uint64_t blocks_left;
    uint64_t warp;
    uint64_t warp_count;
    uint64_t chunks_left;
};

static bool damaged(const struct tracez *tracez, const char *what)
{
    return input_fail(tracez->input,
                      "this .tracez is cut short or damaged: %s; copy it or group it again", what);
}

/* Zeros that a crash has left after a text trace's header look the same. */
static bool lacks_index(const struct tracez *tracez)
{
    return input_fail(tracez->input,
                      "a NUL byte follows the header, as in a .tracez, but no index ends the file, "
                      "so it is cut short or damaged; copy it or record it again");
}

static bool take_integer(struct file_cursor *cursor, size_t size, uint64_t *value)
{
    const unsigned char *bytes = file_cursor_take(cursor, size);
    *value = 0;
    for (size_t i = 0; bytes && i < size; i++)
        *value |= (uint64_t)bytes[i] << (8 * i);
    return bytes != NULL;
}

static bool take_u32(struct file_cursor *cursor, uint64_t *value)
{
    return take_integer(cursor, sizeof(uint32_t), value);
}

static bool open_container(struct tracez *tracez, uint64_t start)
{
    struct stat status;
    uint64_t index_at = 0;
    if (fstat(tracez->index.fd, &status) != 0 || (uint64_t)status.st_size < start + sizeof index_at)
        return lacks_index(tracez);
    tracez->index.limit = (uint64_t)status.st_size;
    tracez->index.offset = tracez->index.limit - sizeof index_at;
    const bool has_trailer = take_integer(&tracez->index, sizeof index_at, &index_at);
    tracez->index.limit -= sizeof index_at;
    tracez->index.offset = tracez->records.limit = index_at;
    tracez->records.offset = start;
    if (!has_trailer || index_at < start || !take_u32(&tracez->index, &tracez->blocks_left))
        return lacks_index(tracez);

    uint64_t size = 0;
    uint64_t nominal_lines = 0;
    const void *dictionary = NULL;
    if (take_u32(&tracez->records, &size) && take_u32(&tracez->records, &nominal_lines) &&
        size <= TRACEZ_MAX_DICTIONARY)
        dictionary = file_cursor_take(&tracez->records, size);
    if (!dictionary || ZSTD_isError(ZSTD_DCtx_loadDictionary(tracez->zstd, dictionary, size)))
        return damaged(tracez, "its dictionary is unusable");
    return true;
}

/* Each of the steps below adds to `out`, which has room for LONGEST_ENTRY bytes more. */
static char *end_of(const ZSTD_outBuffer *out)
{
    return (char *)out->dst + out->pos;
}

static bool begin_block(struct tracez *tracez, ZSTD_outBuffer *out)
{
    uint64_t n[TRACEZ_BLOCK_FIELDS];
    for (size_t i = 0; i < TRACEZ_BLOCK_FIELDS; i++)
        if (!take_u32(&tracez->index, &n[i]))
            return damaged(tracez, "its index has fewer blocks than it declares");
#define TRIPLE "%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n"
    out->pos += (size_t)snprintf(end_of(out), LONGEST_ENTRY / 2,
                                 "#BEGIN_TB\nthread block = " TRIPLE, n[0], n[1], n[2]);
    if (tracez->has_clusters || (n[3] | n[4] | n[5] | n[6] | n[7] | n[8] | n[9]))
        out->pos += (size_t)snprintf(end_of(out), LONGEST_ENTRY / 2,
                                     "cluster id = " TRIPLE "cluster cta = " TRIPLE
                                     "cluster rank = %" PRIu64 "\n",
                                     n[3], n[4], n[5], n[6], n[7], n[8], n[9]);
    tracez->blocks_left--;
    tracez->is_in_block = true;
    tracez->warp = 0;
    tracez->warp_count = n[TRACEZ_BLOCK_FIELDS - 1];
    return true;
}

static bool begin_warp(struct tracez *tracez, ZSTD_outBuffer *out)
{
    uint64_t lines = 0;
    uint64_t offset = 0;
    uint64_t sum = 0;
    uint64_t value = 0;
    if (!take_u32(&tracez->index, &lines) || !take_u32(&tracez->index, &tracez->chunks_left) ||
        !take_integer(&tracez->index, sizeof offset, &offset))
        return damaged(tracez, "its index has fewer warps than it declares");
    for (uint64_t i = 0; i < tracez->chunks_left; i++, sum += value)
        if (!take_u32(&tracez->index, &value))
            return damaged(tracez, "its index has fewer chunks than it declares");
    if (sum != lines)
        return damaged(tracez, "a warp's chunks do not add up to its line count");

    /* Records only move forward, so no file can make the same bytes count twice. */
    if (tracez->chunks_left) {
        const bool is_ahead = offset >= tracez->records.offset;
        tracez->records.offset = offset;
        if (!is_ahead || !take_u32(&tracez->records, &value) || value != lines ||
            !take_u32(&tracez->records, &value) || value != tracez->chunks_left)
            return damaged(tracez, "a warp's record disagrees with the index");
    }
    out->pos +=
        (size_t)snprintf(end_of(out), LONGEST_ENTRY, "warp = %" PRIu64 "\ninsts = %" PRIu64 "\n",
                         tracez->warp++, lines);
    return true;
}

static bool begin_frame(struct tracez *tracez)
{
    tracez->chunks_left--;
    tracez->is_in_frame = true;
    return take_u32(&tracez->records, &tracez->frame_left) ||
           damaged(tracez, "a chunk lies past the end of the records");
}

static bool continue_frame(struct tracez *tracez, ZSTD_outBuffer *out)
{
    ZSTD_inBuffer *piece = &tracez->piece;
    if (piece->pos == piece->size && tracez->frame_left) {
        const size_t size = min_u64(tracez->frame_left, FRAME_PIECE);
        *piece = (ZSTD_inBuffer){file_cursor_take(&tracez->records, size), size, 0};
        tracez->frame_left -= size;
        if (!piece->src)
            return damaged(tracez, "a chunk lies past the end of the records");
    }
    ZSTD_outBuffer room = {end_of(out), out->size - out->pos - 1, 0};
    const size_t status = ZSTD_decompressStream(tracez->zstd, &room, piece);
    out->pos += room.pos;
    const bool is_used_up = piece->pos == piece->size && !tracez->frame_left;
    if (ZSTD_isError(status))
        return damaged(tracez, ZSTD_getErrorName(status));
    if (status ? is_used_up && room.pos < room.size : !is_used_up)
        return damaged(tracez, "a chunk's length is not that of its frame");
    if (!status) {
        *end_of(out) = '\n';
        out->pos++;
        tracez->is_in_frame = false;
    }
    return true;
}

/* False at the end, or on failure. */
static bool produce(struct tracez *tracez, ZSTD_outBuffer *out)
{
    if (tracez->is_in_frame)
        return continue_frame(tracez, out);
    if (tracez->chunks_left)
        return begin_frame(tracez);
    if (tracez->warp < tracez->warp_count)
        return begin_warp(tracez, out);
    if (tracez->is_in_block) {
        out->pos += (size_t)snprintf(end_of(out), LONGEST_ENTRY, "#END_TB\n");
        tracez->is_in_block = false;
        return true;
    }
    if (tracez->blocks_left)
        return begin_block(tracez, out);
    if (tracez->index.offset != tracez->index.limit)
        damaged(tracez, "its index is longer than it declares");
    return false;
}

static size_t tracez_read(struct input *input, void *state, char *bytes, size_t size)
{
    ZSTD_outBuffer out = {.size = size};
    out.dst = bytes;
    while (!input->failure[0] && out.size - out.pos > LONGEST_ENTRY && produce(state, &out))
        continue;
    return out.pos;
}

static void tracez_close(void *state)
{
    struct tracez *tracez = state;
    ZSTD_freeDCtx(tracez->zstd);
    close(tracez->index.fd);
    free(tracez->records.buffer);
    free(tracez->index.buffer);
    free(tracez);
}

struct input *trace_tracez_input(int fd, uint64_t start, const struct trace_header *kernel)
{
    struct tracez *tracez = malloc(sizeof *tracez);
    ZSTD_DCtx *zstd = tracez ? ZSTD_createDCtx() : NULL;
    if (!zstd) {
        free(tracez);
        close(fd);
        return NULL;
    }
    *tracez = (struct tracez){.records.fd = fd, .index.fd = fd, .zstd = zstd};
    tracez->has_clusters = strstr(kernel->text, " immediate2") != NULL;
    struct input *input =
        input_from_source((struct input_source){tracez_read, tracez_close, .state = tracez});
    if (input) {
        tracez->input = input;
        open_container(tracez, start);
    }
    return input;
}

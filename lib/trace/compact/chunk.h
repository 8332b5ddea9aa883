/* The chunks of a compact file. Each has two zstd frames: its items, and its lines' remarks. Those
 * can be most of a trace, and a simulator need not unpack them. */
#ifndef TRACE_COMPACT_CHUNK_H
#define TRACE_COMPACT_CHUNK_H

#include "base/input.h"
#include "trace/compact/bytes.h"

#include <zstd.h>

/* Zeroed, it is the start of a file. */
struct chunk {
    struct bytes items, remarks;
    bool is_last;
    uint64_t checksum; /* each starts from the one before, so that no chunk can be lost or moved */

    /* Only when reading. */
    struct bytes stored;
    struct span packed_remarks; /* empty once they are unpacked */
};

/* Appends the chunk to `file`, and empties it. False for want of memory. */
MUST_CHECK bool chunk_write(struct chunk *chunk, ZSTD_CCtx *zstd, struct bytes *file);

/* Reads and checks the next chunk, and leaves it packed. Each of these three sets a failure in
 * `input` when it is false. */
MUST_CHECK bool chunk_read(struct chunk *chunk, struct input *input);
MUST_CHECK bool chunk_unpack_items(struct chunk *chunk, ZSTD_DCtx *zstd, struct input *input);
MUST_CHECK bool chunk_unpack_remarks(struct chunk *chunk, ZSTD_DCtx *zstd, struct input *input);

void chunk_free(struct chunk *chunk);

#endif

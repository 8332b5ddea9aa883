/* The state of reading the compact form, which decode.c turns into text and take.c into blocks. */
#ifndef TRACE_COMPACT_DECODER_H
#define TRACE_COMPACT_DECODER_H

#include "trace/compact/chunk.h"
#include "trace/compact/cursor.h"

/* A reader finds a block by peeking at its first line. The opening is therefore given out by
 * itself, and the block can still be taken whole after that. */
enum decoder_stage { BETWEEN_BLOCKS, BEFORE_BLOCK, AFTER_OPENING, WITHIN_BLOCK, AT_THE_END };

struct compact_decoder {
    struct input *packed;
    struct input *input; /* that presents the text, and takes any failure */
    struct compact_cache *cache;

    struct chunk chunk;
    struct span items;     /* what is left of them */
    uint64_t remarks_used; /* by the chunk's blocks so far, the current one included */
    struct span text;      /* that is yet to be given out */

    enum decoder_stage stage;
    struct packed_block block;
    struct forms forms;
    size_t older_forms; /* those that came before this block */
    uint64_t kernels;   /* how often the forms have been numbered from 0 */
    struct cursor cursor;
};

/* Null unless the input presents the compact form. */
struct compact_decoder *compact_decoder_of(const struct input *input);

/* Moves on until there is text to give out, or a block. False at the end, or on failure. */
bool compact_advance(struct compact_decoder *decoder);

/* Starts the cursor on the current block. False on failure. */
MUST_CHECK bool compact_start_cursor(struct compact_decoder *decoder);

/* Ends the input, with that failure. Always false. */
bool compact_fail(struct compact_decoder *decoder, const char *reason);

#endif

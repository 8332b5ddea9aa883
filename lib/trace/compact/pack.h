/* Packs the instruction lines of a kernel's blocks. Each is decoded as the reader would decode it,
 * and written out again; one that does not come out the same is kept as text. */
#ifndef TRACE_COMPACT_PACK_H
#define TRACE_COMPACT_PACK_H

#include "base/intern.h"
#include "trace/bounds.h"
#include "trace/compact/block.h"
#include "trace/compact/chunk.h"
#include "trace/compact/form.h"
#include "trace/compact/path.h"
#include "trace/pattern.h"

/* Zeroed, it is at the start of a kernel. Want of memory shows in the chunk. */
struct packing {
    struct dialect dialect;
    struct program program;
    struct patterns patterns;
    struct forms forms; /* one for each instruction of the program */
    struct intern opcodes;
    struct slot_use {
        uint64_t block; /* in which the form last took a slot, counting from 1 */
        uint32_t slot;
    } * slot_uses;
    size_t slot_use_capacity;
    uint64_t blocks_begun;
    bool has_extra_text;
    bool is_out_of_memory;

    /* Of the open block. */
    struct packed_block block;
    struct bytes new_forms, warps, accesses, remarks;
    uint64_t line;                    /* the next, counting from its #BEGIN_TB */
    struct intern paths;              /* its different ones */
    uint32_t owners[TRACE_MAX_WARPS]; /* the first warp that had each of those */
    uint64_t slots_taken;
    struct guesses guesses;

    /* Of the open warp. */
    uint64_t declared, found;
    struct bytes path;
    struct run run, last_run;
    const struct trace_inst *last_inst; /* null if it has none, or that line was kept as text */
};

/* `head` has the flags, id and cluster that the block's title shows. */
void pack_begin_block(struct packing *packing, const struct packed_block *head);
void pack_begin_warp(struct packing *packing, uint64_t lines);

/* The line ends in LF, and has INPUT_SLACK bytes after that. */
void pack_line(struct packing *packing, struct span line);

/* How many bytes the open block has so far. */
size_t pack_size(const struct packing *packing);

/* Adds the block to the chunk. */
void pack_end_block(struct packing *packing, bool is_finished, struct chunk *chunk);

/* Leaves it zeroed. */
void pack_free(struct packing *packing);

#endif

/* Gathers a block's steps, warp by warp, and checks that the block is complete. */
#ifndef TRACE_ASSEMBLY_H
#define TRACE_ASSEMBLY_H

#include "base/sparse_set.h"
#include "trace/hit_count.h"
#include "trace/pattern.h"

struct warp_extent {
    bool is_present;
    bool has_run; /* it has at least one op */
    size_t first_op;
    size_t op_count;
    size_t first_word;
    size_t records_start;
    size_t text_start;
    size_t text_size;
    uint64_t lines;
};

/* Set the first four, and zero the rest. */
struct assembly {
    const struct findings *findings;
    const struct trace_header *header;
    struct program *program;
    bool is_raw;

    struct trace_block block;
    struct warp_extent *warps;
    struct warp_extent *warp; /* the one being read, if any */
    struct trace_op *ops;
    size_t op_count;
    size_t op_capacity;
    uint64_t *lines; /* of the ops, when they are being scanned */
    size_t line_capacity;
    uint64_t *words;
    size_t word_count;
    size_t word_capacity;
    char *records;
    size_t records_size;
    size_t records_capacity;
    char *text;
    size_t text_size;
    size_t text_capacity;

    uint64_t last_line; /* of the warp's latest op; 0 if it has none */
    uint32_t last_inst;
    bool may_pair;       /* that op is an LDGSTS that could be the first of two */
    size_t pair_text_at; /* where its text starts */
    bool is_replaying, replay_has_wait;

    const struct trace_op *usual_ops; /* a block's, kept with the program for others to share */
    size_t usual_op_count;
    struct hit_count usual_ops_use;

    uint64_t blocks_in_order; /* blocks 0 to this, exclusive, have been seen */
    struct sparse_set other_blocks;
    bool warned_of_pairs;
    bool warned_of_nulls;
    bool warned_of_values;
    bool warned_of_replays;
};

/* All are false when the error has been set. */
MUST_CHECK bool trace_assembly_begin_block(struct assembly *assembly, uint64_t line);
MUST_CHECK bool trace_assembly_name_block(struct assembly *assembly, const uint32_t id[3],
                                          uint64_t line);
/* The index must be below block.warp_count, and new to this block. */
void trace_assembly_begin_warp(struct assembly *assembly, uint32_t index);
MUST_CHECK bool trace_assembly_add(struct assembly *assembly, const struct step *step,
                                   uint64_t line);
/* The fast twin of trace_assembly_add, for ops that need no care and no text: the first makes room
 * for at most `limit`, and the second accepts those that were put there, up to `line`. */
MUST_CHECK bool trace_assembly_begin_run(struct assembly *assembly, uint64_t limit,
                                         struct op_run *run);
void trace_assembly_end_run(struct assembly *assembly, const struct op_run *run, uint64_t line);
void trace_assembly_end_warp(struct assembly *assembly);
MUST_CHECK bool trace_assembly_end_block(struct assembly *assembly, struct trace_block **block);

/* Warns if blocks of the grid never came. */
void trace_assembly_end_kernel(const struct assembly *assembly);
void trace_assembly_free(struct assembly *assembly);

#endif

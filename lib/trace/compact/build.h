/* From a block of the compact form straight to a trace_block. This is the fast twin of cursor.h,
 * for blocks that need no care. The last step uses nothing that the reader changes, so any thread
 * can do it. */
#ifndef TRACE_COMPACT_BUILD_H
#define TRACE_COMPACT_BUILD_H

#include "trace/compact/block.h"
#include "trace/hit_count.h"
#include "trace/program.h"

/* What a block is built from. */
struct block_plan {
    struct packed_block packed;
    const struct trace_block *model; /* an earlier block with the same paths, or null */
};

/* The paths that a kernel's blocks usually have. Zeroed, it is empty. */
struct usual_paths {
    struct block_plan plan; /* whose bytes and model are kept with the program */
    struct hit_count use;
};

/* Gives the plan a model, if there is one or it is time to make one. */
void compact_find_model(struct block_plan *plan, struct usual_paths *usual,
                        struct program *program);

/* Null for want of memory. The caller sets `line`. */
struct trace_block *compact_allocate_block(const struct block_plan *plan,
                                           const struct program *program);

/* Fills in the warps. A form's number must be its instruction's. False if the plan is damaged. */
MUST_CHECK bool compact_build_block(const struct block_plan *plan, struct trace_block *block);

/* A copy that outlasts its chunk, in one allocation. Null for want of memory. */
struct block_plan *compact_copy_plan(const struct block_plan *plan);

#endif

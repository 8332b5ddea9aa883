/* A lead-in is a kernel that was passed over, or the end of one, which is simulated all the same
 * but not reported.
 *
 * A warming record has a kernel's accesses in the order of its blocks, whereas they really run
 * together. Where the L2 cannot hold all that the kernel touched, the true order decides what
 * stays, and it depends on the GPU and on timing. Only running the blocks can find it. */
#ifndef TRACE_SAMPLE_LEAD_IN_H
#define TRACE_SAMPLE_LEAD_IN_H

#include "trace/sink.h"

/* Zeroed, it has no blocks. */
struct lead_in {
    FILE *file;           /* temporary: a kernel's text */
    uint64_t first_block; /* by its place in the whole kernel */
    uint64_t warp_insts;
};

/* Whether a kernel has the threads to move much data. No other has a lead-in, or serves as one. */
bool lead_in_suits(const struct trace_header *kernel);

/* Plans to keep the last blocks of a kernel, with about `budget` warp instructions if they are like
 * its first. `file` stays null if there is no such part that could run by itself. */
MUST_CHECK bool lead_in_begin(struct lead_in *lead_in, const struct trace_header *kernel,
                              const struct trace_block *first, uint64_t budget,
                              struct error *error);

/* For each block from `first_block` on. It gives up if they come to far more than was planned. */
void lead_in_add(struct lead_in *lead_in, const struct trace_header *kernel,
                 const struct trace_block *block, uint64_t budget);

MUST_CHECK bool lead_in_write(const struct lead_in *lead_in, struct trace_sink *sink,
                              struct error *error);

void lead_in_drop(struct lead_in *lead_in);

#endif

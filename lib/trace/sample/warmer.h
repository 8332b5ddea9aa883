/* Warming for kernels that are picked by hand: follows a whole trace, and writes what the launches
 * that were passed over would have left in the caches. That is a record, and after a kernel that
 * moved much data a lead-in too (lead_in.h). */
#ifndef TRACE_SAMPLE_WARMER_H
#define TRACE_SAMPLE_WARMER_H

#include "trace/reader.h"
#include "trace/sink.h"

struct warmer;

/* It is for one application. If the sink makes a job of each kernel, none runs after another, so
 * even one that is picked is passed over by the next. A lead-in has about `lead_in_insts` warp
 * instructions at most. Null for want of memory. */
struct warmer *warmer_create(struct trace_sink *sink, uint64_t lead_in_insts);
void warmer_destroy(struct warmer *warmer);

/* Show it everything, in order. warmer_command is false for want of memory. */
MUST_CHECK bool warmer_command(struct warmer *warmer, const struct trace_command *command);

/* For a kernel that is picked, it gives the sink what must come before the kernel's own commands.
 */
MUST_CHECK bool warmer_begin_kernel(struct warmer *warmer, const struct trace_header *kernel,
                                    bool is_picked, struct error *error);
MUST_CHECK bool warmer_block(struct warmer *warmer, const struct trace_block *block,
                             struct error *error);
MUST_CHECK bool warmer_end_kernel(struct warmer *warmer, struct error *error);

#endif

/* Copies the chosen parts of traces to a sink: see trace-split(1). */
#ifndef TRACE_SPLIT_H
#define TRACE_SPLIT_H

#include "base/ranges.h"
#include "trace/sink.h"
#include "trace/walk.h"

#include <regex.h>

/* Zeroed, it selects everything. */
struct trace_selection {
    struct ranges kernels;
    const regex_t *name;
    struct ranges blocks;
    bool warms;             /* what is left out still warms the caches */
    uint64_t lead_in_insts; /* with `warms`: the warp instructions that a lead-in may have */
    size_t raw_budget;      /* as in trace_options */
};

/* Closes the sink, whatever the result. */
MUST_CHECK bool trace_split(const struct trace_inputs *inputs,
                            const struct trace_selection *selection, struct trace_sink *sink,
                            struct error *error);

#endif

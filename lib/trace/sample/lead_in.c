#include "trace/sample/lead_in.h"

#include "base/bits.h"
#include "base/scratch.h"
#include "trace/walk.h"
#include "trace/writer.h"

enum { FEWEST_THREADS = 4096 };
enum { MOST_OVERRUN = 2 }; /* times the budget */

/* A kernel of a sample was chosen for being typical, and so was whatever comes before it. */
bool lead_in_suits(const struct trace_header *kernel)
{
    return !kernel->sample.weight &&
           trace_volume(kernel->grid) * trace_volume(kernel->block) >= FEWEST_THREADS;
}

bool lead_in_begin(struct lead_in *lead_in, const struct trace_header *kernel,
                   const struct trace_block *first, uint64_t budget, struct error *error)
{
    const uint64_t grid = trace_volume(kernel->grid);
    const uint64_t blocks = min_u64(budget / max_u64(first->op_count, 1), grid);
    /* Blocks that wait for their peers must not be parted from them. */
    if (!blocks || (blocks < grid && first->reaches_peers))
        return true;
    *lead_in = (struct lead_in){.file = scratch_open_file(), .first_block = grid - blocks};
    if (!lead_in->file)
        return FAIL_SCRATCH(error);
    if (!kernel->is_lead_in)
        fputs("-" LEAD_IN_KEY " = 1\n", lead_in->file);
    trace_write_header(lead_in->file, kernel, blocks);
    return true;
}

void lead_in_add(struct lead_in *lead_in, const struct trace_header *kernel,
                 const struct trace_block *block, uint64_t budget)
{
    lead_in->warp_insts += block->op_count;
    if (lead_in->warp_insts / MOST_OVERRUN > budget)
        lead_in_drop(lead_in);
    else
        trace_write_block(lead_in->file, kernel, block);
}

void lead_in_drop(struct lead_in *lead_in)
{
    if (lead_in->file)
        fclose(lead_in->file);
    *lead_in = (struct lead_in){0};
}

/* ---- Reading it back, with a sink as the context ---- */

static bool ignore_app(void *context, const char *name, struct error *error)
{
    (void)context, (void)name, (void)error;
    return true;
}

static bool begin_kernel(void *context, const struct trace_header *kernel, bool *is_wanted,
                         struct error *error)
{
    struct trace_sink *sink = context;
    *is_wanted = true;
    return sink->begin_kernel(sink, kernel, trace_volume(kernel->grid), error);
}

static bool copy_block(void *context, const struct trace_block *block, struct error *error)
{
    struct trace_sink *sink = context;
    return sink->block(sink, block, error);
}

static bool end_kernel(void *context, struct error *error)
{
    struct trace_sink *sink = context;
    return sink->end_kernel(sink, error);
}

bool lead_in_write(const struct lead_in *lead_in, struct trace_sink *sink, struct error *error)
{
    static const struct trace_visitor visitor = {ignore_app, NULL, begin_kernel, copy_block,
                                                 end_kernel};
    if (fflush(lead_in->file) != 0 || ferror(lead_in->file))
        return FAIL_SCRATCH(error);
    char path[sizeof "/dev/fd/2147483647"];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(lead_in->file));
    const struct trace_inputs inputs = {.paths = (char *[]){path}, .count = 1};
    return trace_walk(&inputs, (struct trace_options){.keep_text = true, .context = sink}, &visitor,
                      error);
}

/* Where a trace is written: a stream, or a directory. */
#ifndef TRACE_SINK_H
#define TRACE_SINK_H

#include "base/output.h"
#include "base/output_directory.h"
#include "trace/trace.h"

/* Call begin_app first, and for each kernel begin_kernel, block for each block, and end_kernel. */
struct trace_sink {
    bool (*begin_app)(struct trace_sink *sink, const char *name, struct error *error);
    /* `lines` are host commands such as copies, each ending in LF. */
    bool (*commands)(struct trace_sink *sink, const char *lines, struct error *error);
    /* Where each kernel gets all the commands before it: those so far are no longer needed. */
    bool (*forget_commands)(struct trace_sink *sink, struct error *error);
    /* There too: what follows, up to the next kernel that is no lead-in, is for that one alone. */
    void (*stop_sharing)(struct trace_sink *sink);
    /* `blocks` is as in trace_write_header. The header must last through end_kernel. */
    bool (*begin_kernel)(struct trace_sink *sink, const struct trace_header *kernel,
                         uint64_t blocks, struct error *error);
    bool (*block)(struct trace_sink *sink, const struct trace_block *block, struct error *error);
    bool (*end_kernel)(struct trace_sink *sink, struct error *error);
    /* Marks the trace as whole if it `succeeded`, and frees the sink. True if it is whole. */
    bool (*close)(struct trace_sink *sink, bool succeeded, struct error *error);
};

enum trace_format {
    FORMAT_TEXT,
    FORMAT_XZ,
    FORMAT_ZSTD,
    FORMAT_TRACEZ,
    FORMAT_COMPACT,
    FORMAT_COUNT
};

MUST_CHECK bool trace_format_named(const char *name, enum trace_format *format,
                                   struct error *error);

/* Both are null on failure. */
struct trace_sink *trace_stream_sink(struct output *output, struct error *error);

/* With `each`, the directory gets a trace directory for each kernel. */
struct trace_sink *trace_directory_sink(struct output_directory *output, enum trace_format format,
                                        bool each, struct error *error);

#endif

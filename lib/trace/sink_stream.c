#include "trace/sink.h"
#include "trace/writer.h"

#include <stdlib.h>

struct stream_sink {
    struct trace_sink sink;
    struct output *output;
    const struct trace_header *kernel;
    bool has_begun;
};

static bool check_output(const struct stream_sink *stream, struct error *error)
{
    return !ferror(stream->output->file) || output_flush(stream->output, error);
}

static bool begin_app(struct trace_sink *sink, const char *name, struct error *error)
{
    struct stream_sink *stream = (struct stream_sink *)sink;
    trace_write_begin(stream->output->file, name, !stream->has_begun);
    stream->has_begun = true;
    return check_output(stream, error);
}

static bool commands(struct trace_sink *sink, const char *lines, struct error *error)
{
    const struct stream_sink *stream = (struct stream_sink *)sink;
    fputs(lines, stream->output->file);
    return check_output(stream, error);
}

static bool begin_kernel(struct trace_sink *sink, const struct trace_header *kernel,
                         uint64_t blocks, struct error *error)
{
    struct stream_sink *stream = (struct stream_sink *)sink;
    stream->kernel = kernel;
    trace_write_header(stream->output->file, kernel, blocks);
    /* A reader learns from this header that the kernel before has ended. */
    return output_flush(stream->output, error);
}

static bool write_block(struct trace_sink *sink, const struct trace_block *block,
                        struct error *error)
{
    const struct stream_sink *stream = (struct stream_sink *)sink;
    trace_write_block(stream->output->file, stream->kernel, block);
    return check_output(stream, error);
}

static bool end_kernel(struct trace_sink *sink, struct error *error)
{
    return output_flush(((struct stream_sink *)sink)->output, error);
}

static bool close_stream(struct trace_sink *sink, bool succeeded, struct error *error)
{
    struct stream_sink *stream = (struct stream_sink *)sink;
    if (succeeded && stream->has_begun)
        trace_write_end(stream->output->file);
    const bool is_whole = succeeded && output_flush(stream->output, error);
    free(stream);
    return is_whole;
}

struct trace_sink *trace_stream_sink(struct output *output, struct error *error)
{
    struct stream_sink *stream = malloc(sizeof *stream);
    if (!stream) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    *stream = (struct stream_sink){
        .sink = {begin_app, commands, NULL, NULL, begin_kernel, write_block, end_kernel,
                 close_stream},
        .output = output,
    };
    return &stream->sink;
}

#include "trace/stretch.h"

enum { MOST_BYTES = 512 << 10 };

void stretch_keep(struct stretch *stretch, struct program *program, size_t *bytes_used,
                  struct span text, const struct trace_op *ops, uint32_t count,
                  struct pattern *last)
{
    const size_t size = count * sizeof *ops + span_size(text);
    struct trace_op *kept =
        *bytes_used + size <= MOST_BYTES ? trace_program_allocate(program, size) : NULL;
    if (!kept)
        return;
    *bytes_used += size;
    memcpy(mempcpy(kept, ops, count * sizeof *ops), text.start, span_size(text));
    *stretch = (struct stretch){kept, last, count, (uint32_t)span_size(text), stretch->use};
}

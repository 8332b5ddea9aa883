/* A stretch is some lines without addresses, whose text and ops are kept. Where they come again,
 * one compare and one copy read them all. */
#ifndef TRACE_STRETCH_H
#define TRACE_STRETCH_H

#include "base/span.h"
#include "trace/hit_count.h"
#include "trace/program.h"

enum { SHORTEST_STRETCH = 2, LONGEST_STRETCH = 64 };

/* Zeroed, it is empty. */
struct stretch {
    const struct trace_op *ops; /* and after them, the text */
    struct pattern *last;       /* of its last line */
    uint32_t count, size;
    struct hit_count use;
};

/* If `text` begins with the stretch, and there is room for `limit` ops, copies them. */
static inline bool stretch_match(struct stretch *stretch, struct span text, struct trace_op *ops,
                                 size_t limit)
{
    if (!stretch->count || stretch->count > limit || stretch->size > span_size(text) ||
        memcmp(text.start, stretch->ops + stretch->count, stretch->size) != 0)
        return false;
    memcpy(ops, stretch->ops, stretch->count * sizeof *ops);
    stretch->use.hits++;
    return true;
}

/* Replaces the stretch, unless the kernel's stretches have taken all their memory. `*bytes_used`
 * counts that. */
void stretch_keep(struct stretch *stretch, struct program *program, size_t *bytes_used,
                  struct span text, const struct trace_op *ops, uint32_t count,
                  struct pattern *last);

#endif

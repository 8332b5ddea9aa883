/* Goes through a block of the compact form line by line. */
#ifndef TRACE_COMPACT_CURSOR_H
#define TRACE_COMPACT_CURSOR_H

#include "trace/bounds.h"
#include "trace/compact/block.h"
#include "trace/compact/form.h"
#include "trace/compact/path.h"

struct cursor {
    const struct packed_block *block;
    struct forms *forms;
    struct span warps, accesses, remarks; /* what is left of each */
    uint32_t warps_begun;
    struct packed_warp warp;
    uint64_t lines_taken; /* of that warp */
    struct span path;
    struct run run;
    uint32_t run_left;
    struct guesses guesses;
    struct span paths[TRACE_MAX_WARPS]; /* of the warps so far */
};

struct packed_line {
    struct form *form;  /* null if `text` is all of the line */
    struct trace_op op; /* whose `inst` is the form's number */
    struct access access;
    struct span text; /* how the line ends, if the form does not say */
};

enum cursor_event {
    CURSOR_WARP, /* the next one begins */
    CURSOR_LINE,
    CURSOR_END,
    CURSOR_DAMAGE,
};

void cursor_start(struct cursor *cursor, const struct packed_block *block, struct forms *forms,
                  struct span remarks);

/* `line` is filled in for CURSOR_LINE. */
enum cursor_event cursor_next(struct cursor *cursor, struct packed_line *line);

/* Writes that line, up to its `text`, in at most COMPACT_MAX_LINE bytes. Returns the end, or null
 * for want of memory. */
char *cursor_write_line(char *at, const struct cursor *cursor, const struct packed_line *line);

#endif

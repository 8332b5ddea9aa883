/* An open kernel: what the readers of the three forms share. */
#ifndef TRACE_KERNEL_H
#define TRACE_KERNEL_H

#include "trace/assembly.h"
#include "trace/compact/take.h"
#include "trace/digest.h"
#include "trace/header.h"
#include "trace/pattern.h"
#include "trace/recorder.h"

/* An input that holds one kernel after another, and lends itself to each in turn. */
struct stream {
    struct input *input;
    struct trace_kernel *borrower;
    bool is_inside_kernel; /* one was closed before its end */
    bool is_marked;        /* "#gpusim end", or more, is still to come */
    bool is_reported;      /* its bad ending has been */
};

#define STREAM_IS_CUT \
    "the stream is cut short, with no '#gpusim end'; see why the program that wrote it stopped"

struct trace_kernel {
    struct kept_header header;
    struct findings findings;
    char *file;
    struct input *input;   /* null after the kernel's end */
    struct stream *stream; /* null if `input` is the kernel's own */
    bool is_cut;           /* what it lacks has been reported already */

    struct kernel_digest digest;
    struct dialect dialect;
    struct program program;
    struct patterns patterns;
    struct binding binding;
    struct trace_claim *claim; /* the one being made, if a block may be left unfinished */
    struct recorder recorder;
    struct assembly assembly;
    struct raw_kernel *raw; /* null until a raw kernel's first block is asked for */
    struct sparse_set warned_mnemonics;
    bool warned_of_extra_text;
    bool warned_of_masks;
};

/* Reads a header from `stream`, or else from `input`, which the kernel then owns. If the header is
 * damaged and that is only being reported, the result is true and `*kernel` is null. */
MUST_CHECK bool trace_kernel_open(struct stream *stream, struct input *input,
                                  const struct findings *findings, struct trace_kernel **kernel);

/* Readies a stream for its next command. A kernel that is still being read has the rest of its
 * text moved to a temporary file. */
MUST_CHECK bool trace_stream_reclaim(struct stream *stream, const struct findings *findings);

/* Whether a line belongs to the stream rather than to the kernel before it. */
bool trace_ends_kernel(struct span line);

/* Takes the next line if it is an instruction that has been seen before. */
static inline bool trace_take_familiar(struct trace_kernel *kernel, struct step *step)
{
    struct input *input = kernel->input;
    struct span line;
    if ((input->next == input->end && !input_peek(input, &line)) || input->newline_added ||
        !trace_pattern_match(&kernel->patterns, &kernel->dialect, input->next, step))
        return false;
    input->next = step->text.end + 1;
    input->line++;
    return true;
}

/* Decodes the instruction on the input's current line. `text` is trimmed; `line_end` is its LF. */
MUST_CHECK bool trace_decode(struct trace_kernel *kernel, struct span text, const char *line_end,
                             struct step *step, struct defect *defect);

/* Adds a decoded line to the warp that is being read. */
MUST_CHECK bool trace_add_grouped_step(struct trace_kernel *kernel, const struct step *step,
                                       uint64_t line);

/* Each sets `*block`, or leaves it null at the kernel's end. */
MUST_CHECK bool trace_next_grouped_block(struct trace_kernel *kernel, struct trace_block **block);
MUST_CHECK bool trace_next_raw_block(struct trace_kernel *kernel, struct trace_block **block);
void trace_raw_free(struct raw_kernel *raw);

#endif

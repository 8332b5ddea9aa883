/* The fast way to read an instruction line: recognise it as one seen before.
 *
 * Two executions of an instruction differ only in mask and addresses, so the rest of its text is
 * kept as a pattern. Each pattern remembers which came after it last time, and that guess is
 * nearly always right, so a line costs a compare. Whatever does not match exactly is left to
 * trace_parse_line, which is the definition of the syntax. */
#ifndef TRACE_PATTERN_H
#define TRACE_PATTERN_H

#include "trace/program.h"

/* Zeroed, it is empty. */
struct patterns {
    struct pattern *last; /* the one that matched the previous line */
    struct pattern **buckets;
    uint32_t bucket_count;
    uint32_t count;
    size_t stretch_bytes;
};

/* Reads the line at `text`, which ends in LF and has INPUT_SLACK bytes after that. False if it is
 * not recognised; otherwise the next line starts just after `step->text.end`. */
bool trace_pattern_match(struct patterns *patterns, const struct dialect *dialect, const char *text,
                         struct step *step);

/* Where a run of ops is being appended. There must be room for `limit` more, with their words. */
struct op_run {
    struct trace_op *ops;
    uint64_t *words;
    size_t limit;
};

/* The same for many lines of `input` at once, which must have no columns. It stops at any line
 * that the block's assembly has to look at. Returns how many it took, and moves the run on. */
size_t trace_pattern_match_run(struct patterns *patterns, struct program *program,
                               const struct dialect *dialect, struct input *input,
                               struct op_run *run);

/* Remembers a line that was parsed in full, if it is of a kind that can be matched. */
void trace_pattern_learn(struct patterns *patterns, struct program *program,
                         const struct dialect *dialect, const struct line *line,
                         const struct step *step);

void trace_patterns_free(struct patterns *patterns);

#endif

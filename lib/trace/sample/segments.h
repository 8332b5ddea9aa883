/* Sampling within a long kernel.
 *
 * A wave is as many blocks as the largest GPU holds at once. The first wave and the last are the
 * kernel's ends. The rest are cut into segments of about three, from which a sample is drawn. A
 * simulator lets the first wave of a segment bring the GPU to a steady state, measures the others,
 * and takes the segments that were skipped to go at the same rate.
 *
 * The ends are kept too, unless the kernel is so long and so even that one segment can stand alone
 * for all of it. */
#ifndef TRACE_SAMPLE_SEGMENTS_H
#define TRACE_SAMPLE_SEGMENTS_H

#include "trace/sample/spool.h"

/* Zeroed, it can be freed. */
struct segments {
    struct spool spool;
    struct profiler *profiler;
    uint64_t wave;
    bool is_brief;  /* a wave is, if its blocks are like the first */
    uint64_t count; /* between the first wave and the last */
    uint64_t current;
    uint64_t blocks_read;
    struct profile profile;       /* of the current one */
    uint64_t lone_end;            /* likewise: see struct spooled */
    struct profile whole, middle; /* with the ends, and without */
    struct warm_runs runs;

    /* Known at the end. */
    uint64_t kept_blocks, kept_insts;
    double error;
    size_t lone; /* the unit that stands alone, or 0 if the ends are kept */
};

/* Whether a kernel, whose first block this is, is long enough to cut and can be. */
bool segments_suit(const struct trace_header *kernel, const struct trace_block *first,
                   uint32_t sms);

/* The profiler must be on the kernel already. */
MUST_CHECK bool segments_begin(struct segments *segments, struct profiler *profiler,
                               const struct trace_block *first, uint32_t sms,
                               struct strata_goal goal, struct error *error);
MUST_CHECK bool segments_add(struct segments *segments, const struct trace_block *block,
                             struct error *error);

/* Draws the sample. */
MUST_CHECK bool segments_end(struct segments *segments, struct error *error);

/* The warming records come before the kernel. Its text starts with its header, and ends with a
 * record of any blocks after the last that is kept. */
MUST_CHECK bool segments_write_warming(struct segments *segments, FILE *file, struct error *error);
MUST_CHECK bool segments_write_kernel(struct segments *segments, FILE *file, struct error *error);

void segments_free(struct segments *segments);

#endif

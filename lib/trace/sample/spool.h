/* Where the candidates of a sample wait, in a temporary file, until the choice is made; and what
 * the units between them touched. */
#ifndef TRACE_SAMPLE_SPOOL_H
#define TRACE_SAMPLE_SPOOL_H

#include "trace/sample/strata.h"

struct extent {
    uint64_t start, end;
};

struct spooled {
    struct extent commands, text;
    struct extent before; /* the runs of the units that were dropped since the last candidate */
    struct extent own;    /* its own runs, in case it is dropped too */
    uint64_t blocks_before, blocks;
    uint64_t lone_end; /* of a segment's text, if it comes to stand alone */
};

struct spool {
    FILE *file; /* write a unit's text here */
    struct strata strata;
    struct recency *skipped;
    struct spooled *units;
    struct choice *choices;
    size_t count, unit_capacity, choice_capacity;
    struct warm_runs runs; /* for working in */
    uint64_t end;          /* of the last candidate */
};

/* After a failure of any of these, only spool_close may be called. A zeroed spool can be closed. */
MUST_CHECK bool spool_open(struct spool *spool, struct strata_goal goal, struct error *error);
void spool_close(struct spool *spool);

uint64_t spool_position(const struct spool *spool);

/* Each ends the unit whose text has just been written, given what it touched. */
MUST_CHECK bool spool_keep(struct spool *spool, struct spooled unit, const struct warm_runs *runs,
                           struct error *error);
MUST_CHECK bool spool_drop(struct spool *spool, const struct warm_runs *runs, struct error *error);

/* Call for each unit in turn, once the choices are made. For one that is kept, it leaves in `runs`
 * what was touched since the last that was. */
MUST_CHECK bool spool_gather(struct spool *spool, size_t unit, struct error *error);

/* Counts what a unit touched as skipped. spool_gather does so for each that is not kept. */
MUST_CHECK bool spool_skip(struct spool *spool, size_t unit, struct error *error);

/* After the last unit: leaves in `runs` what has been touched since the last that was kept. */
MUST_CHECK bool spool_take_skipped(struct spool *spool, struct error *error);

MUST_CHECK bool spool_copy(struct spool *spool, struct extent extent, FILE *to,
                           struct error *error);

#endif

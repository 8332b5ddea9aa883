#include "trace/sample/spool.h"

#include "base/array.h"
#include "base/bits.h"
#include "base/scratch.h"

#include <stdlib.h>
#include <unistd.h>

enum { RUNS_AT_ONCE = 2048, COPY_SIZE = 64 << 10 };

bool spool_open(struct spool *spool, struct strata_goal goal, struct error *error)
{
    *spool = (struct spool){.strata.goal = goal, .skipped = recency_create()};
    if (!spool->skipped)
        return FAIL_NO_MEMORY(error);
    spool->file = scratch_open_file();
    return spool->file || FAIL_SCRATCH(error);
}

void spool_close(struct spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    strata_free(&spool->strata);
    recency_destroy(spool->skipped);
    free(spool->units);
    free(spool->choices);
    free(spool->runs.items);
    *spool = (struct spool){0};
}

uint64_t spool_position(const struct spool *spool)
{
    return (uint64_t)ftello(spool->file);
}

static struct extent write_runs(struct spool *spool, const struct warm_runs *runs)
{
    const uint64_t start = spool_position(spool);
    if (runs->count)
        fwrite(runs->items, sizeof *runs->items, runs->count, spool->file);
    return (struct extent){start, spool_position(spool)};
}

bool spool_take_skipped(struct spool *spool, struct error *error)
{
    spool->runs.count = 0;
    const bool ok = recency_take(spool->skipped, MARK_KERNEL, &spool->runs);
    recency_clear(spool->skipped);
    return ok || FAIL_NO_MEMORY(error);
}

bool spool_keep(struct spool *spool, struct spooled unit, const struct warm_runs *runs,
                struct error *error)
{
    if (!ARRAY_RESERVE(spool->units, spool->unit_capacity, spool->count + 1) ||
        !ARRAY_RESERVE(spool->choices, spool->choice_capacity, spool->count + 1))
        return FAIL_NO_MEMORY(error);
    if (!spool_take_skipped(spool, error))
        return false;
    unit.before = write_runs(spool, &spool->runs);
    unit.own = write_runs(spool, runs);
    spool->end = unit.own.end;
    spool->choices[spool->count] = (struct choice){0};
    spool->units[spool->count++] = unit;
    return (fflush(spool->file) == 0 && !ferror(spool->file)) || FAIL_SCRATCH(error);
}

bool spool_drop(struct spool *spool, const struct warm_runs *runs, struct error *error)
{
    recency_apply(spool->skipped, runs->items, runs->count);
    return fseeko(spool->file, (off_t)spool->end, SEEK_SET) == 0 || FAIL_SCRATCH(error);
}

/* Reads the next piece of an extent, and shortens it. Returns the size, or 0 on failure. */
static size_t read_piece(const struct spool *spool, struct extent *extent, void *piece, size_t most)
{
    const size_t size = min_u64(extent->end - extent->start, most);
    const ssize_t count = pread(fileno(spool->file), piece, size, (off_t)extent->start);
    extent->start += size;
    return count == (ssize_t)size ? size : 0;
}

static bool apply_runs(struct spool *spool, struct extent extent, struct error *error)
{
    struct warm_run runs[RUNS_AT_ONCE];
    while (extent.start < extent.end) {
        const size_t size = read_piece(spool, &extent, runs, sizeof runs);
        if (!size)
            return FAIL_SCRATCH(error);
        recency_apply(spool->skipped, runs, size / sizeof *runs);
    }
    return true;
}

bool spool_skip(struct spool *spool, size_t unit, struct error *error)
{
    return apply_runs(spool, spool->units[unit].own, error);
}

bool spool_gather(struct spool *spool, size_t unit, struct error *error)
{
    if (unit == 0)
        recency_clear(spool->skipped); /* nothing follows what came after the last candidate */
    return apply_runs(spool, spool->units[unit].before, error) &&
           (spool->choices[unit].kept ? spool_take_skipped(spool, error)
                                      : spool_skip(spool, unit, error));
}

bool spool_copy(struct spool *spool, struct extent extent, FILE *to, struct error *error)
{
    char piece[COPY_SIZE];
    while (extent.start < extent.end && !ferror(to)) {
        const size_t size = read_piece(spool, &extent, piece, sizeof piece);
        if (!size)
            return FAIL_SCRATCH(error);
        fwrite(piece, 1, size, to);
    }
    return true;
}

#include "trace/sample/warmer.h"

#include "base/array.h"
#include "trace/sample/lead_in.h"
#include "trace/sample/profile.h"

#include <stdlib.h>

/* With a job for each kernel, a job reads all the commands given so far. Once they are this many
 * runs longer than twice the last whole record, a new whole record takes their place. */
enum { SLACK_RUNS = 4096 };

/* Blocks that touch less than this fit in any GPU's L2, so their order hardly matters. */
enum { LEAD_IN_LEAST_BYTES = 1 << 20 };

/* A lead-in waits through this many small kernels for one that it suits. */
enum { LEAD_IN_PATIENCE = 8 };

struct warmer {
    struct trace_sink *sink;
    uint64_t lead_in_insts;
    struct profiler profiler;
    struct profile profile;

    /* These two stop where a lead-in starts. */
    struct recency *passed;     /* since the last record */
    struct recency *everything; /* null unless each kernel is a job */
    struct warm_runs record;
    uint64_t runs_given, whole_runs;

    /* The current kernel, or the last. */
    bool is_passed_over;
    struct warm_runs runs; /* of the commands before it, and at its end of it too */
    size_t given;          /* so many of them went out as they were, for all later kernels to see */
    bool is_recording;     /* into `lead_in` */

    /* While a lead-in waits, what was touched from its start on is held back. */
    struct lead_in lead_in;
    struct warm_runs held;
    size_t lead_in_runs; /* the first of `held` */
    uint64_t blocks_before_lead_in;
    uint32_t kernels_since_lead_in;
};

struct warmer *warmer_create(struct trace_sink *sink, uint64_t lead_in_insts)
{
    struct warmer *warmer = calloc(1, sizeof *warmer);
    if (!warmer)
        return NULL;
    const bool each = sink->forget_commands != NULL;
    warmer->sink = sink;
    warmer->lead_in_insts = lead_in_insts;
    warmer->passed = recency_create();
    warmer->everything = each ? recency_create() : NULL;
    if (profiler_init(&warmer->profiler) && warmer->passed && (!each || warmer->everything))
        return warmer;
    warmer_destroy(warmer);
    return NULL;
}

void warmer_destroy(struct warmer *warmer)
{
    if (!warmer)
        return;
    profiler_free(&warmer->profiler);
    recency_destroy(warmer->passed);
    recency_destroy(warmer->everything);
    lead_in_drop(&warmer->lead_in);
    free(warmer->runs.items);
    free(warmer->held.items);
    free(warmer->record.items);
    free(warmer);
}

static bool lead_in_waits(const struct warmer *warmer)
{
    return warmer->held.count != 0;
}

/* ---- Writing ---- */

/* `blocks` is the application's count of them, or null to leave the dispatcher where it is. */
static bool write_runs(struct trace_sink *sink, const uint64_t *blocks,
                       const struct warm_runs *runs, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        return FAIL_NO_MEMORY(error);
    if (blocks)
        trace_write_block_count(file, *blocks);
    trace_write_warm(file, runs, (struct warm_place){0});
    const bool is_whole = !ferror(file);
    const bool ok = ((fclose(file) == 0 && is_whole) || FAIL_NO_MEMORY(error)) &&
                    sink->commands(sink, text, error);
    free(text);
    return ok;
}

static bool write_record(struct warmer *warmer, struct error *error)
{
    struct trace_sink *sink = warmer->sink;
    struct warm_runs *record = &warmer->record;
    const bool replaces =
        warmer->everything && warmer->runs_given > 2 * warmer->whole_runs + SLACK_RUNS;
    record->count = 0;
    if (!recency_take(replaces ? warmer->everything : warmer->passed, MARK_KERNEL, record))
        return FAIL_NO_MEMORY(error);
    recency_clear(warmer->passed);
    warmer->whole_runs = replaces ? record->count : warmer->whole_runs;
    warmer->runs_given = (replaces ? 0 : warmer->runs_given) + record->count + 1;

    const uint64_t blocks =
        lead_in_waits(warmer) ? warmer->blocks_before_lead_in : warmer->profiler.blocks;
    return (!replaces || sink->forget_commands(sink, error)) &&
           write_runs(sink, warmer->is_passed_over ? &blocks : NULL, record, error);
}

/* The lead-in, as blocks if it suits the kernel and else as a record; then what came after it. */
static bool write_held(struct warmer *warmer, const struct trace_header *kernel,
                       struct error *error)
{
    struct trace_sink *sink = warmer->sink;
    const uint64_t *blocks = &warmer->profiler.blocks;
    if (sink->stop_sharing)
        sink->stop_sharing(sink);
    if (!lead_in_suits(kernel))
        return write_runs(sink, blocks, &warmer->held, error);
    const struct warm_runs after = {.items = warmer->held.items + warmer->lead_in_runs,
                                    .count = warmer->held.count - warmer->lead_in_runs};
    return lead_in_write(&warmer->lead_in, sink, error) &&
           write_runs(sink, warmer->kernels_since_lead_in ? blocks : NULL, &after, error);
}

/* ---- Keeping track ---- */

/* Empties `runs` into the records to come. */
static void pass_on(struct warmer *warmer, struct warm_runs *runs, size_t given)
{
    warmer->runs_given += given;
    if (runs->count > given)
        recency_apply(warmer->passed, runs->items + given, runs->count - given);
    if (warmer->everything)
        recency_apply(warmer->everything, runs->items, runs->count);
    runs->count = 0;
}

static void pass_on_current(struct warmer *warmer)
{
    pass_on(warmer, &warmer->runs, warmer->given);
    warmer->given = 0;
}

static void release_lead_in(struct warmer *warmer)
{
    pass_on(warmer, &warmer->held, 0);
    lead_in_drop(&warmer->lead_in);
}

static bool hold_current(struct warmer *warmer, struct error *error)
{
    struct warm_runs *held = &warmer->held;
    if (!ARRAY_RESERVE(held->items, held->capacity, held->count + warmer->runs.count))
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < warmer->runs.count; i++)
        held->items[held->count++] = warmer->runs.items[i];
    warmer->runs.count = 0;
    return true;
}

static uint64_t bytes_touched(const struct warm_runs *runs)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < runs->count; i++)
        bytes += runs->items[i].kind == WARM_SECTORS ? runs->items[i].bytes : 0;
    return bytes;
}

/* ---- Following the trace ---- */

bool warmer_command(struct warmer *warmer, const struct trace_command *command)
{
    struct warm_runs *runs = &warmer->runs;
    if (!ARRAY_RESERVE(runs->items, runs->capacity, runs->count + WARM_RUNS_A_LINE))
        return false;
    if (command->kind == TRACE_COPY) {
        runs->items[runs->count++] =
            (struct warm_run){command->copy.address, command->copy.bytes, .kind = WARM_COPY};
        return true;
    }
    const struct trace_warm *warm = command->warm;
    if (warm->has_block_count)
        warmer->profiler.blocks = warm->block_count;
    if (warm->count && warm->runs->kind == WARM_SECTORS)
        recency_apply(warmer->profiler.history, warm->runs, warm->count);
    for (uint32_t i = 0; i < warm->count; i++)
        runs->items[runs->count++] = warm->runs[i];
    return true;
}

bool warmer_begin_kernel(struct warmer *warmer, const struct trace_header *kernel, bool is_picked,
                         struct error *error)
{
    const bool waits = lead_in_waits(warmer);
    if (is_picked &&
        !(write_record(warmer, error) && (!waits || write_held(warmer, kernel, error))))
        return false;
    warmer->is_passed_over = !is_picked || warmer->everything;
    const bool shares_commands = is_picked && !(waits && warmer->everything);
    warmer->given = shares_commands ? warmer->runs.count : 0;
    if (!warmer->is_passed_over)
        warmer->held.count = 0; /* later kernels run after what has just been written */
    if (!warmer->is_passed_over || lead_in_suits(kernel) ||
        warmer->kernels_since_lead_in == LEAD_IN_PATIENCE)
        release_lead_in(warmer);
    warmer->profile = (struct profile){0};
    profiler_begin_kernel(&warmer->profiler, kernel);
    return true;
}

/* What the kernel has touched so far goes into the record before the lead-in. */
static bool start_recording(struct warmer *warmer, struct error *error)
{
    struct recency *history = warmer->profiler.history;
    if (!recency_take(history, MARK_KERNEL, &warmer->runs))
        return FAIL_NO_MEMORY(error);
    recency_set_mark(history, MARK_KERNEL);
    pass_on_current(warmer);
    warmer->is_recording = true;
    warmer->blocks_before_lead_in = warmer->profiler.blocks;
    return true;
}

bool warmer_block(struct warmer *warmer, const struct trace_block *block, struct error *error)
{
    const struct trace_header *kernel = warmer->profiler.kernel;
    struct lead_in *lead_in = &warmer->lead_in;
    const uint64_t place = warmer->profile.blocks;
    if (place == 0 && warmer->is_passed_over && lead_in_suits(kernel) &&
        !lead_in_begin(lead_in, kernel, block, warmer->lead_in_insts, error))
        return false;
    if (lead_in->file && !lead_in_waits(warmer) && place == lead_in->first_block &&
        !start_recording(warmer, error))
        return false;
    if (warmer->is_recording && lead_in->file)
        lead_in_add(lead_in, kernel, block, warmer->lead_in_insts);
    profile_block(&warmer->profiler, block, &warmer->profile);
    return true;
}

bool warmer_end_kernel(struct warmer *warmer, struct error *error)
{
    const bool has_recorded = warmer->is_recording && warmer->lead_in.file;
    warmer->is_recording = false;
    if (warmer->is_passed_over &&
        !profiler_end_kernel(&warmer->profiler, &warmer->profile, &warmer->runs))
        return FAIL_NO_MEMORY(error);
    if (lead_in_waits(warmer)) {
        warmer->kernels_since_lead_in++;
        return hold_current(warmer, error);
    }
    if (has_recorded && bytes_touched(&warmer->runs) >= LEAD_IN_LEAST_BYTES) {
        warmer->kernels_since_lead_in = 0;
        warmer->lead_in_runs = warmer->runs.count;
        return hold_current(warmer, error);
    }
    lead_in_drop(&warmer->lead_in);
    pass_on_current(warmer);
    return true;
}

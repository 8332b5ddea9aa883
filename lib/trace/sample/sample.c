#include "trace/sample/sample.h"

#include "base/array.h"
#include "base/bits.h"
#include "base/fnv.h"
#include "base/text.h"
#include "stat/stat.h"
#include "trace/sample/segments.h"
#include "trace/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A segment is a mean of many blocks, but it is timed in the midst of queues that ebb and flow. */
static const struct noise launch_noise = {.least = 0.01, .irregular = 0.03};
static const struct noise segment_noise = {
    .least = 0.005, .irregular = 0.015, .memory_bound = 0.015};

struct sampler {
    const struct sample_options *options;
    struct output *output;
    bool has_written;

    /* The current application. */
    char *app; /* null before the first */
    struct profiler profiler;
    struct spool spool;
    uint64_t launches, warp_insts;
    uint64_t *costs; /* of each candidate: its warp instructions that are kept */
    size_t cost_capacity;
    bool has_cut_kernel;
    bool follows_copy;     /* the host has copied data since the last launch */
    struct warm_runs runs; /* the host copies since the last launch; at its end, its accesses too */

    /* The current launch. */
    struct spooled unit;
    struct profile profile;
    struct segments segments; /* in use if it has a profiler */
};

/* Of the interval that the user asks for, a part is set aside for what warming gets wrong. */
static struct strata_goal goal_for(const struct sample_options *options, struct noise noise)
{
    const double left =
        sqrt(fmax(pow(options->error, 2) - pow(TRACE_SAMPLE_BIAS, 2), pow(options->error / 2, 2)));
    return (struct strata_goal){left / STAT_Z_95, noise, options->seed};
}

/* ---- Reading launches ---- */

/* Launches of a family ran the same code in blocks of one shape, and about as many. A host copy
 * warms the caches of some GPUs and not of others, so those that follow one are kept apart. */
static uint64_t family_of(const struct sampler *sampler)
{
    const struct trace_header *kernel = sampler->profiler.kernel;
    const uint64_t blocks = trace_volume(kernel->grid);
    const uint64_t dropped_bits = max_u64(highest_bit(blocks), 5) - 5;
    const uint64_t parts[] = {
        sampler->profiler.code.hash,
        warm_name_hash(kernel->name),
        fnv_add(FNV_START, kernel->block, sizeof kernel->block),
        blocks & ~low_bits(dropped_bits),
        kernel->shared_bytes,
        kernel->registers,
        kernel->binary_version,
        kernel->stream,
        sampler->follows_copy,
    };
    return fnv_add(FNV_START, parts, sizeof parts);
}

static void spool_command(void *context, const char *line)
{
    fprintf(((struct sampler *)context)->spool.file, "%s\n", line);
}

static bool refuse_sampled(struct position where, struct error *error)
{
    return FAIL(error, STATUS_INPUT, where,
                "this trace has been sampled or warmed already; give the whole trace");
}

static bool add_command(void *context, const struct trace_command *command, struct error *error)
{
    struct sampler *sampler = context;
    struct warm_runs *runs = &sampler->runs;
    if (command->kind == TRACE_WARM)
        return refuse_sampled((struct position){sampler->app, 0}, error);
    if (!ARRAY_RESERVE(runs->items, runs->capacity, runs->count + 1))
        return FAIL_NO_MEMORY(error);
    runs->items[runs->count++] =
        (struct warm_run){command->copy.address, command->copy.bytes, .kind = WARM_COPY};
    sampler->follows_copy = true;
    spool_command(sampler, command->text);
    return true;
}

static bool begin_kernel(void *context, const struct trace_header *kernel, bool *is_wanted,
                         struct error *error)
{
    struct sampler *sampler = context;
    *is_wanted = true;
    if (kernel->sample.weight)
        return refuse_sampled((struct position){kernel->file, kernel->line}, error);
    const uint64_t start = spool_position(&sampler->spool);
    sampler->unit = (struct spooled){.commands = {sampler->spool.end, start},
                                     .text = {start, start},
                                     .blocks_before = sampler->profiler.blocks};
    sampler->profile = (struct profile){0};
    profiler_begin_kernel(&sampler->profiler, kernel);
    return true;
}

static void write_header(struct sampler *sampler)
{
    const struct trace_header *kernel = sampler->profiler.kernel;
    trace_write_header(sampler->spool.file, kernel, trace_volume(kernel->grid));
}

static bool add_block(void *context, const struct trace_block *block, struct error *error)
{
    struct sampler *sampler = context;
    const struct sample_options *options = sampler->options;
    const struct trace_header *kernel = sampler->profiler.kernel;
    const bool is_first = sampler->profiler.blocks == sampler->unit.blocks_before;
    if (is_first && segments_suit(kernel, block, options->sms) &&
        !segments_begin(&sampler->segments, &sampler->profiler, block, options->sms,
                        goal_for(options, segment_noise), error))
        return false;
    if (sampler->segments.profiler)
        return segments_add(&sampler->segments, block, error);
    if (is_first)
        write_header(sampler);
    profile_block(&sampler->profiler, block, &sampler->profile);
    trace_write_block(sampler->spool.file, kernel, block);
    return true;
}

static bool write_segments(struct sampler *sampler, struct error *error)
{
    struct spool *spool = &sampler->spool;
    struct segments *segments = &sampler->segments;
    sampler->has_cut_kernel |= segments->kept_blocks < segments->whole.blocks;
    if (!segments_write_warming(segments, spool->file, error))
        return false;
    sampler->unit.commands.end = sampler->unit.text.start = spool_position(spool);
    return segments_write_kernel(segments, spool->file, error);
}

static bool keep_launch(struct sampler *sampler, uint64_t cost, struct error *error)
{
    struct spool *spool = &sampler->spool;
    if (!ARRAY_RESERVE(sampler->costs, sampler->cost_capacity, spool->count + 1))
        return FAIL_NO_MEMORY(error);
    sampler->costs[spool->count] = cost;
    sampler->unit.blocks = sampler->profiler.blocks - sampler->unit.blocks_before;
    if (sampler->segments.profiler && !write_segments(sampler, error))
        return false;
    if (!sampler->unit.blocks)
        write_header(sampler);
    sampler->unit.text.end = spool_position(spool);
    return spool_keep(spool, sampler->unit, &sampler->runs, error);
}

static bool end_kernel(void *context, struct error *error)
{
    struct sampler *sampler = context;
    struct segments *segments = &sampler->segments;
    if (segments->profiler && !segments_end(segments, error))
        return false;
    struct profile *profile = segments->profiler ? &segments->whole : &sampler->profile;
    if (!profiler_end_kernel(&sampler->profiler, profile, &sampler->runs))
        return FAIL_NO_MEMORY(error);
    const struct offer offer = {
        .family = family_of(sampler),
        .features = profile_features(&sampler->profiler, profile, FULL_EXPOSURE),
        .cost = segments->profiler ? segments->kept_insts : profile->warp_insts,
        .number = (uint32_t)sampler->spool.count,
    };
    sampler->follows_copy = false;
    bool is_candidate = false;
    if (!strata_offer(&sampler->spool.strata, &offer, &is_candidate))
        return FAIL_NO_MEMORY(error);
    sampler->launches++;
    sampler->warp_insts += profile->warp_insts;
    const bool ok = is_candidate ? keep_launch(sampler, offer.cost, error)
                                 : spool_drop(&sampler->spool, &sampler->runs, error);
    sampler->runs.count = 0;
    segments_free(segments);
    return ok;
}

/* ---- Writing an application ---- */

static bool write_launch(struct sampler *sampler, size_t number, bool is_sampled,
                         struct error *error)
{
    struct spool *spool = &sampler->spool;
    const struct choice *choice = &spool->choices[number];
    FILE *file = sampler->output->file;
    if (!spool_copy(spool, spool->units[number].commands, file, error))
        return false;
    if (is_sampled)
        fprintf(file,
                "-sample weight = %" PRIu64 "\n-sample group = %" PRIu64
                "\n-sample launches = %" PRIu64 "\n-sample kept = %" PRIu64
                "\n-sample spread = %.0f\n",
                choice->weight, choice->group, choice->members, choice->kept,
                ceil(choice->spread * TRACE_SAMPLE_SCALE));
    return spool_copy(spool, spool->units[number].text, file, error) &&
           output_flush(sampler->output, error);
}

static bool write_launches(struct sampler *sampler, bool is_sampled, struct error *error)
{
    struct spool *spool = &sampler->spool;
    uint64_t blocks = 0;
    for (size_t i = 0; i < spool->count; i++) {
        const struct spooled *unit = &spool->units[i];
        if (!spool_gather(spool, i, error))
            return false;
        if (!spool->choices[i].kept)
            continue;
        if (unit->blocks_before != blocks)
            trace_write_block_count(sampler->output->file, unit->blocks_before);
        blocks = unit->blocks_before + unit->blocks;
        trace_write_warm(sampler->output->file, &spool->runs, (struct warm_place){0});
        if (!write_launch(sampler, i, is_sampled, error))
            return false;
    }
    return true;
}

static void report(const struct sampler *sampler, bool is_sampled, uint64_t launches,
                   uint64_t insts)
{
    FILE *notes = sampler->options->notes;
    if (!notes)
        return;
    fputs("trace-sample: ", notes);
    text_put_terminal(notes, sampler->app);
    if (!is_sampled) {
        fputs(": nothing can be saved within the error, so everything is kept\n", notes);
        return;
    }
    fprintf(notes,
            ": kept %" PRIu64 " of %" PRIu64 " launches and %" PRIu64 " of %" PRIu64
            " warp instructions, %.1f times fewer\n",
            launches, sampler->launches, insts, sampler->warp_insts,
            (double)sampler->warp_insts / (double)max_u64(insts, 1));
}

static bool end_app(struct sampler *sampler, struct error *error)
{
    struct spool *spool = &sampler->spool;
    double expected = 0;
    if (!sampler->app)
        return true;
    if (!strata_choose(&spool->strata, spool->choices, &expected))
        return FAIL_NO_MEMORY(error);
    uint64_t launches = 0;
    uint64_t insts = 0;
    for (size_t i = 0; i < spool->count; i++) {
        launches += spool->choices[i].kept != 0;
        insts += spool->choices[i].kept ? sampler->costs[i] : 0;
    }
    const bool is_sampled = launches < sampler->launches || sampler->has_cut_kernel;
    const struct extent last_commands = {spool->end, spool_position(spool)};
    fflush(spool->file);
    trace_write_begin(sampler->output->file, sampler->app, !sampler->has_written);
    sampler->has_written = true;
    if (!write_launches(sampler, is_sampled, error) ||
        !spool_copy(spool, last_commands, sampler->output->file, error))
        return false;
    report(sampler, is_sampled, launches, insts);
    return true;
}

static void forget_app(struct sampler *sampler)
{
    free(sampler->app);
    free(sampler->costs);
    free(sampler->runs.items);
    profiler_free(&sampler->profiler);
    spool_close(&sampler->spool);
    segments_free(&sampler->segments);
    *sampler = (struct sampler){.options = sampler->options,
                                .output = sampler->output,
                                .has_written = sampler->has_written};
}

static bool begin_app(void *context, const char *name, struct error *error)
{
    struct sampler *sampler = context;
    if (!end_app(sampler, error))
        return false;
    forget_app(sampler);
    sampler->app = strdup(name);
    if (!sampler->app || !profiler_init(&sampler->profiler))
        return FAIL_NO_MEMORY(error);
    return spool_open(&sampler->spool, goal_for(sampler->options, launch_noise), error);
}

bool trace_sample(const struct trace_inputs *inputs, const struct sample_options *options,
                  struct output *output, struct error *error)
{
    static const struct trace_visitor visitor = {begin_app, add_command, begin_kernel, add_block,
                                                 end_kernel};
    struct sampler sampler = {.options = options, .output = output};
    const struct trace_options reading = {
        .keep_text = true, .context = &sampler, .other_command = spool_command};
    const bool ok = trace_walk(inputs, reading, &visitor, error) && end_app(&sampler, error);
    if (ok)
        trace_write_end(output->file);
    forget_app(&sampler);
    return ok && output_flush(output, error);
}

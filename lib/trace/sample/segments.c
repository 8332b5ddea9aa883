#include "trace/sample/segments.h"

#include "base/bits.h"
#include "trace/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { SEGMENT_WAVES = 3, FEWEST_SEGMENTS = 3 };

/* A wave is brief if it gives an SM fewer warp instructions than this. It is then only a few trips
 * to memory long: they do not hide behind its work, and an empty GPU takes many waves to settle.
 * So several brief waves are taken together as one. */
enum { BRIEF_WAVE_INSTS = 16384, MOST_BRIEF_WAVES = 4 };

/* What leaving out the ends costs, as standard deviations. Blocks that start together are not yet
 * out of step when they are measured, which changes the rate by this fraction. And the last wave is
 * fuller or emptier than it should be, which changes the time by this many waves. */
#define SUDDEN_START 0.007
#define RAGGED_END 0.4

static uint64_t insts_a_wave(const struct trace_header *kernel, const struct trace_block *first)
{
    return max_u64(1, first->op_count * profile_blocks_per_sm(kernel));
}

static uint64_t wave_of(const struct trace_header *kernel, const struct trace_block *first,
                        uint32_t sms)
{
    const uint64_t together =
        min_u64(MOST_BRIEF_WAVES, divide_up(BRIEF_WAVE_INSTS, insts_a_wave(kernel, first)));
    return together * sms * profile_blocks_per_sm(kernel);
}

/* A segment that stands alone is cut down to two halves of this many blocks, one to settle and one
 * to measure. A GPU that holds more than a half, and so would not settle, is refused. */
static uint64_t lone_half(const struct segments *segments)
{
    return segments->wave + segments->wave / 4;
}

/* A simulator ends a stretch when it comes to the block after. */
static uint64_t lone_blocks(const struct segments *segments)
{
    return 2 * lone_half(segments) + 1;
}

/* Blocks that wait for their peers must not be parted from them. */
bool segments_suit(const struct trace_header *kernel, const struct trace_block *first, uint32_t sms)
{
    return !first->reaches_peers && trace_volume(kernel->grid) / wave_of(kernel, first, sms) >=
                                        2 + FEWEST_SEGMENTS * SEGMENT_WAVES;
}

bool segments_begin(struct segments *segments, struct profiler *profiler,
                    const struct trace_block *first, uint32_t sms, struct strata_goal goal,
                    struct error *error)
{
    const uint64_t wave = wave_of(profiler->kernel, first, sms);
    *segments = (struct segments){
        .profiler = profiler,
        .wave = wave,
        .is_brief = insts_a_wave(profiler->kernel, first) < BRIEF_WAVE_INSTS,
        .count = (trace_volume(profiler->kernel->grid) / wave - 2) / SEGMENT_WAVES,
    };
    return spool_open(&segments->spool, goal, error);
}

/* How many blocks have been read when the current segment ends. The first wave is number 0. */
static uint64_t end_of_segment(const struct segments *segments)
{
    const uint64_t middle = trace_volume(segments->profiler->kernel->grid) - 2 * segments->wave;
    if (segments->current > segments->count)
        return UINT64_MAX;
    const uint64_t longer = middle % segments->count;
    return segments->wave + middle / segments->count * segments->current +
           (segments->current < longer ? segments->current : longer);
}

static struct features features_of(const struct segments *segments, const struct profile *profile)
{
    const struct profiler *profiler = segments->profiler;
    const double exposure =
        segments->is_brief ? FULL_EXPOSURE : profile_exposure(profiler, profile);
    return profile_features(profiler, profile, exposure);
}

static bool end_segment(struct segments *segments, bool is_first_or_last, struct error *error)
{
    struct spool *spool = &segments->spool;
    struct recency *history = segments->profiler->history;
    const struct profile profile = segments->profile;
    const struct offer offer = {
        .features = features_of(segments, &profile),
        .cost = profile.warp_insts,
        .number = (uint32_t)spool->count,
    };
    bool is_candidate = true;
    segments->runs.count = 0;
    if (!recency_take(history, MARK_SEGMENT, &segments->runs) ||
        (!is_first_or_last && !strata_offer(&spool->strata, &offer, &is_candidate)))
        return FAIL_NO_MEMORY(error);
    recency_set_mark(history, MARK_SEGMENT);
    profile_add(&segments->whole, &profile);
    if (!is_first_or_last)
        profile_add(&segments->middle, &profile);
    segments->profile = (struct profile){0};
    segments->current++;
    const struct spooled unit = {.text = {spool->end, spool_position(spool)},
                                 .blocks = profile.blocks,
                                 .lone_end = segments->lone_end};
    return is_candidate ? spool_keep(spool, unit, &segments->runs, error)
                        : spool_drop(spool, &segments->runs, error);
}

bool segments_add(struct segments *segments, const struct trace_block *block, struct error *error)
{
    if (segments->blocks_read == 0)
        recency_set_mark(segments->profiler->history, MARK_SEGMENT);
    if (segments->blocks_read++ == end_of_segment(segments) &&
        !end_segment(segments, segments->current == 0, error))
        return false;
    profile_block(segments->profiler, block, &segments->profile);
    trace_write_block(segments->spool.file, segments->profiler->kernel, block);
    if (segments->profile.blocks == lone_blocks(segments))
        segments->lone_end = spool_position(&segments->spool);
    return true;
}

/* The features as if the GPU were full from start to end, with no block left to wait for. */
static struct features steady_features(const struct segments *segments, struct profile profile)
{
    memset(profile.longest_block, 0, sizeof profile.longest_block);
    return features_of(segments, &profile);
}

/* How much the ends change the kernel's time, on the GPU where that is most: by going at another
 * rate than the middle, and by having a longer block, for which all the rest may have to wait. */
static double oddness_of_ends(const struct segments *segments)
{
    const struct features whole = steady_features(segments, segments->whole);
    const struct features middle = steady_features(segments, segments->middle);
    const double scale = whole.values[FEATURE_INSTS] / fmax(middle.values[FEATURE_INSTS], 1);
    double most = 0;
    for (int gpu = 0; gpu < PROFILE_GPUS; gpu++) {
        const double by_rate = fabs(whole.values[gpu] - scale * middle.values[gpu]);
        const uint64_t by_block =
            segments->whole.longest_block[gpu] - segments->middle.longest_block[gpu];
        most = fmax(most, (by_rate + (double)by_block) / fmax(whole.values[gpu], 1));
    }
    return most;
}

/* The error to expect if the ends are taken to go at the rate of the rest. */
static double error_without_ends(const struct segments *segments)
{
    const double ragged = RAGGED_END * (double)segments->wave / (double)segments->whole.blocks;
    return hypot(hypot(segments->error, SUDDEN_START), hypot(ragged, oddness_of_ends(segments)));
}

/* The segment that stands for all the others, or 0 if there is none. */
static size_t find_lone(const struct segments *segments)
{
    const struct spool *spool = &segments->spool;
    for (size_t i = 0; i < spool->count; i++)
        if (spool->choices[i].kept == 1 && spool->choices[i].members == segments->count &&
            spool->choices[i].skipped_insts)
            return i;
    return 0;
}

static void keep_alone(struct segments *segments, size_t lone)
{
    struct spooled *unit = &segments->spool.units[lone];
    const uint64_t insts =
        segments->middle.warp_insts - segments->spool.choices[lone].skipped_insts;
    segments->lone = lone;
    segments->error = error_without_ends(segments);
    segments->kept_blocks = lone_blocks(segments);
    segments->kept_insts = insts * segments->kept_blocks / unit->blocks; /* near enough */
    unit->text.end = unit->lone_end;
}

static void keep_with_ends(struct segments *segments)
{
    struct spool *spool = &segments->spool;
    spool->choices[0] = spool->choices[spool->count - 1] = (struct choice){.members = 1, .kept = 1};
    segments->kept_insts = segments->whole.warp_insts;
    for (size_t i = 0; i < spool->count; i++) {
        segments->kept_blocks += spool->choices[i].kept ? spool->units[i].blocks : 0;
        segments->kept_insts -= spool->choices[i].skipped_insts;
    }
}

bool segments_end(struct segments *segments, struct error *error)
{
    struct spool *spool = &segments->spool;
    if (!end_segment(segments, true, error))
        return false;
    if (!strata_choose(&spool->strata, spool->choices, &segments->error))
        return FAIL_NO_MEMORY(error);
    const size_t lone = find_lone(segments);
    if (lone && !segments->is_brief && error_without_ends(segments) <= spool->strata.goal.error)
        keep_alone(segments, lone);
    else
        keep_with_ends(segments);
    return true;
}

bool segments_write_warming(struct segments *segments, FILE *file, struct error *error)
{
    struct spool *spool = &segments->spool;
    struct warm_place place = {.is_inside = true, .kernel = segments->profiler->kernel->id};
    for (size_t i = 0; i < spool->count; i++) {
        if (!spool_gather(spool, i, error))
            return false;
        if (!spool->choices[i].kept)
            continue;
        trace_write_warm(file, &spool->runs, place);
        place.block += spool->units[i].blocks;
        /* A lone segment has lost its end, so it is part of the next record too. */
        if (segments->lone && !spool_skip(spool, i, error))
            return false;
    }
    return true;
}

/* Of a segment that has `position` blocks kept before it. */
static void write_stretch(const struct segments *segments, size_t unit, uint64_t position,
                          FILE *file)
{
    const struct spool *spool = &segments->spool;
    const uint64_t settling = segments->lone ? lone_half(segments) : segments->wave;
    const uint64_t measured = segments->lone ? settling : spool->units[unit].blocks - settling;
    fprintf(file, " %" PRIu64 ",%" PRIu64 ",%" PRIu64, position + settling, measured,
            spool->choices[unit].skipped_insts);
}

static void write_keys(const struct segments *segments, FILE *file)
{
    const struct spool *spool = &segments->spool;
    fprintf(file,
            "-sample blocks = %" PRIu64 "\n-sample instructions = %" PRIu64
            "\n-sample block error = %.0f\n-sample stretches =",
            segments->whole.blocks, segments->whole.warp_insts,
            ceil(segments->error * TRACE_SAMPLE_SCALE));
    uint64_t position = 0;
    for (size_t i = 0; i < spool->count; i++) {
        if (spool->choices[i].skipped_insts)
            write_stretch(segments, i, position, file);
        position += spool->choices[i].kept ? spool->units[i].blocks : 0;
    }
    fputc('\n', file);
}

bool segments_write_kernel(struct segments *segments, FILE *file, struct error *error)
{
    struct spool *spool = &segments->spool;
    const struct trace_header *kernel = segments->profiler->kernel;
    const bool is_cut = segments->kept_blocks < segments->whole.blocks;
    if (is_cut)
        write_keys(segments, file);
    trace_write_header(file, kernel, is_cut ? segments->kept_blocks : trace_volume(kernel->grid));
    for (size_t i = 0; i < spool->count; i++)
        if (spool->choices[i].kept && !spool_copy(spool, spool->units[i].text, file, error))
            return false;
    if (!spool_take_skipped(spool, error))
        return false;
    trace_write_warm(file, &spool->runs, (struct warm_place){0});
    return true;
}

void segments_free(struct segments *segments)
{
    spool_close(&segments->spool);
    free(segments->runs.items);
    *segments = (struct segments){0};
}

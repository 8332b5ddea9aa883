#include "engine/sampling.h"

#include "base/array.h"
#include "gpu/warm.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The engine looks this many times in a wave of blocks, but within these limits of cycles. The
 * moments depend on the model alone, so every engine gives the same estimate. */
enum { LOOKS_A_WAVE = 200, SHORTEST_GAP = 8, LONGEST_GAP = 256 };

/* A stretch is timed in up to this many laps of whole waves, to see how steady its pace is. */
enum { MOST_LAPS = 4 };

struct laps {
    uint32_t count;
    uint64_t cycles, insts;  /* when the last ended */
    double paces[MOST_LAPS]; /* cycles for each warp instruction */
};

struct sampled_kernel {
    const struct kernel *kernel;
    const struct trace_sample *sample;
    struct block_source source;
    uint64_t wave;     /* the blocks that this GPU holds at once */
    uint64_t position; /* how many blocks have been read */
    uint64_t drop_from, drop_count;
    uint64_t next_look; /* a cycle */

    size_t stretch;
    bool is_measuring;
    struct stat_values at_start;
    struct laps laps;
    double variance;          /* of the skipped blocks' cycles, by how the laps differ */
    double rates[STAT_COUNT]; /* for each warp instruction, in the last stretch measured */
    double extra[STAT_COUNT]; /* what the skipped blocks add */
};

void sampling_free(struct sampling *sampling)
{
    free(sampling->runs.items);
    free(sampling->batches);
    free(sampling->cut);
}

bool sampling_release(struct sampling *sampling)
{
    if (sampling->batch_count)
        return false;
    free(sampling->runs.items);
    free(sampling->batches);
    sampling->runs = (struct warm_runs){0};
    sampling->batches = NULL;
    sampling->batch_capacity = 0;
    return true;
}

/* ---- Warming ---- */

static bool same_place(const struct warm_place *a, const struct warm_place *b)
{
    return a->is_inside == b->is_inside && a->kernel == b->kernel && a->block == b->block;
}

bool sampling_hold(struct sampling *sampling, const struct trace_warm *warm, struct error *error)
{
    struct warm_runs *runs = &sampling->runs;
    if (!ARRAY_RESERVE(runs->items, runs->capacity, runs->count + warm->count) ||
        !ARRAY_RESERVE(sampling->batches, sampling->batch_capacity, sampling->batch_count + 1))
        return FAIL_NO_MEMORY(error);
    for (uint32_t i = 0; i < warm->count; i++)
        runs->items[runs->count++] = warm->runs[i];
    if (!sampling->batch_count ||
        !same_place(&sampling->batches[sampling->batch_count - 1].place, &warm->place))
        sampling->batch_count++;
    sampling->batches[sampling->batch_count - 1] = (struct warm_batch){warm->place, runs->count};
    return true;
}

/* Applies the batches up to the first that is for a later block of `kernel`. False if none was due.
 */
static bool warm_up_to(struct sampling *sampling, struct gpu *gpu,
                       const struct trace_header *kernel, uint64_t position)
{
    const size_t first =
        sampling->batches_done ? sampling->batches[sampling->batches_done - 1].end : 0;
    size_t end = first;
    for (; sampling->batches_done < sampling->batch_count; sampling->batches_done++) {
        const struct warm_batch *batch = &sampling->batches[sampling->batches_done];
        if (kernel && batch->place.is_inside && batch->place.kernel == kernel->id &&
            batch->place.block >= position)
            break;
        end = batch->end;
    }
    if (end > first)
        gpu_warm(gpu, sampling->runs.items + first, end - first);
    if (sampling->batches_done == sampling->batch_count)
        sampling->runs.count = sampling->batch_count = sampling->batches_done = 0;
    return end > first;
}

void sampling_warm(struct sampling *sampling, struct gpu *gpu, const struct trace_header *next)
{
    warm_up_to(sampling, gpu, next && next->sample.stretch_count ? next : NULL, 0);
}

/* ---- A kernel whose blocks were sampled ---- */

static bool read_block(void *context, struct trace_block **block, struct error *error)
{
    struct sampled_kernel *cut = context;
    while (cut->source.read(cut->source.context, block, error)) {
        if (!*block || cut->position++ - cut->drop_from >= cut->drop_count)
            return true;
        trace_block_free(*block);
    }
    return false;
}

/* The last wave is to be as full as the whole kernel's, so up to a wave more is skipped. */
static void plan_last_wave(struct sampled_kernel *cut)
{
    const struct trace_stretch *last = &cut->sample->stretches[cut->sample->stretch_count - 1];
    const uint64_t kept = trace_volume(cut->kernel->launch.header->grid);
    const uint64_t surplus = (kept + cut->wave - cut->sample->blocks % cut->wave) % cut->wave;
    cut->drop_from = last->first + last->count;
    cut->drop_count = surplus < kept - cut->drop_from ? surplus : 0;
}

static bool begin_cut(struct sampling *sampling, const struct gpu *gpu, const struct kernel *kernel,
                      struct block_source *source, struct error *error)
{
    const struct trace_header *header = kernel->launch.header;
    const uint64_t wave = (uint64_t)kernel->launch.blocks_per_sm * gpu->model.sm_count;
    if (header->sample.stretches->count < wave)
        return FAIL(error, STATUS_USAGE, (struct position){header->file, header->line},
                    "this GPU holds %" PRIu64 " of the kernel's blocks at once, too many for the "
                    "sample to bring to a steady state; sample again with a larger --sms",
                    wave);
    struct sampled_kernel *cut = sampling->cut = calloc(1, sizeof *cut);
    if (!cut)
        return FAIL_NO_MEMORY(error);
    cut->kernel = kernel;
    cut->sample = &header->sample;
    cut->source = *source;
    cut->wave = wave;
    cut->next_look = gpu_now(gpu) + 1;
    plan_last_wave(cut);
    *source = (struct block_source){cut, read_block};
    return true;
}

bool sampling_launch(struct sampling *sampling, const struct gpu *gpu, const struct kernel *kernel,
                     struct block_source *source, struct error *error)
{
    const struct trace_header *header = kernel->launch.header;
    if (!header->sample.weight)
        return true;
    if (gpu->config.concurrent_kernels && sampling->has_stream &&
        sampling->stream != header->stream)
        return FAIL(error, STATUS_USAGE, (struct position){header->file, header->line},
                    "a sample cannot show how kernels of different streams overlap; run the whole "
                    "trace, or set gpgpu_concurrent_kernel_sm=0");
    sampling->has_stream = true;
    sampling->stream = header->stream;
    return !header->sample.stretch_count || begin_cut(sampling, gpu, kernel, source, error);
}

static void extend(struct sampled_kernel *cut, double warp_insts)
{
    for (int id = 0; id < STAT_COUNT; id++)
        cut->extra[id] += cut->rates[id] * warp_insts;
}

static void measure(struct sampled_kernel *cut, const struct stat_values *now)
{
    const uint64_t *start = cut->at_start.count;
    const uint64_t insts = now->count[STAT_WARP_INSTS] - start[STAT_WARP_INSTS];
    for (int id = 0; insts && id < STAT_COUNT; id++)
        cut->rates[id] = ((double)now->count[id] - (double)start[id]) / (double)insts;
}

static void end_lap(struct laps *laps, const struct stat_values *now)
{
    const uint64_t cycles = now->count[STAT_CYCLES];
    const uint64_t insts = now->count[STAT_WARP_INSTS];
    laps->paces[laps->count++] =
        (double)(cycles - laps->cycles) / (double)max_u64(insts - laps->insts, 1);
    laps->cycles = cycles;
    laps->insts = insts;
}

/* Of the laps' mean pace. */
static double variance_of_pace(const struct laps *laps)
{
    double mean = 0;
    double squares = 0;
    for (uint32_t i = 0; i < laps->count; i++)
        mean += laps->paces[i] / laps->count;
    for (uint32_t i = 0; i < laps->count; i++)
        squares += pow(laps->paces[i] - mean, 2);
    return laps->count > 1 ? squares / (laps->count - 1) / laps->count : 0;
}

static void begin_stretch(struct sampled_kernel *cut, const struct stat_values *now)
{
    cut->at_start = *now;
    cut->laps =
        (struct laps){.cycles = now->count[STAT_CYCLES], .insts = now->count[STAT_WARP_INSTS]};
    cut->is_measuring = true;
}

static void end_stretch(struct sampled_kernel *cut, const struct stat_values *now)
{
    const double skipped = (double)cut->sample->stretches[cut->stretch++].skipped;
    measure(cut, now);
    extend(cut, skipped);
    cut->variance += variance_of_pace(&cut->laps) * skipped * skipped;
    cut->is_measuring = false;
}

/* A stretch is measured over whole waves, so that blocks which run in step are in the same phase at
 * both ends. False if there is nothing to do yet. */
static bool follow_stretches(struct sampled_kernel *cut, struct gpu *gpu)
{
    if (cut->stretch == cut->sample->stretch_count)
        return false;
    const struct trace_stretch *stretch = &cut->sample->stretches[cut->stretch];
    const uint64_t waves = stretch->count / cut->wave;
    const uint64_t laps = max_u64(1, min_u64(waves, MOST_LAPS));
    const uint64_t waves_due = cut->is_measuring ? waves * (cut->laps.count + 1) / laps : 0;
    if (cut->position <= stretch->first + waves_due * cut->wave)
        return false;
    struct stat_values values;
    report_gather(gpu, cut->kernel, &values);
    if (!cut->is_measuring) {
        begin_stretch(cut, &values);
        return true;
    }
    end_lap(&cut->laps, &values);
    if (cut->laps.count == laps)
        end_stretch(cut, &values);
    return true;
}

uint64_t sampling_horizon(const struct sampling *sampling, const struct gpu *gpu)
{
    return sampling->cut->next_look - gpu_now(gpu);
}

bool sampling_look(struct sampling *sampling, struct gpu *gpu)
{
    struct sampled_kernel *cut = sampling->cut;
    const struct kernel *kernel = cut->kernel;
    const uint64_t now = gpu_now(gpu);
    if (now < cut->next_look)
        return false;
    const uint64_t wave_cycles =
        (now - min_u64(now, kernel->ready_cycle)) * cut->wave / max_u64(cut->position, cut->wave);
    cut->next_look = max_u64(now, kernel->ready_cycle) +
                     min_u64(max_u64(wave_cycles / LOOKS_A_WAVE, SHORTEST_GAP), LONGEST_GAP);
    while (follow_stretches(cut, gpu))
        continue;
    return warm_up_to(sampling, gpu, kernel->launch.header, cut->position);
}

/* Rounding each count by itself would leave the stalls a few short of the slots, or over. */
static void balance_stalls(uint64_t *count, uint64_t slots_a_cycle)
{
    enum stat_id largest = STAT_ISSUE_USED;
    for (enum stat_id id = 0; id < STAT_COUNT; id++)
        largest = stat_info(id)->is_stall && count[id] > count[largest] ? id : largest;
    count[STAT_ISSUE_SLOTS] = count[STAT_CYCLES] * slots_a_cycle;
    count[largest] += count[STAT_ISSUE_SLOTS] - count[STAT_ISSUE_USED] - stat_stalls(count);
}

static void extend_to_whole(struct sampled_kernel *cut, const struct gpu *gpu,
                            struct stat_values *values, struct policy_counts *counts)
{
    uint64_t *count = values->count;
    const uint64_t slots_a_cycle = count[STAT_ISSUE_SLOTS] / max_u64(count[STAT_CYCLES], 1);
    const double insts = (double)max_u64(count[STAT_WARP_INSTS], 1);
    const double whole = (double)cut->sample->instructions;
    extend(cut, whole - insts - cut->extra[STAT_WARP_INSTS]);
    const uint64_t more_launch =
        (cut->sample->blocks - trace_volume(cut->kernel->launch.header->grid)) *
        gpu->config.block_launch_latency;
    cut->extra[STAT_CYCLES] += (double)more_launch;
    cut->extra[STAT_LAUNCH_CYCLES] += (double)more_launch;
    cut->extra[STAT_STALL_LAUNCH] += (double)(more_launch * slots_a_cycle);
    for (int id = 0; id < STAT_COUNT; id++)
        count[id] = (uint64_t)fmax(round((double)count[id] + cut->extra[id]), 0);
    count[STAT_BLOCKS] = cut->sample->blocks;
    balance_stalls(count, slots_a_cycle);
    for (uint32_t i = 0; i < counts->count; i++)
        counts->items[i].value = (uint64_t)((double)counts->items[i].value * whole / insts);
}

/* ---- The error ---- */

/* The groups are in the GPU's region, which a checkpoint saves. */
static struct group_history *history_of(struct sampling *sampling, struct gpu *gpu, uint64_t group)
{
    if (group >= sampling->group_count) {
        struct group_history *more = NULL;
        if (!REGION_NEW(&gpu->region, more, 2 * group + 1))
            return NULL;
        for (size_t i = 0; i < sampling->group_count; i++)
            more[i] = sampling->groups[i];
        sampling->groups = more;
        sampling->group_count = 2 * group + 1;
    }
    return &sampling->groups[group];
}

/* This launch's part of the variance of the total. With N launches and n kept, a group's is
 * N (N / n - 1) times that of one launch. That is the larger of what the sampler expected and what
 * the launches show, whose squared deviations are added up one by one, by Welford's method. */
static double variance_from(const struct trace_sample *sample, struct group_history *history,
                            double cycles, double variance_of_laps)
{
    const double kept = (double)sample->kept;
    const double weight = (double)sample->launches / kept;
    const double expected = pow((double)sample->spread / TRACE_SAMPLE_SCALE * cycles, 2) / kept;
    const double deviation = cycles - history->mean;
    history->mean += deviation / (double)++history->seen;
    const double shown = deviation * (cycles - history->mean) / fmax(kept - 1, 1);
    const double of_blocks =
        pow((double)sample->block_error / TRACE_SAMPLE_SCALE * cycles, 2) + variance_of_laps;
    return (double)sample->launches * (weight - 1) * fmax(expected, shown) +
           weight * weight * of_blocks;
}

bool sampling_estimate(struct sampling *sampling, struct gpu *gpu, const struct kernel *kernel,
                       struct stat_values *values, struct policy_counts *counts,
                       struct error *error)
{
    const struct trace_sample *sample = &kernel->launch.header->sample;
    if (!sample->weight)
        return true;
    if (sampling->cut && !values->count[STAT_TRUNCATED])
        extend_to_whole(sampling->cut, gpu, values, counts);
    const double variance_of_laps = sampling->cut ? sampling->cut->variance : 0;
    free(sampling->cut);
    sampling->cut = NULL;
    struct group_history *history = history_of(sampling, gpu, sample->group);
    if (!history)
        return FAIL_NO_MEMORY(error);
    const double cycles = (double)(values->count[STAT_CYCLES] - values->count[STAT_LAUNCH_CYCLES]);
    values->present[STAT_START_CYCLE] = false; /* the clock has missed all that was skipped */
    values->estimate = (struct stat_estimate){
        .weight = sample->weight,
        .variance = variance_from(sample, history, cycles, variance_of_laps),
        .bias = (double)sample->weight * TRACE_SAMPLE_BIAS * cycles,
    };
    return true;
}

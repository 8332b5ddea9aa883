#include "watch/watch.h"

#include "base/text.h"
#include "watch/state.h"
#include "watch/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { LIVENESS_CYCLES = 10000 };

/* ---- Attaching the probes ---- */

static struct watcher new_watcher(struct watch *watch, enum scope_kind kind, uint32_t index,
                                  struct unit_filter filter)
{
    const bool followed = !filter.only_one || filter.index == index;
    return (struct watcher){.watch = watch,
                            .streams = followed ? watch->options->streams : 0,
                            .kind = kind,
                            .index = index};
}

static bool attach_to_sm(struct watch *watch, uint32_t id)
{
    struct gpu *gpu = watch->gpu;
    struct watcher *watcher = &watch->sms[id];
    struct sm_probe *probe = NULL;
    *watcher = new_watcher(watch, SCOPE_SM, id, watch->options->sms);
    watcher->sm = gpu_sm(gpu, id);
    if (!REGION_NEW(&gpu->region, watcher->notes, 1) || !REGION_NEW(&gpu->region, probe, 1))
        return false;
    for (uint32_t i = 0; i < MAX_SCHEDULERS; i++)
        watcher->notes->charges[i] =
            (struct charge){.inst = NO_PC, .warp = NO_WARP, .stat = STAT_STALL_NO_WARP};
    for (uint32_t bank = 0; gpu->config.sm.l1.present && bank < gpu->config.sm.l1_banks; bank++)
        if (!queue_init(&watcher->notes->lookups[bank], &gpu->region))
            return false;

    probe->context = watcher;
    issue_probes_for_sm(probe);
    if (!watch->options->streams && !watch_wants(watch, SCOPE_PC))
        probe->stall = NULL; /* finding the warp to blame takes time */
    memory_probes_for_sm(probe, watch->options->streams || watch_wants(watch, SCOPE_PC));
    if (watch->options->streams)
        debug_probes_for_sm(probe);
    sm_attach_probe(gpu_sm(gpu, id), probe);
    return true;
}

static bool attach_to_memory(struct watch *watch, enum scope_kind kind, uint32_t index,
                             struct probe **probes)
{
    struct watcher *watcher = NULL;
    struct probe *probe = NULL;
    if (!REGION_NEW(&watch->gpu->region, watcher, 1) || !REGION_NEW(&watch->gpu->region, probe, 1))
        return false;
    *watcher = new_watcher(watch, kind, index, watch->options->partitions);
    probe->context = watcher;
    memory_probes_for_slice(probe);
    debug_probes_for_memory(probe);
    PROBE_ATTACH(*probes, probe);
    return true;
}

static void debug_policy(void *context, enum gpusim_unit kind, uint32_t index, const char *text)
{
    struct watch *watch = context;
    const struct watcher memory = new_watcher(watch, kind == GPUSIM_L2 ? SCOPE_L2 : SCOPE_DRAM,
                                              index, watch->options->partitions);
    FILE *file = NULL;
    if (kind == GPUSIM_SM)
        file = debug_line(&watch->sms[index], STREAM_WARP_SCHEDULER);
    else if (kind == GPUSIM_DISPATCHER)
        file = debug_line(&watch->whole, STREAM_LIVENESS);
    else
        file =
            debug_line(&memory, kind == GPUSIM_L2 ? STREAM_MEMORY_SUBPARTITION_UNIT : STREAM_DRAM);
    if (!file)
        return;
    text_put_terminal(file, text);
    fputc('\n', file);
}

static bool attach_probes(struct watch *watch)
{
    struct gpu *gpu = watch->gpu;
    bool ok = REGION_NEW(&gpu->region, watch->sms, gpu->model.sm_count);
    for (uint32_t id = 0; ok && id < gpu->model.sm_count; id++)
        ok = attach_to_sm(watch, id);
    for (uint32_t i = 0; ok && watch->options->streams && i < gpu->slice_count; i++)
        ok = attach_to_memory(watch, SCOPE_L2, i, &gpu->slices[i].probe);
    for (uint32_t i = 0; ok && watch->options->streams && i < gpu->config.memory.channels; i++)
        ok = attach_to_memory(watch, SCOPE_DRAM, i, &gpu->channels[i].dram.probe);
    if (watch->options->streams)
        policies_debug_to(&gpu->policies, debug_policy, watch);
    return ok;
}

static void take_cluster(void *context, uint32_t cluster, uint32_t thread)
{
    const struct watch *watch = context;
    const uint32_t size = watch->gpu->config.sms_per_cluster;
    for (uint32_t i = 0; watch->sms && i < size; i++)
        watch->sms[cluster * size + i].notes->thread = thread;
}

/* ---- Time passing ---- */

static uint64_t cycles_to_sample(const struct watch *watch, const struct kernel *kernel)
{
    const uint64_t period = watch->options->sample_cycles;
    const uint64_t start = watch->options->samples_follow_clock ? 0 : kernel->start_cycle;
    const uint64_t elapsed = gpu_now(watch->gpu) - start;
    return period && kernel->running ? period - elapsed % period : NEVER;
}

static uint64_t horizon(void *context)
{
    const struct watch *watch = context;
    const struct gpu *gpu = watch->gpu;
    const struct watch_options *options = watch->options;
    uint64_t cycles = NEVER;
    if (options->dumps && options->dump_cycle > gpu_now(gpu))
        cycles = options->dump_cycle - gpu_now(gpu);
    for (uint32_t i = 0; i < gpu->queued; i++)
        cycles = min_u64(cycles, cycles_to_sample(watch, gpu->queue[i]));
    return cycles;
}

static void follow_warps(const struct watch *watch, uint64_t cycle)
{
    const struct watcher *watcher = &watch->sms[watch->options->timeline_sm];
    const uint64_t followed =
        ranges_have(&watch->options->cycles, cycle) ? sm_resident_warps(watcher->sm) : 0;
    for (uint32_t slot = 0; slot < watch->gpu->model.warp_slots; slot++) {
        const struct warp_notes *warp = &watcher->notes->warps[slot];
        const char *state = NULL;
        /* A block that has just been placed starts in the next cycle. */
        if ((followed & bit(slot)) && warp->placed_at <= cycle)
            state = warp->issued_at == cycle + 1 ? "issuing" : sm_warp_wait(watcher->sm, slot);
        timeline_warp(watch->options->timeline, watcher->index, slot, state, cycle);
    }
}

static void show_liveness(struct watch *watch)
{
    uint64_t warp_insts = 0;
    uint64_t thread_insts = 0;
    report_instructions(watch->gpu, &warp_insts, &thread_insts);
    debug_event(&watch->whole, STREAM_LIVENESS,
                "has completed %" PRIu64 " warp instructions, %" PRIu64 " thread instructions",
                warp_insts, thread_insts);
}

static bool debug_is_intact(FILE *debug, struct error *error)
{
    return !ferror(debug) || FAIL(error, STATUS_INPUT, NOWHERE,
                                  "cannot write the debug streams: %s", strerror(errno));
}

static bool advance(void *context, struct error *error)
{
    struct watch *watch = context;
    const struct gpu *gpu = watch->gpu;
    const struct watch_options *options = watch->options;
    const uint64_t now = gpu_now(gpu);
    if (options->timeline)
        follow_warps(watch, now - 1);
    if (options->dumps && options->dump_cycle == now) {
        sm_dump(gpu_sm(gpu, options->dump_sm), now, options->debug);
        fflush(options->debug);
    }
    if (options->streams && now % LIVENESS_CYCLES == 0)
        show_liveness(watch);
    if (options->streams && !debug_is_intact(options->debug, error))
        return false;
    for (uint32_t i = 0; options->sample_cycles && i < gpu->queued; i++)
        if (cycles_to_sample(watch, gpu->queue[i]) == options->sample_cycles &&
            !scopes_report_interval(watch, gpu->queue[i], error))
            return false;
    return !watch->out_of_memory || FAIL_NO_MEMORY(error);
}

/* ---- Kernels ---- */

static void note_kernel(const struct watch *watch, const struct kernel *kernel, const char *what)
{
    FILE *file = debug_line(&watch->whole, STREAM_LIVENESS);
    if (!file)
        return;
    fprintf(file, "kernel %" PRIu64 " %s: ", kernel->launch.header->id, what);
    text_put_terminal(file, kernel->launch.header->name);
    fputc('\n', file);
}

static void kernel_start(void *context, const struct kernel *kernel)
{
    struct watch *watch = context;
    struct profile *profile = &watch->profiles[kernel->slot];
    profile->kernel = kernel;
    profile->sampled_until = 0;
    for (uint32_t id = 0; watch->sms && id < watch->gpu->model.sm_count; id++)
        watch->sms[id].notes->warps_arrived[kernel->slot] = 0;
    note_kernel(watch, kernel, "is launched");
}

static bool kernel_end(void *context, const struct kernel *kernel, struct error *error)
{
    struct watch *watch = context;
    struct profile *profile = &watch->profiles[kernel->slot];
    const bool ok =
        scopes_report_interval(watch, kernel, error) && scopes_report_details(watch, kernel, error);
    note_kernel(watch, kernel, "ends");
    if (watch->options->timeline)
        timeline_kernel(watch->options->timeline, &kernel->launch, kernel->start_cycle,
                        kernel->ready_cycle, gpu_now(watch->gpu));
    scopes_reset(watch, kernel->slot);
    profile->kernel = NULL;
    profile->serial++;
    if (!ok || !watch->options->streams)
        return ok;
    fflush(watch->options->debug);
    return debug_is_intact(watch->options->debug, error);
}

/* ---- The watch itself ---- */

static bool needs_ticks(const struct watch_options *options)
{
    return options->streams || options->timeline;
}

bool watch_is_wanted(const struct watch_options *options)
{
    return options->details || needs_ticks(options) || options->sample_cycles || options->dumps;
}

struct watch *watch_create(struct gpu *gpu, const struct watch_options *options,
                           const struct engine_output *output)
{
    const bool needs_probes = options->details || needs_ticks(options);
    struct watch *watch = NULL;
    if (!REGION_NEW(&gpu->region, watch, 1) ||
        !REGION_NEW(&gpu->region, watch->profiles, gpu->model.kernel_slots))
        return NULL;
    watch->gpu = gpu;
    watch->options = options;
    watch->output = output;
    watch->whole = (struct watcher){.watch = watch, .streams = options->streams};
    watch->monitor = (struct engine_monitor){.context = watch,
                                             .needs_ticks = needs_ticks(options),
                                             .take_cluster = take_cluster,
                                             .horizon = horizon,
                                             .advance = advance,
                                             .kernel_start = kernel_start,
                                             .kernel_end = kernel_end};
    if (needs_probes && !attach_probes(watch))
        return NULL;
    for (uint32_t slot = 0; slot < gpu->model.kernel_slots; slot++)
        scopes_reset(watch, slot);
    return watch;
}

const struct engine_monitor *watch_monitor(const struct watch *watch)
{
    return &watch->monitor;
}

/* What a failure or a stop limit has left running ends here on the timeline. */
static void close_timeline(const struct watch *watch, struct timeline *timeline)
{
    const struct gpu *gpu = watch->gpu;
    const uint64_t now = gpu_now(gpu);
    for (uint32_t id = 0; id < gpu->model.sm_count; id++) {
        const struct block_notes *blocks = watch->sms[id].notes->blocks;
        for (uint32_t slot = 0; slot < MAX_BLOCKS; slot++)
            if (blocks[slot].block)
                timeline_block(timeline, id, slot, blocks[slot].block, blocks[slot].start, now);
    }
    for (uint32_t slot = 0; slot < gpu->model.kernel_slots; slot++) {
        const struct kernel *kernel = watch->profiles[slot].kernel;
        if (kernel)
            timeline_kernel(timeline, &kernel->launch, kernel->start_cycle, kernel->ready_cycle,
                            now);
    }
    timeline_end_application(timeline, now);
}

void watch_destroy(struct watch *watch)
{
    if (!watch)
        return;
    if (watch->options->timeline)
        close_timeline(watch, watch->options->timeline);
    threads_free_rows(watch);
    for (uint32_t slot = 0; slot < watch->gpu->model.kernel_slots; slot++)
        scopes_free(&watch->profiles[slot]);
}

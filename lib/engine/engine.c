/* The outer loop: launch what can be launched, advance until a kernel ends, and report it. */
#include "engine/window.h"
#include "gpu/warm.h"

#include <stdlib.h>

/* Null if nothing does. */
static const char *what_needs_ticks(const struct engine *engine)
{
    const struct gpu *gpu = engine->gpu;
    const struct engine_monitor *monitor = engine->options.monitor;
    if (gpu->model.plain)
        return "the plain engine";
    if (policies_use_globals(&gpu->policies))
        return "a policy that uses global variables";
    if (monitor && monitor->needs_ticks)
        return "a debug stream or a timeline";
    if (gpu->map.draws)
        return "random partition indexing";
    const struct router *router = gpu->requests.router;
    if (router && !router_can_run_ahead(router))
        return "a BookSim network other than the usual router";
    const uint32_t burst = gpu->config.sms_per_cluster * sm_max_requests_a_cycle(&gpu->model);
    if (burst > gpu->requests.input_limit)
        return router ? "so small a gpusim_booksim_input_buffer_size"
                      : "so small an icnt_in_buffer_limit";
    return gpu->config.memory.rop_latency ? NULL : "an L2 with no gpgpu_l2_rop_latency";
}

static void settle_threads(struct engine *engine, const char *reason)
{
    if (reason && engine->options.threads > 1) {
        warn_at(engine->options.output.warnings, "one-thread", NOWHERE,
                "only one thread is used, since %s needs the GPU's events in order", reason);
        engine->options.threads = 1;
    }
}

struct engine *engine_create(struct gpu *gpu, const struct engine_options *options,
                             struct error *error)
{
    struct engine *engine = NULL;
    if (REGION_NEW(&gpu->region, engine, 1)) {
        *engine = (struct engine){.gpu = gpu, .options = *options};
        const char *needs_ticks = what_needs_ticks(engine);
        settle_threads(engine, needs_ticks);
        if ((!options->checks || checks_create(engine)) && (needs_ticks || window_create(engine)))
            return engine;
        engine_destroy(engine);
    }
    error_set(error, STATUS_INPUT, NOWHERE, "out of memory");
    return NULL;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    sampling_free(&engine->sampling);
    team_destroy(engine->team);
    if (engine->feed)
        feed_drop_blocks(engine->feed);
    free(engine->feed);
}

/* ---- Launching ---- */

static bool read_from_trace(void *trace, struct trace_block **block, struct error *error)
{
    return trace_next_block(trace, block, error);
}

static bool read_from_feed(void *tap, struct trace_block **block, struct error *error)
{
    return feed_take(tap, block, error);
}

/* With threads, the idle ones read ahead. */
static struct block_source open_blocks(struct engine *engine, struct trace_kernel *trace)
{
    if (!engine->feed)
        return (struct block_source){trace, read_from_trace};
    return (struct block_source){feed_open(engine->feed, trace), read_from_feed};
}

/* The trace has one reader, which the caller may use once a kernel has ended. */
static void let_threads_read(struct engine *engine, bool may_read)
{
    if (!engine->feed)
        return;
    feed_allow(engine->feed, may_read);
    if (may_read)
        team_rouse(engine->team);
}

static bool launch_kernels(struct engine *engine, struct error *error)
{
    const struct engine_monitor *monitor = engine->options.monitor;
    for (struct kernel *kernel = NULL; (kernel = gpu_next_to_launch(engine->gpu));) {
        struct block_source source = open_blocks(engine, kernel->trace);
        if (!sampling_launch(&engine->sampling, engine->gpu, kernel, &source, error) ||
            !dispatch_launch(engine->gpu, kernel, source, error))
            return false;
        if (monitor)
            monitor->kernel_start(monitor->context, kernel);
    }
    engine_wake_all(engine); /* a policy may have heard of a launch or a copy */
    let_threads_read(engine, true);
    return true;
}

/* ---- Advancing ---- */

/* The cycles until something must be looked at between cycles. */
static uint64_t horizon(const struct engine *engine)
{
    const struct engine_monitor *monitor = engine->options.monitor;
    uint64_t cycles = min_u64(WATCHDOG_CYCLES - gpu_now(engine->gpu) % WATCHDOG_CYCLES,
                              limits_horizon(engine->gpu));
    if (engine->sampling.cut)
        cycles = min_u64(cycles, sampling_horizon(&engine->sampling, engine->gpu));
    return monitor ? min_u64(cycles, monitor->horizon(monitor->context)) : cycles;
}

static bool run_watchdog(struct engine *engine, struct error *error)
{
    const struct engine_output *output = &engine->options.output;
    const struct launch *launch = &engine->gpu->queue[0]->launch;
    uint64_t warp_insts = 0;
    uint64_t thread_insts = 0;
    report_instructions(engine->gpu, &warp_insts, &thread_insts);
    if (output->progress)
        output->progress(output->context,
                         &(struct gpu_progress){launch->header, launch->blocks_done, warp_insts});
    return deadlock_check(engine, warp_insts, error);
}

static bool run_cycles(struct engine *engine, struct error *error)
{
    const uint64_t most = engine->gpu->model.plain ? 0 : horizon(engine);
    const uint64_t idle = tick_idle_cycles(engine, most);
    if (idle) {
        clocks_skip(&engine->gpu->clocks, idle);
        return true;
    }
    const uint32_t length = engine->window ? window_length(engine, most) : 0;
    return length ? window_run(engine, length, error) : tick_cycle(engine, error);
}

/* Runs a cycle or a stretch of them, in none but the last of which a kernel can end. */
static bool advance(struct engine *engine, struct error *error)
{
    struct gpu *gpu = engine->gpu;
    const struct engine_monitor *monitor = engine->options.monitor;
    if (!run_cycles(engine, error))
        return false;
    if (engine->sampling.cut && sampling_look(&engine->sampling, gpu))
        engine_wake_all(engine);
    gpu_flush_l2_if_idle(gpu);
    if (gpu->region.exhausted)
        return FAIL_NO_MEMORY(error);
    return policies_check(&gpu->policies, error) &&
           (!engine->checks || checks_hold(engine, error)) &&
           (!monitor || monitor->advance(monitor->context, error)) &&
           (gpu_now(gpu) % WATCHDOG_CYCLES || run_watchdog(engine, error));
}

/* ---- Ending ---- */

static void warn_of_lost_signal(struct engine *engine, const struct launch *launch)
{
    if (engine->warned_of_lost_signal || !launch->lost_signal_line)
        return;
    engine->warned_of_lost_signal = true;
    warn_at(engine->options.output.warnings, "lost-signal",
            (struct position){launch->header->file, launch->lost_signal_line},
            "nothing in the trace ends a wait at this instruction, so it ended when all else had "
            "stopped, and the cycles are a guess; keep whole clusters when selecting blocks, and "
            "record TMA instructions too");
}

static bool report_kernel(struct engine *engine, const struct kernel *kernel, struct error *error)
{
    struct gpu *gpu = engine->gpu;
    const struct engine_output *output = &engine->options.output;
    const struct engine_monitor *monitor = engine->options.monitor;
    policies_kernel_ended(&gpu->policies, &kernel->shown, kernel->slot, gpu_now(gpu));
    if (!policies_check(&gpu->policies, error) ||
        !policies_check_globals(&gpu->policies, engine->options.threads > 1, error))
        return false;
    struct policy_counts counts;
    counts.count = 0;
    policy_counts_add_all(&counts, &gpu->policies, kernel->slot, false);
    struct stat_values values;
    report_gather(gpu, kernel, &values);
    values.count[STAT_TRUNCATED] = kernel->next.count || !gpu_kernel_has_ended(gpu, kernel);
    const struct stat_values simulated = values;
    if (!sampling_estimate(&engine->sampling, gpu, kernel, &values, &counts, error))
        return false;

    const struct gpu_report report = {.kernel = kernel->launch.header,
                                      .scope = "gpu",
                                      .values = &values,
                                      .policy_counts = &counts,
                                      .counters = &gpu->counters};
    const bool ok = output->report(output->context, &report, error) &&
                    (!monitor || monitor->kernel_end(monitor->context, kernel, error));
    report_clear(gpu, &simulated);
    policy_counts_clear(&gpu->policies, kernel->slot);
    warn_of_lost_signal(engine, &kernel->launch);
    return ok;
}

static bool stop(struct engine *engine, struct error *error)
{
    const struct gpu *gpu = engine->gpu;
    engine->stopped = true;
    let_threads_read(engine, false);
    for (uint32_t i = 0; i < gpu->queued; i++)
        if (gpu->queue[i]->running && !(trace_kernel_abandon(gpu->queue[i]->trace, error) &&
                                        report_kernel(engine, gpu->queue[i], error)))
            return false;
    return true;
}

static bool retire_kernels(struct engine *engine, struct error *error)
{
    struct gpu *gpu = engine->gpu;
    for (uint32_t i = 0; i < gpu->queued;) {
        if (!gpu_kernel_has_ended(gpu, gpu->queue[i])) {
            i++;
            continue;
        }
        if (!report_kernel(engine, gpu->queue[i], error))
            return false;
        let_threads_read(engine, false);
        if (engine->feed)
            feed_close(engine->feed, gpu->queue[i]->trace);
        gpu_dequeue(gpu, i);
    }
    return true;
}

static bool run_until_a_kernel_ends(struct engine *engine, struct error *error)
{
    const struct gpu *gpu = engine->gpu;
    if (!launch_kernels(engine, error))
        return false;
    for (const uint32_t queued = gpu->queued; gpu->queued == queued;) {
        if (!advance(engine, error))
            return false;
        if (limits_reached(gpu))
            return stop(engine, error);
        if (!retire_kernels(engine, error))
            return false;
    }
    return true;
}

/* ---- The trace's commands ---- */

bool engine_launch(struct engine *engine, struct trace_kernel *kernel, struct error *error)
{
    if (engine->stopped) {
        trace_kernel_close(kernel);
        return true;
    }
    /* A kernel of a sample has no neighbours, so it runs at once. */
    const bool runs_alone = trace_kernel_header(kernel)->sample.weight;
    sampling_warm(&engine->sampling, engine->gpu, trace_kernel_header(kernel));
    if (!gpu_enqueue(engine->gpu, kernel, error))
        return false;
    if (runs_alone)
        return engine_finish(engine, error);
    return !gpu_queue_is_full(engine->gpu) || run_until_a_kernel_ends(engine, error);
}

bool engine_copy(struct engine *engine, struct trace_copy copy, struct error *error)
{
    if (engine->stopped)
        return true;
    sampling_warm(&engine->sampling, engine->gpu, NULL);
    return gpu_copy(engine->gpu, copy, error) && policies_check(&engine->gpu->policies, error);
}

bool engine_warm(struct engine *engine, const struct trace_warm *warm, struct error *error)
{
    if (!engine_finish(engine, error))
        return false;
    if (warm->has_block_count)
        gpu_warm_dispatcher(engine->gpu, warm->block_count);
    return engine->stopped || sampling_hold(&engine->sampling, warm, error);
}

bool engine_finish(struct engine *engine, struct error *error)
{
    while (engine->gpu->queued && !engine->stopped)
        if (!run_until_a_kernel_ends(engine, error))
            return false;
    return true;
}

bool engine_come_to_rest(struct engine *engine)
{
    return !gpu_any_kernel_runs(engine->gpu) && !engine->stopped &&
           sampling_release(&engine->sampling);
}

bool engine_stopped(const struct engine *engine)
{
    return engine->stopped;
}

#include "run/run.h"

#include "accelsim/power_report.h"
#include "base/array.h"
#include "run/checkpoint/checkpoint.h"
#include "run/progress.h"
#include "watch/timeline.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The binary version where there is no kernel to take it from. */
enum { VOLTA = 70 };

struct run {
    const struct run_options *options;
    struct output *output;
    struct error *error;
    struct warnings warnings, model_warnings;
    struct progress progress;
    void *format;
    struct timeline *timeline;
    struct checkpoint *checkpoint; /* may be null */

    const char *preset; /* the one in `settings`, if the driver chose it */
    struct config_settings *settings;
    struct config config;
    struct simulator *simulator;

    /* An application starts at its first kernel, which may choose the GPU. Other commands wait
     * until then. */
    char *app_name; /* null between applications */
    bool started;
    struct run_application app;
    struct early_command {
        struct trace_copy copy;
        char *warm; /* the line, if it is of a warming record and no copy */
    } * early;
    size_t early_count, early_capacity;
    uint64_t unreported_kernels;
    bool was_truncated;

    /* An application's end is written only when the next begins or all are done, so that the output
     * of a run that fails on a later trace does not look whole. */
    bool owes_end, owes_stop;
};

/* Makes way for whatever else is about to be written. */
static void clear_terminal(struct run *run)
{
    progress_hide(&run->progress);
    if (run->options->gpu.watch.debug)
        fflush(run->options->gpu.watch.debug);
}

static void pass_warning(void *context, const char *check, struct position where, const char *text)
{
    struct run *run = context;
    clear_terminal(run);
    warn_at(run->options->warnings, check, where, "%s", text);
}

static void pass_model_warning(void *context, const char *check, struct position where,
                               const char *text)
{
    const struct run *run = context;
    if (run->started)
        checkpoint_keep_warning(run->checkpoint, where, text);
    pass_warning(context, check, where, text);
}

static bool pass_report(void *context, const struct gpu_report *report, struct error *error)
{
    struct run *run = context;
    if (report->kernel->is_lead_in)
        return true;
    clear_terminal(run);
    if (strcmp(report->scope, "gpu") == 0) {
        progress_next_kernel(&run->progress);
        run->unreported_kernels--;
        run->was_truncated |= report->values->count[STAT_TRUNCATED] != 0;
    }
    return run->options->format->report(run->format, report, error);
}

static void pass_progress(void *context, const struct gpu_progress *state)
{
    struct run *run = context;
    progress_show(&run->progress, state);
}

static void sample_for_power(const struct run *run, struct watch_options *watch)
{
    if (!run->options->format->reports_power) {
        warn_at(&run->warnings, "no-power", NOWHERE,
                "power_simulation_enabled has no effect on results in records; pipe them through "
                "stat-power");
        return;
    }
    watch->sample_cycles = run->config.log.sample_cycles;
    watch->samples_follow_clock = true;
}

static bool create_gpu(struct run *run)
{
    struct simulator_options options = run->options->gpu;
    options.output.context = run;
    options.output.report = pass_report;
    options.watch.timeline = run->timeline;
    if (run->simulator)
        return true;
    if (!watch_apply_settings(&options.watch, run->settings, &run->config, run->error))
        return false;
    if (power_report_is_wanted(run->settings))
        sample_for_power(run, &options.watch);
    if (!options.watch.debug) {
        options.watch.streams = 0;
        options.watch.dumps = false;
    }
    const bool shares_terminal = options.watch.streams || options.watch.dumps;
    options.output.progress = run->options->terminal && !shares_terminal ? pass_progress : NULL;
    options.output.warnings = &run->model_warnings;
    options.pinned = run->checkpoint != NULL;
    run->simulator = simulator_create(&run->config, &options, run->error);
    return run->simulator != NULL;
}

/* `kernel` is the application's first, or null if it has none. */
static bool choose_preset(struct run *run, const struct trace_header *kernel)
{
    const char *preset = config_preset_for(kernel ? kernel->binary_version : VOLTA);
    if (config_has_base(run->options->settings) || preset == run->preset)
        return true;
    if (run->options->notes && kernel)
        fprintf(run->options->notes, "gpusim-run: using %s, the preset for binary version %u\n",
                preset, kernel->binary_version);
    else if (run->options->notes)
        fprintf(run->options->notes, "gpusim-run: using %s, with no kernel to choose by\n", preset);
    if (run->preset)
        config_settings_free(run->settings);
    run->preset = preset;
    run->settings = config_rebase(run->options->settings, preset, run->error);
    return run->settings && config_resolve(run->settings, &run->config, run->error);
}

static bool write_owed_end(struct run *run)
{
    const bool owes_end = run->owes_end;
    run->owes_end = false;
    return !owes_end || run->options->format->end(run->format, run->owes_stop, run->error);
}

static bool give_early_command(struct run *run, const struct early_command *command)
{
    struct trace_warm warm;
    if (command->warm && trace_parse_warm(span_of(command->warm), &warm))
        return engine_warm(run->simulator->engine, &warm, run->error);
    return engine_copy(run->simulator->engine, command->copy, run->error);
}

static bool start_application(struct run *run, const struct trace_header *kernel)
{
    const struct run_options *options = run->options;
    if (!choose_preset(run, kernel) || !create_gpu(run))
        return false;
    run->started = true;
    if (options->print_config) {
        config_print(run->settings, run->output->file);
        return true;
    }
    if (kernel && !gpu_check_kernel(&run->config, kernel, run->error))
        return false;
    run->app = (struct run_application){
        .name = options->app ? options->app : run->app_name,
        .label = options->label ? options->label : config_label(run->settings),
        .gpu = run->simulator->gpu,
        .config = &run->config,
        .settings = run->settings,
        .files = options->files,
        .warnings = &run->warnings,
    };
    if (run->timeline)
        timeline_begin_application(run->timeline, run->app.name);
    progress_start(&run->progress, options->terminal);
    bool ok = checkpoint_begin_app(run->checkpoint, run->simulator, &run->app, run->error) &&
              write_owed_end(run) && options->format->begin(run->format, &run->app, run->error);
    for (size_t i = 0; ok && i < run->early_count; i++)
        ok = give_early_command(run, &run->early[i]);
    return ok;
}

static bool is_done(const struct run *run)
{
    return run->options->print_config && run->started;
}

static void drop_application(struct run *run)
{
    clear_terminal(run);
    checkpoint_end_app(run->checkpoint);
    simulator_destroy(run->simulator);
    free(run->app_name);
    run->simulator = NULL;
    run->app_name = NULL;
    while (run->early_count)
        free(run->early[--run->early_count].warm);
    run->unreported_kernels = 0;
    run->was_truncated = false;
}

static void warn_if_not_dumped(const struct run *run)
{
    const struct watch_options *watch = &run->options->gpu.watch;
    if (watch->dumps && gpu_now(run->simulator->gpu) < watch->dump_cycle)
        warn_at(&run->warnings, "no-dump", NOWHERE,
                "%s ended before cycle %" PRIu64
                ", so there was nothing to dump; it ran for %" PRIu64,
                run->app.name, watch->dump_cycle, gpu_now(run->simulator->gpu));
}

static void mark_stop_limit(const struct run *run)
{
    const uint64_t skipped = run->unreported_kernels;
    if (skipped && run->options->format->skip)
        run->options->format->skip(run->format, skipped);
    if (skipped || run->was_truncated)
        warn_at(
            &run->model_warnings, "stop-limit", NOWHERE,
            "a stop limit ended %s at cycle %" PRIu64 ", with %s%" PRIu64 " kernel%s not started",
            run->app.name, gpu_now(run->simulator->gpu),
            run->was_truncated ? "a kernel unfinished and " : "", skipped, skipped == 1 ? "" : "s");
}

static bool finish_application(struct run *run)
{
    if (!run->app_name)
        return true;
    if (!run->started && !start_application(run, NULL))
        return false;
    if (is_done(run))
        return true;
    const bool ok = engine_finish(run->simulator->engine, run->error);
    run->owes_end = ok;
    run->owes_stop = engine_stopped(run->simulator->engine);
    if (ok) {
        mark_stop_limit(run);
        warn_if_not_dumped(run);
    }
    drop_application(run);
    run->started = false;
    return ok;
}

static bool take_copy_or_warm(struct run *run, const struct trace_command *command)
{
    if (checkpoint_is_ahead(run->checkpoint))
        return true;
    if (run->started && command->warm)
        return engine_warm(run->simulator->engine, command->warm, run->error);
    if (run->started)
        return engine_copy(run->simulator->engine, command->copy, run->error);
    if (!ARRAY_RESERVE(run->early, run->early_capacity, run->early_count + 1))
        return FAIL_NO_MEMORY(run->error);
    char *warm = command->warm ? strdup(command->text) : NULL;
    run->early[run->early_count++] = (struct early_command){command->copy, warm};
    return warm || !command->warm || FAIL_NO_MEMORY(run->error);
}

static bool suits_format(const struct run *run, const struct trace_header *kernel)
{
    const struct position where = {kernel->file, kernel->line};
    if (run->options->format != &run_format_log)
        return true;
    if (kernel->is_lead_in)
        return FAIL(run->error, STATUS_USAGE, where,
                    "Accel-Sim's log would count this lead-in in its totals; add --format csv, or "
                    "split the trace with --lead-in 0");
    return !kernel->sample.weight ||
           FAIL(
               run->error, STATUS_USAGE, where,
               "Accel-Sim's log has no place for the weights of a sampled trace; add --format csv");
}

/* A lead-in must be over before the kernel that it is for begins, whatever their streams. */
static bool simulate(struct run *run, struct trace_kernel *kernel)
{
    struct engine *engine = run->simulator->engine;
    if (trace_kernel_header(kernel)->is_lead_in)
        return engine_launch(engine, kernel, run->error) && engine_finish(engine, run->error);
    run->unreported_kernels++;
    return engine_launch(engine, kernel, run->error);
}

static bool launch(struct run *run, struct trace_kernel *kernel)
{
    if (!checkpoint_is_ahead(run->checkpoint))
        return simulate(run, kernel);
    bool is_kept = false;
    const bool ok = checkpoint_pass_kernel(run->checkpoint, kernel, &is_kept, run->error);
    run->unreported_kernels += is_kept;
    return ok;
}

static bool take_kernel(struct run *run, struct trace_kernel *kernel)
{
    const struct trace_header *header = trace_kernel_header(kernel);
    const bool ok = suits_format(run, header) && (run->started || start_application(run, header));
    if (ok && !is_done(run))
        return launch(run, kernel) && checkpoint_after_kernel(run->checkpoint, run->error);
    trace_kernel_close(kernel);
    return ok;
}

static bool take_command(struct run *run, const struct trace_command *command)
{
    checkpoint_see(run->checkpoint, command);
    if (command->kind == TRACE_COPY || command->kind == TRACE_WARM)
        return take_copy_or_warm(run, command);
    if (command->kind == TRACE_KERNEL)
        return take_kernel(run, command->kernel);
    if (!finish_application(run))
        return false;
    if (command->kind == TRACE_END || is_done(run))
        return true;
    run->app_name = strdup(command->app);
    return run->app_name || FAIL_NO_MEMORY(run->error);
}

static bool run_input(struct run *run, const char *path)
{
    const struct trace_options reading = {
        .warnings = &run->warnings,
        .files = run->options->files,
        .digest = run->checkpoint ? checkpoint_digest(run->checkpoint) : NULL};
    struct trace_reader *reader = trace_open_with(path, &reading, run->error);
    if (!reader)
        return false;
    struct trace_command command = {.kind = TRACE_APP};
    bool ok = true;
    while (ok && command.kind != TRACE_END && !is_done(run))
        ok = trace_next_command(reader, &command, run->error) && take_command(run, &command);
    drop_application(run); /* the GPU may hold kernels, which must close before their reader */
    trace_close(reader);
    return ok;
}

static bool run_inputs(struct run *run, char *const *inputs, size_t count)
{
    /* Judge the configuration before waiting for input, where it does not depend on any. */
    const bool has_base = config_has_base(run->settings);
    if (has_base && !(config_resolve(run->settings, &run->config, run->error) && create_gpu(run)))
        return false;
    if (run->options->print_config && (has_base || count == 0))
        return start_application(run, NULL);
    if (count == 0)
        return run_input(run, "-");
    for (size_t i = 0; i < count && !is_done(run); i++)
        if (!run_input(run, inputs[i]))
            return false;
    return true;
}

/* A timeline is kept after a deadlock too, since it shows how the GPU got there. */
static bool run_with_timeline(struct run *run, char *const *inputs, size_t count)
{
    struct output output;
    if (!output_open(&output, run->options->timeline, run->error))
        return false;
    run->timeline = timeline_open(output.file);
    const bool ok = run->timeline ? run_inputs(run, inputs, count) : FAIL_NO_MEMORY(run->error);
    drop_application(run);
    if (run->timeline)
        timeline_close(run->timeline);
    return output_close(&output, ok || run->error->status == STATUS_DEADLOCK, run->error) && ok;
}

static bool finish_output(struct run *run)
{
    const struct run_format *format = run->options->format;
    return checkpoint_finish(run->checkpoint, run->error) &&
           (!format->finish || format->finish(run->format, run->error)) && write_owed_end(run);
}

static bool run_into(struct output *output, const struct run_options *options,
                     struct checkpoint *checkpoint, char *const *inputs, size_t count,
                     struct error *error)
{
    struct run run = {
        .options = options,
        .output = output,
        .error = error,
        .warnings = {pass_warning, &run},
        .model_warnings = {pass_model_warning, &run},
        .checkpoint = checkpoint,
        .format = options->format->open(output),
        .settings = options->settings,
    };
    if (!run.format)
        return FAIL_NO_MEMORY(error);
    const bool ok = (options->timeline ? run_with_timeline : run_inputs)(&run, inputs, count) &&
                    finish_output(&run);
    drop_application(&run);
    if (!ok && options->format->fail)
        options->format->fail(run.format, error);
    options->format->close(run.format);
    if (run.preset)
        config_settings_free(run.settings);
    free(run.early);
    return ok;
}

bool run_traces(const struct run_options *options, char *const *inputs, size_t count,
                struct output *output, struct error *error)
{
    if (!options->checkpoint || options->print_config)
        return run_into(output, options, NULL, inputs, count, error);
    struct checkpoint *checkpoint = checkpoint_open(options, inputs, count, output, error);
    const bool ok =
        checkpoint &&
        run_into(checkpoint_output(checkpoint), options, checkpoint, inputs, count, error) &&
        output_flush(checkpoint_output(checkpoint), error);
    checkpoint_close(checkpoint);
    return ok;
}

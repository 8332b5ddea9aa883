#include "trace/split.h"

#include "base/array.h"
#include "trace/sample/warmer.h"

#include <stdlib.h>
#include <string.h>

struct splitter {
    const struct trace_selection *selection;
    struct trace_sink *sink;
    bool has_written;
    bool is_out_of_memory;

    /* An application's start and its host commands wait for a kernel that is selected. */
    char *app;
    char *commands;
    size_t commands_size;
    size_t commands_capacity;

    const struct trace_header *kernel;
    uint64_t blocks_read;
    bool is_picked;
    struct warmer *warmer; /* null unless the selection warms */
};

static bool selects_all(const struct trace_selection *selection)
{
    return !selection->kernels.count && !selection->name && !selection->blocks.count;
}

static void hold_command(void *context, const char *line)
{
    struct splitter *splitter = context;
    if (!ARRAY_RESERVE(splitter->commands, splitter->commands_capacity,
                       splitter->commands_size + strlen(line) + sizeof "\n")) {
        splitter->is_out_of_memory = true;
        return;
    }
    const char *end = stpcpy(stpcpy(splitter->commands + splitter->commands_size, line), "\n");
    splitter->commands_size = (size_t)(end - splitter->commands);
}

static bool take_command(void *context, const struct trace_command *command, struct error *error)
{
    struct splitter *splitter = context;
    hold_command(splitter, command->text);
    splitter->is_out_of_memory |= splitter->warmer && !warmer_command(splitter->warmer, command);
    return !splitter->is_out_of_memory || FAIL_NO_MEMORY(error);
}

static bool release_app(struct splitter *splitter, struct error *error)
{
    struct trace_sink *sink = splitter->sink;
    const bool ok = (!splitter->is_out_of_memory || FAIL_NO_MEMORY(error)) &&
                    (!splitter->app || sink->begin_app(sink, splitter->app, error));
    splitter->has_written |= splitter->app != NULL;
    free(splitter->app);
    splitter->app = NULL;
    return ok;
}

static bool release_commands(struct splitter *splitter, struct error *error)
{
    struct trace_sink *sink = splitter->sink;
    const bool ok = !splitter->commands_size || sink->commands(sink, splitter->commands, error);
    splitter->commands_size = 0;
    return ok;
}

static bool end_app(struct splitter *splitter, struct error *error)
{
    return !selects_all(splitter->selection) ||
           (release_app(splitter, error) && release_commands(splitter, error));
}

static bool begin_app(void *context, const char *name, struct error *error)
{
    struct splitter *splitter = context;
    if (!end_app(splitter, error))
        return false;
    free(splitter->app);
    splitter->app = strdup(name);
    splitter->commands_size = 0;
    warmer_destroy(splitter->warmer);
    const bool warms = splitter->selection->warms;
    splitter->warmer =
        warms ? warmer_create(splitter->sink, splitter->selection->lead_in_insts) : NULL;
    return (splitter->app && (splitter->warmer || !warms)) || FAIL_NO_MEMORY(error);
}

/* A lead-in stays only where the trace is copied as it is. It would make no job of its own. */
static bool picks(const struct splitter *splitter, const struct trace_header *kernel)
{
    const struct trace_selection *selection = splitter->selection;
    if (kernel->is_lead_in)
        return selects_all(selection) && !selection->warms && !splitter->sink->forget_commands;
    return ranges_have(&selection->kernels, kernel->id) &&
           (!selection->name || regexec(selection->name, kernel->name, 0, NULL, 0) == 0);
}

static bool begin_kernel(void *context, const struct trace_header *kernel, bool *is_wanted,
                         struct error *error)
{
    struct splitter *splitter = context;
    const struct trace_selection *selection = splitter->selection;
    const uint64_t blocks = ranges_count_below(&selection->blocks, trace_volume(kernel->grid));
    splitter->is_picked = blocks && picks(splitter, kernel);
    *is_wanted = splitter->is_picked || splitter->warmer;
    if (!splitter->is_picked)
        return !splitter->warmer || warmer_begin_kernel(splitter->warmer, kernel, false, error);
    if (blocks < trace_volume(kernel->grid) && kernel->sample.weight)
        return FAIL(error, STATUS_USAGE, (struct position){kernel->file, kernel->line},
                    "part of a sampled kernel would stand for nothing; use --blocks on the whole "
                    "trace");
    if (blocks < trace_volume(kernel->grid) && blocks > INT32_MAX)
        return FAIL(error, STATUS_USAGE, (struct position){kernel->file, kernel->line},
                    "--blocks can keep at most 2^31 - 1 blocks of a kernel; close its ranges");
    splitter->kernel = kernel;
    splitter->blocks_read = 0;
    return release_app(splitter, error) &&
           (!splitter->warmer || warmer_begin_kernel(splitter->warmer, kernel, true, error)) &&
           release_commands(splitter, error) &&
           splitter->sink->begin_kernel(splitter->sink, kernel, blocks, error);
}

static bool copy_block(void *context, const struct trace_block *block, struct error *error)
{
    struct splitter *splitter = context;
    const struct trace_header *kernel = splitter->kernel;
    if (splitter->warmer && !warmer_block(splitter->warmer, block, error))
        return false;
    if (!splitter->is_picked)
        return true;
    /* After an earlier selection, ids no longer say how many blocks a range holds. */
    const bool is_selection = trace_volume(kernel->grid) != trace_volume(kernel->full_grid);
    const uint64_t number =
        is_selection ? splitter->blocks_read++ : trace_block_number(kernel, block->id);
    return !ranges_have(&splitter->selection->blocks, number) ||
           splitter->sink->block(splitter->sink, block, error);
}

static bool end_kernel(void *context, struct error *error)
{
    struct splitter *splitter = context;
    if (splitter->warmer && !warmer_end_kernel(splitter->warmer, error))
        return false;
    if (splitter->is_picked)
        return splitter->sink->end_kernel(splitter->sink, error);
    splitter->commands_size = 0; /* they are part of the warming now */
    return true;
}

bool trace_split(const struct trace_inputs *inputs, const struct trace_selection *selection,
                 struct trace_sink *sink, struct error *error)
{
    static const struct trace_visitor visitor = {begin_app, take_command, begin_kernel, copy_block,
                                                 end_kernel};
    struct splitter splitter = {.selection = selection, .sink = sink};
    const struct trace_options options = {
        .keep_text = true,
        .raw_budget = selection->raw_budget,
        .context = &splitter,
        .other_command = hold_command,
    };
    const bool ok = trace_walk(inputs, options, &visitor, error) && end_app(&splitter, error) &&
                    (splitter.has_written ||
                     FAIL(error, STATUS_INPUT, NOWHERE,
                          "no kernel is selected; trace-lint shows the ids, names and sizes"));
    warmer_destroy(splitter.warmer);
    free(splitter.app);
    free(splitter.commands);
    return sink->close(sink, ok, error);
}

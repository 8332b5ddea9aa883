/* trace-split: traces in, the chosen kernels and blocks out, grouped and in any form. */
#include "run/watch.h"
#include "trace/compact/encode.h"
#include "trace/split.h"

#include <stdlib.h>

enum { NAME = CLI_LONG_ONLY, BLOCKS, FORMAT, EACH, WARM, LEAD_IN, MEMORY };
enum { MAX_MEMORY_MIB = 4000 };

/* A kernel that streams data fills any L2 in fewer, and they take a few seconds to simulate. */
enum { DEFAULT_LEAD_IN_INSTS = 5000000 };

struct settings {
    struct trace_selection selection;
    regex_t name;
    const char *output;
    const char *directory;
    enum trace_format format;
    bool each;
};

static const struct cli_option options[] = {
    {'k', "kernels", "RANGES", "keep the kernels with these ids, as in 2,5-8,10-"},
    {NAME, "name", "REGEX", "keep the kernels whose names match"},
    {BLOCKS, "blocks", "RANGES", "keep these blocks of each kernel, counting from 0"},
    {'o', "output", "FILE", "write the stream to FILE, whole or not at all"},
    {'d', "directory", "DIR", "write a new trace directory instead of a stream"},
    {FORMAT, "format", "FORMAT", "with -d: text (default), compact, xz, zstd, tracez"},
    {EACH, "each", NULL, "with -d: a runnable directory for each kernel"},
    {WARM, "warm", NULL, "let the kernels before a kept one warm its caches"},
    {LEAD_IN, "lead-in", "INSTS", "--warm, with lead-ins this long (default 5000000)"},
    {MEMORY, "memory", "MIB", "group raw kernels in this much memory (default 256)"},
    {0},
};

static bool select_name(struct settings *settings, const char *pattern, struct error *error)
{
    if (settings->selection.name)
        return FAIL(error, STATUS_USAGE, NOWHERE, "give --name once, as in --name 'gemm|conv'");
    const int status = regcomp(&settings->name, pattern, REG_EXTENDED | REG_NOSUB);
    if (status == 0) {
        settings->selection.name = &settings->name;
        return true;
    }
    char reason[128];
    regerror(status, &settings->name, reason, sizeof reason);
    return FAIL(error, STATUS_USAGE, NOWHERE, "--name '%s': %s", pattern, reason);
}

static bool apply(void *context, int key, const char *argument, struct error *error)
{
    struct settings *settings = context;
    uint64_t mebibytes = 0;
    switch (key) {
    case 'k':
        return ranges_add(&settings->selection.kernels, "-k", argument, error);
    case NAME:
        return select_name(settings, argument, error);
    case BLOCKS:
        return ranges_add(&settings->selection.blocks, "--blocks", argument, error);
    case FORMAT:
        return trace_format_named(argument, &settings->format, error);
    case EACH:
        settings->each = true;
        return true;
    case WARM:
        settings->selection.warms = true;
        return true;
    case LEAD_IN:
        settings->selection.warms = true;
        return cli_number("--lead-in", argument, 0, UINT64_MAX, &settings->selection.lead_in_insts,
                          error);
    case MEMORY:
        if (!cli_number("--memory", argument, 1, MAX_MEMORY_MIB, &mebibytes, error))
            return false;
        settings->selection.raw_budget = mebibytes << 20;
        return true;
    default:
        *(key == 'd' ? &settings->directory : &settings->output) = argument;
        return true;
    }
}

static const struct cli_program program = {
    .name = "trace-split",
    .operands = "[TRACE...]",
    .summary = "Selects kernels and blocks, groups raw traces, and converts between forms.",
    .example = "trace-split -k 3-7 --blocks 0-79 app/ | gpusim-run -g SM7_QV100",
    .options = options,
    .apply = apply,
};

static bool write_stream(const struct settings *settings, const struct trace_inputs *inputs,
                         struct error *error)
{
    struct output output;
    if (!output_check_suffix(settings->output, "trace", error) ||
        !trace_output_open(&output, settings->output, error))
        return false;
    struct trace_sink *sink = trace_stream_sink(&output, error);
    return output_close(&output, sink && trace_split(inputs, &settings->selection, sink, error),
                        error);
}

static bool write_directory(const struct settings *settings, const struct trace_inputs *inputs,
                            struct error *error)
{
    struct output_directory output;
    if (!output_directory_open(&output, settings->directory, error))
        return false;
    struct trace_sink *sink =
        trace_directory_sink(&output, settings->format, settings->each, error);
    return output_directory_close(
        &output, sink && trace_split(inputs, &settings->selection, sink, error), error);
}

static bool execute(const struct settings *settings, struct cli *cli)
{
    struct error *error = &cli->error;
    if (settings->directory && settings->output)
        return FAIL(error, STATUS_USAGE, NOWHERE, "give -d or -o, not both");
    if (!settings->directory && (settings->each || settings->format != FORMAT_TEXT))
        return FAIL(error, STATUS_USAGE, NOWHERE,
                    "--each and --format need -d DIR; to compress a stream, end its name in .zst");
    struct progress progress;
    const struct trace_inputs inputs = run_watched_inputs(cli, &progress);
    return settings->directory ? write_directory(settings, &inputs, error)
                               : write_stream(settings, &inputs, error);
}

int main(int argc, char **argv)
{
    struct cli cli;
    struct settings settings = {.selection.lead_in_insts = DEFAULT_LEAD_IN_INSTS};
    if (cli_start(&cli, &program, argc, argv, &settings))
        execute(&settings, &cli);
    if (settings.selection.name)
        regfree(&settings.name);
    free(settings.selection.kernels.items);
    free(settings.selection.blocks.items);
    return cli_finish(&cli);
}

/* trace-sample: traces in, much smaller ones that stand for them out. */
#include "base/scratch.h"
#include "run/watch.h"
#include "trace/compact/encode.h"
#include "trace/sample/sample.h"
#include "trace/split.h"

#include <stdlib.h>

enum { FORMAT = CLI_LONG_ONLY, SMS, SEED };
enum { DEFAULT_SMS = 144, MAX_SMS = 4096 };

struct settings {
    struct sample_options sample;
    const char *output;
    const char *directory;
    enum trace_format format;
};

static const struct cli_option options[] = {
    {'e', "error", "PERCENT", "aim at this error in total cycles (default 2)"},
    {SMS, "sms", "COUNT", "keep enough blocks for a GPU of this size (default 144)"},
    {SEED, "seed", "N", "draw another sample (default 1)"},
    {'o', "output", "FILE", "write the stream to FILE, whole or not at all"},
    {'d', "directory", "DIR", "write a new trace directory instead of a stream"},
    {FORMAT, "format", "FORMAT", "with -d: text (default), compact, xz, zstd, tracez"},
    {0},
};

static bool set_error(struct sample_options *sample, const char *text, struct error *error)
{
    char *end = NULL;
    const double percent = strtod(text, &end);
    sample->error = percent / 100;
    return (percent >= 0.1 && percent <= 50 && (!*end || strcmp(end, "%") == 0)) ||
           FAIL(error, STATUS_USAGE, NOWHERE, "--error needs a percentage from 0.1 to 50, not '%s'",
                text);
}

static bool apply(void *context, int key, const char *argument, struct error *error)
{
    struct settings *settings = context;
    uint64_t sms = 0;
    switch (key) {
    case 'e':
        return set_error(&settings->sample, argument, error);
    case SMS:
        if (!cli_number("--sms", argument, 1, MAX_SMS, &sms, error))
            return false;
        settings->sample.sms = (uint32_t)sms;
        return true;
    case SEED:
        return cli_number("--seed", argument, 0, UINT64_MAX, &settings->sample.seed, error);
    case FORMAT:
        return trace_format_named(argument, &settings->format, error);
    default:
        *(key == 'd' ? &settings->directory : &settings->output) = argument;
        return true;
    }
}

static const struct cli_program program = {
    .name = "trace-sample",
    .operands = "[TRACE...]",
    .summary = "Keeps a few launches and blocks that stand for all, with records that warm the\n"
               "caches for them. gpusim-run then estimates the totals, and their error.",
    .example =
        "trace-sample big/ | gpusim-run -g a100 | stat-merge --by app -s cycles,cycles.error",
    .options = options,
    .apply = apply,
};

static bool write_stream(const struct settings *settings, const struct trace_inputs *inputs,
                         struct error *error)
{
    struct output output;
    return output_check_suffix(settings->output, "trace", error) &&
           trace_output_open(&output, settings->output, error) &&
           output_close(&output, trace_sample(inputs, &settings->sample, &output, error), error);
}

/* The sample is small, so it is written as a stream first and then split like any other. */
static bool fill_directory(const struct settings *settings, const struct trace_inputs *inputs,
                           struct output_directory *directory, struct error *error)
{
    struct output stream = {.file = scratch_open_file(), .name = "a temporary file"};
    if (!stream.file)
        return FAIL_SCRATCH(error);
    char path[sizeof "/dev/fd/2147483647"];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(stream.file));
    const struct trace_inputs sample = {.paths = (char *[]){path}, .count = 1};
    struct trace_sink *sink = trace_sample(inputs, &settings->sample, &stream, error)
                                  ? trace_directory_sink(directory, settings->format, false, error)
                                  : NULL;
    const bool ok = sink && trace_split(&sample, &(struct trace_selection){0}, sink, error);
    fclose(stream.file);
    return ok;
}

static bool execute(const struct settings *settings, struct cli *cli)
{
    struct error *error = &cli->error;
    if (settings->directory && settings->output)
        return FAIL(error, STATUS_USAGE, NOWHERE, "give -d or -o, not both");
    if (!settings->directory && settings->format != FORMAT_TEXT)
        return FAIL(error, STATUS_USAGE, NOWHERE,
                    "--format needs -d DIR; to compress a stream, end its name in .zst");
    struct progress progress;
    const struct trace_inputs inputs = run_watched_inputs(cli, &progress);
    if (!settings->directory)
        return write_stream(settings, &inputs, error);
    struct output_directory directory;
    return output_directory_open(&directory, settings->directory, error) &&
           output_directory_close(&directory, fill_directory(settings, &inputs, &directory, error),
                                  error);
}

int main(int argc, char **argv)
{
    struct cli cli;
    struct settings settings = {
        .sample = {.error = 0.02, .sms = DEFAULT_SMS, .seed = 1, .notes = stderr}};
    if (cli_start(&cli, &program, argc, argv, &settings))
        execute(&settings, &cli);
    return cli_finish(&cli);
}

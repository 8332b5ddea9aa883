#include "base/array.h"
#include "base/compress.h"
#include "trace/compact/encode.h"
#include "trace/directory.h"
#include "trace/sink.h"
#include "trace/tracez.h"
#include "trace/writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { STEM_SIZE = 96, NAME_SIZE = 256 };

/* With a directory for each kernel, a list spells out only its latest host commands. The rest are
 * in one file that all the lists include, or the output would grow with the square of the trace. */
enum { COMMANDS_SPELT_OUT = 64, BYTES_SPELT_OUT = 4096 };
#define EARLIER_COMMANDS ".commands-%" PRIu32

static const struct {
    const char *name;
    const char *suffix;
} formats[FORMAT_COUNT] = {
    [FORMAT_TEXT] = {"text", ".traceg"},       [FORMAT_XZ] = {"xz", ".traceg.xz"},
    [FORMAT_ZSTD] = {"zstd", ".traceg.zst"},   [FORMAT_TRACEZ] = {"tracez", ".tracez"},
    [FORMAT_COMPACT] = {"compact", ".tracec"},
};

struct directory_sink {
    struct trace_sink sink;
    struct output_directory *output;
    enum trace_format format;
    bool each;

    uint32_t app_count;
    char first_context[TRACE_CONTEXT_SIZE];
    char context[TRACE_CONTEXT_SIZE];
    char *list; /* the application's commands so far; with `each`, only the host's */
    size_t list_size;
    size_t list_capacity;

    /* Only with `each`. */
    char *app;
    FILE *index;   /* a line for each kernel: its directory, a tab, its application */
    FILE *earlier; /* the commands that have left `list` */
    uint32_t earlier_files;
    uint64_t earlier_count, listed_count;
    bool has_stopped_sharing;
    size_t shared_size; /* then, the part of `list` that later kernels get too */

    uint64_t kernel_count;
    const struct trace_header *kernel;
    char stem[STEM_SIZE]; /* "kernel-7" */
    FILE *file;
    FILE *text; /* `file`, or a compressor in front of it */
    struct tracez_writer *tracez;
};

bool trace_format_named(const char *name, enum trace_format *format, struct error *error)
{
    for (*format = 0; *format < FORMAT_COUNT; ++*format)
        if (strcmp(name, formats[*format].name) == 0)
            return true;
    return FAIL(error, STATUS_USAGE, NOWHERE,
                "--format needs text, compact, xz, zstd or tracez, not '%s'", name);
}

static bool append(struct directory_sink *directory, struct span text)
{
    if (!ARRAY_RESERVE(directory->list, directory->list_capacity,
                       directory->list_size + span_size(text) + 1))
        return false;
    memcpy(directory->list + directory->list_size, text.start, span_size(text));
    directory->list_size += span_size(text);
    directory->list[directory->list_size++] = '\n';
    return true;
}

static bool write_list(const struct directory_sink *directory, const char *name)
{
    FILE *file = output_directory_create(directory->output, name);
    if (file && directory->earlier)
        fprintf(file, TRACE_INCLUDE "%" PRIu64 " ../" EARLIER_COMMANDS "\n",
                directory->earlier_count, directory->earlier_files);
    if (file && directory->list_size)
        fwrite(directory->list, 1, directory->list_size, file);
    return file && output_directory_finish(file);
}

/* The first application's list gets its true name last of all, so that what a killed run leaves
 * behind cannot be mistaken for a trace. */
static const char *list_name(const struct directory_sink *directory, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "kernelslist_%s.g", directory->context);
    return directory->app_count > 1 ? name : "first-list";
}

static bool finish(FILE **file)
{
    const bool ok = !*file || output_directory_finish(*file);
    *file = NULL;
    return ok;
}

static bool end_app(struct directory_sink *directory)
{
    char name[NAME_SIZE];
    if (directory->each)
        return finish(&directory->earlier);
    return !directory->app_count || write_list(directory, list_name(directory, name));
}

static bool exists(const struct directory_sink *directory, const char *name)
{
    return faccessat(directory->output->fd, name, F_OK, 0) == 0;
}

/* Applications share a directory as a tracer's contexts do, under their own context if they can. */
static bool begin_app(struct trace_sink *sink, const char *app, struct error *error)
{
    struct directory_sink *directory = (struct directory_sink *)sink;
    char *context = directory->context;
    char name[NAME_SIZE];
    if (!end_app(directory))
        return output_directory_fail(directory->output, error);
    free(directory->app);
    directory->app = strdup(app);
    if (!directory->app)
        return FAIL_NO_MEMORY(error);
    directory->list_size = directory->listed_count = 0;
    snprintf(context, TRACE_CONTEXT_SIZE, "%.*s", SPAN_QUOTE(trace_context_of(span_of(app))));
    if (!directory->app_count++) {
        memcpy(directory->first_context, context, TRACE_CONTEXT_SIZE);
        return true;
    }
    for (uint32_t number = directory->app_count;
         !*context || strcmp(context, directory->first_context) == 0 ||
         exists(directory, list_name(directory, name));
         number++)
        snprintf(context, TRACE_CONTEXT_SIZE, "ctx_0x%04" PRIx32, number);
    return true;
}

static bool retire_oldest_command(struct directory_sink *directory)
{
    char name[NAME_SIZE];
    if (!directory->earlier) {
        snprintf(name, sizeof name, EARLIER_COMMANDS, ++directory->earlier_files);
        directory->earlier = output_directory_create(directory->output, name);
        directory->earlier_count = 0;
    }
    directory->earlier_count++;
    directory->listed_count--;
    const char *next = (char *)memchr(directory->list, '\n', directory->list_size) + 1;
    const size_t size = (size_t)(next - directory->list);
    if (!directory->earlier || !fwrite(directory->list, size, 1, directory->earlier))
        return false;
    directory->list_size -= size;
    memmove(directory->list, next, directory->list_size);
    return true;
}

static bool commands(struct trace_sink *sink, const char *lines, struct error *error)
{
    struct directory_sink *directory = (struct directory_sink *)sink;
    for (struct span rest = span_of(lines); !span_is_empty(rest);) {
        struct span line = span_field(&rest, '\n');
        /* Accel-Sim aborts on a copy with more than three fields. */
        struct span fields = line;
        const bool is_copy = span_starts(line, "MemcpyHtoD") && !span_starts(line, "MemcpyHtoDA");
        for (int i = 0; i < 3 && is_copy; i++)
            line.end = span_field(&fields, ',').end;
        if (!append(directory, line))
            return FAIL_NO_MEMORY(error);
        if (directory->has_stopped_sharing)
            continue;
        directory->listed_count++;
        while (directory->each && (directory->listed_count > COMMANDS_SPELT_OUT ||
                                   directory->list_size > BYTES_SPELT_OUT))
            if (!retire_oldest_command(directory))
                return output_directory_fail(directory->output, error);
    }
    return true;
}

static bool forget_commands(struct trace_sink *sink, struct error *error)
{
    struct directory_sink *directory = (struct directory_sink *)sink;
    directory->list_size = directory->listed_count = 0;
    return finish(&directory->earlier) || output_directory_fail(directory->output, error);
}

static void stop_sharing(struct trace_sink *sink)
{
    struct directory_sink *directory = (struct directory_sink *)sink;
    if (!directory->has_stopped_sharing)
        directory->shared_size = directory->list_size;
    directory->has_stopped_sharing = true;
}

static bool gets_own_directory(const struct directory_sink *directory)
{
    return directory->each && !directory->kernel->is_lead_in;
}

static const char *kernel_path(const struct directory_sink *directory, char path[NAME_SIZE])
{
    snprintf(path, NAME_SIZE, "%s/%s%s", gets_own_directory(directory) ? directory->stem : ".",
             directory->stem, formats[directory->format].suffix);
    return path;
}

/* Accel-Sim runs only files whose names start with "kernel", so it passes over a lead-in. */
static void name_kernel(struct directory_sink *directory)
{
    char path[NAME_SIZE];
    const char *lead_in = directory->each ? ".lead-in" : "lead-in";
    const int size =
        snprintf(directory->stem, STEM_SIZE, "%s-%" PRIu64 "%s%s",
                 directory->kernel->is_lead_in ? lead_in : "kernel", directory->kernel->id,
                 *directory->context ? "-" : "", directory->context);
    directory->kernel_count++;
    if (exists(directory, kernel_path(directory, path))) /* two applications may use one id */
        snprintf(directory->stem + size, STEM_SIZE - (size_t)size, "-%" PRIu64,
                 directory->kernel_count);
}

static bool begin_kernel(struct trace_sink *sink, const struct trace_header *kernel,
                         uint64_t blocks, struct error *error)
{
    struct directory_sink *directory = (struct directory_sink *)sink;
    char path[NAME_SIZE];
    directory->kernel = kernel;
    name_kernel(directory);
    if (!gets_own_directory(directory) || output_directory_make(directory->output, directory->stem))
        directory->file = output_directory_create(directory->output, kernel_path(directory, path));
    if (!directory->file)
        return output_directory_fail(directory->output, error);
    if (directory->format == FORMAT_TRACEZ) {
        directory->tracez = trace_tracez_begin(directory->file, kernel, blocks);
        return directory->tracez || FAIL_NO_MEMORY(error);
    }
    const struct codec *codec = trace_codec_for_name(path);
    directory->text = codec ? compress_into(directory->file, codec) : directory->file;
    if (!directory->text)
        return FAIL_NO_MEMORY(error);
    trace_write_header(directory->text, kernel, blocks);
    return true;
}

static bool write_block(struct trace_sink *sink, const struct trace_block *block,
                        struct error *error)
{
    const struct directory_sink *directory = (struct directory_sink *)sink;
    if (directory->text)
        trace_write_block(directory->text, directory->kernel, block);
    else if (!trace_tracez_add(directory->tracez, block))
        return FAIL_NO_MEMORY(error);
    return !ferror(directory->file) || output_directory_fail(directory->output, error);
}

static bool close_kernel_file(struct directory_sink *directory)
{
    bool ok = !directory->tracez || trace_tracez_end(directory->tracez);
    if (directory->text && directory->text != directory->file)
        ok = output_directory_finish(directory->text) && ok;
    ok = finish(&directory->file) && ok;
    directory->tracez = NULL;
    directory->text = NULL;
    return ok;
}

/* With `each`, a lead-in lies beside the kernels' directories. */
static bool list_kernel(struct directory_sink *directory)
{
    char path[NAME_SIZE];
    char line[NAME_SIZE];
    const bool is_outside = directory->each && !gets_own_directory(directory);
    snprintf(line, sizeof line, "%s%s", is_outside ? "../" : "",
             basename(kernel_path(directory, path)));
    return append(directory, span_of(line));
}

static bool end_kernel(struct trace_sink *sink, struct error *error)
{
    struct directory_sink *directory = (struct directory_sink *)sink;
    char path[NAME_SIZE];
    if (directory->each)
        stop_sharing(sink);
    if (!close_kernel_file(directory) || !list_kernel(directory))
        return output_directory_fail(directory->output, error);
    if (!gets_own_directory(directory))
        return true;
    snprintf(path, sizeof path, "%s/kernelslist.g", directory->stem);
    if (!directory->index)
        directory->index = output_directory_create(directory->output, ".index");
    const bool ok = directory->index && write_list(directory, path) &&
                    fprintf(directory->index, "%s\t%s\n", directory->stem, directory->app) > 0;
    directory->list_size = directory->shared_size;
    directory->has_stopped_sharing = false;
    return ok || output_directory_fail(directory->output, error);
}

static bool close_directory(struct trace_sink *sink, bool succeeded, struct error *error)
{
    struct directory_sink *directory = (struct directory_sink *)sink;
    close_kernel_file(directory); /* one is open only after a failure */
    const bool is_written =
        succeeded && end_app(directory) &&
        (directory->each
             ? finish(&directory->index)
             : output_directory_rename(directory->output, "first-list", "kernelslist.g"));
    const bool is_whole =
        succeeded && (is_written || output_directory_fail(directory->output, error));
    finish(&directory->index);
    finish(&directory->earlier);
    free(directory->app);
    free(directory->list);
    free(directory);
    return is_whole;
}

struct trace_sink *trace_directory_sink(struct output_directory *output, enum trace_format format,
                                        bool each, struct error *error)
{
    struct directory_sink *directory = malloc(sizeof *directory);
    if (!directory) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    *directory = (struct directory_sink){
        .sink = {begin_app, commands, each ? forget_commands : NULL, each ? stop_sharing : NULL,
                 begin_kernel, write_block, end_kernel, close_directory},
        .output = output,
        .format = format,
        .each = each,
    };
    return &directory->sink;
}

/* Commands. A command list and a stream are read alike: a launch is a file's name in the one, and
 * the file's text in the other. */
#include "trace/reader.h"

#include "base/bits.h"
#include "trace/bounds.h"
#include "trace/compact/decode.h"
#include "trace/directory.h"
#include "trace/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

struct trace_reader {
    struct trace_options options;
    struct findings findings;
    struct trace_sources sources;
    size_t next_source;
    struct stream stream; /* its input is null between sources */
    const char *path;     /* of the current source */
    char *app;
    char *command_text;
    struct trace_warm warm;
    struct compact_cache compact_cache;

    /* Of the current source. */
    bool is_in_app;
    bool expects_app; /* "#gpusim more" has promised one */
    bool has_content;
    bool is_list;
    bool is_stream;
    bool warned_of_copies;

    /* The kernel ids of the current application. */
    struct sparse_set ids;
    uint64_t last_id;
    uint64_t highest_id;

    /* While "#gpusim include" takes commands from another file, the list waits here. */
    struct include {
        struct input *list;
        const char *list_name;
        char *path;
        uint64_t lines_left;
    } include;
};

struct trace_reader *trace_open_with(const char *path, const struct trace_options *options,
                                     struct error *error)
{
    struct trace_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    reader->options = *options;
    reader->findings.options = &reader->options;
    if (trace_find_sources(path, &reader->sources, error))
        return reader;
    trace_close(reader);
    return NULL;
}

struct trace_reader *trace_open(const char *path, const struct warnings *warnings,
                                struct error *error)
{
    return trace_open_with(path, &(struct trace_options){.warnings = warnings}, error);
}

void trace_close(struct trace_reader *reader)
{
    if (!reader)
        return;
    input_close(reader->stream.input);
    input_close(reader->include.list);
    compact_cache_free(&reader->compact_cache);
    free(reader->include.path);
    sparse_set_clear(&reader->ids);
    trace_sources_free(&reader->sources);
    free(reader->app);
    free(reader->command_text);
    free(reader);
}

/* Takes over `fd`. Null on failure. */
static struct input *open_input(struct trace_reader *reader, int fd, const char *path)
{
    if (!files_check_input(reader->options.files, path, reader->findings.error)) {
        close(fd);
        return NULL;
    }
    struct input *input = trace_input_from_fd(fd, &reader->compact_cache);
    if (!input)
        (void)FAIL_NO_MEMORY(reader->findings.error);
    return input;
}

static bool open_next_source(struct trace_reader *reader)
{
    const char *path = reader->path = reader->sources.items[reader->next_source++].path;
    const bool is_stdin = strcmp(path, "-") == 0;
    reader->findings.file = is_stdin ? "stdin" : path;
    const int fd =
        is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return trace_refuse(&reader->findings, "unreadable", 0, "cannot open: %s", strerror(errno));
    reader->stream = (struct stream){.input = open_input(reader, fd, path)};
    reader->is_in_app = reader->expects_app = reader->has_content = false;
    reader->is_list = reader->is_stream = reader->warned_of_copies = false;
    return reader->stream.input != NULL;
}

static bool close_source(struct trace_reader *reader)
{
    const struct findings *findings = &reader->findings;
    struct input *input = reader->stream.input;
    bool ok = true;
    if (reader->stream.is_reported)
        ok = true;
    else if (input->failure[0])
        ok = trace_refuse_failure(findings, input);
    else if (reader->stream.is_marked || reader->expects_app)
        ok = trace_refuse(findings, "cut-short", input->line - 1, STREAM_IS_CUT);
    else if (!reader->has_content)
        ok = trace_refuse(findings, "empty", 0,
                          "there is no kernel here; check that whatever wrote it succeeded");
    input_close(input);
    reader->stream.input = NULL;
    return ok;
}

static bool begin_app(struct trace_reader *reader, struct span name, struct trace_command *command)
{
    if (span_is_empty(name))
        name = span_of(reader->sources.items[reader->next_source - 1].app);
    free(reader->app);
    reader->app = strndup(name.start, span_size(name));
    reader->is_in_app = true;
    reader->last_id = reader->highest_id = 0;
    sparse_set_clear(&reader->ids);
    command->kind = TRACE_APP;
    return reader->app || FAIL_NO_MEMORY(reader->findings.error);
}

static bool read_marker(struct trace_reader *reader, struct span line,
                        struct trace_command *command)
{
    struct stream *stream = &reader->stream;
    const uint64_t number = stream->input->line;
    struct span rest = line;
    span_word(&rest);
    const struct span verb = span_word(&rest);
    if (span_is(verb, "begin") && span_size(rest) <= TRACE_MAX_PATH) {
        if (stream->is_marked &&
            !trace_refuse(&reader->findings, "cut-short", number, STREAM_IS_CUT))
            return false;
        stream->is_marked = reader->has_content = reader->is_stream = true;
        reader->expects_app = false;
        return begin_app(reader, span_trim(rest), command);
    }
    if (stream->is_marked && (span_is(verb, "more") || span_is(verb, "end"))) {
        reader->expects_app |= span_is(verb, "more");
        stream->is_marked = reader->is_in_app = span_is(verb, "more");
        return true;
    }
    struct defect defect;
    trace_defect_set(&defect, "structure",
                     "'%.*s' is not a marker, or has no '#gpusim begin' before it; check that "
                     "the stream's start is not lost",
                     SPAN_QUOTE(line));
    return trace_refuse_line(&reader->findings, stream->input, &defect);
}

static bool keep_command_text(struct trace_reader *reader, struct span line)
{
    free(reader->command_text);
    reader->command_text = strndup(line.start, span_size(line));
    return reader->command_text || FAIL_NO_MEMORY(reader->findings.error);
}

static bool read_copy(struct trace_reader *reader, struct span line, struct trace_command *command)
{
    const uint64_t number = reader->stream.input->line;
    struct trace_copy *copy = &command->copy;
    struct span rest = line;
    if (!span_is(span_field(&rest, ','), "MemcpyHtoD") ||
        !span_hex(span_field(&rest, ','), &copy->address) ||
        !span_decimal(span_field(&rest, ','), &copy->bytes))
        return trace_refuse(&reader->findings, "syntax", number,
                            "expected MemcpyHtoD,ADDRESS,BYTES, not '%.*s'; repair the line",
                            SPAN_QUOTE(line));
    if (copy->bytes > TRACE_MAX_COPY)
        return trace_refuse(&reader->findings, "limit", number,
                            "this copy is larger than the limit of 1 TiB; correct its size");
    if (!span_is_empty(rest) && !reader->warned_of_copies) {
        reader->warned_of_copies = true;
        TRACE_WARN(&reader->findings, "extra-text", number,
                   "text after a copy's size is ignored: '%.*s'; nothing needs doing if a modified "
                   "tracer put it there",
                   SPAN_QUOTE(rest));
    }
    command->kind = TRACE_COPY;
    if (!keep_command_text(reader, line))
        return false;
    command->text = reader->command_text;
    return true;
}

static bool read_warm(struct trace_reader *reader, struct span line, struct trace_command *command)
{
    if (!trace_parse_warm(line, &reader->warm))
        return trace_refuse(&reader->findings, "syntax", reader->stream.input->line,
                            "'%.*s' is not a warming record; sample or split the trace again",
                            SPAN_QUOTE(line));
    if (!keep_command_text(reader, line))
        return false;
    *command =
        (struct trace_command){TRACE_WARM, .warm = &reader->warm, .text = reader->command_text};
    return true;
}

/* Says what a file is, as far as its first line shows, when it is not a trace. */
static bool refuse_foreign(const struct findings *findings, uint64_t number, struct span line)
{
    if (span_starts(line, "\xff\xfe") || span_starts(line, "\xfe\xff"))
        return trace_refuse(findings, "not-a-trace", number,
                            "this file is UTF-16; convert it with iconv -f UTF-16 -t UTF-8");
    if (memchr(line.start, '\0', span_size(line)))
        return trace_refuse(findings, "not-a-trace", number,
                            "this is binary data, such as an archive or Accel-Sim's proposed "
                            "binary encoding, which is not supported; supply a text trace");
    if (span_starts(line, "version https://git-lfs"))
        return trace_refuse(findings, "not-a-trace", number,
                            "this is a Git LFS pointer; fetch the file with git lfs pull");
    return trace_refuse(findings, "not-a-trace", number,
                        "expected a kernel's header or a command, not '%.*s'; see gpusim-trace(5)",
                        SPAN_QUOTE(line));
}

/* Records tell launches apart by their ids, so no two in an application may share one. */
static bool check_id(struct trace_reader *reader, struct kept_header *header)
{
    const struct position where = {header->fields.file, header->fields.line};
    uint64_t id = header->fields.id;
    if (sparse_set_has(&reader->ids, id)) {
        while (sparse_set_has(&reader->ids, reader->highest_id))
            reader->highest_id++;
        warn_at(reader->options.warnings, "repeated-id", where,
                "an earlier launch has the id %" PRIu64 ", so this one counts as kernel %" PRIu64
                "; nothing needs doing if it is meant to run",
                id, reader->highest_id);
        id = reader->highest_id;
        if (!trace_header_set_id(header, id))
            return false;
    } else if (id < reader->last_id) {
        warn_at(reader->options.warnings, "kernel-order", where,
                "kernel %" PRIu64 " comes after kernel %" PRIu64 ", and runs in that order; if a "
                "shell glob did this, name the directory instead",
                id, reader->last_id);
    }
    reader->last_id = id;
    reader->highest_id = max_u64(reader->highest_id, id);
    return sparse_set_add(&reader->ids, id);
}

static bool accept_kernel(struct trace_reader *reader, struct trace_command *command)
{
    reader->has_content = true;
    if (!command->kernel)
        return true;
    if (check_id(reader, &command->kernel->header)) {
        command->kind = TRACE_KERNEL;
        return true;
    }
    trace_kernel_close(command->kernel);
    return FAIL_NO_MEMORY(reader->findings.error);
}

static bool refuse_absent(const struct trace_reader *reader, const char *path)
{
    const int reason = errno;
    char *variant = reason == ENOENT ? trace_find_variant(path) : NULL;
    const uint64_t number = reader->stream.input->line;
    const bool goes_on =
        variant ? trace_refuse(&reader->findings, "missing-file", number,
                               "%s does not exist, but %s does; put that name in the list", path,
                               basename(variant))
                : trace_refuse(&reader->findings, "missing-file", number,
                               "cannot open %s: %s; restore the file or take it off the list", path,
                               strerror(reason));
    free(variant);
    return goes_on;
}

static bool open_listed(struct trace_reader *reader, const char *path, struct trace_kernel **kernel)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return refuse_absent(reader, path);
    struct input *input = open_input(reader, fd, path);
    if (!input)
        return false;
    struct findings findings = reader->findings;
    findings.file = path;
    struct span line;
    const bool has_line = input_peek(input, &line);
    if (has_line && *line.start == '-' && !memchr(line.start, '\0', span_size(line)))
        return trace_kernel_open(NULL, input, &findings, kernel);

    bool goes_on = false;
    if (has_line)
        goes_on = refuse_foreign(&findings, input->line, line);
    else if (input->failure[0])
        goes_on = trace_refuse_failure(&findings, input);
    else
        goes_on = trace_refuse(&findings, "empty", 1, "the file is empty; " REMEDY_FOR_CUT);
    input_close(input);
    return goes_on;
}

static bool read_launch(struct trace_reader *reader, struct span name,
                        struct trace_command *command)
{
    const struct trace_options *options = &reader->options;
    char *path = trace_path_beside(reader->path, name);
    if (!path)
        return FAIL_NO_MEMORY(reader->findings.error);
    if (options->file && !reader->is_list)
        options->file(options->context, reader->path, true);
    if (options->file)
        options->file(options->context, path, false);
    reader->is_list = true;
    const bool ok = open_listed(reader, path, &command->kernel);
    free(path);
    return ok && accept_kernel(reader, command);
}

/* A name and then arguments, as in "cudaMalloc,0x7f0000000000,4096". */
static bool is_other_command(struct span line)
{
    struct span rest = line;
    struct span name = span_field(&rest, ',');
    span_word(&name);
    return span_starts(line, "Memcpy") ||
           (span_is_empty(name) && !span_is_empty(rest) && span_digit(*span_trim(rest).start) < 10);
}

static bool read_other_command(struct trace_reader *reader, struct span line)
{
    if (!span_starts(line, "Memcpy"))
        TRACE_WARN(&reader->findings, "unknown-command", reader->stream.input->line,
                   "'%.*s' is ignored; some groupers stop at such a line, so check that no kernel "
                   "is missing from the list",
                   SPAN_QUOTE(line));
    if (!keep_command_text(reader, line))
        return false;
    if (reader->options.other_command)
        reader->options.other_command(reader->options.context, reader->command_text);
    return true;
}

/* Reads a command that is one line long. */
static bool read_line(struct trace_reader *reader, struct span line, struct trace_command *command)
{
    struct stream *stream = &reader->stream;
    const bool is_plain =
        span_size(line) <= TRACE_MAX_PATH && !memchr(line.start, '\0', span_size(line));
    if (span_starts(line, WARM_PREFIX))
        return read_warm(reader, line, command);
    if (span_starts(line, "#gpusim"))
        return read_marker(reader, line, command);
    if (span_starts(line, "#END_TB-"))
        return trace_refuse(&reader->findings, "structure", stream->input->line,
                            "two files are joined here with no line end between; add one");
    if (*line.start == '#')
        return true;
    if (is_plain && span_starts(line, "MemcpyHtoD") && !span_starts(line, "MemcpyHtoDA"))
        return read_copy(reader, line, command);
    if (is_plain && !reader->is_stream && trace_names_kernel_file(line))
        return read_launch(reader, line, command);
    if (is_plain && is_other_command(line))
        return read_other_command(reader, line);
    /* One report will do for a stretch of foreign text, except in a list. */
    stream->is_inside_kernel = !reader->is_list;
    reader->has_content = true;
    return refuse_foreign(&reader->findings, stream->input->line, line);
}

static bool begin_include(struct trace_reader *reader, struct span name, uint64_t lines)
{
    struct include *include = &reader->include;
    free(include->path);
    include->path = trace_path_beside(reader->path, name);
    if (!include->path)
        return FAIL_NO_MEMORY(reader->findings.error);
    const int fd = open(include->path, O_RDONLY | O_CLOEXEC);
    const bool goes_on = fd >= 0 || refuse_absent(reader, include->path);
    input_take(reader->stream.input);
    if (fd < 0)
        return goes_on;
    struct input *input = open_input(reader, fd, include->path);
    if (!input)
        return false;
    *include = (struct include){reader->stream.input, reader->findings.file, include->path, lines};
    reader->stream.input = input;
    reader->findings.file = include->path;
    return true;
}

/* An included file holds only commands of one line each. */
static bool advance_in_include(struct trace_reader *reader, struct trace_command *command)
{
    struct include *include = &reader->include;
    struct input *input = reader->stream.input;
    struct span line;
    if (include->lines_left && input_peek(input, &line) && !input_line_is_open(input) &&
        (is_other_command(line) || span_starts(line, WARM_PREFIX))) {
        include->lines_left--;
        const bool ok = read_line(reader, line, command);
        input_take(input);
        return ok;
    }
    const bool ok = (!include->lines_left && input_verify_rest(input)) ||
                    trace_refuse(&reader->findings, "cut-short", input->line,
                                 "%s needs more commands from this file; split the trace again",
                                 include->list_name);
    input_close(input);
    reader->stream.input = include->list;
    reader->findings.file = include->list_name;
    include->list = NULL;
    return ok;
}

/* Reads at most one command; `command->kind` stays TRACE_END if it found none. */
static bool advance(struct trace_reader *reader, struct trace_command *command)
{
    struct stream *stream = &reader->stream;
    struct span line;
    if (reader->include.list)
        return advance_in_include(reader, command);
    if (!trace_stream_reclaim(stream, &reader->findings))
        return false;
    if (!input_peek(stream->input, &line))
        return close_source(reader);
    struct span included;
    uint64_t lines = 0;
    const bool includes = !reader->is_stream && trace_parse_include(line, &lines, &included);
    if (!reader->is_in_app && (*line.start != '#' || includes || span_starts(line, WARM_PREFIX)))
        return begin_app(reader, span_of(""), command);
    if (includes)
        return begin_include(reader, included, lines);
    if (*line.start == '-' && !memchr(line.start, '\0', span_size(line))) {
        reader->is_stream = true;
        return trace_kernel_open(stream, NULL, &reader->findings, &command->kernel) &&
               accept_kernel(reader, command);
    }
    const bool ok = read_line(reader, line, command);
    input_take(stream->input);
    return ok;
}

bool trace_next_command(struct trace_reader *reader, struct trace_command *command,
                        struct error *error)
{
    reader->findings.error = error;
    *command = (struct trace_command){.kind = TRACE_END};
    bool ok = true;
    while (ok && command->kind == TRACE_END &&
           (reader->stream.input || reader->next_source < reader->sources.count))
        ok = reader->stream.input ? advance(reader, command) : open_next_source(reader);
    command->app = reader->app;
    return ok;
}

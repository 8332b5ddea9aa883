#include "trace/kernel.h"

#include "base/scratch.h"
#include "trace/compact/format.h"
#include "trace/tracez.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool trace_ends_kernel(struct span line)
{
    return *line.start == '-' || span_starts(line, "Memcpy") || span_starts(line, "#gpusim") ||
           span_starts(line, "#END_TB-") || (span_starts(line, "cu") && span_find(line, ","));
}

static void return_stream(struct trace_kernel *kernel)
{
    kernel->stream->borrower = NULL;
    kernel->stream = NULL;
    kernel->input = NULL;
}

/* Gives the kernel an input of its own, which carries on the line count. */
static bool replace_input(struct trace_kernel *kernel, struct input *input, uint64_t line)
{
    if (!input)
        return FAIL_NO_MEMORY(kernel->findings.error);
    input->line = line;
    if (kernel->stream)
        return_stream(kernel);
    input_close(kernel->input);
    kernel->input = input;
    return true;
}

/* Tells the three forms apart by what follows the header. */
static bool find_form(struct trace_kernel *kernel)
{
    struct input *input = kernel->input;
    struct span line;
    for (; input_peek(input, &line) && !trace_ends_kernel(line); input_take(input)) {
        const char *nul = memchr(line.start, '\0', span_size(line));
        if (nul && (nul == line.start || *line.start == '#')) {
            const uint64_t start = input_offset_of(input, nul) + 1;
            const int fd = input_as_file(input);
            return fd < 0 ||
                   replace_input(kernel, trace_tracez_input(fd, start, &kernel->header.fields),
                                 input->line);
        }
        kernel->assembly.is_raw = span_digit(*line.start) < 10;
        if (*line.start != '#' || span_starts(line, "#BEGIN_TB") || input_line_is_open(input))
            break;
    }
    return true;
}

bool trace_kernel_open(struct stream *stream, struct input *input, const struct findings *findings,
                       struct trace_kernel **result)
{
    *result = NULL;
    struct trace_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        input_close(input);
        return FAIL_NO_MEMORY(findings->error);
    }
    kernel->stream = stream;
    kernel->input = stream ? stream->input : input;
    if (stream)
        stream->borrower = kernel;
    kernel->findings = *findings;
    kernel->findings.file = kernel->file = strdup(findings->file);
    const struct trace_header *header = &kernel->header.fields;
    kernel->assembly = (struct assembly){
        .findings = &kernel->findings, .header = header, .program = &kernel->program};

    const bool ok = (kernel->file || FAIL_NO_MEMORY(findings->error)) &&
                    trace_read_header(kernel->input, &kernel->findings, &kernel->header) &&
                    (!kernel->header.is_usable || find_form(kernel));
    if (!ok || !kernel->header.is_usable) {
        trace_kernel_close(kernel);
        return ok;
    }
    kernel->dialect.has_source_lines = header->has_source_lines;
    kernel->dialect.may_have_surplus = header->tracer_version <= 3;
    *result = kernel;
    return true;
}

const struct trace_header *trace_kernel_header(const struct trace_kernel *kernel)
{
    return &kernel->header.fields;
}

/* A stream's own end is checked by the reader, but a failure must not pass for a kernel's end. */
static bool end_kernel(struct trace_kernel *kernel)
{
    struct input *input = kernel->input;
    struct span line;
    const bool has_more = input_peek(input, &line);
    const bool has_failed = !has_more && input->failure[0];
    const bool is_cut = kernel->stream && kernel->stream->is_marked && !has_more;
    bool ok = true;
    if (has_failed)
        ok = trace_refuse_failure(&kernel->findings, input);
    else if (is_cut && !kernel->is_cut)
        ok = trace_refuse(&kernel->findings, "cut-short", input->line - 1, STREAM_IS_CUT);
    else if (has_more && !kernel->stream)
        ok = trace_refuse(&kernel->findings, "structure", input->line,
                          "a listed file must hold one kernel and nothing else, but '%.*s' "
                          "follows; give the file itself as the trace, or split it",
                          SPAN_QUOTE(line));
    else if (!kernel->is_cut)
        trace_assembly_end_kernel(&kernel->assembly);

    if (kernel->stream) {
        kernel->stream->is_reported = has_failed || is_cut;
        return_stream(kernel);
    }
    input_close(kernel->input);
    kernel->input = NULL;
    return ok;
}

bool trace_next_block(struct trace_kernel *kernel, struct trace_block **block, struct error *error)
{
    *block = NULL;
    if (!kernel->input)
        return true;
    kernel->findings.error = error;
    if (!(kernel->assembly.is_raw ? trace_next_raw_block(kernel, block)
                                  : trace_next_grouped_block(kernel, block)))
        return false;
    uint64_t *sum = kernel->findings.options->digest;
    if (sum && *block)
        trace_digest_block(&kernel->digest, *block);
    else if (sum)
        *sum += trace_digest_text(kernel->digest.crc, kernel->header.text);
    return *block || end_kernel(kernel);
}

bool trace_claim_block(struct trace_kernel *kernel, struct trace_claim *claim, struct error *error)
{
    *claim = (struct trace_claim){.file = kernel->file};
    /* A digest takes the blocks in order, so it needs each one whole at once. */
    kernel->claim = kernel->findings.options->digest ? NULL : claim;
    const bool ok = trace_next_block(kernel, &claim->block, error);
    kernel->claim = NULL;
    return ok;
}

bool trace_finish_block(struct trace_claim *claim, struct error *error)
{
    const bool ok = !claim->rest || compact_build_block(claim->rest, claim->block);
    free(claim->rest);
    claim->rest = NULL;
    if (ok)
        return true;
    const struct position where = {claim->file, claim->block->line};
    trace_block_free(claim->block);
    claim->block = NULL;
    return FAIL(error, STATUS_INPUT, where, COMPACT_IS_DAMAGED " [unreadable]");
}

/* A stream's checksum is reached as its reader goes on. */
bool trace_kernel_abandon(struct trace_kernel *kernel, struct error *error)
{
    kernel->findings.error = error;
    return kernel->stream || !kernel->input || input_verify_rest(kernel->input) ||
           trace_refuse_failure(&kernel->findings, kernel->input);
}

void trace_kernel_close(struct trace_kernel *kernel)
{
    if (!kernel)
        return;
    if (kernel->stream) {
        kernel->stream->is_inside_kernel = true;
        return_stream(kernel);
    }
    input_close(kernel->input);
    trace_raw_free(kernel->raw);
    trace_assembly_free(&kernel->assembly);
    trace_patterns_free(&kernel->patterns);
    trace_binding_free(&kernel->binding);
    trace_program_free(&kernel->program);
    trace_header_free(&kernel->header);
    sparse_set_clear(&kernel->warned_mnemonics);
    free(kernel->recorder.bytes);
    free(kernel->file);
    free(kernel);
}

/* Moves past the rest of a kernel, copying it line for line if `copy` is given. */
static void skip_kernel(struct input *input, FILE *copy)
{
    struct span line;
    uint64_t copied = input->line;
    for (; input_peek(input, &line) && !trace_ends_kernel(line); input_take(input)) {
        if (!copy)
            continue;
        for (; copied < input->line; copied++)
            fputc('\n', copy);
        fwrite(input->next, 1, (size_t)(input->after_peeked - input->next) - 1, copy);
    }
    if (copy && !(input->newline_added && input->next == input->end))
        fputc('\n', copy);
}

static bool set_aside(struct trace_kernel *kernel)
{
    const uint64_t line = kernel->input->line;
    FILE *copy = scratch_open_file();
    int kept = -1;
    if (copy) {
        skip_kernel(kernel->input, copy);
        if (fflush(copy) == 0 && !ferror(copy) && lseek(fileno(copy), 0, SEEK_SET) == 0)
            kept = dup(fileno(copy));
    }
    const int reason = errno;
    if (copy)
        fclose(copy);
    if (kept < 0)
        return FAIL(kernel->findings.error, STATUS_INPUT, (struct position){kernel->file, line},
                    SCRATCH_FAILURE, strerror(reason));
    return replace_input(kernel, input_from_fd(kept), line);
}

bool trace_stream_reclaim(struct stream *stream, const struct findings *findings)
{
    if (stream->is_inside_kernel)
        skip_kernel(stream->input, NULL);
    stream->is_inside_kernel = false;
    if (!stream->borrower)
        return true;
    stream->borrower->findings.error = findings->error;
    return set_aside(stream->borrower);
}

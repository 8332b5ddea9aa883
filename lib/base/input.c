#include "base/input.h"

#include "base/bits.h"
#include "base/scratch.h"
#include "base/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

bool input_fail(struct input *input, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!input->failure[0])
        vsnprintf(input->failure, sizeof input->failure, format, arguments);
    va_end(arguments);
    return false;
}

struct input *input_from_source(struct input_source source)
{
    struct input *input = malloc(sizeof *input);
    if (input)
        *input = (struct input){.source = source, .line = 1};
    else
        source.close(source.state);
    return input;
}

struct input *input_from_fd(int fd)
{
    struct input_source source;
    return unpack_source(fd, &source) ? input_from_source(source) : NULL;
}

void input_close(struct input *input)
{
    if (!input)
        return;
    input->source.close(input->source.state);
    free(input->buffer);
    free(input);
}

/* Leaves room for one read, a last line end and the slack. */
static bool make_room(struct input *input)
{
    if (input->filled + READ_SIZE + 1 + INPUT_SLACK <= input->capacity)
        return true;
    const size_t capacity = 2 * input->filled + READ_SIZE + (size_t)8 * INPUT_SLACK;
    char *buffer = realloc(input->buffer, capacity);
    if (!buffer)
        return input_fail(input, "out of memory");
    input->next = input->end = input->buffer = buffer;
    input->capacity = capacity;
    return true;
}

static void drop_taken_lines(struct input *input)
{
    if (!input->buffer)
        return;
    const size_t taken = (size_t)(input->end - input->buffer);
    input->filled -= taken;
    input->offset += taken;
    memmove(input->buffer, input->end, input->filled);
    input->next = input->end = input->buffer;
}

/* Takes a last line that has no end, unless it is a whole file of lines that end in CR. */
static bool close_last_line(struct input *input)
{
    const struct span text = span_trim((struct span){input->buffer, input->buffer + input->filled});
    if (!input->offset && span_find(text, "\r") && !memchr(text.start, '\0', span_size(text)))
        return input_fail(input, "lines here end in CR alone; convert them with tr '\\r' '\\n'");
    input->buffer[input->filled] = '\n';
    input->newline_added = true;
    return true;
}

/* Reads until a whole line is at hand. */
static bool refill(struct input *input)
{
    drop_taken_lines(input);
    while (!input->drained && !input->failure[0] && make_room(input)) {
        char *fresh = input->buffer + input->filled;
        size_t size = input->source.read(input, input->source.state, fresh, READ_SIZE);
        input->drained = size == 0;
        if (input->drained && input->filled && !input->failure[0] && close_last_line(input))
            size = 1;
        input->filled += size;
        memset(fresh + size, 0, INPUT_SLACK);

        const char *last = memrchr(fresh, '\n', size);
        if (last) {
            input->end = last + 1;
            return true;
        }
        if (input->filled > INPUT_MAX_LINE)
            input_fail(input,
                       "this line is longer than the limit of %d MiB; check that the file is "
                       "text with LF or CRLF line ends",
                       INPUT_MAX_LINE >> 20);
    }
    return false;
}

bool input_peek(struct input *input, struct span *line)
{
    while (input->next != input->end || refill(input)) {
        if (*input->next == '\n') {
            input->next++;
            input->line++;
            continue;
        }
        const char *newline = memchr(input->next, '\n', (size_t)(input->end - input->next));
        input->after_peeked = newline + 1;
        *line = (struct span){input->next, newline};
        span_skip_bom(line); /* on any line, since files get concatenated */
        *line = span_trim(*line);
        if (!span_is_empty(*line))
            return true;
        input_take(input);
    }
    return false;
}

void input_take(struct input *input)
{
    input->next = input->after_peeked;
    input->line++;
}

bool input_line_is_open(const struct input *input)
{
    return input->newline_added && input->after_peeked == input->end;
}

size_t input_read_bytes(struct input *input, void *bytes, size_t size)
{
    size_t got =
        min_u64(size, (size_t)(input->buffer + input->filled - input->newline_added - input->next));
    memcpy(bytes, input->next, got);
    input->next = input->end = input->next + got;
    while (got < size && !input->drained && !input->failure[0]) {
        const size_t more =
            input->source.read(input, input->source.state, (char *)bytes + got, size - got);
        input->drained = !more;
        got += more;
    }
    return got;
}

uint64_t input_offset_of(const struct input *input, const char *byte)
{
    return input->offset + (uint64_t)(byte - input->buffer);
}

static bool copy_rest(struct input *input, int fd)
{
    uint64_t offset = input->offset;
    size_t size = input->filled - input->newline_added;
    while (size) {
        if (!scratch_write(fd, input->buffer, size, offset))
            return false;
        offset += size;
        size = input->drained
                   ? 0
                   : input->source.read(input, input->source.state, input->buffer, READ_SIZE);
    }
    return true;
}

bool input_verify_rest(struct input *input)
{
    if (unpack_is_compressed(&input->source))
        while (input->source.read(input, input->source.state, input->buffer, READ_SIZE))
            continue;
    input->next = input->end;
    input->drained = true;
    return !input->failure[0];
}

int input_as_file(struct input *input)
{
    const int plain = unpack_plain_file(&input->source);
    const bool is_file = plain >= 0;
    const int fd = is_file ? fcntl(plain, F_DUPFD_CLOEXEC, 0) : scratch_open();
    if (fd < 0 || (!is_file && !copy_rest(input, fd)))
        input_fail(input, SCRATCH_FAILURE, strerror(errno));
    input->next = input->end;
    input->drained = true;
    if (!input->failure[0])
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

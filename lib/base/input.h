/* Lines from a file, a pipe or any other source of bytes, decompressed as need be. */
#ifndef BASE_INPUT_H
#define BASE_INPUT_H

#include "base/error.h"
#include "base/span.h"

#include <stddef.h>
#include <stdint.h>

enum {
    INPUT_MAX_LINE = 16 << 20,
    INPUT_SLACK = 256, /* this many bytes past `end` may be read, so that compares need no bound */
    INPUT_FAILURE_SIZE = 256,
};

struct input;

struct input_source {
    /* Gives up to `size` bytes. It gives none at the end, or after calling input_fail. */
    size_t (*read)(struct input *input, void *state, char *bytes, size_t size);
    void (*close)(void *state);
    void *state;
};

struct input {
    /* The whole lines at hand, each ending in LF. A caller in a hurry may take them itself, by
     * moving `next` and counting in `line`. */
    const char *next;
    const char *end;
    uint64_t line;                    /* the number of the line at `next` */
    char failure[INPUT_FAILURE_SIZE]; /* why no more lines come; empty if nothing is wrong */

    struct input_source source;
    char *buffer;
    size_t capacity;
    size_t filled;
    uint64_t offset; /* of the buffer, in the source */
    const char *after_peeked;
    bool drained;
    bool newline_added;
};

/* Reads plain, gzip, xz or zstd data from `fd`, which it owns. These two are null only for want
 * of memory; any other trouble shows in `failure`. */
struct input *input_from_fd(int fd);
struct input *input_from_source(struct input_source source);
void input_close(struct input *input);

/* Shows the next line that is not blank, without a byte-order mark or the spaces around it. The
 * text lasts until the peek after it is taken. False at the end of the input, or on failure. */
bool input_peek(struct input *input, struct span *line);

/* Moves past the line just peeked. */
void input_take(struct input *input);

/* Whether the line just peeked is the last, and had no line end. */
bool input_line_is_open(const struct input *input);

/* Whether any of what has been read from the source is yet to be taken. */
static inline bool input_has_bytes_at_hand(const struct input *input)
{
    return input->filled && input->next != input->buffer + input->filled;
}

/* Gives up reading lines, and reads bytes from `next` on. It gives fewer only at the end. */
size_t input_read_bytes(struct input *input, void *bytes, size_t size);

/* Where a byte of the line just peeked lies in the source. */
uint64_t input_offset_of(const struct input *input, const char *byte);

/* Gives up reading lines. Compressed data is still read to its end, since only the checksum there
 * shows that the lines so far were right. False on failure. */
MUST_CHECK bool input_verify_rest(struct input *input);

/* Gives up reading lines. Returns a file, the caller's to close, that holds the bytes from `next`
 * on at their offsets in the source; or -1 on failure. */
int input_as_file(struct input *input);

/* Records the first reason why reading cannot go on. Always false. */
bool input_fail(struct input *input, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif

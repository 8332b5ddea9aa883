/* Temporary files, and buffered reading from any offset of a file. */
#ifndef BASE_SCRATCH_H
#define BASE_SCRATCH_H

#include "base/error.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* A message for strerror(errno), after any failure here. */
#define SCRATCH_FAILURE "cannot use a temporary file: %s; set TMPDIR to a directory with room"
#define FAIL_SCRATCH(error) FAIL(error, STATUS_INPUT, NOWHERE, SCRATCH_FAILURE, strerror(errno))

/* A file in $TMPDIR that has no name, so that nothing is ever left behind. -1 on failure. */
int scratch_open(void);
FILE *scratch_open_file(void);   /* likewise, for reading and writing; null on failure */
FILE *scratch_open_stream(void); /* the same, for writing and reading; null on failure */
bool scratch_write(int fd, const void *bytes, size_t size, uint64_t offset);

/* Reads the bytes from `offset` up to `limit`. Set those and `fd`, and zero the rest. */
struct file_cursor {
    int fd;
    uint64_t offset;
    uint64_t limit;
    char *buffer; /* the caller frees it */
    size_t capacity;
    uint64_t buffered_from;
    size_t buffered;
};

/* The next `size` bytes, valid until the next call. Null if they are not all there. */
const void *file_cursor_take(struct file_cursor *cursor, size_t size);

#endif

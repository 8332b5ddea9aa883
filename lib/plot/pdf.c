#include "plot/pdf.h"

#include "base/scratch.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CONVERTER "rsvg-convert"

FILE *pdf_start(struct error *error)
{
    FILE *drawing = scratch_open_stream();
    if (!drawing)
        error_set(error, STATUS_INPUT, NOWHERE, SCRATCH_FAILURE, strerror(errno));
    return drawing;
}

/* Returns an error number. */
static int start_converter(pid_t *child, int from, int to)
{
    /* At 72 dots an inch, a point of the drawing is a point of the page. */
    char *const arguments[] = {CONVERTER, "--format=pdf", "--dpi-x=72", "--dpi-y=72", NULL};
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    failure = posix_spawn_file_actions_adddup2(&actions, from, STDIN_FILENO);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&actions, to, STDOUT_FILENO);
    if (!failure)
        failure = posix_spawnp(child, CONVERTER, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool pdf_convert(FILE *drawing, FILE *file, struct error *error)
{
    if (fflush(drawing) != 0 || ferror(drawing) || fseek(drawing, 0, SEEK_SET) != 0)
        return FAIL_SCRATCH(error);
    pid_t child = 0;
    int status = 0;
    const int failure = start_converter(&child, fileno(drawing), fileno(file));
    if (failure)
        return FAIL(error, STATUS_INPUT, NOWHERE,
                    "cannot run " CONVERTER
                    ", which makes PDF: %s; install librsvg2-bin, or write SVG",
                    strerror(failure));
    return (waitpid(child, &status, 0) == child && status == 0) ||
           FAIL(error, STATUS_INPUT, NOWHERE, CONVERTER " could not write the PDF");
}

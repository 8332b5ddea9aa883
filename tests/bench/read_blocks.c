/* Reads traces as the simulator does, and prints the least CPU time of several passes. */
#include "base/heap.h"
#include "trace/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { PASSES = 7 };

static bool read_kernel(struct trace_kernel *kernel, uint64_t *insts, struct error *error)
{
    struct trace_block *block = NULL;
    bool ok = true;
    while ((ok = trace_next_block(kernel, &block, error)) && block) {
        *insts += block->op_count;
        trace_block_free(block);
    }
    trace_kernel_close(kernel);
    return ok;
}

static bool read_trace(const char *path, uint64_t *insts, struct error *error)
{
    struct trace_reader *reader = trace_open(path, NULL, error);
    struct trace_command command = {.kind = TRACE_APP};
    bool ok = reader != NULL;
    while (ok && command.kind != TRACE_END)
        ok = trace_next_command(reader, &command, error) &&
             (command.kind != TRACE_KERNEL || read_kernel(command.kernel, insts, error));
    trace_close(reader);
    return ok;
}

int main(int argc, char **argv)
{
    heap_prefer_huge_pages();
    for (int i = 1; i < argc; i++) {
        clock_t least = 0;
        uint64_t insts = 0;
        struct error error;
        for (int pass = 0; pass < PASSES; pass++) {
            const clock_t start = clock();
            if (!read_trace(argv[i], &insts, &error))
                return fprintf(stderr, "%s: %s\n", argv[i], error.text) != 0;
            const clock_t took = clock() - start;
            least = !pass || took < least ? took : least;
        }
        printf("%" PRIu64 " %.6f\n", insts / PASSES, (double)least / CLOCKS_PER_SEC);
    }
    return 0;
}

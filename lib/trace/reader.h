/* Reads a trace in any of its forms, a command and then a block at a time.
 *
 * A reader and its kernels are for one thread at a time, which need not always be the same one. */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include "base/files.h"
#include "trace/trace.h"
#include "trace/warm.h"

struct trace_reader;
struct trace_kernel;

enum trace_command_kind {
    TRACE_APP,    /* an application begins; always the first command */
    TRACE_COPY,   /* a host-to-device copy */
    TRACE_WARM,   /* a line of a warming record */
    TRACE_KERNEL, /* a launch */
    TRACE_END,    /* nothing is left, and the input was whole */
};

struct trace_command {
    enum trace_command_kind kind;
    const char *app;             /* valid until the next TRACE_APP */
    struct trace_copy copy;      /* for TRACE_COPY */
    struct trace_kernel *kernel; /* for TRACE_KERNEL; the caller closes it, before the reader */
    /* These two are valid until the next command. */
    const struct trace_warm *warm; /* for TRACE_WARM */
    const char *text;              /* for that and TRACE_COPY: the line */
};

/* A stretch of one warp's ops. */
struct trace_run {
    const struct trace_inst *insts;
    uint32_t inst_count;
    uint32_t warp;
    struct trace_warp ops;
    const uint64_t *lines; /* where each op stands in the file */
};

/* What the trace tools need beyond trace_open. Zero is the default throughout. */
struct trace_options {
    const struct warnings *warnings;
    /* If set, damage is reported here and reading goes on past it, so that one pass finds it all.
     * A call then fails only for want of memory or of temporary space. */
    const struct warnings *errors;
    bool keep_text;    /* fill in each block's `texts` */
    bool plain;        /* parse every line in full: the oracle for the fast path */
    size_t raw_budget; /* bytes of a raw kernel to hold before spilling to a temporary file */
    const struct files *files; /* whose outputs are refused as inputs */
    uint64_t *digest; /* if set, each kernel that is read to its end adds a checksum here */
    void *context;    /* for the functions below */
    /* If set, ops are shown here as they are read, and blocks come back without them, so memory
     * stays flat however long a block is. Here even ops that are not timed as memory accesses
     * have their addresses. */
    void (*scan)(void *context, const struct trace_run *run);
    /* Shown each command that means nothing to a simulator, such as MemcpyDtoH. */
    void (*other_command)(void *context, const char *line);
    /* Shown the path of each command list, and of each kernel file that one names. */
    void (*file)(void *context, const char *path, bool is_list);
};

/* `path` is a directory, a command list, a kernel file or a stream; "-" is standard input.
 * `warnings` must outlive the reader. Null on failure. */
MUST_CHECK struct trace_reader *trace_open(const char *path, const struct warnings *warnings,
                                           struct error *error);
MUST_CHECK struct trace_reader *
trace_open_with(const char *path, const struct trace_options *options, struct error *error);
void trace_close(struct trace_reader *reader);

/* Earlier kernels that are still open stay readable. */
MUST_CHECK bool trace_next_command(struct trace_reader *reader, struct trace_command *command,
                                   struct error *error);

const struct trace_header *trace_kernel_header(const struct trace_kernel *kernel);

/* Sets `*block` to the kernel's next block, in file order, or to null after the last. The caller
 * frees it, on any thread. */
MUST_CHECK bool trace_next_block(struct trace_kernel *kernel, struct trace_block **block,
                                 struct error *error);

/* trace_next_block in two steps, so that threads can share the work. */
struct trace_claim {
    struct trace_block *block; /* null after the last; all but its `warps` can be used at once */
    struct block_plan *rest; /* what is left to decode, which is nothing except in compact files */
    const char *file;
};

/* The first step takes its turn with the reader's other calls, and gives every warning. */
MUST_CHECK bool trace_claim_block(struct trace_kernel *kernel, struct trace_claim *claim,
                                  struct error *error);

/* The second may run on any thread, in any order and beside any call, until the kernel is closed.
 * Every claim needs it. On failure, it frees the block and sets that to null. */
MUST_CHECK bool trace_finish_block(struct trace_claim *claim, struct error *error);

/* Gives up the rest of a kernel. It fails if the checksum of a compressed file shows that the
 * blocks so far may have been wrong. */
MUST_CHECK bool trace_kernel_abandon(struct trace_kernel *kernel, struct error *error);

void trace_block_free(struct trace_block *block);
void trace_kernel_close(struct trace_kernel *kernel);

#endif

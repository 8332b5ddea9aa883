/* Blocks that are read ahead by threads that have nothing else to do. One kernel has that service
 * at a time: the first to ask for a block when the last has none left. The threads take turns to
 * claim a block from the trace, and then decode theirs at the same time. */
#ifndef ENGINE_FEED_H
#define ENGINE_FEED_H

#include "config/config.h"
#include "trace/reader.h"

#include <pthread.h>

enum { FEED_BLOCKS = 1024 };

/* A running kernel's way in. */
struct feed_tap {
    struct feed *feed;
    struct trace_kernel *kernel; /* null if it is free */
};

struct feed {
    struct feed_tap taps[MAX_KERNEL_SLOTS];
    pthread_mutex_t reading; /* held while the trace is read; guards the next four */
    bool is_allowed;
    struct trace_kernel *kernel; /* the one that is read ahead; only its taker changes this */
    bool ended;
    struct error error; /* it comes out only when the blocks before it have been taken */

    pthread_mutex_t lock; /* guards the rest */
    struct feed_place {
        struct trace_block *block; /* null if it could not be decoded */
        bool is_ready;             /* until then, some thread is decoding it */
    } places[FEED_BLOCKS];         /* a ring */
    uint64_t claimed, taken;       /* so far */
    uint64_t ops;                  /* of the blocks that are ready */
    uint64_t first_failure;        /* the number of that block, or UINT64_MAX; and why: */
    struct error failure;
};

void feed_init(struct feed *feed);

/* Closing drops what was read of the kernel and not taken. */
struct feed_tap *feed_open(struct feed *feed, struct trace_kernel *kernel);
void feed_close(struct feed *feed, const struct trace_kernel *kernel);
void feed_drop_blocks(struct feed *feed);

/* Once it returns from forbidding that, no thread is using the reader. At first none may. */
void feed_allow(struct feed *feed, bool may_read_ahead);

/* Reads one block, on any thread. False if there is no need, or another thread is reading. */
bool feed_read_ahead(struct feed *feed);

/* As trace_next_block. */
MUST_CHECK bool feed_take(struct feed_tap *tap, struct trace_block **block, struct error *error);

#endif

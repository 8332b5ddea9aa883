/* What an SM needs to know about a running kernel. */
#ifndef SM_LAUNCH_H
#define SM_LAUNCH_H

#include "sm/program.h"

#include <stdatomic.h>

struct launch {
    const struct trace_header *header;
    struct program program;
    uint32_t threads;       /* a block's, rounded up to whole warps */
    uint32_t registers;     /* a block's */
    uint32_t shared_bytes;  /* likewise */
    uint32_t blocks_per_sm; /* the most that an SM takes */
    struct {
        uint32_t threads, blocks, registers, shared;
    } limits;         /* the blocks that each of an SM's resources has room for */
    uint32_t l1_ways; /* what the shared-memory carve-out leaves; 0 to change nothing */
    uint64_t code_id; /* launches whose instructions can be cached together share it */
    uint64_t blocks_placed;
    uint8_t kernel_slot;
    atomic_uint_fast64_t blocks_done;      /* SMs on any thread add to it */
    atomic_uint_fast64_t lost_signal_line; /* of a wait that nothing could end; 0 if none */
};

/* Works out the occupancy and the carve-out. Fails if a block does not fit. */
MUST_CHECK bool launch_plan(struct launch *launch, const struct config *config,
                            const struct trace_header *header, struct error *error);

/* The L1's ways when it has all the storage that it can share with shared memory. */
uint32_t launch_most_l1_ways(const struct sm_config *config);

#endif

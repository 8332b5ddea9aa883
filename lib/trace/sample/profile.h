/* What a launch does, or a part of one, in a few numbers that do not depend on any one GPU.
 *
 * The numbers are rough times on four imaginary GPUs, whose caches together span every real size.
 * They only tell which launches are alike and which matter most; no result is made from them. */
#ifndef TRACE_SAMPLE_PROFILE_H
#define TRACE_SAMPLE_PROFILE_H

#include "trace/sample/code.h"
#include "trace/sample/recency.h"

/* A real cache has one size, past which its misses start all at once. FEATURE_CLIFF is for that: it
 * goes up by the time of an access's miss for each class of the access's reuse distance. */
enum { PROFILE_GPUS = 4, FEATURE_INSTS = PROFILE_GPUS, FEATURE_CLIFF, FEATURES };
enum { CLIFF_GPU = 1 }; /* whose time that is in */

/* Zeroed, it is empty. */
struct profile {
    uint64_t blocks;
    uint64_t warp_insts;
    uint64_t issue_cycles;  /* of a scheduler and its pipes */
    uint64_t access_cycles; /* of a load/store unit */
    uint64_t accesses, scattered_accesses;
    uint64_t sectors_read[REUSE_CLASSES], sectors_written[REUSE_CLASSES];
    uint64_t block_cycles[PROFILE_GPUS]; /* summed, as if each block ran alone */
    uint64_t longest_block[PROFILE_GPUS];
    uint64_t fetch_cycles[PROFILE_GPUS]; /* of a whole launch, where an SM is new to its code */
};

struct features {
    double values[FEATURES];
    double irregularity; /* the share of global accesses whose lanes are scattered */
    double memory_bound; /* from 0 to 1: how likely DRAM is to set its pace */
};

/* Follows an application's blocks in the order of the trace. */
struct profiler {
    struct recency *history;
    const struct trace_header *kernel;
    uint64_t blocks; /* of the application so far */
    uint64_t blocks_before_kernel;
    uint64_t small_grid; /* this many of the kernel's blocks start at once, on the SMs in turn */
    struct code code;
    bool is_out_of_memory;

    struct intern names; /* the hashes of kernels' */
    uint64_t *visited; /* by name, the largest grid so far: a card has its code on that many SMs */
    size_t visited_capacity;

    /* When each register is ready. Each warp starts where the last one ended, so none is reset. */
    uint64_t ready[REGISTER_COUNT][PROFILE_GPUS];
    uint64_t time[PROFILE_GPUS];
};

/* `profiler` must be zeroed. False for want of memory. */
MUST_CHECK bool profiler_init(struct profiler *profiler);
void profiler_free(struct profiler *profiler);

void profiler_begin_kernel(struct profiler *profiler, const struct trace_header *kernel);

/* Completes the kernel's profile, and adds all that it touched to `runs`. False for want of memory,
 * now or since the kernel began. */
MUST_CHECK bool profiler_end_kernel(struct profiler *profiler, struct profile *profile,
                                    struct warm_runs *runs);

/* Adds a block to `profile`, and its accesses to the history. */
void profile_block(struct profiler *profiler, const struct trace_block *block,
                   struct profile *profile);

void profile_add(struct profile *total, const struct profile *part);

/* DRAM that is mostly idle hides behind the other limits of a GPU that is kept full. The exposure
 * is how much of its time shows, from 0 to 1. */
#define FULL_EXPOSURE 1.0
double profile_exposure(const struct profiler *profiler, const struct profile *profile);

struct features profile_features(const struct profiler *profiler, const struct profile *profile,
                                 double exposure);

/* The most blocks of the kernel that an SM of any GPU holds at once. */
uint32_t profile_blocks_per_sm(const struct trace_header *kernel);

#endif

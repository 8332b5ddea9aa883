/* An engine steps a GPU through its kernels, and reports each one's stats as it ends. Whichever
 * engine it is, and on however many threads, the results are the same. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "gpu/gpu.h"

struct engine;

/* The stats of one scope of one kernel. */
struct gpu_report {
    const struct trace_header *kernel;
    const char *scope; /* "gpu", or a unit or interval */
    const struct stat_values *values;
    /* Each of the rest is null in the scopes that lack it. */
    const struct policy_counts *policy_counts;
    const struct gpu_counters *counters; /* the whole kernel's */
    const uint64_t *lanes;               /* instructions by their active lanes, from 0 to 32 */
    const uint64_t *latencies;           /* requests by their cycles, up to 2^0, ... up to 2^32 */
    const struct trace_inst *inst;
};

struct gpu_progress {
    const struct trace_header *kernel;
    uint64_t blocks_done; /* of this kernel */
    uint64_t warp_insts;  /* of the whole run */
};

/* Where a run's results go. */
struct engine_output {
    const struct warnings *warnings; /* may be null */
    void *context;
    /* Called as each kernel or interval ends. Returning false ends the run with that error. */
    bool (*report)(void *context, const struct gpu_report *report, struct error *error);
    /* Called every few thousand cycles; may be null. */
    void (*progress)(void *context, const struct gpu_progress *progress);
};

/* Something that looks at the whole GPU between cycles, as watch/watch.h does. */
struct engine_monitor {
    void *context;
    bool needs_ticks; /* its probes must hear of events in the order of time */

    /* Called on one of the engine's threads, numbered from 0, before that runs a cluster. */
    void (*take_cluster)(void *context, uint32_t cluster, uint32_t thread);

    /* The cycles until `advance` must next be called; at least 1. */
    uint64_t (*horizon)(void *context);
    bool (*advance)(void *context, struct error *error);

    void (*kernel_start)(void *context, const struct kernel *kernel);
    /* After the kernel's own report, and before its counters are cleared. */
    bool (*kernel_end)(void *context, const struct kernel *kernel, struct error *error);
};

struct engine_options {
    uint32_t threads;
    bool checks; /* hold the units to what they promise the fast engine; see checks.c */
    struct engine_output output;
    const struct engine_monitor *monitor; /* may be null */
    FILE *dumps;                          /* takes the state of deadlocked SMs; may be null */
};

/* A GPU that was created `plain` gets the plain engine, which steps every unit in every cycle. Any
 * other gets the fast one. The engine must be destroyed before its GPU. Null on failure. */
MUST_CHECK struct engine *engine_create(struct gpu *gpu, const struct engine_options *options,
                                        struct error *error);
void engine_destroy(struct engine *engine);

/* Take the trace's next command, and simulate as far as they can without the one after. The kernel
 * is closed, whatever the result. */
MUST_CHECK bool engine_launch(struct engine *engine, struct trace_kernel *kernel,
                              struct error *error);
MUST_CHECK bool engine_copy(struct engine *engine, struct trace_copy copy, struct error *error);
MUST_CHECK bool engine_warm(struct engine *engine, const struct trace_warm *warm,
                            struct error *error);

/* Runs the kernels that are left. */
MUST_CHECK bool engine_finish(struct engine *engine, struct error *error);

/* Between commands: true if no kernel is running, and the engine now holds nothing outside the
 * GPU's region but the queue of kernels that have not started. */
bool engine_come_to_rest(struct engine *engine);

/* True once a stop limit has been reached; later commands are then ignored. */
bool engine_stopped(const struct engine *engine);

#endif

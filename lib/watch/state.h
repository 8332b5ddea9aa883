/* What the files of this directory share. */
#ifndef WATCH_STATE_H
#define WATCH_STATE_H

#include "base/intern.h"
#include "base/team.h"
#include "watch/watch.h"

enum {
    MAX_DYNAMIC_WARPS = 4096, /* the last id stands for all later warps too */
    HISTOGRAM_SIZE = LANE_COUNTS,
};
#define NO_PC UINT32_MAX

/* The counts of one scope since its kernel's launch. */
struct row {
    uint64_t stat[STAT_COUNT];
    uint64_t histogram[HISTOGRAM_SIZE]; /* an SM's by lanes, and memory's by the log of latency */
    uint32_t rank;                      /* among the instructions at its PC, from 1 */
    bool is_touched;
};

struct table {
    struct row *rows;
    struct row *sampled; /* as the rows were when the last interval ended */
    size_t count, capacity, sampled_count, sampled_capacity;
    uint32_t *touched; /* of warps and instructions: the rows that have changed since then */
    size_t touched_count, touched_capacity;
};

/* What is kept for the kernel in one slot. */
struct profile {
    uint32_t serial;             /* changes as the kernel ends, which accesses can outlast */
    const struct kernel *kernel; /* null once it has been reported */
    uint64_t sampled_until;      /* in the kernel's own cycles */
    struct table tables[SCOPE_KINDS];
    struct intern pcs; /* of the instructions that have been given a rank */
    uint32_t *pc_uses;
    size_t ranked_count, pc_capacity;
};

/* What a scheduler has been doing since a cycle of its SM's clock, and for which kernel. */
struct charge {
    uint64_t since;
    uint64_t issued_at; /* the GPU's cycle after this issue, if it is one */
    uint32_t inst;
    uint32_t warp;
    uint16_t stat;
    uint8_t kernel_slot;
};

struct warp_notes {
    uint32_t dynamic_id;
    uint32_t last_inst;
    uint32_t lanes;     /* seen since its last change of path */
    uint64_t placed_at; /* its first cycle */
    uint64_t issued_at; /* the cycle after its last issue */
};

struct sm_notes {
    struct warp_notes warps[MAX_WARPS];
    struct charge charges[MAX_SCHEDULERS];
    struct block_notes {
        const struct block *block; /* null if the slot is free */
        uint64_t start;
    } blocks[MAX_BLOCKS];
    uint32_t warps_arrived[MAX_KERNEL_SLOTS];
    /* A store has ended by the time of its lookups, so each L1 bank's queue has a twin here that
     * says whose they are: `tag` is the instruction, and `created` its profile's serial. */
    struct queue lookups[MAX_L1_BANKS];
    uint32_t banks_refused;
    uint32_t thread; /* that runs the SM, or last did */
};

/* What is kept for one unit, and the context of its probe. */
struct watcher {
    struct watch *watch;
    uint32_t streams; /* those that follow this unit */
    enum scope_kind kind;
    uint32_t index;
    const struct sm *sm; /* these two are an SM's */
    struct sm_notes *notes;
    bool refused; /* a slice's last lookup was */
};

struct watch {
    struct gpu *gpu;
    const struct watch_options *options;
    const struct engine_output *output;
    struct engine_monitor monitor;
    struct watcher whole; /* for events of the whole GPU */
    struct watcher *sms;  /* null if no probes are needed */
    struct profile *profiles;
    struct thread_rows *threads[TEAM_MAX_SIZE]; /* each is null until it is needed */
    atomic_bool out_of_memory;
    struct row spare; /* takes the place of a row that could not be made */
};

static inline bool watch_wants(const struct watch *watch, enum scope_kind kind)
{
    return watch->options->details & bit(kind);
}

/* ---- scopes.c ---- */

/* A row is valid until its table next grows. */
struct row *table_row(struct watch *watch, struct table *table, enum scope_kind kind, size_t index);
void table_free(struct table *table);
struct row *scope_row(struct watch *watch, uint32_t kernel_slot, enum scope_kind kind,
                      size_t index);

/* Report the interval that ends now, if there is one, and the kernel's details. */
MUST_CHECK bool scopes_report_interval(struct watch *watch, const struct kernel *kernel,
                                       struct error *error);
MUST_CHECK bool scopes_report_details(struct watch *watch, const struct kernel *kernel,
                                      struct error *error);

/* For a kernel's first counts. It makes the rows that probes on several threads add to. */
void scopes_reset(struct watch *watch, uint32_t kernel_slot);
void scopes_free(struct profile *profile);

/* ---- threads.c ---- */

/* Where an SM's probe counts for a warp or an instruction. */
struct row *threads_row(const struct watcher *watcher, uint32_t kernel_slot, enum scope_kind kind,
                        size_t index);

/* Between cycles: moves what the threads have counted for a kernel to the rows of its profile. */
void threads_collect_rows(struct watch *watch, uint32_t kernel_slot);
void threads_free_rows(struct watch *watch);

/* ---- issue_probes.c ---- */

bool probe_is_branch(const struct trace_inst *inst);

/* Adds to a stat of the SM and of the instruction. */
void probe_count(const struct watcher *watcher, const struct warp_inst *inst, enum stat_id stat,
                 uint64_t count);

/* Adds to the instructions' rows what an SM's schedulers have done before the GPU's cycle `now`. */
void probe_settle(const struct watcher *watcher, uint64_t now);

/* ---- Each of these fills in its file's part of a probe, whose context is a watcher. ---- */

void issue_probes_for_sm(struct sm_probe *probe);
void memory_probes_for_sm(struct sm_probe *probe, bool follows_insts);
void memory_probes_for_slice(struct probe *probe);
void debug_probes_for_sm(struct sm_probe *probe);
void debug_probes_for_memory(struct probe *probe);

/* ---- debug.c ---- */

/* If the stream is on, starts a line for the caller to finish. Otherwise null. */
FILE *debug_line(const struct watcher *watcher, enum debug_stream stream);

/* These write whole lines, if the stream is on. Their context is a watcher. */
debug_event_hook debug_event;
debug_packet_hook debug_packet;
void debug_inst(void *context, enum debug_stream stream, const struct warp_inst *inst,
                const char *format, ...) PRINTF_LIKE(4, 5);

#endif

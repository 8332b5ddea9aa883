/* A streaming multiprocessor, as the rest of the GPU sees it. Its insides are in state.h, which
 * only this directory includes. */
#ifndef SM_SM_H
#define SM_SM_H

#include "base/preload_list.h"
#include "mem/footprint.h"
#include "policy/unit.h"
#include "sm/launch.h"
#include "sm/port.h"
#include "sm/probe.h"
#include "trace/warm.h"

#include <stdio.h>

struct sm;

enum { NO_WARP = MAX_WARPS };

/* What every SM of a GPU has in common. */
struct sm_model {
    struct sm_config config;
    const struct address_map *map;
    const struct sm_pipeline *pipeline;
    const void *layout; /* the pipeline's own tables */
    uint32_t sm_count;
    uint32_t warp_slots;
    uint32_t kernel_slots; /* kernels that can run at once, each with its own counters */
    bool mixes_kernels;    /* blocks of several kernels can be resident */
    bool plain;            /* run every stage in every cycle, with no shortcuts */
};

/* A block has 16 named barriers, and one more takes any whose id the trace has lost. */
enum { UNKNOWN_BARRIER = 16, BARRIERS };

/* A resident thread block. */
struct block {
    struct trace_block *trace;
    struct launch *launch;
    uint64_t slots; /* of its warps */
    uint64_t start; /* the GPU's cycle in which its warps begin; NEVER once they have */
    uint64_t order; /* how many of its kernel's blocks were placed before it */
    uint8_t arrivals[BARRIERS];
    bool is_async; /* it has a part in Hopper's units */
};

MUST_CHECK bool sm_model_init(struct sm_model *model, const struct config *config,
                              const struct address_map *map, bool plain, struct region *region);

/* Null when out of memory. */
MUST_CHECK struct sm *sm_create(uint32_t id, const struct sm_model *model, struct port *port,
                                struct region *region);

/* It cannot run until it has them. */
MUST_CHECK bool sm_attach_policies(struct sm *sm, struct unit_policies *unit);
struct unit_policies *sm_policies(const struct sm *sm);

/* Null if the policy is not at work in the SM. */
const void *sm_policy_state(const struct sm *sm, const struct gpusim_policy *policy);

/* Frees the blocks that are still resident. */
void sm_release(struct sm *sm);

uint32_t sm_id(const struct sm *sm);

/* ---- Blocks. These act between cycles, `now` being the next. ---- */

bool sm_has_room(const struct sm *sm, const struct launch *launch);

/* Returns the block's slot. Its warps begin in cycle `start`. */
uint32_t sm_place_block(struct sm *sm, struct launch *launch, struct trace_block *block,
                        uint64_t now, uint64_t start);
void sm_prepare_l1(struct sm *sm, const struct launch *launch, uint64_t now);
void sm_empty_l1(struct sm *sm, uint64_t now);

/* The L1 and the constant cache. */
void sm_empty_data_caches(struct sm *sm, uint64_t now);

/* Puts code that skipped launches ran in its instruction caches. */
void sm_warm_code(struct sm *sm, uint64_t code_id, const struct warm_run *code);

/* Where the L2 has the instruction at PC 0; or 0, if no fetch goes there. */
uint64_t sm_code_address(const struct sm_model *model);

uint32_t sm_block_count(const struct sm *sm);

/* The set of warp slots that have a warp. */
uint64_t sm_resident_warps(const struct sm *sm);

/* The GPU's first cycle after its last block ended. */
uint64_t sm_idle_since(const struct sm *sm);

/* ---- What it promises the fast engine. engine/checks.c holds it to these. ---- */

/* The fewest cycles from a block's last issue to its end. */
uint32_t sm_min_drain_cycles(const struct sm_model *model);

/* The most requests that it sends, and instructions that it completes, in one cycle. */
uint32_t sm_max_requests_a_cycle(const struct sm_model *model);
uint32_t sm_max_completions_a_cycle(const struct sm_model *model);

/* A number of cycles that must pass before the last of a kernel's blocks here can end. */
uint64_t sm_least_cycles_left(const struct sm *sm, uint32_t kernel_slot, uint64_t now);

/* Likewise for a block that has yet to be placed. */
uint64_t sm_least_cycles_for(const struct sm_model *model, const struct trace_block *block);

/* NEVER if it has no block. */
uint64_t sm_cycles_with_no_block_ending(const struct sm *sm);

/* The ids of the SMs that it may signal or look at. Returns their number; some may repeat. */
enum { MAX_PEERS = 16 * MAX_BLOCKS };
uint32_t sm_list_peers(const struct sm *sm, uint16_t peers[MAX_PEERS]);

/* Works out afresh what it keeps up to date as it goes. Returns the name of something that is
 * wrong, or null. Call it between cycles. */
const char *sm_check(const struct sm *sm);

/* Lists the host memory that it will soon touch. */
void sm_list_footprint(const struct sm *sm, enum footprint_pass pass, bool has_replies,
                       struct preload_list *list);
void sm_list_line_to_fill(const struct sm *sm, const struct packet *reply,
                          struct preload_list *list);

/* ---- Counting and watching ---- */

/* One set for each kernel slot. */
struct counters *sm_counters(const struct sm *sm);

/* Brings the counters up to date with the cycles before `now` that it slept through. */
void sm_settle(struct sm *sm, uint64_t now);

/* An SM has a clock of its own, which stops while it has no block. This is its reading when the
 * GPU's is `now`. */
uint64_t sm_clock_at(const struct sm *sm, uint64_t now);

/* For probes: the GPU's cycle that it is running. */
uint64_t sm_now(const struct sm *sm);

/* A scheduler's cycles so far with any issue, and with two. */
struct issue_counts {
    uint64_t any, dual;
};
struct issue_counts sm_issue_counts(const struct sm *sm, uint32_t scheduler);

/* Requests of Hopper's TMA, which no cache of the SM counts. */
uint64_t sm_tma_requests(const struct sm *sm);

void sm_attach_probe(struct sm *sm, struct sm_probe *probe);

/* What a resident warp waits for, as a constant string. */
const char *sm_warp_wait(const struct sm *sm, uint64_t slot);

/* Writes a line for each resident warp, saying what it waits for. */
void sm_describe_waits(const struct sm *sm, FILE *file);

/* Writes out its whole pipeline as it is before cycle `now`. */
void sm_dump(const struct sm *sm, uint64_t now, FILE *file);

/* Ends a line with the instruction's place and text, or with nothing more if it is null. */
void inst_print(FILE *file, const struct trace_inst *inst);

#endif

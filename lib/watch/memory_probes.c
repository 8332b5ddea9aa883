/* Memory accesses as the probes see them: coalescing, lookups and replies. */
#include "sm/counts.h"
#include "watch/state.h"

static const char *outcome_name(struct cache_result result)
{
    static const char *const outcomes[CACHE_OUTCOME_COUNT] = {
        [CACHE_HIT] = "hit",
        [CACHE_HIT_RESERVED] = "hit-reserved",
        [CACHE_MISS] = "miss",
        [CACHE_SECTOR_MISS] = "sector-miss",
    };
    static const char *const fails[FAIL_REASON_COUNT] = {
        [LINE_ALLOC_FAIL] = "refused-no-line",
        [MISS_QUEUE_FULL] = "refused-miss-queue",
        [MSHR_ENTRY_FAIL] = "refused-no-mshr",
        [MSHR_MERGE_FAIL] = "refused-mshr-merge",
    };
    return result.outcome == CACHE_RESERVATION_FAIL ? fails[result.fail_reason]
                                                    : outcomes[result.outcome];
}

static void on_memory_work(void *context, const struct warp_inst *inst, struct memory_work work)
{
    struct watcher *watcher = context;
    struct watch *watch = watcher->watch;
    struct row *row = watch_wants(watch, SCOPE_PC)
                          ? threads_row(watcher, inst->kernel_slot, SCOPE_PC, inst->op.inst)
                          : &watch->spare;
    if (work.passes) {
        counts_add_passes(row->stat, inst, work.passes, work.conflicts);
        debug_inst(watcher, STREAM_L1, inst, "uses shared memory, passes %u", work.passes);
    } else if (work.accesses) {
        counts_add_request(row->stat, inst, work.sectors);
        debug_inst(watcher, STREAM_L1, inst, "%s the L1, accesses %u, sectors %u",
                   work.bypasses_l1 ? "goes round" : "goes to", work.accesses, work.sectors);
    }
}

static void on_l1_queue(void *context, uint32_t bank, const struct warp_inst *inst)
{
    const struct watcher *watcher = context;
    *queue_append(&watcher->notes->lookups[bank]) = (struct packet){
        .tag = inst->op.inst,
        .created = watcher->watch->profiles[inst->kernel_slot].serial,
    };
}

/* A refused access tries in every cycle, but is shown only the first time. */
static void on_l1_lookup(void *context, uint32_t bank, const struct packet *request,
                         struct cache_result result, uint64_t step)
{
    (void)step;
    const struct watcher *watcher = context;
    struct watch *watch = watcher->watch;
    struct sm_notes *notes = watcher->notes;
    const bool refused = result.outcome == CACHE_RESERVATION_FAIL;
    if (refused && (notes->banks_refused & bit(bank)))
        return;
    notes->banks_refused = (notes->banks_refused & ~(1U << bank)) | (uint32_t)refused << bank;

    const struct packet *twin =
        refused ? queue_head(&notes->lookups[bank]) : queue_pop(&notes->lookups[bank]);
    const bool kernel_runs = twin->created == watch->profiles[request->kernel_slot].serial;
    if (kernel_runs && !refused && watch_wants(watch, SCOPE_PC)) {
        uint64_t *stat = threads_row(watcher, request->kernel_slot, SCOPE_PC, twin->tag)->stat;
        stat[STAT_L1D_ACCESSES]++;
        stat[STAT_L1D_MISSES] +=
            result.outcome == CACHE_MISS || result.outcome == CACHE_SECTOR_MISS;
    }
    FILE *file = debug_line(watcher, STREAM_L1);
    if (!file)
        return;
    const struct kernel *kernel = watch->gpu->slots[request->kernel_slot];
    fputs(outcome_name(result), file);
    packet_print(file, request);
    inst_print(file, kernel_runs ? kernel->launch.program.insts[twin->tag].traced : NULL);
}

static void on_l2_lookup(void *context, const struct packet *request, struct cache_result result,
                         uint64_t cycle)
{
    (void)cycle;
    struct watcher *watcher = context;
    const bool refused = result.outcome == CACHE_RESERVATION_FAIL;
    if (!(refused && watcher->refused))
        debug_packet(watcher, STREAM_MEMORY_SUBPARTITION_UNIT, outcome_name(result), request);
    watcher->refused = refused;
}

/* SMs on any thread add to a slice's row. */
static void count_latency(struct row *row, uint32_t power)
{
    __atomic_fetch_add(&row->histogram[power], 1, __ATOMIC_RELAXED);
}

static void on_reply(void *context, const struct packet *reply, uint64_t now)
{
    struct watcher *watcher = context;
    struct watch *watch = watcher->watch;
    const uint32_t latency = (uint32_t)now - reply->created;
    const uint32_t power = latency > 1 ? highest_bit(latency - 1) + 1 : 0;
    const uint32_t channel = reply->slice / watch->gpu->config.memory.slices_per_channel;
    if (watch_wants(watch, SCOPE_L2))
        count_latency(scope_row(watch, reply->kernel_slot, SCOPE_L2, reply->slice), power);
    if (watch_wants(watch, SCOPE_DRAM))
        count_latency(scope_row(watch, reply->kernel_slot, SCOPE_DRAM, channel), power);
    debug_packet(watcher, STREAM_INTERCONNECT, "takes reply", reply);
}

void memory_probes_for_sm(struct sm_probe *probe, bool follows_insts)
{
    probe->reply = on_reply;
    if (!follows_insts)
        return;
    probe->memory_work = on_memory_work;
    probe->l1_queue = on_l1_queue;
    probe->l1_lookup = on_l1_lookup;
}

void memory_probes_for_slice(struct probe *probe)
{
    probe->l2_lookup = on_l2_lookup;
}

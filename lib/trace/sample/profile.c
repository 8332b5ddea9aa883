#include "trace/sample/profile.h"

#include "base/array.h"
#include "base/bits.h"
#include "isa/architecture.h"

#include <math.h>
#include <stdlib.h>

/* Round figures for the cards of the last ten years, in cycles. */
enum { ISSUE = 2, SHARED_LATENCY = 25, HIT_LATENCY = 200, MISS_LATENCY = 250 };
enum { SHARED_BANKS = 32 };

enum { FETCH_LATENCY = 400 };
static const uint32_t lines_a_fetch[PROFILE_GPUS] = {1, 8, 32, 32};

/* In a larger kernel some block is always on the far side of the L2, so the side of any one makes
 * no difference to its time. */
enum { TINY_GRID = 32 };

/* The first GPU is like Accel-Sim's: its fetches never miss, and its L2 is all one. */
enum { FIRST_CARD = 1 };
static const uint32_t sms[PROFILE_GPUS] = {46, 80, 108, 132};

static const struct cost {
    uint8_t issue, latency;
} costs[CLASS_COUNT] = {
    [CLASS_ALU] = {2, 6},  [CLASS_MAD] = {2, 6},   [CLASS_CONTROL] = {1, 6},
    [CLASS_SFU] = {8, 24}, [CLASS_MEM] = {2, 6},   [CLASS_TEX] = {4, 200},
    [CLASS_NOP] = {1, 1},  [CLASS_OTHER] = {2, 6}, [CLASS_TENSOR] = {8, 32},
    [CLASS_DP] = {8, 16},
};

/* A GPU's cache has no one size: it misses more and more over its own range of classes. Any change
 * in reuse distance then shows on one of them. The result is out of CLASSES_A_GPU. */
enum { CLASSES_A_GPU = (REUSE_NEVER - 1) / PROFILE_GPUS };

static uint32_t missed(uint32_t reuse, uint32_t gpu)
{
    const uint32_t fits = gpu * CLASSES_A_GPU;
    return (uint32_t)min_u64(max_u64(reuse, fits) - fits, CLASSES_A_GPU);
}

/* ---- Accesses ---- */

/* One warp instruction's accesses to global memory, joined where they are adjacent. */
struct toucher {
    struct recency *history;
    struct profile *profile;
    struct recency_access access;
    bool is_tiny; /* its kernel is */
    uint32_t pieces;
    uint32_t reuse; /* the highest class */
    uint8_t
        crossing[PROFILE_GPUS]; /* the cycles that it spends going to the other half of the L2 */
};

/* Whether a line's home is in the far half depends on a hash that we cannot know. So each GPU draws
 * a delay for the line and the side, and launches that differ in either then differ here too. */
static void add_crossing(struct toucher *toucher, struct reuse reuse)
{
    const struct recency_access *access = &toucher->access;
    if (!access->writes && reuse.readers & access->reader)
        return;
    uint64_t draws = (access->address / 128 * READ_BY_ONE + access->reader) * 0x9e3779b97f4a7c15U;
    draws = (draws ^ draws >> 32) * 0xbf58476d1ce4e5b9U;
    for (uint32_t gpu = FIRST_CARD; gpu < PROFILE_GPUS; gpu++)
        toucher->crossing[gpu] =
            (uint8_t)max_u64(toucher->crossing[gpu], draws >> (56 - 8 * gpu) & 0xff);
}

static void flush(struct toucher *toucher)
{
    const struct recency_access *access = &toucher->access;
    if (!access->bytes)
        return;
    struct profile *profile = toucher->profile;
    const struct reuse reuse = recency_touch(
        toucher->history, access, access->reads ? profile->sectors_read : profile->sectors_written);
    toucher->reuse = (uint32_t)max_u64(toucher->reuse, reuse.distance);
    if (toucher->is_tiny)
        add_crossing(toucher, reuse);
    toucher->pieces++;
    profile->access_cycles += divide_up(access->bytes, 2 * WARM_SECTOR_BYTES);
    toucher->access.bytes = 0;
}

static void touch(struct toucher *toucher, uint64_t address, uint64_t bytes)
{
    struct recency_access *access = &toucher->access;
    if (address - access->address > access->bytes || !access->bytes) {
        flush(toucher);
        access->address = address;
    }
    access->bytes = max_u64(access->bytes, address - access->address + bytes);
}

static struct toucher toucher_for(const struct profiler *profiler, struct profile *profile,
                                  bool reads, bool writes)
{
    const uint8_t side =
        (profiler->blocks - profiler->blocks_before_kernel) % 2 ? READ_BY_ODD : READ_BY_EVEN;
    const bool is_small = trace_volume(profiler->kernel->grid) <= profiler->small_grid;
    return (struct toucher){
        .history = profiler->history,
        .profile = profile,
        .is_tiny = trace_volume(profiler->kernel->grid) <= TINY_GRID,
        .access = {.reads = reads, .writes = writes, .reader = is_small ? side : READ_BY_ONE},
    };
}

static struct toucher access_global(const struct profiler *profiler, struct profile *profile,
                                    const struct trace_inst *inst, struct trace_op op,
                                    const uint64_t *words)
{
    const uint8_t kind = inst->nature.access;
    struct toucher toucher = toucher_for(profiler, profile, kind != ISA_STORE, kind != ISA_LOAD);
    const uint64_t width = max_u64(inst->nature.width, 1);
    const uint32_t lanes = count_bits(op.mask);
    if (op.addressing == ADDRESSES_STRIDED && words[1] <= width)
        touch(&toucher, words[0], (lanes - 1) * words[1] + width);
    else
        for (uint32_t k = 0; k < lanes; k++)
            touch(&toucher, trace_address(op, words, k), width);
    flush(&toucher);
    profile->accesses++;
    profile->scattered_accesses += op.addressing == ADDRESSES_LISTED && toucher.pieces > 8;
    return toucher;
}

static void transfer(const struct profiler *profiler, struct profile *profile,
                     const struct trace_record *record)
{
    const bool stores = record->kind == ASYNC_STORE;
    struct toucher toucher =
        toucher_for(profiler, profile, !stores, stores || record->kind == ASYNC_REDUCE);
    const struct trace_rows *rows = trace_record_rows(record);
    for (uint32_t item = 0; item < record->item_count; item++, rows++)
        for (uint32_t row = 0; row < rows->count; row++)
            touch(&toucher, rows->address + row * rows->pitch, rows->bytes);
    flush(&toucher);
}

/* Counts a word again only if another word of its bank came between. */
static uint32_t shared_passes(struct trace_op op, const uint64_t *words)
{
    if (op.addressing == ADDRESSES_STRIDED) {
        const uint64_t stride = words[1] / 4;
        return stride ? (uint32_t)min_u64(stride & -stride, SHARED_BANKS) : 1;
    }
    uint64_t last[SHARED_BANKS] = {0};
    uint8_t counts[SHARED_BANKS] = {0};
    uint32_t passes = 1;
    for (uint32_t k = 0; k < count_bits(op.mask); k++) {
        const uint64_t word = words[k] / 4;
        const uint64_t bank = word % SHARED_BANKS;
        if (!counts[bank] || last[bank] != word)
            counts[bank]++;
        last[bank] = word;
        passes = (uint32_t)max_u64(passes, counts[bank]);
    }
    return passes;
}

/* Adds what an op with addresses takes to `latency`. */
static void access_memory(const struct profiler *profiler, struct profile *profile,
                          const struct trace_inst *inst, struct trace_op op, const uint64_t *words,
                          uint64_t latency[PROFILE_GPUS])
{
    const enum isa_space space =
        inst->space == SPACE_GENERIC ? trace_space_of(profiler->kernel, words[0]) : inst->space;
    struct toucher touched = {0};
    uint64_t least = HIT_LATENCY;
    if (space == SPACE_GLOBAL) {
        touched = access_global(profiler, profile, inst, op, words);
    } else {
        const uint32_t passes = space == SPACE_SHARED ? shared_passes(op, words) : 1;
        profile->access_cycles += passes;
        least = SHARED_LATENCY + passes;
    }
    for (uint32_t gpu = 0; gpu < PROFILE_GPUS; gpu++)
        latency[gpu] += least + missed(touched.reuse, gpu) * MISS_LATENCY / CLASSES_A_GPU +
                        touched.crossing[gpu];
}

/* ---- Warps and blocks ---- */

static void issue(struct profiler *profiler, const struct trace_inst *inst,
                  const uint64_t latency[PROFILE_GPUS], uint64_t end[PROFILE_GPUS])
{
    for (uint32_t gpu = 0; gpu < PROFILE_GPUS; gpu++) {
        uint64_t time = profiler->time[gpu] + ISSUE;
        for (uint32_t i = 0; i < inst->source_count; i++)
            time = max_u64(time, profiler->ready[inst->sources[i]][gpu]);
        profiler->time[gpu] = time;
        time += latency[gpu] + costs[inst->nature.class].latency;
        if (inst->has_destination)
            profiler->ready[inst->destination][gpu] = time;
        end[gpu] = max_u64(end[gpu], time);
    }
}

/* Raises `longest` to the warp's time. */
static void profile_warp(struct profiler *profiler, struct profile *profile,
                         const struct trace_inst *insts, const struct trace_warp *warp,
                         uint64_t longest[PROFILE_GPUS])
{
    uint64_t start[PROFILE_GPUS];
    uint64_t end[PROFILE_GPUS];
    memcpy(start, profiler->time, sizeof start);
    memcpy(end, profiler->time, sizeof end);
    const uint64_t *words = warp->addresses;
    const struct trace_record *record = warp->records;
    for (size_t i = 0; i < warp->op_count; i++) {
        const struct trace_op op = warp->ops[i];
        const struct trace_inst *inst = &insts[op.inst];
        uint64_t latency[PROFILE_GPUS] = {0};
        if (op.addressing != ADDRESSES_NONE) {
            access_memory(profiler, profile, inst, op, words, latency);
            words += trace_address_words(op);
        }
        if (record && trace_has_record(inst->async)) {
            if (op.mask && inst->nature.space == SPACE_GLOBAL)
                transfer(profiler, profile, record);
            record = trace_record_next(record);
        }
        profile->issue_cycles += costs[inst->nature.class].issue;
        issue(profiler, inst, latency, end);
    }
    for (uint32_t gpu = 0; gpu < PROFILE_GPUS; gpu++) {
        longest[gpu] = max_u64(longest[gpu], end[gpu] - start[gpu]);
        profiler->time[gpu] = end[gpu];
    }
}

void profile_block(struct profiler *profiler, const struct trace_block *block,
                   struct profile *profile)
{
    uint64_t cycles[PROFILE_GPUS] = {0};
    for (uint32_t i = 0; i < block->warp_count; i++)
        profile_warp(profiler, profile, block->insts, &block->warps[i], cycles);
    for (uint32_t gpu = 0; gpu < PROFILE_GPUS; gpu++) {
        profile->block_cycles[gpu] += cycles[gpu];
        profile->longest_block[gpu] = max_u64(profile->longest_block[gpu], cycles[gpu]);
    }
    profile->blocks++;
    profile->warp_insts += block->op_count;
    profiler->blocks++;
    profiler->is_out_of_memory |= !code_add_block(&profiler->code, block);
}

void profile_add(struct profile *total, const struct profile *part)
{
    total->blocks += part->blocks;
    total->warp_insts += part->warp_insts;
    total->issue_cycles += part->issue_cycles;
    total->access_cycles += part->access_cycles;
    total->accesses += part->accesses;
    total->scattered_accesses += part->scattered_accesses;
    for (uint32_t reuse = 0; reuse < REUSE_CLASSES; reuse++) {
        total->sectors_read[reuse] += part->sectors_read[reuse];
        total->sectors_written[reuse] += part->sectors_written[reuse];
    }
    for (uint32_t gpu = 0; gpu < PROFILE_GPUS; gpu++) {
        total->block_cycles[gpu] += part->block_cycles[gpu];
        total->longest_block[gpu] = max_u64(total->longest_block[gpu], part->longest_block[gpu]);
    }
}

/* ---- Kernels ---- */

bool profiler_init(struct profiler *profiler)
{
    profiler->history = recency_create();
    return profiler->history != NULL;
}

void profiler_free(struct profiler *profiler)
{
    recency_destroy(profiler->history);
    intern_free(&profiler->names);
    free(profiler->visited);
    free(profiler->code.lines);
}

void profiler_begin_kernel(struct profiler *profiler, const struct trace_header *kernel)
{
    profiler->kernel = kernel;
    profiler->blocks_before_kernel = profiler->blocks;
    profiler->small_grid = (uint64_t)sms[PROFILE_GPUS - 1] * profile_blocks_per_sm(kernel);
    code_restart(&profiler->code);
    recency_set_mark(profiler->history, MARK_KERNEL);
}

static bool count_fetches(struct profiler *profiler, struct profile *profile)
{
    const uint64_t name = warm_name_hash(profiler->kernel->name);
    const size_t known = profiler->names.count;
    uint32_t number = 0;
    if (!ARRAY_RESERVE(profiler->visited, profiler->visited_capacity, known + 1) ||
        !intern_add(&profiler->names, &name, sizeof name, &number))
        return false;
    const uint64_t visited = number == known ? 0 : profiler->visited[number];
    for (uint32_t gpu = FIRST_CARD; gpu < PROFILE_GPUS; gpu++)
        if (min_u64(profile->blocks, sms[gpu]) > visited)
            profile->fetch_cycles[gpu] =
                divide_up(profiler->code.line_count, lines_a_fetch[gpu]) * FETCH_LATENCY;
    profiler->visited[number] = max_u64(visited, profile->blocks);
    return true;
}

bool profiler_end_kernel(struct profiler *profiler, struct profile *profile, struct warm_runs *runs)
{
    return !profiler->is_out_of_memory && recency_take(profiler->history, MARK_KERNEL, runs) &&
           code_add_runs(&profiler->code, profiler->kernel, profiler->blocks_before_kernel,
                         profile->blocks, runs) &&
           count_fetches(profiler, profile);
}

/* ---- Features ---- */

uint32_t profile_blocks_per_sm(const struct trace_header *kernel)
{
    const struct isa_block block = {(uint32_t)trace_volume(kernel->block), kernel->registers,
                                    kernel->shared_bytes};
    return (uint32_t)max_u64(isa_blocks_per_sm(isa_architecture(ISA_HOPPER), block, -1), 1);
}

/* Sectors, by the class of cache from which on they cost DRAM nothing. A write is free until the
 * cache is full. */
static void count_traffic(const struct profiler *profiler, const struct profile *profile,
                          double traffic[REUSE_CLASSES])
{
    const uint32_t filled = reuse_class(recency_bytes(profiler->history));
    for (uint32_t reuse = 0; reuse < REUSE_CLASSES; reuse++) {
        traffic[reuse] += (double)profile->sectors_read[reuse];
        traffic[min_u64(reuse, filled)] += (double)profile->sectors_written[reuse];
    }
}

static double dram_cycles(double sectors, uint32_t gpu)
{
    enum { SMS_A_SECTOR = 4 }; /* that share a sector a cycle */
    return sectors * SMS_A_SECTOR / sms[gpu];
}

/* The time that the blocks' latencies take, on a GPU that is kept full. */
static double latency_cycles(uint32_t gpu, const struct profiler *profiler,
                             const struct profile *profile)
{
    const double resident = sms[gpu] * profile_blocks_per_sm(profiler->kernel);
    return (double)profile->block_cycles[gpu] / resident;
}

/* The time that one SM would take over all the instructions. */
static double work_cycles(const struct profile *profile)
{
    enum { SCHEDULERS = 4 };
    return (double)profile->issue_cycles / SCHEDULERS + (double)profile->access_cycles;
}

/* Each sector counts once for every size of L2 in which it misses. */
static double misses_in_all_sizes(const double traffic[REUSE_CLASSES])
{
    double misses = 0;
    for (uint32_t reuse = CLASSES_A_GPU; reuse < REUSE_CLASSES; reuse++)
        misses += traffic[reuse] * (reuse + 1 - CLASSES_A_GPU);
    return misses;
}

/* The times are rough, so all shows once DRAM takes a third as long as the other limits. At half
 * that load, hardly any does. */
double profile_exposure(const struct profiler *profiler, const struct profile *profile)
{
    enum { L2_SIZES = REUSE_CLASSES - CLASSES_A_GPU };
    double traffic[REUSE_CLASSES] = {0};
    count_traffic(profiler, profile, traffic);
    const double dram = dram_cycles(misses_in_all_sizes(traffic) / L2_SIZES, CLIFF_GPU);
    const double others =
        fmax(latency_cycles(CLIFF_GPU, profiler, profile), work_cycles(profile) / sms[CLIFF_GPU]);
    return 3 * dram < others ? pow(3 * dram / others, 4) : FULL_EXPOSURE;
}

/* The limits are added, where a real GPU would overlap them, so that a change in any one shows. */
static double time_on(uint32_t gpu, const struct profiler *profiler, const struct profile *profile,
                      const double traffic[REUSE_CLASSES], double exposure)
{
    const double latency =
        fmax((double)profile->longest_block[gpu], latency_cycles(gpu, profiler, profile));
    double misses = 0;
    for (uint32_t reuse = 0; reuse < REUSE_CLASSES; reuse++)
        misses += traffic[reuse] * missed(reuse, gpu) / CLASSES_A_GPU;
    return latency + (double)profile->fetch_cycles[gpu] + exposure * dram_cycles(misses, gpu) +
           work_cycles(profile) / (double)max_u64(min_u64(profile->blocks, sms[gpu]), 1);
}

struct features profile_features(const struct profiler *profiler, const struct profile *profile,
                                 double exposure)
{
    struct features features = {
        .values[FEATURE_INSTS] = (double)profile->warp_insts,
        .irregularity = (double)profile->scattered_accesses / (double)max_u64(profile->accesses, 1),
    };
    double traffic[REUSE_CLASSES] = {0};
    count_traffic(profiler, profile, traffic);
    for (uint32_t gpu = 0; gpu < PROFILE_GPUS; gpu++)
        features.values[gpu] = time_on(gpu, profiler, profile, traffic, exposure);

    double sectors = 0;
    for (uint32_t reuse = CLASSES_A_GPU; reuse < REUSE_CLASSES; reuse++)
        sectors += traffic[reuse];
    const double share = dram_cycles(sectors, CLIFF_GPU) / fmax(features.values[CLIFF_GPU], 1);
    features.memory_bound = exposure * fmin(2 * share, 1);
    features.values[FEATURE_CLIFF] =
        features.memory_bound * dram_cycles(misses_in_all_sizes(traffic), CLIFF_GPU);
    return features;
}

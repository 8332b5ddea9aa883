/* The stats of units, warps and instructions, for a whole kernel or for an interval of it. */
#include "base/array.h"
#include "watch/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SCOPE_NAME_SIZE = 64 };

struct row *table_row(struct watch *watch, struct table *table, enum scope_kind kind, size_t index)
{
    if (index >= table->count) {
        if (!ARRAY_RESERVE(table->rows, table->capacity, index + 1)) {
            watch->out_of_memory = true;
            return &watch->spare;
        }
        memset(&table->rows[table->count], 0, (index + 1 - table->count) * sizeof *table->rows);
        table->count = index + 1;
    }
    struct row *row = &table->rows[index];
    if (kind < SCOPE_WARP || row->is_touched)
        return row;
    row->is_touched =
        ARRAY_RESERVE(table->touched, table->touched_capacity, table->touched_count + 1);
    if (row->is_touched)
        table->touched[table->touched_count++] = (uint32_t)index;
    else
        watch->out_of_memory = true;
    return row;
}

void table_free(struct table *table)
{
    free(table->rows);
    free(table->sampled);
    free(table->touched);
    *table = (struct table){0};
}

struct row *scope_row(struct watch *watch, uint32_t kernel_slot, enum scope_kind kind, size_t index)
{
    return table_row(watch, &watch->profiles[kernel_slot].tables[kind], kind, index);
}

void scopes_reset(struct watch *watch, uint32_t kernel_slot)
{
    struct profile *profile = &watch->profiles[kernel_slot];
    for (struct table *table = profile->tables; table < profile->tables + SCOPE_KINDS; table++)
        table->count = table->sampled_count = table->touched_count = 0;
    intern_free(&profile->pcs);
    profile->pcs = (struct intern){0};
    profile->ranked_count = 0;
    if (watch_wants(watch, SCOPE_L2))
        scope_row(watch, kernel_slot, SCOPE_L2, watch->gpu->slice_count - 1);
    if (watch_wants(watch, SCOPE_DRAM))
        scope_row(watch, kernel_slot, SCOPE_DRAM, watch->gpu->config.memory.channels - 1);
}

void scopes_free(struct profile *profile)
{
    for (int kind = 0; kind < SCOPE_KINDS; kind++)
        table_free(&profile->tables[kind]);
    intern_free(&profile->pcs);
    free(profile->pc_uses);
    profile->pcs = (struct intern){0};
    profile->pc_uses = NULL;
    profile->pc_capacity = 0;
}

/* An access that outlasts its kernel can leave a count for the next one in that slot. */
static bool has_counts(const struct profile *profile)
{
    for (const struct table *table = profile->tables; table < profile->tables + SCOPE_KINDS;
         table++)
        for (size_t i = 0; i < table->count; i++)
            for (size_t k = 0; k < sizeof *table->rows; k++)
                if (((const char *)&table->rows[i])[k])
                    return true;
    return false;
}

bool watch_pause(struct watch *watch)
{
    const uint32_t slots = watch ? watch->gpu->model.kernel_slots : 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        threads_collect_rows(watch, slot);
        if (has_counts(&watch->profiles[slot]))
            return false;
    }
    if (watch)
        threads_free_rows(watch);
    for (uint32_t slot = 0; slot < slots; slot++)
        scopes_free(&watch->profiles[slot]);
    return true;
}

void watch_resume(struct watch *watch)
{
    for (uint32_t slot = 0; watch && slot < watch->gpu->model.kernel_slots; slot++)
        scopes_reset(watch, slot);
}

/* ---- Which stats a scope has ---- */

static enum stat_scope scope_of(enum scope_kind kind, const struct decoded_inst *inst)
{
    static const enum stat_scope scopes[SCOPE_KINDS] = {
        [SCOPE_GPU] = IN_GPU_SAMPLE, [SCOPE_SM] = IN_SM,     [SCOPE_L2] = IN_L2,
        [SCOPE_DRAM] = IN_DRAM,      [SCOPE_WARP] = IN_WARP, [SCOPE_DYNAMIC_WARP] = IN_WARP,
    };
    if (!inst)
        return scopes[kind];
    if (inst->flags & (ISA_LOAD | ISA_STORE))
        return IN_MEMORY_PC;
    return probe_is_branch(inst->traced) ? IN_BRANCH_PC : IN_OTHER_PC;
}

/* ---- Bringing the rows up to date ---- */

static void copy_units(struct watch *watch, const struct kernel *kernel, enum scope_kind kind,
                       enum unit_kind units)
{
    const struct gpu *gpu = watch->gpu;
    for (uint32_t i = 0; watch_wants(watch, kind) && i < gpu->counters.unit_count[units]; i++) {
        const struct counters *counters = gpu->counters.units[units][i];
        struct row *row = scope_row(watch, kernel->slot, kind, i);
        memcpy(row->stat, counters->stat, sizeof row->stat);
        row->stat[STAT_CYCLES] = gpu_now(gpu) - kernel->start_cycle;
        if (kind == SCOPE_SM)
            memcpy(row->histogram, counters->lanes, sizeof row->histogram);
    }
}

static void refresh(struct watch *watch, const struct kernel *kernel)
{
    struct gpu *gpu = watch->gpu;
    struct stat_values totals;
    report_gather(gpu, kernel, &totals);
    memcpy(scope_row(watch, kernel->slot, SCOPE_GPU, 0)->stat, totals.count, sizeof totals.count);
    copy_units(watch, kernel, SCOPE_SM, UNITS_SM);
    copy_units(watch, kernel, SCOPE_L2, UNITS_SLICE);
    copy_units(watch, kernel, SCOPE_DRAM, UNITS_CHANNEL);
    for (uint32_t id = 0; watch_wants(watch, SCOPE_PC) && id < gpu->model.sm_count; id++)
        probe_settle(&watch->sms[id], gpu_now(gpu));
    threads_collect_rows(watch, kernel->slot);
}

/* ---- Reporting ---- */

struct reporter {
    struct watch *watch;
    const struct kernel *kernel;
    uint64_t length; /* of the interval that ends now; 0 for the whole kernel */
    struct error *error;
};

static struct row counts_of(const struct reporter *reporter, const struct table *table,
                            size_t index)
{
    struct row row = table->rows[index];
    if (reporter->length && index < table->sampled_count) {
        for (int id = 0; id < STAT_COUNT; id++)
            row.stat[id] -= table->sampled[index].stat[id];
        for (int i = 0; i < HISTOGRAM_SIZE; i++)
            row.histogram[i] -= table->sampled[index].histogram[i];
    }
    return row;
}

static void count_policies(const struct reporter *reporter, enum scope_kind kind, size_t index,
                           struct policy_counts *counts)
{
    const struct gpu *gpu = reporter->watch->gpu;
    const struct unit_policies *unit = NULL;
    counts->count = 0;
    if (kind == SCOPE_GPU)
        policy_counts_add_all(counts, &gpu->policies, reporter->kernel->slot, reporter->length);
    else if (kind == SCOPE_SM)
        unit = sm_policies(gpu_sm(gpu, (uint32_t)index));
    else if (kind == SCOPE_L2)
        unit = gpu->slices[index].policies;
    else if (kind == SCOPE_DRAM)
        unit = gpu->channels[index].dram.policies;
    if (unit)
        policy_counts_add(counts, unit, reporter->kernel->slot, reporter->length);
}

/* `unit` is the scope's name less its kind and its interval. Warps and instructions that did
 * nothing are left out. */
static bool report_row(const struct reporter *reporter, enum scope_kind kind, size_t index,
                       const char *unit)
{
    const struct gpu *gpu = reporter->watch->gpu;
    const struct kernel *kernel = reporter->kernel;
    const struct decoded_inst *inst =
        kind == SCOPE_PC ? &kernel->launch.program.insts[index] : NULL;
    const struct row row =
        counts_of(reporter, &reporter->watch->profiles[kernel->slot].tables[kind], index);
    struct stat_values values = {.megahertz = gpu->config.megahertz[CLOCK_CORE]};
    const enum stat_scope place = scope_of(kind, inst);
    bool worth_showing = false;
    for (enum stat_id id = 0; id < STAT_COUNT; id++) {
        values.present[id] = gpu->counters.modelled[id] && stat_appears(id, place);
        values.count[id] = values.present[id] ? row.stat[id] : 0;
        worth_showing |= kind < SCOPE_WARP ? values.present[id] : values.count[id] != 0;
    }
    if (!worth_showing)
        return true;

    char scope[SCOPE_NAME_SIZE];
    const int size = snprintf(scope, sizeof scope, "%s%s", watch_scope_name(kind), unit);
    if (reporter->length) {
        snprintf(scope + size, sizeof scope - (size_t)size, "@%" PRIu64,
                 gpu_now(gpu) - kernel->start_cycle);
        values.present[STAT_CYCLES] = true;
        values.count[STAT_CYCLES] = reporter->length;
    }
    struct policy_counts counts;
    count_policies(reporter, kind, index, &counts);
    const struct gpu_report report = {
        .kernel = kernel->launch.header,
        .scope = scope,
        .values = &values,
        .policy_counts = &counts,
        .lanes = kind == SCOPE_SM ? row.histogram : NULL,
        .latencies = kind == SCOPE_L2 || kind == SCOPE_DRAM ? row.histogram : NULL,
        .inst = inst && !reporter->length ? inst->traced : NULL,
    };
    const struct engine_output *output = reporter->watch->output;
    return output->report(output->context, &report, reporter->error);
}

static bool report_units(const struct reporter *reporter, enum scope_kind kind, size_t count)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        char unit[SCOPE_NAME_SIZE / 2] = "";
        if (kind != SCOPE_GPU)
            snprintf(unit, sizeof unit, "%zu", i);
        ok = report_row(reporter, kind, i, unit);
    }
    return ok;
}

struct place {
    uint64_t pc;
    size_t index;
};

static int compare_places(const void *a, const void *b)
{
    const struct place *left = a;
    const struct place *right = b;
    if (left->pc != right->pc)
        return left->pc < right->pc ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

/* Instructions at one offset are numbered in the order in which the trace first has them. */
static bool rank_insts(struct profile *profile, const struct program *program)
{
    const struct table *table = &profile->tables[SCOPE_PC];
    for (; profile->ranked_count < table->count; profile->ranked_count++) {
        const uint64_t *pc = &program->insts[profile->ranked_count].traced->pc;
        const size_t known = profile->pcs.count;
        uint32_t number = 0;
        if (!ARRAY_RESERVE(profile->pc_uses, profile->pc_capacity, known + 1) ||
            !intern_add(&profile->pcs, pc, sizeof *pc, &number))
            return false;
        profile->pc_uses[number] = number < known ? profile->pc_uses[number] + 1 : 1;
        table->rows[profile->ranked_count].rank = profile->pc_uses[number];
    }
    return true;
}

/* An interval shows only the instructions that it has touched. */
static bool report_insts(const struct reporter *reporter)
{
    struct profile *profile = &reporter->watch->profiles[reporter->kernel->slot];
    const struct program *program = &reporter->kernel->launch.program;
    const struct table *table = &profile->tables[SCOPE_PC];
    const size_t count = reporter->length ? table->touched_count : table->count;
    struct place *places = reallocarray(NULL, count + 1, sizeof *places);
    bool ok = (places && rank_insts(profile, program)) || FAIL_NO_MEMORY(reporter->error);
    for (size_t i = 0; ok && i < count; i++) {
        const size_t index = reporter->length ? table->touched[i] : i;
        places[i] = (struct place){program->insts[index].traced->pc, index};
    }
    if (ok)
        qsort(places, count, sizeof *places, compare_places);
    for (size_t i = 0; ok && i < count; i++) {
        char unit[SCOPE_NAME_SIZE / 2];
        const int size = snprintf(unit, sizeof unit, "%04" PRIx64, places[i].pc);
        const uint32_t rank = table->rows[places[i].index].rank;
        if (rank > 1)
            snprintf(unit + size, sizeof unit - (size_t)size, ".%u", rank);
        ok = report_row(reporter, SCOPE_PC, places[i].index, unit);
    }
    free(places);
    return ok;
}

static bool report_kinds(struct reporter *reporter, uint64_t kinds)
{
    struct watch *watch = reporter->watch;
    refresh(watch, reporter->kernel);
    if (watch->out_of_memory)
        return FAIL_NO_MEMORY(reporter->error);
    FOR_EACH_BIT (kind, kinds) {
        const size_t count = watch->profiles[reporter->kernel->slot].tables[kind].count;
        if (!(kind == SCOPE_PC ? report_insts(reporter)
                               : report_units(reporter, (enum scope_kind)kind, count)))
            return false;
    }
    return true;
}

bool scopes_report_details(struct watch *watch, const struct kernel *kernel, struct error *error)
{
    struct reporter reporter = {.watch = watch, .kernel = kernel, .error = error};
    return !watch->options->details || report_kinds(&reporter, watch->options->details);
}

static bool keep_sample(struct table *table, enum scope_kind kind)
{
    if (!ARRAY_RESERVE(table->sampled, table->sampled_capacity, table->count + 1))
        return false;
    for (size_t i = kind < SCOPE_WARP ? 0 : table->sampled_count; i < table->count; i++)
        table->sampled[i] = table->rows[i];
    table->sampled_count = table->count;
    while (table->touched_count) {
        const uint32_t index = table->touched[--table->touched_count];
        table->rows[index].is_touched = false;
        table->sampled[index] = table->rows[index];
    }
    return true;
}

bool scopes_report_interval(struct watch *watch, const struct kernel *kernel, struct error *error)
{
    struct profile *profile = &watch->profiles[kernel->slot];
    const uint64_t length = gpu_now(watch->gpu) - kernel->start_cycle - profile->sampled_until;
    struct reporter reporter = {.watch = watch, .kernel = kernel, .length = length, .error = error};
    if (!length || !watch->options->sample_cycles)
        return true;
    if (!report_kinds(&reporter, watch->options->details | bit(SCOPE_GPU)))
        return false;
    profile->sampled_until += length;
    policy_counts_sample(&watch->gpu->policies, kernel->slot);
    for (enum scope_kind kind = 0; kind < SCOPE_KINDS; kind++)
        if (!keep_sample(&profile->tables[kind], kind))
            return FAIL_NO_MEMORY(error);
    return true;
}

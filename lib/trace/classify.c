#include "trace/classify.h"

#include "base/array.h"
#include "base/bits.h"
#include "stat/writer.h"
#include "trace/bounds.h"
#include "trace/traffic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const class_stats[CLASS_COUNT] = {
    [CLASS_ALU] = "inst.alu", [CLASS_MAD] = "inst.mad",     [CLASS_CONTROL] = "inst.control",
    [CLASS_SFU] = "inst.sfu", [CLASS_MEM] = "inst.mem",     [CLASS_TEX] = "inst.tex",
    [CLASS_NOP] = "inst.nop", [CLASS_OTHER] = "inst.other", [CLASS_TENSOR] = "inst.tensor",
    [CLASS_DP] = "inst.dp",
};

static const char *const space_stats[] = {
    [SPACE_GLOBAL] = "mem.global", [SPACE_LOCAL] = "mem.local", [SPACE_SHARED] = "mem.shared",
    [SPACE_CONST] = "mem.const",   [SPACE_TEX] = "mem.tex",     [SPACE_SURF] = "mem.surf",
    [SPACE_PARAM] = "mem.param",
};

/* While reading, lanes are only added up by instruction. The histograms follow from those sums. */
struct tally {
    const struct trace_inst *inst;
    uint64_t lanes;
};

struct classifier {
    struct stat_writer writer;
    const char *app;
    bool is_in_app;
    bool is_out_of_memory;

    const struct trace_header *kernel;
    struct tally *tallies;
    size_t tally_count;
    size_t tally_capacity;
    uint64_t ops_by_lanes[WARP_SIZE + 1];
    struct traffic traffic;
};

static void scan_records(struct classifier *classifier, const struct trace_run *run)
{
    const struct trace_record *record = run->ops.records;
    for (size_t i = 0; record && i < run->ops.op_count; i++) {
        const struct trace_op op = run->ops.ops[i];
        const struct trace_inst *inst = &run->insts[op.inst];
        if (!trace_has_record(inst->async))
            continue;
        if (op.mask && inst->nature.space == SPACE_GLOBAL &&
            !trace_count_transfer(&classifier->traffic, record))
            classifier->is_out_of_memory = true;
        record = trace_record_next(record);
    }
}

static void scan(void *context, const struct trace_run *run)
{
    struct classifier *classifier = context;
    if (!ARRAY_RESERVE(classifier->tallies, classifier->tally_capacity, run->inst_count)) {
        classifier->is_out_of_memory = true;
        return;
    }
    for (size_t *i = &classifier->tally_count; *i < run->inst_count; ++*i)
        classifier->tallies[*i] = (struct tally){&run->insts[*i], 0};

    const uint64_t *words = run->ops.addresses;
    for (size_t i = 0; i < run->ops.op_count; i++) {
        const struct trace_op op = run->ops.ops[i];
        classifier->tallies[op.inst].lanes += count_bits(op.mask);
        classifier->ops_by_lanes[count_bits(op.mask)]++;
        if (op.addressing == ADDRESSES_NONE)
            continue;
        if (!trace_count_traffic(&classifier->traffic, classifier->kernel,
                                 run->insts[op.inst].nature, op, words))
            classifier->is_out_of_memory = true;
        words += trace_address_words(op);
    }
    scan_records(classifier, run);
}

static bool end_app(struct classifier *classifier, struct error *error)
{
    return !classifier->is_in_app || stat_writer_end(&classifier->writer, error);
}

static bool begin_app(void *context, const char *name, struct error *error)
{
    struct classifier *classifier = context;
    if (!end_app(classifier, error))
        return false;
    stat_writer_begin(&classifier->writer, classifier->app ? classifier->app : name, "");
    classifier->is_in_app = true;
    return stat_writer_flush(&classifier->writer, error);
}

static bool begin_kernel(void *context, const struct trace_header *kernel, bool *is_wanted,
                         struct error *error)
{
    (void)error;
    struct classifier *classifier = context;
    classifier->kernel = kernel;
    classifier->tally_count = 0;
    memset(classifier->ops_by_lanes, 0, sizeof classifier->ops_by_lanes);
    sparse_set_clear(&classifier->traffic.footprint);
    classifier->traffic = (struct traffic){0};
    *is_wanted = !kernel->is_lead_in;
    return true;
}

static bool check_memory(void *context, const struct trace_block *block, struct error *error)
{
    (void)block;
    const struct classifier *classifier = context;
    return !classifier->is_out_of_memory || FAIL_NO_MEMORY(error);
}

static uint64_t warp_insts(const struct classifier *classifier)
{
    uint64_t sum = 0;
    for (int lanes = 0; lanes <= WARP_SIZE; lanes++)
        sum += classifier->ops_by_lanes[lanes];
    return sum;
}

static void scale(uint64_t *count, double factor)
{
    *count = (uint64_t)round((double)*count * factor);
}

/* Takes the blocks that a sample left out to be like the rest. Their footprint cannot be told. */
static void extend_to_whole(struct classifier *classifier)
{
    struct traffic *traffic = &classifier->traffic;
    const double factor = (double)classifier->kernel->sample.instructions /
                          (double)max_u64(warp_insts(classifier), 1);
    for (size_t i = 0; i < classifier->tally_count; i++)
        scale(&classifier->tallies[i].lanes, factor);
    for (int lanes = 0; lanes <= WARP_SIZE; lanes++)
        scale(&classifier->ops_by_lanes[lanes], factor);
    for (size_t i = 0; i < COUNT_OF(traffic->generic_lanes); i++)
        scale(&traffic->generic_lanes[i], factor);
    scale(&traffic->bytes, factor);
    scale(&traffic->sectors, factor);
}

static void add(struct stat_values *values, enum stat_id id, uint64_t count)
{
    values->present[id] = true;
    values->count[id] += count;
}

static void write_totals(struct classifier *classifier)
{
    const struct traffic *traffic = &classifier->traffic;
    const struct trace_sample *sample = &classifier->kernel->sample;
    struct stat_values values = {.estimate.weight = sample->weight};
    for (uint64_t lanes = 0; lanes <= WARP_SIZE; lanes++) {
        add(&values, STAT_WARP_INSTS, classifier->ops_by_lanes[lanes]);
        add(&values, STAT_THREAD_INSTS, classifier->ops_by_lanes[lanes] * lanes);
    }
    uint64_t by_access[ISA_ATOMIC + 1] = {0};
    for (size_t i = 0; i < classifier->tally_count; i++)
        by_access[classifier->tallies[i].inst->nature.access] += classifier->tallies[i].lanes;
    add(&values, STAT_LOADS, by_access[ISA_LOAD]);
    add(&values, STAT_STORES, by_access[ISA_STORE]);
    add(&values, STAT_ATOMICS, by_access[ISA_ATOMIC]);
    add(&values, STAT_GLOBAL_BYTES, traffic->bytes);
    add(&values, STAT_GLOBAL_SECTORS, traffic->sectors);
    add(&values, STAT_GLOBAL_SECTOR_BYTES, traffic->sectors * TRAFFIC_SECTOR_BYTES);
    if (!sample->stretch_count)
        add(&values, STAT_GLOBAL_FOOTPRINT, traffic->footprint.count * TRAFFIC_SECTOR_BYTES);
    stat_write_values(&classifier->writer, &values);
}

static void write_classes_and_spaces(struct classifier *classifier)
{
    uint64_t by_class[CLASS_COUNT] = {0};
    uint64_t by_space[COUNT_OF(space_stats)];
    memcpy(by_space, classifier->traffic.generic_lanes, sizeof by_space);
    for (size_t i = 0; i < classifier->tally_count; i++) {
        const struct trace_inst *inst = classifier->tallies[i].inst;
        const bool is_unresolved = inst->nature.space == SPACE_GENERIC && !inst->has_addresses;
        by_class[inst->nature.class] += classifier->tallies[i].lanes;
        by_space[is_unresolved ? SPACE_GLOBAL : inst->nature.space] += classifier->tallies[i].lanes;
    }
    for (size_t i = 0; i < CLASS_COUNT; i++)
        stat_write_count(&classifier->writer, class_stats[i], by_class[i]);
    for (size_t i = 0; i < COUNT_OF(space_stats); i++)
        if (space_stats[i])
            stat_write_count(&classifier->writer, space_stats[i], by_space[i]);
}

/* A dot sorts before all that a mnemonic can hold, so this brings equal mnemonics together. */
static int compare_opcodes(const void *a, const void *b)
{
    return strcmp(((const struct tally *)a)->inst->opcode, ((const struct tally *)b)->inst->opcode);
}

static void write_mnemonics(struct classifier *classifier)
{
    const struct tally *tallies = classifier->tallies;
    const size_t count = classifier->tally_count;
    if (count)
        qsort(classifier->tallies, count, sizeof *tallies, compare_opcodes);
    for (size_t i = 0; i < count;) {
        const char *opcode = tallies[i].inst->opcode;
        const size_t size = strcspn(opcode, ".");
        uint64_t lanes = 0;
        for (; i < count && strcspn(tallies[i].inst->opcode, ".") == size &&
               memcmp(tallies[i].inst->opcode, opcode, size) == 0;
             i++)
            lanes += tallies[i].lanes;
        char stat[sizeof "op." + TRACE_MAX_OPCODE];
        snprintf(stat, sizeof stat, "op.%.*s", (int)size, opcode);
        stat_write_count(&classifier->writer, stat, lanes);
    }
}

static bool end_kernel(void *context, struct error *error)
{
    struct classifier *classifier = context;
    stat_writer_scope(&classifier->writer, classifier->kernel->id, classifier->kernel->name, "gpu");
    if (classifier->kernel->sample.stretch_count)
        extend_to_whole(classifier);
    write_totals(classifier);
    write_classes_and_spaces(classifier);
    write_mnemonics(classifier);
    for (int lanes = 0; lanes <= WARP_SIZE; lanes++) {
        char stat[sizeof "lanes.-2147483648"];
        snprintf(stat, sizeof stat, "lanes.%d", lanes);
        if (classifier->ops_by_lanes[lanes])
            stat_write_count(&classifier->writer, stat, classifier->ops_by_lanes[lanes]);
    }
    return stat_writer_flush(&classifier->writer, error);
}

bool trace_classify(const struct trace_inputs *inputs, const char *app, struct output *output,
                    struct error *error)
{
    static const struct trace_visitor visitor = {begin_app, NULL, begin_kernel, check_memory,
                                                 end_kernel};
    struct classifier classifier = {.app = app};
    stat_writer_open(&classifier.writer, output);
    const struct trace_options options = {.context = &classifier, .scan = scan};
    const bool ok = trace_walk(inputs, options, &visitor, error) && end_app(&classifier, error);
    stat_writer_close(&classifier.writer);
    sparse_set_clear(&classifier.traffic.footprint);
    free(classifier.tallies);
    return ok;
}

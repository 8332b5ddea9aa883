/* Grouped text: one #BEGIN_TB section for each block, with a counted list for each warp. */
#include "trace/bounds.h"
#include "trace/digits.h"
#include "trace/kernel.h"

#include <inttypes.h>

struct section {
    struct trace_kernel *kernel;
    bool is_named;
    bool is_lost;       /* after a bad warp line: lines are only checked until the next */
    uint64_t warp_line; /* 0 outside a warp */
    uint64_t count_line;
    uint64_t declared;
    uint64_t found;
};

static bool end_warp(struct section *section)
{
    struct trace_kernel *kernel = section->kernel;
    const struct section warp = *section;
    *section = (struct section){.kernel = kernel, .is_named = warp.is_named};
    if (warp.warp_line && !warp.count_line && !warp.is_lost &&
        !trace_refuse(&kernel->findings, "inst-count", warp.warp_line,
                      "this warp has no 'insts = ' line; add it"))
        return false;
    if (warp.count_line && warp.declared != warp.found &&
        !trace_refuse(&kernel->findings, "inst-count", warp.count_line,
                      "the warp declares %" PRIu64 " instructions but has %" PRIu64
                      "; group the raw trace again, or correct the count",
                      warp.declared, warp.found))
        return false;
    trace_assembly_end_warp(&kernel->assembly);
    return true;
}

static bool begin_warp(struct section *section, struct span value, struct defect *defect)
{
    struct assembly *assembly = &section->kernel->assembly;
    uint64_t index = 0;
    section->warp_line = section->kernel->input->line;
    section->is_lost = true;
    if (!span_decimal(value, &index) || index >= assembly->block.warp_count)
        return DEFECT(defect, "warp-id",
                      "there is no warp '%.*s' in a block of %" PRIu32
                      " warps; correct it or '-block dim'",
                      SPAN_QUOTE(value), assembly->block.warp_count);
    if (assembly->warps[index].is_present)
        return DEFECT(defect, "warp-id",
                      "warp %" PRIu64 " comes twice in this block; remove or renumber one", index);
    section->is_lost = false;
    trace_assembly_begin_warp(assembly, (uint32_t)index);
    return true;
}

static bool declare_count(struct section *section, struct span value, struct defect *defect)
{
    if (!section->warp_line || section->count_line || section->found) {
        section->is_lost = true;
        return DEFECT(defect, "structure", "'insts' must come straight after 'warp'; repair it");
    }
    if (!span_decimal(value, &section->declared) || section->declared > TRACE_MAX_WARP_LINES) {
        section->is_lost = true;
        return DEFECT(defect, "limit", "'insts' must be a count below 2^32, not '%.*s'; correct it",
                      SPAN_QUOTE(value));
    }
    section->count_line = section->kernel->input->line;
    return true;
}

static bool place_in_cluster(struct trace_block *block, struct span key, struct span value)
{
    uint64_t rank = 0;
    block->has_cluster = true;
    if (span_is(key, "id") || span_is(key, "cta"))
        return trace_parse_triple(
            value, block->cluster + (span_is(key, "id") ? TRACE_CLUSTER_ID : TRACE_CLUSTER_PLACE));
    if (!span_is(key, "rank") || !span_decimal(value, &rank))
        return false;
    block->cluster[TRACE_CLUSTER_RANK] = (uint32_t)rank;
    return rank <= UINT32_MAX;
}

/* Reads a "key = value" line. */
static bool read_entry(struct section *section, struct span line)
{
    struct trace_kernel *kernel = section->kernel;
    struct span value = line;
    struct span key = span_field(&value, '=');
    const struct span first = span_word(&key);
    key = span_trim(key);
    value = span_trim(value);

    struct defect defect;
    uint32_t id[3];
    if (span_is(first, "warp") && span_is_empty(key))
        return end_warp(section) && (begin_warp(section, value, &defect) ||
                                     trace_refuse_line(&kernel->findings, kernel->input, &defect));
    if (span_is(first, "insts") && span_is_empty(key))
        return declare_count(section, value, &defect) ||
               trace_refuse_line(&kernel->findings, kernel->input, &defect);
    if (span_is(first, "thread") && span_is(key, "block") && !section->is_named &&
        trace_parse_triple(value, id)) {
        section->is_named = true;
        return trace_assembly_name_block(&kernel->assembly, id, kernel->input->line);
    }
    if (span_is(first, "cluster") && place_in_cluster(&kernel->assembly.block, key, value))
        return true;
    trace_defect_set(&defect, "structure", "'%.*s' does not belong here; repair or remove it",
                     SPAN_QUOTE(line));
    return trace_refuse_line(&kernel->findings, kernel->input, &defect);
}

/* Before version 3, each line repeats its block and warp. */
static bool is_misplaced(const struct assembly *assembly, const struct step *step)
{
    return step->column_count >= BLOCK_COLUMNS &&
           (memcmp(step->columns, assembly->block.id, sizeof assembly->block.id) != 0 ||
            step->columns[3] != (uint32_t)(assembly->warp - assembly->warps));
}

bool trace_add_grouped_step(struct trace_kernel *kernel, const struct step *step, uint64_t line)
{
    if (is_misplaced(&kernel->assembly, step))
        return trace_refuse(&kernel->findings, "structure", line,
                            "this line names another block or warp than the one it is listed "
                            "under; group the raw trace again");
    return trace_assembly_add(&kernel->assembly, step, line);
}

/* Nearly all of a trace is read here. */
static bool read_run(struct section *section)
{
    struct trace_kernel *kernel = section->kernel;
    struct input *input = kernel->input;
    struct op_run run;
    if (kernel->dialect.columns || kernel->findings.options->keep_text ||
        kernel->assembly.may_pair || input->newline_added)
        return true;
    if (!trace_assembly_begin_run(&kernel->assembly, section->declared - section->found, &run))
        return false;
    section->found +=
        trace_pattern_match_run(&kernel->patterns, &kernel->program, &kernel->dialect, input, &run);
    trace_assembly_end_run(&kernel->assembly, &run, input->line - 1);
    return true;
}

static const char *scan_entry(const char *text, const char *key, uint64_t *value)
{
    if (memcmp(text, key, strlen(key)) != 0)
        return NULL;
    text = scan_decimal(text + strlen(key), MAX_DECIMAL_DIGITS, value);
    return text && *text == '\n' ? text + 1 : NULL;
}

/* The fast twin of read_entry, for the two lines that begin a warp when nothing is amiss. In many
 * kernels a warp has only a dozen others. */
static bool take_next_warp(struct section *section)
{
    struct input *input = section->kernel->input;
    struct assembly *assembly = &section->kernel->assembly;
    if (section->kernel->findings.options->plain || input->newline_added ||
        input->next == input->end || section->found != section->declared ||
        (section->warp_line && !section->count_line))
        return false;
    const bool has_blank = *input->next == '\n';
    uint64_t index = 0;
    uint64_t count = 0;
    const char *at = scan_entry(input->next + has_blank, "warp = ", &index);
    at = at ? scan_entry(at, "insts = ", &count) : NULL;
    if (!at || index >= assembly->block.warp_count || assembly->warps[index].is_present ||
        count > TRACE_MAX_WARP_LINES)
        return false;
    trace_assembly_end_warp(assembly);
    trace_assembly_begin_warp(assembly, (uint32_t)index);
    const uint64_t line = input->line + has_blank;
    *section = (struct section){section->kernel, section->is_named, .warp_line = line,
                                .count_line = line + 1, .declared = count};
    input->next = at;
    input->line = line + 2;
    return true;
}

static bool read_familiar_lines(struct section *section)
{
    struct trace_kernel *kernel = section->kernel;
    struct step step;
    for (; section->found < section->declared; section->found++) {
        if (!read_run(section))
            return false;
        if (section->found == section->declared || !trace_take_familiar(kernel, &step))
            return true;
        if (!trace_add_grouped_step(kernel, &step, kernel->input->line - 1))
            return false;
    }
    return true;
}

static bool read_instruction(struct section *section, struct span line)
{
    struct trace_kernel *kernel = section->kernel;
    struct step step;
    struct defect defect;
    section->found++;
    if (!trace_decode(kernel, line, kernel->input->after_peeked - 1, &step, &defect))
        return trace_refuse_line(&kernel->findings, kernel->input, &defect);
    if (kernel->assembly.warp)
        return trace_add_grouped_step(kernel, &step, kernel->input->line);
    if (section->is_lost)
        return true;
    section->is_lost = true;
    return trace_refuse(&kernel->findings, "structure", kernel->input->line,
                        "this instruction is under no 'warp = ' line; add one");
}

static bool refuse_unfinished(struct trace_kernel *kernel, uint64_t line)
{
    kernel->is_cut = true;
    kernel->assembly.warp = NULL;
    return kernel->input->failure[0] ||
           trace_refuse(&kernel->findings, "cut-short", line,
                        "the block that starts on line %" PRIu64
                        " is cut short, with no #END_TB; " REMEDY_FOR_CUT,
                        kernel->assembly.block.line);
}

static bool end_section(struct section *section, struct trace_block **block)
{
    struct trace_kernel *kernel = section->kernel;
    input_take(kernel->input);
    if (!end_warp(section))
        return false;
    if (!section->is_named &&
        !trace_refuse(&kernel->findings, "structure", kernel->assembly.block.line,
                      "this block has no 'thread block = x,y,z' line; add it"))
        return false;
    return trace_assembly_end_block(&kernel->assembly, block);
}

static bool read_section(struct trace_kernel *kernel, struct trace_block **block)
{
    struct input *input = kernel->input;
    struct section section = {.kernel = kernel};
    struct span line;
    if (!trace_assembly_begin_block(&kernel->assembly, input->line))
        return false;
    for (input_take(input);; input_take(input)) {
        do {
            if (kernel->assembly.warp && !read_familiar_lines(&section))
                return false;
        } while (take_next_warp(&section));
        if (!input_peek(input, &line))
            return refuse_unfinished(kernel, input->line - 1);
        if (span_is(line, "#END_TB"))
            return end_section(&section, block);
        if (span_is(line, "#BEGIN_TB") || trace_ends_kernel(line))
            return refuse_unfinished(kernel, input->line);
        if (*line.start == '#' || input_line_is_open(input))
            continue;
        const bool is_entry = span_digit(*line.start) > 9 && span_find(line, "=");
        if (!(is_entry ? read_entry(&section, line) : read_instruction(&section, line)))
            return false;
    }
}

bool trace_next_grouped_block(struct trace_kernel *kernel, struct trace_block **block)
{
    struct input *input = kernel->input;
    struct span line;
    bool is_lost = false;
    if (trace_compact_is_at_block(kernel))
        return trace_compact_take_block(kernel, block);
    while (!*block && input_peek(input, &line) && !trace_ends_kernel(line)) {
        if (span_is(line, "#BEGIN_TB")) {
            if (!(trace_compact_is_at_block(kernel) ? trace_compact_take_block(kernel, block)
                                                    : read_section(kernel, block)))
                return false;
            continue;
        }
        const bool is_comment = *line.start == '#' && !span_starts(line, "#END_TB") &&
                                !span_starts(line, "#BEGIN_TB") && !input_line_is_open(input);
        if (!is_comment && !is_lost) {
            struct defect defect;
            trace_defect_set(&defect, "structure",
                             "expected #BEGIN_TB, not '%.*s'; repair or remove the line",
                             SPAN_QUOTE(line));
            if (!trace_refuse_line(&kernel->findings, input, &defect))
                return false;
            is_lost = true;
        }
        input_take(input);
    }
    return true;
}

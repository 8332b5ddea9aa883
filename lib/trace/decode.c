/* From an unfamiliar line to a step: parse it, intern its instruction, and warn of oddities. */
#include "trace/kernel.h"

#include <inttypes.h>

static bool is_first_warning(struct trace_kernel *kernel, struct span mnemonic)
{
    uint64_t hash = 0;
    for (const char *at = mnemonic.start; at < mnemonic.end; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3U;
    return !sparse_set_has(&kernel->warned_mnemonics, hash) &&
           sparse_set_add(&kernel->warned_mnemonics, hash);
}

static void check_new_inst(struct trace_kernel *kernel, const struct trace_inst *inst,
                           const struct isa_meaning *meaning)
{
    const bool lacks_addresses = meaning->space != SPACE_NONE && !inst->has_addresses;
    const uint32_t version = kernel->header.fields.binary_version;
    const struct span mnemonic = {inst->opcode, strchrnul(inst->opcode, '.')};
    if ((meaning->standing == MNEMONIC_KNOWN && !lacks_addresses) ||
        !is_first_warning(kernel, mnemonic))
        return;
    if (lacks_addresses)
        TRACE_WARN(&kernel->findings, "no-addresses", inst->first_line,
                   "%s has no addresses, so it runs as an ALU operation; record the trace again "
                   "if its memory traffic matters",
                   inst->opcode);
    else if (meaning->standing == MNEMONIC_UNKNOWN)
        TRACE_WARN(&kernel->findings, "unknown-mnemonic", inst->first_line,
                   "unknown mnemonic %.*s runs as an ALU operation; to time it otherwise, add it "
                   "to lib/isa/mnemonics.def",
                   SPAN_QUOTE(mnemonic));
    else
        TRACE_WARN(&kernel->findings, "foreign-mnemonic", inst->first_line,
                   "%.*s is not known on %s, so it runs as on the GPUs that have it; check "
                   "'-binary version = %" PRIu32 "'",
                   SPAN_QUOTE(mnemonic), isa_generation_name(version), version);
}

static void check_line(struct trace_kernel *kernel, const struct line *line)
{
    if (!span_is_empty(line->extra) && !kernel->warned_of_extra_text) {
        kernel->warned_of_extra_text = true;
        TRACE_WARN(&kernel->findings, "extra-text", kernel->input->line,
                   "text after an instruction's last field is ignored: '%.*s'; nothing needs doing "
                   "if a modified tracer put it there",
                   SPAN_QUOTE(line->extra));
    }
    if (line->mask_disagrees && !kernel->warned_of_masks) {
        kernel->warned_of_masks = true;
        TRACE_WARN(&kernel->findings, "mask-addresses", kernel->input->line,
                   "these addresses were listed for other lanes than the mask's, as by tracers "
                   "before November 2020, so some may be wrong; record it with a newer one");
    }
}

bool trace_decode(struct trace_kernel *kernel, struct span text, const char *line_end,
                  struct step *step, struct defect *defect)
{
    struct program *program = &kernel->program;
    struct line line;
    if (!trace_parse_line(text, kernel->input->line, &kernel->dialect, &line, step, defect))
        return false;
    step->text.end = line_end;
    if (step->is_marker)
        return true;

    if (line.values.start && span_starts(line.opcode, "BAR"))
        trace_resolve_barrier(&line, step->op.mask);
    /* Tracers of one immediate write no commit flag, so there a wait ends the open group. */
    line.statement.closes_group |=
        kernel->dialect.immediates < 2 && span_starts(line.opcode, "WARPGROUP.DEPBAR");

    const uint32_t known = program->count;
    uint32_t index = 0;
    struct isa_meaning meaning = {0};
    if (!trace_program_intern(program, &line, kernel->header.fields.binary_version, &index,
                              &meaning, defect))
        return false;
    step->op.inst = index & TRACE_INST_BITS;
    if (program->count > known) {
        program->insts[index].first_line = kernel->input->line;
        check_new_inst(kernel, &program->insts[index], &meaning);
    }
    const enum isa_async kind = program->insts[index].async;
    if (trace_has_record(kind) &&
        !trace_record_line(&kernel->recorder, &kernel->header.fields, kind, &line, step, defect))
        return false;
    check_line(kernel, &line);
    if (!kernel->findings.options->plain)
        trace_pattern_learn(&kernel->patterns, program, &kernel->dialect, &line, step);
    return true;
}

/* Makes one operation of two, where the machine has an instruction that does both. The outer one
 * takes over the inner one's sources, and the inner one dies if nothing else needs it. */
#include "ptx/lower/passes.h"

#include <string.h>

/* An operation, and the one that makes one of its sources. */
struct pair {
    struct ptx_lowering *lowering;
    struct ptx_machine_op *outer;
    uint32_t slot;
    const struct ptx_machine_op *inner;
    bool is_only_use; /* and they are in the same block */
};

static void count_reads(const struct ptx_machine_op *op, uint32_t change)
{
    FOR_EACH_READ (word, op)
        (*word)->reads += change;
}

/* The outer operation becomes `opcode`, with the inner one's sources and then its own others. */
static bool absorb(const struct pair *pair, const char *opcode, enum ptx_form form)
{
    struct ptx_machine_op *outer = pair->outer;
    const struct ptx_machine_op old = *outer;
    uint32_t count = ptx_source_count(pair->inner);
    if (count + ptx_source_count(outer) - 1 > MAX_SOURCES)
        return false;
    count_reads(outer, UINT32_MAX);
    memset(outer->sources, 0, MAX_SOURCES * sizeof *outer->sources);
    for (uint32_t i = 0; i < count; i++)
        outer->sources[i] = ptx_copy_words(pair->lowering, pair->inner->sources[i]);
    for (uint32_t i = 0; i < ptx_source_count(&old); i++)
        if (i != pair->slot)
            outer->sources[count++] = old.sources[i];
    count_reads(outer, 1);
    if (!old.sources[pair->slot].at[0]->reads)
        count_reads(pair->inner, UINT32_MAX);
    ptx_set_opcode(outer, opcode);
    outer->form = form;
    outer->immediate = pair->inner->immediate;
    return true;
}

/* How many sources of the two would not be registers, if they were one. It may have one such. */
static uint32_t fixed_sources(const struct pair *pair)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < 2 * MAX_SOURCES; i++) {
        const struct ptx_words words = (i % 2 ? pair->inner : pair->outer)->sources[i / 2];
        count += words.count && words.at[0]->kind <= VALUE_CONSTANT && !ptx_is_zero(words);
    }
    return count;
}

static uint32_t terms_of(const struct ptx_machine_op *op)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < ptx_source_count(op); i++)
        count += !ptx_is_zero(op->sources[i]);
    return count;
}

static bool combine_product(const struct pair *pair)
{
    const struct ptx_machine_op *inner = pair->inner;
    const bool is_wide = inner->results[0].count == 2;
    const bool is_near = inner->block == pair->outer->block;
    if (pair->outer->form != FORM_ADD || ptx_source_count(pair->outer) != 2 ||
        ptx_adds_to_upper_half(pair->outer) || pair->outer->negated >> pair->slot & 1)
        return false;
    if (inner->form == FORM_MULTIPLY && ptx_source_count(inner) == 2 && (is_near || is_wide))
        return absorb(pair, inner->opcode, FORM_MULTIPLY);
    if (inner->form == FORM_SHIFT && ptx_source_count(inner) == 1 &&
        (is_near || !is_wide || inner->results[0].at[0]->reads == 1))
        return absorb(pair, "LEA", FORM_SHIFT);
    if (inner->form == FORM_SHIFT_RIGHT && pair->is_only_use)
        return absorb(pair, "LEA.HI", FORM_OTHER);
    return false;
}

static bool combine_sums(const struct pair *pair)
{
    /* Any source can be negated for nothing. */
    const bool only_negates = terms_of(pair->inner) == 1;
    return pair->outer->form == FORM_ADD && pair->inner->form == FORM_ADD &&
           !ptx_adds_to_upper_half(pair->outer) && (pair->is_only_use || only_negates) &&
           fixed_sources(pair) <= 1 && terms_of(pair->outer) + terms_of(pair->inner) <= 4 &&
           absorb(pair, "IADD3", FORM_ADD);
}

static bool combine_floats(const struct pair *pair)
{
    static const char *const fused[] = {['F'] = "FFMA", ['D'] = "DFMA", ['H'] = "HFMA2"};
    return pair->outer->form == FORM_FLOAT_ADD && pair->inner->form == FORM_FLOAT_MULTIPLY &&
           pair->inner->block == pair->outer->block && pair->lowering->target.fuses &&
           absorb(pair, fused[(size_t)*pair->outer->opcode], FORM_OTHER);
}

static bool is(const struct ptx_machine_op *op, const char *opcode)
{
    return strcmp(op->opcode, opcode) == 0;
}

/* Single-precision arithmetic can clamp its own result to between 0 and 1, as in every expf. */
static bool combine_saturation(const struct pair *pair)
{
    const struct ptx_inst *inst = pair->outer->origin.step->inst;
    const struct ptx_machine_op *inner = pair->inner;
    return inst->op == PTX_CVT && ptx_has(inst, DOT_SAT) && is(pair->outer, "FADD") &&
           pair->is_only_use && (is(inner, "FADD") || is(inner, "FMUL") || is(inner, "FFMA")) &&
           absorb(pair, inner->opcode, FORM_OTHER);
}

static bool is_on_predicates(const struct ptx_machine_op *op)
{
    return op->results[0].at[0]->kind == VALUE_PREDICATE;
}

static bool combine_logic(const struct pair *pair)
{
    const struct ptx_machine_op *outer = pair->outer;
    const struct ptx_machine_op *inner = pair->inner;
    if (!pair->is_only_use)
        return false;
    if (outer->form == FORM_LOGIC && inner->form == FORM_COMPARE && ptx_source_count(outer) == 2)
        return absorb(pair, inner->opcode, FORM_OTHER);
    if (outer->form == FORM_LOGIC && inner->form == FORM_LOGIC)
        return ptx_source_count(outer) + ptx_source_count(inner) <= 4 && fixed_sources(pair) <= 1 &&
               absorb(pair, outer->opcode, FORM_LOGIC);
    /* A LOP3 can also say whether its result is zero. */
    const enum ptx_word test = outer->origin.step->inst->compare;
    return outer->form == FORM_COMPARE && inner->form == FORM_LOGIC && !is_on_predicates(inner) &&
           (test == DOT_EQ || test == DOT_NE) && ptx_source_count(outer) == 2 &&
           ptx_is_zero(outer->sources[!pair->slot]) && absorb(pair, inner->opcode, FORM_OTHER);
}

/* Hopper's minima and maxima take three sources, or a sum and a third. */
static bool combine_extremes(const struct pair *pair)
{
    const struct ptx_machine_op *inner = pair->inner;
    if (pair->outer->form != FORM_EXTREME || !is(pair->outer, "VIMNMX") || !pair->is_only_use ||
        ptx_source_count(inner) != 2 || fixed_sources(pair) > 1)
        return false;
    if (inner->form == FORM_EXTREME && inner->variant == pair->outer->variant)
        return absorb(pair, "VIMNMX3", FORM_OTHER);
    return inner->form == FORM_ADD && absorb(pair, "VIADDMNMX", FORM_OTHER);
}

/* A predicate can be negated as it is read, and so can a float, by anything that works on floats.
 */
static void skip_modifiers(struct ptx_lowering *lowering, struct ptx_machine_op *op)
{
    const bool takes_floats =
        ptx_has_trait(op, TRAIT_ANY_SOURCE) &&
        (strchr("FDH", *op->opcode) || strcmp(op->mnemonic->name, "MUFU") == 0);
    for (uint32_t i = 0; i <= GUARD; i++) {
        const struct ptx_machine_op *inner = ptx_producer(op->sources[i]);
        const bool negates_predicate = inner && inner->form == FORM_LOGIC &&
                                       is_on_predicates(inner) && ptx_source_count(inner) == 1;
        if (!(negates_predicate || (inner && inner->form == FORM_FLOAT_SIGN && takes_floats)) ||
            !ptx_sources_last(inner, op) || op->form == FORM_COPY)
            continue;
        count_reads(op, UINT32_MAX);
        op->sources[i] = ptx_copy_words(lowering, inner->sources[0]);
        count_reads(op, 1);
        if (!inner->results[0].at[0]->reads)
            count_reads(inner, UINT32_MAX);
    }
}

/* From Turing to Ada, a shared address can be scaled by 4, 8 or 16 as it is read. */
static void scale_address(struct ptx_lowering *lowering, struct ptx_machine_op *op)
{
    const uint32_t architecture = lowering->target.architecture;
    const struct ptx_machine_op *shift = ptx_producer(op->sources[0]);
    if (architecture < ISA_TURING || architecture >= ISA_HOPPER || op->space != PTX_SHARED ||
        op->addresses != 0 || !shift || shift->form != FORM_SHIFT || shift->sources[1].count ||
        shift->immediate < 2 || shift->immediate > 4 || !ptx_sources_last(shift, op))
        return;
    op->sources[0].at[0]->reads--;
    op->sources[0] = ptx_copy_words(lowering, shift->sources[0]);
    op->sources[0].at[0]->reads++;
    op->scale = shift->immediate;
}

static bool try_rule(struct ptx_lowering *lowering, struct ptx_machine_op *op,
                     bool rule(const struct pair *))
{
    for (uint32_t slot = ptx_source_count(op); slot-- > 0;) {
        const struct ptx_machine_op *inner = ptx_producer(op->sources[slot]);
        if (!inner || inner->results[1].count || !ptx_sources_last(inner, op))
            continue;
        const struct pair pair = {lowering, op, slot, inner,
                                  inner->block == op->block && inner->results[0].at[0]->reads == 1};
        if (rule(&pair))
            return true;
    }
    return false;
}

void ptx_combine(struct ptx_lowering *lowering)
{
    FOR_EACH_OP (op, lowering) {
        skip_modifiers(lowering, op);
        scale_address(lowering, op);
        if (op->form == FORM_OTHER)
            try_rule(lowering, op, combine_saturation);
        if (op->form > FORM_COPY && !try_rule(lowering, op, combine_product) &&
            !try_rule(lowering, op, combine_sums) && !try_rule(lowering, op, combine_floats) &&
            !try_rule(lowering, op, combine_logic))
            try_rule(lowering, op, combine_extremes);
    }
}

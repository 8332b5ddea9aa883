/* Branches, calls, exits and barriers. */
#include "ptx/lower/select.h"

#include <string.h>

static struct ptx_machine_op *emit_for(struct ptx_selector *selector, const char *opcode,
                                       enum ptx_lanes lanes)
{
    struct ptx_machine_op *op = ptx_emit(selector, opcode, NO_WORDS, NO_WORDS, NO_WORDS);
    op->origin.lanes = lanes;
    return op;
}

void ptx_select_entry(struct ptx_selector *selector)
{
    const struct ptx_lowering *lowering = selector->lowering;
    const bool loads_constants =
        lowering->has_uniform_datapath && lowering->target.architecture >= ISA_HOPPER;
    struct ptx_machine_op *op =
        emit_for(selector, loads_constants ? "LDC" : "MOV", LANES_OF_SEGMENT);
    op->sets_stack_pointer = op->is_ordered = true;
    /* Volta's assembler follows it with a shuffle that no lane runs. */
    if (lowering->target.architecture < ISA_TURING)
        emit_for(selector, "SHFL.IDX", LANES_NONE)->is_ordered = true;
}

void ptx_select_prologue(struct ptx_selector *selector)
{
    /* Is the count right, and are there four trips? Then, are there two left over, or one? */
    selector->variant = (uint64_t)(selector->step - selector->lowering->steps);
    ptx_expand(selector, "ISETP p,#; !BRA -,p; ISETP p,#; PLOP3.LUT q,#; !BRA -,p,q; "
                         "ISETP p,#; PLOP3.LUT q,#; BRA -,p,q; ISETP p,#; BRA -,p");
}

static bool ends_thread(const struct ptx_lowering *lowering, uint32_t block)
{
    return ptx_only_exits(lowering, block) && lowering->plans[block].is_silent;
}

/* A jump to a lone return is an EXIT, and so is falling into one. */
void ptx_select_ending(struct ptx_selector *selector)
{
    const struct ptx_lowering *lowering = selector->lowering;
    const struct ptx_basic_block *code = selector->block->ending;
    const struct ptx_ways ways = ptx_ways_of(lowering, code);
    const char *jump = ends_thread(lowering, ways.far) ? "EXIT" : "BRA";
    const bool near_ends = ends_thread(lowering, ways.near);
    if (ways.is_inverted && near_ends) {
        emit_for(selector, "EXIT", LANES_OF_STEP);
        emit_for(selector, jump, LANES_FALLING_THROUGH);
    } else if (ways.is_inverted) {
        emit_for(selector, jump, LANES_NOT_TAKEN);
    } else if (near_ends && ways.far == ways.near + 1 && !ends_thread(lowering, ways.far)) {
        emit_for(selector, "EXIT", LANES_NOT_TAKEN);
    } else {
        if (ways.far != PTX_NOWHERE)
            emit_for(selector, jump, LANES_OF_STEP);
        const bool some_left = selector->inst->guard.kind && selector->inst->op != PTX_CALL &&
                               ptx_class_of(selector->inst) == PTX_CLASS_CONTROL;
        selector->guard = NO_WORDS;
        if (near_ends)
            emit_for(selector, "EXIT", some_left ? LANES_FALLING_THROUGH : LANES_OF_SEGMENT);
    }
}

/* Keeps the registers that a call passes, or a function returns, alive until then. */
static void pass_registers(struct ptx_selector *selector, const struct ptx_operand *operands,
                           uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct ptx_words words =
            operands[i].kind == PTX_REGISTER ? ptx_read_register(selector, &operands[i]) : NO_WORDS;
        for (uint32_t k = 0; k < words.count; k++)
            ptx_emit(selector, "MOV", ptx_slice(words, k, 1), NO_WORDS, NO_WORDS)->is_ordered =
                true;
    }
}

/* The driver's code for printf is not in the PTX. This many system-wide fences take as long as it
 * does on an H200. */
enum { PRINTF_FENCES = 20 };

static bool calls_printf(const struct ptx_selector *selector)
{
    const struct ptx_operand *callee = &selector->inst->sources[0];
    return callee->kind == PTX_FUNCTION &&
           strcmp(selector->lowering->program->module->functions[callee->index].name, "vprintf") ==
               0;
}

static void select_call(struct ptx_selector *selector)
{
    const struct ptx_inst *inst = selector->inst;
    pass_registers(selector, inst->sources, inst->source_count);
    emit_for(selector, "MOV", LANES_OF_STEP)->is_ordered = true; /* the return address */
    struct ptx_machine_op *call = emit_for(selector, "CALL.REL.NOINC", LANES_OF_STEP);
    if (inst->destination_count)
        ptx_set_results(selector, ptx_give_result(selector, call, 1));
    for (uint32_t i = calls_printf(selector) ? PRINTF_FENCES : 0; i; i--)
        emit_for(selector, "MEMBAR.SC.SYS", LANES_OF_STEP);
}

static void select_barrier(struct ptx_selector *selector)
{
    const struct ptx_inst *inst = selector->inst;
    const char *opcode = inst->destination_count ? "BAR.RED" : "BAR.SYNC";
    if (selector->lowering->target.architecture < ISA_TURING)
        emit_for(selector, "NOP", LANES_OF_STEP);
    struct ptx_machine_op *op =
        emit_for(selector, ptx_has(inst, DOT_ARRIVE) ? "BAR.ARV" : opcode, LANES_OF_STEP);
    op->immediate = (uint32_t)inst->sources[0].value;
    if (inst->sources[0].kind != PTX_INTEGER || inst->source_count > 1 + inst->destination_count)
        op->record = PTX_RECORD_BARRIER;
    if (inst->destination_count) {
        op->sources[0] =
            ptx_copy_words(selector->lowering, ptx_source(selector, inst->source_count - 1));
        ptx_expand(selector, "B2R d");
    }
}

bool ptx_select_control(struct ptx_selector *selector)
{
    const struct ptx_function *function = selector->lowering->function;
    switch (selector->inst->op) {
    case PTX_BRA: /* predicated away, or left to ptx_select_ending */
        return true;
    case PTX_RET:
        pass_registers(selector, function->formals, function->result_count);
        emit_for(selector, function->is_kernel ? "EXIT" : "RET.REL.NODEC", LANES_OF_STEP);
        return true;
    case PTX_CALL:
        select_call(selector);
        return true;
    case PTX_BAR:
    case PTX_BARRIER:
        select_barrier(selector);
        return true;
    case PTX_BAR_WARP:
        emit_for(selector, selector->block->is_divergent ? "WARPSYNC" : "NOP", LANES_OF_STEP);
        return true;
    default:
        return false;
    }
}

/* Marks a function's steps with what its control flow implies: segments, joins and spin loops. */
#include "ptx/exec/warp.h"

enum { MAX_SPIN_LOOP = 512 };

/* Whether a branch in [first, last] turns on what a poll there has read. `marks` is for each
 * register, and `last` + 1 marks it as depending on a poll. */
static bool loop_may_spin(const struct ptx_inst *insts, uint32_t first, uint32_t last,
                          uint32_t *marks)
{
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = first; i <= last; i++) {
            const struct ptx_inst *inst = &insts[i];
            if (inst->op == PTX_BRA && inst->guard.kind && marks[inst->guard.index] == last + 1)
                return true;
            bool polled = ptx_polls(inst) || (i && insts[i - 1].op == PTX_CALL);
            for (uint32_t k = 0; k < inst->source_count; k++)
                polled |= inst->sources[k].kind == PTX_REGISTER &&
                          marks[inst->sources[k].index] == last + 1;
            for (uint32_t k = 0; polled && k < inst->destination_count; k++)
                if (inst->destinations[k].kind == PTX_REGISTER)
                    marks[inst->destinations[k].index] = last + 1;
        }
    return false;
}

static bool mark_branches(struct ptx_program *program, const struct ptx_routine *routine)
{
    const struct ptx_function *function = routine->function;
    struct ptx_step *steps = program->steps + routine->entry;
    uint32_t *marks = NULL;
    if (!PTX_NEW(&program->arena, marks, function->register_count))
        return false;
    for (uint32_t i = 0; i < function->inst_count; i++) {
        const struct ptx_inst *inst = &function->insts[i];
        const uint32_t meeting =
            inst->op == PTX_CALL ? i + 1
                                 : routine->flow.blocks[routine->flow.block_of[i]].reconvergence;
        steps[i].reconvergence = meeting == PTX_NOWHERE ? meeting : routine->entry + meeting;
        if (meeting != PTX_NOWHERE)
            steps[meeting].is_join = true;
        if (inst->op == PTX_BRA && i - inst->sources[0].index < MAX_SPIN_LOOP)
            steps[i].may_spin = loop_may_spin(function->insts, inst->sources[0].index, i, marks);
    }
    return true;
}

static bool may_wait_at_barrier(const struct ptx_function *function,
                                const struct ptx_basic_block *block)
{
    for (uint32_t i = block->first; i < block->end; i++)
        if (ptx_class_of(&function->insts[i]) == PTX_CLASS_BARRIER ||
            function->insts[i].op == PTX_CALL)
            return true;
    return false;
}

/* Finds where a kernel's lanes leave its last barrier behind. */
static bool mark_barrier_ends(struct ptx_program *program, const struct ptx_routine *routine)
{
    const struct ptx_flow *flow = &routine->flow;
    bool *leads_to_barrier = NULL;
    uint32_t *found = NULL;
    uint32_t count = 0;
    if (!PTX_NEW(&program->arena, leads_to_barrier, flow->block_count) ||
        !PTX_NEW(&program->arena, found, flow->block_count))
        return false;
    for (uint32_t b = 0; b < flow->block_count; b++)
        if ((leads_to_barrier[b] = may_wait_at_barrier(routine->function, &flow->blocks[b])))
            found[count++] = b;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < flow->blocks[found[i]].predecessor_count; k++) {
            const uint32_t before = flow->blocks[found[i]].predecessors[k];
            if (!leads_to_barrier[before])
                found[count++] = before;
            leads_to_barrier[before] = true;
        }
    for (uint32_t b = 0; count && b < flow->block_count; b++)
        program->steps[routine->entry + flow->blocks[b].first].is_past_barriers =
            !leads_to_barrier[b];
    return true;
}

static void cut_segments(struct ptx_program *program, const struct ptx_routine *routine)
{
    struct ptx_step *steps = program->steps + routine->entry;
    struct ptx_step *first = steps;
    uint32_t accesses = 0;
    for (uint32_t i = 0; i < routine->function->inst_count; i++) {
        const enum ptx_class before = ptx_class_of(steps[i ? i - 1 : 0].inst);
        if (routine->flow.blocks[routine->flow.block_of[i]].first == i ||
            first->length == PTX_MAX_SEGMENT || ptx_is_collective(steps[i].inst) ||
            steps[i].inst->op == PTX_MBARRIER_TRY || before == PTX_CLASS_CONTROL ||
            before == PTX_CLASS_BARRIER) {
            first = &steps[i];
            accesses = 0;
        }
        steps[i].position = first->length++;
        steps[i].access = (uint16_t)accesses;
        accesses += steps[i].is_refused
                        ? 0
                        : ptx_access_count(steps[i].inst) + ptx_uses_texels(steps[i].inst);
        program->max_accesses = (uint32_t)max_u64(program->max_accesses, accesses);
    }
}

bool ptx_mark_flow(struct ptx_program *program, const struct ptx_routine *routine)
{
    cut_segments(program, routine);
    return mark_branches(program, routine) &&
           (!routine->function->is_kernel || mark_barrier_ends(program, routine));
}

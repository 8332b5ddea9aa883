/* An SM's dealings with policies, beyond the choice of a warp: what they are told, what they may
 * ask, and how they wake it. */
#include "sm/issue.h"
#include "sm/two_level_sleep.h"

/* ---- Warps and instructions as the policies see them ---- */

static enum gpusim_op op_of(const struct trace_inst *inst, enum isa_space space)
{
    if (inst->flags & ISA_BARRIER)
        return GPUSIM_OP_BARRIER;
    if (!(inst->flags & (ISA_LOAD | ISA_STORE)))
        return GPUSIM_OP_OTHER;
    if (space == SPACE_SHARED)
        return GPUSIM_OP_SHARED;
    if (space != SPACE_GLOBAL && space != SPACE_LOCAL)
        return GPUSIM_OP_OTHER;
    if (inst->flags & ISA_ATOMIC)
        return GPUSIM_OP_ATOMIC;
    return inst->flags & ISA_LOAD ? GPUSIM_OP_LOAD : GPUSIM_OP_STORE;
}

/* The warp must be running. */
static struct gpusim_instruction next_instruction(const struct sm *sm, uint32_t slot)
{
    const struct warp *warp = &sm->warps[slot];
    const struct trace_inst *inst = warp->next->traced;
    enum isa_space space = inst->space;
    if (space == SPACE_GENERIC)
        space = issue_generic_space(sm, &(struct warp_inst){.op = *warp->op,
                                                            .addresses = warp->addresses,
                                                            .warp = (uint8_t)slot});
    return (struct gpusim_instruction){inst->pc, inst->opcode, inst->text, warp->op->mask,
                                       op_of(inst, space)};
}

static const struct sm *sm_of(const struct gpusim_self *self)
{
    return ((const struct policy_instance *)self)->unit->sm;
}

static struct gpusim_warp describe_warp(struct gpusim_self *self, uint32_t slot)
{
    const struct sm *sm = sm_of(self);
    if (!gpusim_has(sm->resident, slot))
        return (struct gpusim_warp){0};
    const struct warp *warp = &sm->warps[slot];
    const struct block *block = &sm->blocks[warp->block];
    const uint32_t index = slot - lowest_bit(block->slots);
    const bool is_running = sm->running & bit(slot);
    const uint64_t left = is_running ? (uint64_t)(warp->end - warp->op) : 0;
    return (struct gpusim_warp){
        .age = sm->ages[slot],
        .block = trace_block_number(block->launch->header, block->trace->id),
        .siblings = block->slots,
        .issued = block->trace->warps[index].op_count - left,
        .scheduler = warp->scheduler,
        .index = index,
        .resident = true,
        .at_barrier = sm->at_barrier & bit(slot),
        .waits_for_load = is_running && (sm->ready.awaiting[WAIT_GLOBAL] & bit(slot)),
        .next = is_running ? next_instruction(sm, slot) : (struct gpusim_instruction){0},
    };
}

static bool reads_long_operation(struct gpusim_self *self, uint32_t slot)
{
    const struct sm *sm = sm_of(self);
    return slot < MAX_WARPS && sm->model->pipeline->reads_long_operation(sm, slot);
}

/* ---- Attaching ---- */

/* It can sound between cycles too, and then the SM must run the next. Within a cycle, `wake` is
 * worked out afresh at the end. */
static void sound_alarm(struct unit_policies *unit, enum policy_alarm alarm)
{
    struct sm *sm = unit->sm;
    if (alarm == ALARM_TIMER)
        sm->next_timer = min_u64(sm->next_timer, unit->wake);
    else if (alarm == ALARM_SCHEDULERS)
        sm_wake_schedulers(sm);
    else
        sm->ldst.wake = 0;
    if (sm->block_slots)
        sm->wake = 0;
}

bool sm_attach_policies(struct sm *sm, struct unit_policies *unit)
{
    const struct sm_config *config = &sm->model->config;
    sm->policies = unit;
    sm->picker = &unit->in_role[ROLE_WARP_SCHEDULER]->self;
    sm->pick_warp = unit->in_role[ROLE_WARP_SCHEDULER]->policy->pick_warp;
    sm->picker_sleeps = policy_may_sleep(unit->in_role[ROLE_WARP_SCHEDULER]);
    two_level_let_sleep(sm);
    sm->next_timer = unit->wake;
    unit->sm = sm;
    unit->alarm = sound_alarm;
    unit->services.warp = describe_warp;
    unit->services.reads_long_operation = reads_long_operation;
    FOR_EACH_INSTANCE (instance, unit) {
        sm->tells_of_issues |= instance->policy->issued != NULL;
        for (uint32_t i = 0; i < config->schedulers; i++)
            instance->self.schedulers[i] = &sm->schedulers[i].warps;
    }
    return !config->l1.present ||
           cache_attach_policies(&sm->ldst.l1, unit, sm->counters, launch_most_l1_ways(config),
                                 config->l1_prefetch_queue);
}

const void *sm_policy_state(const struct sm *sm, const struct gpusim_policy *policy)
{
    FOR_EACH_INSTANCE (instance, sm->policies)
        if (instance->policy == policy)
            return instance->self.state;
    return NULL;
}

/* ---- Events ---- */

SELDOM_RUN void sm_tell_of_issue(struct sm *sm, uint32_t slot)
{
    const struct gpusim_instruction instruction = next_instruction(sm, slot);
    policies_enter(sm->policies, sm->now, sm->warps[slot].kernel_slot);
    POLICIES_TELL(sm->policies, issued, slot, &instruction);
}

SELDOM_RUN void sm_reject_pick(struct sm *sm, uint32_t index, uint32_t slot, uint64_t ready)
{
    const char *reason = "is not ready";
    if (!gpusim_has(sm->resident, slot))
        reason = "does not exist";
    else if (sm->warps[slot].scheduler != index)
        reason = "belongs to another scheduler";
    policy_fail(sm->picker,
                "pick_warp returned warp %u for scheduler %u, and that warp %s; return a member "
                "of `ready` (0x%llx), or GPUSIM_NONE",
                slot, index, reason, (unsigned long long)ready);
}

#include "sm/issue.h"

enum { LOCAL_WINDOW_BYTES = 16384 };

void issue_init(struct sm *sm)
{
    const struct sm_model *model = sm->model;
    for (uint32_t i = 0; i < model->config.schedulers; i++) {
        struct scheduler *scheduler = &sm->schedulers[i];
        for (uint32_t slot = i; slot < model->warp_slots; slot += model->config.schedulers) {
            scheduler->warps.own |= bit(slot);
            sm->warps[slot] = (struct warp){
                .bit = bit(slot), .scheduler_bit = (uint16_t)bit(i), .scheduler = (uint8_t)i};
        }
        scheduler->warps.visible = scheduler->warps.considered = scheduler->warps.own;
        scheduler->warps.age = sm->ages;
        scheduler->warps.index = i;
        scheduler->warps.last = GPUSIM_NONE;
        scheduler->stat = STAT_STALL_NO_WARP;
    }
}

SELDOM_RUN enum isa_space issue_generic_space(const struct sm *sm, const struct warp_inst *inst)
{
    const struct trace_header *kernel = sm->blocks[sm->warps[inst->warp].block].launch->header;
    if (!kernel->shared_base || !kernel->local_base)
        return SPACE_SHARED;
    if (!inst->op.mask)
        return SPACE_NONE; /* and so it is no long operation */
    const uint64_t address = trace_address(inst->op, inst->addresses, 0);
    if (address >= kernel->shared_base && address < kernel->local_base)
        return SPACE_SHARED;
    return address - kernel->local_base < LOCAL_WINDOW_BYTES ? SPACE_LOCAL : SPACE_GLOBAL;
}

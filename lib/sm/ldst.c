/* The load/store unit's L1: lookups, and the end of each access. */
#include "sm/ldst.h"

static bool init_l1(struct sm *sm, struct region *region)
{
    const struct sm_config *config = &sm->model->config;
    struct ldst *ldst = &sm->ldst;
    const bool ok =
        cache_init(&ldst->l1, &config->l1, LEVEL_L1, launch_most_l1_ways(config), region);
    ldst->l1.map = sm->model->map;
    ldst->l1.next_level_splits = sm->port->l2_splits;
    ldst->l1.tags.dirty_percent = config->l1_dirty_percent;
    ldst->l1.tags.plain = sm->model->plain;
    return ok;
}

bool ldst_init(struct sm *sm, struct region *region)
{
    const struct sm_config *config = &sm->model->config;
    struct ldst *ldst = &sm->ldst;
    ldst->wake = NEVER;
    bool ok = queue_init(&ldst->responses, region) &&
              (!config->l1.present || init_l1(sm, region)) &&
              REGION_NEW_SPARSE(region, ldst->accesses, MAX_ACCESSES) &&
              REGION_NEW(region, ldst->banks, config->l1_banks);
    for (uint32_t bank = 0; ok && bank < config->l1_banks; bank++)
        ok = queue_init(&ldst->banks[bank].queue, region);
    return ok;
}

void ldst_complete_access(struct sm *sm, uint32_t number)
{
    struct warp_inst *load = sm_inst(sm, number);
    if (--load->accesses_left)
        return;
    if (load->flags & ISA_ASYNC_COPY)
        sync_copy_done(sm, load);
    if (load->destination != NO_REGISTER || (load->flags & INST_POSTED)) {
        sm->model->pipeline->release(sm, load, true);
        warp_count_inst(sm, load);
    }
    inst_free(sm, number);
}

void ldst_complete_at_once(struct sm *sm, uint32_t number)
{
    const struct warp_inst *inst = sm_inst(sm, number);
    ldst_release_atomic(sm, inst);
    if (inst->flags & ISA_ASYNC_COPY)
        sync_copy_done(sm, inst);
    sm->model->pipeline->release(sm, inst, false);
    warp_count_inst(sm, inst);
    inst_free(sm, number);
}

uint32_t ldst_release_waiter(struct sm *sm)
{
    const struct packet waiter = mshr_release(&sm->ldst.l1.mshrs);
    if (packet_is_write(&waiter))
        warp_finish(sm, waiter.tag, port_reply_count(sm->port, &waiter));
    return waiter.type <= ACCESS_LOCAL_READ ? waiter.tag : NO_INST;
}

bool ldst_look_up(struct sm *sm, struct l1_bank *bank, uint64_t step)
{
    const struct packet *request = queue_head(&bank->queue);
    const struct cache_result result =
        cache_access(&sm->ldst.l1, request, sm->now, &sm->counters[request->kernel_slot].cache);
    bank->fail_reason = result.fail_reason;
    PROBE(sm, l1_lookup, (uint32_t)(bank - sm->ldst.banks), request, result, step);
    if (result.outcome == CACHE_RESERVATION_FAIL)
        return false;
    if (!result.pending && packet_is_write(request))
        warp_finish(sm, request->tag, port_reply_count(sm->port, request));
    else if (!result.pending)
        ldst_complete_access(sm, request->tag);
    queue_pop(&bank->queue);
    return true;
}

void ldst_settle(struct sm *sm, uint64_t clock)
{
    struct ldst *ldst = &sm->ldst;
    const uint64_t steps = (clock - ldst->first_unseen) * sm->model->config.ldst_steps;
    ldst->first_unseen = clock;
    if (ldst->blocked)
        sm->counters[ldst->request.kernel_slot].log[LOG_L1_BANK_STALLS] += steps;
    FOR_EACH_BIT (number, ldst->banks_refused) {
        const struct packet *request = queue_head(&ldst->banks[number].queue);
        cache_count_fails(&sm->counters[request->kernel_slot].cache, request->type,
                          ldst->banks[number].fail_reason, steps);
    }
}

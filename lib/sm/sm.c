#include "sm/constant.h"
#include "sm/hopper/async.h"
#include "sm/issue.h"
#include "sm/ldst.h"
#include "sm/two_level_sleep.h"
#include "trace/reader.h"

const struct sm_pipeline *sm_pipeline_for(const struct sm_config *config)
{
    return config->is_modern ? &modern_pipeline : &classic_pipeline;
}

bool sm_model_init(struct sm_model *model, const struct config *config,
                   const struct address_map *map, bool plain, struct region *region)
{
    *model = (struct sm_model){
        .config = config->sm,
        .map = map,
        .pipeline = sm_pipeline_for(&config->sm),
        .sm_count = config->clusters * config->sms_per_cluster,
        .warp_slots = config->sm.threads / WARP_SIZE,
        .kernel_slots = config->concurrent_kernels ? config->kernel_slots : 1,
        .mixes_kernels = config->concurrent_kernels,
        .plain = plain,
    };
    if (!model->pipeline->lay_out)
        return true;
    model->layout = model->pipeline->lay_out(model, region);
    return model->layout != NULL;
}

struct sm *sm_create(uint32_t id, const struct sm_model *model, struct port *port,
                     struct region *region)
{
    struct sm *sm = region_alloc(region, 1, sizeof *sm + model->pipeline->state_bytes);
    if (!sm)
        return NULL;
    sm->id = id;
    sm->model = model;
    sm->port = port;
    sm->wake = sm->next_timer = NEVER;
    issue_init(sm);
    const bool ok = REGION_NEW(region, sm->counters, model->kernel_slots) &&
                    REGION_NEW(region, sm->stores, model->kernel_slots) &&
                    pool_init(&sm->insts, sizeof(struct warp_inst), region) &&
                    model->pipeline->init(sm, region) && ldst_init(sm, region);
    return ok ? sm : NULL;
}

void sm_release(struct sm *sm)
{
    FOR_EACH_BIT (slot, sm->block_slots)
        trace_block_free(sm->blocks[slot].trace);
    sm->block_slots = 0;
}

SELDOM_RUN static void run_timers(struct sm *sm)
{
    if (sm->policies->wake <= sm->now)
        policies_tick(sm->policies, sm->now);
    sm->next_timer = sm->policies->wake;
    blocks_start(sm, sm->now);
    const uint64_t next = sm->async ? async_cycle(sm) : NEVER;
    sm->next_timer = min_u64(sm->next_timer, next);
    if (sm->constants)
        sm->next_timer = min_u64(sm->next_timer, constant_cycle(sm));
}

void sm_cycle(struct sm *sm, uint64_t now)
{
    if (!sm->block_slots)
        return;
    sm->now = now;
    sm->clock = now - sm->cycles_stopped;
    if (sm->model->plain)
        sm_wake_schedulers(sm);
    if (sm->model->plain || sm->next_timer <= now)
        run_timers(sm);

    const uint64_t next = sm->model->pipeline->cycle(sm);
    const uint64_t due = next == NEVER ? NEVER : max_u64(next, sm->clock + 1) + sm->cycles_stopped;
    sm->wake = sm->block_slots ? min_u64(due, sm->next_timer) : NEVER;
}

bool sm_take_reply(struct sm *sm, const struct packet *reply, uint64_t now)
{
    if (reply->tag & TAG_ASIDE) {
        PROBE(sm, reply, reply, now);
        if (reply->type == ACCESS_CONST_READ)
            constant_take_reply(sm, reply, now);
        else
            async_take_reply(sm, reply, now);
        return true;
    }
    if (sm->model->config.is_modern && packet_is_write(reply)) {
        PROBE(sm, reply, reply, now);
        stores_acknowledge(sm, reply);
        if (sm->at_fence)
            sm->wake = now;
        return true;
    }
    if (reply->type == ACCESS_INSTRUCTION_READ) {
        sm->model->pipeline->take_instructions(sm, reply, now);
    } else if (reply->type == ACCESS_L1_PREFETCH && !sm->block_slots) {
        cache_set_time(&sm->ldst.l1, now);
        cache_fill(&sm->ldst.l1, reply, now);
        sm->ldst.wake = 0;
    } else if (sm->ldst.responses.count < sm->model->config.response_queue || !sm->block_slots) {
        /* An SM with no block has stopped. A reply that it refused would hold up its cluster. */
        queue_push(&sm->ldst.responses, reply);
        sm->ldst.wake = 0;
    } else {
        return false;
    }
    PROBE(sm, reply, reply, now);
    sm->wake = sm->block_slots ? now : NEVER;
    return true;
}

void sm_warm_code(struct sm *sm, uint64_t code_id, const struct warm_run *code)
{
    if (!sm->model->config.perfect_icache)
        sm->model->pipeline->warm_code(sm, code_id, code);
}

uint64_t sm_code_address(const struct sm_model *model)
{
    return model->config.perfect_icache ? 0 : model->pipeline->code_address;
}

void sm_empty_l1(struct sm *sm, uint64_t now)
{
    if (!sm->model->config.l1.present)
        return;
    cache_set_time(&sm->ldst.l1, now);
    tags_empty_all(&sm->ldst.l1.tags);
    sm->ldst.wake = 0; /* a refused access may now find a line */
}

void sm_empty_data_caches(struct sm *sm, uint64_t now)
{
    sm_empty_l1(sm, now);
    if (sm->constants)
        tags_empty_all(&sm->constants->cache.tags);
}

void sm_prepare_l1(struct sm *sm, const struct launch *launch, uint64_t now)
{
    struct cache *l1 = &sm->ldst.l1;
    if (!launch->l1_ways)
        return;
    cache_set_time(l1, now);
    tags_resize(&l1->tags, launch->l1_ways);
    /* A fill must find the policy that its miss did. */
    if (l1->config.allocation == ALLOCATE_STREAMING && !pool_in_use(&l1->mshrs.entries))
        l1->allocates_on_fill = launch->header->shared_bytes != 0;
    sm->ldst.wake = 0;
    sm->wake = sm->block_slots ? now : NEVER;
}

/* ---- Counting and watching ---- */

void sm_settle(struct sm *sm, uint64_t now)
{
    const uint64_t clock = sm_clock_at(sm, now);
    two_level_settle(sm, clock);
    for (uint32_t i = 0; i < sm->model->config.schedulers; i++)
        stall_settle(sm, &sm->schedulers[i], clock);
    ldst_settle(sm, clock);
    occupancy_settle(sm, clock);
}

uint64_t sm_clock_at(const struct sm *sm, uint64_t now)
{
    return (sm->block_slots ? now : sm->stopped_at) - sm->cycles_stopped;
}

uint64_t sm_now(const struct sm *sm)
{
    return sm->now;
}

struct unit_policies *sm_policies(const struct sm *sm)
{
    return sm->policies;
}

uint32_t sm_id(const struct sm *sm)
{
    return sm->id;
}

struct counters *sm_counters(const struct sm *sm)
{
    return sm->counters;
}

struct issue_counts sm_issue_counts(const struct sm *sm, uint32_t scheduler)
{
    const struct scheduler *own = &sm->schedulers[scheduler];
    return (struct issue_counts){own->issues, own->warps.dual_issues};
}

void sm_attach_probe(struct sm *sm, struct sm_probe *probe)
{
    PROBE_ATTACH(sm->probe, probe);
}

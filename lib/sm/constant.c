/* The constant cache, for loads whose addresses the trace has. It takes one address a cycle, so
 * lanes that differ are served one after another. Only a profiler empties it. */
#include "sm/constant.h"

/* A trace gives offsets in a bank, and these are where memory is taken to hold them. */
#define CONSTANT_BASE UINT64_C(0xE0000000)
enum { CONSTANT_BYTES = 1 << 24 };

/* Null for want of memory, which the region remembers. */
static struct constant_unit *create_unit(const struct sm *sm)
{
    const struct cache_config *config = &sm->model->config.constant_cache;
    struct region *region = sm->insts.region;
    struct constant_unit *unit = NULL;
    if (!REGION_NEW(region, unit, 1) ||
        !cache_init(&unit->cache, config, LEVEL_L1, config->ways, region) ||
        !queue_init(&unit->lookups, region) ||
        !pool_init(&unit->loads, sizeof(struct warp_inst), region))
        return NULL;
    unit->cache.next_level_splits = sm->port->l2_splits;
    unit->cache.tags.plain = sm->model->plain;
    return unit;
}

static struct warp_inst *load_at(const struct sm *sm, uint32_t number)
{
    return (struct warp_inst *)sm->constants->loads.records + number;
}

static bool is_repeat(struct trace_op op, const uint64_t *words, uint32_t k)
{
    for (uint32_t earlier = 0; earlier < k; earlier++)
        if (trace_address(op, words, earlier) == trace_address(op, words, k))
            return true;
    return false;
}

/* The instruction goes on down its pipe, but its register is now this unit's to release. */
static void take_over_register(struct sm *sm, struct warp_inst *inst)
{
    sm->model->pipeline->defer_result(sm, inst);
    inst->destination = NO_REGISTER;
    inst->span = 0;
    sm->warps[inst->warp].unfinished++;
}

SELDOM_RUN void constant_issue(struct sm *sm, struct warp_inst *inst)
{
    const struct warp *warp = &sm->warps[inst->warp];
    if (inst->op.addressing == ADDRESSES_NONE)
        return;
    if (!sm->constants)
        sm->constants = create_unit(sm);
    if (!sm->constants)
        return;
    const uint32_t number = pool_take(&sm->constants->loads);
    const uint64_t due = sm->now + inst->decoded->latency;
    struct warp_inst *load = load_at(sm, number);
    *load = *inst;
    load->accesses_left = 0;
    take_over_register(sm, inst);
    for (uint32_t k = 0; k < count_bits(inst->op.mask); k++) {
        if (is_repeat(inst->op, warp->addresses, k))
            continue;
        const uint64_t address =
            CONSTANT_BASE + trace_address(inst->op, warp->addresses, k) % CONSTANT_BYTES;
        *queue_append(&sm->constants->lookups) = (struct packet){
            .address = address - address % sizeof(uint32_t),
            .due = due,
            .created = (uint32_t)sm->now,
            .tag = number,
            .sm = (uint16_t)sm->id,
            .slice = (uint16_t)address_slice(sm->model->map, address),
            .size = sizeof(uint32_t),
            .type = ACCESS_CONST_READ,
            .flags = PACKET_BYPASS,
            .kernel_slot = warp->kernel_slot,
        };
        load->accesses_left++;
    }
    sm->next_timer = min_u64(sm->next_timer, due);
}

static void complete_access(struct sm *sm, uint32_t number)
{
    struct warp_inst *load = load_at(sm, number);
    if (--load->accesses_left)
        return;
    sm->model->pipeline->release(sm, load, false);
    warp_finish(sm, load->warp, 1);
    pool_give_back(&sm->constants->loads, number);
}

static void look_up(struct sm *sm)
{
    struct constant_unit *unit = sm->constants;
    const struct packet *request = queue_head(&unit->lookups);
    const struct cache_result result =
        cache_access(&unit->cache, request, sm->now, &sm->counters[request->kernel_slot].cache);
    if (result.outcome == CACHE_RESERVATION_FAIL)
        return;
    if (!result.pending)
        complete_access(sm, request->tag);
    queue_pop(&unit->lookups);
}

SELDOM_RUN uint64_t constant_cycle(struct sm *sm)
{
    struct constant_unit *unit = sm->constants;
    struct queue *misses = &unit->cache.misses;
    if (mshr_has_ready(&unit->cache.mshrs))
        complete_access(sm, mshr_release(&unit->cache.mshrs).tag);
    if (misses->count && !sm->ldst.l1.misses.count && port_has_room(sm->port, queue_head(misses))) {
        queue_head(misses)->tag |= TAG_ASIDE;
        DEBUG_PACKET(sm->probe, INTERCONNECT, "sends request", queue_head(misses));
        port_send(sm->port, queue_pop(misses), sm->now);
    }
    if (queue_due(&unit->lookups) <= sm->now)
        look_up(sm);
    if (misses->count || mshr_has_ready(&unit->cache.mshrs))
        return sm->now + 1;
    return max_u64(queue_due(&unit->lookups), sm->now + 1);
}

SELDOM_RUN void constant_take_reply(struct sm *sm, const struct packet *reply, uint64_t now)
{
    struct packet fill = *reply;
    fill.tag &= ~TAG_ASIDE;
    cache_fill(&sm->constants->cache, &fill, now);
    sm->next_timer = sm->wake = now;
}

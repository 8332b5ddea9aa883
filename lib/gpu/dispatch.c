/* Thread-block dispatch. Each cluster takes at most one block a cycle, which may bring the rest of
 * its thread block cluster to other SMs. No pointer is reset between kernels. */
#include "base/fnv.h"
#include "gpu/gpu.h"

#include <string.h>

enum { MAX_CYCLES_WITHHELD = 100000 };

bool dispatch_has_blocks(const struct gpu *gpu, const struct kernel *kernel)
{
    const uint64_t limit = gpu->config.max_blocks;
    return kernel && kernel->next.count && (!limit || gpu->blocks_placed < limit);
}

static bool any_has_blocks(const struct gpu *gpu)
{
    for (uint32_t i = 0; i < gpu->queued; i++)
        if (dispatch_has_blocks(gpu, gpu->queue[i]))
            return true;
    return false;
}

/* A cluster does not run while it is idle and no block is left to place. Only the order of its SMs
 * can tell, and that is put right here, afterwards. */
static void end_starvation(struct gpu *gpu)
{
    for (uint32_t i = 0; i < gpu->config.clusters; i++) {
        struct cluster *cluster = &gpu->clusters[i];
        uint64_t since = gpu->starved_since;
        for (uint32_t k = 0; k < cluster->sm_count; k++)
            since = max_u64(since, sm_idle_since(cluster->sms[k]));
        if (cluster_is_idle(cluster))
            cluster->cycles_skipped += gpu_now(gpu) - since;
    }
    gpu->starved_since = NEVER;
}

static bool read_next_tb_cluster(struct gpu *gpu, struct kernel *kernel, struct error *error)
{
    struct launch *launch = &kernel->launch;
    struct tb_cluster *tb_cluster = &kernel->next;
    if (!gather_next(&kernel->gatherer, tb_cluster, error))
        return false;
    if (tb_cluster->count > gpu->model.sm_count)
        return FAIL(error, STATUS_USAGE,
                    (struct position){launch->header->file, tb_cluster->blocks[0]->line},
                    "this block's cluster needs %u SMs, and the GPU has %u; choose a larger GPU",
                    tb_cluster->count, gpu->model.sm_count);
    for (uint32_t i = 0; i < tb_cluster->count; i++)
        if (!program_extend(&launch->program, &gpu->config.sm, launch->header,
                            tb_cluster->blocks[i], error))
            return false;
    return true;
}

static void tell_policies(struct gpu *gpu, struct kernel *kernel)
{
    const struct trace_header *header = kernel->launch.header;
    kernel->shown = (struct gpusim_launch){
        .name = header->name, .id = header->id, .blocks_per_sm = kernel->launch.blocks_per_sm};
    memcpy(kernel->shown.grid, header->grid, sizeof header->grid);
    memcpy(kernel->shown.block, header->block, sizeof header->block);
    policies_kernel_started(&gpu->policies, &kernel->shown, kernel->slot, gpu_now(gpu));
}

/* A kernel's code has no address in a trace, so its name serves as one. Where the caches start
 * empty, each launch is new code to them. */
uint64_t gpu_code_id(const struct gpu *gpu, uint64_t name_hash)
{
    const uint64_t launch = gpu->config.cold_caches ? gpu_now(gpu) : 0;
    return fnv_add(name_hash, &launch, sizeof launch);
}

static void empty_caches(struct gpu *gpu)
{
    for (uint32_t id = 0; id < gpu->model.sm_count; id++)
        sm_empty_data_caches(gpu_sm(gpu, id), gpu_now(gpu));
    for (uint32_t i = 0; i < gpu->slice_count; i++)
        slice_empty(&gpu->slices[i], gpu_now(gpu));
}

bool dispatch_launch(struct gpu *gpu, struct kernel *kernel, struct block_source source,
                     struct error *error)
{
    const uint32_t *grid = kernel->launch.header->grid;
    const uint64_t latency =
        gpu->config.kernel_launch_latency +
        (uint64_t)grid[0] * grid[1] * grid[2] * gpu->config.block_launch_latency;
    if (gpu->config.cold_caches)
        empty_caches(gpu);
    if (gpu->config.dispatch_restarts && !gpu_any_kernel_runs(gpu))
        gpu->next_cluster = 0;
    /* The queue is no longer than the list of slots, so there is always a free one. */
    while (gpu->slots[kernel->slot])
        kernel->slot++;
    gpu->slots[kernel->slot] = kernel;
    gpu->slots_used = (uint32_t)max_u64(gpu->slots_used, kernel->slot + 1);
    kernel->running = true;
    kernel->launch.kernel_slot = (uint8_t)kernel->slot;
    kernel->launch.code_id = gpu_code_id(gpu, warm_name_hash(kernel->launch.header->name));
    kernel->start_cycle = gpu_now(gpu);
    kernel->start_l2_cycle = gpu->clocks.cycle[CLOCK_L2];
    kernel->start_dram_cycle = gpu->clocks.cycle[CLOCK_DRAM];
    kernel->ready_cycle = kernel->start_cycle + latency;
    kernel->gatherer = (struct gatherer){.header = kernel->launch.header, .source = source};
    tell_policies(gpu, kernel);
    if (!read_next_tb_cluster(gpu, kernel, error))
        return false;
    if (gpu->starved_since != NEVER && dispatch_has_blocks(gpu, kernel))
        end_starvation(gpu);
    for (uint32_t i = 0; i < gpu->config.clusters; i++)
        port_set_add(&gpu->with_room, i);
    return true;
}

/* The dispatcher stays with one kernel for as long as that has blocks to place. */
static struct kernel *choose_kernel(struct gpu *gpu, uint64_t now)
{
    const uint32_t slots = gpu->model.kernel_slots;
    for (uint32_t i = 0; i < slots; i++) {
        const uint32_t slot = (gpu->chosen_slot + i) % slots;
        if (dispatch_has_blocks(gpu, gpu->slots[slot]) && now > gpu->slots[slot]->ready_cycle) {
            gpu->chosen_slot = slot;
            return gpu->slots[slot];
        }
    }
    return NULL;
}

static bool must_prepare_l1s(const struct gpu *gpu, const struct kernel *kernel)
{
    const uint32_t ways = kernel->launch.l1_ways;
    return !kernel->l1_prepared && ways &&
           (ways != gpu->l1_ways || gpu->config.sm.l1.allocation == ALLOCATE_STREAMING);
}

static void prepare_l1s(struct gpu *gpu, struct kernel *kernel, uint64_t now)
{
    if (must_prepare_l1s(gpu, kernel)) {
        for (uint32_t id = 0; id < gpu->model.sm_count; id++)
            sm_prepare_l1(gpu_sm(gpu, id), &kernel->launch, now);
        gpu->l1_ways = kernel->launch.l1_ways;
    }
    kernel->l1_prepared = true;
}

/* A placed block holds its slot at once, but its warps may have to wait to be set up, and the whole
 * GPU may start blocks only so fast. */
static uint64_t start_cycle(struct gpu *gpu, uint64_t now)
{
    const uint64_t start =
        max_u64(gpu->next_block_start, (now + gpu->config.block_start_latency) * HUNDREDTHS);
    gpu->next_block_start = start + gpu->config.block_start_interval;
    return start / HUNDREDTHS;
}

/* A thread block cluster's blocks each get an SM: `first`, and the next that have room. False if
 * there are too few.
 */
static bool find_sites(const struct gpu *gpu, const struct kernel *kernel, struct sm *first,
                       struct block_site *sites)
{
    uint32_t found = 0;
    sites[found++].sm = first;
    for (uint32_t i = 1; i < gpu->model.sm_count && found < kernel->next.count; i++) {
        struct sm *sm = gpu_sm(gpu, (sm_id(first) + i) % gpu->model.sm_count);
        if (sm_has_room(sm, &kernel->launch))
            sites[found++].sm = sm;
    }
    return found == kernel->next.count;
}

static bool place_blocks(struct gpu *gpu, struct kernel *kernel, struct block_site *sites,
                         uint64_t now, struct error *error)
{
    const uint32_t count = kernel->next.count;
    const uint32_t id = sm_id(sites[0].sm);
    const uint32_t index = id / gpu->config.sms_per_cluster;
    for (uint32_t i = 0; i < count; i++)
        sites[i].block = sm_place_block(sites[i].sm, &kernel->launch, kernel->next.blocks[i], now,
                                        start_cycle(gpu, now));
    if (count > 1)
        async_join_tb_cluster(sites, count);
    gpu->clusters[index].next_receiver = id - gpu->clusters[index].first_sm + 1;
    gpu->next_cluster = (index + 1) % gpu->config.clusters;
    gpu->blocks_placed += count;
    if (!read_next_tb_cluster(gpu, kernel, error))
        return false;
    if (!any_has_blocks(gpu))
        gpu->starved_since = now;
    return true;
}

/* ---- One cycle's round of the clusters ---- */

struct round {
    const struct port_set *with_room; /* no other cluster need be looked at */
    struct port_set unserved;         /* those that the round has yet to reach or to serve */
    uint32_t first;
    const struct kernel *listed_for; /* null if the list must be made again */
    struct gpusim_free_sm *sms;      /* those of `unserved` that have room */
    uint32_t count;
};

/* A cluster that the round has passed for want of room is not visited again for another kernel. */
static void list_free_sms(const struct gpu *gpu, const struct kernel *kernel, struct round *round)
{
    const struct gpusim_policy *policy = gpu->dispatcher->in_role[ROLE_BLOCK_SCHEDULER]->policy;
    round->listed_for = kernel;
    round->sms = gpu->free_sms;
    round->count = 0;
    for (struct port_set left = round->unserved; !port_set_is_empty(&left);) {
        const uint32_t index = port_set_next(&left, round->first, PORT_WORDS);
        const struct cluster *cluster = &gpu->clusters[index];
        port_set_remove(&left, index);
        for (uint32_t i = 0; i < cluster->sm_count && port_set_has(round->with_room, index); i++) {
            const struct sm *sm = cluster->sms[(cluster->next_receiver + i) % cluster->sm_count];
            if (sm_has_room(sm, &kernel->launch))
                round->sms[round->count++] = (struct gpusim_free_sm){sm_id(sm), sm_block_count(sm),
                                                                     sm_policy_state(sm, policy)};
        }
        if (!round->count)
            port_set_remove(&round->unserved, index);
    }
}

/* Takes the SM at that place off the list, with the rest of its cluster. */
static void strike_cluster(const struct gpu *gpu, struct round *round, uint32_t place)
{
    const uint32_t size = gpu->config.sms_per_cluster;
    const uint32_t index = round->sms[place].sm / size;
    uint32_t end = place;
    while (place && round->sms[place - 1].sm / size == index)
        place--;
    while (end < round->count && round->sms[end].sm / size == index)
        end++;
    memmove(&round->sms[end - place], round->sms, place * sizeof *round->sms);
    round->sms += end - place;
    round->count -= end - place;
    port_set_remove(&round->unserved, index);
}

/* With no block anywhere, no watchdog would see a policy that waits for ever. */
static void count_withholding(struct gpu *gpu, const struct round *round, struct gpusim_self *self)
{
    bool is_empty = round->count == gpu->model.sm_count;
    for (uint32_t i = 0; is_empty && i < round->count; i++)
        is_empty = !round->sms[i].blocks;
    gpu->cycles_withheld = is_empty ? gpu->cycles_withheld + 1 : 0;
    if (gpu->cycles_withheld >= MAX_CYCLES_WITHHELD)
        policy_fail(self, "pick_sm has returned GPUSIM_NONE for %d cycles with the GPU empty",
                    MAX_CYCLES_WITHHELD);
}

/* Returns a place in the round's list, or its count if the block is to wait. */
static uint32_t ask_policy(struct gpu *gpu, const struct kernel *kernel, const struct round *round,
                           uint64_t now)
{
    struct policy_instance *scheduler = gpu->dispatcher->in_role[ROLE_BLOCK_SCHEDULER];
    const uint32_t *id = kernel->next.blocks[0]->id;
    const struct gpusim_offer offer = {.kernel = &kernel->shown,
                                       .block = trace_block_number(kernel->launch.header, id),
                                       .block_id = {id[0], id[1], id[2]},
                                       .count = round->count,
                                       .sms = round->sms};
    policies_enter(gpu->dispatcher, now, kernel->slot);
    const uint32_t sm = scheduler->policy->pick_sm(&scheduler->self, &offer);
    uint32_t place = 0;
    while (place < round->count && round->sms[place].sm != sm)
        place++;
    if (place < round->count)
        gpu->cycles_withheld = 0;
    else if (sm == GPUSIM_NONE)
        count_withholding(gpu, round, &scheduler->self);
    else
        policy_fail(&scheduler->self,
                    "pick_sm returned SM %u, which was not on offer; return an offer->sms[i].sm, "
                    "or GPUSIM_NONE",
                    sm);
    return place;
}

static bool run_round(struct gpu *gpu, struct round *round, uint64_t now, struct error *error)
{
    struct kernel *kernel = NULL;
    while (!port_set_is_empty(&round->unserved) && (kernel = choose_kernel(gpu, now))) {
        prepare_l1s(gpu, kernel, now);
        if (port_set_is_empty(round->with_room))
            break;
        if (round->listed_for != kernel)
            list_free_sms(gpu, kernel, round);
        struct block_site sites[MAX_TB_CLUSTER] = {0};
        if (!round->count || !find_sites(gpu, kernel, gpu_sm(gpu, round->sms[0].sm), sites))
            break;
        const uint32_t place = ask_policy(gpu, kernel, round, now);
        if (place == round->count ||
            (place && !find_sites(gpu, kernel, gpu_sm(gpu, round->sms[place].sm), sites)))
            break;
        strike_cluster(gpu, round, place);
        if (kernel->next.count > 1)
            round->listed_for = NULL;
        if (!place_blocks(gpu, kernel, sites, now, error))
            return false;
    }
    return true;
}

static bool has_room_for_any(const struct gpu *gpu, const struct cluster *cluster)
{
    for (uint32_t i = 0; i < gpu->queued; i++)
        if (dispatch_has_blocks(gpu, gpu->queue[i]) &&
            cluster_has_room(cluster, &gpu->queue[i]->launch))
            return true;
    return false;
}

/* Where kernels mix, the cycle in which the dispatcher moves on to the next depends on whether the
 * round has any cluster left to visit, with room or not. */
bool dispatch_blocks(struct gpu *gpu, struct port_set *clusters, uint64_t now, struct error *error)
{
    struct round round = {
        .with_room = clusters,
        .unserved = gpu->model.mixes_kernels ? port_set_below(gpu->config.clusters) : *clusters,
        .first = gpu->next_cluster};
    if (!run_round(gpu, &round, now, error))
        return false;
    FOR_EACH_PORT (index, clusters, gpu->config.clusters) {
        struct cluster *cluster = &gpu->clusters[index];
        if (cluster->block_finished && gpu->config.sm.flush_l1 && cluster_is_idle(cluster))
            for (uint32_t i = 0; i < cluster->sm_count; i++)
                sm_empty_l1(cluster->sms[i], now);
        cluster->block_finished = false;
        if (!has_room_for_any(gpu, cluster))
            port_set_remove(clusters, index);
    }
    return true;
}

/* ---- Looking ahead ---- */

bool dispatch_is_open(struct gpu *gpu, uint64_t now)
{
    return choose_kernel(gpu, now) != NULL;
}

enum dispatch_outlook dispatch_look_ahead(struct gpu *gpu, uint64_t now)
{
    const struct kernel *kernel = choose_kernel(gpu, now);
    if (!kernel)
        return DISPATCH_LOCALLY;
    if (must_prepare_l1s(gpu, kernel))
        return DISPATCH_NOW;
    uint32_t free_sms = 0;
    FOR_EACH_PORT (index, &gpu->with_room, gpu->config.clusters)
        for (uint32_t i = 0; i < gpu->config.sms_per_cluster; i++)
            if (sm_has_room(gpu->clusters[index].sms[i], &kernel->launch) &&
                ++free_sms == kernel->next.count)
                return DISPATCH_NOW;

    bool is_local = port_set_is_empty(&gpu->with_room);
    for (uint32_t i = 0; is_local && i < gpu->queued; i++) {
        const struct kernel *other = gpu->queue[i];
        is_local = !dispatch_has_blocks(gpu, other) ||
                   !(other->gatherer.has_tb_clusters || must_prepare_l1s(gpu, other));
    }
    return is_local ? DISPATCH_LOCALLY : DISPATCH_ANYWHERE;
}

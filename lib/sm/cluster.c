#include "sm/cluster.h"

#include "sm/state.h"

bool cluster_init(struct cluster *cluster, uint32_t id, const struct config *config,
                  const struct sm_model *model, struct network *requests, struct network *replies,
                  struct region *region)
{
    const struct memory_config *memory = &config->memory;
    cluster->first_sm = id * config->sms_per_cluster;
    cluster->sm_count = config->sms_per_cluster;
    cluster->reply_rounds = config->sm.port_speedup;
    cluster->rotates = config->rotate_sms && config->sms_per_cluster > 1;
    cluster->incoming = &replies->outputs[id].queue;
    cluster->port = (struct port){
        .requests = memory->perfect ? NULL : requests,
        .node = id,
        .ejection_limit = config->ejection_queue,
        .l2_splits = !memory->perfect && memory->l2.sectored,
    };
    bool ok = queue_init(&cluster->port.ejected, region);
    for (uint32_t i = 0; ok && i < cluster->sm_count; i++) {
        cluster->sms[i] = sm_create(cluster->first_sm + i, model, &cluster->port, region);
        ok = cluster->sms[i] != NULL;
    }
    return ok;
}

static inline void move_replies(struct cluster *cluster, uint64_t now)
{
    struct queue *ejected = &cluster->port.ejected;
    if (ejected->count) {
        const struct packet *reply = queue_head(ejected);
        if (sm_take_reply(cluster->sms[reply->sm - cluster->first_sm], reply, now)) {
            PROBE(&cluster->port, reply_delivered, reply, now);
            queue_pop(ejected);
        }
    }
    if (queue_due(cluster->incoming) <= now && ejected->count < cluster->port.ejection_limit) {
        PROBE(&cluster->port, reply_ejected, queue_head(cluster->incoming));
        queue_push(ejected, queue_pop(cluster->incoming));
    }
}

static inline uint64_t next_reply(const struct cluster *cluster)
{
    return only_if(!cluster->port.ejected.count, queue_due(cluster->incoming));
}

OUT_OF_LINE static void run_further_rounds(struct cluster *cluster, uint64_t now)
{
    for (uint32_t round = 1; round < cluster->reply_rounds; round++)
        move_replies(cluster, now);
}

void cluster_take_replies(struct cluster *cluster, uint64_t now)
{
    if (next_reply(cluster) > now)
        return;
    move_replies(cluster, now);
    if (cluster->reply_rounds > 1)
        run_further_rounds(cluster, now);
}

static inline void run_sm(struct cluster *cluster, struct sm *sm, uint64_t now)
{
    if (sm->wake > now && !sm->model->plain)
        return;
    sm_cycle(sm, now);
    if (sm->block_finished) {
        cluster->block_finished = true;
        sm->block_finished = false;
    }
}

void cluster_run_sms(struct cluster *cluster, uint64_t now)
{
    const uint32_t count = cluster->sm_count;
    if (count == 1) {
        run_sm(cluster, cluster->sms[0], now);
        return;
    }
    const uint32_t first =
        cluster->rotates ? (uint32_t)((now - cluster->cycles_skipped) % count) : 0;
    for (uint32_t i = first; i < first + count; i++)
        run_sm(cluster, cluster->sms[i < count ? i : i - count], now);
}

uint64_t cluster_next_event(const struct cluster *cluster, uint64_t now)
{
    uint64_t next = next_reply(cluster);
    for (uint32_t i = 0; i < cluster->sm_count; i++)
        next = min_u64(next, cluster->sms[i]->wake);
    return max_u64(next, now);
}

bool cluster_is_idle(const struct cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->sm_count; i++)
        if (cluster->sms[i]->block_slots)
            return false;
    return true;
}

bool cluster_has_room(const struct cluster *cluster, const struct launch *launch)
{
    for (uint32_t i = 0; i < cluster->sm_count; i++)
        if (sm_has_room(cluster->sms[i], launch))
            return true;
    return false;
}

void cluster_list_footprint(const struct cluster *cluster, enum footprint_pass pass,
                            struct preload_list *list)
{
    const struct queue *incoming = cluster->incoming;
    if (pass == FOOTPRINT_FIELDS)
        footprint_of_queue(incoming, list);
    for (uint32_t i = 0; i < cluster->sm_count; i++)
        sm_list_footprint(cluster->sms[i], pass, incoming->count >= BUSY_PACKETS, list);
    for (uint32_t i = 0; pass == FOOTPRINT_RECORDS && i < incoming->count; i++) {
        const struct packet *reply = queue_at(incoming, i);
        sm_list_line_to_fill(cluster->sms[reply->sm - cluster->first_sm], reply, list);
    }
}

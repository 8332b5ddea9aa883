/* The clusters in a window. Two things tie a cluster to the others, and make it pause until they
 * have caught up: which block it gets next, and whether its nearly full network buffer has drained.
 */
#include "engine/window.h"

static inline void publish(struct cluster_progress *progress, uint64_t cycle)
{
    atomic_store_explicit(&progress->cycle, cycle, memory_order_relaxed);
}

/* The cluster has reached cycle `last`, so it may now see the room that the network made, ahead of
 * it, in cycles `first` to `last`. */
static inline void catch_up(struct engine *engine, uint32_t index, uint64_t first, uint64_t last)
{
    struct network_input *port = &engine->gpu->requests.inputs[index];
    uint16_t *taken_ahead = engine->window->progress[index].taken_ahead;
    for (uint64_t cycle = first; port->left_early && cycle <= last; cycle++) {
        port->left_early -= taken_ahead[cycle - engine->window->start];
        taken_ahead[cycle - engine->window->start] = 0;
    }
}

static inline bool concerns_dispatcher(const struct window *window, const struct cluster *cluster)
{
    return cluster->block_finished && (window->placing || cluster_is_idle(cluster));
}

/* Runs a cluster as far as it can go alone. */
FLATTENED static enum cluster_status run_cluster(struct engine *engine, uint32_t index,
                                                 struct preload_list *list)
{
    struct gpu *gpu = engine->gpu;
    const struct window *window = engine->window;
    struct cluster_progress *progress = &window->progress[index];
    struct cluster *cluster = &gpu->clusters[index];
    const struct queue *buffer = &gpu->requests.inputs[index].queue;
    /* One that the block scheduler has passed over asks again, even if it has nothing to do. */
    uint64_t now =
        progress->wants_another ? progress->cycle : cluster_next_event(cluster, progress->cycle);
    for (; now < window->end; now = cluster_next_event(cluster, now + 1)) {
        catch_up(engine, index, progress->cycle, now);
        publish(progress, now);
        if (buffer->count > window->safe_load && window->network_time <= now)
            return CLUSTER_NEEDS_ROOM;
        preload_step(list);
        cluster_take_replies(cluster, now);
        cluster_run_sms(cluster, now);
        if (progress->wants_another || concerns_dispatcher(window, cluster))
            return CLUSTER_NEEDS_BLOCK;
    }
    catch_up(engine, index, progress->cycle, window->end - 1);
    return CLUSTER_DONE;
}

static uint64_t group_next_event(const struct engine *engine, uint32_t leader, uint64_t now)
{
    uint64_t next = NEVER;
    FOR_EACH_MEMBER (index, engine->window, leader)
        next = min_u64(next, cluster_next_event(&engine->gpu->clusters[index], now));
    return next;
}

/* False if any of them must wait for room. */
static bool bring_group_to(struct engine *engine, uint32_t leader, uint64_t now)
{
    const struct window *window = engine->window;
    bool has_room = true;
    FOR_EACH_MEMBER (index, window, leader) {
        catch_up(engine, index, window->progress[index].cycle, now);
        publish(&window->progress[index], now);
        has_room &= engine->gpu->requests.inputs[index].queue.count <= window->safe_load;
    }
    return has_room || window->network_time > now;
}

/* As run_cluster, for several that must keep in step. They pause and go on together. */
static enum cluster_status run_group(struct engine *engine, uint32_t leader)
{
    const struct window *window = engine->window;
    struct cluster *clusters = engine->gpu->clusters;
    bool needs_block = false;
    FOR_EACH_MEMBER (index, window, leader)
        needs_block |= window->progress[index].wants_another;
    uint64_t now = window->progress[leader].cycle;
    for (now = needs_block ? now : group_next_event(engine, leader, now); now < window->end;
         now = group_next_event(engine, leader, now + 1)) {
        if (!bring_group_to(engine, leader, now))
            return CLUSTER_NEEDS_ROOM;
        FOR_EACH_MEMBER (index, window, leader)
            cluster_take_replies(&clusters[index], now);
        FOR_EACH_MEMBER (index, window, leader) {
            cluster_run_sms(&clusters[index], now);
            needs_block |= concerns_dispatcher(window, &clusters[index]);
        }
        if (needs_block)
            return CLUSTER_NEEDS_BLOCK;
    }
    FOR_EACH_MEMBER (index, window, leader)
        catch_up(engine, index, window->progress[index].cycle, window->end - 1);
    return CLUSTER_DONE;
}

static enum cluster_status run(struct engine *engine, uint32_t leader, struct preload_list *list)
{
    const struct engine_monitor *monitor = engine->options.monitor;
    if (monitor && engine->team)
        FOR_EACH_MEMBER (index, engine->window, leader)
            monitor->take_cluster(monitor->context, index, team_self(engine->team));
    return engine->window->groups[leader].next == NO_CLUSTER ? run_cluster(engine, leader, list)
                                                             : run_group(engine, leader);
}

/* Others may take a running cluster to have asked for nothing up to its cycle, so the cycle and
 * the status must change together. */
static void set_status(const struct window *window, uint32_t leader, enum cluster_status status)
{
    FOR_EACH_MEMBER (index, window, leader) {
        struct cluster_progress *progress = &window->progress[index];
        progress->status = status;
        if (status == CLUSTER_NEEDS_BLOCK)
            publish(progress, progress->cycle + 1);
    }
}

static void preload(struct preload_list *list, const struct engine *engine, uint32_t index,
                    enum footprint_pass pass)
{
    if (engine->window->groups[index].next == NO_CLUSTER)
        cluster_list_footprint(&engine->gpu->clusters[index], pass, list);
}

static void start_group(struct engine *engine, uint32_t leader, struct preload_list *list)
{
    const struct window *window = engine->window;
    FOR_EACH_MEMBER (index, window, leader) {
        window->progress[index].wants_another = false;
        publish(&window->progress[index], window->start);
    }
    set_status(window, leader, run(engine, leader, list));
}

/* ---- Giving the paused clusters what they need, earliest first ---- */

struct survey {
    uint32_t ready;         /* a cluster that can go on, or MAX_CLUSTERS */
    uint64_t earliest_need; /* NEVER if none has any */
    uint64_t slowest_runner;
};

static struct survey survey_clusters(const struct engine *engine)
{
    const struct window *window = engine->window;
    struct survey survey = {MAX_CLUSTERS, NEVER, NEVER};
    FOR_EACH_PORT (index, &window->unfinished, engine->gpu->config.clusters) {
        const struct cluster_progress *progress = &window->progress[index];
        if (progress->status == CLUSTER_READY)
            return (struct survey){.ready = window->groups[index].leader};
        uint64_t *least =
            progress->status == CLUSTER_RUNNING ? &survey.slowest_runner : &survey.earliest_need;
        *least = min_u64(*least, progress->cycle);
    }
    return survey;
}

static struct port_set asking_for_blocks(const struct engine *engine, uint64_t now)
{
    const struct window *window = engine->window;
    struct port_set found = {0};
    FOR_EACH_PORT (index, &window->unfinished, engine->gpu->config.clusters)
        if (window->progress[index].status == CLUSTER_NEEDS_BLOCK &&
            window->progress[index].cycle == now)
            port_set_add(&found, index);
    return found;
}

static void give_blocks(struct engine *engine, const struct port_set *asking, uint64_t now)
{
    struct gpu *gpu = engine->gpu;
    struct window *window = engine->window;
    struct port_set with_room = *asking;
    window->failed = !dispatch_blocks(gpu, &with_room, now, window->error);
    if (gpu->starved_since != NEVER)
        window->placing = false;
    const bool is_open = now < window->end && dispatch_is_open(gpu, now + 1);
    FOR_EACH_PORT (index, asking, gpu->config.clusters) {
        window->progress[index].status = CLUSTER_READY;
        window->progress[index].wants_another = is_open && port_set_has(&with_room, index);
        port_set_put(&gpu->with_room, index, port_set_has(&with_room, index));
    }
}

/* False if that must wait for a cluster that is running. */
static bool meet_needs(struct engine *engine, struct survey survey)
{
    struct window *window = engine->window;
    const uint64_t now = survey.earliest_need;
    if (survey.slowest_runner < now)
        return false;
    const struct port_set asking = asking_for_blocks(engine, now);
    if (!port_set_is_empty(&asking)) {
        give_blocks(engine, &asking, now);
        return true;
    }
    /* The network reads every cluster's buffer. */
    if (survey.slowest_runner != NEVER)
        return false;
    window_run_request_network(engine, now + 1);
    window_run_request_network_ahead(engine);
    FOR_EACH_PORT (index, &window->unfinished, engine->gpu->config.clusters) {
        struct cluster_progress *progress = &window->progress[index];
        if (progress->status == CLUSTER_NEEDS_ROOM && progress->cycle < window->network_time)
            progress->status = CLUSTER_READY;
    }
    return true;
}

/* Others have run since it paused. One that is short of room may pause again at once. */
static void preload_again(struct preload_list *list, const struct engine *engine, uint32_t index)
{
    const struct window *window = engine->window;
    const bool has_room = engine->gpu->requests.inputs[index].queue.count < window->safe_load;
    const uint64_t reach = has_room ? window->end : window->network_time;
    if (reach < window->progress[index].cycle + PRELOAD_CYCLES)
        return;
    for (enum footprint_pass pass = 0; pass < FOOTPRINT_PASSES; pass++) {
        preload_finish(list);
        preload(list, engine, index, pass);
    }
}

static void resume(struct engine *engine, uint32_t index)
{
    struct window *window = engine->window;
    set_status(window, index, CLUSTER_RUNNING);
    pthread_mutex_unlock(&window->lock);
    struct preload_list list;
    preload_init(&list);
    preload_again(&list, engine, index);
    const enum cluster_status status = run(engine, index, &list);
    pthread_mutex_lock(&window->lock);
    set_status(window, index, status);
    FOR_EACH_MEMBER (member, window, index)
        port_set_put(&window->unfinished, member, status != CLUSTER_DONE);
}

/* A thread leaves when only running clusters remain: their own threads will see to them. */
static void serve_clusters(void *context, uint32_t member)
{
    (void)member;
    struct engine *engine = context;
    struct window *window = engine->window;
    uint32_t turns = 0;
    pthread_mutex_lock(&window->lock);
    while (!window->failed) {
        const struct survey survey = survey_clusters(engine);
        if (survey.ready != MAX_CLUSTERS) {
            resume(engine, survey.ready);
            turns = 0;
        } else if (survey.earliest_need == NEVER) {
            break;
        } else if (!meet_needs(engine, survey)) {
            pthread_mutex_unlock(&window->lock);
            for (int i = 0; i < 8; i++)
                team_wait_a_moment(&turns);
            pthread_mutex_lock(&window->lock);
        }
    }
    pthread_mutex_unlock(&window->lock);
}

bool window_run_clusters(struct engine *engine, struct error *error)
{
    static const struct visitor clusters = {preload, start_group};
    struct gpu *gpu = engine->gpu;
    struct window *window = engine->window;
    uint32_t count = 0;
    struct port_set leaders = {0};
    FOR_EACH_PORT (index, &engine->live_clusters, gpu->config.clusters) {
        const uint64_t next = cluster_next_event(&gpu->clusters[index], window->start);
        if (next < window->end)
            port_set_add(&leaders, window->groups[index].leader);
        else if (next == NEVER && engine_cluster_is_dormant(gpu, index))
            port_set_remove(&engine->live_clusters, index);
    }
    FOR_EACH_PORT (index, &leaders, gpu->config.clusters)
        window->visits[count++] = (uint16_t)index;
    window_visit(engine, &clusters, count);

    uint32_t paused = 0;
    for (const uint16_t *index = window->visits; index < window->visits + count; index++) {
        if (window->progress[*index].status != CLUSTER_DONE) {
            FOR_EACH_MEMBER (member, window, *index)
                port_set_add(&window->unfinished, member);
            paused++;
        }
    }
    window->error = error;
    if (paused)
        window_share_out(engine, serve_clusters, engine->team ? team_size(engine->team) : 1,
                         paused);
    return !window->failed;
}

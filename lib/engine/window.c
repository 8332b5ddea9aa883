#include "engine/window.h"

#include <stdlib.h>

/* With fewer unit-cycles than this, sharing them out costs more than it gains. */
enum { WORTH_SHARING = 64 };

/* Short batches even out the threads' work, and long ones hide more of the preloading. */
enum { BATCHES_A_THREAD = 8 };

static bool read_ahead(void *context)
{
    struct engine *engine = context;
    return feed_read_ahead(engine->feed);
}

static bool start_threads(struct engine *engine)
{
    /* Idle threads keep trying its lock, so a checkpoint must not find it in the region. */
    engine->feed = calloc(1, sizeof *engine->feed);
    if (!engine->feed)
        return false;
    feed_init(engine->feed);
    engine->team = team_create(engine->options.threads, read_ahead, engine);
    return engine->team != NULL;
}

bool window_create(struct engine *engine)
{
    struct gpu *gpu = engine->gpu;
    const uint32_t burst = gpu->config.sms_per_cluster * sm_max_requests_a_cycle(&gpu->model);
    struct region *region = &gpu->region;
    if (!REGION_NEW(region, engine->window, 1) ||
        !REGION_NEW(region, engine->window->closed, gpu->slice_count) ||
        !REGION_NEW(region, engine->window->progress, gpu->config.clusters))
        return false;
    engine->window->safe_load = gpu->requests.input_limit - burst;
    engine->window->longest = MAX_WINDOW;
    window_part_groups(engine);
    pthread_mutex_init(&engine->window->lock, NULL);
    const bool has_one_clock = clocks_in_step(&gpu->clocks);
    engine->window->closed_bytes = (has_one_clock ? MAX_WINDOW : MAX_TICKS) / 8;
    if (!has_one_clock && !window_create_ticks(engine))
        return false;
    return engine->options.threads <= 1 || start_threads(engine);
}

void window_share_out(struct engine *engine, team_task *task, uint32_t count, uint32_t busy)
{
    if (engine->team && busy > 1 &&
        busy * (engine->window->end - engine->window->start) >= WORTH_SHARING) {
        team_run(engine->team, task, count);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        task(engine, i);
}

/* Each unit has its last pass of preloading while the one before it runs, its first a few earlier.
 */
static void visit_batch(void *context, uint32_t batch)
{
    struct engine *engine = context;
    const struct window *window = engine->window;
    const uint32_t first = batch * window->batch_size;
    const uint16_t *units = &window->visits[first];
    const uint32_t count = (uint32_t)min_u64(window->batch_size, window->visit_count - first);
    const uint32_t passes = window->end - window->start >= PRELOAD_CYCLES ? FOOTPRINT_PASSES : 0;
    struct preload_list list;
    preload_init(&list);

    for (uint32_t turn = 0; turn < count + passes; turn++) {
        for (uint32_t pass = passes; pass--;)
            if (turn >= pass && turn - pass < count)
                window->visitor->preload(&list, engine, units[turn - pass], pass);
        if (turn >= passes)
            window->visitor->run(engine, units[turn - passes], &list);
        preload_finish(&list);
    }
}

void window_visit(struct engine *engine, const struct visitor *visitor, uint32_t count)
{
    struct window *window = engine->window;
    const uint32_t batches = engine->team ? BATCHES_A_THREAD * team_size(engine->team) : 1;
    if (!count)
        return;
    window->visitor = visitor;
    window->visit_count = count;
    window->batch_size = (uint32_t)divide_up(count, batches);
    window_share_out(engine, visit_batch, (uint32_t)divide_up(count, window->batch_size), count);
}

bool window_run(struct engine *engine, uint32_t length, struct error *error)
{
    struct gpu *gpu = engine->gpu;
    struct window *window = engine->window;
    window->start = window->network_time = gpu_now(gpu);
    window->admission_time = window->outputs_safe_until = window->start;
    window->end = window->start + length;
    window->placing = gpu->starved_since == NEVER;
    if (window->plan)
        clocks_list_ticks(&gpu->clocks, length, window->plan->ticks, window->plan->first);
    else
        clocks_plan(&gpu->clocks, length, window->dram_cycle);
    window_form_groups(engine);

    window_run_channels(engine);
    window_run_reply_network(engine);
    if (!window_run_clusters(engine, error))
        return false;
    window_finish_requests(engine);
    return true;
}

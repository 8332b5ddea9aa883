#include "engine/window.h"

#include <stdlib.h>

/* With fewer unit-cycles than this, sharing them out costs more than it gains. */
enum { WORTH_SHARING = 64 };

/* A thread must take a unit on before it preloads it. With a smaller share than this, that would
 * leave too little for the others to even the work out with. */
enum { SHARE_FOR_PRELOADING = 8 };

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

static bool is_worth_sharing(const struct engine *engine, uint32_t busy)
{
    return engine->team && busy > 1 &&
           busy * (engine->window->end - engine->window->start) >= WORTH_SHARING;
}

void window_share_out(struct engine *engine, team_task *task, uint32_t count, uint32_t busy)
{
    if (is_worth_sharing(engine, busy)) {
        team_run(engine->team, task, count);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        task(engine, i);
}

/* Runs the units from `first` to before `end` in `visits`, and goes on as far as `team` allows, if
 * that is not null. Each unit has its last pass of preloading while the one before it runs, and its
 * first a few earlier. */
static void visit_units(struct engine *engine, uint32_t first, uint32_t end, struct team *team)
{
    const struct window *window = engine->window;
    const uint32_t passes = window->end - window->start >= PRELOAD_CYCLES ? FOOTPRINT_PASSES : 0;
    const uint32_t self = team ? team_self(team) : 0;
    struct preload_list list;
    preload_init(&list);

    for (uint32_t turn = first; turn < end + passes; turn++) {
        if (team && turn == end && team_take_also(team, self, end))
            end++;
        for (uint32_t pass = passes; pass--;)
            if (turn >= first + pass && turn - pass < end)
                window->visitor->preload(&list, engine, window->visits[turn - pass], pass);
        if (turn >= first + passes)
            window->visitor->run(engine, window->visits[turn - passes], &list);
        preload_finish(&list);
    }
}

static void visit_from(void *context, uint32_t first)
{
    struct engine *engine = context;
    const bool goes_on =
        engine->window->visit_count >= SHARE_FOR_PRELOADING * team_size(engine->team);
    visit_units(engine, first, first + 1, goes_on ? engine->team : NULL);
}

void window_visit(struct engine *engine, const struct visitor *visitor, uint32_t count)
{
    engine->window->visitor = visitor;
    engine->window->visit_count = count;
    if (is_worth_sharing(engine, count))
        team_run(engine->team, visit_from, count);
    else if (count)
        visit_units(engine, 0, count, NULL);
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

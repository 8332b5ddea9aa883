/* Every SM adds to the same rows of warps and instructions. So each thread but the first counts in
 * tables of its own, which are added up when there is something to report. */
#include "watch/state.h"

#include <stdlib.h>

struct thread_rows {
    struct table tables[SCOPE_KINDS]; /* for one kernel slot */
};

struct row *threads_row(const struct watcher *watcher, uint32_t kernel_slot, enum scope_kind kind,
                        size_t index)
{
    struct watch *watch = watcher->watch;
    if (!watcher->notes->thread)
        return scope_row(watch, kernel_slot, kind, index);
    struct thread_rows **own = &watch->threads[watcher->notes->thread];
    if (!*own && !(*own = calloc(watch->gpu->model.kernel_slots, sizeof **own))) {
        watch->out_of_memory = true;
        return &watch->spare;
    }
    return table_row(watch, &(*own)[kernel_slot].tables[kind], kind, index);
}

static void collect(struct watch *watch, uint32_t kernel_slot, enum scope_kind kind,
                    struct table *table)
{
    while (table->touched_count) {
        const uint32_t index = table->touched[--table->touched_count];
        struct row *total = scope_row(watch, kernel_slot, kind, index);
        for (int id = 0; id < STAT_COUNT; id++)
            total->stat[id] += table->rows[index].stat[id];
        table->rows[index] = (struct row){0};
    }
}

void threads_collect_rows(struct watch *watch, uint32_t kernel_slot)
{
    for (uint32_t thread = 1; thread < TEAM_MAX_SIZE; thread++)
        for (enum scope_kind kind = SCOPE_WARP; watch->threads[thread] && kind < SCOPE_KINDS;
             kind++)
            collect(watch, kernel_slot, kind, &watch->threads[thread][kernel_slot].tables[kind]);
}

void threads_free_rows(struct watch *watch)
{
    for (struct thread_rows **own = watch->threads; own < watch->threads + TEAM_MAX_SIZE; own++) {
        for (uint32_t slot = 0; *own && slot < watch->gpu->model.kernel_slots; slot++)
            for (enum scope_kind kind = SCOPE_WARP; kind < SCOPE_KINDS; kind++)
                table_free(&(*own)[slot].tables[kind]);
        free(*own);
        *own = NULL;
    }
}

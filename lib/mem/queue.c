#include "mem/queue.h"

#include "base/hints.h"

enum { FIRST_CAPACITY = 4 };

static bool move_to_new_storage(struct queue *queue, uint32_t capacity)
{
    struct packet *storage = NULL;
    if (!REGION_NEW(queue->region, storage, capacity))
        return false;
    for (uint32_t place = 0; place < queue->count; place++)
        storage[place] = *queue_at(queue, place);
    if (queue->storage)
        region_give_back(queue->region, queue->storage, queue->last_place + 1, sizeof *storage);
    queue->head = queue->storage = storage;
    queue->first = 0;
    queue->last_place = capacity - 1;
    return true;
}

bool queue_init(struct queue *queue, struct region *region)
{
    *queue = (struct queue){.region = region};
    return move_to_new_storage(queue, FIRST_CAPACITY);
}

SELDOM_RUN void queue_grow(struct queue *queue)
{
    if (!move_to_new_storage(queue, 2 * (queue->last_place + 1)))
        queue->count--;
}

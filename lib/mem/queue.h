/* A first-in first-out queue of packets. It grows as needed; a limit is its user's to enforce. */
#ifndef MEM_QUEUE_H
#define MEM_QUEUE_H

#include "base/hints.h"
#include "mem/packet.h"

/* A ring, whose capacity is a power of two. */
struct queue {
    struct packet *head;
    uint32_t count;
    uint32_t first; /* the head's place in `storage` */
    uint32_t last_place;
    struct packet *storage;
    struct region *region;
};

MUST_CHECK bool queue_init(struct queue *queue, struct region *region);

/* Out of memory, which the region remembers, this makes room by dropping a packet. */
void queue_grow(struct queue *queue);

static inline struct packet *queue_at(const struct queue *queue, uint32_t place)
{
    return &queue->storage[(queue->first + place) & queue->last_place];
}

static inline struct packet *queue_head(const struct queue *queue)
{
    return queue->head;
}

/* Adds a packet for the caller to fill in. Those already there may move. */
static inline struct packet *queue_append(struct queue *queue)
{
    if (queue->count > queue->last_place)
        queue_grow(queue);
    return queue_at(queue, queue->count++);
}

/* Returns the queue's copy. */
static inline struct packet *queue_push(struct queue *queue, const struct packet *packet)
{
    struct packet *tail = queue_append(queue);
    *tail = *packet;
    return tail;
}

/* For a long queue, whose next places are likely to have left the host's cache. */
static inline void queue_push_due(struct queue *queue, const struct packet *packet, uint64_t due)
{
    struct packet *tail = queue_push(queue, packet);
    tail->due = due;
    prefetch_to_write(tail, 4 * sizeof *tail);
}

/* Returns the packet that left, which is valid until the next push. */
static inline struct packet *queue_pop(struct queue *queue)
{
    struct packet *head = queue_head(queue);
    /* Starting over when it is empty keeps a queue that once grew from passing through the cache.
     */
    queue->first = (uint32_t)only_if(--queue->count, (queue->first + 1) & queue->last_place);
    queue->head = &queue->storage[queue->first];
    return head;
}

/* When the head may leave. */
static inline uint64_t queue_due(const struct queue *queue)
{
    return never_if(!queue->count, queue_head(queue)->due);
}

/* If so, that kernel cannot end until the whole queue has been served. */
static inline bool queue_tail_is_awaited(const struct queue *queue, uint32_t kernel_slot)
{
    const struct packet *tail = queue->count ? queue_at(queue, queue->count - 1) : NULL;
    return tail && !(tail->flags & PACKET_UNAWAITED) && tail->kernel_slot == kernel_slot;
}

/* When such a tail may leave, but no earlier than `now`. */
static inline uint64_t queue_awaited_until(const struct queue *queue, uint32_t kernel_slot,
                                           uint64_t now)
{
    return queue_tail_is_awaited(queue, kernel_slot)
               ? max_u64(queue_at(queue, queue->count - 1)->due, now)
               : now;
}

#endif

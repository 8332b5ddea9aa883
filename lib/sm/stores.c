/* On a card a block gives up its slot as soon as its stores have left the SM, but its kernel ends
 * only when they have all been acknowledged. So an SM with stores on their way holds back the news
 * that one of its blocks is done. */
#include "sm/ldst.h"

static void count_block(struct launch *launch)
{
    atomic_fetch_add_explicit(&launch->blocks_done, 1, memory_order_relaxed);
}

void stores_post(struct sm *sm, const struct packet *store)
{
    const uint32_t replies = port_reply_count(sm->port, store);
    const uint32_t answers = packet_is_answered(store) ? replies : 0;
    sm->stores[store->kernel_slot].unacknowledged += answers;
    sm->unacknowledged[store->tag] += answers;
    warp_finish(sm, store->tag, replies);
}

void stores_acknowledge(struct sm *sm, const struct packet *reply)
{
    struct posted_stores *stores = &sm->stores[reply->kernel_slot];
    sm->unacknowledged[reply->tag]--;
    if (--stores->unacknowledged || !stores->owed)
        return;
    count_block(stores->owed);
    stores->owed = NULL;
}

void stores_end_block(struct sm *sm, struct launch *launch)
{
    struct posted_stores *stores = &sm->stores[launch->kernel_slot];
    if (stores->unacknowledged && !stores->owed)
        stores->owed = launch;
    else
        count_block(launch);
}

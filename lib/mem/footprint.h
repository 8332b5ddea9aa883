/* A unit's footprint is the host memory that it touches as it runs. The whole GPU's is too large
 * for a host core's cache, so the fast engine has each unit's brought in just before that unit's
 * turn. Nothing here changes a result. */
#ifndef MEM_FOOTPRINT_H
#define MEM_FOOTPRINT_H

#include "base/preload_list.h"
#include "mem/cache.h"

struct channel;

/* A unit is listed in passes, as each brings in the numbers and pointers that the next follows. */
enum footprint_pass { FOOTPRINT_FIELDS, FOOTPRINT_TABLES, FOOTPRINT_RECORDS, FOOTPRINT_PASSES };

/* With fewer packets than this, a unit touches too little to repay loading it. */
enum { BUSY_PACKETS = 8 };

void footprint_of_pool(const struct pool *pool, struct preload_list *list);
void footprint_of_queue(const struct queue *queue, struct preload_list *list);
void footprint_of_tail(const struct queue *queue, struct preload_list *list);

/* Of a larger cache, too little is used to load its tables whole. */
bool footprint_is_small(const struct cache *cache);
void footprint_of_cache(const struct cache *cache, struct preload_list *list);

/* The next victims, and the lines that new ones will be ranked after. */
void footprint_of_victims(const struct tags *tags, struct preload_list *list);

/* With its slices. */
void footprint_of_channel(const struct channel *channel, enum footprint_pass pass,
                          struct preload_list *list);

#endif

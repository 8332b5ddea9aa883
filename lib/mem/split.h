/* A sectored L2 cuts any larger request into sectors, and answers each by itself. */
#ifndef MEM_SPLIT_H
#define MEM_SPLIT_H

#include "mem/packet.h"

static inline bool split_is_needed(const struct packet *request)
{
    return request->size != SECTOR_BYTES || !is_power_of_two(request->sectors);
}

/* Returns the number of pieces. */
uint32_t split_into_sectors(const struct packet *request, struct packet pieces[SECTORS]);

uint32_t split_count_pieces(struct packet request);

/* Rids a piece of GPGPU-Sim's oddities: it gets its own sector's address and bytes. */
void split_correct(const struct packet *request, struct packet *piece);

/* How many replies a request will get. */
static inline uint32_t split_reply_count(const struct packet *request, bool l2_splits)
{
    return split_is_needed(request) && l2_splits ? split_count_pieces(*request) : 1;
}

#endif

/* One slice of the L2, with the queues around it:
 *
 *   network -> ROP delay -> input -> L2 -> to DRAM
 *   network <- replies <------------ L2 <- from DRAM
 *
 * In an L2 of two partitions, each slice has a twin in the other. A request goes to whichever of
 * the two is near its SM. If the other is the address's home, the near one answers a read from its
 * copy if it has one, and passes all else on.
 *
 * Each arrow moves one packet a step, and a cycle has `config->speedup` steps.
 */
#ifndef MEM_SLICE_H
#define MEM_SLICE_H

#include "mem/cache_policies.h"
#include "mem/network.h"
#include "mem/probe.h"

enum { CROSSED_BITS = 7 };

struct slice {
    /* The ROP delay follows on from the input queue, so one queue holds both: its first
     * `input_count` packets are the input queue. */
    _Alignas(HOST_LINE_BYTES) struct queue arrivals;
    uint32_t input_count;
    uint32_t id;
    struct queue to_dram, from_dram, replies;
    const struct memory_config *config;
    struct counters *counters;
    struct probe *probe;
    struct unit_policies *policies; /* null if it has none */
    uint64_t data_port_free;        /* in hundredths of a step */
    uint64_t fill_port_free;        /* in L2 cycles */
    uint64_t sectors_copied; /* added to the time, so that copies keep their order in the L2 */
    bool has_l2;             /* false also when traced traffic goes round it */
    bool is_basic;           /* it has one step a cycle, and no twin or policies */
    bool refused;        /* the L2 has not changed since it refused the head of the input queue */
    uint8_t fail_reason; /* enum fail_reason */
    uint64_t last_partial_write; /* its address */
    uint32_t flit_bytes;         /* for counting only */
    struct cache l2;
    struct slice *twin;                     /* null with one partition */
    struct queue far_requests, far_replies; /* on their way from the twin */
    uint64_t link_free;   /* when the link to the twin has carried all it was given, in its bytes */
    uint64_t *crossed;    /* sectors that it has lately sent to the twin to be copied, by a hash */
    struct queue dirtied; /* the writes that made lines dirty, where those are cleaned early */
};

MUST_CHECK bool slice_init(struct slice *slices, uint32_t id, const struct memory_config *config,
                           const struct address_map *map, struct region *region);

/* Call once it has its counters. */
MUST_CHECK bool slice_attach_policies(struct slice *slice, struct unit_policies *policies);

/* It wants room for a request that splits into four. */
static inline bool slice_can_admit(const struct slice *slice)
{
    return slice->input_count + SECTORS <= slice->config->input_queue;
}

void slice_admit(struct slice *slice, const struct packet *request, uint64_t now);

/* In a network cycle: moves replies into the network. */
void slice_offer_reply(struct slice *slice, struct network *network, uint64_t now);

/* L2 cycle number `cycle`. */
void slice_cycle(struct slice *slice, uint64_t cycle, uint64_t now);

/* The core cycle from which it has something to do, leaving `to_dram` to its channel. */
static inline uint64_t slice_next_event(const struct slice *slice)
{
    const uint32_t waiting = slice->input_count | slice->replies.count | slice->from_dram.count |
                             slice->l2.misses.count | slice->l2.mshrs.first_ready;
    const uint64_t next = only_if(!waiting, queue_due(&slice->arrivals));
    if (slice->is_basic)
        return next;
    const uint64_t far = min_u64(queue_due(&slice->far_requests), queue_due(&slice->far_replies));
    const uint64_t wake = slice->policies ? slice->policies->wake : NEVER;
    if (cache_has_prefetches(&slice->l2))
        return 0;
    return min_u64(min_u64(next, far), wake);
}

/* Where lines are cleaned early: a write has made one dirty, so the oldest may have to be cleaned.
 */
void slice_note_dirty_line(struct slice *slice, const struct packet *write, bool is_timed);

void slice_copy_sector(struct slice *slice, uint64_t address, uint64_t now);

/* Drops every line. The time that a profiler takes to write the dirty ones back is no kernel's. */
void slice_empty(struct slice *slice, uint64_t now);

/* Drops the dirty lines, with no write-back. */
void slice_flush(struct slice *slice, uint64_t now);

#endif

/* One DRAM controller and its banks. Times here are DRAM cycles, and a timer is the cycle in which
 * it expires. A row stays open until another is needed, even through a refresh. */
#ifndef MEM_DRAM_H
#define MEM_DRAM_H

#include "base/pool.h"
#include "mem/address.h"
#include "mem/counters.h"
#include "mem/probe.h"
#include "mem/queue.h"
#include "policy/unit.h"

enum { NO_REQUEST = 0, NO_SLICE = MAX_SLICES };

struct dram_request {
    struct packet packet;
    uint32_t row;
    uint32_t columns_left;
};

/* The requests that wait for a bank, oldest first in each. */
struct dram_queue {
    uint64_t unfinished_rows;      /* the banks that have more requests for their `open_row` */
    struct gpusim_dram_queue view; /* the scheduler's */
    uint32_t last[MAX_DRAM_BANKS];
};

struct dram_bank {
    uint64_t next_activate, next_precharge;
    uint64_t next_column[2]; /* a read, and a write */
    uint32_t row;            /* the last one activated */
    uint32_t request;
    uint32_t group;
};

struct dram {
    const struct dram_config *config;
    struct unit_policies *policies;
    struct policy_instance *scheduler;
    const struct address_map *map;
    struct counters *counters;
    struct probe *probe; /* and its channel's */
    struct dram_delays {
        uint32_t burst, activate_to_write, read_to_write, write_to_read, write_to_precharge;
    } delays;
    uint32_t column_bytes;
    uint32_t queue_limit, return_limit;
    bool writes_apart; /* they have a queue of their own */
    uint64_t now;      /* the core cycle, which the channel sets */

    /* Sets of banks. */
    uint64_t busy;   /* it has a current request */
    uint64_t open;   /* a row is open */
    uint64_t on_row; /* busy, and open on the request's row */
    uint64_t writing;
    uint64_t refreshing;
    uint32_t pointer;       /* where searches of the banks start */
    bool write_mode;        /* the separate write queue is being served */
    uint32_t stores_queued; /* in that queue, beside write-backs */

    uint64_t next_activate, next_column, next_read, next_write;
    uint64_t next_refresh_change; /* until then, `refreshing` stays as it is */
    uint64_t arrivals;
    uint64_t frozen_cycles; /* the data pipeline's clock stops while `returns` is full */
    uint64_t last_data_due;
    struct queue data;    /* requests whose last column command has issued */
    struct queue returns; /* finished, for the channel to take */
    struct pool requests;
    struct pool listings; /* the same, and numbered alike, as the scheduler sees them */
    struct dram_group {
        uint64_t next_column, next_precharge;
    } groups[MAX_DRAM_BANK_GROUPS];
    struct dram_bank banks[MAX_DRAM_BANKS];
    struct dram_queue queues[2]; /* the second is the separate write queue */
};

MUST_CHECK bool dram_init(struct dram *dram, const struct dram_config *config,
                          const struct address_map *map, struct unit_policies *policies,
                          struct region *region);

static inline bool dram_queues_apart(const struct dram *dram, const struct packet *request)
{
    return dram->writes_apart && packet_is_write(request);
}

static inline bool dram_is_full(const struct dram *dram, const struct packet *request)
{
    if (dram_queues_apart(dram, request))
        return dram->queues[1].view.count >= dram->config->write_queue;
    return dram->queues[0].view.count >= dram->queue_limit;
}

/* Counts a request's reads or writes and its bytes. dram_enqueue does so itself. */
void dram_count_traffic(struct dram *dram, const struct packet *packet);

/* The scheduler sees the request in the next cycle. */
void dram_enqueue(struct dram *dram, const struct packet *packet);

/* Opens the address's row at once, as a read that was skipped would have, if its bank is idle. */
void dram_warm_row(struct dram *dram, uint64_t address);

/* Returns the slice whose write-back ended in this cycle, or NO_SLICE. */
uint32_t dram_cycle(struct dram *dram, uint64_t cycle);

/* True if cycles would change nothing until a request arrives. */
static inline bool dram_is_idle(const struct dram *dram)
{
    return !(dram->busy | dram->queues[0].view.count | dram->data.count | dram->returns.count) &&
           !dram->write_mode && !dram->stores_queued &&
           (!dram->queues[1].view.count ||
            dram->queues[1].view.count < dram->config->write_high_mark);
}

static inline struct dram_request *dram_request(const struct dram *dram, uint32_t number)
{
    return (struct dram_request *)dram->requests.records + number;
}

/* Lets the scheduler give one queued request to its idle bank. In dram_schedule.c. */
void dram_schedule(struct dram *dram);

/* Issues the cycle's commands. In dram_command.c. */
void dram_issue_commands(struct dram *dram, uint64_t cycle);

#endif

/* One direction of the interconnect, with a queue at every input and every output. Between them is
 * GPGPU-Sim's built-in crossbar, which moves any packet in one cycle unless its links have a width,
 * or else one of BookSim's networks.
 *
 * Packets carry the core cycle from which they can be seen, so either side of the crossbar may run
 * ahead. */
#ifndef MEM_NETWORK_H
#define MEM_NETWORK_H

#include "mem/port_set.h"
#include "mem/queue.h"
#include "mem/router.h"

enum direction { TO_SLICES, TO_CLUSTERS };

enum { CALENDAR_CYCLES = 256 };

/* Where a port is in a port_set. */
struct port_place {
    uint64_t word, bit;
};

/* Senders on different threads must not share a host cache line, nor must receivers. */
struct network_input {
    _Alignas(HOST_LINE_BYTES) struct queue queue;
    uint32_t left_early; /* load that the network has taken, but in its sender's future */
    bool is_known; /* network_notice_input has found it with a packet, and it has some still */

    /* The crossbar's. */
    struct port_place place;
    struct network_input *next;    /* on its page of the calendar */
    uint64_t due;                  /* the cycle that it is there for */
    struct network_output *output; /* of its first packet */
    uint64_t link_free;            /* when its link has carried its last packet, in bytes */
};

struct network_output {
    _Alignas(HOST_LINE_BYTES) struct queue queue;

    /* The crossbar's. */
    struct port_place place;
    uint64_t link_free;
    struct search_start {
        uint64_t word, bits; /* those of that word that are searched before the next words */
    } pointer;               /* iSLIP's */
    uint32_t sender_count;
    uint32_t newest_word; /* of the last input to join the senders */
    struct port_set senders;
};

struct network {
    struct network_input *inputs;
    struct network_output *outputs;
    struct router *router; /* BookSim's, if not null: then router_cycle moves the packets */
    const uint16_t *cluster_of_sm;
    enum direction direction;
    bool l2_is_partitioned;
    uint32_t input_count, output_count;
    uint32_t input_limit;  /* in packets. A router counts flits, and may have room for more */
    uint32_t output_limit; /* the crossbar's */
    uint32_t latency;      /* core cycles until what has crossed can be taken */
    enum arbiter arbiter;
    uint32_t grant_cycles;
    uint32_t rounds;                    /* of arbitration in a cycle */
    uint32_t input_bytes, output_bytes; /* that a link moves in a core cycle; both 0 for no limit */
    uint32_t merge_entries;             /* for each input; 0 where replies are not merged */
    bool is_basic;                      /* one round of plain iSLIP, and links of no width */

    /* The rest changes as it runs. */
    _Alignas(HOST_LINE_BYTES) uint32_t known_count; /* of the crossbar's inputs */
    uint32_t cycles_to_grant;
    struct port_set wanted;    /* the outputs that have senders */
    struct port_set delivered; /* outputs that may have been given a packet; for others to clear */
    uint64_t last_cycle;       /* the last core cycle that it has run in */
    struct network_input *calendar[CALENDAR_CYCLES];
    struct sent_sector {
        uint64_t address, cycle;
    } * sent; /* what each input has lately sent, by a hash of the address */
};

MUST_CHECK bool network_init(struct network *network, const struct config *config,
                             enum direction direction, struct region *region);

static inline uint32_t network_destination(const struct network *network,
                                           const struct packet *packet)
{
    if (network->direction == TO_CLUSTERS)
        return network->cluster_of_sm[packet->sm];
    return network->l2_is_partitioned ? packet_near_slice(packet) : packet->slice;
}

static inline uint32_t network_packet_bytes(const struct network *network,
                                            const struct packet *packet)
{
    return network->direction == TO_SLICES ? packet_request_bytes(packet)
                                           : packet_reply_bytes(packet);
}

/* What an input's limit counts: packets, or with a router flits. */
static inline uint32_t network_input_load(const struct network *network, uint32_t input)
{
    return network->router ? router_source_flits(network, input)
                           : network->inputs[input].queue.count;
}

static inline bool network_has_room(const struct network *network, uint32_t input,
                                    const struct packet *packet)
{
    const struct network_input *port = &network->inputs[input];
    return port->queue.count + port->left_early < network->input_limit ||
           (network->router && router_has_room(network, input, packet));
}

/* The packet can cross from core cycle `due` on, once network_notice_input has been called. */
static inline void network_send(struct network *network, uint32_t input,
                                const struct packet *packet, uint64_t due)
{
    queue_push_due(&network->inputs[input].queue, packet, due);
}

/* Looks for packets sent to an idle input. */
void network_notice_input(struct network *network, uint32_t input);

/* Network cycle number `cycle`, in core cycle `now`. */
void network_cycle(struct network *network, uint64_t cycle, uint64_t now);

/* Where the network has the core's clock: the cycles from `first` to before `end`. */
void network_run(struct network *network, uint64_t first, uint64_t end);

/* The network cycles for which an output will hold nothing back, even if nothing is taken from it.
 */
uint32_t network_output_room(const struct network *network, uint32_t output);

/* The same, for any output whose queue is empty. */
uint32_t network_idle_output_room(const struct network *network);

/* True if its cycles would change nothing, and no receiver has been told of a packet. */
static inline bool network_is_empty(const struct network *network)
{
    return (network->router ? router_is_idle(network->router) : !network->known_count) &&
           port_set_is_empty(&network->delivered);
}

#endif

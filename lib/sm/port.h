/* A cluster's way out to memory, which all its SMs share. */
#ifndef SM_PORT_H
#define SM_PORT_H

#include "mem/network.h"
#include "mem/probe.h"
#include "mem/split.h"

struct port {
    struct network *requests; /* null with perfect memory, where a request is its own reply */
    uint32_t node;
    uint32_t ejection_limit;
    struct queue ejected; /* replies on their way to the SMs */
    bool l2_splits;
    struct probe *probe;
};

static inline bool port_has_room(const struct port *port, const struct packet *request)
{
    if (port->requests)
        return network_has_room(port->requests, port->node, request);
    return port->ejected.count < port->ejection_limit;
}

static inline void port_send(struct port *port, const struct packet *request, uint64_t now)
{
    PROBE(port, request_sent, request, now);
    if (port->requests)
        network_send(port->requests, port->node, request, now + 1);
    else if (packet_is_answered(request))
        queue_push(&port->ejected, request);
}

static inline uint32_t port_reply_count(const struct port *port, const struct packet *request)
{
    return split_reply_count(request, port->l2_splits);
}

#endif

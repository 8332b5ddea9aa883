/* The links of a network on chip, the nodes at its edges, and its layout. */
#include "mem/noc_parts.h"

#include <math.h>

/* Where a cluster or a slice puts flits in, one a cycle. */
struct noc_source {
    struct noc_link *link;
    struct packet packet; /* the one that is leaving */
    uint32_t flits_left;  /* of that */
    uint32_t last_vc;     /* which it uses; UINT32_MAX before the first */
    uint32_t counted;     /* the packets of the source queue that `queued_flits` includes */
    uint32_t queued_flits;
};

/* Where it takes them out. Each virtual channel has a boundary buffer, in which packets are put
 * together, and the node takes from those in turn. */
struct noc_sink {
    struct noc_link link;
    uint32_t load;
    struct boundary_buffer {
        struct queue complete;
        uint32_t flits;
    } * buffers;
    uint32_t turn;
    uint32_t shown; /* packets that the network's output queue was last given */
};

/* ---- Links ---- */

static void wire_send(struct noc_wire *wire, uint32_t vcs, uint64_t earliest, uint32_t delay)
{
    const uint64_t departure = max_u64(earliest, wire->next_departure);
    wire->next_departure = departure + 1;
    wire->signals[(wire->first + wire->count++) % wire->size] =
        (struct noc_signal){departure + WIRE_CYCLES + delay, vcs};
}

/* Returns the next signal that has arrived by `cycle`, or 0. */
static uint32_t wire_receive(struct noc_wire *wire, uint64_t cycle)
{
    const struct noc_signal *signal = &wire->signals[wire->first];
    if (!wire->count || signal->arrival > cycle)
        return 0;
    wire->first = (wire->first + 1) % wire->size;
    wire->count--;
    return signal->vcs;
}

void noc_take_credits(const struct noc *noc, struct noc_link *link)
{
    for (uint32_t vcs = 0; (vcs = wire_receive(&link->credits, noc->cycle));) {
        FOR_EACH_BIT (number, vcs) {
            struct virtual_channel *vc = &link->vcs[number];
            if (--vc->slots_taken == 0 && vc->tail_sent)
                vc->held = false;
        }
    }
}

void noc_take_flits(const struct noc *noc, struct noc_link *link)
{
    for (uint32_t vcs = 0; (vcs = wire_receive(&link->flits, noc->cycle));)
        link->vcs[lowest_bit(vcs)].buffered++;
}

void noc_send_flit(const struct noc *noc, struct noc_link *link, uint32_t vc,
                   const struct packet *packet, uint32_t flit, uint64_t earliest)
{
    struct virtual_channel *channel = &link->vcs[vc];
    if (flit == 0)
        queue_push(&channel->packets, packet);
    channel->slots_taken++;
    channel->tail_sent = flit + 1 == noc_flits(noc, packet);
    channel->held = !channel->tail_sent || noc->config.wait_for_tail_credit;
    link->flits_held++;
    ++*link->receiver_load;
    wire_send(&link->flits, 1U << vc, earliest, 0);
}

void noc_send_credit(const struct noc *noc, struct noc_link *link, uint32_t vcs)
{
    wire_send(&link->credits, vcs, noc->cycle, link->credit_delay);
}

/* ---- Sources ---- */

static uint32_t flits_from(const struct noc *noc, const struct queue *queue, uint32_t first)
{
    uint32_t flits = 0;
    for (uint32_t place = first; place < queue->count; place++)
        flits += noc_flits(noc, queue_at(queue, place));
    return flits;
}

bool noc_has_room(const struct noc *noc, uint32_t input, const struct packet *packet)
{
    const struct noc_source *source = &noc->sources[input];
    const uint32_t newer = flits_from(noc, &noc->network->inputs[input].queue, source->counted);
    return source->queued_flits + newer + noc_flits(noc, packet) <= noc->config.input_flits;
}

/* Packets take the virtual channels of their range in turn, passing over those that are in use. */
static void start_packet(const struct noc *noc, struct noc_source *source, struct queue *queue)
{
    const struct vc_range range = noc_vc_range(noc, queue_head(queue));
    const uint32_t count = range.last - range.first + 1;
    const bool in_range = source->last_vc >= range.first && source->last_vc <= range.last;
    for (uint32_t i = 1; i <= (in_range ? count : 1); i++) {
        const uint32_t vc =
            range.first + (in_range ? (source->last_vc - range.first + i) % count : 0);
        const struct virtual_channel *channel = &source->link->vcs[vc];
        if (channel->held || channel->slots_taken == noc->config.router_flits)
            continue;
        source->last_vc = vc;
        source->packet = *queue_pop(queue);
        source->flits_left = noc_flits(noc, &source->packet);
        return;
    }
}

static void inject(const struct noc *noc, struct noc_source *source, struct queue *queue)
{
    source->queued_flits += flits_from(noc, queue, source->counted);
    noc_take_credits(noc, source->link);
    if (!source->flits_left)
        start_packet(noc, source, queue);
    source->counted = queue->count;
    if (!source->flits_left ||
        source->link->vcs[source->last_vc].slots_taken == noc->config.router_flits)
        return;
    const uint32_t flit = noc_flits(noc, &source->packet) - source->flits_left--;
    source->queued_flits--;
    noc_send_flit(noc, source->link, source->last_vc, &source->packet, flit, noc->cycle);
}

/* ---- Sinks ---- */

/* The first virtual channel from `turn` on that has more complete packets than `taken` of it, or
 * their number if none has. */
static uint32_t next_complete(const struct noc *noc, const struct noc_sink *sink, uint32_t turn,
                              const uint32_t *taken)
{
    const uint32_t vcs = noc->config.vcs;
    for (uint32_t i = 0; i < vcs; i++)
        if (sink->buffers[(turn + i) % vcs].complete.count > taken[(turn + i) % vcs])
            return (turn + i) % vcs;
    return vcs;
}

/* A node reads one queue. That is given copies of the next few packets, in the order in which the
 * node would take them; those that have gone from it by the next cycle leave their buffers then. */
static void show_packets(const struct noc *noc, struct noc_sink *sink, struct queue *output,
                         uint64_t now)
{
    uint32_t taken[MAX_VIRTUAL_CHANNELS] = {0};
    while (output->count)
        queue_pop(output);
    for (uint32_t vc = sink->turn; output->count < noc->replies_shown; vc++) {
        vc = next_complete(noc, sink, vc, taken);
        if (vc == noc->config.vcs)
            break;
        queue_push(output, queue_at(&sink->buffers[vc].complete, taken[vc]++))->due = now;
    }
    sink->shown = output->count;
}

static void forget_taken_packets(const struct noc *noc, struct noc_sink *sink, uint32_t count)
{
    static const uint32_t none[MAX_VIRTUAL_CHANNELS] = {0};
    for (; count; count--) {
        const uint32_t vc = next_complete(noc, sink, sink->turn, none);
        sink->buffers[vc].flits -= noc_flits(noc, queue_pop(&sink->buffers[vc].complete));
        sink->turn = vc + 1;
    }
}

static void eject(const struct noc *noc, struct noc_sink *sink)
{
    noc_take_flits(noc, &sink->link);
    for (uint32_t number = 0; number < noc->config.vcs; number++) {
        struct virtual_channel *vc = &sink->link.vcs[number];
        struct boundary_buffer *buffer = &sink->buffers[number];
        if (!vc->buffered || buffer->flits == noc->config.boundary_flits)
            continue;
        vc->buffered--;
        sink->link.flits_held--;
        sink->load--;
        buffer->flits++;
        noc_send_credit(noc, &sink->link, 1U << number);
        if (++vc->flits_passed == noc_flits(noc, queue_head(&vc->packets))) {
            vc->flits_passed = 0;
            queue_push(&buffer->complete, queue_pop(&vc->packets));
        }
    }
}

/* ---- A cycle ---- */

void noc_cycle(struct noc *noc, uint64_t now)
{
    struct network *network = noc->network;
    for (uint32_t i = 0; i < network->output_count; i++) {
        struct noc_sink *sink = &noc->sinks[i];
        struct queue *output = &network->outputs[i].queue;
        if (!sink->load && !sink->shown)
            continue;
        forget_taken_packets(noc, sink, sink->shown - output->count);
        eject(noc, sink);
        show_packets(noc, sink, output, now);
        if (output->count)
            port_set_add(&network->delivered, i);
    }
    for (uint32_t i = 0; i < network->input_count; i++)
        if (noc->sources[i].flits_left || network->inputs[i].queue.count)
            inject(noc, &noc->sources[i], &network->inputs[i].queue);

    noc->steps_owed += noc->config.internal_speedup;
    const uint32_t steps = (uint32_t)noc->steps_owed;
    noc->steps_owed -= steps;
    for (uint32_t i = 0; i < noc->router_count; i++)
        for (uint32_t step = 1; noc->routers[i].load && step <= steps; step++)
            noc_router_step(noc, &noc->routers[i], noc->cycle + (step == steps));
    noc->cycle++;
}

/* ---- The layout ----
 *
 * A lone router has a port for each node. A mesh has a router at each node, whose number has a
 * digit in base k for each dimension d. Port 2d faces the next router up in that dimension, port
 * 2d + 1 the next one down, and the last port the node itself. */

uint32_t noc_route(const struct noc *noc, uint32_t node, const struct packet *packet)
{
    const uint32_t k = noc->config.radix;
    uint32_t target = noc->output_nodes[network_destination(noc->network, packet)];
    if (!noc->config.is_mesh)
        return target;
    uint32_t port = 0;
    for (; node != target && node % k == target % k; node /= k, target /= k)
        port += 2;
    return node == target ? noc->port_count - 1 : port + (node % k > target % k);
}

static bool init_link(const struct noc *noc, struct noc_link *link, uint32_t *receiver_load,
                      struct region *region)
{
    const uint32_t most_signals = noc->config.vcs * noc->config.router_flits;
    link->receiver_load = receiver_load;
    link->credit_delay = noc->config.credit_delay;
    link->flits.size = link->credits.size = most_signals;
    bool ok = REGION_NEW(region, link->vcs, noc->config.vcs) &&
              REGION_NEW(region, link->flits.signals, most_signals) &&
              REGION_NEW(region, link->credits.signals, most_signals);
    for (uint32_t vc = 0; ok && vc < noc->config.vcs; vc++)
        ok = queue_init(&link->vcs[vc].packets, region);
    return ok;
}

static bool init_router(const struct noc *noc, uint32_t node, struct region *region)
{
    struct noc_router *router = &noc->routers[node];
    const size_t ports = noc->port_count;
    router->node = node;
    bool ok = REGION_NEW(region, router->inputs, ports) &&
              (router->outputs = region_alloc(region, ports, sizeof(struct noc_link *))) &&
              REGION_NEW(region, router->switch_inputs, ports * noc->config.input_speedup) &&
              REGION_NEW(region, router->switch_outputs, ports);
    for (size_t port = 0; ok && port < ports; port++)
        ok = init_link(noc, &router->inputs[port], &router->load, region);
    return ok;
}

static void join_neighbours(const struct noc *noc, uint32_t node)
{
    const uint32_t k = noc->config.radix;
    struct noc_router *router = &noc->routers[node];
    for (uint32_t port = 0, stride = 1; port + 1 < noc->port_count; port += 2, stride *= k) {
        if (node / stride % k + 1 == k)
            continue;
        router->outputs[port] = &noc->routers[node + stride].inputs[port + 1];
        noc->routers[node + stride].outputs[port + 1] = &router->inputs[port];
    }
}

/* Clusters fill the nodes that slices leave, in order. */
static uint32_t node_of(const struct config *config, bool is_slice, uint32_t index)
{
    const struct booksim_config *booksim = &config->network.booksim;
    if (!booksim->slice_nodes.count)
        return is_slice ? config->clusters + index : index;
    if (is_slice)
        return booksim->slice_nodes.nodes[index];
    for (uint32_t i = 0; i < booksim->slice_nodes.count; i++)
        index += booksim->slice_nodes.nodes[i] <= index;
    return index;
}

static struct noc_router *router_at(const struct noc *noc, uint32_t node, uint32_t *port)
{
    *port = noc->config.is_mesh ? noc->port_count - 1 : node;
    return &noc->routers[noc->config.is_mesh ? node : 0];
}

static bool attach_sink(const struct noc *noc, uint32_t output, struct region *region)
{
    struct noc_sink *sink = &noc->sinks[output];
    uint32_t port = 0;
    const struct noc_router *router = router_at(noc, noc->output_nodes[output], &port);
    router->outputs[port] = &sink->link;
    bool ok = init_link(noc, &sink->link, &sink->load, region) &&
              REGION_NEW(region, sink->buffers, noc->config.vcs);
    for (uint32_t vc = 0; ok && vc < noc->config.vcs; vc++)
        ok = queue_init(&sink->buffers[vc].complete, region);
    return ok;
}

static bool attach_nodes(const struct noc *noc, const struct config *config, struct region *region)
{
    const struct network *network = noc->network;
    for (uint32_t i = 0; i < network->input_count; i++) {
        uint32_t port = 0;
        const struct noc_router *router =
            router_at(noc, node_of(config, network->direction == TO_CLUSTERS, i), &port);
        noc->sources[i] = (struct noc_source){.link = &router->inputs[port], .last_vc = UINT32_MAX};
        router->inputs[port].credit_delay = 0;
    }
    bool ok = true;
    for (uint32_t i = 0; ok && i < network->output_count; i++) {
        noc->output_nodes[i] = node_of(config, network->direction == TO_SLICES, i);
        ok = attach_sink(noc, i, region);
    }
    return ok;
}

struct noc *noc_create(struct network *network, const struct config *config, struct region *region)
{
    const struct booksim_config *booksim = &config->network.booksim;
    const double *megahertz = config->megahertz;
    const double fastest = fmax(megahertz[CLOCK_CORE], megahertz[CLOCK_L2]);
    struct noc *noc = NULL;
    if (!REGION_NEW(region, noc, 1))
        return NULL;
    noc->config = *booksim;
    noc->network = network;
    noc->router_count =
        booksim->is_mesh ? (uint32_t)lround(pow(booksim->radix, booksim->dimensions)) : 1;
    noc->port_count = booksim->is_mesh ? 2 * booksim->dimensions + 1
                                       : network->input_count + network->output_count;
    noc->replies_shown = MAX_PORT_SPEEDUP * ((uint32_t)(fastest / megahertz[CLOCK_NETWORK]) + 1);

    bool ok =
        REGION_NEW(region, noc->routers, noc->router_count) &&
        REGION_NEW(region, noc->bids, (size_t)noc->port_count * booksim->vcs * booksim->vcs) &&
        REGION_NEW(region, noc->output_nodes, network->output_count) &&
        REGION_NEW(region, noc->sources, network->input_count) &&
        REGION_NEW(region, noc->sinks, network->output_count);
    for (uint32_t node = 0; ok && node < noc->router_count; node++)
        ok = init_router(noc, node, region);
    for (uint32_t node = 0; ok && booksim->is_mesh && node < noc->router_count; node++)
        join_neighbours(noc, node);
    return ok && attach_nodes(noc, config, region) ? noc : NULL;
}

/* Flits never overtake each other, so a buffer is a count of them, and each packet travels whole
 * with its first flit. Each stage has a list of the ports at which it has work, and looks at no
 * other. */
#include "mem/router.h"

#include "mem/network.h"
#include "mem/noc.h"

enum { STEPS_PER_CYCLE = 2, WIRE_CYCLES = 2, NO_INPUT = MAX_CLUSTERS };

/* In no order, as no stage ties one port to another. */
struct port_list {
    uint32_t count;
    uint16_t ports[MAX_CLUSTERS + 1];
};

/* The ports whose wires were given a flit or a credit in one cycle. */
struct wires {
    struct port_list flits_in, credits_to_sources, flits_out, credits_to_switch;
};

struct router_input {
    /* The packets of the source queue that `source_flits` includes. Its sender may count more. */
    _Alignas(HOST_LINE_BYTES) uint32_t counted;
    uint32_t source_flits; /* not yet injected */
    uint32_t injecting;    /* flits left of a packet that has begun to leave the source */
    uint32_t credits;      /* the source's, for the input buffer */
    struct queue packets;  /* on the wire or in the buffer, and not yet granted an output */
    uint32_t buffered;
    uint32_t credits_owed;
    bool routed; /* its first packet is about to ask for an output, or has, or holds it */
};

struct router_output {
    uint32_t asker_count;
    uint32_t next_asker; /* iSLIP's grant pointer */
    uint32_t last_asker;
    uint32_t holder;    /* the input whose packet has the virtual channel, or NO_INPUT */
    uint32_t switching; /* flits left of that packet */
    uint32_t credits;   /* for the ejection buffer */
    uint32_t buffered;
    uint32_t ejected;
    uint32_t assembled;   /* flits of an incomplete packet in the boundary buffer */
    struct queue packets; /* from their grant until they are complete */
    struct port_set askers;
};

struct router {
    struct noc *noc; /* if not null, it does the work, and the rest is unused */
    struct booksim_config config;
    uint32_t largest_packet; /* in flits */
    struct router_input *inputs;
    struct router_output *outputs;
    uint64_t credits_out; /* slots of any buffer that their senders take to be in use */
    uint32_t turn;        /* which of the wires this cycle empties and fills */
    struct wires wires[WIRE_CYCLES];
    struct port_list sources, to_route, owing;      /* inputs */
    struct port_list wanted, to_send, with_ejected; /* outputs */
};

static bool is_the_usual_router(const struct booksim_config *config)
{
    return !config->is_mesh && config->vcs == 1 && config->internal_speedup == STEPS_PER_CYCLE &&
           !config->routing_delay && !config->credit_delay && config->vc_alloc_delay == 1 &&
           config->switch_alloc_delay == 1 && !config->wait_for_tail_credit;
}

static bool init_ports(struct router *router, const struct network *network,
                       const struct booksim_config *config, struct region *region)
{
    router->config = *config;
    bool ok = REGION_NEW(region, router->inputs, network->input_count) &&
              REGION_NEW(region, router->outputs, network->output_count);
    for (uint32_t i = 0; ok && i < network->input_count; i++) {
        router->inputs[i].credits = config->router_flits;
        ok = queue_init(&router->inputs[i].packets, region);
    }
    for (uint32_t i = 0; ok && i < network->output_count; i++) {
        router->outputs[i].credits = config->router_flits;
        router->outputs[i].holder = NO_INPUT;
        ok = queue_init(&router->outputs[i].packets, region);
    }
    return ok;
}

struct router *router_create(struct network *network, const struct config *config,
                             struct region *region)
{
    const struct booksim_config *booksim = &config->network.booksim;
    struct router *router = NULL;
    if (!REGION_NEW(region, router, 1))
        return NULL;
    if (!is_the_usual_router(booksim)) {
        router->noc = noc_create(network, config, region);
        return router->noc ? router : NULL;
    }
    const bool carries_sectors = network->direction == TO_CLUSTERS && config->memory.l2.sectored;
    router->largest_packet = (uint32_t)divide_up(
        HEADER_BYTES + (carries_sectors ? SECTOR_BYTES : BLOCK_BYTES), booksim->flit_bytes);
    /* One more may have begun to leave. */
    network->input_limit =
        (booksim->input_flits + 1 - router->largest_packet) / router->largest_packet;
    return init_ports(router, network, booksim, region) ? router : NULL;
}

/* ---- Flits and lists ---- */

static inline uint32_t flits_of(const struct network *network, const struct packet *packet)
{
    const uint32_t bytes = network_packet_bytes(network, packet);
    const uint32_t flit_bytes = network->router->config.flit_bytes;
    return bytes <= flit_bytes ? 1 : (bytes - 1) / flit_bytes + 1;
}

static uint32_t flits_from(const struct network *network, const struct queue *queue, uint32_t first)
{
    uint32_t flits = 0;
    for (uint32_t place = first; place < queue->count; place++)
        flits += flits_of(network, queue_at(queue, place));
    return flits;
}

/* It is written either way, which spares the host a branch that it could not predict. */
static inline void list_add_if(struct port_list *list, uint32_t port, bool condition)
{
    list->ports[list->count] = (uint16_t)port;
    list->count += condition;
}

static inline void list_add(struct port_list *list, uint32_t port)
{
    list_add_if(list, port, true);
}

/* Empties a list, and runs the statement for each port that it had. That may put its port back. */
// NOLINTBEGIN(bugprone-macro-parentheses): `port` is a name that it declares
#define FOR_EACH_TAKEN(port, list)                                                        \
    for (uint32_t port##_end = (list)->count, port##_place = (list)->count = 0, port = 0; \
         port##_place < port##_end && (port = (list)->ports[port##_place], true); port##_place++)
// NOLINTEND(bugprone-macro-parentheses)

/* ---- The nodes ---- */

uint32_t router_source_flits(const struct network *network, uint32_t input)
{
    struct router_input *port = &network->router->inputs[input];
    const struct queue *source = &network->inputs[input].queue;
    port->source_flits += flits_from(network, source, port->counted);
    port->counted = source->count;
    return port->source_flits;
}

bool router_has_room(const struct network *network, uint32_t input, const struct packet *packet)
{
    if (network->router->noc)
        return noc_has_room(network->router->noc, input, packet);
    const uint32_t held = router_source_flits(network, input) + network->inputs[input].left_early;
    return held + flits_of(network, packet) <= network->router->config.input_flits;
}

void router_expect(struct router *router, uint32_t input)
{
    if (!router->noc)
        list_add(&router->sources, input);
}

/* False if no flit can leave the source. */
static inline bool inject(const struct network *network, struct router_input *port,
                          struct queue *source, uint64_t now)
{
    if (!port->credits || (!port->injecting && queue_head(source)->due > now))
        return false;
    port->source_flits += flits_from(network, source, port->counted);
    if (!port->injecting)
        port->injecting = flits_of(network, queue_push(&port->packets, queue_pop(source)));
    port->counted = source->count;
    port->injecting--;
    port->source_flits--;
    port->credits--;
    return true;
}

static inline void inject_flits(const struct network *network, struct wires *wires, uint64_t now)
{
    struct router *router = network->router;
    FOR_EACH_TAKEN (input, &router->sources) {
        struct network_input *source = &network->inputs[input];
        struct router_input *port = &router->inputs[input];
        if (inject(network, port, &source->queue, now))
            list_add(&wires->flits_in, input);
        source->is_known = source->queue.count | port->injecting;
        list_add_if(&router->sources, input, source->is_known);
    }
    router->credits_out += wires->flits_in.count;
}

static inline bool boundary_has_room(const struct network *network,
                                     const struct router_output *port, const struct queue *boundary)
{
    const struct router *router = network->router;
    const uint32_t room = router->config.boundary_flits - port->assembled;
    return boundary->count * router->largest_packet < room ||
           flits_from(network, boundary, 0) < room;
}

static inline void eject(struct network *network, uint32_t output, uint64_t now)
{
    struct router_output *port = &network->router->outputs[output];
    port->ejected--;
    if (++port->assembled < flits_of(network, queue_head(&port->packets)))
        return;
    port->assembled = 0;
    queue_push(&network->outputs[output].queue, queue_pop(&port->packets))->due =
        now + network->latency;
    port_set_add(&network->delivered, output);
}

static inline void eject_flits(struct network *network, struct wires *wires, uint64_t now)
{
    struct router *router = network->router;
    FOR_EACH_TAKEN (output, &router->with_ejected) {
        const struct router_output *port = &router->outputs[output];
        if (boundary_has_room(network, port, &network->outputs[output].queue)) {
            eject(network, output, now);
            list_add(&wires->credits_to_switch, output);
        }
        list_add_if(&router->with_ejected, output, port->ejected);
    }
}

uint32_t router_output_room(const struct network *network, uint32_t output)
{
    const struct router *router = network->router;
    return router->config.boundary_flits - router->outputs[output].assembled -
           flits_from(network, &network->outputs[output].queue, 0);
}

uint32_t router_idle_output_room(const struct router *router)
{
    return router->config.boundary_flits + 1 - router->largest_packet;
}

/* ---- An internal step ---- */

static inline void route(const struct network *network, uint32_t input)
{
    struct router *router = network->router;
    const uint32_t output =
        network_destination(network, queue_head(&router->inputs[input].packets));
    struct router_output *port = &router->outputs[output];
    list_add_if(&router->wanted, output, !port->asker_count & (port->holder == NO_INPUT));
    port_set_add(&port->askers, input);
    port->asker_count++;
    port->last_asker = input;
}

/* An input asks for one output only, so of iSLIP just the outputs' round robin is left. A lone
 * asker is found from anywhere, and soonest from where it is likely to be. */
static inline void grant_channel(const struct network *network, struct router_output *port)
{
    const uint32_t words = (uint32_t)divide_up(network->input_count, 64);
    const uint32_t start = --port->asker_count ? port->next_asker : port->last_asker;
    port->holder = port_set_next(&port->askers, start, words);
    port->next_asker = port->holder + 1 < network->input_count ? port->holder + 1 : 0;
    port_set_remove(&port->askers, port->holder);
    const struct packet *packet = queue_pop(&network->router->inputs[port->holder].packets);
    port->switching = flits_of(network, queue_push(&port->packets, packet));
}

/* Only the channel's holder can want this output of the switch, so there is nothing to arbitrate.
 */
static inline void switch_flit(struct router *router, uint32_t output)
{
    struct router_output *to = &router->outputs[output];
    const uint32_t input = to->holder;
    struct router_input *from = &router->inputs[input];
    if (!from->buffered || !to->credits)
        return;
    from->buffered--;
    list_add_if(&router->owing, input, !from->credits_owed++);
    to->credits--;
    router->credits_out++;
    list_add_if(&router->to_send, output, !to->buffered++);
    if (--to->switching)
        return;
    to->holder = NO_INPUT;
    from->routed = from->buffered;
    list_add_if(&router->to_route, input, from->routed);
}

/* A packet takes one step to be granted its output, then one for each flit. */
static inline void step(const struct network *network)
{
    struct router *router = network->router;
    FOR_EACH_TAKEN (input, &router->to_route)
        route(network, input);
    FOR_EACH_TAKEN (output, &router->wanted) {
        struct router_output *port = &router->outputs[output];
        if (port->holder != NO_INPUT)
            switch_flit(router, output);
        else
            grant_channel(network, port);
        list_add_if(&router->wanted, output, port->asker_count | (port->holder != NO_INPUT));
    }
}

/* ---- The wires ---- */

static inline void receive(struct router *router, struct wires *wires)
{
    router->credits_out -= wires->credits_to_sources.count + wires->credits_to_switch.count;
    FOR_EACH_TAKEN (input, &wires->credits_to_sources)
        router->inputs[input].credits++;
    FOR_EACH_TAKEN (output, &wires->credits_to_switch)
        router->outputs[output].credits++;
    FOR_EACH_TAKEN (input, &wires->flits_in) {
        struct router_input *port = &router->inputs[input];
        port->buffered++;
        list_add_if(&router->to_route, input, !port->routed);
        port->routed = true;
    }
    FOR_EACH_TAKEN (output, &wires->flits_out)
        list_add_if(&router->with_ejected, output, !router->outputs[output].ejected++);
}

static inline void send_flits(struct router *router, struct wires *wires)
{
    FOR_EACH_TAKEN (output, &router->to_send) {
        list_add(&wires->flits_out, output);
        list_add_if(&router->to_send, output, --router->outputs[output].buffered);
    }
}

static inline void send_credits(struct router *router, struct wires *wires)
{
    FOR_EACH_TAKEN (input, &router->owing) {
        list_add(&wires->credits_to_sources, input);
        list_add_if(&router->owing, input, --router->inputs[input].credits_owed);
    }
}

/* ---- A cycle ---- */

bool router_can_run_ahead(const struct router *router)
{
    return !router->noc;
}

bool router_is_idle(const struct router *router)
{
    return !router->noc && !router->sources.count && !router->credits_out;
}

/* A flit takes a step to cross the switch, so one that starts in the second misses the wire. */
FLATTENED static void run_cycle(struct network *network, uint64_t now)
{
    struct router *router = network->router;
    struct wires *wires = &router->wires[router->turn++ % WIRE_CYCLES];
    receive(router, wires);
    inject_flits(network, wires, now);
    eject_flits(network, wires, now);
    step(network);
    send_flits(router, wires);
    step(network);
    send_credits(router, wires);
}

void router_cycle(struct network *network, uint64_t now)
{
    if (network->router->noc)
        noc_cycle(network->router->noc, now);
    else if (!router_is_idle(network->router))
        run_cycle(network, now);
}

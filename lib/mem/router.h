/* BookSim's network as GPGPU-Sim's .icnt files set it up: one input-queued router with one virtual
 * channel, iSLIP allocators, and two internal steps to a network cycle.
 *
 *   source queue -> wire -> input buffer -> switch -> output buffer -> wire -> ejection -> boundary
 *        ^------- credits ------'              ^------------------ credits --------'
 *
 * A wire carries one flit or credit a cycle and takes two cycles. An unhindered flit takes five in
 * all. The source queues and the boundary buffers are the network's inputs and outputs.
 *
 * Any other of BookSim's networks is handed on to noc.h, which is this one's plain twin.
 *
 * Credits tie the receivers to the senders, so either may run ahead only while buffers have room.
 */
#ifndef MEM_ROUTER_H
#define MEM_ROUTER_H

#include "base/region.h"
#include "config/config.h"
#include "mem/packet.h"

struct network;

/* Null when out of memory. */
MUST_CHECK struct router *router_create(struct network *network, const struct config *config,
                                        struct region *region);

/* Whether all the packet's flits fit in the source queue. */
bool router_has_room(const struct network *network, uint32_t input, const struct packet *packet);

/* For an input that it had not known to have a packet. */
void router_expect(struct router *router, uint32_t input);

/* False if what it gives a receiver depends on when that takes the packets before, even with room
 * to spare. */
bool router_can_run_ahead(const struct router *router);

/* If it can: the flits in a source queue. At most one leaves in a cycle. */
uint32_t router_source_flits(const struct network *network, uint32_t input);

/* Likewise, the flits that a boundary buffer has room for. At most one comes in a cycle. */
uint32_t router_output_room(const struct network *network, uint32_t output);
uint32_t router_idle_output_room(const struct router *router); /* with no whole packet in it */

/* True if its cycles would change nothing until a packet is sent. */
bool router_is_idle(const struct router *router);

/* Otherwise, to be called in every network cycle. `now` is the core cycle. */
void router_cycle(struct network *network, uint64_t now);

#endif

/* GPGPU-Sim's built-in crossbar. In each round of a cycle, each output takes one packet from among
 * the inputs whose first packet is for it. tests/unit/crossbar.c has its plain twin, which looks at
 * every input for every output. */
#ifndef MEM_CROSSBAR_H
#define MEM_CROSSBAR_H

#include "mem/network.h"

/* False when out of memory. */
MUST_CHECK bool crossbar_init(struct network *network, const struct config *config,
                              struct region *region);

/* For an input that it had not known to have a packet. */
void crossbar_expect(struct network *network, uint32_t input);

/* Network cycle number `cycle`, in core cycle `now`. */
void crossbar_cycle(struct network *network, uint64_t cycle, uint64_t now);

/* Where the network has the core's clock: the cycles from `first` to before `end`. */
void crossbar_run(struct network *network, uint64_t first, uint64_t end);

#endif

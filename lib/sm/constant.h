/* The constant cache, which an SM has only under gpusim_const_tex_caches. */
#ifndef SM_CONSTANT_H
#define SM_CONSTANT_H

#include "sm/state.h"

struct constant_unit {
    struct cache cache;
    struct queue lookups;
    struct pool loads; /* of struct warp_inst */
};

void constant_issue(struct sm *sm, struct warp_inst *inst);
void constant_take_reply(struct sm *sm, const struct packet *reply, uint64_t now);

/* Runs before the load/store unit. Returns the GPU's cycle in which it next has work. */
uint64_t constant_cycle(struct sm *sm);

#endif

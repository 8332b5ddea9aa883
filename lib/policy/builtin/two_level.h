/* The two-level scheduler's queue turns even when nothing issues, so it cannot simply be left to
 * sleep as the other schedulers are. With this, its SM works out afterwards what it has missed. */
#ifndef POLICY_BUILTIN_TWO_LEVEL_H
#define POLICY_BUILTIN_TWO_LEVEL_H

#include "policy/gpusim_plugin.h"

extern const struct gpusim_policy policy_two_level;

/* How things stood when a scheduler fell asleep, with no warp ready. The sets are of warps. */
struct two_level_sleep {
    uint64_t since;      /* the first of the SM's cycles that it has missed; 0 if it is awake */
    uint64_t stayers;    /* they keep a place once they have one */
    uint64_t loaded;     /* they have an instruction */
    uint64_t unhindered; /* and its registers */
};

/* Cycles in which a warp of each of those sets had a place. */
struct two_level_tally {
    uint64_t loaded, unhindered;
};

struct two_level_sleep *two_level_sleep_of(const struct gpusim_self *self, uint32_t scheduler);

/* Leaves a sleeping scheduler as that many calls of its pick_warp would have. */
struct two_level_tally two_level_skip(struct gpusim_self *self, uint32_t scheduler,
                                      uint64_t cycles);

#endif

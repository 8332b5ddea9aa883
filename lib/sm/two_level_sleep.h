/* Lets an SM sleep under the two-level scheduler: see policy/builtin/two_level.h. */
#ifndef SM_TWO_LEVEL_SLEEP_H
#define SM_TWO_LEVEL_SLEEP_H

#include "sm/sm.h"

/* Call once the SM has its policies. It does nothing to a plain SM, or under another scheduler. */
void two_level_let_sleep(struct sm *sm);

/* Brings the sleeping schedulers up to the SM's cycle `clock`, if it has let them sleep. */
void two_level_settle(struct sm *sm, uint64_t clock);

#endif

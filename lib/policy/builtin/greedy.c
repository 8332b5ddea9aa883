/* The warp schedulers that go by age, most of which stay with one warp until it stalls. */
#include "base/bits.h"
#include "policy/gpusim_plugin.h"

/* The warp that a greedy policy tries first. */
static uint32_t favourite(const struct gpusim_scheduler *scheduler)
{
    return scheduler->last == GPUSIM_NONE ? lowest_bit(scheduler->own) : scheduler->last;
}

static uint32_t oldest_first(struct gpusim_self *self, struct gpusim_scheduler *scheduler)
{
    (void)self;
    return gpusim_oldest(scheduler, scheduler->ready);
}

static uint32_t greedy_then_oldest(struct gpusim_self *self, struct gpusim_scheduler *scheduler)
{
    if (!scheduler->ready)
        return GPUSIM_NONE;
    const uint32_t warp = favourite(scheduler);
    return scheduler->ready & bit(warp) ? warp : oldest_first(self, scheduler);
}

static uint32_t greedy_then_youngest(struct gpusim_self *self, struct gpusim_scheduler *scheduler)
{
    (void)self;
    const uint64_t last = scheduler->ready & gpusim_bit(scheduler->last);
    const uint64_t warps = last | only_if(!last, scheduler->ready);
    uint32_t youngest = gpusim_lowest(warps);
    FOR_EACH_BIT (slot, warps & (warps - 1))
        youngest = scheduler->age[slot] > scheduler->age[youngest] ? (uint32_t)slot : youngest;
    return youngest;
}

/* Greedy, then oldest, among only the N oldest active warps. One that waits for a register keeps
 * its place among them. */
static uint32_t limit_warps(struct gpusim_self *self, struct gpusim_scheduler *scheduler)
{
    uint64_t allowed = 0;
    for (uint32_t i = 0; i < self->parameter && (scheduler->active & ~allowed); i++)
        allowed |= gpusim_bit(gpusim_oldest(scheduler, scheduler->active & ~allowed));

    const uint32_t warp = favourite(scheduler);
    scheduler->considered = allowed | bit(warp);
    return scheduler->ready & bit(warp) ? warp
                                        : gpusim_oldest(scheduler, scheduler->ready & allowed);
}

const struct gpusim_policy policy_old = {.name = "old", .sleeps = true, .pick_warp = oldest_first};
const struct gpusim_policy policy_gto = {
    .name = "gto", .sleeps = true, .pick_warp = greedy_then_oldest};
const struct gpusim_policy policy_gty = {
    .name = "gty", .sleeps = true, .pick_warp = greedy_then_youngest};
const struct gpusim_policy policy_warp_limiting = {
    .name = "warp_limiting", .sleeps = true, .pick_warp = limit_warps};

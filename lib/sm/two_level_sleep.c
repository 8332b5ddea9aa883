#include "sm/two_level_sleep.h"

#include "policy/builtin/two_level.h"
#include "sm/state.h"

/* GPGPU-Sim's kind of stall depends on which warps have places, and stall_settle will count all
 * these cycles as the kind that the scheduler fell asleep in. */
static void catch_up(struct sm *sm, uint32_t index, struct two_level_sleep *sleep, uint64_t clock)
{
    if (!sleep->since || clock <= sleep->since)
        return;
    const struct scheduler *scheduler = &sm->schedulers[index];
    const uint64_t cycles = clock - sleep->since;
    const struct two_level_tally tally = two_level_skip(sm->picker, index, cycles);
    uint64_t *log = sm->counters[scheduler->kernel_slot].log;
    log[scheduler->log] -= cycles;
    log[LOG_NO_INSTRUCTION] += cycles - tally.loaded;
    log[LOG_SCOREBOARD] += tally.loaded - tally.unhindered;
    log[LOG_NO_LATCH] += tally.unhindered;
    sleep->since = clock;
}

/* Whatever changes one of these sets also wakes the scheduler. */
static struct two_level_sleep fall_asleep(const struct sm *sm, uint64_t active)
{
    const uint64_t loaded = active & sm->ready.fetched;
    uint64_t stayers = active;
    FOR_EACH_BIT (slot, active)
        stayers ^= (uint64_t)sm->model->pipeline->reads_long_operation(sm, (uint32_t)slot) << slot;
    return (struct two_level_sleep){.since = sm->clock + 1,
                                    .stayers = stayers,
                                    .loaded = loaded,
                                    .unhindered = loaded & ~warps_awaiting_registers(sm)};
}

/* A warp that is ready, or whose fence can end, need only wait for its place. So while there is one
 * the scheduler stays awake, as it does to explain each demotion to a debug stream. */
static uint32_t pick_or_sleep(struct gpusim_self *self, struct gpusim_scheduler *shown)
{
    struct sm *sm = ((struct policy_instance *)self)->unit->sm;
    struct two_level_sleep *sleep = two_level_sleep_of(self, shown->index);
    catch_up(sm, shown->index, sleep, sm->clock);
    sm->picker_sleeps = !shown->ready && !shown->unfenced && !self->debugging;
    if (sm->picker_sleeps)
        *sleep = fall_asleep(sm, shown->active);
    else
        sleep->since = 0;
    return policy_two_level.pick_warp(self, shown);
}

void two_level_let_sleep(struct sm *sm)
{
    if (sm->pick_warp == policy_two_level.pick_warp && !sm->model->plain)
        sm->pick_warp = pick_or_sleep;
}

void two_level_settle(struct sm *sm, uint64_t clock)
{
    for (uint32_t i = 0; sm->pick_warp == pick_or_sleep && i < sm->model->config.schedulers; i++)
        catch_up(sm, i, two_level_sleep_of(sm->picker, i), clock);
}

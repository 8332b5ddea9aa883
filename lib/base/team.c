#include "base/team.h"

#include "base/bits.h"
#include "base/region.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Tasks come a millisecond or so apart, and waking a sleeper costs a good part of that. So a
 * waiting thread spins, then offers its processor to others, and only then sleeps. */
enum { TURNS_SPINNING = 200, TURNS_BEFORE_SLEEP = 2000 };

struct member {
    /* The tasks of its share that nobody has begun: the first in the low half, the end above. */
    _Alignas(HOST_LINE_BYTES) _Atomic uint64_t share;
    uint32_t done; /* tasks that it has yet to take off `unfinished` */
    struct team *team;
    pthread_t thread;
};

struct team {
    _Alignas(HOST_LINE_BYTES) _Atomic uint32_t unfinished;
    _Alignas(HOST_LINE_BYTES) _Atomic uint64_t round;
    _Atomic uint32_t sleepers;
    _Atomic uint32_t size;
    _Atomic bool disbanded;
    team_task *task;
    team_chore *chore;
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t roused;
    struct member members[];
};

void team_wait_a_moment(uint32_t *turns)
{
    if (++*turns > TURNS_SPINNING)
        sched_yield();
#if defined(__x86_64__)
    else
        __builtin_ia32_pause();
#endif
}

/* The owner takes from the front of a share and the others from the back. */
static bool claim(struct member *owner, bool from_front, uint32_t *index)
{
    uint64_t share = atomic_load(&owner->share);
    while ((uint32_t)share < share >> 32) {
        const uint64_t rest = from_front ? share + 1 : share - bit(32);
        if (atomic_compare_exchange_weak(&owner->share, &share, rest)) {
            *index = (uint32_t)(from_front ? share : rest >> 32);
            return true;
        }
    }
    return false;
}

bool team_take_also(struct team *team, uint32_t self, uint32_t index)
{
    struct member *member = &team->members[self];
    uint64_t share = atomic_load(&member->share);
    const bool taken = (uint32_t)share == index && index < share >> 32 &&
                       atomic_compare_exchange_strong(&member->share, &share, share + 1);
    member->done += taken;
    return taken;
}

static void work(struct team *team, uint32_t self)
{
    const uint32_t size = team->size;
    uint32_t *done = &team->members[self].done;
    for (uint32_t i = 0; i < size; i++)
        for (uint32_t index = 0; claim(&team->members[(self + i) % size], i == 0, &index); ++*done)
            team->task(team->context, index);
    if (*done)
        atomic_fetch_sub(&team->unfinished, *done);
    *done = 0;
}

static void sleep_through(struct team *team, uint64_t round)
{
    pthread_mutex_lock(&team->lock);
    team->sleepers++;
    while (team->round == round)
        pthread_cond_wait(&team->roused, &team->lock);
    team->sleepers--;
    pthread_mutex_unlock(&team->lock);
}

static void *serve(void *argument)
{
    struct member *self = argument;
    struct team *team = self->team;
    for (uint64_t round = team->round; !team->disbanded; round = team->round) {
        work(team, (uint32_t)(self - team->members));
        while (team->round == round && team->chore(team->context))
            continue;
        for (uint32_t turns = 0; team->round == round && turns < TURNS_BEFORE_SLEEP;)
            team_wait_a_moment(&turns);
        if (team->round == round)
            sleep_through(team, round);
    }
    return NULL;
}

void team_rouse(struct team *team)
{
    team->round++;
    if (!team->sleepers)
        return;
    pthread_mutex_lock(&team->lock);
    pthread_cond_broadcast(&team->roused);
    pthread_mutex_unlock(&team->lock);
}

void team_run(struct team *team, team_task *task, uint32_t count)
{
    const uint64_t size = team->size;
    team->task = task;
    team->unfinished = count;
    for (uint64_t i = 0; i < size; i++)
        team->members[i].share = count * (i + 1) / size << 32 | count * i / size;
    team_rouse(team);
    work(team, 0);
    for (uint32_t turns = 0; team->unfinished;)
        team_wait_a_moment(&turns);
}

static uint32_t useful_size(uint32_t size)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return size;
    return (uint32_t)min_u64(size, max_u64(2, (uint64_t)CPU_COUNT(&allowed)));
}

struct team *team_create(uint32_t size, team_chore *chore, void *context)
{
    size = useful_size(size);
    struct team *team = aligned_alloc(HOST_LINE_BYTES, sizeof *team + size * sizeof(struct member));
    if (!team)
        return NULL;
    *team = (struct team){.size = 1,
                          .chore = chore,
                          .context = context,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .roused = PTHREAD_COND_INITIALIZER};
    for (uint32_t i = 0; i < size; i++)
        team->members[i] = (struct member){.team = team};
    for (struct member *member = &team->members[1]; team->size < size; member++, team->size++)
        if (pthread_create(&member->thread, NULL, serve, member) != 0)
            break;
    return team;
}

void team_destroy(struct team *team)
{
    if (!team)
        return;
    team->disbanded = true;
    team_rouse(team);
    for (uint32_t i = 1; i < team->size; i++)
        pthread_join(team->members[i].thread, NULL);
    free(team);
}

uint32_t team_size(const struct team *team)
{
    return team->size;
}

uint32_t team_self(const struct team *team)
{
    uint32_t self = team->size - 1;
    while (self && !pthread_equal(team->members[self].thread, pthread_self()))
        self--;
    return self;
}

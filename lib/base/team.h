/* Threads that share out numbered tasks with the thread that made them. */
#ifndef BASE_TEAM_H
#define BASE_TEAM_H

#include "base/error.h"

enum { TEAM_MAX_SIZE = 1024 }; /* the most threads that a user may ask for */

struct team;

typedef void team_task(void *context, uint32_t index);

/* What members do between tasks. Returns false if there was nothing to do. */
typedef bool team_chore(void *context);

/* Of `size` threads, the caller among them, but no more than the processors that it may use (or
 * two), nor than the system will start. Null when out of memory. */
MUST_CHECK struct team *team_create(uint32_t size, team_chore *chore, void *context);
void team_destroy(struct team *team);

uint32_t team_size(const struct team *team);

/* Which member is calling, from 0 for the thread that made them. */
uint32_t team_self(const struct team *team);

/* Runs tasks 0 to `count` - 1 and returns when all are done. A member starts on the same share each
 * time, so that its cache stays warm, and then takes from the others' shares. No task waits for a
 * member that has not begun it. */
void team_run(struct team *team, team_task *task, uint32_t count);

/* For member `self`, within a task: takes on task `index` too, as a part of this one. False unless
 * that is the next of its own share. */
bool team_take_also(struct team *team, uint32_t self, uint32_t index);

/* Tells the members that there are chores. */
void team_rouse(struct team *team);

/* One turn of a loop that waits for another thread. `turns` starts at 0. */
void team_wait_a_moment(uint32_t *turns);

#endif

/* A thread that compresses whatever comes through a pipe. The pipe is a real one, so a child
 * process can write to it too. */
#ifndef BASE_PACKER_H
#define BASE_PACKER_H

#include "base/codec.h"

#include <stdio.h>
#include <sys/types.h>

struct packer;

/* Sets `*plain` to the pipe's writing end. Null with errno on failure. */
struct packer *packer_start(FILE *target, const struct codec *codec, FILE **plain);

/* The errno of the first failure so far, or 0. */
int packer_failure(const struct packer *packer);

/* Call it after closing the pipe. It flushes `target`, frees the packer, and returns as above. */
int packer_finish(struct packer *packer);

/* As fork, at a moment when no packer is at work. A lock that one held then, such as an
 * allocator's, would stay locked in the child for ever. The child can start no packer. */
pid_t packer_fork(void);

#endif

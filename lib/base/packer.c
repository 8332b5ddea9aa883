#include "base/packer.h"

#include "base/compress.h"
#include "base/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { PIECE_SIZE = 64 << 10 };

struct packer {
    pthread_t thread;
    sem_t started;
    int pipe; /* its reading end */
    FILE *target;
    const struct codec *codec;
    atomic_int failure;
};

static void note_failure(struct packer *packer)
{
    if (!packer->failure)
        packer->failure = errno ? errno : EIO;
}

/* Every packer holds this, except while it waits for text. */
static pthread_rwlock_t at_work = PTHREAD_RWLOCK_INITIALIZER;

static ssize_t await_piece(const struct packer *packer, char *piece)
{
    pthread_rwlock_unlock(&at_work);
    const ssize_t size = TEMP_FAILURE_RETRY(read(packer->pipe, piece, PIECE_SIZE));
    pthread_rwlock_rdlock(&at_work);
    return size;
}

/* It reads on after a failure, or the writer would die of a broken pipe with no message. */
static void *pack(void *context)
{
    struct packer *packer = context;
    const sigset_t fatal = staging_fatal_signals();
    pthread_sigmask(SIG_BLOCK, &fatal, NULL);
    pthread_rwlock_rdlock(&at_work);
    sem_post(&packer->started);
    FILE *text = compress_into(packer->target, packer->codec);
    if (!text)
        note_failure(packer);
    char piece[PIECE_SIZE];
    for (ssize_t size = 0; (size = await_piece(packer, piece)) > 0;)
        if (!packer->failure && (!fwrite(piece, (size_t)size, 1, text) || ferror(packer->target)))
            note_failure(packer);
    if ((text && fclose(text) != 0) || fflush(packer->target) != 0 || ferror(packer->target))
        note_failure(packer);
    pthread_rwlock_unlock(&at_work);
    return NULL;
}

pid_t packer_fork(void)
{
    pthread_rwlock_wrlock(&at_work);
    const pid_t child = fork();
    if (child != 0)
        pthread_rwlock_unlock(&at_work);
    return child;
}

struct packer *packer_start(FILE *target, const struct codec *codec, FILE **plain)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    struct packer *packer = malloc(sizeof *packer);
    *plain = packer ? fdopen(ends[1], "w") : NULL;
    if (*plain) {
        *packer = (struct packer){.pipe = ends[0], .target = target, .codec = codec};
        sem_init(&packer->started, 0, 0);
        errno = pthread_create(&packer->thread, NULL, pack, packer);
        if (!errno) {
            TEMP_FAILURE_RETRY(sem_wait(&packer->started));
            return packer;
        }
    }
    (void)(*plain ? fclose(*plain) : close(ends[1]));
    close(ends[0]);
    free(packer);
    return NULL;
}

int packer_failure(const struct packer *packer)
{
    return packer->failure;
}

int packer_finish(struct packer *packer)
{
    pthread_join(packer->thread, NULL);
    const int failure = packer->failure;
    close(packer->pipe);
    free(packer);
    return failure;
}

#include "run/checkpoint/file.h"

#include "base/bits.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/staging.h"
#include "trace/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define MAGIC "gpusim checkpoint\n"

enum { MAGIC_SIZE = sizeof MAGIC - 1, PIECE_SIZE = 1 << 20, LEVEL = 1 };

char *checkpoint_pack(struct span plain, uint64_t *size)
{
    const size_t most = ZSTD_compressBound(span_size(plain));
    char *packed = malloc(most);
    *size = packed ? ZSTD_compress(packed, most, plain.start, span_size(plain), LEVEL) : 0;
    if (!ZSTD_isError(*size))
        return packed;
    free(packed);
    return NULL;
}

char *checkpoint_unpack(struct span packed, uint64_t *size)
{
    *size = ZSTD_getFrameContentSize(packed.start, span_size(packed));
    char *plain = *size < ZSTD_CONTENTSIZE_ERROR ? malloc(*size + 1) : NULL;
    if (plain && ZSTD_decompress(plain, *size, packed.start, span_size(packed)) == *size)
        return plain;
    free(plain);
    return NULL;
}

/* ---- The transcript: each piece is its size, then its bytes ---- */

bool transcript_add(struct transcript *transcript, struct span text)
{
    uint64_t size = 0;
    char *packed = checkpoint_pack(text, &size);
    const bool ok = packed &&
                    scratch_write(transcript->fd, &size, sizeof size, transcript->bytes) &&
                    scratch_write(transcript->fd, packed, size, transcript->bytes + sizeof size);
    transcript->bytes += ok ? sizeof size + size : 0;
    free(packed);
    return ok;
}

static bool take(struct file_cursor *cursor, void *bytes, size_t size)
{
    const void *taken = file_cursor_take(cursor, size);
    if (taken)
        memcpy(bytes, taken, size);
    return taken != NULL;
}

bool transcript_play(const struct transcript *transcript, FILE *file, struct error *error)
{
    struct file_cursor cursor = {.fd = transcript->fd, .limit = transcript->bytes};
    bool ok = true;
    while (ok && cursor.offset < cursor.limit) {
        uint64_t size = 0;
        const char *packed =
            take(&cursor, &size, sizeof size) ? file_cursor_take(&cursor, size) : NULL;
        char *text = packed ? checkpoint_unpack((struct span){packed, packed + size}, &size) : NULL;
        ok = text != NULL;
        if (ok)
            fwrite(text, 1, size, file);
        free(text);
    }
    free(cursor.buffer);
    return ok || FAIL_SCRATCH(error);
}

/* ---- The file ---- */

/* Bytes go to `fd` if it is open, and always into the checksum. */
struct target {
    int fd;
    uint64_t offset;
    uint64_t crc;
};

static bool put(struct target *target, const void *bytes, size_t size)
{
    target->crc = trace_digest_bytes(target->crc, bytes, size);
    target->offset += size;
    return target->fd < 0 || scratch_write(target->fd, bytes, size, target->offset - size);
}

static bool put_range(struct target *target, int fd, uint64_t offset, uint64_t size)
{
    struct file_cursor cursor = {.fd = fd, .offset = offset, .limit = offset + size};
    bool ok = true;
    while (ok && cursor.offset < cursor.limit) {
        const size_t count = min_u64(cursor.limit - cursor.offset, PIECE_SIZE);
        const void *bytes = file_cursor_take(&cursor, count);
        ok = bytes && put(target, bytes, count);
    }
    free(cursor.buffer);
    return ok;
}

bool snapshot_write(const struct snapshot *snapshot, int transcript_fd, const char *path)
{
    char *name = path_follow_links(path);
    struct target file = {.fd = name ? staging_open(name) : -1};
    bool ok = file.fd >= 0 && put(&file, MAGIC, MAGIC_SIZE) &&
              put(&file, &snapshot->head, sizeof snapshot->head) &&
              put_range(&file, transcript_fd, 0, snapshot->head.transcript_bytes) &&
              put(&file, snapshot->state, snapshot->head.state_bytes);
    const uint64_t crc = file.crc;
    ok = ok && put(&file, &crc, sizeof crc) && fdatasync(file.fd) == 0 &&
         staging_publish(file.fd, name);
    const int reason = errno;
    if (file.fd >= 0)
        close(file.fd);
    free(name);
    errno = reason;
    return ok;
}

static bool has_its_checksum(struct file_cursor *cursor)
{
    struct target sum = {.fd = -1};
    uint64_t crc = 0;
    cursor->offset = cursor->limit - min_u64(cursor->limit, sizeof crc);
    return put_range(&sum, cursor->fd, 0, cursor->offset) && take(cursor, &crc, sizeof crc) &&
           crc == sum.crc;
}

static bool read_sound_file(struct snapshot *snapshot, struct transcript *transcript,
                            struct file_cursor *cursor)
{
    const struct snapshot_head *head = &snapshot->head;
    cursor->offset = MAGIC_SIZE;
    if (!take(cursor, &snapshot->head, sizeof *head) ||
        !put_range(&(struct target){.fd = transcript->fd}, cursor->fd, cursor->offset,
                   head->transcript_bytes))
        return false;
    transcript->bytes = head->transcript_bytes;
    cursor->offset += head->transcript_bytes;
    snapshot->state = malloc(head->state_bytes);
    return snapshot->state && take(cursor, snapshot->state, head->state_bytes);
}

/* Returns what is wrong with the file, or null. The build's hash is the first thing in the head. */
static const char *judge(struct file_cursor *cursor, uint64_t build)
{
    char magic[MAGIC_SIZE];
    const size_t size = min_u64(cursor->limit, MAGIC_SIZE);
    uint64_t its_build = 0;
    if (!take(cursor, magic, size) || memcmp(magic, MAGIC, size) != 0)
        return "this is not a checkpoint, or its start is damaged; name another file";
    if (!take(cursor, &its_build, sizeof its_build) || !has_its_checksum(cursor))
        return "this checkpoint is cut short or damaged; remove it to start again";
    return its_build == build ? NULL
                              : "this checkpoint is from another build of gpusim; run that build, "
                                "or remove the checkpoint to start again";
}

bool snapshot_read(struct snapshot *snapshot, struct transcript *transcript, const char *path,
                   uint64_t build, struct error *error)
{
    const struct position where = {path, 0};
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT ||
               FAIL(error, STATUS_INPUT, where, "cannot open: %s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return FAIL(error, STATUS_USAGE, where, "a checkpoint must be an ordinary file");
    if (!status.st_size)
        return true;
    struct file_cursor cursor = {.fd = open(path, O_RDONLY | O_CLOEXEC),
                                 .limit = (uint64_t)status.st_size};
    if (cursor.fd < 0)
        return FAIL(error, STATUS_INPUT, where, "cannot open: %s", strerror(errno));
    const char *problem = judge(&cursor, build);
    const bool ok = problem
                        ? FAIL(error, STATUS_INPUT, where, "%s", problem)
                        : read_sound_file(snapshot, transcript, &cursor) ||
                              FAIL(error, STATUS_INPUT, where, "cannot load: %s", strerror(errno));
    close(cursor.fd);
    free(cursor.buffer);
    return ok;
}

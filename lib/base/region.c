#include "base/region.h"

#include "base/bits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CHUNK_BYTES = 32 << 20 };

/* Huge pages spare hundreds of faults each, but cost in full when first touched. So the tables,
 * which only a busy unit touches, lie apart from the fields that every unit sets up. The tables of
 * a large cache, much of which a short run never reaches, stay on small pages. */
enum { TABLE_ITEMS = 128, SPARSE_BYTES = 56 << 10 };

/* Smaller scraps are not worth a search for their neighbours, nor are older ones. */
enum { JOINED_BYTES = 3072, RECENT_SCRAPS = 32 };

/* It starts the memory that it describes. */
struct region_chunk {
    _Alignas(HOST_LINE_BYTES) struct region_chunk *next;
    size_t bytes;
};

struct region_scrap {
    struct region_scrap *next;
    size_t bytes;
};

void region_init(struct region *region)
{
    *region = (struct region){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void region_free(struct region *region)
{
    for (struct region_chunk *chunk = region->chunks, *next = NULL; chunk; chunk = next) {
        next = chunk->next;
        munmap(chunk, chunk->bytes);
    }
}

/* At `address`, unless that is null. Null on failure. */
static void *map(void *address, size_t bytes)
{
    void *memory = mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED && (!address || memory == address))
        return memory;
    if (memory != MAP_FAILED)
        munmap(memory, bytes);
    return NULL;
}

/* The first is far from all that Linux places by itself. The second is for smaller address spaces.
 */
void region_pin(struct region *region)
{
    static const uintptr_t addresses[] = {UINT64_C(1) << 45, UINT64_C(1) << 37};
    for (size_t i = 0; !region->pinned && i < sizeof addresses / sizeof *addresses; i++) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the point is to choose the address
        region->pinned = region->pinned_end = map((void *)addresses[i], CHUNK_BYTES);
        if (region->pinned)
            munmap(region->pinned, CHUNK_BYTES);
    }
}

bool region_extend(struct region *region, size_t bytes)
{
    const size_t mapped = (size_t)(region->pinned_end - region->pinned);
    if (bytes > mapped && !map(region->pinned_end, bytes - mapped))
        return false;
    region->pinned_end = region->pinned + max_u64(bytes, mapped);
    return true;
}

static bool add_chunk(struct region *region, struct region_space *space, size_t needed)
{
    const size_t bytes = divide_up(sizeof(struct region_chunk) + needed, CHUNK_BYTES) * CHUNK_BYTES;
    struct region_chunk *chunk = map(region->pinned_end, bytes);
    if (!chunk)
        return false;
    if (region->pinned)
        region->pinned_end += bytes;
    if (space != &region->sparse)
        madvise(chunk, bytes, MADV_HUGEPAGE);
    *chunk = (struct region_chunk){region->chunks, bytes};
    region->chunks = chunk;
    *space = (struct region_space){(char *)(chunk + 1), bytes - sizeof *chunk};
    return true;
}

static size_t whole_lines(size_t count, size_t size)
{
    return divide_up(max_u64(count * size, 1), HOST_LINE_BYTES) * HOST_LINE_BYTES;
}

/* A list holds scraps of nearly one size: those that agree in their highest three bits. */
static struct region_scrap **scraps_like(struct region *region, size_t bytes)
{
    const uint32_t top = highest_bit(bytes);
    return &region->scraps[top][bytes >> (top - 2) & 3];
}

static void add_scrap(struct region *region, void *memory, size_t bytes)
{
    struct region_scrap *scrap = memory;
    *scrap = (struct region_scrap){*scraps_like(region, bytes), bytes};
    *scraps_like(region, bytes) = scrap;
}

/* Takes a recent scrap of the same size that touches `memory` off its list, and makes `memory` and
 * `bytes` those of the two together. */
static void join_neighbour(struct region *region, char **memory, size_t *bytes)
{
    struct region_scrap **link = scraps_like(region, *bytes);
    for (int tries = 0; *link && tries < RECENT_SCRAPS; link = &(*link)->next, tries++) {
        char *other = (char *)*link;
        if ((*link)->bytes == *bytes && (other + *bytes == *memory || *memory + *bytes == other)) {
            *link = (*link)->next;
            *memory = other < *memory ? other : *memory;
            *bytes *= 2;
            return;
        }
    }
}

static void *take_scrap(struct region *region, size_t bytes)
{
    struct region_scrap **first = scraps_like(region, bytes);
    struct region_scrap *scrap = *first;
    if (!scrap || scrap->bytes < bytes)
        return NULL;
    *first = scrap->next;
    return memset(scrap, 0, bytes);
}

static struct region_space *space_for(struct region *region, size_t count, size_t bytes)
{
    if (bytes >= SPARSE_BYTES)
        return &region->sparse;
    return count >= TABLE_ITEMS ? &region->tables : &region->fields;
}

static void *take_new(struct region *region, struct region_space *space, size_t bytes)
{
    if (bytes > space->left && !add_chunk(region, space, bytes)) {
        region->exhausted = true;
        return NULL;
    }
    space->next += bytes;
    space->left -= bytes;
    return space->next - bytes;
}

void *region_alloc(struct region *region, size_t count, size_t size)
{
    const size_t bytes = whole_lines(count, size);
    pthread_mutex_lock(&region->lock);
    void *memory = take_scrap(region, bytes);
    if (!memory)
        memory = take_new(region, space_for(region, count, bytes), bytes);
    pthread_mutex_unlock(&region->lock);
    return memory;
}

void *region_alloc_sparse(struct region *region, size_t count, size_t size)
{
    pthread_mutex_lock(&region->lock);
    void *memory = take_new(region, &region->sparse, whole_lines(count, size));
    pthread_mutex_unlock(&region->lock);
    return memory;
}

/* Like units outgrow their storage at about the same time. Only joined can what they leave be of
 * use to the next that doubles. */
void region_give_back(struct region *region, void *memory, size_t count, size_t size)
{
    char *start = memory;
    size_t bytes = whole_lines(count, size);
    pthread_mutex_lock(&region->lock);
    if (bytes >= JOINED_BYTES)
        join_neighbour(region, &start, &bytes);
    add_scrap(region, start, bytes);
    pthread_mutex_unlock(&region->lock);
}

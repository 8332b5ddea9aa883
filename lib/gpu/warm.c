#include "gpu/warm.h"

#include "mem/warm.h"

/* Only the end of a long record can stay in the L2. A few times its size allows for uneven sets. */
enum { TURNOVERS = 3 };

/* Where the reader's side is not known, it is far half the time. Whole lines go the same way. */
static bool was_read_far(const struct warm_run *run, uint32_t home, uint64_t address)
{
    if (run->readers & READ_BY_BOTH)
        return run->readers & (home % 2 ? READ_BY_EVEN : READ_BY_ODD);
    return run->readers && address / BLOCK_BYTES * 0x9e3779b97f4a7c15U >> 63;
}

/* How much the L2 can hold dirty: all of it, unless it cleans its oldest lines. */
static uint64_t most_dirty_bytes(const struct gpu *gpu, uint64_t l2_bytes)
{
    const struct memory_config *memory = &gpu->config.memory;
    const uint64_t cleaned_after =
        (uint64_t)gpu->slice_count * memory->dirty_lines * memory->l2.line_bytes;
    return cleaned_after ? min_u64(cleaned_after, l2_bytes) : l2_bytes;
}

static void warm_sectors(struct gpu *gpu, const struct warm_run *run, uint64_t skipped,
                         uint64_t dirty_bytes)
{
    struct warm_sector sector = {
        .is_dirty = run->written && run->written <= reuse_class(dirty_bytes - 1) + 1,
        .is_partial = run->is_partial,
        .was_read = run->readers,
    };
    for (uint64_t offset = skipped; offset < run->bytes; offset += SECTOR_BYTES) {
        sector.address = run->address + offset;
        const uint32_t home = address_slice(&gpu->map, sector.address);
        sector.was_read_far = was_read_far(run, home, sector.address);
        if (slice_warm(&gpu->slices[home], &sector, gpu_now(gpu)))
            dram_warm_row(&gpu->channels[home / gpu->config.memory.slices_per_channel].dram,
                          sector.address);
    }
}

/* Blocks go round the clusters, and then round the SMs of each. */
static void warm_code(struct gpu *gpu, const struct warm_run *run)
{
    const uint32_t clusters = gpu->config.clusters;
    const uint64_t code_id = gpu_code_id(gpu, run->name);
    for (uint64_t i = 0; i < min_u64(run->blocks, gpu->model.sm_count); i++) {
        const uint64_t block = (gpu->config.dispatch_restarts ? 0 : run->first_block) + i;
        const struct cluster *cluster = &gpu->clusters[block % clusters];
        sm_warm_code(cluster->sms[block / clusters % cluster->sm_count], code_id, run);
    }
}

/* The run as data in memory. It is empty for code that is not fetched through the L2. */
static struct warm_run in_memory(const struct gpu *gpu, const struct warm_run *run)
{
    const uint64_t base = sm_code_address(&gpu->model);
    if (run->kind == WARM_SECTORS)
        return *run;
    return (struct warm_run){base + run->address, base ? run->bytes : 0, .readers = READ_BY_BOTH};
}

void gpu_warm(struct gpu *gpu, const struct warm_run *runs, size_t count)
{
    for (size_t i = 0; i < count && !gpu->config.cold_caches; i++)
        if (runs[i].kind == WARM_CODE)
            warm_code(gpu, &runs[i]);
    if (!gpu->slices[0].has_l2)
        return;
    const struct cache_config *l2 = &gpu->config.memory.l2;
    const uint64_t l2_bytes = (uint64_t)gpu->slice_count * l2->sets * l2->ways * l2->line_bytes;
    size_t first = count;
    uint64_t bytes = 0;
    while (first && bytes < TURNOVERS * l2_bytes) {
        first--;
        bytes += runs[first].kind == WARM_SECTORS ? runs[first].bytes : 0;
    }
    const uint64_t excess = bytes - min_u64(bytes, TURNOVERS * l2_bytes);
    const uint64_t dirty_bytes = most_dirty_bytes(gpu, l2_bytes);
    for (size_t i = first; i < count; i++) {
        const struct warm_run data = in_memory(gpu, &runs[i]);
        warm_sectors(gpu, &data, i == first ? excess : 0, dirty_bytes);
    }
}

void gpu_warm_dispatcher(struct gpu *gpu, uint64_t blocks)
{
    gpu->next_cluster = (uint32_t)(blocks % gpu->config.clusters);
}

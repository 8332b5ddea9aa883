#include "sm/coalesce.h"

enum { WORD_BYTES = 4, LOCAL_BASE = 0x1F880000 };

/* The accesses of one part of the warp, kept in order of address. */
struct gathering {
    struct access *accesses;
    uint32_t count;
    uint32_t segment_bytes;
    bool atomic;
};

static uint32_t segment_bytes(const struct sm_config *config, const struct warp_access *warp)
{
    const bool skips_l1 = config->global_skips_l1 || (warp->flags & (ISA_ATOMIC | ISA_BYPASS_L1));
    const uint32_t arch = config->coalesce_arch;
    if (arch >= 40 || (arch >= 20 && arch < 39 && skips_l1) || warp->width == 1)
        return SECTOR_BYTES;
    return warp->width == 2 ? 2 * SECTOR_BYTES : BLOCK_BYTES;
}

/* Lanes of an atomic whose bytes overlap cannot share an access. */
static inline struct access *access_for(struct gathering *part, uint64_t segment, byte_mask bytes)
{
    uint32_t end = part->count;
    while (end && part->accesses[end - 1].address > segment)
        end--;
    struct access *found = NULL;
    for (uint32_t i = end; i && part->accesses[i - 1].address == segment; i--)
        if (!part->atomic || !(part->accesses[i - 1].bytes & bytes))
            found = &part->accesses[i - 1];
    if (found)
        return found;

    for (uint32_t i = part->count++; i > end; i--)
        part->accesses[i] = part->accesses[i - 1];
    part->accesses[end] = (struct access){.address = segment, .size = (uint8_t)part->segment_bytes};
    return &part->accesses[end];
}

static inline void add_bytes(struct gathering *part, uint64_t address, uint32_t width)
{
    const byte_mask bytes = byte_range(address % BLOCK_BYTES, width);
    struct access *access = access_for(part, address & ~(uint64_t)(part->segment_bytes - 1), bytes);
    access->bytes |= bytes;
    access->sectors |= (uint8_t)bit(sector_of(address));
}

/* As in GPGPU-Sim, address 0 means no access, and the bytes that spill into the next segment are
 * marked from the last of them onward. */
static inline void add_lane(struct gathering *part, uint64_t address, uint32_t width)
{
    if (!address)
        return;
    add_bytes(part, address, width);
    if ((address & (part->segment_bytes - 1)) + width > part->segment_bytes && !part->atomic)
        add_bytes(part, address + width - 1, width);
}

static void add_local_lane(struct gathering *part, const struct warp_access *warp, uint64_t lane,
                           uint64_t address)
{
    const uint64_t words = min_u64(divide_up(warp->width, WORD_BYTES), MAX_LOCAL_WORDS);
    const uint64_t offset = warp->width < WORD_BYTES ? address % WORD_BYTES : 0;
    for (uint64_t i = 0; i < words; i++) {
        const uint64_t word =
            (address / WORD_BYTES + i) * warp->local->threads + warp->local->first_thread + lane;
        add_lane(part, LOCAL_BASE + word * WORD_BYTES + offset,
                 (uint32_t)min_u64(warp->width, WORD_BYTES));
    }
}

/* Drops an unused half, as often as it can. */
static inline void shrink(struct access *access)
{
    while (access->size > SECTOR_BYTES) {
        const uint8_t half = access->size / 2;
        const uint64_t lower = low_bits(half / SECTOR_BYTES) << sector_of(access->address);
        if ((access->sectors & lower) && (access->sectors & ~lower))
            return;
        access->address += access->sectors & lower ? 0 : half;
        access->size = half;
    }
}

uint32_t coalesce_plain(const struct sm_config *config, const struct warp_access *warp,
                        struct access accesses[MAX_ACCESSES])
{
    const uint32_t part_lanes = WARP_SIZE / config->warp_parts;
    uint32_t count = 0;
    uint32_t active = 0;
    for (uint32_t first = 0; first < WARP_SIZE && warp->op.addressing; first += part_lanes) {
        struct gathering part = {&accesses[count], 0, segment_bytes(config, warp),
                                 warp->flags & ISA_ATOMIC};
        FOR_EACH_BIT (lane, warp->op.mask & low_bits(part_lanes) << first) {
            const uint64_t address = trace_address(warp->op, warp->addresses, active++);
            if (warp->local)
                add_local_lane(&part, warp, lane, address);
            else
                add_lane(&part, address, warp->width);
        }
        count += part.count;
    }
    for (uint32_t i = 0; i < count; i++)
        shrink(&accesses[i]);
    return count;
}

/* One unbroken, aligned run of bytes, cut into sectors. */
static uint32_t cover(uint64_t first, uint64_t end, struct access *accesses)
{
    uint32_t count = 0;
    while (first < end) {
        const uint64_t sector = first & ~(uint64_t)(SECTOR_BYTES - 1);
        const uint64_t next = min_u64(sector + SECTOR_BYTES, end);
        accesses[count++] = (struct access){
            .bytes = sector_bytes(sector_of(sector),
                                  (uint32_t)(bit(next - sector) - bit(first - sector))),
            .address = sector,
            .size = SECTOR_BYTES,
            .sectors = (uint8_t)bit(sector_of(sector)),
        };
        first = next;
    }
    return count;
}

uint32_t coalesce(const struct sm_config *config, const struct warp_access *warp,
                  struct access accesses[MAX_ACCESSES])
{
    const uint64_t width = warp->width;
    if (warp->op.addressing != ADDRESSES_STRIDED || warp->local || config->warp_parts != 1 ||
        segment_bytes(config, warp) != SECTOR_BYTES || !is_power_of_two(width) ||
        width > SECTOR_BYTES)
        return coalesce_plain(config, warp, accesses);

    const uint64_t base = warp->addresses[0];
    const uint64_t stride = warp->addresses[1];
    const bool is_run = stride == width || (stride == 0 && !(warp->flags & ISA_ATOMIC));
    if (!is_run || base == 0 || base > INT64_MAX || (base & (width - 1)))
        return coalesce_plain(config, warp, accesses);
    return cover(base, base + stride * (count_bits(warp->op.mask) - 1) + width, accesses);
}

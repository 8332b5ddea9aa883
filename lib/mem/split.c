#include "mem/split.h"

#include "base/hints.h"

/* An instruction fetch names no sectors, and a whole line names them all whatever its size. */
static bool sectors_follow_address(const struct packet *request)
{
    return request->size < BLOCK_BYTES && (!request->sectors || request->sectors == ALL_SECTORS);
}

static uint64_t sectors_wanted(const struct packet *request)
{
    if (request->size == BLOCK_BYTES)
        return ALL_SECTORS;
    if (!sectors_follow_address(request))
        return request->sectors;
    return low_bits(request->size / SECTOR_BYTES) << sector_of(request->address) & ALL_SECTORS;
}

/* Three oddities of GPGPU-Sim are kept, as they move cycles on Kepler and Fermi: a piece's offset
 * is added to an address that may already include it, pieces named by address all keep the same
 * one, and the pieces of a whole block carry the earlier sectors' bytes too. */
SELDOM_RUN uint32_t split_into_sectors(const struct packet *request, struct packet pieces[SECTORS])
{
    uint32_t count = 0;
    FOR_EACH_BIT (sector, sectors_wanted(request)) {
        const uint64_t offset = sector * SECTOR_BYTES;
        const uint64_t first_byte = request->size == BLOCK_BYTES ? 0 : offset;
        struct packet *piece = &pieces[count++];
        *piece = *request;
        piece->address += sectors_follow_address(request) ? 0 : offset;
        piece->size = SECTOR_BYTES;
        piece->sectors = bit(sector) & ALL_SECTORS;
        piece->bytes &= byte_range(first_byte, offset + SECTOR_BYTES - first_byte);
        piece->flags &= ~PACKET_ATOMIC & 0xf;
    }
    return count;
}

void split_correct(const struct packet *request, struct packet *piece)
{
    const uint64_t offset = lowest_bit(piece->sectors) * (uint64_t)SECTOR_BYTES;
    piece->address = request->address - request->address % BLOCK_BYTES + offset;
    piece->bytes &= byte_range(offset, SECTOR_BYTES);
}

SELDOM_RUN uint32_t split_count_pieces(struct packet request)
{
    struct packet pieces[SECTORS];
    return split_into_sectors(&request, pieces);
}

/* A memory request, which later travels back as its own reply. No data is modelled. */
#ifndef MEM_PACKET_H
#define MEM_PACKET_H

#include "base/bits.h"

enum {
    SECTOR_BYTES = 32,
    SECTORS = 4,
    BLOCK_BYTES = SECTORS * SECTOR_BYTES, /* sector and byte masks cover one aligned block */
    ALL_SECTORS = (1 << SECTORS) - 1,
    PAIR_BYTES = 2 * SECTOR_BYTES,
    HEADER_BYTES = 8,
};

#define NEVER UINT64_MAX /* as a time */

/* `condition ? NEVER : time`, with no branch. */
static inline uint64_t never_if(bool condition, uint64_t time)
{
    return time | only_if(condition, NEVER);
}

/* In the order of GPGPU-Sim's statistics. */
enum access_type {
    ACCESS_GLOBAL_READ,
    ACCESS_LOCAL_READ,
    ACCESS_CONST_READ,
    ACCESS_TEXTURE_READ,
    ACCESS_GLOBAL_WRITE,
    ACCESS_LOCAL_WRITE,
    ACCESS_L1_WRITE_BACK,
    ACCESS_L2_WRITE_BACK,
    ACCESS_INSTRUCTION_READ,
    ACCESS_L1_ALLOCATING_READ,
    ACCESS_L2_ALLOCATING_READ,
    ACCESS_TYPE_COUNT,
    /* These are not demands, and are left out of every total. */
    ACCESS_L1_PREFETCH = ACCESS_TYPE_COUNT,
    ACCESS_L2_PREFETCH,
    ACCESS_HOST_COPY,
    PACKET_TYPE_COUNT,
};

enum packet_flag {
    PACKET_ATOMIC = 1 << 0,
    PACKET_BYPASS = 1 << 1,    /* it went round the L1 */
    PACKET_L2_MISS = 1 << 2,   /* it fetches for the L2 */
    PACKET_UNAWAITED = 1 << 3, /* its kernel can end before it is answered */
    PACKET_STRONG = 1 << 4,    /* a load that must see what other SMs have written */
    /* The first sector of a store that leaves some of its line's sectors alone. */
    PACKET_PARTIAL_WRITE = 1 << 5,
    /* A card acknowledges a store's line, and so only the last of its sectors here. */
    PACKET_UNANSWERED = 1 << 6,
};

/* Its natural alignment would pad every packet. */
__extension__ typedef unsigned __int128 byte_mask __attribute__((aligned(8)));

struct packet {
    byte_mask bytes;
    uint64_t address;
    uint64_t due;     /* when it may leave the queue that it is in */
    uint32_t created; /* the low bits of the core cycle */
    uint32_t tag;     /* the sender's name for whatever waits for the reply */
    uint32_t pc;      /* this and `warp`: of the instruction that caused it, for policies */
    uint16_t sm;
    uint16_t slice;
    uint8_t size;
    uint8_t type; /* enum access_type */
    uint8_t sectors;
    uint8_t flags;       /* enum packet_flag */
    uint8_t kernel_slot; /* which kernel's counters it adds to */
    uint8_t warp;
};

static inline bool packet_is_write(const struct packet *packet)
{
    return packet->type >= ACCESS_GLOBAL_WRITE && packet->type <= ACCESS_L2_WRITE_BACK;
}

static inline bool packet_is_write_back(const struct packet *packet)
{
    return packet->type == ACCESS_L1_WRITE_BACK || packet->type == ACCESS_L2_WRITE_BACK;
}

/* No SM waits for a write-back, nor for what the L2 fetches of its own accord. */
static inline bool packet_is_answered(const struct packet *packet)
{
    const uint64_t types = bit(ACCESS_L1_WRITE_BACK) | bit(ACCESS_L2_WRITE_BACK) |
                           bit(ACCESS_L2_ALLOCATING_READ) | bit(ACCESS_L2_PREFETCH);
    return !((bit(packet->type) & types) | (packet->flags & PACKET_UNANSWERED));
}

static inline bool packet_changes_data(const struct packet *packet)
{
    return packet_is_write(packet) || (packet->flags & PACKET_ATOMIC);
}

/* Where the L2 has two partitions, even SMs reach only even slices, and odd SMs odd ones. */
static inline uint32_t packet_near_slice(const struct packet *packet)
{
    return (packet->slice & ~1U) | (packet->sm & 1U);
}

static inline uint32_t packet_request_bytes(const struct packet *packet)
{
    return HEADER_BYTES + (packet_changes_data(packet) ? packet->size : 0U);
}

static inline uint32_t packet_reply_bytes(const struct packet *packet)
{
    return HEADER_BYTES + (packet_is_write(packet) ? 0U : packet->size);
}

/* `count` bytes from `first` (below BLOCK_BYTES), cut off at the end of the block. */
static inline byte_mask byte_range(uint64_t first, uint64_t count)
{
    const byte_mask run = count >= BLOCK_BYTES ? ~(byte_mask)0 : ((byte_mask)1 << count) - 1;
    return run << first;
}

/* Moves a mask of a sector's bytes to that sector's place in the block. */
static inline byte_mask sector_bytes(uint32_t sector, uint32_t bytes)
{
    const uint64_t half = (uint64_t)bytes << sector % 2 * SECTOR_BYTES;
    return sector < 2 ? half : (byte_mask)half << 64;
}

static inline uint32_t count_bytes(byte_mask bytes)
{
    return count_bits((uint64_t)bytes) + count_bits((uint64_t)(bytes >> 64));
}

static inline uint32_t sector_of(uint64_t address)
{
    return (uint32_t)(address / SECTOR_BYTES % SECTORS);
}

/* Both sectors of the aligned pair that a sector is in, as masks. */
static inline uint8_t pair_of(uint8_t sector)
{
    return sector & 0x3 ? 0x3 : 0xc;
}

#endif

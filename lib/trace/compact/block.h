/* A block of the compact form: its head, and the lines of its text that are not instructions. */
#ifndef TRACE_COMPACT_BLOCK_H
#define TRACE_COMPACT_BLOCK_H

#include "trace/compact/bytes.h"
#include "trace/trace.h"

enum block_flag {
    BLOCK_IS_SPACED = 1 << 0,     /* a blank line comes before each of the four parts below */
    BLOCK_HAS_CLUSTER = 1 << 1,   /* its title gives its place in one */
    BLOCK_HAS_COLUMNS = 1 << 2,   /* each line of a form begins with the block and the warp */
    BLOCK_STARTS_KERNEL = 1 << 3, /* forms and opcodes are numbered from 0 again */
    BLOCK_NEEDS_CARE = 1 << 4,    /* it has something for the reader to parse, merge or warn of */
    BLOCK_IS_UNFINISHED = 1 << 5, /* it stops where its paths do, and the rest follows as text */
};

struct packed_block {
    uint32_t flags; /* enum block_flag */
    uint32_t id[3];
    uint32_t cluster[TRACE_CLUSTER_FIELDS];
    uint32_t warp_count;
    uint64_t line_count;   /* of instructions, in all its warps */
    uint64_t op_count;     /* likewise, but without the warps that repeat a path */
    uint64_t word_count;   /* of addresses */
    uint64_t remarks_size; /* its share of its chunk's */
    struct span forms, warps, accesses;
};

void block_put(struct bytes *to, const struct packed_block *block);

/* `from` is the whole item. False if the head is damaged. */
MUST_CHECK bool block_get(struct span from, struct packed_block *block);

/* The parts of its text. Each returns the end of what it wrote. */
char *block_write_opening(char *at, const struct packed_block *block);
char *block_write_title(char *at, const struct packed_block *block);
char *block_write_warp(char *at, const struct packed_block *block, uint32_t warp, uint64_t lines);
char *block_write_closing(char *at, const struct packed_block *block);

/* What the lines of that warp's forms begin with. */
char *block_write_columns(char *at, const struct packed_block *block, uint32_t warp);

/* How many lines those parts have. */
static inline uint32_t block_blank_lines(const struct packed_block *block)
{
    return block->flags & BLOCK_IS_SPACED ? 1 : 0;
}

static inline uint32_t block_title_lines(const struct packed_block *block)
{
    return block_blank_lines(block) + (block->flags & BLOCK_HAS_CLUSTER ? 4 : 1);
}

static inline uint32_t block_warp_lines(const struct packed_block *block)
{
    return block_blank_lines(block) + 2;
}

static inline uint32_t block_closing_lines(const struct packed_block *block)
{
    return block_blank_lines(block) + 1;
}

#endif

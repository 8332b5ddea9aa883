/* The compact form of a trace, which gpusim-trace(5) defines. It stands for a text, byte for byte,
 * but holds that text's blocks decoded:
 *
 *   a file    is chunks, each compressed and checksummed alone      chunk.h
 *   a chunk   is items: stretches of text, and blocks               decode.c, encode.c
 *   a block   is a head and the three lists below                   block.h
 *   forms     are the instructions that it is the first to run      form.h
 *   paths     say which forms each warp ran, and with what masks    path.h
 *   accesses  are the addresses                                     access.h
 *
 * A simulator's blocks are built straight from these (build.c). The plain twin of that goes through
 * a block line by line (cursor.h), to write its text or to put it through the reader's checks. */
#ifndef TRACE_COMPACT_FORMAT_H
#define TRACE_COMPACT_FORMAT_H

#define COMPACT_MARKER "#gpusim compact "
#define COMPACT_FIRST_LINE COMPACT_MARKER "1\n"

#define COMPACT_IS_DAMAGED "the compact trace is damaged or cut short; copy or write it again"

/* An item begins with a number: twice the count of its other bytes, plus its kind. */
enum compact_item { ITEM_TEXT, ITEM_BLOCK, ITEM_KINDS };

enum {
    COMPACT_MAX_BLOCK = 256 << 20, /* bytes; what a block has beyond is kept as text */
    COMPACT_MAX_CHUNK = 2 * COMPACT_MAX_BLOCK,
    COMPACT_MAX_LINE = 1280, /* of text that is made up, as opposed to copied */
};

#endif

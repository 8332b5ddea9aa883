/* How much a trace may claim. All are far above real use; gpusim-trace(5) lists them. */
#ifndef TRACE_BOUNDS_H
#define TRACE_BOUNDS_H

#include <stdint.h>

enum {
    TRACE_MAX_NAME = 1 << 20,
    TRACE_MAX_HEADER = 2 << 20,
    TRACE_MAX_PATH = 4000, /* also of an application's name */
    TRACE_MAX_OPCODE = 127,
    TRACE_MAX_BLOCK_THREADS = 8192,
    TRACE_MAX_WARPS = TRACE_MAX_BLOCK_THREADS / 32,
    TRACE_MAX_DISTINCT_INSTS = 1 << 22,
    TRACE_MAX_TRANSFER = 16 << 20,
    TRACE_RAW_BUDGET = 256 << 20,
    TRACE_MAX_SHARED_OPS = 1 << 14, /* a longer block always has ops of its own */
};

#define TRACE_MAX_GRID_BLOCKS (UINT64_C(1) << 48)
#define TRACE_MAX_WARP_LINES UINT32_MAX
#define TRACE_MAX_COPY (UINT64_C(1) << 40)

#endif

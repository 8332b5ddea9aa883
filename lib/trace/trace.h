/* A trace in memory: kernels, their blocks, and each warp's instructions.
 *
 * A kernel has a few thousand distinct instructions and millions of executions of them, so what
 * never varies is kept once (trace_inst) and an execution is eight bytes (trace_op). */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "base/ranges.h"
#include "isa/isa.h"
#include "trace/record.h"
#include "trace/sampled.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WARP_SIZE = 32, REGISTER_COUNT = 256, TRACE_MAX_SOURCES = 5 };
enum { TRACE_MAX_UNIFORM_SOURCES = 4 };

/* One instruction of the program. Its registers are the per-thread ones (R0 to R255), except where
 * they are called uniform. */
struct trace_inst {
    uint16_t flags; /* enum isa_flag */
    uint8_t unit;   /* enum isa_unit */
    uint8_t space;  /* enum isa_space; not SPACE_NONE if its ops keep their addresses */
    uint8_t width;  /* bytes a lane, by Accel-Sim's rule; at least 1 in a memory instruction */
    bool has_destination;
    uint8_t destination;
    uint8_t source_count;
    uint8_t sources[TRACE_MAX_SOURCES]; /* in operand order, each register once */
    bool has_uniform_destination;
    uint8_t uniform_destination;
    uint8_t uniform_source_count;
    uint8_t uniform_sources[TRACE_MAX_UNIFORM_SOURCES]; /* likewise; any more are left out */
    uint32_t source_line;                               /* 0 if unknown */
    uint64_t pc;
    int64_t immediates[2]; /* 0 where the trace has none */
    const char *opcode;    /* with its modifiers: "LDG.E.64" */
    const char *text;      /* for people: "LDG.E.64 R4, R2" */
    uint64_t first_line;   /* where the file first has it, for messages */
    struct isa_nature nature;
    bool has_addresses; /* its lines carry them, even if it is not timed as an access */
    uint8_t async;      /* enum isa_async */
    bool closes_group;  /* it ends a commit group of wgmmas */
};

/* How many of its warp's address words an execution owns, and what they mean. */
enum trace_addressing {
    ADDRESSES_NONE,    /* no words; also whenever the mask is empty */
    ADDRESSES_STRIDED, /* two: active lane number k has base + k * stride, wrapping at 64 bits */
    ADDRESSES_LISTED,  /* one for each active lane, ascending */
};

/* One execution of an instruction by one warp. */
struct trace_op {
    uint32_t inst : 30;      /* index into the block's `insts` */
    uint32_t addressing : 2; /* enum trace_addressing */
    uint32_t mask;           /* the active lanes */
};

/* A warp ends when its ops are used up, whatever their EXITs say. */
struct trace_warp {
    const struct trace_op *ops;         /* warps that ran alike, of any block, may share them */
    const uint64_t *addresses;          /* the ops' address words, one op's after another's */
    size_t op_count;                    /* 0 for a warp that the file lacks */
    const struct trace_record *records; /* the first, if it has any */
};

/* A warp's lines as the file has them, less any leading block, cluster and core columns. */
struct trace_warp_text {
    const char *lines; /* each ends in LF */
    size_t size;
    uint64_t count; /* replay markers included */
};

/* Cluster x, y, z; the block's x, y, z within the cluster; its rank there. */
enum {
    TRACE_CLUSTER_ID = 0,
    TRACE_CLUSTER_PLACE = 3,
    TRACE_CLUSTER_RANK = 6,
    TRACE_CLUSTER_FIELDS
};

struct trace_block {
    uint32_t id[3];
    uint32_t warp_count; /* always the block's threads / 32, rounded up */
    const struct trace_warp *warps;
    /* These and the ops stay valid and unchanged until the kernel is closed, even while another
     * thread reads on. An index means the same instruction in every block of a kernel. */
    const struct trace_inst *insts;
    uint32_t inst_count;
    uint64_t op_count;                   /* of all its warps */
    uint64_t line;                       /* where the block starts in its file */
    const struct trace_warp_text *texts; /* one for each warp, if the reader keeps text */
    bool has_cluster;
    bool is_async;      /* it has an op of enum isa_async */
    bool reaches_peers; /* it has one that can involve another block of its cluster */
    bool lacks_values;  /* of the registers of its mbarrier operations */
    uint32_t cluster[TRACE_CLUSTER_FIELDS];
};

/* Keys of a header that only ptx-trace writes. */
#define AFTER_KEY "after kernels"
#define CARVE_OUT_KEY "shmem carveout"

#define LEAD_IN_KEY "lead in"

enum trace_origin {
    ORIGIN_MACHINE_CODE,
    ORIGIN_PTX,
    ORIGIN_PTX_VERSION_1, /* as stored traces have it: one register a value, however wide */
};

struct trace_header {
    const char *name;
    const char *file; /* and `line`: where the header stands, for messages */
    uint64_t line;
    uint64_t id;
    uint64_t stream;
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes;
    uint32_t registers;
    uint32_t binary_version;
    uint64_t shared_base;
    uint64_t local_base;
    uint32_t full_grid[3];   /* where block ids lie: `grid`, unless blocks were selected from it */
    uint32_t tracer_version; /* its integer part; 0 if the file declares none */
    enum trace_origin origin;
    bool has_source_lines;
    bool is_lead_in; /* it runs only to warm the caches, and has no results */
    bool has_carve_out;
    uint32_t carve_out; /* that it prefers, as a percentage of the largest */
    struct trace_sample sample;
    struct ranges after; /* the ids of kernels that must end first, if it has any ranges */
    const char *text;    /* the header's lines and its format comment, each ending in LF */
};

/* A host-to-device copy. */
struct trace_copy {
    uint64_t address;
    uint64_t bytes;
};

static inline uint64_t trace_volume(const uint32_t size[3])
{
    return (uint64_t)size[0] * size[1] * size[2];
}

/* A block's place in launch order, x varying fastest. */
static inline uint64_t trace_block_number(const struct trace_header *header, const uint32_t id[3])
{
    return id[0] + header->full_grid[0] * (id[1] + (uint64_t)header->full_grid[1] * id[2]);
}

/* The space in which a generic address really lies. */
static inline enum isa_space trace_space_of(const struct trace_header *header, uint64_t address)
{
    const uint64_t window = 16 << 20;
    /* Between the two bases lie the windows of a cluster's other blocks. */
    if (address < window || address - header->shared_base < window ||
        (header->shared_base && address >= header->shared_base && address < header->local_base))
        return SPACE_SHARED;
    return address - header->local_base < window ? SPACE_LOCAL : SPACE_GLOBAL;
}

static inline uint32_t trace_address_words(struct trace_op op)
{
    if (op.addressing == ADDRESSES_LISTED)
        return (uint32_t)__builtin_popcount(op.mask);
    return op.addressing == ADDRESSES_STRIDED ? 2 : 0;
}

/* The address of the op's k-th active lane, given its address words. */
static inline uint64_t trace_address(struct trace_op op, const uint64_t *words, uint32_t k)
{
    if (op.addressing == ADDRESSES_LISTED)
        return words[k];
    return op.addressing == ADDRESSES_STRIDED ? words[0] + k * words[1] : 0;
}

#endif

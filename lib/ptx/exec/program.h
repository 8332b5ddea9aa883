/* A kernel and the functions that it can call, linked and decoded for execution.
 *
 * A register is a row of 32 words, one for each lane; a 64-bit register is two rows, low half
 * first. The bits of a word above the register's width mean nothing.
 *
 * The code is cut into segments, which the same lanes run from first step to last. The lanes'
 * meeting points and all waiting fall between segments, and each is traced as a whole. */
#ifndef PTX_EXEC_PROGRAM_H
#define PTX_EXEC_PROGRAM_H

#include "ptx/exec/device.h"
#include "ptx/front/flow.h"

enum {
    PTX_LANES = 32,
    PTX_MAX_SEGMENT = 256,
    PTX_RETURN_ROW = 0, /* of a frame: the step that called it */
    PTX_SINK_ROW = 1,   /* two rows, for results that nobody wants */
    PTX_ALLOCA_ROW = 3, /* the bytes that alloca has taken */
    PTX_FIRST_ROW = 4,
    PTX_ALLOCA_BYTES = 16 << 10,
};

#define PTX_ALL_LANES UINT32_MAX

enum ptx_slot_kind { PTX_IN_ROW, PTX_IN_CONSTANT, PTX_IN_SPECIAL, PTX_IN_FRAME };

/* Where an operand's value is. */
struct ptx_slot {
    const uint32_t *constant; /* two rows that hold `value` in every lane; else null */
    uint64_t value;           /* or the offset from a register or the frame, or an axis */
    uint32_t index;           /* the row, the special register, or the bytes of a frame variable */
    uint8_t kind;             /* enum ptx_slot_kind */
    bool wide;
    bool negated;
    bool adds_rank; /* a shared variable's address, in code that can run in clusters */
};

struct ptx_warp;
struct ptx_step;

/* Runs a step on the lanes of `mask`, which is not empty. False after a fault. */
typedef bool ptx_handler(struct ptx_warp *warp, const struct ptx_step *step, uint32_t mask);

struct ptx_step {
    ptx_handler *run;
    const struct ptx_slot *destinations;
    const struct ptx_slot *sources;
    const struct ptx_inst *inst;
    const struct ptx_routine *routine;
    uint32_t guard_row; /* 0 if there is no guard */
    uint32_t guard_flip;
    uint32_t reconvergence; /* of a branch: a step, or PTX_NOWHERE */
    uint16_t length;        /* of the segment that starts here; else 0 */
    uint16_t position;      /* within its segment */
    uint16_t access;        /* its first set of addresses, among its segment's */
    uint8_t space;          /* enum ptx_space; PTX_LOCAL for a parameter of a call */
    uint8_t bytes;          /* that each lane accesses */
    bool is_join;           /* lanes may be waiting for each other here */
    bool is_past_barriers;  /* from here on, the kernel has none */
    bool may_spin;          /* it closes a loop whose end depends on other threads */
    bool is_poll;           /* a loop may be waiting for what it reads to change */
    bool is_refused;        /* unsupported, in a function that only a pointer can reach */
};

struct ptx_routine {
    const struct ptx_function *function; /* null if the kernel cannot reach it */
    struct ptx_flow flow;
    uint32_t entry;
    uint32_t *rows; /* for each register; 0 if it is never used */
    uint32_t row_count;
    uint32_t frame_bytes;
    struct ptx_slot *formals;
};

struct ptx_program {
    struct ptx_arena arena;
    const struct ptx_module *module;
    const struct ptx_routine *kernel;
    struct ptx_routine *routines; /* for each function of the module */
    struct ptx_step *steps;
    uint32_t step_count;
    uint32_t shared_bytes; /* static; the dynamic part follows */
    uint32_t max_accesses; /* sets of addresses in a segment */
};

/* PTX_PLAIN leaves out the vectorised handlers, and is what tests hold them to. */
enum ptx_speed { PTX_FAST, PTX_PLAIN };

/* Fails if the kernel needs an instruction or a function that is unsupported, and names it. The
 * image must outlive the program. Null on failure. */
MUST_CHECK struct ptx_program *ptx_link(const struct ptx_image *image,
                                        const struct ptx_function *kernel, enum ptx_speed speed,
                                        struct error *error);
void ptx_program_free(struct ptx_program *program);

/* How many sets of 32 addresses the instruction touches. An operation on an mbarrier has a second
 * set, for each lane's operand, and st.async and red.async have one for their mbarriers. */
uint32_t ptx_access_count(const struct ptx_inst *inst);

/* Such a step keeps one set of addresses too: each lane's first texel. */
static inline bool ptx_uses_texels(const struct ptx_inst *inst)
{
    return ptx_class_of(inst) == PTX_CLASS_TEXTURE && inst->op != PTX_TXQ && inst->op != PTX_SUQ;
}

static inline bool ptx_uses_mbarrier(const struct ptx_inst *inst)
{
    return ptx_class_of(inst) == PTX_CLASS_ATOMIC && inst->op != PTX_ATOM && inst->op != PTX_RED;
}

/* Whether lanes outside the running path may have to take part. */
static inline bool ptx_is_collective(const struct ptx_inst *inst)
{
    return ptx_class_of(inst) == PTX_CLASS_BARRIER || inst->op == PTX_BAR_WARP ||
           inst->op == PTX_TENSORMAP_COPY ||
           (ptx_class_of(inst) >= PTX_CLASS_WARP && ptx_has(inst, DOT_SYNC));
}

#endif

/* Takes the blocks of the compact form from a kernel's input without their text being written. */
#ifndef TRACE_COMPACT_TAKE_H
#define TRACE_COMPACT_TAKE_H

#include "trace/compact/build.h"

/* Which of a kernel's instructions each form stands for. Zeroed, it is empty. */
struct binding {
    uint64_t kernel; /* whose forms these are, by the decoder's count */
    uint32_t *insts; /* for each form: an index plus one, or 0 if it is not known yet */
    size_t count, capacity;
    /* So many forms, from the first, are plain instructions with the same numbers. */
    size_t in_step;
    struct opcode *opcodes;
    size_t opcode_count, opcode_capacity;
    struct usual_paths usual;
};

/* Whether the next thing in the kernel's input is a block that can be taken. */
bool trace_compact_is_at_block(struct trace_kernel *kernel);

/* Takes it. False when the error has been set. Damage to the compact form itself leaves `*block`
 * null, and shows as a failure of the input. */
MUST_CHECK bool trace_compact_take_block(struct trace_kernel *kernel, struct trace_block **block);

void trace_binding_free(struct binding *binding);

#endif

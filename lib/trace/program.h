/* A kernel's distinct instructions, each kept once. Zeroed, it is empty. */
#ifndef TRACE_PROGRAM_H
#define TRACE_PROGRAM_H

#include "trace/line.h"

struct program {
    struct trace_inst *insts;
    uint32_t count;
    uint32_t capacity;
    uint32_t *slots;       /* a hash table, twice `capacity` long, of indexes plus one */
    uint32_t hashed_count; /* the instructions that are in it, which is filled when it is needed */
    /* Blocks point into earlier, smaller copies of `insts`, so nothing is freed before the end. */
    struct program_chunk *chunks;
    char *spare;
    size_t spare_size;
};

/* Sets `*index` to the line's instruction. `*meaning` is filled in only if that is a new one, which
 * shows in `count`. */
MUST_CHECK bool trace_program_intern(struct program *program, const struct line *line,
                                     uint32_t binary_version, uint32_t *index,
                                     struct isa_meaning *meaning, struct defect *defect);

/* An opcode, looked up once for all the instructions that have it. */
struct opcode {
    struct span text; /* kept with the program, and followed by a NUL */
    struct isa_meaning meaning;
};

/* False for want of memory. */
MUST_CHECK bool trace_program_keep_opcode(struct program *program, struct span text,
                                          uint32_t binary_version, struct opcode *opcode);

/* The quick way to add an instruction that is known to be new. Null if that fails; the reason is
 * for trace_program_intern to give. */
struct trace_inst *trace_program_append(struct program *program, const struct statement *statement,
                                        const struct opcode *opcode);

/* Memory, aligned for any of our types, that lasts as long as the program. Null if there is none.
 */
void *trace_program_allocate(struct program *program, size_t size);

void trace_program_free(struct program *program);

#endif

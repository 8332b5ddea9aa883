/* A kernel's instructions, decoded once for the GPU that will run them. */
#ifndef SM_PROGRAM_H
#define SM_PROGRAM_H

#include "base/error.h"
#include "config/config.h"
#include "trace/trace.h"

enum {
    NO_REGISTER = REGISTER_COUNT,    /* its row of the scoreboard stays 0 */
    FIRST_UNIFORM = NO_REGISTER + 4, /* UR0, aligned for the widest operand */
    UNIFORM_REGISTERS = 80,
    SCOREBOARD_ROWS = FIRST_UNIFORM + UNIFORM_REGISTERS,
    /* Beside enum isa_flag. */
    INST_POSTED = 1 << 15,         /* a load that holds its warp only from retiring */
    INST_READS_CONSTANT = 1 << 14, /* a load through the constant cache */

    RESULT_OPERAND = TRACE_MAX_SOURCES, /* the sources are the operands below it */
    SPAN_BITS = 2,
    BANK_PATTERNS = 4,
    USUAL_SOURCES = 3,    /* few instructions have more */
    MMA_UNIT_FLOPS = 512, /* of the smallest product */
};

/* In the classic pipeline only listed registers make dependences: RZ is a register like any other,
 * and the upper halves of wide operands do not exist. */
struct decoded_inst {
    uint16_t sources[TRACE_MAX_SOURCES]; /* those in banks, any uniform ones, then NO_REGISTER */
    uint16_t destination;                /* or NO_REGISTER */
    uint16_t flags;                      /* enum isa_flag */
    uint16_t latency;                    /* from its entry to a pipe to its result */
    uint16_t interval;
    uint16_t spans;           /* for each operand, how many registers follow the listed one */
    uint8_t width;            /* bytes a lane */
    uint8_t addressing_lanes; /* those whose addresses count */
    uint8_t source_count;     /* of those in banks */
    uint8_t pipe;             /* enum pipe */
    uint8_t space;            /* enum isa_space */
    uint8_t traits, bypass;   /* the modern pipeline's */
    uint8_t work, operands;   /* its bins in counts.h */
    uint16_t mma_units;       /* a matrix product's FLOPs, over MMA_UNIT_FLOPS */
    uint32_t pc;
    uint16_t bank_reads[BANK_PATTERNS]; /* the classic pipeline's: see register_banks.h */
    const struct trace_inst *traced;
};

static inline uint32_t inst_span(const struct decoded_inst *inst, uint32_t operand)
{
    return (uint32_t)inst->spans >> operand * SPAN_BITS & ((1U << SPAN_BITS) - 1);
}

/* The two parts of a register's name. */
static inline const char *register_file(uint32_t number)
{
    return number < FIRST_UNIFORM ? "R" : "UR";
}

static inline uint32_t register_number(uint32_t number)
{
    return number < FIRST_UNIFORM ? number : number - FIRST_UNIFORM;
}

/* Zeroed, it is empty. */
struct program {
    struct decoded_inst *insts; /* numbered as in the trace */
    uint32_t count;
    uint32_t capacity;
    struct decoded_inst *outgrown[32]; /* kept, since resident blocks still use them */
    uint32_t outgrown_count;
};

/* Decodes the instructions that `block` is the first to use. */
MUST_CHECK bool program_extend(struct program *program, const struct sm_config *config,
                               const struct trace_header *kernel, const struct trace_block *block,
                               struct error *error);
void program_free(struct program *program);

/* Fails if the SM has no pipe for the instruction. */
MUST_CHECK bool program_check_inst(const struct sm_config *config,
                                   const struct trace_header *kernel,
                                   const struct trace_inst *traced, struct error *error);

#endif

/* The full parse of one instruction line, in any dialect. */
#ifndef TRACE_LINE_H
#define TRACE_LINE_H

#include "base/span.h"
#include "trace/findings.h"

enum {
    BLOCK_COLUMNS = 4, /* x, y, z and the warp */
    CORE_COLUMNS = 2,
    MAX_COLUMNS = BLOCK_COLUMNS + TRACE_CLUSTER_FIELDS + CORE_COLUMNS,
    MAX_LISTED_SOURCES = 8, /* with uniform registers and repeats */
    MAX_IMMEDIATES = 2,
    MASK_DIGITS = 8,
    TRACE_INST_BITS = (1 << 30) - 1, /* what trace_op.inst can hold */
};

/* The digit before a line's addresses, which says how they are written. */
enum address_mode { MODE_LIST, MODE_STRIDE, MODE_DELTAS };

/* The syntax of a file's lines. Version numbers do not settle it, so its first line does. */
struct dialect {
    bool has_source_lines;
    bool may_have_surplus; /* its tracer listed the addresses of predicated-off lanes too */
    uint64_t settled_at;   /* the line that showed what follows; 0 before it */
    uint32_t columns;      /* before the source line or PC */
    uint32_t immediates;
    bool has_values; /* that line ends in Val or NoVal, which the others need not */
};

/* What a line executes. */
struct step {
    struct trace_op op;
    bool is_marker; /* a replay marker, which has no op */
    bool starts_replay;
    const struct trace_record *record; /* null unless the op has one */
    uint32_t column_count;
    uint32_t columns[MAX_COLUMNS];
    uint64_t words[WARP_SIZE]; /* the op's address words */
    struct span text;          /* from the end of the columns up to the LF */
    const char *missing_mode;  /* where the oldest dialect leaves out the address mode, or null */
};

enum register_file { FILE_R, FILE_UR, FILE_P, FILE_UP };

struct operand {
    uint8_t file; /* enum register_file */
    uint8_t number;
};

/* With its opcode, this is what tells one instruction of a program from another. */
struct statement {
    uint64_t pc;
    int64_t immediates[MAX_IMMEDIATES];
    uint32_t source_line;
    bool has_addresses;
    bool closes_group;
    uint8_t destination_count; /* 0 or 1 */
    uint8_t operand_count;
    struct operand operands[1 + MAX_LISTED_SOURCES]; /* any destination, and then the sources */
};

/* A line's fields. The spans point into it. */
struct line {
    struct statement statement;
    struct span mask;
    struct span opcode;
    bool has_commit_flag;
    uint32_t width;
    struct span addresses; /* from the mode to the last address field */
    struct span values;    /* what follows Val */
    struct span transfer;  /* a TMA line's fields between its width and its immediates */
    struct span extra;     /* what a modified tracer added at the end */
    bool mask_disagrees;   /* the addresses were made for other lanes */
    bool varies;           /* more than the mask and addresses can differ between executions */
};

/* Fills in `line`, and `step` except for op.inst, text.end and record. `number` is the line's. */
MUST_CHECK bool trace_parse_line(struct span text, uint64_t number, struct dialect *dialect,
                                 struct line *line, struct step *step, struct defect *defect);

/* Makes the line with that number, and those counts of fields, the model for the rest. */
void trace_dialect_settle(struct dialect *dialect, uint64_t number, uint32_t columns,
                          uint32_t immediates, bool has_values);

/* Whether it is a capital, and then letters, digits, dots and underscores. */
bool trace_is_opcode(struct span text);

/* Writes a register's name, such as UR12. Returns its end. */
static inline char *trace_write_operand(char *at, struct operand operand)
{
    if (operand.file == FILE_UR || operand.file == FILE_UP)
        *at++ = 'U';
    *at++ = operand.file == FILE_R || operand.file == FILE_UR ? 'R' : 'P';
    /* A leading zero is overwritten, which is cheaper than a branch that cannot be predicted. */
    *at = (char)('0' + operand.number / 100);
    at += operand.number >= 100;
    *at = (char)('0' + operand.number / 10 % 10);
    at += operand.number >= 10;
    *at = (char)('0' + operand.number % 10);
    return at + 1;
}

/* Given one address for each active lane in `words`, makes them the shortest address words. */
enum trace_addressing trace_pack_addresses(uint64_t *words, uint32_t lanes);

/* Whether the active lanes are one unbroken run, as a base and a stride presume. */
static inline bool trace_is_one_run(uint32_t mask)
{
    return ((mask + (mask & (0 - mask))) & mask) == 0;
}

#endif

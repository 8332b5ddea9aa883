/* A form is an instruction as the compact form stores it: decoded, with enough of its spelling to
 * write its lines again. */
#ifndef TRACE_COMPACT_FORM_H
#define TRACE_COMPACT_FORM_H

#include "trace/compact/access.h"

enum form_flag {
    FORM_IMMEDIATES = 3, /* their count */
    FORM_ADDRESSES = 1 << 2,
    FORM_LAST_SPACE = 1 << 3,
    FORM_VALUES = 1 << 4, /* its dialect's lines end in Val or NoVal */
    FORM_SOURCE_LINE = 1 << 5,
    FORM_REMARK = 1 << 6, /* each of its lines has an ending of its own: values, or extra text */
    FORM_COMMIT_FLAG = 1 << 7,
    FORM_CLOSES_GROUP = 1 << 8,
    FORM_UNSIGNED = 1 << 9, /* its immediates are written so */
};

struct form {
    struct statement statement;
    uint32_t flags;  /* enum form_flag */
    uint32_t opcode; /* its number in the kernel */
    uint32_t width;
    uint64_t line;             /* of its first use, counting from its block's #BEGIN_TB */
    struct spelling *spelling; /* null until a line of it is written */
};

/* A kernel's forms. Zeroed, it is empty. */
struct forms {
    struct form *items;
    size_t count, capacity;
    struct opcode_place {
        size_t start, end; /* in `opcode_texts` */
    } * opcodes;
    size_t opcode_count, opcode_capacity;
    struct bytes opcode_texts;
};

/* `text` is the whole line. The opcode's number and the line's are left for the caller. */
struct form form_from_line(const struct line *line, const struct dialect *dialect,
                           struct span text);

/* Writes the next form of a kernel; `opcode` is its text. forms_get is what adds it to `forms`. */
void forms_put(const struct forms *forms, struct bytes *to, const struct form *form,
               struct span opcode);

/* Adds all the forms that are in `from`. False if they are damaged, or for want of memory. */
MUST_CHECK bool forms_get(struct forms *forms, struct span from);

static inline struct span forms_opcode(const struct forms *forms, uint32_t number)
{
    const char *texts = forms->opcode_texts.data;
    return (struct span){texts + forms->opcodes[number].start, texts + forms->opcodes[number].end};
}

/* Readies a form for the two functions below. False for want of memory. */
MUST_CHECK bool form_spell(const struct forms *forms, struct form *form);

/* How much of its line comes before the addresses. */
size_t form_size_before_addresses(const struct form *form);

/* Writes a line through its LF, or else up to its remark. Returns the end. */
char *form_write_line(char *at, const struct form *form, uint32_t mask,
                      const struct access *access);

/* Leaves it empty. */
void forms_free(struct forms *forms);

#endif

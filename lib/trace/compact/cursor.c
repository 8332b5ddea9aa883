#include "trace/compact/cursor.h"

void cursor_start(struct cursor *cursor, const struct packed_block *block, struct forms *forms,
                  struct span remarks)
{
    memset(cursor, 0, offsetof(struct cursor, guesses.slots));
    cursor->block = block;
    cursor->forms = forms;
    cursor->warps = block->warps;
    cursor->accesses = block->accesses;
    cursor->remarks = remarks;
}

static bool take_text(struct cursor *cursor, struct packed_line *line)
{
    struct span *path = &cursor->path;
    line->form = NULL;
    get_byte(path);
    const uint64_t size = get_number(path);
    return size && get_span(path, size, &line->text) && line->text.end[-1] == '\n';
}

static bool take_access(struct cursor *cursor, struct packed_line *line)
{
    struct access *access = &line->access;
    if (span_is_empty(cursor->accesses) ||
        access_word_count(cursor->accesses) != trace_address_words(line->op))
        return false;
    access->tag = get_byte(&cursor->accesses);
    return (access->tag & TAG_ADDRESSING) == line->op.addressing &&
           access_get(&cursor->accesses, access->tag, &cursor->guesses, access->words);
}

static bool take_remark(struct cursor *cursor, struct packed_line *line)
{
    struct span *remarks = &cursor->remarks;
    const char *end = memchr(remarks->start, '\n', span_size(*remarks));
    return end && get_span(remarks, (size_t)(end + 1 - remarks->start), &line->text);
}

static bool take_line(struct cursor *cursor, struct packed_line *line)
{
    const struct run *run = &cursor->run;
    if (!cursor->run_left) {
        if (path_is_at_text(cursor->path))
            return take_text(cursor, line);
        if (!run_get(&cursor->path, &cursor->run, (uint32_t)cursor->forms->count))
            return false;
        cursor->run_left = run->count;
    }
    const uint32_t number = run->first + run->count - cursor->run_left--;
    const uint32_t addressing = cursor->run_left ? ADDRESSES_NONE : run->addressing;
    line->form = &cursor->forms->items[number];
    line->op = (struct trace_op){number & TRACE_INST_BITS, addressing & 3U, run->mask};
    line->text = span_of("");
    if (line->form->flags & FORM_REMARK && !take_remark(cursor, line))
        return false;
    return line->form->flags & FORM_ADDRESSES ? take_access(cursor, line) : !addressing;
}

static enum cursor_event begin_warp(struct cursor *cursor)
{
    const bool is_last = cursor->warps_begun == cursor->block->warp_count;
    if (is_last && cursor->block->flags & BLOCK_IS_UNFINISHED)
        return CURSOR_END;
    if (cursor->lines_taken != cursor->warp.lines)
        return CURSOR_DAMAGE;
    if (is_last)
        return span_is_empty(cursor->accesses) ? CURSOR_END : CURSOR_DAMAGE;
    const uint32_t index = cursor->warps_begun++;
    if (!warp_get(&cursor->warps, index, &cursor->warp))
        return CURSOR_DAMAGE;
    cursor->paths[index] = cursor->warp.path;
    cursor->lines_taken = 0;
    cursor->path = cursor->paths[index] = cursor->paths[cursor->warp.twin];
    cursor->run = RUN_BEFORE_PATH;
    return CURSOR_WARP;
}

enum cursor_event cursor_next(struct cursor *cursor, struct packed_line *line)
{
    if (!cursor->run_left && span_is_empty(cursor->path))
        return begin_warp(cursor);
    cursor->lines_taken++;
    return take_line(cursor, line) ? CURSOR_LINE : CURSOR_DAMAGE;
}

char *cursor_write_line(char *at, const struct cursor *cursor, const struct packed_line *line)
{
    if (!line->form)
        return at;
    if (!form_spell(cursor->forms, line->form))
        return NULL;
    at = block_write_columns(at, cursor->block, cursor->warps_begun - 1);
    return form_write_line(at, line->form, line->op.mask, &line->access);
}

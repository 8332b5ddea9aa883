#include "trace/compact/block.h"

#include "base/hints.h"
#include "trace/bounds.h"
#include "trace/compact/path.h"

void block_put(struct bytes *to, const struct packed_block *block)
{
    put_number(to, block->flags);
    for (uint32_t i = 0; i < COUNT_OF(block->id); i++)
        put_number(to, block->id[i]);
    for (uint32_t i = 0; block->flags & BLOCK_HAS_CLUSTER && i < TRACE_CLUSTER_FIELDS; i++)
        put_number(to, block->cluster[i]);
    put_number(to, block->warp_count);
    put_number(to, block->line_count);
    put_number(to, block->op_count);
    put_number(to, block->word_count);
    put_number(to, block->remarks_size);
    put_number(to, span_size(block->forms));
    put_number(to, span_size(block->warps));
    put_span(to, block->forms);
    put_span(to, block->warps);
    put_span(to, block->accesses);
}

FLATTENED bool block_get(struct span from, struct packed_block *block)
{
    block->flags = (uint32_t)get_number(&from);
    for (uint32_t i = 0; i < COUNT_OF(block->id); i++)
        block->id[i] = (uint32_t)get_number(&from);
    memset(block->cluster, 0, sizeof block->cluster);
    for (uint32_t i = 0; block->flags & BLOCK_HAS_CLUSTER && i < TRACE_CLUSTER_FIELDS; i++)
        block->cluster[i] = (uint32_t)get_number(&from);
    block->warp_count = (uint32_t)get_number(&from);
    block->line_count = get_number(&from);
    block->op_count = get_number(&from);
    block->word_count = get_number(&from);
    block->remarks_size = get_number(&from);
    const uint64_t forms_size = get_number(&from);
    const uint64_t warps_size = get_number(&from);
    if (!get_span(&from, forms_size, &block->forms) || !get_span(&from, warps_size, &block->warps))
        return false;
    block->accesses = from;
    /* Memory is set aside for these, so they must be no more than the bytes could hold. */
    return block->warp_count <= TRACE_MAX_WARPS && block->op_count <= warps_size / 2 * MAX_RUN &&
           block->word_count <= span_size(from);
}

/* ---- Text ---- */

static char *begin_part(char *at, const struct packed_block *block)
{
    return stpcpy(at, block->flags & BLOCK_IS_SPACED ? "\n" : "");
}

static char *write_triple(char *at, const char *before, const uint32_t triple[3])
{
    at = write_number(write_number(at, before, triple[0]), ",", triple[1]);
    return write_number(at, ",", triple[2]);
}

char *block_write_opening(char *at, const struct packed_block *block)
{
    return stpcpy(begin_part(at, block), "#BEGIN_TB\n");
}

char *block_write_title(char *at, const struct packed_block *block)
{
    at = write_triple(begin_part(at, block), "thread block = ", block->id);
    if (block->flags & BLOCK_HAS_CLUSTER) {
        at = write_triple(at, "\ncluster id = ", block->cluster + TRACE_CLUSTER_ID);
        at = write_triple(at, "\ncluster cta = ", block->cluster + TRACE_CLUSTER_PLACE);
        at = write_number(at, "\ncluster rank = ", block->cluster[TRACE_CLUSTER_RANK]);
    }
    return stpcpy(at, "\n");
}

char *block_write_warp(char *at, const struct packed_block *block, uint32_t warp, uint64_t lines)
{
    at = write_number(begin_part(at, block), "warp = ", warp);
    return stpcpy(write_number(at, "\ninsts = ", lines), "\n");
}

char *block_write_closing(char *at, const struct packed_block *block)
{
    return stpcpy(begin_part(at, block), "#END_TB\n");
}

char *block_write_columns(char *at, const struct packed_block *block, uint32_t warp)
{
    if (!(block->flags & BLOCK_HAS_COLUMNS))
        return at;
    at = write_number(write_number(at, "", block->id[0]), " ", block->id[1]);
    return stpcpy(write_number(write_number(at, " ", block->id[2]), " ", warp), " ");
}

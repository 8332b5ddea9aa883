#include "trace/summary.h"

#include "base/bits.h"
#include "base/demangle.h"
#include "base/text.h"

#include <inttypes.h>

enum { NAME_COLUMNS = 38 };

void trace_summary_add(struct summary *summary, const struct trace_header *kernel, uint64_t blocks,
                       uint64_t warp_insts)
{
    size_t at = min_u64(summary->kernels, SUMMARY_KERNELS);
    for (; at && summary->largest[at - 1].warp_insts < warp_insts; at--)
        summary->largest[at] = summary->largest[at - 1];
    struct summarised_kernel *row = &summary->largest[at];
    *row =
        (struct summarised_kernel){kernel->id, blocks, trace_volume(kernel->block), warp_insts, ""};
    char buffer[DEMANGLED_SIZE];
    const char *name = demangle(kernel->name, buffer);
    snprintf(row->name, sizeof row->name, "%.*s", (int)text_prefix(name, NAME_COLUMNS), name);

    if (!summary->kernels++ || kernel->binary_version < summary->oldest_binary)
        summary->oldest_binary = kernel->binary_version;
    if (kernel->binary_version > summary->newest_binary)
        summary->newest_binary = kernel->binary_version;
    summary->lead_ins += kernel->is_lead_in;
    summary->blocks += blocks;
    summary->warp_insts += warp_insts;

    const struct trace_sample *sample = &kernel->sample;
    const uint64_t weight = max_u64(sample->weight, 1);
    summary->is_sampled |= sample->weight != 0;
    summary->whole_kernels += weight;
    summary->whole_warp_insts +=
        weight * (sample->stretch_count ? sample->instructions : warp_insts);
}

static void print_largest(const struct summary *summary, FILE *file)
{
    fprintf(file, "\n%7s %9s %7s %14s  %s\n", "kernel", "blocks", "threads", "warp insts", "name");
    for (size_t i = 0; i < min_u64(summary->kernels, SUMMARY_KERNELS); i++) {
        const struct summarised_kernel *row = &summary->largest[i];
        fprintf(file, "%7" PRIu64 " %9" PRIu64 " %7" PRIu64 " %14" PRIu64 "  ", row->id,
                row->blocks, row->threads, row->warp_insts);
        text_put_terminal(file, row->name);
        fputc('\n', file);
    }
    if (summary->kernels > SUMMARY_KERNELS)
        fprintf(file, "    and %" PRIu64 " more, none larger\n",
                summary->kernels - SUMMARY_KERNELS);
}

void trace_summary_print(const struct summary *summary, FILE *file)
{
    fprintf(file, "applications  %" PRIu64 "\n", summary->apps);
    fprintf(file, "host copies   %" PRIu64 " (%" PRIu64 " bytes)\n", summary->copies,
            summary->copied_bytes);
    if (summary->warmed_bytes)
        fprintf(file, "warming       %" PRIu64 " bytes\n", summary->warmed_bytes);
    fprintf(file, "kernels       %" PRIu64 "\n", summary->kernels);
    if (!summary->kernels)
        return;
    if (summary->lead_ins)
        fprintf(file, "lead-ins      %" PRIu64 " of those\n", summary->lead_ins);
    fprintf(file, "blocks        %" PRIu64 "\n", summary->blocks);
    fprintf(file, "instructions  %" PRIu64 " by warp, %" PRIu64 " by thread\n", summary->warp_insts,
            summary->thread_insts);
    if (summary->is_sampled)
        fprintf(file, "a sample of   %" PRIu64 " kernels and about %" PRIu64 " warp instructions\n",
                summary->whole_kernels, summary->whole_warp_insts);
    fprintf(file, "built for     sm_%" PRIu32 " (%s)", summary->oldest_binary,
            isa_generation_name(summary->oldest_binary));
    if (summary->newest_binary != summary->oldest_binary)
        fprintf(file, " to sm_%" PRIu32 " (%s)", summary->newest_binary,
                isa_generation_name(summary->newest_binary));
    fputc('\n', file);
    print_largest(summary, file);
}

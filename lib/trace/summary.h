/* One screen about a trace, however large it is. */
#ifndef TRACE_SUMMARY_H
#define TRACE_SUMMARY_H

#include "trace/trace.h"

#include <stdio.h>

enum { SUMMARY_KERNELS = 8, SUMMARY_NAME_SIZE = 160 };

/* Zeroed, it is empty. The caller adds to the counts. */
struct summary {
    uint64_t apps;
    uint64_t copies;
    uint64_t copied_bytes;
    uint64_t warmed_bytes;
    uint64_t thread_insts;

    uint64_t kernels;
    uint64_t lead_ins; /* among them */
    uint64_t blocks;
    uint64_t warp_insts;
    bool is_sampled;
    uint64_t whole_kernels, whole_warp_insts; /* that they stand for */
    uint32_t oldest_binary;
    uint32_t newest_binary;
    struct summarised_kernel {
        uint64_t id;
        uint64_t blocks;
        uint64_t threads;
        uint64_t warp_insts;
        char name[SUMMARY_NAME_SIZE];
    } largest[SUMMARY_KERNELS + 1]; /* in falling order; the last is for working in */
};

void trace_summary_add(struct summary *summary, const struct trace_header *kernel, uint64_t blocks,
                       uint64_t warp_insts);
void trace_summary_print(const struct summary *summary, FILE *file);

#endif

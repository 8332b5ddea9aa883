/* The queue of kernels: which may be launched, and when one has ended. */
#include "gpu/gpu.h"

#include <stdlib.h>

bool gpu_enqueue(struct gpu *gpu, struct trace_kernel *trace, struct error *error)
{
    struct kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        trace_kernel_close(trace);
        return FAIL_NO_MEMORY(error);
    }
    kernel->trace = trace;
    gpu->queue[gpu->queued++] = kernel;
    return launch_plan(&kernel->launch, &gpu->config, trace_kernel_header(trace), error);
}

void gpu_dequeue(struct gpu *gpu, uint32_t place)
{
    struct kernel *kernel = gpu->queue[place];
    if (kernel->running)
        gpu->slots[kernel->slot] = NULL;
    for (gpu->queued--; place < gpu->queued; place++)
        gpu->queue[place] = gpu->queue[place + 1];
    for (uint32_t i = 0; i < kernel->next.count; i++)
        trace_block_free(kernel->next.blocks[i]);
    gather_free(&kernel->gatherer);
    program_free(&kernel->launch.program);
    trace_kernel_close(kernel->trace);
    free(kernel);
}

/* Whether a kernel ahead of it in the queue is in its stream, or is one that it comes after. */
static bool must_wait(const struct gpu *gpu, uint32_t place)
{
    const struct trace_header *kernel = gpu->queue[place]->launch.header;
    for (uint32_t i = 0; i < place; i++) {
        const struct trace_header *earlier = gpu->queue[i]->launch.header;
        if (earlier->stream == kernel->stream ||
            (kernel->after.count && ranges_have(&kernel->after, earlier->id)))
            return true;
    }
    return false;
}

struct kernel *gpu_next_to_launch(const struct gpu *gpu)
{
    for (uint32_t i = 0; i < gpu->queued; i++)
        if (!gpu->queue[i]->running && !must_wait(gpu, i))
            return gpu->queue[i];
    return NULL;
}

bool gpu_any_kernel_runs(const struct gpu *gpu)
{
    for (uint32_t i = 0; i < gpu->queued; i++)
        if (gpu->queue[i]->running)
            return true;
    return false;
}

bool gpu_kernel_has_ended(const struct gpu *gpu, const struct kernel *kernel)
{
    return kernel->running && gpu_now(gpu) > kernel->ready_cycle &&
           !dispatch_has_blocks(gpu, kernel) &&
           kernel->launch.blocks_done == kernel->launch.blocks_placed;
}

/* GPGPU-Sim drops the dirty lines, and only in as many slices as there are channels. */
void gpu_flush_l2_if_idle(struct gpu *gpu)
{
    if (!gpu->config.memory.flush_l2)
        return;
    for (uint32_t i = 0; i < gpu->config.clusters; i++)
        if (!cluster_is_idle(&gpu->clusters[i]))
            return;
    for (uint32_t i = 0; i < gpu->config.memory.channels; i++)
        slice_flush(&gpu->slices[i], gpu_now(gpu));
}

/* Putting a GPU together from its configuration. */
#include "gpu/gpu.h"

#include <stdlib.h>

static bool build_memory(struct gpu *gpu)
{
    const struct memory_config *config = &gpu->config.memory;
    struct region *region = &gpu->region;
    gpu->slice_count = config->channels * config->slices_per_channel;
    bool ok = REGION_NEW(region, gpu->slices, gpu->slice_count) &&
              REGION_NEW(region, gpu->channels, config->channels);
    for (uint32_t i = 0; ok && i < gpu->slice_count; i++) {
        struct slice *slice = &gpu->slices[i];
        struct unit_policies *policies = policies_add_unit(&gpu->policies, GPUSIM_L2, i);
        ok = policies && slice_init(gpu->slices, i, config, &gpu->map, region) &&
             REGION_NEW(region, slice->counters, gpu->model.kernel_slots) &&
             slice_attach_policies(slice, policies);
        slice->flit_bytes = gpu->config.network.counted_flit_bytes;
        slice->l2.tags.plain = gpu->model.plain;
    }
    for (uint32_t i = 0; ok && i < config->channels; i++) {
        struct channel *channel = &gpu->channels[i];
        struct slice *slices = &gpu->slices[(size_t)i * config->slices_per_channel];
        struct unit_policies *policies = policies_add_unit(&gpu->policies, GPUSIM_DRAM, i);
        ok = policies && channel_init(channel, slices, config, &gpu->map, policies, region) &&
             REGION_NEW(region, channel->dram.counters, gpu->model.kernel_slots);
    }
    return ok;
}

static bool build_clusters(struct gpu *gpu)
{
    const struct config *config = &gpu->config;
    struct region *region = &gpu->region;
    bool ok = network_init(&gpu->requests, config, TO_SLICES, region) &&
              network_init(&gpu->replies, config, TO_CLUSTERS, region) &&
              REGION_NEW(region, gpu->clusters, config->clusters);
    for (uint32_t i = 0; ok && i < config->clusters; i++)
        ok = cluster_init(&gpu->clusters[i], i, config, &gpu->model, &gpu->requests, &gpu->replies,
                          region);
    for (uint32_t id = 0; ok && id < gpu->model.sm_count; id++) {
        struct unit_policies *policies = policies_add_unit(&gpu->policies, GPUSIM_SM, id);
        ok = policies && sm_attach_policies(gpu_sm(gpu, id), policies);
    }
    return ok;
}

static bool build_dispatcher(struct gpu *gpu)
{
    const struct config *config = &gpu->config;
    const struct memory_config *memory = &config->memory;
    gpu->policies = (struct gpu_policies){
        .chosen = &config->policies,
        .shape = {.sms = gpu->model.sm_count,
                  .warp_slots = gpu->model.warp_slots,
                  .schedulers = config->sm.schedulers,
                  .slices = memory->channels * memory->slices_per_channel,
                  .channels = memory->channels,
                  .banks = memory->dram.timing.banks},
        .kernel_slots = gpu->model.kernel_slots,
        .plain = gpu->model.plain,
        .region = &gpu->region,
    };
    gpu->dispatcher = policies_add_unit(&gpu->policies, GPUSIM_DISPATCHER, 0);
    return gpu->dispatcher && REGION_NEW(&gpu->region, gpu->free_sms, gpu->model.sm_count);
}

static bool build(struct gpu *gpu, bool plain)
{
    const struct config *config = &gpu->config;
    clocks_init(&gpu->clocks, config->megahertz);
    return address_map_init(&gpu->map, &config->memory, &gpu->region) &&
           sm_model_init(&gpu->model, config, &gpu->map, plain, &gpu->region) &&
           build_dispatcher(gpu) && build_memory(gpu) && build_clusters(gpu) && report_init(gpu);
}

struct gpu *gpu_create(const struct config *config, bool plain, bool pinned, struct error *error)
{
    struct region region;
    struct gpu *gpu = NULL;
    region_init(&region);
    if (pinned)
        region_pin(&region);
    if (!REGION_NEW(&region, gpu, 1)) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    gpu->config = *config;
    gpu->region = region;
    if (build(gpu, plain) ? policies_start(&gpu->policies, error) : FAIL_NO_MEMORY(error))
        return gpu;
    policies_finish(&gpu->policies);
    region_free(&gpu->region);
    return NULL;
}

void gpu_destroy(struct gpu *gpu)
{
    if (!gpu)
        return;
    policies_finish(&gpu->policies);
    for (uint32_t id = 0; id < gpu->model.sm_count; id++)
        sm_release(gpu_sm(gpu, id));
    while (gpu->queued)
        gpu_dequeue(gpu, gpu->queued - 1);
    region_free(&gpu->region);
}

bool gpu_check_kernel(const struct config *config, const struct trace_header *kernel,
                      struct error *error)
{
    struct launch launch = {0};
    return launch_plan(&launch, config, kernel, error);
}

bool gpu_check_inst(const struct config *config, const struct trace_header *kernel,
                    const struct trace_inst *inst, struct error *error)
{
    return program_check_inst(&config->sm, kernel, inst, error);
}

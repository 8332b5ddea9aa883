#include "mem/network.h"

#include "mem/address.h"
#include "mem/crossbar.h"

static bool map_sms(struct network *network, const struct config *config, struct region *region)
{
    const uint32_t sms = config->clusters * config->sms_per_cluster;
    uint16_t *cluster_of_sm = NULL;
    if (!REGION_NEW(region, cluster_of_sm, sms))
        return false;
    for (uint32_t sm = 0; sm < sms; sm++)
        cluster_of_sm[sm] = (uint16_t)(sm / config->sms_per_cluster);
    network->cluster_of_sm = cluster_of_sm;
    return true;
}

bool network_init(struct network *network, const struct config *config, enum direction direction,
                  struct region *region)
{
    const uint32_t slices = config->memory.channels * config->memory.slices_per_channel;
    const uint32_t inputs = direction == TO_SLICES ? config->clusters : slices;
    const uint32_t outputs = direction == TO_SLICES ? slices : config->clusters;
    *network =
        (struct network){.direction = direction, .input_count = inputs, .output_count = outputs};
    network->l2_is_partitioned = memory_is_partitioned(&config->memory);

    /* With one clock, a packet is taken in the core cycle after it crosses. With several, it is
     * taken at the receiver's next edge. */
    network->latency = config->megahertz[CLOCK_CORE] == config->megahertz[CLOCK_NETWORK] &&
                       config->megahertz[CLOCK_CORE] == config->megahertz[CLOCK_L2];
    bool ok = map_sms(network, config, region) && REGION_NEW(region, network->inputs, inputs) &&
              REGION_NEW(region, network->outputs, outputs);
    for (uint32_t i = 0; ok && i < inputs; i++)
        ok = queue_init(&network->inputs[i].queue, region);
    for (uint32_t i = 0; ok && i < outputs; i++)
        ok = queue_init(&network->outputs[i].queue, region);
    if (config->network.mode == NETWORK_CROSSBAR)
        return ok && crossbar_init(network, config, region);
    return ok && (network->router = router_create(network, config, region));
}

void network_notice_input(struct network *network, uint32_t input)
{
    struct network_input *port = &network->inputs[input];
    if (!port->queue.count || port->is_known)
        return;
    port->is_known = true;
    if (network->router)
        router_expect(network->router, input);
    else
        crossbar_expect(network, input);
}

void network_cycle(struct network *network, uint64_t cycle, uint64_t now)
{
    if (network->router)
        router_cycle(network, now);
    else
        crossbar_cycle(network, cycle, now);
}

void network_run(struct network *network, uint64_t first, uint64_t end)
{
    if (!network->router) {
        crossbar_run(network, first, end);
        return;
    }
    for (uint64_t now = first; now < end; now++)
        router_cycle(network, now);
}

uint32_t network_idle_output_room(const struct network *network)
{
    return network->router ? router_idle_output_room(network->router)
                           : network->output_limit / network->rounds;
}

uint32_t network_output_room(const struct network *network, uint32_t output)
{
    if (network->router)
        return router_output_room(network, output);
    return (network->output_limit - network->outputs[output].queue.count) / network->rounds;
}

/* The crossbar against its plain twin, which keeps no calendar and no sets, on random traffic. */
#include "mem/crossbar.h"
#include "check.h"
#include "mem/hash.h"

#include <string.h>

enum { TRIALS = 150, CYCLES = 700, BURST = 40, MOST_PORTS = 140, MOST_MERGES = 4 };

/* It takes its settings and its queues from a network, and keeps all else here. */
struct twin {
    struct network network;
    uint64_t input_free[MOST_PORTS], output_free[MOST_PORTS];
    struct sent_sector sent[MOST_PORTS][MOST_MERGES];
    uint32_t pointers[MOST_PORTS];
    uint32_t rounds_with_work;
    bool has_sent[MOST_PORTS]; /* in this round */
};

static struct region region;
static struct network fast;
static struct twin twin;
static uint64_t seed;

static uint32_t roll(uint32_t sides)
{
    return (uint32_t)random_below(&seed, sides);
}

/* ---- The twin ---- */

static bool is_free(uint64_t free, uint32_t width, uint64_t now)
{
    return !width || free < (now + 1) * width;
}

static bool can_send(uint32_t input, uint64_t now)
{
    const struct network *network = &twin.network;
    return queue_due(&network->inputs[input].queue) <= now &&
           is_free(twin.input_free[input], network->input_bytes, now) &&
           (network->arbiter == ARBITER_ISLIP || !twin.has_sent[input]);
}

static bool is_merged(uint32_t input, const struct packet *reply, uint64_t now)
{
    const uint64_t entries = twin.network.merge_entries;
    if (!entries || packet_changes_data(reply))
        return false;
    struct sent_sector *sent = &twin.sent[input][hash_bucket(reply->address, 32) * entries >> 32];
    if (sent->address == reply->address && sent->cycle >= reply->created)
        return true;
    *sent = (struct sent_sector){reply->address, now};
    return false;
}

static void cross(uint32_t input, uint32_t output, uint64_t now)
{
    const struct network *network = &twin.network;
    const struct packet *packet = queue_pop(&network->inputs[input].queue);
    const uint32_t bytes = network_packet_bytes(network, packet);
    if (!is_merged(input, packet, now))
        twin.input_free[input] =
            max_u64(twin.input_free[input], now * network->input_bytes) + bytes;
    twin.output_free[output] =
        max_u64(twin.output_free[output], now * network->output_bytes) + bytes;
    twin.has_sent[input] = true;
    queue_push_due(&network->outputs[output].queue, packet, now + network->latency);
}

static uint32_t first_choice(uint32_t output, uint64_t now)
{
    const struct network *network = &twin.network;
    if (network->arbiter == ARBITER_ISLIP)
        return twin.pointers[output];
    const uint32_t node = (uint32_t)(now % (network->input_count + network->output_count));
    if (network->direction == TO_SLICES)
        return node < network->input_count ? node : 0;
    return node >= network->output_count ? node - network->output_count : 0;
}

static void serve(uint32_t output, uint64_t now)
{
    const struct network *network = &twin.network;
    if (network->outputs[output].queue.count >= network->output_limit ||
        !is_free(twin.output_free[output], network->output_bytes, now))
        return;
    const uint32_t first = first_choice(output, now);
    for (uint32_t i = first; i < first + network->input_count; i++) {
        const uint32_t input = i < network->input_count ? i : i - network->input_count;
        if (!can_send(input, now) ||
            network_destination(network, queue_head(&network->inputs[input].queue)) != output)
            continue;
        if (twin.rounds_with_work % network->grant_cycles == 0)
            twin.pointers[output] = (input + 1) % network->input_count;
        cross(input, output, now);
        return;
    }
}

static void run_twin(uint64_t now)
{
    for (uint32_t round = 0; round < twin.network.rounds; round++) {
        memset(twin.has_sent, 0, sizeof twin.has_sent);
        bool has_work = false;
        for (uint32_t input = 0; input < twin.network.input_count; input++)
            has_work |= can_send(input, now);
        twin.rounds_with_work += has_work;
        for (uint32_t output = 0; has_work && output < twin.network.output_count; output++)
            serve(output, now);
    }
}

/* ---- Random traffic ---- */

static uint32_t random_port_count(void)
{
    return roll(8) ? 1 + roll(6) : MOST_PORTS - roll(80);
}

static bool start_both(void)
{
    const uint32_t width = roll(2) ? 0 : 1 + roll(80);
    const struct config config = {
        .clusters = random_port_count(),
        .sms_per_cluster = 1,
        .sm = {.port_speedup = 1 + (roll(3) == 0)},
        .network = {.mode = NETWORK_CROSSBAR,
                    .output_packets = roll(2) ? 1 + roll(4) : 1000,
                    .arbiter = roll(4) ? ARBITER_ISLIP : ARBITER_ROUND_ROBIN,
                    .grant_cycles = roll(4) ? 1 : 3,
                    .link_bytes = width,
                    .request_link_bytes = width ? 1 + roll(80) : 0,
                    .slice_link_bytes = width ? 1 + roll(80) : 0,
                    .merge_entries = width ? roll(MOST_MERGES + 1) : 0},
        .memory = {.channels = random_port_count(),
                   .slices_per_channel = 1,
                   .speedup = 1 + (roll(3) == 0)},
    };
    const enum direction direction = roll(2) ? TO_SLICES : TO_CLUSTERS;
    twin = (struct twin){0};
    return CHECK(network_init(&fast, &config, direction, &region)) &&
           CHECK(network_init(&twin.network, &config, direction, &region));
}

/* A few are due more than a turn of the calendar ahead. */
static void send_to_both(uint64_t now, uint32_t tag)
{
    const uint32_t input = roll(fast.input_count);
    const uint16_t output = (uint16_t)roll(roll(2) ? fast.output_count : 1 + fast.output_count / 8);
    const struct packet packet = {.type = roll(3) ? ACCESS_GLOBAL_READ : ACCESS_GLOBAL_WRITE,
                                  .size = SECTOR_BYTES,
                                  .address = (uint64_t)(1 + roll(4)) * SECTOR_BYTES,
                                  .created = roll((uint32_t)now + 1),
                                  .sm = output,
                                  .slice = output,
                                  .tag = tag};
    const uint64_t due = now + (roll(100) ? roll(4) : CALENDAR_CYCLES + roll(9));
    network_send(&fast, input, &packet, due);
    network_notice_input(&fast, input);
    network_send(&twin.network, input, &packet, due);
}

/* Returns the packets that both had delivered alike. */
static uint32_t compare_outputs(void)
{
    uint32_t count = 0;
    for (uint32_t output = 0; output < fast.output_count; output++) {
        struct queue *got = &fast.outputs[output].queue;
        struct queue *want = &twin.network.outputs[output].queue;
        if (!CHECK_EQUAL(got->count, want->count))
            return count;
        CHECK(!got->count || port_set_has(&fast.delivered, output));
        for (; got->count; count++) {
            CHECK_EQUAL(queue_head(got)->due, queue_head(want)->due);
            CHECK_EQUAL(queue_pop(got)->tag, queue_pop(want)->tag);
        }
    }
    fast.delivered = (struct port_set){0};
    return count;
}

/* It goes by stretches, or by single cycles, some of which a slow network's clock misses. */
static void run_both(uint64_t first, uint64_t end)
{
    const bool by_stretch = roll(2);
    if (by_stretch)
        crossbar_run(&fast, first, end);
    for (uint64_t now = first; now < end; now++) {
        if (!by_stretch && roll(3) == 0)
            continue;
        run_twin(now);
        if (!by_stretch)
            crossbar_cycle(&fast, now, now);
    }
}

static void every_packet_crosses_in_the_cycle_that_a_plain_search_gives_it(void)
{
    uint64_t crossed = 0;
    for (uint32_t trial = 0; trial < TRIALS && !checks_failed; trial++) {
        seed = trial;
        region_init(&region);
        uint32_t tag = 0;
        const bool started = start_both();
        for (uint64_t now = 0, end = 0; started && now < CYCLES && !checks_failed; now = end) {
            for (uint32_t count = roll(BURST); count; count--)
                send_to_both(now, tag++);
            end = now + 1 + roll(BURST / 2);
            run_both(now, end);
            crossed += compare_outputs();
        }
        region_free(&region);
    }
    CHECK(crossed > (uint64_t)TRIALS * CYCLES / 2);
}

int main(void)
{
    RUN(every_packet_crosses_in_the_cycle_that_a_plain_search_gives_it);
    return TESTS_STATUS;
}

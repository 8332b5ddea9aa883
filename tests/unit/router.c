/* BookSim's router. Cycles count from the first in which a packet is in its source queue. */
#include "check.h"
#include "mem/network.h"

enum { CLUSTERS = 70, SLICES = 4, MOST_PACKETS = 64, LONG_ENOUGH = 300 };

static const struct booksim_config roomy = {
    .flit_bytes = 40, .input_flits = 256, .router_flits = 64, .boundary_flits = 64};

static struct region region;
static struct network network;
static uint64_t now;
static uint64_t arrival[MOST_PACKETS]; /* by tag */

static void start(enum direction direction, struct booksim_config booksim)
{
    booksim.vcs = booksim.vc_alloc_delay = booksim.switch_alloc_delay = 1;
    booksim.internal_speedup = 2;
    const struct config config = {
        .clusters = CLUSTERS,
        .sms_per_cluster = 1,
        .network = {.mode = NETWORK_BOOKSIM, .booksim = booksim},
        .memory = {.channels = SLICES, .slices_per_channel = 1},
    };
    region_free(&region);
    region_init(&region);
    CHECK(network_init(&network, &config, direction, &region));
    now = 0;
    for (int tag = 0; tag < MOST_PACKETS; tag++)
        arrival[tag] = NEVER;
}

/* With 8 bytes of header and flits of 40, it has (bytes + 47) / 40 flits. */
static struct packet store(uint16_t slice, uint8_t bytes, uint32_t tag)
{
    return (struct packet){.type = ACCESS_GLOBAL_WRITE, .slice = slice, .size = bytes, .tag = tag};
}

static bool offer(uint32_t input, struct packet packet)
{
    if (!network_has_room(&network, input, &packet))
        return false;
    network_send(&network, input, &packet, now);
    network_notice_input(&network, input);
    return true;
}

/* Every receiver takes what has come. */
static void run(uint64_t cycles)
{
    for (const uint64_t end = now + cycles; now < end; now++) {
        router_cycle(&network, now);
        for (uint32_t output = 0; output < network.output_count; output++)
            while (network.outputs[output].queue.count)
                arrival[queue_pop(&network.outputs[output].queue)->tag] = now;
    }
}

/* Two cycles on each wire, and three steps in the router. */
static void one_flit_takes_five_cycles_and_each_other_one_more(void)
{
    static const uint8_t bytes[] = {32, 33, 72, 128};
    static const uint8_t cycles[] = {5, 6, 6, 8};
    for (int i = 0; i < 4; i++) {
        start(TO_SLICES, roomy);
        CHECK(offer(0, store(1, bytes[i], 0)));
        run(LONG_ENOUGH);
        CHECK_EQUAL(arrival[0], cycles[i]);
    }
}

static void data_travels_with_stores_and_with_replies_to_loads(void)
{
    const struct packet load = {.type = ACCESS_GLOBAL_READ, .size = 128, .sm = 69, .tag = 1};
    for (enum direction direction = TO_SLICES; direction <= TO_CLUSTERS; direction++) {
        start(direction, roomy);
        CHECK(offer(0, store(1, 128, 0)) && offer(1, load));
        run(LONG_ENOUGH);
        CHECK_EQUAL(arrival[0], direction == TO_SLICES ? 8 : 5);
        CHECK_EQUAL(arrival[1], direction == TO_SLICES ? 5 : 8);
    }
}

static void a_source_sends_a_flit_a_cycle(void)
{
    start(TO_SLICES, roomy);
    for (uint32_t tag = 0; tag < MOST_PACKETS; tag++)
        CHECK(offer(0, store(tag % SLICES, 32, tag)));
    run(LONG_ENOUGH);
    for (uint32_t tag = 0; tag < MOST_PACKETS; tag++)
        CHECK_EQUAL(arrival[tag], 5 + tag);
}

static void an_output_serves_its_inputs_in_turn_and_remembers_its_place(void)
{
    static const uint32_t inputs[] = {2, 5, 66};
    start(TO_SLICES, roomy);
    CHECK(offer(2, store(0, 32, 6)));
    run(LONG_ENOUGH);
    for (uint32_t tag = 0; tag < 6; tag++)
        CHECK(offer(inputs[(tag + 1) % 3], store(0, 32, tag)));
    run(LONG_ENOUGH);
    for (uint32_t tag = 0; tag < 6; tag++)
        CHECK_EQUAL(arrival[tag], LONG_ENOUGH + 5 + tag);
}

/* The long packet's tail is switched in the first step of cycle 5. Packet 1 is granted in the
 * second and switched in the first of 6, but waits for the wire till 7. Packet 2 is switched in the
 * first step of 7. */
static void a_packet_holds_its_output_and_a_waiting_one_blocks_its_input(void)
{
    start(TO_SLICES, roomy);
    CHECK(offer(0, store(0, 128, 0)));
    CHECK(offer(1, store(0, 32, 1)) && offer(1, store(3, 32, 2)));
    run(LONG_ENOUGH);
    CHECK_EQUAL(arrival[0], 8);
    CHECK_EQUAL(arrival[1], 9);
    CHECK_EQUAL(arrival[2], 9);
}

/* A flit switched in cycle 2 is ejected in 5, and its credit is back in 7. The next one is then
 * switched in a first step, so that it leaves in the same cycle and its credit takes only four. */
static void one_credit_limits_the_rate(void)
{
    struct booksim_config tight = roomy;
    tight.router_flits = 1;
    start(TO_SLICES, tight);
    CHECK(offer(0, store(0, 32, 0)) && offer(1, store(0, 32, 1)) && offer(2, store(0, 32, 2)));
    CHECK(offer(3, store(1, 32, 3)) && offer(3, store(2, 32, 4)));
    run(LONG_ENOUGH);
    CHECK_EQUAL(arrival[1], 9);
    CHECK_EQUAL(arrival[2], 13);
    CHECK_EQUAL(arrival[4], 4 + 5); /* the source's credit is back in 4 */
}

static void the_source_queue_counts_flits(void)
{
    struct booksim_config small = roomy;
    small.input_flits = 9;
    start(TO_SLICES, small);
    CHECK(offer(0, store(0, 128, 0)) && offer(0, store(0, 128, 1)));
    CHECK(!offer(0, store(0, 64, 2)));
    run(1);
    CHECK(offer(0, store(0, 64, 2)));
    CHECK(!offer(0, store(0, 32, 3)));
}

static void a_stalled_receiver_fills_every_buffer_and_no_more(void)
{
    start(TO_SLICES,
          (struct booksim_config){
              .flit_bytes = 40, .input_flits = 10, .router_flits = 4, .boundary_flits = 6});
    uint32_t sent = 0;
    for (; now < LONG_ENOUGH; now++) {
        sent += offer(0, store(0, 64, sent));
        router_cycle(&network, now);
    }
    CHECK_EQUAL(network.outputs[0].queue.count, 6 / 2);
    CHECK_EQUAL(sent, (10 + 4 + 4 + 6) / 2);
    run(LONG_ENOUGH);
    CHECK(arrival[sent - 1] != NEVER);
}

static void random_traffic_arrives_once_and_in_order(void)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        uint64_t state = seed;
        struct booksim_config sizes = {.flit_bytes = 40};
        sizes.input_flits = 4 + (uint32_t)random_below(&state, 8);
        sizes.router_flits = 1 + (uint32_t)random_below(&state, 8);
        sizes.boundary_flits = 4 + (uint32_t)random_below(&state, 8);
        start(TO_SLICES, sizes);
        uint32_t sent[CLUSTERS][SLICES] = {0};
        uint32_t taken[CLUSTERS][SLICES] = {0};
        uint32_t under_way = 0;
        for (; now < 200 || (under_way && now < 10000); now++) {
            const uint16_t input = (uint16_t)random_below(&state, CLUSTERS);
            const uint16_t output = (uint16_t)random_below(&state, SLICES);
            struct packet packet =
                store(output, (uint8_t)(1 + random_below(&state, 128)), sent[input][output]);
            packet.sm = input;
            if (now < 200 && offer(input, packet)) {
                sent[input][output]++;
                under_way++;
            }
            router_cycle(&network, now);
            if (network.outputs[output].queue.count) {
                packet = *queue_pop(&network.outputs[output].queue);
                CHECK_EQUAL(packet.slice, output);
                CHECK_EQUAL(packet.tag, taken[packet.sm][output]++);
                under_way--;
            }
        }
        CHECK_EQUAL(under_way, 0);
    }
}

int main(void)
{
    region_init(&region);
    RUN(one_flit_takes_five_cycles_and_each_other_one_more);
    RUN(data_travels_with_stores_and_with_replies_to_loads);
    RUN(a_source_sends_a_flit_a_cycle);
    RUN(an_output_serves_its_inputs_in_turn_and_remembers_its_place);
    RUN(a_packet_holds_its_output_and_a_waiting_one_blocks_its_input);
    RUN(one_credit_limits_the_rate);
    RUN(the_source_queue_counts_flits);
    RUN(a_stalled_receiver_fills_every_buffer_and_no_more);
    RUN(random_traffic_arrives_once_and_in_order);
    region_free(&region);
    return TESTS_STATUS;
}

/* Where a request goes and when: address decoding, and the crossbar's two arbiters. */
#include "base/array.h"
#include "mem/address.h"
#include "mem/crossbar.h"
#include "mem/hash.h"
#include "script.h"

static struct region region;

/* ---- Addresses ---- */

static struct address_map map_of(const struct config *config)
{
    struct address_map map;
    CHECK(address_map_init(&map, &config->memory, &region));
    return map;
}

/* The V100 takes its channel from bits 8 to 12, its bank from 13 and 17 to 19, and its row from 20
 * to 32. The RTX 2060 divides by 12 channels first. */
static void presets_decode_as_their_maps_say(void)
{
    static const struct {
        const char *preset;
        uint64_t address;
        uint32_t slice, bank, row, set;
    } cases[] = {
        {"SM7_QV100", 0x80, 0, 0, 0, 1},
        {"SM7_QV100", 0x1000, 32, 0, 0, 0},
        {"SM7_QV100", 0x2000, 1, 1, 0, 0},
        {"SM7_QV100", 0x4000, 3, 0, 0, 2},
        {"SM7_QV100", 0x12345680, 10, 4, 291, 14},
        {"SM7_QV100", 0x7F8A3C012340, 29, 1, 960, 13},
        {"SM86_RTX3070", 0x80, 1, 1, 0, 0},
        {"SM86_RTX3070", 0x12345680, 23, 9, 582, 11},
        {"SM75_RTX2060", 0x1000, 8, 0, 0, 1},
        {"SM75_RTX2060", 0x7F8A3C012340, 14, 12, 5290, 27},
        {"SM7_TITANV", 0x4000, 38, 0, 0, 2},
        {"SM7_TITANV", 0x7F8A3C000000, 35, 4, 6741, 4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct config config = {0};
        struct error error;
        if (!CHECK(config_from_preset(&config, cases[i].preset, "", &error)))
            continue;
        const struct address_map map = map_of(&config);
        const uint64_t in_slice = address_in_slice(&map, cases[i].address / 128 * 128);
        CHECK_EQUAL(address_slice(&map, cases[i].address), cases[i].slice);
        CHECK_EQUAL(address_in_dram(&map, cases[i].address).bank, cases[i].bank);
        CHECK_EQUAL(address_in_dram(&map, cases[i].address).row, cases[i].row);
        CHECK_EQUAL(hash_set(INDEX_IPOLY, in_slice, 7, lowest_bit(config.memory.l2.sets)),
                    cases[i].set);
    }
}

static uint32_t slice_of(const char *overrides, uint64_t address)
{
    const struct config config = volta_with(overrides);
    const struct address_map map = map_of(&config);
    return address_slice(&map, address);
}

/* With 8 channels of 2 slices, this is channel 3, an odd bank, and 1 in the bits above. */
static void each_slice_hash_mixes_in_the_high_bits(void)
{
    const uint64_t address = 1 << 12 | 1 << 11 | 3 << 8;
    CHECK_EQUAL(slice_of("gpgpu_memory_partition_indexing=0", address), 3 * 2 + 1);
    CHECK_EQUAL(slice_of("gpgpu_memory_partition_indexing=5", address), 3 * 2 + 1);
    CHECK_EQUAL(slice_of("gpgpu_memory_partition_indexing=1", address), (3 ^ 1) * 2 + 1);
    CHECK_EQUAL(slice_of("gpgpu_memory_partition_indexing=2", address), (3 * 2 + 1) ^ 3);
}

static void d_letters_give_the_channel_directly(void)
{
    const char *letters = "gpgpu_memory_partition_indexing=0 gpgpu_mem_addr_mapping=00000000."
                          "00000000.00000000.00000000.DRRRRRRR.RRRRRRRR.RBBBBCDD.CCCSSSSS";
    CHECK_EQUAL(slice_of(letters, 0x80000100), 5 * 2);
    CHECK_EQUAL(slice_of(letters, 0x00000a00), 2 * 2 + 1);
}

/* Hashing onto 64 and folding onto 48 gives the first 16 slices a double share. */
static void ipoly_loads_a_number_of_slices_that_is_no_power_of_two_unevenly(void)
{
    const struct config config = volta_with("gpgpu_n_mem=24");
    const struct address_map map = map_of(&config);
    uint32_t in_first_16 = 0;
    for (uint64_t line = 0; line < 24 * 1024; line++)
        in_first_16 += address_slice(&map, line * 256) < 16;
    CHECK_EQUAL(in_first_16, 24 * 1024 / 2);
}

/* ---- The crossbar ---- */

/* `sends` gives each cluster's queue as the slices that it is for. `want` lists each cycle's
 * crossings as pairs of cluster and slice, and a space ends a cycle. */
static void check_crossings(const char *overrides, const char *const sends[3], bool outputs_drain,
                            const char *want)
{
    char all[256];
    snprintf(all, sizeof all, "gpgpu_n_clusters=3 %s", overrides);
    const struct config config = volta_with(all);
    struct network network;
    if (!CHECK(network_init(&network, &config, TO_SLICES, &region)))
        return;
    for (uint16_t sm = 0; sm < 3; sm++)
        for (const char *slice = sends[sm]; *slice; slice++)
            network_send(&network, sm,
                         &(struct packet){.sm = sm, .slice = (uint16_t)(*slice - '0')}, 0);
    for (uint32_t sm = 0; sm < 3; sm++)
        network_notice_input(&network, sm);

    char got[128] = "";
    uint32_t shown[3] = {0};
    for (size_t cycle = 0, length = 0; length < strlen(want); cycle++) {
        crossbar_cycle(&network, cycle, cycle);
        for (uint32_t slice = 0; slice < 3; slice++) {
            struct queue *arrived = &network.outputs[slice].queue;
            while (shown[slice] < arrived->count) {
                const struct packet *packet =
                    outputs_drain ? queue_pop(arrived) : queue_at(arrived, shown[slice]++);
                length += (size_t)sprintf(got + length, "%u%u", packet->sm, slice);
            }
        }
        got[length++] = ' ';
    }
    if (!CHECK(strcmp(got, want) == 0))
        printf("# got '%s', want '%s'\n", got, want);
}

#define SENDS(...) ((const char *const[3]){__VA_ARGS__})
#define ROUND_ROBIN "icnt_arbiter_algo=0"

static void an_islip_output_serves_its_inputs_in_turn(void)
{
    check_crossings("", SENDS("00", "00", "00"), true, "00 10 20 00 10 20 ");
    check_crossings("icnt_grant_cycles=2", SENDS("00", "00", "00"), true, "00 00 10 10 20 20 ");
}

static void an_islip_input_sends_several_packets_if_their_outputs_ascend(void)
{
    check_crossings("", SENDS("012", "", ""), true, "000102 ");
    check_crossings("", SENDS("210", "", ""), true, "02 01 00 ");
    check_crossings(ROUND_ROBIN, SENDS("012", "", ""), true, "00 01 02 ");
}

/* While its pointer passes over the slices, the lowest cluster wins. */
static void round_robin_has_one_pointer_over_all_nodes(void)
{
    check_crossings(ROUND_ROBIN, SENDS("000", "000", "000"), true, "00 10 20 00 00 10 10 20 20 ");
}

static void a_full_output_blocks_all_behind_its_packet(void)
{
    check_crossings("icnt_out_buffer_limit=1", SENDS("001", "22", ""), false, "0012   ");
    check_crossings("icnt_out_buffer_limit=2", SENDS("001", "22", ""), false, "0012 000112  ");
}

int main(void)
{
    region_init(&region);
    RUN(presets_decode_as_their_maps_say);
    RUN(each_slice_hash_mixes_in_the_high_bits);
    RUN(d_letters_give_the_channel_directly);
    RUN(ipoly_loads_a_number_of_slices_that_is_no_power_of_two_unevenly);
    RUN(an_islip_output_serves_its_inputs_in_turn);
    RUN(an_islip_input_sends_several_packets_if_their_outputs_ascend);
    RUN(round_robin_has_one_pointer_over_all_nodes);
    RUN(a_full_output_blocks_all_behind_its_packet);
    region_free(&region);
    return TESTS_STATUS;
}

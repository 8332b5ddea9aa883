/* The memory system's small shortcuts, each beside the plain way of doing the same. */
#include "base/array.h"
#include "mem/address.h"
#include "mem/queue.h"
#include "script.h"

static void a_ring_keeps_its_order_as_it_wraps_and_grows(void)
{
    struct region region;
    region_init(&region);
    struct queue queue;
    uint64_t seed = 1;
    uint64_t pushed = 0;
    uint64_t popped = 0;
    bool ok = CHECK(queue_init(&queue, &region));
    for (uint64_t step = 0; ok && step < 20000; step++) {
        const bool is_filling = step / 2000 % 2 == 0;
        if (!queue.count || random_below(&seed, 10) < (is_filling ? 6 : 3))
            queue_push_due(&queue, &(struct packet){0}, pushed++);
        else
            ok = CHECK_EQUAL(queue_pop(&queue)->due, popped++);
        const uint32_t place = (uint32_t)random_below(&seed, queue.count + 1);
        ok = ok && CHECK_EQUAL(queue_due(&queue), pushed > popped ? popped : NEVER) &&
             (place == queue.count || CHECK_EQUAL(queue_at(&queue, place)->due, popped + place));
    }
    region_free(&region);
}

static void two_outgrown_neighbours_serve_one_of_twice_the_size(void)
{
    enum { BYTES = 4096 };
    struct region region;
    region_init(&region);
    char *parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = memset(region_alloc(&region, 1, BYTES), 1, BYTES);
    region_give_back(&region, parts[0], 1, BYTES);
    region_give_back(&region, parts[1], 1, BYTES);
    const char *joined = region_alloc(&region, 2, BYTES);
    CHECK(joined == parts[0]);
    CHECK(!memchr(joined, 1, (size_t)2 * BYTES));
    CHECK(!memchr(parts[2], 0, BYTES));
    CHECK((char *)region_alloc(&region, 1, BYTES) > parts[2]);
    region_free(&region);
}

static void the_tables_give_ipoly_for_every_size(void)
{
    static struct ipoly_table table;
    uint64_t seed = 1;
    for (uint32_t bits = 0; bits <= 20; bits++) {
        ipoly_tabulate(&table, bits);
        for (int i = 0; i < 200; i++) {
            const uint64_t high = random_below(&seed, UINT64_MAX);
            const uint32_t index = (uint32_t)random_below(&seed, bit(bits));
            if (!CHECK_EQUAL(ipoly_look_up(&table, high, index), hash_ipoly(high, index, bits)))
                return;
        }
    }
}

static void the_last_slice_serves_only_addresses_that_share_it(void)
{
    static const char *const presets[] = {"SM3_KEPLER_TITAN", "SM7_QV100", "SM75_RTX2060", "h200"};
    static struct address_map map;
    struct region region;
    region_init(&region);
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        struct config config = {0};
        struct error error;
        bool ok = CHECK(config_from_preset(&config, presets[i], "", &error)) &&
                  CHECK(address_map_init(&map, &config.memory, &region));
        struct last_slice last = {0};
        for (uint64_t step = 0, address = 0; ok && step < 5000; step++) {
            ok =
                CHECK_EQUAL(address_next_slice(&map, address, &last), address_slice(&map, address));
            address ^= bit(random_below(&seed, step % 4 ? 12 : 64));
        }
    }
    region_free(&region);
}

int main(void)
{
    RUN(a_ring_keeps_its_order_as_it_wraps_and_grows);
    RUN(two_outgrown_neighbours_serve_one_of_twice_the_size);
    RUN(the_tables_give_ipoly_for_every_size);
    RUN(the_last_slice_serves_only_addresses_that_share_it);
    return TESTS_STATUS;
}

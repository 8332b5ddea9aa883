/* The cache by itself: every policy letter, the MSHRs, the miss queue and the ports. */
#include "mem/cache.h"
#include "check.h"
#include "mem/hash.h"

#include <string.h>

/* A set's two lines, in a cache of one set. */
enum { A = 0x1000, B = 0x2000, C = 0x3000, D = 0x4000 };

static struct region region;
static struct cache cache;
static struct cache_counters counters;
static struct cache_result last;
static uint64_t now;

/* `policies` are the four letters of replacement, write hit, allocation and write miss. */
static struct cache_config sectored(const char *policies)
{
    return (struct cache_config){
        .present = true,
        .sectored = true,
        .sets = 1,
        .line_bytes = 128,
        .ways = 2,
        .replacement = policies[0],
        .write = (enum write_policy)policies[1],
        .allocation = (enum allocation)policies[2],
        .write_allocation = (enum write_allocation)policies[3],
        .index = INDEX_LINEAR,
        .mshr_entries = 4,
        .mshr_merges = 4,
        .miss_queue = 16,
        .port_bytes = 32,
    };
}

static void start_with(struct cache_config config)
{
    cache = (struct cache){0};
    counters = (struct cache_counters){0};
    CHECK(cache_init(&cache, &config, LEVEL_L2, config.ways, &region));
}

static void start(const char *policies)
{
    start_with(sectored(policies));
}

static int ask(enum access_type type, uint64_t address, uint32_t bytes, uint32_t flags)
{
    const struct packet request = {
        .bytes = byte_range(address % BLOCK_BYTES, bytes),
        .address = address / SECTOR_BYTES * SECTOR_BYTES,
        .tag = (uint32_t)++now,
        .size = SECTOR_BYTES,
        .type = (uint8_t)type,
        .sectors = bit(sector_of(address)) & ALL_SECTORS,
        .flags = flags & 0xfU,
    };
    last = cache_access(&cache, &request, now, &counters);
    return last.outcome;
}

static int load(uint64_t address)
{
    return ask(ACCESS_GLOBAL_READ, address, 4, 0);
}

static int store(uint64_t address, uint32_t bytes)
{
    return ask(ACCESS_GLOBAL_WRITE, address, bytes, 0);
}

/* Serves the miss queue and releases the waiters. Returns what was sent: r for a read, a for an
 * allocating read, w for a write and, for a write-back, its number of sectors. */
static const char *serve(void)
{
    static char sent[32];
    size_t count = 0;
    while (cache.misses.count) {
        const struct packet packet = *queue_pop(&cache.misses);
        if (packet_is_write(&packet)) {
            sent[count++] = "w1234"[packet_is_write_back(&packet) ? packet.size / 32 : 0];
        } else {
            sent[count++] = packet.type == ACCESS_L2_ALLOCATING_READ ? 'a' : 'r';
            cache_fill(&cache, &packet, ++now);
        }
    }
    while (mshr_has_ready(&cache.mshrs))
        mshr_release(&cache.mshrs);
    sent[count] = '\0';
    return sent;
}

#define CHECK_SENT(want) CHECK(strcmp(serve(), want) == 0)
#define CHECK_REFUSED(outcome, why) \
    CHECK((outcome) == CACHE_RESERVATION_FAIL && last.fail_reason == (why))

static void bring(uint64_t address)
{
    load(address);
    serve();
}

static void a_miss_fetches_a_sector_or_a_whole_line(void)
{
    start("LBmL");
    CHECK_EQUAL(load(A), CACHE_MISS);
    CHECK_EQUAL(load(A + 32), CACHE_SECTOR_MISS);
    CHECK_SENT("rr");
    CHECK_EQUAL(load(A + 32), CACHE_HIT);

    struct cache_config config = sectored("LBmN");
    config.sectored = false;
    start_with(config);
    CHECK_EQUAL(load(A + 96), CACHE_MISS);
    CHECK_EQUAL(load(A), CACHE_HIT_RESERVED);
    CHECK_EQUAL(queue_head(&cache.misses)->address, A);
    CHECK_EQUAL(queue_head(&cache.misses)->size, 128);
    CHECK_SENT("r");
    CHECK_EQUAL(load(A + 64), CACHE_HIT);
}

static void start_in_pairs(void)
{
    struct cache_config config = sectored("LBmL");
    config.corrected = config.fetches_pairs = true;
    start_with(config);
}

static void a_pair_of_sectors_is_one_fetch(void)
{
    start_in_pairs();
    CHECK_EQUAL(load(A + 96), CACHE_MISS);
    CHECK_EQUAL(load(A + 64), CACHE_SECTOR_MISS);
    CHECK_EQUAL(cache.misses.count, 1);
    CHECK_EQUAL(queue_head(&cache.misses)->address, A + 64);
    CHECK_EQUAL(queue_head(&cache.misses)->size, 64);
    CHECK_EQUAL(cache_fill(&cache, queue_pop(&cache.misses), now), 2);
    CHECK_EQUAL(cache_release_waiter(&cache).address, A + 96);
    CHECK_EQUAL(cache_release_waiter(&cache).address, A + 64);

    CHECK_EQUAL(load(A), CACHE_SECTOR_MISS);
    CHECK_SENT("r");
    for (uint64_t sector = 0; sector < SECTORS; sector++)
        CHECK_EQUAL(load(A + 32 * sector), CACHE_HIT);
}

/* The second sector is written before the fetch, written during it, or has an atomic waiting. */
static void a_pairs_fill_keeps_what_was_written_to_the_other_sector(void)
{
    for (int way = 0; way < 3; way++) {
        start_in_pairs();
        if (way == 0)
            store(A + 32, 4);
        load(A);
        if (way == 1)
            store(A + 32, 4);
        if (way == 2)
            ask(ACCESS_GLOBAL_READ, A + 32, 4, PACKET_ATOMIC);
        CHECK_SENT("r");
        CHECK_EQUAL(load(A + 32), CACHE_HIT);
        bring(B);
        load(C);
        CHECK_SENT("r1");
    }
}

static void lru_spares_a_line_in_use_and_fifo_does_not(void)
{
    for (int fifo = 0; fifo < 2; fifo++) {
        start(fifo ? "FBmL" : "LBmL");
        bring(A);
        bring(B);
        bring(A);
        bring(C);
        CHECK_EQUAL(load(fifo ? B : A), CACHE_HIT);
        CHECK_EQUAL(load(fifo ? A : B), CACHE_MISS);
    }
}

static void only_allocation_on_miss_pins_lines(void)
{
    start("LTmN");
    load(A);
    load(B);
    CHECK_REFUSED(load(C), LINE_ALLOC_FAIL);
    CHECK_EQUAL(store(C, 4), CACHE_MISS); /* it needs no line */

    for (int streaming = 0; streaming < 2; streaming++) {
        start(streaming ? "LTsN" : "LTfN");
        load(A);
        load(B);
        CHECK_EQUAL(load(C), CACHE_MISS);
        CHECK_EQUAL(load(C), CACHE_MISS);
        CHECK_SENT("rrr");
        CHECK_EQUAL(load(B), CACHE_HIT);
        CHECK_EQUAL(load(A), CACHE_MISS);
    }
}

static void mshrs_merge_and_run_out(void)
{
    start("LBmL");
    CHECK_EQUAL(load(A), CACHE_MISS);
    for (int i = 0; i < 3; i++)
        CHECK_EQUAL(load(A), CACHE_HIT_RESERVED);
    CHECK_REFUSED(load(A), MSHR_MERGE_FAIL);
    for (uint64_t sector = 1; sector < 4; sector++)
        CHECK_EQUAL(load(A + 32 * sector), CACHE_SECTOR_MISS);
    CHECK_REFUSED(load(B), MSHR_ENTRY_FAIL);
    CHECK_EQUAL(counters.outcomes[ACCESS_GLOBAL_READ][CACHE_MSHR_HIT], 3);
    CHECK_EQUAL(counters.outcomes[ACCESS_GLOBAL_READ][CACHE_RESERVATION_FAIL], 2);
    CHECK_SENT("rrrr");
    CHECK_EQUAL(load(B), CACHE_MISS);
}

static void waiters_leave_by_fill_and_then_by_arrival(void)
{
    start("LBmL");
    now = 0;
    load(A);
    load(B);
    load(A);
    load(B);
    const struct packet first = *queue_pop(&cache.misses);
    cache_fill(&cache, queue_pop(&cache.misses), now);
    cache_fill(&cache, &first, now);
    static const uint32_t order[] = {2, 4, 1, 3};
    for (size_t i = 0; i < 4 && CHECK(mshr_has_ready(&cache.mshrs)); i++)
        CHECK_EQUAL(mshr_release(&cache.mshrs).tag, order[i]);
    CHECK(!mshr_has_ready(&cache.mshrs));
}

static void a_read_wants_two_slots_even_to_merge(void)
{
    struct cache_config config = sectored("LTmN");
    config.miss_queue = 2;
    start_with(config);
    load(A);
    CHECK_REFUSED(load(A), MISS_QUEUE_FULL);
    CHECK_EQUAL(store(B, 4), CACHE_MISS);
    CHECK_REFUSED(store(B, 4), MISS_QUEUE_FULL);

    config.write = WRITE_NEVER;
    start_with(config);
    load(A);
    CHECK_EQUAL(load(A), CACHE_HIT_RESERVED);
}

/* What a write to A sent, what a read of it then finds, and what two more reads send to evict it.
 */
static void check_aftermath(const char *sent, enum cache_outcome next_read, const char *on_eviction)
{
    CHECK_SENT(sent);
    CHECK_EQUAL(load(A), next_read);
    serve();
    load(B);
    load(C);
    CHECK_SENT(on_eviction);
}

static void write_hits_follow_their_letter(void)
{
    static const struct {
        const char *policies;
        const char *sent, *sent_on_eviction;
        enum access_type type;
        enum cache_outcome next_read;
    } cases[] = {
        {"LBmN", "", "rr1", ACCESS_GLOBAL_WRITE, CACHE_HIT},
        {"LTmN", "w", "rr", ACCESS_GLOBAL_WRITE, CACHE_HIT},
        {"LEmN", "w", "rr", ACCESS_LOCAL_WRITE, CACHE_MISS},
        {"LLmN", "w", "rr", ACCESS_GLOBAL_WRITE, CACHE_MISS},
        {"LLmN", "", "rr1", ACCESS_LOCAL_WRITE, CACHE_HIT},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start(cases[i].policies);
        bring(A);
        CHECK_EQUAL(ask(cases[i].type, A, 4, 0), CACHE_HIT);
        check_aftermath(cases[i].sent, cases[i].next_read, cases[i].sent_on_eviction);
    }
}

static void write_misses_follow_their_letter(void)
{
    static const struct {
        const char *policies;
        const char *sent, *sent_on_eviction;
        uint32_t bytes;
        enum cache_outcome next_read;
    } cases[] = {
        {"LBmN", "w", "rr", 32, CACHE_MISS},       {"LBmW", "wa", "rr", 32, CACHE_HIT},
        {"LBmF", "", "rr1", 32, CACHE_HIT},        {"LBmF", "a", "rr1", 4, CACHE_HIT},
        {"LBmL", "", "rr1", 32, CACHE_HIT},        {"LBmL", "", "rr1", 4, CACHE_SECTOR_MISS},
        {"LTmL", "w", "rr", 4, CACHE_SECTOR_MISS},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start(cases[i].policies);
        CHECK_EQUAL(store(A, cases[i].bytes), CACHE_MISS);
        CHECK_EQUAL(last.pending, cases[i].sent[0] != '\0');
        check_aftermath(cases[i].sent, cases[i].next_read, cases[i].sent_on_eviction);
    }
}

static void lazy_writes_add_up_to_a_readable_sector(void)
{
    start("LBmL");
    CHECK_EQUAL(store(A, 16), CACHE_MISS);
    CHECK_EQUAL(store(A + 16, 16), CACHE_HIT);
    CHECK_EQUAL(load(A), CACHE_HIT);
    CHECK_EQUAL(store(A + 32, 4), CACHE_SECTOR_MISS);
    CHECK_EQUAL(load(A + 32), CACHE_SECTOR_MISS);
    CHECK_SENT("r");
    load(B);
    load(C);
    CHECK_SENT("rr2");

    start("LBmL");
    load(A);
    CHECK_EQUAL(store(A, 4), CACHE_HIT_RESERVED);
    CHECK_SENT("r");
    CHECK_EQUAL(load(A), CACHE_HIT);
}

static void an_atomic_dirties_what_it_reads(void)
{
    start("LBmL");
    ask(ACCESS_GLOBAL_READ, A, 4, PACKET_ATOMIC);
    bring(A + 32);
    ask(ACCESS_GLOBAL_READ, A + 32, 4, PACKET_ATOMIC);
    load(B);
    load(C);
    CHECK_SENT("rr2");
}

static void only_hits_and_a_writes_write_back_use_the_data_port(void)
{
    struct cache_config config = sectored("LBmL");
    config.port_bytes = 16;
    start_with(config);
    store(A, 32);
    CHECK_EQUAL(last.data_port_cycles, 0);
    store(A, 32);
    CHECK_EQUAL(last.data_port_cycles, 32 / 16);
    store(A + 32, 32);
    store(B, 32);
    store(C, 32);
    CHECK_EQUAL(last.data_port_cycles, 64 / 16);
    CHECK_SENT("2");
    load(D);
    CHECK_EQUAL(last.data_port_cycles, 0);
    CHECK_EQUAL(cache_fill(&cache, queue_pop(&cache.misses), now), 32 / 16);
    CHECK_SENT("1");
}

/* Of the two lines one is dirty, and it is the older. */
static bool dirty_line_survives(uint32_t percent, bool after_an_evicting_write)
{
    start("LLmL");
    cache.tags.dirty_percent = percent;
    for (int i = 0; after_an_evicting_write && i < 2; i++)
        store(D, 32);
    store(A, 32);
    bring(B);
    bring(C);
    return load(A) == CACHE_HIT;
}

static void dirty_lines_are_protected_below_their_share(void)
{
    CHECK(dirty_line_survives(51, false));
    CHECK(!dirty_line_survives(50, false));
    CHECK(!dirty_line_survives(51, true)); /* the evicted line still counts */
}

static void a_late_fill_revives_an_emptied_line(void)
{
    start("LTmL");
    load(A);
    tags_empty_all(&cache.tags);
    serve();
    tags_empty_all(&cache.tags); /* does nothing, with no access since the last */
    CHECK_EQUAL(load(A), CACHE_HIT);
    tags_empty_all(&cache.tags);
    CHECK_EQUAL(load(A), CACHE_MISS);
}

/* B has taken A's way. The sector is readable while it is clean, but is still known to be partial.
 */
static void a_late_fill_cleans_whatever_has_its_way(void)
{
    start("LBmL");
    load(A);
    tags_empty_all(&cache.tags);
    store(B, 4);
    serve();
    CHECK_EQUAL(load(B), CACHE_HIT);
    store(B, 4);
    CHECK_EQUAL(load(B), CACHE_SECTOR_MISS);
}

/* The store after the fill evicts the sector, but not the record of its bytes. */
static void a_fill_that_met_a_write_counts_its_read_as_written(void)
{
    for (int met = 0; met < 2; met++) {
        start("LEmL");
        store(A + 32, 32);
        ask(ACCESS_GLOBAL_READ, A, 32, 0);
        if (met)
            store(A, 4);
        serve();
        store(A, 4);
        store(A, 4);
        CHECK_EQUAL(load(A), met ? CACHE_HIT : CACHE_SECTOR_MISS);
    }
}

static void a_host_copy_loses_a_dirty_victim(void)
{
    start("LBmL");
    store(A, 32);
    cache_install(&cache, B, ++now);
    cache_install(&cache, C, ++now);
    CHECK_SENT("");
    CHECK_EQUAL(load(C), CACHE_HIT);
    CHECK_EQUAL(load(A), CACHE_MISS);
}

/* In a direct-mapped cache of 32 sets. */
static bool share_a_set(enum set_index index, uint64_t first, uint64_t second)
{
    struct cache_config config = sectored("LBmL");
    config.sets = 32;
    config.ways = 1;
    config.index = index;
    start_with(config);
    load(first);
    return load(second) == CACHE_RESERVATION_FAIL;
}

static void each_index_letter_picks_its_set(void)
{
    /* Line 32 has index 0 and 1 above that; x^5 is x^2 + 1. Fermi's bit 4 is address bit 19. */
    CHECK(share_a_set(INDEX_LINEAR, 32 * 128, 0));
    CHECK(share_a_set(INDEX_XOR, 32 * 128, 1 * 128));
    CHECK(share_a_set(INDEX_IPOLY, 32 * 128, 5 * 128));
    CHECK(share_a_set(INDEX_FERMI, 1 << 19, 16 * 128));
    CHECK(share_a_set(INDEX_ZERO, 3 * 128, 4 * 128));
    CHECK(!share_a_set(INDEX_LINEAR, 3 * 128, 4 * 128));
    CHECK(!share_a_set(INDEX_XOR, 32 * 128, 0));
    CHECK(!share_a_set(INDEX_IPOLY, 32 * 128, 0));
    CHECK(!share_a_set(INDEX_FERMI, 1 << 19, 0));
}

static void ipoly_is_long_division(void)
{
    static const uint64_t polynomials[] = {[4] = 0x13, [5] = 0x25, [6] = 0x43};
    static const uint32_t bits_used[] = {[4] = 13, [5] = 15, [6] = 19};
    uint64_t seed = 1;
    for (int i = 0; i < 3000; i++) {
        const uint32_t bits = 4 + (uint32_t)i % 3;
        const uint64_t high = random_below(&seed, UINT64_MAX);
        const uint32_t index = (uint32_t)random_below(&seed, bit(bits));
        uint64_t rest = (high & low_bits(bits_used[bits])) << bits | index;
        while (rest >> bits)
            rest ^= polynomials[bits] << (highest_bit(rest) - bits);
        if (!CHECK_EQUAL(hash_ipoly(high, index, bits), rest))
            return;
    }
}

int main(void)
{
    region_init(&region);
    RUN(a_miss_fetches_a_sector_or_a_whole_line);
    RUN(a_pair_of_sectors_is_one_fetch);
    RUN(a_pairs_fill_keeps_what_was_written_to_the_other_sector);
    RUN(lru_spares_a_line_in_use_and_fifo_does_not);
    RUN(only_allocation_on_miss_pins_lines);
    RUN(mshrs_merge_and_run_out);
    RUN(waiters_leave_by_fill_and_then_by_arrival);
    RUN(a_read_wants_two_slots_even_to_merge);
    RUN(write_hits_follow_their_letter);
    RUN(write_misses_follow_their_letter);
    RUN(lazy_writes_add_up_to_a_readable_sector);
    RUN(an_atomic_dirties_what_it_reads);
    RUN(only_hits_and_a_writes_write_back_use_the_data_port);
    RUN(dirty_lines_are_protected_below_their_share);
    RUN(a_late_fill_revives_an_emptied_line);
    RUN(a_late_fill_cleans_whatever_has_its_way);
    RUN(a_fill_that_met_a_write_counts_its_read_as_written);
    RUN(a_host_copy_loses_a_dirty_victim);
    RUN(each_index_letter_picks_its_set);
    RUN(ipoly_is_long_division);
    region_free(&region);
    return TESTS_STATUS;
}

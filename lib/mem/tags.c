#include "mem/tags.h"

#include "base/hints.h"
#include "mem/hash.h"
#include "policy/registry.h"

enum { NEIGHBOUR_BITS = 2 };

/* LRU is so common that it is worth sparing the call. */
void tags_set_policy(struct tags *tags, const struct gpusim_policy *replacement)
{
    tags->rank = replacement == policy_for_letter('L') ? NULL : replacement->rank;
}

bool tags_init(struct tags *tags, const struct cache_config *config, uint32_t most_ways,
               struct region *region)
{
    const size_t lines = (size_t)config->sets * most_ways;
    *tags = (struct tags){
        .index = config->index,
        .line_bits = lowest_bit(config->line_bytes),
        .set_bits = lowest_bit(config->sets),
        .bucket_bits = (uint32_t)max_u64(NEIGHBOUR_BITS, highest_bit(lines) + 1),
        .ways = config->ways,
    };
    tags_set_policy(tags, policy_for_letter(config->replacement));
    return REGION_NEW(region, tags->sets, config->sets) &&
           REGION_NEW(region, tags->buckets, bit(tags->bucket_bits)) &&
           REGION_NEW(region, tags->lines, lines + config->sets);
}

uint32_t tags_set_index(const struct tags *tags, uint64_t tag)
{
    const uint64_t address = tags->slice_map ? address_in_slice(tags->slice_map, tag) : tag;
    if (tags->slice_map && tags->index == INDEX_IPOLY && !tags->plain) {
        const uint64_t line = address >> tags->line_bits;
        return ipoly_look_up(&tags->slice_map->set_hash, line >> tags->set_bits,
                             (uint32_t)(line & low_bits(tags->set_bits)));
    }
    return hash_set(tags->index, address, tags->line_bits, tags->set_bits);
}

static inline uint32_t line_number(const struct tags *tags, uint32_t set, uint32_t way)
{
    return way << tags->set_bits | set;
}

static inline struct tag_set *set_of(const struct tags *tags, uint32_t number)
{
    return &tags->sets[number & low_bits(tags->set_bits)];
}

/* Lines that are neighbours tend to be used together, so their buckets are neighbours too. */
static inline uint32_t *bucket_of(const struct tags *tags, uint64_t tag)
{
    const uint64_t line = tag >> tags->line_bits;
    return &tags->buckets[hash_bucket(line >> NEIGHBOUR_BITS, tags->bucket_bits) ^
                          (line & low_bits(NEIGHBOUR_BITS))];
}

/* ---- Keeping the hash table and the rank lists ---- */

static inline void link_in_bucket(struct tags *tags, uint32_t *bucket, uint32_t before,
                                  uint32_t number)
{
    if (before == NO_LINE)
        *bucket = number;
    else
        tags->lines[before].next_in_bucket = number & MAX_LINE;
}

/* The line that comes before `number` in a bucket, which is in ascending order. A late fill can
 * revive an emptied line whose tag is elsewhere by then, and the lowest way must win. */
static inline uint32_t find_place(const struct tags *tags, const uint32_t *bucket, uint32_t number)
{
    uint32_t before = NO_LINE;
    for (uint32_t next = *bucket; next != NO_LINE && next < number;
         next = tags->lines[next].next_in_bucket)
        before = next;
    return before;
}

static inline void add_to_bucket(struct tags *tags, uint32_t number)
{
    uint32_t *bucket = bucket_of(tags, tags->lines[number].tag);
    const uint32_t before = find_place(tags, bucket, number);
    const uint32_t after = before == NO_LINE ? *bucket : tags->lines[before].next_in_bucket;
    tags->lines[number].next_in_bucket = after & MAX_LINE;
    link_in_bucket(tags, bucket, before, number);
}

static inline void remove_from_bucket(struct tags *tags, uint32_t number)
{
    uint32_t *bucket = bucket_of(tags, tags->lines[number].tag);
    link_in_bucket(tags, bucket, find_place(tags, bucket, number),
                   tags->lines[number].next_in_bucket);
}

static inline bool goes_before(const struct tags *tags, uint32_t a, uint32_t b)
{
    const uint64_t rank_a = tags->lines[a].rank;
    const uint64_t rank_b = tags->lines[b].rank;
    return rank_a < rank_b || (rank_a == rank_b && a < b);
}

static inline struct rank_list *list_of(const struct tags *tags, uint32_t number)
{
    return &set_of(tags, number)->lists[tags->dirty_percent && tags->lines[number].modified];
}

static inline void add_to_list(struct tags *tags, uint32_t number)
{
    struct rank_list *list = list_of(tags, number);
    uint32_t lower = list->highest;
    uint32_t higher = NO_LINE;
    while (lower != NO_LINE && goes_before(tags, number, lower)) {
        higher = lower;
        lower = tags->lines[lower].lower;
    }
    tags->lines[number].lower = lower;
    tags->lines[number].higher = higher;
    *(lower != NO_LINE ? &tags->lines[lower].higher : &list->lowest) = number;
    *(higher != NO_LINE ? &tags->lines[higher].lower : &list->highest) = number;
}

static inline void remove_from_list(struct tags *tags, uint32_t number)
{
    struct rank_list *list = list_of(tags, number);
    const uint32_t lower = tags->lines[number].lower;
    const uint32_t higher = tags->lines[number].higher;
    *(lower != NO_LINE ? &tags->lines[lower].higher : &list->lowest) = higher;
    *(higher != NO_LINE ? &tags->lines[higher].lower : &list->highest) = lower;
}

static inline void enter(struct tags *tags, uint32_t number)
{
    add_to_bucket(tags, number);
    add_to_list(tags, number);
    struct tag_set *set = set_of(tags, number);
    set->lines++;
    set->top_full += number >> tags->set_bits == tags->ways - set->top_full;
    tags->dirty_lines += tags->lines[number].modified != 0;
}

static inline void leave(struct tags *tags, uint32_t number)
{
    remove_from_bucket(tags, number);
    remove_from_list(tags, number);
    set_of(tags, number)->lines--;
    tags->dirty_lines -= tags->lines[number].modified != 0;
}

/* ---- Searches ---- */

SELDOM_RUN static uint32_t find_plain(const struct tags *tags, uint64_t tag)
{
    const uint32_t set = tags_set_index(tags, tag);
    for (uint32_t way = 1; way <= tags->ways; way++) {
        const uint32_t number = line_number(tags, set, way);
        if (tags->lines[number].present && tags->lines[number].tag == tag)
            return number;
    }
    return NO_LINE;
}

const uint32_t *tags_bucket(const struct tags *tags, uint64_t address)
{
    return bucket_of(tags, address);
}

uint32_t tags_find(const struct tags *tags, uint64_t tag)
{
    if (tags->plain)
        return find_plain(tags, tag);
    uint32_t number = *bucket_of(tags, tag);
    while (number != NO_LINE && tags->lines[number].tag != tag)
        number = tags->lines[number].next_in_bucket;
    return number;
}

bool tags_dirty_lines_can_go(const struct tags *tags)
{
    const uint64_t lines = (uint64_t)tags->ways << tags->set_bits;
    return ((uint64_t)tags->dirty_lines + tags->phantom_dirty_lines) * 100 >=
           lines * tags->dirty_percent;
}

/* An empty line, the highest way first; failing that, the lowest rank that may go. */
SELDOM_RUN static uint32_t victim_plain(const struct tags *tags, uint32_t set)
{
    uint32_t victim = NO_LINE;
    for (uint32_t way = tags->ways; way >= 1; way--) {
        const uint32_t number = line_number(tags, set, way);
        const struct line *line = &tags->lines[number];
        if (!line->present)
            return number;
        if (line->reserved || (line->modified && !tags_dirty_lines_can_go(tags)))
            continue;
        if (victim == NO_LINE || goes_before(tags, number, victim))
            victim = number;
    }
    return victim;
}

uint32_t tags_next_empty(const struct tags *tags, uint32_t set)
{
    const struct tag_set *state = &tags->sets[set];
    return state->lines < tags->ways ? line_number(tags, set, tags->ways - state->top_full)
                                     : NO_LINE;
}

static inline uint32_t first_unreserved(const struct tags *tags, const struct rank_list *list)
{
    uint32_t number = list->lowest;
    while (number != NO_LINE && tags->lines[number].reserved)
        number = tags->lines[number].higher;
    return number;
}

/* Of a set that has one. */
static inline uint32_t highest_empty(struct tags *tags, uint32_t index)
{
    struct tag_set *set = &tags->sets[index];
    while (set->top_full < set->lines &&
           tags->lines[line_number(tags, index, tags->ways - set->top_full)].present)
        set->top_full++;
    const uint32_t way = tags->ways - set->top_full;
    struct line *line = &tags->lines[line_number(tags, index, way)];
    /* They are 0 already. Writing them before they are read spares the host a wait for a line that
     * may never have been touched, and a second page fault. */
    line->present = line->modified = 0;
    prefetch(&tags->lines[line_number(tags, index, way - 1)]);
    return line_number(tags, index, way);
}

uint32_t tags_victim(struct tags *tags, uint64_t tag)
{
    const uint32_t index = tags_set_index(tags, tag);
    if (tags->plain)
        return victim_plain(tags, index);

    struct tag_set *set = &tags->sets[index];
    if (set->lines < tags->ways)
        return highest_empty(tags, index);
    const uint32_t clean = first_unreserved(tags, &set->lists[0]);
    const uint32_t dirty =
        tags_dirty_lines_can_go(tags) ? first_unreserved(tags, &set->lists[1]) : NO_LINE;
    return dirty != NO_LINE && (clean == NO_LINE || goes_before(tags, dirty, clean)) ? dirty
                                                                                     : clean;
}

/* ---- Changes ---- */

static inline uint64_t next_rank(const struct tags *tags, uint64_t rank, uint64_t now, bool is_new)
{
    return tags->rank ? tags->rank(rank, now, is_new) : now;
}

void tags_replace(struct tags *tags, uint32_t number, uint64_t tag, uint8_t atom, uint64_t now)
{
    if (tags->lines[number].present)
        leave(tags, number);
    tags->lines[number] = (struct line){
        .tag = tag, .rank = next_rank(tags, 0, now, true), .present = atom, .reserved = atom};
    enter(tags, number);
}

void tags_use(struct tags *tags, uint32_t number, uint64_t now)
{
    struct line *line = &tags->lines[number];
    const uint64_t rank = next_rank(tags, line->rank, now, false);
    if (rank == line->rank || (rank > line->rank && line->higher == NO_LINE)) {
        line->rank = rank;
        return;
    }
    remove_from_list(tags, number);
    line->rank = rank;
    add_to_list(tags, number);
}

/* For a line that fills, empties, or becomes dirty or clean. */
OUT_OF_LINE static void refile(struct tags *tags, uint32_t number, uint8_t present,
                               uint8_t modified)
{
    struct line *line = &tags->lines[number];
    const bool stays = line->present && present;
    const bool changes_list = stays && tags->dirty_percent;
    const bool enters = !line->present && present;

    if (stays)
        tags->dirty_lines += (uint32_t)((modified != 0) - (line->modified != 0));
    if (changes_list)
        remove_from_list(tags, number);
    if (line->present && !present) {
        if (tags->on_drop)
            tags->on_drop(tags->context, number);
        leave(tags, number);
        set_of(tags, number)->top_full = 0;
    }
    line->present = present;
    line->modified = modified;
    line->reserved &= present;
    if (changes_list)
        add_to_list(tags, number);
    if (enters)
        enter(tags, number);
}

void tags_set_state(struct tags *tags, uint32_t number, uint8_t present, uint8_t modified)
{
    struct line *line = &tags->lines[number];
    if (!line->present || !present || !line->modified != !modified) {
        refile(tags, number, present, modified);
        return;
    }
    line->present = present;
    line->modified = modified;
    line->reserved &= present;
}

void tags_empty_all(struct tags *tags)
{
    if (!tags->accessed)
        return;
    tags->accessed = false;
    tags->phantom_dirty_lines = 0;
    for (uint32_t set = 0; set < bit(tags->set_bits); set++)
        for (struct rank_list *list = tags->sets[set].lists; tags->sets[set].lines; list++)
            while (list->lowest != NO_LINE)
                tags_set_state(tags, list->lowest, 0, 0);
}

void tags_empty_dirty(struct tags *tags)
{
    if (!tags->accessed)
        return;
    tags->accessed = false;
    for (uint32_t number = line_number(tags, 0, 1); tags->dirty_lines; number++)
        if (tags->lines[number].modified)
            tags_set_state(tags, number, 0, 0);
}

void tags_resize(struct tags *tags, uint32_t ways)
{
    for (uint32_t set = 0; set < bit(tags->set_bits); set++) {
        for (uint32_t way = ways + 1; way <= tags->ways && tags->sets[set].lines; way++)
            tags_set_state(tags, line_number(tags, set, way), 0, 0);
        tags->sets[set].top_full = 0;
    }
    tags->ways = ways;
}

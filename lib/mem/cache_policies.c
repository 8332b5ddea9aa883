#include "mem/cache_lookup.h"
#include "mem/request.h"

/* ---- Lines as the policies see them ---- */

static bool takes_lines(const struct gpusim_policy *policy)
{
    return policy->pick_victim || policy->accessed || policy->inserted || policy->filled ||
           policy->evicted;
}

/* The instance's copy of a line, brought up to date. Null for NO_LINE. */
static struct gpusim_line *show_line(const struct cache *cache,
                                     const struct policy_instance *instance, uint32_t number)
{
    if (number == NO_LINE)
        return NULL;
    const struct tags *tags = &cache->tags;
    const size_t set = number & low_bits(tags->set_bits);
    const uint32_t way = (number >> tags->set_bits) - 1;
    struct gpusim_line *line = &instance->lines[set * cache->policies->most_ways + way];
    line->set = (uint32_t)set;
    line->way = way;
    line->recency = tags->lines[number].rank;
    line->dirty = tags->lines[number].modified;
    line->reused = cache->policies->uses[number].reused;
    line->prefetched = cache->policies->uses[number].prefetched;
    return line;
}

/* `request` is null if the line is dropped, and not replaced. */
static void tell_eviction(struct cache *cache, uint32_t number,
                          const struct gpusim_request *request)
{
    struct line_use *use = &cache->policies->uses[number];
    if (!use->announced)
        return;
    FOR_EACH_INSTANCE (instance, cache->policies->unit)
        POLICY_TELL(instance, evicted, request, show_line(cache, instance, number));
    prefetch_count(cache, PREFETCH_UNUSED, count_bits(use->prefetched));
    *use = (struct line_use){0};
}

static void tell_drop(void *cache, uint32_t number)
{
    tell_eviction(cache, number, NULL);
}

static void tell_insertion(struct cache *cache, uint32_t number, uint64_t tag,
                           const struct gpusim_request *request)
{
    cache->policies->uses[number].announced = true;
    FOR_EACH_INSTANCE (instance, cache->policies->unit) {
        if (!instance->lines)
            continue;
        struct gpusim_line *line = show_line(cache, instance, number);
        *line = (struct gpusim_line){.address = tag,
                                     .pc = request->pc,
                                     .warp = request->warp,
                                     .sm = request->sm,
                                     .set = line->set,
                                     .way = line->way};
        POLICY_TELL(instance, inserted, request, line);
    }
}

/* ---- Attaching ---- */

static uint32_t set_of(struct gpusim_self *self, uint64_t address)
{
    const struct cache *cache = cache_of(self);
    return tags_set_index(&cache->tags, address & ~(uint64_t)(cache->config.line_bytes - 1));
}

static bool equip_instances(struct cache *cache, struct region *region)
{
    const struct cache_policies *policies = cache->policies;
    const size_t lines = (size_t)cache->config.sets * policies->most_ways;
    FOR_EACH_INSTANCE (instance, policies->unit)
        if (takes_lines(instance->policy) && !REGION_NEW(region, instance->lines, lines))
            return false;
    return true;
}

bool cache_attach_policies(struct cache *cache, struct unit_policies *unit,
                           struct counters *counters, uint32_t most_ways, uint32_t prefetch_limit)
{
    const bool is_l1 = cache->level == LEVEL_L1;
    struct policy_instance *replacement =
        unit->in_role[is_l1 ? ROLE_L1_REPLACEMENT : ROLE_L2_REPLACEMENT];
    const struct cache_policies policies = {
        .unit = unit,
        .replacement = replacement && replacement->policy->pick_victim ? replacement : NULL,
        .bypass = unit->in_role[is_l1 ? ROLE_L1_BYPASS : ROLE_L2_BYPASS],
        .prefetcher = unit->in_role[is_l1 ? ROLE_L1_PREFETCHER : ROLE_L2_PREFETCHER],
        .counters = counters,
        .most_ways = most_ways,
        .prefetch_limit = prefetch_limit,
    };
    if (replacement)
        tags_set_policy(&cache->tags, replacement->policy);
    unit->cache = cache;
    unit->services.set_of = set_of;
    unit->services.serves = prefetch_is_served;
    unit->services.holds = prefetch_is_held;
    unit->services.prefetch = prefetch_enqueue;

    bool is_needed = policies.bypass || policies.prefetcher;
    FOR_EACH_INSTANCE (instance, unit) {
        is_needed |= takes_lines(instance->policy);
        instance->self.cache = (struct gpusim_cache){cache->config.sets, most_ways,
                                                     cache->config.line_bytes, cache->atom_bytes};
    }
    struct region *region = unit->all->region;
    if (!is_needed || !REGION_NEW(region, cache->policies, 1))
        return !is_needed;
    *cache->policies = policies;
    cache->tags.on_drop = tell_drop;
    cache->tags.context = cache;
    return REGION_NEW(region, cache->policies->uses,
                      (size_t)cache->config.sets * (most_ways + 1)) &&
           queue_init(&cache->policies->prefetches, region) && equip_instances(cache, region);
}

/* ---- Decisions ---- */

/* What the hooks count from now on goes to the request's kernel. */
static struct gpusim_request take_up(const struct cache *cache, const struct packet *packet)
{
    struct unit_policies *unit = cache->policies->unit;
    if (packet->kernel_slot != unit->kernel_slot && packet->type != ACCESS_HOST_COPY)
        policies_enter(unit, unit->instances->self.now, packet->kernel_slot);
    return packet_describe(packet);
}

static uint64_t *find_kept(struct cache_policies *policies, uint64_t tag)
{
    for (uint32_t i = 0; i < policies->kept_count; i++)
        if (policies->kept[i] == tag)
            return &policies->kept[i];
    return NULL;
}

bool cache_ask_bypass(struct cache *cache, const struct lookup *lookup)
{
    struct cache_policies *policies = cache->policies;
    if ((lookup->request->flags & PACKET_ATOMIC) || cache_made_prefetch(cache, lookup->request) ||
        find_kept(policies, lookup->tag))
        return false;
    const struct gpusim_request request = take_up(cache, lookup->request);
    const bool bypasses = policies->bypass->policy->bypass(&policies->bypass->self, &request);
    policy_rouse(policies->bypass);
    policies->counters[lookup->request->kernel_slot]
        .stat[cache->level == LEVEL_L1 ? STAT_L1D_BYPASSES : STAT_L2_BYPASSES] += bypasses;
    if (!bypasses && policies->kept_count < MAX_L1_BANKS)
        policies->kept[policies->kept_count++] = lookup->tag;
    return bypasses;
}

void cache_ask_victim(struct cache *cache, struct lookup *lookup)
{
    struct policy_instance *replacement = cache->policies->replacement;
    const struct tags *tags = &cache->tags;
    if (!replacement || !tags->lines[lookup->line].present)
        return;
    const uint32_t set = lookup->line & (uint32_t)low_bits(tags->set_bits);
    const bool dirty_can_go = tags_dirty_lines_can_go(tags) || tags->lines[lookup->line].modified;
    for (uint32_t way = 1; way <= tags->ways; way++) {
        const uint32_t number = way << tags->set_bits | set;
        const struct line *line = &tags->lines[number];
        show_line(cache, replacement, number)->evictable =
            !line->reserved && (!line->modified || dirty_can_go);
    }
    const struct gpusim_request request = take_up(cache, lookup->request);
    const uint32_t way = replacement->policy->pick_victim(
        &replacement->self, &request, &replacement->lines[(size_t)set * cache->policies->most_ways],
        tags->ways);
    policy_rouse(replacement);

    const uint32_t number = (way + 1) << tags->set_bits | set;
    if (way >= tags->ways)
        policy_fail(&replacement->self, "pick_victim returned way %d, and set %u has ways 0 to %u",
                    (int)way, set, tags->ways - 1);
    else if (tags->lines[number].reserved || (tags->lines[number].modified && !dirty_can_go))
        policy_fail(&replacement->self,
                    "pick_victim returned way %u of set %u, which is %s; pick a line that is "
                    "`evictable`",
                    way, set, tags->lines[number].reserved ? "awaiting its data" : "protected");
    else
        lookup->line = number;
}

/* ---- Events ---- */

void cache_tell_replacement(struct cache *cache, const struct lookup *lookup)
{
    const struct gpusim_request request = take_up(cache, lookup->request);
    tell_eviction(cache, lookup->line, &request);
    tell_insertion(cache, lookup->line, lookup->tag, &request);
}

static enum gpusim_outcome describe_outcome(enum cache_outcome outcome)
{
    if (outcome == CACHE_HIT || outcome == CACHE_HIT_RESERVED)
        return outcome == CACHE_HIT ? GPUSIM_HIT : GPUSIM_PENDING_HIT;
    return outcome == CACHE_SECTOR_MISS ? GPUSIM_SECTOR_MISS : GPUSIM_MISS;
}

void cache_tell_access(struct cache *cache, const struct lookup *lookup)
{
    struct cache_policies *policies = cache->policies;
    if (cache_made_prefetch(cache, lookup->request))
        return;
    uint64_t *kept = find_kept(policies, lookup->tag);
    if (kept)
        *kept = policies->kept[--policies->kept_count];

    const struct gpusim_request request = take_up(cache, lookup->request);
    const enum gpusim_outcome outcome = describe_outcome(lookup->result.outcome);
    const struct line *line = &cache->tags.lines[lookup->line];
    const uint32_t number = line->present && line->tag == lookup->tag ? lookup->line : NO_LINE;
    policies->trigger = *lookup->request;
    FOR_EACH_INSTANCE (instance, policies->unit)
        POLICY_TELL(instance, accessed, &request, outcome, show_line(cache, instance, number));
    if (policies->prefetcher)
        POLICY_TELL(policies->prefetcher, prefetch, &request, outcome);

    struct line_use *use = &policies->uses[number];
    use->reused |= outcome <= GPUSIM_PENDING_HIT;
    if (use->prefetched & lookup->atom)
        prefetch_count(cache, outcome == GPUSIM_HIT ? PREFETCH_USEFUL : PREFETCH_UNUSED, 1);
    use->prefetched &= (uint8_t)~lookup->atom;
}

/* An entry that no demand opened may have no line, or have lost it, so it is aimed at this one. */
void cache_tell_merge(struct cache *cache, const struct lookup *lookup, struct mshr_entry *entry)
{
    if (entry->purpose == FOR_PREFETCH && entry->replies_due && entry->waiter_count == 1) {
        take_up(cache, lookup->request);
        prefetch_count(cache, PREFETCH_USEFUL, 1);
        prefetch_count(cache, PREFETCH_LATE, 1);
    }
    if (entry->purpose == FOR_DEMAND || lookup->bypasses)
        return;
    entry->purpose = FOR_DEMAND;
    entry->line = lookup->line;
    if (!entry->replies_due && !cache->allocates_on_fill)
        validate(cache, lookup->line, lookup->atom);
}

void cache_tell_fill(struct cache *cache, const struct packet *request, uint32_t line,
                     uint8_t prefetched)
{
    struct cache_policies *policies = cache->policies;
    const struct gpusim_request described = take_up(cache, request);
    if (line != NO_LINE) {
        /* A late fill revives a line that was dropped. */
        if (!policies->uses[line].announced)
            tell_insertion(cache, line, cache->tags.lines[line].tag, &described);
        policies->uses[line].prefetched |= prefetched;
    }
    FOR_EACH_INSTANCE (instance, policies->unit)
        POLICY_TELL(instance, filled, &described, show_line(cache, instance, line));
}

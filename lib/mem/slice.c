#include "mem/slice_steps.h"

#include "mem/split.h"

bool slice_init(struct slice *slices, uint32_t id, const struct memory_config *config,
                const struct address_map *map, struct region *region)
{
    struct slice *slice = &slices[id];
    slice->id = id;
    slice->twin = memory_is_partitioned(config) ? &slices[id ^ 1] : NULL;
    slice->config = config;
    slice->has_l2 = config->l2.present && !config->l2_texture_only;
    if (slice->has_l2 && !cache_init(&slice->l2, &config->l2, LEVEL_L2, config->l2.ways, region))
        return false;
    slice->l2.map = slice->l2.tags.slice_map = map;
    return queue_init(&slice->arrivals, region) && queue_init(&slice->to_dram, region) &&
           queue_init(&slice->from_dram, region) && queue_init(&slice->replies, region) &&
           queue_init(&slice->dirtied, region) && partitions_init(slice, region);
}

bool slice_attach_policies(struct slice *slice, struct unit_policies *policies)
{
    slice->policies = policies->count ? policies : NULL;
    slice->is_basic =
        !policies->all->plain && !slice->policies && !slice->twin && slice->config->speedup == 1;
    return !slice->has_l2 ||
           cache_attach_policies(&slice->l2, policies, slice->counters, slice->config->l2.ways,
                                 slice->config->prefetch_queue);
}

static inline void count_flits(const struct slice *slice, const struct packet *packet,
                               uint32_t bytes)
{
    const uint32_t flit = slice->flit_bytes;
    slice->counters[packet->kernel_slot].stat[STAT_NOC_FLITS] +=
        bytes <= flit ? 1 : (bytes + flit - 1) / flit;
}

void slice_admit(struct slice *slice, const struct packet *request, uint64_t now)
{
    const uint64_t due = now + slice->config->rop_latency;
    DEBUG_PACKET(slice->probe, INTERCONNECT, "takes request", request);
    PROBE(slice, request_admitted, request, now);
    count_flits(slice, request, packet_request_bytes(request));
    if (!split_is_needed(request) || !slice->config->l2.sectored) {
        queue_push_due(&slice->arrivals, request, due);
        return;
    }
    struct packet pieces[SECTORS];
    const uint32_t count = split_into_sectors(request, pieces);
    for (uint32_t i = 0; i < count; i++) {
        if (slice->config->l2.corrected)
            split_correct(request, &pieces[i]);
        address_touch(slice->l2.map, pieces[i].address);
        pieces[i].created = (uint32_t)now;
        queue_push_due(&slice->arrivals, &pieces[i], due);
    }
}

void slice_offer_reply(struct slice *slice, struct network *network, uint64_t now)
{
    for (uint32_t step = 0; slice->replies.count && step < slice->config->speedup; step++) {
        const struct packet *reply = queue_head(&slice->replies);
        if (!network_has_room(network, slice->id, reply)) {
            slice->counters[reply->kernel_slot].log[LOG_REPLY_REFUSED]++;
            return;
        }
        PROBE(slice, reply_sent, reply, now);
        count_flits(slice, reply, packet_reply_bytes(reply));
        DEBUG_PACKET(slice->probe, INTERCONNECT, "sends reply", reply);
        network_send(network, slice->id, queue_pop(&slice->replies), now);
    }
}

/* The cycle from which the fill port can be used again, if it is given `steps` of work in this one.
 */
static inline uint64_t port_free_after(const struct slice *slice, uint64_t cycle, uint32_t steps)
{
    return cycle + (steps < slice->config->speedup ? 0 : steps / slice->config->speedup);
}

static inline void answer(struct slice *slice, const struct packet *request, uint64_t now)
{
    if (!packet_is_answered(request))
        return;
    if (slice->twin && packet_near_slice(request) != slice->id)
        partitions_send_reply(slice, request, now);
    else
        queue_push(&slice->replies, request);
}

static inline void release_waiter(struct slice *slice, uint64_t now)
{
    if (mshr_has_ready(&slice->l2.mshrs) && can_reply(slice)) {
        const struct packet waiter = cache_release_waiter(&slice->l2);
        answer(slice, &waiter, now);
        slice->refused = false;
    }
}

static inline void take_from_dram(struct slice *slice, uint64_t cycle, uint64_t now)
{
    if (!slice->from_dram.count)
        return;
    if (!(queue_head(&slice->from_dram)->flags & PACKET_L2_MISS)) {
        if (can_reply(slice))
            answer(slice, queue_pop(&slice->from_dram), now);
    } else if (slice->fill_port_free <= cycle) {
        const struct packet *data = queue_pop(&slice->from_dram);
        slice->refused = false;
        DEBUG_PACKET(slice->probe, MEMORY_SUBPARTITION_UNIT, "fill", data);
        slice->fill_port_free = port_free_after(
            slice, cycle, cache_fill(&slice->l2, data, now + slice->sectors_copied));
        PROBE(slice, l2_fill, cycle, slice->fill_port_free);
    }
}

static inline void send_miss(struct slice *slice)
{
    if (slice->l2.misses.count && can_send_to_dram(slice)) {
        queue_push(&slice->to_dram, queue_pop(&slice->l2.misses));
        slice->refused = false;
    }
}

/* In hundredths of a cycle. An atomic also takes a step to read. Writes to a part of a line that
 * follow each other to one sector, as when every warp sets a flag, are combined. */
static inline uint32_t write_time(struct slice *slice, const struct packet *write)
{
    const struct memory_config *config = slice->config;
    if (write->flags & PACKET_ATOMIC)
        return config->write_time + HUNDREDTHS / config->speedup;
    if (!(write->flags & PACKET_PARTIAL_WRITE))
        return config->write_time;
    const bool is_combined = write->address == slice->last_partial_write;
    slice->last_partial_write = write->address;
    return is_combined ? 0 : (uint32_t)max_u64(config->partial_write_time, config->write_time);
}

/* A port that is free before a cycle ends can take a request in it. */
static inline bool data_port_is_busy(const struct slice *slice, uint64_t cycle)
{
    return slice->data_port_free >= (cycle + 1) * slice->config->speedup * HUNDREDTHS;
}

/* Returns the steps that it is held for, of which any fraction is counted with a later request. */
static inline uint64_t hold_data_port(struct slice *slice, const struct packet *request,
                                      uint64_t steps, uint64_t cycle)
{
    const struct memory_config *config = slice->config;
    uint64_t time = max_u64(steps, 1) * HUNDREDTHS;
    if (packet_changes_data(request))
        time = max_u64(time, (uint64_t)write_time(slice, request) * config->speedup);
    const uint64_t start = max_u64(slice->data_port_free, cycle * config->speedup * HUNDREDTHS);
    slice->data_port_free = start + time;
    return slice->data_port_free / HUNDREDTHS - start / HUNDREDTHS;
}

void slice_note_dirty_line(struct slice *slice, const struct packet *write, bool is_timed)
{
    queue_push(&slice->dirtied, write);
    if (slice->dirtied.count > slice->config->dirty_lines)
        cache_clean(&slice->l2, queue_pop(&slice->dirtied)->address, is_timed ? write : NULL);
}

/* A write may have to clean a line, for which it needs room on the way to DRAM. */
static inline bool waits_to_clean(const struct slice *slice, const struct packet *request)
{
    return slice->config->dirty_lines && packet_changes_data(request) &&
           slice->l2.misses.count >= slice->l2.config.miss_queue;
}

bool slice_access_l2(struct slice *slice, const struct packet *request, uint64_t cycle,
                     uint64_t now)
{
    struct cache_counters *counters = &slice->counters[request->kernel_slot].cache;
    if (!can_reply(slice) || data_port_is_busy(slice, cycle) || waits_to_clean(slice, request))
        return false;
    if (slice->refused && !slice->l2.tags.plain) {
        cache_count_fails(counters, request->type, slice->fail_reason, 1);
        return false;
    }
    const bool dirties_a_line = slice->config->dirty_lines && packet_changes_data(request) &&
                                !cache_is_dirty(&slice->l2, request->address);
    const struct cache_result result =
        cache_access(&slice->l2, request, now + slice->sectors_copied, counters);
    slice->refused = result.outcome == CACHE_RESERVATION_FAIL;
    slice->fail_reason = result.fail_reason;
    PROBE(slice, l2_lookup, request, result, cycle);
    if (slice->refused)
        return false;
    const uint64_t steps = hold_data_port(slice, request, result.data_port_cycles, cycle);
    if (dirties_a_line)
        slice_note_dirty_line(slice, request, true);
    uint64_t *stat = slice->counters[request->kernel_slot].stat;
    stat[STAT_L2_BYTES] += request->size;
    stat[STAT_L2_BUSY_CYCLES] += steps;
    if (!result.pending)
        answer(slice, request, now);
    return true;
}

/* A refused request blocks the slice. */
static inline void look_up(struct slice *slice, uint64_t cycle, uint64_t now)
{
    if (!slice->input_count || !can_look_up(slice))
        return;
    const struct packet *request = queue_head(&slice->arrivals);
    if (!slice->has_l2)
        queue_push(&slice->to_dram, request);
    else if (!slice_access_l2(slice, request, cycle, now))
        return;
    queue_pop(&slice->arrivals);
    slice->input_count--;
}

/* ---- The cycle ---- */

static inline void end_rop_delay(struct slice *slice, uint64_t now)
{
    const bool has_next =
        slice->input_count < min_u64(slice->arrivals.count, slice->config->input_queue);
    slice->input_count +=
        (uint32_t)only_if(has_next, queue_at(&slice->arrivals, slice->input_count)->due <= now);
}

SELDOM_RUN static void run_policies(struct slice *slice, uint64_t now)
{
    policies_enter(slice->policies, now, slice->policies->kernel_slot);
    if (slice->policies->wake <= now)
        policies_tick(slice->policies, now);
    if (slice->twin)
        cache_set_time(&slice->twin->l2, now); /* a write here can drop its copy of a line */
}

SELDOM_RUN static void issue_prefetch(struct slice *slice, uint64_t now)
{
    cache_issue_prefetch(&slice->l2, now + slice->sectors_copied);
    slice->refused = false;
}

static inline void move_data(struct slice *slice, uint64_t cycle, uint64_t now)
{
    release_waiter(slice, now);
    take_from_dram(slice, cycle, now);
    send_miss(slice);
}

static inline void count_closed_admission(const struct slice *slice)
{
    if (!slice_can_admit(slice) && slice->input_count)
        slice->counters[queue_head(&slice->arrivals)->kernel_slot].log[LOG_ADMISSION_CLOSED]++;
}

OUT_OF_LINE static void run_every_part(struct slice *slice, uint64_t cycle, uint64_t now)
{
    const uint32_t steps = slice->config->speedup;
    if (slice->policies)
        run_policies(slice, now);
    count_closed_admission(slice);
    for (uint32_t step = 0; step < steps; step++) {
        move_data(slice, cycle, now);
        if (slice->twin)
            partitions_serve(slice, cycle, step, now);
        else
            look_up(slice, cycle, now);
    }
    if (cache_has_prefetches(&slice->l2))
        issue_prefetch(slice, now);
    for (uint32_t step = 0; step < steps; step++)
        end_rop_delay(slice, now);
}

/* Its fast twin, for a slice that is `is_basic`. */
static inline void run_basic_parts(struct slice *slice, uint64_t cycle, uint64_t now)
{
    count_closed_admission(slice);
    move_data(slice, cycle, now);
    look_up(slice, cycle, now);
    end_rop_delay(slice, now);
}

void slice_cycle(struct slice *slice, uint64_t cycle, uint64_t now)
{
    if (slice->is_basic)
        run_basic_parts(slice, cycle, now);
    else
        run_every_part(slice, cycle, now);
}

void slice_copy_sector(struct slice *slice, uint64_t address, uint64_t now)
{
    cache_set_time(&slice->l2, now);
    if (slice->has_l2)
        cache_install(&slice->l2, address, now + slice->sectors_copied++);
    if (slice->twin) {
        cache_set_time(&slice->twin->l2, now);
        cache_drop_copy(&slice->twin->l2, address, 0);
    }
    slice->refused = false;
}

void slice_empty(struct slice *slice, uint64_t now)
{
    if (!slice->has_l2)
        return;
    slice->l2.tags.accessed = true; /* it may hold copies that no access has touched */
    cache_set_time(&slice->l2, now);
    tags_empty_all(&slice->l2.tags);
    while (slice->dirtied.count)
        queue_pop(&slice->dirtied);
    slice->refused = false;
}

void slice_flush(struct slice *slice, uint64_t now)
{
    cache_set_time(&slice->l2, now);
    tags_empty_dirty(&slice->l2.tags);
    slice->refused = false;
}

/* An L2 of two partitions: what a slice and its twin do for each other. */
#include "mem/hash.h"
#include "mem/slice_steps.h"

bool partitions_init(struct slice *slice, struct region *region)
{
    return queue_init(&slice->far_requests, region) && queue_init(&slice->far_replies, region) &&
           (!slice->twin || REGION_NEW(region, slice->crossed, bit(CROSSED_BITS)));
}

/* ---- The link ---- */

/* When a packet with `bytes` of data, sent to the twin now, will get there. */
static inline uint64_t cross_to_twin(struct slice *slice, uint32_t bytes, uint64_t now)
{
    const uint64_t width = slice->config->partition_bytes;
    if (!width)
        return now + slice->config->partition_latency;
    const uint64_t start = max_u64(slice->link_free, now * width);
    slice->link_free = start + bytes;
    return start / width + slice->config->partition_latency;
}

static inline bool must_go_home(const struct slice *slice, const struct packet *request)
{
    return packet_changes_data(request) ||
           (slice->config->strong_loads_go_home && (request->flags & PACKET_STRONG));
}

/* Reads that came across while the twin's copy was on its way share the data of that copy. */
static inline uint32_t bytes_to_cross(struct slice *slice, const struct packet *reply)
{
    const uint32_t bytes = packet_reply_bytes(reply) - HEADER_BYTES;
    if (must_go_home(slice, reply))
        return bytes;
    uint64_t *crossed = &slice->crossed[hash_bucket(reply->address / SECTOR_BYTES, CROSSED_BITS)];
    const bool is_on_its_way = *crossed == reply->address;
    *crossed = reply->address;
    return is_on_its_way ? 0 : bytes;
}

void partitions_send_reply(struct slice *slice, const struct packet *request, uint64_t now)
{
    queue_push_due(&slice->twin->far_replies, request,
                   cross_to_twin(slice, bytes_to_cross(slice, request), now));
}

/* ---- Serving both sides ---- */

/* Has the host load the line that a packet a little way down the queue will look at. */
static inline void expect_later(const struct slice *slice, const struct queue *queue)
{
    enum { PLACES_AHEAD = 3 };
    cache_expect(&slice->l2, queue_at(queue, PLACES_AHEAD));
}

static inline void take_far_reply(struct slice *slice, uint64_t now)
{
    if (queue_due(&slice->far_replies) > now || !can_reply(slice))
        return;
    expect_later(slice, &slice->far_replies);
    struct packet *reply = queue_push(&slice->replies, queue_pop(&slice->far_replies));
    reply->slice =
        (uint16_t)slice->id; /* so that a line which it evicts is written back from here */
    if (!packet_changes_data(reply))
        cache_keep_copy(&slice->l2, reply, now + slice->sectors_copied++);
}

/* The link holds what it can carry in a round trip, and a queue's worth more. */
static inline bool pass_to_twin(struct slice *slice, const struct packet *request, uint64_t now)
{
    const struct memory_config *config = slice->config;
    if (slice->twin->far_requests.count + slice->far_replies.count >=
        2 * config->partition_latency * config->speedup + config->input_queue)
        return false;
    DEBUG_PACKET(slice->probe, MEMORY_SUBPARTITION_UNIT, "passes to the far partition", request);
    queue_push_due(&slice->twin->far_requests, request,
                   cross_to_twin(slice, packet_request_bytes(request) - HEADER_BYTES, now));
    return true;
}

/* False if the request must try again. */
static inline bool serve(struct slice *slice, const struct packet *request, uint64_t cycle,
                         uint64_t now)
{
    if (request->slice != slice->id &&
        (must_go_home(slice, request) || !cache_has_copy(&slice->l2, request)))
        return pass_to_twin(slice, request, now);
    slice->refused = false; /* the last request to be refused may have been another */
    if (!can_look_up(slice) || !slice_access_l2(slice, request, cycle, now))
        return false;
    if (packet_changes_data(request))
        cache_drop_copy(&slice->twin->l2, request->address, request->sectors);
    return true;
}

void partitions_serve(struct slice *slice, uint64_t cycle, uint32_t step, uint64_t now)
{
    take_far_reply(slice, now);
    if (queue_due(&slice->far_requests) <= now && (!slice->input_count || (cycle + step) % 2)) {
        expect_later(slice, &slice->far_requests);
        if (serve(slice, queue_head(&slice->far_requests), cycle, now))
            queue_pop(&slice->far_requests);
    } else if (slice->input_count && serve(slice, queue_head(&slice->arrivals), cycle, now)) {
        expect_later(slice, &slice->arrivals);
        queue_pop(&slice->arrivals);
        slice->input_count--;
    }
}

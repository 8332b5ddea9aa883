/* No input is looked at until its first packet can cross. Till then it is in a calendar, under that
 * cycle. From then on it is among the senders of the packet's output. */
#include "mem/crossbar.h"

#include "mem/hash.h"

bool crossbar_init(struct network *network, const struct config *config, struct region *region)
{
    const struct network_config *own = &config->network;
    const bool to_slices = network->direction == TO_SLICES;
    network->input_limit = own->input_packets;
    network->output_limit = own->output_packets;
    network->rounds = config->sm.port_speedup * config->memory.speedup;
    network->arbiter = own->arbiter;
    network->input_bytes = to_slices ? own->request_link_bytes : own->slice_link_bytes;
    network->output_bytes = to_slices ? own->slice_link_bytes : own->link_bytes;
    network->merge_entries = to_slices ? 0 : own->merge_entries;
    network->grant_cycles = network->cycles_to_grant = own->grant_cycles;
    network->is_basic = network->rounds == 1 && !network->input_bytes &&
                        network->arbiter == ARBITER_ISLIP && network->grant_cycles == 1;
    for (uint32_t i = 0; i < network->input_count; i++)
        network->inputs[i].place = (struct port_place){i / 64, bit(i % 64)};
    for (uint32_t i = 0; i < network->output_count; i++) {
        network->outputs[i].place = (struct port_place){i / 64, bit(i % 64)};
        network->outputs[i].pointer.bits = UINT64_MAX;
    }
    return !network->merge_entries ||
           REGION_NEW(region, network->sent, (size_t)network->input_count * network->merge_entries);
}

/* ---- Links. One that is free before a cycle ends can start a packet in it. ---- */

static inline bool link_is_busy(uint64_t free, uint32_t width, uint64_t now)
{
    return width && free >= (now + 1) * width;
}

static inline struct sent_sector *sent_entry(const struct network *network, uint32_t input,
                                             const struct packet *reply)
{
    const uint64_t place = (uint64_t)hash_bucket(reply->address, 32) * network->merge_entries >> 32;
    return &network->sent[(size_t)input * network->merge_entries + place];
}

/* Reads of one sector that are on their way to a slice together are merged there, and one reply is
 * copied to all their SMs. So a reply takes no time on the slice's link if the same sector has
 * crossed that link since its read was made. */
static inline bool is_merged(const struct network *network, uint32_t input,
                             const struct packet *reply, uint64_t now)
{
    if (!network->merge_entries || packet_changes_data(reply))
        return false;
    struct sent_sector *sent = sent_entry(network, input, reply);
    prefetch(sent_entry(network, input, queue_at(&network->inputs[input].queue, 2)));
    if (sent->address == reply->address && now - sent->cycle <= (uint32_t)now - reply->created)
        return true;
    *sent = (struct sent_sector){reply->address, now};
    return false;
}

static inline void occupy_links(const struct network *network, uint32_t input,
                                struct network_output *to, uint64_t now)
{
    struct network_input *from = &network->inputs[input];
    const struct packet *packet = queue_head(&from->queue);
    const uint32_t bytes = network_packet_bytes(network, packet);
    if (!is_merged(network, input, packet, now))
        from->link_free = max_u64(from->link_free, now * network->input_bytes) + bytes;
    to->link_free = max_u64(to->link_free, now * network->output_bytes) + bytes;
}

/* ---- The first packets of the inputs ---- */

/* Returns the cycle from which it can cross. */
static inline uint64_t route_head(const struct network *network, struct network_input *input,
                                  bool has_links)
{
    const struct packet *head = queue_head(&input->queue);
    input->output = &network->outputs[network_destination(network, head)];
    return has_links ? max_u64(head->due, input->link_free / network->input_bytes) : head->due;
}

static inline void put_in_calendar(struct network *network, struct network_input *input,
                                   uint64_t due)
{
    struct network_input **page = &network->calendar[due % CALENDAR_CYCLES];
    input->due = due;
    input->next = *page;
    *page = input;
}

static inline void offer_head(struct network *network, const struct network_input *input)
{
    struct network_output *output = input->output;
    output->senders.words[input->place.word] |= input->place.bit;
    output->sender_count++;
    output->newest_word = (uint32_t)input->place.word;
    network->wanted.words[output->place.word] |= output->place.bit;
}

void crossbar_expect(struct network *network, uint32_t input)
{
    struct network_input *port = &network->inputs[input];
    network->known_count++;
    prefetch_range(queue_head(&port->queue), 4 * sizeof(struct packet));
    put_in_calendar(network, port,
                    max_u64(route_head(network, port, network->input_bytes), network->last_cycle));
}

/* A page also has the inputs that are due whole turns of the calendar later. */
static inline void offer_page(struct network *network, uint64_t cycle, uint64_t now)
{
    struct network_input *next = network->calendar[cycle % CALENDAR_CYCLES];
    network->calendar[cycle % CALENDAR_CYCLES] = NULL;
    for (struct network_input *input = next; input; input = next) {
        next = input->next;
        if (input->due <= now)
            offer_head(network, input);
        else
            put_in_calendar(network, input, input->due);
    }
}

/* Offers what has fallen due since the last round, up to the cycle before `now`. */
static void turn_calendar(struct network *network, uint64_t now)
{
    const uint64_t missed = min_u64(now - network->last_cycle, CALENDAR_CYCLES);
    for (uint64_t cycle = now - missed; network->known_count && cycle < now; cycle++)
        offer_page(network, cycle, now);
    network->last_cycle = now;
}

/* ---- Arbitration ---- */

/* All the bits above the lowest of a set. */
static inline uint64_t above_lowest(uint64_t set)
{
    return set ^ (0 - set);
}

/* What holds throughout a round. */
struct round {
    uint64_t now;
    uint64_t next; /* the earliest that the next round can be in */
    bool is_islip, has_links;
    bool pointers_move;
    uint64_t input_words;
    struct search_start shared_start; /* without iSLIP */
};

/* Round robin has one pointer, which passes over clusters and slices alike, a node a cycle. */
static struct search_start round_robin_start(const struct network *network, uint64_t cycle)
{
    const uint32_t node = (uint32_t)(cycle % (network->input_count + network->output_count));
    const uint32_t first_input = network->direction == TO_SLICES ? 0 : network->output_count;
    const uint32_t input = node - first_input < network->input_count ? node - first_input : 0;
    return (struct search_start){input / 64, UINT64_MAX << input % 64};
}

/* Under iSLIP an input's next packet can cross in the same round, if it is for a later output.
 * Returns whether it may. An output that this round has passed can be told of it early. */
static inline bool move_on(struct network *network, struct network_input *input,
                           const struct network_output *served, struct round round)
{
    if (!input->queue.count) {
        input->is_known = false;
        network->known_count--;
        return false;
    }
    const uint64_t due = route_head(network, input, round.has_links);
    const bool is_later = input->output > served;
    if (!round.is_islip || due > (is_later ? round.now : round.next)) {
        put_in_calendar(network, input, max_u64(due, round.now));
        return false;
    }
    offer_head(network, input);
    return is_later;
}

/* Takes the first sender from `start` on, wrapping round. A lone one is found from anywhere, and
 * soonest from where it is likely to be. */
static inline uint32_t choose_sender(struct network_output *output, struct round round)
{
    const struct search_start start = round.is_islip ? output->pointer : round.shared_start;
    const bool is_lone = --output->sender_count == 0;
    uint64_t word = is_lone ? output->newest_word : start.word;
    uint64_t found = output->senders.words[word] & (start.bits | only_if(is_lone, UINT64_MAX));
    while (!found) {
        word = word + 1 == round.input_words ? 0 : word + 1;
        found = output->senders.words[word];
    }
    output->senders.words[word] ^= found & (0 - found);
    if (round.pointers_move)
        output->pointer = (struct search_start){word, above_lowest(found)};
    return (uint32_t)word * 64 + lowest_bit(found);
}

static inline bool cross(struct network *network, uint32_t input, struct network_output *to,
                         struct round round)
{
    struct network_input *from = &network->inputs[input];
    if (round.has_links)
        occupy_links(network, input, to, round.now);
    prefetch_beyond(queue_head(&from->queue), 4 * sizeof(struct packet));
    queue_push_due(&to->queue, queue_pop(&from->queue), round.now + network->latency);
    return move_on(network, from, to, round);
}

static inline bool is_blocked(const struct network *network, const struct network_output *output,
                              struct round round)
{
    return output->queue.count >= network->output_limit ||
           (round.has_links && link_is_busy(output->link_free, network->output_bytes, round.now));
}

/* Outputs go in ascending order, and a grant can make a later one wanted. False if none was. */
static inline bool serve_outputs(struct network *network, struct round round)
{
    uint64_t any = 0;
    for (size_t word = 0; word * 64 < network->output_count; word++) {
        uint64_t *wanted = &network->wanted.words[word];
        any |= *wanted;
        network->delivered.words[word] |= *wanted;
        for (uint64_t left = *wanted; left; left &= left - 1) {
            struct network_output *output = &network->outputs[word * 64 + lowest_bit(left)];
            if (is_blocked(network, output, round))
                continue;
            const uint32_t input = choose_sender(output, round);
            *wanted ^= output->sender_count ? 0 : output->place.bit;
            if (cross(network, input, output, round)) {
                left |= *wanted & above_lowest(left);
                network->delivered.words[word] |= left;
            }
        }
    }
    return any;
}

static inline void run_rounds(struct network *network, uint64_t cycle, uint64_t now)
{
    struct round round = {.now = now,
                          .next = now,
                          .is_islip = network->arbiter == ARBITER_ISLIP,
                          .has_links = network->input_bytes,
                          .input_words = divide_up(network->input_count, 64)};
    if (!round.is_islip)
        round.shared_start = round_robin_start(network, cycle);
    turn_calendar(network, now);
    for (uint32_t i = 0; i < network->rounds; i++) {
        offer_page(network, now, now);
        round.pointers_move = network->cycles_to_grant == 1;
        if (!serve_outputs(network, round))
            return;
        network->cycles_to_grant =
            round.pointers_move ? network->grant_cycles : network->cycles_to_grant - 1;
    }
}

/* The same, for the crossbar of Accel-Sim's files. */
static inline void run_basic_round(struct network *network, uint64_t now)
{
    offer_page(network, now, now);
    serve_outputs(network, (struct round){.now = now,
                                          .next = now + 1,
                                          .is_islip = true,
                                          .pointers_move = true,
                                          .input_words = divide_up(network->input_count, 64)});
}

FLATTENED void crossbar_cycle(struct network *network, uint64_t cycle, uint64_t now)
{
    run_rounds(network, cycle, now);
}

FLATTENED void crossbar_run(struct network *network, uint64_t first, uint64_t end)
{
    if (!network->is_basic) {
        for (uint64_t now = first; now < end && network->known_count; now++)
            run_rounds(network, now, now);
    } else {
        turn_calendar(network, first);
        for (uint64_t now = first; now < end && network->known_count; now++)
            run_basic_round(network, now);
    }
    network->last_cycle = end - 1;
}

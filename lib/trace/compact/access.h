/* The addresses of one line of the compact form. A block's accesses depend on no other block. */
#ifndef TRACE_COMPACT_ACCESS_H
#define TRACE_COMPACT_ACCESS_H

#include "trace/compact/bytes.h"
#include "trace/line.h"

/* An access begins with a tag, whose two lowest bits are its enum trace_addressing. */
enum access_tag {
    TAG_ADDRESSING = 3,
    TAG_IDLE_STRIDE = 1 << 2, /* a single lane has a stride in the text, but none in its op */
    TAG_PADDED = 1 << 3,      /* the text's addresses have all their sixteen digits */
    TAG_MODE_SHIFT = 4,       /* an enum address_mode */
};

/* A list's second byte has its count of distances, and above that their size in bytes less one. */
enum { LIST_SIZE_SHIFT = 5, GUESS_SLOTS = 256 };

struct access {
    uint8_t tag;
    /* The op's address words. With no active lane, they are the base and stride of the text. */
    uint64_t words[WARP_SIZE];
};

/* A first address is stored as its distance from a guess: that it moves as its instruction's last
 * one did. Instructions take slots in turn, and start from the address before. Zero `used` and
 * `latest` at the start of a block. */
struct guesses {
    uint32_t used;
    uint64_t latest;
    struct guess {
        uint64_t last, step;
    } slots[GUESS_SLOTS];
};

static inline uint64_t guess_address(const struct guesses *guesses, uint32_t slot)
{
    const struct guess *guess = &guesses->slots[slot];
    return slot < guesses->used ? guess->last + guess->step : guesses->latest;
}

/* The slot is one that is used, or the next. */
static inline void guess_learn(struct guesses *guesses, uint32_t slot, uint64_t address)
{
    struct guess *guess = &guesses->slots[slot];
    *guess = (struct guess){address, slot < guesses->used ? address - guess->last : 0};
    guesses->used += slot == guesses->used;
    guesses->latest = address;
}

/* How many address words the next access gives its op. */
static inline uint32_t access_word_count(struct span from)
{
    const uint32_t addressing = get_byte(&from) & TAG_ADDRESSING;
    if (addressing == ADDRESSES_STRIDED)
        return 2;
    return addressing == ADDRESSES_NONE ? 0 : 1 + get_byte(&from) % WARP_SIZE;
}

/* Reads what follows the tag into `words`, which has room for that count, or for two if it is 0.
 * False if the access is damaged. */
static inline bool access_get(struct span *from, uint8_t tag, struct guesses *guesses,
                              uint64_t *restrict words)
{
    const uint32_t addressing = tag & TAG_ADDRESSING;
    if (addressing == ADDRESSES_NONE) {
        words[0] = get_number(from);
        words[1] = unzigzag(get_number(from));
        return !is_overrun(*from);
    }
    const uint32_t list = addressing == ADDRESSES_STRIDED ? 0 : get_byte(from);
    const uint32_t slot = get_byte(from);
    if (slot > guesses->used)
        return false;
    uint64_t address = words[0] = guess_address(guesses, slot) + unzigzag(get_number(from));
    guess_learn(guesses, slot, address);
    if (addressing == ADDRESSES_STRIDED)
        words[1] = unzigzag(get_number(from));
    for (uint32_t k = 1; k <= list % WARP_SIZE; k++)
        words[k] = address += get_fixed(from, 1 + (list >> LIST_SIZE_SHIFT));
    return !is_overrun(*from);
}

void access_put(struct bytes *to, const struct access *access, uint32_t mask,
                struct guesses *guesses, uint32_t slot);

/* Takes the addresses from a decoded line, and their spelling from its text, which starts at the
 * space before the mode. Only access_write shows whether that has worked. */
void access_from_step(struct access *access, const struct step *step, struct span text);

/* Writes that text. Returns its end. */
char *access_write(char *at, const struct access *access, uint32_t mask);

#endif

#include "trace/compact/access.h"

enum { PADDED_DIGITS = 16 };

static void put_distances(struct bytes *to, const uint64_t *words, uint32_t lanes, uint32_t size)
{
    for (uint32_t k = 1; k < lanes; k++)
        put_fixed(to, words[k] - words[k - 1], size);
}

/* One size serves all the distances of a list, so that they are read without a branch. */
static uint32_t distance_size(const uint64_t *words, uint32_t lanes)
{
    uint64_t all_bits = 1;
    for (uint32_t k = 1; k < lanes; k++)
        all_bits |= zigzag(words[k] - words[k - 1]);
    return highest_bit(all_bits) / 8 + 1;
}

void access_put(struct bytes *to, const struct access *access, uint32_t mask,
                struct guesses *guesses, uint32_t slot)
{
    const uint64_t *words = access->words;
    const uint32_t addressing = access->tag & TAG_ADDRESSING;
    const uint32_t lanes = count_bits(mask);
    const uint32_t size = addressing == ADDRESSES_LISTED ? distance_size(words, lanes) : 0;
    put_byte(to, access->tag);
    if (addressing == ADDRESSES_LISTED)
        put_byte(to, (size - 1) << LIST_SIZE_SHIFT | (lanes - 1));
    if (addressing == ADDRESSES_NONE) {
        put_number(to, words[0]);
    } else {
        put_byte(to, slot);
        put_number(to, zigzag(words[0] - guess_address(guesses, slot)));
        guess_learn(guesses, slot, words[0]);
    }
    if (addressing == ADDRESSES_LISTED)
        put_distances(to, words, lanes, size);
    else
        put_number(to, zigzag(words[1]));
}

void access_from_step(struct access *access, const struct step *step, struct span text)
{
    const uint32_t mode = span_digit(*span_word(&text).start) & 3U;
    const struct span base = span_word(&text);
    const uint32_t lanes = count_bits(step->op.mask);
    access->tag = (uint8_t)(mode << TAG_MODE_SHIFT | step->op.addressing);
    if (span_size(base) == strlen("0x") + PADDED_DIGITS)
        access->tag |= TAG_PADDED;
    access->words[0] = access->words[1] = 0;
    memcpy(access->words, step->words, trace_address_words(step->op) * sizeof *step->words);

    /* The op has dropped what means nothing for so few lanes. */
    if (lanes == 0)
        span_hex(base, &access->words[0]);
    if (lanes <= 1 && mode == MODE_STRIDE && span_signed(span_word(&text), &access->words[1]))
        access->tag |= TAG_IDLE_STRIDE;
}

static char *write_address(char *at, uint8_t tag, uint64_t address)
{
    return write_digits(stpcpy(at, " 0x"), address, 16, tag & TAG_PADDED ? PADDED_DIGITS : 1);
}

char *access_write(char *at, const struct access *access, uint32_t mask)
{
    const uint32_t mode = access->tag >> TAG_MODE_SHIFT;
    const struct trace_op op = {.addressing = access->tag & 3U, .mask = mask};
    at = write_address(write_number(at, " ", mode), access->tag, access->words[0]);
    if (mode == MODE_STRIDE)
        return write_signed(at, access->words[1]);
    for (uint32_t k = 1; k < count_bits(mask); k++) {
        const uint64_t address = trace_address(op, access->words, k);
        at = mode == MODE_LIST
                 ? write_address(at, access->tag, address)
                 : write_signed(at, address - trace_address(op, access->words, k - 1));
    }
    return at;
}

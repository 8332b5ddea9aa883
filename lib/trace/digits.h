/* Quick readers of numbers, for the fast paths. Each returns the end of the number, or null for
 * what must be left to the parser. The text ends in LF, which stops them all, and has slack after
 * that. */
#ifndef TRACE_DIGITS_H
#define TRACE_DIGITS_H

#include "base/bits.h"

#include <endian.h>
#include <string.h>

enum { MAX_HEX_DIGITS = 16, MAX_DECIMAL_DIGITS = 18, WORD_CHARS = 8 };

#define IN_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Eight characters, with the first in the lowest byte. */
static inline uint64_t load_chars(const char *text)
{
    uint64_t chars = 0;
    memcpy(&chars, text, sizeof chars);
    return le64toh(chars);
}

/* The top bit of each byte that is from `low` to `high`. Past a byte that is not ASCII, they may be
 * wrong. */
static inline uint64_t chars_between(uint64_t chars, uint8_t low, uint8_t high)
{
    const uint64_t from_low = chars + IN_EACH_BYTE(0x80U - low);
    const uint64_t past_high = chars + IN_EACH_BYTE(0x7fU - high);
    return from_low & ~past_high & ~chars & IN_EACH_BYTE(0x80U);
}

/* How many of the first bytes have their top bit. */
static inline uint32_t count_leading(uint64_t top_bits)
{
    const uint64_t others = ~top_bits & IN_EACH_BYTE(0x80U);
    return others ? lowest_bit(others) / 8 : WORD_CHARS;
}

/* The value of the first `count` bytes, from 1 to 8, as digits. Neighbours are joined in pairs,
 * then the pairs, and then the fours. */
static inline uint64_t join_digits(uint64_t digits, uint32_t count, uint64_t base)
{
    digits <<= 8 * (WORD_CHARS - count);
    digits = (digits * base + (digits >> 8)) & 0x00ff00ff00ff00ffU;
    digits = (digits * base * base + (digits >> 16)) & 0x0000ffff0000ffffU;
    return (digits * base * base * base * base + (digits >> 32)) & UINT32_MAX;
}

/* Up to eight lower-case digits, all at once. Returns how many there are. */
static inline uint32_t scan_hex_word(const char *text, uint64_t *value)
{
    const uint64_t chars = load_chars(text);
    const uint64_t letters = chars_between(chars, 'a', 'f');
    const uint32_t count = count_leading(letters | chars_between(chars, '0', '9'));
    *value = count ? join_digits((chars & IN_EACH_BYTE(0xfU)) + (letters >> 7) * 9, count, 16) : 0;
    return count;
}

/* A longer number is cut off, so the caller must check what follows. */
static inline const char *scan_hex(const char *text, uint64_t *value)
{
    uint32_t count = scan_hex_word(text, value);
    if (count == WORD_CHARS) {
        uint64_t low = 0;
        const uint32_t more = scan_hex_word(text + WORD_CHARS, &low);
        *value = *value << 4 * more | low;
        count += more;
    }
    return count ? text + count : NULL;
}

/* The quickest for numbers whose length can be predicted. */
static inline const char *scan_decimal(const char *text, size_t most_digits, uint64_t *value)
{
    uint64_t sum = 0;
    const char *at = text;
    for (; *at >= '0' && *at <= '9'; at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *value = sum;
    return at > text && (size_t)(at - text) <= most_digits ? at : NULL;
}

/* The quickest for the others. */
static inline const char *scan_decimal_word(const char *text, uint64_t *value)
{
    const uint64_t chars = load_chars(text);
    const uint32_t count = count_leading(chars_between(chars, '0', '9'));
    if (!count || count == WORD_CHARS)
        return scan_decimal(text, MAX_DECIMAL_DIGITS, value);
    *value = join_digits(chars & IN_EACH_BYTE(0xfU), count, 10);
    return text + count;
}

#endif

/* The bytes and numbers that the compact form is made of, and the digits of its text. */
#ifndef TRACE_COMPACT_BYTES_H
#define TRACE_COMPACT_BYTES_H

#include "base/array.h"
#include "base/bits.h"
#include "base/span.h"

#include <endian.h>

/* Whatever is read has this many bytes after it, which is more than any one record takes. A record
 * can therefore be read first, and checked against the end afterwards. */
enum { COMPACT_SLACK = 320 };

/* Differences are stored as 0, -1, 1, -2 and so on, so that small ones of either sign are short. */
static inline uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t number)
{
    return number >> 1 ^ (0 - (number & 1));
}

/* ---- Reading, from the start of a span ---- */

static inline uint8_t get_byte(struct span *from)
{
    return (uint8_t)*from->start++;
}

/* Seven bits a byte, the lowest first. */
static inline uint64_t get_number(struct span *from)
{
    uint8_t byte = get_byte(from);
    if (__builtin_expect(byte < 0x80, 1))
        return byte;
    uint64_t number = byte & 0x7fU;
    for (uint32_t shift = 7; byte >= 0x80 && shift < 64; shift += 7) {
        byte = get_byte(from);
        number |= (uint64_t)(byte & 0x7fU) << shift;
    }
    return number;
}

/* A signed number of 1 to 8 bytes, the lowest first. */
static inline uint64_t get_fixed(struct span *from, uint32_t size)
{
    uint64_t word = 0;
    memcpy(&word, from->start, sizeof word);
    from->start += size;
    const uint32_t spare_bits = 64 - 8 * size;
    return (uint64_t)((int64_t)(le64toh(word) << spare_bits) >> spare_bits);
}

static inline bool is_overrun(struct span from)
{
    return from.start > from.end;
}

/* False if there are not so many bytes. */
static inline bool get_span(struct span *from, uint64_t size, struct span *part)
{
    if (is_overrun(*from) || size > span_size(*from))
        return false;
    *part = (struct span){from->start, from->start + size};
    from->start += size;
    return true;
}

/* ---- Writing, to the end of a buffer ---- */

/* Zeroed, it is empty. A failure lasts, so that one check at the end will do. */
struct bytes {
    char *data;
    size_t size, capacity;
    bool is_out_of_memory;
};

static inline struct span bytes_span(const struct bytes *bytes)
{
    return bytes->data ? (struct span){bytes->data, bytes->data + bytes->size} : span_of("");
}

/* Returns where that many more bytes can go, with the slack after them; or null. */
static inline char *bytes_reserve(struct bytes *bytes, size_t size)
{
    if (!ARRAY_RESERVE(bytes->data, bytes->capacity, bytes->size + size + COMPACT_SLACK))
        bytes->is_out_of_memory = true;
    return bytes->is_out_of_memory ? NULL : bytes->data + bytes->size;
}

static inline void put_bytes(struct bytes *to, const void *bytes, size_t size)
{
    char *at = bytes_reserve(to, size);
    if (at) {
        memcpy(at, bytes, size);
        to->size += size;
    }
}

static inline void put_span(struct bytes *to, struct span span)
{
    put_bytes(to, span.start, span_size(span));
}

/* Empties `from`. */
static inline void move_bytes(struct bytes *to, struct bytes *from)
{
    put_span(to, bytes_span(from));
    to->is_out_of_memory |= from->is_out_of_memory;
    from->size = 0;
}

static inline void put_fixed(struct bytes *to, uint64_t value, uint32_t size)
{
    const uint64_t word = htole64(value);
    put_bytes(to, &word, size);
}

static inline void put_byte(struct bytes *to, uint64_t value)
{
    put_fixed(to, value, 1);
}

static inline void put_number(struct bytes *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        put_byte(to, number | 0x80);
    put_byte(to, number);
}

/* ---- Text. Each of these returns the end of what it wrote. ---- */

static inline char *write_digits(char *at, uint64_t value, uint32_t base, uint32_t least)
{
    uint32_t count = 1;
    for (uint64_t rest = value; rest >= base; rest /= base)
        count++;
    char *const end = at + max_u64(count, least);
    for (char *digit = end; digit > at; value /= base)
        *--digit = "0123456789abcdef"[value % base];
    return end;
}

static inline char *write_number(char *at, const char *before, uint64_t value)
{
    return write_digits(stpcpy(at, before), value, 10, 1);
}

/* With a space before it. */
static inline char *write_signed(char *at, uint64_t value)
{
    return (int64_t)value < 0 ? write_number(at, " -", 0 - value) : write_number(at, " ", value);
}

#endif

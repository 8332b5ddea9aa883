#include "mem/hash.h"

uint32_t hash_ipoly_any(uint64_t high, uint32_t index, uint32_t bits)
{
    /* A primitive polynomial of each degree, without its highest term. */
    static const uint8_t lower_terms[] = {0,    0x01, 0x03, 0x03, 0x03, 0x05, 0x03,
                                          0x03, 0x1d, 0x11, 0x09, 0x05, 0x53, 0x1b,
                                          0x2b, 0x03, 0x2d, 0x09, 0x81, 0x27, 0x09};

    /* x^bits equals the lower terms, so whatever lies above `bits` folds down, until nothing does.
     * Dropping the top of `high` keeps the products within a word. */
    uint64_t remainder = index;
    for (uint64_t excess = high & low_bits((uint64_t)8 * IPOLY_BYTES); excess;) {
        uint64_t folded = 0;
        FOR_EACH_BIT (term, lower_terms[bits])
            folded ^= excess << term;
        remainder ^= folded & low_bits(bits);
        excess = folded >> bits;
    }
    return (uint32_t)remainder;
}

void ipoly_tabulate(struct ipoly_table *table, uint32_t bits)
{
    for (int place = 0; place < IPOLY_BYTES; place++) {
        uint32_t *remainders = table->remainders[place];
        remainders[0] = 0;
        for (uint64_t byte = 1; byte < 256; byte++) {
            const uint64_t top = bit(highest_bit(byte));
            remainders[byte] = byte == top ? hash_ipoly(byte << 8 * place, 0, bits)
                                           : remainders[top] ^ remainders[byte - top];
        }
    }
}

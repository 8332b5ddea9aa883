/* The hashes that spread addresses over sets, banks and slices. */
#ifndef MEM_HASH_H
#define MEM_HASH_H

#include "base/bits.h"
#include "config/config.h"

/* For the sizes that GPGPU-Sim has no equations for: up to 2^20. */
uint32_t hash_ipoly_any(uint64_t high, uint32_t index, uint32_t bits);

/* Reads (high << bits) + index as a polynomial over GF(2), and takes its remainder by an
 * irreducible one of degree `bits`. GPGPU-Sim's three are x^4 + x + 1, x^5 + x^2 + 1 and
 * x^6 + x + 1, and it drops the top of `high`. */
static inline uint32_t hash_ipoly(uint64_t high, uint32_t index, uint32_t bits)
{
    static const uint8_t high_bits_used[] = {[4] = 13, [5] = 15, [6] = 19};
    if (bits < 4 || bits > 6)
        return hash_ipoly_any(high, index, bits);
    const uint32_t middle_term = bits == 5 ? 2 : 1;
    const uint32_t mask = (1U << bits) - 1;

    /* x^bits equals x^middle_term + 1, so the excess folds down. Five folds always suffice. */
    uint32_t value = (uint32_t)(high & low_bits(high_bits_used[bits])) << bits;
    for (int fold = 0; fold < 5; fold++) {
        const uint32_t excess = value >> bits;
        value = (value & mask) ^ excess ^ (excess << middle_term);
    }
    return value ^ index;
}

/* hash_ipoly's fast twin. The remainder of a sum is the sum of the remainders, so each byte of
 * `high` can be looked up by itself. */
enum { IPOLY_BYTES = 6 };

struct ipoly_table {
    uint32_t remainders[IPOLY_BYTES][256];
};

void ipoly_tabulate(struct ipoly_table *table, uint32_t bits);

static inline uint32_t ipoly_look_up(const struct ipoly_table *table, uint64_t high, uint32_t index)
{
    for (int place = 0; place < IPOLY_BYTES; place++)
        index ^= table->remainders[place][(uint8_t)(high >> 8 * place)];
    return index;
}

/* For 32 or 64 sets. */
static inline uint32_t hash_fermi(uint64_t address, uint32_t line_bits, uint32_t set_bits)
{
    const uint64_t upper =
        (address >> 13 & 7) | (address >> 17 & 1) << 3 | (address >> 19 & 1) << 4;
    const uint64_t half = set_bits == 6 ? (address >> 12 & 1) << 5 : 0;
    return (uint32_t)(((address >> line_bits & 31) ^ upper) | half);
}

/* Which of 2^set_bits sets holds an address, with lines of 2^line_bits bytes. */
static inline uint32_t hash_set(enum set_index function, uint64_t address, uint32_t line_bits,
                                uint32_t set_bits)
{
    const uint32_t mask = (1U << set_bits) - 1;
    const uint32_t index = (uint32_t)(address >> line_bits) & mask;
    if (function == INDEX_LINEAR)
        return index;
    const uint64_t high = address >> line_bits >> set_bits;
    if (function == INDEX_IPOLY)
        return hash_ipoly(high, index, set_bits);
    if (function == INDEX_XOR)
        return index ^ ((uint32_t)high & mask);
    return function == INDEX_FERMI ? hash_fermi(address, line_bits, set_bits) : 0;
}

/* For the simulator's own look-up tables, not the modelled hardware: `bits` well-mixed bits. */
static inline uint32_t hash_bucket(uint64_t key, uint32_t bits)
{
    return (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

#endif

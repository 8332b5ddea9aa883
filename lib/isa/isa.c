#include "isa/isa.h"

#include "base/array.h"
#include "base/bits.h"
#include "base/span.h"
#include "isa/async.h"

#include <endian.h>

enum generation { KEPLER, PASCAL, VOLTA, TURING, AMPERE, HOPPER, BLACKWELL, GENERATION_COUNT };

static const struct {
    const char *name;
    uint32_t first_version;
} generations[GENERATION_COUNT] = {
    {"Kepler", ISA_OLDEST_VERSION},
    {"Maxwell or Pascal", 50},
    {"Volta", 70},
    {"Turing", 75},
    {"Ampere or Ada", 80},
    {"Hopper", 90},
    {"Blackwell", 100},
};

/* What the shipped configurations make of the specialised units. */
enum {
    UNIT_BRANCH = UNIT_SPECIAL_1,
    UNIT_TEXTURE,
    UNIT_TENSOR,
    UNIT_UNIFORM,
    UNIT_WARPGROUP,
};

static const struct mnemonic {
    char name[16];
    char generations[GENERATION_COUNT + 1];
    uint8_t unit;
    uint8_t class;
    uint8_t space;
    uint16_t flags;
} mnemonics[] = {
#define MNEMONIC(name, generations, unit, class, space, flags) \
    {#name, generations, UNIT_##unit, CLASS_##class, SPACE_##space, flags},
#include "isa/mnemonics.def"
#undef MNEMONIC
};

enum { ACCESS_FLAGS = ISA_LOAD | ISA_STORE | ISA_ATOMIC };

static enum generation generation_of(uint32_t binary_version)
{
    enum generation generation = BLACKWELL;
    while (generation > KEPLER && binary_version < generations[generation].first_version)
        generation--;
    return generation;
}

const char *isa_generation_name(uint32_t binary_version)
{
    return generations[generation_of(binary_version)].name;
}

/* Eight bytes of a name, as a number that sorts as they do. */
static uint64_t half_of(const char *name, size_t half)
{
    uint64_t bytes = 0;
    memcpy(&bytes, name + half * sizeof bytes, sizeof bytes);
    return be64toh(bytes);
}

static bool comes_before(const char *a, const char *b)
{
    return half_of(a, 0) != half_of(b, 0) ? half_of(a, 0) < half_of(b, 0)
                                          : half_of(a, 1) < half_of(b, 1);
}

/* Every kernel looks up all its opcodes, and bsearch with strcmp would be most of that time. */
static const struct mnemonic *find_mnemonic(const char *opcode)
{
    char name[sizeof mnemonics->name] = {0};
    const size_t size = (size_t)(strchrnul(opcode, '.') - opcode);
    if (size >= sizeof name)
        return NULL;
    memcpy(name, opcode, size);
    const struct mnemonic *row = mnemonics;
    for (size_t count = COUNT_OF(mnemonics); count > 1; count -= count / 2)
        row += comes_before(name, row[count / 2].name) ? 0 : count / 2;
    return memcmp(row->name, name, sizeof name) == 0 ? row : NULL;
}

static bool is(const struct mnemonic *row, const char *name)
{
    return memcmp(row->name, name, strlen(name) + 1) == 0;
}

bool isa_has_modifier(const char *opcode, const char *modifier)
{
    for (struct span rest = span_of(opcode); !span_is_empty(rest);)
        if (span_is(span_field(&rest, '.'), modifier))
            return true;
    return false;
}

/* The size given by the first modifier that is a number of bits, bare or after one of `types`. */
static uint8_t width_from(const char *opcode, const char *types)
{
    for (struct span rest = span_of(opcode); !span_is_empty(rest);) {
        struct span part = span_field(&rest, '.');
        uint64_t bits = 0;
        if (!span_is_empty(part) && strchr(types, *part.start))
            part.start++;
        if (span_decimal(part, &bits))
            return (uint8_t)max_u64(1, min_u64(bits / 8, ISA_MAX_WIDTH));
    }
    return 4;
}

static uint8_t unit_in(const struct mnemonic *row, enum generation generation)
{
    if (generation < VOLTA && row->unit >= UNIT_SPECIAL_1)
        return UNIT_INT;
    if (generation == VOLTA && is(row, "IMMA"))
        return UNIT_INT;
    if (generation == VOLTA && is(row, "KILL"))
        return UNIT_BRANCH;
    return row->unit;
}

static struct isa_nature nature_of(const struct mnemonic *row, const char *opcode,
                                   enum generation generation)
{
    struct isa_nature nature = {row->class, row->space, (uint8_t)(row->flags & ACCESS_FLAGS), 0};
    if (row->space == SPACE_NONE)
        return nature;
    if (row->flags & ISA_ATOMIC)
        nature.access = ISA_ATOMIC;
    if (is(row, "UBLKCP") && strstr(opcode, ".G.S"))
        nature.access = ISA_STORE;
    if (row->space == SPACE_GENERIC && generation == KEPLER)
        nature.space = SPACE_GLOBAL;
    if (row->space == SPACE_CONST && isa_has_modifier(opcode, "PARAM"))
        nature.space = SPACE_PARAM;
    /* Each address of a matrix load or store names a whole row. */
    nature.width = is(row, "LDSM") || is(row, "STSM") ? 16 : width_from(opcode, "USF");
    return nature;
}

static void time_as_memory(struct isa_meaning *meaning, const struct mnemonic *row,
                           const char *opcode)
{
    meaning->flags = row->flags;
    meaning->width = width_from(opcode, "U");
    meaning->space = is(row, "ATOM") ? SPACE_GLOBAL : meaning->nature.space;
    const bool loads_through_l1 = meaning->nature.access == ISA_LOAD &&
                                  (meaning->space == SPACE_GLOBAL || meaning->space == SPACE_LOCAL);
    if (loads_through_l1 && isa_has_modifier(opcode, "STRONG") && isa_has_modifier(opcode, "GPU"))
        meaning->flags |= ISA_BYPASS_L1;
}

struct isa_meaning isa_decode(const char *opcode, uint32_t binary_version)
{
    const struct mnemonic *row = find_mnemonic(opcode);
    if (!row)
        return (struct isa_meaning){
            .standing = MNEMONIC_UNKNOWN, .unit = UNIT_INT, .nature.class = CLASS_OTHER};

    const enum generation generation = generation_of(binary_version);
    struct isa_meaning meaning = {
        .standing = row->generations[generation] == '-' ? MNEMONIC_FOREIGN : MNEMONIC_KNOWN,
        .flags = (uint16_t)(row->flags & ~ACCESS_FLAGS),
        .unit = unit_in(row, generation),
        .nature = nature_of(row, opcode, generation),
        .async = (uint8_t)isa_async_of(opcode),
    };
    if (meaning.async)
        meaning.flags |= ISA_ASYNC;
    if (meaning.unit == UNIT_MEM && row->space != SPACE_NONE)
        time_as_memory(&meaning, row, opcode);
    return meaning;
}

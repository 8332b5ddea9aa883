/* An instruction's true registers. A trace lists the zero register like any other, gives only the
 * first register of a wide operand, and takes some results for sources. */
#include "isa/hardware.h"
#include "sm/modern/modern.h"

enum { ZERO_REGISTER = 255, HOPPER_UNIFORM_ZERO = 63, BLACKWELL_VERSION = 100 };

/* A wide operand is aligned to its size, so one that is not has been misjudged. */
static uint16_t span_bits(uint32_t operand, uint32_t number, uint32_t registers)
{
    const bool is_wide = number != ZERO_REGISTER && number != NO_REGISTER &&
                         is_power_of_two(registers) && number % registers == 0;
    return (uint16_t)(is_wide ? (registers - 1) << operand * SPAN_BITS : 0);
}

static void decode_registers(struct decoded_inst *inst, const struct trace_header *kernel)
{
    const struct trace_inst *traced = inst->traced;
    const bool is_machine = kernel->origin != ORIGIN_PTX_VERSION_1;
    const struct isa_operands widths = is_machine ? isa_operands(traced->opcode, traced->nature)
                                                  : (struct isa_operands){1, 1, 1, 1};
    const bool hidden = is_machine && !traced->has_destination && traced->source_count > 0 &&
                        isa_hides_result(traced->opcode);
    if (hidden)
        inst->destination = traced->sources[0];
    if (inst->destination == ZERO_REGISTER)
        inst->destination = NO_REGISTER;
    inst->spans = span_bits(RESULT_OPERAND, inst->destination, widths.result);

    inst->source_count = 0;
    for (uint32_t i = 0; i < TRACE_MAX_SOURCES; i++)
        inst->sources[i] = NO_REGISTER;
    for (uint32_t i = hidden; i < traced->source_count; i++) {
        if (traced->sources[i] == ZERO_REGISTER)
            continue;
        const uint32_t later = i + 1 == traced->source_count ? widths.last : widths.middle;
        inst->spans |=
            span_bits(inst->source_count, traced->sources[i], i == hidden ? widths.first : later);
        inst->sources[inst->source_count++] = traced->sources[i];
    }
}

/* URZ is UR63 up to Hopper, and has a number beyond the real ones since. */
static uint16_t uniform_register(uint32_t number, const struct trace_header *kernel)
{
    const bool is_zero =
        number >= UNIFORM_REGISTERS ||
        (number == HOPPER_UNIFORM_ZERO && kernel->binary_version < BLACKWELL_VERSION);
    return (uint16_t)(is_zero ? NO_REGISTER : FIRST_UNIFORM + number);
}

static void add_uniform_registers(struct decoded_inst *inst, const struct trace_header *kernel)
{
    const struct trace_inst *traced = inst->traced;
    if (traced->has_uniform_destination) {
        inst->destination = uniform_register(traced->uniform_destination, kernel);
        inst->spans |= span_bits(RESULT_OPERAND, inst->destination,
                                 isa_operands(traced->opcode, traced->nature).result);
    }
    for (uint32_t i = 0;
         i < traced->uniform_source_count && inst->source_count + i < TRACE_MAX_SOURCES; i++)
        inst->sources[inst->source_count + i] =
            uniform_register(traced->uniform_sources[i], kernel);
}

void operands_decode(struct decoded_inst *inst, const struct trace_header *kernel)
{
    decode_registers(inst, kernel);
    add_uniform_registers(inst, kernel);
    for (uint32_t i = USUAL_SOURCES; i < TRACE_MAX_SOURCES; i++)
        if (inst->sources[i] != NO_REGISTER)
            inst->traits |= MANY_SOURCES;
    if (kernel->origin == ORIGIN_PTX_VERSION_1)
        inst->traits |= ANY_BANKS;
}
